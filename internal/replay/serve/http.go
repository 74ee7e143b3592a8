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
	"strings"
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
		const why = "nothing asks a client for a key, so only loopback is served"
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
func (f *front) serveHTTP(ctx context.Context, listener net.Listener, h http.Handler) error {
	httpServer := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { httpServer.Close() })()
	fmt.Fprintln(f.Stdout, endpoint(listener))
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
	body, isAdmitted := admitHTTP(w, r, http.MethodPost, http.MethodDelete)
	switch {
	case !isAdmitted:
	case r.Method == http.MethodDelete:
		h.endSession(w, r)
	default:
		h.post(w, r, body)
	}
}

// admitHTTP returns the body of a POST. If it reports false, it has refused the request.
func admitHTTP(w http.ResponseWriter, r *http.Request, methods ...string) (body []byte, ok bool) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case !isLocal(r):
		refuse(w, http.StatusForbidden, "Forbidden: Host and Origin must be on loopback")
		return nil, false
	case !slices.Contains(methods, r.Method):
		w.Header().Set("Allow", strings.Join(methods, ", "))
		refuse(w, http.StatusMethodNotAllowed, "Method not allowed")
		return nil, false
	case r.Method != http.MethodPost:
		return nil, true
	case mediaType != "application/json":
		refuse(w, http.StatusUnsupportedMediaType, "Content-Type must be application/json")
		return nil, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcp.DefaultBytes))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, errTooLarge.Error())
	}
	return body, err == nil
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

func (h *handler) post(w http.ResponseWriter, r *http.Request, body []byte) {
	messages := jsonrpc.Parse(body)
	switch {
	case len(messages) == 0:
		send(w, http.StatusBadRequest, h.newConversation().exchange(body))
	case claimsStateless(r, messages[0]) && h.pin.speaks(contract.Stateless):
		h.postStateless(w, r, messages[0], body)
	case messages[0].Method == mcp.MethodInitialize:
		h.startSession(w, body)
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
		refuse(w, http.StatusBadRequest, noSession)
	case c == nil:
		refuse(w, http.StatusNotFound, "Session not found")
	case revision != "" && !slices.Contains(h.pin.revisions(contract.Handshake), revision):
		refuse(w, http.StatusBadRequest, "Bad request: unsupported protocol version")
	default:
		send(w, http.StatusOK, c.exchange(body))
	}
}

const noSession = "Bad request: send initialize first, and then its " + mcp.HeaderSession

// claimsStateless reports whether a request is meant for the stateless era, by its body or its header.
func claimsStateless(r *http.Request, m jsonrpc.Message) bool {
	if revision := mcp.RevisionOf(m); revision != "" {
		return contract.EraOf(revision) == contract.Stateless
	}
	return m.Method != mcp.MethodInitialize && contract.EraOf(r.Header.Get(mcp.HeaderVersion)) == contract.Stateless
}

func (h *handler) postStateless(w http.ResponseWriter, r *http.Request, m jsonrpc.Message, body []byte) {
	if refused := h.pin.misrouted(r, m); refused != nil {
		send(w, http.StatusBadRequest, jsonrpc.ErrorReply(m.ID, refused))
		return
	}
	reply := h.conversationAt(r.URL.RequestURI(), m).exchange(body)
	if gjson.GetBytes(reply, "method").Str != methodAcknowledged {
		send(w, statelessStatus(reply), reply)
		return
	}
	startEvents(w)
	sendEvent(w, reply)
	<-r.Context().Done()
}

// misrouted returns the error for a stateless request that lacks its _meta, or whose headers differ from it; or nil.
func (p Pin) misrouted(r *http.Request, m jsonrpc.Message) *jsonrpc.Error {
	if !m.IsRequest() {
		return nil
	}
	if mcp.RevisionOf(m) != "" {
		inputSchema := gjson.Parse(jsonv.Compact(p.Tools[m.Param("name").Str].Raw(tool.Input)))
		if header := mcp.MisroutedHeader(r.Header, m, inputSchema); header != "" {
			return failure(mcp.CodeHeaderMismatch, "The header %s is missing, or differs from the body", header)
		}
	}
	if lacksMeta(m) {
		return p.checkStateless(m)
	}
	return nil
}

// statelessStatus returns the HTTP status that goes with a reply in the stateless era.
func statelessStatus(reply []byte) int {
	switch gjson.GetBytes(reply, "error.code").Int() {
	case mcp.CodeNoMethod:
		return http.StatusNotFound
	case mcp.CodeBadRevision, mcp.CodeMissingCapability, mcp.CodeHeaderMismatch:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// conversationAt returns the stateless conversation at a URL. A client that discovers the server begins a new one.
func (h *handler) conversationAt(uri string, m jsonrpc.Message) *conversation {
	h.tables.Lock()
	defer h.tables.Unlock()
	if h.stateless[uri] == nil || m.Method == mcp.MethodDiscover {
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
