package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// recordedSpans reads a recording, and gives each span's attributes.
func recordedSpans(t *testing.T, path string) []map[string]any {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var spans []map[string]any
	for line := range bytes.Lines(data) {
		found := gjson.GetBytes(line, "resourceSpans.0.scopeSpans.0.spans").Array()
		if !gjson.ValidBytes(line) || len(found) != 1 || !bytes.HasSuffix(line, []byte("\n")) {
			t.Fatalf("not one span in %s", line)
		}
		attributes := map[string]any{}
		for _, attribute := range found[0].Get("attributes").Array() {
			attributes[attribute.Get("key").Str] = attribute.Get("value.*").Value()
		}
		spans = append(spans, attributes)
	}
	return spans
}

func recorder(t *testing.T, address ...string) (cmd *exec.Cmd, path string) {
	t.Helper()
	args := append([]string{"record", "notes", "-o", "calls.jsonl"}, address...)
	cmd = exec.CommandContext(t.Context(), testenv.Build(t, program), args...)
	cmd.Dir = t.TempDir()
	return cmd, filepath.Join(cmd.Dir, "calls.jsonl")
}

func TestRecordBetweenSDKClientAndServer(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "notes", Version: "1"}, nil)
	type query struct {
		Query string `json:"query"`
	}
	search := func(context.Context, *sdk.CallToolRequest, query) (*sdk.CallToolResult, query, error) {
		return nil, query{"found"}, nil
	}
	sdk.AddTool(server, &sdk.Tool{Name: "search_notes"}, search)
	serve := func(*http.Request) *sdk.Server { return server }
	for name, handler := range map[string]http.Handler{
		"stdio":     nil,
		"stateful":  sdk.NewStreamableHTTPHandler(serve, nil),
		"stateless": sdk.NewStreamableHTTPHandler(serve, &sdk.StreamableHTTPOptions{Stateless: true}),
		"json":      sdk.NewStreamableHTTPHandler(serve, &sdk.StreamableHTTPOptions{JSONResponse: true}),
		"sse":       sdk.NewSSEHandler(serve, nil),
	} {
		t.Run(name, func(t *testing.T) {
			address := []string{"--", testenv.Build(t, example)}
			if handler != nil {
				remote := httptest.NewServer(handler)
				defer remote.Close()
				address = []string{"--url", remote.URL}
			}
			cmd, path := recorder(t, address...)
			searchTwice(t, cmd)
			checkSearches(t, path)
		})
	}
}

// searchTwice makes a good call and a bad one, from the SDK's client.
func searchTwice(t *testing.T, recorder *exec.Cmd) {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil)
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: recorder}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, arguments := range []map[string]any{{"query": "the"}, {"query": 1}} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "search_notes", Arguments: arguments})
		if err != nil || result.IsError != (arguments["query"] == 1) {
			t.Errorf("%v: %+v, %v", arguments, result, err)
		}
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}

// checkSearches checks the recording of searchTwice.
func checkSearches(t *testing.T, path string) {
	t.Helper()
	spans := recordedSpans(t, path)
	if len(spans) != 2 {
		t.Fatalf("recorded %v", spans)
	}
	good := spans[0]
	if good["gen_ai.tool.call.arguments"] != `{"query":"the"}` ||
		!strings.Contains(fmt.Sprint(good["gen_ai.tool.call.result"]), "structuredContent") ||
		good["mcpdrift.server.version"] == nil ||
		good["error.type"] != nil {
		t.Errorf("the good call is %v", good)
	}
	if spans[1]["error.type"] != "tool_error" {
		t.Errorf("the bad call is %v", spans[1])
	}
	info, _ := os.Stat(path)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
}

