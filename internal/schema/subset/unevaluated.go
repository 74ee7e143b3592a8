package subset

import (
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/schema"
)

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
