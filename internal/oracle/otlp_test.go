package oracle

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

func recorded() (lines []string) {
	r := trace.Recorder{Version: "1.0.0", Server: "notes", Session: "s1", Transport: "pipe"}
	w := &trace.Wire{Done: func(c *trace.Call) {
		c.Span = fmt.Sprintf("%016x", len(lines)+1)
		if c.Trace == "" {
			c.Trace = strings.Repeat("ab", 16)
		}
		lines = append(lines, string(r.Line(c)))
	}}
	w.Received([]byte(`{"id":0,"result":{"protocolVersion":"2025-06-18","serverInfo":{"version":"1.4.0"}}}`), 1)
	w.Sent([]byte(`{"id":1,"method":"tools/call","params":{"name":"get","arguments":{"id":9007199254740993},`+
		`"_meta":{"traceparent":"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"}}}`), 10)
	w.Received([]byte(`{"id":1,"method":"roots/list"}`), 11)
	w.Sent([]byte(`{"id":1,"result":{"roots":[]}}`), 12)
	w.Received([]byte(`{"id":1,"result":{"content":[],"structuredContent":{"n":1}}}`), 20)
	w.Sent([]byte(`[{"id":2,"method":"tools/call","params":{"name":"a\u001b"}},`+
		`{"id":3,"method":"tools/call","params":{"name":"b","arguments":[1]}}]`), 30)
	w.Received([]byte(`{"id":2,"error":{"code":-32602,"message":"unknown tool"}}`), 40)
	w.Close("", 50)
	return lines
}

func TestOpenTelemetryReadsOurLines(t *testing.T) {
	var got []string
	for _, line := range recorded() {
		traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(line))
		if err != nil || traces.SpanCount() != 1 {
			t.Fatalf("%v in %s", err, line)
		}
		s := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
		a := s.Attributes().AsRaw()
		got = append(got, fmt.Sprintf("%q %s %.4s/%.4s %d-%d %s %v %v %v %v",
			s.Name(), s.Kind(), s.TraceID(), s.ParentSpanID(), s.StartTimestamp(), s.EndTimestamp(), s.Status().Code(),
			a["mcp.method.name"], a["mcp.protocol.version"], a["gen_ai.tool.call.arguments"], a["error.type"]))
	}
	want := `"tools/call get" Client 4bf9/00f0 10-20 Unset tools/call 2025-06-18 {"id":9007199254740993} <nil>
"tools/call a\x1b" Client abab/ 30-40 Error tools/call 2025-06-18 {} -32602
"tools/call b" Client abab/ 30-50 Unset tools/call 2025-06-18 [1] <nil>`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestWeReadWhatOpenTelemetryWrites(t *testing.T) {
	var ours, theirs string
	for _, line := range recorded() {
		traces, _ := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(line))
		data, _ := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
		ours += line
		theirs += string(data) + "\n"
	}
	want := `4bf9 notes/get@1.4.0 {"id":9007199254740993} ok "" "" {"n":1}
abab notes/a` + "\x1b" + `@1.4.0 {} failed "-32602" "unknown tool"
abab notes/b@1.4.0 [1] unknown "" ""`
	for _, file := range []string{ours, theirs} {
		var got []string
		reader := &trace.Reader{Call: func(c *trace.Call) { got = append(got, describe(c)) }}
		if err := reader.Read("calls.jsonl", strings.NewReader(file)); err != nil {
			t.Fatal(err)
		}
		reader.Close()
		if strings.Join(got, "\n") != want {
			t.Errorf("got\n%s", strings.Join(got, "\n"))
		}
	}
}

func describe(c *trace.Call) string {
	output, _ := c.Output()
	outcome := []string{"unknown", "ok", "failed"}[c.Outcome]
	return strings.TrimSpace(fmt.Sprintf("%.4s %s/%s@%s %s %s %q %q %s",
		c.Trace, c.Server, c.Tool, c.Version, c.Arguments, outcome, c.Code, c.Error, output))
}
