package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/objectstore"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// A pass runs every row once over, directly or through proxies.
type pass struct {
	options
	cluster                       *servers
	route                         route
	nameNodeProxy, metastoreProxy *proxy
	// storage is the NameNode and the DataNode, or the store if the tables are there.
	storage    []*testcluster.Server
	storeProxy *storeProxy
	contenders map[string]contender
}

// runPass starts the engines anew, since they read the servers' addresses only once.
func runPass(ctx context.Context, c *servers, o options, rows []row, latency time.Duration) (outcome results, err error) {
	store := c.store
	p := &pass{options: o, cluster: c, route: route{nameNode: c.NameNodeAddr, metastore: c.MetastoreAddr}}
	if latency > 0 {
		if p.nameNodeProxy, err = startProxy(c.NameNodeAddr, latency, hadoopCalls); err != nil {
			return nil, err
		}
		defer p.nameNodeProxy.Stop()
		if p.metastoreProxy, err = startProxy(c.MetastoreAddr, latency, thriftCalls); err != nil {
			return nil, err
		}
		defer p.metastoreProxy.Stop()
		p.route, p.repeats = route{nameNode: p.nameNodeProxy.Listen, metastore: p.metastoreProxy.Listen}, aThird(o.repeats)
	}
	p.storage = []*testcluster.Server{c.NameNode, c.DataNode}
	if store != nil {
		p.storage, p.route.store = []*testcluster.Server{store}, endpointOf(store)
	}
	if store != nil && latency > 0 {
		p.storeProxy = startStoreProxy(p.route.store, latency)
		defer p.storeProxy.Close()
		p.route.store = p.storeProxy.URL
	}
	if err := c.Configure(p.route.site()); err != nil {
		return nil, err
	}
	env := slices.Concat(c.Env(), objectstore.Isolation(), []string{"TZ=UTC"})
	// A pass has its own memory, since a proxy changes the catalog's address.
	memory, err := os.MkdirTemp(c.Dir, "memory-")
	if err != nil {
		return nil, err
	}
	binary := product{o.binary, env, filepath.Join(memory, "ours")}
	other := product{o.build, env, filepath.Join(memory, "other")}
	p.contenders = map[string]contender{
		ours: binary, peerBuild: other, peerBare: bareCalls{p.route}, asOneJob: daemon{binary, false}, asManyJobs: daemon{binary, true},
	}
	for _, name := range o.peers {
		if p.contenders[name] != nil || !slices.ContainsFunc(rows, func(r row) bool { return slices.Contains(r.peers, name) }) {
			continue
		}
		e, err := startEngine(ctx, name, c.Cluster, p.route)
		if err != nil {
			return nil, err
		}
		defer e.stop()
		p.contenders[name] = e
	}
	for _, r := range rows {
		measured, err := p.runRow(ctx, r)
		if err != nil {
			return outcome, err
		}
		outcome = append(outcome, rowResult{r.name, r.title, measured})
	}
	return outcome, nil
}

func aThird(repeats int) int { return (repeats + 2) / 3 }

func (p *pass) runRow(ctx context.Context, r row) ([]series, error) {
	var entrants []entrant
	names, repeats := append([]string{ours}, r.peers...), p.repeats
	if r.long {
		repeats = aThird(repeats)
	}
	if r.name == rowDaemon {
		names, repeats = []string{asOneJob, asManyJobs}, aThird(repeats)
	}
	for _, name := range names {
		e := entrant{name: name, cold: r.name == rowDaemon, run: func(warmUp bool) (sample, error) {
			if warmUp {
				return p.run(ctx, p.contenders[name], r.warmUp, 0)
			}
			return p.run(ctx, p.contenders[name], r.job, p.settle)
		}}
		if _, isEngine := p.contenders[name].(engine); isEngine {
			e.limit = p.limit
		}
		entrants = append(entrants, e)
	}
	return takeTurns(r.name, entrants, repeats)
}

// run sets the tables up, has the contender repair them, and checks what it did.
func (p *pass) run(ctx context.Context, who contender, j job, settle time.Duration) (s sample, err error) {
	referee, err := dialCatalog(ctx, p.cluster.MetastoreAddr)
	if err != nil {
		return s, err
	}
	defer referee.close()
	j.tables = slices.Clone(j.tables)
	for i, t := range j.tables {
		if j.tables[i], err = referee.prepare(ctx, t); err != nil {
			return s, err
		}
	}
	if binary, remembers := who.(rememberer); remembers {
		if err := binary.resetMemory(ctx, j); err != nil {
			return s, err
		}
	}
	if s, err = p.measure(ctx, who, j, settle); err != nil {
		return s, err
	}
	for _, t := range j.tables {
		if err := referee.verify(ctx, t); err != nil {
			return s, err
		}
	}
	return s, ctx.Err()
}

func (p *pass) measure(ctx context.Context, who contender, j job, settle time.Duration) (sample, error) {
	idle := awaitIdle(settle)
	metastore, database := p.cluster.Metastore.Pid(), p.cluster.database.Pid()
	databaseCPU, storageCPU, metastoreCPU := familyCPUTime(database), p.storageCPU(), cpuTime(metastore)
	p.nameNodeProxy.take()
	p.metastoreProxy.take()
	p.storeProxy.take()
	s, err := who.repair(ctx, j)
	s.storageCPU, s.metastoreCPU = p.storageCPU()-storageCPU, cpuTime(metastore)-metastoreCPU
	s.databaseCPU = familyCPUTime(database) - databaseCPU
	s.storage, s.metastore, s.disturbed = p.nameNodeProxy.take(), p.metastoreProxy.take(), !idle
	s.storage.calls += p.storeProxy.take()
	return s, err
}

func (p *pass) storageCPU() (total time.Duration) {
	for _, server := range p.storage {
		total += cpuTime(server.Pid())
	}
	return total
}
