package subset

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A reading turns subschemas into terms. A lenient one takes closed objects as
// open; it does so only where that admits more, and reads the rest exactly.
type reading struct {
	*prover
	lenient bool
	terms   map[schema.Digest]term // by meaning; the zero term marks one that is being read
}

// recursive starts the key of a lazy formula that stands for a subschema inside itself.
const recursive = "recursive"

// A clause is what one keyword of a subschema asks.
type clause struct {
	keyword, name string
	term
	// part tells apart the breaks of one keyword at one path that are stated separately.
	part string
}

// An emitter takes the parts of a clause.
type emitter func(keyword, name string, t term)

// of returns the meaning of n, where nil allows everything. Subschemas that are
// the same are read once and give one term, so what two schemas share cancels.
func (r *reading) of(n *schema.Node) term {
	if n == nil {
		return r.yes
	}
	n = n.Target()
	digest := n.Meaning()
	t, started := r.terms[digest]
	switch {
	case t.formula != nil:
		return t
	case started:
		t = r.lazy(fmt.Sprint(recursive, r.lenient, digest), func() term { return r.terms[digest] })
		return r.noteStricter(t, n)
	}
	r.terms[digest] = term{}
	parts := make([]term, 0, 4+len(n.Required)+len(n.Properties))
	r.clauses(n, func(c clause) { parts = append(parts, c.term) })
	r.terms[digest] = r.noteStricter(r.all(parts...), n)
	return r.terms[digest]
}

// maxStricter bounds the terms that one formula knows to imply it.
const maxStricter = 8

// noteStricter records that the exact meaning of n implies t, its lenient one,
// so that an unchanged subschema cancels under either reading. It returns t.
func (r *reading) noteStricter(t term, n *schema.Node) term {
	if !r.lenient || t.negated || t.op > opLazy {
		return t
	}
	exact := r.exact.of(n)
	known := r.stricter[t.formula]
	if exact != t && len(known) < maxStricter && !slices.Contains(known, exact) {
		r.stricter[t.formula] = append(known, exact)
	}
	return t
}

// every returns the meaning of each node.
func (r *reading) every(nodes []*schema.Node) []term {
	terms := make([]term, len(nodes))
	for i, n := range nodes {
		terms[i] = r.of(n)
	}
	return terms
}

// strictly returns the reading for positions where admitting more would refuse more.
func (r *reading) strictly() *reading {
	if r.lenient {
		return r.exact
	}
	return r
}

// clauses yields what n asks. Together the clauses mean n.
func (r *reading) clauses(n *schema.Node, yield func(clause)) {
	emit := func(keyword, name string, t term) {
		if t != r.yes {
			yield(clause{keyword: keyword, name: name, term: t})
		}
	}
	if n.Never && n.Not == nil { // else the clause for not says so
		emit("false", "", r.yes.not())
	}
	r.typeClause(n, emit)
	r.scalarClauses(n, emit)
	r.objectClauses(n, emit)
	r.arrayClauses(n, emit)
	for _, part := range slices.Concat(n.Refs, n.AllOf) {
		emit("allOf", "", r.of(part))
	}
	if n.AnyOf != nil {
		emit("anyOf", "", r.oneOrMore(n.AnyOf))
	}
	if n.OneOf != nil {
		emit("oneOf", "", r.oneOrMore(n.OneOf))
		emit("overlap", "", r.atLeastTwo(r.strictly().every(n.OneOf)).not())
	}
	if n.Not != nil {
		emit("not", "", r.strictly().of(n.Not).not())
	}
	if n.If != nil {
		condition := r.strictly().of(n.If)
		emit("then", "", r.some(condition.not(), r.of(n.Then)))
		emit("else", "", r.some(condition, r.of(n.Else)))
	}
	if n.Meta != "" {
		emit("$ref", "", r.intern(formula{op: opMeta, name: n.Meta, may: kObject | kBoolean}))
	}
}

// oneOrMore reads a union. Read leniently, a closed branch would overlook the
// names of its siblings, and so take in their values. Unless a tag tells them
// apart, it therefore stays closed to a value whose declared names all belong
// to some one branch.
func (r *reading) oneOrMore(branches []*schema.Node) term {
	terms := r.every(branches)
	if !r.lenient {
		return r.some(terms...)
	}
	variants := schema.At(&schema.Node{AnyOf: branches}).Variants()
	if schema.Tag(variants) != "" {
		return r.some(terms...)
	}
	var declared []string
	for _, v := range variants {
		declared = append(declared, v.Declared()...)
	}
	known := r.names(declared)
	// within says that each name of the value that some branch declares satisfies named.
	within := func(named term) term { return r.each(r.all(known, named.not()), r.yes.not()) }
	var ownNames []term
	for _, v := range variants {
		if v.Allows("object") {
			ownNames = append(ownNames, within(r.names(v.Declared())))
		}
	}
	foreign := r.some(ownNames...).not()
	for i, branch := range branches {
		for _, n := range schema.Flatten(branch) {
			if n.AdditionalProperties != nil && n.AdditionalProperties.Never {
				terms[i] = r.all(terms[i], r.some(within(r.named(n)), foreign))
			}
		}
	}
	return r.some(terms...)
}

