package refs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Stale returns a finding for each thing that the repository names and the server
// lacks, with its lines. No policy has been applied. What the changes in told
// already show at those lines is left out, though never a guard.
func (x *Index) Stale(server string, told ...rules.Finding) []rules.Finding {
	var findings []rules.Finding
	for _, alike := range x.staleByCause(server) {
		if alike.Key.guard == "" && slices.ContainsFunc(told, alike.Items[0].isBrokenBy) {
			continue
		}
		f := alike.Items[0].finding()
		f.References = linesOf(alike.Items)
		findings = append(findings, f)
	}
	return findings
}

// A cause is what the references of one finding share.
type cause struct {
	tool  string
	loss  loss
	guard guardKind
}

func (x *Index) staleByCause(server string) []report.Group[cause, reference] {
	fits := func(r reference) bool { return r.server.has(r.tool) && r.loss == loss{} && r.guard == "" }
	stale := slices.DeleteFunc(slices.Clone(x.references[server]), fits)
	return report.GroupBy(stale, func(r reference) cause { return cause{tool: r.tool, loss: r.loss, guard: r.guard} })
}

// finding says what is wrong with a stale reference.
func (r reference) finding() rules.Finding {
	stale := func(message string, identity ...string) rules.Finding {
		return rules.ReferenceStale.Finding(secret.Mask(r.tool), string(r.loss.path), secret.Mask(message), identity...)
	}
	if !r.server.knows(r.tool) {
		f := stale("no pin has this tool"+r.suggestion(), "unknown")
		f.Doubtful = true
		return f
	}
	successor := r.server.fates[r.tool]().current
	switch {
	case r.guard != "" && r.server.has(r.tool):
		message := fmt.Sprintf("the %s misses its replacement %q", r.guard, r.server.heir(r.tool))
		f := stale(message, string(r.guard), "deprecated")
		f.Doubtful = true
		return f
	case r.guard != "":
		return stale(fmt.Sprintf("the %s misses its likely successor %q", r.guard, successor), string(r.guard))
	case r.loss.value != "":
		return stale(fmt.Sprintf("%s no longer accepts %q", r.loss.path.Field(), r.loss.value), "value", r.loss.value)
	case r.loss.parameter != "":
		return stale(fmt.Sprintf("parameter %q %s", r.loss.path.Field(), removed(r.loss.successor)), "parameter")
	}
	f := stale(removed(successor), "tool")
	if added := r.server.cameInPlaceOf(r.tool); successor == "" && len(added) > 0 {
		f.Detail = secret.Mask("The release that removed it added " + text.List(added, mostSuggested) + ".")
	}
	return f
}

// mostSuggested is how many new tools are named beside a removed one.
const mostSuggested = 8

func removed(successor string) string {
	if successor == "" {
		return "removed"
	}
	return fmt.Sprintf("removed; probably renamed to %q", successor)
}

func (r reference) suggestion() string {
	nearest := text.Nearest(r.tool, slices.Sorted(maps.Keys(r.server.last())))
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// linesOf returns the lines of references that are in order, each once.
func linesOf(references []reference) rules.References {
	lines := make(rules.References, len(references))
	for i, r := range references {
		lines[i] = r.Reference
	}
	return slices.Compact(lines)
}

// Attach returns the findings about a server's list, each with the lines that it bears on.
// A lost parameter or value bears on the lines that write it, and any other change on all
// that name the tool, by its old name or its new one.
func (x *Index) Attach(server string, findings []rules.Finding) []rules.Finding {
	byTool := x.byTool(server)
	findings = slices.Clone(findings)
	for i, f := range findings {
		named := slices.Clone(byTool[f.Tool])
		successor := x.Successor(server, f.Tool)
		if successor != f.Tool && f.Impact().Refusal != rules.ToolGone {
			named = append(named, byTool[successor]...)
		}
		touched := slices.DeleteFunc(named, func(r reference) bool { return !r.bearsOn(f) })
		findings[i].References = f.References.Merge(linesOf(touched))
	}
	return findings
}

// Breaks reports whether a change is why some reference is stale.
func (x *Index) Breaks(server string, change rules.Finding) bool {
	return slices.ContainsFunc(x.references[server], func(r reference) bool { return r.isBrokenBy(change) })
}

func (x *Index) byTool(server string) map[string][]reference {
	byTool := map[string][]reference{}
	for _, r := range x.references[server] {
		byTool[r.tool] = append(byTool[r.tool], r)
	}
	return byTool
}

func (r reference) isBrokenBy(change rules.Finding) bool {
	if r.loss == (loss{}) {
		return r.tool == change.Tool && change.Impact().Refusal == rules.ToolGone
	}
	isSameTool := r.tool == change.Tool || r.server.knows(change.Tool) && r.server.fates[change.Tool]().current == r.tool
	return isSameTool && r.bearsOn(change)
}

func (r reference) bearsOn(f rules.Finding) bool {
	impact := f.Impact()
	writesIt := r.loss.path != "" && schema.Path(f.Path).Within(r.loss.path)
	switch {
	case impact.Refusal == rules.ToolGone:
		return r.loss == loss{}
	case impact.Refusal == rules.ArgumentGone, impact.Refusal == rules.ArgumentRenamed:
		return writesIt && r.loss.value == ""
	case slices.Contains(impact.Keywords, "enum") && r.server.losesValueAt(f.Tool, schema.Path(f.Path)):
		return writesIt && r.loss.value != ""
	}
	return r.isUse() && r.loss == loss{}
}

// losesValueAt reports whether a tool has lost a listed value at a path. A free string
// that becomes an enum has not, and may break any line that names the tool.
func (p *pinned) losesValueAt(tool string, path schema.Path) bool {
	isThere := func(lost loss) bool { return lost.value != "" && path.Within(lost.path) }
	return p.knows(tool) && slices.ContainsFunc(p.fates[tool]().losses, isThere)
}
