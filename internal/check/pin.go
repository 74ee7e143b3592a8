package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// PinOptions are the options of the pin command.
type PinOptions struct {
	As         string // the label, in place of the server's own version
	AllowEmpty bool
	// KeepBaseline records the list as an older release, among the versions before the baseline.
	KeepBaseline bool
	// History is how many published releases before the baseline to record. With KeepBaseline, only those are.
	History int
}

// Pin writes the contracts of live servers. Each outcome holds the drift that
// this accepts. A new server whose address the selection gives is added to the config.
func Pin(ctx context.Context, p *server.Project, selection server.Selection, o PinOptions) ([]report.Server, error) {
	servers, err := p.Select(selection)
	if err != nil {
		return nil, err
	}
	git := p.Git(ctx)
	defer git.Close()
	pinLive := func(s *config.Server) report.Server {
		outcome := newPinner(newTimeline(p, git, s), o, nil).pin(ctx)
		if selection.Address != nil && outcome.Error == nil && p.Config.Server(s.Name) == nil {
			notes, err := config.Add(p.ConfigPath, s.Name, *selection.Address)
			outcome.Notes = append(outcome.Notes, notes...)
			if err != nil {
				outcome.Error = report.Failure(err, nil)
			}
		}
		return outcome
	}
	if o.History == 0 {
		return eachOutcome(p, servers, pinLive), nil
	}
	var installing sync.Mutex // one server's releases are already installed side by side
	return eachOutcome(p, servers, func(s *config.Server) report.Server {
		outcome := describeBaseline(p, s.Name)
		if !o.KeepBaseline {
			outcome = pinLive(s)
		}
		_, isPublished := s.Published()
		if outcome.Error != nil || !isPublished && len(selection.Names) == 0 && len(servers) > 1 {
			return outcome
		}
		installing.Lock()
		defer installing.Unlock()
		notes, err := pinPast(ctx, p, git, s, o.History)
		outcome.Notes = append(outcome.Notes, notes...)
		if err != nil {
			outcome.Error = report.Failure(err, nil)
		}
		return outcome
	}), nil
}

// PinSaved pins a saved list as the named server's contract. See [server.Project.Read] for ref.
func PinSaved(ctx context.Context, p *server.Project, name, ref string, o PinOptions) ([]report.Server, error) {
	servers, source, err := choose(ctx, p, server.Selection{Command: "pin", Names: []string{name}}, ref)
	if o.KeepBaseline && errors.Is(err, errLacksModes) { // an older release may have had none
		err = nil
	}
	if err != nil {
		return nil, err
	}
	o.As = cmp.Or(o.As, source.Package.Version)
	git := p.Git(ctx)
	defer git.Close()
	return eachOutcome(p, servers, func(s *config.Server) report.Server {
		return newPinner(newTimeline(p, git, s), o, source.Snapshot).pin(ctx)
	}), nil
}

// A pinner is the state of pinning one server.
type pinner struct {
	PinOptions
	*timeline

	resolver conflictResolver // of the merge conflicts in the server's folder
	label    string           // what the list is pinned as, once that is known
	released string           // the label that it would have had, if that version has been released
	labels   []string         // of the versions pinned so far
	next     string           // the label that this pin goes before; empty if it becomes the baseline
	previous baseline         // its snapshot is nil for a first pin, or a damaged one

	list     *contract.Snapshot // what is pinned; fetched if nil
	masker   *secret.Masker     // nil for a saved list
	logLeaks []rules.Finding
	notes    []string
}

// newPinner returns a pinner of a saved list or, if that is nil, of the live one.
func newPinner(t *timeline, o PinOptions, list *contract.Snapshot) *pinner {
	return &pinner{PinOptions: o, timeline: t, list: list}
}

func (p *pinner) pin(ctx context.Context) report.Server {
	if err := p.loadPrevious(); err != nil {
		return failed(err)
	}
	isGiven := p.As != ""
	if err := p.declareLabel(ctx); err != nil {
		return failed(err)
	}
	if p.list == nil {
		if err := p.fetch(ctx); err != nil {
			return report.Server{From: p.previous.label, Error: report.Failure(err, nil)}
		}
	}
	if err := p.place(isGiven); err != nil {
		return failed(err)
	}
	policy := p.project.Policy(p.entry, p.masker)
	c, err := p.examine(ctx, policy)
	if err != nil {
		return failed(fmt.Errorf("not pinned: %w", err))
	}
	outcome := compared(p.previous.snapshot, p.list, c.decide(p.logLeaks...))
	outcome.Vendor = p.entry.Vendor
	outcome.From = p.previous.label
	outcome.To = p.label
	switch secrets := secretsAmong(c.step.Found, policy); {
	case len(secrets) > 0:
		outcome.Findings = secrets
		outcome.Blocked = true
		err = fmt.Errorf("not pinned: the list holds a secret. Take it out of the server or, "+
			"if it is not one, add to waivers: {id: %q, reason: WHY}", secrets[0].ID)
	case len(p.list.Tools) == 0 && !p.AllowEmpty:
		outcome.Findings = nil
		err = errors.New("not pinned: the list has no tools. Check the server's credentials, or pass --allow-empty")
	default:
		err = p.write(ctx, &outcome, policy)
	}
	outcome.Notes = append(catalogNotes(p.entry, p.list), p.notes...)
	if err != nil {
		outcome.Error = report.Failure(err, p.masker)
	}
	return outcome
}

