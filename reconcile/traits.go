package reconcile

import (
	"context"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
)

// traits spells out the short forms.
func (t Table) traits() CatalogTraits {
	traits := t.Traits
	if t.ReadsBySQL {
		traits.DearLookups, traits.BlindToSpelling = true, true
	}
	if t.ChangesBySQL {
		traits.BlindToSpelling, traits.OneWriteAtATime = true, true
		traits.DropDeletesData = traits.DropDeletesData || hive.DropDeletesData(t.Type, t.Properties)
	}
	return traits
}

func (r *run) storageTraits(location string) StorageTraits {
	if teller, able := r.storage.(TraitsTeller); able {
		return teller.Traits(location)
	}
	return StorageTraits{}
}

type walkFunc func(ctx context.Context, directories []string, visit Visitor) error

// contentsWalk is the storage's best way to read whole directories.
func contentsWalk(storage Storage) walkFunc {
	if walker, able := storage.(ContentsWalker); able {
		return walker.WalkContents
	}
	return storage.Walk
}

// declinedDrops returns why the catalog would decline each of the drops that it would.
func (r *run) declinedDrops(ctx context.Context, names []string) (map[string]string, error) {
	checker, able := r.catalog.(DropChecker)
	if !able || len(names) == 0 {
		return nil, nil
	}
	return checker.CheckDrops(ctx, r.table, names)
}
