package partition

import (
	"regexp"
	"time"
)

const (
	hiveTimestamp = "2006-01-02 15:04:05.999999999"
	lastYear      = 9999
)

// isoTime captures a date, the hour, the rest of the time of day, and an offset.
var isoTime = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)[ T](\d\d?)(:\d\d?(?::\d\d?(?:\.\d+)?)?)? ?(Z|UTC|[+-][\d:]+)?$`)

// readISOTime reads a time as writers vary it: with a T, without seconds, with an offset. The zone is nil if it names none.
func readISOTime(value string) (read fields, zone *time.Location, ok bool) {
	parts := isoTime.FindStringSubmatch(value)
	if parts == nil {
		return fields{}, nil, false
	}
	if parts[4] != "" {
		stated, err := ParseZone(parts[4])
		if err != nil {
			return fields{}, nil, false
		}
		zone = stated
	}
	for _, omitted := range []string{"", ":00", ":00:00"} {
		if read, ok := dashedTime.read(parts[1]+" "+parts[2]+parts[3]+omitted, true); ok {
			return read, zone, true
		}
	}
	return fields{}, nil, false
}

func readDate(value string) (string, fit) {
	if read, ok := dashedDate.read(value, true); ok {
		if len(value) == len(time.DateOnly) {
			return value, castable
		}
		return read.start(time.UTC).Format(time.DateOnly), castable
	}
	read, _, ok := readISOTime(value)
	if !ok {
		return value, misfit
	}
	written := read.start(time.UTC)
	read.keep(day)
	if !written.Equal(read.start(time.UTC)) {
		return value, lossy
	}
	return written.Format(time.DateOnly), foreign
}

// readTimestamp takes a time with an offset into the table's zone, and any other as it stands.
func readTimestamp(value string, tableZone *time.Location) (string, fit) {
	if read, ok := dashedTime.read(value, true); ok {
		if len(value) == len(time.DateTime) && read.finest() == second {
			return value, castable
		}
		return read.start(time.UTC).Format(hiveTimestamp), castable
	}
	read, zone, ok := readISOTime(value)
	if !ok {
		return value, misfit
	}
	instant := read.start(time.UTC)
	if zone != nil {
		instant = read.start(zone).In(tableZone)
	}
	if instant.Year() < 0 || instant.Year() > lastYear {
		return value, misfit
	}
	return instant.Format(hiveTimestamp), foreign
}
