//go:build slow

package status_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// prelude runs before each page. It takes over the clock, so that time passes only in elapse, and keeps what goes wrong.
const prelude = `{
  const timers = [], realNow = Date.now;
  let shift = %d;
  Date.now = () => realNow() + shift;
  window.setInterval = (work, every) => timers.push({ work, every });
  window.elapse = async (milliseconds) => {
    shift += milliseconds;
    for (const timer of timers) if (timer.every <= milliseconds) await timer.work();
  };
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
  window.$ = (selector) => document.querySelector(selector);
  window.$$ = (selector) => [...document.querySelectorAll(selector)];
  window.texts = (selector) => $$(selector).filter((e) => e.checkVisibility()).map((e) => e.textContent);
  window.tableNamed = (name) => $$("details").find((e) => e.querySelector("b").textContent === name);
  window.travel = (go) => new Promise((done) => { addEventListener("popstate", () => done(), { once: true }); go(); });
}`

// browser is one tab of Chromium, driven by its DevTools protocol over a pair of pipes.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *os.File
	replies *bufio.Reader
	session string
	calls   int
	loaded  bool
}

type params = map[string]any

// newBrowser starts one whose clock is wrong by skew.
func newBrowser(t *testing.T, skew time.Duration) *browser {
	t.Helper()
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--disable-smooth-scrolling", "--hide-scrollbars", "--user-data-dir=" + t.TempDir(), "--remote-debugging-pipe",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // as root it starts in no other way
	}
	its, to, err := os.Pipe()
	from, ours, otherErr := os.Pipe()
	chromium := exec.Command("chromium", flags...)
	chromium.ExtraFiles = []*os.File{its, ours}
	if err := errors.Join(err, otherErr, chromium.Start(), its.Close(), ours.Close()); err != nil {
		t.Fatalf("this test needs chromium on PATH: %v", err)
	}
	t.Cleanup(func() {
		// It ends when its pipe does.
		if err := errors.Join(to.Close(), chromium.Wait(), from.Close()); err != nil {
			t.Log(err)
		}
	})
	b := &browser{t: t, to: to, from: from, replies: bufio.NewReader(from)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Page.enable", nil, nil)
	b.call("Page.addScriptToEvaluateOnNewDocument", params{"source": fmt.Sprintf(prelude, skew.Milliseconds())}, nil)
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	b.resize(1280, 720)
	return b
}

type message struct {
	ID            int
	Method        string
	Result, Error json.RawMessage
}

func (b *browser) receive() (m message) {
	b.t.Helper()
	_ = b.from.SetReadDeadline(time.Now().Add(2 * time.Minute)) // only so that a hang names its call
	line, err := b.replies.ReadBytes(0)
	if err != nil || json.Unmarshal(line[:len(line)-1], &m) != nil {
		b.t.Fatalf("chromium said %q: %v", line, err)
	}
	b.loaded = b.loaded || m.Method == "Page.loadEventFired"
	return m
}

func (b *browser) call(method string, with params, result any) {
	b.t.Helper()
	b.calls++
	request := params{"id": b.calls, "method": method}
	if with != nil {
		request["params"] = with
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, _ := json.Marshal(request)
	if _, err := b.to.Write(append(encoded, 0)); err != nil {
		b.t.Fatal(err)
	}
	reply := b.receive()
	for reply.ID != b.calls {
		reply = b.receive()
	}
	if reply.Error != nil || result != nil && json.Unmarshal(reply.Result, result) != nil {
		b.t.Fatalf("%s gave %s%s", method, reply.Result, reply.Error)
	}
}

// open loads the address anew, even if only its fragment differs from the last.
func (b *browser) open(address string) {
	b.t.Helper()
	for _, next := range []string{"about:blank", address} {
		b.loaded = false
		b.call("Page.navigate", params{"url": next}, nil)
		for !b.loaded || get[string](b, "document.readyState") != "complete" {
			if !b.loaded {
				b.receive()
			}
		}
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) setScheme(scheme string) {
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// get evaluates a script, and waits for its promise.
func get[T any](b *browser, script string) T {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{"expression": script, "awaitPromise": true, "returnByValue": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s threw %s", script, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *browser) do(script string) {
	b.t.Helper()
	get[any](b, script)
}

func want[T any](b *browser, script string, value T) {
	b.t.Helper()
	if diff := cmp.Diff(value, get[T](b, script), cmpopts.EquateEmpty()); diff != "" {
		b.t.Errorf("%s:\n%s", script, diff)
	}
}

func (b *browser) elapse(d time.Duration) {
	b.t.Helper()
	b.do(fmt.Sprintf("elapse(%d)", d.Milliseconds()))
}

var keyCodes = map[string]int{"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}

// press sends keys as a keyboard does. A key is a name of keyCodes, or a letter.
func (b *browser) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		event := params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCodes[key]}
		if key == "Enter" {
			event["text"] = "\r"
		} else if keyCodes[key] == 0 {
			event["text"] = key
		}
		b.call("Input.dispatchKeyEvent", event, nil)
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": keyCodes[key]}, nil)
	}
}

// click sends the mouse to the middle of an element.
func (b *browser) click(element string) {
	b.t.Helper()
	at := get[[2]float64](b, `{ const e = `+element+`; e.scrollIntoView({ block: "nearest" });
		const box = e.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }`)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

// announced is the role and the name that a screen reader gets for the focused element.
func (b *browser) announced() string {
	b.t.Helper()
	var focused struct{ Result struct{ ObjectID string } }
	b.call("Runtime.evaluate", params{"expression": "document.activeElement"}, &focused)
	var tree struct {
		Nodes []struct{ Role, Name struct{ Value string } }
	}
	b.call("Accessibility.getPartialAXTree", params{"objectId": focused.Result.ObjectID, "fetchRelatives": false}, &tree)
	return tree.Nodes[0].Role.Value + ": " + tree.Nodes[0].Name.Value
}

func (b *browser) screenshot() []byte {
	var image struct{ Data []byte }
	b.call("Page.captureScreenshot", nil, &image)
	return image.Data
}
