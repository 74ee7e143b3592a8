package replay

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

func (r *replayer) reportResent(resent []resentCall, outcome *report.Server) {
	detail := report.Detail{Key: "live", Sections: []report.Section{resentSection(resent)}}
	detail.JSON, _ = json.Marshal(resent) // of strings and numbers
	seen := map[string]bool{}
	for _, c := range resent {
		detail.Cases = append(detail.Cases, report.Case{
			Name:     c.title(),
			Reason:   c.Reason,
			Duration: c.duration,
			Failed:   c.Outcome == failed,
			Skipped:  c.Outcome == skipped || c.Outcome == inconclusive || c.Outcome == stillFails,
		})
		if f, ok := c.finding(); ok && !seen[f.ID] {
			seen[f.ID] = true
			r.found = append(r.found, f)
		}
	}
	outcome.Details = append(outcome.Details, detail)
	r.wasResent = true
	if r.specimens.dropped > 0 {
		note := fmt.Sprintf("Not sent: %s past the limit on kinds of call.", text.Count(r.specimens.dropped, "call"))
		outcome.Notes = append(outcome.Notes, note)
	}
}

func (c resentCall) title() string { return fmt.Sprintf("%s at %s:%d", c.Tool, c.File, c.Line) }

func (c resentCall) finding() (rules.Finding, bool) {
	var rule rules.Rule
	switch {
	case c.Outcome == failed:
		rule = rules.ResentCallFails
	case c.Outcome == stillFails:
		rule = rules.ResentCallStillFails
	case c.Outcome == inconclusive && !c.standIn:
		rule = rules.ResentCallInconclusive
	default:
		return rules.Finding{}, false
	}
	f := rule.Finding(c.Tool, "", "sent again, "+c.Reason, string(c.fault))
	f.Detail = fmt.Sprintf("see %s:%d", c.File, c.Line)
	return f, true
}

// maxShownResent bounds the calls of one outcome that a report's text names.
const maxShownResent = 10

// resentSection counts each outcome, and names the calls that did not pass.
func resentSection(resent []resentCall) report.Section {
	groups := report.GroupBy(resent, func(c resentCall) resendOutcome { return c.Outcome })
	slices.SortFunc(groups, func(a, b report.Group[resendOutcome, resentCall]) int {
		return slices.Index(resendOutcomes, a.Key) - slices.Index(resendOutcomes, b.Key)
	})
	var counts, lines []string
	passes := 0
	for _, group := range groups {
		if group.Key == passed {
			passes = len(group.Items)
			continue
		}
		counts = append(counts, fmt.Sprintf("%d %s", len(group.Items), group.Key))
		for _, c := range group.Items[:min(len(group.Items), maxShownResent)] {
			lines = append(lines, c.lines()...)
		}
	}
	counts = append(counts, fmt.Sprintf("%d %s", passes, passed))
	return report.Section{Title: "Sent again: " + strings.Join(counts, ", "), Lines: lines}
}

func (c resentCall) lines() []string {
	const row = "%-12s %s"
	lines := []string{fmt.Sprintf(row, c.Outcome, c.title())}
	if c.Reason != "" {
		lines[0] += ": " + c.Reason
	}
	if values := c.Values(); values != "" {
		lines = append(lines, fmt.Sprintf(row, "", values))
	}
	return lines
}
