package smoke

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

const (
	defaultFixturePrefix = "mcpdrift-smoke-"
	// stepCall is the step of an error that ends a run in the middle.
	stepCall = "call"
)

// A runner holds one run against one server.
type runner struct {
	ctx     context.Context // its end stops the run, but not the cleanup
	abort   context.Context // its end stops everything
	project *server.Project
	server  *config.Server
	block   *config.Smoke
	options Options
	fixture string // the mark of this run's records

	// The waits are fields so that tests can shorten them.
	firstBackoff time.Duration // 0 leaves the gate's default
	// readBackDelays come before each new try of a read that does not show a write: many services show one late.
	readBackDelays []time.Duration

	pinned   *contract.Snapshot
	gate     *call.Gate     // nil until the server's list has been read
	sessions []*server.Live // each that was opened, the current one last
	timeLeft time.Duration  // of the server's timeout; waiting for the user is free
	// reopenFailure says why the server could not be reached again after a crash.
	reopenFailure *report.Error
	// credentialError is what the server said when it refused its credentials.
	credentialError string
	// argumentMasker knows the credentials among the user's own arguments.
	argumentMasker secret.Masker

	outcome  outcome
	pending  step // the calls made since the last step was noted
	findings []rules.Finding
	raised   map[string]bool // the ids in findings
	answered []call.Action   // the action of each call that succeeded
	results  shape.Samples
	leads    []lead // from the reads that passed
	// recordsMade counts the records that the scenarios have created, or may have.
	recordsMade int
	// overreach says why the mark may be on records of others, once it may. Nothing is removed by it then.
	overreach string
	// largeFiles counts the leads that were too large to read.
	largeFiles int
	// plainPassed holds the reads whose plain call passed.
	plainPassed map[string]bool
	// scopes holds each scope that the server asked for, with the action that it was for.
	scopes map[string]string
}

// newRunner prepares a run. block may be nil.
func newRunner(ctx context.Context, p *server.Project, s *config.Server, block *config.Smoke, o Options) *runner {
	block = cmp.Or(block, &config.Smoke{})
	fixture := cmp.Or(block.FixturePrefix, defaultFixturePrefix) + randomHex(4)
	return &runner{
		ctx:            ctx,
		abort:          cmp.Or(o.Abort, context.WithoutCancel(ctx)),
		project:        p,
		server:         s,
		block:          block,
		options:        o,
		fixture:        fixture,
		readBackDelays: []time.Duration{250 * time.Millisecond, time.Second, 2 * time.Second},
		outcome:        outcome{DryRun: o.DryRun, Fixture: fixture},
		raised:         map[string]bool{},
		plainPassed:    map[string]bool{},
		scopes:         map[string]string{},
	}
}

// run opens the server, tests it, and closes it.
func (r *runner) run() report.Server {
	start := time.Now()
	out := report.Server{Name: r.server.Name}
	pinned, label, err := r.project.Store.Load(r.server.Name, "")
	if err != nil {
		out.Error = report.Failure(err, nil)
		return out
	}
	shapes, err := shape.Load(r.project.Store, r.server.Name)
	if err != nil {
		out.Error = report.Failure(err, nil)
		return out
	}
	r.pinned = pinned
	r.results.Pinned = shapes
	out.From = label
	out.File = r.project.ContractFile(r.server.Name, label)
	out.Error = r.connect()
	out.Duration = time.Since(start)
	if out.Error != nil {
		return out
	}
	r.timeLeft = r.project.TimeoutOf(r.server) - out.Duration
	r.pending.duration = out.Duration

	live := r.gate.Live
	policy := r.project.Policy(r.server, live.Masker)
	drift, err := r.compare(live.Snapshot, policy)
	if err != nil {
		live.Session.Close()
		out.Error = report.Failure(err, live.Masker)
		return out
	}
	defects := r.lint(live.Snapshot, policy)
	r.test(drift.Findings)
	for _, session := range r.sessions {
		session.Session.Close()
		r.raise(session.LogLeaks()...)
	}
	r.raise(drift.Findings...)
	r.raise(drift.Silenced...) // so that the report counts them

	out.To = server.Label(live.Snapshot, live.Masker)
	out.Tools = len(live.Snapshot.Tools)
	out.Drifted = drift.Drifted()
	out.Bump = drift.Bump()
	out.Silenced = len(drift.Masked)
	out.Error = r.failure()
	if out.Error == nil && r.answered == nil && !r.options.DryRun {
		r.raise(rules.SmokeNothingTested.Finding("", "", "no call succeeded, so nothing is known of what the server does"))
	}
	out.Add(policy, r.findings...)
	r.reviewShapes(shapes, policy, &out)
	moveLast(out.Findings, defects)
	out.Duration = time.Since(start)
	r.outcome.Tools = r.coverage()
	r.outcome.conclude(out, r.answered != nil)
	out.Details = slices.Insert(out.Details, 0, r.outcome.detail(out.Findings, r.options.Fails))
	return out
}

