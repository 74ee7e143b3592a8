package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A defect is a finding about one item, with what makes it the same defect in another version.
type defect struct {
	Finding
	key defectKey
}

type defectKey struct {
	cause string // the rule, and the values of the finding's id
	path  string // empty for a defect that stays the same one wherever it moves
}

// A setting is what a list is judged by, apart from its own items.
type setting struct {
	policy Policy
	// linting adds the limits of providers that the policy does not name.
	linting bool
	audience
}

// An audience says which clients a list is served to. The zero value is those from before revision 2026-07-28.
type audience struct {
	stateless bool // the list was read in that revision, or a later one
}

// audiences returns those of a step's two lists. What one does not say is taken
// from the other, so that an old defect does not look new because more is known.
func audiences(old, new *contract.Snapshot) (before, after audience) {
	of := func(s, other *contract.Snapshot) audience {
		return audience{stateless: contract.EraOf(cmp.Or(s.Protocol, other.Protocol)) == contract.Stateless}
	}
	return of(old, new), of(new, old)
}

// An inspection is a look at one item of any list, or at a snapshot's head.
type inspection struct {
	contract.Item
	setting
	list  string
	tool  *tool.Tool           // nil unless the item is a tool
	sites func() []schema.Site // of the tool's input

	rule  *Rule // the one that is looking
	found []defect
}

// inspect returns the defects of an item, under the rules that are wanted.
func inspect(list string, entry tool.Entry, in setting, wanted func(*Rule) bool) []defect {
	it := &inspection{Item: entry.Item, tool: entry.Tool, list: list, setting: in}
	it.sites = sync.OnceValue(func() []schema.Site { return it.tool.Sites(tool.Input) })
	for i := range listRules {
		it.rule = &listRules[i]
		if it.rule.inspect != nil && wanted(it.rule) {
			it.rule.inspect(it)
		}
	}
	return it.found
}

// schema returns one of the tool's schemas less any invalid keywords, or nil if there is none.
func (it *inspection) schema(side tool.Side) *schema.Schema {
	s := it.tool.Schema(side)
	if s == nil {
		return nil
	}
	return s.Partial()
}

// hasProblemAt reports whether a schema is invalid at a path of its own, which another rule then reports.
func (it *inspection) hasProblemAt(side tool.Side, path string) bool {
	s := it.schema(side)
	if s == nil {
		return false
	}
	byPath := func(p schema.Problem, path string) int { return strings.Compare(p.Path, path) }
	_, found := slices.BinarySearchFunc(s.Problems, path, byPath) // schema.Read sorts them
	return found
}

// report adds a defect. The values tell it from others of its rule at that path.
func (it *inspection) report(path, message string, values ...string) {
	it.found = append(it.found, defect{
		Finding: it.rule.findingIn(it.list, it.Name, path, message, values...),
		key:     defectKey{cause: it.rule.ID + "\x00" + strings.Join(values, "\x00"), path: path},
	})
}

// reportMovable adds a defect that stays the same one when it moves within the item.
func (it *inspection) reportMovable(path, message string, values ...string) {
	it.report(path, message, values...)
	it.found[len(it.found)-1].key.path = ""
}

// A survey is a look at a whole snapshot.
type survey struct {
	setting
	snapshot *tool.List
	changes  []diff.Change // that led to it
	old      *tool.List    // that they led from

	rule  *Rule // the one that is looking
	found []Finding
}

// surveyAll returns what every rule's survey finds. A snapshot that does not say
// which tools there are has nothing to survey.
func surveyAll(old, snapshot *tool.List, changes []diff.Change, in setting) []Finding {
	if snapshot.Tools == nil {
		return nil
	}
	s := &survey{setting: in, snapshot: snapshot, changes: changes, old: old}
	for i := range listRules {
		s.rule = &listRules[i]
		if s.rule.survey != nil {
			s.rule.survey(s)
		}
	}
	return s.found
}

func (s *survey) report(list, name, path, message string, values ...string) {
	s.found = append(s.found, s.rule.findingIn(list, name, path, message, values...))
}
