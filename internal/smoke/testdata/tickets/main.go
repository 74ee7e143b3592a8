// Tickets is a healthy MCP server on the official SDK, into which tests plant
// one defect at a time. It logs each call, so that they see what really arrived.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	defect  = flag.String("defect", "", "the defect to plant")
	logFile = flag.String("log", "", "append each call to this file")
	store   = flag.String("store", "", "keep the tickets in this file")

	mu      sync.Mutex
	tickets []ticket
	calls   = map[string]int{}
)

type object = map[string]any

type ticket struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Status  string `json:"status"`
	Created string `json:"created"`
}

type arguments struct {
	ID, Title, Status, Query, Cursor, Action string
	Limit, Page, Offset                      int
}

func has(name string) bool { return *defect == name }

func record(properties object, required ...string) object {
	return object{"type": "object", "properties": properties, "required": append([]string{}, required...)}
}

func main() {
	flag.Parse()
	for i := range 9 {
		tickets = append(tickets, ticket{
			ID:      fmt.Sprint("t", i+1),
			Title:   fmt.Sprint("a task, number ", i+1),
			Status:  []string{"open", "closed"}[i%2],
			Created: "2026-03-01T09:00:00Z",
		})
	}
	if data, err := os.ReadFile(*store); err == nil {
		tickets = nil
		check(json.Unmarshal(data, &tickets))
	}
	check(newServer().Run(context.Background(), &mcp.StdioTransport{}))
}

func newServer() *mcp.Server {
	text := object{"type": "string"}
	states := []string{"open", "closed"}
	status := object{"type": "string", "enum": states}
	limit := object{"type": "integer", "minimum": 1, "maximum": 20}
	one := record(object{
		"id":      object{"type": "string", "pattern": "^t[0-9]+$"},
		"title":   text,
		"status":  status,
		"created": object{"type": "string", "format": "date-time"},
	}, "id", "title", "status", "created")
	if has("output-drift") {
		one = record(object{"id": text, "title": text, "status": text, "created": text}, "id", "title", "status", "created")
	}
	page := record(object{"tickets": object{"type": "array", "items": one}, "next_cursor": text}, "tickets")
	filter := status
	if has("narrowed") || has("narrowed-on-paper") {
		filter = object{"type": "string", "enum": states[:1]}
	}
	if has("banner") {
		fmt.Println("Tickets is ready")
	}
	fixedList := &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	server := mcp.NewServer(&mcp.Implementation{Name: "tickets", Version: "1.0.0"}, fixedList)
	add := func(name string, reads bool, input, output object, run func(arguments) (any, error)) {
		tool := &mcp.Tool{
			Name:        name,
			Description: "Does " + name + ".",
			InputSchema: input,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: reads},
		}
		if output != nil {
			tool.OutputSchema = output
		}
		server.AddTool(tool, handle(name, run))
	}
	add("list_tickets", true, record(object{"status": filter, "query": text, "cursor": text, "limit": limit}), page, list)
	add("list_by_page", true, record(object{"page": object{"type": "integer", "default": 1}, "limit": limit}), page, list)
	add("list_by_offset", true, record(object{"offset": object{"type": "integer"}, "limit": limit}), page, list)
	if has("cut") {
		add("list_recent", true, record(object{}), nil,
			func(arguments) (any, error) { return object{"tickets": tickets[:2], "total": len(tickets)}, nil })
	}
	add("get_ticket", true, record(object{"id": text}, "id"), one, get)
	add("create_ticket", has("hint-flipped"), record(object{"title": text}, "title"), one, create)
	add("update_ticket", false, record(object{"id": text, "status": status}, "id"), one, update)
	add("delete_ticket", false, record(object{"id": text}, "id"), one, remove)
	action := object{"type": "string", "enum": []string{"stats", "reindex", "purge"}}
	add("admin", false, record(object{"action": action}, "action"), nil,
		func(arguments) (any, error) { return object{"total": len(tickets)}, nil })
	return server
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func handle(name string, run func(arguments) (any, error)) mcp.ToolHandler {
	return func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if *logFile != "" {
			f, err := os.OpenFile(*logFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
			check(err)
			fmt.Fprintf(f, "%s %s\n", name, req.Params.Arguments)
			check(f.Close())
		}
		if has("hang-" + name) {
			time.Sleep(time.Hour)
		}
		mu.Lock()
		defer mu.Unlock()
		if has("slow-" + name) {
			time.Sleep(500 * time.Millisecond)
		}
		var in arguments
		check(json.Unmarshal(req.Params.Arguments, &in))
		var out any
		err := trouble(name)
		if err == nil {
			out, err = run(in)
		}
		if *store != "" {
			data, _ := json.Marshal(tickets)
			check(os.WriteFile(*store, data, 0o644))
		}
		if err != nil {
			content := []mcp.Content{&mcp.TextContent{Text: "Error: " + err.Error()}}
			return &mcp.CallToolResult{IsError: !has("unflagged"), Content: content}, nil
		}
		data, _ := json.Marshal(out)
		result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}
		if !has("unstructured") {
			result.StructuredContent = out
		}
		return result, nil
	}
}

