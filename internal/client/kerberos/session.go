package kerberos

import (
	"bytes"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A wrap token's header (RFC 4121, 4.2.6.2): id (2 bytes), flags, filler, extra count (2), rotation (2), sequence (8).
const (
	headerSize   = 16
	flagAcceptor = 1
	flagSealed   = 2
)

// side is what tells one end's tokens from the other's.
type side struct {
	flag  byte
	usage uint32
}

var (
	initiator = side{0, keyusage.GSSAPI_INITIATOR_SEAL}
	acceptor  = side{flagAcceptor, keyusage.GSSAPI_ACCEPTOR_SEAL}

	errDamaged  = errors.New("kerberos: a message from the server is damaged or forged")
	errSequence = errors.New("kerberos: a message from the server is repeated or out of order")
	errNotAsSet = errors.New("kerberos: a message from the server lacks the agreed protection")
)

// session signs and seals the messages of one connection.
type session struct {
	cipher     etype.EType
	key        []byte
	self, peer side
	sent       uint64
	expected   uint64
	heard      bool
}

func newSession(key types.EncryptionKey, sequence uint64, self side) (*session, error) {
	cipher, err := newCipher(key.KeyType)
	s := &session{cipher: cipher, key: key.KeyValue, self: self, peer: acceptor, sent: sequence}
	if self == acceptor {
		s.peer = initiator
	}
	return s, err
}

// header has zero for both counts, which is how it is signed.
func header(from side, sealed bool, sequence uint64) []byte {
	flags := from.flag
	if sealed {
		flags |= flagSealed
	}
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, 0, 0, 0, 0}, sequence)
}

func (s *session) wrap(message []byte, seal bool) ([]byte, error) {
	head := header(s.self, seal, s.sent)
	s.sent++
	if seal {
		_, sealed, err := s.cipher.EncryptMessage(s.key, slices.Concat(message, head), s.self.usage)
		return append(head, sealed...), err
	}
	sum, err := s.cipher.GetChecksumHash(s.key, slices.Concat(message, head), s.self.usage)
	binary.BigEndian.PutUint16(head[4:], uint16(len(sum)))
	return slices.Concat(head, message, sum), err
}

func (s *session) unwrap(token []byte, sealed bool) ([]byte, error) {
	if len(token) <= headerSize {
		return nil, errDamaged
	}
	if (token[2]&flagSealed != 0) != sealed {
		return nil, errNotAsSet
	}
	sequence := binary.BigEndian.Uint64(token[8:])
	head := header(s.peer, sealed, sequence)
	if !bytes.Equal(token[:4], head[:4]) {
		return nil, errDamaged
	}
	extra, body := int(binary.BigEndian.Uint16(token[4:])), token[headerSize:]
	if rotation := int(binary.BigEndian.Uint16(token[6:])) % len(body); rotation != 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	open := s.verify
	if sealed {
		open = s.decrypt
	}
	message, ok := open(head, body, extra)
	if !ok {
		return nil, errDamaged
	}
	// Servers differ in where they start to count; the key is new, so any start is safe.
	if s.heard && sequence != s.expected {
		return nil, errSequence
	}
	s.heard, s.expected = true, sequence+1
	return message, nil
}

func (s *session) verify(head, body []byte, sumSize int) ([]byte, bool) {
	if sumSize > len(body) {
		return nil, false
	}
	message, sum := body[:len(body)-sumSize], body[len(body)-sumSize:]
	want, err := s.cipher.GetChecksumHash(s.key, slices.Concat(message, head), s.peer.usage)
	return message, err == nil && hmac.Equal(sum, want)
}

func (s *session) decrypt(head, body []byte, padding int) ([]byte, bool) {
	if len(body) < s.cipher.GetConfounderByteSize()+padding+headerSize+s.cipher.GetHMACBitLength()/8 {
		return nil, false
	}
	plain, err := s.cipher.DecryptMessage(s.key, body, s.peer.usage)
	binary.BigEndian.PutUint16(head[4:], uint16(padding))
	if err != nil || !bytes.HasSuffix(plain, head) {
		return nil, false
	}
	return plain[:len(plain)-headerSize-padding], true
}
