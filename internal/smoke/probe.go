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

const (
	giveCase        = "give a case with real arguments"
	noSafeArguments = "no arguments could be made up that are sure to miss real records"
)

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
	// missed is the likeliest of those values, with its reply, if none of them worked.
	missed *lookup
	// isListedID is set if they are the id of a record that the server has just listed.
	isListedID bool
	// isSaved marks arguments from a saved call, which are tried before any such values.
	isSaved bool
	// lacksConnection is set if the plain call was not sent, since nobody has said where the server is to connect.
	lacksConnection bool
	suffix          string // of its checks' names, to tell an action's cases apart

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

// resolveStep is resolve for a step of a scenario, whose guard then sees the shared arguments like any others.
func (r *runner) resolveStep(s config.Step) (call.Action, map[string]any, judgement) {
	a, args, unknown := r.resolve(s.Call)
	if !unknown.made() {
		args = r.withShared(a, args)
	}
	return a, args, unknown
}

// withShared returns args with the values of smoke_test.arguments that the action takes, and they lack.
func (r *runner) withShared(a call.Action, args map[string]any) map[string]any {
	for _, param := range a.Tool.Params() {
		value, isShared := r.block.Arguments[param.Name]
		if _, isGiven := args[param.Name]; isShared && !isGiven {
			args = with(args, param.Name, value)
		}
	}
	return args
}

// casesByAction returns the user's cases, and reports those that cannot be sent.
func (r *runner) casesByAction() map[string][]config.Case {
	byAction := map[string][]config.Case{}
	for i, c := range r.block.Cases {
		a, template, j := r.resolve(c.Call)
		if a.Read {
			template = r.withShared(a, template)
		}
		c.Arguments = fillArguments(template, r.fixtureValues())
		if !j.made() {
			j = judgeArguments(a.Tool, c.Arguments)
		}
		// The gate may name a call after another of its enums, which never_automated lists.
		name := a.Name
		if !j.made() {
			name = strings.TrimSuffix(a.Tool.Name+"."+jsonv.At[string](c.Arguments, a.Tool.Selector), ".")
		}
		if _, listed := r.gate.Named(name); !listed && !j.made() {
			j = planInvalid("the case needs its %s: %s", a.Tool.Selector, text.List(a.Tool.Values, 10))
		}
		if j.made() {
			r.note(a, fmt.Sprintf("case %d", i+1), j)
			continue
		}
		byAction[name] = append(byAction[name], c)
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
		if r.gate.Dispatches(a.Tool.Name) {
			p.action = r.gate.Action(a.Tool.Name, c.Arguments)
		}
		if i > 0 {
			p.suffix = fmt.Sprintf(" (case %d)", i+1)
		}
		p.runChecks()
	}
}

func (r *runner) exerciseMadeUp(a call.Action) {
	p := &probe{runner: r, action: a}
	if r.gate.Dispatches(a.Tool.Name) {
		p.noteCheck(checkCall, skip("write a case or a scenario", "it runs other tools"))
		return
	}
	var ok bool
	if a.Read {
		p.args, p.guessed, ok = r.readArguments(a)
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
	case a.Class != call.Safe && !a.EvidentlyWrites():
		p.noteCheck(checkCall, skip("list it under safe_actions if it only reads, or write a scenario", noSafeArguments))
	default:
		p.noteCheck(checkCall, skip("write a scenario", noSafeArguments))
	}
}

func (p *probe) runChecks() {
	if p.options.DryRun {
		p.plan(p.action, "", p.args, false)
	}
	p.plain = p.sendPlain()
	j := p.judgePlain()
	p.tested[p.action.Name] = p.tested[p.action.Name] || j.status == passed
	if !p.action.Read {
		j = p.judgeLoneWrite(j)
	}
	p.noteCheck(checkCall, j)
	if j.status != passed || !p.action.Repeatable() || p.plain.Disguised {
		return
	}
	p.leads = append(p.leads, p.findLeads()...)
	isFirst := !slices.ContainsFunc(p.passedReads, func(other *probe) bool { return other.action.Name == p.action.Name })
	if isFirst {
		p.passedReads = append(p.passedReads, p)
	} else if p.isSaved {
		return
	}
	p.listing = findListing(p.plain.Data(), p.given.Paging.Items)
	p.noteCheck("paging", p.confirmed(p.checkPaging))
	p.checkFilters()
	p.noteCheck("bad id", p.checkBadID())
	p.noteCheck("bad enum", p.checkBadEnum())
	p.noteCheck("bad page size", p.checkBadPageSize())
}

// confirmed makes a check that compares calls. Data may change between them, so it
// fails only if it does so again, against a fresh plain call.
func (p *probe) confirmed(check func() judgement) judgement {
	j := check()
	if !j.raises(rules.SmokePagingBroken, rules.SmokeFilterIgnored, rules.SmokeListCut) {
		return j
	}
	fresh := p.send(p.action, p.args)
	if !fresh.Succeeded() {
		return j
	}
	p.plain = fresh
	return check()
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
