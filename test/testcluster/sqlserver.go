package testcluster

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"strings"
	"testing"
)

// Password is what a server with CUSTOM authentication accepts, from any user.
const Password = "open-Sesame-7"

//go:embed java/OnePassword.java
var onePasswordSource string

// SQLOptions describe a HiveServer2 or a Spark Thrift Server over the cluster's metastore and HDFS.
// Spark3, Hive2 and Hive1 need a metastore older than 4, which dropped calls that they make.
type SQLOptions struct {
	Name         string       // default: a unique one
	Distribution Distribution // Hive40 (default), Hive3, Hive2, Hive1 or Spark3
	HTTP         bool         // the HTTP transport, in place of the binary one
	Auth         string       // NONE (default), NOSASL or CUSTOM; any other needs its settings in Tuning
	Tuning
}

// A SQLServer is a running HiveServer2 or Spark Thrift Server.
type SQLServer struct {
	*Server
	cluster *Cluster
	options SQLOptions
}

// StartSQL starts a SQL server and waits until it listens.
func (c *Cluster) StartSQL(ctx context.Context, o SQLOptions) (*SQLServer, error) {
	o.Distribution, o.Auth = cmp.Or(o.Distribution, Hive40), cmp.Or(o.Auth, "NONE")
	o.Name = cmp.Or(o.Name, uniqueName(o.Distribution.Name))
	addr := FreeAddr()
	program := c.hiveServer(o, addr)
	if o.Distribution == Spark3 {
		program = c.sparkThriftServer(o, addr)
	}
	if o.Auth == "CUSTOM" {
		classes, err := o.Distribution.Compile(ctx, "OnePassword", onePasswordSource)
		if err != nil {
			return nil, err
		}
		program.ClassPath = []string{classes}
		program.JVM = append(program.JVM, "-Dtestcluster.password="+Password)
	}
	server, err := c.Launch(ctx, program, Listening(addr))
	if err != nil {
		return nil, err
	}
	server.Addr = addr
	return &SQLServer{server, c, o}, nil
}

// SQL starts a SQL server that ends with the test.
func (c *Cluster) SQL(t testing.TB, o SQLOptions) *SQLServer {
	t.Helper()
	server, err := c.StartSQL(t.Context(), o)
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

// URL is the server's JDBC URL, with no credentials.
func (s *SQLServer) URL() string {
	url := "jdbc:hive2://" + s.Addr + "/default"
	if s.options.HTTP {
		url += ";transportMode=http;httpPath=cliservice"
	}
	if s.options.Auth == "NOSASL" {
		url += ";auth=noSasl"
	}
	return url
}

// sqlSettings are those that both kinds of server read.
func (c *Cluster) sqlSettings(o SQLOptions, addr string) Settings {
	local := filepath.Join(c.Dir, o.Name, "tmp")
	return Settings{
		"hive.server2.transport.mode":                 transportMode(o.HTTP),
		"hive.server2.authentication":                 o.Auth,
		"hive.server2.custom.authentication.class":    "OnePassword",
		"hive.server2.thrift.bind.host":               "127.0.0.1",
		"hive.server2.thrift.port":                    Port(addr),
		"hive.server2.thrift.http.port":               Port(addr),
		"hive.server2.logging.operation.log.location": filepath.Join(local, "operations"),
		"hive.exec.local.scratchdir":                  filepath.Join(local, "scratch"),
		"hive.exec.scratchdir":                        "/tmp/scratch-" + o.Name,
		"hive.scratch.dir.permission":                 "777",
		"hive.metastore.warehouse.dir":                c.URI(warehouse),
		"hive.async.log.enabled":                      "false",
	}
}

func transportMode(http bool) string {
	if http {
		return "http"
	}
	return "binary"
}

func (c *Cluster) hiveServer(o SQLOptions, addr string) Java {
	site := Site{HiveSite: c.sqlSettings(o, addr)}.With(Site{HiveSite: {
		// Queries that only filter and project run in the server; there is no Tez or YARN for the rest.
		"hive.execution.engine":      "mr",
		"hive.fetch.task.conversion": "more",

		"hive.server2.webui.port":                      "0",
		"hive.server2.max.start.attempts":              "1",
		"hive.server2.tez.initialize.default.sessions": "false",
		"hive.server2.materializedviews.registry.impl": "DUMMY",
		"hive.notification.event.poll.interval":        "0",
		"hive.scheduled.queries.executor.enabled":      "false",
		"hive.query.results.cache.enabled":             "false",
	}})
	return Java{
		Name: o.Name, Distribution: o.Distribution, Main: "org.apache.hive.service.server.HiveServer2", User: HiveUser,
		Tuning: o.over(Tuning{Site: site}),
	}
}

func (c *Cluster) sparkThriftServer(o SQLOptions, addr string) Java {
	var properties []string
	for _, property := range strings.Fields(`master=local[2] ui.enabled=false driver.host=127.0.0.1
		driver.bindAddress=127.0.0.1 sql.shuffle.partitions=2 sql.warehouse.dir=` + c.URI(warehouse)) {
		properties = append(properties, "-Dspark."+property)
	}
	return Java{
		Name: o.Name, Distribution: Spark3, Main: "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", User: HiveUser,
		Tuning: o.over(Tuning{
			Site: Site{HiveSite: c.sqlSettings(o, addr)}, JVM: properties, Env: []string{"SPARK_LOCAL_IP=127.0.0.1"},
		}),
	}
}

// LightSpark suits a Spark server whose tables have a few rows.
func LightSpark() Tuning {
	return Tuning{
		// Compiling a query takes longer than reading the rows.
		JVM: []string{"-Dspark.sql.codegen.wholeStage=false", "-Dspark.sql.codegen.factoryMode=NO_CODEGEN"},
		// Spark's tasks write as the server's user, so its commits must too.
		// Acting as the session's user, it would also connect to the metastore again for every call.
		Site: Site{HiveSite: {"hive.server2.enable.doAs": "false"}},
	}
}
