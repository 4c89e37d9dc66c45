package fileformat

import "encoding/binary"

// checkParquet judges a file by its last 8 bytes, which are the footer's length and the magic, and by its schema.
func checkParquet(f *source, columns []Column) *Fault {
	if f.size < MinSize {
		return badEnding(f, Parquet)
	}
	tail := f.tail(parquetTailBytes)
	ending := tail[len(tail)-8:]
	length, magic := int64(binary.LittleEndian.Uint32(ending)), string(ending[4:])
	start := f.size - 8 - length
	if magic != parquetMagic && magic != encryptedParquetMagic || length == 0 || start < int64(len(magic)) {
		return badEnding(f, Parquet)
	}
	if magic == encryptedParquetMagic {
		return nil
	}
	// The schema comes first, so the start of a large footer is enough.
	footer, err := parseFooter(f.read(start, min(length, schemaBytes)))
	switch {
	case err != nil && length > schemaBytes:
		return nil
	case err != nil:
		return &Fault{Corrupt: true, Why: "has a damaged footer"}
	case footer.rows == 0: // No engine decodes a column of such a file.
		return nil
	}
	return checkColumns(footer.schema, columns)
}
