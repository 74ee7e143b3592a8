package serve

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// idleLimit is how long a link outlives its last request, since many clients never end their sessions.
const idleLimit = 30 * time.Minute

// A bridge speaks Streamable HTTP for Live, whose relay speaks in lines.
type bridge struct {
	*Live
	life    context.Context
	running sync.WaitGroup // the relays

	mu        sync.Mutex
	sessions  map[string]*link // by id
	stateless []*link
}

// A link is one relay, and the HTTP responses that wait for what it writes.
type link struct {
	toRelay      *io.PipeWriter
	life         context.Context
	end          context.CancelFunc
	idle         *time.Timer
	capabilities string // of its stateless clients
	// unbound holds the messages that belong to no request, for any stream to take.
	unbound chan []byte

	mu      sync.Mutex
	streams map[string]*stream // by their keys and tokens
}

// A stream is the response to one POST.
type stream struct {
	keys     []string // of its requests' ids
	tokens   []string // the keys of their progress tokens
	messages chan []byte
	closed   chan struct{}
}

func newBridge(ctx context.Context, l *Live) *bridge {
	return &bridge{Live: l, life: ctx, sessions: map[string]*link{}}
}

// newLink starts a relay. The caller holds mu.
func (b *bridge) newLink() *link {
	fromClient, toRelay := io.Pipe()
	l := &link{toRelay: toRelay, unbound: make(chan []byte, 256), streams: map[string]*stream{}}
	l.life, l.end = context.WithCancel(b.life)
	l.idle = time.AfterFunc(idleLimit, l.endIfIdle)
	b.running.Go(func() {
		if err := b.relay(l.life, fromClient, l); err != nil {
			b.logOnce(b.pin.Name + ": " + err.Error())
		}
		l.end()
		fromClient.Close()
		b.forget(l)
	})
	return l
}

func (l *link) endIfIdle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.streams) == 0 {
		l.end()
	}
}

func (b *bridge) forget(ended *link) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stateless = slices.DeleteFunc(b.stateless, func(l *link) bool { return l == ended })
	for id, l := range b.sessions {
		if l == ended {
			delete(b.sessions, id)
		}
	}
}

func (b *bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, isAdmitted := admitHTTP(w, r, http.MethodGet, http.MethodPost, http.MethodDelete)
	if !isAdmitted {
		return
	}
	messages := jsonrpc.Parse(body)
	if r.Method == http.MethodPost && len(messages) == 0 {
		send(w, http.StatusBadRequest, refusalOfText(body))
		return
	}
	s := newStream(messages)
	if r.Method == http.MethodPost && claimsStateless(r, messages[0]) {
		b.postStateless(w, r, s, messages[0])
		return
	}
	l := b.sessionOf(w, r, messages)
	switch {
	case l == nil:
	case r.Method == http.MethodDelete:
		l.end()
	case !l.open(s, s.keys):
		refuse(w, http.StatusBadRequest, "Bad request: a request with this id is under way")
	default:
		l.exchange(w, r, s, messages, func([]byte) int { return http.StatusOK })
	}
}

// sessionOf returns the link of a request in the handshake era. If there is none, it has refused the request.
func (b *bridge) sessionOf(w http.ResponseWriter, r *http.Request, messages []jsonrpc.Message) *link {
	b.mu.Lock()
	defer b.mu.Unlock()
	id := r.Header.Get(mcp.HeaderSession)
	switch {
	case len(messages) > 0 && messages[0].Method == mcp.MethodInitialize:
		id = rand.Text()
		b.sessions[id] = b.newLink()
		w.Header().Set(mcp.HeaderSession, id)
	case id == "":
		refuse(w, http.StatusBadRequest, noSession)
	case b.sessions[id] == nil:
		refuse(w, http.StatusNotFound, "Session not found")
	}
	return b.sessions[id]
}

// postStateless shares links among all stateless clients. Their ids pass unchanged, so a
// request whose id or progress token is in use on every link gets a new link. So do other
// capabilities, which may change the lists.
func (b *bridge) postStateless(w http.ResponseWriter, r *http.Request, s *stream, m jsonrpc.Message) {
	if refused := b.pin.misrouted(r, m); refused != nil {
		send(w, http.StatusBadRequest, jsonrpc.ErrorReply(m.ID, refused))
		return
	}
	if !m.IsRequest() { // a client of this era cancels by hanging up
		w.WriteHeader(http.StatusAccepted)
		return
	}
	capabilities := jsonrpc.Members(m.Param("_meta"))[capabilitiesKey].Raw
	b.mu.Lock()
	i := slices.IndexFunc(b.stateless, func(l *link) bool { return l.capabilities == capabilities && l.open(s, s.routes()) })
	if i < 0 {
		i = len(b.stateless)
		b.stateless = append(b.stateless, b.newLink())
		b.stateless[i].capabilities = capabilities
		b.stateless[i].open(s, nil)
	}
	l := b.stateless[i]
	b.mu.Unlock()
	if !l.exchange(w, r, s, []jsonrpc.Message{m}, statelessStatus) {
		l.pass(jsonrpc.Encode(object{
			"jsonrpc": jsonrpc.Version, "method": "notifications/cancelled", "params": object{"requestId": jsonrpc.Raw(m.ID)},
		}))
	}
}

