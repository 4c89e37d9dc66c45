package partition

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"
)

func surveyOf(leaves []string) Survey {
	survey := Survey{Leaves: leaves}
	for _, leaf := range leaves {
		for at := leaf; at != "." && at != "/"; at = path.Dir(at) {
			survey.Seen = append(survey.Seen, at)
		}
	}
	return survey
}

// samplesIn reads "value,value@path" for each sample.
func samplesIn(text string) (samples []Sample) {
	for word := range strings.FieldsSeq(text) {
		values, at, _ := strings.Cut(word, "@")
		samples = append(samples, Sample{strings.Split(strings.ReplaceAll(values, "+", " "), ","), at})
	}
	return samples
}

// suggested returns the flags, or "". A sample with no path lies outside the tree.
func suggested(schema *Schema, leaves []string, registered []Sample) string {
	var samples []Sample
	for _, sample := range registered {
		if sample.Path != "" {
			samples = append(samples, sample)
		}
	}
	suggestion, err := Suggest(schema, surveyOf(leaves), valuesOf(registered), samples)
	if err != nil {
		return ""
	}
	return suggestion.Flags()
}

func TestSuggestions(t *testing.T) {
	const (
		logs  = "AWSLogs/123456789012/"
		isoDT = " --value 'dt={y}-{m}-{d}'"
	)
	for _, c := range []struct{ keys, leaves, registered, want string }{
		{"dt_ int", "20200305", "", "--layout '{dt_}'"},
		{"dt", "2024/03/09", "", "--layout '{y}/{m}/{d}'" + isoDT},
		{"dt int", "year=2024/month=03/day=09", "", "--layout 'year={y}/month={m}/day={d}' --value 'dt={y}{m}{d}'"},
		{"dt,hour", "2024-03-09/07", "", "--layout '{dt}/{hour}'"},
		{"a,b", "b=1/a=2", "", "--layout 'b={b}/a={a}'"},
		{"dt", "day=2024-03-09", "", "--layout 'day={dt}'"},
		{"dt", "data/dt=2024-03-09", "", "--layout 'data/dt={dt}'"},
		{"dt date", "20261210", "", "--layout '{y:4}{m:2}{d:2}'" + isoDT},
		{"r,dt date", "r=eu/dt=2026_12_10", "", "--layout 'r={r}/dt={y}_{m}_{d}' --value 'dt={y}-{m:2}-{d:2}'"},
		{"dt date", "2026-12-25 a b_1 20261209 20261211 20261212 20261213", "", "--layout '{y:4}{m:2}{d:2}'" + isoDT},
		{"dt,hour int", "raw/day_20240309/h07", "", "--layout 'raw/day_{dt}/h{hour}'"},
		{"dt,hour", "2024030907 2024030911", "", "--layout '{y:4}{m:2}{d:2}{hour:2}' --value 'dt={y}{m}{d}'"},
		{"country", "de fr", "", "--layout '{country}'"},
		{"n int", "backup", "", ""},
		{"a,b", "1", "", ""},

		// Advice that once put wrong values in the catalog.
		{"aws_region", "aws-region=eu-west-1", "", "--layout 'aws-region={aws_region}'"},
		{"dt,hour", "2030/03/02/01 2030/03/03/02", "20300302,01@2030/03/02/01", "--layout '{y}/{m}/{d}/{hour}' --value 'dt={y}{m}{d}'"},
		{"dt,hour", "2030/03/02/01", "20300101,05@", "--layout '{y}/{m}/{d}/{hour}' --value 'dt={y}{m}{d}'"},
		{"dt", "2030/4/1", "", "--layout '{y}/{m}/{d}' --value 'dt={y}-{m:2}-{d:2}'"},
		{"supplier,dt", "acme/incoming/2030-03-02 bolt/incoming/2030-03-02", "", "--layout '{supplier}/incoming/{dt}'"},
		{"supplier,dt", "acme/incoming/2030-03-02", "", "--layout '{supplier}/incoming/{dt}'"},
		{"dt", "acme/incoming/2030-03-02 acme/incoming/2030-03-03 bolt/incoming/2030-03-02", "", ""},

		// The logs of AWS, Firehose and Kafka Connect.
		{
			"region,year,month,day", logs + "CloudTrail/eu-west-1/2030/03/02 " + logs + "CloudTrail-Digest/eu-west-1/2030/03/02", "",
			"--layout '" + logs + "CloudTrail/{region}/{year}/{month}/{day}'",
		},
		{
			"account,region,timestamp", "AWSLogs/o-a1b2c3d4e5/123456789012/CloudTrail/us-east-1/2030/03/02", "",
			"--layout 'AWSLogs/o-a1b2c3d4e5/{account}/CloudTrail/{region}/{y}/{m}/{d}' --value 'timestamp={y}-{m}-{d}'",
		},
		{"region,dt", logs + "CloudTrail/eu-west-1/2030/03/02 AWSLogs/210987654321/CloudTrail/eu-west-1/2030/03/02", "", ""},
		{
			"day", "shop/" + logs + "elasticloadbalancing/eu-west-1/2030/03/02", "",
			"--layout 'shop/" + logs + "elasticloadbalancing/eu-west-1/{y}/{m}/{d}' --value 'day={y}-{m}-{d}'",
		},
		{
			"region,log_time", logs + "WAFLogs/eu-west-1/shop/2030/03/02/01/05", "",
			"--layout '" + logs + "WAFLogs/{region}/shop/{y}/{m}/{d}/{h}/{min}' --value 'log_time={y}-{m}-{d}-{h}-{min}' " +
				"--time-pattern '$log_time' --time-format yyyy-MM-dd-HH-mm",
		},
		{
			"region,year,month,day", logs + "WAFLogs/eu-west-1/shop/2030/03/02/01/05", "",
			"--layout '" + logs + "WAFLogs/{region}/shop/{year}/{month}/{day}'",
		},
		{
			"log_type,region,firewall,dt,hour", logs + "network-firewall/alert/eu-west-1/edge/2030/03/02/01", "",
			"--layout '" + logs + "network-firewall/{log_type}/{region}/{firewall}/{y}/{m}/{d}/{hour}'" + isoDT,
		},
		{
			"region,date date", logs + "vpcflowlogs/eu-west-1/2030/03/02", "",
			"--layout '" + logs + "vpcflowlogs/{region}/{y}/{m}/{d}' --value 'date={y}-{m}-{d}'",
		},
		{
			"aws-account-id,aws_region,year,month,day,hour",
			"AWSLogs/aws-account-id=123456789012/aws-service=vpcflowlogs/aws-region=eu-west-1/year=2030/month=03/day=02/hour=01", "",
			"--layout 'AWSLogs/aws-account-id={key}/aws-service=vpcflowlogs/aws-region={aws_region}/" +
				"year={year}/month={month}/day={day}/hour={hour}' --value 'aws-account-id={key}'",
		},
		{"datehour", "2030/03/02/01 processing-failed/2030/03/02/01", "", "--layout '{y}/{m}/{d}/{h}' --value 'datehour={y}-{m}-{d}-{h}'"},
		{"ts timestamp", "web2030/03/02/01", "", "--layout 'web{y}/{m}/{d}/{h}' --value 'ts={y}-{m}-{d} {h}:00:00'"},
		{
			"partition_0,partition_1,partition_2", "2030/03/02", "", "--layout '{partition_0}/{partition_1}/{partition_2}' " +
				"--time-pattern '$partition_0 $partition_1 $partition_2' --time-format 'yyyy MM dd'",
		},
		{
			"topic,dt,hour int", "topics/orders/year=2030/month=03/day=02/hour=01", "",
			"--layout 'topics/{topic}/year={y}/month={m}/day={d}/hour={hour}'" + isoDT,
		},
		{"partition int", "topics/orders/partition=0 topics/orders/partition=1", "", "--layout 'topics/orders/partition={partition}'"},

		// What would be a guess.
		{"country", "misc", "", ""},
		{"country,city", "de/bonn fr/lyon", "", ""},
		{"region", "2030-03-02 2030-03-03", "", ""},
		{"dt date", "2030/01/03 2030/02/03 2030/13/03", "", ""},
		{"dt", "2030-03-02/run=7 2030-03-03/run=7", "", ""},
		{"dt", "2030/2030-03-02", "", ""},
		{"supplier,dt", "acme/2030-03-02 bolt/2030-03-02 acme_old/2030-03-02", "", ""},
		{"dt", "2030/03/02 2030/03/03", "2030-03-01@2030/03/02", ""},
		{"dt", "2030-03-02 2030-03-03 2030-03-03_bak tmp", "", "--layout '{y:4}-{m:2}-{d:2}'" + isoDT},
	} {
		schema := schemaOf(t, strings.Split(c.keys, ",")...)
		if got := suggested(schema, strings.Fields(c.leaves), samplesIn(c.registered)); got != c.want {
			t.Errorf("%s for %s:\n got %q\nwant %q", c.leaves, c.keys, got, c.want)
		}
	}
}

