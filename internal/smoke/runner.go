package smoke

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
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
	// lockout is set once credentials or a lasting rate limit have stopped a call that should work.
	lockout *report.Error
	// argumentMasker knows the credentials among the user's own arguments.
	argumentMasker secret.Masker

	outcome  outcome
	pending  step // the calls made since the last step was noted
	findings []rules.Finding
	raised   map[string]bool // the ids in findings
	answered []call.Action   // the action of each call that succeeded
	// tested holds the actions that answered a call properly.
	tested  map[string]bool
	results shape.Samples
	// sampledAs holds the arguments under which results now count towards their shapes; nil while they do not.
	sampledAs map[string]any
	// asksForMost is set while the largest pages are asked for, whose size is not held to the budget.
	asksForMost bool
	savedCalls  *saved.File
	leads       []lead // from the reads that passed
	// recordsMade counts the records that the scenarios have created, or may have, and are not known to be gone.
	recordsMade int
	// overreach says why the mark may be on records of others, once it may. Nothing is removed by it then.
	overreach string
	// largeFiles counts the leads that were too large to read.
	largeFiles int
	// passedReads holds the first probe of each safe read whose plain call passed.
	passedReads []*probe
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
		tested:         map[string]bool{},
		scopes:         map[string]string{},
	}
}

// run opens the server, tests it, and closes it.
func (r *runner) run() report.Server {
	start := time.Now()
	out := report.Server{Name: r.server.Name}
	if err := r.load(&out); err != nil {
		out.Error = report.Failure(err, nil)
		return out
	}
	out.Error = r.connect()
	out.Duration = time.Since(start)
	if out.Error != nil {
		return out
	}
	r.timeLeft = r.project.TimeoutOf(r.server) - out.Duration
	r.pending.duration = out.Duration

	live := r.gate.Live
	policy := r.project.Policy(r.server, live.Masker)
	drift, defects, err := r.examineList(live.Snapshot, policy)
	if err != nil {
		live.Session.Close()
		out.Error = report.Failure(err, live.Masker)
		return out
	}
	r.raise(defects...)
	r.test(drift.Found)
	for _, session := range r.sessions {
		session.Session.Close()
		r.raise(session.LogLeaks()...)
	}
	r.raise(drift.Found...)
	out.Error = r.failure()
	if out.Error == r.lockout && r.answered == nil && !r.options.DryRun {
		untested := rules.SmokeNothingTested.Finding("", "", "no call succeeded, so nothing is known of what the server does")
		// A run that was locked out fails as not examined, which says nothing against the server.
		untested.Doubtful = r.lockout != nil || !slices.ContainsFunc(r.outcome.Steps, func(s step) bool { return s.Calls > 0 })
		r.raise(untested)
	}
	shapes, err := r.reviewShapes(out.Error == nil)
	if err != nil && out.Error == nil {
		out.Error = report.Failure(err, live.Masker)
	}
	r.raise(shapes.Findings...)

	verdict := rules.Decide(r.findings, policy, rules.Evidence{Acceptances: shapes.Acceptances})

	out.To = server.Label(live.Snapshot, live.Masker)
	out.Tools = len(live.Snapshot.Tools)
	out.Findings = verdict.Findings
	out.Silenced = len(verdict.Silenced) + len(drift.Masked)
	out.Drifted = drift.Drifted()
	out.Bump = rules.Verdict{Step: drift, Findings: among(verdict.Findings, drift.Found)}.Bump()
	r.settleList(len(live.Snapshot.Tools), among(verdict.Findings, defects))
	r.reportShapes(shapes.Summarize(verdict.Findings), &out)
	moveLast(out.Findings, defects)
	out.Duration = time.Since(start)
	r.outcome.Tools = r.coverage()
	r.outcome.conclude(out, r.answered != nil)
	out.Details = slices.Insert(out.Details, 0, r.outcome.detail(out.Findings, r.options.Fails))
	return out
}

// load reads what is stored of the server.
func (r *runner) load(out *report.Server) (err error) {
	store := r.project.Store
	if r.pinned, out.From, err = store.Load(r.server.Name, ""); err != nil {
		return err
	}
	out.File = r.project.ContractFile(r.server.Name, out.From)
	if r.results.Pinned, err = shape.Load(store, r.server.Name); err != nil {
		return err
	}
	r.savedCalls, err = saved.Load(store, r.server.Name)
	return err
}

// examineList finds the step from the pin to the live list, and that list's defects, which a dry run
// leaves out. It takes the time for that from what is left.
func (r *runner) examineList(live *contract.Snapshot, policy rules.Policy) (rules.Step, []rules.Finding, error) {
	deadline := time.Now().Add(r.timeLeft)
	ctx, cancel := context.WithDeadline(r.ctx, deadline)
	defer cancel()
	defer func() { r.timeLeft = time.Until(deadline) }()
	drift, err := rules.Find(ctx, r.pinned, live, policy)
	if err != nil || r.options.DryRun {
		return drift, nil, err
	}
	r.note(call.Action{}, checkList, judgement{}) // settleList judges it
	defects, err := rules.Defects(ctx, live, policy)
	return drift, defects, err
}

// among returns the decided findings that are some of the undecided ones.
func among(decided, undecided []rules.Finding) []rules.Finding {
	ids := map[string]bool{}
	for _, f := range undecided {
		ids[f.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(decided), func(f rules.Finding) bool { return !ids[f.ID] })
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

// settleList judges the first step, by what was decided of the list's own defects.
func (r *runner) settleList(tools int, defects []rules.Finding) {
	if r.options.DryRun {
		r.outcome.suggestion = r.suggestSafeActions()
		return
	}
	j := pass("%s, %s", text.Count(tools, "tool"), text.Count(len(defects), "lint finding"))
	if breaking := (rules.Verdict{Findings: defects}).Breaking(); breaking != nil {
		j = judgement{
			status:    failed,
			reason:    "the list has " + text.Count(len(breaking), "breaking defect"),
			layer:     layerServer,
			next:      "see the findings",
			findingID: breaking[0].ID,
		}
	}
	r.settle(0, call.Action{}, j)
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
	r.tryEdges()
}

// checkEntries reports entries that name nothing: a misspelt one has no effect.
func (r *runner) checkEntries() {
	for _, entry := range r.gate.UnmatchedEntries() {
		j := planInvalid("%s has %q, which names no action of the server", entry.List, entry.Text)
		j.status = skipped
		j.isDoubtful = true
		j.next = "write it as TOOL or TOOL.ACTION; --dry-run lists the actions"
		r.note(call.Action{}, entry.List+" "+entry.Text, j)
	}
	for _, name := range jsonv.Keys(r.block.Arguments) {
		takesIt := func(a call.Action) bool { return a.Tool.Input.Top().Merged().Declares(name) }
		if !slices.ContainsFunc(r.gate.Actions(), takesIt) {
			j := planInvalid("arguments has %q, which is no parameter of any tool", name)
			j.status = skipped
			j.isDoubtful = true
			r.note(call.Action{}, "arguments "+name, j)
		}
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
	return r.lockout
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
