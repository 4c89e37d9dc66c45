package reconcile

import (
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/domain/fileformat"
	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

// Descriptor is what a catalog keeps of a partition besides its name and location.
type Descriptor struct {
	Columns         []Column          `json:"columns,omitempty"`
	InputFormat     string            `json:"input_format,omitempty"`
	OutputFormat    string            `json:"output_format,omitempty"`
	Serde           string            `json:"serde,omitempty"`
	SerdeProperties map[string]string `json:"serde_properties,omitempty"`
	// StorageProperties are those of the storage descriptor, and Parameters the partition's own.
	StorageProperties map[string]string `json:"storage_properties,omitempty"`
	Parameters        map[string]string `json:"parameters,omitempty"`
	Compressed        bool              `json:"compressed,omitempty"`
	Subdirectories    bool              `json:"subdirectories,omitempty"`
	Buckets           int32             `json:"buckets,omitempty"`
	BucketedBy        []string          `json:"bucketed_by,omitempty"`
	SortedBy          []SortColumn      `json:"sorted_by,omitempty"`
}

// Column is a column of a partition's files.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// SortColumn is a column by which each bucket is sorted.
type SortColumn struct {
	Name       string `json:"name"`
	Descending bool   `json:"descending,omitempty"`
}

func (t Table) format() Descriptor {
	return Descriptor{InputFormat: t.InputFormat, Serde: t.Serde, SerdeProperties: t.SerdeProperties, Columns: t.Columns}
}

// readsLike reports whether files of one format give the same rows under the other.
func (d Descriptor) readsLike(other Descriptor) bool {
	kind := hive.FormatOfInput(d.InputFormat)
	if kind == fileformat.Parquet || kind == fileformat.ORC {
		return kind == hive.FormatOfInput(other.InputFormat)
	}
	return d.InputFormat == other.InputFormat && d.Serde == other.Serde && hive.SplitAlike(d.SerdeProperties, other.SerdeProperties)
}

func (d Descriptor) equalFormat(other Descriptor) bool {
	return d.readsLike(other) && slices.Equal(d.Columns, other.Columns)
}

// withoutPasswords is the Descriptor as a report may show it. A masked property would be restored as it stands, so it is left out.
func (d Descriptor) withoutPasswords() *Descriptor {
	for _, properties := range []*map[string]string{&d.SerdeProperties, &d.StorageProperties, &d.Parameters} {
		*properties = maps.Clone(*properties)
		maps.DeleteFunc(*properties, func(_, value string) bool { return location.HidePasswords(value) != value })
	}
	return &d
}
