package partition

import "strings"

// IsPadded reports whether the value is a whole number with zeros in front, on a key of such a type.
func (s *Schema) IsPadded(key int, value string) bool {
	return s.types[key].kind == kindInteger && len(value) > 1 && value[0] == '0' && strings.Trim(value, "0123456789") == ""
}
