package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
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

// read delivers the body of a successful POST, and closes it.
func (r *remote) read(ctx context.Context, p *post, resp *http.Response) error {
	r.pipe.departures.noteResponse(p, resp)
	if isEventStream(resp) {
		return r.readStream(ctx, p, resp)
	}
	defer resp.Body.Close()
	bodyMeter := meter{what: "the server's reply", limit: r.target.Limits.Bytes}
	if resp.ContentLength > bodyMeter.limit {
		return tooLarge(bodyMeter.what, bodyMeter.limit)
	}
	defer bodyMeter.start()()
	watched := r.pipe.departures.watchEncoding(p.method, contract.InBody, resp.Body)
	body, err := io.ReadAll(text.NewReader(bodyMeter.reader(watched)))
	if err != nil {
		return r.readError(err)
	}
	if err := r.deliverMessages(p, contract.InBody, body); err != nil {
		return err
	}
	if len(p.unanswered) == 0 {
		return nil
	}
	if err := malformedReply(bytes.TrimSpace(body)); err != nil {
		return err
	}
	return newStatusError(resp, body)
}

// readError says why a body could not be read to its end.
func (r *remote) readError(err error) error {
	if over := r.target.Limits.exceeded(err); over != nil {
		return over
	}
	return closedError{fmt.Errorf("the reply broke off: %w", err)}
}

// deliverMessages delivers the messages in data, if any. In the answer to a
// POST, an error without an id can only be about that POST, and is returned.
func (r *remote) deliverMessages(p *post, carrier string, data []byte) error {
	messages := jsonrpc.Parse(data)
	r.pipe.departures.noteText(p.method, carrier, data, messages)
	for _, m := range messages {
		i := slices.IndexFunc(p.unanswered, func(asked jsonrpc.Message) bool { return idOf(asked) == idOf(m) })
		failure := m.Failure()
		switch {
		case i >= 0 && m.IsReply():
			r.noteResult(p.unanswered[i].Method, m.Result)
			p.unanswered = slices.Delete(p.unanswered, i, i+1)
		case failure != nil && idOf(m) == "" && len(p.unanswered) > 0:
			return failure
		}
	}
	if len(messages) > 0 && !p.hidden {
		r.pipe.deliver(data, messages, nil)
	}
	return nil
}

// noteResult keeps what the headers of later requests need from a result.
func (r *remote) noteResult(method string, result gjson.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case method == "initialize":
		named := jsonrpc.Members(result)["protocolVersion"].Str
		if web.IsToken(named) {
			r.revision = named
		}
	case method == "tools/list" && r.pipe.relay != nil:
		for _, entry := range jsonrpc.Members(result)["tools"].Array() {
			tool := jsonrpc.Members(entry)
			name := tool["name"].Str
			inputSchema := tool["inputSchema"]
			delete(r.inputSchemas, name)
			if strings.Contains(inputSchema.Raw, "x-mcp-header") {
				r.inputSchemas[name] = inputSchema
			}
		}
	}
}

// sessionHeaders returns the headers that name the session and its revision.
func (r *remote) sessionHeaders() http.Header {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessionHeadersLocked()
}

func (r *remote) sessionHeadersLocked() http.Header {
	h := http.Header{}
	if r.session != "" {
		h.Set(HeaderSession, r.session)
	}
	if r.revision != "" {
		h.Set(HeaderVersion, r.revision)
	}
	return h
}

// retryInNewSession is for a relayed client, which is on stdio and knows nothing
// of sessions. A tool call is not sent again, and keeps the error expired.
func (r *remote) retryInNewSession(ctx context.Context, p *post, expired error) error {
	if err := r.replaceSession(ctx, p.header.Get(HeaderSession)); err != nil {
		return err
	}
	if p.noRetry {
		return expired
	}
	maps.Copy(p.header, r.sessionHeaders())
	return r.exchange(ctx, p, func() {})
}

// replaceSession repeats the client's handshake, unless the old session has been replaced already.
func (r *remote) replaceSession(ctx context.Context, old string) error {
	r.reopening.Lock()
	defer r.reopening.Unlock()
	r.mu.Lock()
	opening := r.opening
	replaced := r.session != "" && r.session != old
	r.mu.Unlock()
	if replaced {
		return nil
	}
	r.pipe.noteGap()
	again := r.newPost(opening, nil)
	again.hidden = true
	if err := r.exchange(ctx, again, func() {}); err != nil {
		return err
	}
	return r.pipe.send(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), gjson.Result{})
}

// close ends the session. That is a courtesy, so once the request has left its
// answer is hardly waited for.
func (r *remote) close() {
	defer r.http.CloseIdleConnections()
	defer r.tokens.Wait()
	header := r.sessionHeaders()
	if header.Get(HeaderSession) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(40*time.Millisecond, cancel) },
	})
	resp, err := r.do(ctx, httpRequest{verb: http.MethodDelete, url: r.url, header: header, noRetry: true})
	if err == nil {
		resp.Body.Close()
	}
}