func (p *pinner) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// loadPrevious reads the pin that this one follows. A damaged one is no error,
// since pinning again is how it is repaired. One from a newer release is.
func (p *pinner) loadPrevious() error {
	p.resolver = newConflictResolver(p.project.Store.Dir, p.entry.Name)
	var err error
	p.labels, err = p.resolver.store().Versions(p.entry.Name)
	if err != nil && !errors.Is(err, contract.ErrNotPinned) {
		return err
	}
	if len(p.labels) == 0 {
		return nil
	}
	p.previous, err = loadBaseline(p.resolver.store(), p.entry.Name)
	if errors.Is(err, contract.ErrNewerFormat) {
		return err
	}
	if err != nil {
		p.note("The drift cannot be shown: %s", secret.Mask(err.Error()))
	}
	return nil
}

// declareLabel takes the label from where the config says, unless one is given. That is
// the working tree's version, and so not an older release's, unless the command names that.
func (p *pinner) declareLabel(ctx context.Context) error {
	if p.As != "" || p.KeepBaseline && (p.list != nil || p.entry.Launch().Package.ExactVersion() == "") {
		return nil
	}
	var err error
	p.As, err = p.project.DeclaredVersion(ctx, p.entry)
	return err
}

// fetch reads the live list. It keeps the previous pin's protocol revision, but
// not its client capabilities: those are the config's to change.
func (p *pinner) fetch(ctx context.Context) error {
	var revision *contract.Snapshot
	if p.previous.snapshot != nil && !p.KeepBaseline {
		revision = &contract.Snapshot{Protocol: p.previous.snapshot.Protocol, Eras: p.previous.snapshot.Eras}
	}
	live, err := p.project.Fetch(ctx, p.entry, revision)
	if err != nil {
		return err
	}
	p.list = live.Snapshot
	p.masker = live.Masker
	p.logLeaks = live.LogLeaks()
	p.notes = append(p.notes, findVolatileText(ctx, p.project, p.entry, live)...)
	return nil
}

// examine finds the drift from the previous pin, or the defects of a first one. It has the server's timeout to itself.
func (p *pinner) examine(ctx context.Context, policy rules.Policy) (comparison, error) {
	ctx, cancel := p.project.Deadline(ctx, p.entry)
	defer cancel()
	if p.previous.snapshot == nil {
		defects, err := rules.Defects(ctx, p.list, policy)
		return comparison{step: rules.Step{Found: defects}, policy: policy}, err
	}
	// A past that cannot be read excuses nothing, and a pin may be what repairs it.
	c, _ := p.compare(ctx, p.previous, p.subject(p.list, policy))
	return c, cancellable.Err(ctx)
}

// secretsAmong returns the leaks that keep a list from being stored. Only a waiver
// lifts that; a lower severity does not.
func secretsAmong(found []rules.Finding, policy rules.Policy) []rules.Finding {
	mayBeStored := func(f rules.Finding) bool { return f.Rule != rules.SecretLeaked.ID || policy.Waives(f) }
	return slices.DeleteFunc(slices.Clone(found), mayBeStored)
}

// findVolatileText fetches a list again, and returns a note on each thing that
// differs, such as a time stamp: it would fail every later check.
func findVolatileText(ctx context.Context, p *server.Project, s *config.Server, first *server.Live) []string {
	const most = 10
	second, err := p.Fetch(ctx, s, first.Snapshot)
	if err != nil {
		line, _, _ := strings.Cut(report.Failure(err, nil).Message, "\n")
		return []string{"A second fetch, to look for volatile text, failed: " + line}
	}
	policy := rules.Policy{Masks: p.Policy(s, nil).Masks, Credentials: first.Masker.Given()}
	step, err := rules.Find(ctx, first.Snapshot, second.Snapshot, policy)
	if err != nil {
		return nil // nothing is pinned after an interruption
	}
	var notes []string
	for _, f := range step.Found {
		// These two are reported whether or not anything changed.
		if f.Rule != rules.SecretLeaked.ID && f.Rule != rules.HiddenText.ID {
			notes = append(notes, volatileNote(f))
		}
	}
	if len(notes) > most {
		return append(notes[:most], fmt.Sprintf("They differ in %d more places.", len(notes)-most))
	}
	return notes
}

// volatileNote says what differs, and gives the mask that would ignore it.
func volatileNote(f rules.Finding) string {
	difference := strings.TrimSpace(f.Message + " " + text.Clip(f.Detail, 200))
	note := fmt.Sprintf("Two fetches in a row differ: %s %s.", cmp.Or(f.Tool, "the server's"), difference)
	switch {
	case f.Path == "":
		return note
	case f.Tool == "":
		return fmt.Sprintf("%s To ignore that, add to masks: {path: %q}", note, f.Path)
	}
	return fmt.Sprintf("%s To ignore that, add to masks: {tool: %q, path: %q}", note, f.Tool, f.Path)
}
