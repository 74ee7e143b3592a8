package subset

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A task is what an explainer is asked for.
type task int

const (
	wholeBreaks task = iota // of the whole value; only these get witnesses
	partBreaks              // of a part, taken on its own
	gains
)

// An explainer walks the two schemas side by side and asks about one keyword at a time.
type explainer struct {
	Pair
	task      task
	breaks    []Break
	exhausted bool // running out of steps has been recorded as a break
	// blameBranch, if set, records a break for a whole branch, some of whose values a rival takes.
	blameBranch func()

	recorded map[demandAt]int  // indexes breaks
	active   map[term]bool     // failures being explained, which a recursive schema meets again
	inside   map[nodePair]int  // definitions being explained, with the depth of their place
	blamed   map[nodePair]bool // shared definitions that have been explained once

	clauses map[*schema.Node][]clause
}

func newExplainer(c Pair, t task) *explainer {
	return &explainer{
		Pair:     c,
		task:     t,
		recorded: map[demandAt]int{},
		active:   map[term]bool{},
		inside:   map[nodePair]int{},
		blamed:   map[nodePair]bool{},
		clauses:  map[*schema.Node][]clause{},
	}
}

type nodePair struct{ from, to *schema.Node }

// A demandAt is one keyword of the receiver, at one path. Several of the sender's branches can fail it.
type demandAt struct {
	path string
	to   *schema.Node
}

// A focus is the part of the value that is being explained.
type focus struct {
	path        []string // as in a Break
	trail       schema.Trail
	lift        func(term) term // says of the whole value what a term says of this part
	known       term            // of this part
	conditional bool
	guarded     []*schema.Node // as in a Break

	at      *crossing
	index   int            // of the sender's variant, in at
	variant schema.Variant // the sender's
}

// startAt returns the focus on a part that is taken for the whole value.
func startAt(path []string, trail schema.Trail) focus {
	return focus{path: path, trail: trail, lift: func(t term) term { return t }}
}

func (f focus) isRoot() bool { return f.path == nil }

// given returns f with more known of its part.
func (e *explainer) given(f focus, terms ...term) focus {
	f.known = e.all(append(terms, f.known)...)
	return f
}

// below moves the focus to an inner part. Reach says of f's part what a term says of that one.
func (e *explainer) below(f focus, reach func(term) term, steps ...string) focus {
	return focus{
		path:        slices.Concat(f.path, steps),
		trail:       f.trail,
		lift:        func(t term) term { return f.lift(e.all(f.known, reach(t))) },
		conditional: f.conditional,
		guarded:     f.guarded,
	}
}

func (e *explainer) belowMember(f focus, name string) focus {
	return e.below(f, func(t term) term { return e.hasFitting(name, t) }, "properties", name)
}

// try records a break if the part in focus can fail a clause of the subschema to.
// It returns such a part.
func (e *explainer) try(f focus, to *schema.Node, c clause) outcome {
	failing := e.all(f.known, c.not())
	part := e.ask(failing)
	if part.empty() {
		return part
	}
	b := Break{
		Path: f.path, Keyword: c.keyword, Name: c.name, Conditional: f.conditional,
		From: f.variant, To: to, Trail: f.trail, Sent: f.at.from, Received: f.at.to, Guarded: f.guarded,
	}
	if part.found {
		b.Values = e.failingValues(f, failing, part.value)
	}
	goal := f.lift(failing)
	whole := e.ask(goal)
	demand := demandAt{jsonv.Pointer(f.path...) + jsonv.Pointer(c.keyword, c.name), to}
	i, again := e.recorded[demand]
	switch {
	case again && whole.found:
		earlier := &e.breaks[i]
		earlier.Values = append(earlier.Values, b.Values...)
		earlier.Trail = earlier.Trail.Shared(b.Trail)
	case !whole.empty():
		next := len(e.breaks)
		e.record(b, whole)
		if len(e.breaks) > next && e.breaks[next].confirmed() {
			e.recorded[demand] = next
			e.polish(&e.breaks[next], goal)
		}
	}
	return part
}

// failingValues returns all the values that fail if the sender lists its values, and else the example.
func (e *explainer) failingValues(f focus, failing term, example any) []any {
	values := []any{example}
	e.budgeted(func() outcome {
		if listed := e.enumOf(f.known); listed != nil {
			values = slices.DeleteFunc(slices.Clone(listed.values), func(v any) bool { return !e.holds(failing, v) })
		}
		return outcome{}
	})
	return values
}

// variantsPerSweep is after how many branches of a union the values found for them are let go.
const variantsPerSweep = 1000

