package schema

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Variant is what a [Place] says of some of its values: every subschema that
// speaks of them, with references and combinators followed.
type Variant struct {
	Nodes []*Node // apply always; outermost first
	Maybe []*Node // apply under a condition
	Picks []*Node // the branches that [Place.Variants] picked
}

// All returns the nodes that apply always, then those that may. The caller must not change them.
func (v Variant) All() []*Node {
	if len(v.Nodes) == 0 {
		return slices.Clip(v.Maybe)
	}
	return append(slices.Clip(v.Nodes), v.Maybe...)
}

// Any reports whether some node that applies, or may apply, passes the test.
func (v Variant) Any(test func(*Node) bool) bool {
	return slices.ContainsFunc(v.Nodes, test) || slices.ContainsFunc(v.Maybe, test)
}

// Core returns the innermost subschema, which for a reference is its definition, or nil.
func (v Variant) Core() *Node {
	if len(v.Nodes) == 0 {
		return nil
	}
	return v.Nodes[len(v.Nodes)-1]
}

// Keyword returns the outermost value that is given to a keyword, or nil.
func (v Variant) Keyword(name string) any {
	for _, n := range v.All() {
		if value := n.Raw[name]; value != nil {
			return value
		}
	}
	return nil
}

// Allows reports whether the type keywords that always apply admit a JSON type.
// An integer is a number.
func (v Variant) Allows(jsonType string) bool {
	for _, n := range v.Nodes {
		if n.Never {
			return false
		}
		asInteger := jsonType == "number" && slices.Contains(n.Types, "integer")
		if n.Types != nil && !asInteger && !slices.Contains(n.Types, jsonType) {
			return false
		}
	}
	return true
}

// NamesType reports whether some type keyword spells out one of the types.
func (v Variant) NamesType(types ...string) bool {
	wanted := func(name string) bool { return slices.Contains(types, name) }
	return v.Any(func(n *Node) bool { return slices.ContainsFunc(n.Types, wanted) })
}

// Lists reports whether an enum or const spells the value out.
func (v Variant) Lists(value any) bool {
	return v.Any(func(n *Node) bool { return jsonv.Contains(n.Enum, value) })
}

// Listed returns the values that enums and consts spell out, each once and in their order.
func (v Variant) Listed() []any {
	var values []any
	for _, n := range v.All() {
		values = append(values, n.Enum...)
	}
	return jsonv.Unique(values)
}

