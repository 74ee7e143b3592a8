package smoke

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/rules"
)

const afterEarlierSteps = "run again once the earlier steps pass"

// A play is one run of a scenario.
type play struct {
	*runner
	scenario config.Scenario
	values   map[string]any // of the placeholders
	made     inventory

	writes    map[string]sentWrite // by writeKey
	unproven  []int                // the steps of the writes that no read has shown yet
	creations []creation
	lostWrite bool  // a read did not show a write
	lastLayer layer // of the latest step that had one
}

// A sentWrite is a write that reached the server.
type sentWrite struct {
	step      int
	succeeded bool
}

func writeKey(a call.Action, args map[string]any) string { return a.Name + jsonv.Compact(args) }

// scenarioActions returns the names of the actions that scenarios call.
func (r *runner) scenarioActions() map[string]bool {
	names := map[string]bool{}
	for _, scenario := range r.block.Scenarios {
		for _, s := range inRunOrder(scenario) {
			a, _, _ := r.resolveStep(s)
			names[a.Name] = true
		}
	}
	return names
}

// inRunOrder returns a scenario's steps, and then their cleanups from the last to the first.
func inRunOrder(scenario config.Scenario) []config.Step {
	steps := slices.Clone(scenario.Steps)
	for _, s := range slices.Backward(scenario.Steps) {
		steps = append(steps, s.Cleanup...)
	}
	return steps
}

// play runs a scenario up to its first failure, and then its cleanup.
func (r *runner) play(scenario config.Scenario) {
	obstacle := r.vet(scenario)
	if r.options.DryRun && obstacle.status != failed {
		r.planScenario(scenario, obstacle.made())
		obstacle = cmp.Or(obstacle, r.skipUnsent(call.Action{Class: call.Safe}, dryRun))
	}
	if obstacle.made() {
		r.note(call.Action{}, "scenario "+scenario.Name, obstacle)
		return
	}
	p := &play{
		runner:   r,
		scenario: scenario,
		values:   r.fixtureValues(),
		made:     inventory{ours: map[string]ownValue{}},
		writes:   map[string]sentWrite{},
	}
	defer p.cleanUp()
	going := true
	for i, s := range scenario.Steps {
		check := fmt.Sprintf("%s%s, step %d", inScenario, scenario.Name, i+1)
		if going {
			_, going = p.runStep(check, s, r.send)
			continue
		}
		a, _, _ := r.resolveStep(s)
		r.note(a, check, skip(afterEarlierSteps, "the scenario ended early"))
	}
}

// A move is a step of a scenario, ready to be sent.
type move struct {
	write
	check string
	args  map[string]any
}

// noteMove records a step of the scenario, and returns its index.
func (p *play) noteMove(m move, j judgement) int {
	p.lastLayer = cmp.Or(j.layer, p.lastLayer)
	return p.note(m.action, m.check, j)
}

// runStep sends one step, and reports whether the scenario can go on.
func (p *play) runStep(check string, s config.Step, send sender) (call.Reply, bool) {
	a, template, _ := p.resolveStep(s)
	args := fillArguments(template, p.values)
	// A saved value may select the action, so it is classified again.
	m := move{write{Step: s, action: p.gate.Action(a.Tool.Name, args), template: template}, check, args}
	if obstacle := p.vetMove(m); obstacle.made() {
		p.noteMove(m, obstacle)
		return call.Reply{Skipped: obstacle.reason}, false
	}
	p.sampledAs = template // which is the same in every run
	defer func() { p.sampledAs = nil }()
	if m.action.Read && !m.creates() {
		return p.read(m, send)
	}
	return p.sendWrite(m, send)
}

func (p *play) sendWrite(m move, send sender) (call.Reply, bool) {
	m.action.Read = false // whatever its name, so that it is never sent twice
	reply := withErrorFlag(send(m.action, m.args))
	if m.creates() && mayHaveWritten(reply) {
		p.made.creations = append(p.made.creations, m.write)
		p.recordsMade += countCreated(m.template)
		p.creations = append(p.creations, creation{move: m, confirmed: reply.Succeeded()})
	}
	j := p.judgeWrite(m, reply)
	index := p.noteMove(m, j)
	if reply.Skipped == "" {
		p.writes[writeKey(m.action, m.args)] = sentWrite{step: index, succeeded: reply.Succeeded()}
	}
	done := reply.Succeeded() && j.status != failed
	if done {
		p.tested[m.action.Name] = true
		p.unproven = append(p.unproven, index)
	}
	return reply, done
}

// judgeWrite saves a write's values and judges its reply. At best that is inconclusive, until a read shows it.
func (p *play) judgeWrite(m move, reply call.Reply) judgement {
	if reply.Fault == fault.NotFound && !m.creates() && p.lostWrite {
		// After a lost write, a missing record is no mistake in the arguments.
		return fail(rules.SmokeCallFailed, layerServer, "the record is not found: %s", p.quote(reply.Text))
	}
	if !reply.Succeeded() {
		j := p.judgeFailure(m.action, reply, true)
		if reply.Fault == fault.Malformed {
			j.layer = layerServer
		}
		return j
	}
	if why := p.whyTooMany(reply); why != "" && m.mayMatchSeveral() {
		p.overreach = m.action.Name + " changed other records: " + why
		p.alert("STOPPED: " + p.overreach)
		return fail(rules.SmokeCallFailed, layerDescription, "STOPPED: %s", why).
			withNext("restore those records by hand, and correct what the step selects by")
	}
	if j := p.save(m, reply); j.made() {
		return j
	}
	if why := p.unmetExpectation(m.Call, p.values, reply); why != "" {
		return fail(rules.SmokeResultUnexpected, layerServer, "%s", why)
	}
	return unsure("follow it with a read that has expect, contains or gone",
		"answered with success, and not shown by reading back")
}

// mayHaveWritten is false only for a call that was not sent, or was plainly refused.
func mayHaveWritten(reply call.Reply) bool {
	refused := notPermitted(reply) ||
		reply.Fault.Is(fault.SessionExpired, fault.NotFound, fault.Invalid, fault.Interactive)
	return reply.Skipped == "" && !refused
}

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
