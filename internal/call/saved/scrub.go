package saved

import (
	"encoding/json"
	"strconv"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// The bounds on one stand-in.
const (
	maxTries = 2000
	maxBytes = 16 << 10
)

// A scrubber makes a call small and impersonal, one part at a time, and takes
// back any step that changes what a version says of it.
type scrubber struct {
	arguments fit.Value
	history   fit.History
	judgement string // of the call as recorded
	tries     int
}

// scrub returns a stand-in for recorded arguments, which it overwrites. It fails if
// only a recorded value will do.
func scrub(recorded fit.Value, history fit.History) (fit.Value, bool) {
	return scrubAround(nil, recorded, history)
}

// scrubAround is scrub for a call to a dispatcher, whose stand-in is to hold inner. That may be nil.
func scrubAround(inner *tool.Dispatched, recorded fit.Value, history fit.History) (fit.Value, bool) {
	judgement, err := recorded.Judgement(history)
	if err != nil {
		return fit.Value{}, false
	}
	s := &scrubber{arguments: recorded, history: history, judgement: judgement}
	object, ok := recorded.JSON.(map[string]any)
	if !ok || !s.object(object, history.For(object), true) {
		return fit.Value{}, false
	}
	if inner != nil {
		inner.PutIn(object)
	}
	// Once it is saved, no part of it is excused for having been masked.
	standIn := fit.Value{JSON: object}
	judgement, err = standIn.Judgement(history)
	return standIn, err == nil && judgement == s.judgement && len(jsonv.Compact(object)) <= maxBytes
}

// judgedAlike reports whether each version says of the arguments, as they now are,
// what it said of the recorded ones.
func (s *scrubber) judgedAlike() bool {
	s.tries++
	if s.tries > maxTries {
		return false
	}
	current := s.arguments
	if current.Hidden != nil { // a step may have moved or replaced a masked value
		current, _ = fit.Decode(jsonv.Compact(current.JSON), 0)
	}
	judgement, err := current.Judgement(s.history)
	return err == nil && judgement == s.judgement
}

// part scrubs v, and reports whether it could. put replaces v in the arguments.
func (s *scrubber) part(v any, place schema.Place, put func(any)) bool {
	here := place.For(v)
	switch v := v.(type) {
	case map[string]any:
		return s.object(v, here, false)
	case []any:
		items := s.shorten(v, here, put)
		for i, item := range items {
			if !s.part(item, here.Item(i), func(standIn any) { items[i] = standIn }) {
				return false
			}
		}
	case string:
		// What a schema spells out is no one's private data.
		return here.Lists(v) || s.replace(stringStandIns(v, here), put)
	case json.Number:
		return here.Lists(v) || s.replace(numberStandIns(v, here), put)
	}
	return true
}

// replace puts in the first candidate that is judged alike.
func (s *scrubber) replace(candidates []any, put func(any)) bool {
	for _, candidate := range candidates {
		put(candidate)
		if s.judgedAlike() {
			return true
		}
	}
	return false
}

// shorten keeps an item of each skeleton, and as few more as the judgement needs.
func (s *scrubber) shorten(items []any, here schema.Variant, put func(any)) []any {
	for perSkeleton := 1; perSkeleton < len(items); perSkeleton += 1 + perSkeleton/4 {
		var kept []any
		seen := map[fit.Skeleton]int{}
		for i, item := range items {
			skeleton := fit.SkeletonAt(item, here.Item(i))
			seen[skeleton]++
			if seen[skeleton] <= perSkeleton {
				kept = append(kept, item)
			}
		}
		put(kept)
		if s.judgedAlike() {
			return kept
		}
	}
	put(items)
	return items
}

// object scrubs each member. Of a map it keeps one member of each skeleton, or more if
// the judgement needs them, under made-up keys.
func (s *scrubber) object(object map[string]any, here schema.Variant, atTop bool) bool {
	keptSkeletons := map[fit.Skeleton]bool{}
	for i, name := range jsonv.Keys(object) {
		member := object[name]
		below := here.Member(name)
		if !fit.IsField(name, here, atTop) {
			delete(object, name)
			skeleton := fit.SkeletonAt(member, below)
			if keptSkeletons[skeleton] && s.judgedAlike() {
				continue
			}
			keptSkeletons[skeleton] = true
			keys := append([]any{"key" + strconv.Itoa(i+1)}, keyStandIns(name, here)...)
			key, ok := s.insert(object, member, keys)
			if !ok {
				return false
			}
			name = key
		}
		if _, isNumber := member.(json.Number); isNumber && IsSizeParameter(name) {
			continue
		}
		if !s.part(member, below, func(standIn any) { object[name] = standIn }) {
			return false
		}
	}
	return true
}

// insert adds member to object under the first free key that is judged alike.
func (s *scrubber) insert(object map[string]any, member any, keys []any) (string, bool) {
	for _, candidate := range keys {
		key, _ := candidate.(string)
		if _, taken := object[key]; taken {
			continue
		}
		object[key] = member
		if s.judgedAlike() {
			return key, true
		}
		delete(object, key)
	}
	return "", false
}

// IsSizeParameter reports whether a parameter says how much to fetch. Such a number
// is no one's private data, and a later bound on it should be noticed.
func IsSizeParameter(name string) bool {
	switch text.Fold(name) {
	case "limit", "count", "page", "perpage", "pagesize", "offset", "maxresults", "topk", "depth", "timeout":
		return true
	}
	return false
}
