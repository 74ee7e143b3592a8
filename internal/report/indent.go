package report

import (
	"strings"

	"github.com/tidwall/gjson"
)

// indentTo lays out compact JSON as json.Indent does, but leaves on one line each object that
// is nested more than maxDepth deep. So a finding is one line of a report, which grep can pick out.
func indentTo(maxDepth int, compact []byte) []byte {
	return append(appendIndented(nil, gjson.ParseBytes(compact), 0, maxDepth), '\n')
}

func appendIndented(out []byte, value gjson.Result, depth, maxDepth int) []byte {
	raw := strings.TrimSpace(value.Raw)
	isEmpty := raw == "{}" || raw == "[]"
	if value.Type != gjson.JSON || isEmpty || value.IsObject() && depth >= maxDepth {
		return append(out, raw...)
	}
	indent := "\n" + strings.Repeat("  ", depth)
	separator := raw[:1] // the opening bracket, and then commas
	for key, part := range value.ForEach {
		out = append(out, separator+indent+"  "...)
		if value.IsObject() {
			out = append(out, key.Raw+": "...)
		}
		out = appendIndented(out, part, depth+1, maxDepth)
		separator = ","
	}
	return append(out, indent+raw[len(raw)-1:]...)
}
