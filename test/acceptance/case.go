// Package acceptance runs the files in cases/ through the command line: in the process on fakes, or as the binary
// on real servers.
package acceptance

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
)

// Case is one table with its own root directory, and what one run must do to it. In every case the
// report agrees with what happened, no file is lost or changed, and a second run changes nothing.
// {root} in any field is the root's full location.
type Case struct {
	Name string
	// Tags choose the servers that run it in CI, besides the fakes and the shared cluster.
	Tags []Tag
	// Keys are "name type".
	Keys []string
	// Kind is the table's type, EXTERNAL_TABLE by default.
	Kind              string
	Properties, Serde map[string]string
	InputFormat       string `yaml:"input_format"`
	// Format is text, parquet or orc, for the table and by default for its files. Its one column is "id int".
	Format  string
	Buckets int
	// Location is the table's, where it is not the root. Like every path, it is relative to the root.
	Location string
	// Files are paths. "path/" is an empty directory, "path @5m" was last written 5 minutes ago (by default
	// 3 days), and "path !0" has no bytes, nor has a name that starts with _. A directory is as old as the newest thing in it.
	// "path <orc>" has another content than the table's format: text, parquet, orc, cut (off) or strings (Parquet with text in id).
	Files []string
	// Locked are directories that the running user may not list.
	Locked []string
	// Registered maps a partition's name, in Hive's escaping, to its location; "" is the name itself.
	Registered map[string]string
	// Delimiters has, by name, the field delimiter of each registered partition that has its own.
	Delimiters map[string]string
	// Args follow `reconcile --table ...`.
	Args []string

	Exit    int
	Refused string
	// Added, Dropped and Marked are exactly the partitions that are new, the names that are gone and the files that are new.
	Added   map[string]string
	Dropped []string
	Marked  []string
	// Findings are exactly the report's findings, each as "reason path".
	Findings []string
	// Says are texts that the output must hold.
	Says []string
}

//go:embed cases/*.yaml
var caseFiles embed.FS

// Load returns every case.
func Load() (cases []Case, err error) {
	names, err := fs.Glob(caseFiles, "cases/*")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := caseFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if text, err = fillTimes(text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		var some []Case
		if err := decoder.Decode(&some); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		cases = append(cases, some...)
	}
	return cases, nil
}

// timeTemplate is {{at "-48h" "dt=2006-01-02"}}: the time so far from now, in UTC and in Go's layout.
var timeTemplate = regexp.MustCompile(`\{\{at "([^"]+)" "([^"]+)"\}\}`)

func fillTimes(text []byte) (filled []byte, err error) {
	now := time.Now().UTC()
	filled = timeTemplate.ReplaceAllFunc(text, func(template []byte) []byte {
		parts := timeTemplate.FindSubmatch(template)
		offset, bad := time.ParseDuration(string(parts[1]))
		err = errors.Join(err, bad)
		return []byte(now.Add(offset).Format(string(parts[2])))
	})
	return filled, err
}

// File is one of a Case's Files.
type File struct {
	Path       string
	Dir, Empty bool
	Age        time.Duration
	// Content is "" for the table's format.
	Content string
}

// ParseFile reads the notation of Case.Files.
func ParseFile(text string) (file File, err error) {
	text, file.Content, _ = strings.Cut(strings.TrimSuffix(text, ">"), " <")
	text, noBytes := strings.CutSuffix(text, " !0")
	text, age, dated := strings.Cut(text, " @")
	if file.Age = 72 * time.Hour; dated {
		file.Age, err = time.ParseDuration(age)
	}
	file.Path, file.Dir = strings.CutSuffix(text, "/")
	file.Empty = noBytes || strings.HasPrefix(path.Base(file.Path), "_")
	return file, err
}

// Bytes is the file's content, in a table of that format.
func (f File) Bytes(format string) []byte {
	if f.Empty {
		return nil
	}
	switch cmp.Or(f.Content, format) {
	case "parquet":
		return datafile.Parquet(1)
	case "orc":
		return datafile.ORC(1)
	case "strings":
		return datafile.ParquetText("one")
	case "cut":
		return datafile.Cut(File{}.Bytes(format))
	case "text":
		return []byte("1,a line that is longer than any ending\n")
	}
	return []byte("1\n")
}
