package tool_test

import (
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

func TestWhatADispatcherRuns(t *testing.T) {
	const (
		text    = `{"type":"string"}`
		object  = `{"type":"object"}`
		usual   = `"name":` + text + `,"arguments":` + object
		inDoubt = ""
	)
	for _, c := range []struct{ properties, arguments, want string }{
		{usual, `{"name":"a","arguments":{"n":1}}`, `a {"n":1}`},
		{usual, `{"name":"a"}`, `a {}`},
		{usual, `{"name":"a","arguments":"{\"n\":1}"}`, `a {"n":1}`},
		{usual, `{"name":"a","arguments":"n=1"}`, `a "n=1"`},
		{usual, `{"name":7}`, inDoubt},
		{usual, `{"name":"run","arguments":{"name":"a"}}`, inDoubt},
		{`"session_id":` + text + `,"tool_slug":` + text + `,"params":{}`, `{"session_id":"s","tool_slug":"a"}`, `a {}`},
		{`"which":` + text + `,"payload":` + object, `{"which":"a","payload":{"n":1}}`, `a {"n":1}`},
		{usual + `,"options":` + object, `{"name":"a","options":{"n":1}}`, `a {}`},
		{usual + `,"id":` + text, `{"name":"a","id":"b"}`, inDoubt},
		{`"name":` + text + `,"body":` + object + `,"query":` + object, `{"name":"a"}`, inDoubt},
		{`"calls":{"type":"array"}`, `{"calls":[{"name":"a"}]}`, inDoubt},
	} {
		entry, _ := jsonv.DecodeString(`{"name":"run","inputSchema":{"properties":{` + c.properties + `}}}`)
		dispatchers := tool.DispatchersOf(tool.Index(&contract.Snapshot{Tools: []contract.Item{
			{Name: "a", Value: map[string]any{"name": "a", contract.DispatcherKey: "run"}},
			{Name: "run", Value: entry},
		}})...)
		arguments, _ := jsonv.DecodeString(c.arguments)
		if inner, err := dispatchers.Open("a", arguments); inner != nil || err != nil {
			t.Errorf("a is no dispatcher, and gave %v, %v", inner, err)
		}
		got := inDoubt
		if inner, err := dispatchers.Open("run", arguments); err == nil {
			got = inner.Name + " " + jsonv.Compact(inner.Arguments)
		}
		if got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.properties, c.arguments, got, c.want)
		}
	}
}
