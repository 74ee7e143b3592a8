package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Path leads from a tool to a [Place] in one of its schemas. It is a JSON
// pointer, as if every reference and union were inlined, such as
// /inputSchema/properties/tags/items. The path of a change or a finding
// converts to it; that may go on to a keyword, or lead to no schema at all.
type Path string

// The paths of a tool's two schemas.
const (
	Input  Path = "/inputSchema"
	Output Path = "/outputSchema"
)

// Join returns the path that goes on through the keys.
func (p Path) Join(keys ...string) Path { return p + Path(jsonv.Pointer(keys...)) }

// Property returns the path of a declared member.
func (p Path) Property(name string) Path { return p.Join("properties", name) }

// OtherMembers returns the path of the members that are not declared.
func (p Path) OtherMembers() Path { return p + "/additionalProperties" }

// PrefixItem returns the path of one item of a tuple.
func (p Path) PrefixItem(i int) Path { return p.Join("prefixItems", strconv.Itoa(i)) }

// Items returns the path of an array's items.
func (p Path) Items() Path { return p + "/items" }

// Renamed returns the path of the property that p leads to, under another name.
func (p Path) Renamed(name string) Path {
	last := max(strings.LastIndexByte(string(p), '/'), 0)
	return p[:last].Join(name)
}

// Object returns the path of the object that declares the property at p.
func (p Path) Object() Path {
	last := max(strings.LastIndexByte(string(p), '/'), 0)
	return Path(strings.TrimSuffix(string(p[:last]), "/properties"))
}

// Within reports whether p is outer, or leads through it.
func (p Path) Within(outer Path) bool {
	rest, ok := strings.CutPrefix(string(p), string(outer))
	return ok && (rest == "" || rest[0] == '/')
}

// maxShownName bounds each name in a Field.
const maxShownName = 80

// Field names the place as users write it: filter.tags[].name, pair[0] or
// labels.*. It is empty for the whole value.
func (p Path) Field() string {
	var b strings.Builder
	for keys := p.keys(); len(keys) > 0; {
		var s segment
		s, keys = nextSegment(keys)
		switch s.keyword {
		case "properties":
			b.WriteString("." + text.Clip(s.key, maxShownName))
		case "patternProperties", "additionalProperties":
			b.WriteString(".*")
		case "prefixItems", "items":
			b.WriteString("[" + s.key + "]")
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Subject names the place at the start of a sentence: "the input" or "limit",
// "the result" or "result.total".
func (p Path) Subject() string {
	field := p.Field()
	output := p.Within(Output)
	switch {
	case output && field == "":
		return "the result"
	case output && field[0] == '[':
		return "result" + field
	case output:
		return "result." + field
	case field == "":
		return "the input"
	}
	return field
}

// AnyKey stands for every item or undeclared member in [Path.ValueKeys]. It is
// no member's name, since decoded JSON is UTF-8.
const AnyKey = "\xff"

// ValueKeys returns the keys that lead to the place's part of a value. They end
// at the first keyword that leads to no part, such as default.
func (p Path) ValueKeys() []string {
	var found []string
	for keys := p.keys(); len(keys) > 0; {
		var s segment
		s, keys = nextSegment(keys)
		switch s.keyword {
		case "properties", "prefixItems":
			found = append(found, s.key)
		case "patternProperties", "additionalProperties", "items":
			found = append(found, AnyKey)
		default:
			return found
		}
	}
	return found
}

// keys returns the keys below the schema's root.
func (p Path) keys() []string {
	keys := jsonv.Split(string(p))
	return keys[min(1, len(keys)):]
}

// A segment is a keyword of a path, with the name or index that follows it, if it takes one.
type segment struct{ keyword, key string }

// nextSegment takes a segment off the keys. It is empty if its key is missing.
func nextSegment(keys []string) (s segment, rest []string) {
	switch keys[0] {
	case "properties", "prefixItems":
		if len(keys) == 1 {
			return segment{}, nil
		}
		return segment{keys[0], keys[1]}, keys[2:]
	case "patternProperties":
		return segment{keyword: keys[0]}, keys[min(2, len(keys)):]
	}
	return segment{keyword: keys[0]}, keys[1:]
}

// A Trail names the branches of unions that lead to a place, outermost first.
type Trail []string

// Through returns the trail that goes on through a branch. An empty label adds nothing.
func (t Trail) Through(label string) Trail {
	if label == "" {
		return t
	}
	return append(slices.Clip(t), label)
}

// Shared returns the start that two trails have in common.
func (t Trail) Shared(other Trail) Trail {
	n := 0
	for n < min(len(t), len(other)) && t[n] == other[n] {
		n++
	}
	return t[:n]
}

// Meets reports whether one trail leads through the other.
func (t Trail) Meets(other Trail) bool { return len(t.Shared(other)) == min(len(t), len(other)) }

func (t Trail) String() string { return strings.Join(t, " > ") }
