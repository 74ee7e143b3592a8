package mcp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
)

// endpointWait bounds the wait for a stream's first event. An HTTP+SSE server
// names its endpoint at once, where another kind of stream may stay silent.
const endpointWait = 3 * time.Second

var errNotSSE = errors.New("the server has no HTTP+SSE stream")

// suggestsSSE reports whether initialize was refused as an HTTP+SSE server would.
func suggestsSSE(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	if !ok || isModernError(err) {
		return false
	}
	return e.Status == http.StatusBadRequest || e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed
}

// fallBackToSSE opens an HTTP+SSE stream and posts initialize where it says. If
// the server has none, the refusal of the first POST stands.
func (r *remote) fallBackToSSE(ctx context.Context, initialize *post, refusal error) error {
	// The stream outlives ctx, but its opening does not.
	streamLife, closeStream := context.WithCancel(r.pipe.life)
	unhook := context.AfterFunc(ctx, closeStream)
	defer unhook()
	events, endpoint, err := r.openSSE(streamLife, closeStream)
	if err != nil {
		closeStream()
		if errors.Is(err, errNotSSE) {
			return refusal
		}
		return err
	}
	r.mu.Lock()
	r.sseEndpoint = endpoint
	r.session = ""
	r.mu.Unlock()
	go func() {
		defer closeStream()
		r.followSSE(events, initialize.unanswered[0])
	}()
	again := initialize.httpRequest
	again.url = endpoint
	resp, err := r.do(ctx, again) //nolint:bodyclose // by discard
	if err != nil {
		return err
	}
	discard(resp)
	return nil
}

// openSSE opens the stream and reads the endpoint that it names. cancel must end ctx.
func (r *remote) openSSE(ctx context.Context, cancel func()) (*jsonrpc.EventReader, *url.URL, error) {
	resp, err := r.openStream(ctx, "") //nolint:bodyclose // by the end of ctx
	if status, ok := errors.AsType[*StatusError](err); ok && !status.isAboutRequest() {
		return nil, nil, err
	}
	if err != nil {
		return nil, nil, errNotSSE
	}
	events := r.events("", resp)
	timer := time.AfterFunc(endpointWait, cancel)
	event, err := events.Next()
	inTime := timer.Stop()
	if !inTime || err != nil || event.Name != "endpoint" {
		return nil, nil, errNotSSE
	}
	endpoint, err := resp.Request.URL.Parse(string(event.Data))
	if err != nil || web.Origin(endpoint) != web.Origin(r.url) {
		return nil, nil, errorAt(StepConnect,
			"the server's message endpoint, %q, is on another origin, which is not followed\n"+
				"If that is the same server, use its host and port in url", event.Data)
	}
	endpoint.User = r.url.User
	return events, endpoint, nil
}

// followSSE delivers the stream, which carries every reply, and ends the pipe with it.
func (r *remote) followSSE(events *jsonrpc.EventReader, initialize jsonrpc.Message) {
	// The reply to initialize is awaited first, since it names the revision.
	err := r.deliverEvents(&post{unanswered: []jsonrpc.Message{initialize}}, events)
	if err == nil {
		err = r.deliverEvents(&post{}, events)
	}
	if !errors.Is(err, ErrClosed) {
		err = closedError{err}
	}
	r.pipe.die(err)
}
