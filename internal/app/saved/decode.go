package saved

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
)

// maxKeys is far more than any object of a report has.
const maxKeys = 100

var (
	errLongValue = errors.New("it has a value of more than 1 MiB")
	errDamaged   = errors.New("this report is cut short or damaged")
	errVersion   = fmt.Errorf(`this report does not have "version":%d: use the reconcile that wrote it`, report.Version)
)

// decoder takes one report an entry at a time, so that its memory follows the changes and not the text.
type decoder struct {
	file   *file
	json   *jsontext.Decoder
	source io.Reader
	read   int64
}

// fields has the function that reads each key's value.
type fields map[string]func() error

func newDecoder(f *file) *decoder {
	// jsontext refuses invalid UTF-8 too, but with an error that cannot be told from other damage.
	d := &decoder{file: f, source: transform.NewReader(f, encoding.UTF8Validator)}
	d.json = jsontext.NewDecoder(d)
	return d
}

// Read keeps the JSON library from buffering a value without end.
func (d *decoder) Read(p []byte) (int, error) {
	if d.read-d.json.InputOffset() > maxValueBytes {
		return 0, errLongValue
	}
	n, err := d.source.Read(p)
	d.read += int64(n)
	return n, err
}

// report returns nil for an object that has no tables, as other programs log them.
func (d *decoder) report() (*Report, error) {
	var r Report
	// Another program's object may have these keys with other types.
	var version, dryRun jsontext.Value
	started, ended := jsontext.Value("null"), jsontext.Value("null")
	has, err := d.object(fields{
		"version": d.into(&version),
		"dry_run": d.into(&dryRun),
		"started": d.into(&started),
		"ended":   d.into(&ended),
		"tables":  func() error { return d.within('[', ']', func() error { return d.table(&r) }) },
	})
	switch {
	case has["tables"] && version != nil && string(version) != fmt.Sprint(report.Version):
		return nil, errVersion
	case err != nil || !has["tables"]:
		return nil, err
	case version == nil:
		return nil, errVersion
	case string(dryRun) != "true" && string(dryRun) != "false":
		return nil, errors.New(`this is not the report of a run, which has "dry_run" true or false: ` + howToSave)
	}
	for i := range r.Tables {
		r.Tables[i].DryRun = r.Tables[i].DryRun || string(dryRun) == "true"
	}
	err = damaged(cmp.Or(json.Unmarshal(started, &r.Started), json.Unmarshal(ended, &r.Ended)))
	if len(r.Tables) == 0 {
		return &r, err
	}
	return &r, cmp.Or(err, d.count(nil))
}

func (d *decoder) table(r *Report) error {
	var t report.Table
	has, err := d.object(fields{
		"table":    d.into(&t.Table),
		"job":      d.into(&t.Job),
		"location": d.into(&t.Location),
		"dry_run":  d.into(&t.DryRun),
		"settings": d.into(&t.Settings),
		"added":    list(d, &t.Added, checkChange),
		"marked":   list(d, &t.Marked, checkLocation),
		"dropped":  list(d, &t.Dropped, checkName),
		"edited":   list(d, &t.Edited, checkEdit),
	})
	t.Table = strings.ToLower(t.Table)
	r.ByUndo = r.ByUndo || has["markers_left"]
	switch {
	case err == nil && !has["added"] && !r.ByUndo:
		return errNoRun
	case err != nil && t.Table != "" && !errors.Is(err, errDamaged):
		return fmt.Errorf("%s: %w", t.Table, err)
	case err != nil || t.Changes() == 0 || r.ByUndo && !d.file.toShow:
		return err
	}
	r.Tables = append(r.Tables, t)
	return d.count(checkTable(t))
}

func list[T any](d *decoder, into *[]T, check func(T) error) func() error {
	return func() error {
		return d.within('[', ']', func() error {
			var item T
			if err := d.into(&item)(); err != nil {
				return err
			}
			*into = append(*into, item)
			return d.count(check(item))
		})
	}
}

// count takes in one more entry, and what its check found.
func (d *decoder) count(flaw error) error {
	if flaw != nil && !d.file.toShow {
		return flaw
	}
	d.file.entries++
	if d.file.entries > maxEntries {
		return errors.New("the file has more than 5,000,000 tables and changes: split it")
	}
	return nil
}

// object skips the keys that it has no field for, and returns all that it met.
func (d *decoder) object(known fields) (map[string]bool, error) {
	has := map[string]bool{}
	return has, d.within('{', '}', func() error {
		token, err := d.json.ReadToken()
		if err != nil {
			return damaged(err)
		}
		key := token.String()
		has[key] = true
		switch {
		case len(has) > maxKeys:
			return damaged(fmt.Errorf("it has an object of more than %d keys", maxKeys))
		case known[key] != nil:
			return known[key]()
		case d.json.PeekKind() == '[': // a list may be longer than a value
			return d.within('[', ']', d.skip)
		}
		return d.skip()
	})
}

// within takes null for an empty list, as Go writes one.
func (d *decoder) within(opening, closing jsontext.Kind, each func() error) error {
	token, err := d.json.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n' && opening == '[':
		return damaged(err)
	case token.Kind() != opening:
		return damaged(fmt.Errorf("it has %.40q where %q should be", token, opening))
	}
	for d.json.PeekKind() != closing {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = d.json.ReadToken()
	return damaged(err)
}

func (d *decoder) into(value any) func() error {
	return func() error { return damaged(json.UnmarshalDecode(d.json, value)) }
}

func (d *decoder) skip() error {
	_, err := d.json.ReadValue()
	return damaged(err)
}

func damaged(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errors.New("this report is not UTF-8, so its names cannot be trusted: convert it, as with iconv")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		err = fmt.Errorf("it has %q twice", syntax.JSONPointer.LastToken())
	}
	return fmt.Errorf("%w (%w): restore it, or take it out", errDamaged, err)
}
