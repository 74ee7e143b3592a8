package report

import (
	"bytes"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// Projects commit their pages, so a change to this golden file needs a new format in pageNotice.
func TestContractPage(t *testing.T) {
	const list = `{
	"instructions": "Use \u0060\u0060\u0060\u0060\n\u0060\u0060\u0060\n# care <script>",
	"prompts": [{"name": "sum", "arguments": [{"name": "tag", "required": true}]}],
	"tools": [
		7,
		{"name": "\u0060\u0060\u0060\n# x", "description": "a\u200bb\u001b[2J\r\n\n@all", "inputSchema": {"type": "text"}},
		{"name": "find", "title": "Find", "_meta": {"tier": 2},
		 "annotations": {"readOnlyHint": true, "openWorldHint": false, "title": "Finder"},
		 "inputSchema": {"type": "object", "additionalProperties": false, "required": ["query"],
			"if": {"required": ["tree"]}, "then": {"required": ["limit"]},
			"properties": {
				"query": {"type": "string", "maxLength": 80, "description": "What to\n  look for."},
				"limit": {"anyOf": [{"type": "integer", "maximum": 50}, {"type": "null"}], "default": null},
				"sort": {"enum": ["new", "old"]},
				"a b": true,
				"labels": {"type": "object", "additionalProperties": {"type": "string"}},
				"tree": {"$ref": "#/$defs/Tree"}},
			"$defs": {"Tree": {"type": "object", "required": ["id"], "properties": {
				"id": {"type": "string", "format": "uuid"},
				"children": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}}}},
		 "outputSchema": {"type": "object", "required": ["total"], "properties": {"total": {"type": "integer"}}}}
	]}`
	snapshot := testenv.Must(contract.Parse([]byte(list)))
	golden(t, "pinned.md", string(ContractPage("notes", "1.0.0", snapshot)))
}

func TestPageLeavesOutIconData(t *testing.T) {
	withIcon := func(data string) *contract.Snapshot {
		const list = `[{"name": "a", "inputSchema": {}, "icons": [{"src": "data:image/png;base64,DATA"}]}]`
		return testenv.Must(contract.Parse([]byte(strings.Replace(list, "DATA", data, 1))))
	}
	snapshot := withIcon(strings.Repeat("iVBO", 500))
	page := ContractPage("notes", "1.0.0", snapshot)
	if bytes.Contains(page, []byte("iVBO")) || !bytes.Contains(page, []byte("image/png;base64,(2000 characters")) {
		t.Errorf("got %s", page)
	}
	for _, stored := range [][]byte{page, contractPage("notes", "1.0.0", snapshot, pageWithIconData)} {
		if !IsContractPage(stored, "notes", "1.0.0", snapshot) {
			t.Errorf("a current page is refused: %.200s", stored)
		}
		if IsContractPage(stored, "notes", "1.0.0", withIcon(strings.Repeat("iVBP", 500))) {
			t.Errorf("a page with another icon passes: %.200s", stored)
		}
	}
}
