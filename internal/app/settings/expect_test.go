package settings

import (
	"strings"
	"testing"
)

func TestAWeakerFilterDoesNotHideWhatIsAskedFor(t *testing.T) {
	const file = "table: db.t\nsince: 3d\nuntil: 1h\nwhere: ['DT >= 2030', region=eu]"
	for flags, want := range map[string]string{
		"":                                           "3d|1h|DT >= 2030,region=eu",
		"--expect dt=2020-08-29":                     "||region=eu",
		"--partition dt=2020-08-29":                  "||region=eu",
		"--expect dt=2020-08-29/region=us":           "||",
		"--expect region=us":                         "3d|1h|DT >= 2030",
		"--expect region=eu-west-1":                  "3d|1h|DT >= 2030",
		"--expect dt=D20200829":                      "||region=eu",
		"--expect dt=2020 --since 1d --where dt>202": "1d||dt>202",
	} {
		job := load(t, file, strings.Fields(flags)...).Jobs[0]
		planned, err := job.RuleSettings().Options()
		equal(t, "error", err, nil)
		equal(t, flags, job.Options.Since+"|"+job.Options.Until+"|"+strings.Join(job.Options.Where, ","), want)
		equal(t, "the plan of "+flags, planned.Since+"|"+planned.Until+"|"+strings.Join(planned.Where, ","), want)
	}
	equal(t, "at one level", load(t, file+"\nexpect: dt=2020").Jobs[0].Options.Since, "3d")
}
