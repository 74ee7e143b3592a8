package refs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Stale returns a finding for each thing that the repository names and the server lacks, for each guard that
// is dead, and for each tool that is newly allowed, with their lines. They are undecided.
// What the changes in told already show at those lines is left out, though never a rule of a client.
func (x *Index) Stale(server string, told ...rules.Finding) []rules.Finding {
	var findings []rules.Finding
	for _, alike := range x.staleByCause(server) {
		isOnlyTheChange := alike[0].fault == fault{} || alike[0].fault.identity == dispatched
		if !isOnlyTheChange || !slices.ContainsFunc(told, alike[0].isBrokenBy) {
			findings = append(findings, findingOf(alike))
		}
	}
	return findings
}

// dispatched is the identity of the fault of calling a catalogue's tool directly.
const dispatched = "dispatched"

// A fault is what is wrong at a place, if that is more than a lost name.
type fault struct {
	message    string
	identity   string // tells its finding from the tool's others, and must not change between runs
	path       schema.Path
	isWidening bool
}

// staleByCause returns the stale references to a server, in groups that each make one finding.
func (x *Index) staleByCause(server string) [][]reference {
	type cause struct {
		tool     string
		loss     loss
		identity string
		doubtful bool
	}
	var groups [][]reference
	indexes := map[cause]int{}
	for _, r := range x.references[server] {
		if r.server.has(r.tool) && r.loss == (loss{}) && r.fault == (fault{}) {
			continue
		}
		c := cause{r.tool, r.loss, r.fault.identity, r.doubtful}
		if _, isKnown := indexes[c]; !isKnown {
			indexes[c] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[c]] = append(groups[indexes[c]], r)
	}
	return groups
}

// findingOf returns the finding of the references that have one cause.
func findingOf(alike []reference) rules.Finding {
	first := alike[0]
	rule := rules.ReferenceStale
	if first.fault.isWidening {
		rule = rules.PermissionWidened
	}
	message, identity := first.describe()
	if first.doubtful && first.fault == (fault{}) && first.server.knows(first.tool) {
		message += "; the name may mean something else here"
		identity = append(identity, "doubtful")
	}
	path := cmp.Or(first.fault.path, first.loss.path)
	f := rule.Finding(secret.Mask(first.tool), string(path), secret.Mask(message), identity...)
	f.Doubtful = first.doubtful
	f.References = linesOf(alike)
	var advice []string
	for _, r := range alike {
		if r.advice != "" && !slices.Contains(advice, r.advice) && len(advice) < mostSuggested {
			advice = append(advice, r.advice)
		}
	}
	f.Detail = secret.Mask(strings.Join(advice, " "))
	return f
}

// describe says what is wrong with a stale reference, and what identifies its finding.
func (r reference) describe() (message string, identity []string) {
	switch {
	case r.fault != fault{}:
		return r.fault.message, []string{r.fault.identity}
	case !r.server.knows(r.tool):
		return "no pin has this tool" + r.suggestion(), []string{"unknown"}
	case r.loss.value != "":
		return fmt.Sprintf("%s no longer accepts %q", r.loss.path.Field(), r.loss.value), []string{"value", r.loss.value}
	case r.loss.parameter != "":
		return fmt.Sprintf("parameter %q %s", r.loss.path.Field(), removed(r.loss.successor)), []string{"parameter"}
	}
	f := r.server.fates[r.tool]()
	if f.merge != nil {
		return "is now " + f.merge.String(), []string{"tool"}
	}
	return removed(f.current), []string{"tool"}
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
	if r.doubtful || r.fault.isWidening {
		return false
	}
	if r.fault.path != "" {
		return r.tool == change.Tool && r.fault.path == schema.Path(change.Path)
	}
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
	case r.fault.isWidening, f.Quoted && f.Kind == "": // no line can rest on a text that is only now added
		return false
	case f.Kind == diff.ItemMoved && impact.Refusal == rules.ToolGone: // a line that uses the dispatcher has no fault
		return r.fault != fault{}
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
