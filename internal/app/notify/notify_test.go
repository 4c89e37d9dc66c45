package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func script(t *testing.T, body string) Target {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a hook; echo")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return Target(path)
}

func TestAProgramGetsTheBodyAndNoneOfOurVariables(t *testing.T) {
	t.Setenv("RECONCILE_PASSWORD", "hunter2")
	t.Setenv("OTHER", "kept")
	target := script(t, `{ cat; echo " $# $OTHER $RECONCILE_PASSWORD"; } > "$0.got"`)
	if err := errors.Join(target.Check(), target.call(t.Context(), []byte("$(id)"))); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(string(target) + ".got"); string(got) != "$(id) 0 kept \n" {
		t.Errorf("it got %q", got)
	}
}

func TestAProgramThatFailsIsQuoted(t *testing.T) {
	err := script(t, "seq 100000; echo no such DAG >&2; exit 7").call(t.Context(), bytes.Repeat([]byte("unread"), 1<<20))
	if err == nil || !strings.Contains(err.Error(), "exit status 7") || !strings.HasSuffix(err.Error(), "no such DAG") || len(err.Error()) > 600 {
		t.Errorf("got %v", err)
	}
}

func TestAProgramIsEndedWithItsChildren(t *testing.T) {
	target := script(t, `mkfifo "$0.new"; mv "$0.new" "$0.pipe"; sleep 600 > "$0.pipe" & wait`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- target.call(ctx, nil) }()
	pipe, err := os.Open(string(target) + ".pipe")
	for err != nil && len(ended) == 0 {
		time.Sleep(10 * time.Millisecond)
		pipe, err = os.Open(string(target) + ".pipe")
	}
	if err != nil {
		t.Fatal(<-ended)
	}
	defer pipe.Close()
	cancel()
	// The pipe ends only when the child does.
	if _, err := io.ReadAll(pipe); err != nil || <-ended == nil {
		t.Errorf("the call succeeded, or: %v", err)
	}
}

func TestAProgramThatCannotRunIsRefusedUnquoted(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "SECRET")
	if err := os.WriteFile(plain, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for target, want := range map[Target]string{Target(plain): "chmod +x", "/no/SECRET": "no such program", "/bin/echo SECRET": "no arguments"} {
		if err := target.Check(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %q", target, err, want)
		}
	}
}

func TestNoErrorOfAWebhookHoldsItsURL(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) })
	redirecting, closed, untrusted := httptest.NewServer(handler), httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	defer redirecting.Close()
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed.Close()
	for address, want := range map[string]string{redirecting.URL: "302 Found", closed.URL: "refused", untrusted.URL: "certificate"} {
		err := Target(address+"/SECRET?SECRET").call(t.Context(), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// webhooks stand in for the network, so that the clock can be a test's. A
// target's path lists its answers, of which the last repeats; 0 is a hang, and a Retry-After follows a +.
type webhooks struct {
	*Sender
	mu             sync.Mutex
	calls, givenUp []string
	counts         map[string]int
	results        []error
	started        time.Time
	times          []time.Duration
}

func newWebhooks(t *testing.T) *webhooks {
	w := &webhooks{Sender: NewSender(), counts: map[string]int{}, started: time.Now()}
	client.Transport = w
	t.Cleanup(func() { client.Transport = nil })
	return w
}

func (w *webhooks) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	answers := strings.Split(request.URL.Path, "/")[1:]
	w.mu.Lock()
	answer, retryAfter, _ := strings.Cut(answers[min(w.counts[request.URL.Path], len(answers)-1)], "+")
	code, _ := strconv.Atoi(answer)
	w.times = append(w.times, time.Since(w.started))
	w.counts[request.URL.Path]++
	w.calls = append(w.calls, string(body))
	w.mu.Unlock()
	if code == 0 {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	return &http.Response{StatusCode: code, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody}, nil
}

func (w *webhooks) send(answers string, bodies ...string) {
	for _, body := range bodies {
		w.Send(Message{Target("http://hook.invalid/" + answers), []byte(body), func(err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.results = append(w.results, err)
			if err != nil {
				w.givenUp = append(w.givenUp, body)
			}
		}})
	}
	synctest.Wait()
}

func (w *webhooks) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprintf("calls %v, given up %v", w.calls, w.givenUp)
}

func TestRetriesKeepTheOrder(t *testing.T) {
	for answers, want := range map[string]string{
		"200":         "calls [a b], given up []",
		"503/429/204": "calls [a a a b], given up []",
		"500":         "calls [a a a b b b], given up [a b]",
		"404/200":     "calls [a b], given up [a]",
		"0/200":       "calls [a b], given up [a]",
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWebhooks(t)
			w.send(answers, "a", "b")
			time.Sleep(time.Minute)
			w.Close(t.Context())
			if w.String() != want {
				t.Errorf("%s: %s, want %s", answers, w, want)
			}
		})
	}
}

