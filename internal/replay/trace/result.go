package trace

import (
	"cmp"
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
	parts := c.resultParts()
	wording := parts.text
	if parts.isObject && !parts.hasBlocks {
		wording = c.Result
	}
	said := fault.Disguised(wording, nil)
	if said == "" && parts.structured != wording {
		said = fault.Disguised(parts.structured, nil)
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
	content := v.Raw
	if v.IsObject() {
		content = v.Get("content").Raw
	}
	if texts, ok := appendBlockTexts(nil, content); ok {
		return strings.Join(texts, "\n")
	}
	return v.String()
}

// appendBlockTexts adds the text of each block, if content is a list of MCP content blocks, or is empty.
func appendBlockTexts(texts []string, content string) (_ []string, isList bool) {
	c := jsonv.NewCursor(content)
	if !c.Enter('[') {
		return nil, false
	}
	for c.More() {
		var room [4]member
		block := appendNextMembers(room[:0], c)
		if len(texts) == 0 && !isBlockType(block.text("type")) {
			return nil, false
		}
		texts = append(texts, block.text("text"))
	}
	return texts, true
}

// isContentList reports whether v is a list of MCP content blocks, or is empty.
func isContentList(v gjson.Result) bool {
	c := jsonv.NewCursor(v.Raw)
	return c.Enter('[') && (!c.More() || isBlockType(appendNextMembers(nil, c).text("type")))
}

func isBlockType(name string) bool {
	switch name {
	case "text", "input_text", "output_text", "image", "audio", "resource", "resource_link":
		return true
	}
	return false
}

// resultParts is a recorded result, taken apart.
type resultParts struct {
	isObject bool
	isResult bool   // it has a member that marks the result of a tools/call, or comes from a connection
	meta     string // the JSON of its _meta
	// structured is the JSON of its structured content. Some frameworks record that
	// alone, so it is the whole of an object that has no sign of being a result.
	structured string
	// content is the JSON of an object's member of that name, or of any other result.
	content   string
	hasBlocks bool // content is a list of blocks
	// text is the text in content. If that has several blocks, jsonBlock is the first that holds an object or a list.
	text, jsonBlock string
}

// resultParts takes c's result apart, unless the Reader has done so.
func (c *Call) resultParts() resultParts {
	if c.parts != (resultParts{}) {
		return c.parts
	}
	parts := resultParts{content: c.Result}
	if jsonv.NewCursor(c.Result).Peek() == '{' {
		parts = c.resultMembers()
	}
	var room [4]string
	texts, hasBlocks := appendBlockTexts(room[:0], parts.content)
	if !hasBlocks {
		texts = append(room[:0], textOf(gjson.Parse(parts.content)))
	}
	parts.hasBlocks = hasBlocks
	parts.text = strings.Join(texts, "\n")
	if len(texts) > 1 {
		parts.jsonBlock = firstJSON(texts)
	}
	if parts.isObject && !parts.isResult && !hasBlocks {
		parts.structured = c.Result
	}
	return parts
}

func firstJSON(texts []string) string {
	for _, text := range texts {
		if isJSONContainer(strings.TrimSpace(text)) {
			return text
		}
	}
	return ""
}

// resultMembers returns the parts that the members of a result give, which is an object.
func (c *Call) resultMembers() resultParts {
	parts := resultParts{isObject: true, isResult: c.Source == Connection}
	for key, value := range jsonv.Members(c.Result) {
		switch key {
		case "structuredContent", "structured_content":
			// Python's serializers write an absent member as null.
			if value != "null" || c.Source == Connection {
				parts.structured = cmp.Or(parts.structured, value)
			}
			parts.isResult = true
		case "content":
			parts.content = cmp.Or(parts.content, value)
		case "_meta":
			parts.meta = cmp.Or(parts.meta, value)
		case "tool_call_id", "isError", "raw_output": // the last is LlamaIndex's
			parts.isResult = true
		}
	}
	return parts
}

// Output returns the JSON that a call gave back, or "" if it gave none. It is
// structured if an output schema speaks of it, and not if it was found in text.
func (c *Call) Output() (value string, structured bool) {
	if c.Outcome != Succeeded || c.MadeUp() {
		return "", false
	}
	parts := c.resultParts()
	if parts.structured != "" {
		return parts.structured, true
	}
	if text := strings.TrimSpace(parts.text); isJSONContainer(text) {
		return text, false
	}
	return "", false
}

// Text returns the text that a call gave back, and if that came in several blocks, the first that is JSON.
func (c *Call) Text() (whole, jsonBlock string) {
	parts := c.resultParts()
	if parts.isObject && !parts.hasBlocks && !strings.HasPrefix(parts.content, `"`) {
		return "", ""
	}
	return parts.text, parts.jsonBlock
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
	meta := c.resultParts().meta
	return meta != "" && gjson.Get(meta, MadeUpKey).Bool()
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
