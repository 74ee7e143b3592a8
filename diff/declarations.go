package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/subset"
)

// Bounds on schemas whose unions and references multiply. Past one, the comparison is undecided.
const (
	baseVisits    = 20_000 // of variants
	visitsPerNode = 50     // more, for each subschema
	maxPathLength = 10_000 // in bytes
)

// descent is how many bytes of path are followed at a time. Among definitions that all
// lead to each other, an unchecked descent would string them all into one path.
const descent = 1000

// A postponed place lies too deep to be compared before the others.
type postponed struct {
	at       position
	old, new schema.Place
}

// A position is a path, with the branches and conditions that lead there.
type position struct {
	path        schema.Path
	trail       schema.Trail
	conditional bool
}

func (p position) at(path schema.Path) position {
	p.path = path
	return p
}

func (p position) member(name string) position { return p.at(p.path.Property(name)) }

func (p position) through(label string) position {
	p.trail = p.trail.Through(label)
	return p
}

// declarationChanges is the result of comparing declarations.
type declarationChanges struct {
	facts []fact
	// unions and successors are the places that need a proof of their own:
	// those with several branches, and renamed properties.
	unions, successors []subset.Part
}

// A declarationDiffer pairs the places of two schemas, and states what
// validation does not show: properties that came or went, and changed annotations.
type declarationDiffer struct {
	comparison
	declarationChanges

	stated  map[string]int  // indexes facts, to state each once
	visited map[string]bool // pairs of places: a definition is compared once, however often it is used
	inside  map[string]bool // the pairs of definitions at and above this place
	left    int             // variants that may still be visited

	horizon int // the longest path that is compared now
	later   []postponed
	waiting map[string]bool // the places of later, as in visited
}

// declarations compares what the schemas declare.
func (c comparison) declarations() declarationChanges {
	d := &declarationDiffer{
		comparison: c,
		stated:     map[string]int{},
		visited:    map[string]bool{},
		waiting:    map[string]bool{},
		inside:     map[string]bool{},
		left:       baseVisits + visitsPerNode*(c.old.Size+c.new.Size),
	}
	d.later = []postponed{{position{path: c.root}, c.old.Top(), c.new.Top()}}
	for ; len(d.later) > 0; d.later = d.later[1:] {
		next := d.later[0]
		d.horizon = len(next.at.path) + descent
		d.compare(next.at, next.old, next.new)
	}
	return d.declarationChanges
}

// add states a change, unless another branch has led to the same.
func (d *declarationDiffer) add(at position, c Change) {
	c.Path = string(at.path)
	c.Conditional = c.Conditional || at.conditional && c.Kind != FieldChanged
	key := string(c.Kind) + c.Path + jsonv.Key(c.New) + c.Origin
	if i, again := d.stated[key]; again {
		d.facts[i].trail = d.facts[i].trail.Shared(at.trail)
		return
	}
	d.stated[key] = len(d.facts)
	d.facts = append(d.facts, fact{Change: c, trail: at.trail})
}

// giveUp ends the comparison as undecided.
func (d *declarationDiffer) giveUp(reason string) {
	d.left = -1
	d.add(position{path: d.root}, Change{Kind: Undecided, Reason: reason, Fingerprint: d.new.Fingerprint()})
}

// compare compares what stands at one position.
func (d *declarationDiffer) compare(at position, oldPlace, newPlace schema.Place) {
	if len(at.path) > d.horizon {
		d.postpone(postponed{at, oldPlace, newPlace})
		return
	}
	if d.left < 0 || sameText(oldPlace, newPlace) || !d.firstVisit(oldPlace, newPlace) {
		return
	}
	old := oldPlace.Variants()
	new := newPlace.Variants()
	d.left -= len(old) + len(new)
	if len(at.path) > maxPathLength {
		d.giveUp(fmt.Sprintf("its references lead to a path of over %d bytes, which is the limit", maxPathLength))
		return
	}
	if d.left < 0 {
		d.giveUp("its unions and references combine in too many ways")
		return
	}
	if slices.ContainsFunc(old, partsUnreadable) || slices.ContainsFunc(new, partsUnreadable) {
		d.annotations(at.path, old, new)
		return
	}
	objects := schema.Pair("object", old, new)
	arrays := schema.Pair("array", old, new)
	if hasChoice(objects) || hasChoice(arrays) {
		d.unions = append(d.unions, d.part(at, oldPlace, newPlace))
	}
	for _, g := range groupsOf(objects) {
		d.annotations(at.path, g.old, g.new)
	}
	d.objects(at, objects)
	for _, l := range d.linksOf(arrays) {
		if !d.isGoneResult(l) {
			d.items(at.through(l.label), l)
		}
	}
}

