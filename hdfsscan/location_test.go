package hdfsscan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const federation = `
	fs.defaultFS=hdfs://Ucluster
	dfs.nameservices=Ucluster,single,hollow
	dfs.ha.namenodes.Ucluster=a,b
	dfs.namenode.rpc-address.Ucluster.a=NN1.test:8020
	dfs.namenode.rpc-address.Ucluster.b=nn2.test
	dfs.ha.namenodes.remote=a
	dfs.namenode.rpc-address.remote.a=far.test:9000
	dfs.namenode.rpc-address.single=one.test:9000
	fs.viewfs.mounttable.all.link./data=hdfs://Ucluster/d
	fs.viewfs.mounttable.all.link./data/old=hdfs://remote/
	fs.viewfs.mounttable.all.link./deep/a.link/b=hdfs://single/b
	fs.viewfs.mounttable.all.link./cloud=s3a://bucket/x
	fs.viewfs.mounttable.all.link./loop=viewfs://all/loop
	fs.viewfs.mounttable.all.linkNfly../copies=hdfs://remote/a,hdfs://single/a
	fs.viewfs.mounttable.with.dots.link./x=hdfs://remote/y
	fs.viewfs.mounttable.with.dots.linkFallback=hdfs://Ucluster/rest
	fs.viewfs.mounttable.default.linkMergeSlash=hdfs://remote/root
	fs.viewfs.mounttable.patterns.linkRegex.^/(?<u>\w+)=hdfs://remote/$u
`

