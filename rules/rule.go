package rules

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/diff"
)

// A Rule is one kind of finding.
type Rule struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"` // the default
	Summary  string   `json:"summary"`  // what it means, in a sentence
	Example  string   `json:"example"`
	Fix      string   `json:"fix"` // what to do about it

	// explain words a change that this rule covers, and returns "" for any other.
	explain func(c diff.Change) string
	// inspect reports the defects of one item.
	inspect func(it *item)
	// survey reports what only the lists as a whole show.
	survey func(s *survey)
	// global marks a finding that matters even in a tool that nobody uses.
	global bool
}

type item struct{}
type survey struct{}

// All returns the catalogue.
func All() []Rule { return slices.Concat(smokeRules, replayRules) }

// Lookup returns the rule with the given id.
func Lookup(id string) (Rule, bool) {
	for _, r := range All() {
		if r.ID == id {
			return r, true
		}
	}
	return Rule{}, false
}
