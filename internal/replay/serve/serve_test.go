package serve

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

const (
	shared = `{"name":"say","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}},
		{"name":"read","inputSchema":{},"outputSchema":{"required":["result"],"properties":{"result":{"type":"string"}}}},
		{"name":"tree","inputSchema":{},"outputSchema":{"required":["content"],"properties":{"content":{"type":"string"}}}},
		{"name":"shaped","inputSchema":{}},
		{"name":"slow","inputSchema":{},"execution":{"taskSupport":"required"}},
		{"name":"void","inputSchema":{},"outputSchema":{"type":"object","required":["a"],"additionalProperties":false}},
		{"name":"list","inputSchema":{},
			"outputSchema":{"type":"array","minItems":1,"items":{"$ref":"#/$defs/n"},"$defs":{"n":{"const":7}}}},`
	earlier = `[` + shared + `{"name":"get","inputSchema":{"required":["id"]},"outputSchema":{"required":["old"]}}]`
	served  = `[` + shared + `{"name":"get","inputSchema":{},"outputSchema":{"type":"object","required":["id"],
		"properties":{"id":{"type":"string"},"next_cursor":{"type":"string"}}}}]`
	shapes = `{"formatVersion":1,"results":[{"tool":"tree","schema":{"type":"array"}},{"tool":"shaped",
		"schema":{"type":"object","properties":{"items":{"type":"array"}},"required":["items"]}}]}`

	stateless = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{}}`
)

// newStandIn serves the later of two versions. wanted is as for NewTape.
func newStandIn(t testing.TB, wanted string, calls ...*trace.Call) *standIn {
	t.Helper()
	snapshot := testenv.Must(contract.Parse([]byte(served)))
	snapshot.Server = object{"name": "s", "version": "2"}
	versions := tool.Index(testenv.Must(contract.Parse([]byte(earlier))), snapshot)
	store := contract.Store{FS: fstest.MapFS{"s/results/shapes.json": {Data: []byte(shapes)}}}
	shapes := testenv.Must(shape.Load(store, "s"))
	pin := Pin{Name: "s", Label: "2", Snapshot: snapshot, Tools: versions[1], Shapes: shapes}
	tape := NewTape(pin, versions, wanted)
	for _, c := range calls {
		if err := tape.Add(c); err != nil {
			t.Fatal(err)
		}
	}
	return &standIn{front: newFront(pin, Options{Stderr: io.Discard}), tape: tape}
}

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s}}`, method, params)
}

func (c *conversation) ask(method, params string) gjson.Result {
	return gjson.ParseBytes(c.exchange([]byte(request(method, params))))
}

func (s *standIn) connect(revision string) *conversation {
	c := s.newConversation()
	c.ask("initialize", `"protocolVersion":"`+revision+`"`)
	return c
}

