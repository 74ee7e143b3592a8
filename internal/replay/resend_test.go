package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// A parrot is a pinned server whose tools, get and put, answer as their argument
// says: with the error in "fail", with the text in "say", or with the structured result {"n": n}.
type parrot struct {
	project *server.Project
	address *config.Address
	calls   atomic.Int32
	failure string // the error of a call that names none
	onCall  func() // if set, runs before each answer
}

func startParrot(t *testing.T) *parrot {
	t.Helper()
	p := &parrot{project: &server.Project{Store: contract.Store{Dir: t.TempDir()}}}
	s := sdk.NewServer(&sdk.Implementation{Name: "notes", Version: "1.0"}, nil)
	for name, readOnly := range map[string]bool{"get": true, "put": false} {
		s.AddTool(&sdk.Tool{
			Name:         name,
			Annotations:  &sdk.ToolAnnotations{ReadOnlyHint: readOnly},
			InputSchema:  json.RawMessage(`{"type":"object","properties":{"fail":{"type":"string"},"n":{}}}`),
			OutputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
		}, p.answer)
	}
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil))
	t.Cleanup(web.Close)
	p.address = &config.Address{URL: web.URL}
	live, failure := p.project.Fetch(t.Context(), &config.Server{Name: "notes", URL: web.URL}, nil)
	if failure != nil {
		t.Fatal(failure)
	}
	if _, err := p.project.Store.Save("notes", "1.0", live.Snapshot); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *parrot) answer(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	p.calls.Add(1)
	if p.onCall != nil {
		p.onCall()
	}
	arguments := struct {
		Fail string
		Say  *string
		N    any
	}{Fail: p.failure, N: 1}
	_ = json.Unmarshal(request.Params.Arguments, &arguments) // an argument of the wrong type counts as absent
	if arguments.Say != nil {
		text := []sdk.Content{&sdk.TextContent{Text: *arguments.Say}}
		return &sdk.CallToolResult{Content: text, StructuredContent: map[string]any{"result": *arguments.Say}}, nil
	}
	if arguments.Fail != "" {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: arguments.Fail}}}, nil
	}
	return &sdk.CallToolResult{StructuredContent: map[string]any{"n": arguments.N}}, nil
}

