package sitefiles

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

func clearVariables(t *testing.T) {
	for _, variable := range unhonouredVariables {
		t.Setenv(variable.Name, "")
	}
	for _, name := range strings.Fields("HADOOP_OPTS HADOOP_CLIENT_OPTS HADOOP_CONF_DIR HIVE_CONF_DIR") {
		t.Setenv(name, "")
	}
}

func TestWhatWeIgnoreIsNamedWithoutItsValue(t *testing.T) {
	clearVariables(t)
	t.Setenv("HADOOP_TOKEN", "s3cret")
	t.Setenv("HADOOP_OPTS", "-Xmx1g -Djava.security.krb5.conf=/s3cret")
	t.Chdir(core(
		property("dfs.client.failover.proxy.provider.usual", "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"),
		property("dfs.client.failover.proxy.provider.odd", "com.s3cret.ZooKeeperProxyProvider"),
		property("hadoop.rpc.socket.factory.class.default", "org.apache.hadoop.net.StandardSocketFactory"),
		property("hive.metastore.execute.setugi", "TRUE"),
		property("hive.metastore.token.signature", " "),
		property("metastore.uri.resolver", "com.s3cret.Consul"),
	).write(t))
	site, err := Load([]string{"."})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, ignored := range site.Unhonoured() {
		names = append(names, ignored.Name)
	}
	if want := strings.Fields("dfs.client.failover.proxy.provider.odd metastore.uri.resolver HADOOP_TOKEN java.security.krb5.conf"); !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
	err = site.Explain(Metastore, fs.ErrClosed)
	text := err.Error()
	if !errors.Is(err, fs.ErrClosed) || !strings.Contains(text, "metastore.uri.resolver in core-site.xml is ignored") ||
		strings.Contains(text, "dfs.") || strings.Contains(text, "s3cret") {
		t.Errorf("got %v", err)
	}
	if err := site.Explain(HDFS, nil); err != nil {
		t.Errorf("no error became %v", err)
	}
}

func TestAMistypedDirectoryIsNamed(t *testing.T) {
	clearVariables(t)
	t.Chdir(files{"conf/core-site.xml": configuration()}.write(t))
	t.Setenv("HADOOP_CONF_DIR", "conf:cnof")
	t.Setenv("HIVE_CONF_DIR", "conf")
	site, err := Load(nil)
	if got := site.Unhonoured(); err != nil || len(got) != 1 || got[0].String() != "cnof in HADOOP_CONF_DIR is ignored: there is no such directory" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyTheServersOwnFileMayBeUnreadable(t *testing.T) {
	clearVariables(t)
	paths := []string{"/conf/hive-site.xml", "/conf/hivemetastore-site.xml"}
	read := func(forbidden string) (*Site, error) {
		r := newReader()
		r.load = func(path string) ([]byte, error) { // root could read a real file
			if path == forbidden {
				return nil, fs.ErrPermission
			}
			return []byte(configuration(property("k", path))), nil
		}
		return r.readAll(paths)
	}
	site, err := read(paths[1])
	if got := site.Unhonoured(); err != nil || site.Get("k") != paths[0] || len(got) != 1 || got[0].Name != paths[1] {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := read(paths[0]); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}
