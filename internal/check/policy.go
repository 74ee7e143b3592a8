package check

import (
	"context"
	"errors"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// mostNamed is how many files or tools a weakening names.
const mostNamed = 5

// weakened is how a server's config checks less than the base's did.
type weakened struct {
	findings   []rules.Finding
	severities map[string]rules.Severity // the base's
	notes      []string
}

func (g *gathering) weakenings(ctx context.Context, repo *repository) (weakened, error) {
	if g.baseline.at == nil || g.project.Config == nil {
		return weakened{}, nil
	}
	file, entry, err := g.baseline.config()
	if err != nil {
		return weakened{notes: []string{"The policy was not compared with the base's: " + secret.Mask(err.Error())}}, nil
	}
	current := g.declaredPolicy()
	earlier := file.Policy(entry)
	earlier.Name = current.Name
	earlier.Strict = current.Strict
	earlier.Credentials = current.Credentials
	w := weakened{severities: earlier.Severities}
	if entry != nil {
		// If the base's calls cannot be read, the uses stay as its config gives them.
		calls, _ := saved.Load(g.baseline.folder.Store, entry.Name)
		earlier.Uses = g.dependents.usesOf(entry, calls)
		w.findings, err = g.weakenedEntry(ctx, repo, file, entry, earlier)
	}
	ofPolicy, policyErr := current.WeakerThan(ctx, earlier, g.baseline.snapshot, g.list)
	w.findings = append(w.findings, ofPolicy...)
	return w, errors.Join(err, policyErr)
}

// declaredPolicy returns the policy to compare with the base's. To take a tool that a
// vendor has dropped out of uses is how a re-pin is mended, and so weakens nothing.
func (g *gathering) declaredPolicy() rules.Policy {
	policy := g.dependents.policy
	policy.Uses = slices.Clone(g.dependents.uses)
	if !g.isGated || policy.Uses == nil {
		return policy
	}
	for _, pinned := range g.baseline.snapshot.Tools {
		if !slices.ContainsFunc(g.list.Tools, func(tool contract.Item) bool { return tool.Name == pinned.Name }) {
			policy.Uses = append(policy.Uses, pinned.Name)
		}
	}
	return policy
}

// weakenedEntry returns a finding for each way in which the config sees less than
// the base's did of the server, or of what depends on it.
func (g *gathering) weakenedEntry(
	ctx context.Context, repo *repository, base *config.File, entry *config.Server, earlier rules.Policy,
) ([]rules.Finding, error) {
	var all []rules.Finding
	if entry.Resources && !g.entry.Resources {
		const message = "resources are no longer listed, so no change to them is seen"
		all = append(all, rules.PolicyWeakened.Finding("", "", message, contract.ResourcesKey))
	}
	if g.becomesVendor {
		all = append(all, weakening("now a vendor, so later changes neither start it nor fail on each of its breaks",
			"This change is still checked as one to a server of your own."))
	}
	if g.isGated && len(earlier.Uses) > 0 && g.dependents.uses == nil {
		all = append(all, weakening("uses is gone, so a break in its tools no longer fails a re-pin", ""))
	}
	switch {
	case !followsReferences(base, entry):
		return all, nil
	case !g.followsReferences():
		return append(all, weakening("references are no longer looked for", "")), nil
	case g.dependents.index == nil: // that is reported
		return all, nil
	}
	for _, name := range entry.ClientNames() {
		if !isCalled(g.entry, name) {
			all = append(all, weakening("no longer called "+name+", so references by that name will not be seen",
				"Rewrite any that are left, deny rules too. If clients still use the name, add it to replay.names."))
		}
	}
	if slices.Equal(base.References, g.project.Config.References) {
		return all, nil
	}
	left := repo.unreadOf(ctx, g.dependents.index, base.References)
	return append(all, left.weakenings(g.entry.Name)...), left.err
}

// weakenings returns a finding if the base's globs select files that ours leave out.
func (left unread) weakenings(server string) []rules.Finding {
	if left.err != nil || len(left.files) == 0 {
		return nil
	}
	var hidden []string
	for _, f := range left.index.Stale(server) {
		for _, line := range f.References {
			hidden = append(hidden, line.String())
		}
	}
	detail := ""
	if len(hidden) > 0 {
		detail = "It hides stale references at " + text.List(hidden, mostNamed) + "."
	}
	return []rules.Finding{weakening("references no longer covers "+text.List(left.files, mostNamed), detail)}
}

func weakening(message, detail string) rules.Finding {
	message = secret.Mask(message)
	f := rules.PolicyWeakened.Finding("", "", message, message)
	f.Detail = secret.Mask(detail)
	return f
}

// auditWaivers returns a finding for each expired or unused waiver, by server. A server's own waivers
// are reported under it, and the top-level ones under the first server that was checked.
func auditWaivers(
	file *config.File, gathered []*gathering, absent []report.Server, repo *repository,
) map[string][]rules.Finding {
	// A waiver's id may be that of a finding of refs, so the repository is read if one seems unused.
	audit := func(waivers []rules.Waiver, found []rules.Finding, sawAll bool, servers ...*gathering) []rules.Finding {
		policy := rules.Policy{Waivers: waivers}
		if !sawAll { // what was not seen may need the waiver
			return slices.DeleteFunc(policy.Audit(found), isUnusedWaiver)
		}
		if slices.ContainsFunc(policy.Audit(found), isUnusedWaiver) {
			for _, g := range servers {
				found = slices.Concat(found, repo.staleLines(g.entry.Name))
			}
		}
		return policy.Audit(found)
	}

	stale := map[string][]rules.Finding{}
	topLevel := file.Policy(nil).Waivers
	checked := slices.DeleteFunc(slices.Clone(gathered), func(g *gathering) bool { return g.err != nil })
	sawAll := file != nil && len(checked) == len(file.Servers)
	var everything []rules.Finding
	for _, g := range checked {
		found := g.found()
		own := slices.DeleteFunc(file.Policy(g.entry).Waivers, func(w rules.Waiver) bool { return slices.Contains(topLevel, w) })
		stale[g.entry.Name] = audit(own, found, g.standIn == nil, g)
		everything = append(everything, found...)
		sawAll = sawAll && g.standIn == nil
	}
	for _, outcome := range absent {
		everything = append(everything, outcome.Findings...)
	}
	if len(checked) > 0 {
		first := checked[0].entry.Name
		stale[first] = append(stale[first], audit(topLevel, everything, sawAll, checked...)...)
	}
	return stale
}

func isUnusedWaiver(f rules.Finding) bool { return f.Rule == rules.WaiverUnused.ID }
