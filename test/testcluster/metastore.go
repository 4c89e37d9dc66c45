package testcluster

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	hms "github.com/beltran/gohive/hive_metastore"
)

const warehouse = "/warehouse"

var derbyOptions = []string{
	"-Dderby.system.durability=test",
	// Past its threshold Derby locks whole tables, and tests that run side by side then deadlock. The server retries
	// a deadlock that does happen, so it had better be found soon.
	"-Dderby.locks.escalationThreshold=10000000", "-Dderby.locks.deadlockTimeout=1",
	// Derby compiles each statement to a class, and by default keeps fewer than a metastore uses.
	"-Dderby.language.statementCacheSize=2000",
}

// MetastoreOptions describe a metastore with a database of its own.
type MetastoreOptions struct {
	Name         string       // default "metastore"; each metastore of a cluster needs its own
	Distribution Distribution // default Hive4
	SkipWarmUp   bool         // for a server that takes no plain connection; use it from one test at a time at first
	RDBMS        *RDBMS       // default: an embedded Derby
	Tuning
}

// StartMetastore starts a metastore. The first becomes the cluster's own; Using gives a view with another.
func (c *Cluster) StartMetastore(ctx context.Context, o MetastoreOptions) (*Server, error) {
	server, err := c.launchMetastore(ctx, o)
	if err != nil {
		return nil, err
	}
	return server, o.warmUp(ctx, server)
}

func (c *Cluster) launchMetastore(ctx context.Context, o MetastoreOptions) (*Server, error) {
	addr, name := FreeAddr(), cmp.Or(o.Name, "metastore")
	program := Java{
		Name: name, Distribution: cmp.Or(o.Distribution, Hive4), User: HiveUser,
		Main: "org.apache.hadoop.hive.metastore.HiveMetaStore", Args: []string{"-p", Port(addr)},
		Tuning: Tuning{
			Site: Site{CoreSite: patientClient(), HiveSite: c.metastoreSettings(name)},
			JVM:  derbyOptions,
		},
	}
	if o.RDBMS != nil {
		if err := o.RDBMS.host(ctx, &program); err != nil {
			return nil, err
		}
	}
	program.Tuning = o.over(program.Tuning)
	server, err := c.Launch(ctx, program, Listening(addr))
	if err != nil {
		return nil, err
	}
	server.Addr = addr
	c.mu.Lock()
	first := c.MetastoreAddr == ""
	if first {
		c.Metastore, c.MetastoreAddr = server, addr
	}
	c.mu.Unlock()
	if first {
		err = c.Configure(Site{HiveSite: {"hive.metastore.uris": c.MetastoreURI()}})
	}
	return server, err
}

//go:embed java/Metastores.java
var metastoresSource string

// launchMetastores runs Hive 4's metastore on a port for each mode, over one database, and returns the addresses by mode.
func (c *Cluster) launchMetastores(ctx context.Context, modes map[string]Settings, tuning Tuning) (map[string]string, error) {
	classes, err := Hive4.Compile(ctx, "Metastores", metastoresSource)
	if err != nil {
		return nil, err
	}
	program := Java{Name: "metastore", Distribution: Hive4, ClassPath: []string{classes}, Main: "Metastores"}
	program.Tuning = tuning.over(Tuning{Site: Site{HiveSite: c.metastoreSettings(program.Name)}, JVM: derbyOptions})
	addrs := map[string]string{}
	var addr string
	for _, mode := range slices.Sorted(maps.Keys(modes)) {
		addr = FreeAddr()
		addrs[mode] = addr
		arg := Port(addr)
		for key, value := range modes[mode] {
			arg += " " + key + "=" + value
		}
		program.Args = append(program.Args, arg)
	}
	c.Metastore, err = c.Launch(ctx, program, Listening(addr))
	return addrs, err
}

// StartMetastores starts a Hive 4 metastore that listens in several ways, and returns the addresses by mode.
// The mode "plain", which has no settings, is added and becomes the cluster's own.
func (c *Cluster) StartMetastores(ctx context.Context, modes map[string]Settings) (map[string]string, error) {
	modes = maps.Clone(modes)
	modes["plain"] = nil
	addrs, err := c.launchMetastores(ctx, modes, Tuning{JVM: []string{"-DHADOOP_USER_NAME=" + HiveUser}})
	if err != nil {
		return nil, err
	}
	c.Metastore.Addr, c.MetastoreAddr = addrs["plain"], addrs["plain"]
	if err := c.Configure(Site{HiveSite: {"hive.metastore.uris": c.MetastoreURI()}}); err != nil {
		return nil, err
	}
	return addrs, MetastoreOptions{}.warmUp(ctx, c.Metastore)
}

