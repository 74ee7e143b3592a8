package call

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A precision is how closely an entry of a smoke_test list names an action.
type precision int

const (
	unmatched precision = iota
	wildcard
	partial // the entry names the whole tool, or the value in every tool
	exact
)

// Canonical gives one form to the ways of writing an action: notes.list, notes:list,
// notes/list, "notes list", notes(list) and notes(action="list").
func Canonical(name string) string {
	return strings.Join(text.Words(namedSelector.ReplaceAllString(name, " ")), " ")
}

var (
	namedSelector = regexp.MustCompile(`\w+ ?=|\(\w+:`)
	withDots      = strings.NewReplacer(":", ".", "/", ".", " ", ".")
	// remarked matches a name with a remark after it, in brackets or after a dash.
	remarked = regexp.MustCompile(`^(\S+) +(?:\(.* |[-–—]+ )`)
)

func (a Action) precisionOf(entry string) precision {
	if strings.Contains(entry, "*") {
		if text.Glob(entry, a.Name) || text.Glob(entry, a.Tool.Name) || text.Glob(withDots.Replace(entry), a.Name) {
			return wildcard
		}
		return unmatched
	}
	name := Canonical(entry)
	switch {
	case entry == a.Name:
		return exact
	case name == "":
		return unmatched
	case name == Canonical(a.Name):
		return exact
	case a.Value != "" && (name == Canonical(a.Tool.Name) || name == Canonical(a.Value)):
		return partial
	}
	return unmatched
}

// precisionIn returns how closely the best of the entries names the action.
func (a Action) precisionIn(entries []string) precision {
	best := unmatched
	for _, entry := range entries {
		best = max(best, a.precisionOf(entry))
	}
	return best
}

// precisionInRestriction is precisionIn for the two lists that restrict. To miss one
// of their entries would do harm, so it also takes "notes.delete (it is final)" for
// notes.delete, and notes.delete for notes if that tool has no enum that may choose what it does.
func (a Action) precisionInRestriction(entries []string) precision {
	best := a.precisionIn(entries)
	for _, entry := range entries {
		if match := remarked.FindStringSubmatch(entry); match != nil {
			best = max(best, a.precisionOf(match[1]))
		} else if a.isAbove(entry) && (a.Value != "" || a.Tool.isIndivisible()) {
			best = max(best, partial)
		}
	}
	return best
}

// NeverKey is the key of the list of what is never sent unless --allow names it.
const NeverKey = "never_automated"

// An Entry is one item of a list in smoke_test.
type Entry struct {
	List string // the list's key
	Text string
}

// UnmatchedEntries returns the entries that name no action of the server.
func (g *Gate) UnmatchedEntries() []Entry {
	var found []Entry
	look := func(list string, entries []string, precisionIn func(Action, []string) precision) {
		for _, entry := range entries {
			best := unmatched
			for _, a := range g.actions {
				best = max(best, precisionIn(a, []string{entry}))
			}
			if best == unmatched && (list == "safe_actions" || !g.namesPossibleOperation(entry)) {
				found = append(found, Entry{List: list, Text: entry})
			}
		}
	}
	look("safe_actions", g.block.SafeActions, Action.precisionIn)
	look("requires_confirmation", g.block.RequiresConfirmation, Action.precisionInRestriction)
	look(NeverKey, g.block.NeverAutomated, Action.precisionInRestriction)
	return found
}

func (g *Gate) namesPossibleOperation(entry string) bool {
	return slices.ContainsFunc(g.possibleActions(), func(a Action) bool {
		return a.precisionInRestriction([]string{entry}) > unmatched
	})
}

// possibleActions returns one for each value of every enum that may choose what a tool does, unclassified.
func (g *Gate) possibleActions() []Action {
	var actions []Action
	for _, t := range g.tools {
		for _, o := range t.possibleOperations() {
			actions = append(actions, t.action(o.Value))
		}
	}
	return actions
}
