package smoke

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A recordState says what became of a record.
type recordState string

const (
	removed    recordState = "removed"
	leftBehind recordState = "left"
)

// A record is something that a run created, or may have. Its text is masked.
type record struct {
	Scenario string `json:"scenario,omitempty"`
	Action   string `json:"action"`
	// Name is the values saved from its creation, or else the arguments that made it.
	Name   string      `json:"name"`
	State  recordState `json:"state"`
	Reason string      `json:"reason"`
}

func (rec record) String() string { return fmt.Sprintf("%s %s: %s", rec.Action, rec.Name, rec.Reason) }

// A creation is a step that created a record, or may have.
type creation struct {
	move
	confirmed bool // the server answered with success
}

// A fate is what is known of a record during its cleanup, and why.
type fate struct {
	state  recordState
	reason string
}

func removedByReplyTo(action string) fate {
	return fate{removed, "by the reply to " + action + "; not read back"}
}

func leftBy(failedStep step) fate {
	return fate{leftBehind, failedStep.Action + ": " + failedStep.Reason}
}

// cleanUp removes the scenario's records, the newest first.
func (p *play) cleanUp() {
	for i, c := range slices.Backward(p.creations) {
		check := fmt.Sprintf("%s%s, cleanup %d", inScenario, p.scenario.Name, i+1)
		rec := record{Scenario: p.mask(p.scenario.Name), Action: p.mask(c.action.Name), Name: p.show(p.identify(c))}
		end := p.remove(c, check)
		rec.State = end.state
		rec.Reason = p.mask(end.reason)
		if rec.State == leftBehind {
			// If no step had a fault, the user withheld the cleanup.
			p.reportLeftBehind(c.action, check, rec, cmp.Or(p.lastLayer, layerPermission))
		}
		p.outcome.Records = append(p.outcome.Records, rec)
	}
}

// identify returns the values saved from a creation, or else its arguments.
func (p *play) identify(c creation) map[string]any {
	saved := map[string]any{}
	for name := range c.Save {
		if p.values[name] != nil {
			saved[name] = p.values[name]
		}
	}
	if len(saved) == 0 {
		return c.args
	}
	return saved
}

// remove runs one record's cleanup, up to the first write that fails.
func (p *play) remove(c creation, check string) fate {
	known := fate{leftBehind, "its cleanup has no write"}
	p.unproven = nil
	isCounted := false // as gone
	for i, s := range c.Cleanup {
		a, template, _ := p.resolveStep(s)
		earlier, sentBefore := p.writes[writeKey(a, fillArguments(template, p.values))]
		if sentBefore && !a.Read {
			known = p.recall(earlier) // a write is never sent again
			continue
		}
		if !a.Read {
			if why := p.whyTooManyToRemove(write{Step: s, action: a, template: template}); why != "" {
				p.overreach = why
				p.lastLayer = layerDescription
				return fate{leftBehind, "STOPPED before " + a.Name + ", which could remove real records: " + why}
			}
		}
		reply, done := p.runStep(fmt.Sprintf("%s.%d", check, i+1), s, p.sendCleanup)
		noted := p.outcome.Steps[len(p.outcome.Steps)-1]
		switch {
		case s.Gone && done:
			if !isCounted {
				p.recordsMade -= countCreated(c.template)
				isCounted = true
			}
			known = fate{removed, "reading back shows it gone"}
		case s.Gone && noted.Status == failed && reply.Succeeded() && known.state == removed:
			known = fate{leftBehind, "it is still there after the cleanup"}
		case a.Read:
			// Any other read changes nothing of what is known.
		case done:
			known = removedByReplyTo(noted.Action)
		case reply.Fault == fault.NotFound && !c.confirmed:
			return fate{removed, "it was never stored"}
		case reply.Skipped != "":
			return fate{leftBehind, noted.Action + " was not sent: " + reply.Skipped}
		default:
			return leftBy(noted)
		}
	}
	return known
}

// recall returns what a cleanup's write did when the scenario sent it as a step.
func (p *play) recall(earlier sentWrite) fate {
	noted := p.outcome.Steps[earlier.step]
	if !earlier.succeeded {
		return leftBy(noted)
	}
	p.unproven = []int{earlier.step}
	return removedByReplyTo(noted.Action)
}

// reportLeftBehind notes a record that is left.
func (r *runner) reportLeftBehind(a call.Action, check string, rec record, at layer) {
	j := fail(rules.SmokeLeftBehind, at, "%s may be LEFT BEHIND: %s", rec.Name, rec.Reason)
	j.next = "remove it by hand; look for " + r.fixture
	if r.overreach != "" {
		j.next = "look by hand at each record with " + r.fixture + ": some may be real"
	}
	if rec.Scenario == "" {
		j.status = inconclusive
		j.isDoubtful = true
		if !strings.Contains(rec.Name, r.fixture) {
			j.next = "check by hand whether the call stored anything"
		}
	}
	r.noteWithoutCalls(a, check, j)
	r.alert(fmt.Sprintf("LEFT BEHIND: %s; %s", rec, j.next))
}

// alert tells the user at once, since the report may be going to a file.
func (r *runner) alert(message string) {
	if log := r.options.Consent.Log; log != nil {
		fmt.Fprintln(log, text.Line(r.mask(message)))
	}
}

// judgeLoneWrite amends the judgement of a plain call that is not a read. Outside a
// scenario nothing proves a write or undoes it, so it also reports what that may have left.
func (p *probe) judgeLoneWrite(j judgement) judgement {
	a := p.action
	clearError := p.plain.Fault == fault.Other && isClear(p.plain)
	if a.EvidentlyWrites() && !a.Removes() && mayHaveWritten(p.plain) && !clearError {
		rec := record{Action: p.mask(a.Name), Name: p.show(p.args), State: leftBehind, Reason: "no scenario removes it"}
		p.reportLeftBehind(a, fmt.Sprintf("cleanup %d", len(p.outcome.Records)+1), rec, layerDescription)
		p.outcome.Records = append(p.outcome.Records, rec)
	}
	if j.status == passed && a.EvidentlyWrites() {
		return unsure("write a scenario that reads it back", "answered with success, which proves no write")
	}
	barred := j.status == skipped && p.whyStopped() == "" && !p.options.DryRun
	switch {
	case !barred || a.Class == call.Never:
		return j
	case a.EvidentlyWrites():
		return j.withNext("write a scenario for it, and " + j.next)
	}
	j.needsAllow = true
	return j.withNext("list it under safe_actions if it only reads, or pass ")
}
