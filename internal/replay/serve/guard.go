package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A judgement holds for the lifetime that the server gives its list, within these bounds. Most
// give none or 0, which would mean never looking again, or listing before every call.
const (
	shortestLifetime = time.Second
	longestLifetime  = time.Minute
)

// A guard stands on the server's side of record's proxy, for one conversation. It answers for the
// definitions from the pin, keeps back the calls that the pin does not cover, and passes all else on.
type guard struct {
	*mcp.Pipe
	*Live
	policy   rules.Policy
	masker   *secret.Masker
	tap      *mcp.Tap
	toClient chan mcp.Incoming
	ended    chan struct{} // closed when the server has gone, after endErr is set
	endErr   error
	wake     chan struct{} // holds a token while the judge has work

	unannounced map[string]bool // the lists that have changed; only the judge uses it

	mu            sync.Mutex
	asker         mcp.Asker
	openings      map[string]bool         // by id, while they await replies: true for initialize
	handshakes    int                     // counts the client's initialize requests
	shaking       bool                    // one awaits its reply
	subscriptions map[string]gjson.Result // the acknowledgement of each open one, by id
	acknowledged  int                     // counts the subscriptions: a change just before one began is never announced
	current       *judgement
	waiting       []jsonrpc.Message // for a judgement, in the order they came
}

// A judgement is an offer, with what it holds for.
type judgement struct {
	*offer
	failed  bool // the lists could not be read or judged; offer is then the last one, if any
	basis   basis
	expires time.Time
	// behind holds, for each tool of a catalogue that has been judged, why it is held back, or "".
	behind sync.Map
}

// A basis is all that a judgement depends on, apart from time.
type basis struct {
	asker        mcp.Asker
	handshakes   int
	acknowledged int
	changes      int64
}

func newGuard(ctx context.Context, l *Live, pipe *mcp.Pipe, masker *secret.Masker) *guard {
	g := &guard{
		Pipe: pipe, Live: l, policy: l.Policy(masker), masker: masker, tap: pipe.Tap(),
		toClient: make(chan mcp.Incoming, 64), ended: make(chan struct{}), wake: make(chan struct{}, 1),
		openings: map[string]bool{}, subscriptions: map[string]gjson.Result{}, unannounced: map[string]bool{},
	}
	go g.readServer(ctx)
	go g.judgeOnDemand(ctx)
	return g
}

// Recv returns the next message for the client.
func (g *guard) Recv(ctx context.Context) (mcp.Incoming, error) {
	select {
	case in := <-g.toClient:
		return in, nil
	case <-g.ended:
		if len(g.toClient) > 0 {
			return <-g.toClient, nil
		}
		return mcp.Incoming{}, g.endErr
	case <-ctx.Done():
		return mcp.Incoming{}, ctx.Err()
	}
}

func (g *guard) tell(ctx context.Context, in mcp.Incoming) {
	select {
	case g.toClient <- in:
	case <-ctx.Done():
	}
}

// Send takes a message from the client, or each of a batch. Text that is not JSON-RPC stays
// here, since a lenient server might take it for a call.
func (g *guard) Send(ctx context.Context, data json.RawMessage) error {
	messages := jsonrpc.Parse(data)
	if len(messages) == 0 {
		g.tell(ctx, mcp.Incoming{Data: refusalOfText(data)})
	}
	var sendErr error
	for _, m := range messages {
		if !slices.Contains(guardedMethods, m.Method) {
			g.noteFromClient(m)
			sendErr = cmp.Or(sendErr, g.Pipe.Send(ctx, []byte(m.Text)))
		} else if m.IsRequest() {
			sendErr = cmp.Or(sendErr, g.answerOrQueue(ctx, m))
		}
	}
	return sendErr
}

var guardedMethods = []string{"tools/list", "tools/call", "prompts/list", "prompts/get", "skills/list", "skills/get"}

func (g *guard) noteFromClient(m jsonrpc.Message) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch m.Method {
	case mcp.MethodInitialize:
		g.openings[m.ID.String()] = true
		g.handshakes++
		g.shaking = true
	case mcp.MethodDiscover:
		g.openings[m.ID.String()] = false
	case "notifications/cancelled":
		id := m.Param("requestId").String()
		delete(g.subscriptions, id)
		g.waiting = slices.DeleteFunc(g.waiting, func(r jsonrpc.Message) bool { return r.ID.String() == id })
	}
}

// answerOrQueue never waits for a judgement: the server may need to hear from the client before it lists.
func (g *guard) answerOrQueue(ctx context.Context, r jsonrpc.Message) error {
	behind := g.pin.catalogToolOf(r)
	g.mu.Lock()
	if revision := mcp.RevisionOf(r); contract.EraOf(revision) == contract.Stateless {
		g.asker = mcp.Asker{Revision: revision, Capabilities: jsonrpc.Members(r.Param("_meta"))[capabilitiesKey].Raw}
	}
	j := g.current
	isReady := g.isFresh() && len(g.waiting) == 0 && j.covers(behind)
	if !isReady {
		g.waiting = append(g.waiting, r)
		g.wakeJudge()
	}
	g.mu.Unlock()
	if isReady {
		return g.answer(ctx, r, j)
	}
	return nil
}

