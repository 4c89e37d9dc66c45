package flinkddl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxTypeDepth                = 64
	maxHiveChar, maxHiveVarchar = 255, 65535
)

var (
	typeToken  = regexp.MustCompile("`(?:[^`]|``)*`|'(?:[^']|'')*'|\\*\\w+\\*|\\w+|\\S")
	typeSuffix = regexp.MustCompile(`(?i)^(NOT|NULL|\*ROWTIME\*|\*PROCTIME\*)$`)
	// hiveFieldName is what the metastore accepts inside a type.
	hiveFieldName = regexp.MustCompile(`^\w+$`)
	errBadType    = errors.New("the type cannot be read")

	plainTypes = map[string]string{
		"BOOLEAN": "boolean", "TINYINT": "tinyint", "SMALLINT": "smallint", "INT": "int", "INTEGER": "int", "BIGINT": "bigint",
		"FLOAT": "float", "DOUBLE": "double", "DATE": "date", "TIMESTAMP": "timestamp", "STRING": "string",
		"BYTES": "binary", "BINARY": "binary", "VARBINARY": "binary",
	}
)

// hiveType turns a type as Flink stores it into Hive's, or says which part has no equivalent.
func hiveType(dataType string) (string, error) {
	p := &typeParser{tokens: typeToken.FindAllString(dataType, -1)}
	converted, err := p.dataType(0)
	if err == nil && len(p.tokens) > 0 {
		return "", errBadType
	}
	return converted, err
}

type typeParser struct{ tokens []string }

func (p *typeParser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

// accept takes the words if they come next.
func (p *typeParser) accept(words ...string) bool {
	if len(p.tokens) < len(words) || !slices.EqualFunc(words, p.tokens[:len(words)], strings.EqualFold) {
		return false
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *typeParser) dataType(depth int) (converted string, err error) {
	switch name := strings.ToUpper(p.next()); {
	case depth > maxTypeDepth || !hiveFieldName.MatchString(name):
		err = errBadType
	case name == "ARRAY" || name == "MAP" || name == "ROW":
		converted, err = p.nested(name, depth+1)
	default:
		converted, err = p.scalar(name)
	}
	// Hive has no use for nullability and time attributes.
	for len(p.tokens) > 0 && typeSuffix.MatchString(p.tokens[0]) {
		p.next()
	}
	return converted, err
}

func (p *typeParser) scalar(name string) (string, error) {
	plain, isPlain := plainTypes[name]
	if !isPlain && !slices.Contains([]string{"CHAR", "VARCHAR", "DECIMAL", "DEC", "NUMERIC"}, name) {
		return "", fmt.Errorf("%s has no Hive type", name)
	}
	sizes, err := p.sizes()
	if p.accept("WITH") {
		return "", errors.New("a timestamp with a time zone has no Hive type")
	}
	_ = p.accept("WITHOUT", "TIME", "ZONE") || p.accept("PRECISION")
	switch {
	case isPlain || err != nil:
		return plain, err
	case name == "CHAR" || name == "VARCHAR":
		length := append(sizes, 1)[0]
		if length < 1 || length > maxHiveVarchar || name == "CHAR" && length > maxHiveChar {
			return "string", nil
		}
		return fmt.Sprintf("%s(%d)", strings.ToLower(name), length), nil
	case len(sizes) == 0:
		return "decimal(10,0)", nil
	default:
		return fmt.Sprintf("decimal(%d,%d)", sizes[0], append(sizes, 0)[1]), nil
	}
}

func (p *typeParser) sizes() (sizes []int, err error) {
	if !p.accept("(") {
		return nil, nil
	}
	for more := true; more; more = p.accept(",") {
		size, err := strconv.Atoi(p.next())
		if err != nil {
			return nil, errBadType
		}
		sizes = append(sizes, size)
	}
	if !p.accept(")") {
		return nil, errBadType
	}
	return sizes, nil
}

func (p *typeParser) nested(name string, depth int) (string, error) {
	closing := map[string]string{"<": ">", "(": ")"}[p.next()]
	member := p.dataType
	if name == "ROW" {
		member = p.field
	}
	var members []string
	for more := true; more; more = p.accept(",") {
		converted, err := member(depth)
		if err != nil {
			return "", err
		}
		members = append(members, converted)
	}
	switch {
	case !p.accept(closing), name == "ARRAY" && len(members) != 1, name == "MAP" && len(members) != 2:
		return "", errBadType
	case name == "MAP" && strings.Contains(members[0], "<"):
		return "", errors.New("the key of a Hive map cannot be a nested type")
	case name == "ROW":
		name = "STRUCT"
	}
	return strings.ToLower(name) + "<" + strings.Join(members, ",") + ">", nil
}

// field leaves out the field's comment, which the metastore does not keep.
func (p *typeParser) field(depth int) (string, error) {
	name := strings.Trim(p.next(), "`")
	converted, err := p.dataType(depth)
	if err != nil {
		return "", err
	}
	if !hiveFieldName.MatchString(name) {
		return "", fmt.Errorf("a field of a Hive struct cannot be named %q", name)
	}
	if len(p.tokens) > 0 && strings.HasPrefix(p.tokens[0], "'") {
		p.next()
	}
	return "`" + name + "`:" + converted, nil
}
