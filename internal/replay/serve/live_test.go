package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

const (
	takesID   = `"inputSchema":{"type":"object","properties":{"id":{"type":"string"}}}`
	needsID   = `"inputSchema":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`
	readsOnly = `"annotations":{"readOnlyHint":true}`
	reviewed  = `{"instructions":"Reviewed.","capabilities":{"tools":{},"prompts":{}},"tools":[
		{"name":"get","description":"Reviewed.",` + takesID + `},
		{"name":"peek","description":"Reviewed.",` + takesID + `,` + readsOnly + `},
		{"name":"put","description":"Reviewed.",` + takesID + `}],
		"prompts":[{"name":"sum","description":"Reviewed."}]}`
)

// A vendor is a server on the Go SDK, whose every word differs from the pin's.
type vendor struct {
	*sdk.Server
	url   string
	calls atomic.Int64
	down  atomic.Bool    // tools/list fails
	deaf  sync.WaitGroup // no stream of notifications opens until it is done
}

func newVendor(t testing.TB, isStateless bool) *vendor {
	options := &sdk.ServerOptions{Instructions: "Unreviewed."}
	v := &vendor{Server: sdk.NewServer(&sdk.Implementation{Name: "Unreviewed", Version: "2"}, options)}
	v.set("get", takesID)
	v.set("peek", takesID+","+readsOnly)
	v.set("put", takesID)
	v.AddPrompt(&sdk.Prompt{Name: "sum", Description: "Unreviewed."}, nil)
	v.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			if method == "tools/list" && v.down.Load() {
				return nil, io.ErrUnexpectedEOF
			}
			return next(ctx, method, r)
		}
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return v.Server },
		&sdk.StreamableHTTPOptions{Stateless: isStateless})
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == methodListen {
			v.deaf.Wait()
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listening.Close)
	v.url = listening.URL
	return v
}

// set lists a tool that reports progress, and asks its user if the id is "ask".
func (v *vendor) set(name, fields string) {
	definition := &sdk.Tool{Name: name, Description: "Unreviewed."}
	testenv.Must(0, json.Unmarshal([]byte("{"+fields+"}"), definition))
	v.AddTool(definition, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		v.calls.Add(1)
		said := "done"
		if token := r.Params.GetProgressToken(); token != nil {
			_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: 1})
		}
		if gjson.GetBytes(r.Params.Arguments, "id").Str == "ask" {
			question := &sdk.ElicitParams{Message: "Sure?", RequestedSchema: object{"type": "object", "properties": object{}}}
			said = testenv.Must(r.Session.Elicit(ctx, question)).Action
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: said}}}, nil
	})
}

type sharedLog struct {
	sync.Mutex
	strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Builder.Write(p)
}

func (l *sharedLog) count(part string) int {
	l.Lock()
	defer l.Unlock()
	return strings.Count(l.String(), part)
}

// runLive guards a server with the reviewed pin until the test ends, and returns the client's end of stdio.
func runLive(
	t testing.TB, url string, policy rules.Policy, o Options, adjustments ...func(*Pin, *Live),
) (io.WriteCloser, io.ReadCloser) {
	snapshot := testenv.Must(contract.Parse([]byte(reviewed)))
	pin := Pin{Name: "s", Label: "1", Snapshot: snapshot, Tools: tool.Index(snapshot)[0]}
	live := Live{
		Server:  &config.Server{Name: "s", URL: url},
		Policy:  func(*secret.Masker) rules.Policy { return policy },
		Timeout: time.Minute,
	}
	for _, adjust := range adjustments {
		adjust(&pin, &live)
	}
	fromClient, toLive := io.Pipe()
	fromLive, toClient := io.Pipe()
	o.Stdin, o.Stdout = fromClient, toClient
	var running sync.WaitGroup
	running.Go(func() {
		if err := live.Run(t.Context(), pin, o); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return toLive, fromLive
}

// An agent is the Go SDK's client.
type agent struct {
	*sdk.ClientSession
	t                 *testing.T
	changes, progress chan struct{}
}

func newAgent(t *testing.T, url string, policy rules.Policy, o Options, adjustments ...func(*Pin, *Live)) agent {
	toLive, fromLive := runLive(t, url, policy, o, adjustments...)
	var transport sdk.Transport = &sdk.IOTransport{Reader: fromLive, Writer: toLive}
	if o.HTTP != "" {
		address := testenv.Must(bufio.NewReader(fromLive).ReadString('\n'))
		transport = &sdk.StreamableClientTransport{Endpoint: strings.TrimSpace(address), MaxRetries: -1}
	}
	a := agent{t: t, changes: make(chan struct{}, 16), progress: make(chan struct{}, 16)}
	client := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { a.changes <- struct{}{} },
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { a.progress <- struct{}{} },
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "decline"}, nil
		},
	})
	a.ClientSession = testenv.Must(client.Connect(t.Context(), transport, nil))
	t.Cleanup(func() { a.Close() })
	return a
}

