package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/kerberos"
	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
)

const (
	// maxIdle carries connections from one turn of a daemon to the next. TCP keep-alives hold them open through firewalls.
	maxIdle = 5 * time.Minute
	maxRest = 10 * time.Second
)

// nameNodes lists the servers of the cluster for its pool.
func (c *cluster) nameNodes(ctx context.Context) (servers []pool.Server[*client], err error) {
	for _, configured := range c.addresses {
		for _, address := range c.expand(ctx, configured) {
			open := func(ctx context.Context) (*client, error) { return c.dialer.dial(ctx, address) }
			servers = append(servers, pool.Server[*client]{Address: address, Open: open})
		}
	}
	return servers, nil
}

// expand returns each NameNode that a name in DNS stands for. One that cannot be looked up is left for the dial to report.
func (c *cluster) expand(ctx context.Context, address string) []string {
	if !c.resolveNeeded {
		return []string{address}
	}
	ctx, cancel := context.WithTimeout(ctx, min(c.dialer.timeout, connectTimeout))
	defer cancel()
	host, port, _ := net.SplitHostPort(address)
	found, err := c.dialer.lookup(ctx, host)
	if err != nil {
		return []string{address}
	}
	for i, ip := range found {
		found[i] = net.JoinHostPort(ip, port)
	}
	return found
}

// do runs work on the active NameNode. It may be run more than once.
func (c *cluster) do(ctx context.Context, work func(*client) error) error {
	return c.doWith(ctx, c.pool.Read, work)
}

// poolRead is the pool's Read or ReadOptional.
type poolRead func(context.Context, func(*client) error) error

func (c *cluster) doWith(ctx context.Context, read poolRead, work func(*client) error) error {
	err := read(ctx, func(client *client) error { return c.attempt(ctx, client, work) })
	if failed, ok := errors.AsType[*pool.Error](err); ok {
		return unavailable{c.explain(c.summary(failed.Failures))}
	}
	if errors.Is(err, errSubclusterSilent) || errors.Is(err, fs.ErrClosed) {
		return unavailable{err}
	}
	return err
}

func (c *cluster) attempt(ctx context.Context, client *client, work func(*client) error) error {
	err := client.learnKind(ctx)
	if err == nil {
		err = work(client)
	}
	if err == nil {
		return nil
	}
	fault := classify(err)
	if fault == pool.Busy {
		c.lastBackOff.Store(new(time.Now()))
	}
	if fault == pool.Silent && client.kind == router && c.routerAnswers(ctx, client.address) {
		return errSubclusterSilent
	}
	return err
}

func classify(err error) pool.Fault {
	e, isException := errors.AsType[*exception](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, kerberos.ErrNoKDC):
		return pool.Broken // We may hold a ticket for another NameNode.
	case errors.Is(err, kerberos.ErrCredentials), errors.As(err, new(unavailable)):
		return pool.Refused // Another NameNode would need the same KDC and the same settings.
	case isUnknownHost(err):
		return pool.Broken
	case isException:
		return e.fault()
	case isNetwork && network.Timeout():
		return pool.Silent
	case errors.Is(err, fs.ErrNotExist) && !isNetwork, errors.Is(err, errSubclusterSilent):
		return pool.Answered
	}
	return pool.Lost
}

func isUnknownHost(err error) bool {
	lookup, ok := errors.AsType[*net.DNSError](err)
	return ok && lookup.IsNotFound
}

func (c *cluster) summary(failures []pool.Failure) error {
	first, hint := failures[0], ""
	switch fault := classify(first.Err); {
	case c.unknown != nil && isUnknownHost(first.Err):
		return c.unknown
	case c.unknown != nil && errors.As(first.Err, new(*net.DNSError)):
		hint = ": if it is a name service, point HADOOP_CONF_DIR at site files that define it"
	case len(failures) == 1 && (fault == pool.Broken || fault == pool.Refused):
		return fmt.Errorf("NameNode %s: %w", first.Address, first.Err)
	}
	reasons := make([]string, len(failures))
	for i, failure := range failures {
		reasons[i] = failure.Address + ": " + reason(failure.Err)
	}
	return fmt.Errorf("no NameNode of hdfs://%s is serving (%s)%s", c.name, strings.Join(reasons, "; "), hint)
}

func reason(err error) string {
	network, ok := errors.AsType[*net.OpError](err)
	switch {
	case classify(err) == pool.Silent:
		return "timed out with no answer"
	case ok:
		return network.Err.Error()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it closed the connection"
	}
	return err.Error()
}
