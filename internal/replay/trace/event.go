package trace

import (
	"cmp"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// Claude Code cuts each value of an event's input at 512 characters, and the whole near 4,000.
const (
	eventValueCut = 512
	eventInputCut = 3800
)

// isToolResultEvent reports whether a log record is Claude Code's tool_result event.
func isToolResultEvent(record, attributes object) bool {
	body := anyValue(jsonv.NewCursor(record.written("body")), 0)
	name := cmp.Or(attributes.text("event.name"), record.text("eventName"), textIn(body))
	return strings.TrimPrefix(name, "claude_code.") == "tool_result"
}

func readToolResultEvent(record, attributes object) *Call {
	details := embeddedJSON(attributes.get("tool_parameters"))
	c := &Call{
		Tool:     cmp.Or(details.Get("mcp_tool_name").Str, attributes.text("mcp_tool_name", "tool_name")),
		Server:   cmp.Or(details.Get("mcp_server_name").Str, attributes.text("mcp_server_name")),
		Outcome:  Succeeded,
		Run:      attributes.text("prompt.id", "session.id"),
		Trace:    record.text("traceId", "trace_id"),
		Start:    record.get("timeUnixNano", "time_unix_nano").Int(),
		modelID:  attributes.text("tool_use_id"),
		vantages: framework,
	}
	switch {
	case c.Tool == "mcp_tool": // an MCP tool whose name was kept back
		c.Tool = ""
	case c.Server == "" && !strings.HasPrefix(c.Tool, "mcp__"):
		c.Server = builtIn
	}
	if input := embeddedJSON(attributes.get("tool_input")); input.IsObject() && len(input.Raw) < eventInputCut {
		c.Arguments = input.Raw
		c.Clip = eventValueCut
	}
	if success := attributes.get("success"); success.Exists() && !success.Bool() {
		c.fail(attributes.text("error_type"), attributes.text("error"))
	}
	return c
}
