package partition

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestLearning(t *testing.T) {
	for _, c := range []struct{ keys, samples, want string }{
		{"dt_ int", "20200305@20200305 20200306@20200306 20200307@20200307", "--layout '{dt_}'"},
		{"dt", "2030-03-02@2030/03/02 2030-03-03@2030/03/03 2030-03-04@2030/03/04", "--layout '{y}/{m}/{d}' --value 'dt={y}-{m}-{d}'"},
		{"dt", "2030-04-28@2030/4/28 2030-04-29@2030/4/29 2030-04-30@2030/4/30", "--layout '{y}/{m}/{d}' --value 'dt={y}-{m:2}-{d:2}'"},
		{"dt date", "2030-03-02@02.03.2030 2030-03-03@03.03.2030 2030-03-04@04.03.2030", "--layout '{d}.{m}.{y}' --value 'dt={y}-{m}-{d}'"},
		{"n int", "1@part-001 2@part-002 30@part-030", "--layout 'part-{n}'"},
		{"city", "a/b@a%2Fb c:d@c%3Ad e@e", "--layout '{city}'"},
		{"month,dt", "203003,20300302@203003/20300302 203003,20300304@203003/20300304 203004,20300401@203004/20300401", "--layout '{month}/{dt}'"},
		{
			"at", "2030/03/02/01@2030/03/02/01 2030/03/02/04@2030/03/02/04 2030/03/02/05@2030/03/02/05",
			"--layout '{y}/{m}/{d}/{h}' --value 'at={y}/{m}/{d}/{h}' --time-pattern '$at' --time-format yyyy/MM/dd/HH",
		},
		{
			"ts timestamp", "2030-03-02+01:00:00@2030030201 2030-03-02+04:00:00@2030030204 2030-03-02+05:00:00@2030030205",
			"--layout '{y:4}{m:2}{d:2}{h:2}' --value 'ts={y}-{m}-{d} {h}:00:00'",
		},

		{"dt", "20300302@20300302 20300303@20300303", "unsettled"},
		{"dt", "2030-01-01@2030/01/01 2030-02-02@2030/02/02 2030-03-03@2030/03/03", "unsettled"},
		{"a,b", "x,x@x/x y,y@y/y z,z@z/z", "unsettled"},
		{"dt", "2030-03-02@2030/03/02 2030-03-03@2030/03/03 2030-03-04@dt=2030-03-04", "declined"},
		{"dt", "2030-03-02@2030/03/01 2030-03-03@2030/03/02 2030-03-04@2030/03/03", "declined"},
		{"dt", "2030-03-02@2030/03/02/run=7 2030-03-05@2030/03/05/run=7 2030-03-04@2030/03/04/run=7", "declined"},
		{"dt,version", "20300302,v1@20300302 20300305,v1@20300305 20300304,v1@20300304", "declined"},
		{"hour", "1@01 2@02 3@03", "declined"},
	} {
		learnt, err := Learn(schemaOf(t, strings.Split(c.keys, ",")...), samplesIn(c.samples))
		got := "declined"
		if errors.Is(err, ErrUnsettled) {
			got = "unsettled"
		} else if err == nil {
			got = learnt.Template().Flags()
		}
		if got != c.want {
			t.Errorf("%s:\n got %q (%v)\nwant %q", c.samples, got, err, c.want)
		}
	}
}

// valuesAt returns the values that a path gives, or what stopped it.
func valuesAt(layout *Layout, path string) string {
	prefixes, stop := descend(layout, path)
	if stop != "" {
		return stop
	}
	return strings.Join(prefixes[len(prefixes)-1].Values, " ")
}

