package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/types"
)

// These check our side against itself. test/e2e/production checks it against Java's.

func ends(t testing.TB, cipher int32) (client, server *session) {
	t.Helper()
	size := 32
	if cipher == aes || cipher == etypeID.AES128_CTS_HMAC_SHA256_128 {
		size = 16
	}
	key := types.EncryptionKey{KeyType: cipher, KeyValue: bytes.Repeat([]byte{7}, size)}
	client, clientErr := newSession(key, 100, initiator)
	server, serverErr := newSession(key, 5, acceptor)
	if err := errors.Join(clientErr, serverErr); err != nil {
		t.Fatal(err)
	}
	return client, server
}

func wrapped(t testing.TB, s *session, message string, seal bool) []byte {
	t.Helper()
	token, err := s.wrap([]byte(message), seal)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestTokensOpenAtAnyRotation(t *testing.T) {
	const message = "dt=2020-08-29"
	for _, cipher := range aesTypes {
		for _, seal := range []bool{false, true} {
			client, server := ends(t, cipher)
			for _, rotation := range []int{0, 12, 28, 1000} {
				token := wrapped(t, server, message, seal)
				if bytes.Contains(token, []byte(message)) == seal {
					t.Errorf("cipher %d, sealed %v: the token is %q", cipher, seal, token)
				}
				body := token[headerSize:]
				cut := len(body) - rotation%len(body)
				token = slices.Concat(token[:headerSize], body[cut:], body[:cut])
				binary.BigEndian.PutUint16(token[6:], uint16(rotation))
				if got, err := client.unwrap(token, seal); err != nil || string(got) != message {
					t.Errorf("cipher %d, sealed %v, rotation %d: got %q, %v", cipher, seal, rotation, got, err)
				}
			}
		}
	}
}

func TestChangedTokensAreRefused(t *testing.T) {
	for _, seal := range []bool{false, true} {
		client, server := ends(t, aes)
		token := wrapped(t, server, "message", seal)
		for i := range token {
			changed := slices.Clone(token)
			changed[i] ^= 1
			for _, bad := range [][]byte{changed, token[:i]} {
				if _, err := client.unwrap(bad, seal); err == nil {
					t.Errorf("sealed %v: a token changed or cut at byte %d was accepted", seal, i)
				}
			}
		}
		if _, err := client.unwrap(wrapped(t, client, "our own", seal), seal); !errors.Is(err, errDamaged) {
			t.Errorf("our own token: got %v", err)
		}
		if _, err := client.unwrap(token, !seal); !errors.Is(err, errNotAsSet) {
			t.Errorf("another protection: got %v", err)
		}
		for _, want := range []error{nil, errSequence} {
			if _, err := client.unwrap(token, seal); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
}

func TestStrongestProtectionIsChosenAndTheMinimumHeld(t *testing.T) {
	for _, test := range []struct{ offer, minimum, want Protection }{
		{Auth, Auth, Auth}, {Auth | Integrity, Auth, Integrity}, {Auth | Privacy, Integrity, Privacy}, {Auth | Integrity, Privacy, 0}, {0, 0, 0},
	} {
		client, server := ends(t, aes)
		m := &Mechanism{session: client, minimum: test.minimum}
		if _, err := m.Wrap([]byte("early")); !errors.Is(err, errUnfinished) {
			t.Errorf("wrapping before the handshake: got %v", err)
		}
		reply, done, err := m.Step(wrapped(t, server, string([]byte{byte(test.offer), 0, 1, 0}), false))
		if test.want == 0 {
			wantRefusal(t, err, "the server offers only")
			continue
		}
		choice, openErr := server.unwrap(reply, false)
		if err := errors.Join(err, openErr); err != nil || !done || m.Protection() != test.want || Protection(choice[0]) != test.want {
			t.Errorf("%+v: chose %v, %v", test, choice, err)
		}
	}
}

func TestParseProtection(t *testing.T) {
	for text, want := range map[string]Protection{"": Auth, "Privacy": Privacy, "auth-int": Integrity, "privacy, integrity": Integrity, "private": 0} {
		if got, err := ParseProtection(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	for _, seal := range []bool{false, true} {
		_, server := ends(f, aes)
		f.Add(wrapped(f, server, "message", seal), seal)
	}
	f.Fuzz(func(t *testing.T, token []byte, sealed bool) {
		client, _ := ends(t, aes)
		if got, err := client.unwrap(token, sealed); err == nil && string(got) != "message" {
			t.Fatalf("%q was accepted, which the server never sent", got)
		}
	})
}

// BenchmarkSealedCall is what privacy adds to the listing of a directory of 24 entries, at both ends.
func BenchmarkSealedCall(b *testing.B) {
	client, server := ends(b, etypeID.AES256_CTS_HMAC_SHA1_96)
	request, reply := string(make([]byte, 200)), string(make([]byte, 2000))
	b.ReportAllocs()
	for b.Loop() {
		_, requestErr := server.unwrap(wrapped(b, client, request, true), true)
		_, replyErr := client.unwrap(wrapped(b, server, reply, true), true)
		if err := errors.Join(requestErr, replyErr); err != nil {
			b.Fatal(err)
		}
	}
}
