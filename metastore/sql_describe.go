package metastore

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// The headings in DESCRIBE FORMATTED.
const (
	keySection       = "# Partition Information"
	tableSection     = "# Detailed Table Information"
	partitionSection = "# Detailed Partition Information"
	storageSection   = "# Storage Information"
)

// hivePadding is the width to which Hive fills a cell with blanks.
const hivePadding = 20

// description is the result of DESCRIBE FORMATTED, which is laid out for people.
type description struct {
	columns []reconcile.Column
	keys    []reconcile.Key
	// fields holds each section's values by label.
	fields map[string]map[string]string
	// lists holds Hive's indented lists of pairs by label.
	lists map[string]map[string]string
	// damaged says that a tab or line break in a location has broken up its row.
	damaged bool
}

func parseDescription(rows [][]string) *description {
	d := &description{fields: map[string]map[string]string{}, lists: map[string]map[string]string{}}
	var section, last string
	for i, row := range rows {
		var cells [3]string
		copy(cells[:], row)
		label, dataType := strings.TrimSpace(cells[0]), strings.TrimSpace(cells[1])
		if label == "Location:" && section != keySection && section != "" && cells[1] != "" && (cells[2] != "" || !followLocation(rows[i+1:])) {
			d.damaged = true
		}
		switch {
		case label == "# col_name":
		case strings.HasPrefix(label, "# "):
			section, last = label, ""
		case label == "" && last != "" && cells[1] != "":
			setFirst(d.lists, last, strings.TrimSpace(cells[1]), unescapeJava(unpad(cells[2])))
		case label == "":
		case (section == "" || section == keySection) && dataType == "":
			// A comment of several lines spills into rows that have no type.
		case section == "":
			d.columns = append(d.columns, reconcile.Column{Name: strings.ToLower(label), Type: dataType})
		case section == keySection:
			d.keys = append(d.keys, reconcile.Key{Name: strings.ToLower(label), Type: dataType})
		default:
			last = label
			if strings.HasSuffix(label, ":") {
				cells[1] = unpad(cells[1])
			}
			setFirst(d.fields, section, label, cells[1])
		}
	}
	return d
}

// followLocation reports whether the rows are those that Hive prints after a location.
func followLocation(rows [][]string) bool {
	var next [2]string
	for i, row := range rows[:min(len(rows), 2)] {
		next[i] = strings.TrimSpace(strings.Join(row, ""))
	}
	return strings.HasPrefix(next[0], "Table Type:") || next[0] == "Partition Parameters:" || next == [2]string{"", storageSection}
}

// setFirst keeps the first value, because free text such as a view's comes later.
func setFirst(groups map[string]map[string]string, group, key, value string) {
	if groups[group] == nil {
		groups[group] = map[string]string{}
	}
	if _, taken := groups[group][key]; !taken {
		groups[group][key] = value
	}
}

// unpad removes Hive's padding. Blanks at the end of a longer cell are its own.
func unpad(cell string) string {
	if len(utf16.Encode([]rune(cell))) > hivePadding {
		return cell
	}
	return strings.TrimRight(cell, " ")
}

// unescapeJava reads Java's escapes, which are JSON's. Text that was not escaped stays as it is.
func unescapeJava(text string) string {
	_ = json.Unmarshal([]byte(`"`+text+`"`), &text)
	return text
}

// listsProperties is true on Hive. Spark joins them into one ambiguous cell.
func (d *description) listsProperties() bool { return d.fields[tableSection]["Table Type:"] != "" }

// addProperties takes the result of SHOW TBLPROPERTIES, and restores what Spark hides in it.
func (d *description) addProperties(rows [][]string) {
	properties := map[string]string{}
	for _, row := range rows {
		if len(row) >= 2 {
			properties[row[0]] = row[1]
		}
	}
	details := d.fields[tableSection]
	if provider := details["Provider"]; provider != "" && !strings.EqualFold(provider, "hive") {
		properties[hive.SparkProvider] = provider
		if buckets := details["Num Buckets"]; buckets != "" {
			properties[hive.SparkBuckets] = buckets
		}
		if strings.EqualFold(details["Partition Provider"], "catalog") {
			properties["spark.sql.partitionProvider"] = "catalog"
		}
	}
	d.lists["Table Parameters:"] = properties
}

// location is "" if it cannot be read for certain.
func (d *description) location(section string) string {
	if d.damaged {
		return ""
	}
	return cmp.Or(d.fields[section]["Location:"], d.fields[section]["Location"])
}

// sparkStatistic finds one of Hive's statistics in the cell into which Spark joins a partition's parameters.
var sparkStatistic = regexp.MustCompile(`(?:^\{|, )(numFiles|totalSize|COLUMN_STATS_ACCURATE)=([^,}]*)`)

func (d *description) partitionParameters() map[string]string {
	if !d.bySpark(partitionSection) {
		return d.lists["Partition Parameters:"]
	}
	parameters := map[string]string{}
	for _, match := range sparkStatistic.FindAllStringSubmatch(d.fields[partitionSection]["Partition Parameters"], -1) {
		parameters[match[1]] = match[2]
	}
	return parameters
}

func (d *description) bySpark(section string) bool { return d.fields[section]["Location"] != "" }

var sparkTypes = map[string]string{"MANAGED": "MANAGED_TABLE", "EXTERNAL": "EXTERNAL_TABLE", "VIEW": "VIRTUAL_VIEW"}

// table leaves out the location.
func (d *description) table(name string) reconcile.Table {
	details, properties := d.fields[tableSection], d.lists["Table Parameters:"]
	format := d.format(tableSection, properties)
	created := cmp.Or(details["CreateTime:"], details["Created Time"])
	return reconcile.Table{
		Name:            name,
		Type:            cmp.Or(details["Table Type:"], sparkTypes[details["Type"]], details["Type"]),
		InputFormat:     format.InputFormat,
		Keys:            d.keys,
		Properties:      properties,
		SerdeProperties: format.SerdeProperties,
		Serde:           format.Serde,
		Columns:         format.Columns,
		Buckets:         format.Buckets,
		Created:         created,
		CreatedAt:       parseJavaDate(created),
		Owner:           cmp.Or(details["Owner:"], details["Owner"]),
		Traits:          reconcile.CatalogTraits{DearLookups: true},
	}
}

// parseJavaDate reads what Date.toString prints, if it states an offset or UTC. Otherwise it returns zero:
// CST and IST each name several zones.
func parseJavaDate(text string) time.Time {
	for _, zone := range []string{"UTC", "GMT", "GMT-07:00"} {
		if at, err := time.Parse("Mon Jan 02 15:04:05 "+zone+" 2006", text); err == nil && at.Unix() > 0 {
			return at
		}
	}
	return time.Time{}
}
