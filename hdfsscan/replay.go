package hdfsscan

import (
	"bytes"
	"net"

	"google.golang.org/protobuf/encoding/protowire"
)

// replay is the NameNode that the library talks to while it reads a block. It answers from memory, because the library
// would make two real calls for each file, ask a key server, and have the DataNode send all the rest of the block.
type replay struct {
	net.Conn // nil: with no time-outs set, the library only reads, writes and closes
	answers  map[string]message
	unread   bytes.Buffer
}

// noEncryption is a reply to getServerDefaults with only its required fields. The library asks when it is given no protection.
var noEncryption = message{}.bytes(1, message{}.number(1, 0).number(2, 0).number(3, 0).number(4, 0).number(5, 0))

// newReplay describes a file of one block, which has one replica and ends where the read does.
// The key is the NameNode's reply to getDataEncryptionKey, or nil.
func newReplay(r blockRead, length int, key message) *replay {
	const result, typeFile = 1, 2
	const statusPermission, statusGroup, statusAccessed, permissionBits = 4, 6, 8, 1
	size := uint64(r.offset) + uint64(length)
	status := message{}.number(statusType, typeFile).text(statusName, "").number(statusLength, size).
		bytes(statusPermission, message{}.number(permissionBits, 0)).text(statusOwner, "").text(statusGroup, "").
		number(statusModified, 0).number(statusAccessed, 0)
	id := message(bytes.Clone(r.block.id)).number(blockIDSize, size) // Of two values of a field, the last counts.
	only := message{}.bytes(blockID, id).number(blockOffset, 0).
		bytes(blockReplica, message{}.bytes(replicaID, r.replica)).flag(blockCorrupt, false).bytes(blockToken, r.block.token)
	located := message{}.number(blocksFileLength, size).bytes(blocksBlock, only).
		flag(blocksUnderConstruction, false).flag(blocksLastComplete, true)
	return &replay{answers: map[string]message{
		"getFileInfo":          message{}.bytes(result, status),
		"getBlockLocations":    message{}.bytes(responseLocations, located),
		"getServerDefaults":    noEncryption,
		"getDataEncryptionKey": key,
	}}
}

// Write takes one whole request, and gives an empty answer to a call that it does not know.
func (r *replay) Write(packet []byte) (int, error) {
	const requestCall, requestMethod, replyCall, replyStatus, success = 3, 1, 1, 2, 0
	if string(packet) == plainPreamble {
		return len(packet), nil
	}
	header, n := protowire.ConsumeBytes(packet[lengthBytes:])
	if n < 0 {
		return 0, errMalformed
	}
	if call := protowire.DecodeZigZag(find(header, requestCall).number); call != greetingCall {
		request, _ := protowire.ConsumeBytes(packet[lengthBytes+n:])
		answer := r.answers[string(find(request, requestMethod).bytes)]
		r.unread.Write(frame(message{}.number(replyCall, uint64(call)).number(replyStatus, success), answer))
	}
	return len(packet), nil
}

func (r *replay) Read(p []byte) (int, error) { return r.unread.Read(p) }

func (*replay) Close() error { return nil }
