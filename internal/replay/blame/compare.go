package blame

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Verdict is what became of a run when its agent was run again.
type Verdict string

// The verdicts.
const (
	Fixed        Verdict = "fixed"
	Unverified   Verdict = "unverified" // it passes, on a deciding answer that was made up
	StillFailing Verdict = "stillFailing"
	NotPlayed    Verdict = "notPlayed" // it failed, and no rerun faced that failure
	NewlyFailing Verdict = "newlyFailing"
)

// A Comparison is the "compared" object of the JSON report.
type Comparison struct {
	// These count the original runs that failed.
	Fixed        int `json:"fixed"`
	Unverified   int `json:"unverified"`
	StillFailing int `json:"stillFailing"`
	NotPlayed    int `json:"notPlayed"`
	// These count the reruns that stand for none of those. One that is unmatched passed, and is like no original.
	NewlyFailing int `json:"newlyFailing"`
	StillPassing int `json:"stillPassing"`
	Unmatched    int `json:"unmatched"`

	List []Outcome `json:"list"`
}

// An Outcome is the verdict on runs that were alike, of which it describes the first.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Runs    int     `json:"runs"`
	// Before and After say why the original and its rerun failed, if they did.
	Before *Signal `json:"before,omitempty"`
	After  *Signal `json:"after,omitempty"`
	// Rerun is the first call of the rerun, and MadeUp counts the answers that serve invented for it.
	Rerun  *trace.Sample `json:"rerun,omitempty"`
	MadeUp int           `json:"madeUp,omitempty"`
}

// Compare pairs the runs of two closed trackers that have kept their trails.
func Compare(original, again *Tracker) (Comparison, error) {
	if original.own > maxCompared || again.own > maxCompared {
		return Comparison{}, errTooManyCalls
	}
	c := Comparison{List: []Outcome{}}
	index := newTaskIndex(tasksOf(original.trails))
	for _, t := range again.trails {
		r := newRerun(t)
		matched := index.best(r)
		if matched != nil {
			matched.reruns = append(matched.reruns, r)
		}
		switch {
		case matched != nil && matched.failed():
		case r.failed():
			c.NewlyFailing++
			c.List = append(c.List, r.outcome(NewlyFailing))
		case matched != nil:
			c.StillPassing++
		default:
			c.Unmatched++
		}
	}
	for _, t := range index.tasks {
		if t.failed() {
			c.judge(t)
		}
	}
	return c, nil
}

// judge adds the verdict on a task that failed. It is fixed only if all its reruns pass.
func (c *Comparison) judge(t *task) {
	o := Outcome{Verdict: NotPlayed}
	failing := slices.IndexFunc(t.reruns, func(r *rerun) bool { return r.failed() })
	verified := slices.IndexFunc(t.reruns, func(r *rerun) bool { return !slices.ContainsFunc(t.hurdles, r.passesOnMadeUp) })
	switch {
	case t.reruns == nil:
		c.NotPlayed += len(t.runs)
	case failing >= 0:
		c.StillFailing += len(t.runs)
		o = t.reruns[failing].outcome(StillFailing)
	case verified < 0:
		c.Unverified += len(t.runs)
		o = t.reruns[0].outcome(Unverified)
	default:
		c.Fixed += len(t.runs)
		o = t.reruns[verified].outcome(Fixed)
	}
	o.Runs = len(t.runs)
	o.Before = new(t.runs[0].signals[0])
	c.List = append(c.List, o)
}

// passesOnMadeUp reports whether the rerun got past a call at which the original went wrong only by made-up answers.
func (r *rerun) passesOnMadeUp(original footprint) bool {
	madeUp := false
	for _, f := range r.prints {
		if f.succeeded && (f.call == original.call || f.corrects(original)) {
			if !f.madeUp {
				return false
			}
			madeUp = true
		}
	}
	return madeUp
}

func (r *rerun) outcome(verdict Verdict) Outcome {
	o := Outcome{Verdict: verdict, Runs: 1, Rerun: new(r.start)}
	if r.failed() {
		o.After = new(r.signals[0])
	}
	for _, f := range r.prints {
		o.MadeUp += oneIf(f.madeUp)
	}
	return o
}

// Mask hides the secrets in every outcome. The masker may be nil.
func (c Comparison) Mask(masker *secret.Masker) {
	for _, o := range c.List {
		for _, s := range []*Signal{o.Before, o.After} {
			if s != nil {
				s.mask(masker)
			}
		}
		if o.Rerun != nil {
			*o.Rerun = o.Rerun.Masked(masker)
		}
	}
}

// Section gives the counts, and describes the runs that are fixed. The others are findings.
func (c Comparison) Section() report.Section {
	const title = "Compared with the original: %d fixed, %d still failing, %d newly failing, %d not played"
	s := report.Section{Title: fmt.Sprintf(title, c.Fixed, c.StillFailing, c.NewlyFailing, c.NotPlayed)}
	if c.Unverified > 0 {
		s.Title += fmt.Sprintf(", %d unverified", c.Unverified)
	}
	fixed := slices.DeleteFunc(slices.Clone(c.List), func(o Outcome) bool { return o.Verdict != Fixed })
	for _, o := range fixed[:min(len(fixed), maxShownCauses)] {
		s.Lines = append(s.Lines, o.describeFix()...)
	}
	if hidden := len(fixed) - maxShownCauses; hidden > 0 {
		s.Lines = append(s.Lines, fmt.Sprintf("and %s; --format json lists each", text.Count(hidden, "more cause")))
	}
	others := fmt.Sprintf("other new runs: %d still passing, %d passing and like no original", c.StillPassing, c.Unmatched)
	s.Lines = append(s.Lines, others)
	return s
}

func (o Outcome) describeFix() []string {
	where := fmt.Sprintf("was %s:%d", o.Before.File, o.Before.Line)
	if o.Runs > 1 {
		where += " and " + text.Count(o.Runs-1, "more run")
	}
	where += fmt.Sprintf(", now %s:%d", o.Rerun.File, o.Rerun.Line)
	if o.MadeUp > 0 {
		where += ", with " + text.Count(o.MadeUp, "made-up answer")
	}
	return []string{"fixed  " + cmp.Or(o.Before.Tool, "a tool") + " " + o.Before.Evidence, "       " + where}
}
