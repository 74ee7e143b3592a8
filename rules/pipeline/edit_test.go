package pipeline

import (
	"reflect"
	"slices"
)

// A site is a shape to edit, and for a model, one of its fields.
type site struct {
	*shape
	group *group
	field *field // nil unless the shape is a model
}

// An effect says what an edit does to the values of a shape.
type effect int

const (
	respells effect = iota
	narrows         // safe in one direction, and breaking in the other unless a sibling takes the values
	replaces        // breaking in both, with the same exception
	adds            // an optional field: safe
	removes         // a field
)

type edit struct {
	name   string
	effect effect
	suits  func(site) bool
	apply  func(site, dice)
}

const dropsBranch = "drop a branch"

var edits = []edit{
	{"respell", respells, func(site) bool { return true }, func(site, dice) {}},
	{
		"drop a value", narrows,
		func(s site) bool { return s.kind == enum && s.values[0] != "x" },
		func(s site, _ dice) { s.values = s.values[:len(s.values)-1] },
	},
	{
		"lower a limit", narrows,
		func(s site) bool {
			return s.spelled == "" && slices.Contains([]kind{text, integer, number, list}, s.kind)
		},
		func(s site, _ dice) { s.limit = 1 },
	},
	{
		"add a format or pattern", narrows,
		func(s site) bool { return s.kind == text && s.spelled == "" && s.limit == 0 },
		func(s site, d dice) { s.spelled = d.spelling() },
	},
	{
		"drop null", narrows,
		func(s site) bool { return s.nullable },
		func(s site, _ dice) { s.nullable = false },
	},
	{
		dropsBranch, narrows,
		func(s site) bool { return s.kind == union && len(s.parts) > 1 },
		func(s site, _ dice) { s.parts = s.parts[:len(s.parts)-1] },
	},
	{
		"require a field", narrows,
		func(s site) bool { return s.hasFreeField() && !s.field.required && !s.field.defaulted },
		func(s site, _ dice) { s.field.required = true },
	},
	{
		"change a type", replaces,
		func(s site) bool { return s.hasFreeField() && s.field.shape.kind != boolean },
		func(s site, _ dice) { s.field.shape = &shape{kind: boolean} },
	},
	{
		"add a field", adds,
		func(s site) bool { return s.kind == model },
		func(s site, _ dice) {
			s.group.fields = append(s.group.fields, &field{name: "fresh", shape: &shape{kind: text}})
		},
	},
	{
		"remove a field", removes,
		// A model without fields is a catch-all, and a warning by design.
		func(s site) bool { return s.hasFreeField() && len(s.group.fields) > 1 },
		func(s site, _ dice) {
			s.group.fields = slices.DeleteFunc(s.group.fields, func(f *field) bool { return f == s.field })
		},
	},
}

func (s site) hasFreeField() bool { return s.field != nil && !s.field.fixed }

func siteAt(s *shape, d dice) site {
	if s.kind != model {
		return site{shape: s}
	}
	g := pick(d, s.groups)
	return site{s, g, pick(d, g.fields)}
}

// A verdict is what the oracle expects of a run.
type verdict string

const (
	same   verdict = "respelling"
	safe   verdict = "safe edit"
	broken verdict = "break"
	// unsure is an edit whose lost values, as far as sampled, a sibling still takes whole.
	// It is also the loss of a result's optional field. Only the witnesses are checked.
	unsure verdict = "no expectation"
)

// A step is one tool before and after an edit.
type step struct {
	edit     edit
	output   bool
	old, new *shape
	want     verdict
	lost     any // a value that shows the break, if one was looked for
}

// plant draws a shape twice, and edits one copy at a random site.
func plant(seed uint64) step {
	d := newDice(seed, 2)
	originals := routesFrom(draw(seed))
	copies := routesFrom(draw(seed))
	for {
		e := pick(d, edits)
		for _, i := range d.Perm(len(copies)) {
			at := siteAt(copies[i].end(), d)
			if e.suits(at) {
				e.apply(at, d)
				return judged(e, at, originals[i], copies[i], d)
			}
		}
	}
}

// judged makes a step of an edit, and says what must come of it. The routes lead to its site.
func judged(e edit, at site, old, new route, d dice) step {
	s := step{edit: e, output: d.oneIn(2), want: safe}
	isUndone := e.effect == narrows && d.oneIn(3) != s.output
	if isUndone {
		old, new = new, old
	}
	s.old = old[0]
	s.new = new[0]
	switch {
	case e.effect == respells:
		s.want = same
	case e.effect == removes && old.hasEqualSibling():
		s.want = unsure // the same as adding a branch without the field
	case e.effect == removes && !s.output && new.hasEqualSibling():
		s.lookForLoss(old, reader{}, s.new, d) // the same as dropping the branch
	case e.name == dropsBranch && s.output && !isUndone && old.end().lastAddsToASibling():
		s.want = unsure // the same as removing its own fields
	case e.effect == removes && (!s.output || at.group.when == always && (at.field.required || at.field.defaulted)):
		s.want = broken // whatever the siblings keep
	case e.effect == adds, e.effect == narrows && isUndone != s.output:
	case s.output:
		// A new branch brings names that no reader knows. Any other result has those of an old branch.
		s.lookForLoss(new, reader{ignoresUnknown: e.name == dropsBranch}, s.old, d)
	default:
		s.lookForLoss(old, reader{}, s.new, d)
	}
	return s
}

// hasEqualSibling reports whether the route's last shape is written twice in some union.
func (r route) hasEqualSibling() bool {
	isCopy := func(s *shape) bool {
		return s != r.end() && s.kind == model && reflect.DeepEqual(s.groups, r.end().groups)
	}
	return slices.ContainsFunc(routesFrom(r[0]), func(to route) bool {
		return slices.Contains(to.end().parts, r.end()) && slices.ContainsFunc(to.end().parts, isCopy)
	})
}

// lastAddsToASibling reports whether the last branch of a union has all the names of another.
func (s *shape) lastAddsToASibling() bool {
	last := s.parts[len(s.parts)-1].names()
	return slices.ContainsFunc(s.parts[:len(s.parts)-1], func(sibling *shape) bool {
		isMissing := func(name string) bool { return !slices.Contains(last, name) }
		return sibling.names() != nil && !slices.ContainsFunc(sibling.names(), isMissing)
	})
}

// names returns those of a model's fields, or of a list's items.
func (s *shape) names() (names []string) {
	if s.kind == list {
		return s.parts[0].names()
	}
	for _, g := range s.groups {
		for _, f := range g.fields {
			names = append(names, f.name)
		}
	}
	return names
}

// lookForLoss samples values along the sender's route, until the receiver refuses one.
func (s *step) lookForLoss(sent route, r reader, receiver *shape, d dice) {
	const tries = 100
	s.want = unsure
	for range tries {
		value := sampler{dice: d, sendsDefaults: s.output}.along(sent)
		if r.takes(sent[0], value) && !r.takes(receiver, value) {
			s.want = broken
			s.lost = value
			return
		}
	}
}