func (r *reading) typeClause(n *schema.Node, emit emitter) {
	types := kAll
	if n.Types != nil {
		types = 0
		for _, name := range n.Types {
			types |= kindNames[name]
		}
	}
	whole := onlyIntegers(n)
	switch {
	case n.Enum != nil:
		// Folding the type in leaves a bare enum, which a union can merge.
		typed := slices.DeleteFunc(slices.Clone(n.Enum), func(v any) bool {
			return kindOf(v)&types == 0 || whole && kindOf(v) == kNumber && !ratOf(v).IsInt()
		})
		emit("enum", "", r.enum(typed))
	case whole:
		emit("type", "", r.all(r.is(types), r.multiple(big.NewRat(1, 1))))
	default:
		emit("type", "", r.is(types))
	}
}

func (r *reading) scalarClauses(n *schema.Node, emit emitter) {
	emit("minimum", "", r.minimum(n.Minimum, inclusive))
	emit("exclusiveMinimum", "", r.minimum(n.ExclusiveMinimum, exclusive))
	emit("maximum", "", r.maximum(n.Maximum, inclusive))
	emit("exclusiveMaximum", "", r.maximum(n.ExclusiveMaximum, exclusive))
	if n.MultipleOf != nil {
		emit("multipleOf", "", r.multiple(n.MultipleOf))
	}
	if n.Format != "" {
		emit("format", "", r.intern(formula{op: opFormat, on: kString, name: n.Format}))
	}
	emit("minLength", "", r.atLeast(kString, n.MinLength))
	emit("maxLength", "", r.atMost(kString, n.MaxLength))
	if n.Pattern != nil {
		emit("pattern", "", r.matching(n.Pattern))
	}
}

func onlyIntegers(n *schema.Node) bool {
	return slices.Contains(n.Types, "integer") && !slices.Contains(n.Types, "number")
}

func (r *reading) objectClauses(n *schema.Node, emit emitter) {
	for _, name := range n.Required {
		emit("required", name, r.required(name))
	}
	for _, name := range jsonv.Keys(n.Properties) {
		emit("properties", name, r.member(name, r.of(n.Properties[name])))
	}
	for _, pp := range n.PatternProperties {
		emit("patternProperties", pp.Pattern.Source, r.each(r.matching(pp.Pattern), r.of(pp.Node)))
	}
	if n.AdditionalProperties != nil && !r.ignores(n.AdditionalProperties) {
		emit("additionalProperties", "", r.each(r.named(n).not(), r.of(n.AdditionalProperties)))
	}
	if n.UnevaluatedProperties != nil && !r.ignores(n.UnevaluatedProperties) {
		emit("unevaluatedProperties", "", r.unevaluatedMembers(n))
	}
	if n.PropertyNames != nil {
		emit("propertyNames", "", r.onlyNames(r.of(n.PropertyNames)))
	}
	emit("minProperties", "", r.atLeast(kObject, n.MinProperties))
	emit("maxProperties", "", r.atMost(kObject, n.MaxProperties))
	for _, d := range n.Dependents {
		emit("dependents", d.Name, r.some(r.has(d.Name).not(), r.of(d.Node)))
	}
}

// ignores reports whether rest closes an object, and the reading overlooks that.
func (r *reading) ignores(rest *schema.Node) bool {
	return r.lenient && r.exact.of(rest).possible() == 0
}

// named returns the names that n's properties and patternProperties cover.
func (p *prover) named(n *schema.Node) term {
	parts := []term{p.names(jsonv.Keys(n.Properties))}
	for _, pp := range n.PatternProperties {
		parts = append(parts, p.matching(pp.Pattern))
	}
	return p.some(parts...)
}

func (r *reading) arrayClauses(n *schema.Node, emit emitter) {
	emit("minItems", "", r.atLeast(kArray, n.MinItems))
	emit("maxItems", "", r.atMost(kArray, n.MaxItems))
	for i, item := range n.PrefixItems {
		emit("prefixItems", fmt.Sprint(i), r.item(i, r.of(item)))
	}
	emit("items", "", r.tail(len(n.PrefixItems), r.of(n.Items)))
	if n.Contains != nil && n.MinContains > 0 {
		emit("contains", "", r.count(0, n.MinContains, r.of(n.Contains), false))
	}
	if n.Contains != nil && n.MaxContains >= 0 {
		emit("maxContains", "", r.count(0, n.MaxContains+1, r.strictly().of(n.Contains), true))
	}
	if n.UniqueItems {
		emit("uniqueItems", "", r.intern(formula{op: opUnique, on: kArray}))
	}
	if n.UnevaluatedItems != nil {
		emit("unevaluatedItems", "", r.unevaluatedItems(n))
	}
}

// maxCovers bounds the combinations of branches that one unevaluated keyword may depend on.
const maxCovers = 1024

