package hdfsscan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/walk"
)

const (
	// batchSize is the NameNode's default for dfs.batched.ls.limit.
	batchSize = 100
	// pipelineDepth lets the default 8 connections fill an eighth of a NameNode's default call queue.
	pipelineDepth = 16
)

// Fields of GetListingRequestProto and GetBatchedListingRequestProto.
const listPath, listAfter, listLocated = 1, 2, 3

// cursor is a directory that is read page by page, so that a failover in a long one loses nothing.
type cursor struct {
	*walk.Listing
	path string
}

// after is the name that the next page follows.
func (c cursor) after() string {
	if len(c.Entries) == 0 {
		return ""
	}
	return c.Entries[len(c.Entries)-1].Name
}

func (c cursor) fail(err error) { c.Err, c.Done = err, true }

func (c cursor) notUnderWay() bool { return c.Done || len(c.Entries) == 0 }

// list reads as many of the directories as one round of calls reaches, each to its end.
// Only a located listing says which files are open.
func (c *cluster) list(ctx context.Context, directories []cursor, located bool) {
	unread := slices.Clone(directories)
	mayBatch := !located && len(unread) > 1
	for len(unread) > 0 {
		err := c.do(ctx, func(client *client) error {
			if mayBatch && client.kind == batchingNameNode && !c.batchesRefused.Load() {
				return c.listBatch(ctx, client, unread)
			}
			return client.listPages(ctx, unread[:min(c.depth(), len(unread))], located)
		})
		if err != nil {
			unread[0].fail(err)
			break
		}
		unread, mayBatch = slices.DeleteFunc(unread, cursor.notUnderWay), false
	}
	cutOff := func(directory cursor) bool { return errors.Is(directory.Err, errSubcluster) }
	if slices.ContainsFunc(directories, cutOff) && c.outage.await(ctx, c.dialer.timeout) {
		for _, directory := range directories {
			directory.Done = directory.Done && !cutOff(directory)
		}
	}
}

// depth is 1 for a while after a back-off, since a pipeline would overflow the server's queue again.
func (c *cluster) depth() int {
	if last := c.lastBackOff.Load(); last != nil && time.Since(*last) < time.Minute {
		return 1
	}
	return pipelineDepth
}

// listPages reads the next page of each directory. If it fails, it leaves them as they were.
func (c *client) listPages(ctx context.Context, directories []cursor, located bool) (err error) {
	before := make([]walk.Listing, len(directories))
	for i, directory := range directories {
		before[i] = *directory.Listing
	}
	if c.kind == router {
		err = c.listThroughRouter(ctx, directories, located)
	} else {
		err = c.askPages(ctx, directories, located)
	}
	if err != nil {
		for i, directory := range directories {
			*directory.Listing = before[i]
		}
	}
	return err
}

func (c *client) askPages(ctx context.Context, directories []cursor, located bool) error {
	requests := make([]message, len(directories))
	for i, directory := range directories {
		requests[i] = message{}.text(listPath, directory.path).text(listAfter, directory.after()).flag(listLocated, located)
	}
	return c.callAll(ctx, "getListing", requests, func(i int, body []byte, err error) {
		directory, more := directories[i], false
		previous, known := directory.after(), len(directory.Entries)
		if err == nil {
			directory.Entries, more, err = decodeListing(body, directory.Entries)
		}
		for n := known; !c.hasStableIDs() && n < len(directory.Entries); n++ {
			directory.Entries[n].ID = 0
		}
		if more && directory.after() == previous {
			err = errMalformed
		}
		directory.Err, directory.Done = err, err != nil || !more
	})
}

func batchRequest(directories []cursor) message {
	var request message
	for _, directory := range directories {
		request = request.text(listPath, directory.path)
	}
	// With locations, a NameNode cuts directories short in the middle of a batch and does not say so.
	return request.text(listAfter, "").flag(listLocated, false)
}

// listBatch reads the directories that fit in one reply. The last of them may be left under way.
func (c *cluster) listBatch(ctx context.Context, client *client, directories []cursor) error {
	var listings []walk.Listing
	var more bool
	var decodeErr error
	// A pipeline of one spares the two copies that the library makes of a reply.
	err := client.callAll(ctx, "getBatchedListing", []message{batchRequest(directories)}, func(_ int, body []byte, refusal error) {
		if refusal != nil {
			c.batchesRefused.Store(true) // as when dfs.batched.ls.limit has been lowered
			return
		}
		listings, more, decodeErr = decodeBatch(body, directories)
	})
	if len(listings) == 0 {
		return cmp.Or(err, decodeErr)
	}
	entries := 0
	for i, listing := range listings {
		*directories[i].Listing = listing
		entries += len(listing.Entries)
	}
	// The reply does not say whether its last directory is whole. A large one is worth
	// a call for its next page; a small one is cheaper to read again in another batch.
	if last := directories[len(listings)-1]; more && last.Err == nil {
		last.Done = false
		if len(last.Entries) < entries/10 {
			last.Entries = last.Entries[:0]
		}
	}
	return nil
}
