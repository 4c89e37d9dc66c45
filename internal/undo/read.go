package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
	"github.com/hivereconcile/hive-reconcile/internal/report"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	maxInputBytes = 1 << 30
	howToSave     = "save one with `reconcile --table db.t --output json > report.json`"
)

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	// reportStart tells a damaged report from any other text in a log.
	reportStart = regexp.MustCompile(`^\{\s*"(version|dry_run|tables)"`)
	tableName   = regexp.MustCompile(`^[^.]+\.[^.]+$`)
)

// Saved is what the runs of one or more reports changed.
type Saved struct {
	reports int
	// dryAdds counts the partitions that dry runs would have added.
	dryAdds int
	tables  map[string]*savedTable
}

type savedTable struct {
	// added holds each partition's location. Of several, the last run's counts.
	added   map[string]string
	markers []string
	dropped int
}

// Read finds the reports in a file, which may be a log with other lines. Any
// damaged report is an error, so that an undo is never silently incomplete.
func Read(source io.Reader, name string) (*Saved, error) {
	text, err := readText(source)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	saved := &Saved{tables: map[string]*savedTable{}}
	for at := 0; ; {
		found := objectStart.FindIndex(text[at:])
		if found == nil {
			break
		}
		at += found[0]
		length, err := saved.takeObject(text[at:])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w; nothing was undone", name, 1+bytes.Count(text[:at], []byte("\n")), err)
		}
		at += length
	}
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return nil, fmt.Errorf("%s is empty, so it is no report: %s", name, howToSave)
	case saved.reports == 0:
		return nil, fmt.Errorf("%s holds no JSON report of a run: %s", name, howToSave)
	}
	return saved, nil
}

// readText also takes UTF-16, in which PowerShell saves a command's output.
func readText(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxInputBytes+1))
	var fallback transform.Transformer = transform.Nop
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxInputBytes:
		return nil, errors.New("it is larger than 1 GiB: pick out the reports to undo")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return nil, errors.New("it is compressed: pipe it through zcat into `reconcile undo -`")
	case len(data) > 1 && data[0] != 0 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(data) > 1 && data[0] == 0 && data[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(fallback), data)
	return data, err
}

// takeObject takes the JSON object that the text starts with, if it is a report, and returns how much to pass over.
func (s *Saved) takeObject(text []byte) (length int, err error) {
	var fields map[string]json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&fields); err != nil && reportStart.Match(text) {
		return 0, fmt.Errorf("this report is cut short or damaged (%w): restore it, or take it out", err)
	} else if err != nil {
		return 1, nil
	}
	object := text[:decoder.InputOffset()]
	switch {
	case fields["tables"] == nil || fields["version"] == nil && fields["dry_run"] == nil:
		return len(object), nil
	case !utf8.Valid(object):
		return 0, errors.New("this report is not UTF-8, so its names cannot be trusted: convert it, as with iconv")
	case string(fields["version"]) != fmt.Sprint(report.Version):
		return 0, fmt.Errorf("this report does not have \"version\":%d: undo it with the reconcile that wrote it", report.Version)
	case string(fields["dry_run"]) != "true" && string(fields["dry_run"]) != "false":
		return 0, errNoRun
	}
	var document report.Document
	if err := json.Unmarshal(object, &document); err != nil {
		return 0, fmt.Errorf("this is not a report as reconcile writes it (%w)", err)
	}
	return len(object), s.take(document)
}

var errNoRun = errors.New("this is not the report of a run, but perhaps of status, doctor or undo: " + howToSave)

func (s *Saved) take(document report.Document) error {
	s.reports++
	for _, table := range document.Tables {
		switch {
		case table.Added == nil:
			return errNoRun
		case document.DryRun || table.DryRun:
			s.dryAdds += len(table.Added)
		case len(table.Added)+len(table.Marked)+len(table.Dropped) > 0:
			if err := s.takeTable(table.Result); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Saved) takeTable(result reconcile.Result) error {
	name := strings.ToLower(result.Table)
	if !tableName.MatchString(name) {
		return fmt.Errorf("the table %q is not of the form db.table", result.Table)
	}
	table := s.tables[name]
	if table == nil {
		table = &savedTable{added: map[string]string{}}
		s.tables[name] = table
	}
	for _, added := range result.Added {
		if _, _, err := partition.ParseName(added.Partition); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if added.Location == "" {
			return fmt.Errorf("%s: %s has no location, so there is no telling whether it has changed", name, added.Partition)
		}
		table.added[added.Partition] = added.Location
	}
	table.markers = append(table.markers, result.Marked...)
	table.dropped += len(result.Dropped)
	return nil
}
