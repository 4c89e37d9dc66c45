package settings

import (
	"errors"
	"fmt"
	"strings"
	"sync"
)

// level is where a value came from, weakest first.
type level int

const (
	fromDefault level = iota
	fromFile
	fromVariable
	fromFlag
)

// origin is where something was typed.
type origin struct {
	level level
	// source is a flag, a variable or "file:line".
	source string
}

// locate adds the origin to an error that names its setting as a flag.
func (o origin) locate(err error) error {
	if o.level == fromDefault || o.level == fromFlag {
		return err
	}
	return fmt.Errorf("%s: %w", o.source, err)
}

// blame adds the origin to an error about a setting's value.
func (o origin) blame(name string, err error) error {
	if o.level == fromFile {
		return fmt.Errorf("%s: %s: %w", o.source, name, err)
	}
	return fmt.Errorf("%s: %w", o.source, err)
}

// typed is one flag, variable or scalar of the file.
type typed struct {
	origin
	text string
}

// value is a setting as it was given. It is parsed once, however many jobs inherit it.
type value struct {
	origin
	parse func() (parsed, error)
}

// parsed is a value that is ready for any number of jobs.
type parsed struct {
	assign func(*target)
	given  Given
}

// values holds a value for each setting that was given.
type values map[string]value

func (d Definition) value(from origin, texts []typed) value {
	return value{from, sync.OnceValues(func() (parsed, error) { return d.parse(from, texts) })}
}

// valueOf is for texts that were all typed in one place.
func (d Definition) valueOf(from origin, texts ...string) value {
	all := make([]typed, len(texts))
	for i, text := range texts {
		all[i] = typed{from, text}
	}
	return d.value(from, all)
}

var errEmpty = errors.New("the value is empty: give one, or leave the setting out")

// clearable are the settings whose empty value restores the default. For the
// others it is more likely an unset shell variable, and would widen the run.
var clearable = map[string]bool{
	"since": true, "until": true, "watermark": true, "max-add": true, "hiveserver": true, "metastore": true,
	"layout": true, "time-pattern": true, "time-format": true, "time-zone": true, "marker": true,
	"metrics-file": true, "listen": true, "config": true, "password-file": true, "keytab": true, "principal": true,
	"glue-catalog-id": true, "report-dir": true, "on-change": true, "on-failure": true,
}

func (d Definition) parse(from origin, texts []typed) (parsed, error) {
	var items []string
	var results []any
	for _, one := range texts {
		text := strings.TrimSpace(one.text)
		if err := d.checkSlip(text); err != nil {
			return parsed{}, one.blame(d.Name, err)
		}
		parts := d.split(text, one.level)
		if len(parts) == 0 && !clearable[d.Name] {
			return parsed{}, one.blame(d.Name, errEmpty)
		}
		for _, item := range parts {
			result, err := d.kind.parse(item)
			if err != nil {
				return parsed{}, one.blame(d.Name, err)
			}
			items, results = append(items, item), append(results, result)
		}
	}
	return parsed{d.kind.assigner(results), d.given(from, items)}, nil
}

// split finds the items of a list. A variable holds one on each line.
func (d Definition) split(text string, from level) []string {
	if !d.kind.isList && text != "" {
		return []string{text}
	}
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r == ',' && d.kind.commas || r == '\n' && (d.kind.commas || from == fromVariable)
	}) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