// basis returns what a judgement would now depend on. The caller holds mu.
func (g *guard) basis() basis { return basis{g.asker, g.handshakes, g.acknowledged, g.tap.Changes()} }

// isFresh reports whether the current judgement still holds. The caller holds mu.
func (g *guard) isFresh() bool {
	return g.current != nil && !g.current.failed && g.current.basis == g.basis() && time.Now().Before(g.current.expires)
}

func (g *guard) wakeJudge() {
	select {
	case g.wake <- struct{}{}:
	default:
	}
}

// answer replies to a guarded request, or passes it on.
func (g *guard) answer(ctx context.Context, r jsonrpc.Message, j *judgement) error {
	result, failed := g.respond(r, j)
	if result == nil && failed == nil {
		return g.Pipe.Send(ctx, []byte(r.Text))
	}
	if failed == nil && contract.EraOf(mcp.RevisionOf(r)) == contract.Stateless {
		g.pin.complete(result, r.Method)
	}
	g.tell(ctx, mcp.Incoming{Data: replyTo(r, result, failed)})
	return nil
}

// respond returns neither a result nor an error for a request that the server may have.
func (g *guard) respond(m jsonrpc.Message, j *judgement) (object, *jsonrpc.Error) {
	revision := j.basis.asker.Revision
	switch {
	case revision == "":
		return nil, failure(mcp.CodeInvalidRequest, "Invalid request: send initialize before %s", m.Method)
	case j.failed:
		return nil, failure(mcp.CodeInternal, "mcpdrift cannot read or judge the lists of %s, so nothing was sent; "+
			"its log says why", g.pin.Name)
	case !g.pin.offers(m.Method):
		return nil, noMethod(m)
	}
	switch m.Method {
	case "tools/call":
		if refused := cmp.Or(j.refusal(contract.ToolsKey, m.Param("name").Str), g.refusalBehind(m, j)); refused != nil {
			return nil, refused
		}
		_, result, failed := g.admit(m, revision)
		return result, failed
	case "prompts/get":
		return nil, j.refusal(contract.PromptsKey, m.Param("name").Str)
	case "skills/get":
		return g.pin.skill(m)
	}
	return Pin{Snapshot: j.listed}.list(listKeys[m.Method], m)
}

// judgeOnDemand judges whenever a request waits, or a list may have changed.
func (g *guard) judgeOnDemand(ctx context.Context) {
	for {
		select {
		case <-g.wake:
		case <-g.tap.GapEnded():
		case <-g.ended:
			return
		}
		g.mu.Lock()
		j := g.current
		on := g.basis()
		isDue := !g.shaking && (j != nil || len(g.waiting) > 0)
		isFresh := g.isFresh()
		due := slices.Clone(g.waiting) // a later request gets a later judgement, as this one may be out of date for it
		g.mu.Unlock()
		if !isDue {
			continue
		}
		if !isFresh {
			j = g.judgeAgain(ctx, j, on)
		}
		g.answerWaiting(ctx, due, j)
	}
}

// judgeAgain makes a new judgement the current one, and tells the client if its lists differ from the last.
func (g *guard) judgeAgain(ctx context.Context, last *judgement, on basis) *judgement {
	var earlier *offer
	if last != nil {
		earlier = last.offer
	}
	j := g.judge(ctx, earlier, on)
	if changes := g.tap.Changes(); changes != on.changes && !j.failed {
		on.changes = changes // a list changed while it was read, so calls wait for one more reading
		j = g.judge(ctx, j.offer, on)
	}
	g.mu.Lock()
	g.current = j
	g.mu.Unlock()
	for _, list := range j.listsChangedSince(earlier) {
		g.unannounced[list] = true
	}
	g.announce(ctx, on.asker)
	return j
}

// announce tells the client of each list that has changed. A stateless client is told once it has subscribed.
func (g *guard) announce(ctx context.Context, client mcp.Asker) {
	g.mu.Lock()
	subscriptions := slices.Collect(maps.Values(g.subscriptions))
	g.mu.Unlock()
	for _, list := range jsonv.Keys(g.unannounced) {
		notice := object{"jsonrpc": jsonrpc.Version, "method": "notifications/" + list + "/list_changed"}
		if contract.EraOf(client.Revision) == contract.Handshake {
			g.tell(ctx, mcp.Incoming{Data: jsonrpc.Encode(notice)})
			delete(g.unannounced, list)
		}
		for _, granted := range subscriptions {
			if granted.Get("notifications." + list + "ListChanged").Bool() {
				notice["params"] = object{"_meta": jsonrpc.Raw(granted.Get("_meta"))}
				g.tell(ctx, mcp.Incoming{Data: jsonrpc.Encode(notice)})
				delete(g.unannounced, list)
			}
		}
	}
}

