package settings

import (
	"fmt"
	"hash/fnv"
	"path"
	"strconv"
	"strings"
)

// Shard is one of Count disjoint sets of tables. The zero value holds every table.
type Shard struct {
	Index, Count uint32
}

// Holds reports whether "db.table" belongs to the shard.
func (s Shard) Holds(table string) bool {
	if s.Count == 0 {
		return true
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(strings.ToLower(table))) // a hash never fails
	return hash.Sum32()%s.Count == s.Index
}

func parseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(strings.TrimSpace(first), 10, 32)
	count, countErr := strconv.ParseUint(strings.TrimSpace(second), 10, 32)
	if indexErr != nil || countErr != nil || index >= count {
		return Shard{}, fmt.Errorf("%q is not a shard: write I/N with I from 0 to N-1, such as 0/4", text)
	}
	return Shard{Index: uint32(index), Count: uint32(count)}, nil
}

// IsGlob reports whether a pattern can match more than one name.
func IsGlob(pattern string) bool {
	return strings.ContainsAny(pattern, `*?[\`)
}

// parseTable also takes the `db`.`table` that is copied from SQL.
func parseTable(text string) (string, error) {
	pattern := strings.ToLower(strings.ReplaceAll(text, "`", ""))
	database, table, _ := strings.Cut(pattern, ".")
	if database == "" || table == "" || strings.ContainsAny(table, ". \t\r\n") || strings.ContainsAny(database, " \t\r\n") {
		return "", fmt.Errorf("%q is not a table: write db.table, or a glob such as 'db.*'", text)
	}
	for _, part := range []string{database, table} {
		if _, err := path.Match(part, ""); err != nil {
			return "", fmt.Errorf("%q is not a glob: use *, ? and [a-z], and close every bracket", text)
		}
	}
	return strings.ReplaceAll(pattern, "[!", "[^"), nil
}
