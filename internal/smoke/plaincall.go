package smoke

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

var (
	// asksForMore matches an error that asks for another argument in other words than a validator's.
	asksForMore = text.LazyRegexp(
		`(?i)\b(?:need|either|one of|at least|first|select|choose|set|specify|provide|required|no \w+)\b`,
	)
	// noSuch opens as "no page is open" does, and asks for nothing.
	noSuch       = text.LazyRegexp(`(?i)\bno such\b`)
	addressWords = strings.Fields("url urls uri uris link href host hostname domain subdomain site address ip port endpoint")
	noResults    = text.LazyRegexp(
		`(?i)\bno (?:\w+ ){0,2}(?:results?|match\w*|items|records|hits)\b`,
		`(?i)\bno \w+s (?:were )?found`,
		`(?i)nothing (?:was )?(?:found|match)`,
	)
)

// judgePlain judges the plain call. Only values that were made up can excuse a failure.
func (p *probe) judgePlain() judgement {
	j := p.judgeReply(p.plain)
	if j.status == failed || j.status == skipped {
		return j
	}
	if l := p.missed; l != nil {
		return p.judgeMissed(*l, j)
	}
	if j.status == passed {
		return j
	}
	hasWorked := p.results.Pinned.HistoryOf(p.action.Tool.Live, p.identity(p.args)) == shape.CallWorked
	isMadeUp := p.guessed != nil && !p.lookedUp
	reply := withErrorFlag(p.plain)
	switch {
	case hasWorked && !reply.Succeeded():
		return p.judgeRegression(reply, "the call worked when its shape was pinned")
	case p.isListedID && reply.Fault == fault.Upstream:
		return p.judgeRegression(reply, "the server has just listed that id")
	case reply.Fault == fault.Limited, reply.Fault == fault.Unauthenticated && !isMadeUp:
		p.lockOut(reply)
	}
	return j
}

// judgeMissed judges a read for which no value from an earlier result worked. j is that of its made-up arguments.
func (p *probe) judgeMissed(l lookup, j judgement) judgement {
	history := p.results.Pinned.HistoryOf(p.action.Tool.Live, l.args)
	reply := withErrorFlag(l.reply)
	isListed := l.isListedID && reply.Fault != fault.Denied
	if (isListed || history == shape.CallWorked) && p.isStillListed(l.lead) {
		p.pending.args = l.args
		if history == shape.CallWorked {
			return p.judgeRegression(reply, "the call worked when its shape was pinned")
		}
		return p.judgeRegression(reply, "the server has just listed that id")
	}
	if j.status != inconclusive || j.rule != nil {
		return j
	}
	j.reason += "; a value from an earlier result got " + p.quote(reply.Text)
	if history != shape.NeverWorked {
		j.rule = &rules.SmokeCallFailed
		j.isDoubtful = true
		j.layer = cmp.Or(j.layer, layerServer)
	}
	return j
}

// isStillListed asks again for the result that had a lead, whose record may have gone since.
func (p *probe) isStillListed(l lead) bool {
	source := *l.source
	source.plain = p.send(source.action, source.args)
	return slices.ContainsFunc(source.findLeads(), func(now lead) bool { return now.value == l.value })
}

// judgeRegression judges the failure of a call that must work, whatever the words of its error. why says why it must.
func (p *probe) judgeRegression(reply call.Reply, why string) judgement {
	if notPermitted(reply) {
		p.lockOut(reply)
	}
	if notPermitted(reply) || reply.Fault == fault.Malformed {
		return p.untestable(p.action, reply)
	}
	at := layerServer
	if reply.Fault == fault.Upstream {
		at = layerUpstream
	}
	return fail(rules.SmokeCallFailed, at, "%s, and it now gets %s", why, p.quote(reply.Text))
}

// lockOut ends the run as not examined, once its other calls are made.
func (p *probe) lockOut(reply call.Reply) {
	failure := &report.Error{Step: "auth", Message: "Set or renew the server's key, or take the action out of safe_actions"}
	if reply.Fault == fault.Limited {
		failure = &report.Error{Step: stepCall, Message: "Run again later, or with a key that has a higher limit"}
	}
	what := fmt.Sprintf("%s could not be tested (%s): %s\n", p.mask(p.action.Name), reply.Fault, p.quote(reply.Text))
	failure.Message = what + failure.Message
	p.lockout = cmp.Or(p.lockout, failure)
}

