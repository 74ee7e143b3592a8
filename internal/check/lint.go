package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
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
	live := each(p, servers, func(s *config.Server) *lintedList { return lintLive(ctx, p, s) })
	return lintTogether(append(lists, live...)), nil
}

// A lintedList is one server's part of a lint run.
type lintedList struct {
	outcome report.Server // all but what is decided
	policy  rules.Policy
	found   []rules.Finding
	tools   []string // their names, each once and masked
}

func findDefects(ctx context.Context, list *contract.Snapshot, policy rules.Policy, masker *secret.Masker) (*lintedList, error) {
	l := &lintedList{outcome: compared(nil, list, rules.Verdict{}), policy: policy, tools: toolNames(list, masker)}
	var err error
	l.found, err = rules.Defects(ctx, list, policy)
	return l, err
}

func lintSaved(ctx context.Context, p *server.Project, ref string) (*lintedList, error) {
	ctx, cancel := p.OfflineDeadline(ctx)
	defer cancel()
	source, err := p.Read(ctx, ref)
	if err != nil {
		return nil, err
	}
	l, err := findDefects(ctx, source.Snapshot, offlinePolicy(p, source.Name), nil)
	l.outcome.Name = cmp.Or(source.Name, nameOfSaved(source))
	l.outcome.To = source.Label
	l.outcome.File = source.File
	return l, err
}

// lintLive needs no pin. If there is one, the server is asked as it was then, and findings point into it.
func lintLive(ctx context.Context, p *server.Project, s *config.Server) (l *lintedList) {
	start := time.Now()
	defer func() {
		l.outcome.Name = s.Name
		l.outcome.Vendor = s.Vendor
		l.outcome.Duration = time.Since(start)
	}()
	ctx, cancel := p.Deadline(ctx, s)
	defer cancel()
	pin, pinErr := loadBaseline(p.Store, s.Name)
	live, err := p.Fetch(ctx, s, pin.snapshot)
	if err == nil {
		l, err = findDefects(ctx, live.Snapshot, p.Policy(s, live.Masker), live.Masker)
	}
	if err != nil {
		return &lintedList{outcome: failed(err)}
	}
	l.found = append(l.found, live.LogLeaks()...)
	l.outcome.To = server.Label(live.Snapshot, live.Masker)
	if pinErr == nil {
		l.outcome.File = p.ContractFile(s.Name, pin.label)
	}
	return l
}

// toolNames returns the masked names of a list's tools, in order and each once. The masker may be nil.
func toolNames(list *contract.Snapshot, masker *secret.Masker) []string {
	var names []string
	for _, item := range list.Tools {
		names = append(names, masker.Mask(item.Name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lintTogether returns the lists' outcomes, with what only a client that has all of the servers
// would meet. Of several versions of one server, the first counts.
func lintTogether(lists []*lintedList) []report.Server {
	var together []*lintedList
	seen := map[string]bool{}
	for _, l := range lists {
		if l.outcome.Error == nil && !seen[l.outcome.Name] {
			seen[l.outcome.Name] = true
			together = append(together, l)
		}
	}
	if len(together) > 1 {
		addSharedNames(together)
		addTotals(together)
	}
	var outcomes []report.Server
	for _, l := range lists {
		verdict := rules.Decide(l.found, l.policy, rules.Evidence{})
		l.outcome.Findings = verdict.Findings
		l.outcome.Silenced = len(verdict.Silenced)
		outcomes = append(outcomes, l.outcome)
	}
	return outcomes
}

// addSharedNames reports a shared name under each server but the first that has it.
func addSharedNames(lists []*lintedList) {
	owners := map[string][]string{}
	for _, l := range lists {
		for _, name := range l.tools {
			if earlier := owners[name]; name != "" && earlier != nil {
				l.found = append(l.found, rules.ToolNameShared.Finding(name, "", "also a tool of "+text.List(earlier, 5)))
			}
			owners[name] = append(owners[name], l.outcome.Name)
		}
	}
}

// addTotals reports the totals under the last server.
func addTotals(lists []*lintedList) {
	tools := 0
	tokens := 0
	for _, l := range lists {
		tools += l.outcome.Tools
		tokens += l.outcome.NewTokens
	}
	last := lists[len(lists)-1]
	last.found = append(last.found, rules.PastTotals(tools, tokens)...)
	const format = "Together, the %d servers read list %s, at about %d tokens."
	last.outcome.Notes = append(last.outcome.Notes, fmt.Sprintf(format, len(lists), text.Count(tools, "tool"), tokens))
}