func (g *guard) judge(ctx context.Context, earlier *offer, on basis) *judgement {
	failed := &judgement{offer: earlier, failed: true, basis: on}
	if on.asker.Revision == "" {
		return failed
	}
	bounded, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	lists, lifetime, err := g.tap.Read(bounded, on.asker, g.pin.Snapshot, earlier == nil)
	var next *offer
	if err == nil {
		next, err = g.offerFor(bounded, lists, g.policy, earlier)
	}
	if err != nil {
		if ctx.Err() == nil {
			g.logOnce(g.pin.Name + ": no call is sent until its lists can be judged: " + err.Error())
		}
		return failed
	}
	if lifetime < 0 {
		lifetime = longestLifetime
	}
	lifetime = min(max(lifetime, shortestLifetime), longestLifetime)
	return &judgement{offer: next, basis: on, expires: time.Now().Add(lifetime)}
}

// answerWaiting takes the requests one by one, so that none that comes meanwhile overtakes them.
func (g *guard) answerWaiting(ctx context.Context, due []jsonrpc.Message, j *judgement) {
	for _, r := range due {
		g.judgeBehind(ctx, g.pin.catalogToolOf(r), j)
		isThis := func(other jsonrpc.Message) bool { return other.ID.Raw == r.ID.Raw }
		g.mu.Lock()
		isOutdated := g.shaking || g.asker != j.basis.asker
		isCancelled := !slices.ContainsFunc(g.waiting, isThis)
		g.mu.Unlock()
		if isOutdated {
			return // whatever changed has woken the judge again
		}
		if isCancelled {
			continue
		}
		if err := g.answer(ctx, r, j); err != nil {
			g.tell(ctx, mcp.Incoming{Data: replyTo(r, nil, failure(mcp.CodeInternal, "%v", err))})
		}
		g.mu.Lock()
		g.waiting = slices.DeleteFunc(g.waiting, isThis)
		g.mu.Unlock()
	}
}

func (g *guard) readServer(ctx context.Context) {
	defer close(g.ended)
	for {
		in, err := g.Pipe.Recv(ctx)
		if err != nil {
			g.endErr = err
			return
		}
		for _, m := range in.Messages {
			if text := g.fromServer(m, in.Err); text != nil {
				g.tell(ctx, mcp.Incoming{Data: text, Err: in.Err})
			}
		}
	}
}

// fromServer returns what the client gets for one of the server's messages, or nil.
func (g *guard) fromServer(m jsonrpc.Message, transitErr error) json.RawMessage {
	if g.tap.Takes(m, transitErr) {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	id := m.ID.String()
	isHandshake, isOpening := g.openings[id]
	switch {
	case m.Method == "notifications/tools/list_changed" || m.Method == "notifications/prompts/list_changed":
		g.wakeJudge() // which tells the client if its own list has changed
		return nil
	case m.Method == methodAcknowledged:
		g.subscriptions[jsonrpc.Members(m.Param("_meta"))[subscriptionKey].String()] = m.Params
		g.acknowledged++
		g.wakeJudge()
	case m.IsReply() && isOpening:
		delete(g.openings, id)
		if isHandshake {
			g.asker = mcp.Asker{Revision: jsonrpc.Members(m.Result)["protocolVersion"].Str}
			g.shaking = false
			g.wakeJudge()
		}
		if m.Result.Exists() {
			return replyTo(m, g.inPinnedWords(m.Result, isHandshake), nil)
		}
	case m.IsReply():
		delete(g.subscriptions, id)
	}
	return mcp.OneLine([]byte(m.Text))
}

// inPinnedWords returns the result of an opening with the pin's instructions and server info.
func (g *guard) inPinnedWords(opening gjson.Result, isHandshake bool) object {
	decoded, _ := jsonv.Decode([]byte(opening.Raw))
	result := object{}
	maps.Copy(result, jsonv.At[object](decoded))
	delete(result, "instructions")
	if instructions, given := g.pin.greeting()["instructions"]; given {
		result["instructions"] = instructions
	}
	if !isHandshake {
		delete(jsonv.At[object](result, "_meta"), serverInfoKey)
		g.pin.complete(result, mcp.MethodDiscover)
		return result
	}
	result["serverInfo"] = g.pin.serverInfo()
	for _, list := range []string{contract.ToolsKey, contract.PromptsKey} {
		if capability := jsonv.At[object](result, "capabilities", list); capability != nil {
			capability["listChanged"] = true // ours may, even if the server's does not say so
		}
	}
	return result
}
