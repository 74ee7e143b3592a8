package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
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
		if !isFirst {
			r.pipe.reconnects.Add(1)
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
