package refs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Options are those of the refs command.
type Options struct {
	Names []string // none means every server that is configured or pinned
	// Against is a list to take in place of one server's baseline, as [server.Project.Read] names it.
	Against string
	Fix     bool
}

// Run reports the lines of the repository that no longer fit the pins. With Fix, it reports what is left afterwards.
func Run(ctx context.Context, p *server.Project, options Options) ([]report.Server, error) {
	var against server.Source
	var err error
	if options.Against != "" {
		against, err = p.Read(ctx, options.Against)
		if err != nil {
			return nil, fmt.Errorf("--against: %w", err)
		}
	}
	names, err := chooseServers(p, options, against)
	if err != nil {
		return nil, err
	}
	steps := map[string]Step{names[0]: {To: against.Snapshot}}
	index, err := Scan(ctx, p, steps)
	if err != nil {
		return nil, err
	}

	var fixed map[string][]Fix
	var fixErr error
	if options.Fix {
		fixed, fixErr = index.fix(p, names)
	}
	if len(fixed) > 0 {
		index, err = Scan(ctx, p, steps)
		if err != nil {
			return nil, err
		}
	}

	var outcomes []report.Server
	for _, name := range names {
		outcome := index.outcome(p, name, fixed[name])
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

// chooseServers returns the servers to report on, each once. There is at least one.
func chooseServers(p *server.Project, options Options, against server.Source) ([]string, error) {
	known := serverNames(p)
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

func (x *Index) fix(p *server.Project, names []string) (map[string][]Fix, error) {
	var references []reference
	for _, name := range names {
		references = append(references, x.mendable(name, p.Policy(p.Entry(name), nil))...)
	}
	return x.mend(references)
}

func (x *Index) outcome(p *server.Project, name string, fixed []Fix) report.Server {
	s := x.servers[name]
	if err := x.Err(name); err != nil {
		return report.Server{Name: name, Error: report.Failure(err, nil)}
	}
	label := s.baseline
	outcome := report.Server{Name: name, To: label, File: p.ContractFile(name, label), Tools: len(s.last())}
	policy := p.Policy(p.Entry(name), nil)
	verdict := rules.Decide(x.Stale(name), policy, rules.Evidence{})
	outcome.Findings = verdict.Findings
	outcome.Silenced = len(verdict.Silenced)
	for _, fix := range fixed {
		outcome.Fixed = append(outcome.Fixed, report.Fix(fix))
		outcome.Notes = append(outcome.Notes, "Fixed "+report.Fix(fix).String())
	}
	outcome.Notes = append(outcome.Notes, x.Coverage(name)...)
	if len(s.Versions) == 1 {
		outcome.Notes = append(outcome.Notes, "There is no earlier pin, so no name is known to be lost.")
	}
	if n := x.Mendable(name, policy); n > 0 {
		outcome.Notes = append(outcome.Notes, "Add --fix to mend "+text.Count(n, "reference")+".")
	}
	return outcome
}
