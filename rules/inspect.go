package rules

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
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
	defer it.tool.Release()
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

// newDefects returns the defects of new that old did not have. One that moved
// with a renamed item or property is not new.
func newDefects(old, new *tool.List, changes []diff.Change, p Policy) []Finding {
	return setting{policy: p}.defectsSince(old, new, changes)
}

// allDefects returns every defect of a snapshot.
func allDefects(snapshot *contract.Snapshot, p Policy) []Finding {
	lists := tool.Lists(nil, snapshot)
	return setting{policy: p, linting: true}.defectsSince(lists[0], lists[1], nil)
}

func (s setting) defectsSince(old, new *tool.List, changes []diff.Change) []Finding {
	before := s
	after := s
	before.audience, after.audience = audiences(old.Snapshot, new.Snapshot)
	var surveyed []Finding
	var surveying sync.WaitGroup
	surveying.Go(func() {
		known := map[string]bool{}
		for _, f := range surveyAll(old, old, nil, before) {
			known[f.ID] = true
		}
		surveyed = slices.DeleteFunc(surveyAll(old, new, changes, after), func(f Finding) bool { return known[f.ID] })
	})
	inspectOne := func(r revision) []Finding { return r.newDefects(before, after) }
	inspected := parallel.Map(revisions(old, new, changes), inspectOne)
	surveying.Wait()
	return append(surveyed, slices.Concat(inspected...)...)
}

// A revision is an item of the new snapshot, with what it was in the old one.
type revision struct {
	list    string
	item    tool.Entry
	earlier []tool.Entry // several if the old list repeats the name
	moves   []move
}

// maxEarlier bounds the work on a list that repeats one name many times.
const maxEarlier = 8

// A move is the renaming of a property.
type move struct{ from, to schema.Path }

type itemKey struct{ list, name string }

// renames returns the former name of each renamed item, and the moves within each item.
func renames(changes []diff.Change) (formerNames map[itemKey]string, moves map[itemKey][]move) {
	formerNames = map[itemKey]string{}
	moves = map[itemKey][]move{}
	for _, c := range changes {
		successor := jsonv.At[string](c.New)
		switch c.Kind {
		case diff.ItemRenamed:
			formerNames[itemKey{c.List, successor}] = c.Item
		case diff.PropertyRenamed:
			key := itemKey{c.List, c.Item}
			from := schema.Path(c.Path)
			moves[key] = append(moves[key], move{from: from, to: from.Renamed(successor)})
		}
	}
	return formerNames, moves
}

func revisions(old, new *tool.List, changes []diff.Change) []revision {
	formerNames, moves := renames(changes)
	oldHead := tool.Entry{Item: head(old.Snapshot)}
	all := []revision{{list: headList, item: tool.Entry{Item: head(new.Snapshot)}, earlier: []tool.Entry{oldHead}}}
	for _, list := range new.Lists() {
		oldItems := old.Entries(list.Key)
		if oldItems == nil && old.Tools != nil {
			continue // the pin does not say what this list held
		}
		byName := map[string][]tool.Entry{}
		for _, item := range oldItems {
			if len(byName[item.Name]) < maxEarlier {
				byName[item.Name] = append(byName[item.Name], item)
			}
		}
		for _, item := range new.Entries(list.Key) {
			key := itemKey{list.Key, item.Name}
			oldName, renamed := formerNames[key]
			if !renamed {
				oldName = item.Name
			}
			all = append(all, revision{list: list.Key, item: item, earlier: byName[oldName], moves: moves[key]})
		}
	}
	return all
}

func (r revision) newDefects(before, after setting) []Finding {
	unchanged := func(earlier tool.Entry) bool { return jsonv.Equal(earlier.Value, r.item.Value) }
	if before.audience == after.audience && slices.ContainsFunc(r.earlier, unchanged) {
		return nil
	}
	defects := inspect(r.list, r.item, after, func(*Rule) bool { return true })
	if len(defects) == 0 {
		return nil
	}
	foundOne := func(r *Rule) bool {
		return slices.ContainsFunc(defects, func(d defect) bool { return d.Rule == r.ID })
	}
	known := map[defectKey]bool{}
	for _, earlier := range r.earlier {
		for _, d := range inspect(r.list, earlier, before, foundOne) {
			known[d.key] = true
		}
	}
	var findings []Finding
	for _, d := range defects {
		if !known[defectKey{cause: d.key.cause, path: r.formerPath(d.key.path)}] {
			findings = append(findings, d.Finding)
		}
	}
	return findings
}

// formerPath returns the path that a place in the item had before its properties were renamed.
func (r revision) formerPath(path string) string {
	for _, m := range slices.Backward(r.moves) {
		if schema.Path(path).Within(m.to) {
			return string(m.from) + strings.TrimPrefix(path, string(m.to))
		}
	}
	return path
}

// headList is the key of the list that a snapshot's head is said to be in, as in diff.Change.
const headList = ""

// head returns what a snapshot says outside its lists, as an item.
func head(s *contract.Snapshot) contract.Item {
	fields := map[string]any{"serverInfo": s.Server, "capabilities": s.Capabilities}
	if s.Instructions != nil {
		fields["instructions"] = *s.Instructions
	}
	return contract.Item{Value: fields}
}

// allItems yields the head of a snapshot and then every item, each with the key of its list.
func allItems(s *contract.Snapshot) iter.Seq2[string, contract.Item] {
	return func(yield func(string, contract.Item) bool) {
		if !yield(headList, head(s)) {
			return
		}
		for _, list := range s.Lists() {
			for _, item := range *list.Items {
				if !yield(list.Key, item) {
					return
				}
			}
		}
	}
}

// editItems returns a copy of a snapshot with its head and every item edited.
// An edit that leaves a named item without an object is not taken.
func editItems(s *contract.Snapshot, edit func(list string, item contract.Item) contract.Item) *contract.Snapshot {
	edited := *s
	fields := edit(headList, head(s)).Value
	if s.Server != nil {
		edited.Server = jsonv.At[map[string]any](fields, "serverInfo")
	}
	if s.Capabilities != nil {
		edited.Capabilities = jsonv.At[map[string]any](fields, "capabilities")
	}
	if s.Instructions != nil {
		edited.Instructions = new(jsonv.At[string](fields, "instructions"))
	}
	for _, list := range edited.Lists() {
		items := slices.Clone(*list.Items)
		for i, item := range items {
			after := edit(list.Key, item)
			if item.Name == "" || jsonv.At[map[string]any](after.Value) != nil {
				items[i] = after
			}
		}
		*list.Items = items
	}
	return &edited
}
