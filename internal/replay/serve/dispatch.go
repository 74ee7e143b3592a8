package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/mcp/catalog"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A guard judges the tools of a catalogue one by one, as calls ask for them, since to read
// a whole catalogue may take hundreds of searches. What it finds lasts as long as its judgement of the lists.

// dispatched returns the call that a request has a dispatcher make, as [tool.Dispatchers.Open] does.
func (p Pin) dispatched(m jsonrpc.Message) (*tool.Dispatched, error) {
	if len(p.Dispatchers) == 0 || m.Method != "tools/call" {
		return nil, nil
	}
	arguments, _ := jsonv.DecodeString(m.Param("arguments").Raw) // without them, it names no tool
	return p.Dispatchers.Open(m.Param("name").Str, arguments)
}

// catalogToolOf returns the pinned tool of a catalogue that a request reaches, or nil.
func (p Pin) catalogToolOf(m jsonrpc.Message) *tool.Tool {
	if inner, _ := p.dispatched(m); inner != nil && p.WithCatalog[inner.Name].Dispatcher() != "" {
		return p.WithCatalog[inner.Name]
	}
	return nil
}

// covers reports whether j says all that a call needs. pinned is the catalogue's tool that it reaches, or nil.
func (j *judgement) covers(pinned *tool.Tool) bool {
	if pinned == nil {
		return true
	}
	_, isJudged := j.behind.Load(pinned.Name)
	return isJudged
}

// judgeBehind has j cover a catalogue's tool, if the server says what that is now.
func (g *guard) judgeBehind(ctx context.Context, pinned *tool.Tool, j *judgement) {
	if j.failed || j.covers(pinned) {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	live, err := g.lookUp(bounded, pinned.Name, j)
	var findings map[itemKey][]rules.Finding
	if err == nil && live.Value != nil {
		alone := func(item contract.Item) *contract.Snapshot { return &contract.Snapshot{Tools: []contract.Item{item}} }
		findings, err = findingsBetween(bounded, alone(pinned.Item), alone(live), g.policy)
	}
	if err != nil {
		if ctx.Err() == nil {
			const format = "%s: no call is sent to %s until the catalogue can be read: %s"
			g.logOnce(fmt.Sprintf(format, g.pin.Name, pinned.Name, g.masker.Mask(err.Error())))
		}
		return
	}
	key := itemKey{contract.ToolsKey, pinned.Name}
	why, details := whyHeld(pinned.Item, live, findings[key])
	if why != "" {
		g.logHeld(key, why+details)
	}
	j.behind.Store(pinned.Name, why)
}

// lookUp returns a tool of the live catalogue, or the zero Item if that no longer has it.
func (g *guard) lookUp(ctx context.Context, name string, j *judgement) (contract.Item, error) {
	switch {
	case g.Catalog == nil:
		return contract.Item{}, errors.New("the entry has no catalog; give it one, or pin again")
	case j.refusal(contract.ToolsKey, g.Catalog.List) != nil:
		return contract.Item{}, fmt.Errorf("%s is held back", g.Catalog.List)
	}
	send := func(ctx context.Context, name string, arguments, inputSchema json.RawMessage) (json.RawMessage, error) {
		return g.tap.CallTool(ctx, j.basis.asker, name, arguments, inputSchema)
	}
	return catalog.Find(*g.Catalog, g.pin.Tools, name, catalog.CallerOf(ctx, send))
}

// refusalBehind returns the error for a call that has a dispatcher run what is not on offer, or else nil.
func (g *guard) refusalBehind(m jsonrpc.Message, j *judgement) *jsonrpc.Error {
	inner, err := g.pin.dispatched(m)
	switch {
	case err != nil:
		return failure(mcp.CodeInvalidParams, "mcpdrift cannot tell which tool this call runs: %v. Nothing was sent.", err)
	case inner == nil:
		return nil
	case g.pin.WithCatalog[inner.Name].Dispatcher() == "":
		return j.refusal(contract.ToolsKey, inner.Name)
	}
	why, isJudged := j.behind.Load(inner.Name)
	if !isJudged {
		return failure(mcp.CodeInternal, "mcpdrift cannot read the catalogue of %s, so nothing was sent; "+
			"its log says why", g.pin.Name)
	}
	return unavailable(itemKey{contract.ToolsKey, inner.Name}, why.(string))
}