// Declared returns the names under properties, sorted.
func (v Variant) Declared() []string {
	var names []string
	for _, n := range v.All() {
		names = append(names, jsonv.Keys(n.Properties)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Declares reports whether a name is under properties.
func (v Variant) Declares(name string) bool {
	return v.Any(func(n *Node) bool { return n.Properties[name] != nil })
}

// HasProperties reports whether any name is under properties.
func (v Variant) HasProperties() bool {
	return v.Any(func(n *Node) bool { return len(n.Properties) > 0 })
}

// Requires reports whether a member is always required.
func (v Variant) Requires(name string) bool {
	return slices.ContainsFunc(v.Nodes, func(n *Node) bool { return n.requires(name) })
}

// MayRequire reports whether a member is required, if only under a condition.
func (v Variant) MayRequire(name string) bool {
	return v.Any(func(n *Node) bool { return n.requires(name) })
}

func (n *Node) requires(name string) bool {
	_, found := slices.BinarySearch(n.Required, name)
	return found
}

// Closed reports whether members that are not described are refused.
func (v Variant) Closed() bool {
	never := func(n *Node) bool { return n != nil && n.Never }
	return slices.ContainsFunc(v.Nodes, func(n *Node) bool {
		return never(n.AdditionalProperties) || never(n.UnevaluatedProperties)
	})
}

// IsMap reports whether undeclared members are described. Their names are then
// data, and not misspelt or outdated parameters.
func (v Variant) IsMap() bool {
	describes := func(n *Node) bool { return n != nil && !n.Never && n.Constrains() }
	return v.Any(func(n *Node) bool {
		return len(n.PatternProperties) > 0 || describes(n.AdditionalProperties) || describes(n.UnevaluatedProperties)
	})
}

// Below returns the place made of the subschemas that pick finds in each node. It may find nil.
func (v Variant) Below(pick func(*Node) []*Node) Place {
	var p Place
	for _, n := range v.Nodes {
		p.Nodes = appendPresent(p.Nodes, pick(n)...)
	}
	for _, n := range v.Maybe {
		p.Maybe = appendPresent(p.Maybe, pick(n)...)
	}
	return p
}

// Member returns the place of a member, whether a property, a pattern or
// additionalProperties describes it.
func (v Variant) Member(name string) Place {
	return v.Below(func(n *Node) []*Node {
		nodes, _ := n.Member(name) // a pattern that times out says nothing about the place
		return nodes
	})
}

// Property returns the place where a name is declared. It is empty for an undeclared one.
func (v Variant) Property(name string) Place {
	return v.Below(func(n *Node) []*Node { return []*Node{n.Properties[name]} })
}

// Names returns the place of the members' names, which propertyNames describes.
func (v Variant) Names() Place {
	return v.Below(func(n *Node) []*Node { return []*Node{n.PropertyNames} })
}

// DeclaredItem returns the place that prefixItems and items give the item at index i.
func (v Variant) DeclaredItem(i int) Place {
	return v.Below(func(n *Node) []*Node {
		if i < len(n.PrefixItems) {
			return n.PrefixItems[i : i+1]
		}
		return []*Node{n.Items}
	})
}

// Item returns the place of the item at index i, to which contains and
// unevaluatedItems may apply as well.
func (v Variant) Item(i int) Place {
	p := v.DeclaredItem(i)
	for _, n := range v.All() {
		p.Maybe = appendPresent(p.Maybe, n.Contains, n.UnevaluatedItems)
	}
	return p
}

// Prefix returns the number of items that have a schema of their own.
func (v Variant) Prefix() int {
	longest := 0
	for _, n := range v.All() {
		longest = max(longest, len(n.PrefixItems))
	}
	return longest
}

// TagValues returns the values that a member is limited to, or nil if they are not listed.
func (v Variant) TagValues(name string) []any {
	for _, n := range Flatten(v.Member(name).Nodes...) {
		if values := n.listedThroughout(); values != nil {
			return values
		}
	}
	return nil
}

// listedThroughout is [Node.Constants] for unions that may be nested, or refer to their branches.
func (n *Node) listedThroughout() []any {
	if n.Enum != nil || n.AnyOf == nil && n.OneOf == nil {
		return n.Enum
	}
	branches := func(n *Node) []*Node {
		switch {
		case n.Enum != nil:
			return nil
		case n.isAlias:
			return n.always()
		}
		return slices.Concat(n.AnyOf, n.OneOf)
	}
	var values []any
	for _, part := range flatten(nil, []*Node{n}, branches) {
		if part.Enum == nil && len(branches(part)) == 0 {
			return nil
		}
		values = append(values, part.Enum...)
	}
	return jsonv.Unique(values)
}

// Allowing returns the variants that admit a JSON type.
func Allowing(jsonType string, variants []Variant) []Variant {
	return slices.DeleteFunc(slices.Clone(variants), func(v Variant) bool { return !v.Allows(jsonType) })
}

// Tag returns the member whose listed values best tell the object variants apart, or "".
func Tag(variants []Variant) string {
	objects := Allowing("object", variants)
	if len(objects) == 0 {
		return ""
	}
	best := ""
	most := min(len(objects), 2) - 1 // several variants need two different lists at least
	for _, name := range objects[0].Declared() {
		if count := countTagLists(objects, name); count > most {
			best = name
			most = count
		}
	}
	return best
}

// countTagLists returns how many different lists of values the variants give a
// member, or 0 if one of them gives none.
func countTagLists(variants []Variant, name string) int {
	lists := map[string]bool{}
	for _, v := range variants {
		values := v.TagValues(name)
		if values == nil {
			return 0
		}
		lists[jsonv.Key(values)] = true
	}
	return len(lists)
}

// A Guard is the condition under which a subschema applies. One of Fits, Fails,
// Branch and Has is set.
type Guard struct {
	Outer       *Guard // must hold too; may be nil
	Fits, Fails *Node  // an if
	Branch      *Node  // of a union that was not split: no tag of the value speaks against it
	Has         string // the member that a dependent schema is about
}

// A Guarded is a subschema with its guard, which is nil if no condition is known.
type Guarded struct {
	Node  *Node
	Guard *Guard
	// Tests marks a part of an if, which describes values and asks nothing of them.
	Tests bool
}

// Binds reports whether a value must fit the subschema when the guard holds.
func (g Guarded) Binds() bool {
	for guard := g.Guard; guard != nil; guard = guard.Outer {
		if guard.Branch != nil {
			return false
		}
	}
	return g.Guard != nil && !g.Tests
}

// maxGuarded bounds conditions that nest and share their parts.
const maxGuarded = 10_000

// Guarded returns the nodes of Maybe, once for each condition under which they apply.
func (v Variant) Guarded() []Guarded {
	if len(v.Maybe) == 0 {
		return nil
	}
	l := guardLister{picks: v.Picks, reached: map[*Node]bool{}}
	for _, n := range v.Nodes {
		l.addParts(Guarded{Node: n})
	}
	if len(l.list) >= maxGuarded {
		l = guardLister{}
	}
	for _, n := range v.Maybe {
		if !l.reached[n] {
			l.list = append(l.list, Guarded{Node: n})
		}
	}
	return l.list
}

type guardLister struct {
	picks   []*Node
	list    []Guarded
	reached map[*Node]bool
}

// addParts adds the subschemas that outer applies under a further condition.
func (l *guardLister) addParts(outer Guarded) {
	add := func(part *Node, guard Guard, tests bool) {
		if part == nil || len(l.list) >= maxGuarded {
			return
		}
		guard.Outer = outer.Guard
		for _, n := range Flatten(part) {
			inner := Guarded{Node: n, Guard: &guard, Tests: tests || outer.Tests}
			l.list = append(l.list, inner)
			l.reached[n] = true
			l.addParts(inner)
		}
	}
	n := outer.Node
	add(n.If, Guard{Fits: n.If}, true)
	add(n.Then, Guard{Fits: n.If}, false)
	add(n.Else, Guard{Fails: n.If}, false)
	for _, d := range n.Dependents {
		add(d.Node, Guard{Has: d.Name}, false)
	}
	isPicked := func(branch *Node) bool { return slices.Contains(l.picks, branch) }
	for _, union := range [...][]*Node{n.AnyOf, n.OneOf} {
		if outer.Guard == nil && slices.ContainsFunc(union, isPicked) {
			continue
		}
		for _, branch := range union {
			add(branch, Guard{Branch: branch}, false)
		}
	}
}
