package metastore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Addresses name the catalog at each server that it is read from, whatever their order and whoever logs in.
// They hold no secret.
func (c *Catalog) Addresses() []string { return slices.Clone(c.addresses) }

// addressesOf must keep their form: what is stored under an address is lost when that changes.
func addressesOf(service string, servers []string, namespace, catalog string) (addresses []string) {
	for _, server := range servers {
		address := fmt.Sprintf("%s %s%s catalog %s", service, strings.ToLower(server), namespace, cmp.Or(catalog, defaultCatalog))
		addresses = append(addresses, address)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
