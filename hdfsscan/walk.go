package hdfsscan

import (
	"context"

	"github.com/hivereconcile/hive-reconcile/internal/client/walk"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Walk implements reconcile.Storage. It calls visit on the caller's goroutine.
func (s *Storage) Walk(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	return s.walk(ctx, directories, visit, false)
}

// WalkContents implements reconcile.ContentsWalker. It needs no more permission than Walk.
// A local file is never called open: its time moves with each write.
func (s *Storage) WalkContents(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	return s.walk(ctx, directories, visit, true)
}

func (s *Storage) walk(ctx context.Context, directories []string, visit reconcile.Visitor, findOpen bool) error {
	size := batchSize
	if s.dialer.limiter != nil {
		size = 1 // Or one call of those allowed would cost the NameNode a hundred.
	}
	links := &linkCount{visits: map[string]int{}}
	list := func(ctx context.Context, batch []walk.Listing) {
		service, leading := s.leadingRun(batch)
		switch {
		case len(leading) == 0:
			return
		case service == "":
			listLocal(ctx, leading, links)
		default:
			s.cluster(service).list(ctx, leading, findOpen)
		}
		for _, directory := range leading {
			directory.Err = about("list", directory.Directory, directory.Err)
		}
	}
	return walk.Batches(ctx, list, s.connections, size, directories, visit)
}

// leadingRun returns the first directories of the batch that are on one file system. It fails those that are on none.
func (s *Storage) leadingRun(batch []walk.Listing) (service string, run []cursor) {
	for i := range batch {
		p, err := s.names.resolve(batch[i].Directory)
		directory := cursor{&batch[i], p.path}
		if err != nil {
			directory.fail(about("list", directory.Directory, err))
			continue
		}
		if len(run) > 0 && p.service != service {
			break
		}
		service, run = p.service, append(run, directory)
	}
	return service, run
}
