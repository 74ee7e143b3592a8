package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/replay/blame"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// callCounts counts the calls by how they were judged.
type callCounts struct {
	// Total is the sum of the next four.
	Total          int `json:"total"`
	Valid          int `json:"valid"`
	Broken         int `json:"broken"`
	AlreadyInvalid int `json:"alreadyInvalid"`
	Unjudged       int `json:"unjudged"`
	// Other counts the calls to other servers, which are not in Total.
	Other int `json:"other"`
	// Ambiguous counts those that could be this server's or another's of the same run. Nor are they in Total.
	Ambiguous       int `json:"ambiguous"`
	UnreadableLines int `json:"unreadableLines"`
	Results         struct {
		Checked int `json:"checked"`
		Invalid int `json:"invalid"`
		// Unjudged counts the results that could not be unwrapped.
		Unjudged int `json:"unjudged,omitempty"`
	} `json:"results"`
}

// callsReport is the "calls" object of the JSON report.
type callsReport struct {
	callCounts
	Findings []affectedCalls `json:"findings"`
	Runs     blame.Runs      `json:"runs"`
}

// endTraces ends the reading. It is an error if the traces held no call to the server.
func (r *replayer) endTraces() error {
	r.endReading()
	r.counts.UnreadableLines = r.reader.Unreadable
	if r.counts.Total == 0 {
		return r.noCallsError()
	}
	r.runs.Close().Mask(r.masker)
	return nil
}

// report decides all that was found, and gives outcome the findings and the count of the calls.
func (r *replayer) report(outcome *report.Server) error {
	calls := callsReport{callCounts: r.counts, Runs: r.runs.Close()}
	calls.Findings = r.decide(outcome)
	r.reportShapes(outcome)
	if calls.Other > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("Left out: %s.", r.describeOthers()))
	}
	data, err := json.Marshal(calls)
	if err != nil {
		return err
	}
	detail := report.Detail{
		Key:      "calls",
		JSON:     data,
		Sections: []report.Section{{Title: "Calls", Lines: calls.summary(r.wasResent)}},
		Metrics:  append(calls.metrics(), calls.Runs.Metrics()...),
	}
	if calls.Runs.Failed > 0 {
		detail.Sections = append(detail.Sections, calls.Runs.Section())
	}
	outcome.Details = slices.Insert(outcome.Details, 0, detail)
	return nil
}

// describeOthers says how many calls went elsewhere, and where most of them went.
func (r *replayer) describeOthers() string {
	mostCalledFirst := func(a, b string) int { return cmp.Or(r.others[b]-r.others[a], cmp.Compare(a, b)) }
	names := slices.SortedFunc(maps.Keys(r.others), mostCalledFirst)
	for i, name := range names {
		names[i] = text.Line(text.Clip(r.masker.Mask(name), 80))
	}
	return text.Count(r.counts.Other, "call") + " to " + text.List(names, 5)
}

func (r *replayer) noCallsError() error {
	const formats = "docs/agents.md lists the formats"
	switch {
	case r.counts.Ambiguous > 0:
		return fmt.Errorf("no call is known to be %s's, and %d could as well be another server's; "+
			"replay each server by itself, with its own traces", r.name, r.counts.Ambiguous)
	case r.counts.Other > 0:
		const advice = "list it under replay.names in its config entry, or pass --alias"
		return fmt.Errorf("no call to %s was found, only %s; if one of those is %s, %s",
			r.name, r.describeOthers(), r.name, advice)
	case r.reader.Unreadable > 0:
		return fmt.Errorf("no tool call was found, and %s could not be read (%s); %s",
			text.Count(r.reader.Unreadable, "line"), r.reader.Problems[0], formats)
	case r.reader.Unrecognised != nil:
		return fmt.Errorf("no tool call was found, and nothing in %s was recognised; %s, and "+
			"mcpdrift record %s -o FILE captures calls", text.List(r.reader.Unrecognised, 5), formats, r.name)
	}
	return fmt.Errorf("no tool call was found; %s, and mcpdrift record %s -o FILE captures calls", formats, r.name)
}