func TestATargetThatHangsDelaysNoOtherAndTheEndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, started := newWebhooks(t), time.Now()
		w.send("0", "a", "b", "c")
		w.send("200", "other")
		if want := "calls [a other], given up []"; w.String() != want {
			t.Errorf("%s, want %s", w, want)
		}
		w.Close(t.Context())
		if want := "calls [a other], given up [a b c]"; w.String() != want || time.Since(started) != timeLimit {
			t.Errorf("%s after %s, want %s", w, time.Since(started), want)
		}
	})
}

func TestARefusalAsTheProcessEndsCostsNoOtherReportItsAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWebhooks(t)
		w.send("503/400/200", "a", "b")
		w.Close(t.Context())
		if want := "calls [a a b], given up [a]"; w.String() != want {
			t.Errorf("%s, want %s", w, want)
		}
	})
}

func TestEachMessageEndsOnceAndBlamesTheTargetOnlyIfItFailed(t *testing.T) {
	for _, c := range []struct {
		answers  string
		patience time.Duration
		want     string
	}{
		{"200", time.Hour, "delivered delivered ending"},
		{"404", time.Hour, "failed failed ending"},
		{"0", time.Hour, "failed ending ending"},
		{"0", time.Second, "ending ending ending"},
		{"503+20", time.Second, "ending ending ending"},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWebhooks(t)
			w.send(c.answers, "a", "b")
			ctx, cancel := context.WithTimeout(t.Context(), c.patience)
			defer cancel()
			w.Close(ctx)
			w.send(c.answers, "late")
			var got []string
			for _, err := range w.results {
				switch {
				case err == nil:
					got = append(got, "delivered")
				case errors.Is(err, ErrEnding):
					got = append(got, "ending")
				default:
					got = append(got, "failed")
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("%v: got %v", c, w.results)
			}
		})
	}
}

func TestRetryAfterIsHonouredWithinTheTimeLimit(t *testing.T) {
	// The test's clock starts at midnight on 1 January 2000.
	for answers, want := range map[string]string{
		"429+10/200":                            "calls [a a b], given up [] at [0s 10s 10s]",
		"503+Sat, 01 Jan 2000 00:00:12 GMT/200": "calls [a a b], given up [] at [0s 12s 12s]",
		"429+9/429+9/429+9/200":                 "calls [a a a b], given up [a] at [0s 9s 18s 27s]",
		"429+20/429+20/200":                     "calls [a a b], given up [a] at [0s 20s 40s]",
		"429+99999999999999999999/200":          "calls [a b], given up [a] at [0s 30s]",
		"404+10/200":                            "calls [a b], given up [a] at [0s 0s]",
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWebhooks(t)
			w.send(answers, "a")
			w.send(answers, "b")
			time.Sleep(time.Hour)
			w.Close(t.Context())
			if got := fmt.Sprint(w, " at ", w.times); got != want {
				t.Errorf("%s: %s, want %s", answers, got, want)
			}
		})
	}
}

func TestARetryAfterThatIsPastOrMalformedLeavesTheBackOff(t *testing.T) {
	for _, header := range []string{"0", "-5", "soon", "Fri, 31 Dec 1999 23:00:00 GMT"} {
		synctest.Test(t, func(t *testing.T) {
			w := newWebhooks(t)
			w.send("503+"+header+"/200", "a")
			w.Close(t.Context())
			if len(w.times) != 2 || w.times[1] < backoff.First/2 || w.times[1] > backoff.First {
				t.Errorf("%s: calls at %v", header, w.times)
			}
		})
	}
}

func TestTheQueueIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWebhooks(t)
		w.send("0", "first")
		w.send("0", append(make([]string, maxQueued), "late")...)
		if want := "calls [first], given up [late]"; w.String() != want {
			t.Errorf("%s, want %s", w, want)
		}
		w.Close(t.Context())
	})
}
