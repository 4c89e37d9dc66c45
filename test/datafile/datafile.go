// Package datafile makes small Parquet and ORC files that real engines read. Each has one column, id.
package datafile

import "slices"

// Cut returns a file without its last third, as an upload that broke off leaves it.
func Cut(file []byte) []byte {
	return slices.Clone(file[:len(file)*2/3])
}