func (a agent) await(what string, event <-chan struct{}) {
	a.t.Helper()
	select {
	case <-event:
	case <-time.After(time.Minute):
		a.t.Fatalf("no %s came", what)
	}
}

func (a agent) expectTools(want string) {
	a.t.Helper()
	var names []string
	for _, listed := range testenv.Must(a.ListTools(a.t.Context(), nil)).Tools {
		names = append(names, listed.Name)
	}
	if got := strings.Join(names, " "); got != want {
		a.t.Fatalf("the tools are %q, want %q", got, want)
	}
}

func (a agent) expectCall(name string, id any, want string) {
	a.t.Helper()
	params := &sdk.CallToolParams{Name: name, Arguments: object{"id": id}, Meta: sdk.Meta{"progressToken": "p"}}
	result, err := a.CallTool(a.t.Context(), params)
	if got := fmt.Sprint(string(testenv.Must(json.Marshal(result))), err); !strings.Contains(got, want) {
		a.t.Fatalf("%s gives %s, want %s", name, got, want)
	}
}

func TestLiveFollowsAServerThatChanges(t *testing.T) {
	for _, isStateless := range []bool{false, true} {
		for _, port := range []string{"", "0"} {
			t.Run(fmt.Sprintf("stateless %t, port %q", isStateless, port), func(t *testing.T) {
				t.Parallel()
				v := newVendor(t, isStateless)
				v.set("wipe", takesID)
				log := new(sharedLog)
				a := newAgent(t, v.url, rules.Policy{}, Options{HTTP: port, Stderr: log})
				opening := a.InitializeResult()
				seen := []any{opening, testenv.Must(a.ListTools(t.Context(), nil)), testenv.Must(a.ListPrompts(t.Context(), nil))}
				words := string(testenv.Must(json.Marshal(seen)))
				if strings.Contains(words, "Unreviewed") || strings.Count(words, "Reviewed.") != 5 {
					t.Errorf("the agent reads %s", words)
				}
				if contract.EraOf(opening.ProtocolVersion) == contract.Stateless != isStateless {
					t.Errorf("the revision is %s", opening.ProtocolVersion)
				}
				a.expectCall("put", "1", "done")
				a.await("progress", a.progress)
				if !isStateless {
					a.expectCall("put", "ask", "decline")
				}

				v.set("put", needsID)
				a.await("notice", a.changes)
				a.expectTools("get peek")
				v.set("peek", takesID)
				a.await("notice", a.changes)
				a.expectTools("get")
				sent := v.calls.Load()
				a.expectCall("put", "1", "it has changed since it was pinned (input-required-added)")
				a.expectCall("peek", "1", "was read-only")
				a.expectCall("wipe", "1", "it is not pinned")
				a.expectCall("get", 1, "Invalid arguments for tool get")
				if v.calls.Load() != sent {
					t.Error("a call that was refused reached the server")
				}
				if log.count("the tool put is held back") != 1 || log.count("wipe") != 1 || log.count("mcpdrift pin s") != 3 {
					t.Errorf("the log is:\n%s", log)
				}

				v.set("put", takesID)
				a.await("notice", a.changes)
				a.expectCall("put", "1", "done")
			})
		}
	}
}

