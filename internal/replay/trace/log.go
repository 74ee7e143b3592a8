package trace

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A connection is a Wire whose messages are in a file. It is one run, unless
// its calls say which traces they are part of.
type connection struct {
	Wire
	run         string
	lastRequest string // the id of the last call
}

// maxConnections bounds the servers that one log may hold open at a time.
const maxConnections = 256

// connection returns the connection to the server of a given name in the file.
func (f *file) connection(server string) *connection {
	f.recognised = true
	if conn := f.connections[server]; conn != nil {
		return conn
	}
	if f.connections == nil || len(f.connections) == maxConnections {
		f.abandonQueue()
		f.connections = map[string]*connection{}
	}
	server = strings.Clone(server)
	conn := &connection{}
	conn.Done = f.finish
	conn.onHandshake = func() { conn.run = f.newRun() }
	conn.onSend = func(c *Call) {
		// With no handshake to go by, an id that starts over shows a new connection.
		if conn.run == "" || conn.protocol == "" && startsOver(conn.lastRequest, c.Request) {
			conn.run = f.newRun()
		}
		conn.lastRequest = c.Request
		c.Server = server
		c.Run = cmp.Or(c.Trace, conn.run)
		f.begin(c)
	}
	f.connections[server] = conn
	return conn
}

// startsOver reports whether id is one of a client's first, and follows a higher number.
func startsOver(last, id string) bool {
	early := id == "0" || id == "1" || id == "2"
	numbered := last != "" && strings.Trim(last, "0123456789") == ""
	return early && numbered && (len(last) > 1 || id < last)
}

// maxLogPrefix bounds the part of a log's line in which a message may start.
const maxLogPrefix = 400

// readLogLine reads a line that is not JSON: one of Claude Desktop's log, or a
// JSON-RPC message behind a prefix such as "data:" or "-->".
func (f *file) readLogLine(text string) {
	const marker = "Message from "
	head := text[:min(len(text), maxLogPrefix)]
	prefix, _, marked := strings.Cut(head, marker)
	server, isDesktop := parseDesktopPrefix(prefix)
	f.isLog = f.isLog || isDesktop
	if marked && !strings.Contains(prefix, "{") {
		sender, body, _ := strings.Cut(text[len(prefix)+len(marker):], ":")
		if way, ok := senders[sender]; ok {
			f.readLoggedMessage(f.connection(server), strings.TrimSpace(body), way)
			return
		}
	}
	if f.isLog {
		f.recognised = true
		return
	}
	if start := strings.IndexByte(head, '{'); start >= 0 && strings.Contains(text, `"jsonrpc"`) {
		f.readLoggedMessage(f.connection(""), text[start:], unsure)
		return
	}
	field, _, _ := strings.Cut(head, ":")
	if field != "event" && field != "id" && field != "retry" { // the other lines of an event stream
		f.unreadable(f.line, errors.New("neither JSON nor a logged message"))
	}
}

var senders = map[string]direction{"client": toServer, "server": toClient}

// parseDesktopPrefix reads "TIME [server] [level]", where server and level come in either order.
func parseDesktopPrefix(prefix string) (server string, ok bool) {
	stamp, rest, _ := strings.Cut(prefix, " [")
	first, rest, _ := strings.Cut(rest, "] [")
	second, _, closed := strings.Cut(rest, "]")
	isTime := len(stamp) >= len("2006-01-02T15:04:05") && stamp[4] == '-' && stamp[13] == ':'
	switch {
	case !closed || !isTime:
		return "", false
	case isLogLevel(second):
		return first, true
	}
	return second, isLogLevel(first)
}

func isLogLevel(s string) bool {
	return s == "info" || s == "error" || s == "warn" || s == "debug" || s == "verbose"
}

func (f *file) readLoggedMessage(conn *connection, body string, way direction) {
	if strings.HasPrefix(body, "method=") || strings.HasPrefix(body, "id=") {
		conn.handle(new(parseSummary(body)), way, 0)
		return
	}
	// What follows the JSON is the logger's own.
	message := gjson.Get("["+body, "0")
	switch {
	case message.Type != gjson.JSON || !jsonv.Valid(message.Raw):
		// The log cuts long replies, such as lists; only those to tool calls are missed.
		_, answersCall := conn.pending.Get(jsonrpc.Key(gjson.Get(body, "id")))
		if way != toClient || answersCall {
			f.unreadable(f.line, errJSON)
		}
	case !utf8.ValidString(message.Raw):
		f.unreadable(f.line, errEncoding)
	default:
		conn.handleText(message.Raw, way, 0)
	}
}

// parseSummary reads a message that was logged without its content, as in
// `method="tools/call" id=3 params` or `id=3 error`.
func parseSummary(body string) jsonrpc.Message {
	var m jsonrpc.Message
	for field := range strings.FieldsSeq(body[:min(len(body), maxLogPrefix)]) {
		switch name, value, _ := strings.Cut(field, "="); {
		case name == "method" && m.Method == "":
			m.Method = gjson.Parse(value).Str
		case name == "id" && !m.ID.Exists():
			m.ID = gjson.Parse(value)
		case strings.HasPrefix(name, "error"):
			m.Error = gjson.Parse("{}")
		}
	}
	return m
}
