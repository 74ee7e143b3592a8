package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/refs"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// dependents are what of ours depends on a server: the config's uses, the saved calls and the repository's lines.
// They are the evidence of use, and have findings of their own where a list breaks them.
type dependents struct {
	name    string
	pinned  *contract.Snapshot
	index   *refs.Index      // nil unless references are followed
	calls   *saved.File      // nil if they cannot be read
	called  map[string][]int // their lines, by tool
	broken  []saved.Break
	isGated bool
	uses    []string     // as the config declares or derives them
	policy  rules.Policy // its Uses may be wider
}

func readDependents(r *reading, index *refs.Index) (dependents, error) {
	d := dependents{name: r.entry.Name, pinned: r.baseline.snapshot.Union(), index: index, isGated: r.isGated && index != nil}
	d.policy = r.project.Policy(r.entry, r.masker)
	var err error
	if d.calls, err = saved.Load(r.project.Store, d.name); err == nil {
		d.called = d.calls.Lines(d.pinned)
		d.broken = d.calls.Breaks(d.pinned, r.list.Union())
	}
	d.uses = d.usesOf(r.entry, d.calls)
	d.policy.Uses = d.uses
	if d.isGated && d.uses != nil {
		// Uses adds to what fails this gate. It must not lower a finding that breaks a line or a saved call.
		d.policy.Uses = append(slices.Clone(d.uses), d.toolsInUse()...)
	}
	return d, err
}

// usesOf returns an entry's uses, with the pinned tools that it has derived from saved calls, which
// may be nil, or from references. A nil result means every tool.
func (d dependents) usesOf(s *config.Server, calls *saved.File) []string {
	uses := s.Uses
	if s.Replay.DeriveUses && calls != nil && calls.Len() > 0 {
		called := calls.Lines(d.pinned)
		uses = append([]string{}, uses...)
		for _, tool := range d.pinned.Tools {
			if called[tool.Name] != nil {
				uses = append(uses, tool.Name)
			}
		}
	}
	if s.UsesReferences && d.index != nil {
		named := d.index.Used(d.name)
		isNamed := func(name string) bool { return slices.Contains(named, name) }
		uses = append(append([]string{}, uses...), d.pinnedToolsThat(isNamed)...)
	}
	return uses
}

// toolsInUse returns the pinned tools that a line, a saved call or uses names, by their old names or their new ones.
func (d dependents) toolsInUse() []string {
	named := slices.Concat(d.index.Used(d.name), jsonv.Keys(d.called))
	return d.pinnedToolsThat(func(name string) bool { return slices.Contains(named, name) || d.isInUses(name) })
}

