package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay/blame"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A resendOutcome compares a call that was sent again with its record.
type resendOutcome string

const (
	failed       resendOutcome = "failed"
	stillFails   resendOutcome = "still-fails"
	fixed        resendOutcome = "fixed"
	inconclusive resendOutcome = "inconclusive"
	skipped      resendOutcome = "skipped"
	passed       resendOutcome = "passed"
)

// resendOutcomes is in the order of the report.
var resendOutcomes = []resendOutcome{failed, stillFails, fixed, inconclusive, skipped, passed}

// A resentCall is one entry of "live" in the JSON report. It is masked.
type resentCall struct {
	Tool    string        `json:"tool"`
	Outcome resendOutcome `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
	trace.Sample

	fault    fault.Kind
	duration time.Duration
	standIn  bool // its values are made up, so it may well be refused
}

// resend sends the specimens again, and adds what happened to outcome. It opens a
// session of its own, so that none lies idle while traces are read.
func (r *replayer) resend(
	ctx context.Context, project *server.Project, entry *config.Server, o Resend, outcome *report.Server,
) *report.Error {
	block := entry.Smoke
	if o.Surface != "" {
		merged, _, err := call.ReadSurface(o.Surface, block)
		if err != nil {
			return report.Failure(err, r.masker)
		}
		block = merged
	}
	limited, cancel := project.Deadline(ctx, entry)
	defer cancel()
	pinned := r.pins[r.pin].Snapshot
	live, err := project.Open(limited, entry, pinned)
	if err != nil {
		return report.Failure(err, nil)
	}
	defer live.Session.Close()
	r.masker = live.Masker                                 // this session may have a token of its own
	live.Snapshot.AddCatalog(r.against.Snapshot.Catalog()) // it was read with the live list
	gate, err := call.NewGate(block, pinned, live, o.Consent)
	if err != nil {
		return report.Failure(err, r.masker)
	}
	if o.Consent.Ask == nil { // a person may take their time, and each call has its own limit
		ctx = limited
	}
	resent, err := r.sendEach(ctx, gate)
	r.reportResent(resent, outcome)
	if err != nil {
		return &report.Error{Step: "call", Message: r.masker.Mask(err.Error())}
	}
	return cmp.Or(lockout(resent), nothingTested(resent), r.notAllKept("--live"))
}

// lockout returns an error if credentials or a lasting rate limit kept a call from being tested.
func lockout(resent []resentCall) *report.Error {
	for _, c := range resent {
		what := fmt.Sprintf("%s could not be tested (%s). ", c.title(), c.fault)
		switch {
		case c.Outcome != inconclusive:
		case c.fault.Is(fault.Limited, fault.SessionExpired):
			return &report.Error{Step: "call", Message: what + "Run it again later"}
		case c.fault.Is(fault.Unauthenticated, fault.Denied) && !c.standIn:
			return &report.Error{Step: "auth", Message: what + "Use credentials like those of the recording"}
		}
	}
	return nil
}

// nothingTested returns an error unless some call was sent and got an answer that says how it fares.
func nothingTested(resent []resentCall) *report.Error {
	wasSent := func(c resentCall) bool { return c.Outcome != skipped }
	wasTested := func(c resentCall) bool { return wasSent(c) && c.Outcome != inconclusive }
	switch {
	case slices.ContainsFunc(resent, wasTested):
		return nil
	case slices.ContainsFunc(resent, wasSent):
		const message = "--live tested nothing: every call that was sent was inconclusive. " +
			"Remove the causes given, and run it again"
		return &report.Error{Step: "call", Message: message}
	}
	const message = "--live tested nothing: no call could be sent. " +
		"List the reads under smoke_test.safe_actions, pass --allow ACTION, or give a trace with whole arguments"
	return &report.Error{Step: report.Setup, Message: message}
}

// sendEach returns an entry for every specimen, and an error if it could not send them all.
func (r *replayer) sendEach(ctx context.Context, gate *call.Gate) ([]resentCall, error) {
	resent := []resentCall{}
	var lost error
	for recorded, arguments := range r.specimens.all {
		var reply call.Reply
		args := jsonv.At[map[string]any](arguments.JSON)
		action := gate.Action(recorded.Tool, args)
		var madeUp []string
		if recorded.StandIn {
			madeUp = slices.DeleteFunc(action.Tool.OpenArguments(args), saved.IsSizeParameter)
		}
		connects := func(name string) bool { return namesConnection(name, args[name]) }
		switch {
		case arguments.Hidden != nil:
			reply.Skipped = "a value was masked or cut short when it was recorded"
		case lost != nil:
			reply.Skipped = "the connection was lost"
		case len(madeUp) > 0 && !action.Read:
			reply.Skipped = "it may write, and its made-up values could name a real record; send it from a trace"
		case slices.ContainsFunc(madeUp, connects):
			reply.Skipped = "its made-up values would say where the server connects"
		default:
			reply = gate.Send(ctx, recorded.Tool, args)
			if name := gate.ToAllow(action); name != "" {
				reply.Skipped += "; to send it, pass --allow " + name
			}
		}
		if reply.Fault == fault.TimedOut && ctx.Err() != nil {
			reply = call.Reply{Skipped: "the run was stopped"}
		}
		if reply.Fault == fault.Closed {
			lost = errors.New(reply.Text)
		}
		resent = append(resent, r.describeResent(recorded, arguments, len(madeUp) > 0, reply))
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return resent, errors.New("timed out before every call was answered; raise --timeout")
	case ctx.Err() != nil:
		return resent, errors.New("interrupted")
	}
	return resent, lost
}

// namesConnection reports whether an argument, or a member of it, tells the server where to connect.
func namesConnection(name string, value any) bool {
	for key, member := range jsonv.At[map[string]any](value) {
		if namesConnection(key, member) {
			return true
		}
	}
	return vocab.IsConnectionParameter(name)
}

// describeResent judges a reply. isMadeUp says whether some value of the call is.
func (r *replayer) describeResent(
	recorded *trace.Call, arguments fit.Value, isMadeUp bool, reply call.Reply,
) resentCall {
	c := &recordedCall{Call: blame.Call{Call: recorded, Decoded: arguments}, reach: &r.direct}
	c.inner, _ = r.open(c)
	outcome, reason := r.compareReply(c, isMadeUp, reply)
	// The sample shows today's error, and not the recorded one.
	now := *recorded
	now.Error = ""
	if reply.Fault != "" {
		now.Error = reply.Text
	}
	return resentCall{
		Tool:     r.masker.Mask(cmp.Or(c.inner, c).Tool),
		Outcome:  outcome,
		Reason:   r.masker.Mask(reason),
		Sample:   now.Sample(r.showValues).Masked(r.masker),
		fault:    reply.Fault,
		duration: reply.Duration,
		standIn:  isMadeUp,
	}
}

func (r *replayer) compareReply(recorded *recordedCall, isMadeUp bool, reply call.Reply) (resendOutcome, string) {
	if reply.Skipped != "" {
		return skipped, reply.Skipped
	}
	reached := cmp.Or(recorded.inner, recorded)
	fitsPin := reached.Decoded.Fits(reached.oldTools[reached.Tool])
	worked := recorded.Outcome == trace.Succeeded || recorded.Outcome == trace.Unrecorded && fitsPin
	answerer := recorded.answerer()
	old := answerer.oldTools[answerer.Tool]
	resent := shape.Resent{
		Tool:      cmp.Or(old, answerer.newTools[answerer.Tool]),
		Arguments: jsonv.At[map[string]any](answerer.Decoded.JSON),
		Then:      recordedResult(recorded.Call.Call, decodedOutput{}),
		Now:       reply.Sample(),
	}
	if reply.Succeeded() && resent.NowFails() {
		reply = reply.AsError()
	}
	if reply.Succeeded() {
		return r.compareSuccess(old, resent, reply, worked)
	}
	kind := " (" + string(reply.Fault) + ")"
	// Only made-up values excuse a failure, or values of which nothing says that they ever worked.
	isUnproven := !recorded.StandIn && recorded.Outcome == trace.Unrecorded
	mayNameNothing := isMadeUp || isUnproven && reply.Fault == fault.NotFound
	switch {
	case reply.Fault.Is(fault.Limited, fault.SessionExpired, fault.Unauthenticated, fault.Denied, fault.Interactive):
		return inconclusive, "it could not get through" + kind
	case !worked:
		return stillFails, "a call that failed fails again" + kind
	case mayNameNothing && reply.Fault.Is(fault.Invalid, fault.NotFound, fault.Other) && recorded.fitsNewList():
		return inconclusive, "its values may name nothing that exists" + kind
	}
	return failed, "a call that used to work fails" + kind
}

// fitsNewList reports whether c does, and any call inside it.
func (c *recordedCall) fitsNewList() bool {
	return c.Decoded.Fits(c.newTools[c.Tool], c.oldTools[c.Tool]) && (c.inner == nil || c.inner.fitsNewList())
}

// compareSuccess judges a call that now succeeds. worked says whether it did before.
func (r *replayer) compareSuccess(
	old *tool.Tool, resent shape.Resent, reply call.Reply, worked bool,
) (resendOutcome, string) {
	why := r.resultBreak(old, resent, reply)
	switch {
	case why != "":
		return failed, why
	case resent.NowEmpty():
		return inconclusive, "it gave JSON, and now gives nothing"
	case worked:
		return passed, ""
	}
	return fixed, ""
}

// resultBreak says how a success departs from the pinned output schema, or from the shape
// of the recorded result. It is "" if it does not.
func (r *replayer) resultBreak(old *tool.Tool, resent shape.Resent, reply call.Reply) string {
	if result, ok := reply.Structured(); ok {
		if misfits, _ := (fit.Value{JSON: result}).ResultMisfits(old); misfits != nil {
			return "its result does not fit the pin: " + misfits[0].String()
		}
	}
	if change := r.shapes.pinned.Break(resent, r.shapes.recorded); change != "" {
		return "its result has another shape: " + change
	}
	return ""
}

func (r *replayer) reportResent(resent []resentCall, outcome *report.Server) {
	detail := report.Detail{Key: "live", Sections: []report.Section{resentSection(resent)}}
	detail.JSON, _ = json.Marshal(resent) // of strings and numbers
	seen := map[string]bool{}
	for _, c := range resent {
		detail.Cases = append(detail.Cases, report.Case{
			Name:     c.title(),
			Reason:   c.Reason,
			Duration: c.duration,
			Failed:   c.Outcome == failed,
			Skipped:  c.Outcome == skipped || c.Outcome == inconclusive || c.Outcome == stillFails,
		})
		if f, ok := c.finding(); ok && !seen[f.ID] {
			seen[f.ID] = true
			r.found = append(r.found, f)
		}
	}
	outcome.Details = append(outcome.Details, detail)
	r.wasResent = true
	hidesError := func(c resentCall) bool { return c.fault != "" && !r.showValues }
	if slices.ContainsFunc(resent, hidesError) {
		outcome.Notes = append(outcome.Notes, "--show-values shows what was sent again, and the server's errors.")
	}
}

func (c resentCall) title() string { return fmt.Sprintf("%s at %s:%d", c.Tool, c.File, c.Line) }

func (c resentCall) finding() (rules.Finding, bool) {
	var rule rules.Rule
	switch {
	case c.Outcome == failed:
		rule = rules.ResentCallFails
	case c.Outcome == stillFails:
		rule = rules.ResentCallStillFails
	case c.Outcome == inconclusive && !c.standIn:
		rule = rules.ResentCallInconclusive
	default:
		return rules.Finding{}, false
	}
	f := rule.Finding(c.Tool, "", "sent again, "+c.Reason, string(c.fault))
	f.Detail = fmt.Sprintf("see %s:%d", c.File, c.Line)
	return f, true
}

// maxShownResent bounds the calls of one outcome that a report's text names.
const maxShownResent = 10

// resentSection counts each outcome, and names the calls that did not pass.
func resentSection(resent []resentCall) report.Section {
	groups := report.GroupBy(resent, func(c resentCall) resendOutcome { return c.Outcome })
	slices.SortFunc(groups, func(a, b report.Group[resendOutcome, resentCall]) int {
		return slices.Index(resendOutcomes, a.Key) - slices.Index(resendOutcomes, b.Key)
	})
	var counts, lines []string
	passes := 0
	for _, group := range groups {
		if group.Key == passed {
			passes = len(group.Items)
			continue
		}
		counts = append(counts, fmt.Sprintf("%d %s", len(group.Items), group.Key))
		for _, c := range group.Items[:min(len(group.Items), maxShownResent)] {
			lines = append(lines, c.lines()...)
		}
	}
	counts = append(counts, fmt.Sprintf("%d %s", passes, passed))
	return report.Section{Title: "Sent again: " + strings.Join(counts, ", "), Lines: lines}
}

func (c resentCall) lines() []string {
	const row = "%-12s %s"
	lines := []string{fmt.Sprintf(row, c.Outcome, c.title())}
	if c.Reason != "" {
		lines[0] += ": " + c.Reason
	}
	if values := c.Values(); values != "" {
		lines = append(lines, fmt.Sprintf(row, "", values))
	}
	return lines
}