// compare judges the step from the pin to the live list, and takes the time for it from what is left.
func (r *runner) compare(live *contract.Snapshot, policy rules.Policy) (rules.Verdict, error) {
	deadline := time.Now().Add(r.timeLeft)
	ctx, cancel := context.WithDeadline(r.ctx, deadline)
	defer cancel()
	drift, _ := rules.CheckContext(ctx, r.pinned, live, policy) // its one error is returned below
	r.timeLeft = time.Until(deadline)
	return drift, cancellable.Err(ctx)
}

// connect opens the first session, and the gate to it.
func (r *runner) connect() *report.Error {
	live, failure := r.open(r.ctx)
	if failure != nil {
		return failure
	}
	gate, err := call.NewGate(r.block, r.pinned, live, r.options.Consent)
	if err != nil {
		live.Session.Close()
		return report.Failure(err, live.Masker)
	}
	gate.FirstBackoff = r.firstBackoff
	r.gate = gate
	r.sessions = []*server.Live{live}
	return nil
}

func (r *runner) open(ctx context.Context) (*server.Live, *report.Error) {
	ctx, cancel := r.project.Deadline(ctx, r.server)
	defer cancel()
	live, err := r.project.Open(ctx, r.server, r.pinned)
	if err != nil {
		return nil, report.Failure(err, nil)
	}
	return live, nil
}

// lint is the first step: it judges the list by itself, and returns its defects. A dry run leaves it out.
func (r *runner) lint(live *contract.Snapshot, policy rules.Policy) []rules.Finding {
	if r.options.DryRun {
		return nil
	}
	unjudged := policy
	unjudged.Severities = nil
	unjudged.Uses = nil
	unjudged.Waivers = nil
	defects, silenced := policy.Partition(rules.Lint(live, unjudged))
	r.raise(defects...)
	r.raise(silenced...) // so that the report counts them
	j := pass("%s, %s", text.Count(len(live.Tools), "tool"), text.Count(len(defects), "lint finding"))
	if breaking := (rules.Verdict{Findings: defects}).Breaking(); breaking != nil {
		j = judgement{
			status:    failed,
			reason:    "the list has " + text.Count(len(breaking), "breaking defect"),
			layer:     layerServer,
			next:      "see the findings",
			findingID: breaking[0].ID,
		}
	}
	r.note(call.Action{}, checkList, j)
	return defects
}

// moveLast puts the list's defects after the other findings of their severity.
func moveLast(findings, defects []rules.Finding) {
	place := map[string]int{}
	for _, f := range defects {
		place[f.ID] = 1
	}
	slices.SortStableFunc(findings, func(a, b rules.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), place[a.ID]-place[b.ID])
	})
}

// test makes every call. The reads go first, so that no write disturbs their paging.
func (r *runner) test(drift []rules.Finding) {
	r.checkEntries()
	cases := r.casesByAction()
	r.exerciseReads(cases)
	r.sendWitnesses(drift)
	scripted := r.scenarioActions()
	for _, a := range r.gate.Actions() {
		if !a.Repeatable() && (cases[a.Name] != nil || !scripted[a.Name]) {
			r.exercise(a, cases[a.Name])
		}
	}
	for _, s := range r.block.Scenarios {
		r.play(s)
	}
}

// checkEntries reports entries that name nothing: a misspelt one has no effect.
func (r *runner) checkEntries() {
	for _, entry := range r.gate.UnmatchedEntries() {
		j := planInvalid("%s has %q, which names no action of the server", entry.List, entry.Text)
		j.status = skipped
		j.onlyWarns = true
		j.next = "write it as TOOL or TOOL.ACTION; --dry-run lists the actions"
		r.note(call.Action{}, entry.List+" "+entry.Text, j)
	}
}

// whyStopped says why no more calls are made, other than for cleanup; "" if they are.
func (r *runner) whyStopped() string {
	switch {
	case r.ctx.Err() != nil:
		return "the run was interrupted"
	case r.reopenFailure != nil:
		return "the server could not be reached again"
	case r.timeLeft <= 0:
		return "the run timed out"
	}
	return ""
}

// failure returns the error that kept the run from testing the server, or nil.
func (r *runner) failure() *report.Error {
	why := r.whyStopped()
	switch {
	case r.reopenFailure != nil:
		return r.reopenFailure
	case r.ctx.Err() != nil:
		return &report.Error{Step: stepCall, Message: why}
	case why != "":
		return &report.Error{Step: stepCall, Message: why + "\nIf the server is only slow, raise --timeout"}
	case r.answered == nil && r.credentialError != "":
		message := "no call succeeded, and the credentials were refused: " + r.credentialError
		return &report.Error{Step: "auth", Message: message + "\nSet or renew the server's key"}
	}
	return nil
}

// raise adds findings to the report, each once.
func (r *runner) raise(findings ...rules.Finding) {
	for _, f := range findings {
		if !r.raised[f.ID] {
			r.raised[f.ID] = true
			r.findings = append(r.findings, f)
		}
	}
}
