package serve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

const (
	// maxTapeBytes bounds the recorded calls that are kept in memory.
	maxTapeBytes = 256 << 20
	// takeOverhead is the bytes of a take apart from its arguments and outcome.
	takeOverhead = 800
	// maxMasks bounds the ways in which the calls of one tool may have been masked.
	maxMasks = 32
)

// ErrTapeFull reports traces that are too large to serve.
var ErrTapeFull = fmt.Errorf("the traces hold more than %d MiB of calls; give only the runs to play", maxTapeBytes>>20)

// A Tape holds the recorded calls that a stand-in answers from.
type Tape struct {
	served   Pin
	versions fit.Lists
	wanted   string // see NewTape
	run      string // the id of the wanted run, once it has been seen

	byCall map[string]*takes
	masks  map[string][]mask // by tool
	size   int
	count  int
}

// A mask is the paths of the strings that a recorder hid in a call's arguments.
type mask [][]string

// takes are those of one call, in recorded order.
type takes struct {
	all       queue
	successes queue
	byRun     map[string]*queue
}

// A queue hands out takes that have not been played yet, from this queue or another.
type queue struct {
	takes []*take
	next  int
}

// A place is how far one conversation has got.
type place struct {
	run  string           // the recorded run that it follows
	last map[*takes]*take // its latest answer to each call
}

// NewTape returns an empty tape for the served one of a server's versions. If wanted is not
// empty, conversations follow the run that it names: by a trace id, or as FILE:LINE.
func NewTape(served Pin, versions fit.Lists, wanted string) *Tape {
	return &Tape{
		served:   served,
		versions: versions,
		wanted:   wanted,
		byCall:   map[string]*takes{},
		masks:    map[string][]mask{},
	}
}

// Len returns how many calls can be answered with.
func (t *Tape) Len() int { return t.count }

// LacksWantedRun reports whether a run was asked for, and no call is part of it.
func (t *Tape) LacksWantedRun() bool { return t.wanted != "" && t.run == "" }

// Add takes in the next recorded call, unless it cannot be played. The only error is ErrTapeFull.
func (t *Tape) Add(c *trace.Call) error {
	if t.LacksWantedRun() && isAt(c, t.wanted) {
		t.run = c.Run
	}
	arguments, err := fit.Decode(c.Arguments, c.Clip)
	if err != nil || c.Outcome == trace.Unrecorded || c.MadeUp() {
		return nil //nolint:nilerr // without its arguments, no call can be told to be the same
	}
	k := &take{Call: c}
	if c.Outcome == trace.Failed {
		k.fault = fault.Diagnose(c.Tool, c.Code, c.Error)
	}
	if c.Code == trace.Cancelled && !k.passes() { // the client's own doing
		return nil
	}
	if !t.canGive(k, arguments) {
		return nil
	}
	c.Detach()
	t.count++
	t.size += takeOverhead + 2*len(c.Arguments) + len(c.Result) + len(c.Error)
	if t.size > maxTapeBytes {
		return ErrTapeFull
	}
	t.noteMask(c.Tool, arguments.Hidden)
	t.file(callKey(c.Tool, arguments.JSON, arguments.Hidden), k)
	return nil
}

func isAt(c *trace.Call, where string) bool {
	file, onLine := strings.CutSuffix(where, ":"+strconv.Itoa(c.Line))
	return c.Trace == where || onLine && filepath.Clean(server.Relative(file)) == filepath.Clean(c.File)
}

// canGive is false for an outcome that only another version of the server would give: its
// refusal of a call that this one takes, or its result where this one has another output schema.
func (t *Tape) canGive(k *take, arguments fit.Value) bool {
	served := t.served.Tools[k.Tool]
	history := t.versions.History(k.Tool)
	if k.Outcome == trace.Failed {
		// A server may refuse more than its schema does.
		isOwn := k.Version != "" && k.Version == t.served.Snapshot.Version()
		explains := func(version *tool.Tool) bool {
			return !arguments.Fits(version) && (version != nil || k.fault.Kind == fault.NotFound)
		}
		return isOwn || !k.fault.Rejected || !arguments.Fits(served) || !slices.ContainsFunc(history, explains)
	}
	explains := func(version *tool.Tool) bool {
		return version != nil && !fit.Same(tool.Output, version, served) && allows(version, k.Call)
	}
	return served == nil || !slices.ContainsFunc(history, explains) || allows(served, k.Call)
}

