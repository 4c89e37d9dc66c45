package sitefiles

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

var (
	hadoopFiles = []string{"core-site.xml", "hdfs-site.xml"}
	hiveFiles   = []string{"hive-site.xml", "hivemetastore-site.xml", "metastore-site.xml"}
)

// Load reads the site files in dirs, or in the usual places if there are no
// dirs. As on a class path, each file comes from the first directory that has it.
func Load(dirs []string) (*Site, error) {
	paths, err := find(dirs)
	if err != nil {
		return nil, err
	}
	r := newReader()
	for _, path := range paths {
		if err := r.readFile(path); err != nil {
			return nil, err
		}
	}
	return r.finish()
}

func (r *reader) finish() (*Site, error) {
	for _, key := range slices.Sorted(maps.Keys(r.site.values)) {
		if _, err := r.site.expand(r.site.values[key]); err != nil {
			return nil, fmt.Errorf("site file %s: property %s: %w", r.source[key], key, err)
		}
	}
	return r.site, nil
}

func find(dirs []string) ([]string, error) {
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("configuration directory: %w", err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("configuration directory %s is a file: give the directory that holds it", dir)
		}
	}
	if len(dirs) > 0 {
		return firstOfEach(slices.Concat(hadoopFiles, hiveFiles), dirs), nil
	}
	hadoop := chosenDir(hadoopFiles, "HADOOP_CONF_DIR", "HADOOP_HOME", "etc/hadoop", "/etc/hadoop/conf")
	hive := chosenDir(hiveFiles, "HIVE_CONF_DIR", "HIVE_HOME", "conf", "/etc/hive/conf")
	// What the user has pointed at comes before what the machine has.
	if os.Getenv("HIVE_CONF_DIR") == "" && os.Getenv("HADOOP_CONF_DIR") != "" && len(firstOfEach(hiveFiles, hadoop)) > 0 {
		hive = hadoop
	}
	return slices.Concat(firstOfEach(hadoopFiles, slices.Concat(hadoop, hive)), firstOfEach(hiveFiles, slices.Concat(hive, hadoop))), nil
}

// chosenDir picks at most one directory, so that the files of two clusters are never mixed.
func chosenDir(names []string, confVariable, homeVariable, belowHome, standard string) []string {
	if dir := os.Getenv(confVariable); dir != "" {
		return []string{dir}
	}
	if home := os.Getenv(homeVariable); home != "" {
		if dirs := []string{filepath.Join(home, belowHome)}; len(firstOfEach(names, dirs)) > 0 {
			return dirs
		}
	}
	return []string{standard}
}

func firstOfEach(names, dirs []string) []string {
	var paths []string
	for _, name := range names {
		for _, dir := range dirs {
			path := filepath.Join(dir, name)
			// A file that we may not look at is kept, so that reading it reports why.
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}