// trouble returns the failure of a whole tool.
func trouble(name string) error {
	calls[name]++
	switch {
	case has("exit-" + name):
		os.Exit(1)
	case has("broken-" + name):
		return errors.New("the index is corrupt")
	case has("upstream-" + name):
		return errors.New("the API returned 503 Service Unavailable")
	case has("forbidden-" + name):
		return errors.New("403 Forbidden: missing scope tickets:read")
	case has("limited-"+name) || has("busy-"+name) && calls[name] == 1:
		return errors.New("429 Too Many Requests")
	case has("unauthenticated"):
		return errors.New("401 Unauthorized")
	}
	return nil
}

func validateList(in arguments) error {
	switch {
	case in.Status != "" && in.Status != "open" && (in.Status != "closed" || has("narrowed")) && !has("enum-unchecked"):
		return errors.New("invalid status")
	case in.Limit == 20 && has("bound-refused"):
		return errors.New("limit must be under 20")
	case in.Limit > 20 && !has("size-unchecked"):
		return errors.New("limit must be 20 or less")
	case in.Cursor != "" && has("cursor-refused"):
		return errors.New("invalid cursor")
	}
	return nil
}

func list(in arguments) (any, error) {
	if err := validateList(in); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(slices.Clone(tickets), func(t ticket) bool {
		otherStatus := in.Status != "" && t.Status != in.Status && !has("filter-ignored")
		noMatch := !strings.Contains(t.Title, in.Query) && !has("query-ignored")
		return otherStatus || noMatch
	})
	if in.Limit == 0 {
		in.Limit = 6
	}
	start, _ := strconv.Atoi(strings.TrimPrefix(in.Cursor, "at-"))
	start += in.Offset + max(in.Page-1, 0)*in.Limit
	if has("page-ignored") {
		start = 0
	}
	end := min(start+in.Limit, len(found))
	out := object{"tickets": found[min(start, end):end]}
	switch {
	case len(found) == 0 && has("empty-error"):
		return nil, errors.New("no results")
	case len(found) == 0 && has("empty-null"):
		out["tickets"] = nil
	case end < len(found) && !has("no-cursor"):
		out["next_cursor"] = fmt.Sprint("at-", end)
	case has("endless"):
		out["next_cursor"] = "at-0"
	}
	return out, nil
}

func find(id string) (int, error) {
	if i := slices.IndexFunc(tickets, func(t ticket) bool { return t.ID == id }); i >= 0 {
		return i, nil
	}
	switch {
	case has("stack-trace"):
		return 0, fmt.Errorf("not found\n%s", debug.Stack())
	case has("raw-page"):
		return 0, errors.New("<html><body><h1>404 Not Found</h1></body></html>")
	case has("raw-json"):
		return 0, errors.New(`{"code":"not_found","request_id":"77"}`)
	case has("key-in-error"):
		return 0, fmt.Errorf("not found: /tickets?key=%s", os.Getenv("TICKETS_API_KEY"))
	}
	return 0, fmt.Errorf("ticket %q not found", id)
}

func get(in arguments) (any, error) {
	i, err := find(in.ID)
	if err != nil && has("invented") {
		return ticket{"t0", "", "open", "2026-03-01T09:00:00Z"}, nil
	} else if err != nil {
		return nil, err
	}
	t := tickets[i]
	switch *defect {
	case "bad-date", "output-drift":
		t.Created = "yesterday"
	case "bad-enum":
		t.Status = "OPEN"
	case "bad-id":
		t.ID = "7"
	case "key-in-result":
		t.Title = "sent with " + os.Getenv("TICKETS_API_KEY")
	case "token-in-result":
		t.Title = "use ghp_" + "R4nd0mT0k3nV4lu3" + "Zq8Xw2Lm5Pk7Jh3Gf9Ds"
	case "huge":
		t.Title = strings.Repeat("word ", 10_000)
	}
	return t, nil
}

func create(in arguments) (any, error) {
	if has("create-returns-other") {
		return tickets[0], nil
	}
	t := ticket{fmt.Sprint("t", 100+len(tickets)), in.Title, "open", "2026-03-02T09:00:00Z"}
	if !has("create-lost") {
		tickets = append(tickets, t)
	}
	return t, nil
}

func update(in arguments) (any, error) {
	i, err := find(in.ID)
	if err != nil {
		return nil, err
	}
	t := tickets[i]
	t.Status = in.Status
	if !has("update-lost") {
		tickets[i] = t
	}
	return t, nil
}

func remove(in arguments) (any, error) {
	i, err := find(in.ID)
	if err != nil {
		return nil, err
	}
	t := tickets[i]
	if !has("delete-lost") {
		tickets = slices.Delete(tickets, i, i+1)
	}
	return t, nil
}