// summary words the counts. They are by the list alone, which it says if the server has been asked too.
func (c callCounts) summary(wasResent bool) []string {
	fail := "would now fail"
	if wasResent {
		fail = "no longer fit the list"
	}
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	judged := c.Total - c.Unjudged
	switch {
	case judged == 0:
		add("none of the %s could be judged", text.Count(c.Total, "recorded call"))
	case c.Unjudged > 0:
		add("%d of %s %s; %d more could not be judged", c.Broken, text.Count(judged, "judged call"), fail, c.Unjudged)
	default:
		add("%d of %s %s", c.Broken, text.Count(c.Total, "recorded call"), fail)
	}
	if judged > 0 {
		add("%d still valid, %d already invalid under the pin", c.Valid, c.AlreadyInvalid)
	}
	if c.Ambiguous > 0 {
		add("%d more ambiguous: the trace does not say which server was called", c.Ambiguous)
	}
	if n := c.Results.Unjudged; n > 0 {
		add("%s unjudged: the recorder's form of it could not be unwrapped", text.Count(n, "result"))
	}
	if checked := c.Results.Checked; checked > 0 {
		add("%d of %s fit the pinned output schema", checked-c.Results.Invalid, text.Count(checked, "result"))
	}
	return lines
}

func (c callCounts) metrics() []report.Metric {
	counts := map[string]int{
		"valid":           c.Valid,
		"broken":          c.Broken,
		"already_invalid": c.AlreadyInvalid,
		"unjudged":        c.Unjudged,
	}
	if c.Ambiguous > 0 {
		counts["ambiguous"] = c.Ambiguous
	}
	var metrics []report.Metric
	for _, status := range jsonv.Keys(counts) {
		metrics = append(metrics, report.Metric{
			Name:   "replay_calls",
			Help:   "Recorded calls, by verdict.",
			Labels: map[string]string{"verdict": status},
			Value:  float64(counts[status]),
		})
	}
	return metrics
}

// affectedCalls is the traffic behind one finding, as the JSON report gives it.
type affectedCalls struct {
	ID string `json:"id"`
	// Calls is nil if no call is known to be affected, and some are unjudged or unread.
	Calls    *int           `json:"calls"`
	Unjudged int            `json:"unjudged"`
	Samples  []trace.Sample `json:"samples"`
}

func (a affectedCalls) known() int {
	if a.Calls == nil {
		return 0
	}
	return *a.Calls
}

// decide weighs every finding, with the traffic as its evidence of use, and gives them to outcome with
// the worst first, and then the most called. It returns the traffic of those that have any.
func (r *replayer) decide(outcome *report.Server) []affectedCalls {
	found := slices.Concat(r.found, r.shapeReview.Findings, r.unreadFindings())
	affected := map[string]affectedCalls{}
	uses := map[string]rules.Use{}
	harmless := map[string]bool{} // changes that break no call, and would break none by default
	for _, t := range r.traffic.all {
		if !t.drift && t.calls == 0 { // all of them have been retracted
			continue
		}
		affected[t.ID] = r.affectedBy(t)
		found = append(found, r.findingOf(t, affected[t.ID]))
		if t.drift {
			uses[t.ID] = rules.Use{Effect: r.effectOf(t, affected[t.ID])}
			harmless[t.ID] = t.broken == 0 && t.Severity != rules.Breaking
		}
	}
	verdict := rules.Decide(found, r.policy, rules.Evidence{
		Use:         func(f rules.Finding) rules.Use { return uses[f.ID] },
		Acceptances: r.shapeReview.Acceptances,
	})

	outcome.Drifted = r.drift.Drifted()
	outcome.Silenced = len(verdict.Silenced) + len(r.drift.Masked)
	// Those are check's to list.
	outcome.Findings = slices.DeleteFunc(verdict.Findings, func(f rules.Finding) bool {
		return harmless[f.ID] && f.Severity == rules.Info
	})
	slices.SortStableFunc(outcome.Findings, func(a, b rules.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), affected[b.ID].known()-affected[a.ID].known())
	})
	traffic := []affectedCalls{}
	for _, f := range outcome.Findings {
		if calls, ok := affected[f.ID]; ok {
			traffic = append(traffic, calls)
		}
	}
	return traffic
}

