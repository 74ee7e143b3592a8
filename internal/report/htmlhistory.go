package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report/webpage"
	"github.com/mcpdrift/mcpdrift/rules"
)

// historyPage draws a log as a picture. Tools stand in the order in which they first appeared.
func historyPage(log Log) webpage.History {
	d := drawing{columns: len(log.Steps), lifelineOf: map[string]*webpage.Lifeline{}}
	rest := &webpage.Lifeline{Name: "the rest of the server", IsRest: true, Cells: make([]webpage.Cell, d.columns)}
	history := webpage.History{Name: clip(log.Name, maxName)}
	uses := map[string]int{} // of each label
	for _, step := range log.Steps {
		uses[step.label()]++
	}
	taken := map[string]bool{}
	for _, step := range slices.Backward(log.Steps) {
		version := versionColumn(step)
		if uses[step.label()] > 1 {
			version.Date = "uncommitted"
			if step.Commit != "" {
				version.Date = day(step.Date)
			}
		}
		// The oldest step with a label keeps it, so that later ones move no link.
		if taken[step.label()] {
			version.Anchor = webpage.Anchor("version", step.label(), cmp.Or(fmt.Sprintf("%.10s", step.Commit), "uncommitted"))
		}
		taken[step.label()] = true
		column := len(history.Versions)
		history.Versions = append(history.Versions, version)
		s := newStepDrawing(step, version)
		d.drawTools(s, column)
		rest.Cells[column].Change = s.restChange()
	}
	history.Lifelines = d.lifelines
	if slices.ContainsFunc(rest.Cells, func(c webpage.Cell) bool { return c.Change != nil }) {
		history.Lifelines = append(history.Lifelines, rest)
	}
	history.Summary = historySummary(log, history.Versions)
	for _, gap := range log.Gaps {
		history.Gaps = append(history.Gaps, clip(gap, maxLine))
	}
	return history
}

func historySummary(log Log, versions []webpage.Version) string {
	if len(versions) == 0 {
		return "no versions"
	}
	breaking := 0
	for _, v := range versions {
		if v.Breaks {
			breaking++
		}
	}
	tools := text.Count(log.Steps[0].Tools, "tool")
	return fmt.Sprintf("%s, %d with breaking changes; %s now", text.Count(len(versions), "version"), breaking, tools)
}

// versionColumn sums up a step. Its causes name their tools, whose cells hold the evidence.
func versionColumn(step Step) webpage.Version {
	all := groupCauses(step.Findings)
	v := webpage.Version{
		Anchor:   webpage.Anchor("version", step.label()),
		Label:    step.label(),
		Headline: releaseHeadline(step.Server, all),
		Tokens:   step.NewTokens,
		Breaks:   len(step.News.Breaking) > 0 || slices.ContainsFunc(step.Findings, isBreaking),
	}
	if step.Commit != "" {
		v.Remarks = append(v.Remarks, provenance(step))
	}
	for _, acceptance := range step.Accepted {
		v.Remarks = append(v.Remarks, "Accepted: "+clip(acceptance.Reason, maxLine))
	}
	v.Remarks = append(v.Remarks, remarks(step.Server)...)
	for _, c := range all {
		line := causeLine(c)
		if len(c.subjects) > 1 {
			line.Findings = []webpage.Finding{{Subject: text.List(c.subjects, len(c.subjects))}}
		}
		v.Causes = append(v.Causes, line)
	}
	return v
}

// A drawing is the rows of a history, as far as they have been drawn.
type drawing struct {
	columns    int
	lifelines  []*webpage.Lifeline
	lifelineOf map[string]*webpage.Lifeline // by a tool's latest name
}

// drawTools fills one column. A renamed tool goes on in the row of its old name.
func (d *drawing) drawTools(s stepDrawing, column int) {
	for _, name := range s.toolNames() {
		successor := cmp.Or(s.sides.successors[name], name)
		_, listed := s.sides.new[toolNamed(successor)]
		line := d.lifeline(name)
		line.Cells[column] = webpage.Cell{Listed: listed, Change: s.toolChange(name, successor)}
		if successor != name {
			line.Former = slices.Insert(line.Former, 0, line.Name)
			line.Name = clip(successor, maxName)
			delete(d.lifelineOf, name)
			d.lifelineOf[successor] = line
		}
	}
}

func (d *drawing) lifeline(name string) *webpage.Lifeline {
	if d.lifelineOf[name] == nil {
		line := &webpage.Lifeline{Name: clip(name, maxName), Cells: make([]webpage.Cell, d.columns)}
		d.lifelineOf[name] = line
		d.lifelines = append(d.lifelines, line)
	}
	return d.lifelineOf[name]
}

