package serve

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// An object is a JSON object, such as a result.
type object = map[string]any

const codeParse = -32700

// Names from the stateless era.
const (
	capabilitiesKey = mcp.MetaPrefix + "clientCapabilities"
	serverInfoKey   = mcp.MetaPrefix + "serverInfo"
	subscriptionKey = mcp.MetaPrefix + "subscriptionId"

	methodListen       = "subscriptions/listen"
	methodAcknowledged = "notifications/subscriptions/acknowledged"
)

// handshakeMethods are those that the stateless era has removed.
var handshakeMethods = []string{
	mcp.MethodInitialize, "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe",
}

func failure(code int, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// A conversation is one client's connection, in either era of the protocol.
type conversation struct {
	*standIn
	agreed string // the revision of the handshake; "" until there has been one
	place  place  // in the traces
	note   func(request, reply []byte)
}

func (s *standIn) newConversation() *conversation {
	c := &conversation{standIn: s, note: func(_, _ []byte) {}}
	if s.recording != nil {
		c.note = s.recording.Conversation()
	}
	return c
}

// exchange returns the reply to a message or a batch, or nil if none is due.
func (c *conversation) exchange(data []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil
	}
	reply := c.replyToAll(data)
	c.note(data, reply)
	return reply
}

func (c *conversation) replyToAll(data []byte) []byte {
	messages := jsonrpc.Parse(data)
	if len(messages) == 0 {
		return refusalOfText(data)
	}
	var replies [][]byte
	for _, m := range messages {
		if m.IsRequest() {
			replies = append(replies, c.reply(m))
		}
	}
	joined := bytes.Join(replies, []byte(","))
	switch {
	case replies == nil:
		return nil
	case gjson.ParseBytes(data).IsArray():
		return slices.Concat([]byte("["), joined, []byte("]"))
	}
	return joined
}

// refusal returns the reply to a message whose id is not known.
func refusal(why *jsonrpc.Error) []byte { return jsonrpc.ErrorReply(gjson.Parse("null"), why) }

// refusalOfText returns the reply to text that holds no message.
func refusalOfText(data []byte) []byte {
	if !json.Valid(data) {
		return refusal(failure(codeParse, "Parse error: the message is not JSON"))
	}
	return refusal(failure(mcp.CodeInvalidRequest, "Invalid request: the message is not JSON-RPC"))
}

// reply answers a request. A subscription is acknowledged instead, and stays open: nothing ever changes.
func (c *conversation) reply(m jsonrpc.Message) []byte {
	if m.Method == methodListen && c.isStateless(m) && c.pin.checkStateless(m) == nil {
		return c.pin.acknowledge(m)
	}
	result, failed := c.respond(m)
	return replyTo(m, result, failed)
}

func replyTo(m jsonrpc.Message, result object, failed *jsonrpc.Error) []byte {
	if failed != nil {
		return jsonrpc.ErrorReply(m.ID, failed)
	}
	return jsonrpc.Reply(m.ID, json.RawMessage(jsonv.Compact(result)))
}

// respond chooses the era of a request.
func (c *conversation) respond(m jsonrpc.Message) (object, *jsonrpc.Error) {
	switch {
	case c.isStateless(m):
		return c.respondStateless(m)
	case m.Method == mcp.MethodInitialize:
		return c.initialize(m)
	case m.Method == "ping":
		return object{}, nil
	case m.Method == mcp.MethodDiscover && c.pin.speaks(contract.Stateless):
		return nil, c.pin.checkStateless(m)
	case m.Method == mcp.MethodDiscover:
		return nil, noMethod(m)
	case c.agreed == "":
		return nil, failure(mcp.CodeInvalidRequest, "Invalid request: send initialize before %s", m.Method)
	}
	return c.dispatch(m, c.agreed)
}

// isStateless reports whether a request stands alone, and the server takes such requests.
func (s *standIn) isStateless(m jsonrpc.Message) bool {
	revision := mcp.RevisionOf(m)
	return revision != "" && contract.EraOf(revision) == contract.Stateless && s.pin.speaks(contract.Stateless)
}

func (c *conversation) initialize(m jsonrpc.Message) (object, *jsonrpc.Error) {
	asked := m.Param("protocolVersion").Str
	known := c.pin.revisions(contract.Handshake)
	if len(known) == 0 {
		return nil, c.pin.unsupported(asked)
	}
	c.agreed = known[0]
	if slices.Contains(known, asked) {
		c.agreed = asked
	}
	result := c.pin.greeting()
	result["protocolVersion"] = c.agreed
	result["serverInfo"] = c.pin.serverInfo()
	return result, nil
}

func (c *conversation) respondStateless(m jsonrpc.Message) (object, *jsonrpc.Error) {
	if failed := c.pin.checkStateless(m); failed != nil {
		return nil, failed
	}
	if slices.Contains(handshakeMethods, m.Method) {
		return nil, noMethod(m)
	}
	result, failed := c.dispatch(m, mcp.RevisionOf(m))
	if failed != nil {
		return nil, failed
	}
	c.pin.complete(result, m.Method)
	return result, nil
}

// dispatch answers a request in a revision that the server speaks.
func (c *conversation) dispatch(m jsonrpc.Message, revision string) (object, *jsonrpc.Error) {
	if !c.pin.offers(m.Method) {
		return nil, noMethod(m)
	}
	if key, isList := listKeys[m.Method]; isList {
		return c.pin.list(key, m)
	}
	switch m.Method {
	case "tools/call":
		return c.callTool(m, revision)
	case "skills/get":
		return c.pin.skill(m)
	case mcp.MethodDiscover:
		result := c.pin.greeting()
		result["supportedVersions"] = c.pin.supportedVersions()
		return result, nil
	case "prompts/get":
		return c.getPrompt(m)
	case "resources/read":
		return c.readResource(m)
	case "completion/complete":
		return object{"completion": object{"values": []any{}}}, nil
	case "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return object{}, nil
	}
	return nil, noMethod(m)
}

func noMethod(m jsonrpc.Message) *jsonrpc.Error {
	return failure(mcp.CodeNoMethod, "Method not found: %s", m.Method)
}
