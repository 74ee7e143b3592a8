package blame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

// The bounds on what one run remembers.
const (
	// maxFailures bounds the failures that it may still make up for, the tools
	// that it is repairing, and the faulty arguments of one call.
	maxFailures     = 8
	maxArgumentName = 128
)

// A run is the state of one agent's way through one task.
type run struct {
	id     string
	number int // in the order in which runs began
	calls  int
	own    bool // it has called this server
	// hasOutcome says that the outcome of one of those calls was recorded.
	hasOutcome bool
	log        runLog // empty unless the tracker keeps logs

	signals  []Signal
	loops    loopFinder
	failures []failure
	repairs  map[string]*repair // by tool
	halt     *Signal            // set if the latest call could have been tried again
	ready    []bool             // by order rule: its prerequisite has succeeded
	spent    []int              // by budget
}

// A failure is a failed call that the run has not made up for.
type failure struct {
	Signal
	faulty []string // the arguments at fault
	// others hashes the remaining arguments. A success with the same ones makes up
	// for the failure. If others is 0, any success of the tool does.
	others uint64
}

// A repair counts the attempts to get one tool to work.
type repair struct {
	first    position
	attempts int
}

// note keeps the first signal of each signature.
func (r *run) note(s Signal) {
	if !slices.ContainsFunc(r.signals, func(other Signal) bool { return other.Signature == s.Signature }) {
		r.signals = append(r.signals, s)
	}
}

// checkOrder applies the config's order rules.
func (t *Tracker) checkOrder(r *run, c *Call, here position) {
	for i, rule := range t.config.Order {
		if text.Glob(rule.After, c.Tool) {
			r.ready[i] = r.ready[i] || c.Outcome != trace.Failed
		} else if !r.ready[i] && text.Glob(rule.Tool, c.Tool) {
			r.note(here.signal(outOfOrder, fmt.Sprintf("was called before %s had succeeded", rule.After)))
		}
	}
}

// checkBudgets applies the config's budgets.
func (t *Tracker) checkBudgets(r *run, c *Call, here position) {
	for i, pattern := range t.budgeted {
		if !text.Glob(pattern, c.Tool) {
			continue
		}
		r.spent[i]++
		if budget := int(t.config.Budgets[pattern]); r.spent[i] == budget+1 {
			r.note(here.signal(overBudget, fmt.Sprintf("went past the budget of %d for %s", budget, pattern)))
		}
	}
}

// fail remembers a failed call until the run makes up for it, or ends.
func (t *Tracker) fail(r *run, c *Call, why *cause, here position) {
	f := failure{Signal: why.signalAt(here)}
	for _, m := range why.misfits[:min(len(why.misfits), maxFailures)] {
		if len(m.Keys) > 0 && len(m.Keys[0]) <= maxArgumentName {
			f.faulty = append(f.faulty, strings.Clone(m.Keys[0]))
		}
	}
	if f.faulty != nil || f.Layer == Environment && c.Decoded.JSON != nil {
		f.others = hashArguments(c, f.faulty)
	}
	// A run that carried on after one outage did not give up at the first.
	persisted := slices.ContainsFunc(r.failures, func(other failure) bool { return other.Layer == Environment })
	if why.retryable && !persisted {
		r.halt = new(here.signal(halt, f.Evidence+", which can be retried, and the run stopped there"))
	}
	known := slices.ContainsFunc(r.failures, func(other failure) bool {
		return other.Tool == f.Tool && other.Signature == f.Signature && other.others == f.others
	})
	if !known && len(r.failures) < maxFailures {
		r.failures = append(r.failures, f)
	}
}

// countRepair counts a failed call that differs from the one before it.
func (r *run) countRepair(here position) {
	current := r.repairs[here.tool]
	if current == nil {
		if len(r.repairs) == maxFailures {
			return
		}
		if r.repairs == nil {
			r.repairs = map[string]*repair{}
		}
		current = &repair{first: here}
		r.repairs[here.tool] = current
	}
	current.attempts++
	if current.attempts == repeats {
		evidence := fmt.Sprintf("failed %d times, with a change before each new try", repeats)
		r.note(current.first.signal(repairCycle, evidence))
	}
}

