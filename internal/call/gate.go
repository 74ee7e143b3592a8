// Package call makes one tool call on a live server. A Gate decides whether the
// call's Action may be sent, asks the user where it must, and returns the Reply.
package call

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// A Gate decides what may be called, and sends it. It sends one call at a time,
// and is not for concurrent use.
type Gate struct {
	// Live is where calls go. It may be replaced with a new session of the same server.
	Live *server.Live
	// FirstBackoff is the wait before the first retry, and doubles with each. 0 means half a second.
	FirstBackoff time.Duration

	block       *config.Smoke
	consent     Consent
	tools       map[string]*Listed
	catalog     map[string]*Listed // what the dispatchers can run beside those
	dispatchers tool.Dispatchers
	actions     []Action  // of tools
	reachable   []Action  // of tools and of catalog
	notBefore   time.Time // after a rate limit, the next call waits for it
}

// NewGate returns the gate to an open server. block and pinned may be nil. It is
// an error for --allow to name anything but one action of the live list, and for
// an entry of never_automated to name nothing, since it was meant to stop something.
func NewGate(block *config.Smoke, pinned *contract.Snapshot, live *server.Live, consent Consent) (*Gate, error) {
	g := &Gate{
		Live:        live,
		block:       cmp.Or(block, &config.Smoke{}),
		consent:     consent,
		dispatchers: tool.DispatchersOf(tool.Index(live.Snapshot, pinned)...),
	}
	lists := tool.Lists(pinned, live.Snapshot)
	g.tools, g.catalog = listTools(lists[0], lists[1])
	g.actions = g.actionsOf(g.tools)
	for i, a := range g.actions {
		g.actions[i].Read = a.Read && !g.Dispatches(a.Tool.Name) // that depends on what it runs
	}
	g.reachable = slices.Concat(g.actions, g.actionsOf(g.catalog))
	for _, name := range consent.Allow {
		isAction := slices.ContainsFunc(slices.Concat(g.reachable, g.possibleActions()), func(a Action) bool {
			return a.named(name)
		})
		if !isAction && !cmp.Or(g.tools[name], g.catalog[name]).mayBeAllowedWhole() {
			return nil, g.unknownAllowed(name)
		}
	}
	for _, entry := range g.UnmatchedEntries() {
		if entry.List == NeverKey {
			return nil, g.unknownNever(entry.Text)
		}
	}
	return g, nil
}

// actionsOf classifies every action of some tools, by the name of its tool.
func (g *Gate) actionsOf(tools map[string]*Listed) []Action {
	var actions []Action
	for _, name := range jsonv.Keys(tools) {
		t := tools[name]
		if t.Values == nil {
			actions = append(actions, classify(g.block, t, ""))
		}
		for _, value := range t.Values {
			actions = append(actions, classify(g.block, t, value))
		}
	}
	return actions
}

func (g *Gate) unknownAllowed(name string) error {
	var gated []string
	for _, a := range g.reachable {
		if a.Class != Safe {
			gated = append(gated, a.Name)
		}
	}
	const format = "--allow %q is not an action of the live list; name each one exactly, in a flag of its own. " +
		"Those that need it: %s"
	return fmt.Errorf(format, name, g.Live.Masker.Mask(cmp.Or(text.List(gated, 20), "none")))
}

func (g *Gate) unknownNever(entry string) error {
	var names []string
	for _, a := range g.reachable {
		names = append(names, a.Name)
	}
	const format = "%s has %q, which names nothing that the server lists, and so would stop nothing; " +
		"no call was sent. Correct or remove it. The server has: %s"
	return fmt.Errorf(format, NeverKey, entry, g.Live.Masker.Mask(cmp.Or(text.List(names, 20), "no tools")))
}

// ToolNames returns the names in the live list, sorted.
func (g *Gate) ToolNames() []string { return jsonv.Keys(g.tools) }

// Lists reports whether the live list has a tool.
func (g *Gate) Lists(name string) bool { return g.tools[name] != nil }

