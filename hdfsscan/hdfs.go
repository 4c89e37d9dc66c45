package hdfsscan

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// cluster is one HDFS namespace. Field numbers are from Hadoop's ClientNamenodeProtocol.proto.
type cluster struct {
	service
	dialer  *dialer
	explain func(error) error
	pool    *pool.Pool[*client]
	umask   uint64
	outage  outage
	// writer holds our leases, so that a file made on one connection can be closed on another.
	writer   string
	defaults atomic.Pointer[hdfs.ServerDefaults]

	dataNodes dataNodes
	peers     peers
	security  atomic.Pointer[transferSecurity]

	batchesRefused atomic.Bool
	lastBackOff    atomic.Pointer[time.Time]
}

func (s *Storage) newCluster(name string) *cluster {
	c := &cluster{service: s.names.service(name), dialer: s.dialer, explain: s.explain, umask: s.umask, writer: "reconcile-" + rand.Text()}
	c.dataNodes.down = map[string]downtime{}
	c.pool = pool.New(pool.Options{
		Classify: classify, Sessions: s.connections, Timeout: s.dialer.timeout, MaxIdle: maxIdle, MaxRest: maxRest, SlowAfter: pool.SlowAfter,
	}, c.nameNodes)
	return c
}

func (c *cluster) close() {
	c.pool.Close()
	c.peers.close()
}

func (c *cluster) call(ctx context.Context, method string, request message) (response []byte, err error) {
	err = c.do(ctx, func(client *client) (err error) {
		response, err = client.ask(ctx, method, request)
		return err
	})
	return response, err
}

func (c *cluster) status(ctx context.Context, name string) (status *hdfs.FileStatus, err error) {
	for {
		err = c.do(ctx, func(client *client) (err error) {
			status, err = client.stat(ctx, name)
			if client.kind == router && errors.Is(err, fs.ErrNotExist) {
				return client.confirmAbsent(ctx, name)
			}
			if status != nil && !client.hasStableIDs() {
				status.FileId = nil
			}
			return err
		})
		if !errors.Is(err, errSubcluster) || !c.outage.await(ctx, c.dialer.timeout) {
			return status, err
		}
	}
}

func (c *cluster) stat(ctx context.Context, name string) (reconcile.Entry, error) {
	status, err := c.status(ctx, name)
	if err != nil {
		return reconcile.Entry{}, err
	}
	return reconcile.Entry{
		Name: path.Base(name), IsDir: status.GetFileType() == typeDirectory, ErasureCoded: status.GetEcPolicy() != nil,
		Size: int64(status.GetLength()), Modified: time.UnixMilli(int64(status.GetModificationTime())),
		ID: status.GetFileId(),
	}, nil
}
