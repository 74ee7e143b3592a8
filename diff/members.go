package diff

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/subset"
)

// members compares the members of two objects.
func (d *declarationDiffer) members(at position, l link) {
	before := properties(l.old)
	after := properties(l.new)
	casesOf := d.casesIn(at, l)
	var gone, added []string
	for _, name := range jsonv.Keys(before) {
		cases := casesOf(name)
		switch {
		case isEmpty(after[name]) && len(cases) > 0:
			gone = append(gone, name)
		case !isEmpty(after[name]) && !d.isGoneResult(l):
			d.keptMember(at, l, name, cases)
		}
	}
	for _, name := range jsonv.Keys(after) {
		if isEmpty(before[name]) && !l.fallback && !l.mergedNames[name] && len(casesOf(name)) > 0 {
			added = append(added, name)
		}
	}
	describe := func(name string) traits { return propertyTraits(name, before[name], after[name]) }
	renames := matcher[string]{describe: describe, known: d.known}.successors(gone, added)
	for _, name := range gone {
		change := d.removal(l, name, before[name])
		if successor, ok := renames[name]; ok {
			change.Kind = PropertyRenamed
			change.Old = name
			change.New = successor.to
			change.sure = successor.sure
			added = slices.DeleteFunc(added, func(other string) bool { return other == successor.to })
			d.successor(at, l, name, successor.to)
		}
		d.add(at.member(name), change)
	}
	for _, name := range added {
		d.add(at.member(name), Change{Kind: PropertyAdded, Closed: l.old.Closed()})
	}
	if old := otherMembers(l.old); !isEmpty(old) && !d.isGoneResult(l) {
		d.compare(at.at(at.path.OtherMembers()), old, otherMembers(l.new))
	}
}

// casesIn returns a function that gives a member's places under each condition that bears on it.
// It gives none if the member is declared only under conditions that the linked objects never meet.
func (d *declarationDiffer) casesIn(at position, l link) func(name string) []subset.Case {
	var sides *[2]subset.Side
	return func(name string) []subset.Case {
		whole := subset.Case{l.old.Property(name), l.new.Property(name)}
		if len(whole[0].Maybe)+len(whole[1].Maybe) == 0 || d.left < 0 {
			return []subset.Case{whole}
		}
		proofs := d.proofs()
		if sides == nil {
			isRoot := at.path == d.root
			sides = &[2]subset.Side{proofs.Side(l.old, l.oldTags, isRoot), proofs.Side(l.new, l.newTags, isRoot)}
		}
		cases, ok := proofs.Cases(name, *sides)
		if !ok && !d.alike {
			d.giveUp("the conditions under which it declares " + jsonv.Compact(name) + " could not be compared")
		}
		isAlwaysDeclared := len(whole[0].Nodes)+len(whole[1].Nodes) > 0
		if !ok || len(cases) == 0 && isAlwaysDeclared {
			return []subset.Case{whole}
		}
		return cases
	}
}

// keptMember compares a member that both objects declare, if perhaps under different conditions.
func (d *declarationDiffer) keptMember(object position, l link, name string, cases []subset.Case) {
	at := object.member(name)
	at.conditional = at.conditional || len(cases) > 1 && len(l.old.Property(name).Nodes) == 0
	for _, places := range cases {
		old := places[0]
		new := places[1]
		switch {
		case isForbidden(old) || isForbidden(new): // the prover's to report
		case isEmpty(new) && !isEmpty(old):
			change := d.removal(l, name, old)
			change.Conditional = true
			d.add(at, change)
		case isEmpty(old) && !isEmpty(new):
			d.add(at, Change{Kind: PropertyAdded, Conditional: true})
		default:
			d.compare(at, old, new)
		}
	}
	if object.path == schema.Input && losesType(l.old.Property(name), l.new.Property(name)) {
		d.add(object.member(name), Change{Kind: Untyped, Keyword: "type", Old: typesOf(l.old.Property(name).Nodes)})
	}
}

