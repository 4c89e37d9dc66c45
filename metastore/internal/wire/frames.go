package wire

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// Layer signs or encrypts each frame.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	Unwrap(token []byte) ([]byte, error)
}

// frames reads and writes messages with a length before each, as both the
// framed and the SASL transport do.
type frames struct {
	reader io.Reader
	limit  int
	// layer is nil if frames go unprotected.
	layer Layer
	// unread is what remains of an unprotected frame, which is never held whole.
	unread int
	// unwrapped is what remains of a protected one.
	unwrapped []byte
}

func (f *frames) frame(message []byte) ([]byte, error) {
	if f.layer != nil {
		var err error
		if message, err = f.layer.Wrap(message); err != nil {
			return nil, err
		}
	}
	return appendFrame(make([]byte, 0, 4+len(message)), message)
}

func appendFrame(out, payload []byte) ([]byte, error) {
	length := len(payload)
	if length > math.MaxInt32 {
		return nil, fmt.Errorf("a request of %d bytes does not fit a frame", length)
	}
	return append(binary.BigEndian.AppendUint32(out, uint32(length)), payload...), nil
}

func readFrameLength(reader io.Reader, limit int) (int, error) {
	var header [4]byte
	if _, err := io.ReadFull(reader, header[:]); err != nil {
		return 0, err
	}
	length := int64(binary.BigEndian.Uint32(header[:]))
	if length > math.MaxInt32 {
		return 0, fmt.Errorf("%w: its reply is not in frames", ErrMismatch)
	}
	if length > int64(limit) {
		return 0, TooLarge(limit)
	}
	return int(length), nil
}

func (f *frames) Read(p []byte) (int, error) {
	for f.unread == 0 && len(f.unwrapped) == 0 {
		if err := f.next(); err != nil {
			return 0, err
		}
	}
	if f.layer != nil {
		n := copy(p, f.unwrapped)
		if f.unwrapped = f.unwrapped[n:]; len(f.unwrapped) == 0 {
			f.unwrapped = nil // An idle connection must not keep a large reply alive.
		}
		return n, nil
	}
	n, err := f.reader.Read(p[:min(len(p), f.unread)])
	f.unread -= n
	return n, err
}

func (f *frames) next() error {
	length, err := readFrameLength(f.reader, f.limit)
	if err != nil {
		return err
	}
	if f.layer == nil {
		f.unread = length
		return nil
	}
	token, err := readBytes(f.reader, length)
	if err != nil {
		return err
	}
	message, err := f.layer.Unwrap(token)
	if err != nil {
		return fmt.Errorf("a protected frame failed its check: %w", err)
	}
	f.unwrapped = message
	return nil
}