// A cover says which members or items count as evaluated when some branches hold.
//
// Evaluating more never hurts, so a value passes an unevaluated keyword exactly
// when there is a cover whose branches hold and whose leftovers fit.
type cover struct {
	when   []term // the branches that hold
	taken  []term // names of members, or values of items
	prefix int    // how many of the first items
}

func (r *reading) unevaluatedMembers(root *schema.Node) term {
	own := func(n *schema.Node) cover {
		if n.AdditionalProperties != nil || n.UnevaluatedProperties != nil && n != root {
			return cover{taken: []term{r.yes}}
		}
		if n.Properties == nil && n.PatternProperties == nil {
			return cover{}
		}
		return cover{taken: []term{r.named(n)}}
	}
	return r.covered(root, kObject, own, func(c cover) term {
		return r.each(r.some(c.taken...).not(), r.of(root.UnevaluatedProperties))
	})
}

func (r *reading) unevaluatedItems(root *schema.Node) term {
	own := func(n *schema.Node) cover {
		c := cover{prefix: len(n.PrefixItems)}
		if n.Items != nil || n.UnevaluatedItems != nil && n != root {
			c.taken = []term{r.yes}
		} else if n.Contains != nil {
			c.taken = []term{r.of(n.Contains)}
		}
		return c
	}
	return r.covered(root, kArray, own, func(c cover) term {
		return r.tail(c.prefix, r.some(append(slices.Clip(c.taken), r.of(root.UnevaluatedItems))...))
	})
}

// covered returns the meaning of root's unevaluated keyword for values of the
// type on. Own gives what one subschema evaluates by itself, and restFits
// says that whatever a cover leaves over fits the keyword.
func (r *reading) covered(root *schema.Node, on kinds, own func(*schema.Node) cover, restFits func(cover) term) term {
	l := coverLister{reading: r, own: own, known: map[*schema.Node][]cover{}}
	options := []term{r.is(kAll &^ on)}
	for _, c := range l.covers(root) {
		options = append(options, r.all(append(slices.Clip(c.when), restFits(c))...))
	}
	if !l.tooMany {
		return r.some(options...)
	}
	// Being lazy, this still cancels where both sides have it.
	return r.lazy(fmt.Sprint("unevaluated", on, r.lenient, root.Meaning()), func() term {
		panic(giveUp("an unevaluated keyword depends on too many branches"))
	})
}

// A coverLister lists the covers of the subschemas that apply to one value.
type coverLister struct {
	*reading
	own     func(*schema.Node) cover
	known   map[*schema.Node][]cover
	tooMany bool // the lists are incomplete
}

// covers returns the covers of n, which may be nil.
func (l *coverLister) covers(n *schema.Node) []cover {
	if n == nil || l.known[n] != nil {
		return l.known[n]
	}
	list := []cover{l.own(n)}
	l.tooMany = l.tooMany || n.Meta != ""
	for _, part := range slices.Concat(n.Refs, n.AllOf) {
		list = l.combine(list, l.covers(part))
	}
	// mayAdd lets each cover take in one of the options, or none.
	mayAdd := func(options ...[]cover) { list = l.combine(list, append(slices.Concat(options...), cover{})) }
	for _, branch := range n.AnyOf {
		mayAdd(l.coversWhen(l.of(branch), branch))
	}
	var oneOf [][]cover
	for _, branch := range n.OneOf {
		oneOf = append(oneOf, l.coversWhen(l.of(branch), branch))
	}
	mayAdd(oneOf...)
	if n.If != nil {
		condition := l.strictly().of(n.If)
		mayAdd(l.coversWhen(condition, n.If))
		mayAdd(l.coversWhen(condition, n.Then), l.coversWhen(condition.not(), n.Else))
	}
	for _, d := range n.Dependents {
		mayAdd(l.coversWhen(l.has(d.Name), d.Node))
	}
	l.known[n] = list
	return list
}

// coversWhen returns the covers of n under a condition, leaving out those that evaluate nothing.
func (l *coverLister) coversWhen(condition term, n *schema.Node) []cover {
	var list []cover
	for _, c := range l.covers(n) {
		if c.taken != nil || c.prefix > 0 {
			c.when = append(slices.Clip(c.when), condition)
			list = append(list, c)
		}
	}
	return list
}

// combine joins each cover of the list with each of the options.
func (l *coverLister) combine(list, options []cover) []cover {
	l.tooMany = l.tooMany || len(list)*len(options) > maxCovers
	if l.tooMany {
		return list
	}
	var joined []cover
	for _, a := range list {
		for _, b := range options {
			joined = append(joined, cover{
				when:   joinTerms(a.when, b.when),
				taken:  joinTerms(a.taken, b.taken),
				prefix: max(a.prefix, b.prefix),
			})
		}
	}
	return joined
}

func joinTerms(a, b []term) []term {
	if a == nil && b == nil {
		return nil
	}
	return distinct(slices.Concat(a, b), term{})
}
