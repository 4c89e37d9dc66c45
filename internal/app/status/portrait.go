package status

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// maxPortraits is a day of hours.
const maxPortraits = 24

// portrait is all that is known of one partition. A partition with several names or directories has one for each.
type portrait struct {
	problem
	Location string `json:"location"`
	// Contents is nil if the directory was not listed.
	Contents *contents `json:"contents"`
}

type contents struct {
	Files     int    `json:"files"`
	Bytes     int64  `json:"bytes"`
	LastWrite moment `json:"last_write,omitzero"`
	Marker    moment `json:"marker,omitzero"`
}

func portray(table reconcile.Inspection) []portrait {
	portraits := []portrait{}
	for row := range table.Rows {
		if row.Partition == "" {
			continue
		}
		p := portrait{problem: problemOf(row), Location: row.Location}
		p.Path = row.Path
		if c := row.Contents; c != nil {
			p.Contents = &contents{c.Files, c.Bytes, moment{c.LastWrite}, moment{c.Marker}}
		}
		portraits = append(portraits, p)
	}
	slices.SortStableFunc(portraits, func(a, b portrait) int {
		return cmp.Or(b.compare(a.grade), strings.Compare(a.Partition, b.Partition))
	})
	return portraits
}

// facts are labels and values.
func (p portrait) facts() [][2]string {
	facts := [][2]string{{"verdict", p.verdict(p.Contents != nil)}}
	if !p.ReadyAt.IsZero() {
		facts = append(facts, [2]string{"ready at", p.ReadyAt.String()})
	}
	facts = append(facts, [2]string{"location", cmp.Or(p.Location, "not looked up")})
	if p.Path != "" && (p.State == moved || !strings.HasSuffix(p.Location, "/"+p.Path)) {
		facts = append(facts, [2]string{"directory", p.Path})
	}
	if c := p.Contents; c != nil {
		facts = append(facts,
			[2]string{"files", terminal.Number(c.Files)},
			[2]string{"bytes", terminal.Number(int(c.Bytes))},
			[2]string{"last write", cmp.Or(c.LastWrite.String(), "unknown")},
			[2]string{"marker", cmp.Or(c.Marker.String(), "none")})
	}
	return facts
}

// verdict says in a line whether queries see the partition.
func (p problem) verdict(listed bool) string {
	title := mark{Word: cmp.Or(string(p.Reason), appearances[p.State].name), Class: p.Class}.Title()
	switch {
	case p.State == registered && p.Detail != "":
		return "registered, but " + title + ": " + p.Detail
	case p.State == registered && listed:
		return "registered: queries see it"
	case p.State == registered:
		return "registered, but not checked"
	case p.State == missing && p.Reason == "":
		return title + ": no query sees it until a run registers it"
	}
	return title + ": " + p.Detail
}

func (p *picture) formatAbsence() string {
	if p.filtered {
		return p.request.Partition + " has no directory and no partition that --where, --since and --until let through."
	}
	return p.request.Partition + " has no directory and no partition: the writer has not delivered it."
}
