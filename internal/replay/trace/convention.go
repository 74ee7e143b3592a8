package trace

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// executeTool is the GenAI conventions' name for a tool call.
const executeTool = "execute_tool"

// A toolSpan is what each convention says of a call under names of its own.
type toolSpan struct {
	tool, modelID     string
	arguments, result gjson.Result
	// lone is set if arguments is the value of the only argument, whose name was dropped.
	lone bool
	// inSession is set if the span is of an MCP call, and its trace may be that of the whole connection.
	inSession bool
}

// readToolSpan returns the call that a span describes, if it describes one.
func readToolSpan(span, attributes object) (toolSpan, bool) {
	method := attributes.text("mcp.method.name")
	isGenAI := method == callMethod || method == "" && attributes.text("gen_ai.operation.name") == executeTool
	switch {
	case isGenAI && attributes.has("gen_ai.tool.call.arguments"):
		return readGenAISpan(span, attributes), true
	case attributes.text("traceloop.span.kind") == "tool":
		return readOpenLLMetrySpan(attributes), true
	case isGenAI, span.text("name") == "running tool": // Pydantic AI's older name
		described := readGenAISpan(span, attributes)
		return described, described.tool != "(merged tools)" // Google ADK's summary of parallel calls
	case strings.EqualFold(attributes.text("openinference.span.kind"), "TOOL"):
		return readOpenInferenceSpan(span, attributes), true
	case attributes.has("ai.toolCall.name"): // Vercel's AI SDK
		return toolSpan{
			tool:      attributes.text("ai.toolCall.name"),
			modelID:   attributes.text("ai.toolCall.id"),
			arguments: attributes.get("ai.toolCall.args", "ai.toolCall.input"),
			result:    attributes.get("ai.toolCall.result", "ai.toolCall.output"),
		}, true
	}
	return toolSpan{}, false
}

// readGenAISpan reads OpenTelemetry's own attributes, and those that Pydantic AI and Google ADK have in their place.
func readGenAISpan(span, attributes object) toolSpan {
	described := toolSpan{
		tool:      cmp.Or(attributes.text("gen_ai.tool.name", "mcp.tool.name"), toolInSpanName(span)),
		modelID:   attributes.text("gen_ai.tool.call.id"),
		arguments: attributes.get("gen_ai.tool.call.arguments", "tool_arguments"),
		result:    attributes.get("gen_ai.tool.call.result", "tool_response"),
	}
	if described.arguments.Exists() {
		return described
	}
	arguments := attributes.get("gcp.vertex.agent.tool_call_args")
	result := attributes.get("gcp.vertex.agent.tool_response")
	// ADK writes {} for both when it captures no content.
	if arguments.Exists() && (arguments.Str != "{}" || result.Exists() && result.Str != "{}") {
		described.arguments = arguments
		described.result = result
	}
	return described
}

// toolInSpanName reads a name such as "tools/call search".
func toolInSpanName(span object) string {
	operation, tool, _ := strings.Cut(span.text("name"), " ")
	if operation != callMethod && operation != executeTool {
		return ""
	}
	return tool
}

func readOpenInferenceSpan(span, attributes object) toolSpan {
	described := toolSpan{
		tool:      cmp.Or(attributes.text("tool.name"), span.text("name")),
		modelID:   attributes.text("tool.id", "tool_call.id"),
		arguments: attributes.get("input.value"),
		result:    attributes.get("output.value"),
	}
	// The LangChain instrumentation, which always adds metadata, writes {"path": "/a"} as /a.
	input := described.arguments
	fromLangChain := attributes.has("metadata") || strings.Contains(described.result.Str, `"tool_call_id"`)
	isWithheld := input.Str == "__REDACTED__"
	described.lone = fromLangChain && input.Type == gjson.String && !strings.HasPrefix(input.Str, "{") && !isWithheld
	return described
}

// readOpenLLMetrySpan reads a span of its instrumentation of MCP, of LangChain, or of a plain function.
func readOpenLLMetrySpan(attributes object) toolSpan {
	input := embeddedJSON(attributes.get("traceloop.entity.input"))
	output := embeddedJSON(attributes.get("traceloop.entity.output"))
	described := toolSpan{
		tool:      attributes.text("traceloop.entity.name", "gen_ai.tool.name"),
		arguments: input,
		result:    output,
	}
	switch {
	case input.Get("tool_name").Exists():
		described.inSession = true
		described.arguments = gjson.Parse(cmp.Or(input.Get("arguments").Raw, "{}"))
		if said := output.Get("result"); said.Type == gjson.String {
			described.result = toolResult(said, gjson.Result{}, output.Get("is_error").Bool())
		}
	case input.Get("input_str").Exists():
		described.arguments = input.Get("inputs")
		if !described.arguments.IsObject() {
			described.arguments = input.Get("input_str")
		}
		described.result = output.Get("output")
	}
	return described
}
