package rules

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// An Acceptance says that some breaks are meant. Unlike a waiver, it does not lower the version that they need.
type Acceptance struct {
	// Name tells it from every other, as its file's name does.
	Name   string  `json:"-"`
	Reason string  `json:"reason"`
	Breaks []Break `json:"breaks"`
}

// A Break is a breaking change, as an acceptance names it.
type Break struct {
	// These are the finding's.
	ID      string `json:"id"`
	Rule    string `json:"rule"`
	Tool    string `json:"tool,omitempty"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	// Effects are fingerprints of what the break made of its place, whatever was there before. They
	// identify it where several steps are compared as one, which gives findings with other ids.
	Effects []string `json:"effects,omitempty"`
	// Successor is the new name, if the break is a rename.
	Successor string `json:"successor,omitempty"`
	// Modes are the finding's. Without any, the break is in the default mode.
	Modes []string `json:"modes,omitempty"`
}

// Acceptable reports whether an acceptance could let a decided finding pass: it fails, and is a change and no defect.
func (f Finding) Acceptable() bool { return f.Fails() && byID()[f.Rule].isChange() }

// Breaks returns the findings that are Acceptable, for an acceptance.
func (v Verdict) Breaks() []Break {
	var breaks []Break
	for _, f := range v.Findings {
		if f.Acceptable() {
			breaks = append(breaks, breakOf(f))
		}
	}
	return breaks
}

// A spot is where a finding is: its tool and path, as one pointer.
type spot = schema.Path

func spotOf(tool, path string) spot {
	if tool == "" {
		return spot(path)
	}
	return spot(jsonv.Pointer(contract.ToolsKey, tool) + path)
}

func breakOf(f Finding) Break {
	b := Break{ID: f.ID, Rule: f.Rule, Tool: f.Tool, Path: f.Path, Message: f.Message, Modes: f.Modes}
	if f.Change == nil {
		return b
	}
	c := &change{Change: *f.Change}
	b.Effects = c.effects()
	if c.is(diff.ItemRenamed, diff.PropertyRenamed) {
		b.Successor = jsonv.At[string](c.New)
	}
	if c.Merge != nil {
		b.Successor = c.Merge.Tool
	}
	return b
}

// removesName reports whether the finding is the removal or renaming of an item, a property or an argument.
func (f Finding) removesName() bool {
	return f.Change != nil && (&change{Change: *f.Change}).removesName()
}

func (b Break) spot() spot { return spotOf(b.Tool, b.Path) }

// nameGone is the effect of a removal or a rename that holds in every branch.
var nameGone = fingerprint([]string{"gone"})

// effects returns what a breaking change makes of its place. Acceptances
// store them, so the answer for a given change is fixed for good.
func (c *change) effects() []string {
	effect := func(parts ...string) string {
		if c.Branch != "" {
			parts = append(parts, c.Branch)
		}
		return fingerprint(parts)
	}
	switch {
	case c.removesName():
		return []string{effect("gone")}
	case c.listsValues():
		var effects []string
		for _, value := range c.Values {
			effects = append(effects, effect("value", jsonv.Key(value)))
		}
		return effects
	case c.is(diff.Broken) && c.Keyword == "required":
		return []string{effect(c.Keyword)}
	case c.is(diff.Broken) && c.New != nil && c.Fingerprint == "" && (c.Branch != "" || !c.Conditional):
		return []string{effect("keyword", c.Keyword, jsonv.Key(c.New))}
	}
	return []string{c.withPlace(fingerprint(append([]string{ruleFor(c).ID}, c.identity()...)))}
}

func (c *change) removesName() bool { return c.removesItem() || c.removesProperty() }

// orDefault returns the modes that a finding or a break is in, given those that it names.
func orDefault(modes []string) []string {
	if modes == nil {
		return []string{contract.DefaultMode}
	}
	return modes
}

// acceptedByMode holds an index for each mode that has an accepted break.
type acceptedByMode map[string]acceptanceIndex

func indexAcceptances(acceptances []Acceptance, step []Finding) acceptedByMode {
	accepted := acceptedByMode{}
	for i := range acceptances {
		for _, b := range acceptances[i].Breaks {
			for _, mode := range orDefault(b.Modes) {
				if _, isKnown := accepted[mode]; !isKnown {
					accepted[mode] = newAcceptanceIndex(step, mode)
				}
				accepted[mode].add(b, &acceptances[i])
			}
		}
	}
	return accepted
}

// covering returns an acceptance of a finding, if there is one for each of its modes.
func (accepted acceptedByMode) covering(f Finding) *Acceptance {
	var last *Acceptance
	b := breakOf(f)
	for _, mode := range orDefault(f.Modes) {
		if last = accepted[mode].covering(b); last == nil {
			return nil
		}
	}
	return last
}

// An acceptanceIndex holds what some acceptances name in one mode, for looking up the breaks of one step.
type acceptanceIndex struct {
	byID     map[string]*Acceptance
	byEffect map[effectAt]*Acceptance // but for those of renames
	// byWording holds the breaks that were stored without effects, as changes of some kinds once were.
	byWording map[wording]*Acceptance
	renames   map[spot][]acceptedRename
	gone      map[spot]bool // the names that the step takes away
}

type effectAt struct {
	where  spot
	effect string
}

// A wording is all that tells a break from others, if its id and effects do not.
type wording struct{ rule, tool, path, message string }

func (b Break) wording() wording { return wording{b.Rule, b.Tool, b.Path, b.Message} }

type acceptedRename struct {
	to spot
	by *Acceptance
}

func newAcceptanceIndex(step []Finding, mode string) acceptanceIndex {
	x := acceptanceIndex{
		byID:      map[string]*Acceptance{},
		byEffect:  map[effectAt]*Acceptance{},
		byWording: map[wording]*Acceptance{},
		renames:   map[spot][]acceptedRename{},
		gone:      map[spot]bool{},
	}
	for _, f := range step {
		if f.removesName() && slices.Contains(orDefault(f.Modes), mode) {
			x.gone[spotOf(f.Tool, f.Path)] = true
		}
	}
	return x
}

func (x acceptanceIndex) add(b Break, a *Acceptance) {
	x.byID[b.ID] = a
	if b.Effects == nil && b.Rule != schemaUndecided.ID { // that rule's message is the same for any later edit
		x.byWording[b.wording()] = a
	}
	if b.Successor != "" {
		x.renames[b.spot()] = append(x.renames[b.spot()], acceptedRename{to: b.spot().Renamed(b.Successor), by: a})
		return
	}
	for _, effect := range b.Effects {
		x.byEffect[effectAt{b.spot(), effect}] = a
	}
}

// covering returns an acceptance that names a break of the step, or nil. A break is named by its id or,
// if it is the sum of several steps, by acceptances of all that it does to its place.
func (x acceptanceIndex) covering(b Break) *Acceptance {
	if a := x.byID[b.ID]; a != nil {
		return a
	}
	if a := x.byWording[b.wording()]; a != nil && b.Effects != nil {
		return a
	}
	// What was removed may since have been given a look-alike, which it is now compared with.
	for outer := parentOf(b.spot()); outer != ""; outer = parentOf(outer) {
		if a := x.byEffect[effectAt{outer, nameGone}]; a != nil && x.gone[outer] {
			return a
		}
	}
	names := x.laterNames(b.spot())
	for _, later := range names {
		if b.Successor != "" && later.by != nil && later.to == later.to.Renamed(b.Successor) {
			return later.by
		}
	}
	var last *Acceptance
	for _, effect := range b.Effects {
		last = x.causing(effect, names)
		if last == nil {
			return nil
		}
	}
	return last
}

func (x acceptanceIndex) causing(effect string, names []acceptedRename) *Acceptance {
	for _, name := range names {
		if a := x.byEffect[effectAt{name.to, effect}]; a != nil {
			return a
		}
	}
	return nil
}

// laterNames returns a spot, and what accepted renames have made of it.
func (x acceptanceIndex) laterNames(first spot) []acceptedRename {
	names := []acceptedRename{{to: first}}
	seen := map[spot]bool{first: true}
	for i := 0; i < len(names); i++ {
		name := names[i].to
		for outer := name; outer != ""; outer = parentOf(outer) {
			for _, rename := range x.renames[outer] {
				later := rename.to + name[len(outer):]
				if !seen[later] {
					seen[later] = true
					names = append(names, acceptedRename{to: later, by: rename.by})
				}
			}
		}
	}
	return names
}

func parentOf(where spot) spot { return where[:max(strings.LastIndexByte(string(where), '/'), 0)] }
