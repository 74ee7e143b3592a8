package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/mcp/catalog"
	"github.com/mcpdrift/mcpdrift/internal/replay/record"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Live shows a client the pin, and passes its calls on to the real server.
type Live struct {
	Server *config.Server
	// Policy returns the server's policy, given the credentials that it was started with.
	Policy  func(*secret.Masker) rules.Policy
	Catalog *catalog.Source // nil if the entry has none
	Timeout time.Duration   // for reading and judging the lists

	*front
}

// Run serves until the client leaves or ctx ends. On stdio, the error is an *mcp.Error if the server fails.
func (l *Live) Run(ctx context.Context, pin Pin, o Options) error {
	l.front = newFront(pin, o)
	if os.Getenv(guardedVariable) == pin.Name {
		return errGuardsItself(pin.Name)
	}
	if l.Server.Command != "" {
		l.Server = new(*l.Server)
		env := map[string]string{guardedVariable: pin.Name}
		maps.Copy(env, l.Server.Env)
		l.Server.Env = env
	}
	if o.HTTP == "" {
		return l.relay(ctx, o.Stdin, o.Stdout)
	}
	listener, err := listen(ctx, o.HTTP)
	if err != nil {
		return err
	}
	defer listener.Close()
	if u, err := url.Parse(l.Server.URL); err == nil && web.IsLoopback(u) && u.Port() == portOf(listener) {
		return errGuardsItself(pin.Name)
	}
	ctx, stop := context.WithCancel(ctx)
	b := newBridge(ctx, l)
	defer b.running.Wait()
	defer stop()
	return l.serveHTTP(ctx, listener, b)
}

// guardedVariable tells a server's command whom it was started for. An entry that is imported from
// the client's config comes to name the guard, which would then start itself without end.
const guardedVariable = "MCPDRIFT_GUARDED"

func errGuardsItself(name string) error {
	return fmt.Errorf("the entry of %s leads to mcpdrift serve --live itself; "+
		"give it the real server's command or url, under servers in mcpdrift.yaml", name)
}

