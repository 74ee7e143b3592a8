package trace

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// answerFromFramework records a result in the form that a framework gave to its model. If the
// framework has no flag for a tool's failure, flagged is Unrecorded, and the result's words decide.
func (c *Call) answerFromFramework(recorded gjson.Result, flagged Outcome) {
	result, isCertain := unwrap(embeddedJSON(recorded))
	if !isCertain {
		c.giveUpResult()
		return
	}
	if message, ok := toolMessageIn(result); ok {
		c.modelID = cmp.Or(c.modelID, message.text("tool_call_id"))
		result, flagged = resultOfToolMessage(message)
	} else if isTextBlock(result) { // the OpenAI Agents SDK drops the list around it, and isError
		result = gjson.Parse("[" + result.Raw + "]")
		flagged = Unrecorded
	}
	if c.Outcome != Failed && flagged == Unrecorded && fault.ReadsAsError(textOf(result), nil) {
		c.fail(toolError, "")
	}
	c.answer(result)
}

func isTextBlock(v gjson.Result) bool {
	return v.IsObject() && v.Get("type").Str == "text" && v.Get("text").Type == gjson.String
}

// toolResult puts a tools/call result together again. content is text or a list of
// blocks, and structured may be absent.
func toolResult(content, structured gjson.Result, isError bool) gjson.Result {
	blocks := content.Raw
	if !isContentList(content) {
		blocks = `[{"type":"text","text":` + string(gjson.AppendJSONString(nil, content.String())) + `}]`
	}
	result := `{"content":` + blocks
	if structured.Type != gjson.Null {
		result += `,"structuredContent":` + structured.Raw
	}
	if isError {
		result += `,"isError":true`
	}
	return gjson.Parse(result + "}")
}

// readAgentsSpan reads a span as the OpenAI Agents SDK exports it.
func (f *file) readAgentsSpan(span object) {
	f.recognised = true
	data := appendMembers(nil, span.get("span_data"))
	if data.text("type") != "function" {
		return
	}
	c := &Call{
		Tool:      data.text("name"),
		Server:    embeddedJSON(data.get("mcp_data")).Get("server").Str,
		Arguments: objectIn(data.get("input")),
		Run:       span.text("trace_id"),
		Trace:     span.text("trace_id"),
		Span:      span.text("id"),
		Parent:    span.text("parent_id"),
		Start:     nanoseconds(span.get("started_at")),
		End:       nanoseconds(span.get("ended_at")),
		vantages:  framework,
	}
	if failure := span.get("error"); failure.IsObject() {
		c.fail("", cmp.Or(failure.Get("data.error").Str, failure.Get("message").Str))
	}
	c.answerFromFramework(data.get("output"), Unrecorded)
	f.hold(c)
}

// nanoseconds reads a time in milliseconds since 1970, or as JavaScript or Python
// writes a date. One with no zone is in UTC. Anything else gives 0.
func nanoseconds(v gjson.Result) int64 {
	if v.Type == gjson.Number {
		return v.Int() * int64(time.Millisecond)
	}
	written := strings.Replace(v.Str, " ", "T", 1)
	for _, zone := range []string{"", "Z"} {
		if t, err := time.Parse(time.RFC3339Nano, written+zone); err == nil {
			return t.UnixNano()
		}
	}
	return 0
}
