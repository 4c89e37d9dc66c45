// Command testcluster starts real HDFS and Hive servers for tests, for the demo and for trying things by hand.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const usage = `usage:
  testcluster up [flags]                start a cluster with the demo's table, print its variables, and wait for Ctrl-C
  testcluster demo [flags] BINARY       repair the demo's table with that binary
  testcluster run [flags] COMMAND...    run a command with the variables of a cluster
  testcluster test [flags] -- ARGS...   run go test with a cluster; a skipped test is a failure
  testcluster slow [flags] -- ARGS...   the same for the tests that need the build tag slow, and no others
  testcluster fetch                     download the Java servers now, and not when a test first needs each
run, test and slow use the cluster that $` + testcluster.SharedVariable + ` names, if it is set.
flags:
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
	case interrupted:
		fmt.Fprintln(os.Stderr, "testcluster: interrupted")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "testcluster:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("testcluster", flag.ExitOnError)
	servers := declareServers(flags)
	flags.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flags.PrintDefaults()
	}
	var command string
	if len(args) > 0 {
		_ = flags.Parse(args[1:]) // exits on an error
		command, args = args[0], flags.Args()
	}
	switch {
	case command == "up" && len(args) == 0:
		return servers.start(ctx, func(c *testcluster.Cluster, env []string) error { return stayUp(ctx, c, env) })
	case command == "demo" && len(args) == 1:
		return servers.start(ctx, func(c *testcluster.Cluster, _ []string) error { return demo(ctx, c, args[0]) })
	case command == "run" && len(args) > 0:
		return servers.reuseOrStart(ctx, func(c *testcluster.Cluster, env []string) error {
			return inForeground(ctx, append(binaryEnv(c), env...), args...).Run()
		})
	case command == "test":
		return servers.reuseOrStart(ctx, func(_ *testcluster.Cluster, env []string) error { return goTest(ctx, env, args) })
	case command == "slow":
		selection, err := slowTests(ctx)
		if err != nil {
			return err
		}
		return servers.reuseOrStart(ctx, func(_ *testcluster.Cluster, env []string) error {
			return goTest(ctx, env, append(selection, args...))
		})
	case command == "fetch" && len(args) == 0:
		return testcluster.Fetch(ctx)
	}
	flags.Usage()
	return errors.New("no such command")
}

// binaryEnv has the binary use the cluster, and keep memory that goes with it.
func binaryEnv(c *testcluster.Cluster) []string {
	return append(c.Env(), "STATE_DIRECTORY="+filepath.Join(c.Dir, "reconcile-state"))
}

func stayUp(ctx context.Context, c *testcluster.Cluster, env []string) error {
	var table testcluster.Table
	if err := withFixtures(func(t testcluster.T) { table = createIncident(ctx, t, c) }); err != nil {
		return err
	}
	for _, variable := range append(binaryEnv(c), env...) {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Printf("export %s='%s'\n", name, value)
	}
	fmt.Fprintf(os.Stderr, "\nThe cluster is up; Ctrl-C stops it. Paste those lines into another terminal, and try:\n"+
		"  bin/reconcile --table %s --dry-run\n", table)
	<-ctx.Done()
	return nil
}

// inForeground prepares a command that shares our terminal, and that gets time to tidy up when we are interrupted.
func inForeground(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append(withoutOtherClusters(os.Environ()), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// withoutOtherClusters drops the variables by which a command could reach a cluster that is not ours.
func withoutOtherClusters(env []string) (kept []string) {
	for _, variable := range env {
		prefix, _, _ := strings.Cut(variable, "_")
		if prefix != "HADOOP" && prefix != "HIVE" && prefix != "RECONCILE" {
			kept = append(kept, variable)
		}
	}
	return kept
}
