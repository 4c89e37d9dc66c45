package partition

import (
	"regexp"
	"slices"
	"strings"
)

var projectedKey = regexp.MustCompile(`\$\{([^{}]+)\}`)

// Projected reads Athena's partition projection. path is the part of storage.location.template below the root,
// or "" if the table has none. It returns nil if the notation of --layout cannot say what the properties do.
func Projected(schema *Schema, properties map[string]string, path string) *Layout {
	property := func(key int, name string) string {
		return strings.TrimSpace(properties["projection."+schema.Keys[key]+"."+name])
	}
	if path == "" {
		path = strings.Join(collect(schema.Keys, func(key string) string { return key + "=${" + key + "}" }), "/")
	}
	var values []string
	forms, g, taken := make([]*form, len(schema.Keys)), make(guard, len(schema.Keys)), slices.Clone(schema.Keys)
	text := projectedKey.ReplaceAllStringFunc(strings.Trim(path, "/"), func(placeholder string) string {
		key, err := schema.index(projectedKey.FindStringSubmatch(placeholder)[1])
		if err != nil {
			return "{" // which no layout takes
		}
		switch strings.ToLower(property(key, "type")) {
		case "enum":
			listed := collect(strings.Split(property(key, "values"), ","), strings.TrimSpace)
			listed = collect(listed, func(value string) string { return schema.canonical(key, value) })
			g[key] = func(value string) bool { return slices.Contains(listed, value) }
		case "integer":
			g[key] = func(value string) bool { return isNumber(strings.TrimPrefix(value, "-")) }
		case "date":
			if forms[key] = formOfJava(property(key, "format")); forms[key] == nil {
				break
			}
			inPath, value := schema.projectDate(key, &forms[key], &taken)
			if g[key] = forms[key].fits; value != "" {
				values = append(values, schema.Keys[key]+"="+value)
				return inPath
			}
		}
		return "{" + schema.Keys[key] + "}"
	})
	l, err := NewLayout(schema, text, values)
	for key := range schema.Keys {
		if err != nil || forms[key] == nil && strings.Contains(property(key, "format"), "/") {
			return nil
		}
	}
	l.guard = g
	l.template.TimePattern, l.template.TimeFormat = schema.projectedTime(forms)
	return l
}

// projectDate returns the key's part of the layout and its --value, or "" where a directory has the value as it is.
// It changes the form to that of the values.
func (s *Schema) projectDate(key int, f **form, taken *[]string) (inPath, value string) {
	written, t := *f, s.types[key]
	if !t.isTime() && !strings.Contains(strings.Join(written.gaps, ""), "/") {
		return "", ""
	}
	var widths, names []string
	for field := range written.fields() {
		name, width := freeName(taken, fieldNames[field]), 0
		if field > 0 && written.gaps[field] == "" || field+1 < written.fields() && written.gaps[field+1] == "" {
			width = len(written.spell(exampleTime[field]))
		}
		widths, names = append(widths, withWidth(name, width)), append(names, withWidth(name, 0))
	}
	if t.isTime() {
		*f = s.usualForm(key, written.fields())
	}
	return written.join(widths), (*f).join(names[:min(len(names), (*f).fields())])
}

var exampleTime = []string{"2030", "11", "12", "13", "14", "15"}

// projectedTime also takes the keys that are named for a unit, which a projection has as integers.
func (s *Schema) projectedTime(forms []*form) (pattern, format string) {
	forms, example := slices.Clone(forms), make([]string, len(forms))
	for key, u := range s.unitsByName() {
		if forms[key] == nil {
			forms[key] = &form{first: u, gaps: []string{"", ""}}
		}
	}
	for key, f := range forms {
		if f != nil {
			example[key] = f.join(exampleTime[f.first:])
		}
	}
	return s.timeOf(forms, example)
}

// formOfJava returns nil unless the format has only numbers, in order from the year down.
func formOfJava(pattern string) *form {
	format, err := parseJavaFormat(pattern)
	if err != nil {
		return nil
	}
	f := &form{gaps: []string{""}, padded: true}
	for _, t := range format {
		switch {
		case t.literal != "":
			f.gaps[f.fields()] += t.literal
		case t.unit != unit(f.fields()) || t.unit > second || t.maxDigits == 0 || t.unit == year && t.maxDigits != 4:
			return nil
		default:
			f.gaps, f.padded = append(f.gaps, ""), f.padded && t.minDigits > 1
		}
	}
	if !f.fits(f.join(exampleTime)) {
		return nil
	}
	return f
}