func portOf(listener net.Listener) string {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// relay holds one conversation, with a connection to the server of its own.
func (l *Live) relay(ctx context.Context, fromClient io.Reader, toClient io.Writer) error {
	return record.Run(ctx, record.Options{
		Server: l.Server, Path: l.Output, Version: l.Version,
		Stdin: fromClient, Stdout: toClient, Stderr: l.Stderr,
		Wrap: func(ctx context.Context, pipe *mcp.Pipe, masker *secret.Masker) record.Upstream {
			return newGuard(ctx, l, pipe, masker)
		},
	})
}

// An offer is what a client gets of the pin, while the server lists what it does.
type offer struct {
	listed *contract.Snapshot // the pin, less what is held back
	held   map[itemKey]string // why, in words that are not the server's
	pinned map[itemKey]bool
	live   []byte // the lists that were judged
}

type itemKey struct{ list, name string }

// guardedNouns names an item of each list that is judged.
var guardedNouns = map[string]string{contract.ToolsKey: "tool", contract.PromptsKey: "prompt"}

// offerFor judges the live lists, unless they are those of the earlier offer, and logs what is held back.
func (l *Live) offerFor(ctx context.Context, live *contract.Snapshot, p rules.Policy, earlier *offer) (*offer, error) {
	stored := live.Bytes()
	if earlier != nil && bytes.Equal(earlier.live, stored) {
		return earlier, nil
	}
	findings, err := findingsBetween(ctx, l.pin.Snapshot, live, p)
	if err != nil {
		return nil, err
	}
	o := &offer{listed: new(*l.pin.Snapshot), held: map[itemKey]string{}, pinned: map[itemKey]bool{}, live: stored}
	for i, list := range o.listed.Lists() {
		if guardedNouns[list.Key] == "" {
			continue
		}
		now := map[string]contract.Item{}
		for _, item := range *live.Lists()[i].Items {
			now[item.Name] = item
		}
		offered := []contract.Item{}
		for _, item := range *list.Items {
			key := itemKey{list.Key, item.Name}
			o.pinned[key] = true
			if why, details := whyHeld(item, now[item.Name], findings[key]); why != "" {
				o.held[key] = why
				l.logHeld(key, why+details)
			} else {
				offered = append(offered, withOpenOutput(item))
			}
		}
		*list.Items = offered
		for _, name := range jsonv.Keys(now) {
			if key := (itemKey{list.Key, name}); !o.pinned[key] {
				l.logHeld(key, "it is not pinned")
			}
		}
	}
	return o, nil
}

// findingsBetween compares two snapshots, and returns what was decided of each item.
func findingsBetween(
	ctx context.Context, pinned, live *contract.Snapshot, p rules.Policy,
) (map[itemKey][]rules.Finding, error) {
	step, err := rules.Find(ctx, pinned, live, p)
	if err != nil {
		return nil, err
	}
	if step.Sides().New == nil {
		return nil, errors.New("they cannot be compared with the pin")
	}
	// What our code is known to use says nothing of what an agent will call.
	verdict := step.Decide(p, rules.Evidence{Use: func(rules.Finding) rules.Use { return rules.Use{} }})
	byItem := map[itemKey][]rules.Finding{}
	for _, f := range verdict.Findings {
		key := itemKey{contract.ToolsKey, f.Tool}
		if place := jsonv.Split(f.Path); f.Tool == "" && len(place) > 1 {
			key = itemKey{place[0], place[1]}
		}
		byItem[key] = append(byItem[key], f)
	}
	return byItem, nil
}

// whyHeld is "" for an item that the client may have. why is for the client, and so quotes nothing
// that nobody has reviewed; details may, and is for the log.
func whyHeld(pinned, live contract.Item, findings []rules.Finding) (why, details string) {
	const hint = "/annotations/" + string(tool.ReadOnly)
	var ids, messages []string
	hintIsWaived := false
	for _, f := range findings {
		if f.Fails() {
			ids = append(ids, f.Rule)
			messages = append(messages, f.Message)
		}
		hintIsWaived = hintIsWaived || f.Path == hint && f.Waived != nil
	}
	slices.Sort(ids)
	switch {
	case live.Value == nil:
		return "the server no longer lists it", ""
	case ids != nil:
		return "it has changed since it was pinned (" + strings.Join(slices.Compact(ids), ", ") + ")",
			": " + text.List(messages, 3)
	case tool.New(pinned).Claims(tool.ReadOnly) && !tool.New(live).Claims(tool.ReadOnly) && !hintIsWaived:
		return "it was read-only when it was pinned, and no longer says so", ""
	}
	return "", ""
}

func (l *Live) logHeld(key itemKey, why string) {
	const format = "%s: the %s %s is held back: %s. " +
		"Review it with `mcpdrift check %[1]s`; `mcpdrift pin %[1]s` takes it in"
	l.logOnce(fmt.Sprintf(format, l.pin.Name, guardedNouns[key.list], text.Clip(key.name, 200), why))
}

// refusal returns the error for the use of an item, or nil if it is on offer.
func (o *offer) refusal(list, name string) *jsonrpc.Error {
	key := itemKey{list, name}
	if !o.pinned[key] {
		return unavailable(key, "it is not pinned")
	}
	return unavailable(key, o.held[key])
}

// unavailable returns the error for the use of an item that is held back, or nil if there is no reason why.
func unavailable(key itemKey, why string) *jsonrpc.Error {
	if why == "" {
		return nil
	}
	const format = "The %s %s is not available: %s. Nothing was sent to the server."
	return failure(mcp.CodeInvalidParams, format, guardedNouns[key.list], key.name, why)
}

// listsChangedSince names the lists in which the client now gets other items. Either offer may be nil.
func (o *offer) listsChangedSince(earlier *offer) []string {
	if o == nil || earlier == nil {
		return nil
	}
	sameName := func(a, b contract.Item) bool { return a.Name == b.Name }
	var changed []string
	for i, list := range o.listed.Lists() {
		if !slices.EqualFunc(*list.Items, *earlier.listed.Lists()[i].Items, sameName) {
			changed = append(changed, list.Key)
		}
	}
	return changed
}

// withOpenOutput returns a tool whose output schema lets any object gain members. A client
// would otherwise refuse a result that has only gained a field since the pin.
func withOpenOutput(item contract.Item) contract.Item {
	if tool.New(item).Raw(tool.Output) == nil {
		return item
	}
	copied, _ := jsonv.Decode([]byte(jsonv.Compact(item.Value)))
	var subschemas []object
	isOpened := false
	schema.Walk(jsonv.At[any](copied, tool.Output.Key()), func(path []string, s object) {
		if isCondition(path) {
			return
		}
		subschemas = append(subschemas, s)
		for _, keyword := range []string{"additionalProperties", "unevaluatedProperties"} {
			if s[keyword] == false {
				delete(s, keyword)
				isOpened = true
			}
		}
	})
	if !isOpened {
		return item
	}
	for _, s := range subschemas {
		allowOverlap(s)
	}
	return contract.Item{Name: item.Name, Value: copied}
}

// isCondition reports whether a path leads into a subschema that, if opened, would refuse more.
func isCondition(path []string) bool {
	for i, key := range path {
		isName := i > 0 && slices.Contains([]string{"properties", "$defs", "definitions"}, path[i-1])
		if (key == "not" || key == "if") && !isName {
			return true
		}
	}
	return false
}

// allowOverlap turns oneOf into anyOf, since a result may fit several branches once they are open.
func allowOverlap(s object) {
	if ref, ok := s["$ref"].(string); ok {
		s["$ref"] = strings.ReplaceAll(ref, "/oneOf/", "/anyOf/")
	}
	branches, isUnion := s["oneOf"]
	if !isUnion {
		return
	}
	delete(s, "oneOf")
	if s["anyOf"] == nil {
		s["anyOf"] = branches
	} else {
		s["allOf"] = append(jsonv.At[[]any](s, "allOf"), object{"anyOf": branches})
	}
}
