package check

import (
	"cmp"
	"context"

	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// Lint reports every defect of the selected lists, alone and together. A name with an address,
// in the config or the selection, is read live; any other is a ref for [server.Project.Read].
func Lint(ctx context.Context, p *server.Project, selection server.Selection) ([]report.Server, error) {
	var lists []*lintedList
	var liveNames []string
	for _, name := range selection.Names {
		entry := p.Entry(name)
		if selection.Address != nil || entry.Command != "" || entry.URL != "" {
			liveNames = append(liveNames, name)
			continue
		}
		list, err := lintSaved(ctx, p, name)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	switch {
	case len(lists) > 0 && len(liveNames) == 0:
		return lintTogether(lists), nil
	case len(liveNames) == 0 && selection.Locates():
		liveNames = []string{"server"} // nothing is stored, so it needs no name of the user's
	}

	selection.Names = liveNames
	servers, err := p.Select(selection)
	if err != nil {
		return nil, err
	}
	live := map[*config.Server]*lintedList{}
	for _, s := range servers {
		live[s] = &lintedList{}
		lists = append(lists, live[s])
	}
	outcomes := p.Each(servers, func(s *config.Server) report.Server { return live[s].lintLive(ctx, p, s) })
	for i, s := range servers {
		live[s].outcome = outcomes[i]
	}
	return lintTogether(lists), nil
}

func lintSaved(ctx context.Context, p *server.Project, ref string) (*lintedList, error) {
	ctx, cancel := p.OfflineDeadline(ctx)
	defer cancel()
	source, err := p.Read(ctx, ref)
	if err != nil {
		return nil, err
	}
	policy := offlinePolicy(p, source.Name)
	outcome, err := server.Compute(ctx, func() (report.Server, error) { return linted(source.Snapshot, policy), nil })
	if err != nil {
		return nil, err
	}
	outcome.Name = cmp.Or(source.Name, nameOfSaved(source))
	outcome.To = source.Label
	outcome.File = source.File
	return &lintedList{outcome: outcome, policy: policy, tools: toolNames(source.Snapshot, nil)}, nil
}

// lintLive needs no pin. If there is one, the server is asked as it was then, and findings point into it.
func (l *lintedList) lintLive(ctx context.Context, p *server.Project, s *config.Server) report.Server {
	ctx, cancel := p.Deadline(ctx, s)
	defer cancel()
	pin, pinErr := loadBaseline(p.Store, s.Name)
	live, failure := p.Fetch(ctx, s, pin.snapshot)
	if failure != nil {
		return report.Server{Error: failure}
	}
	policy := p.Policy(s, live.Masker)
	outcome, err := server.Compute(ctx, func() (report.Server, error) { return linted(live.Snapshot, policy), nil })
	if err != nil {
		return failed(err)
	}
	l.policy = policy
	l.tools = toolNames(live.Snapshot, live.Masker)
	outcome.Add(policy, live.LogLeaks()...)
	outcome.To = server.Label(live.Snapshot, live.Masker)
	if pinErr == nil {
		outcome.File = p.ContractFile(s.Name, pin.label)
	}
	return outcome
}
