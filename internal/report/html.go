package report

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report/webpage"
	"github.com/mcpdrift/mcpdrift/rules"
)

// writeHTML writes a page so that it is also safe to print where a CI runner reads the log.
func writeHTML(b *bytes.Buffer, write func(io.Writer) error) error {
	var html strings.Builder
	if err := write(&html); err != nil {
		return err
	}
	for line := range strings.Lines(breakMarkers(html.String(), hashesInXML)) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, ":", "&#58;", 1)
		}
		b.WriteString(line)
	}
	return nil
}

// runPage words a report for the html format. It leaves no finding out, since a page can fold and filter.
func runPage(r *Report) webpage.Run {
	run := webpage.Run{Command: r.Command.Name, Version: r.Version, Total: r.total(), Columns: columns, LeadTitle: leadTitle}
	counts := map[string]int{}
	for _, s := range r.worstFirst() {
		part := r.serverPart(s)
		run.Servers = append(run.Servers, part)
		for _, c := range r.breaksInRepository(s) {
			run.Lead = append(run.Lead, webpage.Link{Text: c.brief(s), Anchor: webpage.Anchor(s.Name, c.ID)})
		}
		for _, c := range part.Causes {
			counts[c.Label]++
		}
	}
	for _, label := range append(slices.Clip(labels), acceptedLabel) {
		if counts[label] > 0 {
			run.Labels = append(run.Labels, webpage.Label{Name: label, Count: counts[label]})
		}
	}
	return run
}

func (r *Report) serverPart(s Server) webpage.Server {
	all := groupCauses(s.Findings)
	row := r.row(s)
	part := webpage.Server{
		Anchor:   webpage.Anchor("server", s.Name),
		Name:     row[0],
		Result:   row[1],
		Numbers:  row[2:],
		Title:    title(s),
		Headline: r.headline(s, all),
		Status:   r.Status(s),
		Remarks:  remarks(s),
		Waivers: webpage.Section{
			Title: r.Command.waiverLead + "add these to its waivers in mcpdrift.yaml",
			Text:  safeLines(strings.Join(r.waiverYAML(s), "\n")),
		},
	}
	if s.Error != nil {
		part.Error = safeLines(s.Error.Message)
	}
	sides := newComparer(s)
	for _, c := range all {
		shown := causeWithEvidence(s.Name, c, sides)
		shown.Open = r.startsUnfolded(c, len(all))
		rule, _ := rules.Lookup(c.Rule)
		shown.Fix = strings.ReplaceAll(rule.FixFor(s.Vendor), "`", "")
		part.Causes = append(part.Causes, shown)
	}
	for _, section := range sections(s) {
		lines := safeLines(strings.Join(section.Lines, "\n"))
		part.Sections = append(part.Sections, webpage.Section{Title: text.Line(section.Title), Text: lines})
	}
	return part
}

// startsUnfolded keeps a long report short enough to survey: of its causes, only those that lead are unfolded.
func (r *Report) startsUnfolded(c cause, causes int) bool {
	const few = 8
	needsReading := urgency(c.Finding) >= rules.Warning || r.Fails(c.Finding)
	return needsReading && (leads(c.Finding) || causes <= few && len(c.all) <= few)
}

// causeLine words a cause, without its findings.
func causeLine(c cause) webpage.Cause {
	return webpage.Cause{Label: label(c.Finding), Who: c.who(), Message: c.message()}
}

func causeWithEvidence(server string, c cause, sides *comparer) webpage.Cause {
	shown := causeLine(c)
	shown.Rule = clip(c.Rule, maxName)
	shown.Waiver = clip(waiverNote(c.Finding), maxLine)
	for _, f := range c.all {
		finding := evidence(f, sides.at(f))
		finding.ID = text.Line(f.ID)
		finding.Anchor = webpage.Anchor(server, f.ID)
		finding.Subject = subject(f)
		finding.OtherName = clip(cmp.Or(sides.successors[f.Tool], sides.predecessors[f.Tool]), maxName)
		if message := clip(f.Message, maxMessage); message != shown.Message {
			finding.Message = message
		}
		shown.Findings = append(shown.Findings, finding)
	}
	return shown
}

// evidence words what there is to show for a finding, beside a comparison that may be empty.
func evidence(f rules.Finding, comparison webpage.Comparison) webpage.Finding {
	shown := webpage.Finding{Comparison: comparison}
	if len(comparison.Rows) == 0 || f.Edits == nil { // a comparison says more than a word diff
		shown.Detail = safeLines(text.Clip(f.Detail, maxQuotation))
	}
	if f.Witness != nil {
		value := clip(jsonv.Compact(f.Witness.Value), maxQuotation)
		shown.Witness = webpage.Section{Title: witnessLine(f.Witness).prose, Text: value}
	}
	for _, reference := range f.References {
		shown.Lines = append(shown.Lines, text.Line(reference.String()))
	}
	return shown
}

// safeLines returns s with its line breaks, and with what is hidden in each line made visible.
func safeLines(s string) string {
	lines := strings.Split(text.WithLineFeeds(s), "\n")
	for i, line := range lines {
		lines[i] = text.Line(line)
	}
	return strings.Join(lines, "\n")
}
