package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// An outliner pairs the places of two schemas, and states what validation does
// not show: properties that came or went, and changed annotations.
type outliner struct {
	plain   bool // neither schema has references, so equal text means the same
	changes []Change
	visited map[string]bool // a definition is compared once, however often it is used
	stated  map[string]bool
}

func outline(c comparison) []Change {
	o := &outliner{plain: c.old.Plain && c.new.Plain, visited: map[string]bool{}, stated: map[string]bool{}}
	o.place(c.at, []schema.Place{c.old.Top()}, []schema.Place{c.new.Top()})
	return o.changes
}

func (o *outliner) add(c Change) {
	if key := string(c.Kind) + c.Path + jsonv.Key(c.New); !o.stated[key] {
		o.stated[key], o.changes = true, append(o.changes, c)
	}
}

// place compares one position. Each side has a place for each branch above it.
func (o *outliner) place(path string, old, new []schema.Place) {
	if o.plain && len(old) == 1 && len(new) == 1 && slices.EqualFunc(old[0].Nodes, new[0].Nodes, sameText) && slices.EqualFunc(old[0].Maybe, new[0].Maybe, sameText) {
		return
	}
	var key []byte
	var shapes [2][]schema.Shape
	for _, places := range [][]schema.Place{old, new} {
		for _, p := range places {
			for _, n := range slices.Concat(p.Nodes, p.Maybe) {
				key = append(append(key, n.Path...), 0)
			}
		}
		key = append(key, 1)
	}
	if len(key) == 2 || o.visited[string(key)] || len(o.visited) > maxPlaces {
		return
	}
	o.visited[string(key)] = true
	for i, places := range [][]schema.Place{old, new} {
		for _, p := range places {
			shapes[i] = append(shapes[i], p.Shapes()...)
		}
	}
	for _, group := range groups(shapes[0], shapes[1]) {
		o.annotations(path, group[0], group[1])
		o.members(path, only("object", group[0]), only("object", group[1]))
		o.items(path, only("array", group[0]), only("array", group[1]))
	}
}

func sameText(a, b *schema.Node) bool { return a.Never == b.Never && jsonv.Equal(a.Raw, b.Raw) }

// maxPlaces stops schemas whose unions and references multiply; the prover's
// own budget runs out long before, so such a tool is reported as undecided.
const maxPlaces = 500_000

func only(jsonType string, shapes []schema.Shape) []schema.Shape {
	return slices.DeleteFunc(slices.Clone(shapes), func(s schema.Shape) bool { return !s.Allows(jsonType) })
}

// groups pairs the shapes of tagged unions by the tag's value, so that a field
// leaving one variant shows even if another keeps it. Other shapes form one group.
func groups(old, new []schema.Shape) [][2][]schema.Shape {
	objects := only("object", new)
	if len(objects) == 0 || len(objects) == 1 && len(only("object", old)) < 2 {
		return [][2][]schema.Shape{{old, new}}
	}
	values := func(s schema.Shape, name string) []any {
		return jsonv.At[[]any](keywordOf(schema.Flatten(s.Member(name).Nodes...), "enum"))
	}
	for _, tag := range objects[0].Declared() {
		byValue := map[string][]schema.Shape{}
		untagged := func(s schema.Shape) bool { return values(s, tag) == nil }
		if slices.ContainsFunc(objects, untagged) || slices.ContainsFunc(only("object", old), untagged) {
			continue
		}
		for _, s := range objects {
			for _, v := range values(s, tag) {
				byValue[jsonv.Key(v)] = append(byValue[jsonv.Key(v)], s)
			}
		}
		if len(objects) > 1 && !slices.ContainsFunc(jsonv.Keys(byValue), func(k string) bool { return len(byValue[k]) < len(objects) }) {
			continue // the same values in every branch tell nothing apart
		}
		others := func(shapes []schema.Shape) []schema.Shape {
			return slices.DeleteFunc(slices.Clone(shapes), func(s schema.Shape) bool { return s.Allows("object") })
		}
		all := [][2][]schema.Shape{{others(old), others(new)}}
		for _, s := range only("object", old) {
			var heirs []schema.Shape
			for _, v := range values(s, tag) {
				heirs = append(heirs, byValue[jsonv.Key(v)]...)
			}
			all = append(all, [2][]schema.Shape{{s}, heirs})
		}
		return all
	}
	return [][2][]schema.Shape{{old, new}}
}

// branchBreak separates the descriptions of a union's branches.
const branchBreak = "\n\n"

func (o *outliner) annotations(path string, old, new []schema.Shape) {
	if len(old) == 0 || len(new) == 0 {
		return
	}
	before, after := annotationsOf(old), annotationsOf(new)
	keywords := slices.Concat(jsonv.Keys(before), jsonv.Keys(after))
	slices.Sort(keywords)
	for _, keyword := range slices.Compact(keywords) {
		gone, come := without(before[keyword], after[keyword]), without(after[keyword], before[keyword])
		// A branch that comes or goes takes its annotations along.
		if gone == nil && (come == nil || len(new) > len(old) && before[keyword] != nil) || come == nil && after[keyword] != nil {
			continue
		}
		if keyword == "default" && (gone == nil || come == nil) && slices.Concat(gone, come)[0] == nil {
			keyword = "default: null" // which reads the same as none
		}
		o.add(Change{Kind: FieldChanged, Path: path + jsonv.Pointer(strings.TrimSuffix(keyword, ": null")), Keyword: keyword, Old: joined(gone), New: joined(come)})
	}
}

