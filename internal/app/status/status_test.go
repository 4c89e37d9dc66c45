package status_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/golden"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

var (
	now     = time.Date(2020, 8, 29, 7, 30, 0, 0, time.UTC)
	written = time.Date(2020, 8, 1, 0, 0, 0, 0, time.UTC)
)

// table lays out the directories and partitions of one table.
type table struct {
	*runnertest.Servers
	name string
}

func create(s *runnertest.Servers, name string, keys ...string) table {
	s.CreateTable(name)
	t := table{s, name}
	s.Storage.Remove(t.at("dt=1"))
	s.Alter(name, func(definition *reconcile.Table) {
		definition.Keys = nil
		for _, key := range keys {
			name, kind, _ := strings.Cut(key, " ")
			definition.Keys = append(definition.Keys, reconcile.Key{Name: name, Type: kind})
		}
	})
	return t
}

func (t table) at(path string) string { return memory.FileSystem + "/" + t.name + "/" + path }

func (t table) lose(names ...string) {
	for _, name := range names {
		t.Storage.Write(t.at(name+"/data"), 1, written)
	}
}

func (t table) commit(names ...string) {
	t.lose(names...)
	for _, name := range names {
		t.Register(t.name, name, "")
	}
}

func hours(day string, from, to int) (names []string) {
	for hour := from; hour <= to; hour++ {
		names = append(names, fmt.Sprintf("dt=%s/hour=%02d", day, hour))
	}
	return names
}

func days(first string, count int) (names []string) {
	start, _ := time.Parse(time.DateOnly, first)
	for i := range count {
		names = append(names, start.AddDate(0, 0, i).Format("dt="+time.DateOnly))
	}
	return names
}

func hourly(s *runnertest.Servers, name string) table {
	return create(s, name, "dt string", "hour string")
}

func everyState(s *runnertest.Servers) {
	t := hourly(s, "db.t")
	t.commit(hours("2020-08-19", 20, 23)...)
	t.commit(hours("2020-08-25", 0, 9)...)
	t.commit(hours("2020-08-25", 13, 23)...)
	t.commit(hours("2020-08-26", 0, 23)...)
	t.Storage.Lock(t.at("dt=2020-08-26"))
	t.lose(hours("2020-08-27", 0, 23)...)
	t.Storage.Write(t.at("dt=2020-08-27/_NO_RECONCILE"), 0, written)
	t.commit(hours("2020-08-28", 0, 23)...)
	t.lose("backup")
	t.Register("db.t", "dt=2020-08-28/hour=07", t.at("backup"))
	t.commit(hours("2020-08-29", 0, 1)...)
	t.lose(hours("2020-08-29", 2, 3)...)
	t.commit(hours("2020-08-29", 4, 5)...)
	t.Storage.Remove(t.at("dt=2020-08-29/hour=05"))
	t.Storage.Mkdir(t.at("dt=2020-08-29/hour=06"), written)
}

func unmarked(s *runnertest.Servers) {
	t := hourly(s, "db.t")
	s.Alter("db.t", func(definition *reconcile.Table) {
		definition.Properties = map[string]string{
			"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00",
			"sink.partition-commit.trigger":              "partition-time",
			"sink.partition-commit.policy.kind":          "metastore,success-file",
		}
	})
	t.commit(hours("2020-08-29", 3, 6)...)
	for _, name := range []string{"data", "_SUCCESS"} {
		t.Storage.Write(t.at("dt=2020-08-29/hour=05/"+name), 1, written.Add(time.Hour))
	}
}

func daily(s *runnertest.Servers) {
	t := create(s, "db.t", "dt date")
	t.commit(days("2020-07-20", 25)...)
	t.lose(days("2020-08-14", 2)...)
	t.commit(days("2020-08-18", 8)...)
}

func byCountry(s *runnertest.Servers) {
	t := create(s, "db.t", "dt string", "country string")
	t.commit("dt=2020-08-27/country=de", "dt=2020-08-27/country=fr", "dt=2020-08-28/country=de")
	t.lose("dt=2020-08-28/country=fr")
}

func timeless(s *runnertest.Servers) {
	t := create(s, "db.t", "country string", "shop string")
	t.commit("country=de/shop=1", "country=de/shop=2", "country=日本/shop=1", "country=fr/shop=1", "country=a\u202eb/shop=1")
	t.lose("country=fr/shop=2", "country=%1B[2Jx%0Ay\u202e/shop=1", "\x1b]0;title\a")
}

