package subset

import (
	"maps"
	"slices"
)

// An outcome is a value, a reason for not knowing, or neither: no value exists.
type outcome struct {
	found bool
	value any
	doubt string
}

func found(v any) outcome        { return outcome{found: true, value: v} }
func unknown(why string) outcome { return outcome{doubt: why} }
func (o outcome) empty() bool    { return !o.found && o.doubt == "" }

// or combines alternatives: any value wins, and empty needs both to be empty.
func (o outcome) or(other outcome) outcome {
	if o.found || other.empty() || o.doubt != "" && !other.found {
		return o
	}
	return other
}

// An attempt is the state of one goal.
type attempt struct {
	outcome
	running bool
	assumed bool // it has been taken to be empty while running
}

// solve looks for a value that satisfies every term.
func (p *prover) solve(terms ...term) outcome {
	p.spend(1 + len(terms))
	goal := p.all(terms...)
	if a := p.attempts[goal]; a != nil {
		// A goal met again inside its own value counts as empty there: a
		// smallest value does not contain another.
		a.assumed = a.running
		return a.outcome
	}
	a := &attempt{running: true}
	p.attempts[goal] = a
	mark := len(p.tentative)
	p.tentative = append(p.tentative, goal)
	p.depth++
	if p.depth > maxDepth {
		p.reserve = 0 // every other question would go the same way down
		panic(giveUp(tooDeep))
	}
	o := p.solveByKind(goal)
	p.depth--
	if a.assumed && !o.empty() {
		p.forget(mark + 1)
	}
	a.outcome = o
	a.running = false
	a.assumed = false
	return o
}

// solveByKind tries each type that the goal allows, until one has a value.
func (p *prover) solveByKind(goal term) outcome {
	var o outcome
	for k := kString; k < kAll && !o.found; k <<= 1 {
		if goal.possible()&k == 0 {
			continue
		}
		p.spend(caseCost)
		h := &hypothesis{
			prover:  p,
			kind:    k,
			goal:    goal,
			seen:    make(map[term]bool, len(goal.kids)),
			trail:   make([]term, 0, 2*len(goal.kids)),
			members: map[string][]term{},
		}
		if h.assert(goal) {
			o = o.or(h.search())
		}
	}
	return o
}

// forgetValues drops the values found so far, which are large and can be found again. Proofs stay.
func (p *prover) forgetValues() {
	maps.DeleteFunc(p.attempts, func(_ term, a *attempt) bool { return a.found })
}

// forget drops the empty outcomes reached since mark, which may have leaned on
// an assumption that did not hold.
func (p *prover) forget(mark int) {
	for _, goal := range p.tentative[mark:] {
		if a := p.attempts[goal]; a != nil && a.empty() {
			delete(p.attempts, goal)
		}
	}
	p.tentative = p.tentative[:mark]
}

// A hypothesis is what one case of the search asserts of a value of one type.
// Asserted terms end up as atoms, which the type's own solver satisfies
// together, or as choices, which are split on demand.
type hypothesis struct {
	*prover
	kind kinds
	goal term

	seen    map[term]bool // every asserted term; true once a choice has been split
	trail   []term        // the asserted terms in order, to take them back
	atoms   []term
	members map[string][]term // positive opMember atoms, by name
	choices []term
	unions  []term // the choices that are negated unions
}

// manyKids is the size from which a negated union is asserted kid by kid, as values meet them.
const manyKids = 6

