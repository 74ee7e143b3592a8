package smoke

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

// This file asks whether a server keeps its own schema: a call that has worked is varied
// with values that the schema allows.

const (
	checkEdges = "edges"
	// maxEdgeCalls bounds the calls that one tool gets for this.
	maxEdgeCalls = 30
)

// An edge is a valid call that differs from one that worked in a single parameter.
type edge struct {
	param string
	value any
	omits bool
}

func (e edge) applyTo(args map[string]any) map[string]any {
	args = with(args, e.param, e.value)
	if e.omits {
		delete(args, e.param)
	}
	return args
}

// tryEdges varies the reads that passed. It comes last, and takes at most half of the time that is left.
func (r *runner) tryEdges() {
	r.asksForMost = true
	reserve := r.timeLeft / 2
	sent := map[string]int{} // by tool
	for _, p := range r.passedReads {
		if edges := p.edges(); edges != nil {
			p.checkEdges(edges, sent, reserve)
		}
	}
}

func (p *probe) checkEdges(edges []edge, sent map[string]int, reserve time.Duration) {
	name := p.action.Tool.Name
	tried := 0
	var refused []string
	for _, e := range edges {
		isLimited := slices.ContainsFunc(p.outcome.RateLimits, func(limit rateLimit) bool { return limit.GaveUp })
		if sent[name] >= maxEdgeCalls || p.timeLeft < reserve || isLimited || p.whyStopped() != "" {
			break
		}
		tried++
		if slices.Contains(refused, e.param) {
			continue
		}
		before := p.pending.Calls
		j := p.checkEdge(e)
		sent[name] += p.pending.Calls - before
		if j.made() {
			refused = append(refused, e.param)
			p.noteCheck(checkEdges+" "+e.param, j)
		}
	}
	switch {
	case refused != nil:
	case tried == 0:
		p.noteCheck(checkEdges, skip("run again with a longer --timeout", "no time or calls were left for it"))
	default:
		p.noteCheck(checkEdges, pass("%d of %s tried, and none refused", tried, text.Count(len(edges), "valid edge")))
	}
}

// edges returns the valid variations of the probe's call, one of each parameter before a second of any.
func (p *probe) edges() []edge {
	var byParam [][]edge
	for _, param := range p.action.Tool.Params() {
		byParam = append(byParam, slices.DeleteFunc(p.edgesOf(param), func(e edge) bool {
			args := e.applyTo(p.args)
			return jsonv.Equal(args, p.args) || !p.action.Tool.Accepts(args) || !p.staysARead(param, e)
		}))
	}
	var all []edge
	for round := range maxEdgeCalls {
		for _, edges := range byParam {
			all = append(all, edges[min(round, len(edges)):min(round+1, len(edges))]...)
		}
	}
	return all
}

func (p *probe) edgesOf(param call.Param) []edge {
	values := edgeValues(param)
	// A member of an object is varied like a parameter. It may choose an operation, so the tool must say that it only reads.
	if p.action.Tool.Live.Claims(tool.ReadOnly) {
		for _, name := range param.Declared() {
			for _, value := range edgeValues(call.Param{Name: name, Variant: param.Property(name).Merged()}) {
				values = append(values, with(jsonv.At[map[string]any](p.args, param.Name), name, value))
			}
		}
	}
	edges := []edge{{param: param.Name, omits: true}}
	for _, value := range jsonv.Unique(values) {
		edges = append(edges, edge{param: param.Name, value: value})
	}
	return edges
}