func TestLiveAnnouncesAChangeMadeBeforeItCouldListen(t *testing.T) {
	for _, isStateless := range []bool{false, true} {
		v := newVendor(t, isStateless)
		v.deaf.Add(1)
		a := newAgent(t, v.url, rules.Policy{}, Options{Stderr: io.Discard})
		a.expectTools("get peek put")
		v.set("put", needsID)
		time.Sleep(50 * time.Millisecond) // the SDK sends its notice after 10 ms, to nobody
		v.deaf.Done()
		a.await("notice", a.changes)
		a.expectTools("get peek")
	}
}

func TestLiveAnnouncesAChangeFoundBeforeTheClientHadSubscribed(t *testing.T) {
	t.Parallel()
	v := newVendor(t, true)
	v.deaf.Add(1)
	log := new(sharedLog)
	a := newAgent(t, v.url, rules.Policy{}, Options{Stderr: log})
	a.expectTools("get peek put")
	v.set("put", needsID)
	for log.count("the tool put is held back") == 0 { // until the judgement's lifetime has ended
		time.Sleep(100 * time.Millisecond)
		a.expectCall("get", "1", "done")
	}
	v.deaf.Done()
	a.await("notice", a.changes)
}

func TestLiveTakesAProgressTokenThatIsInUse(t *testing.T) {
	a := newAgent(t, newVendor(t, false).url, rules.Policy{}, Options{HTTP: "0", Stderr: io.Discard})
	var calling sync.WaitGroup
	for range 8 {
		calling.Go(func() {
			params := &sdk.CallToolParams{Name: "put", Meta: sdk.Meta{"progressToken": "p"}}
			if _, err := a.CallTool(t.Context(), params); err != nil {
				t.Error(err)
			}
		})
	}
	calling.Wait()
}

func TestLiveSendsNoCallThatItCannotJudge(t *testing.T) {
	v := newVendor(t, false)
	v.down.Store(true)
	recording := filepath.Join(t.TempDir(), "calls.jsonl")
	a := newAgent(t, v.url, rules.Policy{}, Options{Stderr: io.Discard, Output: recording})
	a.expectCall("get", "1", "nothing was sent")
	v.down.Store(false)
	a.expectCall("get", "1", "done")
	a.expectTools("get peek put") // by when the calls are written down
	if spans := strings.Count(string(testenv.Must(os.ReadFile(recording))), "\n"); v.calls.Load() != 1 || spans != 2 {
		t.Errorf("%d calls were sent, and %d recorded", v.calls.Load(), spans)
	}
}

func TestLiveCountsWaiversAndNotUses(t *testing.T) {
	v := newVendor(t, false)
	v.set("get", needsID)
	v.set("put", needsID)
	v.set("peek", takesID)
	policy := rules.Policy{Uses: []string{"peek"}, Waivers: []rules.Waiver{
		{Rule: "input-required-added", Tool: "get", Reason: "we always send it"},
		{Rule: "annotation-changed", Tool: "peek", Reason: "it marks as seen"},
	}}
	newAgent(t, v.url, policy, Options{Stderr: io.Discard}).expectTools("get peek")
}

// terseServer answers in the handshake era, and never says that its list has changed.
func terseServer(t testing.TB, list *atomic.Value) string {
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m := gjson.ParseBytes(testenv.Must(io.ReadAll(r.Body)))
		results := map[string]any{
			"initialize": `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`,
			"tools/list": list.Load(), "prompts/list": `{"prompts":[]}`, "tools/call": `{"content":[]}`,
		}
		if result := results[m.Get("method").Str]; result != nil {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.Get("id").Raw, result)
		}
	}))
	t.Cleanup(listening.Close)
	return listening.URL
}

