package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// title names a server and the versions compared.
func title(s Server) string {
	versions := clip(cmp.Or(s.From, s.To), maxName)
	if s.From != "" && s.To != "" && s.From != s.To {
		versions += " → " + clip(s.To, maxName)
	}
	return joinNonEmpty(" ", clip(s.Name, maxName), versions)
}

const notContacted = "not contacted"

// headline sums a server up in a phrase.
func (r *Report) headline(s Server, all []cause) string {
	parts := []string{r.verdict(s, all)}
	for _, detail := range s.Details {
		parts = append(parts, detail.Headline)
	}
	return joinNonEmpty("; ", parts...)
}

// verdict says what was found, or why nothing was.
func (r *Report) verdict(s Server, all []cause) string {
	counts := tally(s, all)
	tools := text.Count(s.Tools, "tool")
	switch {
	case s.Error != nil:
		return joinNonEmpty("; ", counts, r.errorHeadline(s.Error))
	case s.NotContacted && counts == "" && !s.Drifted:
		return notContacted + "; no change to its pin of " + tools
	case s.NotContacted:
		return cmp.Or(counts, "no findings") + "; " + notContacted
	case counts != "" && explainsBump(s) && r.Command.compares && !s.Vendor:
		return counts + "; needs a " + clip(s.Bump, maxName) + " version" + stepBelowOne(s) + unseenBreak(s)
	case counts != "":
		return counts
	case s.Drifted && r.Command.drifted != "":
		return fmt.Sprintf(r.Command.drifted, tools)
	case r.Command.clean != "":
		return fmt.Sprintf(r.Command.clean, tools)
	}
	return "no findings"
}

const majorBump = "major"

// explainsBump reports whether a headline should give the version step. Beside a
// breaking defect it does not: that calls for a fix, and no version would let it pass.
func explainsBump(s Server) bool {
	breaks := slices.ContainsFunc(s.Findings, func(f rules.Finding) bool { return urgency(f) == rules.Breaking })
	return s.Bump == majorBump || s.Bump != "" && !breaks
}

// stepBelowOne says that a minor step is enough for a break, if the server has not reached 1.0.0.
func stepBelowOne(s Server) string {
	from, isVersion := release.Parse(s.From)
	if s.Bump == majorBump && isVersion && from.Major() == 0 {
		return " (a minor one below 1.0.0)"
	}
	return ""
}

// unseenBreak says why the step is major, if no finding is breaking.
func unseenBreak(s Server) string {
	wasBreaking := func(f rules.Finding) bool { return defaultSeverity(f) == rules.Breaking }
	switch {
	case s.Bump != majorBump || slices.ContainsFunc(s.Findings, isBreaking):
		return ""
	case slices.ContainsFunc(s.Findings, wasBreaking):
		return ", for a break in a tool that is not in uses"
	}
	return ", for a break since the last release"
}

func (r *Report) errorHeadline(e *Error) string {
	return fmt.Sprintf("%s (%s)", cmp.Or(r.Command.stopped, "could not be checked"), clip(e.Step, maxName))
}

// releaseHeadline sums up one version in a log.
func releaseHeadline(s Server, all []cause) string {
	counts := tally(s, all)
	since := " since " + clip(s.From, maxName)
	if s.From == s.To {
		since = " since the pin before"
	}
	switch {
	case s.From == "":
		return "first pin, with " + text.Count(s.Tools, "tool")
	case explainsBump(s):
		return cmp.Or(counts, "no findings") + since + "; a " + s.Bump + " change" + unseenBreak(s)
	}
	return cmp.Or(counts, "no changes") + since
}

// tally counts a server's causes by label, as in "2 breaking, 1 warning", and
// then what its policy silenced. It is empty if there is neither.
func tally(s Server, all []cause) string {
	var parts []string
	counts := countEachLabel(all)
	for _, label := range append(slices.Clip(labels), acceptedLabel) {
		n := counts[label]
		switch {
		case n == 0:
		case label == rules.Warning.String(): // the only label that is a noun with a plural
			parts = append(parts, text.Count(n, label))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, label))
		}
	}
	if s.Silenced > 0 {
		parts = append(parts, fmt.Sprintf("%d silenced by policy", s.Silenced))
	}
	return strings.Join(parts, ", ")
}

// countLabels counts causes by the members of labels.
func countLabels(all []cause) map[string]int {
	counts := countEachLabel(all)
	counts[waivedLabel] += counts[acceptedLabel]
	delete(counts, acceptedLabel)
	return counts
}

func countEachLabel(all []cause) map[string]int {
	counts := map[string]int{}
	for _, c := range all {
		counts[label(c.Finding)]++
	}
	return counts
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func isBreaking(f rules.Finding) bool { return f.Severity == rules.Breaking }

// columns heads the table that sums up several servers. All but the first two hold numbers.
var columns = slices.Concat([]string{"server", "result"}, labels, []string{"tools", "time"})

// row returns a server's cells in the summary table. What is unknown is a dash, never 0.
func (r *Report) row(s Server) []string {
	result := r.Status(s)
	if result == Unreachable {
		result += " (" + clip(s.Error.Step, maxName) + ")"
	}
	if s.NotContacted {
		result += " (" + notContacted + ")"
	}
	number := func(n int) string {
		if n == 0 && s.Error != nil {
			return "-"
		}
		return strconv.Itoa(n)
	}
	cells := []string{clip(s.Name, maxName), result}
	counts := countLabels(groupCauses(s.Findings))
	for _, label := range labels {
		cells = append(cells, number(counts[label]))
	}
	return append(cells, number(s.Tools), fmt.Sprintf("%.1fs", s.Duration.Round(time.Second/10).Seconds()))
}

// total counts the servers by status.
func (r *Report) total() string {
	counts := map[string]int{}
	for _, s := range r.Servers {
		counts[r.Status(s)]++
	}
	var parts []string
	for _, status := range statusesWorstFirst {
		n := counts[status]
		switch {
		case n == 0:
		case status == NotSetUp: // the only status that is a noun
			parts = append(parts, text.Count(n, status))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return joinNonEmpty(": ", text.Count(len(r.Servers), "server"), strings.Join(parts, ", "))
}
