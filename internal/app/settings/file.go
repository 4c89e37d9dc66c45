package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/hivereconcile/hive-reconcile/internal/app/typo"
)

const (
	maxJobs  = 20_000
	maxDepth = 32
	// maxKeys limits one mapping, since the YAML library takes quadratic time to find repeated keys.
	maxKeys = 200
	// maxNodes and maxTextBytes count an alias as all that it stands for.
	maxNodes     = 500_000
	maxTextBytes = 16 << 20

	keyJobs      = "jobs"
	keyName      = "name"
	nullTag      = "!!null"
	syntaxAdvice = "save it as UTF-8, indent with plain spaces, leave out any ``` lines, and quote a value that starts with *, @ or {"
)

// file is the settings file, and viper's decoder for it. viper's own would read 02 as 2,
// forget the lines and accept any key.
type file struct {
	path string
	top  section
	jobs []section
	// nodes and bytes count what checkSize has seen.
	nodes, bytes int
}

// section is the top level or one entry of jobs.
type section struct {
	origin
	identity
	// keys holds a value for each setting, in the form that viper merges.
	keys map[string]any
	// tables, if any, are this section's share of the tables that --table names.
	tables []string
}

// identity tells the top level from an entry that is also named "default".
type identity struct {
	name    string
	isEntry bool
}

// Decoder implements viper.DecoderRegistry.
func (f *file) Decoder(string) (viper.Decoder, error) { return f, nil }

// Decode gives viper the top-level keys, and keeps the jobs for it to merge over them.
func (f *file) Decode(data []byte, keys map[string]any) error {
	root, err := f.parse(data)
	if err != nil || root == nil {
		return err
	}
	if err := f.checkSize(root, 0); err != nil {
		return err
	}
	err = f.readSection(root, &f.top)
	maps.Copy(keys, f.top.keys)
	return err
}

func (f *file) at(line int) origin {
	return origin{fromFile, fmt.Sprintf("%s:%d", f.path, line)}
}

func (f *file) errorAt(line int, format string, args ...any) error {
	return f.at(line).locate(fmt.Errorf(format, args...))
}

// parse returns the file's one document, or nil if it is empty.
func (f *file) parse(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w (%s)", f.path, err, syntaxAdvice)
		case len(document.Content) == 0 || document.Content[0].Tag == nullTag:
		case root != nil:
			return nil, f.errorAt(document.Line, "a second YAML document starts here: keep one, with every job under jobs")
		default:
			root = document.Content[0]
		}
	}
}

// checkSize refuses what would be costly to read, such as aliases of aliases.
func (f *file) checkSize(node *yaml.Node, depth int) error {
	node = resolve(node)
	f.nodes += 1 + strings.Count(node.Value, ",") + strings.Count(node.Value, "\n") // text can be a list too
	f.bytes += len(node.Value)
	switch {
	case f.nodes > maxNodes || f.bytes > maxTextBytes:
		return fmt.Errorf("%s has more than %d values or %d MiB with its aliases spelled out: put what the jobs share at the top level",
			f.path, maxNodes, maxTextBytes>>20)
	case depth > maxDepth:
		return f.errorAt(node.Line, "this is nested more than %d deep, or an alias includes itself", maxDepth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		return f.errorAt(node.Line, "more than %d keys start here: is it the right file?", maxKeys)
	}
	for _, child := range node.Content {
		if err := f.checkSize(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// items treats a lone value as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func (f *file) readSection(node *yaml.Node, into *section) error {
	if resolve(node).Kind != yaml.MappingNode {
		return f.errorAt(node.Line, "expected keys and values, such as 'table: db.t'")
	}
	var nodes map[string]yaml.Node
	err := node.Decode(&nodes)
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(several.Errors[0])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	byLine := func(a, b string) int { return cmp.Or(nodes[a].Line-nodes[b].Line, cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(nodes), byLine) {
		content := nodes[key]
		if err := f.readKey(key, resolve(&content), into); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) readKey(key string, node *yaml.Node, into *section) error {
	switch {
	case !into.isEntry && key == keyJobs:
		return f.readJobs(node)
	case !into.isEntry || key != keyName:
		return f.readSetting(key, node, into)
	case node.Value == "":
		return f.errorAt(node.Line, "name: give the job a name, such as hourly")
	}
	into.name = node.Value
	return nil
}

func (f *file) readJobs(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return f.errorAt(list.Line, "jobs: expected a list whose entries start with a dash, such as '- table: db.t'")
	}
	if len(list.Content) > maxJobs {
		return f.errorAt(list.Line, "jobs: there are more than %d: one job can have many tables, or a glob", maxJobs)
	}
	lines := map[string]int{}
	for i, node := range list.Content {
		job := section{origin: f.at(node.Line), keys: map[string]any{}}
		job.name, job.isEntry = fmt.Sprintf("job-%d", i+1), true
		if err := f.readSection(node, &job); err != nil {
			return err
		}
		if first, twice := lines[job.name]; twice {
			return f.errorAt(node.Line, "the job on line %d is also named %q: give each its own name", first, job.name)
		}
		lines[job.name] = node.Line
		f.jobs = append(f.jobs, job)
	}
	return nil
}

func (f *file) readSetting(name string, node *yaml.Node, into *section) error {
	line := node.Line
	d, known := Lookup(name)
	switch {
	case !known:
		return f.errorAt(line, "unknown key %q%s", name, keyHint(name, !into.isEntry))
	case name == "config":
		return f.errorAt(line, "config: one settings file cannot include another")
	case d.Shared && into.isEntry:
		return f.errorAt(line, "%s holds for all jobs: move it to the top level", name)
	case node.Kind == yaml.SequenceNode && !d.kind.isList:
		return f.errorAt(line, "%s takes one value, not a list", name)
	}
	var texts []typed
	for _, item := range items(node) {
		item = resolve(item)
		if item.Kind != yaml.ScalarNode {
			return f.errorAt(item.Line, "%s: expected plain text; put quotes around a value with {, [ or ': ' in it", name)
		}
		if item.Tag == nullTag {
			return f.errorAt(line, "%s has no value: give one, or remove the line", name)
		}
		texts = append(texts, typed{f.at(item.Line), item.Value})
	}
	v := d.value(f.at(line), texts)
	// A command that needs no password may not be allowed to read it.
	if name != "password-file" {
		if _, err := v.parse(); err != nil {
			return err
		}
	}
	into.keys[name] = v
	return nil
}

func keyHint(name string, isTop bool) string {
	switch name {
	case "password":
		return ": " + PasswordAdvice
	case keyName:
		return ": only an entry of jobs has a name"
	}
	keys := []string{keyName}
	if isTop {
		keys = []string{keyJobs}
	}
	for _, d := range definitions {
		keys = append(keys, d.Name)
	}
	if near := typo.Near(name, keys); len(near) > 0 {
		return typo.Hint(near)
	}
	return ": the keys are the flags that reconcile --help lists"
}
