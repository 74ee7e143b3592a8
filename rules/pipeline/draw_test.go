package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, options []T) T { return options[d.IntN(len(options))] }

// fieldNames are few, so that branches often share some.
var fieldNames = []string{"id", "alpha", "beta", "gamma", "url", "body", "size", "unit"}

// An author draws the types of one tool.
type author struct {
	dice
	finished []*shape // models that may be used again
	open     []*shape // models that are being drawn, outermost first
}

// draw returns equal shapes for equal seeds.
func draw(seed uint64) *shape {
	a := &author{dice: newDice(seed, 1)}
	return a.model(2 + a.IntN(2))
}

func (a *author) model(depth int) *shape {
	m := &shape{kind: model, closed: a.oneIn(3)}
	a.open = append(a.open, m)
	names := slices.Clone(fieldNames)
	a.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	own := a.group(always, names[:1+a.IntN(3)], depth)
	m.groups = []*group{own}
	switch a.IntN(10) {
	case 0: // then and else share a name
		mode := &shape{kind: enum, values: []string{"x", "y"}}
		own.fields = append(own.fields, &field{name: "mode", shape: mode, required: a.oneIn(2), fixed: true})
		m.groups = append(m.groups, a.group(inModeX, names[3:5], depth-1), a.group(notInModeX, names[4:6], depth-1))
	case 1:
		own.fields = append(own.fields, &field{name: "toggle", shape: &shape{kind: boolean}, fixed: true})
		m.groups = append(m.groups, a.group(withToggle, names[3:5], depth-1))
	}
	a.open = a.open[:len(a.open)-1]
	a.finished = append(a.finished, m)
	return m
}

func (a *author) group(when condition, names []string, depth int) *group {
	g := &group{when: when}
	for _, name := range names {
		f := &field{name: name, required: a.oneIn(3)}
		f.shape = a.shape(depth-1, !f.required)
		f.defaulted = !f.required && f.shape.kind <= enum && a.oneIn(4)
		g.fields = append(g.fields, f)
	}
	return g
}

// shape draws any type. Only one that can be left out may recur, or no value would end.
func (a *author) shape(depth int, mayRecur bool) *shape {
	if depth <= 0 && !a.oneIn(8) || a.oneIn(4) {
		return a.scalar()
	}
	if depth <= 0 {
		return a.usedAgain(mayRecur)
	}
	switch a.IntN(12) {
	case 0, 1:
		return a.model(depth)
	case 2: // an optional model
		return &shape{kind: union, nullable: true, parts: []*shape{a.model(depth)}}
	case 3, 4:
		return &shape{kind: list, nullable: a.oneIn(4), parts: []*shape{a.shape(depth, true)}}
	case 5:
		return &shape{kind: dictionary, parts: []*shape{a.shape(depth, true)}}
	case 6:
		return a.usedAgain(mayRecur)
	case 7, 8:
		return a.taggedUnion(depth)
	}
	if a.oneIn(6) {
		return a.filter()
	}
	return a.untaggedUnion(depth, mayRecur)
}

func (a *author) scalar() *shape {
	s := &shape{kind: pick(a.dice, []kind{text, text, integer, number, boolean, enum}), nullable: a.oneIn(5)}
	switch {
	case s.kind == enum:
		s.values = []string{"a", "b", "c"}[a.IntN(2):]
	case s.kind == text && a.oneIn(4):
		s.spelled = a.spelling()
	case s.kind != boolean && a.oneIn(4):
		s.limit = 10
	}
	return s
}

func (d dice) spelling() string { return pick(d, []string{"date", "uuid", pattern}) }

// usedAgain returns a model that stands elsewhere too, if there is one.
func (a *author) usedAgain(mayRecur bool) *shape {
	known := a.finished
	if mayRecur {
		known = slices.Concat(known, a.open)
	}
	if len(known) == 0 {
		return a.scalar()
	}
	return pick(a.dice, known)
}

// taggedUnion has a tag in each branch, or as serde does, each branch under a key of its own.
func (a *author) taggedUnion(depth int) *shape {
	u := &shape{kind: union, nullable: a.oneIn(6), exclusive: a.oneIn(2)}
	isKeyed := u.exclusive && a.oneIn(3)
	for i := range 2 + a.IntN(2) {
		branch := a.model(depth)
		name := fmt.Sprint("t", i)
		if !u.exclusive && a.oneIn(4) {
			name = "t0" // a shared tag
		}
		marker := &field{name: "kind", shape: &shape{kind: tag, values: []string{name}}, fixed: true}
		marker.required = u.exclusive || a.oneIn(2)
		if isKeyed {
			key := &field{name: name, shape: branch, required: true, fixed: true}
			branch = &shape{kind: model, closed: true, groups: []*group{{fields: []*field{key}}}}
		} else {
			branch.groups[0].fields = append(branch.groups[0].fields, marker)
		}
		u.parts = append(u.parts, branch)
	}
	return u
}

func (a *author) untaggedUnion(depth int, mayRecur bool) *shape {
	u := &shape{kind: union, nullable: a.oneIn(6), parts: []*shape{a.model(depth)}}
	for range 1 + a.IntN(2) {
		var branch *shape
		switch a.IntN(10) {
		case 0:
			branch = a.scalar()
		case 1:
			branch = &shape{kind: anything}
		case 2:
			branch = &shape{kind: list, parts: []*shape{a.model(depth)}}
		case 3:
			branch = a.usedAgain(mayRecur)
		case 4:
			branch = a.lookAlike(u.parts[0])
		default:
			branch = a.model(depth)
		}
		if !slices.Contains(u.parts, branch) {
			u.parts = append(u.parts, branch)
		}
	}
	return u
}

// lookAlike returns a model with the names of another's own fields, and mostly their types.
func (a *author) lookAlike(original *shape) *shape {
	own := &group{}
	for _, f := range original.groups[0].fields {
		copied := *f
		if !f.fixed && a.oneIn(3) {
			copied.shape = a.scalar()
		}
		own.fields = append(own.fields, &copied)
	}
	return &shape{kind: model, closed: original.closed, groups: []*group{own}}
}

// filter returns a union of a test and of operators such as And and Or, which each hold a list of that union.
func (a *author) filter() *shape {
	u := &shape{kind: union, parts: []*shape{a.model(1)}}
	haveOneName := a.oneIn(2)
	for _, name := range []string{"and", "or", "none"}[:2+a.IntN(2)] {
		if haveOneName {
			name = "filters"
		}
		operands := &field{name: name, shape: &shape{kind: list, parts: []*shape{u}}, required: a.oneIn(2)}
		own := a.group(always, fieldNames[:a.IntN(2)], 0)
		own.fields = append(own.fields, operands)
		u.parts = append(u.parts, &shape{kind: model, groups: []*group{own}})
	}
	return u
}
