package trace

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// A chat is the state of reading model transcripts.
type chat struct {
	run     string           // of the current conversation, once it has made a call
	session string           // from the envelope of a Claude Code transcript
	pending map[string]*Call // by the model's id
}

func (c *chat) startConversation() { c.run = "" }

// forget stops waiting for a call's result.
func (c *chat) forget(call *Call) {
	if c.pending[call.modelID] == call {
		delete(c.pending, call.modelID)
	}
}

// readChatRecord reads o if it is a tool call or a tool's result, in Anthropic's Messages
// or OpenAI's Chat Completions or Responses form. It reports whether o was one.
func (f *file) readChatRecord(o object) bool {
	if session := o.text("sessionId", "session_id"); session != "" && o.hasObject("message") {
		f.chat.session = strings.Clone(session)
	}
	kind := o.text("type")
	role := o.text("role")
	function := o.get("function", "function_call")
	switch {
	case kind == "tool_use" || kind == "mcp_tool_use":
		f.chatCall(o.text("id"), o.text("server_name"), o.text("name"), o.get("input"))
	case kind == "function_call":
		server := serverInNamespace(o.text("namespace"))
		f.chatCall(o.text("call_id", "id"), server, o.text("name"), o.get("arguments"))
	case kind == "tool_call" && o.has("args"): // LangChain's, in another's message
		f.readLangChainCall(o)
	case kind == "mcp_call":
		f.readHostedCall(o)
	case function.Get("arguments").Exists():
		name := function.Get("name").Str
		f.chatCall(cmp.Or(o.text("id"), name), "", name, function.Get("arguments"))
	case kind == "tool_result" || kind == "mcp_tool_result":
		outcome := Succeeded
		if o.get("is_error").Type == gjson.True {
			outcome = Failed
		}
		f.chatResult(o.text("tool_use_id"), o.get("content"), outcome)
	case kind == "function_call_output":
		f.chatResult(o.text("call_id"), o.get("output"), Unrecorded)
	case (role == "tool" || role == "function") && o.has("tool_call_id", "name"):
		f.chatResult(o.text("tool_call_id", "name"), o.get("content"), Unrecorded)
	default:
		return false
	}
	return true
}

// serverInNamespace reads the mcp__SERVER under which Codex groups a server's tools.
func serverInNamespace(namespace string) string {
	server, isMCP := strings.CutPrefix(namespace, "mcp__")
	if !isMCP {
		return ""
	}
	return strings.TrimSuffix(server, "__")
}

// readHostedCall reads a call that OpenAI made itself, whose one record also has its outcome.
func (f *file) readHostedCall(o object) {
	id := o.text("id")
	f.chatCall(id, o.text("server_label"), o.text("name"), o.get("arguments"))
	if failure := o.get("error"); failure.Type != gjson.Null {
		f.chatResult(id, failure, Failed)
	} else if output := o.get("output"); output.Type != gjson.Null {
		f.chatResult(id, output, Succeeded)
	}
}

// builtIn is the Server of the tools that Claude Code has built in.
const builtIn = "(the client)"

// minProviderID is the length from which a call's id is taken to be a provider's, and so unique.
const minProviderID = 20

func (f *file) chatCall(id, server, tool string, input gjson.Result) {
	c := &Call{Tool: tool, Server: server, Arguments: input.Raw, modelID: id}
	if input.Type == gjson.String {
		c.Arguments = cmp.Or(strings.TrimSpace(input.Str), "{}")
	}
	capitalized := tool != "" && tool[0] >= 'A' && tool[0] <= 'Z'
	if f.chat.session != "" && server == "" && capitalized {
		c.Server = builtIn
	}
	// A log of requests repeats the whole conversation each time. Unique ids tell
	// such repeats from new calls, and the first of them names the conversation.
	unique := len(id) >= minProviderID && id != tool
	if f.chat.run == "" {
		f.chat.run = f.newRun()
		if unique {
			f.chat.run = strings.Clone(id)
		}
	}
	if unique && f.memory.seenBefore(f.memory.key(byChatID, id, tool)) {
		return
	}
	c.Run = cmp.Or(f.chat.session, f.chat.run)
	if earlier := f.chat.pending[id]; earlier != nil {
		f.finish(earlier)
	}
	if f.chat.pending == nil {
		f.chat.pending = map[string]*Call{}
	}
	f.chat.pending[strings.Clone(id)] = c
	f.begin(c)
}

// chatResult ends a call. In formats that have no flag for failure, flagged is
// Unrecorded, and the result's words decide.
func (f *file) chatResult(id string, content gjson.Result, flagged Outcome) {
	c := f.chat.pending[id]
	if c == nil {
		return
	}
	delete(f.chat.pending, id)
	defer f.finish(c)
	if unwrapped, isCertain := unwrap(content); isCertain {
		content = unwrapped
	} else if flagged != Failed {
		c.giveUpResult()
		return
	}
	said := strings.TrimSpace(textOf(content))
	if flagged == Failed || flagged == Unrecorded && fault.ReadsAsError(said, nil) {
		c.fail(toolError, "")
	}
	if isWholeResult(said) {
		content = gjson.Parse(said)
	}
	c.answer(content)
}

// chatCancel ends a call that the user did not approve.
func (f *file) chatCancel(id string) {
	if c := f.chat.pending[id]; c != nil {
		delete(f.chat.pending, id)
		c.fail(Cancelled, "")
		f.finish(c)
	}
}

// isWholeResult reports whether a client has handed the model a whole tools/call result as text.
func isWholeResult(said string) bool {
	if !strings.HasPrefix(said, "{") {
		return false
	}
	return (strings.Contains(said, `"structuredContent"`) || strings.Contains(said, `"isError"`)) && jsonv.Valid(said)
}
