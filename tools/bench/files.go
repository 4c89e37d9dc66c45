package main

import (
	"context"
	"errors"
	"log"
	"path"
	"slices"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"golang.org/x/sync/errgroup"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	fileName = "part-0.parquet"
	writers  = 16
)

// parquet is the content of every real file. It has 20 kB, more than the binary reads of a file's end.
var parquet = datafile.Parquet(make([]int32, 5000)...)

// writeFiles puts the tables' real files on the DataNode, and dates them and their directories as the image does.
func writeFiles(ctx context.Context, c *testcluster.Cluster, tables []table) error {
	var files []string
	for _, t := range tables {
		for partition := range t.partitions() {
			if t.hasRealFile(partition) {
				files = append(files, t.path+"/"+partition+"/"+fileName)
			}
		}
	}
	log.Print("writing ", commas(len(files)), " Parquet files")
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(files, len(files)/writers+1) {
		group.Go(func() error {
			client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{c.NameNodeAddr}, User: testcluster.User})
			if err != nil {
				return err
			}
			defer client.Close()
			for _, file := range share {
				if err := errors.Join(ctx.Err(), writeFile(client, file)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func writeFile(client *hdfs.Client, name string) error {
	const replicas, blockSize = 1, 1 << 20
	writer, err := client.CreateFile(name, replicas, blockSize, 0o644)
	if err != nil {
		return err
	}
	if _, err := writer.Write(parquet); err != nil {
		return err
	}
	// The file stays open until the DataNode has reported its block.
	err = writer.Close()
	for deadline := time.Now().Add(time.Minute); errors.Is(err, hdfs.ErrReplicating) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
		err = writer.Close()
	}
	return errors.Join(err, client.Chtimes(name, modified, modified), client.Chtimes(path.Dir(name), modified, modified))
}
