package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/rules"
)

const giveCase = "give a case with real arguments"

// A probe tests one action with one set of arguments. It makes the plain call and,
// if that passes and the action is a safe read, variations of it.
type probe struct {
	*runner
	action call.Action
	args   map[string]any
	// given is the user's case, if byUser. Otherwise the arguments are made up,
	// and guessed names those whose values the server may not know.
	given   config.Case
	byUser  bool
	guessed []string
	// lookedUp is set if the guessed values came from earlier results.
	lookedUp bool
	// missedLookup is the reply to the likeliest of those values, if none of them worked.
	missedLookup *call.Reply
	suffix       string // of its checks' names, to tell an action's cases apart

	plain   call.Reply // to args as they are
	listing listing    // where that reply keeps its items
}

// noteCheck records a step of the probe, if the check had something to say.
func (p *probe) noteCheck(check string, j judgement) {
	if j.made() {
		p.note(p.action, check+p.suffix, j)
	}
}

// resolve returns the action that a case or step calls, and its arguments. It makes
// a judgement only if there is no such action.
func (r *runner) resolve(c config.Call) (call.Action, map[string]any, judgement) {
	args := c.Arguments
	if args == nil {
		args = map[string]any{}
	}
	if r.gate.Lists(c.Call) {
		return r.gate.Action(c.Call, args), args, judgement{}
	}
	if a, ok := r.gate.Named(c.Call); ok {
		return a, with(args, a.Tool.Selector, a.Value), judgement{}
	}
	missing := call.Action{Name: c.Call}
	if slices.ContainsFunc(r.pinned.Tools, func(t contract.Item) bool { return t.Name == c.Call }) {
		return missing, nil, fail(rules.SmokeCallFailed, layerUpstream,
			"%q is in the pin, and no longer on the server", c.Call)
	}
	return missing, nil, planInvalid("the server has no action %q, only %s", c.Call, text.List(r.gate.ToolNames(), 10))
}

// casesByAction returns the user's cases, and reports those that cannot be sent.
func (r *runner) casesByAction() map[string][]config.Case {
	byAction := map[string][]config.Case{}
	for i, c := range r.block.Cases {
		a, template, j := r.resolve(c.Call)
		c.Arguments = fillArguments(template, r.fixtureValues())
		if !j.made() {
			j = judgeArguments(a.Tool, c.Arguments)
		}
		if _, listed := r.gate.Named(a.Name); !listed && !j.made() {
			j = planInvalid("the case needs its %s: %s", a.Tool.Selector, text.List(a.Tool.Values, 10))
		}
		if j.made() {
			r.note(a, fmt.Sprintf("case %d", i+1), j)
			continue
		}
		byAction[a.Name] = append(byAction[a.Name], c)
	}
	return byAction
}

// exercise probes an action with each of its cases or, if it has none, with made-up arguments.
func (r *runner) exercise(a call.Action, cases []config.Case) {
	if cases == nil {
		r.exerciseMadeUp(a)
	}
	for i, c := range cases {
		p := &probe{runner: r, action: a, args: c.Arguments, given: c, byUser: true}
		if i > 0 {
			p.suffix = fmt.Sprintf(" (case %d)", i+1)
		}
		p.runChecks()
	}
}

func (r *runner) exerciseMadeUp(a call.Action) {
	p := &probe{runner: r, action: a}
	var ok bool
	if a.Read {
		p.args, p.guessed, ok = readArguments(a)
	} else {
		p.args, ok = writeArguments(a, r.fixture)
		p.guessed = jsonv.Keys(p.args)
	}
	switch {
	case !a.Read && r.gate.AllowedByToolOnly(a):
		p.noteCheck(checkCall, skip("write a scenario, or allow "+a.Name, "--allow names only its tool"))
	case ok:
		p.runChecks()
	case a.Read:
		p.noteCheck(checkCall, skip(giveCase, "no arguments could be made up for its schema"))
	default:
		p.noteCheck(checkCall, skip("write a scenario", "no arguments could be made up that are sure to miss real records"))
	}
}

func (p *probe) runChecks() {
	if p.options.DryRun {
		p.plan(p.action, "", p.args, false)
	}
	p.plain = p.sendPlain()
	j := p.withMissedLookup(p.judgePlain())
	if !p.action.Read {
		j = p.judgeLoneWrite(j)
	}
	p.noteCheck(checkCall, j)
	if j.status != passed || !p.action.Repeatable() || p.plain.Disguised {
		return
	}
	p.plainPassed[p.action.Name] = true
	p.leads = append(p.leads, p.findLeads()...)
	p.listing = findListing(p.plain.Data(), p.given.Paging.Items)
	p.noteCheck("paging", p.checkPaging())
	p.checkFilters()
	p.noteCheck("bad id", p.checkBadID())
	p.noteCheck("bad enum", p.checkBadEnum())
	p.noteCheck("bad page size", p.checkBadPageSize())
}

// listsNothing reports whether the probe is of one of a tool's several actions, and that one
// returns no list. The tool's paging and filter parameters then belong to another of them.
func (p *probe) listsNothing() bool { return p.action.Value != "" && !p.listing.found }

// softenIfShared makes it inconclusive that a parameter is ignored, where a tool's
// actions share their parameters and this one may have no use for it.
func (p *probe) softenIfShared(param call.Param, j judgement) judgement {
	ignored := j.raises(rules.SmokeFalseSuccess, rules.SmokeFilterIgnored, rules.SmokePagingBroken)
	if !ignored || p.action.Value == "" || p.given.Paging != (config.Paging{}) || evidentlyUses(p.action.Value, param) {
		return j
	}
	return unsure("have the parameter's description name the actions that use it",
		"%s; this action may not use %s", j.reason, param.Name)
}

// evidentlyUses reports whether a parameter's name or description ties it to an action.
func evidentlyUses(action string, param call.Param) bool {
	description := asText(firstOf(param.Keyword("description"), ""))
	if strings.Contains(" "+call.Canonical(description)+" ", " "+call.Canonical(action)+" ") {
		return true
	}
	if !vocab.HasVerb(action, vocab.List, vocab.Search) {
		return false
	}
	pages := vocab.IsPagingParameter(param.Name)
	searches := searchNames.Has(param.Name) && !vocab.HasVerb(action, vocab.List)
	return pages || searches || text.HasWord(description, "filter")
}
