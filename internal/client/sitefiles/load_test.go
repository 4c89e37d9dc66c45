package sitefiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func configuration(parts ...string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + strings.Join(parts, "\n") + "</configuration>"
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func core(parts ...string) files { return files{"core-site.xml": configuration(parts...)} }

func include(href string) string { return `<xi:include href="` + href + `"/>` }

func TestValueOfKey(t *testing.T) {
	t.Setenv("SITE_SET", "from-env")
	t.Setenv("SITE_EMPTY", "")
	t.Setenv("USER", "etl")
	const final = "<property><name>k</name><value>first</value><final>true</final></property>"
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"trimmed":              {core(property("\n k ", "\n\t v \n")), "v"},
		"comments":             {core("<!--", property("k", "old"), "-->", property("k", "a<!-- no -->b")), "ab"},
		"CDATA and entities":   {core(property("k", "<![CDATA[a&b]]>&lt;&#65;")), "a&b<A"},
		"attributes":           {core(`<property name="k" value="v"/>`), "v"},
		"nested configuration": {core(configuration(property("k", "v"))), "v"},
		"stylesheet and declared entity": {files{"core-site.xml": `<?xml version="1.0"?><?xml-stylesheet href="c.xsl"?>
			<!DOCTYPE configuration [<!ENTITY host "nn1">]>` + configuration(property("k", "&host;:8020"))}, "nn1:8020"},

		"the last wins":         {core(property("k", "first"), property("k", "second")), "second"},
		"empty changes nothing": {core(property("k", "first"), property("k", "")), "first"},
		"a later file wins":     {files{"core-site.xml": configuration(property("k", "core")), "hive-site.xml": configuration(property("k", "hive"))}, "hive"},
		"final in one file":     {core(final, property("k", "second")), "first"},
		"final across files":    {files{"core-site.xml": configuration(final), "hdfs-site.xml": configuration(property("k", "second"))}, "first"},

		"variable":              {core(property("k", "hdfs://${ns}/x"), property("ns", "a")), "hdfs://a/x"},
		"variable in a name":    {core(property("k", "${a.${b}}"), property("b", "c"), property("a.c", "v")), "v"},
		"variable in a later":   {files{"core-site.xml": configuration(property("k", "${a}")), "hdfs-site.xml": configuration(property("a", "v"))}, "v"},
		"unknown variable":      {core(property("k", "${system:java.io.tmpdir}/x")), "${system:java.io.tmpdir}/x"},
		"its own name":          {core(property("k", "${k}")), "${k}"},
		"not variables":         {core(property("k", "$ ${} ${a b} ${")), "$ ${} ${a b} ${"},
		"many variables":        {core(property("k", strings.Repeat("${a}", 30)), property("a", "x")), strings.Repeat("x", 30)},
		"environment":           {core(property("k", "${env.SITE_SET} ${env.SITE_UNSET-a} ${env.SITE_EMPTY:-b}${env.SITE_EMPTY-c}")), "from-env a b"},
		"the JVM's user.name":   {core(property("k", "/tmp/${user.name}")), "/tmp/etl"},
		"include":               {files{"core-site.xml": configuration(include("sub/a.xml")), "sub/a.xml": configuration(include("b.xml")), "sub/b.xml": property("k", "v")}, "v"},
		"include by URL":        {files{"core-site.xml": configuration(include("file://$DIR/a.xml")), "a.xml": configuration(property("k", "v"))}, "v"},
		"include twice":         {files{"core-site.xml": configuration(include("a.xml"), property("k", "mid"), include("$DIR/a.xml")), "a.xml": property("k", "v")}, "v"},
		"fallback":              {core(`<xi:include href="no.xml"><xi:fallback>` + property("k", "v") + `</xi:fallback></xi:include>`), "v"},
		"fallback is not taken": {files{"core-site.xml": configuration(`<xi:include href="a.xml"><xi:fallback>` + property("k", "no") + `</xi:fallback></xi:include>`), "a.xml": property("k", "v")}, "v"},
	} {
		t.Run(name, func(t *testing.T) {
			site, err := Load([]string{test.files.write(t)})
			if got := site.Get("k"); err != nil || got != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestEncodings(t *testing.T) {
	for name, test := range map[string]struct {
		label, value string
		encoding     encoding.Encoding
	}{
		"UTF-8 with a mark": {"UTF-8", "é数据", unicode.UTF8BOM},
		"UTF-16LE":          {"UTF-16", "é数据", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		"UTF-16BE":          {"UTF-16", "é数据", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		"Latin-1":           {"ISO-8859-1", "é", charmap.ISO8859_1},
		"GBK":               {"GBK", "数据", simplifiedchinese.GBK},
	} {
		text, err := test.encoding.NewEncoder().String(`<?xml version="1.0" encoding="` + test.label + `"?>` + configuration(property("k", test.value)))
		if err != nil {
			t.Fatal(err)
		}
		if site, err := Load([]string{files{"core-site.xml": text}.write(t)}); err != nil || site.Get("k") != test.value {
			t.Errorf("%s: got %q, %v", name, site.Get("k"), err)
		}
	}
}

func TestBadFilesAreNamedAndNotQuoted(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"empty":               {files{"core-site.xml": ""}, "holds no XML"},
		"cut short":           {files{"core-site.xml": "<configuration>\n<property>"}, "line 2 is not well-formed XML: close every tag"},
		"another document":    {files{"core-site.xml": "<html/>"}, "not <configuration>"},
		"two documents":       {files{"core-site.xml": configuration() + configuration()}, "follows the end"},
		"unknown encoding":    {files{"core-site.xml": `<?xml version="1.0" encoding="x"?>` + configuration()}, `unsupported charset: "x"`},
		"undeclared encoding": {core(property("k", "caf\xe9")), "as UTF-8"},
		"UTF-16 with no mark": {files{"core-site.xml": "<\x00a\x00/\x00>\x00"}, "as UTF-8"},
		"& in a password":     {core(property("k", "a&secret")), "&amp;"},
		"< in a password":     {core(property("k", "a<secret>b")), "&lt;"},
		"external entity":     {files{"core-site.xml": `<!DOCTYPE c [<!ENTITY e SYSTEM "a.xml">]>` + configuration("&e;"), "a.xml": "secret"}, "not well-formed"},
		"include cycle":       {files{"core-site.xml": configuration(include("a.xml")), "a.xml": configuration(include("./core-site.xml"))}, "includes itself"},
		"missing include":     {core(include("no.xml")), "no.xml"},
		"include a directory": {core(include(".")), "not a regular file"},
		"include nothing":     {core("<xi:include/>"), "no href"},
		"remote include":      {core(include("https://user:secret@conf.invalid/a.xml")), "only local files"},
		"variable cycle":      {core(property("a", "secret${b}"), property("b", "${a}")), "property a: its ${...} references form a cycle"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := test.files.write(t)
			_, err := Load([]string{dir})
			if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), filepath.Join(dir, "core-site.xml")) {
				t.Fatalf("got %v, want the file's name and %q", err, test.want)
			}
			if strings.Contains(err.Error(), "secret") {
				t.Errorf("the error quotes a value: %v", err)
			}
		})
	}
}

func TestWhichFilesAreRead(t *testing.T) {
	tree := files{}
	for _, name := range strings.Fields(`a/core-site.xml a/hdfs-site.xml a/hive-site.xml b/core-site.xml b/hive-site.xml
		b/metastore-site.xml hadoop/etc/hadoop/core-site.xml hive/conf/hive-site.xml`) {
		tree[name] = configuration()
	}
	t.Chdir(tree.write(t))
	for _, test := range []struct{ dirs, env, want string }{
		{"b a", "HADOOP_CONF_DIR=a", "b/core-site.xml a/hdfs-site.xml b/hive-site.xml b/metastore-site.xml"},
		{"", "HADOOP_CONF_DIR=a HIVE_CONF_DIR=b HADOOP_HOME=hadoop", "a/core-site.xml a/hdfs-site.xml b/hive-site.xml b/metastore-site.xml"},
		{"", "HADOOP_CONF_DIR=a HIVE_HOME=hive", "a/core-site.xml a/hdfs-site.xml a/hive-site.xml"},
		{"", "HADOOP_CONF_DIR=b::typo:a", "b/core-site.xml a/hdfs-site.xml b/hive-site.xml b/metastore-site.xml"},
		{"", "HADOOP_HOME=hadoop HIVE_HOME=hive", "hadoop/etc/hadoop/core-site.xml hive/conf/hive-site.xml"},
	} {
		for _, setting := range strings.Fields("HADOOP_CONF_DIR= HADOOP_HOME= HIVE_CONF_DIR= HIVE_HOME= " + test.env) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		site, err := Load(strings.Fields(test.dirs))
		if err != nil || !slices.Equal(site.Files(), strings.Fields(test.want)) {
			t.Errorf("%+v: got %v, %v", test, site.Files(), err)
		}
	}
	for _, dir := range []string{"missing", "a/core-site.xml"} {
		if _, err := Load([]string{dir}); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("Load(%s): got %v", dir, err)
		}
	}
}

func TestAccessors(t *testing.T) {
	site := &Site{values: map[string]string{"blank": " ", "on": " TRUE ", "list": " a ,\n b,, ", "p.x": "${on}"}}
	if !site.Bool("unset", "blank", "on") || site.Bool("list") {
		t.Error("Bool must take the first key that has a value")
	}
	if got := site.List("list"); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("List: got %q", got)
	}
	if got := site.WithPrefix("p."); len(got) != 1 || got["x"] != "TRUE" {
		t.Errorf("WithPrefix: got %q", got)
	}
}
