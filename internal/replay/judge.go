package replay

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/replay/blame"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A setup says what calls are judged against.
type setup struct {
	name   string
	host   string // of the server's URL, if it has one
	config config.Replay

	pins    []history.Version // every pinned version, in order
	pin     int               // the one that is compared
	against history.Version   // the new list
	drift   rules.Step        // from the pin to the new list, whatever the calls
	rivals  []names           // of the other servers that are replayed with it

	policy     rules.Policy
	masker     *secret.Masker // knows the server's credentials; it may be nil
	showValues bool
	collect    bool // keep specimens, to save or to send again
	shapes     resultShapes
	compare    bool // keep every run, to compare it with another
}

// A replayer takes in traces, and then reports on them.
type replayer struct {
	setup
	direct, dispatched reach
	// dispatchers are those whose catalogue the pin has, and newDispatchers those whose catalogue the new list has.
	dispatchers, newDispatchers tool.Dispatchers
	// successors holds the new tools that old ones were probably renamed to, by the old names.
	successors map[string]*tool.Tool
	names      names

	reader    trace.Reader
	followers []*replayer // the other servers', which get the calls that reader finds
	seen      int         // calls, to any server
	counts    callCounts
	traffic   traffic
	runs      *blame.Tracker
	others    map[string]int // calls by the server or tool that they went to instead
	specimens specimens

	// found holds the findings about runs, results and calls that were sent again. They are decided with those of traffic.
	found       []rules.Finding
	shapeReview *shape.Review
	wasResent   bool
}

// newReplayer returns a replayer that is ready for traces.
func newReplayer(s setup) *replayer {
	versions := s.pins
	against := slices.IndexFunc(versions, func(pin history.Version) bool { return haveSameTools(pin, s.against) })
	if against < 0 {
		against = len(versions)
		versions = append(slices.Clip(versions), s.against)
	}
	var labels []string
	var snapshots []*contract.Snapshot
	for _, v := range versions {
		labels = append(labels, v.Label)
		snapshots = append(snapshots, v.Snapshot)
	}
	direct, dispatched := reachesOf(snapshots, s.pin, against)
	contracts := blame.Contracts{
		Lists: direct.lists, WithCatalogs: dispatched.lists, Labels: labels, Pins: len(s.pins), Pin: s.pin,
	}
	r := &replayer{
		setup:      s,
		direct:     direct,
		dispatched: dispatched,
		names:      newNames(s, direct.lists),
		traffic:    newTraffic(s.drift.Found, dispatched.oldTools),
		runs:       blame.NewTracker(contracts, s.config),
		others:     map[string]int{},

		dispatchers:    tool.DispatchersOf(dispatched.oldTools),
		newDispatchers: tool.DispatchersOf(dispatched.newTools),
		shapeReview:    &shape.Review{},
	}
	r.successors = successorsIn(s.drift, dispatched.newTools)
	r.reader.Name = r.resolve
	if s.compare {
		r.runs.KeepLogs()
	}
	return r
}

func successorsIn(drift rules.Step, tools map[string]*tool.Tool) map[string]*tool.Tool {
	successors := map[string]*tool.Tool{}
	for _, rename := range drift.Sides().Renames {
		if rename.Path == "" {
			successors[rename.Tool] = tools[rename.To]
		}
	}
	return successors
}

func haveSameTools(v, other history.Version) bool {
	same := func(a, b contract.Item) bool { return jsonv.Equal(a.Value, b.Value) }
	return slices.EqualFunc(v.Snapshot.Tools, other.Snapshot.Tools, same)
}

// A recordedCall is a call that is being judged.
type recordedCall struct {
	blame.Call
	*reach
	number    int  // from 1, among all calls
	isBroken  bool // it fits the pin and not the new list, whatever holds for inner
	ambiguous bool // it could be this server's or a rival's, and is not Own
	// output is its result, if judgeResult had to decode that, so that it is decoded once.
	output decodedOutput

	// inner is the call that it has a dispatcher make, and innerErr says why that cannot be judged.
	inner    *recordedCall
	innerErr error
}

