package smoke

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A scripted is a server whose tools are marked read-only, unless their names start with delete.
type scripted struct {
	mutex sync.Mutex
	calls []string
}

// serve pins a server with a tool for each "TOOL PARAMETER..." in tools. answers has the
// text for each "TOOL ARGUMENTS" or "TOOL" that succeeds; any other call is not found.
func (s *scripted) serve(t *testing.T, tools []string, answers map[string]string) *rig {
	server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	handle := func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		made := request.Params.Name + " " + string(request.Params.Arguments)
		s.calls = append(s.calls, made)
		for _, key := range []string{made, request.Params.Name} {
			if answer, ok := answers[key]; ok {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer}}}, nil
			}
		}
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: "not found"}}}, nil
	}
	for _, signature := range tools {
		words := strings.Fields(signature)
		properties := object{}
		for _, name := range words[1:] {
			properties[name] = object{"type": "string"}
		}
		server.AddTool(&sdk.Tool{
			Name:        words[0],
			InputSchema: object{"type": "object", "properties": properties, "required": words[1:]},
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: !strings.HasPrefix(words[0], "delete")},
		}, handle)
	}
	return served(t, server, "")
}

// neverSent fails the test if a call held one of the texts.
func (s *scripted) neverSent(t *testing.T, texts ...string) {
	t.Helper()
	for _, made := range s.calls {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(made, text) }) {
			t.Errorf("it sent %s", made)
		}
	}
}

func TestReadsAreFedFromEarlierResults(t *testing.T) {
	r := new(scripted).serve(t, []string{
		"describe table", "get_comment comment_id", "get_issue repo issue_number", "get_user id",
		"list_comments issue_id", "list_issues repo", "list_repos", "list_tables", "list_users",
	}, map[string]string{
		"list_repos":                                  `{"items":[{"name":"gone"},{"name":"web"}]}`,
		`list_issues {"repo":"web"}`:                  `[{"id":"i1","number":7,"author":{"id":"u9"}}]`,
		`get_issue {"issue_number":"7","repo":"web"}`: "It is open.",
		`list_comments {"issue_id":"i1"}`:             "- Looks good (ID: c4)",
		`get_comment {"comment_id":"c4"}`:             "Looks good",
		"list_tables":                                 "Tables:\n- orders",
		`describe {"table":"orders"}`:                 "It has two columns.",
		"list_users":                                  `{"users":[{"id":"u1"}]}`,
		`get_user {"id":"u1"}`:                        `{"id":"u1"}`,
	}).allow()
	r.equal("failures", r.failures())
	r.testsReads(9, 9)
	r.are(passed, "get_user bad id")
	if got := r.out.Details[0].Headline; got != "tested 9 of 9 tools" {
		t.Errorf("the headline says %q", got)
	}
}

func TestWhatMustWorkHasNoExcuse(t *testing.T) {
	const realCall = `get_user {"id":"u1"}`
	for _, c := range []struct {
		call, answer string
		isPinned     bool
		exit         int
	}{
		{realCall, "Error: 404 Not Found", false, 1},
		{realCall, "null", false, 1},
		{realCall, "Error: user is not iterable", true, 1},
		{realCall, "Forbidden", false, 0},
		{realCall, "Forbidden", true, 3},
		{"list_users", "Error: git not found", true, 1},
		{"list_users", "Error: rate limit exceeded", true, 3},
	} {
		answers := map[string]string{"list_users": `{"users":[{"id":"u1"}]}`, realCall: `{"id":"u1"}`, "ping": "pong"}
		s := new(scripted)
		r := s.serve(t, []string{"get_user id", "list_users", "ping"}, answers)
		if c.isPinned {
			r.smoke(t.Context(), Options{Shapes: shape.Request{Mode: shape.Pin}})
		}
		s.mutex.Lock()
		answers[c.call] = c.answer
		s.mutex.Unlock()
		r.allow().exits(c.exit)
		if r.Tools.Tested == 3 {
			t.Errorf("%+v: a tool that never answered counts as tested", c)
		}
	}
}

