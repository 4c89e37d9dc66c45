// Package location takes Hadoop paths apart. They are not URLs: nothing in them is escaped.
package location

import "strings"

// Split parts a location into its file system, such as "hdfs://ns" or "file:", and its path.
func Split(location string) (fileSystem, path string) {
	start := 0
	if scheme := strings.Index(location, "://"); scheme >= 0 && scheme+1 == strings.IndexByte(location, '/') {
		start = scheme + len("://")
	}
	slash := strings.IndexByte(location[start:], '/')
	if slash < 0 {
		return location, ""
	}
	return location[:start+slash], location[start+slash:]
}

// FileSystem is the first part of Split.
func FileSystem(location string) string {
	fileSystem, _ := Split(location)
	return fileSystem
}

// Parent returns "" for a directory at the top of its file system.
func Parent(location string) string {
	fileSystem, path := Split(location)
	slash := strings.LastIndexByte(path, '/')
	if slash <= 0 {
		return ""
	}
	return fileSystem + path[:slash]
}
