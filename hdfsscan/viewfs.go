package hdfsscan

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

type mountTables struct {
	byName      map[string]*mountTable
	defaultName string
	// overloaded means that mount tables apply to hdfs: locations too.
	overloaded bool
}

type mountTable struct {
	// links maps mount points to targets. A kind of link that we cannot follow has an empty one.
	links    map[string]string
	fallback string
	regex    bool
}

func readMountTables(site *sitefiles.Site) mountTables {
	const prefix = "fs.viewfs.mounttable."
	m := mountTables{
		byName:      map[string]*mountTable{},
		defaultName: cmp.Or(site.Get(prefix+"default.name.key"), "default"),
		overloaded:  strings.Contains(site.Get("fs.hdfs.impl"), ".View"),
	}
	for key, target := range site.WithPrefix(prefix) {
		head, point, _ := strings.Cut(key, "/")
		i := strings.LastIndex(head, ".link")
		if i < 0 {
			continue
		}
		name := head[:i]
		if m.byName[name] == nil {
			m.byName[name] = &mountTable{links: map[string]string{}}
		}
		kind, _, _ := strings.Cut(head[i+1:], ".")
		m.byName[name].add(kind, path.Clean("/"+point), target)
	}
	return m
}

func (t *mountTable) add(kind, point, target string) {
	switch kind {
	case "link":
		t.links[point] = target
	case "linkFallback", "linkMergeSlash":
		t.fallback = target
	case "linkRegex":
		t.regex = true
	default:
		t.links[point] = ""
	}
}

func (m mountTables) table(u uri) (string, *mountTable) {
	name, _, _ := strings.Cut(cmp.Or(u.authority, m.defaultName), ":")
	return name, m.byName[name]
}

// cover reports whether the location has to go through a mount table.
func (m mountTables) cover(u uri) bool {
	if u.scheme == "hdfs" && m.overloaded {
		_, table := m.table(u)
		return table != nil
	}
	return u.scheme == "viewfs"
}

// target follows the longest mount point above the location.
func (m mountTables) target(u uri) (string, error) {
	name, table := m.table(u)
	if table == nil {
		return "", fmt.Errorf("the site files have no mount table %q: point HADOOP_CONF_DIR at files that set fs.viewfs.mounttable.%[1]s.link.*", name)
	}
	if table.regex {
		return "", fmt.Errorf("%w: mount table %q has a linkRegex", reconcile.ErrUnsupportedStorage, name)
	}
	for point := u.path; point != "/"; point = path.Dir(point) {
		if target, ok := table.links[point]; ok && target == "" {
			return "", fmt.Errorf("%w: %s in mount table %q is not a plain link", reconcile.ErrUnsupportedStorage, point, name)
		} else if ok {
			return strings.TrimSuffix(target, "/") + u.path[len(point):], nil
		}
	}
	// No one file system holds such a directory, so any listing of it would be incomplete.
	for point := range table.links {
		if strings.HasPrefix(point, strings.TrimSuffix(u.path, "/")+"/") {
			return "", fmt.Errorf("%w: it is a directory of mount points in mount table %q, not a directory in one of them", reconcile.ErrUnsupportedStorage, name)
		}
	}
	if table.fallback == "" && u.scheme == "hdfs" {
		return "hdfs://" + u.authority + u.path, nil
	} else if table.fallback == "" {
		return "", fmt.Errorf("mount table %q has no mount point above it, and no linkFallback", name)
	}
	return strings.TrimSuffix(table.fallback, "/") + u.path, nil
}
