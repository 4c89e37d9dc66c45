package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hivereconcile/hive-reconcile/internal/spelling"
)

const (
	maxFileBytes = 1 << 20
	// maxKeys bounds the work that aliases of aliases can cause.
	maxKeys  = 1 << 18
	keyJobs  = "jobs"
	keyName  = "name"
	mergeTag = "!!merge"
	nullTag  = "!!null"
)

// file is the settings file, with every scalar as it was typed.
type file struct {
	path string
	top  section
	jobs []section
	keys int
}

// section is the top level or one entry of jobs.
type section struct {
	name   string
	source string
	// values holds a value for each key, in the form that viper merges.
	values map[string]any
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

func readFile(path string) (*file, error) {
	text, err := readText(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings file: %w", err)
	}
	f := &file{path: path, top: section{name: DefaultJob, source: path, values: map[string]any{}}}
	root, err := f.parse(text)
	if err != nil || root == nil {
		return f, err
	}
	return f, f.readSection(root, &f.top, true)
}

func (f *file) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.path, line, fmt.Sprintf(format, args...))
}

// parse returns the file's one document, or nil if it is empty.
func (f *file) parse(text string) (*yaml.Node, error) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, f.errorAt(i+1, "this is not UTF-8 text: save the file as UTF-8")
		}
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, f.syntaxError(err, lines)
		case len(document.Content) == 0 || document.Content[0].Tag == nullTag:
		case root != nil:
			return nil, f.errorAt(document.Line, "a second YAML document starts here: keep one, with every job under jobs")
		default:
			root = document.Content[0]
		}
	}
}

var (
	yamlPrefix   = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent    = regexp.MustCompile(`^ *\t\s*[^\s#]`)
	oddSpace     = regexp.MustCompile(`^[^#'"]*[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`)
	needsQuoting = regexp.MustCompile(`^\s*(?:- +)?(?:[\w-]+: +|- +)(?:\[ *)?(?:[*@%\x60]\S*[./ ]|[*@] |@|\{[^:}]*\})`)
)

// syntaxError names the usual causes, which the parser's own words do not.
func (f *file) syntaxError(err error, lines []string) error {
	for i, line := range lines {
		if tabIndent.MatchString(line) {
			return f.errorAt(i+1, "YAML is indented with spaces, and this line has a tab")
		}
		if strings.HasPrefix(line, "```") {
			return f.errorAt(i+1, "this line is Markdown, not YAML: remove it")
		}
		if oddSpace.MatchString(line) {
			return f.errorAt(i+1, "this line has a no-break or wide space, as text copied from a web page may: retype it with plain spaces")
		}
		if needsQuoting.MatchString(line) {
			return f.errorAt(i+1, "a value that starts with *, @ or { needs quotes, such as '*/5 * * * *'")
		}
	}
	where := f.path
	if match := yamlPrefix.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		where += ":" + match[1]
	}
	return fmt.Errorf("%s: not valid YAML: %s", where, yamlPrefix.ReplaceAllString(err.Error(), ""))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's keys, those that it merges with << first so that its own win.
func (f *file) pairs(node *yaml.Node, depth int) ([]pair, error) {
	if node = resolve(node); node.Kind != yaml.MappingNode {
		return nil, f.errorAt(node.Line, "expected keys and values, such as 'table: db.t'")
	}
	if f.keys += 1 + len(node.Content)/2; f.keys > maxKeys || depth > 32 {
		return nil, f.errorAt(node.Line, "too many keys, or an alias that includes itself")
	}
	var merged, own []pair
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, content := resolve(node.Content[i]), resolve(node.Content[i+1])
		if first, twice := lines[key.Value]; twice {
			return nil, f.errorAt(key.Line, "%q is already set on line %d: keep one, with a list if it has several values", key.Value, first)
		}
		lines[key.Value] = key.Line
		if key.Tag != mergeTag {
			own = append(own, pair{key, content})
			continue
		}
		for _, item := range items(content) {
			more, err := f.pairs(item, depth+1)
			if err != nil {
				return nil, err
			}
			merged = append(more, merged...)
		}
	}
	return append(merged, own...), nil
}

// items treats a lone value as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func (f *file) readSection(node *yaml.Node, into *section, isTop bool) error {
	pairs, err := f.pairs(node, 0)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		switch {
		case isTop && p.key.Value == keyJobs:
			err = f.readJobs(p)
		case !isTop && p.key.Value == keyName:
			if into.name = p.value.Value; into.name == "" {
				err = f.errorAt(p.key.Line, "name: give the job a name, such as hourly")
			}
		default:
			err = f.readSetting(p, into, isTop)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *file) readJobs(p pair) error {
	if p.value.Kind != yaml.SequenceNode || len(p.value.Content) == 0 {
		return f.errorAt(p.key.Line, "jobs: expected a list whose entries start with a dash, such as '- table: db.t'")
	}
	lines := map[string]int{}
	for i, node := range p.value.Content {
		job := section{name: fmt.Sprintf("job-%d", i+1), source: fmt.Sprintf("%s:%d", f.path, node.Line), values: map[string]any{}}
		if err := f.readSection(node, &job, false); err != nil {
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

func (f *file) readSetting(p pair, into *section, isTop bool) error {
	name, line := p.key.Value, p.key.Line
	d, known := Lookup(name)
	switch {
	case !known:
		return f.errorAt(line, "unknown key %q%s", name, keyHint(name, isTop))
	case name == "config":
		return f.errorAt(line, "config: one settings file cannot include another")
	case d.Shared && !isTop:
		return f.errorAt(line, "%s holds for all jobs: move it to the top level", name)
	case p.value.Kind == yaml.SequenceNode && !d.kind.isList:
		return f.errorAt(line, "%s takes one value, not a list", name)
	}
	v := value{level: fromFile, source: fmt.Sprintf("%s:%d", f.path, line)}
	for _, item := range items(p.value) {
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			return f.errorAt(item.Line, "%s: expected plain text; put quotes around a value with {, [ or ': ' in it", name)
		}
		if item.Tag == nullTag {
			return f.errorAt(line, "%s has no value: give one, or remove the line", name)
		}
		v.texts = append(v.texts, item.Value)
		v.itemSources = append(v.itemSources, fmt.Sprintf("%s:%d", f.path, item.Line))
	}
	if err := d.apply(&target{}, v); err != nil && d.Name != "password-file" {
		return err
	}
	into.values[name] = v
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
	if near := spelling.Near(name, keys); len(near) > 0 {
		return spelling.Hint(near)
	}
	return ": the keys are the flags that reconcile --help lists"
}
