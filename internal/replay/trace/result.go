package trace

import (
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// answer records a result, which may itself say that the call failed.
func (c *Call) answer(result gjson.Result) {
	c.Result = result.Raw
	if c.Outcome != Failed {
		c.Outcome = Succeeded
		if isErrorResult(result) {
			c.fail(toolError, "")
		}
	}
	if c.Outcome != Failed {
		return
	}
	if said := textOf(result); !strings.Contains(c.Error, said) {
		c.Error = strings.TrimSpace(c.Error + " " + said)
	}
}

// uncoverError fails a call whose result is an error in disguise. The result stays as it was recorded.
func (c *Call) uncoverError() {
	if c.Outcome != Succeeded || c.Result == "" {
		return
	}
	result := gjson.Parse(c.Result)
	said := fault.Disguised(textOf(result), nil)
	if said == "" && result.IsObject() && strings.Contains(c.Result, `"structured`) {
		said = fault.Disguised(c.structuredContent(result), nil)
	}
	if said != "" {
		c.fail(toolError, said[:min(len(said), maxError)])
	}
}

func isErrorResult(result gjson.Result) bool {
	// The search spares most results a parse.
	return result.IsObject() && strings.Contains(result.Raw, `"isError"`) && result.Get("isError").Type == gjson.True
}

// textOf returns the text in a result, a list of content blocks or a string.
func textOf(v gjson.Result) string {
	blocks := v
	if v.IsObject() {
		blocks = v.Get("content")
	}
	if !isContentList(blocks) {
		return v.String()
	}
	var parts []string
	for _, block := range blocks.ForEach {
		parts = append(parts, block.Get("text").Str)
	}
	return strings.Join(parts, "\n")
}

// isContentList reports whether v is a list of MCP content blocks, or is empty.
func isContentList(v gjson.Result) bool {
	if !v.IsArray() {
		return false
	}
	first := v.Get("0")
	switch first.Get("type").Str {
	case "text", "input_text", "output_text", "image", "audio", "resource", "resource_link":
		return true
	}
	return !first.Exists()
}

// Output returns the JSON that a call gave back, or "" if it gave none. It is
// structured if an output schema speaks of it, and not if it was found in text.
func (c *Call) Output() (value string, structured bool) {
	result := gjson.Parse(c.Result)
	if c.Outcome != Succeeded || !result.Exists() || c.MadeUp() {
		return "", false
	}
	if result.IsObject() {
		if value := c.structuredContent(result); value != "" {
			return value, true
		}
		result = result.Get("content")
	}
	if text := strings.TrimSpace(textOf(result)); isJSONContainer(text) {
		return text, false
	}
	return "", false
}

// structuredContent returns that of a tools/call result, or "" if it has none. Some
// frameworks record that alone, so an object with no sign of being a result is returned whole.
func (c *Call) structuredContent(recorded gjson.Result) string {
	isResult := c.Source == Connection
	for key, member := range recorded.ForEach {
		switch key.Str {
		case "structuredContent", "structured_content":
			// Python's serializers write an absent member as null.
			if member.Type != gjson.Null || c.Source == Connection {
				return member.Raw
			}
			isResult = true
		case "content":
			isResult = isResult || isContentList(member)
		case "tool_call_id", "isError", "raw_output": // the last is LlamaIndex's
			isResult = true
		}
	}
	if isResult {
		return ""
	}
	return recorded.Raw
}

// Text returns the text that a call gave back, and that of its first block alone.
func (c *Call) Text() (whole, firstBlock string) {
	result := gjson.Parse(c.Result)
	if result.IsObject() {
		result = result.Get("content")
		if result.Type != gjson.String && !isContentList(result) {
			return "", ""
		}
	}
	whole = textOf(result)
	if isContentList(result) {
		return whole, result.Get("0.text").Str
	}
	return whole, whole
}

// IsCutJSON reports whether text begins as JSON does, and a recorder seems to have cut it short.
func IsCutJSON(text string) bool {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[{") && !strings.HasPrefix(text, `["`) {
		return false
	}
	return strings.Count(text, "{")+strings.Count(text, "[") != strings.Count(text, "}")+strings.Count(text, "]")
}

// MadeUpKey is the member of a result's _meta that marks it as invented by mcpdrift serve.
const MadeUpKey = "mcpdrift/madeUp"

// MadeUp reports whether c's result was invented, and so says nothing of the real server.
func (c *Call) MadeUp() bool {
	return strings.Contains(c.Result, "madeUp") && gjson.Get(c.Result, "_meta."+MadeUpKey).Bool()
}

// ToolResult returns what was recorded of c's result as that of a tools/call, or nil if nothing was.
// It is whole if the record kept the result itself, and not only its text or its value.
func (c *Call) ToolResult() (result map[string]any, whole bool) {
	if c.Result == "" {
		return nil, false
	}
	decoded, _ := jsonv.Decode([]byte(c.Result))
	result, isObject := decoded.(map[string]any)
	if isObject && c.Source == Connection {
		return result, true
	}
	recorded := gjson.Parse(c.Result)
	if isObject && isContentList(recorded.Get("content")) {
		return fromFramework(result, c.Outcome == Failed), true
	}
	content := []any{map[string]any{"type": "text", "text": textOf(recorded)}}
	return map[string]any{"content": content, "isError": c.Outcome == Failed}, false
}

// fromFramework undoes what Python's serializers do to a result: they write absent
// members as null, and may spell names with underscores.
func fromFramework(recorded map[string]any, failed bool) map[string]any {
	isNull := func(_ string, member any) bool { return member == nil }
	for _, block := range jsonv.At[[]any](recorded, "content") {
		maps.DeleteFunc(jsonv.At[map[string]any](block), isNull)
	}
	result := map[string]any{"content": recorded["content"], "isError": failed}
	for _, key := range []string{"structured_content", "structuredContent"} {
		if recorded[key] != nil {
			result["structuredContent"] = recorded[key]
		}
	}
	return result
}
