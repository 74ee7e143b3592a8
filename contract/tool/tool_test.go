package tool

import (
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
)

func parse(t *testing.T, list string) *contract.Snapshot {
	t.Helper()
	s, err := contract.Parse([]byte(list))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestReadsAnEntry(t *testing.T) {
	search := New(parse(t, `[{"name": "search", "description": "Finds.", "execution": {"taskSupport": "required"},
		"inputSchema": {"required": ["q"]},
		"annotations": {"readOnlyHint": true, "openWorldHint": false, "idempotentHint": "true"}}]`).Tools[0])
	if search.Description() != "Finds." || !search.TaskOnly() {
		t.Errorf("got %q, %v", search.Description(), search.TaskOnly())
	}
	if search.Schema(Input).Root.Required[0] != "q" || search.Schema(Output) != nil {
		t.Errorf("got %v and %v", search.Schema(Input), search.Schema(Output))
	}
	for _, hint := range Hints() {
		if search.Claims(hint) != (hint == ReadOnly) || search.Denies(hint) != (hint == OpenWorld) {
			t.Errorf("%s: claims %v, denies %v", hint, search.Claims(hint), search.Denies(hint))
		}
	}
}

func TestMissingAndFaultyToolsAreEmpty(t *testing.T) {
	for _, empty := range []*Tool{nil, New(contract.Item{}), New(contract.Item{Value: "text"})} {
		hasSchema := empty.Raw(Input) != nil || empty.Schema(Input) != nil || empty.Schema(Output) != nil
		if hasSchema || empty.Claims(Destructive) || empty.Denies(ReadOnly) || empty.TaskOnly() {
			t.Errorf("%v is not empty", empty)
		}
	}
}

func TestIndexSharesEqualSchemas(t *testing.T) {
	indexes := Index(
		parse(t, `[{"name": "a", "inputSchema": {"maximum": 1}}, {"name": "b", "inputSchema": {}}, null]`),
		parse(t, `[{"name": "a", "inputSchema": {"maximum": 1.0}}, {"name": "b", "inputSchema": {"maximum": 2}}]`),
		nil,
	)
	same := func(name string) bool { return indexes[0][name].Schema(Input) == indexes[1][name].Schema(Input) }
	if !same("a") || same("b") {
		t.Errorf("a is shared: %v; b is shared: %v", same("a"), same("b"))
	}
	if len(indexes[0]) != 2 || len(indexes[2]) != 0 {
		t.Errorf("got %v", indexes)
	}
}
