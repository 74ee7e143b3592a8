package smoke

import (
	"cmp"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

// read sends a read of a scenario, again after a delay while it does not show the writes before it.
func (p *play) read(m move, send sender) (call.Reply, bool) {
	reply := send(m.action, m.args)
	j := p.judgeReadBack(m, reply)
	for _, delay := range p.readBackDelays {
		if !j.raises(rules.SmokeWriteLost) || !m.action.Repeatable() {
			break
		}
		if wait.Sleep(p.abort, delay) != nil {
			break
		}
		reply = send(m.action, m.args)
		j = p.judgeReadBack(m, reply)
	}
	if j.raises(rules.SmokeWriteLost) {
		p.lostWrite = true
	}
	if j.status == passed {
		p.tested[m.action.Name] = p.tested[m.action.Name] || reply.Succeeded()
		j = cmp.Or(p.save(m, reply), j)
	}
	p.settleWrites(m, j.status == passed)
	p.noteMove(m, j)
	return reply, j.status == passed
}

// settleWrites judges the writes that waited for a read, if this one checks its result.
func (p *play) settleWrites(read move, shown bool) {
	if !read.Gone && read.Expect == nil && read.Contains == "" {
		return
	}
	if read.Gone && len(p.unproven) > 0 {
		// That a record is gone shows the delete, and nothing of the writes before it.
		p.unproven = p.unproven[len(p.unproven)-1:]
	}
	j := pass("reading back shows it")
	if !shown {
		j = unsure("run again once the read passes", "answered with success, which reading back does not bear out")
	}
	for _, index := range p.unproven {
		p.settle(index, call.Action{}, j)
	}
	p.unproven = nil
}

func (p *play) judgeReadBack(m move, reply call.Reply) judgement {
	reply = withErrorFlag(reply)
	switch {
	case m.Gone:
		return p.judgeGone(m, reply)
	case reply.Fault == fault.NotFound:
		return p.notShown("the record is not found: " + p.quote(reply.Text))
	case !reply.Succeeded():
		return p.judgeFailure(m.action, reply, true)
	}
	data := reply.Data()
	for _, pointer := range jsonv.Keys(m.Expect) {
		want := asText(fill(m.Expect[pointer], p.values))
		_, pointsAtValue := jsonv.Get(data, jsonv.Split(pointer)...)
		if !pointsAtValue && holds(data, want) && !holds(m.args, want) {
			return planInvalid("the result has the expected value, but not at %s", pointer)
		}
	}
	if why := p.unmetExpectation(m.Call, p.values, reply); why != "" {
		return p.notShown(why)
	}
	return pass("the result is as expected")
}

// judgeGone judges a read that must no longer find the record.
func (p *play) judgeGone(m move, reply call.Reply) judgement {
	switch {
	case reply.Fault == fault.NotFound:
		return pass("the record is gone")
	case reply.Fault == fault.Denied, reply.Fault == fault.Other && isClear(reply):
		return unsure("look for the record by hand", "the record may be gone: %s", p.quote(reply.Text))
	case !reply.Succeeded():
		return p.judgeFailure(m.action, reply, true)
	case p.showsMark(m.args, reply) && !saysAbsent(reply):
		return p.notShown("the record is still there")
	}
	return pass("the record is gone")
}

// notShown fails a read that is not as expected. It blames the latest unproven write, if there is one.
func (p *play) notShown(why string) judgement {
	if len(p.unproven) == 0 {
		return fail(rules.SmokeResultUnexpected, layerDescription, "%s", why)
	}
	write := p.outcome.Steps[p.unproven[len(p.unproven)-1]]
	return fail(rules.SmokeWriteLost, layerServer, "%s was answered with success, but %s", write.Action, why)
}

// showsMark reports whether a result holds the run's mark, other than as an echo of the search for it.
func (p *play) showsMark(args map[string]any, reply call.Reply) bool {
	list := findListing(reply.Data(), "")
	if list.found && holds(args, p.fixture) {
		return holds(list.items(reply), p.fixture)
	}
	return replyHolds(reply, p.fixture)
}