// A talk is the client's end of a running recorder.
type talk struct {
	*exec.Cmd
	t      *testing.T
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func startTalk(t *testing.T, cmd *exec.Cmd) *talk {
	t.Helper()
	c := &talk{Cmd: cmd, t: t}
	c.in, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	c.out = bufio.NewReader(out)
	cmd.Stderr = &c.stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *talk) say(line string) { fmt.Fprintln(c.in, line) }

func (c *talk) hear() string {
	c.t.Helper()
	line, err := c.out.ReadString('\n')
	if err != nil {
		c.t.Fatal(err)
	}
	return strings.TrimSuffix(line, "\n")
}

// call makes a call to cat, which sends back both the request and the reply that we give it.
func (c *talk) call(id int, arguments, result string) {
	c.t.Helper()
	for _, line := range []string{
		fmt.Sprintf(`{"jsonrpc":"2.0", "id":%d,"method":"tools/call","params":{"name":"f","arguments":%s}}`, id, arguments),
		fmt.Sprintf(`{"result":%s,"id":%d,"jsonrpc":"2.0"}`, result, id),
	} {
		c.say(line)
		if c.hear() != line {
			c.t.Fatalf("%s was changed on its way", line)
		}
	}
}

func (c *talk) end(want int) string {
	c.t.Helper()
	c.in.Close()
	if err := c.Wait(); c.ProcessState.ExitCode() != want {
		c.t.Errorf("%v, want exit %d\n%s", err, want, &c.stderr)
	}
	return c.stderr.String()
}

func needShell(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the server is a POSIX shell script")
	}
	testenv.Need(t, "sh", "cat")
}

func TestRecordMasksAPasswordInsideAnInheritedVariable(t *testing.T) {
	needShell(t)
	password := "correct" + "horsebattery"
	cmd, path := recorder(t, "--", "sh", "-c", `echo "using $DB_CONN" >&2; exec cat`)
	cmd.Env = append(os.Environ(), "DB_CONN=Server=db;User=app;Password="+password)
	c := startTalk(t, cmd)
	c.call(1, `{}`, `{"isError":true,"content":[{"type":"text","text":"app was refused with `+password+`"}]}`)
	stderr := c.end(0)
	written := fmt.Sprint(recordedSpans(t, path), stderr)
	if strings.Contains(written, password) || !strings.Contains(written, "app was refused with [masked]") {
		t.Errorf("got %s", written)
	}
}

func TestRecordPassesBytesAndMasksOnlyTheFile(t *testing.T) {
	needShell(t)
	token := "ghp_" + "u8Kq3ZxW7mB2nV5cL9dF4gH6jT1pR0sYaE8i"
	given := "blue-" + "giraffe-parade"
	cmd, path := recorder(t, "--", "sh", "-c", `echo "starting with $NOTES_TOKEN" >&2; exec cat`)
	cmd.Env = append(os.Environ(), "NOTES_TOKEN="+given)
	c := startTalk(t, cmd)
	c.call(1, `{"z":9007199254740993,"a":1.0,"s":"\u00e9\/<"}`,
		`{"content":[{"type":"image","mimeType":"image/png","data":"QUJD"}]}`)
	c.call(2, `{"password":"hunter22","note":"use `+token+`","url":"postgres://u:letmein@db/x"}`,
		`{"content":[{"type":"text","text":"{\"apiKey\":\"sesame\",\"said\":\"hunter22 and `+given+`\"}"}]}`)
	stderr := c.end(0)
	spans := recordedSpans(t, path)
	if got := spans[0]["gen_ai.tool.call.arguments"]; got != `{"z":9007199254740993,"a":1.0,"s":"\u00e9\/<"}` {
		t.Errorf("recorded %s", got)
	}
	for _, hidden := range []string{token, given, "hunter22", "letmein", "sesame", "QUJD"} {
		if all := fmt.Sprint(spans, stderr); strings.Contains(all, hidden) {
			t.Errorf("%s is in %s", hidden, all)
		}
	}
	if stderr != "starting with [masked]\n" {
		t.Errorf("stderr: %q", stderr)
	}
}

