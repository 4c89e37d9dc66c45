package hdfsscan

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"strconv"
)

var (
	errDirectory    = errors.New("it is a directory")
	errEncrypted    = errors.New("it is in an encryption zone, and no key server is asked for its key")
	errErasureCoded = errors.New("it is erasure-coded, and only replicated files can be read")
	errStillOpen    = errors.New("a writer has it open, so its size is not known")
	errBlockMissing = errors.New("a block is missing or corrupt on every DataNode: run hdfs fsck on it")
)

// ReadRange implements reconcile.FileReader. On HDFS it takes one call to the NameNode, and one
// to a DataNode for each block. It refuses a file that is encrypted, erasure-coded or still open.
func (s *Storage) ReadRange(ctx context.Context, location string, offset int64, length int) ([]byte, int64, error) {
	if offset < 0 || length < 0 {
		return nil, 0, about("read", location, fs.ErrInvalid)
	}
	system, path, err := s.open(ctx, location)
	if err != nil {
		return nil, 0, about("read", location, err)
	}
	data, size, err := system.readRange(ctx, path, offset, length)
	return data, size, about("read", location, err)
}

// rangeBuffer has room for as much of a range as a file of that size holds.
func rangeBuffer(offset int64, length int, size int64) []byte {
	return make([]byte, max(0, min(int64(length), size-offset)))
}

func (c *cluster) readRange(ctx context.Context, name string, offset int64, length int) ([]byte, int64, error) {
	if err := c.dataNodes.cutOff(); err != nil {
		return nil, 0, err
	}
	file, err := c.locate(ctx, name, offset, length)
	if err != nil {
		return nil, 0, err
	}
	data := rangeBuffer(offset, length, file.size)
	unread := data
	for _, b := range file.blocks {
		start := offset - b.offset
		if len(unread) == 0 || start < 0 || start >= b.size {
			continue
		}
		count := min(int64(len(unread)), b.size-start)
		if err := c.readBlock(ctx, b, start, unread[:count]); err != nil {
			return nil, 0, err
		}
		offset, unread = offset+count, unread[count:]
	}
	if len(unread) > 0 {
		return nil, 0, errBlockMissing
	}
	return data, file.size, nil
}

// locate asks the NameNode for a file's size, and for the blocks that hold a range of it.
func (c *cluster) locate(ctx context.Context, name string, offset int64, length int) (locatedFile, error) {
	response, err := c.callForRead(ctx, "getBlockLocations", locateRequest(name, offset, length))
	if errors.Is(err, fs.ErrNotExist) {
		return locatedFile{}, c.whyNotFound(ctx, name)
	} else if err != nil {
		return locatedFile{}, err
	}
	return decodeLocatedFile(response)
}

func locateRequest(name string, offset int64, length int) message {
	const offsetField, lengthField = 2, 3
	return pathRequest(name).number(offsetField, uint64(offset)).number(lengthField, uint64(length))
}

// whyNotFound looks again, since getBlockLocations says the same of a directory, and a Router of a subcluster that is down.
func (c *cluster) whyNotFound(ctx context.Context, name string) error {
	entry, err := c.stat(ctx, name)
	switch {
	case err != nil:
		return err
	case entry.IsDir:
		return errDirectory
	}
	return errors.New("it was replaced while it was read: run again")
}

// callForRead is call, but other calls go on if it fails. It waits for a failover behind a Router.
func (c *cluster) callForRead(ctx context.Context, method string, request message) (response []byte, err error) {
	for {
		err = c.doWith(ctx, c.pool.ReadOptional, func(client *client) (err error) {
			response, err = client.ask(ctx, method, request)
			return err
		})
		if !errors.Is(err, errSubcluster) || !c.outage.await(ctx, c.dialer.timeout) {
			return response, err
		}
	}
}

type locatedFile struct {
	size   int64
	blocks []block
}

type block struct {
	offset, size int64
	// id and token are an ExtendedBlockProto and a TokenProto.
	id, token []byte
	// replicas are the nearest first. A block that is corrupt everywhere has none.
	replicas []replica
}

// replica is the DatanodeIDProto of a DataNode that holds a block.
type replica []byte

// Fields of LocatedBlocksProto, LocatedBlockProto, ExtendedBlockProto and DatanodeInfoProto, from Hadoop's hdfs.proto.
const (
	responseLocations = 1

	blocksFileLength, blocksBlock, blocksLastComplete, blocksEncryption, blocksErasurePolicy = 1, 2, 5, 6, 7

	blockID, blockOffset, blockReplica, blockCorrupt, blockToken = 1, 2, 3, 4, 5

	blockIDSize, replicaID = 4, 1
)

func decodeLocatedFile(response []byte) (locatedFile, error) {
	located := find(response, responseLocations).bytes
	size := find(located, blocksFileLength)
	file := locatedFile{size: int64(size.number)}
	f := fields{rest: located}
	for f.next() {
		switch {
		case f.field == blocksBlock:
			file.blocks = append(file.blocks, decodeBlock(f.bytes))
		case f.field == blocksUnderConstruction && f.number != 0:
			return locatedFile{}, errStillOpen
		case f.field == blocksEncryption:
			return locatedFile{}, errEncrypted
		case f.field == blocksErasurePolicy:
			return locatedFile{}, errErasureCoded
		}
	}
	if f.err != nil || size.field == 0 || file.size < 0 {
		return locatedFile{}, errMalformed
	}
	return file, nil
}

func decodeBlock(located []byte) (b block) {
	corrupt := false
	for f := (fields{rest: located}); f.next(); {
		switch f.field {
		case blockID:
			b.id, b.size = f.bytes, int64(find(f.bytes, blockIDSize).number)
		case blockOffset:
			b.offset = int64(f.number)
		case blockReplica:
			b.replicas = append(b.replicas, find(f.bytes, replicaID).bytes)
		case blockCorrupt:
			corrupt = f.number != 0
		case blockToken:
			b.token = f.bytes
		}
	}
	if corrupt {
		b.replicas = nil
	}
	return b
}

func (r replica) address(byName bool) string {
	const ipField, nameField, portField = 1, 2, 4
	host := find(r, ipField)
	if byName {
		host = find(r, nameField)
	}
	return net.JoinHostPort(string(host.bytes), strconv.FormatUint(find(r, portField).number, 10))
}