func TestALearntLayoutTakesOnlyWhatIsLikeItsSamples(t *testing.T) {
	const (
		days    = "20301110@20301110 20301112@20301112 20301113@20301113"
		autumn  = "2030-11-12@2030/11/12 2030-11-13@2030/11/13 2030-11-14@2030/11/14"
		regions = "eu@eu us@us test@test"
		pairs   = "a,x@a_x b,y@b_y c,z@c_z"
	)
	for _, c := range []struct{ keys, samples, path, want string }{
		{"dt", days, "20310101", "20310101"},
		{"dt", days, Null, Null},
		{"dt", days, "backup", "stray"},
		{"dt", days, "20301110_2", "stray"},
		{"dt", days, "20301399", "stray"},
		{"dt", autumn, "2031/01/05", "2031-01-05"},
		{"dt", autumn, "2031/1/5", "stray"},
		{"region", regions, "apac", "apac"},
		{"region", regions, "test2", "test2"},
		{"region", regions, "tmp", "stray"},
		{"region", regions, "Backup-2030", "stray"},
		{"region", regions, "eu.2", "stray"},
		{"k,l", pairs, "d_w", "d w"},
		{"k,l", pairs, "d_e_w", "stray"},
	} {
		learnt, err := Learn(schemaOf(t, strings.Split(c.keys, ",")...), samplesIn(c.samples))
		if err != nil {
			t.Fatal(c.samples, err)
		}
		if got := valuesAt(learnt.Layout, c.path); got != c.want || learnt.Disputes(c.path) {
			t.Errorf("%s after %s: got %q, want %q", c.path, c.samples, got, c.want)
		}
	}
}

func TestAKeyWithOneValueIsDisputedByASecond(t *testing.T) {
	for label, disputed := range map[string]bool{"": true, "aws-region=": false} {
		samples := fmt.Sprintf("eu,1@%seu/1 eu,2@%[1]seu/2 eu,3@%[1]seu/3", label)
		learnt, err := Learn(schemaOf(t, "region", "n int"), samplesIn(samples))
		if err != nil || learnt.Disputes(label+"us") != disputed || learnt.Disputes(label+"eu/4") || learnt.Disputes("tmp") {
			t.Errorf("with the label %q: %v", label, err)
		}
	}
}

func TestSamplesIncludeTheFewNamesThatSettleATemplate(t *testing.T) {
	schema := schemaOf(t, "region", "dt")
	var names []string
	for year := range 500 {
		names = append(names, fmt.Sprintf("region=eu/dt=%d-11-11", 2000+year))
	}
	names[137], names[301] = "region=eu/dt=2137-11-12", "region=us/dt=2301-11-11"
	picked := strings.Join(schema.PickSamples(names, 9), " ")
	for _, name := range []string{names[0], names[137], names[301], names[499]} {
		if !strings.Contains(picked, name) {
			t.Errorf("%s is not among %s", name, picked)
		}
	}
}

func TestProjections(t *testing.T) {
	for _, c := range []struct{ keys, format, template, path, want, length string }{
		{"at", "yyyy/MM/dd/HH", "${at}/", "2030/03/02/01", "2030/03/02/01", "1h0m0s"},
		{"at", "yyyy/MM/dd", "", "at=2030/03/02", "2030/03/02", "24h0m0s"},
		{"at date", "yyyy/M/d", "x/${at}", "x/2030/3/2", "2030-3-2", "24h0m0s"},
		{"at timestamp", "yyyyMMdd/HH", "${at}", "20300302/01", "2030-03-02 01:00:00", "1s"},
		{"at,hour int", "yyyy_MM_dd", "${at}/${hour}", "2030_03_02/01", "2030_03_02 01", "1h0m0s"},
		{"region,at", "yyyy/MM/dd", "${region}/${at}", "us/2030/03/02", "us 2030/03/02", "24h0m0s"},
		{"region,at", "yyyy/MM/dd", "${region}/${at}", "tmp/2030/03/02", "stray", ""},
		{"at", "yyyyMMdd", "${at}", "latest", "stray", ""},
		{"at", "dd/MM/yyyy", "${at}", "", "none", ""},
		{"at", "yyyy/MM/dd", "${other}", "", "none", ""},
	} {
		schema := schemaOf(t, strings.Split(c.keys, ",")...)
		layout := Projected(schema, map[string]string{
			"projection.at.type": "date", "projection.at.format": c.format, "projection.hour.type": "integer",
			"projection.region.type": "enum", "projection.region.values": "eu, us",
		}, c.template)
		got, length := "none", ""
		if layout != nil {
			got = valuesAt(layout, c.path)
			prefix, ok := layout.follow(c.path)
			if period, timed := schema.periodOf(layout.template.TimePattern, layout.template.TimeFormat, prefix.Values); ok && timed {
				length = period.End.Sub(period.Start).Round(time.Second).String()
			}
		}
		if got != c.want || length != c.length {
			t.Errorf("%s by %s: got %q of %s, want %q of %s", c.path, c.format, got, length, c.want, c.length)
		}
	}
}
