package report

import (
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// How many lines of the repository are listed under a cause before the rest are only counted.
const (
	maxLinesBroken  = 25
	maxLinesTouched = 5
)

// lines returns the lines of the repository that a cause bears on.
func (c cause) lines() rules.References {
	var all rules.References
	for _, f := range c.all {
		all = append(all, f.References...)
	}
	return all.Merge(nil)
}

// referenceLines sets a cause's lines out.
func (c cause) referenceLines(v View) []subline {
	most := maxLinesTouched
	if urgency(c.Finding) == rules.Breaking {
		most = maxLinesBroken
	}
	all := c.lines()
	most = v.limit(most)
	var lines []subline
	for _, reference := range first(all, most) {
		lines = append(lines, subline{verbatim: text.Line(reference.String())})
	}
	if len(all) > most {
		lines = append(lines, andMore(len(all)-most))
	}
	return lines
}

// plainAtLine returns a finding as text to show at one of its references, which need not list the others.
func plainAtLine(f rules.Finding) []string {
	f.References = nil
	return groupCauses([]rules.Finding{f})[0].plain()
}
