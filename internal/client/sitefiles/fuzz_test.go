package sitefiles

import (
	"io/fs"
	"strings"
	"testing"
)

// FuzzSiteFile reads a file and the one that it may include, from memory.
func FuzzSiteFile(f *testing.F) {
	f.Add(configuration(property("a", " ${b} "), include("other.xml")), property("b", "${env.X:-y}"))
	f.Add(configuration(include("other.xml")), configuration(include("core-site.xml")))
	f.Add(configuration(property("a", "${b}${b}"), property("b", "${a}")), "")
	f.Add(`<?xml version="1.0" encoding="GBK"?><!DOCTYPE c [<!ENTITY e "v">]>`+configuration(property("a", "&e;")), "\xff\xfe<\x00")
	f.Add(configuration(`<xi:include href="no"><xi:fallback><property name="a" value="b" final="true"/></xi:fallback></xi:include>`), "")
	f.Fuzz(func(t *testing.T, first, other string) {
		r := newReader()
		r.load = func(path string) ([]byte, error) {
			if text, ok := (files{"/conf/core-site.xml": first, "/conf/other.xml": other})[path]; ok {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}
		_, err := r.readAll([]string{"/conf/core-site.xml"})
		if err != nil {
			if !strings.HasPrefix(err.Error(), "site file /conf/") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		r.site.Unhonoured()
		for key, value := range r.site.WithPrefix("") {
			if key == "" || key != strings.TrimSpace(key) || value != strings.TrimSpace(value) {
				t.Fatalf("%q = %q is not trimmed", key, value)
			}
		}
	})
}
