package schema

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Place is a position in a schema, such as its root or one parameter, given
// by the subschemas that stand there. Their references and combinators are not
// yet followed. To ask what the place says, take its [Variant] for one value
// with [Place.For], all of it at once with [Place.Merged], or each alternative
// with [Place.Variants].
type Place struct {
	Nodes []*Node // apply always
	Maybe []*Node // apply under a condition
}

// At returns the place where the nodes apply.
func At(nodes ...*Node) Place { return Place{Nodes: nodes} }

// Top returns the place of the whole value. It is empty if s is nil or has no Root.
func (s *Schema) Top() Place {
	if s == nil {
		return Place{}
	}
	return Place{Nodes: appendPresent(nil, s.Root)}
}

// Tops returns the place of a value that any of the schemas may speak of, as
// the versions of one tool do. Nil schemas are left out.
func Tops(schemas ...*Schema) Place {
	var p Place
	for _, s := range schemas {
		p.Maybe = append(p.Maybe, s.Top().Nodes...)
	}
	return p
}

// For returns the subschemas that speak of a value at p. Of a union it leaves
// out the branches that fix one of the value's members at something else,
// unless they all do. The value need not be valid.
func (p Place) For(value any) Variant {
	g := gatherer{value: value}
	for _, n := range p.Nodes {
		g.add(n, true)
	}
	for _, n := range p.Maybe {
		g.add(n, false)
	}
	return g.Variant
}

// Merged returns the subschemas that speak of any value at p. The branches of
// unions count among Maybe.
func (p Place) Merged() Variant { return p.For(nil) }

// A gatherer collects the subschemas that speak of one value.
type gatherer struct {
	Variant
	value any
	// inMaybe indexes Maybe once that is long. Most places have a node or two,
	// and a recorded call visits one for each of its parts.
	inMaybe map[*Node]bool
}

// add adds n, which may be nil, and whatever n applies to the same value.
func (g *gatherer) add(n *Node, always bool) {
	switch {
	case n == nil || slices.Contains(g.Nodes, n):
		return
	case always:
		g.Nodes = append(g.Nodes, n)
	case g.isMaybe(n):
		return
	default:
		g.Maybe = append(g.Maybe, n)
	}
	for _, part := range n.always() {
		g.add(part, always)
	}
	for _, part := range [...]*Node{n.If, n.Then, n.Else} {
		g.add(part, false)
	}
	for _, d := range n.Dependents {
		g.add(d.Node, false)
	}
	for _, union := range [...][]*Node{n.AnyOf, n.OneOf} {
		for _, branch := range branchesFor(g.value, union) {
			g.add(branch, false)
		}
	}
}

func (g *gatherer) isMaybe(n *Node) bool {
	const long = 64
	if len(g.Maybe) < long {
		return slices.Contains(g.Maybe, n)
	}
	if g.inMaybe == nil {
		g.inMaybe = map[*Node]bool{}
	}
	for _, added := range g.Maybe[len(g.inMaybe):] {
		g.inMaybe[added] = true
	}
	return g.inMaybe[n]
}

// branchesFor returns the branches of a union that a value may be meant for.
func branchesFor(value any, union []*Node) []*Node {
	object, isObject := value.(map[string]any)
	if !isObject {
		return union
	}
	var meant []*Node
	for _, branch := range union {
		if !taggedOtherwise(branch, object) {
			meant = append(meant, branch)
		}
	}
	if meant == nil {
		return union
	}
	return meant
}

// taggedOtherwise reports whether a branch fixes a member of the object at another value.
func taggedOtherwise(branch *Node, object map[string]any) bool {
	return slices.ContainsFunc(Flatten(branch), func(n *Node) bool { return n.hasOtherTag(object) })
}

// hasOtherTag is taggedOtherwise for the properties of n itself.
func (n *Node) hasOtherTag(object map[string]any) bool {
	for name, member := range object {
		tag := n.Properties[name]
		if tag != nil && len(tag.Enum) == 1 && !jsonv.Equal(tag.Enum[0], member) {
			return true
		}
	}
	return false
}

// maxVariants bounds the product of several unions: past it, no further one is split.
const maxVariants = 256

// Variants returns one variant for each way to pick a branch of every union at
// p. Every value that p allows belongs to one of them. A union of plain
// constants, or one past maxVariants, is not split and counts among Maybe.
func (p Place) Variants() []Variant {
	return appendVariants(nil, Variant{Maybe: p.Maybe}, p.Nodes, nil)
}

