package call

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/config"
)

// A Class says what it takes to send an action.
type Class string

// The classes, named after their lists in smoke_test.
const (
	Safe    Class = "safe"
	Confirm Class = "requires_confirmation"
	Never   Class = "never_automated"
)

// An Action is a tool, or one value of its Selector: a tool.Operation, with what it takes to send it.
type Action struct {
	Name  string // TOOL or TOOL.ACTION
	Class Class
	// Read marks an action that, by its hint or its name, changes nothing.
	Read bool
	Tool *Listed
	// Value is that of the tool's Selector, or "" if the action is the whole tool.
	Value string

	// dispatched is the action that Tool is asked to run, if that decides whether it is sent.
	dispatched *Action
}

// AllowedAs returns the name that --allow must give for the action, which for a dispatcher's is that of what it runs.
func (a Action) AllowedAs() string { return cmp.Or(a.deciding().Name, a.Name) }

func (a Action) deciding() Action { return *cmp.Or(a.dispatched, &a) }

// Repeatable reports whether the action is a safe read. Only those are probed, or sent again after a rate limit.
func (a Action) Repeatable() bool { return a.Read && a.Class == Safe }

// EvidentlyWrites reports whether the action's name or its tool's hints say that it
// writes. An action that is not a Read may also be one of which nothing is known.
func (a Action) EvidentlyWrites() bool {
	return vocab.EffectOf(a.Name) == vocab.Writes || a.Tool.markedWriting()
}

// Removes reports whether the action's name says that it takes something away.
func (a Action) Removes() bool { return vocab.Removes(a.Name) }

// named reports whether name is the action's own, as --allow and a case's call must
// give it: TOOL.ACTION, or the same with a colon, slash or space for the dot.
func (a Action) named(name string) bool {
	if name == a.Name {
		return true
	}
	rest, ok := strings.CutPrefix(name, a.Tool.Name)
	if !ok || a.Value == "" || rest == "" {
		return false
	}
	return strings.ContainsAny(rest[:1], ":/ ") && rest[1:] == a.Value
}

// isAbove reports whether an entry names a part of the action, as notes.delete does of notes.
func (a Action) isAbove(entry string) bool { return strings.HasPrefix(entry, a.Name+".") }

// classify decides what it takes to send an action, and whether it reads.
func classify(block *config.Smoke, t *Listed, value string) Action {
	a := t.action(value)
	signs := a.signs()
	safe := a.precisionIn(block.SafeActions)
	confirm := a.precisionInRestriction(block.RequiresConfirmation)
	if a.Value == "" && slices.ContainsFunc(block.RequiresConfirmation, a.isAbove) {
		confirm = max(confirm, partial)
	}
	// Only its own full name makes an action safe that may write.
	listedSafe := safe > confirm && (safe == exact || signs.mayOnlyRead())
	safeByHint := block.SafeActions == nil && confirm == unmatched && signs.markedReadOnly

	a.Read = signs.reads()
	switch {
	case a.precisionInRestriction(block.NeverAutomated) > unmatched:
		a.Class = Never
	case listedSafe:
		a.Class = Safe
		// The user vouches for it, so it reads unless there is a sign that it writes.
		// That its tool runs something is no such sign for one action, such as execute_query.select.
		toolOnlyRuns := a.Value != "" && vocab.OnlyRuns(a.Name) && vocab.EffectOf(a.Value) == vocab.Unknown
		a.Read = signs.mayOnlyRead() || signs.name == vocab.Reads || toolOnlyRuns
	case safeByHint:
		a.Class = Safe
	default:
		a.Class = Confirm
	}

	if a.hasCleanup(block.Scenarios) {
		a.Read = false
		if a.Class == Safe && safe != exact {
			a.Class = Confirm
		}
	}
	return a
}

// signs are what the server's list says of an action's effect.
type signs struct {
	name           vocab.Effect
	markedReadOnly bool
	markedWriting  bool
}

// signs weighs names and hints. An action's own verb counts before its tool's. The
// hints of a tool with actions describe them all at once, so its read-only mark does
// not cover one that is called delete, and its writing mark says nothing of any one.
func (a Action) signs() signs {
	s := signs{
		name:           vocab.EffectOf(a.Tool.Name),
		markedReadOnly: a.Tool.markedReadOnly(),
		markedWriting:  a.Tool.markedWriting(),
	}
	if a.Value == "" {
		return s
	}
	if own := vocab.EffectOf(a.Value); own != vocab.Unknown {
		s.name = own
	}
	// Under another name than action, a value such as "add" is as likely a calculator's.
	contradicted := s.name == vocab.Writes && (a.Tool.Selector == plainSelector || a.Removes())
	s.markedReadOnly = s.markedReadOnly && !contradicted
	s.markedWriting = false
	return s
}

// reads reports whether the signs say that the action only reads.
func (s signs) reads() bool { return s.markedReadOnly || s.name == vocab.Reads && !s.markedWriting }

// mayOnlyRead is reads, and also true if there is no sign either way.
func (s signs) mayOnlyRead() bool {
	return s.markedReadOnly || s.name != vocab.Writes && !s.markedWriting
}

// hasCleanup reports whether a scenario cleans up after the action. If so it writes, whatever it is called.
func (a Action) hasCleanup(scenarios []config.Scenario) bool {
	creates := func(step config.Step) bool {
		selected := step.Call.Call == a.Tool.Name && step.Arguments[a.Tool.Selector] == a.Value
		return len(step.Cleanup) > 0 && (selected || a.named(step.Call.Call))
	}
	return slices.ContainsFunc(scenarios, func(s config.Scenario) bool { return slices.ContainsFunc(s.Steps, creates) })
}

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
			for _, a := range g.reachable {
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
	for _, tools := range []map[string]*Listed{g.tools, g.catalog} {
		for _, t := range tools {
			for _, o := range t.possibleOperations() {
				actions = append(actions, t.action(o.Value))
			}
		}
	}
	return actions
}
