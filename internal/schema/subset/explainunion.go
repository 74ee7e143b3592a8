package subset

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A placePair is one place on both sides, with the pairing of its branches.
type placePair struct {
	from, to schema.Place
	variants []schema.Variant // the sender's

	pairings map[string]*schema.Pairing // by type, made when first needed
	taken    map[string]*schema.Node    // for each tag, an enum of the values that the receiver takes
}

func pairPlaces(from, to schema.Place) *placePair {
	return &placePair{
		from:     from,
		to:       to,
		variants: from.Variants(),
		pairings: map[string]*schema.Pairing{},
		taken:    map[string]*schema.Node{},
	}
}

func (x *placePair) pairing(jsonType string) *schema.Pairing {
	if x.pairings[jsonType] == nil {
		x.pairings[jsonType] = schema.Pair(jsonType, x.variants, x.to.Variants())
	}
	return x.pairings[jsonType]
}

// senderLabel returns the label of the sender's variant, or "".
func (f focus) senderLabel() string {
	if len(f.at.variants) == 1 {
		return ""
	}
	return cmp.Or(f.at.pairing("object").FromLabel(f.index), f.at.pairing("array").FromLabel(f.index))
}

// outerTrail returns the trail without the sender's variant.
func (f focus) outerTrail() schema.Trail {
	if f.senderLabel() == "" {
		return f.trail
	}
	return f.trail[:len(f.trail)-1]
}

// inVariant narrows the focus to one of the sender's variants.
func (f focus) inVariant(i int) focus {
	f.index = i
	f.variant = f.at.variants[i]
	f.trail = f.trail.Through(f.senderLabel())
	return f
}

// enterBranches marks the definitions of all the branches in focus as being explained
// here, so that one is not also explained inside another. It returns the undoing.
func (e *explainer) enterBranches(f focus) (leave func()) {
	var entered []nodePair
	if len(f.at.variants) > 1 {
		p := f.at.pairing("object")
		for _, i := range p.Sources() {
			for _, j := range p.Partners(i) {
				pair := nodePair{p.From[i].Core(), p.To[j].Core()}
				if _, inside := e.inside[pair]; !inside {
					e.inside[pair] = len(f.path)
					entered = append(entered, pair)
				}
			}
		}
	}
	return func() {
		for _, pair := range entered {
			delete(e.inside, pair)
		}
	}
}

// An intent says which part of a union a value that fails it was meant for.
type intent struct {
	// class holds the values like it: those of its type and of its branch's tags.
	class  term
	branch *schema.Node // nil if none stands out
	label  string       // of the branch
	// unknownTag is a member with a value that no branch takes, if there is one. There is then no class.
	unknownTag string
}

// explainUnion explains failing a union. Each round takes a failing value, blames
// the branch that it was meant for, if any, and sets aside values like it.
func (e *explainer) explainUnion(f focus, n *schema.Node, c clause, branches []*schema.Node) {
	union := c.term
	f = e.given(f, union.not())
	if union.op == opEnum {
		e.explainEnum(f, n, union)
		return
	}
	if f.conditional && !slices.Contains(f.at.to.Merged().Nodes, n) { // the place's variants do not split this union
		f.at = pairPlaces(f.at.from, schema.At(n))
	}
	for {
		o := e.ask(f.known)
		if o.empty() {
			return
		}
		if !o.found {
			e.try(f, n, clause{keyword: c.keyword, term: union})
			return
		}
		in := e.intentOf(f, o.value, branches)
		switch {
		case in.branch != nil:
			e.explainNode(e.inBranch(f, in), in.branch)
		case in.unknownTag != "":
			in.class = e.explainUnknownTag(f, in.unknownTag)
		case union.possible()&kindOf(o.value) == 0:
			in.class = e.is(kAll &^ union.possible())
			e.try(f, n, clause{keyword: "type", term: in.class.not()})
		default:
			e.try(f, n, clause{keyword: c.keyword, term: in.class.not()})
		}
		f = e.given(f, in.class.not())
	}
}

// inBranch narrows the focus to the values meant for a branch, which names them if the sender does not.
func (e *explainer) inBranch(f focus, in intent) focus {
	if f.senderLabel() == "" && !slices.Contains(f.trail, in.label) {
		f.trail = f.trail.Through(in.label)
	}
	return e.given(f, in.class)
}

// explainUnmatched explains a variant of the sender that no branch of the receiver stands for, and
// reports whether it did. Its members would otherwise be held against an unrelated branch.
func (e *explainer) explainUnmatched(f focus, to *schema.Node) bool {
	if len(f.at.variants) == 1 || !f.variant.Holds("object") {
		return false
	}
	p := f.at.pairing("object")
	if e.task == gains && f.variant.IsCatchAll() && p.Partners(f.index) == nil && p.Targets() != nil {
		f.trail = f.outerTrail()
		return e.try(f, to, clause{keyword: "anyOf", term: e.is(kObject).not()}).found
	}
	if tag := e.unknownTag(f, p); tag != "" {
		e.explainUnknownTag(f, tag)
		return true
	}
	isResult := !e.Objects && e.task != gains
	if isResult && p.IsExtra(f.index) {
		return e.try(f, to, clause{keyword: "anyOf", term: e.is(kObject).not(), part: f.senderLabel()}).found
	}
	return false
}

