package smoke

import (
	"context"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// picky pins a server whose one tool refuses any arguments that hold a text, and returns a log of its calls.
func picky(t *testing.T, name, properties, refused string, readOnly bool, block string) (*rig, func() string) {
	var mutex sync.Mutex
	var log strings.Builder
	var hints *sdk.ToolAnnotations
	if readOnly {
		hints = &sdk.ToolAnnotations{ReadOnlyHint: true}
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	server.AddTool(&sdk.Tool{
		Name:        name,
		InputSchema: testenv.Must(jsonv.Decode([]byte(`{"type":"object","properties":{` + properties + `}}`))),
		Annotations: hints,
	}, func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		mutex.Lock()
		defer mutex.Unlock()
		log.Write(request.Params.Arguments)
		if strings.Contains(string(request.Params.Arguments), refused) {
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: "Invalid input"}}}, nil
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "fine"}}}, nil
	})
	return served(t, server, block), func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return log.String()
	}
}

func TestARefusedEdgeIsShownByTheSmallestCall(t *testing.T) {
	const block = "cases: [{call: look, arguments: {note: x}}]"
	for declared, refused := range map[string]string{
		`{"enum":["new","old"]}`:                `"old"`,
		`{"type":"integer","maximum":50}`:       `50`,
		`{"type":"number","minimum":0.5}`:       `0.5`,
		`{"type":["string","null"]}`:            `null`,
		`{"items":{"enum":["x1","x2"]}}`:        `["x2"]`,
		`{"properties":{"by":{"enum":["up"]}}}`: `{"by":"up"}`,
	} {
		r, _ := picky(t, "look", `"note":{},"a":`+declared, `"a":`+refused, true, block)
		r.allow().are(failed, "look edges a")
		r.sent("look edges a", `{"a":`+refused+`}`)
		r.exits(1)
	}
	r, _ := picky(t, "look", `"note":{}`, `{}`, true, block)
	r.allow().are(failed, "look edges note")
}

func TestEdgesLeaveAloneWhatMayMakeAWrite(t *testing.T) {
	const properties = `"mode":{"enum":["preview","apply"]},"dry_run":{"type":"boolean"},"sort":{"enum":["new","old"]}`
	const block = "safe_actions: [tidy]\ncases: [{call: tidy, arguments: {mode: preview, dry_run: true}}]"
	r, log := picky(t, "tidy", properties, "nothing", false, block)
	r.allow().are(passed, "tidy edges")
	if sent := log(); strings.Count(sent, `"dry_run":true,"mode":"preview"`) != strings.Count(sent, "{") {
		t.Errorf("it sent %s", sent)
	}
}

func TestADryRunSuggestsSafeActions(t *testing.T) {
	r, _ := picky(t, "list_notes", "", "nothing", false, "")
	r.equal("block", r.smoke(t.Context(), Options{DryRun: true}).suggestion,
		"smoke_test:", "  safe_actions:", `    - "list_notes"`)
}
