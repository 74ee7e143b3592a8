package refs

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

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
