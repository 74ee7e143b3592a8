package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// AcceptOptions are the options of the accept command.
type AcceptOptions struct {
	Reason string
	Base   BaseRef // what the breaks are measured from, in place of the working tree's pin
	From   string  // a saved list that stands for the one server's live list
	As     string  // the label of the new pin
}

// Accept pins servers, and writes an acceptance of the breaks that each pin takes in.
// For a server that only the base has, it accepts that it is gone.
func Accept(
	ctx context.Context, p *server.Project, selection server.Selection, o AcceptOptions,
) ([]report.Server, error) {
	o.Reason = strings.TrimSpace(o.Reason)
	if err := accepted.CheckReason("--reason", o.Reason); err != nil {
		return nil, err
	}
	git := p.Git(ctx)
	defer git.Close()
	base, err := o.Base.open(git)
	if err != nil {
		return nil, err
	}
	if len(selection.Names) == 1 && selection.Address == nil && o.From == "" {
		if d, isDropped := findDrop(p, git, base, selection.Names[0]); isDropped {
			return []report.Server{d.accept(ctx, p, o.Reason)}, nil
		}
	}
	servers, saved, err := choose(ctx, p, selection, o.From)
	if err != nil {
		return nil, err
	}
	return eachOutcome(p, servers, func(s *config.Server) report.Server {
		pinning := newPinner(newTimeline(p, git, s), PinOptions{As: cmp.Or(o.As, saved.Package.Version)}, saved.Snapshot)
		return (&accepter{pinner: pinning, reason: o.Reason, base: base}).accept(ctx)
	}), nil
}

// findDrop returns one of our own servers that the config lacks and a base has. A nil base stands for HEAD.
func findDrop(p *server.Project, git *server.Git, base *server.Revision, name string) (drop, bool) {
	if p.Config.Server(name) != nil {
		return drop{}, false
	}
	if base == nil {
		if base, _ = git.At("HEAD"); base == nil { // there is no git, or no commit yet
			return drop{}, false
		}
	}
	file, _ := base.Config() // one that cannot be read has no servers
	if file.Server(name) == nil {
		return drop{}, false
	}
	d := dropAt(base, file, file.Server(name))
	return d, d.isBreak()
}

func (d drop) accept(ctx context.Context, p *server.Project, reason string) report.Server {
	c, err := d.comparison(p.Store, p.Policy(nil, nil))
	var outcome report.Server
	if err == nil {
		outcome, err = record(ctx, p.Store, d.entry.Name, c, reason)
	}
	if err != nil {
		outcome = failed(err)
	}
	outcome.Name = d.entry.Name
	return outcome
}

// An accepter is the state of accepting one server's breaks.
type accepter struct {
	*pinner
	reason string
	base   *server.Revision // nil to measure from the working tree's pin
}

func (a *accepter) accept(ctx context.Context) report.Server {
	if err := a.loadPrevious(); err != nil {
		return failed(err)
	}
	a.notes = nil // pin says them again
	if a.list == nil {
		if err := a.fetch(ctx); err != nil {
			return report.Server{From: a.previous.label, Error: report.Failure(err, nil)}
		}
	}
	c, err := a.findStep(ctx)
	if err != nil {
		return report.Server{Error: report.Failure(err, a.masker)}
	}
	if defects := slices.DeleteFunc(c.decide(a.logLeaks...).Breaking(), rules.Finding.Acceptable); len(defects) > 0 {
		refusal := errors.New("accept excuses no secret, defect or broken saved call. " +
			"Mend these or, if they are false alarms, waive them")
		return report.Server{Findings: defects, Blocked: true, Error: report.Failure(refusal, nil)}
	}
	pinned := a.pin(ctx)
	switch {
	case pinned.Error != nil:
		return pinned
	case len(c.decide().Breaks()) == 0:
		pinned.Notes = append(pinned.Notes, a.whereElseToLook()...)
		return pinned
	}
	outcome, err := record(ctx, a.project.Store, a.entry.Name, c, a.reason)
	if err != nil {
		outcome.Error = report.Failure(fmt.Errorf("the pin is written, but not its acceptance: %w", err), nil)
	}
	outcome.Tools = pinned.Tools
	outcome.OldTokens = rules.Tokens(c.from.snapshot)
	outcome.NewTokens = pinned.NewTokens
	outcome.To = pinned.To
	outcome.File = pinned.File
	outcome.Notes = slices.Concat(c.from.notes, pinned.Notes, outcome.Notes)
	return outcome
}