// judgeReply judges the reply to the plain call by itself.
func (p *probe) judgeReply(reply call.Reply) judgement {
	hasExpectation := p.given.Expect != nil || p.given.Contains != ""
	switch {
	case p.lacksConnection:
		return skip(giveCase, reply.Skipped)
	case reply.ReadsAsError() && hasExpectation && p.unmetExpectation(p.given.Call, p.fixtureValues(), reply) == "":
		p.answered = append(p.answered, p.action)
		return pass("succeeded") // the case shows that this is data
	case reply.Succeeded() && reply.ReadsAsError() && !hasExpectation && p.guessed == nil:
		return fail(rules.SmokeCallFailed, layerServer, "a success that reads as an error: %s", p.quote(reply.Text)).
			withNext("set isError in the server or, if this is data, give a case with expect or contains")
	case reply.Succeeded() && reply.ReadsAsError() && !hasExpectation:
		return unsure(giveCase, "a success that reads as an error: %s", p.quote(reply.Text))
	case reply.Succeeded():
		return p.judgePlainSuccess(reply)
	case reply.Skipped != "" || reply.Fault == fault.Malformed || !isClear(reply):
		// No choice of arguments accounts for these.
	case p.isEmptySearch(reply):
		return fail(rules.SmokeEmptyIsError, layerServer, "an empty result is an error: %s", p.quote(reply.Text))
	case p.mayBeOurGuess(reply):
		return p.judgeGuess(reply)
	case p.needsMoreArguments(reply):
		return unsure(giveCase, "it needs more than its schema requires: %s", p.quote(reply.Text))
	}
	return p.judgeFailure(p.action, reply, p.byUser)
}

func (p *probe) judgePlainSuccess(reply call.Reply) judgement {
	if p.guessed != nil && !p.lookedUp && !p.searches() && saysAbsent(reply) {
		return p.nothingFound()
	}
	if why := p.unmetExpectation(p.given.Call, p.fixtureValues(), reply); why != "" {
		return fail(rules.SmokeResultUnexpected, layerDescription, "%s", why).
			withNext("correct the case if the data has changed, and else the server")
	}
	return pass("succeeded")
}

// searches reports whether the tool takes a search text.
func (p *probe) searches() bool {
	_, ok := findParam(p.action.Tool, "", searchNames, "string")
	return ok
}

// isEmptySearch reports whether an error says only that a search matched nothing.
// With an id or a second guess among the arguments, that may be what was not found.
func (p *probe) isEmptySearch(reply call.Reply) bool {
	onlySearches := p.action.Read && p.searches() && len(p.guessed) <= 1 && !slices.ContainsFunc(jsonv.Keys(p.args), isID)
	return onlySearches && reply.Fault == fault.NotFound && noResults().MatchString(reply.Text)
}

// mayBeOurGuess reports whether made-up values can account for an error.
func (p *probe) mayBeOurGuess(reply call.Reply) bool {
	if reply.Fault == fault.Upstream && fault.IsOutOfReach(reply.Text) {
		return slices.ContainsFunc(p.guessed, p.takesAddress)
	}
	return p.guessed != nil && !reply.Fault.Is(fault.Limited, fault.Unauthenticated) && reply.Scopes == nil
}

// takesAddress reports whether a parameter may say what the server reaches out to.
func (p *probe) takesAddress(name string) bool {
	format := jsonv.At[string](p.action.Tool.Param(name).Keyword("format"))
	return text.HasWord(name+" "+format, addressWords...)
}

func (p *probe) judgeGuess(reply call.Reply) judgement {
	if reply.Fault == fault.NotFound {
		return p.nothingFound()
	}
	j := unsure(giveCase, "the made-up %s got %s", strings.Join(p.guessed, ", "), p.quote(reply.Text))
	if reply.Fault == fault.Denied {
		j.layer = layerPermission
	}
	return j
}

func (p *probe) nothingFound() judgement {
	return unsure(giveCase, "nothing was found for the made-up %s", strings.Join(p.guessed, ", "))
}

// needsMoreArguments reports whether an error asks for more than the least arguments that the schema allows.
func (p *probe) needsMoreArguments(reply call.Reply) bool {
	if p.byUser || !reply.Fault.Is(fault.Invalid, fault.NotFound, fault.Other) {
		return false
	}
	lacking := slices.DeleteFunc(p.action.Tool.Params(), func(param call.Param) bool { return p.args[param.Name] != nil })
	namesOne := slices.ContainsFunc(lacking, func(param call.Param) bool { return mentions(reply.Text, param.Name) })
	isRejected := fault.Diagnose(p.action.Tool.Name, "", reply.Text).Rejected && reply.Fault == fault.Invalid
	takesMore := len(lacking) > 0 || p.action.Value != ""
	return takesMore && (namesOne || isRejected || asksForMore().MatchString(noSuch().ReplaceAllString(reply.Text, "")))
}
