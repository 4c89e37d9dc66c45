package testcluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	Metastore  string   // host:port; default: the cluster's
	Properties []string // further lines of the catalog's file
	Env        []string
	FullJIT    bool // for benchmarks: slower to start, faster once warm
}

// Trino is a one-node Trino with only its Hive plugin. As by default, it caches nothing between queries.
type Trino struct{ *Server }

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
		_, err := queryTrino(ctx, addr, "SHOW SCHEMAS FROM hive")
		return err
	})
	if err != nil {
		return nil, err
	}
	server.Addr = addr
	return &Trino{server}, nil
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
	catalog := []string{
		"connector.name=hive", "hive.metastore.uri=thrift://" + cmp.Or(o.Metastore, c.MetastoreAddr), "hive.metastore-timeout=10m",
		"hive.config.resources=" + filepath.Join(c.ConfDir(), CoreSite) + "," + filepath.Join(c.ConfDir(), HDFSSite),
	}
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "etc", "catalog"), 0o755),
		os.Mkdir(filepath.Join(dir, "plugin"), 0o755),
		os.Symlink(filepath.Join(home, "plugin", "hive"), filepath.Join(dir, "plugin", "hive")),
		write("config.properties", node),
		write("catalog/hive.properties", slices.Concat(catalog, o.Properties)),
	)
}

// TryQuery runs a statement as User, and returns its rows as text.
func (t *Trino) TryQuery(ctx context.Context, statement string) ([][]string, error) {
	return queryTrino(ctx, t.Addr, statement)
}

// queryTrino follows the statement's pages to the last. The server holds each request until there is news.
func queryTrino(ctx context.Context, addr, statement string) (rows [][]string, err error) {
	page, err := fetchTrinoPage(ctx, http.MethodPost, "http://"+addr+"/v1/statement", statement)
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
		page, err = fetchTrinoPage(ctx, http.MethodGet, page.NextURI, "")
	}
	return nil, err
}

type trinoPage struct {
	NextURI string
	Data    [][]any
	Error   *struct{ Message string }
}

func fetchTrinoPage(ctx context.Context, method, url, body string) (page trinoPage, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return page, err
	}
	request.Header.Set("X-Trino-User", User)
	request.Header.Set("X-Trino-Catalog", "hive")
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
