package metastore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// noStatistics is the table's property, and the call's, that keeps a server from gathering them.
const noStatistics = "DO_NOT_UPDATE_STATS"

func (c *thriftCatalog) add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	source, ok := table.Handle.(*hms.Table)
	if !ok || source.Sd == nil {
		return nil, fmt.Errorf("cannot add to %s: its storage descriptor is missing", table.Name)
	}
	byName := make(map[string]*hms.Partition, len(partitions))
	for _, p := range partitions {
		if byName[p.Name] != nil {
			return nil, reconcile.Rejections{p.Name: errors.New("it is in the batch twice")}
		}
		byName[p.Name] = newPartition(source, p)
		if !c.statistics || strings.EqualFold(table.Properties[noStatistics], "true") {
			byName[p.Name].Parameters = nil
		}
		if d := p.Descriptor; d != nil {
			byName[p.Name].Sd, byName[p.Name].Parameters = storageOf(d, p.Location), d.Parameters
		}
	}
	return c.addByRisk(ctx, table, byName)
}

// addPartitions makes one call, and returns the names of those that were new.
func (c *thriftCatalog) addPartitions(ctx context.Context, table reconcile.Table, byName map[string]*hms.Partition) ([]string, error) {
	if len(byName) == 0 {
		return nil, nil
	}
	names := slices.Sorted(maps.Keys(byName))
	locations := make(map[string]string, len(names))
	request := hms.NewAddPartitionsRequest()
	request.IfNotExists, request.NeedResult_ = true, true
	for _, name := range names {
		p := byName[name]
		request.CatName, request.DbName, request.TblName = p.CatName, p.DbName, p.TableName
		request.Parts = append(request.Parts, p)
		locations[name] = p.Sd.Location
	}
	var result *hms.AddPartitionsResult_
	err := write(ctx, c.pool, func(session *thriftSession) (err error) {
		result, err = session.api.AddPartitionsReq(ctx, request)
		return thriftError(err)
	})
	if err != nil {
		return nil, changeError(table, locations, c.ifTableIsGone(ctx, table, err))
	}
	if result == nil {
		return nil, errors.New("the metastore's reply does not say what it added")
	}
	keys := keyNames(table)
	isNew := make(map[string]bool, len(result.Partitions))
	for _, p := range result.Partitions {
		isNew[partitionName(keys, p)] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isNew[partitionName(keys, byName[name])] }), nil
}

func newPartition(table *hms.Table, p reconcile.NewPartition) *hms.Partition {
	storage := *table.Sd
	storage.Location = p.Location
	result := hms.NewPartition()
	result.DbName, result.TableName, result.CatName = table.DbName, table.TableName, table.CatName
	result.Values, result.Sd = p.Values, &storage
	// With all of these the server does not list the directory. The row count is unknown.
	result.Parameters = map[string]string{"numFiles": strconv.Itoa(p.Files), "totalSize": strconv.FormatInt(p.Bytes, 10)}
	// A server from before catalogs has no use for a zero here, and each parameter is a row to insert.
	if table.CatName != nil || p.ErasureCodedFiles > 0 {
		result.Parameters["numFilesErasureCoded"] = strconv.Itoa(p.ErasureCodedFiles)
	}
	return result
}

func (c *thriftCatalog) drop(ctx context.Context, table reconcile.Table, names []string) ([]string, error) {
	// Only names that read back exactly are sent: a collation may equate others with them.
	registered, err := c.locations(ctx, table, names)
	if err != nil {
		return nil, notSent{err}
	}
	dropped, err := c.dropNames(ctx, table, slices.Sorted(maps.Keys(registered)))
	return dropped, changeError(table, registered, c.ifTableIsGone(ctx, table, err))
}

// dropNames returns the names that the server says it dropped.
func (c *thriftCatalog) dropNames(ctx context.Context, table reconcile.Table, names []string) (dropped []string, err error) {
	err = withinLimit(names, func(chunk []string) error {
		request := hms.NewDropPartitionsRequest()
		request.DbName, request.TblName = splitName(table)
		request.Parts = &hms.RequestPartsSpec{Names: chunk}
		request.DeleteData, request.IfExists, request.NeedResult_ = new(false), true, true
		return write(ctx, c.pool, func(session *thriftSession) error {
			request.CatName = session.catalog
			result, err := session.api.DropPartitionsReq(ctx, request)
			if err == nil && result == nil {
				return errors.New("the metastore's reply does not say what it dropped")
			} else if err != nil {
				return thriftError(err)
			}
			for _, p := range result.Partitions {
				dropped = append(dropped, partitionName(keyNames(table), p))
			}
			return nil
		})
	})
	return dropped, err
}
