package datafile

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// ORC returns a file whose column id has the Hive type int. It has one stripe, with no index and no compression.
// The numbers are the field numbers of orc_proto.proto.
func ORC(ids ...int32) []byte {
	const magic = "ORC"
	const kindInt, kindStruct, dataStream, direct, uncompressed, writerVersion = 3, 12, 1, 0, 0, 6
	var stripe, stripes []byte
	if len(ids) > 0 {
		values := literalRuns(ids)
		stream := nested(1, number(1, dataStream), number(2, 1), number(3, len(values)))
		encoding := nested(2, number(1, direct))
		stripeFooter := slices.Concat(stream, encoding, encoding, nested(3, []byte("UTC")))
		stripe = slices.Concat(values, stripeFooter)
		stripes = nested(3,
			number(1, len(magic)), number(2, 0), number(3, len(values)), number(4, len(stripeFooter)), number(5, len(ids)))
	}
	root := nested(4, number(1, kindStruct), nested(2, []byte{1}), nested(3, []byte("id")))
	column := nested(4, number(1, kindInt))
	statistics := nested(7, number(1, len(ids)))
	footer := slices.Concat(
		number(1, len(magic)), number(2, len(magic)+len(stripe)), stripes, root, column,
		number(6, len(ids)), statistics, statistics)
	postscript := slices.Concat(
		number(1, len(footer)), number(2, uncompressed), nested(4, []byte{0, 12}), number(6, writerVersion),
		nested(8000, []byte(magic)))
	return slices.Concat([]byte(magic), stripe, footer, postscript, []byte{byte(len(postscript))})
}

// literalRuns is ORC's first run-length encoding: the negated count of up to 128 values, and then those.
func literalRuns(ids []int32) []byte {
	var encoded []byte
	for run := range slices.Chunk(ids, 128) {
		encoded = append(encoded, byte(-len(run)))
		for _, id := range run {
			encoded = protowire.AppendVarint(encoded, protowire.EncodeZigZag(int64(id)))
		}
	}
	return encoded
}

func number(field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(value))
}

func nested(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}