// resend replays a trace with --live, and returns the report with its "live" list.
func (p *parrot) resend(ctx context.Context, t *testing.T, content string, o Options) (played, []resentCall) {
	t.Helper()
	o.Pin = "notes"
	o.Address = p.address
	o.Traces = []string{filepath.Join(t.TempDir(), "trace.jsonl")}
	if o.Resend == nil {
		o.Resend = &Resend{}
	}
	if err := os.WriteFile(o.Traces[0], []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	outcomes, err := Run(ctx, p.project, o)
	if err != nil || len(outcomes[0].Details) != 2 {
		t.Fatalf("%v, %+v", err, outcomes)
	}
	outcome := outcomes[0]
	var resent []resentCall
	if err := json.Unmarshal(outcome.Details[1].JSON, &resent); err != nil {
		t.Fatal(err)
	}
	return played{Server: outcome}, resent
}

func TestResendOutcomes(t *testing.T) {
	const standIn = `{"tool":"get","arguments":{"fail":%q}}`
	failing := func(message, recorded string) string {
		return messages(fmt.Sprintf(`get {"fail":%q} -> %s`, message, recorded))
	}
	saying := func(text string) string {
		const exchange = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get","arguments":{"say":%q}}}
{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":{"n":1}}}`
		return fmt.Sprintf(exchange, text)
	}
	p := startParrot(t)
	for name, c := range map[string]struct {
		trace string
		want  resendOutcome
	}{
		"works as it did":             {messages(`get {}`), passed},
		"works, with no record":       {messages(`get {} -> ?`), passed},
		"works now":                   {messages(`get {} -> it went wrong`), fixed},
		"works, though it misfits":    {messages(`get {"fail":1} -> ?`), fixed},
		"gives a result that misfit":  {messages(`get {"n":"one"}`), failed},
		"is refused now":              {failing("Invalid arguments", "ok"), failed},
		"crashes now":                 {failing("nil pointer dereference", "ok"), failed},
		"fails with no flag":          {saying("Error: tree is not iterable"), failed},
		"now gives nothing":           {saying("null"), inconclusive},
		"fails as it did":             {failing("Invalid arguments", "Invalid arguments"), stillFails},
		"names a record now gone":     {failing("note not found", "ok"), failed},
		"has lost its back end":       {failing("connection refused", "ok"), failed},
		"may never have had a record": {failing("note not found", "?"), inconclusive},
		"never found its record":      {failing("note not found", "note not found"), stillFails},
		"lacks a permission":          {failing("permission denied", "ok"), inconclusive},
		"has an expired token":        {failing("Your token has expired", "ok"), inconclusive},
		"is a refused stand-in":       {fmt.Sprintf(standIn, "Invalid arguments"), inconclusive},
		"is a stand-in that crashes":  {fmt.Sprintf(standIn, "nil pointer dereference"), failed},
		"is a stand-in with a host":   {`{"tool":"get","arguments":{"db":{"host":"text"}}}`, skipped},
		"holds a masked value":        {messages(`get {"n":"[masked]"}`), skipped},
		"writes":                      {messages(`put {}`), skipped},
	} {
		p.calls.Store(0)
		got, resent := p.resend(t.Context(), t, c.trace, Options{})
		testedNothing := c.want == skipped || c.want == inconclusive
		if len(resent) != 1 || resent[0].Outcome != c.want || (got.Error != nil) != testedNothing {
			t.Errorf("a call that %s: got %+v, %+v; want %s", name, resent, got.Error, c.want)
		}
		if sent := p.calls.Load() > 0; sent == (c.want == skipped) {
			t.Errorf("a call that %s: sent is %v", name, sent)
		}
		finding, _, _ := strings.Cut(got.lines("resent-"), " :")
		findings := map[resendOutcome]string{
			failed:     "breaking resent-call-fails",
			stillFails: "warning resent-call-still-fails",
		}
		if !strings.Contains(name, "stand-in") {
			findings[inconclusive] = "warning resent-call-inconclusive"
		}
		if finding != findings[c.want] {
			t.Errorf("a call that %s: got the finding %q", name, finding)
		}
	}
}

func TestAWriteIsSentAgainOnlyWithConsent(t *testing.T) {
	answering := func(yes bool) call.Consent {
		return call.Consent{Ask: func(context.Context, string) bool { return yes }}
	}
	p := startParrot(t)
	for name, c := range map[string]struct {
		consent call.Consent
		sent    int32
	}{
		"allowed":   {call.Consent{Allow: []string{"put"}}, 1},
		"confirmed": {answering(true), 1},
		"declined":  {answering(false), 0},
	} {
		p.calls.Store(0)
		p.resend(t.Context(), t, messages("put {\"n\":1}\nput {\"n\":2}"), Options{Resend: &Resend{Consent: c.consent}})
		if got := p.calls.Load(); got != c.sent {
			t.Errorf("%s: %d calls were sent, want %d", name, got, c.sent)
		}
	}
}

func TestResendShowsTodaysErrorOnlyOnRequest(t *testing.T) {
	p := startParrot(t)
	trace := messages(`get {"fail":"Ada and hunter22 are invalid","password":"hunter22"} -> yesterday's error`)
	for show, want := range map[bool]string{false: "", true: "Ada and [masked] are invalid"} {
		got, resent := p.resend(t.Context(), t, trace, Options{ShowValues: show})
		all := fmt.Sprintf("%+v %s", got.Server, got.Details[1].JSON)
		if resent[0].Error != want || strings.Contains(all, "Ada") != show || strings.Contains(all, "hunter22") {
			t.Errorf("with ShowValues %v: %s", show, all)
		}
	}
}

func TestCallsThatFindNoRoomFailTheResend(t *testing.T) {
	large := strings.Repeat("x", maxSpecimenBytes/2)
	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"get","arguments":%s}}` + "\n"
	trace := fmt.Sprintf(call, 1, `{}`) + fmt.Sprintf(call, 2, `{"a":"[masked]`+large+`"}`) +
		fmt.Sprintf(call, 3, `{"b":"[masked]`+large+`"}`) + fmt.Sprintf(call, 4, `{"n":1}`)
	got, _ := startParrot(t).resend(t.Context(), t, trace, Options{})
	if got.Error == nil || !strings.Contains(got.Error.Message, "--live left out 1 call") {
		t.Errorf("got %+v", got.Error)
	}
}

func TestAnInterruptedResendIsAnError(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	p := startParrot(t)
	p.onCall = interrupt
	got, resent := p.resend(ctx, t, messages("get {}\nget {\"n\":1}"), Options{})
	if got.Error == nil || *got.Error != (report.Error{Step: "call", Message: "interrupted"}) {
		t.Errorf("got %+v", got.Error)
	}
	if len(resent) != 2 || resent[1].Outcome == passed || p.calls.Load() != 1 {
		t.Errorf("got %+v after %d calls", resent, p.calls.Load())
	}
}

func TestOnlyAReplacedValueExcusesASavedCall(t *testing.T) {
	p := startParrot(t)
	p.failure = "ENOENT: no such file or directory"
	for arguments, want := range map[string]resendOutcome{`{}`: failed, `{"limit":5}`: failed, `{"n":1}`: inconclusive} {
		_, resent := p.resend(t.Context(), t, `{"tool":"get","arguments":`+arguments+`}`, Options{})
		if resent[0].Outcome != want {
			t.Errorf("%s: got %+v, want %s", arguments, resent, want)
		}
	}
}

func TestASavedWriteIsNotSentWithMadeUpValues(t *testing.T) {
	p := startParrot(t)
	allowed := Options{Resend: &Resend{Consent: call.Consent{Allow: []string{"put"}}}}
	_, resent := p.resend(t.Context(), t, `{"tool":"put","arguments":{"n":1}}`, allowed)
	if p.calls.Load() != 0 || resent[0].Outcome != skipped {
		t.Errorf("%d calls were sent: %+v", p.calls.Load(), resent)
	}
}
