package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	bufferSize = 32 << 10
	// elementSize is the memory that generated code sets aside for each element
	// as soon as it reads a list's length.
	elementSize = 16
	// Strings in a list of at least packFrom share blocks of packSize bytes.
	packFrom = 64
	packSize = 16 << 10
)

// codec turns calls into bytes and replies into structs. As the protocol that
// replies are read through, it checks each length before anything is allocated.
type codec struct {
	thrift.TProtocol
	compact bool
	limit   int
	source  meter
	reader  *bufio.Reader
	packing bool
	pack    strings.Builder
}

func newCodec(compact bool, limit int) *codec {
	c := &codec{compact: compact, limit: limit}
	c.reader = bufio.NewReaderSize(&c.source, bufferSize)
	return c
}

func (c *codec) protocol(transport thrift.TTransport) thrift.TProtocol {
	config := &thrift.TConfiguration{MaxMessageSize: math.MaxInt32, TBinaryStrictRead: new(true)}
	if c.compact {
		return thrift.NewTCompactProtocolConf(transport, config)
	}
	return thrift.NewTBinaryProtocolConf(transport, config)
}

func (c *codec) encode(ctx context.Context, sequence int32, method string, args thrift.TStruct) ([]byte, error) {
	buffer := thrift.NewTMemoryBuffer()
	err := new(thrift.TStandardClient).Send(ctx, c.protocol(buffer), sequence, method, args)
	return buffer.Bytes(), err
}

func (c *codec) decode(ctx context.Context, reply io.Reader, sequence int32, method string, result thrift.TStruct) error {
	c.source = meter{reader: reply, limit: c.limit}
	c.reader.Reset(&c.source)
	c.TProtocol = c.protocol(&thrift.StreamTransport{Reader: c.reader})
	defer c.pack.Reset()
	// With a deadline in its context, Thrift spins on a read that has timed out.
	err := new(thrift.TStandardClient).Recv(context.WithoutCancel(ctx), c, sequence, method, result)
	if err != nil && c.source.err != nil && !isServerException(err) {
		return c.source.err // Thrift buries the cause under the path to the field.
	}
	return err
}

// reserve fails if size more bytes would take the reply over the limit.
func (c *codec) reserve(size uint64) error {
	if left := c.limit - c.source.count + c.reader.Buffered(); size > uint64(max(left, 0)) {
		c.source.err = TooLarge(c.limit)
		return c.source.err
	}
	return nil
}

func (c *codec) reserveElements(count int, err error) error {
	if err != nil {
		return err
	}
	return c.reserve(uint64(max(count, 0)) * elementSize)
}

func (c *codec) ReadListBegin(ctx context.Context) (thrift.TType, int, error) {
	element, size, err := c.TProtocol.ReadListBegin(ctx)
	c.packing = element == thrift.STRING && size >= packFrom
	return element, size, c.reserveElements(size, err)
}

func (c *codec) ReadListEnd(ctx context.Context) error {
	c.packing = false
	return c.TProtocol.ReadListEnd(ctx)
}

func (c *codec) ReadSetBegin(ctx context.Context) (thrift.TType, int, error) {
	element, size, err := c.TProtocol.ReadSetBegin(ctx)
	return element, size, c.reserveElements(size, err)
}

func (c *codec) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	key, value, size, err = c.TProtocol.ReadMapBegin(ctx)
	return key, value, size, c.reserveElements(4*size, err)
}

func (c *codec) Skip(ctx context.Context, kind thrift.TType) error {
	return thrift.SkipDefaultDepth(ctx, c, kind)
}

func (c *codec) readLength(ctx context.Context) (int, error) {
	var length uint64
	var err error
	if c.compact {
		length, err = binary.ReadUvarint(c.reader)
	} else {
		var signed int32
		signed, err = c.ReadI32(ctx)
		length = uint64(signed) // A negative length becomes one that is too large.
	}
	if err != nil {
		return 0, err
	}
	return int(length), c.reserve(length) // reserve has bounded it.
}

func (c *codec) ReadBinary(ctx context.Context) ([]byte, error) {
	length, err := c.readLength(ctx)
	if err != nil {
		return nil, err
	}
	return readBytes(c.reader, length)
}

// ReadString makes a million partition names cost thousands of allocations, not a million.
func (c *codec) ReadString(ctx context.Context) (string, error) {
	length, err := c.readLength(ctx)
	if err != nil {
		return "", err
	}
	if length > packSize {
		text, err := readBytes(c.reader, length)
		return string(text), err
	}
	text, err := c.reader.Peek(length)
	if err != nil {
		return "", err
	}
	_, _ = c.reader.Discard(length) // The bytes are buffered, and stay until the next read.
	if !c.packing {
		return string(text), nil
	}
	if c.pack.Cap()-c.pack.Len() < length {
		c.pack.Reset()
		c.pack.Grow(packSize)
	}
	c.pack.Write(text)
	return c.pack.String()[c.pack.Len()-length:], nil
}

// readBytes allocates as the bytes arrive, so a false length costs little.
func readBytes(reader io.Reader, length int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, int64(length)))
	if err == nil && len(data) < length {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

// meter counts a reply's bytes and remembers why reading it stopped.
type meter struct {
	reader       io.Reader
	count, limit int
	err          error
}

func (m *meter) Read(p []byte) (int, error) {
	if m.count >= m.limit {
		m.err = TooLarge(m.limit)
		return 0, m.err
	}
	n, err := m.reader.Read(p[:min(len(p), m.limit-m.count)])
	m.count += n
	if n == 0 {
		m.err = err
	}
	return n, err
}
