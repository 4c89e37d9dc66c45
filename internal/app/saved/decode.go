package saved

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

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
	json   *json.Decoder
	source io.Reader
	read   int64
}

func newDecoder(f *file) *decoder {
	d := &decoder{file: f, source: transform.NewReader(f, encoding.UTF8Validator)}
	d.json = json.NewDecoder(d)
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
	var version, dryRun, started json.RawMessage
	hasTables := false
	err := d.object(func(key string) error {
		switch key {
		case "version":
			return d.value(&version)
		case "dry_run":
			return d.value(&dryRun)
		case "started":
			return d.value(&started)
		case "tables":
			hasTables = true
			return d.array(func() error { return d.table(&r) })
		default:
			return d.skip()
		}
	})
	switch {
	case hasTables && version != nil && string(version) != fmt.Sprint(report.Version):
		return nil, errVersion
	case err != nil || !hasTables:
		return nil, err
	case version == nil:
		return nil, errVersion
	case string(dryRun) != "true" && string(dryRun) != "false":
		return nil, errors.New(`this is not the report of a run, which has "dry_run" true or false: ` + howToSave)
	}
	for i := range r.Tables {
		r.Tables[i].DryRun = r.Tables[i].DryRun || string(dryRun) == "true"
	}
	if started != nil {
		err = damaged(json.Unmarshal(started, &r.Started))
	}
	if len(r.Tables) == 0 {
		return &r, err
	}
	return &r, cmp.Or(err, d.count())
}

func (d *decoder) table(r *Report) error {
	var t report.Table
	hasAdded := false
	err := d.object(func(key string) error {
		switch key {
		case "table":
			return d.value(&t.Table)
		case "job":
			return d.value(&t.Job)
		case "location":
			return d.value(&t.Location)
		case "dry_run":
			return d.value(&t.DryRun)
		case "settings":
			return d.value(&t.Settings)
		case "added":
			hasAdded = true
			return list(d, &t.Added, checkChange)
		case "marked":
			return list(d, &t.Marked, checkLocation)
		case "dropped":
			return list(d, &t.Dropped, checkName)
		case "edited":
			return list(d, &t.Edited, checkEdit)
		case "markers_left":
			r.ByUndo = true
			return d.array(d.skip)
		case "findings", "left", "skipped", "held", "reverted", "in_doubt":
			return d.array(d.skip)
		default:
			return d.skip()
		}
	})
	t.Table = strings.ToLower(t.Table)
	switch {
	case err == nil && !hasAdded && !r.ByUndo:
		return errNoRun
	case err != nil && t.Table != "" && !errors.Is(err, errDamaged):
		return fmt.Errorf("%s: %w", t.Table, err)
	case err != nil || r.ByUndo || Changes(t) == 0:
		return err
	}
	r.Tables = append(r.Tables, t)
	return cmp.Or(checkTable(t), d.count())
}

func list[T any](d *decoder, into *[]T, check func(T) error) error {
	return d.array(func() error {
		var item T
		if err := d.value(&item); err != nil {
			return err
		}
		*into = append(*into, item)
		return cmp.Or(check(item), d.count())
	})
}

func (d *decoder) count() error {
	d.file.entries++
	if d.file.entries > maxEntries {
		return errors.New("the file has more than 5,000,000 tables and changes: split it")
	}
	return nil
}

// object refuses a key that comes twice, of which a reviewer might see the other.
func (d *decoder) object(field func(key string) error) error {
	seen := map[string]bool{}
	return d.within('{', func() error {
		token, err := d.json.Token()
		key, _ := token.(string)
		switch {
		case err != nil:
			return damaged(err)
		case seen[key]:
			return damaged(fmt.Errorf("it has %q twice", key))
		case len(seen) == maxKeys:
			return damaged(fmt.Errorf("it has an object of more than %d keys", maxKeys))
		}
		seen[key] = true
		return field(key)
	})
}

func (d *decoder) array(item func() error) error { return d.within('[', item) }

// within takes null for an empty list, as Go writes one.
func (d *decoder) within(opening json.Delim, each func() error) error {
	token, err := d.json.Token()
	switch {
	case err != nil:
		return damaged(err)
	case token == nil && opening == '[':
		return nil
	case token != opening:
		return damaged(fmt.Errorf("it has %.40q where %q should be", fmt.Sprint(token), opening.String()))
	}
	for d.json.More() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = d.json.Token()
	return damaged(err)
}

func (d *decoder) value(into any) error { return damaged(d.json.Decode(into)) }

func (d *decoder) skip() error { return d.value(new(json.RawMessage)) }

func damaged(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errors.New("this report is not UTF-8, so its names cannot be trusted: convert it, as with iconv")
	default:
		return fmt.Errorf("%w (%w): restore it, or take it out", errDamaged, err)
	}
}
