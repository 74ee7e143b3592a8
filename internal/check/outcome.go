package check

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// report returns a server's outcome.
func (g *gathering) report(v rules.Verdict) report.Server {
	outcome := outcomeOf(v)
	if g.shown.from.snapshot != nil {
		outcome = compared(g.shown.from.snapshot, g.list, v)
		notes := slices.Concat(g.remarks, catalogNotes(g.entry, g.list), g.dependents.notes(v))
		outcome.Notes = distinct(slices.Concat(notes, g.nextStep(v), g.fixAdvice()))
	}
	outcome.Name = g.entry.Name
	outcome.Duration = g.took + g.spent
	outcome.Vendor = g.entry.Vendor
	outcome.From = g.baseline.label
	outcome.To = g.label
	if step := g.shown.evidence.Release; step != nil {
		outcome.From = g.shown.from.label
		if !isSameVersion(outcome.From, step.From.String()) {
			outcome.From = step.From.String()
		}
	}
	if outcome.From == contract.Unreleased && !g.version.isGiven && g.timeline.isReleased(outcome.To) {
		outcome.To = contract.Unreleased // as pin would label it
	}
	if g.plan.err == nil {
		outcome.File = g.project.ContractFile(g.entry.Name, g.shownLabel())
	}
	switch {
	case g.isGated: // a vendor owes us no step
		outcome.Bump = ""
	case g.sinceRelease != nil:
		outcome.Bump = *g.sinceRelease
	}
	if g.standIn != nil && g.plan.err == nil {
		outcome.NotContacted = true
		outcome.To = g.standIn.label
	}
	if g.err != nil {
		outcome.Error = report.Failure(g.err, g.masker)
	}
	return outcome
}

// shownLabel names the contract that findings point into: the baseline, if the working tree still has its file.
func (g *gathering) shownLabel() string {
	label := cmp.Or(g.shown.from.label, g.baseline.label)
	if label == contract.Unreleased && g.pin.snapshot != nil {
		return g.pin.label
	}
	return label
}

// distinct returns the sentences that are not empty, each once.
func distinct(sentences []string) []string {
	var kept []string
	for _, sentence := range sentences {
		if sentence != "" && !slices.Contains(kept, sentence) {
			kept = append(kept, sentence)
		}
	}
	return kept
}

// catalogNotes says what may lie behind a list's tools, and was not examined.
func catalogNotes(entry *config.Server, list *contract.Snapshot) []string {
	tools := tool.Lists(list)[0]
	if entry.Catalog != nil && tools.Named(entry.Catalog.Run) == nil {
		return []string{"No catalogue was read, since " + entry.Catalog.Run + " is not listed."}
	}
	var notes []string
	for _, name := range tools.UnreadDispatchers() {
		note := text.Clip(name, 80) + " looks like a dispatcher, and the tools behind it were not examined."
		if entry.Catalog == nil {
			note += " To pin them, give the entry catalog: {list: TOOL, run: " + text.Clip(name, 80) + "}."
		}
		notes = append(notes, note)
	}
	return notes
}

// nextStep gives the command that takes the changes in, if one is needed.
func (g *gathering) nextStep(v rules.Verdict) []string {
	target := slices.Concat([]string{g.entry.Name}, g.repeat.List)
	pinTo := func(aim string) []string {
		return []string{"To " + aim + ", run this and commit the result: mcpdrift pin " + text.ShellLine(target)}
	}
	isStale := func(f rules.Finding) bool { return f.Rule == rules.PinStale.ID && f.Waived == nil }
	switch {
	case g.entry.Vendor && v.Drifted() && (!g.hasBase || slices.ContainsFunc(v.Findings, isStale)):
		return pinTo("take this release in")
	case slices.ContainsFunc(v.Findings, rules.Finding.Acceptable):
		return []string{acceptAdvice(append(target, g.baseToAcceptFrom()...))}
	case slices.ContainsFunc(v.Findings, isStale):
		return pinTo("bring the pin up to date")
	case !g.hasBase && v.Drifted() && len(v.Breaking()) == 0:
		return pinTo("take these changes in")
	}
	return nil
}

func acceptAdvice(words []string) string {
	words = append(words, "--reason", accepted.ReasonPlaceholder)
	return "If the breaks are meant, run this and commit the result: mcpdrift accept " + text.ShellLine(words)
}

// baseToAcceptFrom returns the flag that shows accept the breaks that a later pin has already taken in.
func (g *gathering) baseToAcceptFrom() []string {
	from := g.shown.from
	if from.at == nil || g.pin.snapshot != nil && bytes.Equal(g.pin.snapshot.Bytes(), from.snapshot.Bytes()) {
		return nil
	}
	if from.release != nil && from.release.tag != nil {
		return []string{"--base", from.release.String()}
	}
	return baseFlag(from.at)
}

// baseFlag returns the flag that leads accept to a base.
func baseFlag(base *server.Revision) []string {
	if tag, isRelease := base.Release(); isRelease {
		return []string{"--base", tag.String()}
	}
	// CI checks a merge. The user's own checkout has another HEAD, and may be behind the base.
	if strings.Contains(base.Ref, "HEAD") {
		return []string{"--merge-base", base.Commit}
	}
	return []string{"--merge-base", base.Ref}
}

// fixAdvice tells of the lines that refs can mend.
func (g *gathering) fixAdvice() []string {
	d := g.dependents
	if d.index == nil {
		return nil
	}
	mendable := d.index.Mendable(d.name, d.policy)
	if mendable == 0 {
		return nil
	}
	advice := "To mend " + text.Count(mendable, "reference")
	if g.pin.snapshot == nil || len(rules.Stale(g.pin.snapshot, g.list, d.policy)) > 0 {
		advice += " once it is pinned"
	}
	words := slices.Concat([]string{d.name, "--fix"}, g.repeat.Project)
	return []string{advice + ", run: mcpdrift refs " + text.ShellLine(words)}
}

// outcomeOf returns what a verdict says of a server.
func outcomeOf(v rules.Verdict) report.Server {
	return report.Server{
		Findings: v.Findings,
		Silenced: len(v.Silenced) + len(v.Masked),
		Patches:  v.Patches,
		Added:    v.Added,
		Sides:    v.Sides(),
		Bump:     v.Bump(),
		Drifted:  v.Drifted(),
	}
}

// compared returns the outcome of judging a list against an earlier one, which is nil if it was judged by itself.
func compared(old, new *contract.Snapshot, v rules.Verdict) report.Server {
	outcome := outcomeOf(v)
	outcome.Tools = len(new.Union().Tools)
	outcome.NewTokens = rules.Tokens(new)
	if old != nil {
		outcome.OldTokens = rules.Tokens(old)
	}
	return outcome
}

// failed returns the outcome of an error whose text holds no credential.
func failed(err error) report.Server {
	return report.Server{Error: report.Failure(err, nil)}
}
