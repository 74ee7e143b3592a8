package replay

import (
	"testing"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

func TestWhoseCall(t *testing.T) {
	lists := tool.Index(parse(t, "1", `[
		{"name":"search","inputSchema":{}},
		{"name":"files.read","inputSchema":{}},
		{"name":"notes_list","inputSchema":{}}]`).Snapshot)
	namesWith := func(settings config.Replay) names { return newNames(setup{name: "notes", config: settings}, lists) }
	plain := namesWith(config.Replay{Tools: map[string]string{"lookup": "search"}})
	aliased := namesWith(config.Replay{Names: []string{"My Notes", "notes.example.com"}})
	for _, c := range []struct {
		names names
		call  trace.Call
		want  string // the tool, or "" if the call is another server's
	}{
		{plain, trace.Call{Tool: "search"}, "search"},
		{plain, trace.Call{Tool: "mcp__notes__search"}, "search"},
		{plain, trace.Call{Tool: "mcp__plugin_office_notes__search"}, "search"},
		{plain, trace.Call{Tool: "mcp_notes_search"}, "search"},
		{plain, trace.Call{Tool: "notes__files_read"}, "files.read"},
		{plain, trace.Call{Tool: "notes.search"}, "search"},
		{plain, trace.Call{Tool: "notes_list"}, "notes_list"},
		{plain, trace.Call{Tool: "lookup"}, "search"},
		{plain, trace.Call{Tool: "mcp__notes__made_up", Outcome: trace.Succeeded}, "made_up"},
		{plain, trace.Call{Tool: "made_up", Outcome: trace.Failed, Error: "Unknown tool: made_up"}, "made_up"},
		{plain, trace.Call{Tool: "mcp__web__search"}, ""},
		{plain, trace.Call{Tool: "mcp__notes_v2__search"}, ""},
		{plain, trace.Call{Tool: "search", Server: "web"}, ""},
		{plain, trace.Call{Tool: "weather", Outcome: trace.Succeeded}, ""},
		{plain, trace.Call{Tool: "weather", Outcome: trace.Failed, Error: "no such city"}, ""},
		{plain, trace.Call{Tool: "search", Peer: "staging.example.com"}, "search"},
		{aliased, trace.Call{Tool: "search", Peer: "staging.example.com"}, ""},
		{aliased, trace.Call{Tool: "search", Peer: "notes.example.com"}, "search"},
		{aliased, trace.Call{Tool: "mcp__My_Notes__search"}, "search"},
	} {
		resolved := c.call
		c.names.resolve(&resolved)
		got := ""
		if c.names.owns(&resolved) {
			got = resolved.Tool
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.call, got, c.want)
		}
	}
}
