package smoke

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

const (
	maxRestarts = 3
	// dryRun is the reason why a dry run sends no call.
	dryRun = "dry run"
)

// A sender makes one call: runner.send, or runner.sendCleanup.
type sender func(a call.Action, args map[string]any) call.Reply

// send makes one call, unless the run has been stopped.
func (r *runner) send(a call.Action, args map[string]any) call.Reply {
	if why := r.whyStopped(); why != "" {
		return call.Reply{Skipped: why}
	}
	var sending context.Context
	switch {
	case !a.Read:
		// A write is waited for, since its reply says what there is to clean up.
		sending = r.abort
	case a.Repeatable():
		var cancel context.CancelFunc
		sending, cancel = context.WithTimeout(r.ctx, r.timeLeft)
		defer cancel()
	default:
		// The user may be asked, and the time that they take is not the server's.
		sending = r.ctx
	}
	reply := r.deliver(r.ctx, sending, a, args)
	why := r.whyStopped()
	if a.Read && reply.Fault == fault.TimedOut && why != "" {
		return call.Reply{Skipped: why}
	}
	return reply
}

// sendCleanup makes one call of a cleanup, which goes on after the run was stopped.
func (r *runner) sendCleanup(a call.Action, args map[string]any) call.Reply {
	if r.ctx.Err() == nil {
		reply := r.deliver(r.ctx, r.abort, a, args)
		if reply.Skipped == "" || r.ctx.Err() == nil {
			return reply
		}
		// Ctrl-C came during the question, which is asked again.
	}
	// There may be nobody left to answer.
	asking, cancel := context.WithTimeout(r.abort, time.Minute)
	defer cancel()
	return r.deliver(asking, r.abort, a, args)
}

// deliver takes a call through the gate, asking under one context and sending under
// the other. It counts the call towards the pending step, and inspects the reply.
func (r *runner) deliver(asking, sending context.Context, a call.Action, args map[string]any) call.Reply {
	r.learnCredentials(args)
	r.pending.args = args
	if r.options.DryRun {
		return call.Reply{Skipped: dryRun}
	}
	permit, refusal := r.gate.Admit(asking, a, args)
	if permit == nil {
		return call.Reply{Skipped: refusal}
	}
	start := time.Now()
	reply := permit.Send(sending)
	if reply.Skipped != "" {
		return reply
	}
	spent := time.Since(start)
	r.timeLeft -= spent
	r.pending.duration += spent
	r.pending.Calls += 1 + len(reply.Waits)
	r.inspect(permit.Action(), args, reply)
	if reply.Fault == fault.Closed && r.reopenFailure == nil {
		r.restart(reply)
	}
	return reply
}

// restart reaches the server again, so that one crash spoils neither the other tests nor the cleanup.
func (r *runner) restart(last call.Reply) {
	r.gate.Live.Session.Close()
	if len(r.sessions) > maxRestarts {
		message := fmt.Sprintf("the connection was lost %d times: %s", len(r.sessions), r.quote(last.Text))
		r.reopenFailure = &report.Error{Step: stepCall, Message: message + "\nRun the server by hand to see why"}
		return
	}
	live, failure := r.open(r.abort)
	if failure != nil {
		r.reopenFailure = failure
		return
	}
	r.sessions = append(r.sessions, live)
	r.gate.Live = live
}

// maskers returns all that know a credential of this run. Each session has its own token.
func (r *runner) maskers() []*secret.Masker {
	var maskers []*secret.Masker
	for _, session := range r.sessions {
		maskers = append(maskers, session.Masker)
	}
	return append(maskers, &r.argumentMasker)
}

// learnCredentials keeps a credential that a case passes as an argument out of the whole report.
func (r *runner) learnCredentials(args map[string]any) {
	for _, value := range secret.InJSON(args) {
		if !strings.Contains(value, r.fixture) {
			r.argumentMasker.Add("argument", value)
		}
	}
}

func (r *runner) mask(s string) string {
	for _, masker := range r.maskers() {
		s = masker.Mask(s)
	}
	return s
}

// show returns a value as masked JSON.
func (r *runner) show(value any) string {
	if s, ok := value.(string); ok {
		return jsonv.Compact(r.mask(s))
	}
	encoded := jsonv.Compact(value)
	for _, masker := range r.maskers() {
		masker.JSON(&encoded)
	}
	return encoded
}

// quote returns the start of what a server said, masked and on one line.
func (r *runner) quote(said string) string {
	line := strings.Join(strings.Fields(r.mask(said)), " ")
	return `"` + text.Clip(line, 160) + `"`
}
