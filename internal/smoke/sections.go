package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
)

// sections returns the outcome for the text and Markdown reports.
func (o *outcome) sections() []report.Section {
	if o.DryRun {
		plan := []report.Section{{Title: "Plan (nothing was called)", Lines: o.planLines()}}
		if o.suggestion != nil {
			const title = "No tool is marked read-only. These read, by their names; review them, and paste this into the server's entry"
			plan = append(plan, report.Section{Title: title, Lines: o.suggestion})
		}
		return plan
	}
	all := []report.Section{
		{Title: fmt.Sprintf("Passed (%d)", o.Counts[passed]), Lines: o.passedLines()},
		{Title: fmt.Sprintf("Failed (%d)", o.Counts[failed]), Lines: o.stepLines(failed)},
		{Title: fmt.Sprintf("Inconclusive (%d): still untested", o.Counts[inconclusive]), Lines: o.stepLines(inconclusive)},
		{Title: fmt.Sprintf("Skipped (%d): still untested", o.Counts[skipped]), Lines: o.stepLines(skipped)},
		{Title: "Largest results", Lines: o.sizeLines()},
		{Title: "Rate limits", Lines: o.rateLimitLines()},
		{Title: "Records created and removed", Lines: o.recordLines(removed)},
		{
			Title: "RECORDS LEFT BEHIND: remove them by hand; this run's mark is " + o.Fixture,
			Lines: o.recordLines(leftBehind),
		},
	}
	return slices.DeleteFunc(all, func(s report.Section) bool { return len(s.Lines) == 0 })
}

func (o *outcome) planLines() []string {
	var lines []string
	for _, p := range o.Plan {
		line := fmt.Sprintf("%-5s  %s %s  %s", p.Would, p.Action, p.Arguments, p.Class)
		if p.For != "" {
			line += ", " + p.For
		}
		lines = append(lines, line)
	}
	for _, s := range o.Steps {
		if s.Status != passed && !s.judged.isDryRun {
			lines = append(lines, fmt.Sprintf("skip   %s: %s", s.name(), s.Reason))
		}
	}
	return append(lines,
		"A probed read also gets calls for its paging, its filters and bad arguments.",
		"Its made-up ids, paths and names give way to real ones from earlier results.")
}

func (o *outcome) stepsWith(wanted status) []step {
	return slices.DeleteFunc(slices.Clone(o.Steps), func(s step) bool { return s.Status != wanted })
}

// passedLines gives each action one line; the JSON report has the reasons.
func (o *outcome) passedLines() []string {
	var lines []string
	for _, group := range report.GroupBy(o.stepsWith(passed), func(s step) string { return s.Action }) {
		var checks []string
		for _, s := range group.Items {
			check := s.Check
			if s.Action == "" || strings.HasPrefix(check, checkWitness) {
				check += " (" + s.Reason + ")"
			}
			checks = append(checks, check)
		}
		line := strings.Join(checks, "; ")
		if group.Key != "" {
			line = group.Key + ": " + line
		}
		lines = append(lines, line)
	}
	return lines
}

// stepLines lists the steps of one status. Those that say the same of different actions share their lines.
func (o *outcome) stepLines(wanted status) []string {
	var lines []string
	for _, group := range report.GroupBy(o.stepsWith(wanted), wordsOf) {
		var actions []string
		for _, s := range group.Items {
			actions = append(actions, s.Action)
		}
		words := group.Key
		if len(actions) == 1 {
			words.advice = adviceOf(group.Items[0])
		}
		lines = append(lines, strings.TrimSpace(strings.Join(actions, ", ")+" "+words.check)+": "+words.reason)
		if words.sent != "" {
			lines = append(lines, "  sent "+words.sent)
		}
		lines = append(lines, "  "+words.advice)
	}
	return lines
}

// stepWords are what the report says of a step, less the name of its action.
type stepWords struct{ check, reason, sent, advice string }

func wordsOf(s step) stepWords {
	words := stepWords{check: s.Check, reason: s.Reason, advice: adviceOf(s)}
	if s.judged.needsAllow {
		s.Next = s.judged.next + "--allow ACTION"
		words.advice = adviceOf(s)
	}
	if s.Status == failed {
		words.sent = text.Clip(string(s.Arguments), 200)
	}
	return words
}

func adviceOf(s step) string {
	if s.Layer == "" {
		return "to test it: " + s.Next
	}
	return layerWords[s.Layer].title + ": " + s.Next
}

func (o *outcome) sizeLines() []string {
	var lines []string
	for _, size := range o.Largest {
		lines = append(lines, fmt.Sprintf("%s: about %s", size.Action, text.Count(size.Tokens, "token")))
	}
	return lines
}

func (o *outcome) rateLimitLines() []string {
	var lines []string
	for _, limit := range o.RateLimits {
		line := fmt.Sprintf("%s: waited %.1fs, retries: %d", limit.Action, float64(limit.WaitedMs)/1000, limit.Retries)
		if limit.GaveUp {
			line += "; gave up"
		}
		lines = append(lines, line)
	}
	return lines
}

func (o *outcome) recordLines(state recordState) []string {
	var lines []string
	for _, rec := range o.Records {
		if rec.State == state {
			lines = append(lines, rec.String())
		}
	}
	return lines
}