// findingOf returns a tally's finding, masked and with its calls in its detail.
func (r *replayer) findingOf(t *tally, affected affectedCalls) rules.Finding {
	f := t.Finding
	// "No recorded call is affected" would be false of a list that clients refuse.
	if !t.global() || t.calls > 0 || affected.Calls == nil {
		f.Detail = strings.TrimSuffix(affected.describe(r.counts.Total, t.broken > 0)+"; "+f.Detail, "; ")
	}
	if !t.drift {
		f.Tool = r.masker.Mask(f.Tool)
		f.Message = r.masker.Mask(f.Message)
	}
	return f
}

// unreadFindings names the lines and the files that could not be read.
func (r *replayer) unreadFindings() []rules.Finding {
	var findings []rules.Finding
	if n := r.reader.Unreadable; n > 0 {
		f := rules.TraceUnreadable.Finding("", "", text.Count(n, "line")+" could not be read")
		f.Detail = strings.Join(r.reader.Problems, "; ")
		findings = append(findings, f)
	}
	for _, file := range r.reader.Unrecognised {
		f := rules.TraceUnreadable.Finding("", "", "nothing in "+file+" was recognised", file)
		f.Detail = "leave it out, or export it in one of the formats in docs/agents.md"
		findings = append(findings, f)
	}
	return findings
}

// readEverything reports whether no call can have been passed over.
func (r *replayer) readEverything() bool {
	return r.reader.Unreadable == 0 && r.reader.Unrecognised == nil
}

func (r *replayer) affectedBy(t *tally) affectedCalls {
	affected := affectedCalls{ID: t.ID, Unjudged: r.traffic.unjudgedFor(t), Samples: []trace.Sample{}}
	if t.calls > 0 || affected.Unjudged == 0 && r.readEverything() {
		affected.Calls = new(t.calls)
	}
	for _, sample := range t.samples {
		affected.Samples = append(affected.Samples, sample.Masked(r.masker))
	}
	return affected
}

// effectOf says what a change does to the recorded calls. If a whole file went unread, only a broken call is known.
func (r *replayer) effectOf(t *tally, affected affectedCalls) rules.Effect {
	switch {
	case t.broken > 0:
		return rules.Breaks
	case r.reader.Unrecognised != nil:
		return rules.EffectUnknown
	case t.calls > 0, affected.Calls == nil, t.global() && t.Severity == rules.Breaking:
		return rules.Touches
	}
	return rules.Unused
}

// maxShownSamples bounds the calls that a finding's detail names.
const maxShownSamples = 3

func (a affectedCalls) describe(total int, breaks bool) string {
	if a.Calls == nil && a.Unjudged == 0 {
		return "not known: part of the traces could not be read"
	}
	if a.Calls == nil {
		return fmt.Sprintf("not known: %s could not be judged", text.Count(a.Unjudged, "call"))
	}
	if *a.Calls == 0 {
		return "no recorded call is affected"
	}
	verb := "concerns"
	if breaks {
		verb = "breaks"
	}
	line := fmt.Sprintf("%s %d of %s", verb, *a.Calls, text.Count(total, "call"))
	if a.Unjudged > 0 {
		line += fmt.Sprintf(", and perhaps %d unjudged", a.Unjudged)
	}
	var shown []string
	lastTrace := ""
	for _, sample := range a.Samples[:min(len(a.Samples), maxShownSamples)] {
		shown = append(shown, strings.TrimSpace(sample.Where(lastTrace)+" "+text.Clip(sample.Arguments, 100)))
		lastTrace = sample.Trace
	}
	return line + "; see " + strings.Join(shown, ", ")
}