// receive numbers a call, and reads its arguments if it is this server's.
func (r *replayer) receive(recorded *trace.Call) *recordedCall {
	r.seen++
	c := &recordedCall{
		Call:   blame.Call{Call: recorded, Sample: recorded.Sample(r.showValues)},
		reach:  &r.direct,
		number: r.seen,
	}
	c.Own, c.ambiguous = r.whose(recorded)
	if c.Own && c.NeedsRestoring() {
		c.RestoreArguments(c.lists[:len(r.pins)].History(c.Tool))
		c.Sample = recorded.Sample(r.showValues)
	}
	if c.Own && c.Arguments != "" {
		c.Decoded, c.DecodeErr = fit.Decode(c.Arguments, c.Clip)
		c.inner, c.innerErr = r.open(c)
	}
	return c
}

// add takes in one call.
func (r *replayer) add(recorded *trace.Call) {
	c := r.receive(recorded)
	switch {
	case c.Own:
		r.counts.Total++
		if c.Opaque {
			r.counts.Results.Unjudged++
		}
		r.traffic.countConcerned(c)
		r.judgeArguments(c)
		r.judgeResult(c.answerer())
		r.sampleResult(c.answerer())
	case c.ambiguous:
		r.counts.Ambiguous++
		r.traffic.countUnjudged(c, errAmbiguous)
	default:
		r.countOther(recorded)
	}
	r.runs.Add(c.inRun())
}

// inRun returns the call as its run sees it. An agent that uses a dispatcher means
// the tool behind it, unless the change that the call meets is in the dispatcher.
func (c *recordedCall) inRun() *blame.Call {
	if c.inner == nil || c.isBroken {
		return &c.Call
	}
	c.inner.ResultMisfit = c.answerer().ResultMisfit
	return &c.inner.Call
}

// addLate judges a call that was counted as unjudged before its arguments turned up.
func (r *replayer) addLate(recorded *trace.Call) {
	c := r.receive(recorded)
	if !c.Own || c.oldTools[c.Tool] == nil || c.newTools[c.Tool] == nil {
		return
	}
	if r.traffic.retractUnjudged(c.Tool) {
		r.counts.Unjudged--
		r.judgeArguments(c)
	}
}

// maxOthers bounds the names that are remembered of other servers and tools.
const maxOthers = 100

func (r *replayer) countOther(c *trace.Call) {
	r.counts.Other++
	name := cmp.Or(c.Server, c.Peer, "the tool "+c.Tool)
	if _, known := r.others[name]; known || len(r.others) < maxOthers {
		r.others[strings.Clone(name)]++
	}
}

// A verdict is what the two lists say of a call. Of a dispatcher's and of the call inside it, the greater counts.
type verdict int

const (
	isValid verdict = iota
	isUnjudged
	isAlreadyInvalid
	isBroken
)

// judgeArguments counts a call by its verdict.
func (r *replayer) judgeArguments(c *recordedCall) {
	found := r.verdictOn(c)
	switch {
	case c.innerErr != nil && found != isUnjudged:
		r.traffic.countUnjudged(c, c.innerErr)
		found = max(found, isUnjudged)
	case c.inner != nil:
		found = max(found, r.verdictOn(c.inner))
	}
	switch found {
	case isUnjudged:
		r.counts.Unjudged++
		return
	case isAlreadyInvalid:
		r.counts.AlreadyInvalid++
	case isBroken:
		r.counts.Broken++
	default:
		r.counts.Valid++
	}
	if r.collect {
		r.specimens.add(c, r.savedContracts())
	}
}

