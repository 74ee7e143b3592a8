package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
)

// maxStalls bounds how often in a row a stream is resumed without a new event.
const maxStalls = 20

// events reads the stream that answers a request of the given method, or "" for one that stands alone.
func (r *remote) events(method string, resp *http.Response) *jsonrpc.EventReader {
	watched := r.pipe.departures.watchEncoding(method, contract.InEvent, resp.Body)
	return jsonrpc.NewEventReader(r.pipe.replyMeter.reader(watched), r.target.Limits.Bytes)
}

// openStream opens an event stream, after the event lastID if that is not "".
func (r *remote) openStream(ctx context.Context, lastID string) (*http.Response, error) {
	header := r.sessionHeaders()
	header.Set("Accept", "text/event-stream")
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	resp, err := r.do(ctx, httpRequest{verb: http.MethodGet, url: r.url, header: header})
	if err == nil && !isEventStream(resp) {
		return nil, readRefusal(resp)
	}
	return resp, err
}

// readStream delivers events until p has its replies. A legacy server may hang
// up after an event with an id, and is then asked to go on from there.
func (r *remote) readStream(ctx context.Context, p *post, resp *http.Response) error {
	// A slow tool may be polled for long, but only a deadline makes that safe.
	_, hasDeadline := ctx.Deadline()
	mayPollOn := p.noRetry && hasDeadline
	isModern := p.header.Get(HeaderVersion) >= modern
	events := r.events(p.method, resp)
	for stalls := 0; ; stalls++ {
		before := events.LastID
		streamErr := r.deliverEvents(p, events)
		if streamErr == nil {
			discard(resp)
			return nil
		}
		resp.Body.Close()
		if events.LastID != before {
			stalls = 0
		}
		resumable := errors.Is(streamErr, ErrClosed) && events.LastID != "" && !isModern
		if !resumable || stalls > maxStalls && !mayPollOn {
			return streamErr
		}
		err := wait.Sleep(ctx, max(events.Retry, 10*time.Millisecond))
		if err != nil {
			return err
		}
		resp, err = r.openStream(ctx, events.LastID)
		if err != nil {
			return fmt.Errorf("%w, and could not be resumed (%s)", streamErr, err.Error())
		}
		resumed := r.events(p.method, resp)
		resumed.LastID = events.LastID
		resumed.Retry = events.Retry
		events = resumed
	}
}

// deliverEvents goes on until p has its replies or, if it awaits none, until
// the stream ends.
func (r *remote) deliverEvents(p *post, events *jsonrpc.EventReader) error {
	awaitsReplies := len(p.unanswered) > 0
	for {
		event, readErr := events.Next()
		if event.Name == "endpoint" && awaitsReplies {
			// Some HTTP+SSE servers open their stream for any verb.
			return &StatusError{Status: http.StatusMethodNotAllowed}
		}
		if event.Name == "" || event.Name == "message" {
			if err := r.deliverEvent(p, event.Data, readErr == nil); err != nil {
				return err
			}
		}
		if awaitsReplies && len(p.unanswered) == 0 {
			return nil
		}
		if readErr != nil {
			return r.readError(readErr)
		}
	}
}

// deliverEvent fails for a whole event that holds an unreadable reply. One that
// was cut off is no fault of its JSON, and a relayed client judges for itself.
func (r *remote) deliverEvent(p *post, data []byte, whole bool) error {
	if !whole && len(jsonrpc.Parse(data)) == 0 {
		return nil
	}
	if !whole {
		r.pipe.departures.note(p.method, contract.InEvent, contract.FoundUnfinished)
	}
	before := len(p.unanswered)
	if err := r.deliverMessages(p, contract.InEvent, data); err != nil {
		return err
	}
	if len(p.unanswered) == before && r.pipe.relay == nil {
		return malformedReply(data)
	}
	return nil
}

// listen relays the standalone stream, reopening it for as long as it is offered.
func (r *remote) listen() {
	lastID := ""
	for isFirst := true; ; isFirst = false {
		resp, err := r.openStream(r.pipe.life, lastID)
		if err == nil || !isFirst {
			r.pipe.noteGap()
		}
		if err != nil {
			return
		}
		events := r.events("", resp)
		events.LastID = lastID
		_ = r.deliverEvents(&post{}, events) // whatever ended it, it is opened again
		resp.Body.Close()
		lastID = events.LastID
		if err := wait.Sleep(r.pipe.life, max(events.Retry, time.Second)); err != nil {
			return
		}
	}
}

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
