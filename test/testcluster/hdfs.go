package testcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// HDFSOptions describe a NameNode, a DataNode or both.
type HDFSOptions struct {
	Distribution Distribution // default Hadoop3
	Tuning
}

// startHDFS starts one NameNode and one DataNode as the cluster's default file system, with permissions on.
func (c *Cluster) startHDFS(ctx context.Context, o HDFSOptions) error {
	if err := c.reserveHDFS(); err != nil {
		return err
	}
	nameNode := c.NameNodeProgram("namenode", o)
	if err := c.format(ctx, nameNode); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		c.NameNode, err = c.Launch(groupCtx, nameNode, func(context.Context) error { return c.MakeSharedDirs() })
		return err
	})
	group.Go(func() error { return c.StartDataNode(groupCtx, o) })
	if err := group.Wait(); err != nil {
		return err
	}
	c.NameNode.Addr = c.NameNodeAddr
	return nil
}

// StartDataNode starts the DataNode of the cluster's NameNode, and waits until that knows of it.
func (c *Cluster) StartDataNode(ctx context.Context, o HDFSOptions) (err error) {
	c.DataNode, err = c.Launch(ctx, c.dataNodeProgram("datanode", o), func(context.Context) error { return c.hasDataNode() })
	return err
}

func (c *Cluster) format(ctx context.Context, nameNode Java) error {
	nameNode.Args = []string{"-format", "-nonInteractive"}
	_, err := c.RunJava(ctx, nameNode)
	return err
}

