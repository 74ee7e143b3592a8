package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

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
		f.Detail = "leave it out, or export it in one of the formats in docs/replay.md"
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