// Dispatches reports whether a tool runs those of a catalogue.
func (g *Gate) Dispatches(name string) bool { return g.dispatchers.Has(name) }

// Actions returns every action of the live list, by the name of its tool.
func (g *Gate) Actions() []Action { return slices.Clone(g.actions) }

// Named returns the action of the live list that has exactly this name.
func (g *Gate) Named(name string) (Action, bool) {
	for _, a := range g.actions {
		if a.named(name) {
			return a, true
		}
	}
	return Action{}, false
}

// Action classifies a call to a tool. To allow a dispatcher allows only what is safe behind it. To allow
// an action behind it allows the dispatcher too, unless that is never automated.
func (g *Gate) Action(name string, args map[string]any) Action {
	a := g.actionOf(g.tools[name], name, args)
	if !g.Dispatches(name) {
		return a
	}
	inner := g.dispatchedAction(name, args)
	a.Read = a.Read && inner.Read
	switch {
	case a.Class == Never && !g.Allowed(a):
	case inner.Class != Safe:
		a.Class = inner.Class
		a.dispatched = &inner
	case slices.ContainsFunc(g.consent.Allow, inner.named):
		a.dispatched = &inner
	}
	return a
}

// dispatchedAction classifies the call inside a call to a dispatcher.
func (g *Gate) dispatchedAction(dispatcher string, args map[string]any) Action {
	inner, err := g.dispatchers.Open(dispatcher, args)
	if err != nil { // it may be any, so it has no name by which --allow could cover it
		a := Action{Class: Confirm, Tool: &Listed{}}
		if len(g.block.NeverAutomated) > 0 {
			a.Class = Never
		}
		return a
	}
	t := cmp.Or(g.tools[inner.Name], g.catalog[inner.Name])
	return g.actionOf(t, inner.Name, jsonv.At[map[string]any](inner.Arguments))
}

// actionOf classifies a call by its own tool, which is nil if the server does not have it.
func (g *Gate) actionOf(t *Listed, name string, args map[string]any) Action {
	if t == nil {
		return g.unlistedTool(name, jsonv.At[string](args, plainSelector))
	}
	value := jsonv.At[string](args, cmp.Or(t.Selector, plainSelector))
	var a Action
	switch {
	case t.Values == nil:
		a = g.wholeTool(t, value)
	case !slices.Contains(t.Values, value):
		a = g.unknownValue(t, value)
	default:
		a = classify(g.block, t, value)
	}
	for _, never := range g.neverAutomated(t, args) {
		if a = never; !g.Allowed(never) {
			break
		}
	}
	return a
}

// neverAutomated returns the operations that never_automated names, and that the arguments may select by any
// enum. An enum may be missing from the schema, so text that spells an entry's value selects it too.
func (g *Gate) neverAutomated(t *Listed, args map[string]any) []Action {
	if len(g.block.NeverAutomated) == 0 {
		return nil
	}
	var found []Action
	add := func(value string, least precision) {
		if a := t.action(value); value != "" && a.precisionInRestriction(g.block.NeverAutomated) >= least {
			a.Class = Never
			found = append(found, a)
		}
	}
	for _, o := range t.possibleOperations() {
		// An entry for the whole tool has been counted already.
		if o.SelectedBy(args) && t.action("").precisionIn(g.block.NeverAutomated) == unmatched {
			add(o.Value, wildcard)
		}
	}
	for _, name := range jsonv.Keys(args) {
		add(jsonv.At[string](args, name), exact)
	}
	return found
}

// unlistedTool classifies a call to a tool that the server does not list, which is never safe.
func (g *Gate) unlistedTool(name, value string) Action {
	a := classify(g.block, &Listed{Name: name, Input: &schema.Schema{}}, value)
	if a.Class == Safe {
		a.Class = Confirm
	}
	return a
}

