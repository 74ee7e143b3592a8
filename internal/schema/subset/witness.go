package subset

import (
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Bounds on the work that goes into better witnesses.
const (
	maxPolished    = 50 // breaks of one schema
	maxPolishParts = 64 // members and items of one witness
)

// A polisher rewrites a witness so that it reads like a real value, and fails for its own break alone.
type polisher struct {
	*explainer
	own   *Break
	goal  term // holds for the values that show the break
	whole any  // the witness so far
	left  int  // parts that may still be visited
}

// polish improves the witness of a confirmed break where it can. It takes no steps from the proof.
func (e *explainer) polish(b *Break, goal term) {
	if e.task != wholeBreaks || len(e.breaks) > maxPolished {
		return
	}
	reserve := e.reserve
	defer func() { e.reserve = reserve }()
	p := polisher{explainer: e, own: b, goal: goal, whole: b.Witness}
	for _, pass := range []func(location){p.useExamples, p.addRequired} {
		e.reserve = baseSteps / 10
		p.left = maxPolishParts
		e.budgeted(func() outcome {
			p.visit(location{from: e.from.Top(), to: e.to.Top()}, pass)
			return outcome{}
		})
		if jsonv.Equal(p.whole, b.Witness) {
			continue
		}
		if better := e.confirm(*b, found(p.whole)); better.confirmed() {
			b.Witness = p.whole
		}
		p.whole = b.Witness
	}
}

// A location is a part of the witness, with its place on each side.
type location struct {
	steps    []any // names and indexes, from the whole value
	from, to schema.Place
}

// visit runs a pass on a part of the witness, and then on what that part holds.
func (p *polisher) visit(s location, pass func(location)) {
	p.left--
	if p.left < 0 {
		return
	}
	pass(s)
	value := partAt(p.whole, s.steps)
	from := s.from.For(value)
	to := s.to.For(value)
	switch value := value.(type) {
	case map[string]any:
		for _, name := range jsonv.Keys(value) {
			p.visit(location{append(slices.Clip(s.steps), name), from.Member(name), to.Member(name)}, pass)
		}
	case []any:
		for i := range min(len(value), maxPolishParts) {
			p.visit(location{append(slices.Clip(s.steps), i), from.DeclaredItem(i), to.DeclaredItem(i)}, pass)
		}
	}
}

// useExamples gives a part a value that the receiver takes too, unless the break needs the one that it has.
func (p *polisher) useExamples(s location) {
	if s.steps == nil {
		return
	}
	current := partAt(p.whole, s.steps)
	fits := p.all(p.receiver.every(s.to.Nodes)...)
	candidates := examplesAt(s.from, s.to)
	if !p.holds(fits, current) {
		if o := p.solve(p.sender(s.from, false), fits); o.found {
			candidates = append(candidates, o.value)
		}
	}
	for _, candidate := range candidates {
		changed := withPart(p.whole, s.steps, candidate)
		if p.holds(fits, candidate) && p.holds(p.goal, changed) {
			p.whole = changed
			return
		}
	}
}

// addRequired gives an object the members that the receiver requires, apart from the one that the break is about.
func (p *polisher) addRequired(s location) {
	object, isObject := partAt(p.whole, s.steps).(map[string]any)
	if !isObject {
		return
	}
	from := s.from.For(object)
	to := s.to.For(object)
	for _, n := range to.All() {
		if !slices.Contains(to.Nodes, n) && n != p.own.To {
			continue
		}
		for _, name := range n.Required {
			_, present := object[name]
			forbidden := from.Closed() && !from.Declares(name)
			if present || forbidden || name == p.own.Name || p.left <= 0 {
				continue
			}
			received := to.Member(name)
			received.Nodes = slices.Concat(received.Nodes, schema.Variant{Nodes: []*schema.Node{n}}.Member(name).Nodes)
			if o := p.valueFor(from.Member(name), received); o.found {
				p.left--
				p.whole = withPart(p.whole, append(slices.Clip(s.steps), name), o.value)
			}
		}
	}
}

// valueFor looks for a value that fits a place on both sides, among the examples first.
func (p *polisher) valueFor(from, to schema.Place) outcome {
	fits := p.all(p.exact.every(slices.Concat(from.Nodes, to.Nodes))...)
	for _, example := range examplesAt(from, to) {
		if p.holds(fits, example) {
			return found(example)
		}
	}
	return p.solve(fits)
}

// examplesAt returns the first example and the default of each place. Null shows nothing, and is left out.
func examplesAt(places ...schema.Place) []any {
	var values []any
	for _, at := range places {
		v := at.Merged()
		if examples := jsonv.At[[]any](v.Keyword("examples")); len(examples) > 0 {
			values = append(values, examples[0])
		}
		values = append(values, v.Keyword("example"), v.Keyword("default"))
	}
	return slices.DeleteFunc(values, func(v any) bool { return v == nil })
}

func partAt(v any, steps []any) any {
	for _, step := range steps {
		if name, isName := step.(string); isName {
			v = v.(map[string]any)[name]
		} else {
			v = v.([]any)[step.(int)]
		}
	}
	return v
}

// withPart returns v with one part set. It copies what it changes, since values share parts.
func withPart(v any, steps []any, part any) any {
	if len(steps) == 0 {
		return part
	}
	if name, isName := steps[0].(string); isName {
		object := maps.Clone(v.(map[string]any))
		object[name] = withPart(object[name], steps[1:], part)
		return object
	}
	items := slices.Clone(v.([]any))
	i := steps[0].(int)
	items[i] = withPart(items[i], steps[1:], part)
	return items
}
