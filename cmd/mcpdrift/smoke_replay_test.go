package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// A cause is what each command makes of an error.
type cause struct {
	smokeLayer      string
	smokeExit       int
	replaySignature string
}

var (
	credentials = cause{"permission", 3, "credentials"}
	scope       = cause{"permission", 1, "scope"} // since the one tool goes untested
	rateLimit   = cause{"permission", 3, "rate-limit"}
	unavailable = cause{"upstream", 1, "unavailable"}
	// Here the tool's own back end timed out or hung up.
	timedOut     = cause{"upstream", 1, "timeout"}
	disconnected = cause{"upstream", 1, "disconnected"}
	unexplained  = cause{"server", 1, "unexplained"}
)

// A tool answers with each error. Smoke calls it, and replay reads a trace of it.
func TestSmokeAndReplayAgreeOnErrors(t *testing.T) {
	for message, want := range map[string]cause{
		"Your token has expired":                     credentials,
		"Invalid token":                              credentials,
		"Not logged in":                              credentials,
		"NOTES_API_KEY is not set":                   credentials,
		"insufficient_scope":                         scope,
		"This needs a paid plan":                     scope,
		"Quota exceeded, try again in 5 minutes":     rateLimit,
		"RateLimitError: retry after 600 seconds":    rateLimit,
		"The service is overloaded, try again later": unavailable,
		"TypeError: fetch failed":                    unavailable,
		"context deadline exceeded":                  timedOut,
		"Connection closed":                          disconnected,
		"The index is corrupt":                       unexplained,
		"Invalid page token":                         unexplained, // no credential; and the call held no value that we made up
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if _, code := reportOf(t, dir, "pin", "s", "--url", failingServer(t, message)); code != 0 {
				t.Fatalf("pin exits %d", code)
			}
			var got cause
			smoked, code := reportOf(t, dir, "smoke", "s")
			got.smokeExit = code
			for _, step := range jsonv.At[[]any](smoked, "smoke", "steps") {
				if jsonv.At[string](step, "check") == "call" {
					got.smokeLayer = jsonv.At[string](step, "layer")
				}
			}
			replayed, _ := reportOf(t, dir, "replay", "s", failingTrace(t, message))
			got.replaySignature = jsonv.At[string](replayed, "calls", "runs", "list", "0", "signature")
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

// failingServer returns the URL of a server whose one tool, status, fails with the message.
func failingServer(t *testing.T, message string) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "s", Version: "1.0.0"}, nil)
	status := &sdk.Tool{Name: "status", Description: "The status.", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	sdk.AddTool(server, status, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return nil, nil, errors.New(message)
	})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	return web.URL
}

// failingTrace returns a file in which status fails twice with the message. After
// a single try, replay would blame the agent for giving up.
func failingTrace(t *testing.T, message string) string {
	const exchange = `{"jsonrpc":"2.0","id":%[1]d,"method":"tools/call","params":{"name":"status","arguments":{}}}
{"jsonrpc":"2.0","id":%[1]d,"result":{"isError":true,"content":[{"type":"text","text":%[2]q}]}}
`
	path := filepath.Join(t.TempDir(), "trace.jsonl")
	trace := fmt.Sprintf(exchange, 1, message) + fmt.Sprintf(exchange, 2, message)
	if err := os.WriteFile(path, []byte(trace), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// reportOf runs the built command, and returns the first server of its JSON report and its exit code.
func reportOf(t *testing.T, dir string, args ...string) (any, int) {
	t.Helper()
	cmd := exec.Command(testenv.Build(t, program), append(args, "--format", "json")...)
	cmd.Dir = dir
	stdout, failure := cmd.Output()
	report, err := jsonv.Decode(stdout)
	if err != nil {
		t.Fatalf("%s: %v, after %v", args[0], err, failure)
	}
	return jsonv.At[any](report, "servers", "0"), cmd.ProcessState.ExitCode()
}
