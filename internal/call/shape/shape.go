// Package shape infers the shapes of tools' results from samples, keeps them beside the
// contract, and holds later results to them. A shape has names and types only: no value,
// and no key of a map.
//
// Results are counted in a tally, which still knows every key. That is settled into a
// shape, which knows only fields. A result is held to the shape of the same call, which
// is known by a digest of its arguments, and less strictly to that of all the tool's calls.
package shape

import (
	"encoding/json"
	"maps"
	"math/bits"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A typeSet holds JSON types. All numbers are one type, since 2.5 may follow 2.
type typeSet uint8

const (
	arrayType typeSet = 1 << iota
	booleanType
	nullType
	numberType
	objectType
	stringType
)

// typeNames is in the order of the constants.
var typeNames = []string{"array", "boolean", "null", "number", "object", "string"}

func typeOf(v any) typeSet {
	switch v.(type) {
	case []any:
		return arrayType
	case bool:
		return booleanType
	case json.Number:
		return numberType
	case map[string]any:
		return objectType
	case string:
		return stringType
	}
	return nullType
}

func (t typeSet) has(some typeSet) bool { return t&some != 0 }

func (t typeSet) withoutNull() typeSet { return t &^ nullType }

func (t typeSet) isMixed() bool { return bits.OnesCount8(uint8(t.withoutNull())) > 1 }

func (t typeSet) names() []string {
	var names []string
	for i, name := range typeNames {
		if t.has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

// keyword returns the types as the value of a schema's type.
func (t typeSet) keyword() any {
	var names []any
	for _, name := range t.names() {
		names = append(names, name)
	}
	if len(names) == 1 {
		return names[0]
	}
	return names
}

// A shape is what has been seen at one place of a result. At the top, a string stands for prose.
type shape struct {
	types typeSet
	// samples counts the values other than null, in results that differ.
	samples int
	// always marks a field that was in every object.
	always bool
	// structured marks the top of results that came as structuredContent.
	structured bool

	fields map[string]*shape
	items  *shape
	// values stands for the members that are not fields, such as those of a map.
	values *shape

	// The rest is known only of results that were just seen, and is not stored.

	objects int // how many of the samples
	// mayLack holds the pinned fields that the tool's output schema declares, and does not require.
	mayLack map[string]bool
	// crowded means that there were too many names to tell which are missing.
	crowded bool
	// lapse is set for a field that was in every object up to some result, and in none since.
	lapse turn
	// retyping is set if the place had one type up to some result, and latest ever since.
	retyping turn
	latest   typeSet
}

// A turn divides results into those before a change and those since. The zero value means that there was none.
type turn struct{ before, since int }

// isMap reports whether the objects at the place have keys and no fields.
func (s *shape) isMap() bool { return s != nil && len(s.fields) == 0 && s.values != nil }

// isProse reports whether the results, of which s is the top, were never JSON.
func (s *shape) isProse() bool { return s.types == stringType }

// field returns a field's shape, or nil. s may be nil.
func (s *shape) field(name string) *shape {
	if s == nil {
		return nil
	}
	return s.fields[name]
}

// isRecord reports whether the objects have a field, such as an id, by which they are known.
func (s *shape) isRecord() bool {
	for name, field := range s.fields {
		if identifies(name) && field.types.has(stringType|numberType) || text.Fold(name) == "id" {
			return true
		}
	}
	return false
}

// wrapsList reports whether the objects hold a list, directly or within further wrappers.
func (s *shape) wrapsList() bool {
	for _, field := range s.fields {
		if field.types.has(arrayType) || !field.isRecord() && field.wrapsList() {
			return true
		}
	}
	return false
}

// optionalFields holds, by a field's name, the records that have been seen with and without it.
type optionalFields map[string][]*shape

// hasKindOf reports whether a name comes and goes in records that have all the fields of this one.
func (o optionalFields) hasKindOf(record *shape, name string) bool {
	return slices.ContainsFunc(o[name], func(other *shape) bool {
		return !slices.ContainsFunc(jsonv.Keys(record.fields), func(field string) bool { return other.fields[field] == nil })
	})
}

// addOptionalNames adds the names of the fields that records have been seen with and without. s may be nil.
func (s *shape) addOptionalNames(names optionalFields) {
	if s == nil {
		return
	}
	isRecord := s.isRecord()
	for name, field := range s.fields {
		if isRecord && !field.always && field.lapse == (turn{}) {
			names[name] = append(names[name], s)
		}
		field.addOptionalNames(names)
	}
	s.items.addOptionalNames(names)
	s.values.addOptionalNames(names)
}

// A pin holds the shapes of one subject's results.
type pin struct {
	all *shape
	// byCall holds the shapes of up to maxCalls of its calls, by the digests of their arguments.
	byCall map[string]*shape
}

// widened returns the pin that covers both.
func (p *pin) widened(other *pin) *pin {
	both := &pin{all: widen(p.all, other.all), byCall: map[string]*shape{}}
	maps.Copy(both.byCall, p.byCall)
	for _, digest := range jsonv.Keys(other.byCall) {
		if both.byCall[digest] != nil || len(both.byCall) < maxCalls {
			both.byCall[digest] = widen(both.byCall[digest], other.byCall[digest])
		}
	}
	return both
}

func (p *pin) equals(other *pin) bool {
	return p.all.equals(other.all) && maps.EqualFunc(p.byCall, other.byCall, (*shape).equals)
}

// widen returns the shape that covers both. Either may be nil.
//
// Counts are not added up: with no values kept, nothing shows that the samples differ.
// So pinning the same results again changes nothing.
func widen(a, b *shape) *shape {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	both := &shape{
		types:      a.types | b.types,
		samples:    max(a.samples, b.samples),
		always:     a.always && b.always,
		structured: a.structured || b.structured,
		fields:     map[string]*shape{},
		items:      widen(a.items, b.items),
		values:     widen(a.values, b.values),
	}
	addFields := func(from, other *shape) {
		for name, field := range from.fields {
			if both.fields[name] != nil {
				continue
			}
			widened := *widen(field, other.fields[name])
			if other.fields[name] == nil && other.types.has(objectType) {
				widened.always = false
			}
			both.fields[name] = &widened
		}
	}
	addFields(a, b)
	addFields(b, a)
	return both
}