// A stepDrawing is one step, with what it says of each tool at hand. The name "" stands for all that is no tool.
type stepDrawing struct {
	Step
	column                       webpage.Version
	sides                        *comparer
	findings, breaks, deprecated map[string][]rules.Finding
}

func newStepDrawing(step Step, column webpage.Version) stepDrawing {
	return stepDrawing{
		Step:       step,
		column:     column,
		sides:      newComparer(step.Server),
		findings:   byTool(step.Findings),
		breaks:     byTool(step.News.Breaking),
		deprecated: byTool(step.News.Deprecated),
	}
}

func byTool(findings []rules.Finding) map[string][]rules.Finding {
	groups := map[string][]rules.Finding{}
	for _, f := range findings {
		groups[f.Tool] = append(groups[f.Tool], f)
	}
	return groups
}

// toolNames returns the tools of either side, each once; a renamed one by its old name.
func (s stepDrawing) toolNames() []string {
	names := map[string]bool{}
	addTools := func(items map[itemKey]any) {
		for item := range items {
			if item.list == contract.ToolsKey {
				names[item.name] = true
			}
		}
	}
	addTools(s.sides.new)
	for _, successor := range s.sides.successors {
		delete(names, successor)
	}
	addTools(s.sides.old)
	return jsonv.Keys(names)
}

// toolChange returns what the step did to a tool, or nil. That follows from the
// two lists, so a change is marked even if the policy silences its findings.
func (s stepDrawing) toolChange(name, successor string) *webpage.Change {
	old, wasListed := s.sides.old[toolNamed(name)]
	new, isListed := s.sides.new[toolNamed(successor)]
	findings := s.findings[name]
	var mark webpage.Mark
	switch {
	case s.From == "":
		mark = webpage.Pinned
	case !wasListed:
		mark = webpage.Added
	case !isListed:
		mark = webpage.Removed
	case successor != name:
		mark = webpage.Renamed
		findings = slices.Concat(findings, s.findings[successor])
	case jsonv.Equal(old, new) && len(s.breaks[name]) == 0:
		return nil
	default:
		mark = s.markOfEdit(name)
	}
	change := s.change(mark, name)
	change.Breaks = len(s.breaks[name]) > 0 || slices.ContainsFunc(findings, isBreaking)
	change.Comparison = s.sides.compare(toolNamed(name), nil)
	for _, f := range findings {
		line := findingLine(f, change.Comparison)
		line.Who = ""
		line.Findings[0].Comparison = webpage.Comparison{} // it stands once, below all the tool's findings
		change.Causes = append(change.Causes, line)
	}
	return change
}

// restChange returns what the step did to prompts, resources and the server itself, or nil.
func (s stepDrawing) restChange() *webpage.Change {
	if len(s.findings[""])+len(s.breaks[""]) == 0 {
		return nil
	}
	change := s.change(s.markOfEdit(""), "")
	change.Subject = "the server"
	for _, f := range s.findings[""] {
		change.Causes = append(change.Causes, findingLine(f, s.sides.at(f)))
	}
	return change
}

// findingLine words one finding as a cause of its own.
func findingLine(f rules.Finding, comparison webpage.Comparison) webpage.Cause {
	line := causeLine(groupCauses([]rules.Finding{f})[0])
	line.Findings = []webpage.Finding{evidence(f, comparison)}
	return line
}

func (s stepDrawing) markOfEdit(name string) webpage.Mark {
	switch {
	case len(s.breaks[name]) > 0, slices.ContainsFunc(s.findings[name], isBreaking):
		return webpage.Broken
	case len(s.deprecated[name]) > 0:
		return webpage.Deprecated
	}
	return webpage.Changed
}

// change starts the account of a tool, with the reasons for which its breaks were accepted.
func (s stepDrawing) change(mark webpage.Mark, name string) *webpage.Change {
	change := &webpage.Change{
		Anchor:  s.column.Anchor + webpage.Anchor("", name),
		Mark:    mark,
		Subject: clip(name, maxName),
		Label:   s.column.Title(),
	}
	for _, alike := range GroupBy(s.breaks[name], func(f rules.Finding) string { return f.Accepted }) {
		if alike.Key != "" {
			change.Remarks = append(change.Remarks, "Accepted: "+clip(alike.Items[0].Waived.Reason, maxLine))
		}
	}
	return change
}
