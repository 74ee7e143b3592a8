package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
)

// A conn matches the replies on a pipe to requests, and answers the server's own.
type conn struct {
	pipe         *Pipe
	idPrefix     string          // of our requests' ids, which are numbers without one
	capabilities json.RawMessage // to declare
	lastID       atomic.Int64
	listChanges  atomic.Int64  // counts the notices that a list has changed
	listChanged  chan struct{} // holds a token from such a notice until it is taken
	probed       atomic.Bool   // server/discover was sent
	// triedOtherEra is set if the opening began in one era, was turned down, and went on in the other.
	triedOtherEra atomic.Bool
	drained       <-chan struct{} // closed when the pipe has died and its last message is handled

	mu      sync.Mutex
	pending jsonrpc.Pending[chan answer]
}

// A request is one of ours, before it has an id. Under the modern revision it
// gets the _meta that stands in for a handshake.
type request struct {
	revision    string
	method      string
	params      map[string]any
	inputSchema gjson.Result // of the tool that is called, if any
}

// An answer is the result of a request, or its failure.
type answer struct {
	result jsonrpc.Object
	raw    string // the result's text
	err    error
}

var errNoResult = errors.New("the server's reply has no result object")

func newConn(p *Pipe) *conn {
	drained := make(chan struct{})
	c := &conn{pipe: p, capabilities: p.target.Capabilities, listChanged: make(chan struct{}, 1), drained: drained}
	owed := make(chan json.RawMessage, 256)
	go c.sendReplies(owed)
	go func() {
		defer close(drained)
		c.receiveAll(owed)
	}()
	return c
}

// sendReplies has its own goroutine, so that a server that is not reading can still be heard.
func (c *conn) sendReplies(owed <-chan json.RawMessage) {
	for reply := range owed {
		_ = c.pipe.send(c.pipe.life, reply, gjson.Result{}) // a dead pipe fails the requests that matter
	}
}

func (c *conn) receiveAll(owed chan<- json.RawMessage) {
	defer close(owed)
	for {
		in, err := c.pipe.Recv(context.Background())
		if err != nil {
			return
		}
		for _, m := range in.Messages {
			switch {
			case m.IsRequest():
				select {
				case owed <- replyTo(m):
				default: // the server asks faster than it reads
				}
			case m.IsReply():
				c.receiveReply(m, in.Err)
			case strings.HasSuffix(m.Method, "/list_changed"):
				c.noteListChange()
			}
		}
	}
}

func (c *conn) noteListChange() {
	c.listChanges.Add(1)
	select {
	case c.listChanged <- struct{}{}:
	default:
	}
}

// replyTo answers a server's request.
func replyTo(m jsonrpc.Message) json.RawMessage {
	if m.Method == "ping" {
		return jsonrpc.Reply(m.ID, struct{}{})
	}
	return jsonrpc.ErrorReply(m.ID, &RPCError{Code: CodeNoMethod, Message: "Method not found"})
}

// receiveReply hands m to the request that waits for it. If transitErr is set,
// m only stands in for that failure.
func (c *conn) receiveReply(m jsonrpc.Message, transitErr error) {
	failure := m.Failure()
	waiter, ok := c.takeWaiter(idOf(m))
	switch {
	case !ok && failure != nil && idOf(m) == "":
		// It may be about a notification, so it fails nothing, but it can explain a timeout.
		_, _ = fmt.Fprintln(&c.pipe.stray, failure)
	case !ok:
	case transitErr != nil:
		waiter <- answer{err: transitErr}
	case failure != nil:
		waiter <- answer{err: failure}
	case !m.Result.IsObject():
		waiter <- answer{err: errNoResult}
	default:
		waiter <- answer{result: jsonrpc.Members(m.Result), raw: m.Result.Raw}
	}
}

func (c *conn) addWaiter(id string) <-chan answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiter := make(chan answer, 1)
	c.pending.Put(id, waiter)
	return waiter
}

func (c *conn) takeWaiter(id string) (chan answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending.Take(id)
}

func (c *conn) clientInfo() map[string]string {
	return map[string]string{"name": "mcpdrift", "version": c.pipe.target.Version}
}

// ask makes a request that changes nothing, so that it can be made again if
// its HTTP connection breaks, or it meets a 404 that may pass.
func (c *conn) ask(ctx context.Context, r request) answer {
	a := c.roundTrip(ctx, r)
	switch {
	case errors.Is(a.err, ErrClosed) && c.pipe.alive():
		return c.roundTrip(ctx, r)
	case mayBeMisrouted(a.err) && wait.Sleep(ctx, backoff(0)) == nil:
		return c.roundTrip(ctx, r)
	}
	return a
}

// roundTrip sends r once, and waits for its answer.
func (c *conn) roundTrip(ctx context.Context, r request) answer {
	if err := ctx.Err(); err != nil {
		return answer{err: err}
	}
	number := c.lastID.Add(1)
	key := c.idPrefix + strconv.FormatInt(number, 10)
	var id any = number
	if c.idPrefix != "" {
		id = key
	}
	c.pipe.departures.noteRequest(key, r.method)
	done := c.addWaiter(key)
	defer c.takeWaiter(key)
	err := c.send(ctx, map[string]any{"id": id, "method": r.method, "params": c.params(r)}, r.inputSchema)
	if err != nil && c.pipe.alive() { // a server may answer and then die
		return answer{err: err}
	}
	select {
	case a := <-done:
		return a
	case <-c.drained:
		if len(done) > 0 {
			return <-done
		}
		return answer{err: context.Cause(c.pipe.life)}
	case <-ctx.Done():
	}
	if r.method == "tools/call" {
		c.cancelCall(id)
	} else if !c.pipe.target.onStdio() {
		// The transport's own error says better how far the request got.
		select {
		case a := <-done:
			return a
		case <-time.After(20 * time.Millisecond):
		}
	}
	return answer{err: ctx.Err()}
}

func (c *conn) params(r request) map[string]any {
	params := map[string]any{}
	maps.Copy(params, r.params)
	if r.revision >= modern {
		params["_meta"] = map[string]any{
			MetaPrefix + "protocolVersion":    r.revision,
			MetaPrefix + "clientCapabilities": c.capabilities,
			MetaPrefix + "clientInfo":         c.clientInfo(),
		}
	}
	return params
}

// cancelCall tells the server, if it listens, that a call is no longer wanted.
func (c *conn) cancelCall(id any) {
	ctx, cancel := context.WithTimeout(c.pipe.life, briefWait)
	defer cancel()
	_ = c.notify(ctx, "notifications/cancelled", map[string]any{"requestId": id})
}

func (c *conn) notify(ctx context.Context, method string, params map[string]any) error {
	m := map[string]any{"method": method}
	if params != nil {
		m["params"] = params
	}
	return c.send(ctx, m, gjson.Result{})
}

func (c *conn) send(ctx context.Context, m map[string]any, inputSchema gjson.Result) error {
	m["jsonrpc"] = "2.0"
	return c.pipe.send(ctx, jsonrpc.Encode(m), inputSchema)
}

// metered applies the byte limit to all that arrives until stop is called.
func (c *conn) metered() (stop func()) {
	stopReplies := c.pipe.replyMeter.start()
	stopStderr := c.pipe.stderrMeter.start()
	return func() {
		stopReplies()
		stopStderr()
	}
}
