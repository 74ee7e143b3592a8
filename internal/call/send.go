package call

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

const (
	defaultCallTimeout  = time.Minute
	defaultFirstBackoff = 500 * time.Millisecond
	maxRetries          = 3
	longestWait         = time.Minute

	runStopped = "the run was stopped"
)

// Send makes one call, if its action is safe, named by --allow, or confirmed now.
func (g *Gate) Send(ctx context.Context, name string, args map[string]any) Reply {
	permit, refusal := g.Admit(ctx, g.Action(name, args), args)
	if permit == nil {
		return Reply{Skipped: refusal}
	}
	return permit.Send(ctx)
}

// A Permit is one call that the gate has admitted. There is no other way to send one.
type Permit struct {
	gate   *Gate
	action Action
	args   json.RawMessage
}

// Admit is the first half of Send, for a caller that asks under one context and sends
// under another. It returns a permit, or else the reason for the refusal.
//
// The arguments decide which of the tool's actions is judged, whichever was meant.
// Setting meant.Read to false makes a read count as a write, so that it is sent only once.
func (g *Gate) Admit(ctx context.Context, meant Action, args map[string]any) (permit *Permit, refusal string) {
	if ctx.Err() != nil {
		return nil, runStopped
	}
	a := g.Action(meant.Tool.Name, args)
	a.Read = a.Read && meant.Read
	if why := g.Barred(a); why != "" {
		return nil, why
	}
	encoded := "{}"
	if args != nil {
		encoded = jsonv.Compact(args)
	}
	if !a.Repeatable() && !g.confirm(ctx, a, encoded) {
		return nil, "it was not confirmed"
	}
	return &Permit{gate: g, action: a, args: json.RawMessage(encoded)}, ""
}

// confirm asks the user about a call or, if it is allowed already, tells them of it.
func (g *Gate) confirm(ctx context.Context, a Action, args string) bool {
	shown := text.Line(g.Live.Masker.Mask(a.Tool.Name + " " + args))
	if !g.Allowed(a) {
		return g.consent.Ask(ctx, "Send "+shown+"?")
	}
	if g.consent.Log != nil {
		fmt.Fprintln(g.consent.Log, "sending", shown)
	}
	return true
}

// Action returns the action that the call was admitted as.
func (p *Permit) Action() Action { return p.action }

// Send makes the call. A safe read that meets a rate limit or an expired session is
// tried again after a wait; nothing else is ever sent twice.
func (p *Permit) Send(ctx context.Context) Reply {
	g := p.gate
	if wait.Sleep(ctx, time.Until(g.notBefore)) != nil {
		return Reply{Skipped: runStopped}
	}
	var waits []time.Duration
	for {
		reply := p.attempt(ctx)
		reply.Waits = waits
		backoff := cmp.Or(g.FirstBackoff, defaultFirstBackoff) << len(waits)
		pause := max(backoff, reply.retryAfter)
		if !reply.Fault.Is(fault.Limited, fault.SessionExpired) || pause > longestWait {
			return reply
		}
		if !p.action.Repeatable() || len(waits) == maxRetries {
			if reply.Fault == fault.Limited {
				g.notBefore = time.Now().Add(pause)
			}
			return reply
		}
		if wait.Sleep(ctx, pause) != nil {
			return reply
		}
		waits = append(waits, pause)
	}
}

func (p *Permit) attempt(ctx context.Context) Reply {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.gate.block.CallTimeout, defaultCallTimeout))
	defer cancel()
	t := p.action.Tool
	inputSchema := json.RawMessage(jsonv.Compact(t.Live.Raw(tool.Input)))
	result, err := p.gate.Live.Session.CallTool(ctx, t.Name, p.args, inputSchema)
	reply := NewReply(t.Name, result, err)
	reply.Duration = time.Since(start)
	return reply
}
