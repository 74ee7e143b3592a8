package blame

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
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

// Compare pairs the runs of two closed trackers that have kept their logs.
func Compare(original, again *Tracker) (Comparison, error) {
	if original.own > maxCompared || again.own > maxCompared {
		return Comparison{}, errTooManyCalls
	}
	c := Comparison{List: []Outcome{}}
	index := newTaskIndex(tasksOf(original.logs))
	for _, t := range again.logs {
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
	isVerified := func(r *rerun) bool { return !slices.ContainsFunc(t.failedCalls, r.passesOnMadeUp) }
	verified := slices.IndexFunc(t.reruns, isVerified)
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
func (r *rerun) passesOnMadeUp(original loggedCall) bool {
	madeUp := false
	for _, f := range r.calls {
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
	for _, f := range r.calls {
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

// maxCompared bounds the calls on each side of a comparison.
const maxCompared = 200_000

var errTooManyCalls = fmt.Errorf("runs are compared up to %d calls a side; give only those in question", maxCompared)

// logSeed is shared by all trackers, so that their logs can be compared.
var logSeed = maphash.MakeSeed()

// A runLog is a run that has ended, with each of its calls to this server.
type runLog struct {
	number  int // in the order in which runs began
	start   trace.Sample
	calls   []loggedCall
	signals []Signal // the cause first; none if the run did not fail
}

func (t *runLog) failed() bool { return len(t.signals) > 0 }

// A loggedCall is what a log keeps of one call.
type loggedCall struct {
	number     int // in the run, as in a Signal
	tool       string
	call       uint64 // hashes the tool and its arguments; 0 if those were not recorded
	keys       callKeys
	correction *correction // nil unless the call itself was at fault
	failure    signature
	succeeded  bool
	madeUp     bool
}

func (f loggedCall) failed() bool { return f.failure != signature{} }

// KeepLogs has the tracker remember every call, for Compare. It must precede Add.
func (t *Tracker) KeepLogs() { t.keepsLogs = true }

// logCall adds a call to its run's log. why is its cause if it failed, and
// reshaped says that its result had another shape than before.
func (t *Tracker) logCall(r *run, c *Call, why *cause, reshaped bool) {
	if !t.keepsLogs || t.own > maxCompared {
		return
	}
	f := loggedCall{number: r.calls, tool: strings.Clone(c.Tool), succeeded: c.Outcome == trace.Succeeded}
	f.madeUp = c.MadeUp()
	if why != nil {
		f.failure = why.signature
	} else if reshaped {
		f.failure = resultShape
	}
	arguments := f.readArguments(c.Arguments)
	f.keys = newCallKeys(arguments)
	if f.call != 0 && (f.failure.layer == Schema || f.failure.layer == Prompt) {
		f.correction = newCorrection(arguments, why, t.contracts.historyOf(c))
	}
	if r.log.calls == nil {
		r.log.start = c.Sample
	}
	r.log.calls = append(r.log.calls, f)
}

// readArguments hashes the call, and returns its arguments without their secrets.
func (f *loggedCall) readArguments(recorded string) map[string]any {
	if recorded == "" {
		return nil
	}
	// One side may have been masked when it was recorded, and the other not.
	new(secret.Masker).JSON(&recorded)
	decoded, err := jsonv.Decode([]byte(recorded))
	if err == nil {
		recorded = jsonv.Key(decoded)
	}
	f.call = hashCall(f.tool, recorded)
	return jsonv.At[map[string]any](decoded)
}

func hashCall(tool, arguments string) uint64 { return maphash.String(logSeed, tool+" "+arguments) }

// repeats reports whether f is the original call over again, and met the same failure, if any.
func (f loggedCall) repeats(original loggedCall) bool {
	sameFate := f.failure == original.failure || !original.failed()
	return f.call != 0 && f.call == original.call && sameFate && (f.succeeded || f.failed())
}