// explainPlace explains the values sent at a place failing the subschema to.
func (e *explainer) explainPlace(f focus, from schema.Place, to *schema.Node) {
	pair := nodePair{to: to}
	if len(from.Nodes) > 0 {
		pair.from = from.Nodes[0]
		if e.exact.of(pair.from) == e.exact.of(to) {
			return
		}
	}
	failing := e.all(e.sender(from, f.isRoot()), e.receiver.of(to).not())
	if e.exhausted && e.reserve == 0 {
		e.cutShort()
		return
	}
	if e.active[failing] || e.blamed[pair] || e.ask(failing).empty() {
		return
	}
	e.active[failing] = true
	defer delete(e.active, failing)
	if len(f.path) > 2*jsonv.MaxDepth {
		e.record(Break{Path: f.path, To: to, CutShort: true}, unknown(outOfSteps))
		return
	}
	before := len(e.breaks)
	f.at = cross(from, schema.At(to))
	defer e.enterBranches(f)()
	for i := range f.at.variants {
		if (i+1)%variantsPerSweep == 0 {
			e.forgetValues()
		}
		branch := f.inVariant(i)
		branch.known = failing
		if len(f.at.variants) > 1 {
			branch.known = e.all(e.sentAs(branch), e.receiver.of(to).not())
		}
		if !e.ask(branch.known).empty() && !e.explainOrphan(branch, to) {
			e.explainNode(branch, to)
		}
	}
	e.blamed[pair] = len(e.breaks) > before
}

// sentAs says that the part in focus is sent as f's variant. Assuming only what
// is assumed of this variant spares the search a choice among all.
func (e *explainer) sentAs(f focus) term {
	key := e.appendNodeSet([]byte{'h', bit(f.isRoot())}, f.variant.All())
	assumptions := e.lazy(string(key), func() term { return e.senderAssumptions(f.variant, f.isRoot()) })
	parts := append(e.exact.every(slices.Concat(f.at.from.Nodes, f.variant.Picks)), assumptions)
	if f.isRoot() && e.Objects {
		parts = append(parts, e.is(kObject))
	}
	return e.all(parts...)
}

// explainNode explains the part in focus failing a subschema that applies to it.
func (e *explainer) explainNode(f focus, to *schema.Node) {
	if e.reserve == 0 {
		e.record(Break{Path: f.path, To: to, CutShort: true}, unknown(outOfSteps))
		return
	}
	for _, n := range schema.Flatten(to) {
		pair := nodePair{f.variant.Core(), n}
		depth, inside := e.inside[pair]
		if inside && depth < len(f.path) && pair.from != nil {
			continue // a recursive definition is explained where it is first met
		}
		if !inside {
			e.inside[pair] = len(f.path)
			defer delete(e.inside, pair)
		}
		for _, c := range e.clausesOf(n) {
			f = e.explainClause(f, n, c)
		}
	}
}

// explainClause explains failing one keyword of n. It returns the focus for the keywords that follow.
func (e *explainer) explainClause(f focus, n *schema.Node, c clause) focus {
	switch c.keyword {
	case "allOf": // flattened by the caller
	case "required":
		if !f.variant.Requires(c.name) {
			e.try(f, n, c)
		}
	case "properties", "patternProperties", "additionalProperties":
		e.explainMembers(f, n, c)
	case "prefixItems", "items":
		e.explainItems(f, n, c)
	case "anyOf":
		e.explainUnion(f, n, c, n.AnyOf)
	case "oneOf":
		e.explainUnion(f, n, c, n.OneOf)
	case "then", "else", "dependents":
		e.explainCondition(e.given(f, c.not()), n, c)
	case "unevaluatedProperties":
		e.explainClosed(f, n, c, c.keyword)
	default:
		if e.isAssumedBound(f, n, c) {
			return f
		}
		// What fails this keyword is explained, so later ones need another value.
		if !e.try(f, n, c).empty() {
			return e.given(f, c.term)
		}
	}
	return f
}

// isAssumedBound reports whether a clause only spells out the safe limit of integers. A sender
// of other numbers fails the type too, and that says it all.
func (e *explainer) isAssumedBound(f focus, n *schema.Node, c clause) bool {
	isBound := c.keyword == "minimum" && atSafeLimit(n.Minimum) || c.keyword == "maximum" && atSafeLimit(n.Maximum)
	if !isBound || !e.SafeIntegers || !onlyIntegers(n) || beyondSafeLimit(n) {
		return false
	}
	return !f.variant.Any(beyondSafeLimit) && f.variant.Listed() == nil
}

func (e *explainer) clausesOf(n *schema.Node) []clause {
	list, known := e.clauses[n]
	if !known {
		e.receiver.clauses(n, func(c clause) { list = append(list, c) })
		e.clauses[n] = list
	}
	return list
}

// explainCondition explains failing a then, an else or a dependent schema.
func (e *explainer) explainCondition(f focus, n *schema.Node, c clause) {
	f.conditional = true
	if e.ask(f.known).empty() {
		return
	}
	switch c.keyword {
	case "then":
		e.explainNode(f, n.Then)
	case "else":
		e.explainNode(f, n.Else)
	default:
		for _, d := range n.Dependents {
			if d.Name == c.name {
				e.explainNode(f, d.Node)
			}
		}
	}
}
