package hdfsscan

import (
	"cmp"
	"io/fs"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Fields of GetListingResponseProto, DirectoryListingProto and HdfsFileStatusProto, from Hadoop's hdfs.proto.
const (
	responseListing = 1

	listingEntry, listingRemaining = 1, 2

	statusType, statusName, statusLength, statusModified, statusFileID, statusErasurePolicy = 1, 2, 3, 7, 13, 17

	typeDirectory = 1
)

// decodeListing appends one page of a listing, and reports whether more follow.
// The page's names share one allocation; generated code would make a dozen for each entry.
func decodeListing(response []byte, into []reconcile.Entry) (_ []reconcile.Entry, more bool, err error) {
	if len(response) == 0 {
		return into, false, fs.ErrNotExist
	}
	page := find(response, responseListing).bytes
	count, nameBytes, remaining := measure(page)
	if remaining < 0 || remaining > 0 && count == 0 {
		return into, false, errMalformed
	}
	var names strings.Builder
	names.Grow(nameBytes)
	for f := (fields{rest: page}); f.next(); {
		if f.field != listingEntry {
			continue
		}
		entry, err := decodeEntry(f.bytes, &names)
		if err != nil {
			return into, false, err
		}
		into = append(into, entry)
	}
	return into, remaining > 0, nil
}

// measure returns a negative remainder for a page that is damaged or lacks one.
func measure(page []byte) (count, nameBytes int, remaining int64) {
	remaining = -1
	f := fields{rest: page}
	for f.next() {
		switch f.field {
		case listingEntry:
			name := find(f.bytes, statusName).bytes
			count, nameBytes = count+1, nameBytes+len(name)
		case listingRemaining:
			remaining = int64(f.number)
		}
	}
	if f.err != nil {
		remaining = -1
	}
	return count, nameBytes, remaining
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
