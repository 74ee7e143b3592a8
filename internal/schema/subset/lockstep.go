package subset

import (
	"maps"
	"slices"
)

// A lockstep proves that one term implies another by walking both together, and
// holding each branch against one branch at a time. The search instead gathers every
// branch that a value must fail, and among recursive branches that are alike those sets multiply.
// A lockstep finds no values, and misses a branch that only several others cover.
type lockstep struct {
	*prover
	// assumed holds the claims that have been met. A claim that is met again inside its
	// own value is true there: a smallest counterexample does not contain another.
	assumed map[claim]bool
	failed  map[claim]bool
}

// A claim says that every value of have satisfies want.
type claim struct{ have, want term }

// provenInLockstep reports whether a lockstep proves the claim. It is tried only once the search has run out of steps.
func (p *prover) provenInLockstep(have, want term) bool {
	return len(p.abandoned) > 0 && p.walkInLockstep(claim{have, want})
}

// walkInLockstep starts again until no claim fails, since others may have leaned on one that did.
// All the walks of a comparison share steps of their own.
func (p *prover) walkInLockstep(c claim) bool {
	if p.walked == nil {
		p.walked = &lockstep{prover: p, assumed: map[claim]bool{}, failed: map[claim]bool{}}
		p.lockstepReserve = lockstepQuestions * p.budget()
	}
	o, spent := p.within(p.lockstepReserve, func() outcome {
		for {
			p.spend(1 + len(p.walked.assumed)/8)
			l := &lockstep{prover: p, assumed: maps.Clone(p.walked.assumed), failed: p.walked.failed}
			failures := len(l.failed)
			if !l.follows(c) {
				return unknown("no proof in lockstep")
			}
			if len(l.failed) == failures {
				p.walked = l
				return outcome{}
			}
		}
	})
	p.lockstepReserve = max(p.lockstepReserve-spent, 0)
	return o.empty()
}

// lockstepQuestions is how many questions' worth of steps the walks may take.
const lockstepQuestions = 4

func (l *lockstep) follows(c claim) bool {
	l.spend(caseCost)
	if l.failed[c] || l.assumed[c] || c.have == c.want {
		return !l.failed[c]
	}
	l.assumed[c] = true
	l.depth++
	if l.depth > maxDepth {
		panic(giveUp(tooDeep))
	}
	holds := l.solve(c.have, l.is(kAll&^kContainer), c.want.not()).empty() &&
		l.byCases(premises{kind: kObject}.with(c.have), c.want) &&
		l.byCases(premises{kind: kArray}.with(c.have), c.want)
	l.depth--
	if !holds {
		l.failed[c] = true
	}
	return holds
}

const kContainer = kObject | kArray

// premises are what is known of a value of one type.
type premises struct {
	kind       kinds
	terms      []term // all of them, with their conjunctions taken apart
	impossible bool
}

// with returns the premises, and one more.
func (known premises) with(t term) premises {
	if known.impossible || t.certain()&known.kind != 0 || slices.Contains(known.terms, t) {
		return known
	}
	known.impossible = t.possible()&known.kind == 0
	known.terms = append(slices.Clip(known.terms), t)
	for _, part := range t.conjuncts() {
		known = known.with(part)
	}
	return known
}

// conjuncts returns the terms that together mean t, or nil if t is no conjunction.
func (t term) conjuncts() []term {
	switch {
	case t.op == opLazy:
		return []term{t.body().notIf(t.negated)}
	case t.op == opAll && !t.negated:
		return t.kids
	case t.op == opAny && t.negated:
		return negated(t.kids)
	}
	return nil
}

// disjuncts returns the terms of which t means one, or nil if t is no choice.
func (t term) disjuncts() []term {
	if t.op == opLazy {
		return nil
	}
	return negated(t.not().conjuncts())
}

// byCases shows want from the premises as they are, or else under each option of their newest open choice.
func (l *lockstep) byCases(known premises, want term) bool {
	l.spend(len(known.terms) * len(known.terms) / 8)
	if known.impossible || l.shows(known, want) {
		return true
	}
	isKnown := func(t term) bool { return t.certain()&known.kind != 0 || slices.Contains(known.terms, t) }
	var newest term
	for _, t := range known.terms {
		options := t.disjuncts()
		isOpen := len(options) > 0 && !slices.ContainsFunc(options, isKnown)
		if isOpen && (newest.formula == nil || t.id > newest.id) {
			newest = t
		}
	}
	fails := func(option term) bool { return !l.byCases(known.with(option), want) }
	return newest.formula != nil && !slices.ContainsFunc(newest.disjuncts(), fails)
}

func (l *lockstep) shows(known premises, want term) bool {
	l.spend(1 + len(known.terms)/8)
	shown := func(t term) bool { return l.shows(known, t) }
	switch {
	case want.certain()&known.kind != 0 || slices.Contains(known.terms, want):
		return true
	case want.possible()&known.kind == 0:
		return false
	case len(want.conjuncts()) > 0:
		return !slices.ContainsFunc(want.conjuncts(), func(t term) bool { return !shown(t) })
	case len(want.disjuncts()) > 0:
		return slices.ContainsFunc(want.disjuncts(), shown)
	case want.isFlat():
		return l.rulesOut(known, want.not())
	case want.op == opMember && !want.negated && l.rulesOut(known, l.has(want.name)):
		return true
	}
	inner, ok := want.ofParts()
	return ok && l.follows(claim{l.knownOfParts(known, want), inner})
}

// isFlat reports whether t is an atom that leads to no object or array within the value.
func (t term) isFlat() bool {
	if t.op <= opLazy {
		return false
	}
	inner, ok := t.notIf(t.negated).ofParts()
	return len(t.kids) == 0 || ok && inner.possible()&kContainer == 0
}

// rulesOut reports whether the search shows, from the flat premises alone, that t cannot hold.
func (l *lockstep) rulesOut(known premises, t term) bool {
	flat := slices.DeleteFunc(slices.Clone(known.terms), func(t term) bool { return !t.isFlat() })
	return l.solve(append(flat, l.is(known.kind), t)...).empty()
}

// ofParts returns what t asks of each of some members or items, if it is such an atom.
func (t term) ofParts() (inner term, ok bool) {
	switch {
	case t.negated:
	case t.op == opMember, t.op == opItem:
		return t.kids[0], true
	case t.op == opEach:
		return t.kids[1], true
	case t.op == opCount && t.opposite && t.n == 1: // see tail
		return t.kids[0].not(), true
	}
	return term{}, false
}

// knownOfParts returns what the premises say of the very members or items that an atom is about.
func (l *lockstep) knownOfParts(known premises, atom term) term {
	var said []term
	for _, t := range known.terms {
		inner, ok := t.ofParts()
		isAboutThem := t.op == atom.op && t.name == atom.name && t.from == atom.from
		if ok && isAboutThem && (t.op != opEach || t.kids[0] == atom.kids[0]) {
			said = append(said, inner)
		}
	}
	return l.all(said...)
}
