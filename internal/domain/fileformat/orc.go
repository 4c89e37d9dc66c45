package fileformat

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of ORC's PostScript.
const (
	orcFooterLength   = 1
	orcCompression    = 2
	orcBlockSize      = 3
	orcVersion        = 4
	orcMetadataLength = 5
	orcMagicField     = 8000
)

// checkORC judges a file by its postscript, whose length is the file's last byte.
func checkORC(f *source) *Fault {
	if f.size < MinSize {
		return badEnding(f, ORC)
	}
	tail := f.tail(orcTailBytes)
	end := len(tail) - 1
	length := int(tail[end])
	room := f.size - int64(len(orcMagic)+length+1)
	if room < 0 {
		return badEnding(f, ORC)
	}
	script, ok := parsePostscript(tail[end-length : end])
	if !ok || !script.fits(uint64(room)) {
		return badEnding(f, ORC)
	}
	if script.hasMagic || script.isOldest() && bytes.HasPrefix(f.head(), []byte(orcMagic)) {
		return nil
	}
	return badEnding(f, ORC)
}

type postscript struct {
	numbers  map[protowire.Number]uint64
	hasMagic bool
	hasOther bool // a field that is no number, version or magic
}

func parsePostscript(data []byte) (postscript, bool) {
	script := postscript{numbers: map[protowire.Number]uint64{}}
	for len(data) > 0 {
		field, wireType, length := protowire.ConsumeField(data)
		if length < 0 {
			return script, false
		}
		_, _, tagLength := protowire.ConsumeTag(data)
		value := data[tagLength:length]
		switch {
		case wireType == protowire.VarintType:
			script.numbers[field], _ = protowire.ConsumeVarint(value)
		case wireType == protowire.BytesType && field == orcMagicField:
			magic, _ := protowire.ConsumeBytes(value)
			script.hasMagic = string(magic) == orcMagic
		case field != orcVersion:
			script.hasOther = true
		}
		data = data[length:]
	}
	return script, true
}

// fits reports whether the footer and the metadata lie within so many bytes.
func (p postscript) fits(room uint64) bool {
	footer, metadata := p.numbers[orcFooterLength], p.numbers[orcMetadataLength]
	return footer > 0 && footer <= room && metadata <= room-footer
}

// isOldest reports whether this is a postscript of Hive 0.11, which has no magic.
// It is strict, since a file that is cut off can end in another protobuf message.
func (p postscript) isOldest() bool {
	const none, lzo, shortestFooter = 0, 3, 8
	compression, stated := p.numbers[orcCompression]
	if !stated || p.hasOther {
		return false
	}
	if compression == none {
		return p.numbers[orcFooterLength] >= shortestFooter && len(p.numbers) == 2
	}
	return compression <= lzo && p.numbers[orcBlockSize] > 0 && len(p.numbers) == 3
}
