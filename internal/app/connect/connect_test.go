package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

func siteWith(t *testing.T, name, value string) []string {
	t.Helper()
	dir := t.TempDir()
	site := "<configuration><property><name>" + name + "</name><value>" + value + "</value></property></configuration>"
	if err := os.WriteFile(filepath.Join(dir, "hive-site.xml"), []byte(site), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{dir}
}

func TestWhichCatalogIsChosen(t *testing.T) {
	metastores := []string{"thrift://metastore.invalid:9083"}
	plain := siteWith(t, "hive.metastore.uris", metastores[0])
	emr := siteWith(t, "hive.metastore.client.factory.class", "com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory")
	for _, test := range []struct {
		settings.Connection
		want string
	}{
		{settings.Connection{ConfDirs: plain}, "false <nil>"},
		{settings.Connection{ConfDirs: plain, Glue: true}, "true <nil>"},
		{settings.Connection{ConfDirs: emr, GlueCatalogID: "123456789012"}, "true <nil>"},
		{settings.Connection{ConfDirs: emr, Metastores: metastores}, "false <nil>"},
		{settings.Connection{ConfDirs: plain, Glue: true, Metastores: metastores}, "give one or the other"},
		{settings.Connection{ConfDirs: plain, GlueCatalogID: "123456789012"}, "add --glue"},
	} {
		if got := fmt.Sprint(UsesGlue(test.Connection)); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s, want %s", test.Connection, got, test.want)
		}
	}
}

// The addresses are spelt out, since a release that spelt one otherwise would forget every drop.
func TestAddress(t *testing.T) {
	const pair = "metastore localhost:1 catalog hive, metastore localhost:9083 catalog hive"
	const sql = "hiveserver localhost:1 catalog hive, hiveserver localhost:10000 catalog hive"
	uris := []string{"thrift://localhost:9083", "thrift://localhost:1"}
	type connection = settings.Connection
	for name, test := range map[string]struct {
		connection
		env, want string
	}{
		"flags":      {connection{Metastores: uris}, "", pair},
		"respelt":    {connection{Metastores: []string{"localhost:1, LOCALHOST,localhost:1"}}, "", pair},
		"site files": {connection{ConfDirs: siteWith(t, "hive.metastore.uris", strings.Join(uris, ","))}, "", pair},
		"a login":    {connection{Metastores: uris, User: "u", Password: "secret", Timeout: time.Hour}, "", pair},
		"beside SQL": {connection{Metastores: uris, HiveServer: "jdbc:hive2://localhost"}, "", pair},
		"the default catalog": {
			connection{Metastores: uris, ConfDirs: siteWith(t, "metastore.catalog.default", "Hive")}, "", pair,
		},
		"another catalog": {
			connection{Metastores: uris[:1], ConfDirs: siteWith(t, "metastore.catalog.default", "spark")},
			"", "metastore localhost:9083 catalog spark",
		},
		"SQL":              {connection{HiveServer: "jdbc:hive2://localhost,localhost:1"}, "", sql},
		"SQL with a login": {connection{HiveServer: "jdbc:hive2://localhost:1,localhost/db;user=u;password=secret"}, "", sql},
		"ZooKeeper": {
			connection{HiveServer: "jdbc:hive2://localhost/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=a"},
			"", "hiveserver localhost:2181/a catalog hive",
		},
		"Glue": {connection{Glue: true}, "AWS_REGION=eu-west-1", "glue eu-west-1 catalog default"},
		"Glue by site files": {
			connection{Glue: true, GlueCatalogID: "123456789012", ConfDirs: siteWith(t, "aws.region", "eu-west-1")},
			"AWS_REGION=us-east-1", "glue eu-west-1 catalog 123456789012",
		},
		"Glue's endpoint": {
			connection{Glue: true}, "AWS_ENDPOINT_URL_GLUE=http://u:secret@localhost:1/", "glue localhost:1 catalog default",
		},
		"Glue's endpoint by site files": {
			connection{Glue: true, ConfDirs: siteWith(t, "aws.glue.endpoint", "localhost:1")},
			"AWS_REGION=us-east-1", "glue localhost:1 catalog default",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"AWS_PROFILE", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_GLUE"} {
				t.Setenv(variable, "")
			}
			t.Setenv("AWS_CONFIG_FILE", os.DevNull)
			if variable, value, found := strings.Cut(test.env, "="); found {
				t.Setenv(variable, value)
			}
			if test.ConfDirs == nil {
				test.ConfDirs = siteWith(t, "unused", "")
			}
			servers, err := Open(test.connection)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = servers.Close() }()
			if got := strings.Join(servers.Addresses, ", "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
