package shape

import (
	"fmt"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
)

// agreed is how many results must be alike before another shape is a change.
const agreed = 2

// A Watch names the very result at which a tool's answers change, where Samples judge a run as a whole.
// It needs no pin, and its memory is bounded. The zero value is ready for use.
type Watch struct {
	byCall  map[uint64]*watched
	counter counter
	// counted says how often each outline has been counted under each key, by a hash of the two.
	counted map[uint64]int
	outline []byte // of the latest result; it is kept for its room
}

// maxCounted bounds Watch.counted, which only saves work.
const maxCounted = 20_000

type watched struct {
	top tally
	// departed is set once a result of another shape has come, and varies once the first shape has come back.
	departed, varies bool
}

// Observe says how a result, which is valid JSON, departs from the earlier ones under the same key, or is "".
func (w *Watch) Observe(key uint64, result string) string {
	var err error
	if w.outline, err = jsonv.AppendOutline(w.outline[:0], result); err != nil || result == "null" {
		return ""
	}
	of := w.watched(key)
	if of == nil || of.varies {
		return ""
	}
	// Once an outline has been agreed on, it can neither depart from the tally nor add to it.
	id := jsonv.Mix(key, jsonv.HashBytes(w.outline))
	if w.counted[id] == agreed {
		of.varies = of.departed
		return ""
	}
	outline, _ := jsonv.Decode(w.outline)
	change := of.top.departure(outline)
	switch {
	case change != nil:
		of.departed = true
		return change("result")
	case of.departed:
		of.varies = true
	default:
		w.count(of, id, outline)
	}
	return ""
}

func (w *Watch) count(of *watched, id uint64, outline any) {
	w.counter.result++
	w.counter.count(&of.top, outline, 0)
	if len(w.counted) == maxCounted {
		clear(w.counted)
	}
	w.counted[id]++
}

// watched returns what is known under a key, or nil if there is no room for a new one.
func (w *Watch) watched(key uint64) *watched {
	if w.byCall == nil {
		w.byCall = map[uint64]*watched{}
		w.counted = map[uint64]int{}
		w.counter.weight = 1
	}
	of := w.byCall[key]
	if of == nil && !w.counter.isFull() {
		w.counter.places++
		of = &watched{}
		w.byCall[key] = of
	}
	return of
}

// A departure words a change, given the name of the place that was examined. Few results have
// one, so no name is put together until then.
type departure func(place string) string

// at returns the departure as it is seen from one step further out. d may be nil.
func (d departure) at(step string) departure {
	if d == nil {
		return nil
	}
	return func(place string) string { return d(place + step) }
}

// departure returns how v departs from what has been at the place, or nil. Of a list, the first item counts.
func (t *tally) departure(v any) departure {
	now := typeOf(v)
	if t == nil || t.results < agreed || t.types.isMixed() || now == nullType {
		return nil
	}
	if was := t.types.withoutNull(); now != was {
		return func(place string) string {
			return fmt.Sprintf("%s was %s and is now %s", place, nouns[was], nouns[now])
		}
	}
	switch v := v.(type) {
	case []any:
		if len(v) > 0 {
			return t.items.departure(v[0]).at("[]")
		}
	case map[string]any:
		return t.objectDeparture(v)
	}
	return nil
}

var nouns = map[typeSet]string{
	arrayType:   "an array",
	booleanType: "a boolean",
	numberType:  "a number",
	objectType:  "an object",
	stringType:  "a string",
}

// objectDeparture looks for a member of another type, or one that was always there
// and has given way to a new one. Members come and go in ordinary results, so
// neither a new one nor a missing one alone is a change.
func (t *tally) objectDeparture(object map[string]any) departure {
	var added string
	for _, name := range jsonv.Keys(object) {
		if t.named[name] == nil && fit.LooksLikeField(name) {
			added = name
		} else if change := t.named[name].departure(object[name]); change != nil {
			return change.at("." + name)
		}
	}
	if added == "" {
		return nil
	}
	for _, name := range jsonv.Keys(t.named) {
		member := t.named[name]
		if _, isThere := object[name]; !isThere && member.present-member.nulls == t.objects {
			return func(place string) string {
				return fmt.Sprintf("%s.%s is gone, and %[1]s.%[3]s is new", place, name, added)
			}
		}
	}
	return nil
}
