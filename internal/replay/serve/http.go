package serve

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// listen takes a port, or a loopback host and a port.
func listen(ctx context.Context, address string) (net.Listener, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--http %s is not an address; give a port, or one such as 127.0.0.1:8080", address)
	}
	if host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	if !web.IsLoopback(&url.URL{Host: address}) {
		const why = "traces are private and nothing asks for a key, so only loopback is served"
		return nil, fmt.Errorf("--http %s: %s; use 127.0.0.1:%s", address, why, port)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --http another port, or 0 for a free one", err)
	}
	return listener, nil
}

func endpoint(listener net.Listener) string { return "http://" + listener.Addr().String() + "/mcp" }

// serveHTTP prints the URL, and speaks Streamable HTTP until ctx ends.
func (s *standIn) serveHTTP(ctx context.Context, listener net.Listener) error {
	httpServer := &http.Server{Handler: newHandler(s), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { httpServer.Close() })()
	fmt.Fprintln(s.Stdout, endpoint(listener))
	if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// A handler gives each request to its conversation. It answers on every path.
type handler struct {
	*standIn

	tables    sync.Mutex
	sessions  map[string]*conversation // by id
	stateless map[string]*conversation // by path and query, as they have no id
}

func newHandler(s *standIn) *handler {
	return &handler{standIn: s, sessions: map[string]*conversation{}, stateless: map[string]*conversation{}}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case !isLocal(r):
		refuse(w, http.StatusForbidden, "Forbidden: Host and Origin must be on loopback")
	case r.Method == http.MethodDelete:
		h.endSession(w, r)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "POST, DELETE")
		refuse(w, http.StatusMethodNotAllowed, "Method not allowed")
	case mediaType != "application/json":
		refuse(w, http.StatusUnsupportedMediaType, "Content-Type must be application/json")
	default:
		h.post(w, r)
	}
}

// isLocal is false for a request that a web page has had a browser send.
func isLocal(r *http.Request) bool {
	origin, err := url.Parse(r.Header.Get("Origin"))
	localOrigin := r.Header.Get("Origin") == "" || err == nil && web.IsLoopback(origin)
	return localOrigin && web.IsLoopback(&url.URL{Host: r.Host})
}

func (h *handler) endSession(w http.ResponseWriter, r *http.Request) {
	h.tables.Lock()
	defer h.tables.Unlock()
	id := r.Header.Get(mcp.HeaderSession)
	if h.sessions[id] == nil {
		refuse(w, http.StatusNotFound, "Session not found")
	}
	delete(h.sessions, id)
}

func (h *handler) post(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcp.DefaultBytes))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, errTooLarge.Error())
		return
	}
	messages := jsonrpc.Parse(body)
	switch {
	case len(messages) == 0:
		send(w, http.StatusBadRequest, h.newConversation().exchange(body))
	case messages[0].Method == "initialize":
		h.startSession(w, body)
	case h.isStateless(messages[0]):
		h.postStateless(w, r, messages[0], body)
	case !slices.ContainsFunc(messages, jsonrpc.Message.IsRequest):
		w.WriteHeader(http.StatusAccepted)
	default:
		h.postInSession(w, r, body)
	}
}

func (h *handler) startSession(w http.ResponseWriter, body []byte) {
	c := h.newConversation()
	reply := c.exchange(body)
	if c.agreed == "" {
		send(w, http.StatusBadRequest, reply)
		return
	}
	id := rand.Text()
	h.tables.Lock()
	h.sessions[id] = c
	h.tables.Unlock()
	w.Header().Set(mcp.HeaderSession, id)
	send(w, http.StatusOK, reply)
}

func (h *handler) postInSession(w http.ResponseWriter, r *http.Request, body []byte) {
	id := r.Header.Get(mcp.HeaderSession)
	revision := r.Header.Get(mcp.HeaderVersion)
	h.tables.Lock()
	c := h.sessions[id]
	h.tables.Unlock()
	switch {
	case id == "":
		refuse(w, http.StatusBadRequest, "Bad request: send initialize first, and then its "+mcp.HeaderSession)
	case c == nil:
		refuse(w, http.StatusNotFound, "Session not found")
	case revision != "" && !slices.Contains(h.pin.revisions(contract.Handshake), revision):
		refuse(w, http.StatusBadRequest, "Bad request: unsupported protocol version")
	default:
		send(w, http.StatusOK, c.exchange(body))
	}
}

func (h *handler) postStateless(w http.ResponseWriter, r *http.Request, m jsonrpc.Message, body []byte) {
	inputSchema := gjson.Parse(jsonv.Compact(h.pin.Tools[m.Param("name").Str].Raw(tool.Input)))
	if header := mcp.MisroutedHeader(r.Header, m, inputSchema); header != "" && m.IsRequest() {
		mismatch := failure(mcp.CodeHeaderMismatch, "The header %s is missing, or differs from the body", header)
		send(w, http.StatusBadRequest, jsonrpc.ErrorReply(m.ID, mismatch))
		return
	}
	reply := h.conversationAt(r.URL.RequestURI(), m).exchange(body)
	switch gjson.GetBytes(reply, "error.code").Int() {
	case mcp.CodeNoMethod:
		send(w, http.StatusNotFound, reply)
	case mcp.CodeBadRevision:
		send(w, http.StatusBadRequest, reply)
	default:
		send(w, http.StatusOK, reply)
	}
}

// conversationAt returns the stateless conversation at a URL. A client that discovers the server begins a new one.
func (h *handler) conversationAt(uri string, m jsonrpc.Message) *conversation {
	h.tables.Lock()
	defer h.tables.Unlock()
	if h.stateless[uri] == nil || m.Method == "server/discover" {
		h.stateless[uri] = h.newConversation()
	}
	return h.stateless[uri]
}

// codeTransport is the code that the official SDKs give a request that HTTP itself refuses.
const codeTransport = -32000

func refuse(w http.ResponseWriter, status int, why string) {
	send(w, status, refusal(failure(codeTransport, "%s", why)))
}

// send writes a reply, or accepts a message that gets none.
func send(w http.ResponseWriter, status int, reply []byte) {
	if reply == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // a client that has left needs no answer
}