func (c *conversation) call(name, arguments string) gjson.Result {
	return c.ask("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, name, arguments))
}

// expect checks the parts of a reply, given as paths and their values in turn.
func expect(t *testing.T, reply gjson.Result, parts ...string) {
	t.Helper()
	for i := 0; i < len(parts); i += 2 {
		if got := reply.Get(parts[i]).String(); got != parts[i+1] {
			t.Errorf("%s is %q, want %q, in %s", parts[i], got, parts[i+1], reply.Raw)
		}
	}
}

const (
	said   = "result.content.0.text"
	marked = "result._meta." + trace.MadeUpKey
)

var failures = map[string]string{"limit": "rate limit exceeded", "gone": "not found"}

// says returns calls of the tool say, each written as RUN:N:ANSWER. Some answers are failures.
func says(calls string) []*trace.Call {
	var all []*trace.Call
	for written := range strings.FieldsSeq(calls) {
		parts := strings.Split(written, ":")
		c := &trace.Call{Tool: "say", Run: parts[0], Trace: parts[0], Arguments: `{"n":` + parts[1] + `}`}
		c.Outcome = trace.Succeeded
		c.Error = failures[parts[2]]
		if c.Error != "" {
			c.Outcome = trace.Failed
		}
		c.Result = `"` + parts[2] + `"`
		all = append(all, c)
	}
	return all
}

func TestOrderOfAnswers(t *testing.T) {
	for name, c := range map[string]struct{ recorded, run, asked, want string }{
		"as recorded, then the last":   {"a:1:x a:2:y a:1:z", "", "1 1 1 2 3", "x z z y ?"},
		"a number's spelling":          {"a:1:x", "", "1.0", "x"},
		"an outage passes":             {"a:1:limit a:1:limit", "", "1 1 1 1", "limit limit ? ?"},
		"to the last success":          {"a:1:x a:1:limit", "", "1 1 1", "x limit x"},
		"other failures stay":          {"a:1:gone", "", "1 1", "gone gone"},
		"on into the next run":         {"a:1:x b:1:y", "", "1 1", "x y"},
		"a retry skips other outages":  {"a:1:limit b:1:limit c:1:x", "", "1 1", "limit x"},
		"the run that is followed":     {"a:1:x a:3:y b:2:x b:3:limit", "", "2 3 3", "x limit y"},
		"a run for each conversation":  {"a:1:x b:1:limit", "", "1 | 1 1", "x limit x"},
		"the run that was asked for":   {"a:1:x a:2:x b:1:limit b:2:y", "b", "1 1 2", "limit x y"},
		"an outage is played but once": {"a:1:limit", "", "1 | 1", "limit ?"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t, c.run, says(c.recorded)...)
			var got []string
			for asked := range strings.SplitSeq(c.asked, "|") {
				client := s.connect("2025-11-25")
				for n := range strings.FieldsSeq(asked) {
					got = append(got, client.call("say", `{"n":`+n+`}`).Get(said).Str)
				}
			}
			if got := strings.ReplaceAll(strings.Join(got, " "), madeUpProse, "?"); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestRecordedAnswers(t *testing.T) {
	const whole = `{"content":[],"structuredContent":{"id":"x","n":9007199254740993},"resultType":"complete"}`
	succeeded := func(source trace.Source, result string) trace.Call {
		return trace.Call{Source: source, Outcome: trace.Succeeded, Result: result}
	}
	failed := func(code, message string) trace.Call {
		return trace.Call{Outcome: trace.Failed, Code: code, Error: message}
	}
	ownRefusal := failed("-32602", "Invalid arguments: id is required")
	ownRefusal.Version = "2"
	withSecret := succeeded(trace.Connection, whole)
	withSecret.Arguments = `{"to":["a [masked]"]}`
	for name, c := range map[string]struct {
		recorded trace.Call
		want     []string
	}{
		"exact numbers": {
			succeeded(trace.Connection, whole),
			[]string{"result.structuredContent.n", "9007199254740993", "result.resultType", "", marked, ""},
		},
		"masked arguments": {withSecret, []string{"result.structuredContent.id", "x"}},
		"a transcript's text": {
			succeeded(trace.Agent, `"{\"id\":\"x\"}"`), []string{"result.structuredContent.id", "x", said, `{"id":"x"}`},
		},
		"Python's dump": {
			succeeded(trace.Agent, `{"content":[{"type":"text","text":"t","meta":null}],"structured_content":{"id":"x"}}`),
			[]string{"result.structuredContent.id", "x", "result.content.0", `{"text":"t","type":"text"}`},
		},
		"text without its value": {succeeded(trace.Agent, `"done"`), []string{marked, "true"}},
		"a result left out":      {succeeded(trace.Connection, ""), []string{marked, "true"}},
		"another version's result": {
			succeeded(trace.Connection, `{"content":[],"structuredContent":{"old":1}}`), []string{marked, "true"},
		},
		"a result of no version": {
			succeeded(trace.Connection, `{"content":[],"structuredContent":{"odd":1}}`),
			[]string{"result.structuredContent.odd", "1"},
		},
		"another version's refusal": {failed("-32602", "Invalid arguments: id is required"), []string{marked, "true"}},
		"a protocol error": {
			failed("-32029", `slow down {"retryAfter":2}`), []string{"error.code", "-32029", "error.data.retryAfter", "2"},
		},
		"a timeout":          {failed(trace.Cancelled, "Request timed out"), []string{"error.code", "-32001"}},
		"a user's cancel":    {failed(trace.Cancelled, "never mind"), []string{marked, "true"}},
		"a lost connection":  {failed("connection_closed", "connection closed"), []string{"error.code", "-32000"}},
		"only an error type": {failed("RateLimitError", "no"), []string{said, "RateLimitError: no"}},
		"its own refusal":    {ownRefusal, []string{"error.code", "-32602"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.recorded.Tool = "get"
			c.recorded.Arguments = cmp.Or(c.recorded.Arguments, `{"to":["a b"]}`)
			client := newStandIn(t, "", &c.recorded).connect("2025-11-25")
			expect(t, client.call("get", `{"to":["a b"]}`), c.want...)
		})
	}
}

func TestTextIsWrappedAsItsSchemaAsks(t *testing.T) {
	recorded := &trace.Call{Tool: "read", Arguments: `{}`, Outcome: trace.Succeeded, Result: `"a line"`}
	reply := newStandIn(t, "", recorded).connect("2025-11-25").call("read", `{}`)
	expect(t, reply, said, "a line", "result.structuredContent.result", "a line", marked, "")
}

func TestMadeUpAnswers(t *testing.T) {
	s := newStandIn(t, "")
	c := s.connect("2025-11-25")
	expect(t, c.call("get", `{"id":"n7"}`), "result.structuredContent", `{"id":"n7"}`, said, `{"id":"n7"}`, marked, "true")
	expect(t, c.call("get", `{"id":7}`), said, c.call("get", `{}`).Get(said).Str, "result.isError", "")
	expect(t, c.call("list", `{}`), "result.structuredContent", `[7]`)
	expect(t, c.call("shaped", `{}`), said, `{"items":[]}`, marked, "true")
	expect(t, c.call("tree", `{}`), said, `[]`, "result.structuredContent.content", `[]`)
	expect(t, c.call("read", `{}`), said, madeUpProse, "result.structuredContent.result", madeUpProse)
	expect(t, c.call("say", `null`), said, madeUpProse, marked, "true")
	expect(t, c.call("void", `{}`), "result.isError", "true", marked, "true")
	s.RecordedOnly = true
	expect(t, c.call("say", `{}`), said, notRecorded, "result.isError", "true")
}

func TestRefusals(t *testing.T) {
	const refused = "Invalid arguments for tool say: n must be integer, not string"
	s := newStandIn(t, "", &trace.Call{Tool: "say", Arguments: `{"n":"x"}`, Outcome: trace.Succeeded, Result: `"x"`})
	expect(t, s.connect("2025-06-18").call("say", `{"n":"x"}`), "error.code", "-32602", "error.message", refused)
	c := s.connect("2025-11-25")
	expect(t, c.call("say", `{"n":"x"}`), "result.isError", "true", said, refused)
	expect(t, c.call("shout", `{}`), "error.code", "-32602", "error.message", "Unknown tool: shout")
	expect(t, c.call("say", `[]`), "error.code", "-32602")
	expect(t, c.call("slow", `{}`), "error.code", "-32601")
	expect(t, c.ask("tools/list", `"cursor":"2"`), "error.code", "-32602")
	expect(t, c.ask("prompts/list", ``), "error.code", "-32601")
	expect(t, s.newConversation().ask("tools/list", ``), "error.code", "-32600")
	expect(t, gjson.ParseBytes(c.exchange([]byte(`{"jsonrpc":`))), "error.code", "-32700")
	expect(t, gjson.ParseBytes(c.exchange([]byte(`[`+request("ping", ``)+`]`))), "0.result", "{}")
}

func TestErasAreThoseOfThePin(t *testing.T) {
	const hello = `"protocolVersion":"2025-11-25"`
	s := newStandIn(t, "")
	c := s.newConversation()
	expect(t, c.ask("tools/list", stateless), "result.tools.#", "8", "result.resultType", "complete", "result.ttlMs", "0")
	expect(t, c.ask("tools/list", strings.Replace(stateless, "2026", "2099", 1)), "error.code", "-32022")
	expect(t, c.ask("tools/list", strings.Replace(stateless, "clientC", "c", 1)), "error.code", "-32602")
	expect(t, c.ask("initialize", hello), "result.protocolVersion", "2025-11-25", "result.serverInfo.version", "2")

	s.pin.Snapshot.Protocol = "2025-06-18"
	s.pin.Snapshot.Eras = []contract.Era{contract.Handshake}
	expect(t, c.ask("server/discover", stateless), "error.code", "-32601")
	expect(t, c.ask("initialize", hello), "result.protocolVersion", "2025-06-18")

	s.pin.Snapshot.Eras = []contract.Era{contract.Stateless}
	expect(t, c.ask("initialize", hello), "error.data.supported", `["2026-07-28"]`)
}

func FuzzExchange(f *testing.F) {
	f.Add(request("tools/call", `"name":"get","arguments":{"id":"a"},`+stateless))
	f.Add(`[` + request("initialize", ``) + `,` + request("subscriptions/listen", ``) + `,1]`)
	f.Fuzz(func(t *testing.T, message string) {
		reply := newStandIn(t, "").connect("2025-03-26").exchange([]byte(message))
		if reply != nil && (!gjson.ValidBytes(reply) || strings.Contains(string(reply), "\n")) {
			t.Errorf("the reply is not a line of JSON: %q", reply)
		}
	})
}