func allows(version *tool.Tool, c *trace.Call) bool {
	_, fits := outputFor(c, version)
	return fits
}

func (t *Tape) noteMask(name string, hidden mask) {
	slices.SortFunc(hidden, slices.Compare)
	same := func(other mask) bool { return slices.EqualFunc(hidden, other, slices.Equal) }
	if hidden != nil && len(t.masks[name]) < maxMasks && !slices.ContainsFunc(t.masks[name], same) {
		t.masks[name] = append(t.masks[name], hidden)
	}
}

func (t *Tape) file(key string, k *take) {
	same := t.byCall[key]
	if same == nil {
		same = &takes{byRun: map[string]*queue{}}
		t.byCall[key] = same
	}
	if same.byRun[k.Run] == nil {
		same.byRun[k.Run] = &queue{}
	}
	same.byRun[k.Run].add(k)
	same.all.add(k)
	if k.Outcome == trace.Succeeded {
		same.successes.add(k)
	}
}

// callKey is the same for two calls that differ only in spelling, or in the strings that a mask hides.
func callKey(name string, arguments any, hidden mask) string {
	if hidden != nil {
		arguments = jsonv.Rewrite(arguments, func(s string) string { return s }) // a copy
	}
	for _, path := range hidden {
		hide(arguments, path)
	}
	return name + " " + jsonv.Key(arguments)
}

// hide masks the string at a path, if there is one.
func hide(v any, path []string) {
	part, _ := jsonv.Get(v, path...)
	if _, isString := part.(string); !isString || len(path) == 0 {
		return
	}
	key := path[len(path)-1]
	parent, _ := jsonv.Get(v, path[:len(path)-1]...)
	switch parent := parent.(type) {
	case object:
		parent[key] = secret.Hidden
	case []any:
		index, _ := strconv.Atoi(key) // Get has read it
		parent[index] = secret.Hidden
	}
}

// next returns the take that answers a call, or nil, and moves the conversation on.
func (t *Tape) next(p *place, name string, arguments object) *take {
	same := t.find(name, arguments)
	if same == nil {
		return nil
	}
	if t.run != "" {
		p.run = t.run
	}
	k := same.choose(p.run, p.last[same])
	if k == nil {
		return nil
	}
	if p.last == nil {
		p.last = map[*takes]*take{}
	}
	p.last[same] = k
	if !k.played {
		p.run = k.Run
	}
	k.played = true
	return k
}

func (t *Tape) find(name string, arguments object) *takes {
	for _, hidden := range append([]mask{nil}, t.masks[name]...) {
		if same := t.byCall[callKey(name, arguments, hidden)]; same != nil {
			return same
		}
	}
	return nil
}

// choose returns the next take for a conversation that follows a run, and whose last answer
// to this call was last. It returns nil if all that is left is a failure that has passed.
func (same *takes) choose(run string, last *take) *take {
	if k := same.byRun[run].unplayed(); k != nil {
		return k
	}
	// Other runs may have met the same outage. A retry need not sit through all of theirs.
	others := &same.all
	if last != nil && last.passes() {
		others = &same.successes
	}
	if k := others.unplayed(); k != nil {
		return k
	}
	if last == nil {
		last = same.all.final()
	}
	if last.passes() {
		return same.successes.final()
	}
	return last
}

func (q *queue) add(k *take) { q.takes = append(q.takes, k) }

// unplayed returns the first take that has not been played, or nil. A nil queue has none.
func (q *queue) unplayed() *take {
	if q == nil {
		return nil
	}
	for ; q.next < len(q.takes); q.next++ {
		if !q.takes[q.next].played {
			return q.takes[q.next]
		}
	}
	return nil
}

// final returns the last take, or nil.
func (q *queue) final() *take {
	if len(q.takes) == 0 {
		return nil
	}
	return q.takes[len(q.takes)-1]
}

