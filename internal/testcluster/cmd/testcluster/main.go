// Command testcluster starts real HDFS and Hive servers for tests and for trying things by hand.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/hivereconcile/hive-reconcile/internal/testcluster"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c, err := testcluster.Start(ctx, testcluster.Options{HDFS: testcluster.HDFSOptions{Tuning: testcluster.Tuning{JVM: []string{"-Xmx2g"}}}, Metastore: testcluster.MetastoreOptions{Tuning: testcluster.Tuning{JVM: []string{"-Xmx2g"}}}})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	defer c.Close()
	shared, _ := c.Share()
	for _, v := range append(c.Env(), shared) {
		fmt.Println("export", v)
	}
	<-ctx.Done()
}
