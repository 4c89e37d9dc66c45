package acceptance

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var wholeNumberKey = regexp.MustCompile(`(?i) (tinyint|smallint|int|integer|bigint)$`)

// PlainNumbers is the Adjust of a backend that registers hour=02 on an int key as hour=2.
// The cases state the result for a metastore before Hive 4, which keeps the padding.
func PlainNumbers(c *Case) {
	if slices.Contains(c.Args, "--literal-names") {
		return
	}
	added := make(map[string]string, len(c.Added))
	for name, location := range c.Added {
		added[plainName(c.Keys, name)] = cmp.Or(location, name)
	}
	c.Added = added
}

func plainName(keys []string, name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		key, value, _ := strings.Cut(level, "=")
		if number, err := strconv.ParseInt(value, 10, 64); err == nil && wholeNumberKey.MatchString(keys[i]) {
			levels[i] = key + "=" + strconv.FormatInt(number, 10)
		}
	}
	return strings.Join(levels, "/")
}
