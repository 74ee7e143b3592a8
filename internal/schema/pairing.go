package schema

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Pairing says which variants of one place stand for each variant of another,
// among the objects or among the arrays. Proofs, removed fields and wording all follow it.
//
// Branches are first paired one to one: those that ask the same, then by tag, by having
// the same names, by the name of their definition, and by the names that they share. A branch whose
// tag values were spread over several gets them all. One that is left over falls
// to the branch that would take its values, if there is one. Branches of one side that ask the
// same are copies, and share their partners: it does not matter how often a branch is written.
type Pairing struct {
	From, To []Variant

	from, to []*outline
	byIndex  map[int]*outline // of from
	tags     []string
	taken    map[string][]any
	byValue  map[string]map[string][]*outline // see branchesByValue
	holders  map[string][]*outline            // those of to with each feature, if the unions are large

	fromLabels, toLabels map[int]string
}

// Bounds on the work of pairing. Past maxPairings, a branch is compared only with
// those that share a feature with it which at most maxHolders have.
const (
	maxPairings = 10_000
	maxHolders  = 32
)

// Pair pairs the variants that can be of a type, which is object or array.
func Pair(jsonType string, from, to []Variant) *Pairing {
	p := &Pairing{From: from, To: to, byIndex: map[int]*outline{}, taken: map[string][]any{}}
	p.byValue = map[string]map[string][]*outline{}
	p.from = outlinesOf(jsonType, from)
	p.to = outlinesOf(jsonType, to)
	switch {
	case len(p.from) == 1 && len(p.to) == 1:
		link(p.from[0], p.to[0])
	case len(p.from) > 0 && len(p.to) > 0:
		fillInAll(p.from, p.to)
		p.tags = tagsOf(p.from, p.to)
		p.indexFeatures()
		p.linkOneToOne()
		p.linkCopies()
		p.linkSplits()
	}
	for _, o := range p.from {
		p.byIndex[o.index] = o
	}
	return p
}

func link(a, b *outline) {
	a.partners = append(a.partners, b)
	b.partners = append(b.partners, a)
	for _, o := range [...]*outline{a, b} {
		if o.copies != nil && o.copies.linked == nil {
			o.copies.linked = o
		}
	}
}

func (p *Pairing) indexFeatures() {
	if len(p.from)*len(p.to) <= maxPairings {
		return
	}
	p.holders = map[string][]*outline{}
	for _, b := range p.to {
		for _, feature := range b.features() {
			p.holders[feature] = append(p.holders[feature], b)
		}
	}
}

// candidates returns the branches that may stand for a: no tag speaks against them.
func (p *Pairing) candidates(a *outline) []*outline {
	var near []*outline
	if p.holders == nil {
		near = slices.Clone(p.to)
	} else {
		for _, feature := range a.features() {
			if len(p.holders[feature]) <= maxHolders {
				near = append(near, p.holders[feature]...)
			}
		}
		slices.SortFunc(near, func(x, y *outline) int { return x.index - y.index })
		near = slices.Compact(near)
	}
	return slices.DeleteFunc(near, func(b *outline) bool { return p.agreement(a, b) < 0 })
}

// agreement scores the tags that both list, or is -1 if they have no value of one in common.
func (p *Pairing) agreement(a, b *outline) int {
	score := 0
	for _, tag := range p.tags {
		own := a.listed(tag)
		other := b.listed(tag)
		switch {
		case own == nil || other == nil:
		case !slices.ContainsFunc(own.keys, other.has):
			return -1
		case slices.Equal(own.keys, other.keys):
			score += 2
		default:
			score++
		}
	}
	return score
}

// A likeness ranks a guess that two branches are one.
type likeness struct {
	a, b       *outline
	same       int // 1 if they ask the same
	loose      int // 1 if they have the same loose digest
	tags       int
	definition int // 1 if their definitions have one name
	names      float64
	members    int
	wording    int // 1 if it is the same
	presence   int // 1 if it is the same
}

func (p *Pairing) likeness(a, b *outline) likeness {
	l := likeness{a: a, b: b, tags: p.agreement(a, b)}
	shared := a.sharedNames(b)
	l.names = float64(shared) / float64(max(len(a.names)+len(b.names)-shared, 1))
	if len(a.names)+len(b.names) == 0 {
		l.names = 1
	}
	if a.digest == b.digest {
		l.same = 1
	}
	if a.loose != 0 && a.loose == b.loose {
		l.loose = 1
	}
	if a.definition != "" && a.definition == b.definition && l.names > 0 {
		l.definition = 1
	}
	if a.wording() == b.wording() {
		l.wording = 1
	}
	if a.presence == b.presence {
		l.presence = 1
	}
	for _, m := range a.members {
		l.members += m.likeness(b.member(m.name))
	}
	return l
}

