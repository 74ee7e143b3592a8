package tool

import (
	"strings"
	"testing"
)

func names(operations []Operation) string {
	var all []string
	for _, o := range operations {
		all = append(all, o.Name())
	}
	return strings.Join(all, " ")
}

func withInput(t *testing.T, input string) *Tool {
	t.Helper()
	return New(parse(t, `[{"name": "t", "inputSchema": `+input+`}]`).Tools[0])
}

func TestOperations(t *testing.T) {
	for _, c := range []struct{ name, input, likely, possible string }{
		{"no enum", `{"properties": {"q": {}}}`, "t", "t"},
		{"no schema", `null`, "t", "t"},
		{"usual name", `{"properties": {"Operation": {"enum": ["a", "b"]}}}`, "t.a t.b", "t.a t.b"},
		{"optional enum", `{"properties": {"sort": {"enum": ["a", "b"]}}}`, "t", "t"},
		{"required nouns", `{"properties": {"mode": {"enum": ["a", "b"]}}, "required": ["mode"]}`, "t", "t.a t.b"},
		{
			"required verbs", `{"properties": {"mode": {"enum": ["list", "drop"]}}, "required": ["mode"]}`,
			"t.drop t.list", "t.drop t.list",
		},
		{
			"tag", `{"oneOf": [{"properties": {"k": {"const": "a"}}}, {"properties": {"k": {"const": "b"}}}]}`,
			"t.a t.b", "t.a t.b",
		},
		{
			"nested and recursive", `{"required": ["r"], "properties": {"r": {"required": ["k", "again"],
				"properties": {"k": {"const": "a"}, "again": {"$ref": "#"}}}}}`,
			"t", "t.a",
		},
	} {
		tool := withInput(t, c.input)
		if got := names(tool.Operations()); got != c.likely {
			t.Errorf("%s: operations are %s, want %s", c.name, got, c.likely)
		}
		if got := names(tool.PossibleOperations()); got != c.possible {
			t.Errorf("%s: possible operations are %s, want %s", c.name, got, c.possible)
		}
	}
}

func TestAnUnlistedValueMaySelectAnyOperation(t *testing.T) {
	drop := withInput(t, `{"properties": {"op": {"enum": ["list", "drop"]}}}`).Operations()[0]
	for _, value := range []any{"drop", "DROP", nil, []any{"list"}} {
		if !drop.SelectedBy(map[string]any{"op": value}) {
			t.Errorf("%v cannot select it", value)
		}
	}
	if drop.SelectedBy(map[string]any{"op": "list"}) || !drop.Writes() {
		t.Error("list selects drop, or drop only reads")
	}
}