// Trees that follow no template at all must be declined, or get a layout that gives its own examples.
func TestAnyTreeGetsASoundSuggestionOrNone(t *testing.T) {
	random := rand.New(rand.NewPCG(26, 1))
	pick := func(text string, n int) (picked []string) {
		words := strings.Fields(text)
		for _, i := range random.Perm(len(words))[:n] {
			picked = append(picked, words[i])
		}
		return picked
	}
	const names = "2030 2031 03 3 12 00 31 20300302 2030-03-02 2030030201 x2030 03_02 h07 eu a=1 dt=2030 %2F é {x} eu-west-1 2030-03-02T01:00"
	for range 3000 {
		keys := pick("dt ts:timestamp on:date year month:int day hour minute region n:int a-b partition_0 y", 1+random.IntN(3))
		schema := schemaOf(t, collect(keys, func(key string) string { return strings.Replace(key, ":", " ", 1) })...)
		levels := pick(names, 1+random.IntN(4))
		var leaves []string
		var samples []Sample
		for range 1 + random.IntN(4) {
			leaves = append(leaves, strings.Join(levels, "/"))
			if random.IntN(3) == 0 {
				samples = append(samples, Sample{pick(names+" "+Null, len(keys)), leaves[len(leaves)-1]})
			}
			levels[random.IntN(len(levels))] = pick(names, 1)[0]
		}
		_, _ = Learn(schema, samples)
		suggestion, err := Suggest(schema, surveyOf(leaves), valuesOf(samples), samples)
		if err != nil {
			continue
		}
		layout, err := NewLayout(schema, suggestion.Layout, suggestion.Values)
		if err != nil || !every(suggestion.Examples, layout.gives) {
			t.Errorf("%s for %q and %q: %v", suggestion.Flags(), leaves, keys, err)
		}
	}
}
