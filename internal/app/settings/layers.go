package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// layers holds the flags, the variables and the file in viper, which ranks them in that order.
type layers struct {
	use   Use
	flags *pflag.FlagSet
	viper *viper.Viper
	file  *file
	// top has the strongest value of each setting, apart from the keys of jobs.
	top values
}

func readLayers(use Use, flags *pflag.FlagSet) (*layers, error) {
	if err := cmp.Or(checkVariables(), checkEndpoints()); err != nil {
		return nil, err
	}
	f := &file{top: section{identity: identity{name: DefaultJob}, keys: map[string]any{}}}
	l := &layers{use, flags, viper.NewWithOptions(viper.WithDecoderRegistry(f)), f, values{}}
	// Only the flags that were given are bound, or viper would return the defaults of the others.
	flags.Visit(func(flag *pflag.Flag) { _ = l.viper.BindPFlag(flag.Name, flag) }) // fails only for nil
	for _, d := range definitions {
		if use.reads(d) {
			l.viper.MustBindEnv(d.Name, d.Variable())
		}
	}
	if err := l.readFile(); err != nil {
		return nil, err
	}
	for _, d := range definitions {
		if v := l.get(d); v.level != fromDefault {
			l.top[d.Name] = v
		}
	}
	return l, nil
}

func (l *layers) readFile() error {
	path := strings.TrimSpace(l.viper.GetString("config"))
	if path == "" {
		return nil
	}
	d, _ := Lookup("config")
	if _, err := l.get(d).parse(); err != nil {
		return err
	}
	text, err := readText(path, maxFileBytes) // viper's ReadInConfig has no size limit
	if err != nil {
		return fmt.Errorf("cannot read the settings file: %w", err)
	}
	l.file.path, l.file.top.origin = path, origin{fromFile, path}
	l.viper.SetConfigType("yaml")
	err = l.viper.ReadConfig(strings.NewReader(text))
	return cmp.Or(errors.Unwrap(err), err) // without viper's "While parsing config"
}

// get returns a setting's strongest value with its origin, which viper does not tell.
func (l *layers) get(d Definition) value {
	from := origin{fromVariable, d.Variable()}
	if l.flags.Changed(d.Name) {
		from = origin{fromFlag, "--" + d.Name}
	}
	switch found := l.viper.Get(d.Name).(type) {
	case string:
		return d.valueOf(from, found)
	case []string:
		if len(found) == 0 {
			found = []string{""} // viper drops a lone empty item, as in --where=
		}
		return d.valueOf(from, found...)
	case value:
		if l.use.reads(d) {
			return found
		}
	}
	return value{}
}

// forJob merges a job's keys over the top level. It asks viper for those keys alone,
// since viper still holds the keys of the jobs that were merged before.
func (l *layers) forJob(job section) values {
	_ = l.viper.MergeConfigMap(job.keys) // never fails
	all := maps.Clone(l.top)
	for name := range job.keys {
		d, _ := Lookup(name)
		// A flag or a variable that wins is already in all, and is parsed once for all jobs.
		if v := l.get(d); v.level == fromFile {
			all[name] = v
		}
	}
	if len(job.tables) > 0 {
		d, _ := Lookup("table")
		all[d.Name] = d.valueOf(all[d.Name].origin, job.tables...)
	}
	return all
}

// readText reads a small file in UTF-8, or in UTF-16 with a byte order mark.
func readText(path string, limit int) (string, error) {
	source, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is larger than %g MiB: is it the right file?", path, float64(limit)/(1<<20))
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}
