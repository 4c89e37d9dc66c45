//go:build slow

package metastores

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/test/acceptance"
	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func onDatabase(t *testing.T, server *tc.RDBMS, hive tc.Distribution, name, urlSettings string) *tc.Cluster {
	return tc.Shared(t).WithOwnMetastore(t, tc.MetastoreOptions{
		Name: name, Distribution: hive, RDBMS: server,
		Tuning: tc.Tuning{Site: tc.Site{tc.HiveSite: {"javax.jdo.option.ConnectionURL": server.URL(name) + urlSettings}}},
	})
}

func TestPostgreSQL(t *testing.T) {
	server := tc.NewRDBMS(t, tc.PostgreSQL)
	t.Run("hive-4.1", func(t *testing.T) {
		c := onDatabase(t, server, tc.Hive4, "four", "")
		t.Run("acceptance", func(t *testing.T) {
			acceptance.Run(t, c, acceptance.Route{Tags: acceptance.CatalogTags(), Adjust: acceptance.PlainNumbers})
		})
		onlyBadNamesAreRejected(t, c, []string{"v=a", "v=a ", "v=東京", "v=😀"}, []string{"v=a%00", "v=b%00"})
	})
	t.Run("hive-2.3", func(t *testing.T) {
		c := onDatabase(t, server, tc.Hive2, "two", "")
		onlyBadNamesAreRejected(t, c, []string{"v=a", "v=東京"}, []string{"v=a%00", "v=b%00"})
		t.Run("numbers", func(t *testing.T) { spellsNumbers(t, c, false) })
		t.Run("a catalog outlives a restart", func(t *testing.T) { outlivesRestart(t, c) })
	})
}

func TestLatin1MySQL(t *testing.T) {
	server := tc.NewRDBMS(t, tc.MySQL)
	good, bad := []string{"v=a", "v=z", "v=é€"}, []string{"v=a ", "v=大阪", "v=東京", "v=😀"}
	versions := map[string]tc.Distribution{"two": tc.Hive2}
	if tc.WholeMatrix() {
		versions["four"] = tc.Hive4
	}
	for name, hive := range versions {
		t.Run(hive.Name, func(t *testing.T) {
			c := onDatabase(t, server, hive, name, "")
			onlyBadNamesAreRejected(t, c, good, bad)
			if hive == tc.Hive2 {
				t.Run("acceptance", func(t *testing.T) {
					acceptance.Run(t, c, acceptance.Route{Tags: acceptance.CatalogTags(), Adjust: forLatin1})
				})
			}

			// As people mend it: only the columns that hold a partition's text.
			must(t, server.Execute(t.Context(), name, `ALTER TABLE PARTITIONS MODIFY PART_NAME varchar(767) CHARACTER SET utf8mb3 COLLATE utf8mb3_bin;
				ALTER TABLE PARTITION_KEY_VALS MODIFY PART_KEY_VAL varchar(256) CHARACTER SET utf8mb3 COLLATE utf8mb3_bin;
				ALTER TABLE SDS MODIFY LOCATION varchar(4000) CHARACTER SET utf8mb3 COLLATE utf8mb3_bin;`))
			onlyBadNamesAreRejected(t, c, []string{"v=a", "v=大阪", "v=東京"}, []string{"v=😀"})
		})
	}
	t.Run("a driver that puts question marks", func(t *testing.T) {
		c := onDatabase(t, server, tc.Hive2, "marks", "&characterEncoding=ISO-8859-1")
		onlyBadNamesAreRejected(t, c, []string{"v=a", "v=é"}, []string{"v=€", "v=大阪", "v=東京", "v=😀"})

		// What an earlier client left is reported, and stays.
		table := newTable(t, c, "v=a", "v=大阪", "v=東京")
		c.AddPartition(t, table, table.Location+"/v=東京", "東京")
		ends(t, c.Run(t, "--table", table.String()), 0, "v=??")
		same(t, "registered", c.PartitionNames(t, table), []string{"v=??", "v=a"})
		// The server would never finish dropping the table.
		request := hms.NewDropPartitionsRequest()
		request.DbName, request.TblName, request.Parts = table.DB, table.Name, &hms.RequestPartsSpec{Names: []string{"v=??"}}
		c.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) error {
			_, err := client.DropPartitionsReq(ctx, request)
			return err
		})
	})
}

// forLatin1 expects a rejection of each partition that is in another script.
func forLatin1(c *acceptance.Case) {
	for name, directory := range c.Added {
		if strings.ContainsFunc(name+directory, func(r rune) bool { return r > 0xFF }) {
			if directory == "" {
				directory = name
			}
			delete(c.Added, name)
			c.Exit, c.Findings = 3, append(c.Findings, "rejected "+directory)
		}
	}
}

// onlyBadNamesAreRejected takes sorted names. It runs twice, since a bad name stays for every later run.
func onlyBadNamesAreRejected(t *testing.T, c *tc.Cluster, good, bad []string) {
	t.Helper()
	table := newTable(t, c, slices.Concat(good, bad)...)
	files := len(c.Snapshot(t, table.Location))
	for _, wantAdded := range [][]string{good, nil} {
		result := c.Run(t, "--table", table.String(), "--output", "json")
		var report struct {
			Tables []struct {
				Added, Findings []struct{ Partition, Reason, Path, Detail string }
			}
		}
		if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Exit != 3 {
			t.Fatalf("want exit 3 and a report, got %s", result)
		}
		var added, rejected []string
		for _, change := range report.Tables[0].Added {
			added = append(added, change.Partition)
		}
		for _, finding := range report.Tables[0].Findings {
			if finding.Reason == "rejected" && strings.Contains(finding.Detail, "the metastore's database") {
				rejected = append(rejected, finding.Path)
			}
		}
		same(t, "added", slices.Sorted(slices.Values(added)), wantAdded)
		same(t, "rejected", slices.Sorted(slices.Values(rejected)), bad)
		same(t, "registered", c.PartitionNames(t, table), good)
	}
	same(t, "files", len(c.Snapshot(t, table.Location)), files)
	same(t, "the server spent time on retries", strings.Contains(c.Metastore.Log(), "Retrying HMSHandler"), false)
}
