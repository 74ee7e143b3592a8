package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/refs"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// RefsOptions are those of the refs command.
type RefsOptions struct {
	Names []string // none means every server that is configured or pinned
	// Against is a list to take in place of one server's baseline, as [server.Project.Read] names it.
	Against string
	Fix     bool
}

// Refs reports the lines of the repository that no longer fit the pins. With Fix, it reports what is left afterwards.
func Refs(ctx context.Context, p *server.Project, options RefsOptions) ([]report.Server, error) {
	var against server.Source
	var err error
	if options.Against != "" {
		against, err = p.Read(ctx, options.Against)
		if err != nil {
			return nil, fmt.Errorf("--against: %w", err)
		}
	}
	names, err := chooseForRefs(p, options, against)
	if err != nil {
		return nil, err
	}
	steps := map[string]refs.Step{names[0]: {To: against.Snapshot}}
	git := p.Git(ctx)
	defer git.Close()
	index, err := refs.Scan(ctx, p, git, steps)
	if err != nil {
		return nil, err
	}

	var fixed map[string][]refs.Fix
	var fixErr error
	if options.Fix {
		fixed, fixErr = index.Fix(names, func(name string) rules.Policy { return p.Policy(p.Entry(name), nil) })
	}
	if len(fixed) > 0 {
		index, err = refs.Scan(ctx, p, git, steps)
		if err != nil {
			return nil, err
		}
	}

	var outcomes []report.Server
	for _, name := range names {
		outcome := refsOutcome(p, index, name, fixed[name])
		if against.Snapshot != nil {
			outcome.From = outcome.To
			outcome.To = cmp.Or(against.Label, options.Against)
		}
		if fixErr != nil && outcome.Error == nil {
			outcome.Error = report.Failure(fixErr, nil)
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// chooseForRefs returns the servers to report on, each once. There is at least one.
func chooseForRefs(p *server.Project, options RefsOptions, against server.Source) ([]string, error) {
	known := refs.ServerNames(p)
	if len(known) == 0 {
		const advice = "go to your project's folder, or start with: mcpdrift pin NAME -- COMMAND"
		return nil, fmt.Errorf("there are no contracts in %s; %s", p.Store.Dir, advice)
	}
	var names []string
	for _, name := range options.Names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no server %q is pinned, only %s", name, text.List(known, 20))
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case len(names) > 0:
	case against.Name != "":
		names = []string{against.Name}
	default:
		names = known
	}
	switch {
	case against.Snapshot == nil:
		return names, nil
	case len(names) > 1:
		return nil, errors.New("--against is for one server; name it, as in: mcpdrift refs NAME --against FILE")
	case against.Snapshot.Tools == nil:
		return nil, fmt.Errorf("--against: %s lists no tools; give a saved tools/list", options.Against)
	}
	return names, nil
}

func refsOutcome(p *server.Project, index *refs.Index, name string, fixed []refs.Fix) report.Server {
	acceptances, err := storedAcceptances(p.Store, name)
	if err = cmp.Or(index.Err(name), err); err != nil {
		return report.Server{Name: name, Error: report.Failure(err, nil)}
	}
	policy := p.Policy(p.Entry(name), nil)
	verdict := rules.Decide(index.Stale(name), policy, rules.Evidence{Acceptances: acceptances})
	pins := index.Pins(name)
	outcome := report.Server{
		Name: name, To: pins.Baseline, File: p.ContractFile(name, pins.Baseline), Tools: pins.Tools,
		Findings: verdict.Findings, Silenced: len(verdict.Silenced),
	}
	for _, fix := range fixed {
		outcome.Fixed = append(outcome.Fixed, report.Fix(fix))
		outcome.Notes = append(outcome.Notes, "Fixed "+report.Fix(fix).String())
	}
	outcome.Notes = append(outcome.Notes, index.Coverage(name)...)
	if pins.Count == 1 {
		outcome.Notes = append(outcome.Notes, "There is no earlier pin, so a name that this one lacks is only a warning.")
	}
	if n := index.Mendable(name, policy); n > 0 {
		outcome.Notes = append(outcome.Notes, "Add --fix to mend "+text.Count(n, "reference")+".")
	}
	return outcome
}

// storedAcceptances returns all of a server's. A check against the base counts only those that are new.
func storedAcceptances(store contract.Store, name string) ([]rules.Acceptance, error) {
	files, err := accepted.Names(store, name)
	if err != nil {
		return nil, err
	}
	all := make([]rules.Acceptance, len(files))
	for i, file := range files {
		if all[i], err = accepted.Load(store, name, file); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// widenings returns what the repository's clients newly permit, if a server's list takes the place of another.
// There are none if the files cannot be read, as outside git. A check then says so, and nothing is accepted unseen.
func (t *timeline) widenings(ctx context.Context, from, to *contract.Snapshot) []rules.Finding {
	s := t.entry
	if !followsReferences(t.project.Config, s) {
		return nil
	}
	index, err := refs.Scan(ctx, t.project, t.git, map[string]refs.Step{s.Name: {From: from, To: to}})
	if err != nil {
		return nil
	}
	isOther := func(f rules.Finding) bool { return f.Rule != rules.PermissionWidened.ID }
	return slices.DeleteFunc(index.Stale(s.Name), isOther)
}
