package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/config"
)

func history(t testing.TB) []Version {
	t.Helper()
	const common = `
		{"name":"get","annotations":{"readOnlyHint":true},"inputSchema":{"properties":{"id":{"type":"integer"}},"required":["id"]},
			"outputSchema":{"type":"object","properties":{"title":{"type":"string"}}}},
		{"name":"add","inputSchema":{"properties":{"text":{"type":"string"},"timeout":{"type":"integer"}}}},
		{"name":"delete","inputSchema":{"properties":{"id":{}}}},
		{"name":"status","inputSchema":{}},
		{"name":"stats","inputSchema":{"properties":{"by":{"enum":["day","tag"]}}}},`
	return []Version{
		version(t, "1.0", `[`+common+`{"name":"archive","inputSchema":{}},
			{"name":"search","inputSchema":{"properties":{"q":{},"sort":{"enum":["date","relevance"]},"tag":{}}},"outputSchema":{"properties":{"n":{"type":"string"}}}}]`),
		version(t, "2.0", `[`+common+`
			{"name":"search","inputSchema":{"properties":{"q":{},"sort":{"enum":["date"]}}},"outputSchema":{"properties":{"n":{"type":"integer"}}}}]`),
	}
}

// Each signature has a trace that shows it, and near misses that must not.
var trajectories = []struct{ name, trace, want string }{
	{"schema", `
		get {"id":1}
		search {"sort":"relevance"} -> it went wrong
		search {"q":"b"}`, "schema schema-drift at 2: search fits 1.0 and not 2.0: sort is not one of the allowed values"},
	{"schema: a dropped argument", `search {"tag":"a"} -> it went wrong`, "schema schema-drift at 1: search fits 1.0 and not 2.0: tag is no longer declared"},
	{"schema: a removed tool", `archive {} -> Unknown tool`, "schema schema-drift at 1: archive fits 1.0 and not 2.0: the tool is not listed"},
	{"schema: under a repair cycle", `
		search {"sort":"relevance","q":"a"} -> Invalid arguments
		search {"sort":"relevance","q":"b"} -> Invalid arguments
		search {"sort":"relevance","q":"c"} -> Invalid arguments`, "schema schema-drift at 1"},
	{"near schema: it worked at the time", `search {"sort":"relevance"}`, ""},
	{"near schema: it failed for its token", `search {"sort":"relevance"} -> HTTP 401`, "environment credentials at 1"},
	{"near schema: it fits both", `search {"sort":"date"} -> it went wrong`, "unknown unexplained at 1"},

	{"prompt: a made-up tool", `find {} -> Unknown tool`, "prompt unknown-tool at 1: find is in no version"},
	{"prompt: a made-up value", `search {"sort":"best"} -> no`, "prompt invalid-arguments at 1: search fits no version: sort is not one of the allowed values"},
	{"prompt: a made-up argument", `search {"order":"date"} -> Invalid arguments`, "prompt invalid-arguments at 1: search fits no version: order was never declared"},
	{"prompt: no reply on record", `get {} -> ?`, "prompt invalid-arguments at 1: get fits no version: id is required"},
	{"near prompt: mended at once", `
		get {"id":"1"} -> Invalid arguments
		get {"id":1}`, ""},
	{"near prompt: an extra argument did no harm", `get {"id":1,"verbose":true} -> no such note`, "unknown unexplained at 1"},

	{"repeated call", `
		status {}
		search {"q":"a","sort":"date"}
		search {"sort":"date","q":"a"}
		search {"q":"a","sort":"date"}`, "workflow repeated-call at 2"},
	{"near repeated call: twice", "search {}\nsearch {}", ""},
	{"near repeated call: paging", "search {\"q\":1}\nsearch {\"q\":2}\nsearch {\"q\":3}", ""},
	{"near repeated call: the result moves", "search {} -> {\"n\":1}\nsearch {} -> {\"n\":2}\nsearch {} -> {\"n\":3}", ""},
	{"near repeated call: polling", "status {}\nstatus {}\nstatus {}\nstatus {}", ""},
	{"near repeated call: backing off", "search {} -> HTTP 429\nsearch {} -> HTTP 429\nsearch {} -> HTTP 429\nsearch {}", ""},

	{"oscillation", `
		status {}
		search {}
		get {"id":1}
		search {}
		get {"id":1}
		search {}`, "workflow oscillation at 2: search and get took turns"},
	{"near oscillation: progress", "search {}\nget {\"id\":1}\nsearch {}\nget {\"id\":2}\nsearch {}\nget {\"id\":3}", ""},
	{"near oscillation: a second look", "search {}\nget {\"id\":1}\nsearch {}", ""},

	{"repair cycle", `
		get {"id":"a"} -> Invalid arguments
		search {}
		get {"id":"b"} -> Invalid arguments
		get {} -> Invalid arguments`, "workflow repair-cycle at 1"},
	{"near repair cycle: mended on the third try", "get {\"id\":\"a\"} -> no\nget {} -> no\nget {\"id\":1}", ""},
	{"near repair cycle: successes between", "get {\"id\":1} -> no\nget {\"id\":2}\nget {\"id\":3} -> no\nget {\"id\":4} -> no\nget {\"id\":5}", ""},

	{"halt", "search {}\nget {\"id\":1} -> 429 Too Many Requests", "workflow halt at 2: get hit a rate limit, which can be retried"},
	{"halt: a read timed out", `get {"id":1} -> Request timed out`, "workflow halt at 1"},
	{"near halt: retried", "get {\"id\":1} -> 503 Service Unavailable\nget {\"id\":1}", ""},
	{"near halt: nothing to retry", `get {"id":1} -> note 429 not found`, "unknown unexplained at 1"},
	{"near halt: a write timed out", `add {} -> context deadline exceeded`, "environment timeout at 1"},

	{"out of order", "delete {\"id\":1}\nget {\"id\":1}", "workflow out-of-order at 1: delete was called before get had succeeded"},
	{"out of order: the prerequisite failed", "get {\"id\":1} -> no\ndelete {\"id\":1}", "workflow out-of-order at 2"},
	{"near out of order", "get {\"id\":1}\nsearch {}\ndelete {\"id\":1}", ""},

	{"over budget", "add {\"text\":\"a\"}\nadd {\"text\":\"b\"}\nadd {\"text\":\"c\"}", "workflow over-budget at 3: add went past the budget of 2 for a*"},
	{"near over budget", "add {\"text\":\"a\"}\nadd {\"text\":\"b\"}\nsearch {}", ""},

	{"rate limit", "search {} -> rate_limit_error\nsearch {} -> API rate limit exceeded (403)", "environment rate-limit at 1"},
	{"rate limit: the run went on without", "search {} -> status 429\nget {\"id\":1}", "environment rate-limit at 1"},
	{"near rate limit: it passed", "search {} -> Rate limited\nsearch {}", ""},
	{"credentials", "search {}\nadd {} -> The access token has expired", "environment credentials at 2"},
	{"near credentials: a page token", `search {} -> invalid page token`, "unknown unexplained at 1"},
	{"scope", `add {} -> error="insufficient_scope"`, "environment scope at 1"},
	{"near scope: a number in prose", `get {"id":403} -> there is no note 403`, "unknown unexplained at 1"},
	{"timeout", "get {\"id\":1} -> timed out\nget {\"id\":1} -> timed out", "environment timeout at 1"},
	{"near timeout: a parameter's name", `add {"timeout":"1"} -> Invalid arguments: timeout must be a number`, "prompt invalid-arguments at 1"},
	{"unavailable", "search {} -> Bad Gateway\nsearch {} -> Bad Gateway", "environment unavailable at 1"},
	{"near unavailable: it came back", "search {} -> Bad Gateway\nsearch {}", ""},
	{"disconnected", `search {} -> connection closed: the server exited`, "environment disconnected at 1"},
	{"near disconnected: no reply on record", `search {} -> ?`, ""},

	{"result shape", "get {\"id\":1} -> {\"title\":\"a\"}\nget {\"id\":2} -> {\"title\":[]}", "environment result-shape at 2: get answered in a shape that no version allows: title must be string, not array"},
	{"result shape: no schema, a type", `
		stats {} -> {"n":1}
		stats {} -> {"n":2}
		stats {} -> {"n":"3"}`, "environment result-shape at 3: stats answered in another shape than before: result.n was a number and is now a string"},
	{"result shape: no schema, a name", "stats {} -> {\"n\":1}\nstats {} -> {\"n\":2}\nstats {} -> {\"count\":3}", "environment result-shape at 3"},
	{"near result shape: the schema changed too", `search {} -> {"n":"1"}`, ""},
	{"near result shape: an optional field", "stats {} -> {\"n\":1,\"next\":\"a\"}\nstats {} -> {\"n\":2,\"next\":\"b\"}\nstats {} -> {\"n\":null}", ""},
	{"near result shape: another question", "stats {\"by\":\"day\"} -> {\"n\":1}\nstats {\"by\":\"day\"} -> {\"n\":2}\nstats {\"by\":\"tag\"} -> {\"n\":{}}", ""},
}

