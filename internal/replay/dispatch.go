package replay

import (
	"errors"
	"maps"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/replay/blame"
)

// A reach holds the tools that calls of one kind can get to. A direct call reaches those that are
// listed, and one that a dispatcher runs reaches its catalogue too.
type reach struct {
	lists              fit.Lists // the pins and, if it is none of them, the new list
	oldTools, newTools map[string]*tool.Tool
}

// reachesOf returns the two reaches in a server's versions, of which pin and against are compared.
func reachesOf(versions []*contract.Snapshot, pin, against int) (direct, dispatched reach) {
	dispatched.lists = tool.Index(versions...)
	for _, list := range dispatched.lists {
		listed := maps.Clone(list)
		maps.DeleteFunc(listed, func(_ string, t *tool.Tool) bool { return t.Dispatcher() != "" })
		direct.lists = append(direct.lists, listed)
	}
	for _, r := range []*reach{&direct, &dispatched} {
		r.oldTools = r.lists[pin]
		r.newTools = r.lists[against]
	}
	return direct, dispatched
}

var (
	errCatalogUnread = errors.New("the new list does not say what is behind the dispatcher")
	errHiddenInside  = errors.New("what the dispatcher was asked to run was masked or cut short")
)

// open returns the call that c has a dispatcher make, or nil if it is no such call, or is one that
// the pin refuses whatever it holds. An error means that the call inside cannot be judged.
func (r *replayer) open(c *recordedCall) (*recordedCall, error) {
	if !r.dispatchers.Has(c.Tool) || c.Decoded.JSON == nil || !c.Decoded.Fits(c.oldTools[c.Tool]) {
		return nil, nil
	}
	dispatched, err := r.dispatchers.Open(c.Tool, c.Decoded.JSON)
	if err != nil {
		return nil, err
	}
	_, isObject := dispatched.Arguments.(map[string]any)
	if c.Decoded.Hidden != nil && (!isObject || r.dispatched.oldTools[dispatched.Name] == nil) {
		return nil, errHiddenInside
	}
	if r.newDispatchers.LeaveUnread(r.dispatched.oldTools[dispatched.Name], r.dispatched.newTools) {
		return nil, errCatalogUnread
	}
	recorded := *c.Call.Call
	recorded.Tool = dispatched.Name
	recorded.Arguments = jsonv.Compact(dispatched.Arguments)
	inner := &recordedCall{
		Call:   blame.Call{Call: &recorded, Sample: c.Sample, Own: true, Dispatched: true},
		number: c.number,
		reach:  &r.dispatched,
	}
	inner.Decoded = fit.Inside(dispatched, c.Clip)
	return inner, nil
}

// answerer returns the call whose tool's contract speaks of c's result. A dispatcher
// that declares no result of its own is taken to pass on that of the tool which it ran.
func (c *recordedCall) answerer() *recordedCall {
	if c.inner != nil && c.oldTools[c.Tool].Raw(tool.Output) == nil {
		return c.inner
	}
	return c
}