// fullMatch scores two branches that declare the very same names, and is 0 for others. It outranks
// the name of a definition, since generators that number their definitions hand the names round.
func (l likeness) fullMatch() int {
	if l.names < 1 {
		return 0
	}
	return 1 + 2*l.members + l.presence
}

// compareLikeness puts the better guess first. Of equals, that is the one that moved least.
func compareLikeness(x, y likeness) int {
	distance := func(l likeness) int { return max(l.a.index-l.b.index, l.b.index-l.a.index) }
	return cmp.Or(
		y.same-x.same,
		y.loose-x.loose,
		y.tags-x.tags,
		y.fullMatch()-x.fullMatch(),
		y.definition-x.definition,
		cmp.Compare(y.names, x.names),
		y.members-x.members,
		y.wording-x.wording,
		distance(x)-distance(y),
	)
}

func (p *Pairing) linkOneToOne() {
	var guesses []likeness
	for _, a := range p.from {
		for _, b := range p.candidates(a) {
			if l := p.likeness(a, b); l.same > 0 || l.names > 0 {
				guesses = append(guesses, l)
			}
		}
	}
	if guesses == nil && areAllEqual(p.from) && areAllEqual(p.to) { // there is no choice
		link(p.from[0], p.to[0])
	}
	slices.SortStableFunc(guesses, compareLikeness)
	for _, l := range guesses {
		if l.a.isFreeFor(l.b) && l.b.isFreeFor(l.a) && !p.isChanceOverlap(l) {
			link(l.a, l.b)
		}
	}
}

// isFreeFor reports whether o has no partner, and its copies have none but copies of the other.
func (o *outline) isFreeFor(other *outline) bool {
	linked := o.copies.linked
	return o.partners == nil && (linked == nil || linked.partners[0].copies == other.copies)
}

// linkCopies gives each branch that is left over the partners of a copy of it.
func (p *Pairing) linkCopies() {
	for _, o := range slices.Concat(p.from, p.to) {
		if o.partners != nil || o.copies.linked == nil {
			continue
		}
		for _, partner := range o.copies.linked.partners {
			link(o, partner)
		}
	}
}

// isChanceOverlap reports whether two branches merely share some names, while another has taken the first one in.
func (p *Pairing) isChanceOverlap(l likeness) bool {
	if l.same+l.tags+l.definition > 0 || !l.b.asksMore(l.a) {
		return false
	}
	return slices.ContainsFunc(p.candidates(l.a), func(other *outline) bool { return other.covers(l.a) })
}

// linkSplits follows the values of a tag that a branch's partners do not take, in both directions.
func (p *Pairing) linkSplits() {
	if len(p.tags) == 0 {
		return
	}
	var guesses []likeness
	for _, a := range p.from {
		for _, b := range p.candidates(a) {
			guesses = append(guesses, p.likeness(a, b))
		}
	}
	slices.SortStableFunc(guesses, compareLikeness)
	for _, l := range guesses {
		if !slices.Contains(l.a.partners, l.b) && (p.sharesTagValue(l.b, l.a) || p.sharesTagValue(l.a, l.b)) {
			link(l.a, l.b)
		}
	}
}

// sharesTagValue reports whether a value of a tag has moved between two branches:
// both take it, and none of their partners does.
func (p *Pairing) sharesTagValue(match, o *outline) bool {
	for _, tag := range p.tags {
		// A branch that leaves the tag free does not claim values that have a branch of their own.
		if match.listed(tag) == nil || o.listed(tag) == nil && (!o.declares(tag) || match.partners != nil) {
			continue
		}
		for _, key := range match.listed(tag).keys {
			takesIt := func(b *outline) bool { return b.listed(tag) == nil || b.listed(tag).has(key) }
			if takesIt(o) && !slices.ContainsFunc(o.partners, takesIt) && !slices.ContainsFunc(match.partners, takesIt) {
				return true
			}
		}
	}
	return false
}

// Sources returns the indexes of the variants of From that are of the pairing's type.
func (p *Pairing) Sources() []int { return indexes(p.from) }

// Targets returns the indexes of the variants of To that are of the pairing's type.
func (p *Pairing) Targets() []int { return indexes(p.to) }

// Partners returns the indexes in To of the variants that From[i] became.
func (p *Pairing) Partners(i int) []int {
	if p.byIndex[i] == nil {
		return nil
	}
	return indexes(p.byIndex[i].partners)
}

