package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// An outline is what a branch of a union is known by.
type outline struct {
	Variant
	index      int      // among the variants of its place
	names      []string // sorted; of an array or a map, those that its values declare
	definition string   // its name under $defs, or ""
	digest     Digest
	presence   Digest     // of which members are required, and of their defaults
	surface    Digest     // of its names, their presence and the values that they list
	loose      Digest     // see looseDigests; 0 unless two branches of a side have its surface
	members    []member   // its own, by name
	partners   []*outline // on the other side
	copies     *copySet
}

// A copySet is shared by the branches of one side that have the same surface and loose digests.
type copySet struct {
	linked *outline // the first of them to get a partner
}

// fillInAll completes the outlines of both sides, and finds the copies on each.
func fillInAll(from, to []*outline) {
	sides := [...][]*outline{from, to}
	type onSide struct {
		side int
		Digest
	}
	counts := map[onSide]int{}
	for side, outlines := range sides {
		for _, o := range outlines {
			o.fillIn()
			counts[onSide{side, o.surface}]++
		}
	}
	loose := looseDigests{}
	sets := map[onSide]*copySet{}
	for side, outlines := range sides {
		for _, o := range outlines {
			// Most branches differ from their siblings at a glance, and are spared the digest.
			if counts[onSide{0, o.surface}] > 1 || counts[onSide{1, o.surface}] > 1 {
				o.loose = loose.ofVariant(o.Variant)
			}
			key := onSide{side, o.surface + o.loose}
			if sets[key] == nil {
				sets[key] = &copySet{}
			}
			o.copies = sets[key]
		}
	}
}

// areAllEqual reports whether a side has one branch, however often it is written.
func areAllEqual(side []*outline) bool {
	return len(side) > 0 && !slices.ContainsFunc(side, func(o *outline) bool { return o.copies != side[0].copies })
}

// A valueList holds the values that a member is limited to.
type valueList struct {
	values []any
	keys   []string // sorted
}

func newValueList(values []any) *valueList {
	keys := make([]string, len(values))
	for i, value := range values {
		keys[i] = jsonv.Key(value)
	}
	slices.Sort(keys)
	return &valueList{values, slices.Compact(keys)}
}

func (l *valueList) has(key string) bool {
	_, found := slices.BinarySearch(l.keys, key)
	return found
}

// A member is what an outline knows of a property. A union may have
// thousands of branches, so they are kept in a slice, which is far smaller than a map.
type member struct {
	name          string
	listed        *valueList // nil unless it lists its values
	deep, shallow Digest     // of its schema, in full and without its own members
}

// member returns the member with a name, or the zero value.
func (o *outline) member(name string) member {
	byName := func(m member, name string) int { return strings.Compare(m.name, name) }
	i, found := slices.BinarySearchFunc(o.members, name, byName)
	if !found {
		return member{}
	}
	return o.members[i]
}

// listed returns the values that a member is limited to, or nil.
func (o *outline) listed(name string) *valueList { return o.member(name).listed }

func (m member) likeness(other member) int {
	switch {
	case m.deep == other.deep:
		return 2
	case m.shallow == other.shallow:
		return 1
	}
	return 0
}

// outlinesOf returns bare outlines of the variants that can be of a type.
func outlinesOf(jsonType string, variants []Variant) []*outline {
	var outlines []*outline
	for i, v := range variants {
		if v.Holds(jsonType) {
			outlines = append(outlines, &outline{Variant: v, index: i})
		}
	}
	return outlines
}

// fillIn completes an outline, which is needed only if there is a choice.
func (o *outline) fillIn() {
	o.names = o.Declared()
	o.definition = o.definitionName()
	o.members = make([]member, len(o.names))
	for i, name := range o.names {
		nodes := o.Property(name).Nodes
		merged := At(nodes...).Merged()
		o.members[i].name = name
		for _, n := range nodes {
			o.members[i].deep += n.meaning
		}
		for _, n := range merged.All() {
			o.members[i].shallow += n.own
		}
		o.presence += presenceOf(name, o.Requires(name), merged.Keyword("default"))
		if values := o.TagValues(name); values != nil {
			o.members[i].listed = newValueList(values)
		}
	}
	if len(o.names) == 0 {
		contents := o.contents().Merged()
		o.names = contents.Declared()
		o.definition = cmp.Or(o.definition, contents.definitionName())
	}
	o.digest = o.meaning()
	o.surface = o.presence + role{"names", strings.Join(o.names, "\x00")}.with(0)
	for _, m := range o.members {
		if m.listed != nil {
			o.surface += role{m.name, strings.Join(m.listed.keys, ",")}.with(0)
		}
	}
}

func presenceOf(name string, isRequired bool, defaultValue any) Digest {
	return role{strconv.FormatBool(isRequired), name}.with(valueDigest("default", defaultValue))
}

// Holds reports whether a variant can be of a JSON type, by its type keywords and its enums.
func (v Variant) Holds(jsonType string) bool {
	isOfType := func(value any) bool { return jsonv.Type(value) == jsonType }
	return v.Allows(jsonType) && !slices.ContainsFunc(v.Nodes, func(n *Node) bool {
		return n.Constants() != nil && !slices.ContainsFunc(n.Constants(), isOfType)
	})
}