// siteOf reads key=value words. A later one wins.
func siteOf(t testing.TB, settings string) *sitefiles.Site {
	t.Helper()
	values := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		values[key] = value
	}
	dir := t.TempDir()
	if err := (testcluster.Site{testcluster.CoreSite: values}).Write(dir); err != nil {
		t.Fatal(err)
	}
	site, err := sitefiles.Load([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func storageOf(t testing.TB, config Config, settings string) *Storage {
	t.Helper()
	s, err := newStorage(config, siteOf(t, settings))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestCanonical(t *testing.T) {
	const overloaded = "fs.hdfs.impl=org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme fs.viewfs.mounttable.Ucluster.link./moved=hdfs://remote/m"
	for _, test := range []struct{ site, location, want string }{
		{"", "hdfs://Ucluster/t/", "hdfs://Ucluster/t"},
		{"", "HDFS://ucluster:8020//t/./x/..", "hdfs://Ucluster/t"},
		{"", "hdfs://Ucluster:9000/t", "hdfs://Ucluster/t"},
		{"", "hdfs://Ucluster", "hdfs://Ucluster"},
		{"", "hdfs://nn1.test/t", "hdfs://Ucluster/t"},
		{"", "hdfs://etl@nn2.test:8020/t", "hdfs://Ucluster/t"},
		{"", "hdfs://nn1.test:9000/t", "hdfs://nn1.test:9000/t"},
		{"", "hdfs://remote/t", "hdfs://remote/t"},
		{"", "hdfs://single/t", "hdfs://one.test:9000/t"},
		{"", "hdfs://Other.test/t", "hdfs://other.test:8020/t"},
		{"", "hdfs://[::1]/t", "hdfs://[::1]:8020/t"},
		{"", "hdfs://Ucluster/a b/c%20d/e#f?g=h:i", "hdfs://Ucluster/a b/c%20d/e#f?g=h:i"},

		{"", "hdfs://localhost:9000/t", "hdfs://127.0.0.1:9000/t"},
		{"", "hdfs://nn1.test./t", "hdfs://Ucluster/t"},
		{"", "hdfs://[0:0::1]/t", "hdfs://[::1]:8020/t"},
		{"fs.defaultFS=hdfs://localhost:9000", "hdfs://127.0.0.1:9000/t", "hdfs://localhost:9000/t"},
		{"dfs.namenode.rpc-address.remote.a=localhost:9000", "hdfs://127.0.0.1:9000/t", "hdfs://remote/t"},
		{"dfs.namenode.rpc-address.remote.a=127.0.0.1:9000 fs.defaultFS=hdfs://localhost:9000", "/t", "hdfs://remote/t"},

		{"", "/t/k=a:b", "hdfs://Ucluster/t/k=a:b"},
		{"", "hdfs:///t", "hdfs://Ucluster/t"},
		{"", "hdfs:/t", "hdfs://Ucluster/t"},
		{"", "//remote/t", "hdfs://remote/t"},
		{"fs.defaultFS= fs.default.name=old.test:9000", "/t", "hdfs://old.test:9000/t"},
		{"fs.defaultFS=file:///", "/t", "file:/t"},
		{"", "file:///t/", "file:/t"},
		{"", "file://localhost/t", "file:/t"},

		{"", "viewfs://all/data", "hdfs://Ucluster/d"},
		{"", "viewfs://all/data/older/t", "hdfs://Ucluster/d/older/t"},
		{"", "viewfs://all/data/old/t", "hdfs://remote/t"},
		{"", "viewfs://all/data/old", "hdfs://remote"},
		{"", "viewfs://all/deep/a.link/b/t", "hdfs://one.test:9000/b/t"},
		{"", "viewfs://with.dots/x/t", "hdfs://remote/y/t"},
		{"", "viewfs://with.dots/z", "hdfs://Ucluster/rest/z"},
		{"", "viewfs:///t", "hdfs://remote/root/t"},
		{"fs.defaultFS=viewfs://all", "/data/t", "hdfs://Ucluster/d/t"},
		{overloaded, "hdfs://Ucluster/moved/t", "hdfs://remote/m/t"},
		{overloaded, "hdfs://Ucluster/stayed/t", "hdfs://Ucluster/stayed/t"},
	} {
		s := storageOf(t, Config{}, federation+test.site)
		got, err := s.Canonical(test.location)
		if err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.location, got, err, test.want)
		}
		if again, err := s.Canonical(got); err != nil || again != got {
			t.Errorf("%s: canonical again, it is %q, %v", got, again, err)
		}
	}
}

func TestLocationsThatCannotBeResolved(t *testing.T) {
	for _, test := range []struct {
		site, location, want string
		unsupported          bool
	}{
		{"", "s3a://bucket/t", "s3a: only hdfs, viewfs and file", true},
		{"", "file://host/t", "written file:/path", true},
		{"", "viewfs://all/cloud/t", "s3a", true},
		{"", "viewfs://all/loop/t", "viewfs", true},
		{"", "viewfs://all/copies/t", "not a plain link", true},
		{"", "viewfs://all/deep", "directory of mount points", true},
		{"", "viewfs://patterns/t", "linkRegex", true},
		{"", "viewfs://all/database", "no mount point", false},
		{"", "viewfs://none/t", `no mount table "none"`, false},
		{"", "hdfs://hollow/t", "no NameNode for the name service hollow", false},
		{"", "hdfs://host:port/t", "not a host", false},
		{"", "t/k=v", "not absolute", false},
		{"", "", "not absolute", false},
		{"fs.defaultFS=", "/t", "no site file sets fs.defaultFS", false},
		{"fs.defaultFS=viewfs://all", "hdfs:///t", "names no NameNode", false},
	} {
		_, err := storageOf(t, Config{}, federation+test.site).Canonical(test.location)
		if err == nil || !strings.Contains(err.Error(), test.want) || errors.Is(err, reconcile.ErrUnsupportedStorage) != test.unsupported {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestEachNameServiceHasOnlyItsOwnNameNodes(t *testing.T) {
	r := newResolver(siteOf(t, federation))
	for name, want := range map[string][]string{
		"Ucluster": {"nn1.test:8020", "nn2.test:8020"}, "remote": {"far.test:9000"}, "other.test:1": {"other.test:1"},
	} {
		if got := r.service(name).addresses; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestUmask(t *testing.T) {
	for text, want := range map[string]uint64{"": 0o022, "027": 0o027, "0077": 0o077, "u=rwx,g=rx,o=": 0o027, "a=rwx": 0} {
		if got, err := parseUmask(text); err != nil || got != want {
			t.Errorf("%q: got %o, %v; want %o", text, got, err, want)
		}
	}
	for _, text := range []string{"999", "everyone", "u=q"} {
		if _, err := parseUmask(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestServerPrincipalMustFitTheSiteFiles(t *testing.T) {
	for pattern, allowed := range map[string]bool{
		"": true, "*": true, "nn/*.test@R": true, "nn/h.test": true, "{hdfs,nn}/?.test@{R,S}": true, "{hdfs/*@R,nn/[a-h].test@S}": true,
		"hdfs/*": false, "nn/other.test@R": false, "nn/[!h].test": false, "nn/h.tes": false, "n./h.test": false, "{nn/*": false,
	} {
		s := storageOf(t, Config{Keytab: "k"}, "dfs.namenode.kerberos.principal=hdfs/_HOST@OTHER dfs.namenode.kerberos.principal.pattern="+pattern)
		got, err := s.dialer.serverPrincipal("nn", "h.test")
		if allowed != (err == nil) || allowed && got != "nn/h.test" {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
}
