package metastore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Address names the catalog by the servers that it is read from, whatever their order and whoever logs in.
// It holds no secret.
func (c *Catalog) Address() string { return c.address }

// addressOf must keep its form: what is stored under an address is lost when that changes.
func addressOf(service string, servers []string, namespace, catalog string) string {
	servers = strings.Split(strings.ToLower(strings.Join(servers, ",")), ",")
	slices.Sort(servers)
	hosts := strings.Join(slices.Compact(servers), ",")
	return fmt.Sprintf("%s %s%s catalog %s", service, hosts, namespace, cmp.Or(catalog, defaultCatalog))
}
