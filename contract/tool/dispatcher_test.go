package tool

import (
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
)

func TestLooksLikeDispatcher(t *testing.T) {
	const text, anyObject = `{"type":"string"}`, `{"type":"object"}`
	for _, c := range []struct {
		name, properties string
		want             bool
	}{
		{"execute_tool", `"name":` + text + `,"arguments":` + anyObject, true},
		{"run", `"toolName":` + text + `,"params":` + text, true},
		{"storage", `"command":` + text + `,"parameters":` + anyObject, true},
		{"run", `"name":{"type":"string","description":"The tool to run."},"input":{}`, true},
		{"run_workflow", `"workflow_id":` + text + `,"inputs":` + anyObject, false},
		{"shell", `"command":` + text + `,"args":{"type":"array"}`, false},
		{"execute_tool", `"name":{"type":"string","enum":["a"]},"arguments":` + anyObject, false},
		{"execute_tool", `"name":` + text + `,"arguments":{"properties":{"id":{}}}`, false},
	} {
		list, err := contract.Parse([]byte(`[{"name":"` + c.name + `","inputSchema":{"properties":{` + c.properties + `}}}]`))
		if err != nil {
			t.Fatal(err)
		}
		if got := New(list.Tools[0]).LooksLikeDispatcher(); got != c.want {
			t.Errorf("%s with %s: got %t", c.name, c.properties, got)
		}
	}
}
