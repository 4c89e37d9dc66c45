package reconcile

import (
	"context"
	"strings"
)

// Intent is the state of one step, from just before it is sent.
type Intent struct {
	// Step is add, mark, drop, relocate, rename or hold. File is what a mark or a hold creates.
	Step      string `json:"step"`
	Partition string `json:"partition"`
	File      string `json:"file,omitempty"`
	// Made is what is known to have been changed, and InDoubt what was sent and has no result yet. With neither, it was left.
	Made    *Edit `json:"made,omitempty"`
	InDoubt *Edit `json:"in_doubt,omitempty"`
}

// Key is equal for one step in any two runs.
func (i Intent) Key() string { return strings.Join([]string{i.Step, i.Partition, i.File}, " ") }

// Intents keeps a call's steps where they outlast its process.
type Intents interface {
	// Note takes the latest state of a step. Sync is called before anything is sent, and keeps all that has been noted.
	Note(Intent)
	Sync()
}

func (o *outcome) intent() Intent {
	return Intent{Step: string(o.kind), Partition: o.name(), File: o.file, Made: o.made, InDoubt: o.inDoubt}
}

// List adds the change that was made to the Result.
func (r *Result) List(i Intent) { r.list(&step{kind: stepKind(i.Step), file: i.File}, *i.Made) }

// Confirm finds out which of the changes that are in doubt are in place, whoever made them. It returns those as made.
func Confirm(ctx context.Context, catalog Catalog, storage Storage, table string, doubts []Intent) (made []Intent, err error) {
	r := newReader(request{catalog: catalog, storage: storage, clock: systemClock})
	if r.table, err = catalog.Table(ctx, table); err != nil {
		return nil, err
	}
	var names, files []string
	for _, i := range doubts {
		if i.File != "" {
			files = append(files, i.File)
		} else {
			names = append(names, filtered([]string{i.InDoubt.From.Partition, i.InDoubt.To.Partition}, isSet)...)
		}
	}
	l := newLookups(r.table)
	if err := r.fetchLocations(ctx, names, l.registrations); err != nil {
		return nil, err
	}
	if err := r.find(ctx, files, l.found); err != nil {
		return nil, err
	}
	for _, i := range doubts {
		if err := l.found[i.File]; err != nil && !notFound(err) {
			return nil, err
		}
		if edit, inPlace := confirm(i, l, r.place(i.InDoubt.To)); inPlace {
			i.Made, i.InDoubt = &edit, nil
			made = append(made, i)
		}
	}
	return made, nil
}

func isSet(text string) bool { return text != "" }

func confirm(i Intent, l lookups, to place) (e Edit, inPlace bool) {
	e = *i.InDoubt
	oldNameGone, arrived := l.registrations[e.From.Partition].absent, l.registrations[to.name].isAt(to)
	switch stepKind(i.Step) {
	case stepMark, stepHold:
		return e, l.found[i.File] == nil
	case stepDrop:
		return e, oldNameGone
	case stepRename:
		e.Keep = !oldNameGone
		return e, arrived && (oldNameGone || !e.Merged)
	}
	return e, arrived
}
