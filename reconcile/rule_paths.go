package reconcile

import (
	"cmp"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// rootPath is the root's own path in a Finding.
const rootPath = "."

func joinPath(parent, name string) string {
	if parent == rootPath {
		return name
	}
	if name == rootPath {
		return parent
	}
	return strings.TrimSuffix(parent, "/") + "/" + name
}

func isAtOrBelow(path, directory string) bool {
	return directory == rootPath || path == directory || strings.HasPrefix(path, directory+"/")
}

// isPlainlyBelow compares two locations as text.
func isPlainlyBelow(location, root string) bool {
	return strings.HasPrefix(location, strings.TrimRight(root, "/")+"/") && !strings.Contains(location+"/", "/../")
}

// location spells a path below the root in full.
func (r *rules) location(path string) string { return joinPath(r.root, path) }

func (r *rules) canonical(path string) string { return joinPath(r.canonicalRoot, path) }

// relative returns the path below the root of a canonical location, if it lies there.
func (r *rules) relative(canonical string) (string, bool) {
	return pathBelow(canonical, r.canonicalRoot)
}

func pathBelow(canonical, root string) (string, bool) {
	if canonical == root {
		return rootPath, true
	}
	return strings.CutPrefix(canonical, strings.TrimSuffix(root, "/")+"/")
}

// pathOf is how a finding names a canonical location.
func (r *rules) pathOf(canonical string) string {
	path, _ := r.relative(canonical)
	return path
}

func (r *rules) pathOfPartition(name string, at registration) string {
	if path, inRoot := r.relative(at.canonical); inRoot {
		return path
	}
	return cmp.Or(at.location, name)
}

// isInTree reports whether a finding's path lies below the root, and is not a location elsewhere.
func isInTree(path string) bool { return !strings.Contains(path, ":/") }

// identityAt returns the partition whose directory in the tree is a location, or contains it; or "".
func (r *rules) identityAt(canonical string) string {
	path, inRoot := r.relative(canonical)
	prefix := r.layout.Root()
	for name := range strings.SplitSeq(path, "/") {
		var child partition.Prefix
		if fits, bad := r.layout.Enter(&child, prefix, name); !inRoot || !fits || bad != nil {
			break
		}
		if prefix = child; r.layout.IsLeaf(prefix) {
			return string(r.schema.AppendIdentity(nil, prefix.Values))
		}
	}
	return ""
}

// ancestors go from the parent up to the root. A location elsewhere has as many
// as a job that wrote it would have had, and the root, whose hold covers the table.
func (r *rules) ancestors(canonical string) (ancestors []string) {
	_, inRoot := r.relative(canonical)
	for parent := location.Parent(canonical); parent != ""; parent = location.Parent(parent) {
		if inRoot && len(parent) <= len(r.canonicalRoot) || !inRoot && len(ancestors) == len(r.schema.Keys) {
			break
		}
		ancestors = append(ancestors, parent)
	}
	return append(ancestors, r.canonicalRoot)
}
