//go:build interop

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// retryingAgent uses the official TypeScript client, which holds results to their output schemas.
// Its arguments are how often it tries a call, and then a URL or a command.
const retryingAgent = `
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const [tries, command, ...args] = process.argv.slice(1);
const client = new Client({ name: "agent", version: "1" });
async function call(name, input) {
  for (let i = 0; i < tries; i++) {
    const result = await client.callTool({ name, arguments: input });
    if (!result.isError) return result.structuredContent;
  }
}
(async () => {
  await client.connect(args.length ? new StdioClientTransport({ command, args })
    : new StreamableHTTPClientTransport(new URL(command)));
  await client.listTools();
  const found = await call("search_notes", { query: "the" });
  const note = await call("get_note", { id: found.notes[0].id });
  console.log(note ? "finished" : "halted");
  await client.close();
})();
`

// A folder runs programs in one directory.
type folder struct {
	*testing.T
	dir string
	env []string
}

func (f folder) command(words ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.Context(), words[0], words[1:]...)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), f.env...)
	return cmd
}

func (f folder) expect(code int, says string, words ...string) {
	f.Helper()
	cmd := f.command(words...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), says) {
		f.Fatalf("want exit %d and %q, got %v:\n%s", code, says, err, out)
	}
}

func TestARetryAgainstServeGetsPastTheFailure(t *testing.T) {
	modules := filepath.Join(testenv.NPM(t, "@modelcontextprotocol/sdk@1.32.3"), "node_modules")
	f := folder{t, t.TempDir(), []string{"NODE_PATH=" + modules}}
	mcpdrift := testenv.Build(t, program)
	agent := func(says, tries string, server ...string) {
		t.Helper()
		f.expect(0, says, append([]string{"node", "-e", retryingAgent, "--", tries}, server...)...)
	}
	compare := func(code int, says, rerun string) {
		t.Helper()
		f.expect(code, says, mcpdrift, "replay", "notes", rerun, "--original", "incident.jsonl", "--against", "notes")
	}
	f.expect(0, "", mcpdrift, "pin", "notes", "--", testenv.Build(t, example), "-refuse-every", "2")
	agent("halted", "1", mcpdrift, "record", "notes", "-o", "incident.jsonl")

	agent("halted", "1", mcpdrift, "serve", "notes", "incident.jsonl", "-o", "unchanged.jsonl")
	compare(1, "0 fixed, 1 still failing", "unchanged.jsonl")

	agent("finished", "3", mcpdrift, "serve", "notes", "incident.jsonl", "-o", "stdio.jsonl")
	compare(0, "0 still failing, 0 newly failing, 0 not played, 1 unverified", "stdio.jsonl")

	agent("finished", "3", listeningURL(t, f.command(mcpdrift, "serve", "notes", "incident.jsonl", "-o", "http.jsonl")))
	compare(0, "0 still failing, 0 newly failing, 0 not played, 1 unverified", "http.jsonl")
}

func TestServeListsARealServerExactly(t *testing.T) {
	const pkg = "@modelcontextprotocol/server-everything"
	everything := filepath.Join(testenv.NPM(t, pkg+"@2026.8.31"), "node_modules", pkg, "dist", "index.js")
	f := folder{T: t, dir: t.TempDir()}
	mcpdrift := testenv.Build(t, program)
	f.expect(0, "", mcpdrift, "pin", "stable", "--as", "1", "--", "node", everything)
	f.expect(0, "", mcpdrift, "pin", "copy", "--as", "1", "--", mcpdrift, "serve", "stable")
	pinned, _ := os.ReadFile(filepath.Join(f.dir, "contracts", "stable", "1.json"))
	copied, _ := os.ReadFile(filepath.Join(f.dir, "contracts", "copy", "1.json"))
	if len(pinned) == 0 || !bytes.Equal(pinned, copied) {
		t.Errorf("the stand-in's contract differs:\n%s", copied)
	}
}

// conformingPin lists what the official conformance suite asks a server for by name.
const conformingPin = `{"protocolVersion":"2026-07-28","serverInfo":{"name":"s","version":"1"},
	"capabilities":{"tools":{},"prompts":{},"resources":{"subscribe":true},"logging":{},"completions":{}},"tools":[
	{"name":"test_simple_text","description":"A.","inputSchema":{"type":"object"}},
	{"name":"test_missing_capability","description":"A.","inputSchema":{"type":"object"}},
	{"name":"test_streaming_elicitation","description":"A.","inputSchema":{"type":"object"}},
	{"name":"test_logging_tool","description":"A.","inputSchema":{"type":"object"}}],
	"prompts":[{"name":"test_simple_prompt","description":"A."},{"name":"test_prompt_with_arguments","description":"A."}],
	"resources":[{"uri":"test://static-text","name":"text","description":"A.","mimeType":"text/plain"}]}`

const lacksCapability = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test_missing_capability","arguments":{}}}
{"jsonrpc":"2.0","id":1,"error":{"code":-32021,"message":"No","data":{"requiredCapabilities":{"sampling":{}}}}}
`

// The suite's other scenarios for this revision want a server that runs tools, with given results.
func TestServeConformsToTheStatelessRevision(t *testing.T) {
	const pkg = "@modelcontextprotocol/conformance"
	suite := filepath.Join(testenv.NPM(t, pkg+"@0.2.0-alpha.12"), "node_modules", pkg, "dist", "index.js")
	node := testenv.Node(t, 22)
	f := folder{T: t, dir: t.TempDir()}
	folder := filepath.Join(f.dir, "contracts", "s")
	testenv.Must(0, os.MkdirAll(folder, 0o755))
	testenv.Must(0, os.WriteFile(filepath.Join(folder, "1.json"), []byte(conformingPin), 0o644))
	testenv.Must(0, os.WriteFile(filepath.Join(folder, "versions.txt"), []byte("1\n"), 0o644))
	testenv.Must(0, os.WriteFile(filepath.Join(f.dir, "calls.jsonl"), []byte(lacksCapability), 0o644))
	url := listeningURL(t, f.command(testenv.Build(t, program), "serve", "s", "calls.jsonl"))
	for _, scenario := range []string{
		"server-stateless", "caching", "dns-rebinding-protection", "server-sse-multiple-streams", "completion-complete",
		"tools-list", "tools-call-simple-text", "prompts-list", "prompts-get-simple",
		"resources-list", "resources-read-text", "sep-2164-resource-not-found",
	} {
		f.expect(0, " 0 failed", node, suite, "server", "--url", url, "--spec-version", "2026-07-28", "--scenario", scenario)
	}
}
