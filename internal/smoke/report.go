package smoke

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// mostLargest is how many of the largest results a report lists.
const mostLargest = 5

// An outcome is what a run learned. It is the "smoke" object of the JSON report, and is masked.
type outcome struct {
	Result     status         `json:"result"` // never skipped
	DryRun     bool           `json:"dryRun"`
	Fixture    string         `json:"fixture"`
	Tools      coverage       `json:"tools"`
	Counts     map[status]int `json:"counts"`
	Steps      []step         `json:"steps"`
	Plan       []plannedCall  `json:"plan,omitempty"`
	Records    []record       `json:"records"`
	Largest    []resultSize   `json:"largest"`
	RateLimits []rateLimit    `json:"rateLimits"`

	suggestion []string // the lines of a smoke_test block, for a dry run
}

// A resultSize is that of an action's largest result.
type resultSize struct {
	Action string `json:"action"`
	Tokens int    `json:"tokens"`
}

// A rateLimit is one call that met a limit.
type rateLimit struct {
	Action   string `json:"action"`
	Retries  int    `json:"retries"`
	WaitedMs int64  `json:"waitedMs"`
	GaveUp   bool   `json:"gaveUp"`
}

func (o *outcome) addSize(action string, tokens int) {
	i := slices.IndexFunc(o.Largest, func(size resultSize) bool { return size.Action == action })
	if i < 0 {
		o.Largest = append(o.Largest, resultSize{Action: action, Tokens: tokens})
		return
	}
	o.Largest[i].Tokens = max(o.Largest[i].Tokens, tokens)
}

// provenActions returns the actions of which a call passed, by itself or in a scenario.
// A write passes only once it has been read back.
func (o *outcome) provenActions() map[string]bool {
	proven := map[string]bool{}
	for _, s := range o.Steps {
		if s.Status == passed && s.isCall() {
			proven[s.Action] = true
		}
	}
	return proven
}

// conclude sums the run up. out holds its findings and its error.
func (o *outcome) conclude(out report.Server, anySucceeded bool) {
	switch {
	case (rules.Verdict{Findings: out.Findings}).Breaking() != nil:
		o.Result = failed
	case out.Error != nil || !anySucceeded:
		o.Result = inconclusive
	default:
		o.Result = passed
	}
	o.Counts = map[status]int{passed: 0, failed: 0, inconclusive: 0, skipped: 0}
	for _, s := range o.Steps {
		o.Counts[s.Status]++
	}
	o.Steps = inReadingOrder(o.Steps)
	slices.SortStableFunc(o.Largest, func(a, b resultSize) int { return b.Tokens - a.Tokens })
	// In JSON these are lists even when they are empty.
	o.Largest = append([]resultSize{}, o.Largest[:min(len(o.Largest), mostLargest)]...)
	o.Records = append([]record{}, o.Records...)
	o.RateLimits = append([]rateLimit{}, o.RateLimits...)
}

// inReadingOrder moves the steps that inspect a reply, which are noted first, behind the step that made the call.
func inReadingOrder(steps []step) []step {
	var ordered, held []step
	for _, s := range steps {
		if s.inspectsReply() {
			held = append(held, s)
			continue
		}
		ordered = append(ordered, s)
		ordered = append(ordered, held...)
		held = nil
	}
	return append(ordered, held...)
}

// detail returns the outcome for every format of the report.
func (o *outcome) detail(findings []rules.Finding, fails func(rules.Finding) bool) report.Detail {
	d := report.Detail{Key: "smoke", Headline: o.headline(), Sections: o.sections(), Metrics: o.metrics()}
	d.JSON, _ = json.Marshal(o) // it holds nothing that cannot be encoded
	// A step whose finding is waived, or only a warning, must not turn a JUnit report red.
	failing := map[string]bool{}
	for _, f := range findings {
		failing[f.ID] = fails(f)
	}
	for _, s := range o.Steps {
		d.Cases = append(d.Cases, report.Case{
			Name:     s.name(),
			Failed:   s.Status == failed && failing[s.Finding],
			Skipped:  s.Status != passed,
			Reason:   string(s.Status) + ": " + s.Reason,
			Duration: s.duration,
		})
	}
	return d
}

func (o *outcome) metrics() []report.Metric {
	var metrics []report.Metric
	add := func(name, help string, value float64, labels map[string]string) {
		metrics = append(metrics, report.Metric{Name: name, Help: help, Labels: labels, Value: value})
	}
	for _, s := range o.Steps {
		add("smoke_step", "1 for each step, under its status and layer.", 1,
			map[string]string{"action": s.Action, "check": s.Check, "status": string(s.Status), "layer": string(s.Layer)})
		add("smoke_step_duration_seconds", "How long the step's calls took.", s.duration.Seconds(),
			map[string]string{"action": s.Action, "check": s.Check})
	}
	left := len(o.recordLines(leftBehind))
	add("smoke_records_left", "Records that the run left behind, or may have.", float64(left), nil)
	add("smoke_rate_limits", "Calls that met a rate limit.", float64(len(o.RateLimits)), nil)
	for _, size := range o.Largest {
		add("smoke_result_tokens", "An estimate of the action's largest result.", float64(size.Tokens),
			map[string]string{"action": size.Action})
	}
	return metrics
}

// A coverage says how much of a server a run really tested.
type coverage struct {
	Listed int `json:"listed"`
	// Tested counts the tools that answered a call properly.
	Tested int `json:"tested"`
	// Reads and ReadsTested count the same of the actions that are safe reads.
	Reads       int `json:"reads"`
	ReadsTested int `json:"readsTested"`
}

func (r *runner) coverage() coverage {
	c := coverage{Listed: len(r.gate.ToolNames())}
	tested := map[string]bool{}
	for _, a := range r.gate.Actions() {
		isTested := r.tested[a.Name]
		if isTested {
			tested[a.Tool.Name] = true
		}
		if a.Repeatable() {
			c.Reads++
		}
		if a.Repeatable() && isTested {
			c.ReadsTested++
		}
	}
	c.Tested = len(tested)
	return c
}

// headline returns what the report's first line says of the run.
func (o *outcome) headline() string {
	if o.DryRun {
		return "nothing was called"
	}
	return fmt.Sprintf("tested %d of %s", o.Tools.Tested, text.Count(o.Tools.Listed, "tool"))
}

// sections returns the outcome for the text and Markdown reports.
func (o *outcome) sections() []report.Section {
	if o.DryRun {
		plan := []report.Section{{Title: "Plan (nothing was called)", Lines: o.planLines()}}
		if o.suggestion != nil {
			const title = "No tool is marked read-only. Review these likely reads, and paste them into the server's entry"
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
