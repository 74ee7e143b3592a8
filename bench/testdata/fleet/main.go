// Command fleet serves many MCP servers on loopback until its input ends, and prints where.
// Its argument is a JSON file with each one's tools. Server number N is at the path /N.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var lists [][]*mcp.Tool
	if err := json.Unmarshal(data, &lists); err != nil {
		log.Fatal(err)
	}
	paths := http.NewServeMux()
	for i, tools := range lists {
		server := mcp.NewServer(&mcp.Implementation{Name: fmt.Sprint("server", i), Version: "1.0.0"}, nil)
		for _, tool := range tools {
			server.AddTool(tool, nil)
		}
		same := func(*http.Request) *mcp.Server { return server }
		paths.Handle(fmt.Sprint("/", i), mcp.NewStreamableHTTPHandler(same, &mcp.StreamableHTTPOptions{Stateless: true}))
	}
	fmt.Println(httptest.NewServer(paths).URL)
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		log.Fatal(err)
	}
}