// assert adds a term, and reports false on an evident contradiction.
func (h *hypothesis) assert(t term) bool {
	h.spend(1)
	if _, again := h.seen[t]; again || t.certain()&h.kind != 0 {
		return true
	}
	if h.refuted(t) {
		return false
	}
	h.seen[t] = false
	h.trail = append(h.trail, t)
	assertEach := func(kids []term) bool {
		return !slices.ContainsFunc(kids, func(kid term) bool { return !h.assert(kid.notIf(t.negated)) })
	}
	switch {
	case t.op == opLazy:
		return assertEach([]term{t.body()})
	case t.op == opAll && !t.negated, t.op == opAny && t.negated && len(t.kids) < manyKids:
		return assertEach(t.kids)
	case t.op <= opTwo:
		h.choices = append(h.choices, t)
		if t.op == opAny && t.negated {
			h.unions = append(h.unions, t)
		}
		if t.op == opTwo && !t.negated && h.kind == kObject {
			return h.assert(h.overlapNames(t.formula))
		}
	case t.op == opEnum && t.negated && h.kind&(kObject|kArray) != 0:
		return h.assert(h.spelledOut(t.formula).not())
	case t.op == opMember && !t.negated:
		h.members[t.name] = append(h.members[t.name], t.kids[0])
	default:
		h.atoms = append(h.atoms, t)
	}
	return true
}

// spelledOut says that the value is one of an enum's objects or arrays, by their structure.
func (p *prover) spelledOut(enum *formula) term {
	return p.lazy("spelled "+enum.name, func() term {
		var options []term
		for _, v := range enum.values {
			if kindOf(v)&(kObject|kArray) != 0 {
				options = append(options, p.exactly(v))
			}
		}
		return p.some(options...)
	})
}

func (h *hypothesis) asserted(t term) bool {
	_, ok := h.seen[t]
	return ok
}

// refuted reports whether t plainly cannot hold here.
func (h *hypothesis) refuted(t term) bool {
	if t.possible()&h.kind == 0 || h.asserted(t.not()) {
		return true
	}
	if t.negated && slices.ContainsFunc(h.stricter[t.formula], h.asserted) {
		return true
	}
	return slices.ContainsFunc(h.unions, func(c term) bool {
		return h.indexOf(c.formula).kids[t]
	})
}

// search satisfies the atoms, then splits on a choice that the value violates.
func (h *hypothesis) search() outcome {
	o, final := h.solveAtoms()
	if final || o.empty() {
		return o
	}
	// That no two branches of a oneOf hold seldom ends a case, and splitting on it doubles what follows.
	choice, options := h.narrowestChoice(o, func(c term) bool { return !c.barsOverlap() })
	if choice.formula == nil {
		choice, options = h.narrowestChoice(o, term.barsOverlap)
	}
	if choice.formula == nil {
		if o.found && !h.holds(h.goal, o.value) {
			return unknown("no example could be built")
		}
		return o
	}
	// Large unions are compared branch by branch, or the values would wander through all of them.
	if choice.op == opAny && choice.negated {
		if large := h.unsplitUnion(); large.formula != nil {
			choice = large
			options = slices.DeleteFunc(slices.Clone(large.kids), h.refuted)
			h.spend(len(large.kids))
		}
	}
	// A negated union or overlap is only ever settled for the kids tried so far.
	h.seen[choice] = choice.op == opAll || !choice.negated
	defer func() { h.seen[choice] = false }()
	return h.split(options)
}

func (t term) barsOverlap() bool { return t.op == opTwo && t.negated }

// narrowestChoice returns, of the eligible choices that o's value violates, the
// one with the fewest options. It is the zero term if there is none.
func (h *hypothesis) narrowestChoice(o outcome, eligible func(term) bool) (choice term, options []term) {
	for _, c := range h.choices {
		if !eligible(c) {
			continue
		}
		h.spend(1)
		if h.seen[c] || o.found && h.holds(c, o.value) {
			continue
		}
		next, open := h.options(c, o)
		if !open {
			continue
		}
		// Of equal choices the newest goes first: that is the policy's, which settles the schema's.
		if choice.formula == nil || len(next) < len(options) || len(next) == len(options) && c.id > choice.id {
			choice = c
			options = next
		}
	}
	return choice, options
}

// split searches under each option in turn, until one has a value.
func (h *hypothesis) split(options []term) outcome {
	var o outcome
	for _, option := range options {
		before := *h
		if h.assert(option) {
			o = o.or(h.search())
		}
		h.restore(before)
		if o.found {
			break
		}
	}
	return o
}

