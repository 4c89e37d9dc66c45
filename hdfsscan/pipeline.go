package hdfsscan

import (
	"context"
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
)

const (
	clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	// Version 9 of Hadoop RPC, service class 0, and the way to authenticate: none, or SASL (-33).
	plainPreamble, saslPreamble = "hrpc\x09\x00\x00", "hrpc\x09\x00\xdf"
	greetingCall, saslCall      = -3, -33
	// firstPipelinedCall keeps our call numbers apart from the library's, which count from 1.
	firstPipelinedCall = 1 << 30
)

// callAll sends reads together and then takes their answers, which come in any order. A body is valid only
// during answer. If the server asks us to try any of them again, that is the error of the whole.
func (c *client) callAll(ctx context.Context, method string, requests []message, answer func(i int, body []byte, err error)) error {
	const methodName, protocol, version = 1, 2, 3
	header := message{}.text(methodName, method).text(protocol, clientProtocol).number(version, 1)
	packets := make([][]byte, len(requests))
	for i, request := range requests {
		packets[i] = requestPacket(firstPipelinedCall+i, header, request)
	}
	return c.do(ctx, func(c *client) error {
		if err := c.wire.send(packets...); err != nil {
			return err
		}
		return c.takeAnswers(len(requests), answer)
	})
}

func (c *client) takeAnswers(count int, answer func(i int, body []byte, err error)) (again error) {
	answered := make([]bool, count)
	for range count {
		reply, err := c.wire.receive()
		e, isException := errors.AsType[*exception](err)
		if err != nil && (!isException || e.fatal) {
			return err
		}
		i := int(reply.call) - firstPipelinedCall
		if i < 0 || i >= count || answered[i] {
			return errMalformed
		}
		answered[i] = true
		if isException && e.fault() != pool.Answered {
			again = err // The other answers must still be read, to leave the connection usable.
		} else {
			answer(i, reply.body, err)
		}
	}
	return again
}

// requestPacket frames a request: its length, an RpcRequestHeaderProto, and the parts.
func requestPacket(call int, parts ...message) []byte {
	const kind, operation, callID, clientID = 1, 2, 3, 4
	const protocolBuffers, finalPacket = 2, 0
	// Only changes need a client's id, by which the server knows a repeat.
	header := message{}.number(kind, protocolBuffers).number(operation, finalPacket).
		number(callID, protowire.EncodeZigZag(int64(call))).bytes(clientID, nil)
	return frame(header, parts...)
}

// frame joins a header and the parts that follow it, each with its length, behind the length of them all.
func frame(header message, parts ...message) []byte {
	packet := protowire.AppendBytes(make([]byte, lengthBytes, 256), header)
	for _, part := range parts {
		packet = protowire.AppendBytes(packet, part)
	}
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-lengthBytes))
	return packet
}

// proxyGreeting opens a connection without Kerberos on which one user acts for another. The library's cannot say that.
func proxyGreeting(realUser, proxyUser string) []byte {
	const userInfo, protocol, effectiveField, realField = 2, 3, 1, 2
	users := message{}.text(effectiveField, proxyUser).text(realField, realUser)
	return append([]byte(plainPreamble), requestPacket(greetingCall, message{}.bytes(userInfo, users).text(protocol, clientProtocol))...)
}