// edgeValues returns a parameter's enum values, its bounds, and null if that is allowed.
func edgeValues(param call.Param) []any {
	values := slices.Clone(param.Listed())
	for _, value := range param.Item(0).Merged().Listed() {
		values = append(values, []any{value})
	}
	// How far a list goes is the data's doing.
	isPosition := vocab.Page.Has(param.Name) || vocab.Offset.Has(param.Name)
	for _, bound := range []struct {
		keyword string
		inward  int
	}{{"minimum", 0}, {"exclusiveMinimum", 1}, {"maximum", 0}, {"exclusiveMaximum", -1}} {
		written, _ := param.Keyword(bound.keyword).(json.Number)
		n, isWhole := wholeNumber(written)
		switch {
		case picksRecord(param.Name) || isPosition && n > 1:
		case isWhole:
			values = append(values, number(n+bound.inward))
		case bound.inward == 0 && strings.Contains(string(written), "."):
			values = append(values, written)
		}
	}
	const longestText = 2000
	for _, keyword := range []string{"minLength", "maxLength"} {
		// Only a search takes any text.
		if n, _ := wholeNumber(param.Keyword(keyword)); searchNames.Has(param.Name) && n > 0 && n <= longestText {
			values = append(values, strings.Repeat("a", n))
		}
	}
	if param.NamesType("null") {
		values = append(values, nil)
	}
	return values
}

// staysARead reports whether an edge is as safe as the call that it varies. Unless the server says that
// the tool only reads, that rests on the user's word for the call, which may hang on a mode or a dry_run.
func (p *probe) staysARead(param call.Param, e edge) bool {
	t := p.action.Tool
	a := p.gate.Action(t.Name, e.applyTo(p.args))
	if !a.Repeatable() || a.Name != p.action.Name {
		return false
	}
	if t.Live.Claims(tool.ReadOnly) {
		return !vocab.Removes(asText(e.value))
	}
	mayChoose := t.Input.Top().Merged().MayRequire(param.Name) || text.HasWord(param.Name, operationWords...)
	isSwitch := param.NamesType("boolean") || e.omits && param.Choices() != nil
	return !mayChoose && !isSwitch && vocab.EffectOf(asText(e.value)) != vocab.Writes
}

// checkEdge makes a judgement only if the server refuses the edge as invalid, or crashes on it.
func (p *probe) checkEdge(e edge) judgement {
	args := e.applyTo(p.args)
	reply := withErrorFlag(p.send(p.action, args))
	if !e.isRefusedBy(reply) {
		return judgement{}
	}
	// An optional argument is left out if the answer stays the same without it.
	for _, name := range freeNames(p.action, args) {
		smaller := maps.Clone(args)
		delete(smaller, name)
		param := p.action.Tool.Param(name)
		if name == e.param || !p.action.Tool.Accepts(smaller) || !p.staysARead(param, edge{param: name, omits: true}) {
			continue
		}
		if withErrorFlag(p.send(p.action, smaller)).Text == reply.Text {
			args = smaller
		}
	}
	p.pending.args = args
	what := e.param + ": " + p.show(e.value)
	if e.omits {
		what = "a call without " + e.param
	}
	j := fail(rules.SmokeSchemaNotKept, layerServer, "%s fits the schema, and is refused: %s; the smallest call is %s",
		what, p.quote(reply.Text), text.Clip(p.show(args), 200))
	// Some calls need one of several arguments, or a further one, which few schemas can say.
	namesOther := slices.ContainsFunc(p.action.Tool.Params(), func(other call.Param) bool {
		_, isGiven := args[other.Name]
		return other.Name != e.param && !isGiven && mentions(reply.Text, other.Name)
	})
	j.isDoubtful = namesOther || e.omits && p.action.Value != ""
	return j.withNext("have the handler take it, or take it out of the schema")
}

func (e edge) isRefusedBy(reply call.Reply) bool {
	return reply.Fault.Is(fault.Invalid, fault.Crashed, fault.Closed) && !reply.TooLarge ||
		reply.Fault == fault.Other && e.isNamedIn(reply)
}

// isNamedIn reports whether an error is evidently about the edge.
func (e edge) isNamedIn(reply call.Reply) bool {
	return mentions(reply.Text, e.param) || !e.omits && mentions(reply.Text, asText(e.value))
}
