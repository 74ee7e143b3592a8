package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
)

// A remote is a server on Streamable HTTP or, once sseEndpoint is set, on HTTP+SSE.
type remote struct {
	pipe *Pipe
	*client

	reopening sync.Mutex // held while an expired session is replaced

	mu           sync.Mutex
	opening      outgoing // the client's initialize
	session      string
	revision     string
	sseEndpoint  *url.URL
	inputSchemas map[string]gjson.Result       // by tool, for those with header parameters
	cancels      map[string]context.CancelFunc // by id, for modern requests under way
}

// A post is one POST, and the requests in it that still lack a reply.
type post struct {
	httpRequest
	method     string // of its first message
	unanswered []jsonrpc.Message
	hidden     bool // the client did not send it, so its answer is not delivered
}

func dialHTTP(ctx context.Context, p *Pipe) (*remote, error) {
	r := &remote{
		pipe:         p,
		client:       p.target.shared,
		inputSchemas: map[string]gjson.Result{},
		cancels:      map[string]context.CancelFunc{},
	}
	if r.client != nil {
		return r, nil
	}
	var err error
	r.client, err = newClient(p.target)
	if err == nil && p.target.Command != "" {
		err = r.launchServer(ctx)
	}
	return r, err
}

// send waits for the server to accept a notification or initialize, so that
// what follows arrives after it. Other requests run side by side.
func (r *remote) send(ctx context.Context, out outgoing) error {
	first := out.first()
	if first.Method == "notifications/cancelled" && r.cancelByClosing(first.Param("requestId").String()) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(r.pipe.life, cancel)
	release := func() {
		// The pause lets discard finish, which keeps the connection.
		time.AfterFunc(briefWait, func() {
			unhook()
			cancel()
		})
	}
	p := r.newPost(out, cancel)
	if len(p.unanswered) == 0 {
		defer release()
		return r.postOneWay(ctx, p)
	}
	accepted := make(chan struct{})
	go func() {
		defer release()
		defer r.forgetCancel(idOf(first))
		r.postRequests(ctx, p, sync.OnceFunc(func() { close(accepted) }))
	}()
	if first.Method == "initialize" {
		<-accepted
	}
	return nil
}

// postOneWay posts notifications or replies.
func (r *remote) postOneWay(ctx context.Context, p *post) error {
	resp, err := r.do(ctx, p.httpRequest) //nolint:bodyclose // by discard
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		r.pipe.departures.noteAcknowledgement(p.method, refusal.Status)
	}
	if err != nil {
		return err
	}
	discard(resp)
	if !r.overSSE(p) {
		r.pipe.departures.noteAcknowledgement(p.method, resp.StatusCode)
	}
	wantsStream := r.pipe.relay != nil && r.pipe.relay.Listen
	if p.method == "notifications/initialized" && wantsStream && !r.overSSE(p) {
		go r.listen()
	}
	return nil
}

// postRequests delivers the server's replies, or an error reply to each request that gets none.
func (r *remote) postRequests(ctx context.Context, p *post, accepted func()) {
	err := r.exchange(ctx, p, accepted)
	if r.pipe.relay != nil && sessionExpired(err) {
		err = r.retryInNewSession(ctx, p, err)
	}
	// A sender that has given up needs no reply, unless it says more than "timed out".
	gaveUp := ctx.Err() != nil && !errors.As(err, new(*Error))
	if err == nil || gaveUp {
		return
	}
	for _, m := range p.unanswered {
		r.pipe.fail(m, err)
	}
}

// overSSE reports whether p goes to the endpoint of an HTTP+SSE server.
func (r *remote) overSSE(p *post) bool { return p.url != r.url }

// cancelByClosing cancels a request as the modern revision does, by closing its
// stream. It reports false under a legacy revision, which needs the notification.
func (r *remote) cancelByClosing(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cancel := r.cancels[id]; cancel != nil {
		cancel()
	}
	return r.revision >= modern
}

func (r *remote) forgetCancel(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.cancels, id)
}

// newPost addresses out, and notes what it says of the conversation.
func (r *remote) newPost(out outgoing, cancel context.CancelFunc) *post {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := out.first()
	if first.Method == "initialize" {
		r.opening = out
		r.session = ""
		r.revision = ""
	} else if named := RevisionOf(first); named != "" {
		r.revision = named
	}
	p := &post{method: first.Method, httpRequest: httpRequest{
		verb:   http.MethodPost,
		url:    cmp.Or(r.sseEndpoint, r.url),
		header: r.sessionHeadersLocked(),
		body:   out.data,
	}}
	p.header.Set("Content-Type", "application/json")
	p.header.Set("Accept", "application/json, text/event-stream")
	for _, m := range out.messages {
		if m.Method == "tools/call" {
			p.noRetry = true
		}
		if m.IsRequest() {
			p.unanswered = append(p.unanswered, m)
		}
	}
	if r.revision >= modern {
		if !out.inputSchema.Exists() {
			out.inputSchema = r.inputSchemas[first.Param("name").Str]
		}
		setRoutingHeaders(p.header, first, out.inputSchema)
		if first.IsRequest() {
			r.cancels[idOf(first)] = cancel
		}
	}
	return p
}

// exchange posts p and delivers what comes back. It calls accepted once later
// messages can follow.
func (r *remote) exchange(ctx context.Context, p *post, accepted func()) error {
	defer accepted()
	resp, err := r.do(ctx, p.httpRequest)
	if r.overSSE(p) {
		if err == nil {
			discard(resp) // the reply comes on the stream
		}
		return err
	}
	if err == nil {
		if p.method == "initialize" {
			r.mu.Lock()
			r.session = resp.Header.Get(HeaderSession)
			r.mu.Unlock()
		}
		accepted()
		err = r.read(ctx, p, resp)
	}
	if p.method == "initialize" && suggestsSSE(err) {
		return r.fallBackToSSE(ctx, p, err)
	}
	return err
}