func many(s *runnertest.Servers) {
	everyState(s)
	hourly(s, "db.healthy").commit(hours("2020-08-29", 0, 6)...)
	hourly(s, "db.stopped").commit(hours("2020-08-20", 0, 6)...)
	hourly(s, "db.lost").lose(hours("2020-08-29", 0, 6)...)
	hourly(s, "db.new")
	create(s, "db.plain")
	hourly(s, "db.broken")
	s.Before = func(_ context.Context, _, subject string) error {
		if subject == "db.broken" {
			return errors.New("the metastore is on fire")
		}
		return nil
	}
}

func take(t *testing.T, layOut func(*runnertest.Servers), glob string, options reconcile.Options) *status.Report {
	t.Helper()
	s := runnertest.New()
	layOut(s)
	files, partitions := fmt.Sprint(s.Storage.Files()), fmt.Sprint(s.Partitions("db.t"))
	job := settings.Job{Tables: []string{glob}, Options: options, Concurrency: 2}
	report := status.Take(t.Context(), runner.Runner{Connect: s.Connect, Log: slog.New(slog.DiscardHandler)}, status.Request{Jobs: []settings.Job{job}, Days: 14, Now: now})
	if files != fmt.Sprint(s.Storage.Files()) || partitions != fmt.Sprint(s.Partitions("db.t")) {
		t.Error("status changed the table")
	}
	return report
}

func text(t *testing.T, report *status.Report, style terminal.Style) string {
	t.Helper()
	var out strings.Builder
	if err := report.Text(&out, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPictures(t *testing.T) {
	colours := regexp.MustCompile("\x1b\\[[0-9]*m")
	for name, c := range map[string]struct {
		layOut  func(*runnertest.Servers)
		glob    string
		options reconcile.Options
	}{
		"hourly":     {everyState, "db.t", reconcile.Options{}},
		"since":      {everyState, "db.t", reconcile.Options{Since: "2020-08-29"}},
		"where":      {everyState, "db.t", reconcile.Options{Where: []string{"hour=02"}}},
		"unmarked":   {unmarked, "db.t", reconcile.Options{MarkWindow: new(100 * 365 * 24 * time.Hour)}},
		"daily":      {daily, "db.t", reconcile.Options{}},
		"by-country": {byCountry, "db.t", reconcile.Options{}},
		"timeless":   {timeless, "db.t", reconcile.Options{}},
		"healthy":    {many, "db.healthy", reconcile.Options{}},
		"empty":      {many, "db.new", reconcile.Options{}},
		"refused":    {many, "db.plain", reconcile.Options{}},
		"many":       {many, "db.*", reconcile.Options{}},
	} {
		t.Run(name, func(t *testing.T) {
			report := take(t, c.layOut, c.glob, c.options)
			plain := text(t, report, terminal.Style{})
			golden.Check(t, name, plain)
			for line := range strings.SplitSeq(plain, "\n") {
				if terminal.Columns(line) > 80 || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
					t.Errorf("a line is too wide or holds a control character: %q", line)
				}
			}
			coloured := text(t, report, terminal.Style{Colour: true})
			if coloured == plain || strings.Join(strings.Fields(colours.ReplaceAllString(coloured, "")), " ") != strings.Join(strings.Fields(plain), " ") {
				t.Errorf("colour is missing, or changes the text:\n%s", coloured)
			}
		})
	}
}

func TestJSON(t *testing.T) {
	for name, layOut := range map[string]func(*runnertest.Servers){"by-country-json": byCountry, "timeless-json": timeless} {
		var out strings.Builder
		if err := take(t, layOut, "db.t", reconcile.Options{}).JSON(&out); err != nil {
			t.Fatal(err)
		}
		golden.Check(t, name, out.String())
	}
}

func TestHoursRegisteredInAnotherSpellingAreNoGaps(t *testing.T) {
	report := take(t, func(s *runnertest.Servers) {
		table := create(s, "db.t", "dt string", "hour int")
		s.Alter("db.t", func(definition *reconcile.Table) {
			definition.Properties = map[string]string{
				"partition.time-extractor.timestamp-pattern":   "$dt $hour:00:00",
				"partition.time-extractor.timestamp-formatter": "yyyy-MM-dd HH:mm:ss",
			}
		})
		for hour, name := range hours("2020-08-28", 0, 23) {
			table.lose(name)
			s.Register("db.t", fmt.Sprintf("dt=2020-08-28/hour=%d", hour), table.at(name))
		}
	}, "db.t", reconcile.Options{Since: "2020-08-28"})
	if got := text(t, report, terminal.Style{}); !strings.Contains(got, "08-28 Fr"+strings.Repeat("  #", 24)) || strings.Contains(got, "never delivered") {
		t.Errorf("got:\n%s", got)
	}
}