// verdictOn judges a call to one tool, and counts it for the findings that it shows.
func (r *replayer) verdictOn(c *recordedCall) verdict {
	var underNew []fit.Misfit
	underPin, err := c.misfitsUnderPin()
	if err == nil && underPin == nil {
		underNew, err = r.misfitsUnderNew(c)
	}
	switch {
	case err != nil:
		r.traffic.countUnjudged(c, err)
		return isUnjudged
	case underPin != nil:
		c.MisfitsPin = true
		r.traffic.raise(alreadyInvalid, c, underPin[0])
		return isAlreadyInvalid
	case underNew != nil:
		c.isBroken = true
		r.traffic.countBroken(c, underNew)
		return isBroken
	}
	return isValid
}

// Why a call cannot be judged.
var (
	errNoName      = errors.New("the tool's name was not recorded")
	errNoArguments = errors.New("no arguments were recorded")
	errAmbiguous   = errors.New("they could also be another server's")
	errHidden      = errors.New("a value was masked or cut short where the schema changed")
)

func (c *recordedCall) misfitsUnderPin() ([]fit.Misfit, error) {
	old := c.oldTools[c.Tool]
	switch {
	case c.Tool == "":
		return nil, errNoName
	case old == nil:
		return c.Decoded.Misfits(nil)
	case errors.Is(c.DecodeErr, fit.ErrNotJSON):
		return []fit.Misfit{fit.NotJSON()}, nil
	case c.DecodeErr != nil:
		return nil, c.DecodeErr
	case c.Arguments != "":
		return c.Decoded.Misfits(old)
	case c.newTools[c.Tool] == nil:
		return nil, nil // its tool is gone, which breaks it whatever its arguments were
	}
	return nil, errNoArguments
}

// misfitsUnderNew is for a call that fits the pin.
func (r *replayer) misfitsUnderNew(c *recordedCall) ([]fit.Misfit, error) {
	old := c.oldTools[c.Tool]
	new := c.newTools[c.Tool]
	if new != nil && fit.Same(tool.Input, old, new) && !new.TaskOnly() {
		return nil, nil
	}
	misfits, err := c.Decoded.Misfits(new, old)
	if successor := r.successors[c.Tool]; successor != nil && c.Arguments != "" {
		further, _ := c.Decoded.Misfits(successor, old) // the call is broken, whether or not these can be told
		misfits = append(misfits, further...)
	}
	if misfits == nil && r.traffic.turnsOnHiddenValue(c) {
		return nil, errHidden
	}
	return misfits, err
}

// judgeResult holds what a call gave back to the output schemas.
func (r *replayer) judgeResult(c *recordedCall) {
	old := c.oldTools[c.Tool]
	new := c.newTools[c.Tool]
	text, structured := c.Output()
	if old == nil || text == "" {
		return
	}
	schemaChanged := new != nil && !fit.Same(tool.Output, old, new)
	if !structured || old.Schema(tool.Output) == nil {
		if !schemaChanged { // or a new shape is no surprise
			c.UntypedResult = text
		}
		return
	}
	result, err := fit.Decode(text, 0)
	if err != nil {
		return
	}
	c.output = decodedOutput{result.JSON, structured}
	misfits, err := result.ResultMisfits(old)
	if err != nil {
		return
	}
	r.counts.Results.Checked++
	if misfits != nil {
		r.counts.Results.Invalid++
		r.traffic.raise(resultInvalid, c, misfits[0])
		if !c.anotherVersionAllows(result) {
			c.ResultMisfit = misfits[0].String()
		}
	} else if schemaChanged {
		if misfits, _ := result.ResultMisfits(new); misfits != nil {
			r.traffic.raise(resultOutdated, c, misfits[0])
		}
	}
}

// anotherVersionAllows reports whether a result that the pin refuses may have been
// recorded from a version with another output schema.
func (c *recordedCall) anotherVersionAllows(result fit.Value) bool {
	return slices.ContainsFunc(c.lists.History(c.Tool), func(t *tool.Tool) bool {
		if t == nil || fit.Same(tool.Output, t, c.oldTools[c.Tool]) {
			return false
		}
		misfits, err := result.ResultMisfits(t)
		return err == nil && misfits == nil
	})
}