// postpone keeps a place for later, once.
func (d *declarationDiffer) postpone(p postponed) {
	key := keyOf(p.old.Nodes, p.old.Maybe, p.new.Nodes, p.new.Maybe)
	if !d.visited[key] && !d.waiting[key] {
		d.waiting[key] = true
		d.later = append(d.later, p)
	}
}

func hasChoice(p *schema.Pairing) bool { return len(p.Sources()) > 1 || len(p.Targets()) > 1 }

// part returns a place for the prover, from sender to receiver.
func (c comparison) part(at position, old, new schema.Place) subset.Part {
	part := subset.Part{Trail: at.trail, From: old, To: new}
	if at.path != c.root {
		part.Path = jsonv.Split(string(at.path))[1:]
	}
	if c.isOutput() {
		part.From = new
		part.To = old
	}
	return part
}

// sameText reports whether two places are written the same.
func sameText(old, new schema.Place) bool {
	same := func(a, b *schema.Node) bool { return a.Text() == b.Text() }
	return slices.EqualFunc(old.Nodes, new.Nodes, same) && slices.EqualFunc(old.Maybe, new.Maybe, same)
}

// firstVisit notes a visit, and reports whether the places hold anything that has not been compared.
func (d *declarationDiffer) firstVisit(old, new schema.Place) bool {
	key := keyOf(old.Nodes, old.Maybe, new.Nodes, new.Maybe)
	if isEmpty(old) && isEmpty(new) || d.visited[key] {
		return false
	}
	d.visited[key] = true
	return true
}

func isEmpty(p schema.Place) bool { return len(p.Nodes)+len(p.Maybe) == 0 }

// keyOf returns the same text for the same lists of nodes.
func keyOf(lists ...[]*schema.Node) string {
	var key []byte
	for _, nodes := range lists {
		for _, n := range nodes {
			key = append(append(key, n.Path...), 0)
		}
		key = append(key, 1)
	}
	return string(key)
}

// partsUnreadable reports whether an invalid keyword may have been what declared
// a variant's members or items. They are then not known to be gone.
func partsUnreadable(v schema.Variant) bool {
	return slices.ContainsFunc(v.Nodes, func(n *schema.Node) bool {
		return n.Faulty && n.Properties == nil && n.Items == nil
	})
}

// objects compares each old object with what it became. A recursive definition
// is compared where it is first met, and not again inside itself or a sibling.
func (d *declarationDiffer) objects(at position, p *schema.Pairing) {
	var fresh []link
	for _, l := range d.linksOf(p) {
		key := keyOf(declaring(l.old), declaring(l.new))
		if !d.inside[key] {
			d.inside[key] = true
			defer delete(d.inside, key)
			fresh = append(fresh, l)
		}
	}
	for _, l := range fresh {
		if l.fallback && !d.isOutput() && l.new.IsCatchAll() && !l.old.IsCatchAll() {
			d.add(at.through(l.label), Change{Kind: Absorbed, Origin: l.old.Core().Path})
			continue
		}
		d.members(at.through(l.label), l)
	}
	if len(fresh) > 0 {
		d.newBranches(at, p)
	}
}

// declaring returns the nodes of a variant that describe its members.
func declaring(v schema.Variant) []*schema.Node {
	return slices.DeleteFunc(slices.Clone(v.All()), func(n *schema.Node) bool {
		return n.Properties == nil && n.PatternProperties == nil && n.AdditionalProperties == nil
	})
}

// newBranches states the names that only new branches declare. Where every branch
// has a tag, the new value of the tag says it all.
func (d *declarationDiffer) newBranches(at position, p *schema.Pairing) {
	added := addedBranches(p)
	if len(added) == 0 {
		return
	}
	known := map[string]bool{}
	tagged := true
	closed := true
	for _, i := range p.Sources() {
		for _, name := range p.From[i].Declared() {
			known[name] = true
		}
		tagged = tagged && len(p.TagsOf(p.From[i])) > 0
		closed = closed && p.From[i].Closed()
	}
	for _, j := range added {
		if tagged && len(p.TagsOf(p.To[j])) > 0 {
			continue
		}
		for _, name := range p.To[j].Declared() {
			if !known[name] {
				d.add(at.through(p.ToLabel(j)).member(name), Change{Kind: PropertyAdded, Closed: closed})
			}
		}
	}
}

