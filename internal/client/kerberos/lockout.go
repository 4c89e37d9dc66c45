package kerberos

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"
)

const (
	// A refused key gets a second try, since it may have reached us before it reached that KDC. It gets no more,
	// because some KDCs never forget a failure.
	triesOfAKey = 2
	// betweenTries is longer than Active Directory counts failures by default.
	betweenTries = time.Hour
)

// trials has a *trial for each fingerprint of keys. It belongs to the process, because the KDC adds up the failures of all our Logins.
var trials sync.Map

// trial is what the KDC has said of some keys.
type trial struct {
	lock     mutex
	refusals int
	next     time.Time
}

// logInSparingly is logIn, but for keys that are known to be wrong. Logins take turns, so that only the first finds that out.
func logInSparingly(ctx context.Context, conf *conf, k keys, now time.Time) (ticket, error) {
	stored, _ := trials.LoadOrStore(k.fingerprint(), &trial{lock: newMutex()})
	t := stored.(*trial)
	if err := t.lock.acquire(ctx); err != nil {
		return ticket{}, err
	}
	defer t.lock.release()
	if t.refusals >= triesOfAKey || now.Before(t.next) {
		return ticket{}, k.wrongKey()
	}
	granting, err := logIn(ctx, conf, k)
	switch {
	case err == nil:
		t.refusals = 0
	case errors.Is(err, k.wrongKey()):
		t.refusals++
		t.next = now.Add(betweenTries)
	}
	return granting, err
}

// fingerprint is the same for a copy of the keytab, or one written again with the same keys.
func (k keys) fingerprint() [sha256.Size]byte {
	text := []byte(k.client.String())
	for _, keyType := range k.types {
		key, _, _ := k.table.GetEncryptionKey(k.client.wire(), k.client.realm, 0, keyType)
		text = append(text, key.KeyValue...)
	}
	return sha256.Sum256(text)
}

// mutex is one that can be given up on.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) acquire(ctx context.Context) error {
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m mutex) release() { <-m }
