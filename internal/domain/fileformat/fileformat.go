// Package fileformat tells from the ends of a data file whether a table's queries could read it.
// What is in doubt passes.
package fileformat

import (
	"bytes"
	"cmp"
	"io"
)

// Format is how a file stores its rows.
type Format string

const (
	Parquet Format = "Parquet"
	ORC     Format = "ORC"
	Text    Format = "text"
)

// Column is a table's column, with its Hive type.
type Column struct{ Name, Type string }

// Fault is why a table's queries cannot read a file.
type Fault struct {
	// Corrupt means that the file is of the table's format, and not whole.
	// Otherwise it is of another format, or has a column of the wrong type.
	Corrupt bool
	// Why follows the file's name in a message, as "is cut off" does.
	Why string
}

const (
	// MaxBytes is the most that Check reads of one file.
	MaxBytes = parquetTailBytes + schemaBytes
	// MinSize is a size that every whole Parquet or ORC file reaches.
	MinSize = 12

	headBytes        = 1 << 10
	orcTailBytes     = 1 << 10
	parquetTailBytes = 16 << 10
	schemaBytes      = 64 << 10
)

// Check returns nil for a sound file, and for an empty one. Its error is only that of reading.
// It reads an ordinary file once, and none more than three times.
func Check(file io.ReaderAt, size int64, format Format, columns []Column) (*Fault, error) {
	if size <= 0 {
		return nil, nil
	}
	f := &source{file: file, size: size}
	var fault *Fault
	switch format {
	case Parquet:
		fault = checkParquet(f, columns)
	case ORC:
		fault = checkORC(f)
	case Text:
		fault = checkText(f)
	}
	if f.err != nil {
		return nil, f.err
	}
	return fault, nil
}

func checkText(f *source) *Fault {
	head := f.head()
	if found := identify(head); found != "" {
		return &Fault{Why: "is " + string(found)}
	}
	// With no index and no compression, an ORC file can start with a column of plain strings.
	if bytes.HasPrefix(head, []byte(orcMagic)) && checkORC(f) == nil {
		return &Fault{Why: "is ORC"}
	}
	return nil
}

// badEnding returns the fault of a file that does not end as its table's format does.
func badEnding(f *source, format Format) *Fault {
	head := f.head()
	for _, s := range signatures {
		shared := min(len(head), len(s.magic))
		if s.format == format && string(head[:shared]) == s.magic[:shared] {
			return &Fault{Corrupt: true, Why: "is cut off"}
		}
	}
	if found := identify(head); found != "" {
		return &Fault{Why: "is " + string(found)}
	}
	return &Fault{Why: "is not " + string(format)}
}

// source reads ranges of a file, and keeps the last one, which for a small file is all of it.
// Once a read has failed, it holds that error and every range is zeros.
type source struct {
	file io.ReaderAt
	size int64
	err  error

	last   []byte
	lastAt int64
}

func (f *source) head() []byte { return f.read(0, min(headBytes, f.size)) }

func (f *source) tail(length int64) []byte {
	length = min(length, f.size)
	return f.read(f.size-length, length)
}

func (f *source) read(offset, length int64) []byte {
	if start := offset - f.lastAt; start >= 0 && start+length <= int64(len(f.last)) {
		return f.last[start : start+length]
	}
	f.last, f.lastAt = make([]byte, length), offset
	if f.err != nil {
		return f.last
	}
	// A read that reaches the end of the file may return io.EOF with all its bytes.
	if n, err := f.file.ReadAt(f.last, offset); n < len(f.last) {
		f.err = cmp.Or(err, io.ErrUnexpectedEOF)
		clear(f.last)
	}
	return f.last
}
