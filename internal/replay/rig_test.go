package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

func parse(t testing.TB, label, tools string) history.Version {
	t.Helper()
	snapshot, err := contract.Parse([]byte(tools))
	if err != nil {
		t.Fatal(err)
	}
	return history.Version{Label: label, Snapshot: snapshot}
}

// releases returns two lists. The second has no archive, and its search has changed.
func releases(t testing.TB) []history.Version {
	t.Helper()
	const common = `
		{"name":"get","annotations":{"readOnlyHint":true},
			"inputSchema":{"properties":{"id":{"type":"integer"}},"required":["id"]},
			"outputSchema":{"type":"object","properties":{"title":{"type":"string"}}}},
		{"name":"add","inputSchema":{"properties":{"text":{"type":"string"},"timeout":{"type":"integer"}}}},
		{"name":"delete","inputSchema":{"properties":{"id":{}}}},
		{"name":"status","inputSchema":{}},
		{"name":"stats","inputSchema":{"properties":{"by":{"enum":["day","tag"]}}}},`
	return []history.Version{
		parse(t, "1.0", `[`+common+`
			{"name":"archive","inputSchema":{}},
			{"name":"search","inputSchema":{"properties":{"q":{},"sort":{"enum":["date","relevance"]},"tag":{}}},
				"outputSchema":{"properties":{"n":{"type":"string"}}}}]`),
		parse(t, "2.0", `[`+common+`
			{"name":"search","inputSchema":{"properties":{"q":{},"sort":{"enum":["date"]}}},
				"outputSchema":{"properties":{"n":{"type":"integer"}}}}]`),
	}
}

// oneTool returns a list with the tool f. keywords are added to its input schema.
func oneTool(t testing.TB, label, properties string, keywords ...string) history.Version {
	t.Helper()
	input := strings.Join(append([]string{`"type":"object","properties":{` + properties + `}`}, keywords...), ",")
	return parse(t, label, `[{"name":"f","description":"F.","inputSchema":{`+input+`}}]`)
}

// change returns the setup in which f's properties go from old to new.
func change(t testing.TB, old, new string, newKeywords ...string) setup {
	t.Helper()
	return setup{pins: []history.Version{oneTool(t, "1", old)}, against: oneTool(t, "2", new, newKeywords...)}
}

// script turns lines of "TOOL ARGUMENTS -> OUTCOME" into calls of one run. The
// outcome is ok, ?, a structured result, or the text of an error.
func script(lines string) []*trace.Call {
	var calls []*trace.Call
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		call, outcome, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		tool, arguments, _ := strings.Cut(call, " ")
		c := &trace.Call{Tool: tool, Arguments: arguments, Outcome: trace.Succeeded, Result: `{"content":[]}`}
		switch {
		case outcome == "?":
			c.Outcome = trace.Unrecorded
			c.Result = ""
		case strings.HasPrefix(outcome, "{"):
			c.Result = `{"content":[],"structuredContent":` + outcome + "}"
		case outcome != "" && outcome != "ok":
			c.Outcome = trace.Failed
			c.Code = "tool_error"
			c.Error = outcome
			c.Result = `{"isError":true,"content":[{"type":"text","text":` + jsonv.Compact(outcome) + "}]}"
		}
		calls = append(calls, c)
	}
	return calls
}

// spans returns a script as record writes it.
func spans(lines string) string {
	var b strings.Builder
	for i, c := range script(lines) {
		c.Trace = "t1"
		c.Span = fmt.Sprint(i)
		c.Start = int64(i + 1)
		b.Write(trace.Recorder{Server: "notes"}.Line(c))
	}
	return b.String()
}

// messages returns a script as JSON-RPC lines.
func messages(lines string) string {
	var b strings.Builder
	for i, c := range script(lines) {
		const request = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
		fmt.Fprintf(&b, request+"\n", i, c.Tool, cmp.Or(c.Arguments, "{}"))
		if c.Result != "" {
			fmt.Fprintf(&b, `{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", i, c.Result)
		}
	}
	return b.String()
}

// played is the report of a replay, with its "calls" object decoded.
type played struct {
	report.Server
	calls callsReport
}

// play replays traces of the server notes. The last pin is compared, by default with itself.
func play(t testing.TB, s setup, traces ...string) played {
	t.Helper()
	s.name = "notes"
	s.pin = len(s.pins) - 1
	if s.against.Snapshot == nil {
		s.against = s.pins[s.pin]
	}
	s.drift = testenv.Must(rules.Find(t.Context(), s.pins[s.pin].Snapshot, s.against.Snapshot, s.policy))
	r := newReplayer(s)
	for _, content := range traces {
		if err := r.read("trace", strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
	}
	var p played
	if err := cmp.Or(r.endTraces(), r.report(&p.Server)); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(p.Details[0].JSON, &p.calls); err != nil {
		t.Fatal(err)
	}
	return p
}

// status says how the calls were judged, in a word for each.
func (p played) status() string {
	c := p.calls
	return strings.TrimSpace(strings.Repeat("valid ", c.Valid) + strings.Repeat("broken ", c.Broken) +
		strings.Repeat("invalid ", c.AlreadyInvalid) + strings.Repeat("unjudged ", c.Unjudged))
}

// lines returns a line for each finding whose rule's id starts with prefix.
func (p played) lines(prefix string) string {
	var b strings.Builder
	for _, f := range p.Findings {
		if strings.HasPrefix(f.Rule, prefix) {
			fmt.Fprintf(&b, "%s %s %s: %s\n", f.Severity, f.Rule, f.Path, f.Detail)
		}
	}
	return b.String()
}
