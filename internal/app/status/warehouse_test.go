package status_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// present is for tables whose classes depend on their age, which the core takes from the real clock.
var present = time.Now().UTC()

// hoursAgo names the hours from one age to another, with a suffix such as /region=eu.
func hoursAgo(from, to int, suffix string) (names []string) {
	for age := from; age >= to; age-- {
		names = append(names, present.Add(-time.Duration(age)*time.Hour).Format("dt=2006-01-02/hour=15")+suffix)
	}
	return names
}

func (t table) set(owner string, properties ...string) table {
	t.Alter(t.name, func(definition *reconcile.Table) {
		definition.Owner, definition.Properties = owner, map[string]string{"reconcile.time-zone": "UTC"}
		for _, property := range properties {
			name, value, _ := strings.Cut(property, "=")
			definition.Properties[name] = value
		}
	})
	return t
}

// regions has a table in which eu stopped three hours before the others' latest.
func regions(s *runnertest.Servers, name string) table {
	t := create(s, name, "dt string", "hour string", "region string").set("carol")
	t.commit(hoursAgo(60, 1, "/region=us")...)
	t.commit(hoursAgo(60, 1, "/region=ap")...)
	t.commit(hoursAgo(60, 4, "/region=eu")...)
	return t
}

func weekdays(s *runnertest.Servers, name string) {
	t := create(s, name, "dt date").set("dave")
	for age := 40; age > 0; age-- {
		if day := present.AddDate(0, 0, -age); day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
			t.commit(day.Format("dt=" + time.DateOnly))
		}
	}
}

// troubledTables are those of the warehouse that have a problem.
var troubledTables = []string{
	"ads.impressions", "logs.clicks", "sales.orders_by_region", "sales.refunds", "logs.searches", "web.sessions",
}

// warehouse has 30 tables.
func warehouse() *runnertest.Servers {
	s := runnertest.New()
	recent := hoursAgo(200, 1, "")
	clicks := hourly(s, "logs.clicks").set("alice")
	clicks.commit(recent[:195]...)
	clicks.lose(recent[195:197]...)
	clicks.commit(recent[197:]...)
	s.Storage.Remove(clicks.at(recent[180]))
	s.Storage.Write(clicks.at(hoursAgo(0, 0, "/_temporary/0/part-0")[0]), 1, present)

	impressions := hourly(s, "ads.impressions").set("bob")
	impressions.commit(recent...)
	s.Register(impressions.name, recent[199], memory.FileSystem+"/old/"+recent[199])
	searches := hourly(s, "logs.searches").set("alice")
	searches.commit(recent[:196]...)
	searches.commit(recent[197:]...)
	regions(s, "sales.orders_by_region")
	hourly(s, "sales.refunds").set("carol", "reconcile.stale-after=3h").commit(recent[:172]...)
	hourly(s, "web.sessions").set("erin", "reconcile.settle=soon").commit(recent...)

	weekdays(s, "finance.trades")
	create(s, "sales.shops", "country string").set("carol").commit("country=de", "country=fr")
	filling := hourly(s, "web.page_views").set("erin")
	filling.commit(recent...)
	s.Storage.Write(filling.at(hoursAgo(0, 0, "/_temporary/0/part-0")[0]), 1, present)
	for i, name := range strings.Fields("audits backups carts coupons devices emails errors exports invoices jobs logins " +
		"messages payments prices ratings returns reviews shipments signups stock tickets") {
		hourly(s, fmt.Sprint([]string{"ops.", "sales.", "web."}[i%3], name)).set([]string{"frank", "carol", "erin"}[i%3]).commit(recent[170:]...)
	}
	return s
}
