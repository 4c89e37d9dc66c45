package fileformat

import (
	"bytes"
	"math/bits"
)

const parquetMagic, encryptedParquetMagic, orcMagic = "PAR1", "PARE", "ORC"

// signatures say how the files of each format start. The magic alone proves nothing, since a row of text
// can start with ORCHID, or with Obj and Hive's delimiter \x01.
var signatures = []struct {
	format  Format
	magic   string
	confirm func(head []byte) bool
}{
	{Parquet, parquetMagic, isBinary},
	{Parquet, encryptedParquetMagic, isBinary},
	{ORC, orcMagic, isBinary},
	{"Avro", "Obj\x01", contains("\x16avro.schema")},
	{"a SequenceFile", "SEQ\x06", contains("org.apache.hadoop.")},
	{"an RCFile", "RCF\x01", contains("hive.io.rcfile.")},
}

// identify returns the format that a file's first bytes prove, or "".
func identify(head []byte) Format {
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.magic)) && s.confirm(head) {
			return s.format
		}
	}
	return ""
}

func contains(text string) func([]byte) bool {
	return func(head []byte) bool { return bytes.Contains(head, []byte(text)) }
}

// isBinary reports whether head has NUL and several other control characters that text has no use for.
// Any one of them, NUL too, could be a table's delimiter.
func isBinary(head []byte) bool {
	const nul = 1 << 0
	const usual = 1<<'\t' | 1<<'\n' | 1<<'\r' | 1<<'\x01' | 1<<'\x02' | 1<<'\x03'
	var controls uint32
	for _, b := range head {
		if b < ' ' {
			controls |= 1 << b
		}
	}
	return controls&nul != 0 && bits.OnesCount32(controls&^usual) >= 4
}