func newStream(messages []jsonrpc.Message) *stream {
	s := &stream{messages: make(chan []byte, 16), closed: make(chan struct{})}
	for _, m := range messages {
		if !m.IsRequest() {
			continue
		}
		s.keys = append(s.keys, jsonrpc.Key(m.ID))
		if token := jsonrpc.Members(m.Param("_meta"))["progressToken"]; token.Exists() {
			s.tokens = append(s.tokens, "progress "+jsonrpc.Key(token))
		}
	}
	if len(messages) == 0 { // the stream of a GET
		s.keys = []string{"standalone " + rand.Text()}
	}
	return s
}

func (s *stream) routes() []string { return slices.Concat(s.keys, s.tokens) }

// keyOf returns the key of the stream that a message from the relay belongs to, or "".
func keyOf(m jsonrpc.Message) string {
	subscription := jsonrpc.Members(m.Param("_meta"))[subscriptionKey]
	switch {
	case m.IsReply():
		return jsonrpc.Key(m.ID)
	case subscription.Exists():
		return jsonrpc.Key(subscription)
	case m.Method == "notifications/progress":
		return "progress " + jsonrpc.Key(m.Param("progressToken"))
	}
	return ""
}

// open reports false if the link has ended, or one of the exclusive keys is in use. The stream takes over any other.
func (l *link) open(s *stream, exclusive []string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.life.Err() != nil || slices.ContainsFunc(exclusive, func(key string) bool { return l.streams[key] != nil }) {
		return false
	}
	for _, key := range s.routes() {
		l.streams[key] = s
	}
	return true
}

func (l *link) close(s *stream) {
	close(s.closed)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range s.routes() {
		if l.streams[key] == s {
			delete(l.streams, key)
		}
	}
	l.idle.Reset(idleLimit)
}

func (l *link) pass(message []byte) {
	_, _ = l.toRelay.Write(append(mcp.OneLine(message), '\n')) // a relay that has ended fails the requests that matter
}

// Write takes whole lines from the relay, and hands each to its stream.
func (l *link) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		for _, m := range jsonrpc.Parse(line) {
			key := keyOf(m)
			l.mu.Lock()
			s := l.streams[key]
			l.mu.Unlock()
			if s != nil {
				select {
				case s.messages <- []byte(m.Text):
				case <-s.closed:
				}
			} else if key == "" {
				select {
				case l.unbound <- []byte(m.Text):
				default: // the client has not been listening for long
				}
			}
		}
	}
	return len(lines), nil
}

// exchange passes a POST's messages on, and writes what comes back until each request has its
// reply. With no messages it is the stream of a GET. It reports false if the client hung up first.
func (l *link) exchange(
	w http.ResponseWriter, r *http.Request, s *stream, messages []jsonrpc.Message, statusOf func(reply []byte) int,
) bool {
	release := sync.OnceFunc(func() { l.close(s) })
	defer release()
	unanswered := 0
	unbound := l.unbound
	for _, m := range messages {
		l.pass([]byte(m.Text))
		if m.IsRequest() {
			unanswered++
		}
		if m.Method == methodListen {
			unbound = nil // it carries only what was asked for
		}
	}
	isStreaming := len(messages) == 0
	if isStreaming {
		startEvents(w)
	} else if unanswered == 0 {
		w.WriteHeader(http.StatusAccepted)
	}
	for unanswered > 0 || len(messages) == 0 {
		message := l.next(r.Context(), s, unbound)
		if message == nil {
			if !isStreaming {
				refuse(w, http.StatusBadGateway, "The connection to the server has ended; the log of mcpdrift says why")
			}
			return r.Context().Err() == nil
		}
		if jsonrpc.Parse(message)[0].IsReply() {
			unanswered--
			if unanswered == 0 {
				release() // before the client has its reply, and so may use the keys again
			}
		}
		if !isStreaming && unanswered == 0 {
			send(w, statusOf(message), message)
			break
		}
		if !isStreaming {
			startEvents(w)
			isStreaming = true
		}
		sendEvent(w, message)
	}
	return true
}

// next returns nil once the client or the link has gone. A message that belongs to no
// request comes first, so that a reply does not overtake the log lines of its call.
func (l *link) next(ctx context.Context, s *stream, unbound <-chan []byte) []byte {
	select {
	case message := <-unbound:
		return message
	default:
	}
	select {
	case message := <-unbound:
		return message
	case message := <-s.messages:
		return message
	case <-l.life.Done():
		if len(s.messages) > 0 {
			return <-s.messages
		}
	case <-ctx.Done():
	}
	return nil
}

func startEvents(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	_ = http.NewResponseController(w).Flush() // a client that has left ends the request
}

func sendEvent(w http.ResponseWriter, message []byte) {
	fmt.Fprintf(w, "event: message\ndata: %s\n\n", message)
	_ = http.NewResponseController(w).Flush()
}