// wholeTool classifies a call to a tool without an action enum. The enum may only
// have been dropped from the schema, so never_automated still holds for the value.
func (g *Gate) wholeTool(t *Listed, value string) Action {
	a := classify(g.block, t, "")
	if classify(g.block, t, value).Class == Never {
		a.Class = Never
	}
	return a
}

// unknownValue classifies a call whose action is missing, or not in the enum. The
// server may fall back to any action, so the strictest of them decides.
func (g *Gate) unknownValue(t *Listed, value string) Action {
	a := Action{Name: strings.TrimSuffix(t.Name+"."+value, "."), Class: Safe, Read: true, Tool: t, Value: value}
	for _, possible := range append([]string{value}, t.Values...) {
		other := classify(g.block, t, possible)
		a.Read = a.Read && other.Read
		if other.Class == Never {
			a.Class = Never
		} else if a.Class == Safe && !other.Repeatable() {
			a.Class = Confirm
		}
	}
	return a
}

// Allowed reports whether an action is sent without a question: it is safe, or --allow names it.
func (g *Gate) Allowed(a Action) bool {
	a = a.deciding()
	return a.Class == Safe || slices.ContainsFunc(g.consent.Allow, a.named) || g.AllowedByToolOnly(a)
}

// AllowedByToolOnly reports whether an action is allowed only because --allow names its whole tool.
// That never covers one that is never automated.
func (g *Gate) AllowedByToolOnly(a Action) bool {
	a = a.deciding()
	byTool := a.Tool.mayBeAllowedWhole() && slices.Contains(g.consent.Allow, a.Tool.Name)
	return byTool && a.Class == Confirm && !slices.ContainsFunc(g.consent.Allow, a.named)
}

// Barred says why an action cannot be sent in this run; "" if it can be, or can be asked about.
func (g *Gate) Barred(a Action) string {
	switch {
	case g.Allowed(a):
		return ""
	case a.Class == Never:
		return "it is never automated"
	case g.consent.Ask == nil:
		return "it needs confirmation, and there is no terminal"
	}
	return ""
}

// ToAllow returns what --allow must name for an action that lacks only a confirmation, and "" for any other.
func (g *Gate) ToAllow(a Action) string {
	if a.Class == Never || g.Barred(a) == "" {
		return ""
	}
	return a.deciding().Name
}

// Consent is how the user agrees to calls that are not safe.
type Consent struct {
	Allow []string // the actions that --allow names
	// Ask puts a question to the user; nil if there is no terminal.
	Ask func(ctx context.Context, question string) bool
	// Log is told of each such call that is sent without a question; it may be nil.
	Log io.Writer
}

// Attended returns the consent of this process's user: the allowed actions,
// and questions if standard input and standard error are both a terminal.
func Attended(allow []string) Consent {
	c := Consent{Allow: allow, Log: os.Stderr}
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) {
		c.Ask = (&prompter{in: bufio.NewReader(os.Stdin), out: os.Stderr}).ask
	}
	return c
}

// A prompter puts yes-or-no questions on a terminal.
type prompter struct {
	in  *bufio.Reader
	out io.Writer
	// answer gets the line that is being read; nil if none is. A read cannot be
	// cancelled, so that of an abandoned question serves the next one.
	answer chan string
}

// ask takes only y or yes for a yes.
func (p *prompter) ask(ctx context.Context, question string) bool {
	if len(p.answer) > 0 {
		p.answer = nil // it was typed before this question was shown
	}
	fmt.Fprint(p.out, question, " [y/N] ")
	if p.answer == nil {
		answer := make(chan string, 1)
		p.answer = answer
		go func() {
			line, _ := p.in.ReadString('\n')
			answer <- line
		}()
	}
	select {
	case line := <-p.answer:
		p.answer = nil
		line = strings.ToLower(strings.TrimSpace(line))
		return ctx.Err() == nil && (line == "y" || line == "yes")
	case <-ctx.Done():
		fmt.Fprintln(p.out)
		return false
	}
}
