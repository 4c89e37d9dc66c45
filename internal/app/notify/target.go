// Package notify hands reports to webhooks and programs, in the background.
package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

// Target is an http(s) URL or a program. No error repeats it, since a URL is
// a secret, and a mistyped one looks like a program.
type Target string

func (t Target) isURL() bool { return settings.Secret(t).IsURL() }

// Check finds a program that cannot be run. The settings have checked the form of a URL.
func (t Target) Check() error {
	if t.isURL() {
		return nil
	}
	_, err := exec.LookPath(string(t))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrPermission):
		return errors.New("the program may not be run: make it executable, with chmod +x")
	case strings.Contains(string(t), " "):
		return errors.New("no such program; it is run with no shell and no arguments, so put the command in a script and name that")
	default:
		return errors.New("no such program: give its path, or a URL that starts with https:// or http://")
	}
}

// hopeless is a failure that another attempt would only repeat.
type hopeless struct{ error }

// busy is a failure after which the target may have asked not to be called until some time.
type busy struct {
	error
	until time.Time
}

// askedPause is how much longer a failure asks us to wait, which may be nothing or less.
func askedPause(err error) time.Duration {
	failure, _ := errors.AsType[busy](err)
	return time.Until(failure.until)
}

func (t Target) call(ctx context.Context, body []byte) error {
	if t.isURL() {
		return t.post(ctx, body)
	}
	return t.run(ctx, body)
}

// client follows no redirect, which would turn the POST into a GET and lose the report.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (t Target) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(t), bytes.NewReader(body))
	if err != nil {
		return hopeless{errors.New("the URL is malformed")}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "reconcile")
	request.Close = true
	reply, err := client.Do(request)
	if err != nil {
		return withoutAddress(err, request.URL.Hostname())
	}
	defer reply.Body.Close()
	// The reply's own words are left out, since they often repeat the path.
	err = fmt.Errorf("the webhook answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	switch code := reply.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 5 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return busy{err, retryAt(reply.Header.Get("Retry-After"))}
	default:
		return hopeless{err}
	}
}

// retryAt reads a Retry-After, which is seconds or a date. It returns zero for anything else.
func retryAt(header string) time.Time {
	// A number that is too large reads as the largest.
	if seconds, _ := strconv.ParseUint(header, 10, 32); seconds > 0 {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	date, _ := http.ParseTime(header)
	return date
}

func withoutAddress(err error, host string) error {
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause.Err
	}
	return errors.New("the webhook cannot be reached: " + strings.ReplaceAll(err.Error(), host, "its host"))
}

func (t Target) run(ctx context.Context, body []byte) error {
	var said lastWords
	cmd := exec.CommandContext(ctx, string(t))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(body), &said, &said
	// Our variables can hold passwords and URLs, and would make a reconcile in the program call it again.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RECONCILE_") })
	// A child that it leaves running keeps its output open.
	cmd.WaitDelay = time.Second
	// With its own process group, the time limit ends its children too, and a Ctrl-C does not reach it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if words := strings.TrimSpace(string(said)); words != "" {
		return fmt.Errorf("the program failed (%w): %s", err, words)
	}
	return fmt.Errorf("the program failed (%w)", err)
}

// lastWords keeps the end of a program's output.
type lastWords []byte

func (w *lastWords) Write(text []byte) (int, error) {
	const kept = 500
	*w = append(*w, text...)
	*w = (*w)[max(0, len(*w)-kept):]
	return len(text), nil
}
