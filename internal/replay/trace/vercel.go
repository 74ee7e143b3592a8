package trace

import (
	"strings"

	"github.com/tidwall/gjson"
)

// readVercelPart reads o if it is a part of a message of Vercel's AI SDK that is
// about a tool call, and reports whether it was.
func (f *file) readVercelPart(o object) bool {
	id := o.text("toolCallId")
	if id == "" {
		return false
	}
	switch kind := o.text("type"); {
	case kind == "tool-call":
		f.chatCall(id, "", o.text("toolName"), o.get("input", "args"))
	case kind == "tool-result":
		f.readVercelResult(id, o)
	case kind == "tool-error":
		f.chatResult(id, o.get("error"), Failed)
	case kind == "dynamic-tool":
		f.readVercelUIPart(id, o.text("toolName"), o)
	case strings.HasPrefix(kind, "tool-") && o.has("state"):
		f.readVercelUIPart(id, strings.TrimPrefix(kind, "tool-"), o)
	default:
		return false
	}
	return true
}

// readVercelResult reads a result. The SDK's MCP client passes an isError result on as plain content.
func (f *file) readVercelResult(id string, o object) {
	output := o.get("output", "result")
	kind := output.Get("type").Str
	if output.Get("value").Exists() && kind != "" {
		output = output.Get("value")
	}
	switch {
	case kind == "execution-denied":
		f.chatCancel(id)
	case strings.HasPrefix(kind, "error-") || o.get("isError").Type == gjson.True:
		f.chatResult(id, output, Failed)
	default:
		f.chatResult(id, output, Unrecorded)
	}
}

// readVercelUIPart reads the one record in which a UIMessage keeps a call and its outcome.
func (f *file) readVercelUIPart(id, tool string, o object) {
	state := o.text("state")
	if state == "input-streaming" {
		return // the arguments are not whole, and nothing was sent
	}
	f.chatCall(id, "", tool, o.get("input", "rawInput"))
	switch state {
	case "output-available":
		f.chatResult(id, o.get("output"), Unrecorded)
	case "output-error":
		f.chatResult(id, o.get("errorText"), Failed)
	case "output-denied":
		f.chatCancel(id)
	}
}
