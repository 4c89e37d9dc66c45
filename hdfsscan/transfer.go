package hdfsscan

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

// blockRead is a read from one replica of a block.
type blockRead struct {
	block    block
	replica  replica
	offset   int64
	security *transferSecurity
}

// peer is a connection to a DataNode, for one caller at a time.
type peer struct {
	socket net.Conn
	// protected is the socket under the protection that was agreed. It is nil until a read has succeeded.
	protected net.Conn
}

// transfer fills data from the DataNode at an address.
func (c *cluster) transfer(ctx context.Context, address string, read blockRead, data []byte) error {
	if p := c.peers.take(address); p != nil {
		// The DataNode may have closed it in the meantime.
		if err := c.transferOn(ctx, address, p, read, data); err == nil || isUnreachable(err) {
			return err
		}
	}
	connecting, cancel := context.WithTimeout(ctx, min(c.dialer.timeout, dataNodeConnectTimeout))
	defer cancel()
	socket, err := c.dialer.connect(connecting, "tcp", address)
	if err != nil {
		return unreachable{errors.New(reason(err))}
	}
	return c.transferOn(ctx, address, &peer{socket: &bufferedConn{socket, bufio.NewReader(socket)}}, read, data)
}

// transferOn then keeps the peer or closes it.
func (c *cluster) transferOn(ctx context.Context, address string, p *peer, read blockRead, data []byte) error {
	// The library clears a connection's deadline, so a time-out has to close it.
	ctx, cancel := context.WithTimeout(ctx, min(c.dialer.timeout, dataNodeReadTimeout))
	defer cancel()
	stop := context.AfterFunc(ctx, p.close)
	err := p.read(read, data)
	if !stop() {
		return unreachable{errors.New(reason(ctx.Err()))}
	}
	if err == nil && p.protected != nil {
		c.peers.put(address, p)
	} else {
		p.close()
	}
	return explainTransfer(err)
}

func (p *peer) close() { _ = p.socket.Close() }

// read leaves the handshake, the request and the checksums to the library.
func (p *peer) read(read blockRead, data []byte) error {
	conn, security := p.socket, read.security
	if p.protected != nil {
		conn, security = p.protected, &transferSecurity{}
	}
	library, err := hdfs.NewClient(hdfs.ClientOptions{
		Addresses:        []string{"replay"},
		User:             "replay",
		NamenodeDialFunc: dialOnce(newReplay(read, len(data), security.key)),
		DatanodeDialFunc: dialOnce(conn),

		DataTransferProtection:             security.protection,
		SkipSaslForPrivilegedDatanodePorts: security.key == nil,
	})
	if err != nil {
		return err
	}
	defer func() { _ = library.Close() }()
	file, err := library.Open("/block")
	if err != nil {
		return err
	}
	if _, err := file.ReadAt(data, read.offset); err != nil {
		return err
	}
	p.protected = finishRead(file)
	return nil
}

// finishRead readies the file's connection for another read, or returns nil. The library would close it, and
// a new one costs the DataNode a thread and perhaps a handshake, far more than the read itself.
func finishRead(file *hdfs.FileReader) net.Conn {
	const status, checksumOK = 1, 6 // ClientReadStatusProto
	conn, hasConn := unexported[net.Conn](file, "blockReader", "conn")
	stream, hasStream := unexported[io.Reader](file, "blockReader", "stream")
	if !hasConn || !hasStream {
		return nil
	}
	if _, err := io.Copy(io.Discard, stream); err != nil {
		return nil
	}
	if _, err := conn.Write(protowire.AppendBytes(nil, message{}.number(status, checksumOK))); err != nil {
		return nil
	}
	return conn
}

func explainTransfer(err error) error {
	if err == nil {
		return nil
	}
	text, _, _ := strings.Cut(err.Error(), "\n")
	switch {
	case strings.Contains(text, "invalid checksum"):
		return errors.New("its replica fails the checksum: run hdfs fsck on the file")
	case strings.Contains(text, "opReadBlock"):
		return fmt.Errorf("%s: run hdfs fsck on the file", text)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed):
		text = "it closed the connection"
	}
	return fmt.Errorf("%s: check that dfs.data.transfer.protection is the same as on the DataNode", text)
}

// bufferedConn saves a system call for each of the library's small reads.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.in.Read(p) }
