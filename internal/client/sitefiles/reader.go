package sitefiles

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits hold for all files together.
const (
	maxBytes = 16 << 20
	// maxMarkup counts the signs that start a tag or an attribute, since each costs memory.
	maxMarkup = 250_000
	maxFiles  = 1000
)

// reader merges files: a later value replaces an earlier one that is not final.
type reader struct {
	site          *Site
	final         map[string]bool
	bytes, markup int      // read so far
	open          []string // the chain of includes being read
	load          func(path string) ([]byte, error)
}

func newReader() *reader {
	return &reader{
		site:  &Site{values: map[string]string{}, source: map[string]string{}},
		final: map[string]bool{},
		load:  readRegularFile,
	}
}

func readRegularFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// spend counts what is about to be parsed against the limits.
func (r *reader) spend(size, markup int) error {
	r.bytes += size
	r.markup += markup
	if r.bytes > maxBytes {
		return fmt.Errorf("the site files are larger than %d MiB with their includes and entities: is it the right file?", maxBytes>>20)
	}
	if r.markup > maxMarkup {
		return fmt.Errorf("the site files have more than %d tags and attributes: is it the right file?", maxMarkup)
	}
	return nil
}

func (r *reader) readFile(path string) error {
	data, err := r.load(path)
	if err == nil {
		err = r.readDocument(path, data)
	}
	if err != nil {
		return fmt.Errorf("site file %s: %w", path, err)
	}
	return nil
}

func (r *reader) readDocument(path string, data []byte) error {
	if slices.Contains(r.open, path) {
		return errors.New("it includes itself: remove the cycle")
	}
	if len(r.site.files) == maxFiles {
		return fmt.Errorf("more than %d files are included", maxFiles)
	}
	r.site.files = append(r.site.files, path)
	if err := r.spend(len(data), bytes.Count(data, []byte("<"))+bytes.Count(data, []byte("="))); err != nil {
		return err
	}
	root, err := r.parse(data)
	if err != nil {
		return err
	}
	if len(r.open) == 0 && root.XMLName.Local != "configuration" {
		return fmt.Errorf("its top element is <%s>, not <configuration>", root.XMLName.Local)
	}
	r.open = append(r.open, path)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.readElements([]element{root})
}

func (r *reader) readElements(elements []element) error {
	for _, e := range elements {
		var err error
		switch e.XMLName.Local {
		case "configuration":
			err = r.readElements(e.Children)
		case "include":
			err = r.include(e)
		case "property":
			r.set(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) set(property element) {
	name, value := strings.TrimSpace(property.field("name")), property.field("value")
	if name == "" || r.final[name] {
		return
	}
	// In Hadoop an empty value leaves the earlier one in place.
	if value != "" {
		r.site.values[name] = value
		r.site.source[name] = r.open[len(r.open)-1]
	}
	r.final[name] = strings.TrimSpace(property.field("final")) == "true"
}

func (r *reader) include(e element) error {
	path, err := includedPath(r.open[len(r.open)-1], e.field("href"))
	if err != nil {
		return err
	}
	if fallback, ok := e.child("fallback"); ok {
		if _, err := r.load(path); errors.Is(err, fs.ErrNotExist) {
			return r.readElements(fallback.Children)
		}
	}
	return r.readFile(path)
}

func includedPath(from, href string) (string, error) {
	if href == "" {
		return "", errors.New("an xi:include has no href")
	}
	if address, err := url.Parse(href); err == nil && address.Scheme != "" {
		if address.Scheme != "file" || address.Host != "" && address.Host != "localhost" {
			return "", fmt.Errorf("an xi:include names a file on %s://%s, and only local files are read: copy it to this machine", address.Scheme, address.Host)
		}
		href = address.Path + address.Opaque
	}
	if filepath.IsAbs(href) {
		return filepath.Clean(href), nil
	}
	return filepath.Join(filepath.Dir(from), href), nil
}