// restore takes back what has been asserted since h was copied. The copy shares its maps.
func (h *hypothesis) restore(before hypothesis) {
	for _, t := range h.trail[len(before.trail):] {
		delete(h.seen, t)
		if t.op == opMember && !t.negated {
			asked := h.members[t.name]
			h.members[t.name] = asked[:len(asked)-1]
		}
	}
	*h = before
}

// unsplitUnion returns the newest large union among the choices, unless a kid of one has been asserted.
func (h *hypothesis) unsplitUnion() (large term) {
	for _, c := range h.choices {
		if c.op != opAny || c.negated || len(c.kids) < manyKids {
			continue
		}
		kids := h.indexOf(c.formula).kids
		h.spend(len(h.trail) / 8)
		if h.seen[c] || slices.ContainsFunc(h.trail, func(t term) bool { return kids[t] }) {
			return term{}
		}
		if large.formula == nil || c.id > large.id {
			large = c
		}
	}
	return large
}

// options returns terms of which one must hold if c does, given the value that
// violates c. It reports false if one of them has been asserted already.
func (h *hypothesis) options(c term, o outcome) (options []term, open bool) {
	switch {
	case c.op == opAny && !c.negated:
		options = c.kids
	case c.op == opAll:
		options = negated(c.kids)
	case !c.negated:
		options = h.pairs(c.formula, h.kind)
	case !o.found && c.op == opAny:
		options = []term{h.all(negated(c.kids)...)}
	case !o.found:
		return nil, false
	case c.op == opAny:
		options = negated(h.satisfiedKids(c.formula, o.value, 1))
	default:
		options = negated(h.satisfiedKids(c.formula, o.value, 2))
	}
	h.spend(len(options))
	if slices.ContainsFunc(options, func(t term) bool { return h.asserted(t) || t.certain()&h.kind != 0 }) {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(options), h.refuted), true
}

func negated(terms []term) []term {
	out := make([]term, len(terms))
	for i, t := range terms {
		out[i] = t.not()
	}
	return out
}

// solveAtoms satisfies the atoms. Where they leave few enough values to try them
// all against the whole goal, the outcome is final.
func (h *hypothesis) solveAtoms() (o outcome, final bool) {
	h.spend(leafCost + len(h.atoms)/8)
	few := h.listedValues()
	if few != nil {
		for _, v := range few {
			if kindOf(v) == h.kind && h.holds(h.goal, v) {
				return found(v), true
			}
		}
		return outcome{}, true
	}
	switch h.kind {
	case kString:
		o = h.solveString()
	case kNumber:
		o = h.solveNumber()
	case kObject:
		o = h.solveObject()
	default:
		o = h.solveArray()
	}
	if o.found && slices.ContainsFunc(h.atoms, func(a term) bool { return a.op == opMeta && !h.holds(a, o.value) }) {
		return unknown("it refers to a metaschema"), false
	}
	return o, false
}

// listedValues returns a list that has every value that the atoms allow, or nil.
func (h *hypothesis) listedValues() []any {
	var fewest []any
	switch h.kind {
	case kBoolean:
		fewest = []any{true, false}
	case kNull:
		fewest = []any{nil}
	}
	for _, a := range h.atoms {
		if a.op == opEnum && !a.negated && (fewest == nil || len(a.values) < len(fewest)) {
			fewest = a.values
		}
	}
	return fewest
}

// sizes returns the least and greatest size that the atoms allow.
func (h *hypothesis) sizes() (least, most int) {
	most = unbounded
	for _, a := range h.atoms {
		if a.op == opSize && a.wanted() {
			least = max(least, a.n)
		} else if a.op == opSize {
			most = min(most, a.n-1)
		}
	}
	return least, most
}

// fits reports whether v satisfies every atom.
func (h *hypothesis) fits(v any) bool {
	return !slices.ContainsFunc(h.atoms, func(a term) bool { return !h.holds(a, v) })
}
