package subset

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Part is one place on both sides, to be compared on its own. Its breaks have
// no witness, since the whole value may well be valid.
type Part struct {
	Path     []string // as in a Break
	Trail    schema.Trail
	From, To schema.Place
}

// PartBreaks returns the ways in which a value sent at each part can fail it.
func (c Pair) PartBreaks(parts []Part) []Break {
	c.reserve = c.budget()
	e := newExplainer(c, partBreaks)
	for _, part := range parts {
		for _, to := range part.To.Nodes {
			e.explainPlace(startAt(part.Path, part.Trail), part.From, to)
		}
	}
	return e.breaks
}

// Extends reports whether every value of one branch is proven to fit another, as a receiver reads that.
func (c Pair) Extends(branch, base schema.Variant) bool {
	c.reserve = c.budget()
	sent := c.all(c.exact.every(branch.Nodes)...)
	received := c.all(c.receiver.every(base.Nodes)...)
	return c.ask(sent, received.not()).empty()
}

// BranchBreaks returns the ways in which a value sent at each union can fail
// its own branch, while another branch takes it and drops some of its fields.
// It leaves out those that repeat one of the known breaks.
func (c Pair) BranchBreaks(unions []Part, known []Break) []Break {
	c.shed()
	c.reserve = questions * c.budget()
	e := newExplainer(c, partBreaks)
	e.explainUnions(unions)
	// A branch may fail only inside itself, where no keyword is blamed. That must not pass for safe.
	if len(known)+len(e.breaks) == 0 && e.blameBranch != nil {
		e.blameBranch()
	}
	return withoutRepeats(e.breaks, known)
}

// BranchGains is to BranchBreaks what Gains is to Breaks.
func (c Pair) BranchGains(unions []Part, known []Break) []Break {
	c.shed()
	c.reserve = c.gainsBudget()
	reversed := make([]Part, len(unions))
	for i, union := range unions {
		reversed[i] = Part{Path: union.Path, Trail: union.Trail, From: union.To, To: union.From}
	}
	return withoutRepeats(newExplainer(c, gains).explainUnions(reversed), known)
}

func (e *explainer) explainUnions(unions []Part) []Break {
	done := map[string]bool{}
	for _, union := range unions {
		f := startAt(union.Path, union.Trail)
		f.at = pairPlaces(union.From, union.To)
		leave := e.enterBranches(f)
		for _, jsonType := range []string{"object", "array"} {
			p := f.at.pairing(jsonType)
			key := e.pairingKey(jsonType, p)
			if len(p.Targets()) < 2 || done[key] {
				continue
			}
			done[key] = true
			for _, i := range p.Sources() {
				e.explainAbsorbed(f.inVariant(i), p, kindNames[jsonType])
			}
		}
		leave()
	}
	return e.breaks
}

// pairingKey is the same for unions of the same definitions.
func (e *explainer) pairingKey(jsonType string, p *schema.Pairing) string {
	var cores []*schema.Node
	for _, v := range slices.Concat(p.From, p.To) {
		cores = append(cores, v.Core())
	}
	return string(e.appendNodeSet([]byte(jsonType), cores))
}

// explainAbsorbed explains the values of the variant in focus that fail its matches, and that only another branch takes.
func (e *explainer) explainAbsorbed(f focus, p *schema.Pairing, kind kinds) {
	if f.variant.IsCatchAll() {
		return
	}
	matches := p.Matches(f.index)
	if matches == nil || e.isUnchanged(f.variant, p.To[matches[0]]) {
		return
	}
	if e.exhausted && e.reserve == 0 {
		e.cutShort()
		return
	}
	otherBranches := p.OtherBranches(f.index)
	sent := e.all(e.sentAs(f), e.is(kind))
	f.known = sent
	for _, j := range matches {
		f = e.given(f, e.picked(p.To[j]).not())
	}
	// Once the search has run out of steps, here or before, it has none to spare.
	fitsMatch := func() bool { return e.provenInLockstep(sent, e.picked(p.To[matches[0]])) }
	if otherBranches == nil || fitsMatch() || e.ask(f.known).empty() || fitsMatch() {
		return
	}
	e.reserve = max(e.reserve-4*caseCost*len(otherBranches)*len(matches), 0)
	for _, j := range matches {
		match := p.To[j]
		pinned := match
		if e.Objects && e.task != gains { // of calls, the pinned branch is the sender's
			pinned = f.variant
		}
		var models, catchAlls, keepers []term
		for _, other := range otherBranches {
			takes := e.picked(other)
			if other.IsCatchAll() {
				catchAlls = append(catchAlls, takes)
			} else {
				models = append(models, takes)
				keepers = append(keepers, e.all(takes, e.keptBy(other, pinned, keptDepth)))
			}
		}
		dropped := e.all(e.meantFor(p, matches, j), e.some(keepers...).not())
		meant := e.inBranch(f, intent{class: dropped, label: p.ToLabel(j)})
		absorbed := e.given(meant, e.some(models...))
		e.explainMatch(absorbed, match)
		if e.blameBranch == nil && e.ask(absorbed.known).found {
			e.blameBranch = func() { e.try(absorbed, match.Core(), clause{keyword: "anyOf", term: e.picked(match)}) }
		}
		before := len(e.breaks)
		e.explainMatch(e.given(meant, e.some(catchAlls...)), match)
		for i := before; i < len(e.breaks); i++ {
			e.breaks[i].CatchAll = e.breaks[i].confirmed()
		}
	}
}