// StartZooKeeper starts one that asks for no login.
func (c *Cluster) StartZooKeeper(ctx context.Context) (*Server, error) {
	addr, config := FreeAddr(), filepath.Join(c.Dir, "zookeeper.cfg")
	text := fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%s\nadmin.enableServer=false\nmaxSessionTimeout=600000\n",
		filepath.Join(c.Dir, "zookeeper", "data"), Port(addr))
	if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
		return nil, err
	}
	server, err := c.Launch(ctx, Java{
		Name: "zookeeper", Distribution: Hadoop3, Main: "org.apache.zookeeper.server.ZooKeeperServerMain", Args: []string{config},
	}, Listening(addr))
	if err != nil {
		return nil, err
	}
	server.Addr = addr
	return server, nil
}

// Using returns a view of the cluster with another of its metastores, and site files to match.
func (c *Cluster) Using(metastore *Server) (*Cluster, error) {
	view := &Cluster{
		Dir: filepath.Join(c.Dir, uniqueName("with_"+metastore.Name)), FS: c.FS, NameNodeAddr: c.NameNodeAddr,
		NameNode: c.NameNode, DataNode: c.DataNode, DialHDFS: c.DialHDFS,
		Metastore: metastore, MetastoreAddr: metastore.Addr,
	}
	c.onClose(view.Close)
	return view, view.Configure(c.Site().With(Site{HiveSite: {"hive.metastore.uris": view.MetastoreURI()}}))
}

func (c *Cluster) metastoreSettings(name string) Settings {
	return Settings{
		"javax.jdo.option.ConnectionURL":     "jdbc:derby:" + filepath.Join(c.Dir, name, "derby") + ";create=true",
		"datanucleus.schema.autoCreateAll":   "true",
		"hive.metastore.schema.verification": "false",
		"hive.metastore.uris":                "",
		"hive.metastore.warehouse.dir":       c.URI(warehouse),
		"hive.metastore.thrift.bind.host":    "127.0.0.1", // versions before 4 cannot be told, and listen everywhere
		"hive.metastore.server.min.threads":  "4",
		"hive.async.log.enabled":             "false",
		// Hive 4 would turn a managed table that is not transactional into an external one.
		"metastore.metadata.transformer.class": " ",
		// No housekeeping: it would register partitions by itself on tables that ask for discovery.
		"metastore.task.threads.always":     "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
		"metastore.housekeeping.threads.on": "false",
		// Without the transaction tables the compactor would fail in a busy loop.
		"metastore.compactor.cleaner.on":         "false",
		"metastore.compactor.initiator.on":       "false",
		"hive.compactor.cleaner.on":              "false",
		"hive.compactor.initiator.on":            "false",
		"metastore.housekeeping.leader.election": "host", // electing by lock needs the transaction tables
	}
}

// warmUp has the metastore create its own database tables. It does so on first use, and Derby can deadlock when
// that is by several clients at once.
func (o MetastoreOptions) warmUp(ctx context.Context, server *Server) error {
	if o.SkipWarmUp {
		return nil
	}
	plain := &Cluster{MetastoreAddr: server.Addr}
	defer plain.Close()
	if err := plain.withMetastore(ctx, useEveryTable); err != nil {
		return fmt.Errorf("warm up %s: %w\nits log ends:\n%s", server.Name, err, lastLines(server.Log(), 60))
	}
	return nil
}

func useEveryTable(ctx context.Context, client *MetastoreClient) error {
	db := hms.NewDatabase()
	db.Name = uniqueName("warm_up")
	db.LocationUri = "/tmp/" + db.Name
	table := Table{DB: db.Name, Name: "t", Type: External, Keys: []string{"k"}, Columns: []string{"id int"}}.Thrift()
	table.Sd.Location = db.LocationUri + "/t"
	partition := hms.NewPartition()
	sd := *table.Sd
	sd.Location += "/k=1"
	partition.DbName, partition.TableName, partition.Values, partition.Sd = db.Name, "t", []string{"1"}, &sd
	if err := errors.Join(client.CreateDatabase(ctx, db), client.CreateTable(ctx, table)); err != nil {
		return err
	}
	if _, err := client.AddPartition(ctx, partition); err != nil {
		return err
	}
	// There are no statistics, but asking creates the tables for them.
	_, _ = client.GetTableColumnStatistics(ctx, db.Name, "t", "id")
	_, _ = client.DeleteTableColumnStatistics(ctx, db.Name, "t", "id", "hive")
	return dropDatabase(ctx, client, db.Name)
}