func TestRecordFailsPendingCallsWhenTheServerDies(t *testing.T) {
	needShell(t)
	cmd, path := recorder(t, "--", "sh", "-c", "read a; read b; exit 7")
	c := startTalk(t, cmd)
	c.say(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"f"}}`)
	c.say(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	for _, id := range []string{`"a"`, "2"} {
		reply := c.hear()
		if !strings.HasPrefix(reply, `{"jsonrpc":"2.0","id":`+id+`,"error":{"code":-32000,"message":"connection closed`) {
			t.Errorf("got %s", reply)
		}
	}
	if _, err := c.out.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the recorder did not end by itself: %v", err)
	}
	stderr := c.end(3)
	spans := recordedSpans(t, path)
	if !strings.Contains(stderr, "exit status 7") || len(spans) != 1 || spans[0]["error.type"] != "connection_closed" {
		t.Errorf("%s%v", stderr, spans)
	}
}

func TestRecordFailsACallWhenAnHTTPServerDies(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	remote := httptest.NewServer(http.HandlerFunc(hangUp))
	defer remote.Close()
	cmd, path := recorder(t, "--url", remote.URL)
	c := startTalk(t, cmd)
	c.say(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"f"}}`)
	reply := c.hear()
	c.end(0)
	if !strings.Contains(reply, `"error"`) || recordedSpans(t, path)[0]["error.type"] != "-32603" {
		t.Errorf("got %s", reply)
	}
}

func TestRecordEndsWhenTheClientLeavesMidCall(t *testing.T) {
	needShell(t)
	cmd, path := recorder(t, "--", "sh", "-c", "cat >/dev/null; echo stdin closed >&2")
	c := startTalk(t, cmd)
	c.say(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"f"}}`)
	stderr := c.end(0)
	spans := recordedSpans(t, path)
	if stderr != "stdin closed\n" || len(spans) != 1 || spans[0]["mcpdrift.outcome.unknown"] != true {
		t.Errorf("%s%v", stderr, spans)
	}
}

func TestRecordOnAFullDisk(t *testing.T) {
	needShell(t)
	cmd, path := recorder(t, "--", "cat")
	cmd.Args = append([]string{"sh", "-c", `ulimit -f 8 && exec "$@"`, "sh"}, cmd.Args...)
	cmd.Path, _ = exec.LookPath("sh")
	c := startTalk(t, cmd)
	const calls = 20
	for id := range calls {
		c.call(id, "{}", `{"content":[]}`)
	}
	stderr := c.end(0)
	spans := recordedSpans(t, path)
	total := fmt.Sprintf("%d calls did not reach calls.jsonl", calls-len(spans))
	if len(spans) == 0 || !strings.Contains(stderr, total) || strings.Count(stderr, "\n") != 2 {
		t.Errorf("%d spans; %s", len(spans), stderr)
	}
}

func TestRecordAfterAKill(t *testing.T) {
	needShell(t)
	cmd, path := recorder(t, "--", "cat")
	c := startTalk(t, cmd)
	for id := 0; ; id++ { // on a busy machine a reply may overtake its span
		c.call(id, "{}", `{"content":[]}`)
		if info, _ := os.Stat(path); info.Size() > 0 {
			break
		}
	}
	_ = c.Process.Kill()
	c.end(-1)
	earlier, _ := os.ReadFile(path)
	earlier = append(earlier, `{"resourceSp`...) // as a kill in the middle of a write leaves it
	if err := errors.Join(os.WriteFile(path, earlier, 0o644), os.Chmod(path, 0o644)); err != nil {
		t.Fatal(err)
	}

	again, _ := recorder(t, "--", "cat")
	again.Dir = cmd.Dir
	c = startTalk(t, again)
	c.call(1, `{"n":2}`, `{"content":[]}`)
	c.end(0)
	data, _ := os.ReadFile(path)
	added, kept := bytes.CutPrefix(data, append(earlier, '\n'))
	info, _ := os.Stat(path)
	if !kept || !gjson.ValidBytes(added) || info.Mode().Perm() != 0o600 {
		t.Errorf("%v in %s", info.Mode(), data)
	}
}