// appendVariants appends the variants that v gives once the added nodes apply,
// and a branch is picked from each of their unions and of the pending ones.
func appendVariants(variants []Variant, v Variant, added []*Node, pending [][]*Node) []Variant {
	// Slices are clipped because the variants of one union share them.
	first := len(v.Nodes)
	v.Nodes = flatten(slices.Clip(v.Nodes), added, (*Node).always)
	for _, n := range v.Nodes[first:] {
		if n.AnyOf != nil || n.OneOf != nil {
			pending = append(slices.Clip(pending), n.AnyOf, n.OneOf)
		}
		v.Maybe = appendPresent(slices.Clip(v.Maybe), n.If, n.Then, n.Else)
		for _, d := range n.Dependents {
			v.Maybe = append(v.Maybe, d.Node)
		}
	}
	for i, union := range pending {
		if allConstant(union) || len(variants) >= maxVariants {
			v.Maybe = append(slices.Clip(v.Maybe), union...)
			continue
		}
		for _, branch := range union {
			picked := v
			picked.Picks = append(slices.Clip(v.Picks), branch)
			variants = appendVariants(variants, picked, []*Node{branch}, pending[i+1:])
		}
		return variants
	}
	v.Maybe = flatten(nil, v.Maybe, (*Node).possibly)
	return append(variants, v)
}

func allConstant(branches []*Node) bool {
	return !slices.ContainsFunc(branches, func(b *Node) bool { return b.Enum == nil })
}

// always returns the subschemas that apply wherever n does.
func (n *Node) always() []*Node {
	if len(n.AllOf) == 0 {
		return n.Refs
	}
	return slices.Concat(n.Refs, n.AllOf)
}

// possibly returns the subschemas that may describe the same value as n.
func (n *Node) possibly() []*Node {
	return slices.DeleteFunc(n.inPlace(), func(child *Node) bool { return child == n.Not })
}

// Flatten returns the nodes, and those that their references and allOf add.
func Flatten(nodes ...*Node) []*Node { return flatten(nil, nodes, (*Node).always) }

// flatten appends to have each node that next reaches from the added ones, nearest first and once.
func flatten(have, added []*Node, next func(*Node) []*Node) []*Node {
	if len(added) == 0 {
		return have
	}
	if len(have) == 0 && len(added) == 1 && len(next(added[0])) == 0 { // as for most places
		return append(have, added[0])
	}
	seen := map[*Node]bool{}
	for _, n := range have {
		seen[n] = true
	}
	for queue := slices.Clip(added); len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if seen[n] {
			continue
		}
		seen[n] = true
		have = append(have, n)
		queue = append(queue, next(n)...)
	}
	return have
}

// A Site is a place, with the path that leads to it.
type Site struct {
	Path       Path
	IsProperty bool // it is a declared member; not the root, an item or a map's value
	Variants   []Variant
}

// Any reports whether some subschema at the site passes the test.
func (s Site) Any(test func(*Node) bool) bool {
	return slices.ContainsFunc(s.Variants, func(v Variant) bool { return v.Any(test) })
}

// Sites lists the places of s, whose own path is root, nearest first. A
// subschema that several paths lead to is listed under the first.
func (s *Schema) Sites(root Path) []Site {
	l := siteLister{
		sites:  make([]Site, 0, len(s.Nodes)),
		seen:   make(map[*Node]bool, len(s.Nodes)),
		byPath: make(map[Path]int, len(s.Nodes)),
	}
	l.sites = append(l.sites, Site{Path: root, Variants: s.Top().Variants()})
	for i := 0; i < len(l.sites); i++ {
		parent := l.sites[i]
		for _, v := range parent.Variants {
			for _, n := range v.All() {
				l.addChildren(parent.Path, n)
			}
		}
	}
	return l.sites
}

type siteLister struct {
	sites  []Site
	seen   map[*Node]bool
	byPath map[Path]int // indexes sites
}

func (l *siteLister) addChildren(parent Path, n *Node) {
	for _, name := range jsonv.Keys(n.Properties) {
		l.add(n.Properties[name], parent.Property(name), true)
	}
	for _, p := range n.PatternProperties {
		l.add(p.Node, parent.OtherMembers(), false)
	}
	for i, item := range n.PrefixItems {
		l.add(item, parent.PrefixItem(i), false)
	}
	if n.AdditionalProperties != nil {
		l.add(n.AdditionalProperties, parent.OtherMembers(), false)
	}
	if n.Items != nil {
		l.add(n.Items, parent.Items(), false)
	}
}

func (l *siteLister) add(n *Node, path Path, isProperty bool) {
	// A bare true or false opens or closes its parent, and is a place only if it has a name.
	if l.seen[n] || n.Raw == nil && !isProperty {
		return
	}
	l.seen[n] = true
	i, known := l.byPath[path]
	if !known {
		i = len(l.sites)
		l.byPath[path] = i
		l.sites = append(l.sites, Site{Path: path, IsProperty: isProperty})
	}
	l.sites[i].Variants = append(l.sites[i].Variants, At(n).Variants()...)
}