func TestAttribution(t *testing.T) {
	o := Options{Pins: history(t), Config: config.Replay{
		Order: []config.Order{{Tool: "del*", After: "get"}}, Budgets: map[string]config.Budget{"a*": 2}, Polling: []string{"status"},
	}}
	for _, c := range trajectories {
		for _, content := range []string{spans(c.trace), messages(c.trace)} {
			r, _ := play(t, o, content)
			var got string
			for _, run := range r.calls.Runs.List {
				got += fmt.Sprintf("%s %s at %d: %s %s", run.Layer, run.Signature, run.Call, run.Tool, run.Evidence)
			}
			if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" || r.calls.Runs.Total != 1 {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}

func TestAListThatACallNeverMetIsNotBlamed(t *testing.T) {
	pins := history(t)
	const handshake = `{"jsonrpc":"2.0","id":"i","result":{"serverInfo":{"version":"1.0"}}}` + "\n"
	for _, c := range []struct {
		o           Options
		trace, want string
	}{
		{Options{Pins: pins[:1], Against: pins[1]}, messages(`search {"sort":"relevance"} -> the index is rebuilding`), unknown},
		{Options{Pins: pins[:1], Against: pins[1]}, messages(`search {"sort":"relevance"} -> Invalid arguments`), schemaLayer},
		{Options{Pins: pins}, handshake + messages(`search {"sort":"relevance"} -> the index is rebuilding`), unknown},
	} {
		if r, _ := play(t, c.o, c.trace); r.calls.Runs.Layers[c.want] != 1 {
			t.Errorf("%s: got %v, want %s", c.trace, r.calls.Runs.Layers, c.want)
		}
	}
}

func TestRunsAreKeptApartAndBounded(t *testing.T) {
	var b strings.Builder
	const n = maxOpen + maxListed
	for i := range n {
		b.WriteString(strings.ReplaceAll(spans(`search {} -> HTTP 401`), `"t1"`, fmt.Sprintf(`"t%d"`, i)))
	}
	r, _ := play(t, Options{Pins: history(t)}, b.String())
	if runs := r.calls.Runs; runs.Total != n || runs.Layers[environment] != n || len(runs.List) != maxListed || len(runs.List[0].Also) > 0 {
		t.Errorf("%d runs, %v, %d listed", runs.Total, runs.Layers, len(runs.List))
	}
}
