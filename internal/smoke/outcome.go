package smoke

import (
	"encoding/json"
	"slices"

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
