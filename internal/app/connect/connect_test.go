package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

func TestWhichCatalogIsChosen(t *testing.T) {
	siteWith := func(name, value string) []string {
		dir := t.TempDir()
		site := "<configuration><property><name>" + name + "</name><value>" + value + "</value></property></configuration>"
		if err := os.WriteFile(filepath.Join(dir, "hive-site.xml"), []byte(site), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{dir}
	}
	metastores := []string{"thrift://metastore.invalid:9083"}
	plain := siteWith("hive.metastore.uris", metastores[0])
	emr := siteWith("hive.metastore.client.factory.class", "com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory")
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
