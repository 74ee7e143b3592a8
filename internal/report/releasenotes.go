package report

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// releaseNotes renders a log for the server's users: what they must change and
// why, and what is new. It names no rule and no defect, and names every tool that breaks.
func releaseNotes(log Log) string {
	p := &page{}
	p.paragraph("# %s", prose(clip(log.Name, maxName)))
	for i, step := range log.Steps {
		p.paragraph("## %s", releaseTitle(step, log.Steps[i+1:]))
		p.news(step)
	}
	return p.String()
}

// releaseTitle names a step by its tag, or else by its label. One that has neither of its own is unreleased.
func releaseTitle(step Step, earlier []Step) string {
	name := step.To
	date := day(step.Date)
	switch {
	case step.Release.Tag != "":
		name = step.Release.Tag
		date = day(step.Release.Date)
	case !slices.ContainsFunc(earlier, func(s Step) bool { return s.Release.Tag != "" }):
		// The project tags no releases, so each pin is one.
	case step.To == step.From:
		return "Unreleased"
	default:
		date = "unreleased"
	}
	name = clip(name, maxName)
	if !isPlainWord(name) {
		name = code(name)
	}
	if date == "" {
		return name
	}
	return name + " (" + date + ")"
}

func (p *page) news(step Step) {
	if step.From == "" {
		p.paragraph("The first version on record, with %s.", text.Count(step.Tools, "tool"))
		return
	}
	tools := tool.Index(step.Old, step.New)
	n := newsWriter{page: p, oldTools: tools[0], tools: tools[1], fields: map[string][]field{}}
	before := p.Len()
	news := underNewNames(step.News)
	n.breaking(news.Breaking)
	n.section("Deprecated", n.items(news.Deprecated, n.deprecation))
	n.section("Added", n.items(wholeToolsFirst(news.Added), n.addition))
	n.section("Changed", n.changes(news.Changed))
	if p.Len() == before {
		p.paragraph("No changes for clients.")
	}
}
