package reconcile

import (
	"fmt"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// scope applies a filter, and learns from what it sees how the table writes days.
type scope struct {
	rules  *rules
	filter *partition.Filter
	window *partition.Window

	sawTime, sawNoTime bool
}

func newScope(r *rules, filter *partition.Filter) *scope {
	return &scope{rules: r, filter: filter, window: partition.NewWindow(r.clock, filter)}
}

func (s *scope) admitsDirectory(prefix partition.Prefix) bool {
	admitted, period, timed := s.judge(prefix)
	if timed {
		s.window.Observe(prefix, period, s.rules.layout.IsLeaf(prefix))
	}
	return admitted
}

func (s *scope) admitsPartition(values []string) bool {
	admitted, _, _ := s.judge(partition.Whole(values))
	return admitted
}

// admits is admitsPartition for the judge, since it learns nothing.
func (s *scope) admits(values []string) bool {
	unchanged := *s
	return unchanged.admitsPartition(values)
}

func (s *scope) judge(prefix partition.Prefix) (admitted bool, period partition.Period, timed bool) {
	if admitted = s.filter.AdmitsValues(prefix); !admitted || !s.filter.ByTime() {
		return admitted, period, false
	}
	period, timing := s.rules.clock.Period(prefix)
	s.sawTime = s.sawTime || timing == partition.Timed
	s.sawNoTime = s.sawNoTime || timing == partition.Timeless
	return timing == partition.Undecided || timing == partition.Timed && s.filter.AdmitsPeriod(period), period, timing == partition.Timed
}

// checkTime fails a time filter that could never select anything.
func (s *scope) checkTime() error {
	if s.sawNoTime && !s.sawTime {
		return optionsError{fmt.Errorf("%w: describe it with --time-pattern and --time-format (such as '$day' and yyyyMMdd), "+
			"or filter with --where", ErrNoPartitionTime)}
	}
	return nil
}
