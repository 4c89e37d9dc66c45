package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

var (
	// patternShapes take the keys of a time, coarsest first.
	patternShapes = []string{"%s", "%s %s:00:00", "%s %s:%s:00", "%s-%s-%s", "%s-%s-%s %s:00:00", "%s-%s-%s %s:%s:00"}
	formatters    = []string{"", "yyyyMMdd", "yyyyMMdd H:m:s"}
)

// patternFix proposes settings under which Flink reads the time that the keys' names and values suggest.
func (e *examination) patternFix() string {
	pattern, formatter := e.fittingPattern()
	if pattern == "" {
		return fmt.Sprintf("Make %s spell a time from the keys ($%s), and give its format in %s.%s",
			flink.PatternProperty, strings.Join(e.Schema.Keys, ", $"), flink.FormatterProperty, restartJob)
	}
	fix := "Set " + property(flink.PatternProperty, pattern)
	if formatter != "" {
		fix += " and " + property(flink.FormatterProperty, formatter)
	} else if e.Commit.Formatter != "" {
		fix += " and unset " + flink.FormatterProperty
	}
	return fix + "." + restartJob
}

// fittingPattern tries each candidate on a sample, so it proposes none that would not parse.
func (e *examination) fittingPattern() (pattern, formatter string) {
	inferring, _ := partition.NewClock(e.Schema, "", "", time.UTC) // with neither pattern nor format it cannot fail
	values, want, timed := e.latest(inferring)
	var keys []any
	for i, key := range e.Schema.Keys {
		if timed && want.Uses(i) {
			keys = append(keys, "$"+key)
		}
	}
	for _, shape := range patternShapes {
		if strings.Count(shape, "%s") != len(keys) {
			continue
		}
		pattern = fmt.Sprintf(shape, keys...)
		for _, formatter := range formatters {
			clock, _ := partition.NewClock(e.Schema, pattern, formatter, time.UTC) // the pattern names keys, and the formats are ours
			if got, timing := clock.Period(partition.Whole(values)); timing == partition.Timed && got.Start.Equal(want.Start) {
				return pattern, formatter
			}
		}
	}
	return "", ""
}
