package trace

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

const callMethod = "tools/call"

// A Wire pairs the tool calls on one JSON-RPC connection with their replies.
type Wire struct {
	// Done receives each call when it has ended.
	Done func(*Call)

	onSend      func(*Call) // if set, receives each call when it is sent
	onHandshake func()      // if set, is told that the connection starts anew

	pending           jsonrpc.Pending[*Call]
	version, protocol string // the server's
}

// A direction says who sent a message. A file of bare messages does not show it.
type direction int

const (
	unsure direction = iota
	toServer
	toClient
)

// Sent takes note of a message, or a batch, from the client at a time in nanoseconds.
func (w *Wire) Sent(message []byte, now int64) { w.handleText(string(message), toServer, now) }

// Received is Sent for a message from the server.
func (w *Wire) Received(message []byte, now int64) { w.handleText(string(message), toClient, now) }

// Close ends the calls that have no reply. They fail with the given reason, or
// have no outcome if it is empty.
func (w *Wire) Close(reason string, now int64) {
	for _, c := range w.pending.TakeAll() {
		if reason != "" {
			c.fail("connection_closed", reason)
		}
		w.end(c, now)
	}
}

func (w *Wire) end(c *Call, now int64) {
	c.End = now
	w.Done(c)
}

// isMessage reports whether a record is JSON-RPC. Logs often leave "jsonrpc" out.
func isMessage(o object) bool {
	return o.has("jsonrpc") || o.text("method") == callMethod || o.has("id") && o.hasObject("result")
}

// messageOf is jsonrpc.Read for a record whose members have been found already.
func messageOf(o object) jsonrpc.Message {
	return jsonrpc.Message{
		Method: o.text("method"),
		ID:     o.get("id"),
		Params: o.get("params"),
		Result: o.get("result"),
		Error:  o.get("error"),
	}
}

func (w *Wire) handleText(text string, way direction, now int64) {
	if !jsonv.Valid(text) {
		return
	}
	for _, v := range gjson.Parse(text).Array() { // of one, unless it is a batch
		m, _ := jsonrpc.Read(v)
		w.handle(&m, way, now)
	}
}

func (w *Wire) handle(m *jsonrpc.Message, way direction, now int64) {
	if m.IsReply() {
		if way != toServer {
			w.handleReply(m, now)
		}
		return
	}
	if way == toClient {
		return
	}
	switch m.Method {
	case callMethod:
		w.handleCall(m, now)
	case "initialize":
		w.Close("", now)
		if w.onHandshake != nil {
			w.onHandshake()
		}
	case "notifications/cancelled":
		if c, ok := w.pending.Take(jsonrpc.Key(m.Param("requestId"))); ok {
			c.fail(Cancelled, m.Param("reason").Str)
			w.end(c, now)
		}
	default:
		if c, ok := w.pending.Get(jsonrpc.Key(m.ID)); ok && way == unsure {
			c.idShared = true
		}
	}
}

// pausedKey is the key of a call that waits for the client to send it again with more input.
func pausedKey(tool string) string { return "paused " + tool }

// await makes c pending. An earlier call with the same key ends with no outcome.
func (w *Wire) await(key string, c *Call, now int64) {
	if earlier, ok := w.pending.Take(key); ok {
		w.end(earlier, now)
	}
	c.key = key
	c.idShared = false
	w.pending.Put(key, c)
}

// forget stops waiting for c's reply.
func (w *Wire) forget(c *Call) {
	if pending, _ := w.pending.Get(c.key); pending == c {
		w.pending.Take(c.key)
	}
}

func (w *Wire) handleCall(m *jsonrpc.Message, now int64) {
	var room [8]member
	params := appendMembers(room[:0], m.Params)
	tool := params.text("name")
	key := jsonrpc.Key(m.ID)
	request := strings.TrimPrefix(key, `"`)
	if params.has("inputResponses", "requestState") {
		if c, ok := w.pending.Take(pausedKey(tool)); ok {
			c.Request = request
			w.await(key, c, now)
			return
		}
	}
	c := &Call{Source: Connection, Tool: tool, Request: request, Start: now, Version: w.version, Protocol: w.protocol}
	if arguments := params.get("arguments"); arguments.Type != gjson.Null {
		c.Arguments = arguments.Raw
	} else if tool != "" { // with no name either, the log left the params out
		c.Arguments = "{}"
	}
	for name, value := range params.get("_meta").ForEach {
		switch name.Str {
		case "io.modelcontextprotocol/protocolVersion":
			c.Protocol = value.Str
		case "traceparent":
			c.Trace, c.Parent = parseTraceparent(value.Str)
		}
	}
	w.await(key, c, now)
	if w.onSend != nil {
		w.onSend(c)
	}
}

// parseTraceparent returns the ids in a W3C traceparent, or nothing if it is malformed.
func parseTraceparent(header string) (trace, parent string) {
	parts := strings.Split(header, "-")
	if len(parts) < 4 || !isHexID(parts[1], 32) || !isHexID(parts[2], 16) {
		return "", ""
	}
	return parts[1], parts[2]
}

func isHexID(s string, digits int) bool {
	return len(s) == digits && strings.Trim(s, "0123456789abcdef") == "" && strings.Trim(s, "0") != ""
}

func (w *Wire) handleReply(m *jsonrpc.Message, now int64) {
	var room [8]member
	result := appendMembers(room[:0], m.Result)
	w.noteServerInfo(result)
	key := jsonrpc.Key(m.ID)
	c, ok := w.pending.Get(key)
	if !ok {
		return
	}
	if c.idShared && !isToolResult(result) { // it is the client's reply to the server
		c.idShared = false
		return
	}
	w.pending.Take(key)
	resultType := result.text("resultType")
	switch {
	case resultType == "input_required":
		w.await(pausedKey(c.Tool), c, now)
		return
	case m.Error.Type != gjson.Null:
		// Failure would turn a code that is no number into 0.
		message := cmp.Or(m.Error.Get("message").Str, m.Error.Str)
		c.fail(m.Error.Get("code").String(), strings.TrimSpace(message+" "+m.Error.Get("data").String()))
	case resultType == "task" || result.has("task"):
		// The outcome comes later, by other methods.
	default:
		c.answer(m.Result)
	}
	c.Version = cmp.Or(w.version, c.Version)
	w.end(c, now)
}

// isToolResult tells a tool's result from a client's, of which that of sampling has content too.
func isToolResult(result object) bool {
	return result.get("content", "structuredContent").IsArray() && !result.has("role")
}

// noteServerInfo reads the version in any result of a stateless server, or in that of the handshake.
func (w *Wire) noteServerInfo(result object) {
	if !result.has("_meta", "serverInfo") {
		return
	}
	if info := result.get("_meta").Get(`io\.modelcontextprotocol/serverInfo`); info.Exists() {
		w.version = strings.Clone(info.Get("version").Str)
	} else if info := result.get("serverInfo"); info.Exists() {
		w.version = strings.Clone(info.Get("version").Str)
		w.protocol = strings.Clone(result.text("protocolVersion"))
	}
}
