package hdfsscan

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/walk"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Fields of GetListingResponseProto, DirectoryListingProto and HdfsFileStatusProto, from Hadoop's hdfs.proto.
const (
	responseListing = 1

	listingEntry, listingRemaining = 1, 2

	statusType, statusName, statusLength, statusOwner, statusModified = 1, 2, 3, 5, 7
	statusBlocks, statusFileID, statusErasurePolicy                   = 12, 13, 17

	blocksUnderConstruction = 3

	typeDirectory = 1
)

// decodeListing appends one page of a listing, and reports whether more follow.
func decodeListing(response []byte, into []reconcile.Entry) (_ []reconcile.Entry, more bool, err error) {
	if len(response) == 0 {
		return into, false, fs.ErrNotExist
	}
	page := find(response, responseListing).bytes
	remaining := find(page, listingRemaining)
	entries, err := decodeEntries(page, into)
	if err != nil {
		return into, false, err
	}
	if remaining.field == 0 || remaining.number > 0 && len(entries) == len(into) {
		return into, false, errMalformed
	}
	return entries, remaining.number > 0, nil
}

// decodeBatch returns the listings of the first directories, at least one. With more, the last may be cut short.
func decodeBatch(response []byte, asked []cursor) (listings []walk.Listing, more bool, err error) {
	const batchListing, batchHasMore = 1, 2
	const listingIndex, listingException, exceptionClass, exceptionText = 2, 3, 1, 2
	f := fields{rest: response}
	for f.next() {
		if f.field != batchListing {
			continue
		}
		index := find(f.bytes, listingIndex)
		if index.field == 0 || index.number != uint64(len(listings)) || len(listings) == len(asked) {
			return nil, false, errMalformed
		}
		listing := walk.Listing{Directory: asked[index.number].Directory, Done: true}
		listing.Entries, listing.Err = decodeEntries(f.bytes, asked[index.number].Entries)
		if failure := find(f.bytes, listingException); failure.field != 0 {
			listing.Err = newException(string(find(failure.bytes, exceptionClass).bytes), string(find(failure.bytes, exceptionText).bytes), false)
		}
		if hasClass(listing.Err, "FileNotFoundException") {
			listing.Err = fs.ErrNotExist // in the words of a single listing
		}
		listings = append(listings, listing)
	}
	hasMore := find(response, batchHasMore)
	stuck := hasMore.number != 0 && len(listings) == 1 && listings[0].Err == nil && len(listings[0].Entries) == 0
	if f.err != nil || hasMore.field == 0 || len(listings) == 0 || stuck {
		return nil, false, errMalformed
	}
	return listings, hasMore.number != 0, nil
}

// decodeEntries appends the entries of a page. Their names share one allocation;
// generated code would make a dozen for each entry.
func decodeEntries(page []byte, into []reconcile.Entry) ([]reconcile.Entry, error) {
	count, nameBytes := 0, 0
	f := fields{rest: page}
	for f.next() {
		if f.field == listingEntry {
			count, nameBytes = count+1, nameBytes+len(find(f.bytes, statusName).bytes)
		}
	}
	if f.err != nil {
		return into, f.err
	}
	var names strings.Builder
	names.Grow(nameBytes)
	into = slices.Grow(into, count)
	for f := (fields{rest: page}); f.next(); {
		if f.field != listingEntry {
			continue
		}
		entry, err := decodeEntry(f.bytes, &names)
		if err != nil {
			return into, err
		}
		into = append(into, entry)
	}
	return into, nil
}

func decodeEntry(status []byte, names *strings.Builder) (entry reconcile.Entry, err error) {
	f := fields{rest: status}
	for f.next() {
		switch f.field {
		case statusType:
			entry.IsDir = f.number == typeDirectory
		case statusName:
			names.Write(f.bytes)
			entry.Name = names.String()[names.Len()-len(f.bytes):]
		case statusLength:
			entry.Size = int64(f.number)
		case statusModified:
			entry.Modified = time.UnixMilli(int64(f.number))
		case statusBlocks:
			entry.Open = find(f.bytes, blocksUnderConstruction).number != 0
		case statusFileID:
			entry.ID = f.number
		case statusErasurePolicy:
			entry.ErasureCoded = true
		}
	}
	// The listing of a file is the file itself, with no name.
	if entry.Name == "" {
		return entry, cmp.Or(f.err, errNotDirectory)
	}
	return entry, f.err
}
