package shape

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/call/fit"
)

// The bounds on what is remembered, whatever the number of results.
const (
	maxDepth = 100 // so that a shape, which takes two levels for each, can be read back
	// maxNames is the most members of an object that are told apart.
	maxNames = 300
	// maxNested is the most of those that are objects or lists, each of which has places of its own.
	maxNested = 60
	// maxPlaces bounds the tallies of all subjects together.
	maxPlaces = 100_000
)

// A tally counts what has been at one place of the results. Its names may be private.
type tally struct {
	types   typeSet
	present int // values, in results that differ
	nulls   int
	objects int

	named  map[string]*tally
	nested int // how many of those began as objects or lists
	// keyed stands for the members whose names are evidently no fields.
	keyed *tally
	items *tally
	// crowded is set once a member that might be a field has found no room in named.
	crowded bool

	course
}

// A course follows a place through the results in their order, repeats included.
type course struct {
	lastResult int // the number of the last result that had a value other than null here
	results    int // how many had one

	lastType     typeSet
	typeChanges  int
	beforeChange int // results, at the last change of type

	// When a field was last seen, its object's place had counted so many objects and results.
	ownerObjects, ownerResults int
}

// A counter adds results to tallies.
type counter struct {
	result    int // the number of the current one, from 1
	weight    int // 0 for a result that was seen before, and else 1
	places    int // tallies made
	isTooDeep bool
}

// count adds a value to its place's tally, which is nil if there was no room for one.
func (c *counter) count(t *tally, v any, depth int) {
	if t == nil {
		return
	}
	now := typeOf(v)
	t.types |= now
	t.present += c.weight
	if now == nullType {
		t.nulls += c.weight
		return
	}
	t.follow(now, c.result)
	if depth == maxDepth {
		c.isTooDeep = true
		return
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			c.count(c.ensure(&t.items), item, depth+1)
		}
	case map[string]any:
		t.objects += c.weight
		for name, member := range v {
			c.count(c.memberOf(t, name, member), member, depth+1)
		}
	}
}

func (h *course) follow(now typeSet, result int) {
	if h.lastResult != result {
		h.lastResult = result
		h.results++
	}
	if h.lastType != now && h.lastType != 0 {
		h.typeChanges++
		h.beforeChange = h.results - 1
	}
	h.lastType = now
}

// memberOf returns the tally for a member of an object that owner has just counted.
func (c *counter) memberOf(owner *tally, name string, value any) *tally {
	member := owner.named[name]
	if member == nil {
		member = c.addMember(owner, name, typeOf(value).has(objectType|arrayType))
	}
	if member == nil {
		return c.ensure(&owner.keyed)
	}
	member.ownerObjects = owner.objects
	member.ownerResults = owner.results
	return member
}

// addMember makes a tally for a new name, or returns nil if that is no field's or there is no room.
func (c *counter) addMember(owner *tally, name string, isNested bool) *tally {
	if !fit.LooksLikeField(name) {
		return nil
	}
	if len(owner.named) == maxNames || isNested && owner.nested == maxNested || c.isFull() {
		owner.crowded = true
		return nil
	}
	if owner.named == nil {
		owner.named = map[string]*tally{}
	}
	if isNested {
		owner.nested++
	}
	c.places++
	member := &tally{}
	owner.named[strings.Clone(name)] = member
	return member
}

// ensure returns the tally in a slot, and makes it if there is none and there is room.
func (c *counter) ensure(slot **tally) *tally {
	if *slot == nil && !c.isFull() {
		c.places++
		*slot = &tally{}
	}
	return *slot
}

func (c *counter) isFull() bool { return c.places >= maxPlaces }

// lapseIn returns the turn after which a field, until then in each of owner's objects, was in none.
func (t *tally) lapseIn(owner *tally) turn {
	since := owner.results - t.ownerResults
	if t.present != t.ownerObjects || t.ownerResults == 0 || since <= 0 {
		return turn{}
	}
	return turn{before: t.ownerResults, since: since}
}

// retyping returns the turn at which the place's type changed, if it did so once and between results.
func (t *tally) retyping() turn {
	if t.typeChanges != 1 || t.beforeChange == 0 {
		return turn{}
	}
	return turn{before: t.beforeChange, since: t.results - t.beforeChange}
}

// pool returns one tally for several places, some of which may be nil. It has no course unless there is only one.
func pool(tallies []*tally) *tally {
	var all, only *tally
	var keyed, items []*tally
	named := map[string][]*tally{}
	for _, t := range tallies {
		if t == nil {
			continue
		}
		only = nil
		if all == nil {
			all = &tally{named: map[string]*tally{}}
			only = t
		}
		all.types |= t.types
		all.present += t.present
		all.nulls += t.nulls
		all.objects += t.objects
		all.crowded = all.crowded || t.crowded
		keyed = append(keyed, t.keyed)
		items = append(items, t.items)
		for name, member := range t.named {
			named[name] = append(named[name], member)
		}
	}
	if all == nil || only != nil {
		return only
	}
	all.keyed = pool(keyed)
	all.items = pool(items)
	for name, members := range named {
		member := *pool(members)
		member.course = course{}
		all.named[name] = &member
	}
	return all
}
