package trace

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// messageFields returns the fields of what may be a LangChain message, which is written
// in three ways: as a constructor with its kwargs, as a type with its data, or flat.
func messageFields(o object) object {
	switch kind := o.text("type"); {
	case kind == "constructor" && o.has("lc"):
		return appendMembers(nil, o.get("kwargs"))
	case isMessageType(kind) && o.hasObject("data"):
		return appendMembers(nil, o.get("data"))
	case isMessageType(kind) && o.has("content"):
		return o
	}
	return nil
}

func isMessageType(kind string) bool {
	return kind == "ai" || kind == "AIMessageChunk" || kind == "tool" || kind == "human"
}

// readLangChainMessage reads o if it is a LangChain message, and reports whether it was.
func (f *file) readLangChainMessage(o object) bool {
	message := messageFields(o)
	if message == nil {
		return false
	}
	if id := message.get("tool_call_id"); id.Exists() {
		result, flagged := resultOfToolMessage(message)
		f.chatResult(id.Str, result, flagged)
	}
	// The provider's own form of the same calls, in content or additional_kwargs, is passed over.
	for _, list := range []string{"tool_calls", "invalid_tool_calls"} {
		for _, call := range message.get(list).Array() {
			f.readLangChainCall(appendMembers(nil, call))
		}
	}
	return true
}

func (f *file) readLangChainCall(call object) {
	f.chatCall(call.text("id"), "", call.text("name"), call.get("args"))
}

// toolMessageIn returns the fields of the ToolMessage that a recorded result is, or has as its output.
func toolMessageIn(result gjson.Result) (object, bool) {
	if !result.IsObject() || !strings.Contains(result.Raw, `"tool_call_id"`) {
		return nil, false
	}
	if output := result.Get("output"); output.IsObject() {
		result = output
	}
	message := messageFields(appendMembers(nil, result))
	return message, message.has("tool_call_id")
}

// resultOfToolMessage returns the tools/call result that LangChain's MCP adapters made a
// message of. Its status is "success" by default, also for an error that was handled as text.
func resultOfToolMessage(message object) (gjson.Result, Outcome) {
	artifact := message.get("artifact")
	structured := artifact.Get("structured_content") // in Python
	if artifact.IsArray() {
		structured = artifact.Get(`#(type=="mcp_structured_content").data`)
	}
	failed := message.text("status") == "error"
	result := toolResult(message.get("content"), structured, failed)
	switch {
	case failed:
		return result, Failed
	case structured.Type != gjson.Null:
		return result, Succeeded
	}
	return result, Unrecorded
}

// maxRunDepth bounds the nesting of child runs, since each level reads those below it.
const maxRunDepth = 64

// readLangSmithRun reads a run, which is LangSmith's word for a span, and those nested in it.
func (f *file) readLangSmithRun(run object, depth int) {
	f.recognised = true
	if depth > maxRunDepth {
		f.unreadable(f.line, errors.New("its runs are nested too deep"))
		return
	}
	if run.text("run_type") == "tool" {
		f.hold(readToolRun(run))
	}
	for _, child := range run.get("child_runs").Array() {
		f.readLangSmithRun(appendMembers(nil, child), depth+1)
	}
}

func readToolRun(run object) *Call {
	c := &Call{
		Tool:      run.text("name"),
		Arguments: objectIn(run.get("inputs")),
		Trace:     run.text("trace_id"),
		Span:      run.text("id"),
		Parent:    run.text("parent_run_id"),
		Start:     nanoseconds(run.get("start_time")),
		End:       nanoseconds(run.get("end_time")),
		vantages:  framework,
	}
	c.Run = cmp.Or(c.Trace, c.Parent, c.Span)
	outputs := run.get("outputs")
	switch failure := run.text("error"); {
	case failure != "":
		c.fail("", failure)
	case outputs.Get("output").Exists():
		c.answerFromFramework(outputs.Get("output"), Succeeded)
	case c.Arguments == "{}" && !outputs.Get("*").Exists():
		c.Arguments = "" // LangSmith was told to hide inputs and outputs
	case outputs.IsObject():
		c.answerFromFramework(outputs, Succeeded)
	}
	return c
}
