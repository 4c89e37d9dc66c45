package datafile

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// Parquet returns a file whose column id has the Hive type int.
func Parquet(ids ...int32) []byte {
	var values []byte
	for _, id := range ids {
		values = binary.LittleEndian.AppendUint32(values, uint32(id))
	}
	const typeInt32 int32 = 1
	return parquet(fields{1: typeInt32, 3: required, 4: "id"}, len(ids), values)
}

// ParquetText returns a file whose column id holds strings.
func ParquetText(ids ...string) []byte {
	var values []byte
	for _, id := range ids {
		values = append(binary.LittleEndian.AppendUint32(values, uint32(len(id))), id...)
	}
	const typeByteArray, utf8 int32 = 6, 0
	return parquet(fields{1: typeByteArray, 3: required, 4: "id", 6: utf8}, len(ids), values)
}

const required, dataPage, plain, rle, uncompressed int32 = 0, 0, 0, 3, 0

// parquet puts the values in one page of one row group. The numbers are the field ids of parquet.thrift.
func parquet(column fields, rows int, values []byte) []byte {
	const magic = "PAR1"
	var page []byte
	var rowGroups []any
	if rows > 0 {
		dataHeader := fields{1: int32(rows), 2: plain, 3: rle, 4: rle}
		pageHeader := fields{1: dataPage, 2: int32(len(values)), 3: int32(len(values)), 5: dataHeader}
		page = append(pageHeader.encode(), values...)
		offset, size := int64(len(magic)), int64(len(page))
		metadata := fields{
			1: column[1], 2: []any{plain}, 3: []any{"id"}, 4: uncompressed, 5: int64(rows), 6: size, 7: size, 9: offset,
		}
		chunk := fields{2: offset, 3: metadata}
		rowGroups = []any{fields{1: []any{chunk}, 2: size, 3: int64(rows)}}
	}
	root := fields{4: "schema", 5: int32(1)}
	footer := fields{1: int32(1), 2: []any{root, column}, 3: int64(rows), 4: rowGroups, 6: createdBy}.encode()
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
	return slices.Concat([]byte(magic), page, footer, length, []byte(magic))
}

// createdBy has the form that parquet-java parses. It logs a stack trace for any other.
const createdBy = "datafile version 1.0.0 (build 0)"

// fields is a Thrift struct, by field id. A value is an int32, an int64, a string, fields, or a list of one of those.
type fields map[int16]any

func (f fields) encode() []byte {
	buffer := thrift.NewTMemoryBuffer()
	write(thrift.NewTCompactProtocolConf(buffer, nil), f)
	return buffer.Bytes()
}

// write drops the errors of out, which writes to memory.
func write(out thrift.TProtocol, value any) {
	ctx := context.Background()
	switch value := value.(type) {
	case int32:
		_ = out.WriteI32(ctx, value)
	case int64:
		_ = out.WriteI64(ctx, value)
	case string:
		_ = out.WriteString(ctx, value)
	case []any:
		itemType := thrift.TType(thrift.STRUCT)
		if len(value) > 0 {
			itemType = typeOf(value[0])
		}
		_ = out.WriteListBegin(ctx, itemType, len(value))
		for _, item := range value {
			write(out, item)
		}
	case fields:
		_ = out.WriteStructBegin(ctx, "")
		for _, id := range slices.Sorted(maps.Keys(value)) {
			_ = out.WriteFieldBegin(ctx, "", typeOf(value[id]), id)
			write(out, value[id])
		}
		_ = out.WriteFieldStop(ctx)
		_ = out.WriteStructEnd(ctx)
	}
}

func typeOf(value any) thrift.TType {
	switch value.(type) {
	case int32:
		return thrift.I32
	case int64:
		return thrift.I64
	case string:
		return thrift.STRING
	case []any:
		return thrift.LIST
	}
	return thrift.STRUCT
}