func (a *accepter) whereElseToLook() []string {
	const advice = "If an earlier commit pinned one, name the branch or release before it with --merge-base or --base."
	notes := []string{"There is no break to accept. " + advice}
	if shapes, err := shape.Load(a.project.Store, a.entry.Name); err == nil && shapes.Len() > 0 {
		command := "mcpdrift smoke " + a.entry.Name + " --accept " + accepted.ReasonPlaceholder
		notes = append(notes, "To accept a break in what its tools return, run: "+command)
	}
	return notes
}

// findStep returns the step whose breaks are accepted. Without a base it starts at the working
// tree's pin or, if a pin that is not committed has already taken the breaks in, at HEAD's.
func (a *accepter) findStep(ctx context.Context) (comparison, error) {
	c, err := a.stepFrom(ctx, a.base)
	if a.base != nil || err == nil && c.isRefused() {
		return c, err
	}
	head, headErr := a.git.At("HEAD")
	if headErr != nil { // there is no git, or no commit yet
		return c, err
	}
	sinceHead, headErr := a.stepFrom(ctx, head)
	if errors.As(headErr, new(cancellable.StoppedError)) {
		return comparison{}, headErr
	}
	if headErr == nil && (err != nil || len(sinceHead.decide().Breaks()) > 0) {
		return sinceHead, nil
	}
	return c, err
}

// stepFrom compares the list with a base, and adds the saved calls that it breaks and the permissions that it widens.
func (a *accepter) stepFrom(ctx context.Context, base *server.Revision) (comparison, error) {
	from, err := a.baselineAt(base)
	if err != nil {
		return comparison{}, err
	}
	calls, err := saved.Load(a.project.Store, a.entry.Name)
	if err != nil {
		return comparison{}, err
	}
	policy := a.project.Policy(a.entry, a.masker)
	policy.Uses = dependents{pinned: from.snapshot.Union()}.usesOf(a.entry, calls)
	if a.entry.Vendor || a.entry.UsesReferences {
		policy.Uses = nil // a check may find more tools in use than the config names
	}
	ctx, cancel := a.project.Deadline(ctx, a.entry)
	defer cancel()
	c, err := a.compare(ctx, from, a.subject(a.list, policy))
	if err != nil {
		return c, err
	}
	widened := a.widenings(ctx, from.snapshot, a.list)
	c.step.Found = slices.Concat(c.step.Found, calls.Findings(from.snapshot.Union(), a.list.Union()), widened)
	return c, nil
}

// record writes the acceptance of a comparison's breaks, and returns the outcome with those accepted.
func record(ctx context.Context, store contract.Store, name string, c comparison, reason string) (report.Server, error) {
	acceptance := rules.Acceptance{Reason: reason, Breaks: c.decide().Breaks()}
	if len(acceptance.Breaks) == 0 {
		return report.Server{From: c.from.label, Notes: []string{"There is no break to accept."}}, nil
	}
	var err error
	acceptance.Name, err = accepted.Save(store, name, acceptance)
	if err != nil {
		return report.Server{}, err
	}
	file := server.Relative(accepted.Path(store, name, acceptance.Name))
	c.evidence.Acceptances = append(c.evidence.Acceptances, acceptance)
	outcome := outcomeOf(c.decide())
	outcome.From = c.from.label
	breaks := text.Count(len(acceptance.Breaks), "break")
	outcome.Notes = []string{fmt.Sprintf("Accepted %s in %s. Commit it with the pin.", breaks, file)}
	return outcome, history.RefuseIgnored(ctx, file)
}
