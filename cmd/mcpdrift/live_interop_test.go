//go:build interop

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// liveAgent uses the official TypeScript client, which holds results to their output schemas. Its
// arguments are a JSON array of calls, and then a URL or a command. After the call "break" it awaits a notice.
const liveAgent = `
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ToolListChangedNotificationSchema } = require("@modelcontextprotocol/sdk/types.js");
const [calls, command, ...args] = process.argv.slice(1);
const client = new Client({ name: "agent", version: "1" });
const notice = new Promise(resolve => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
const names = async () => (await client.listTools()).tools.map(tool => tool.name);
(async () => {
  await client.connect(args.length ? new StdioClientTransport({ command, args, env: process.env })
    : new StreamableHTTPClientTransport(new URL(command)));
  const seen = { before: await names(), results: [] };
  for (const call of JSON.parse(calls)) {
    seen.results.push(await client.callTool(call).then(result => result.isError ? "failed" : "done", String));
    if (call.name === "break") await notice;
  }
  console.log(JSON.stringify({ ...seen, after: await names() }));
  await client.close();
})();
`

// changingServer, on the official SDK, has a result that gains a field, and a tool that breaks another.
const changingServer = `
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { z } = require("zod");
const server = new McpServer({ name: "changing", version: "1" });
const outputSchema = { id: z.string(), ...(process.argv[2] && { gained: z.string() }) };
const find = server.registerTool("find", { description: "Finds.", outputSchema },
  () => ({ content: [], structuredContent: { id: "1", gained: "x" } }));
server.registerTool("break", { description: "Breaks find." },
  () => (find.update({ paramsSchema: { query: z.string() } }), { content: [] }));
server.connect(new StdioServerTransport());
`

type agentRun struct{ Before, Results, After []string }

func newAgentFolder(t *testing.T) folder {
	modules := filepath.Join(testenv.NPM(t, "@modelcontextprotocol/sdk@1.32.3"), "node_modules")
	dir := t.TempDir()
	return folder{t, dir, []string{"NODE_PATH=" + modules, "MEMORY_FILE_PATH=" + filepath.Join(dir, "memory.json")}}
}

// upgrade pins the server s as one command, and then has its entry start another.
func (f folder) upgrade(from, to []string) {
	f.Helper()
	f.expect(0, "", append([]string{testenv.Build(f.T, program), "pin", "s", "--"}, from...)...)
	entry := map[string]any{"command": to[0], "args": to[1:], "inherit_env": true}
	config := testenv.Must(json.Marshal(map[string]any{"servers": map[string]any{"s": entry}}))
	testenv.Must(0, os.WriteFile(filepath.Join(f.dir, "mcpdrift.yaml"), config, 0o644))
}

func (f folder) runAgent(calls string, server ...string) agentRun {
	f.Helper()
	cmd := f.command(append([]string{"node", "-e", liveAgent, "--", calls}, server...)...)
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	var run agentRun
	if err != nil || json.Unmarshal(out, &run) != nil {
		f.Fatalf("%v:\n%s%s", err, out, &log)
	}
	return run
}

func officialServer(t *testing.T, name, version string, args ...string) []string {
	pkg := "@modelcontextprotocol/server-" + name
	script := filepath.Join(testenv.NPM(t, pkg+"@"+version), "node_modules", pkg, "dist", "index.js")
	return append([]string{"node", script}, args...)
}

func TestLiveKeepsWorkingAcrossAHarmlessRelease(t *testing.T) {
	f := newAgentFolder(t)
	f.upgrade(officialServer(t, "memory", "2025.11.25"), officialServer(t, "memory", "2026.8.31"))
	run := f.runAgent(`[{"name":"create_entities","arguments":{"entities":[{"name":"a","entityType":"b","observations":[]}]}},
		{"name":"read_graph","arguments":{}}]`, testenv.Build(t, program), "serve", "s", "--live")
	if len(run.Before) != 9 || !slices.Equal(run.Results, []string{"done", "done"}) {
		t.Errorf("got %q", run)
	}
}

func TestLiveLosesExactlyTheBrokenTools(t *testing.T) {
	f := newAgentFolder(t)
	older := officialServer(t, "filesystem", "2025.11.25", f.dir)
	f.upgrade(older, officialServer(t, "filesystem", "2026.8.31", f.dir))
	want := slices.DeleteFunc(f.runAgent("[]", older...).Before, func(name string) bool { return name == "read_media_file" })
	slices.Sort(want)
	run := f.runAgent(`[{"name":"list_allowed_directories"},{"name":"read_media_file","arguments":{"path":"a.png"}}]`,
		testenv.Build(t, program), "serve", "s", "--live")
	if len(want) != 13 || !slices.Equal(run.Before, want) || run.Results[0] != "done" ||
		!strings.Contains(run.Results[1], "has changed since it was pinned") {
		t.Errorf("got %q", run)
	}
}

func TestLiveSeesAChangeInMidSession(t *testing.T) {
	f := newAgentFolder(t)
	testenv.Must(0, os.WriteFile(filepath.Join(f.dir, "server.cjs"), []byte(changingServer), 0o644))
	f.upgrade([]string{"node", "server.cjs"}, []string{"node", "server.cjs", "gained"})
	live := []string{testenv.Build(t, program), "serve", "s", "--live"}
	for _, server := range [][]string{live, {listeningURL(t, f.command(live...))}} {
		run := f.runAgent(`[{"name":"find"},{"name":"break"},{"name":"find"}]`, server...)
		if len(run.Before) != 2 || !slices.Equal(run.After, []string{"break"}) || run.Results[0] != "done" ||
			!strings.Contains(run.Results[2], "input-required-added") {
			t.Errorf("through %s: got %q", server, run)
		}
	}
}