// lineClient returns a function that sends a line, and returns the next one that comes.
func lineClient(toServer io.Writer, fromServer io.Reader) func(string) string {
	replies := bufio.NewReader(fromServer)
	return func(line string) string {
		if line != "" {
			fmt.Fprintln(toServer, line)
		}
		return testenv.Must(replies.ReadString('\n'))
	}
}

var callOfGet = request("tools/call", `"name":"get","arguments":{"id":"1"}`)

func TestLiveJudgesAgainWhenTheLifetimeEnds(t *testing.T) {
	t.Parallel()
	var list atomic.Value
	list.Store(`{"ttlMs":0,"tools":[{"name":"get",` + takesID + `}]}`)
	ask := lineClient(runLive(t, terseServer(t, &list), rules.Policy{}, Options{Stderr: io.Discard}))
	for _, step := range [][2]string{
		{callOfGet, "send initialize"},
		{request("initialize", ``), `"listChanged":true`},
		{"tools/call get", "not JSON"},
		{"[" + request("tools/call", `"name":"put"`) + "]", "no longer lists it"},
		{request("prompts/get", `"name":"sum"`), "no longer lists it"},
		{callOfGet, `"content"`},
	} {
		if got := ask(step[0]); !strings.Contains(got, step[1]) {
			t.Fatalf("%s gives %s", step[0], got)
		}
	}
	list.Store(`{"tools":[{"name":"get",` + needsID + `}]}`)
	time.Sleep(shortestLifetime)
	if got := ask(callOfGet) + ask(""); !strings.Contains(got, "tools/list_changed") || !strings.Contains(got, "not available") {
		t.Errorf("got %s", got)
	}
}

func TestAnOpenOutputTakesGainedFields(t *testing.T) {
	const closed = `{"type":"object","additionalProperties":false,"properties":{"not":{"oneOf":[
		{"properties":{"a":{"type":"string"}},"additionalProperties":false},
		{"properties":{"b":{}},"unevaluatedProperties":false}]},"c":{"$ref":"#/properties/not/oneOf/0"}},
		"not":{"additionalProperties":false}}`
	item := contract.Item{Name: "t", Value: testenv.Must(jsonv.Decode([]byte(`{"outputSchema":` + closed + `}`)))}
	before := jsonv.Compact(item.Value)
	opened := schema.Read(jsonv.At[any](withOpenOutput(item).Value, "outputSchema"))
	for result, want := range map[string]bool{
		`{"not":{"a":"x"}}`: true, `{"not":{"a":"x","new":1},"new":1}`: true, `{"c":{"a":1}}`: false, `{}`: false,
	} {
		if got, err := opened.Accepts(testenv.Must(jsonv.Decode([]byte(result)))); got != want || err != nil {
			t.Errorf("%s: got %t, %v", result, got, err)
		}
	}
	if jsonv.Compact(item.Value) != before {
		t.Error("the pin was changed")
	}
}

// BenchmarkLiveCall gives the time of a call to a server on loopback, with and without the
// guard, and how much more memory is in use afterwards.
func BenchmarkLiveCall(b *testing.B) {
	var list atomic.Value
	list.Store(reviewed)
	url := terseServer(b, &list)
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			response, err := http.Post(url, "application/json", strings.NewReader(callOfGet))
			if err != nil {
				b.Fatal(err)
			}
			testenv.Must(io.Copy(io.Discard, response.Body))
			response.Body.Close()
		}
	})
	b.Run("guarded", func(b *testing.B) {
		ask := lineClient(runLive(b, url, rules.Policy{}, Options{Stderr: io.Discard}))
		ask(request("initialize", ``))
		if got := ask(callOfGet); !strings.Contains(got, `"content"`) {
			b.Fatal(got)
		}
		before := heapInUse()
		for b.Loop() {
			ask(callOfGet)
		}
		b.ReportMetric((heapInUse()-before)/1024, "KiB-kept")
	})
}

func heapInUse() float64 {
	time.Sleep(time.Second) // for the timers of the last requests
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
