// Package saved reads JSON reports back, for `undo`, `apply` and `status`. It takes them for someone else's text.
package saved

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
)

const (
	maxFileBytes  = 1 << 30
	maxValueBytes = 1 << 20
	// maxEntries counts a file's changes, and the tables and reports that have any.
	maxEntries = 5_000_000
	// headBytes is how far into an object a report shows what it is.
	headBytes   = 4 << 10
	bufferBytes = 64 << 10

	howToSave = "save one with `reconcile --table db.t --output json > report.json`"
)

var (
	errTooLarge = errors.New("it is larger than 1 GiB: pick out the reports that you need")
	errNoRun    = errors.New("this is not the report of a run, but perhaps of status, doctor or undo: " + howToSave)
)

// Report is what a run, a dry run, `fix` or `apply` printed.
type Report struct {
	// Started and Ended are zero if the report does not say.
	Started, Ended time.Time
	// Tables are those with a change. They have their name, job, location, changes and settings,
	// and DryRun if they or the whole report have.
	Tables []report.Table
	// ByUndo marks the record of an undo, which has no Tables. A journal keeps those beside the others.
	ByUndo bool
	// Repeats counts the later reports that this one stands for. Of a file's reports with no Tables,
	// only the first run and the first undo are kept, since a log can hold millions.
	Repeats int
}

// Count is the number of reports that were read, repeats included.
func Count(reports []Report) int {
	count := len(reports)
	for _, r := range reports {
		count += r.Repeats
	}
	return count
}

// Read finds the reports in a file, which may be a log with other lines. Any
// damaged report is an error, so that nothing is done on a part of the file.
func Read(source io.Reader, name string) ([]Report, error) {
	if knownSize(source) > maxFileBytes {
		return nil, fmt.Errorf("cannot read %s: %w", name, errTooLarge)
	}
	limited := &io.LimitedReader{R: bufio.NewReaderSize(source, bufferBytes), N: maxFileBytes + 1}
	f := &file{text: bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), bufferBytes), line: 1}
	reports, err := f.reports()
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("cannot read %s: %w", name, errTooLarge)
	case err != nil:
		return nil, fmt.Errorf("%s:%w; nothing was changed", name, err)
	case len(reports) == 0:
		return nil, fmt.Errorf("%s holds no JSON report of a run (in UTF-8, not compressed): %s", name, howToSave)
	}
	return reports, nil
}

// ReadToShow reads one report that nobody will act on. So its names and locations are not checked,
// and the record of an undo has Tables too, with what it dropped.
func ReadToShow(content []byte) (_ Report, isReport bool) {
	found, err := newDecoder(&file{text: bufio.NewReader(bytes.NewReader(content)), toShow: true}).report()
	if err != nil || found == nil {
		return Report{}, false
	}
	return *found, true
}

// NeedRun is an error unless some report is of more than an undo.
func NeedRun(reports []Report) error {
	for _, r := range reports {
		if !r.ByUndo {
			return nil
		}
	}
	return errNoRun
}

func knownSize(source io.Reader) int64 {
	file, isFile := source.(fs.File)
	if !isFile {
		return 0
	}
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// file is read once, and never held whole.
type file struct {
	text    *bufio.Reader
	line    int
	entries int
	toShow  bool
}

// reports starts its error with the number of the line where the report does.
func (f *file) reports() (reports []Report, err error) {
	firstIdle := map[bool]int{} // an index into reports, by ByUndo
	for {
		err := f.skipToReport()
		if errors.Is(err, io.EOF) {
			return reports, nil
		}
		line := f.line
		var found *Report
		if err == nil {
			found, err = newDecoder(f).report()
		}
		if err != nil {
			return nil, fmt.Errorf("%d: %w", line, err)
		}
		if found == nil {
			continue
		}
		if len(found.Tables) == 0 {
			if first, seen := firstIdle[found.ByUndo]; seen {
				reports[first].Repeats++
				continue
			}
			firstIdle[found.ByUndo] = len(reports)
		}
		reports = append(reports, *found)
	}
}

// skipToReport passes over the other text of a log.
func (f *file) skipToReport() error {
	for {
		ahead, err := f.text.Peek(headBytes)
		if len(ahead) == 0 || err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if ahead[0] == '{' && startsReport(ahead[1:]) {
			return nil
		}
		other, _, _ := bytes.Cut(ahead[1:], []byte("{"))
		f.consume(ahead[:1+len(other)])
	}
}

// startsReport looks at an object's first keys, which a tool may have sorted and a hook's body puts its text before.
func startsReport(object []byte) bool {
	head, _, _ := bytes.Cut(object, []byte("{"))
	head, _, _ = bytes.Cut(bytes.TrimSpace(head), []byte("}"))
	has := func(key string) bool { return bytes.Contains(head, []byte(key)) }
	return bytes.HasPrefix(head, []byte(`"tables"`)) || bytes.HasPrefix(head, []byte(`"`)) && (has(`"version"`) || has(`"dry_run"`) || has(`"text"`))
}

// Read stops after each closing brace, so that a decoder takes nothing of what follows its object.
func (f *file) Read(p []byte) (int, error) {
	ahead, err := f.text.Peek(min(len(p), headBytes))
	if len(ahead) == 0 {
		return 0, err
	}
	if end := bytes.IndexByte(ahead, '}'); end >= 0 {
		ahead = ahead[:end+1]
	}
	n := copy(p, ahead)
	f.consume(ahead)
	return n, nil
}

func (f *file) consume(peeked []byte) {
	f.line += bytes.Count(peeked, []byte("\n"))
	_, _ = f.text.Discard(len(peeked)) // cannot fail for what was peeked
}