// pinnedToolsThat returns the pinned tools whose name passes a test, or whose successor's does.
func (d dependents) pinnedToolsThat(passes func(name string) bool) []string {
	var names []string
	for _, tool := range d.pinned.Tools {
		if passes(tool.Name) || passes(d.index.Successor(d.name, tool.Name)) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// isInUses reports whether an entry of uses covers a tool.
func (d dependents) isInUses(tool string) bool {
	return tool != "" && slices.ContainsFunc(d.uses, func(use string) bool { return text.Glob(use, tool) })
}

// withUse returns a comparison whose findings have the lines that they bear on, and whose evidence says what
// they do to them. A change that is harmless by nature gets no lines, or each new parameter would lead the report.
func (d dependents) withUse(c comparison) comparison {
	if d.index == nil {
		return c
	}
	inferred := map[string]rules.Use{} // by id
	c.step.Found = d.index.Attach(d.name, c.step.Found)
	for i := range c.step.Found {
		f := &c.step.Found[i]
		configured, isConfigured := d.policy.Severities[f.Rule]
		f.References = f.References.Merge(d.callLines(d.callsTouchedBy(*f)))
		if d.isGated {
			inferred[f.ID] = d.gatedUse(*f)
		}
		if max(f.Severity, configured) < rules.Warning || inferred[f.ID].Effect == rules.ReportedApart && !isConfigured {
			f.References = nil
		}
	}
	c.evidence.Use = func(f rules.Finding) rules.Use { return cmp.Or(d.policy.DeclaredUse(f), inferred[f.ID]) }
	return c
}

// gatedUse says what a vendor's break does to what is known to depend on the vendor.
// What it breaks fails by a finding of its own: a stale reference, or a saved call.
func (d dependents) gatedUse(f rules.Finding) rules.Use {
	switch {
	case !d.mayLower(f):
		return rules.Use{}
	case d.index.Breaks(d.name, f) || slices.ContainsFunc(d.broken, func(b saved.Break) bool { return explains(f, b) }):
		return rules.Use{Effect: rules.ReportedApart, Inferred: true}
	case f.References != nil || f.Tool == "": // a line may depend on it; prompts are not looked for
		return rules.Use{Effect: rules.Touches, Inferred: true}
	}
	return rules.Use{Effect: rules.Unused, Inferred: true}
}

// mayLower reports whether a finding is a break whose weight is for the vendor's gate to tell.
func (d dependents) mayLower(f rules.Finding) bool {
	impact := f.Impact()
	stopsEveryCall := impact.Hides || impact.Refusal == rules.TaskNeeded
	switch {
	case f.Severity != rules.Breaking || impact.Global:
		return false
	case f.Tool == "":
		return strings.HasPrefix(f.Path, jsonv.Pointer(contract.PromptsKey)+"/")
	case stopsEveryCall && f.References != nil:
		return false
	case impact.Refusal == rules.ToolGone:
		return !d.isInUses(f.Tool)
	}
	return !d.isInUses(f.Tool) && !d.isInUses(d.index.Successor(d.name, f.Tool))
}

// brokenBy returns the findings of the saved calls and the lines that a comparison's list breaks.
// A line is left out if a change that fails the run already shows it.
func (d dependents) brokenBy(c comparison) []rules.Finding {
	var findings []rules.Finding
	for _, b := range d.broken {
		f := b.Finding
		if f.References = d.callLines(b.Calls); f.References != nil {
			f.Detail = "" // it gave the first line
		}
		findings = append(findings, f)
	}
	if d.index == nil {
		return findings
	}
	return append(findings, d.index.Stale(d.name, c.decide().Breaking()...)...)
}

// callsTouchedBy returns the lines of the saved calls that a finding bears on. If it
// refuses calls, those are the ones that it breaks; otherwise, all to its tool.
func (d dependents) callsTouchedBy(f rules.Finding) []int {
	if refusal := f.Impact().Refusal; refusal == rules.NoRefusal || refusal == rules.TaskNeeded {
		return d.called[f.Tool]
	}
	var lines []int
	for _, b := range d.broken {
		if explains(f, b) {
			lines = append(lines, b.Calls...)
		}
	}
	return lines
}

// explains reports whether a change that refuses calls is at the place where some saved ones fail.
func explains(change rules.Finding, b saved.Break) bool {
	changed := schema.Path(change.Path)
	failing := schema.Path(b.Path)
	refuses := change.Impact().Refusal != rules.NoRefusal
	return refuses && change.Tool == b.Tool && (failing.Within(changed) || changed.Within(failing))
}

// callLines returns lines of the saved calls' file as references, if those are followed.
func (d dependents) callLines(numbers []int) rules.References {
	if d.index == nil || len(numbers) == 0 {
		return nil
	}
	file := d.index.PathOf(d.calls.Path)
	var lines rules.References
	for _, number := range numbers {
		lines = append(lines, rules.Reference{File: file, Line: number})
	}
	return lines
}

// notes say what the vendor's gate lowered in a verdict, and how much of the repository was read.
func (d dependents) notes(v rules.Verdict) []string {
	if d.index == nil {
		return nil
	}
	lowered := 0
	for _, f := range v.Findings {
		if f.SettledBy == rules.ByUse && d.policy.DeclaredUse(f) == (rules.Use{}) {
			lowered++
		}
	}
	var notes []string
	if lowered > 0 {
		const format = "Lowered %s: a vendor's re-pin fails only for the lines, saved calls and uses that it breaks."
		notes = append(notes, fmt.Sprintf(format, text.Count(lowered, "breaking finding")))
	}
	if lowered > 0 && len(d.uses)+len(d.toolsInUse()) == 0 {
		notes = append(notes, "Nothing here names this server's tools. If your files call it by another name, "+
			"add that to replay.names; if they are elsewhere, set uses.")
	}
	return append(notes, d.index.Coverage(d.name)...)
}

// orphans reports the lines that the server's new name in the client's file leaves behind.
func (g *gathering) orphans(ctx context.Context, repo *repository) ([]rules.Finding, error) {
	_, former, _ := g.baseline.config() // weakenings says if the base's config was not read
	if former == nil || g.dependents.index == nil || !g.entry.IsImported() || isCalled(g.entry, former.Name) {
		return nil, nil
	}
	return repo.orphans(ctx, former, g.entry.Name)
}

// isCalled reports whether the config says that clients know a server by a name.
func isCalled(s *config.Server, name string) bool {
	return slices.Contains(s.ClientNames(), name)
}

// orphans returns a finding for the lines that use a server's name after a change has taken that
// name out of the client's file. The server is now called current, or is gone if that is "".
// Only an imported name is known to be the client's; any other may be just a label.
func (repo *repository) orphans(ctx context.Context, former *config.Server, current string) ([]rules.Finding, error) {
	if !former.IsImported() {
		return nil, nil
	}
	index, err := repo.index()
	if err != nil && !errors.Is(err, refs.ErrNoFiles) {
		return nil, err
	}
	lines, err := index.Orphans(ctx, former.Name, current)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	message := fmt.Sprintf("the client no longer has %q, so its tools cannot be called", former.Name)
	if current != "" {
		message = fmt.Sprintf("the client now calls it %q, so mcp__%s matches nothing", current, former.Name)
	}
	f := rules.ReferenceStale.Finding("", "", message, "server", former.Name)
	f.References = lines
	f.Detail = "Edit these lines by hand; refs does not know a server's former name."
	return []rules.Finding{f}, nil
}