// removal returns the loss of a declaration. A field of the result that was required or had a
// default was always sent in its branch, so losing it is a break whatever a sibling allows.
func (d *declarationDiffer) removal(l link, name string, old schema.Place) Change {
	change := Change{Kind: PropertyRemoved, Origin: slices.Concat(old.Nodes, old.Maybe)[0].Path}
	wasAlwaysSent := l.old.Requires(name) || hasDefault(l.old.Property(name))
	if d.isOutput() && !l.fallback && wasAlwaysSent {
		change.Keyword = "required"
	}
	return change
}

// isAlwaysSent reports whether a field that is not required is taken to be in every result.
func (c comparison) isAlwaysSent(p schema.Place) bool {
	return c.isOutput() && !c.Strict && hasDefault(p)
}

func hasDefault(p schema.Place) bool { return anyHas(schema.Flatten(p.Nodes...), "default") }

// successor compares a renamed property with what it became, under its new name.
func (d *declarationDiffer) successor(object position, l link, oldName, newName string) {
	at := object.member(newName)
	old := l.old.Property(oldName)
	new := l.new.Property(newName)
	known := len(d.facts)
	d.compare(at, old, new)
	for i := known; i < len(d.facts); i++ {
		f := &d.facts[i]
		f.silent = f.silent || repeatsRename(f.Change, oldName, newName)
	}
	d.successors = append(d.successors, d.part(at, schema.At(placeNodes(old)...), schema.At(placeNodes(new)...)))

	wasRequired := l.old.Requires(oldName)
	isRequired := l.new.Requires(newName)
	if wasRequired != isRequired && isRequired != d.isOutput() {
		change := Change{Kind: Broken, Keyword: "required", Old: wasRequired, New: isRequired}
		if d.isAlwaysSent(new) {
			change.Kind = Defaulted
		}
		d.add(at, change)
	}
}

// placeNodes returns the nodes that always apply at a place, or else the first that may.
func placeNodes(p schema.Place) []*schema.Node {
	if len(p.Nodes) == 0 {
		return p.Maybe[:1]
	}
	return p.Nodes
}

// losesType reports whether a place told a client what type to send, and no longer does.
func losesType(old, new schema.Place) bool {
	isUntyped := func(v schema.Variant) bool {
		return !v.Any(func(n *schema.Node) bool { return n.Types != nil || n.Enum != nil || n.Never || n.Faulty })
	}
	if new.Merged().NamesType("string", "number", "integer", "boolean", "object", "array") {
		return false
	}
	wasTyped := typesOf(old.Nodes) != nil && !slices.ContainsFunc(old.Variants(), isUntyped)
	return wasTyped && slices.ContainsFunc(new.Variants(), isUntyped)
}

// properties returns the place of each name that a variant declares and does not forbid.
func properties(v schema.Variant) map[string]schema.Place {
	places := map[string]schema.Place{}
	for _, name := range v.Declared() {
		if p := v.Property(name); !isForbidden(p) {
			places[name] = p
		}
	}
	return places
}

func isForbidden(p schema.Place) bool {
	return slices.ContainsFunc(p.Nodes, func(n *schema.Node) bool {
		return n.Never || n.Not != nil && !n.Not.Constrains()
	})
}

// propertyTraits describes a property that is at one of the places.
func propertyTraits(name string, old, new schema.Place) traits {
	nodes := schema.Flatten(slices.Concat(old.Nodes, old.Maybe, new.Nodes, new.Maybe)...)
	return traits{
		name:        name,
		description: jsonv.At[string](keywordOf(nodes, "description")),
		parts:       []string{jsonv.Key(typesOf(nodes))},
	}
}

// otherMembers returns the place of a map's values. A bare true or false describes none.
func otherMembers(v schema.Variant) schema.Place {
	return v.Below(func(n *schema.Node) []*schema.Node {
		nodes := []*schema.Node{n.AdditionalProperties}
		for _, p := range n.PatternProperties {
			nodes = append(nodes, p.Node)
		}
		return slices.DeleteFunc(nodes, func(n *schema.Node) bool { return n == nil || n.Raw == nil })
	})
}
