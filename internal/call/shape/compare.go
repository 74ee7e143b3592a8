package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// The rules that shapes share with declared output schemas.
var (
	ruleLost    = rules.OutputRequiredLost.ID
	ruleRetyped = rules.OutputWidened.ID
	ruleAdded   = rules.OutputFieldAdded.ID
)

const (
	// ampleCalls is how many different calls must have had a field before it is taken for the server's own.
	ampleCalls = 5
	// ampleSamples is how many samples must then lack it.
	ampleSamples = 3
	// leastSince is how many results must follow a change that comes part of the way through a trace.
	leastSince = 2
)

// A change is a finding about one subject's results.
type change struct {
	rules.Finding
	// mayBeOptional marks a missing field that nothing has taken the place of.
	mayBeOptional bool
}

func (c change) isLoss() bool { return c.Rule != ruleAdded }

func (c change) isBreaking() bool { return c.isLoss() && !c.Doubtful }

// A comparison holds new results to old ones. Other data accounts for nulls, empty lists,
// optional fields, a map's keys and further kinds in a list, so those are no change.
type comparison struct {
	subject Subject
	// sameCall is set if both sides answer the same arguments. Otherwise what differs may be the user's own data.
	sameCall bool
	// calls counts the different calls that the old side rests on; 0 if that is unknown.
	calls   int
	inOrder bool // as in Samples
	// optional holds the names that records of this server have been seen with and without.
	optional optionalFields

	changes []change
}

// A pair is one place of both shapes.
type pair struct {
	old, new *shape
	path     schema.Path
	// inData is set within a list's items, a map's values or a record.
	inData bool
}

func (p pair) isTop() bool { return p.path == schema.Output }

// isEnvelope reports whether the place is an object that wraps a list, and so is the server's whatever the list holds.
func (p pair) isEnvelope() bool { return !p.inData && !p.old.isRecord() && p.old.wrapsList() }

// compare returns the changes from one shape to another. The old one must have guided the new one's settling.
func (c comparison) compare(old, new *shape) []change {
	if !old.isProse() { // which promises nothing
		c.comparePlace(pair{old: old, new: new, path: schema.Output}, true)
	}
	return c.changes
}

// comparePlace compares one place. isServers says that its type is the server's choice.
func (c *comparison) comparePlace(p pair, isServers bool) {
	if p.old == nil || p.new == nil || p.old.types.withoutNull() == 0 || p.new.types.withoutNull() == 0 {
		return
	}
	if c.compareTypes(p, isServers) {
		return
	}
	shared := p.old.types & p.new.types
	if shared.has(arrayType) {
		c.comparePlace(pair{p.old.items, p.new.items, p.path.Items(), true}, false)
	}
	switch {
	case !shared.has(objectType):
	case p.old.isMap() && p.new.isMap():
		c.comparePlace(pair{p.old.values, p.new.values, p.path.OtherMembers(), true}, false)
	default:
		c.compareFields(p)
	}
}

// compareTypes reports whether a place has none of its old types any more, and notes that.
func (c *comparison) compareTypes(p pair, isServers bool) bool {
	was := p.old.types.withoutNull()
	if p.isTop() {
		was &^= stringType
	}
	now := p.new.types.withoutNull()
	since := p.new.samples
	evidence := restsOn(p.old.samples, since)
	if turn := p.new.retyping; c.inOrder && turn.since >= leastSince && was.has(now) {
		now = p.new.latest
		since = turn.since
		evidence = turn.evidence(p.old)
	}
	if was.has(now) || p.old.types.isMixed() && !p.isTop() {
		return false
	}
	if p.isTop() && now == stringType {
		evidence += "; it was JSON, and is now prose"
	}
	message := fmt.Sprintf("%s: type %s → %s", p.path.Subject(), was, now)
	key := func(types typeSet) string { return `["` + strings.Join(types.names(), `","`) + `"]` }
	found := c.newChange(ruleRetyped, p.path, message, evidence, "type", key(was), key(now))
	wasSeen := p.old.types.has(now) // as prose, at the top
	found.Doubtful = wasSeen || !isServers && !c.isSure(p.old, since)
	c.add(found)
	return true
}

// isSure reports whether the old and the new samples of a place cannot differ by the user's data alone.
func (c *comparison) isSure(old *shape, since int) bool {
	isAmple := old.samples >= ampleCalls && since >= ampleSamples
	return c.sameCall || isAmple && (c.calls == 0 || c.calls >= ampleCalls)
}

func (c *comparison) compareFields(p pair) {
	// A shape that does not know its calls may be of this very one, so its top-level fields are held.
	isServers := p.isEnvelope() || c.calls == 0 && p.isTop()
	successors := map[string]bool{}
	for _, name := range jsonv.Keys(p.old.fields) {
		successor, isLost := c.compareField(p, name, isServers)
		successors[successor] = true
		if !isLost {
			inData := p.inData || p.old.isRecord()
			c.comparePlace(pair{p.old.fields[name], p.new.fields[name], p.path.Property(name), inData}, isServers)
		}
	}
	for _, name := range p.gained() {
		if path := p.path.Property(name); !successors[name] {
			evidence := "rests on " + text.Count(max(p.new.fields[name].samples, 1), "sample")
			c.add(c.newChange(ruleAdded, path, path.Subject()+" added", evidence))
		}
	}
}

