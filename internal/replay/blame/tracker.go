package blame

import (
	"container/list"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

const (
	// MaxOpen is how many runs may be under way at once. Past it, the idlest is taken to have ended.
	MaxOpen = 10_000
	// MaxListed bounds the failed runs that are reported one by one. All are counted.
	MaxListed = 1000
	// maxToolName bounds the bytes kept of a tool's name.
	maxToolName = 200
)

// A Call is a recorded call, with what judging it showed.
type Call struct {
	*trace.Call
	Sample trace.Sample
	// Own is false for a call to another server. It then has none of the fields below.
	Own bool
	// Dispatched is set for the call inside a call to a dispatcher.
	Dispatched bool
	// Decoded is the arguments, and DecodeErr says why they could not be read.
	Decoded   fit.Value
	DecodeErr error
	// MisfitsPin is set if the pin refuses the call. With no outcome on record, that is a failure.
	MisfitsPin bool
	// ResultMisfit says how its structured result fails, if no version's output schema allows it.
	ResultMisfit string
	// UntypedResult is the JSON text that it gave back, if no output schema speaks of that.
	UntypedResult string
}

// Contracts are the versions of the server whose calls are followed.
type Contracts struct {
	// Lists holds the tools that can be called directly, and WithCatalogs those that a dispatcher can run.
	Lists, WithCatalogs fit.Lists
	Labels              []string // of each list
	// Pins counts the lists that are pinned. One more may follow them: the new list.
	Pins int
	// Pin indexes the pin that is compared.
	Pin int
}

// historyOf returns the versions of the tool that c reaches.
func (cs Contracts) historyOf(c *Call) fit.History {
	if c.Dispatched {
		return cs.WithCatalogs.History(c.Tool)
	}
	return cs.Lists.History(c.Tool)
}

// pinned returns the tool that c reaches in the pin, or nil.
func (cs Contracts) pinned(c *Call) *tool.Tool {
	if c.Dispatched {
		return cs.WithCatalogs[cs.Pin][c.Tool]
	}
	return cs.Lists[cs.Pin][c.Tool]
}

// A Tracker follows each run, keeping only what a later call could still need.
type Tracker struct {
	contracts Contracts
	config    config.Replay
	budgeted  []string // the patterns of config.Budgets, in order
	results   shape.Watch

	open  map[string]*list.Element // by the run's id
	idle  list.List                // of *run, idlest first
	begun int
	ended Runs
	blind int // see Blind

	own       int // calls to this server
	keepsLogs bool
	logs      []*runLog // of the runs that have ended
}

// NewTracker returns a tracker that holds runs to the order rules and budgets of settings.
func NewTracker(contracts Contracts, settings config.Replay) *Tracker {
	return &Tracker{
		contracts: contracts,
		config:    settings,
		budgeted:  jsonv.Keys(settings.Budgets),
		open:      map[string]*list.Element{},
		ended:     Runs{Layers: map[Layer]int{}, List: []Run{}},
	}
}

// Add takes in the next call of its run.
func (t *Tracker) Add(c *Call) {
	r := t.runOf(c.Run)
	r.calls++
	r.halt = nil
	here := position{tool: trace.ClipWords(c.Tool, maxToolName), number: r.calls, sample: c.Sample}
	why := t.contracts.explain(c)
	again := r.loops.add(t.stepOf(c, why), here)
	if !c.Own {
		return
	}
	t.own++
	r.own = true
	r.hasOutcome = r.hasOutcome || c.Outcome != trace.Unrecorded
	if loop, found := r.loops.find(); found {
		r.note(loop)
	}
	t.checkOrder(r, c, here)
	t.checkBudgets(r, c, here)
	switch {
	case why != nil:
		t.fail(r, c, why, here)
		// Sending the same call again, or one that met an outage, repairs nothing.
		if why.layer != Environment && !again && c.Arguments != "" {
			r.countRepair(here)
		}
	case c.Outcome == trace.Succeeded:
		r.succeed(c)
	}
	change := t.resultChange(c)
	if change != "" {
		r.note(here.signal(resultShape, change))
	}
	t.logCall(r, c, why, change != "")
}

// Close ends every run, and sums them up. It may be called again.
func (t *Tracker) Close() Runs {
	for t.idle.Len() > 0 {
		t.endIdlest()
	}
	slices.SortFunc(t.ended.List, func(a, b Run) int { return a.number - b.number })
	slices.SortFunc(t.logs, func(a, b *runLog) int { return a.number - b.number })
	return t.ended
}

// Blind counts the runs that have ended with no sign of failure, and no call whose outcome was recorded.
func (t *Tracker) Blind() int { return t.blind }

// runOf returns the run of a given id, which begins now if it is not under way.
func (t *Tracker) runOf(id string) *run {
	if element := t.open[id]; element != nil {
		t.idle.MoveToBack(element)
		return element.Value.(*run)
	}
	if len(t.open) == MaxOpen {
		t.endIdlest()
	}
	t.begun++
	r := &run{
		id:     strings.Clone(id),
		number: t.begun,
		ready:  make([]bool, len(t.config.Order)),
		spent:  make([]int, len(t.budgeted)),
	}
	t.open[r.id] = t.idle.PushBack(r)
	return r
}

func (t *Tracker) endIdlest() {
	r := t.idle.Remove(t.idle.Front()).(*run)
	delete(t.open, r.id)
	if !r.own {
		return
	}
	t.ended.Total++
	signals := r.end()
	if r.log.calls != nil {
		t.logs = append(t.logs, &runLog{r.number, r.log.start, r.log.calls, signals})
	}
	if len(signals) == 0 {
		t.blind += oneIf(!r.hasOutcome)
		return
	}
	t.ended.Failed++
	t.ended.Layers[signals[0].Layer]++
	if len(t.ended.List) < MaxListed {
		t.ended.List = append(t.ended.List, Run{Signal: signals[0], Calls: r.calls, Also: signals[1:], number: r.number})
	}
}

// resultChange says how c's result departs from what the tool used to give, or is "".
func (t *Tracker) resultChange(c *Call) string {
	if c.ResultMisfit != "" {
		return "answered in a shape that no version allows: " + c.ResultMisfit
	}
	if c.UntypedResult == "" || c.Arguments == "" {
		return ""
	}
	// Arguments with another skeleton may rightly get another shape of result.
	pinned := t.contracts.pinned(c)
	kind := jsonv.Mix(jsonv.HashString(c.Tool), c.Decoded.Skeleton(fit.History{pinned}))
	change := t.results.Observe(kind, c.UntypedResult)
	if change == "" {
		return ""
	}
	return "answered in another shape than before: " + change
}