// Matches returns the partners of From[i], or else the variant that its values fall to, if any.
func (p *Pairing) Matches(i int) []int {
	a := p.byIndex[i]
	if a == nil || a.partners != nil {
		return p.Partners(i)
	}
	isTagged := slices.ContainsFunc(p.tags, func(tag string) bool { return a.listed(tag) != nil })
	var guesses []likeness
	for _, b := range p.candidates(a) {
		l := p.likeness(a, b)
		resembles := !isTagged && (l.names > 0 || areAllEqual(p.to))
		if resembles || !b.asksMore(a) {
			guesses = append(guesses, l)
		}
	}
	if guesses == nil {
		return nil
	}
	// One that would take the values as they are comes before a closer one that would not.
	takers := slices.DeleteFunc(slices.Clone(guesses), func(l likeness) bool { return !l.b.covers(a) })
	if len(takers) > 0 {
		guesses = takers
	}
	best := slices.MinFunc(guesses, func(x, y likeness) int {
		return cmp.Or(cmp.Compare(y.names, x.names), min(len(y.b.names), 1)-min(len(x.b.names), 1), compareLikeness(x, y))
	})
	return []int{best.b.index}
}

// IsExtra reports whether From[i] stands beside the branches that were paired, and replaces none of To.
func (p *Pairing) IsExtra(i int) bool {
	isUnpaired := func(o *outline) bool { return o.partners == nil }
	return len(p.to) > 0 && p.Partners(i) == nil && !slices.ContainsFunc(p.to, isUnpaired)
}

// DeclaresAllOf reports whether To[j] declares names, and From[i] declares them all. Those of an array are its items'.
func (p *Pairing) DeclaresAllOf(i, j int) bool {
	b := p.to[slices.Index(p.Targets(), j)]
	return len(b.names) > 0 && b.sharedNames(p.byIndex[i]) == len(b.names)
}

// OtherBranches returns the variants of To, apart from its matches, that no tag keeps from taking values of From[i].
func (p *Pairing) OtherBranches(i int) []Variant {
	matches := p.Matches(i)
	a := p.byIndex[i]
	var others []Variant
	for _, b := range p.besideTag(a) {
		if !slices.Contains(matches, b.index) && p.agreement(a, b) >= 0 {
			others = append(others, b.Variant)
		}
	}
	return others
}

// besideTag returns, in order, the branches of to that one of a's tags does not rule out.
func (p *Pairing) besideTag(a *outline) []*outline {
	i := slices.IndexFunc(p.tags, func(tag string) bool { return a.listed(tag) != nil })
	if i < 0 {
		return p.to
	}
	byValue := p.branchesByValue(p.tags[i])
	near := slices.Clone(byValue[anyValue])
	for _, key := range a.listed(p.tags[i]).keys {
		near = append(near, byValue[key]...)
	}
	slices.SortFunc(near, func(x, y *outline) int { return x.index - y.index })
	return slices.Compact(near)
}

// anyValue is the key of no value. Under it stand the branches that leave a tag free.
const anyValue = ""

// branchesByValue returns the branches of to by the key of each value that they list for a tag.
func (p *Pairing) branchesByValue(tag string) map[string][]*outline {
	if p.byValue[tag] == nil {
		byKey := map[string][]*outline{}
		for _, b := range p.to {
			keys := []string{anyValue}
			if b.listed(tag) != nil {
				keys = b.listed(tag).keys
			}
			for _, key := range keys {
				byKey[key] = append(byKey[key], b)
			}
		}
		p.byValue[tag] = byKey
	}
	return p.byValue[tag]
}

// TagsOf returns what a variant lists for the members that tell the branches apart.
func (p *Pairing) TagsOf(v Variant) map[string][]any {
	tags := map[string][]any{}
	for _, tag := range p.tags {
		if values := v.TagValues(tag); values != nil {
			tags[tag] = values
		}
	}
	return tags
}

// TagNames returns the members that tell the branches apart.
func (p *Pairing) TagNames() []string { return p.tags }

// Taken returns the values that the variants of To list for a tag, in their order.
func (p *Pairing) Taken(tag string) []any {
	if _, known := p.taken[tag]; !known {
		var values []any
		for _, b := range p.to {
			if b.listed(tag) != nil {
				values = append(values, b.listed(tag).values...)
			}
		}
		p.taken[tag] = jsonv.Unique(values)
	}
	return p.taken[tag]
}

// FromLabel words From[i] so as to tell it from its siblings. It is "" if it has none.
func (p *Pairing) FromLabel(i int) string {
	if p.fromLabels == nil && len(p.from) > 1 && len(p.to) > 0 {
		p.fromLabels = labelsOf(p.from, p.tags)
	}
	return p.fromLabels[i]
}

// ToLabel is FromLabel for To[j].
func (p *Pairing) ToLabel(j int) string {
	if p.toLabels == nil && len(p.to) > 1 && len(p.from) > 0 {
		p.toLabels = labelsOf(p.to, p.tags)
	}
	return p.toLabels[j]
}

func indexes(outlines []*outline) []int {
	var list []int
	for _, o := range outlines {
		list = append(list, o.index)
	}
	return list
}