func newPrivate(t testing.TB) *Cluster {
	t.Helper()
	c, err := New()
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// PrivateHDFS starts a NameNode and a DataNode that end with the test.
func PrivateHDFS(t testing.TB, o HDFSOptions) *Cluster {
	t.Helper()
	c := newPrivate(t)
	must(t, c.startHDFS(t.Context(), o))
	return c
}

// PrivateNameNode is PrivateHDFS for directories and empty files alone.
func PrivateNameNode(t testing.TB, o HDFSOptions) *Cluster {
	t.Helper()
	return PrivateNameNodeAt(t, FreeAddr(), o)
}

// PrivateNameNodeAt is for settings that have the port in their names.
func PrivateNameNodeAt(t testing.TB, addr string, o HDFSOptions) *Cluster {
	t.Helper()
	c := newPrivate(t)
	c.NameNodeAddr, c.FS = addr, "hdfs://"+addr
	must(t, c.Configure(Site{CoreSite: {"fs.defaultFS": c.FS}}))
	c.launchAlone(t, o, func(context.Context) error { return c.MakeSharedDirs() })
	return c
}

// PrivateStandby returns the address of an HA NameNode that never becomes active.
func PrivateStandby(t testing.TB) string {
	t.Helper()
	c, addr := newPrivate(t), FreeAddr()
	c.NameNodeAddr = addr
	must(t, c.Configure(Site{CoreSite: {"fs.defaultFS": "hdfs://ha"}, HDFSSite: {
		"dfs.nameservices": "ha", "dfs.ha.namenodes.ha": "a,b", "dfs.ha.namenode.id": "a", "dfs.ha.standby.checkpoints": "false",
		"dfs.namenode.rpc-address.ha.a": addr, "dfs.namenode.rpc-address.ha.b": FreeAddr(),
		"dfs.namenode.http-address.ha.a": FreeAddr(), "dfs.namenode.http-address.ha.b": FreeAddr(),
		"dfs.namenode.shared.edits.dir": "file://" + filepath.Join(c.Dir, "shared-edits"),
	}}))
	c.launchAlone(t, HDFSOptions{}, func(context.Context) error {
		if err := c.MakeSharedDirs(); !strings.Contains(fmt.Sprint(err), "StandbyException") {
			return fmt.Errorf("it does not say that it is a standby: %w", err)
		}
		return nil
	})
	return addr
}

func (c *Cluster) launchAlone(t testing.TB, o HDFSOptions, ready func(context.Context) error) {
	t.Helper()
	program := c.NameNodeProgram("namenode", o)
	must(t, c.format(t.Context(), program))
	var err error
	c.NameNode, err = c.Launch(t.Context(), program, ready)
	must(t, err)
}

// reserveHDFS settles the NameNode's address, so that other servers can start before it is up.
func (c *Cluster) reserveHDFS() error {
	if c.NameNodeAddr != "" {
		return nil
	}
	c.NameNodeAddr = FreeAddr()
	c.FS = "hdfs://" + c.NameNodeAddr
	return c.Configure(Site{CoreSite: {"fs.defaultFS": c.FS}, HDFSSite: {"dfs.replication": "1"}})
}

// NameNodeProgram describes a NameNode that keeps its data in the cluster's folder name. It serves fs.defaultFS,
// unless the settings say otherwise, and has to be run once with -format.
func (c *Cluster) NameNodeProgram(name string, o HDFSOptions) Java {
	return c.hdfsProgram(name, "org.apache.hadoop.hdfs.server.namenode.NameNode", o, Settings{
		"dfs.namenode.name.dir":                                "file://" + filepath.Join(c.Dir, name, "data"),
		"dfs.namenode.http-address":                            FreeAddr(),
		"dfs.namenode.safemode.extension":                      "0",
		"dfs.namenode.resource.du.reserved":                    "0",
		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
		// The only DataNode must be chosen however busy it is.
		"dfs.namenode.redundancy.considerLoad":  "false",
		"dfs.namenode.replication.considerLoad": "false",
	})
}

// dataNodeProgram describes a DataNode that keeps its blocks in the cluster's folder name.
func (c *Cluster) dataNodeProgram(name string, o HDFSOptions) Java {
	return c.hdfsProgram(name, "org.apache.hadoop.hdfs.server.datanode.DataNode", o, Settings{
		"dfs.datanode.data.dir":                     "file://" + filepath.Join(c.Dir, name, "data"),
		"dfs.datanode.hostname":                     "127.0.0.1",
		"dfs.datanode.address":                      FreeAddr(),
		"dfs.datanode.ipc.address":                  FreeAddr(),
		"dfs.datanode.http.address":                 FreeAddr(),
		"dfs.block.scanner.volume.bytes.per.second": "0",
	})
}

func (c *Cluster) hdfsProgram(name, main string, o HDFSOptions, settings Settings) Java {
	settings["dfs.heartbeat.interval"] = "1"
	return Java{
		Name: name, Distribution: cmp.Or(o.Distribution, Hadoop3), Main: main, User: Superuser,
		Tuning: o.over(Tuning{Site: Site{CoreSite: patientClient(), HDFSSite: settings}}),
	}
}

// patientClient lets a server wait for a NameNode that is still starting.
func patientClient() Settings {
	return Settings{"ipc.client.connect.retry.interval": "200", "ipc.client.connect.max.retries": "1500"}
}

// MakeSharedDirs creates the top-level directories that every user may write to. It fails until the NameNode takes
// writes, so it also serves as a readiness check.
func (c *Cluster) MakeSharedDirs() error {
	client, err := c.dialHDFS(Superuser)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	for _, dir := range []string{"/tmp", "/user", "/data", warehouse} {
		if err := client.MkdirAll(dir, 0o777); err != nil && !os.IsExist(err) {
			return err
		}
		if err := client.Chmod(dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}

// hasDataNode fails until the NameNode knows of storage for blocks.
func (c *Cluster) hasDataNode() error {
	client, err := c.dialHDFS(Superuser)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	info, err := client.StatFs()
	if err == nil && info.Remaining == 0 {
		return errors.New("no DataNode has reported yet")
	}
	return err
}

// DFSAdmin runs Hadoop's dfsadmin as the superuser, as in DFSAdmin(ctx, "-safemode", "enter").
func (c *Cluster) DFSAdmin(ctx context.Context, args ...string) (string, error) {
	return c.RunJava(ctx, Java{
		Name: uniqueName("dfsadmin"), Distribution: Hadoop3, Main: "org.apache.hadoop.hdfs.tools.DFSAdmin", Args: args, User: Superuser,
	})
}
