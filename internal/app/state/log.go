package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	intentsSuffix  = ".intents"
	intentsVersion = 1
)

// Log is the file of one run's steps. Whoever holds its lock sees to them, and a kill frees that. A nil Log keeps nothing.
type Log struct {
	table *Table
	path  string
	lock  *flock.Flock

	mu    sync.Mutex
	steps *steps
	// unwritten are lines that the file lacks. durable says that one is of a change to the catalog that is about to be sent.
	unwritten bytes.Buffer
	durable   bool
	// users counts the run itself, and its open Receipts.
	users int
}

// Note implements reconcile.Intents.
func (l *Log) Note(intent reconcile.Intent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(line{Intent: &intent})
	l.durable = l.durable || intent.InDoubt != nil && intent.File == ""
}

// Sync implements reconcile.Intents. A marker is not worth waiting for the disk: its line outlasts a kill all the same.
func (l *Log) Sync() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(line{SentAt: time.Now()})
	l.flush()
}

func (l *Log) add(next line) {
	l.steps.take(next)
	_ = json.NewEncoder(&l.unwritten).Encode(next) // every line can be encoded
}

// flush keeps what it cannot write for the next time.
func (l *Log) flush() {
	if l.unwritten.Len() == 0 {
		return
	}
	if err := appendLines(l.path, l.unwritten.Bytes(), l.durable); err != nil {
		l.table.dir.cannotWrite(err)
		return
	}
	l.unwritten.Reset()
	l.durable = false
}

// appendLines writes once, so that the lines of two processes do not mix, and begins a new line in case the last is cut off.
func appendLines(path string, lines []byte, durable bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte{'\n'}, lines...))
	if err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Close ends one use. After the last, the file goes if nothing is owed or in doubt, and is otherwise left to the next run.
func (l *Log) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users--
	if l.users > 0 || !l.steps.isSettled() {
		l.flush()
	} else if err := l.table.locked(l.remove); err != nil {
		l.table.dir.cannotWrite(err)
	}
	if l.users == 0 {
		_ = l.lock.Unlock() // the end of the process frees it too
	}
}

// Flush lets other runs see what became of the steps.
func (l *Log) Flush() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.steps.order) > 0 {
		l.flush()
	}
}

// remove first tells the other runs what this one made, or one that is killed could take it for its own.
func (l *Log) remove() error {
	if made := l.steps.made(); len(made) > 0 {
		theirs, _ := json.Marshal(line{Theirs: keysOf(made)})
		for _, other := range l.table.logs(l.path) {
			if err := appendLines(other, append(theirs, '\n'), false); err != nil {
				return err
			}
		}
	}
	return os.Remove(l.path)
}

// Receipt follows some changes on their way to one recipient. A nil one does nothing.
type Receipt struct {
	log  *Log
	to   Recipient
	keys []string
}

// Receipt returns nil if the recipient is owed nothing. Close it once.
func (l *Log) Receipt(to Recipient) (*Receipt, []reconcile.Intent) {
	if l == nil {
		return nil, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	owed := l.steps.owed(to)
	if len(owed) == 0 {
		return nil, nil
	}
	l.users++
	return &Receipt{l, to, keysOf(owed)}, owed
}

// Writing names the journal's file before it is written, so that a kill after that does not get it written twice.
func (r *Receipt) Writing(file string) {
	if r == nil {
		return
	}
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	r.log.add(line{Given: r.keys, To: r.to, File: file})
	r.log.flush()
}

// Close leaves the changes to the next run, unless the recipient is done with them.
func (r *Receipt) Close(done bool) {
	if r == nil {
		return
	}
	if done {
		r.Writing("")
	}
	r.log.Close()
}
