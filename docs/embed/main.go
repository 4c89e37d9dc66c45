// Command embed shows a run inside another program. It finds the servers in the site files.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/hivereconcile/hive-reconcile/hdfsscan"
	"github.com/hivereconcile/hive-reconcile/metastore"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: embed db.table")
	}
	if err := repair(context.Background(), os.Stdout, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func repair(ctx context.Context, out io.Writer, table string) error {
	catalog, err := metastore.New(metastore.Config{})
	if err != nil {
		return err
	}
	defer catalog.Close()
	storage, err := hdfsscan.New(hdfsscan.Config{})
	if err != nil {
		return err
	}
	defer storage.Close()

	result, _ := reconcile.Run(ctx, catalog, storage, table, reconcile.Options{Settle: 5 * time.Minute})
	// The Result tells what was done, and why not more, even if the run failed.
	for _, added := range result.Added {
		fmt.Fprintln(out, "added", added.Partition)
	}
	for _, finding := range result.Findings {
		fmt.Fprintf(out, "%s %s: %s\n", finding.Reason, finding.Path, finding.Detail)
	}
	if result.Status != reconcile.StatusOK {
		return errors.New(result.Error)
	}
	return nil
}
