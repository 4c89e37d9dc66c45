package testcluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const trinoVersion = "434"

// TrinoOptions describe a Trino whose catalog `hive` is over the cluster's HDFS. Every field may be left out.
type TrinoOptions struct {
	Metastore  string            // host:port; default: the cluster's
	Catalogs   map[string]string // further catalogs over the same HDFS: the metastore of each, by name
	Properties []string          // further lines of each catalog's file
	Env        []string
	FullJIT    bool // for benchmarks: slower to start, faster once warm
}

// Trino is a one-node Trino with only its Hive plugin. As by default, it caches nothing between queries.
type Trino struct {
	*Server
	catalog string
}

// In returns the same server with another default catalog.
func (t *Trino) In(catalog string) *Trino { return &Trino{t.Server, catalog} }

// StartTrino starts a Trino and waits until it answers queries.
func (c *Cluster) StartTrino(ctx context.Context, o TrinoOptions) (*Trino, error) {
	prefix, err := CondaInstall(ctx, "trino-server", trinoVersion, "--no-deps")
	if err != nil {
		return nil, err
	}
	javaHome, err := JavaHome(ctx, 17)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.Dir, "trino-")
	if err != nil {
		return nil, err
	}
	addr, home := FreeAddr(), filepath.Join(prefix, "opt", "trino-server")
	if err := c.configureTrino(dir, home, addr, o); err != nil {
		return nil, err
	}
	tuning := append(shortLived(), "-Xmx2g", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=256m")
	if o.FullJIT {
		tuning = []string{"-Xms2g", "-Xmx3g", "-XX:+UseG1GC"}
	}
	cmd := exec.Command(filepath.Join(javaHome, "bin", "java"), append(tuning, "-Djdk.attach.allowAttachSelf=true",
		"-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Dconfig=etc/config.properties", "-DHADOOP_USER_NAME="+User,
		"-Djava.io.tmpdir="+dir, "-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, o.Env...)
	server, err := c.LaunchCommand(ctx, filepath.Base(dir), cmd, func(ctx context.Context) error {
		_, err := queryTrino(ctx, addr, "hive", "SHOW SCHEMAS")
		return err
	})
	if err != nil {
		return nil, err
	}
	server.Addr = addr
	return &Trino{server, "hive"}, nil
}

func (c *Cluster) configureTrino(dir, home, addr string, o TrinoOptions) error {
	write := func(name string, lines []string) error {
		return os.WriteFile(filepath.Join(dir, "etc", name), []byte(strings.Join(lines, "\n")), 0o644)
	}
	node := []string{
		"node.environment=test", "node.internal-address=127.0.0.1", "node.bind-ip=127.0.0.1",
		"http-server.http.port=" + Port(addr), "discovery.uri=http://" + addr,
		"http-server.log.enabled=false", "web-ui.enabled=false", "query.client.timeout=1h",
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "etc", "catalog"), 0o755),
		os.Mkdir(filepath.Join(dir, "plugin"), 0o755),
		os.Symlink(filepath.Join(home, "plugin", "hive"), filepath.Join(dir, "plugin", "hive")),
		write("config.properties", node),
	)
	metastores := map[string]string{"hive": cmp.Or(o.Metastore, c.MetastoreAddr)}
	maps.Copy(metastores, o.Catalogs)
	for name, metastore := range metastores {
		catalog := []string{
			"connector.name=hive", "hive.metastore.uri=thrift://" + metastore, "hive.metastore-timeout=10m",
			"hive.config.resources=" + filepath.Join(c.ConfDir(), CoreSite) + "," + filepath.Join(c.ConfDir(), HDFSSite),
		}
		err = errors.Join(err, write("catalog/"+name+".properties", slices.Concat(catalog, o.Properties)))
	}
	return err
}

// TryQuery runs statements as User, and returns the rows of the last as text.
func (t *Trino) TryQuery(ctx context.Context, statements ...string) (rows [][]string, err error) {
	for _, statement := range statements {
		if rows, err = queryTrino(ctx, t.Addr, t.catalog, statement); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// queryTrino follows the statement's pages to the last. The server holds each request until there is news.
func queryTrino(ctx context.Context, addr, catalog, statement string) (rows [][]string, err error) {
	page, err := fetchTrinoPage(ctx, http.MethodPost, "http://"+addr+"/v1/statement", catalog, statement)
	for err == nil {
		for _, values := range page.Data {
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = "NULL"
				if value != nil {
					row[i] = fmt.Sprint(value)
				}
			}
			rows = append(rows, row)
		}
		if page.NextURI == "" {
			return rows, nil
		}
		page, err = fetchTrinoPage(ctx, http.MethodGet, page.NextURI, catalog, "")
	}
	return nil, err
}

type trinoPage struct {
	NextURI string
	Data    [][]any
	Error   *struct{ Message string }
}

func fetchTrinoPage(ctx context.Context, method, url, catalog, body string) (page trinoPage, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return page, err
	}
	request.Header.Set("X-Trino-User", User)
	request.Header.Set("X-Trino-Catalog", catalog)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return page, err
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	if err := decoder.Decode(&page); err != nil {
		return page, fmt.Errorf("%s: %w", response.Status, err)
	}
	if page.Error != nil {
		return page, errors.New(page.Error.Message)
	}
	return page, nil
}