// meantFor says that a value has the tags of the match To[j]. One with the tags of no match goes to the first.
func (e *explainer) meantFor(p *schema.Pairing, matches []int, j int) term {
	if j != matches[0] {
		return e.tagged(p.TagsOf(p.To[j]))
	}
	var others []term
	for _, other := range matches[1:] {
		others = append(others, e.tagged(p.TagsOf(p.To[other])))
	}
	return e.some(e.tagged(p.TagsOf(p.To[j])), e.some(others...).not())
}

func (e *explainer) explainMatch(f focus, match schema.Variant) {
	if e.ask(f.known).empty() {
		return
	}
	clear(e.blamed) // a definition that one branch excuses may fail beside another
	for _, pick := range match.Picks {
		e.explainNode(f, pick)
	}
}

// picked says that the receiver takes a value as the variant.
func (e *explainer) picked(v schema.Variant) term { return e.all(e.receiver.every(v.Picks)...) }

func (e *explainer) isUnchanged(sent, match schema.Variant) bool {
	return e.all(e.exact.every(sent.Picks)...) == e.all(e.exact.every(match.Picks)...)
}

// keptDepth is how many levels of a value are searched for a field that another branch would drop.
const keptDepth = 4

// keptBy says that a value has no field that its own branch declares and the other branch does not
// under the conditions that the value meets.
func (e *explainer) keptBy(other, own schema.Variant, depth int) term {
	if depth == 0 || own.IsCatchAll() {
		return e.yes
	}
	key := e.appendNodeSet(e.appendNodeSet([]byte{'k', byte(depth)}, other.All()), own.All())
	return e.lazy(string(key), func() term {
		below := func(part func(schema.Variant) schema.Place) term {
			return e.keptAt(part(other), part(own).Merged(), depth-1)
		}
		parts := []term{e.tail(0, below(func(v schema.Variant) schema.Place { return v.DeclaredItem(v.Prefix()) }))}
		guarded := other.Guarded()
		for _, name := range own.Declared() {
			e.spend(1)
			if !other.Declares(name) {
				parts = append(parts, e.has(name).not())
				continue
			}
			parts = append(parts, e.some(e.has(name).not(), e.mentioned(name, other, guarded)))
			parts = append(parts, e.member(name, below(func(v schema.Variant) schema.Place { return v.Property(name) })))
		}
		if !own.HasProperties() { // a map
			values := below(func(v schema.Variant) schema.Place { return v.Member(schema.AnyKey) })
			parts = append(parts, e.each(e.yes, values))
		}
		return e.all(parts...)
	})
}

// keptAt is keptBy for a place of the other branch. Of a union there, only a branch that takes the value counts.
func (e *explainer) keptAt(other schema.Place, own schema.Variant, depth int) term {
	variants := other.Variants()
	if len(variants) == 1 || depth == 0 || own.IsCatchAll() {
		return e.keptBy(other.Merged(), own, depth)
	}
	var keepers []term
	for _, v := range variants {
		e.spend(1)
		keepers = append(keepers, e.all(e.picked(v), e.keptBy(v, own, depth)))
	}
	return e.some(keepers...)
}

// withoutRepeats drops the breaks that blame the same keyword of the same subschema as a known or earlier one.
func withoutRepeats(breaks, known []Break) []Break {
	type blame struct {
		to            *schema.Node
		keyword, name string
		otherType     bool
	}
	stated := map[blame]bool{}
	for _, b := range known {
		stated[blame{b.To, b.Keyword, b.Name, b.OtherType}] = true
	}
	var fresh []Break
	for _, catchAll := range []bool{false, true} { // the graver first
		for _, b := range breaks {
			key := blame{b.To, b.Keyword, b.Name, b.OtherType}
			if b.CatchAll == catchAll && !stated[key] {
				stated[key] = true
				fresh = append(fresh, b)
			}
		}
	}
	return fresh
}