// compareField notes the loss of a field that every old sample had. successor is its likely new name, or "".
func (c *comparison) compareField(object pair, name string, isServers bool) (successor string, isLost bool) {
	old := object.old.fields[name]
	new := object.new.fields[name]
	since := object.new.objects
	evidence := restsOn(max(old.samples, 1), since)
	switch {
	case !old.always:
		return "", false
	case new == nil && !object.new.crowded:
	case new != nil && c.inOrder && new.lapse.since >= leastSince:
		since = new.lapse.since
		evidence = new.lapse.evidence(old)
	default:
		return "", false
	}
	successor, whereabouts := object.successor(name)
	if namesOccasional(name) && successor == "" && whereabouts == "" {
		return "", false
	}
	path := object.path.Property(name)
	message := path.Subject() + " removed"
	if successor != "" {
		message += fmt.Sprintf("; probably renamed to %q", successor)
	}
	found := c.newChange(ruleLost, path, message, evidence+whereabouts)
	found.mayBeOptional = successor == "" && whereabouts == "" && !object.gains(old.types)
	comesAndGoes := c.optional[name] != nil && object.old.isRecord() && !identifies(name) && found.mayBeOptional
	isAmple := old.samples >= ampleCalls && since >= ampleCalls
	switch {
	case object.new.mayLack[name] && !isAmple:
		found.Doubtful = true
		found.Detail += "; the output schema makes it optional"
	case comesAndGoes && c.optional.hasKindOf(object.old, name) && !isAmple:
		return "", false
	case comesAndGoes && !isAmple:
		found.Doubtful = true
	case c.calls > 1 && object.isTop() && object.losesEveryField():
	default:
		found.Doubtful = !isServers && !c.isSure(old, since)
	}
	c.add(found)
	return successor, true
}

// gained returns the names of the object's new fields.
func (p pair) gained() []string {
	return slices.DeleteFunc(jsonv.Keys(p.new.fields), func(name string) bool { return p.old.fields[name] != nil })
}

// gains reports whether there is a new field of one of the types.
func (p pair) gains(types typeSet) bool {
	return slices.ContainsFunc(p.gained(), func(name string) bool { return p.new.fields[name].types.has(types) })
}

func (p pair) losesEveryField() bool { return len(p.gained()) == len(p.new.fields) }

// successor finds a missing field under a like name, or else says that it is a level further in or out.
func (p pair) successor(name string) (newName, whereabouts string) {
	lost := p.old.fields[name]
	for _, added := range p.gained() {
		field := p.new.fields[added]
		switch {
		case text.Fold(added) == text.Fold(name):
			return added, ""
		case field.field(name) != nil && !identifies(name):
			return "", "; it is now inside " + added
		case lost.field(added) != nil && !identifies(added):
			return "", "; what it held is now a level further out"
		case field.types.has(lost.types) && (text.HasWord(added, name) || text.HasWord(name, added)):
			return added, ""
		}
	}
	return "", ""
}

func restsOn(before, now int) string {
	return fmt.Sprintf("rests on %s before and %d now", text.Count(before, "sample"), now)
}

func (t turn) evidence(old *shape) string {
	return fmt.Sprintf("rests on %s before and the last %d", text.Count(max(old.samples, t.before), "sample"), t.since)
}

// newChange returns a change to the subject. Its id holds that of the same change to a declared schema.
func (c *comparison) newChange(ruleID string, path schema.Path, message, evidence string, values ...string) change {
	rule, _ := rules.Lookup(ruleID)
	s := c.subject
	if s.With != "" {
		message = "with " + s.With + ": " + message
	}
	if s.Action != "" {
		message = s.Action + ": " + message
	}
	declared := rule.Finding("tool", string(path), "", values...)
	f := rule.Finding(s.Tool, string(path), message, "shape", s.Action, s.With, declared.ID)
	f.Detail = evidence
	return change{Finding: f}
}

func (c *comparison) add(found change) {
	if found.Doubtful {
		found.Detail += "; it may be other data"
	}
	c.changes = append(c.changes, found)
}

// distinct keeps one change with each id, the surest, and puts the breaks first.
func distinct(changes []change) []change {
	rank := func(c change) int { return slices.Index([]bool{c.isBreaking(), c.isLoss(), true}, true) }
	slices.SortStableFunc(changes, func(a, b change) int { return rank(a) - rank(b) })
	seen := map[string]bool{}
	return slices.DeleteFunc(changes, func(c change) bool {
		isRepeat := seen[c.ID]
		seen[c.ID] = true
		return isRepeat
	})
}

// String words the types, as in "number or string".
func (t typeSet) String() string { return strings.Join(t.names(), " or ") }
