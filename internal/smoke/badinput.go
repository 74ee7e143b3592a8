package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

// judgeBadInput judges the answer to a call that is wrong in one way, which what names.
func (p *probe) judgeBadInput(what string, reply call.Reply) judgement {
	// Many APIs answer 403 for an id that is not the caller's, and that is a clear error.
	if j := p.untestable(p.action, reply); j.made() && reply.Fault != fault.Denied {
		return j
	}
	said := p.quote(reply.Text)
	newTrace := stackTrace().MatchString(reply.Text) && !stackTrace().MatchString(p.plain.Text)
	switch {
	case reply.Succeeded() && newTrace:
		return fail(rules.SmokeErrorUnclear, layerServer, "%s gets a stack trace, and no isError: %s", what, said)
	case reply.ReadsAsError() && !reply.Fault.Is(fault.TimedOut, fault.Upstream):
		return fail(rules.SmokeFalseSuccess, layerServer, "%s gets an error without isError: %s", what, said)
	case reply.Succeeded():
		return fail(rules.SmokeFalseSuccess, layerServer, "%s is answered with success", what)
	case !isClear(reply):
		return fail(rules.SmokeErrorUnclear, layerServer, "%s gets %s: %s", what, whyUnclear(reply), said)
	case reply.Fault.Is(fault.TimedOut, fault.Upstream):
		return unsure("run again", "%s got %s", what, said)
	}
	return pass("%s gets a clear error", what)
}

// checkBadID asks for a record that does not exist.
func (p *probe) checkBadID() judgement {
	name := p.idParam()
	if name == "" {
		return judgement{}
	}
	args, ok := withFitting(p.action.Tool, p.args, name, unusedIDs()...)
	if !ok {
		return skip("try one by hand", "no made-up "+name+" fits its schema")
	}
	what := "a made-up " + name
	reply := p.send(p.action, args)
	j := p.judgeBadInput(what, reply)
	if j.raises(rules.SmokeFalseSuccess) && !reply.ReadsAsError() && !p.inventsRecord(name, args[name], reply) {
		return unsure("look at the result: an error would tell an agent more",
			"%s is answered with success, which may say that there is nothing", what)
	}
	return j
}

// idParam returns the argument that gets the bad id, or "" if none is an id.
func (p *probe) idParam() string {
	if p.given.ID != "" {
		return p.given.ID
	}
	ids := slices.DeleteFunc(jsonv.Keys(p.args), func(name string) bool {
		return !isID(name) || p.action.Tool.Param(name).Choices() != nil
	})
	if len(ids) == 0 {
		return ""
	}
	own := slices.IndexFunc(ids, func(name string) bool { return isOwnID(p.action, name) })
	return ids[max(own, 0)]
}

// inventsRecord reports whether the answer for a missing record passes for that record.
func (p *probe) inventsRecord(param string, id any, reply call.Reply) bool {
	data := reply.Data()
	calledID := text.Fold(param) == "id"
	fetches := vocab.HasVerb(p.action.Name, vocab.Get) || text.HasWord(p.action.Name, "lookup")
	if !fetches && !calledID && p.given.ID == "" {
		return false
	}
	emptyList := findListing(data, p.given.Paging.Items).found && len(p.listing.items(reply)) == 0
	if emptyList || saysAbsent(reply) {
		return false
	}
	fields, isObject := data.(map[string]any)
	_, hasID := fields["id"]
	blank := isObject && len(fields) == 0 || strings.TrimSpace(asText(data)) == ""
	sameAsReal := (p.byUser || p.lookedUp) && jsonv.Equal(data, p.plain.Data())
	builtAroundID := calledID && len(fields) > 1 && holds(fields, asText(id))
	return hasID || blank || sameAsReal || builtAroundID
}

// checkBadEnum sends a value that an enum lacks. A parameter that picks an operation
// is left alone: a server may fall back to a write.
func (p *probe) checkBadEnum() judgement {
	for _, param := range p.action.Tool.Params() {
		args := with(p.args, param.Name, "mcpdrift-invalid")
		picksOperation := text.HasWord(param.Name, "action", "operation", "op", "method", "command", "mode")
		if param.Choices() == nil || picksOperation || p.action.Tool.Accepts(args) {
			continue
		}
		reply := p.send(p.action, args)
		return p.softenIfShared(param, p.judgeBadInput("a bad "+param.Name, reply))
	}
	return judgement{}
}

// checkBadPageSize sends a page size past the declared bounds.
func (p *probe) checkBadPageSize() judgement {
	param, ok := p.sizeParam()
	if !ok || p.listsNothing() {
		return judgement{}
	}
	size, bounded := pastBounds(param)
	args := with(p.args, param.Name, number(size))
	if !bounded || p.action.Tool.Accepts(args) {
		return skip("have the server declare its minimum and maximum", param.Name+" has no declared range")
	}
	reply := p.send(p.action, args)
	return p.softenIfShared(param, p.judgeBadInput(fmt.Sprintf("%s: %d", param.Name, size), reply))
}

// pastBounds returns a whole number just outside a parameter's range, if it has one.
func pastBounds(param call.Param) (int, bool) {
	if most, ok := wholeNumber(param.Keyword("maximum")); ok {
		return most + 1, true
	}
	if least, ok := wholeNumber(param.Keyword("minimum")); ok {
		return least - 1, true
	}
	return wholeNumber(param.Keyword("exclusiveMinimum"))
}