func TestValuesOfOneRecordGoTogether(t *testing.T) {
	new(scripted).serve(t, []string{"list_repos", "get_repo owner repo"}, map[string]string{
		"list_repos": `[{"id":1,"name":"gone","owner":{"id":8,"login":"bob"}},` +
			`{"id":2,"name":"shop","owner":{"id":9,"login":"ada"}}]`,
		`get_repo {"owner":"ada","repo":"shop"}`: "It is public.",
	}).allow().testsReads(2, 2)
}

func TestSharedArgumentsAndSavedCalls(t *testing.T) {
	s := new(scripted)
	r := s.serve(t, []string{"status repo_path", "show repo_path revision", "delete_tree repo_path"}, map[string]string{
		`status {"repo_path":"/real"}`:                 "clean",
		`show {"repo_path":"/real","revision":"HEAD"}`: "one commit",
	})
	r.server.Smoke = &config.Smoke{Arguments: object{"repo_path": "/real"}}
	saved := `{"tool":"show","arguments":{"repo_path":"x","revision":"HEAD"}}`
	if err := os.WriteFile(filepath.Join(r.dir, "contracts", "s", "calls.jsonl"), []byte(saved), 0o644); err != nil {
		t.Fatal(err)
	}
	r.allow("delete_tree").testsReads(2, 2)
	s.neverSent(t, `delete_tree {"repo_path":"/real"}`)
}

func TestRealValuesGoOnlyToPlainReads(t *testing.T) {
	s := new(scripted)
	s.serve(t, []string{
		"list_records", "delete_record id", "run_record id", "read_rows sql", "fetch url", "get_page name",
		"get_secret id", "get_account api_key", "get_saved query_id",
	}, map[string]string{
		"list_records": `[{"id":"real-1","query_id":"real-2","sql":"DROP real","api_key":"real-3",` +
			`"url":"https://real.example/unsubscribe","name":"https://real.example/a"}]`,
	}).allow("delete_record")
	s.neverSent(t, "real")
}

func TestPrivateFilesAreNotRead(t *testing.T) {
	token := "ghp_" + "R4nd0mT0k3nAb3dEf6hIj9kLm2nOp5qRs8tU"
	s := new(scripted)
	r := s.serve(t, []string{"list_roots", "list_folder path", "read_file path"}, map[string]string{
		"list_roots": "/data",
		`list_folder {"path":"/data"}`: "[FILE] .env\n[FILE] ../up.txt\n[FILE] id_rsa\n[FILE] passwords.txt\n" +
			"[FILE] " + token + ".txt\n[DIR] sub\n[FILE] my notes.txt",
		`read_file {"path":"/data/my notes.txt"}`: "/etc/hosts\n" + token,
	}).allow()
	s.neverSent(t, ".env", "up.txt", "id_rsa", "passwords", token, "/etc")
	r.testsReads(3, 3)
	r.are(inconclusive, "read_file secrets")
}

func TestSystemTablesAreNotRead(t *testing.T) {
	s := new(scripted)
	s.serve(t, []string{"list_databases", "list_tables database", "describe_table table"}, map[string]string{
		"list_databases": `[{"name":"admin"},{"name":"config"},{"name":"information_schema"},{"name":"shop"}]`,
		"list_tables": `[{"name":"system.users"},{"name":"pg_authid"},{"name":"user","schema":"mysql"},` +
			`{"name":"sqlite_master"},{"name":"orders","schema":"public"}]`,
		`describe_table {"table":"orders"}`: "It has two columns.",
	}).allow().testsReads(3, 3)
	s.neverSent(t, "admin", "config", "_schema", "user", "pg_", "sqlite")
}

func TestAFileThatIsTooLargeIsPassedOver(t *testing.T) {
	r := new(scripted).serve(t, []string{"list_files", "read_file path"}, map[string]string{
		"list_files":                       "/data/a.txt\n/data/b.txt",
		`read_file {"path":"/data/a.txt"}`: strings.Repeat("a ", 1<<16),
		`read_file {"path":"/data/b.txt"}`: "short",
	})
	r.project.Limits.Bytes = 1 << 16
	r.allow()
	r.equal("failures", r.failures())
	r.sent("read_file call", `{"path":"/data/b.txt"}`)
}