// annotationsOf returns each shape's outermost value for each annotation.
func annotationsOf(shapes []schema.Shape) map[string]map[string]any {
	var all map[string]map[string]any
	for _, s := range shapes {
		nodes := s.Nodes
		if len(nodes) == 0 {
			nodes = s.Maybe
		}
		for i, n := range nodes {
			for keyword, v := range n.Raw {
				shadowed := func(outer *schema.Node) bool { _, ok := outer.Raw[keyword]; return ok }
				if !annotates(n, keyword) || slices.ContainsFunc(nodes[:i], shadowed) {
					continue
				}
				if all == nil {
					all = map[string]map[string]any{}
				}
				if all[keyword] == nil {
					all[keyword] = map[string]any{}
				}
				key, isText := v.(string)
				if !isText {
					key = "\x00" + jsonv.Key(v)
				}
				all[keyword][key] = v
			}
		}
	}
	return all
}

func annotates(n *schema.Node, keyword string) bool {
	switch keyword {
	case "$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions":
		return false
	case "format":
		return n.Format == ""
	}
	return !schema.Asserts(keyword)
}

func without(values, others map[string]any) (rest []any) {
	for _, key := range jsonv.Keys(values) {
		if _, ok := others[key]; !ok {
			rest = append(rest, values[key])
		}
	}
	return rest
}

func joined(values []any) any {
	var texts []string
	for _, v := range values {
		if s, ok := v.(string); ok {
			texts = append(texts, s)
		}
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	case len(texts):
		return strings.Join(texts, branchBreak)
	}
	return values
}

// properties returns the places of each name that the shapes declare and allow.
func properties(shapes []schema.Shape) map[string][]schema.Place {
	places := map[string][]schema.Place{}
	for _, s := range shapes {
		for _, name := range s.Declared() {
			never := func(n *schema.Node) bool { return n.Never || n.Not != nil && !n.Not.Constrains() }
			// An open object's additionalProperties is not what describes a declared name.
			if p := s.Below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.Properties[name]} }); !slices.ContainsFunc(p.Nodes, never) {
				places[name] = append(places[name], p)
			}
		}
	}
	return places
}

func (o *outliner) members(path string, old, new []schema.Shape) {
	if len(old) == 0 || len(new) == 0 {
		return
	}
	before, after := properties(old), properties(new)
	var gone, come []string
	for _, name := range jsonv.Keys(before) {
		if after[name] == nil {
			gone = append(gone, name)
		} else {
			o.place(path+jsonv.Pointer("properties", name), before[name], after[name])
		}
	}
	for _, name := range jsonv.Keys(after) {
		if before[name] == nil {
			come = append(come, name)
		}
	}
	heirs := successors(gone, come, func(name string) traits {
		place := slices.Concat(before[name], after[name])[0]
		nodes := schema.Flatten(slices.Concat(place.Nodes, place.Maybe)...)
		return traits{name, jsonv.At[string](keywordOf(nodes, "description")), []string{jsonv.Key(typesOf(nodes))}}
	})
	taken := map[string]bool{}
	for _, name := range gone {
		change := Change{Kind: PropertyRemoved, Path: path + jsonv.Pointer("properties", name)}
		if heir, ok := heirs[name]; ok {
			change.Kind, change.Old, change.New, taken[heir] = PropertyRenamed, name, heir, true
		}
		o.add(change)
	}
	closed := !slices.ContainsFunc(old, func(s schema.Shape) bool { return !s.Closed() })
	for _, name := range come {
		if !taken[name] {
			o.add(Change{Kind: PropertyAdded, Path: path + jsonv.Pointer("properties", name), Closed: closed})
		}
	}
	o.below(path+"/additionalProperties", old, new, func(s schema.Shape) schema.Place {
		return s.Below(func(n *schema.Node) []*schema.Node {
			nodes := []*schema.Node{n.AdditionalProperties}
			for _, p := range n.PatternProperties {
				nodes = append(nodes, p.Node)
			}
			return slices.DeleteFunc(nodes, func(n *schema.Node) bool { return n == nil || n.Raw == nil })
		})
	})
}

func (o *outliner) items(path string, old, new []schema.Shape) {
	if len(old) == 0 || len(new) == 0 {
		return
	}
	prefix := 0
	for _, s := range slices.Concat(old, new) {
		prefix = max(prefix, s.Prefix())
	}
	for i := range prefix {
		o.below(path+"/prefixItems/"+strconv.Itoa(i), old, new, func(s schema.Shape) schema.Place { return s.Item(i) })
	}
	o.below(path+"/items", old, new, func(s schema.Shape) schema.Place { return s.Item(prefix) })
}

func (o *outliner) below(path string, old, new []schema.Shape, part func(schema.Shape) schema.Place) {
	var places [2][]schema.Place
	for i, shapes := range [][]schema.Shape{old, new} {
		for _, s := range shapes {
			if p := part(s); p.Nodes != nil || p.Maybe != nil {
				places[i] = append(places[i], p)
			}
		}
	}
	if places[0] != nil && places[1] == nil {
		places[1] = []schema.Place{{}} // anything goes, so whatever was declared is gone
	}
	o.place(path, places[0], places[1])
}
