package connect

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func isClosed(t *testing.T, servers Servers) bool {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := servers.Catalog.Databases(ctx)
	return errors.Is(err, fs.ErrClosed)
}

func TestAdaptersAreSharedUntilTheirFilesChange(t *testing.T) {
	// It never answers, so a catalog that is open waits.
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	dir := t.TempDir()
	writeSite := func(text string) {
		if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var shared Shared
	open := func(user string) Servers {
		servers, err := shared.Open(settings.Connection{ConfDirs: []string{dir}, Metastores: []string{server.Addr().String()}, User: user})
		if err != nil {
			t.Fatal(err)
		}
		return servers
	}
	writeSite("<configuration/>")
	first := open("etl")
	_ = first.Close()
	second, other := open("etl"), open("other")
	if second.Catalog != first.Catalog || other.Catalog == first.Catalog {
		t.Error("equal settings, and only those, must share a catalog")
	}
	if _, checksDrops := second.Catalog.(reconcile.DropChecker); !checksDrops {
		t.Error("the catalog's optional interfaces are hidden")
	}

	writeSite("<configuration></configuration>")
	third := open("etl")
	if third.Catalog == second.Catalog || isClosed(t, second) {
		t.Error("a changed site file must give a new catalog, and leave the old one to its borrower")
	}
	_ = errors.Join(second.Close(), third.Close(), other.Close(), shared.Close())
	for _, servers := range []Servers{second, third, other} {
		if !isClosed(t, servers) {
			t.Error("a catalog was left open")
		}
	}
}