func TestEveryReadOfTheExampleIsTested(t *testing.T) {
	r := pinned(t, t.TempDir(), command(testenv.Build(t, "./examples/notes")), "").allow()
	r.equal("failures", r.failures())
	r.testsReads(3, 3)
}

func TestErrorsWithoutTheirFlagTestNothing(t *testing.T) {
	const refusal = `{"object": "error", "status": 401}`
	answers := map[string]string{"list_users": refusal, "get_user": refusal}
	r := new(scripted).serve(t, []string{"list_users", "get_user id"}, answers).allow()
	r.exits(3)
	r.testsReads(0, 2)
}

func TestLintFindingsComeLast(t *testing.T) {
	r := new(scripted).serve(t, []string{"a", "z"}, map[string]string{"a": "fine", "z": "Forbidden"}).allow()
	if all := r.out.Findings; len(all) < 2 || all[0].Rule != rules.SmokeNotPermitted.ID {
		t.Errorf("got %+v", all)
	}
	if all := r.smoke(t.Context(), Options{DryRun: true}).out.Findings; len(all) > 0 {
		t.Errorf("a dry run has %+v", all)
	}
}

func TestStructuredContentThatIsNoObject(t *testing.T) {
	r := new(scripted).serve(t, []string{"get"}, map[string]string{"get": "fine"}).allow()
	reply := call.NewReply("get", []byte(`{"content":[],"structuredContent":[]}`), nil)
	listed := r.runner.gate.Actions()[0].Tool
	for revision, want := range map[string]status{"2025-11-25": failed, "2026-07-28": inconclusive} {
		r.runner.gate.Live.Session.Protocol = revision
		if got := r.runner.judgeOutput(listed, reply); got.status != want {
			t.Errorf("%s: got %+v", revision, got)
		}
	}
}

func TestOnlyAMadeUpAddressExcusesAServiceOutOfReach(t *testing.T) {
	for _, c := range []struct {
		tool, answer string
		exit         int
	}{
		{"get query", "Error: connect ECONNREFUSED 127.0.0.1:5432", 1},
		{"get id", "Error: 503 Service Unavailable", 1},
		{"get page_url", "Error: getaddrinfo ENOTFOUND a", 0},
		{"get id", "Error: the upstream API answered with status 500", 0},
	} {
		t.Run(c.answer, func(t *testing.T) {
			answers := map[string]string{"get": c.answer, "ping": "pong"}
			new(scripted).serve(t, []string{c.tool, "ping"}, answers).allow().exits(c.exit)
		})
	}
}

func TestAMissingFileAsksForNoArgument(t *testing.T) {
	for said, isAtFault := range map[string]bool{
		"ENOENT: no such file or directory, scandir '/notes'": true,
		"No page is open": false,
	} {
		server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
		server.AddTool(&sdk.Tool{
			Name:        "list_tags",
			InputSchema: object{"type": "object", "properties": object{"pretty": object{"type": "boolean"}}},
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: said}}}, nil
		})
		r := served(t, server, "").allow()
		r.exits(1) // since nothing was tested
		isBlame := func(f rules.Finding) bool { return f.Fails() && f.Rule != rules.SmokeNothingTested.ID }
		if slices.ContainsFunc(r.out.Findings, isBlame) != isAtFault {
			t.Errorf("%s gives %+v", said, r.out.Findings)
		}
	}
}

func TestNoAddressToConnectToIsMadeUp(t *testing.T) {
	s := new(scripted)
	tools := []string{"get_size connectionString", "delete_row id db_host", "list_hosts", "get_host hostname", "ping"}
	r := s.serve(t, tools, map[string]string{
		"list_hosts":                   `[{"hostname":"web1"}]`,
		`get_host {"hostname":"web1"}`: "It is up.",
		"ping":                         "pong",
	})
	saved := `{"tool":"ping","arguments":{"baseUrl":"text"}}`
	if err := os.WriteFile(filepath.Join(r.dir, "contracts", "s", "calls.jsonl"), []byte(saved), 0o644); err != nil {
		t.Fatal(err)
	}
	r.allow("delete_row").are(skipped, "get_size call", "delete_row call")
	r.are(passed, "get_host call", "ping call")
	s.neverSent(t, "connectionString", "db_host", "baseUrl", `"hostname":"a"`)
}
