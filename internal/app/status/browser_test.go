//go:build slow

package status_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// markup would end an attribute, add elements and fetch /stolen if it were ever taken for HTML.
const markup = `"'><img src=stolen onerror=document.title=1><script>document.title=2<&amp;`

// visitor uses the page in a frame as wide as a phone, and writes down what it finds.
const visitor = `<!DOCTYPE html><iframe src="/status" style="width:360px;height:640px;border:0"></iframe><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const found = {
    Title: page.title, Tables: texts("summary b"), Owners: texts(".owner").filter(Boolean), Repairs: texts(".repairs span"),
    Entries: texts("details:first-of-type .wrong li code"), Groups: texts(".groups code"),
    Foreign: all("img, a, form, body style, [src], [onerror]").length, Scripts: all("script").length,
  };
  all("details").forEach((table) => table.open = true);
  found.Overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  page.querySelector("td.missing").click();
  found.Told = page.querySelector("output").textContent;
  const search = page.querySelector("input");
  search.value = "ALICE";
  search.dispatchEvent(new Event("input"));
  found.Left = texts("details:not([hidden]) summary b");
  document.body.textContent = "found:" + encodeURIComponent(JSON.stringify(found));
};
</script>`

type findings struct {
	Title, Told                                    string
	Tables, Owners, Repairs, Entries, Groups, Left []string
	Foreign, Scripts, Overflow                     int
}

func TestThePageInABrowser(t *testing.T) {
	s := runnertest.New()
	events := create(s, "db.events", "dt string", "hour string", "source string")
	events.commit("dt=2020-08-29/hour=00/source=a")
	events.lose("dt=2020-08-29/hour=01/source="+markup, markup+"\u202e")
	create(s, "db.shops", "shop string").commit("shop=<b>x")
	hourly(s, "db.z<i>").commit("dt=2020-08-29/hour=06")
	hourly(s, "db.zero")
	s.Alter("db.events", func(table *reconcile.Table) { table.Owner = markup })
	s.Alter("db.shops", func(table *reconcile.Table) { table.Owner = "alice" })
	dir := journalOf(t, reconcile.Result{Table: "db.events", Added: []reconcile.Change{{Partition: markup}}})
	report := ask(t, s, "-t", "db.*", "--report-dir", dir)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, visitor)
		case "/status":
			if err := report.HTML(w); err != nil {
				t.Error(err)
			}
		case "/favicon.ico": // the visitor's own
		default:
			t.Errorf("the page fetched %s", r.URL)
		}
	}))
	defer server.Close()

	name := "dt=2020-08-29/hour=01/source=" + strings.NewReplacer(`"`, "%22", "'", "%27", "=", "%3D").Replace(markup)
	want := findings{
		Title: "1 of 4 tables needs a look", Tables: []string{"db.events", "db.shops", "db.z<i>", "db.zero"},
		Owners: []string{markup, "alice"}, Repairs: []string{"registered " + markup},
		Entries: []string{name, markup + `\u202e`}, Groups: []string{"shop=<b>x"}, Scripts: 1,
		Told: name + "\nmissing: no query sees it until a run registers it", Left: []string{"db.shops"},
	}
	if diff := cmp.Diff(want, browse(t, server.URL)); diff != "" {
		t.Error(diff)
	}
}

func browse(t *testing.T, address string) (found findings) {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--dump-dom", address,
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // as root it starts in no other way
	}
	dom, err := exec.CommandContext(t.Context(), "chromium", flags...).Output()
	match := regexp.MustCompile(`<body>found:([^<\s]+)`).FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("this test needs chromium on PATH (%v), and got: %s", err, dom)
	}
	encoded, err := url.PathUnescape(string(match[1]))
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &found)
	}
	if err != nil {
		t.Fatal(err)
	}
	return found
}