// items compares the items of two arrays.
func (d *declarationDiffer) items(at position, l link) {
	prefix := max(l.old.Prefix(), l.new.Prefix())
	for i := range prefix {
		d.compare(at.at(at.path.PrefixItem(i)), l.old.DeclaredItem(i), l.new.DeclaredItem(i))
	}
	if old := l.old.DeclaredItem(prefix); !isEmpty(old) {
		d.compare(at.at(at.path.Items()), old, l.new.DeclaredItem(prefix))
	}
}

// A link is an old variant, and a new one that stands for it.
type link struct {
	old, new schema.Variant
	// oldTags and newTags tell each from its siblings.
	oldTags, newTags map[string][]any
	label            string // names the branch, if there is a choice
	// fallback means that the old branch is gone, and its values fall to the new one.
	fallback bool
	// mergedNames holds the names of the old branches that fall to the new one.
	mergedNames map[string]bool
}

// isGoneResult reports whether a link is from a kind of result that is no longer sent.
// Its parts did not become those of the new variant, so they are not compared.
func (c comparison) isGoneResult(l link) bool { return c.isOutput() && l.fallback }

// linksOf lists what became of each old variant.
func (c comparison) linksOf(p *schema.Pairing) []link {
	var links []link
	mergedNames := map[int]map[string]bool{}
	for _, i := range p.Sources() {
		for _, j := range p.Matches(i) {
			// The sender names the branch if it can, as it does for the prover.
			label := cmp.Or(p.FromLabel(i), p.ToLabel(j))
			if c.isOutput() {
				label = cmp.Or(p.ToLabel(j), p.FromLabel(i))
			}
			if mergedNames[j] == nil {
				mergedNames[j] = map[string]bool{}
			}
			fallback := p.Partners(i) == nil && !c.hasCollapsed(p, i, j)
			if fallback {
				for _, name := range p.From[i].Declared() {
					mergedNames[j][name] = true
				}
			}
			links = append(links, link{
				old: p.From[i], new: p.To[j],
				oldTags: p.TagsOf(p.From[i]), newTags: p.TagsOf(p.To[j]),
				label: label, fallback: fallback, mergedNames: mergedNames[j],
			})
		}
	}
	return links
}

// hasCollapsed reports whether an old kind of result, which is left over, only added to a kind that remains.
// The schema cannot tell a detail that is no longer sent from one that has lost its own fields, so it is taken to have.
func (c comparison) hasCollapsed(p *schema.Pairing, i, j int) bool {
	return c.isOutput() && p.DeclaresAllOf(i, j) && c.proofs().Extends(p.From[i], p.To[j])
}

// addedBranches returns the indexes of the new variants that stand for no old one.
func addedBranches(p *schema.Pairing) []int {
	isMatched := map[int]bool{}
	for _, i := range p.Sources() {
		for _, j := range p.Matches(i) {
			isMatched[j] = true
		}
	}
	return slices.DeleteFunc(p.Targets(), func(j int) bool { return isMatched[j] })
}

// A group is the variants whose annotations are compared with each other.
type group struct{ old, new []schema.Variant }

// groupsOf gives each old object its partners, and puts the variants of other
// types in one group. Where objects have no choice or no partners, all are one group.
func groupsOf(objects *schema.Pairing) []group {
	isObject := func(v schema.Variant) bool { return v.Holds("object") }
	groups := []group{{except(objects.From, isObject), except(objects.To, isObject)}}
	groupOf := map[int]int{} // by the index of a new variant
	for _, i := range objects.Sources() {
		partners := objects.Partners(i)
		if partners == nil {
			continue
		}
		if merged, ok := groupOf[partners[0]]; ok && len(partners) == 1 {
			groups[merged].old = append(groups[merged].old, objects.From[i])
			continue
		}
		g := group{old: []schema.Variant{objects.From[i]}}
		for _, j := range partners {
			g.new = append(g.new, objects.To[j])
			groupOf[j] = len(groups)
		}
		groups = append(groups, g)
	}
	if len(groups) == 1 || len(objects.Sources()) == 1 && len(objects.Targets()) == 1 {
		return []group{{objects.From, objects.To}}
	}
	return groups
}

func except(variants []schema.Variant, drop func(schema.Variant) bool) []schema.Variant {
	return slices.DeleteFunc(slices.Clone(variants), drop)
}
