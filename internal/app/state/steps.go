package state

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Recipient is one of the two places that a report of changes goes to.
type Recipient string

// The recipients.
const (
	Journal Recipient = "journal"
	Hooks   Recipient = "hooks"
)

// Run says whose steps a Log has.
type Run struct {
	Job      string                `json:"job"`
	Settings settings.RuleSettings `json:"settings,omitempty"`
	Started  time.Time             `json:"started"`
	Undo     bool                  `json:"undo,omitempty"`
	// Recipients has a digest of each that the run has, since a hook's URL is a secret.
	Recipients map[Recipient]string `json:"recipients"`
}

// RecipientsOf takes the journal's full path and the targets of --on-change.
func RecipientsOf(journal string, hooks []settings.Secret) map[Recipient]string {
	recipients := map[Recipient]string{}
	if journal != "" {
		recipients[Journal] = digest(journal)
	}
	var targets []string
	for _, hook := range hooks {
		targets = append(targets, string(hook))
	}
	if slices.Sort(targets); len(targets) > 0 {
		recipients[Hooks] = digest(targets...)
	}
	return recipients
}

// line is one line of a Log's file. Steps go by their keys.
type line struct {
	Version int               `json:"version,omitempty"`
	Run     *Run              `json:"run,omitempty"`
	Intent  *reconcile.Intent `json:"intent,omitempty"`
	// Theirs are the steps that another run has made, and so reports.
	Theirs []string `json:"theirs,omitempty"`
	// Given are the steps that the recipient has. With a File, it has them once that exists.
	Given []string  `json:"given,omitempty"`
	To    Recipient `json:"to,omitempty"`
	File  string    `json:"file,omitempty"`
	// SentAt is when the steps before it were sent.
	SentAt time.Time `json:"sent_at,omitzero"`
}

// steps is what the lines of a Log add up to.
type steps struct {
	version int
	run     Run
	sentAt  time.Time
	order   []string
	intents map[string]reconcile.Intent
	theirs  map[string]bool
	// given has, by recipient and key, the file that would prove it, or "" if that is certain.
	given map[Recipient]map[string]string
}

func newSteps() *steps {
	return &steps{
		intents: map[string]reconcile.Intent{}, theirs: map[string]bool{},
		given: map[Recipient]map[string]string{Journal: {}, Hooks: {}},
	}
}

func (s *steps) take(l line) {
	if l.Run != nil {
		s.run = *l.Run
	}
	s.version = max(s.version, l.Version)
	if !l.SentAt.IsZero() {
		s.sentAt = l.SentAt
	}
	if l.Intent != nil {
		key := l.Intent.Key()
		if _, known := s.intents[key]; !known {
			s.order = append(s.order, key)
		}
		s.intents[key] = *l.Intent
	}
	for _, key := range l.Theirs {
		s.theirs[key] = true
	}
	for _, key := range l.Given {
		if s.given[l.To] != nil {
			s.given[l.To][key] = l.File
		}
	}
}

// readSteps passes over a line that a kill cut off.
func readSteps(path string) (*steps, error) {
	content, err := os.ReadFile(path)
	s := newSteps()
	for text := range bytes.Lines(content) {
		var l line
		if json.Unmarshal(text, &l) == nil {
			s.take(l)
		}
	}
	return s, err
}

func (s *steps) matching(match func(key string, i reconcile.Intent) bool) (found []reconcile.Intent) {
	for _, key := range s.order {
		if match(key, s.intents[key]) {
			found = append(found, s.intents[key])
		}
	}
	return found
}

func (s *steps) made() []reconcile.Intent {
	return s.matching(func(_ string, i reconcile.Intent) bool { return i.Made != nil })
}

func (s *steps) inDoubt() []reconcile.Intent {
	return s.matching(func(key string, i reconcile.Intent) bool { return i.InDoubt != nil && !s.theirs[key] })
}

// owed returns the changes that a recipient of the run lacks.
func (s *steps) owed(to Recipient) []reconcile.Intent {
	exists := map[string]bool{"": true}
	return s.matching(func(key string, i reconcile.Intent) bool {
		file, given := s.given[to][key]
		if _, asked := exists[file]; !asked {
			_, err := os.Stat(file)
			exists[file] = err == nil
		}
		return s.run.Recipients[to] != "" && i.Made != nil && (!given || !exists[file])
	})
}

func (s *steps) isSettled() bool {
	return len(s.inDoubt()) == 0 && len(s.owed(Journal)) == 0 && len(s.owed(Hooks)) == 0
}

func keysOf(intents []reconcile.Intent) []string {
	keys := make([]string, len(intents))
	for i, intent := range intents {
		keys[i] = intent.Key()
	}
	return keys
}
