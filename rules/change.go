package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A change is a fact from the diff, with what the rules need to know of the step as a whole.
type change struct {
	diff.Change
	mostToolsGone bool
	// unreadDispatcher names a new tool that looks like a dispatcher, and has no catalogue.
	unreadDispatcher string
}

// explainAll returns a finding for each change.
func explainAll(old, new *tool.List, changes []diff.Change) []Finding {
	mostGone := mostToolsGone(old.Snapshot, new.Snapshot, changes)
	var dispatcher string
	for _, name := range new.UnreadDispatchers() {
		if old.Named(name) == nil {
			dispatcher = name
		}
	}
	if len(new.Tools) == 0 { // noTools says it for them all
		aboutTools := func(c diff.Change) bool { return c.List == contract.ToolsKey }
		changes = slices.DeleteFunc(slices.Clone(changes), aboutTools)
	}
	return parallel.Map(changes, func(c diff.Change) Finding {
		return explain(&change{Change: c, mostToolsGone: mostGone, unreadDispatcher: dispatcher})
	})
}

// markDispatched says of each finding in a catalogue's tool which dispatcher that is behind.
func markDispatched(findings []Finding, old, new *tool.List) {
	for i := range findings {
		f := &findings[i]
		dispatcher := cmp.Or(new.Named(f.Tool), old.Named(f.Tool)).Dispatcher()
		if dispatcher != "" && f.Kind != diff.ItemMoved {
			where := "(behind " + text.Clip(dispatcher, maxShown) + ")"
			f.Message += " " + where
			f.Caveat = strings.TrimSpace(f.Caveat + " " + where)
		}
	}
}

// mostToolsGone reports whether half of the tools or more were removed, and few came in their place.
func mostToolsGone(old, new *contract.Snapshot, changes []diff.Change) bool {
	removed := 0
	for _, c := range changes {
		if c.List == contract.ToolsKey && c.Kind == diff.ItemRemoved && c.Merge == nil {
			removed++
		}
	}
	shrankByAThird := 3*len(new.Tools) <= 2*len(old.Tools)
	return removed >= 3 && 2*removed >= len(old.Tools) && shrankByAThird
}

func explain(c *change) Finding {
	r := ruleFor(c)
	identity := (*change).identity
	if r.identity != nil {
		identity = r.identity
	}
	f := r.findingIn(c.List, c.Item, c.Path, r.message(c), identity(c)...)
	f.ID = c.withPlace(f.ID)
	f.Change = &c.Change
	f.Witness = c.Witness
	f.Kind = c.Kind
	f.Merge = c.Merge
	f.Caveat = strings.TrimSpace(c.caveat())
	if c.is(diff.ItemRenamed, diff.PropertyRenamed) {
		f.Successor = jsonv.At[string](c.New)
	}
	switch {
	case r.showsEdits && (c.edits("description") || c.edits("instructions")):
		f.Edits = text.WordDiff(jsonv.At[string](c.Old), jsonv.At[string](c.New))
		f.Detail = text.Line(f.Edits.Marked()) // never shortened: an added order could hide behind the cut
	case r.detail != nil:
		f.Detail = r.detail(c)
	}
	return f
}

// withPlace adds the change's branch and condition to an id, so that a waiver does not cover the same change in another.
func (c *change) withPlace(id string) string {
	if c.is(diff.Undecided) { // its identity holds the very subschemas in question
		return id
	}
	if c.Branch != "" {
		id = fingerprint([]string{id, c.Branch})
	}
	if c.Conditional {
		id = fingerprint([]string{id, c.Origin})
	}
	return id
}

func ruleFor(c *change) *Rule {
	for i := range listRules {
		if r := &listRules[i]; r.match != nil && r.match(c) {
			return r
		}
	}
	return &otherChange
}

// identity returns the values that go into the finding's id: enough that a waiver
// does not cover a different change at the same place, and no more. Users hold
// waivers by id, so the answer for a given change is fixed for good.
func (c *change) identity() []string {
	switch {
	case c.Fingerprint != "":
		return []string{c.Keyword, c.Fingerprint}
	case c.is(diff.PropertyRemoved, diff.Emptied), c.Keyword == "required":
		return nil
	case c.listsValues():
		keys := make([]string, len(c.Values))
		for i, v := range c.Values {
			keys[i] = jsonv.Key(v)
		}
		slices.Sort(keys)
		return keys
	case c.is(diff.PropertyRenamed, diff.ItemRenamed):
		return []string{jsonv.Key(c.New)}
	}
	return []string{c.Keyword, jsonv.Key(c.Old), jsonv.Key(c.New)}
}

func (c *change) is(kinds ...diff.Kind) bool { return slices.Contains(kinds, c.Kind) }

func (c *change) inTool() bool   { return c.List == contract.ToolsKey }
func (c *change) inPrompt() bool { return c.List == contract.PromptsKey }
func (c *change) inInput() bool  { return c.inTool() && schema.Path(c.Path).Within(schema.Input) }
func (c *change) inOutput() bool { return c.inTool() && schema.Path(c.Path).Within(schema.Output) }

// removesItem reports whether an item is no longer listed under its name.
func (c *change) removesItem() bool { return c.is(diff.ItemRemoved, diff.ItemRenamed) }

// removesProperty reports whether a property or argument is no longer declared under its name.
func (c *change) removesProperty() bool { return c.is(diff.PropertyRemoved, diff.PropertyRenamed) }

// narrows reports whether the change is an input break on one of the keywords.
func (c *change) narrows(keywords ...string) bool {
	return c.is(diff.Broken) && c.inInput() && slices.Contains(keywords, c.Keyword)
}

// edits reports whether the change is to the value of an annotation or field.
func (c *change) edits(keyword string) bool { return c.is(diff.FieldChanged) && c.Keyword == keyword }

// listsValues reports whether the change names the members of an enum that it affects.
func (c *change) listsValues() bool { return c.Keyword == "enum" && c.Values != nil }
