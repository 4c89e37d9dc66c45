package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
)

const (
	// dataNodeConnectTimeout allows for one lost packet. Firewalls often drop all that goes to the DataNodes.
	dataNodeConnectTimeout = 2 * time.Second
	dataNodeReadTimeout    = 10 * time.Second

	// A DataNode that does not answer is left alone for restFactor times as long as we waited for it.
	restFactor                       = 100
	minDataNodeRest, maxDataNodeRest = time.Second, 5 * time.Minute
	// When cutOffAfter DataNodes in a row do not answer, the others are not tried either.
	cutOffAfter = 3
)

// unreachable says that a DataNode did not answer, so that its other blocks would fail too.
type unreachable struct{ error }

func isUnreachable(err error) bool { return errors.As(err, new(unreachable)) }

// dataNodes remembers which DataNodes of a cluster cannot be reached.
type dataNodes struct {
	mu   sync.Mutex
	down map[string]downtime
	// all is set when none can be.
	all        downtime
	lastAnswer time.Time
}

type downtime struct {
	cause        error
	since, until time.Time
}

func (d downtime) err() error {
	if time.Now().Before(d.until) {
		return d.cause
	}
	return nil
}

// readBlock fills data from an offset in a block, trying each replica in turn.
func (c *cluster) readBlock(ctx context.Context, b block, offset int64, data []byte) error {
	if len(b.replicas) == 0 {
		return errBlockMissing
	}
	security, err := c.transferSecurity(ctx)
	if err != nil {
		return err
	}
	var reasons []string
	answered := false
	for _, r := range b.replicas {
		address := r.address(c.dialer.dataNodesByName)
		err := c.dataNodes.try(ctx, address, func() error {
			return c.transfer(ctx, address, blockRead{b, r, offset, security}, data)
		})
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		answered = answered || !isUnreachable(err)
		reasons = append(reasons, address+": "+err.Error())
	}
	if answered {
		return fmt.Errorf("no DataNode gave its block (%s)", strings.Join(reasons, "; "))
	}
	return c.dataNodes.noneAnswered(fmt.Errorf(
		"no DataNode can be reached (%s): open their ports to this machine, or check dfs.client.use.datanode.hostname",
		strings.Join(reasons, "; ")))
}

// try runs read unless the DataNode is down, and notes whether it answered.
func (d *dataNodes) try(ctx context.Context, address string, read func() error) error {
	d.mu.Lock()
	err := d.down[address].err()
	d.mu.Unlock()
	if err != nil {
		return err
	}
	begun := time.Now()
	err = read()
	now := time.Now()

	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case isUnreachable(err):
		rest := min(max(restFactor*now.Sub(begun), minDataNodeRest), maxDataNodeRest)
		d.down[address] = downtime{err, now, now.Add(rest)}
	default:
		delete(d.down, address)
		d.all, d.lastAnswer = downtime{}, now
	}
	return err
}

// noneAnswered takes the error of a block whose DataNodes are all down, and decides whether the whole cluster's are.
func (d *dataNodes) noneAnswered(err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.down, func(_ string, node downtime) bool { return node.err() == nil })
	inARow, all := 0, downtime{cause: unavailable{err}}
	for _, node := range d.down {
		if node.since.Before(d.lastAnswer) {
			continue
		}
		inARow++
		if node.until.After(all.until) {
			all.until = node.until
		}
	}
	if inARow < cutOffAfter {
		return err
	}
	d.all = all
	return all.cause
}

// cutOff fails while no DataNode is worth trying.
func (d *dataNodes) cutOff() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.all.err()
}