// succeed forgets the failures that a successful call makes up for.
func (r *run) succeed(c *Call) {
	delete(r.repairs, c.Tool)
	r.failures = slices.DeleteFunc(r.failures, func(f failure) bool {
		return f.Tool == c.Tool && (f.others == 0 || f.others == hashArguments(c, f.faulty))
	})
}

// hashArguments hashes c's arguments in any order, apart from those named.
func hashArguments(c *Call, except []string) uint64 {
	sum := uint64(1)
	for name, value := range jsonv.At[map[string]any](c.Decoded.JSON) {
		if !slices.Contains(except, name) {
			sum += jsonv.Mix(jsonv.HashString(name), jsonv.Hash(value))
		}
	}
	return sum
}

// end returns the run's signals, its cause first. It has none if it did not fail.
func (r *run) end() []Signal {
	if r.halt != nil {
		r.note(*r.halt)
	}
	for _, f := range r.failures {
		r.note(f.Signal)
	}
	if len(r.signals) > 1 {
		r.signals = slices.DeleteFunc(r.signals, func(s Signal) bool { return s.Layer == Unknown })
	}
	slices.SortStableFunc(r.signals, func(a, b Signal) int { return cmp.Or(a.Call-b.Call, a.rank()-b.rank()) })
	return r.signals
}

const (
	// repeats is how often a run must do the same thing to be going in circles.
	repeats = 3
	// shortestOscillation is the length of A B A B A.
	shortestOscillation = 2*repeats - 1
)

// A step is a call as far as telling it from another goes.
type step struct {
	call    uint64 // hashes the tool and its arguments; 0 if those were not recorded
	outcome uint64 // hashes the result, and whether it failed
	// repeatable marks a call that it is right to make again, such as polling.
	repeatable bool
}

func (t *Tracker) stepOf(c *Call, why *cause) step {
	if c.Arguments == "" {
		return step{}
	}
	arguments := jsonv.HashString(c.Arguments)
	if c.Decoded.JSON != nil {
		arguments = jsonv.Hash(c.Decoded.JSON)
	}
	tool := jsonv.Mix(jsonv.HashString(c.Server), jsonv.HashString(c.Tool))
	polling := slices.ContainsFunc(t.config.Polling, func(pattern string) bool { return text.Glob(pattern, c.Tool) })
	return step{
		call:       jsonv.Mix(tool, arguments),
		outcome:    jsonv.HashString(c.Result) + uint64(c.Outcome),
		repeatable: polling || why != nil && why.retryable,
	}
}

// A loopFinder watches a run for the same call, or the same two in turn, with the
// same outcome each time.
type loopFinder struct {
	last, beforeLast step // zero for a call that cannot be part of a loop
	repeated         int  // how many calls in a row were the last one over again
	alternated       int  // how many in a row were the one before the last

	// recent is a ring of the latest calls, by their number, to name the one at which a loop began.
	recent [shortestOscillation]position
	latest int
}

// add takes in the next call, and reports whether it has the tool and arguments of the last.
func (l *loopFinder) add(now step, here position) (again bool) {
	again = now.call != 0 && now.call == l.last.call
	if now.repeatable {
		now = step{}
	}
	l.repeated++
	if now.call == 0 || now != l.last {
		l.repeated = 0
	}
	l.alternated++
	if now.call == 0 || now != l.beforeLast || again || l.last.call == 0 {
		l.alternated = 0
	}
	l.beforeLast = l.last
	l.last = now
	l.latest = here.number
	l.recent[l.latest%len(l.recent)] = here
	return again
}

// back returns the call n before the latest.
func (l *loopFinder) back(n int) position { return l.recent[(l.latest-n)%len(l.recent)] }

// find returns the loop that the latest call completes, if it does.
func (l *loopFinder) find() (Signal, bool) {
	if l.repeated == repeats-1 {
		evidence := fmt.Sprintf("was called %d times in a row with the same arguments and outcome", repeats)
		return l.back(repeats-1).signal(repeatedCall, evidence), true
	}
	if l.alternated < shortestOscillation-2 {
		return Signal{}, false
	}
	evidence := "went back and forth between the same two calls"
	if other := l.back(1).tool; other != l.back(0).tool {
		evidence = fmt.Sprintf("and %s took turns with the same arguments and outcomes", other)
	}
	return l.back(shortestOscillation-1).signal(oscillation, evidence), true
}
