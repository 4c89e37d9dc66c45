package doctor

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func (d Diagnosis) isAboutNames() bool {
	return d.Reason == reconcile.ReasonStray || d.Reason == reconcile.ReasonBadValue
}

// offerLayout gives the statement for a suggested layout to the first diagnosis of the directories that do not fit.
func (e *examination) offerLayout() {
	statement := explain.LayoutSQL(e.Result)
	if i := slices.IndexFunc(e.diagnoses, Diagnosis.isAboutNames); i >= 0 && statement != "" {
		e.diagnoses[i].SQL = statement
		e.diagnoses[i].Fix += " To keep that layout on the table:"
	}
}

func (t Table) layoutSQL() string {
	return explain.LayoutSQL(reconcile.Result{Table: t.Table, Suggested: t.Suggested})
}

// SQL writes a statement for each table that has a suggested layout.
// It holds no comments, which clients split and expand in different ways.
func (r *Report) SQL(out io.Writer) error {
	var statements []string
	for _, t := range r.Tables {
		if statement := t.layoutSQL(); statement != "" {
			statements = appendNew(statements, statement+"\n")
		}
	}
	if _, err := io.WriteString(out, strings.Join(statements, "")); err != nil {
		return fmt.Errorf("cannot write the script: %w", err)
	}
	return nil
}

// BesideSQL is what to review the script by: the partitions that each statement would give, and what it leaves out.
func (r *Report) BesideSQL() (notes []report.Note) {
	for _, s := range r.Servers {
		if s.Error != "" {
			notes = append(notes, report.Note{Level: slog.LevelError, Message: s.Service + " " + s.Address + ": " + s.Error})
		}
	}
	for _, d := range r.SetUp {
		if d.Class == problem {
			notes = append(notes, report.Note{Level: slog.LevelError, Message: d.Detail})
		}
	}
	for _, t := range r.Tables {
		if message := t.besideSQL(); message != "" {
			notes = append(notes, report.Note{Level: slog.LevelWarn, Tables: []string{t.Table}, Message: message})
		}
	}
	return notes
}

func (t Table) besideSQL() string {
	if t.layoutSQL() != "" {
		var examples []string
		for _, example := range t.Suggested.Examples {
			examples = append(examples, example.Partition+" for "+strings.TrimPrefix(example.Location, t.Location+"/"))
		}
		return "its statement gives " + strings.Join(examples, " and ")
	}
	i := slices.IndexFunc(t.Diagnoses, func(d Diagnosis) bool {
		return d.Class == problem && (d.isAboutNames() || d.Check == "failed")
	})
	if i < 0 {
		return ""
	}
	return strings.TrimSpace("the script leaves it out. " + t.Diagnoses[i].Detail + " " + t.Diagnoses[i].Fix)
}
