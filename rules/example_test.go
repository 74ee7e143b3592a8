package rules_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A server's author can gate a release from go test: list the tools in memory,
// and fail the test on each of Breaking.
func ExampleCheck() {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.1.0"}, nil)
	server.AddTool(&mcp.Tool{Name: "search", Description: "Finds notes.", InputSchema: json.RawMessage(
		`{"type": "object", "properties": {"limit": {"type": "integer", "maximum": 50, "description": "Most results."}}}`)}, nil)

	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, far, nil); err != nil {
		log.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, near, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	var tools []*mcp.Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			log.Fatal(err)
		}
		tools = append(tools, tool)
	}
	data, _ := json.Marshal(tools)
	live, err := contract.Parse(data)
	if err != nil {
		log.Fatal(err)
	}

	pinned, _, err := contract.Store{Dir: "testdata/contracts"}.Load("notes", "")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range rules.Check(pinned, live, rules.Policy{}).Breaking() {
		call, _ := json.Marshal(f.Witness)
		fmt.Printf("%s: %s\n%s\n", f.Tool, f.Message, call) // in a test: t.Errorf
	}
	// Output:
	// search: limit: maximum 100 → 50
	// {"arguments":{"limit":51}}
}

func ExampleLint() {
	list, err := contract.Parse([]byte(`[{"name": "ping", "inputSchema": {"type": "object", "properties": {}}}]`))
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range rules.Lint(list, rules.Policy{}) {
		fmt.Println(f.Severity, f.Tool, f.Message)
	}
	// Output: warning ping has no description
}