// contents returns the place of an array's items and a map's values.
func (v Variant) contents() Place {
	return v.Below(func(n *Node) []*Node { return []*Node{n.Items, n.AdditionalProperties} })
}

// IsCatchAll reports whether a variant declares no properties, nor do its items or values.
func (v Variant) IsCatchAll() bool {
	return !v.HasProperties() && !v.contents().Merged().HasProperties()
}

// definitionName returns the name of the definition that the last pick refers to, or "".
func (v Variant) definitionName() string {
	nodes := v.Nodes
	if len(v.Picks) > 0 {
		nodes = Flatten(v.Picks[len(v.Picks)-1])
	}
	for _, n := range nodes {
		if strings.Count(n.Path, "/") != 2 {
			continue
		}
		keys := jsonv.Split(n.Path)
		if keys[0] == "$defs" || keys[0] == "definitions" {
			return keys[1]
		}
	}
	return ""
}

func (o *outline) declares(name string) bool {
	_, found := slices.BinarySearch(o.names, name)
	return found
}

// sharedNames counts the names that both declare.
func (o *outline) sharedNames(other *outline) int {
	count := 0
	for _, name := range o.names {
		if other.declares(name) {
			count++
		}
	}
	return count
}

// asksMore reports whether o requires a name that the other does not declare.
func (o *outline) asksMore(other *outline) bool {
	return slices.ContainsFunc(o.names, func(name string) bool { return o.Requires(name) && !other.declares(name) })
}

// covers reports whether o declares all the other's names, and requires only what that does.
func (o *outline) covers(other *outline) bool {
	isDemand := func(name string) bool { return o.Requires(name) && !other.Requires(name) }
	return other.sharedNames(o) == len(other.names) && !slices.ContainsFunc(o.names, isDemand)
}

// wording returns the branch's own title and description, which tell apart branches that ask the same.
func (o *outline) wording() string {
	core := o.Core()
	if core == nil {
		return ""
	}
	return jsonv.At[string](core.Raw["title"]) + "\n" + jsonv.At[string](core.Raw["description"])
}

// features returns what o is looked up by in a large union.
func (o *outline) features() []string {
	features := slices.Clone(o.names)
	for _, m := range o.members {
		if m.listed == nil {
			continue
		}
		for _, key := range m.listed.keys {
			features = append(features, m.name+"\x00"+key)
		}
	}
	return append(features, "\x00"+o.definition)
}

// tagsOf returns the members for which two branches on one side list different values.
func tagsOf(sides ...[]*outline) []string {
	isTag := map[string]bool{}
	for _, side := range sides {
		first := map[string]*valueList{}
		for _, o := range side {
			for _, m := range o.members {
				switch {
				case m.listed == nil:
				case first[m.name] == nil:
					first[m.name] = m.listed
				case !slices.Equal(first[m.name].keys, m.listed.keys):
					isTag[m.name] = true
				}
			}
		}
	}
	return jsonv.Keys(isTag)
}

// labelsOf words each branch of one side, so that no two read the same.
func labelsOf(side []*outline, tags []string) map[int]string {
	labels := map[int]string{}
	uses := map[string]int{}
	for _, o := range side {
		if o.HasProperties() && !(Variant{Nodes: Flatten(o.Picks...)}).HasProperties() {
			continue // its branch only constrains what is declared beside the union
		}
		label := o.label(tags)
		uses[label]++
		if uses[label] > 1 {
			label += fmt.Sprintf(" #%d", uses[label])
		}
		labels[o.index] = label
	}
	return labels
}

// label words a branch by its tags, or else by its definition or its names.
func (o *outline) label(tags []string) string {
	const most = 3
	var fixed []string
	for _, tag := range tags {
		if list := o.listed(tag); list != nil && len(list.keys) == 1 {
			fixed = append(fixed, tag+": "+jsonv.Compact(list.values[0]))
		}
	}
	switch {
	case fixed != nil:
		return text.Clip("{"+strings.Join(fixed, ", ")+"}", maxShownName)
	case o.definition != "":
		return text.Clip(o.definition, maxShownName)
	case len(o.names) == 0:
		return o.contentsLabel()
	case len(o.names) > most:
		return text.Clip("{"+strings.Join(o.names[:most], ", ")+", …}", maxShownName)
	}
	return text.Clip("{"+strings.Join(o.names, ", ")+"}", maxShownName)
}

// contentsLabel words a branch without names by the types that it holds, as in [string] or {*: integer}.
func (o *outline) contentsLabel() string {
	var types []string
	for _, n := range o.contents().Merged().All() {
		types = append(types, n.Types...)
	}
	slices.Sort(types)
	held := strings.Join(slices.Compact(types), " or ")
	switch {
	case !o.Allows("object"):
		return "[" + held + "]"
	case held != "":
		return "{*: " + held + "}"
	}
	return "{}"
}