// unknownTag returns a tag that the sender's variant can have, and only with values that no branch takes; or "".
func (e *explainer) unknownTag(f focus, p *schema.Pairing) string {
	if p.Matches(f.index) != nil {
		return ""
	}
	for _, tag := range p.TagNames() {
		values := f.variant.TagValues(tag)
		isTaken := func(value any) bool { return jsonv.Contains(p.Taken(tag), value) }
		if values == nil || p.Taken(tag) == nil || slices.ContainsFunc(values, isTaken) {
			continue
		}
		if e.ask(f.lift(e.all(f.known, e.has(tag)))).found {
			return tag
		}
	}
	return ""
}

// explainUnknownTag explains the objects whose tag has a value that no branch takes, and returns their class.
func (e *explainer) explainUnknownTag(f focus, tag string) term {
	if f.at.taken[tag] == nil {
		f.at.taken[tag] = &schema.Node{Enum: f.at.pairing("object").Taken(tag)}
	}
	taken := f.at.taken[tag]
	place := f.variant.Member(tag)
	atTag := e.belowMember(f, tag)
	atTag.trail = f.outerTrail() // the values name the branch
	atTag.at = pairPlaces(place, schema.At(taken))
	atTag.known = e.all(e.exact.every(place.Nodes)...)
	atTag.variant = schema.Variant{Nodes: schema.Flatten(place.Nodes...)}
	values := e.enum(taken.Enum)
	e.explainEnum(atTag, taken, values)
	return e.hasFitting(tag, values.not())
}

// intentOf finds the branch for an object or an array by the pairing, and for any other value by its type.
func (e *explainer) intentOf(f focus, v any, branches []*schema.Node) intent {
	kind := kindOf(v)
	var candidates []*schema.Node
	for _, branch := range branches {
		if e.receiver.of(branch).possible()&kind != 0 {
			candidates = append(candidates, branch)
		}
		if len(candidates) == 2 {
			break
		}
	}
	if kind&(kObject|kArray) != 0 && candidates != nil {
		return e.intentByPairing(f, v, branches, len(candidates) == 1)
	}
	in := intent{class: e.is(kind)}
	if len(candidates) == 1 {
		in.branch = candidates[0]
	}
	return in
}

// intentByPairing takes the match of the sender's variant whose tags the value has.
// Sole means that only one of the branches allows the value's type.
func (e *explainer) intentByPairing(f focus, v any, branches []*schema.Node, sole bool) intent {
	p := f.at.pairing(jsonv.Type(v))
	members, _ := v.(map[string]any)
	matches := p.Matches(f.index)
	meantFor := func(j int, class term) intent {
		in := intent{class: e.all(e.is(kindOf(v)), class), label: p.ToLabel(j)}
		for _, pick := range p.To[j].Picks {
			// One of several that only constrain, as by requiring a name, is not to blame alone.
			if slices.Contains(branches, pick) && (sole || !schema.At(pick).Merged().IsCatchAll()) {
				in.branch = pick
			}
		}
		return in
	}
	for _, j := range matches {
		if tags := p.TagsOf(p.To[j]); hasTags(members, tags) {
			return meantFor(j, e.tagged(tags))
		}
	}
	for _, tag := range p.TagNames() {
		value, present := members[tag]
		if present && p.Taken(tag) != nil && !jsonv.Contains(p.Taken(tag), value) {
			return intent{unknownTag: tag}
		}
	}
	for _, j := range p.Targets() {
		if tags := p.TagsOf(p.To[j]); picksFreely(f.variant, members, tags) {
			return meantFor(j, e.all(e.tagged(tags), e.has(jsonv.Keys(tags)[0])))
		}
	}
	if len(matches) == 1 {
		return meantFor(matches[0], e.yes)
	}
	return intent{class: e.is(kindOf(v))}
}

// picksFreely reports whether an object has all of a branch's tags, where its sender leaves them free.
func picksFreely(sender schema.Variant, members map[string]any, tags map[string][]any) bool {
	for tag := range tags {
		if _, present := members[tag]; !present || sender.TagValues(tag) != nil {
			return false
		}
	}
	return len(tags) > 0 && hasTags(members, tags)
}

// hasTags reports whether each of the tags that an object has is among its listed values.
func hasTags(members map[string]any, tags map[string][]any) bool {
	for tag, values := range tags {
		if value, present := members[tag]; present && !jsonv.Contains(values, value) {
			return false
		}
	}
	return true
}

// tagged says what hasTags reports.
func (p *prover) tagged(tags map[string][]any) term {
	var parts []term
	for _, tag := range jsonv.Keys(tags) {
		parts = append(parts, p.member(tag, p.enum(tags[tag])))
	}
	return p.all(parts...)
}
