package trace

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

var (
	// codexTiming matches what Codex puts before a result.
	codexTiming = text.LazyRegexp(`^Wall time: [\d.]+ seconds\s+Output:\s*`)
	// pythonBlocks matches the start of content blocks as Python prints them: as dicts, or as objects.
	pythonBlocks = text.LazyRegexp(
		`^\[?\{'type': '(?:input_)?(?:text|image|audio|file|resource\w*)',`,
		`^\[?(?:\w+\()?type='\w+',? \w+=`,
	)
)

// unwrap takes off what a client has put around a result. isCertain is false if
// something is there, and what the server sent cannot be told from it.
func unwrap(recorded gjson.Result) (result gjson.Result, isCertain bool) {
	opening := recorded.Str
	if recorded.IsArray() {
		opening = recorded.Get("0.text").Str
	}
	switch {
	case strings.HasPrefix(opening, "Wall time:"):
		return withoutTiming(recorded, opening)
	case strings.Contains(recorded.Str[:min(len(recorded.Str), 40)], "'") && pythonBlocks().MatchString(recorded.Str):
		converted := pythonToJSON(recorded.Str)
		if !strings.HasPrefix(converted, "[") {
			converted = "[" + converted + "]"
		}
		blocks := gjson.Parse(converted)
		return blocks, jsonv.Valid(converted) && blocks.Get("0").Exists() && isContentList(blocks)
	}
	return recorded, true
}

func withoutTiming(recorded gjson.Result, opening string) (result gjson.Result, isCertain bool) {
	timing := codexTiming().FindString(opening)
	rest := opening[len(timing):]
	if recorded.IsArray() {
		var blocks []string
		for _, block := range recorded.Array()[1:] {
			blocks = append(blocks, block.Raw)
		}
		return gjson.Parse("[" + strings.Join(blocks, ",") + "]"), timing != "" && rest == ""
	}
	if blocks := gjson.Parse(rest); jsonv.Valid(rest) && blocks.Get("0").Exists() && isContentList(blocks) {
		return blocks, timing != ""
	}
	return gjson.ParseBytes(gjson.AppendJSONString(nil, rest)), timing != ""
}

var pythonConstants = strings.NewReplacer("None", "null", "True", "true", "False", "false")

// pythonToJSON respells the repr of dicts, lists and scalars. Of anything else it returns text that is not JSON.
func pythonToJSON(repr string) string {
	var out []byte
	for {
		start := strings.IndexAny(repr, `'"`)
		if start < 0 {
			return string(out) + pythonConstants.Replace(repr)
		}
		out = append(out, pythonConstants.Replace(repr[:start])...)
		quote := repr[start]
		repr = repr[start+1:]
		var s strings.Builder
		for !strings.HasPrefix(repr, string(quote)) {
			// Go's escapes take in those that repr writes, and \xe9 is a character in both.
			char, _, rest, err := strconv.UnquoteChar(repr, quote)
			if err != nil {
				return ""
			}
			s.WriteRune(char)
			repr = rest
		}
		out = gjson.AppendJSONString(out, s.String())
		repr = repr[1:]
	}
}

// giveUpResult leaves a call without an outcome, unless that is a failure already: its result could not be unwrapped.
func (c *Call) giveUpResult() { c.Opaque = c.Outcome != Failed }