// The codes that the official SDKs give a call that got no reply.
const (
	codeConnectionClosed = -32000
	codeTimedOut         = -32001
)

// A take is one recorded call, with its outcome.
type take struct {
	*trace.Call
	fault  fault.Diagnosis // zero for a success
	played bool
}

// passes reports whether the call met a failure that ends by itself, so that a retry may succeed.
func (k *take) passes() bool {
	return k.fault.Kind.Is(fault.Limited, fault.Upstream, fault.TimedOut, fault.Closed, fault.SessionExpired)
}

// answer returns the recorded result or error. It returns neither if the trace kept too little of a success.
func (k *take) answer(t *tool.Tool) (object, *jsonrpc.Error) {
	result, whole := k.ToolResult()
	switch {
	case result == nil && k.Outcome == trace.Failed:
		return k.failureWithoutResult()
	case result == nil:
		return nil, nil
	}
	// These belong to the revision that is spoken now.
	delete(result, "resultType")
	delete(jsonv.At[object](result, "_meta"), mcp.MetaPrefix+"serverInfo")
	if whole || k.Outcome == trace.Failed || t.Raw(tool.Output) == nil {
		return result, nil
	}
	// A model's transcript has only the text, and clients refuse a result without its declared value.
	value, fits := declaredValue(k.Call, t)
	if !fits {
		return nil, nil
	}
	result["structuredContent"] = value
	return result, nil
}

// declaredValue returns the structured content that a result's text stands for: the JSON in
// it, or else an object whose one field holds that or the text, as SDKs wrap a plain value.
func declaredValue(c *trace.Call, t *tool.Tool) (value any, fits bool) {
	output, fits := outputFor(c, t)
	required := jsonv.At[[]any](t.Raw(tool.Output), "required")
	if fits || len(required) != 1 || len(jsonv.At[object](t.Raw(tool.Output), "properties")) != 1 {
		return output, fits
	}
	said, _ := c.Text()
	for _, inner := range []any{output, said} {
		wrapped := object{jsonv.At[string](required[0]): inner}
		if accepted, _ := t.Schema(tool.Output).Accepts(wrapped); accepted && inner != nil {
			return wrapped, true
		}
	}
	return nil, false
}

// outputFor returns the JSON that a call gave back, and whether t's output schema allows it.
func outputFor(c *trace.Call, t *tool.Tool) (value any, fits bool) {
	if t.Raw(tool.Output) == nil {
		return nil, true
	}
	recorded, _ := c.Output()
	output, err := fit.Decode(recorded, 0)
	if err != nil {
		return nil, false
	}
	misfits, err := output.ResultMisfits(t)
	return output.JSON, err == nil && misfits == nil
}

// failureWithoutResult rebuilds a failure from its code and its words.
func (k *take) failureWithoutResult() (object, *jsonrpc.Error) {
	said := cmp.Or(k.Error, k.Code, "The call failed.")
	code, err := strconv.Atoi(k.Code)
	switch {
	case err == nil:
		return nil, &jsonrpc.Error{Code: code, Message: said, Data: trailingObject(said)}
	case k.fault.Kind == fault.TimedOut:
		return nil, failure(codeTimedOut, "%s", k.withCode(said))
	case k.fault.Kind == fault.Closed:
		return nil, failure(codeConnectionClosed, "%s", k.withCode(said))
	}
	return toolError(k.withCode(said)), nil
}

// withCode puts the name of the error's type before its words, if they alone do not say what it was.
func (k *take) withCode(said string) string {
	if fault.Diagnose(k.Tool, "", said).Kind == k.fault.Kind {
		return said
	}
	return k.Code + ": " + said
}

// trailingObject returns an error's data, which traces keep at the end of its message, or nil.
func trailingObject(said string) json.RawMessage {
	for start := strings.IndexByte(said, '{'); start >= 0; start = strings.IndexByte(said, '{') {
		if data, err := jsonv.Decode([]byte(said[start:])); err == nil {
			return json.RawMessage(jsonv.Compact(data))
		}
		said = said[start+1:]
	}
	return nil
}
