package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// endsBySignal is the annotation of a command for which a signal is the normal end.
const endsBySignal = "ends-by-signal"

// signals turns SIGINT and SIGTERM into a gentle stop, and a second one into a cancel.
type signals struct {
	stop    chan struct{}
	first   atomic.Int32
	release func()
}

func watchSignals(ctx context.Context) (context.Context, *signals) {
	ctx, cancel := context.WithCancel(ctx)
	received := make(chan os.Signal, 2)
	signal.Notify(received, syscall.SIGINT, syscall.SIGTERM)
	s := &signals{stop: make(chan struct{}), release: func() {
		signal.Stop(received) // so a third signal kills
		cancel()
	}}
	go func() {
		select {
		case first := <-received:
			number, _ := first.(syscall.Signal)
			s.first.Store(int32(number))
			close(s.stop)
		case <-ctx.Done():
		}
		select {
		case <-received:
			s.release()
		case <-ctx.Done():
		}
	}()
	return ctx, s
}

// exitCode is the shell's code for the first signal, or 0 if none came.
func (s *signals) exitCode() int {
	if number := s.first.Load(); number != 0 {
		return 128 + int(number)
	}
	return 0
}
