package call

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// A Reply is the outcome of one call. Nothing in it is masked.
type Reply struct {
	// Skipped says why the call was not sent. If it is set, nothing else is.
	Skipped string
	// Fault is empty unless the call failed. TimedOut and Closed mean that no answer came.
	Fault fault.Kind
	// Disguised is set if the call failed although its result is not flagged as an error.
	Disguised bool
	// Text is the result's text content, or the error's message.
	Text string
	// ErrorData is the end of Text that is a JSON-RPC error's data, and not its message.
	ErrorData string
	// FromHTTP is set if Text is an HTTP answer, and not an MCP one.
	FromHTTP bool
	// TooLarge is set if the answer was given up for its size.
	TooLarge bool
	// Scopes are those that the server asked for when it refused the call.
	Scopes []string
	// Result is the whole result, also under isError; nil if there was none.
	Result   map[string]any
	Duration time.Duration   // of the last attempt
	Waits    []time.Duration // before each retry

	tool       string
	retryAfter time.Duration
}

// NewReply reads the result of a call to a tool, or the error that came in its stead.
func NewReply(tool string, rawResult []byte, err error) Reply {
	r := Reply{tool: tool}
	if err != nil {
		r.readError(err)
	} else {
		r.readResult(rawResult)
	}
	return r
}

func (r *Reply) readResult(raw []byte) {
	value, err := jsonv.Decode(raw)
	result, ok := value.(map[string]any)
	if !ok {
		r.Fault = fault.Crashed
		r.Text = cmp.Or(err, errors.New("the result is not a JSON object")).Error()
		return
	}
	var texts []string
	for _, block := range jsonv.At[[]any](result, "content") {
		text := cmp.Or(jsonv.At[string](block, "text"), jsonv.At[string](block, "resource", "text"))
		if text != "" {
			texts = append(texts, text)
		}
	}
	r.Result = result
	r.Text = strings.Join(texts, "\n")
	if result["isError"] == true {
		*r = r.AsError()
	} else if said := fault.Disguised(r.Text, r.Data()); said != "" {
		r.Disguised = true
		r.Text = said
		r.diagnose("")
	}
}

func (r *Reply) readError(err error) {
	r.Text = err.Error()
	r.TooLarge = errors.Is(err, jsonrpc.ErrTooLarge)
	rpc, isRPC := errors.AsType[*mcp.RPCError](err)
	status, isStatus := errors.AsType[*mcp.StatusError](err)
	wire, isWire := errors.AsType[*mcp.Error](err)
	switch {
	case isRPC:
		r.readRPCError(rpc)
	case isStatus:
		r.readStatus(status)
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		r.Fault = fault.TimedOut
		r.Text = "no answer in time"
	case errors.Is(err, mcp.ErrInputRequired):
		r.Fault = fault.Interactive
	case isWire && wire.Step == mcp.StepAuth:
		r.Fault = fault.Unauthenticated
	case isWire || errors.Is(err, mcp.ErrClosed):
		r.Fault = fault.Closed
	default:
		r.Fault = fault.Other
	}
}

// The JSON-RPC codes by which a server asks for what only a real client has.
const (
	codeVisitURL          = -32042
	codeMissingCapability = -32021
)

func (r *Reply) readRPCError(rpc *mcp.RPCError) {
	r.Text = rpc.Message
	if data := parse(string(rpc.Data)); data != nil {
		r.ErrorData = " " + jsonv.Compact(data)
		r.Text += r.ErrorData
	}
	r.diagnose(strconv.Itoa(rpc.Code))
	if rpc.Code == codeVisitURL || rpc.Code == codeMissingCapability {
		r.Fault = fault.Interactive
	}
}

// statusFaults says what the MCP server's own HTTP status means, whatever its body says.
var statusFaults = map[int]fault.Kind{
	http.StatusUnauthorized:        fault.Unauthenticated,
	http.StatusPaymentRequired:     fault.Denied,
	http.StatusForbidden:           fault.Denied,
	http.StatusTooManyRequests:     fault.Limited,
	http.StatusInternalServerError: fault.Crashed,
	http.StatusBadGateway:          fault.Upstream,
	http.StatusServiceUnavailable:  fault.Upstream,
	http.StatusGatewayTimeout:      fault.Upstream,
}

func (r *Reply) readStatus(status *mcp.StatusError) {
	r.Text = strings.TrimSpace(r.Text + " " + status.Body)
	r.FromHTTP = true
	r.diagnose("")
	r.Fault = cmp.Or(statusFaults[status.Status], r.Fault)
	if status.Expired {
		r.Fault = fault.SessionExpired
	}
	r.retryAfter = max(r.retryAfter, status.RetryAfter)
	if status.Scope != "" {
		r.Scopes = strings.Fields(status.Scope)
	}
}

// diagnose takes Text for an error that the server sent.
func (r *Reply) diagnose(code string) {
	r.Fault = fault.Diagnose(r.tool, code, r.Text).Kind
	r.retryAfter = fault.RetryAfter(r.Text)
	switch r.Fault {
	case fault.TimedOut, fault.Closed:
		// The server did answer, so what timed out or hung up is the service behind it.
		r.Fault = fault.Upstream
	case fault.Denied, fault.Unauthenticated:
		r.Scopes = fault.Scopes(r.Text)
	}
}

// Succeeded reports whether the call was sent, and answered with success.
func (r Reply) Succeeded() bool { return r.Skipped == "" && r.Fault == "" }

// ReadsAsError reports whether a result without the isError flag is an error all the same, or may be.
func (r Reply) ReadsAsError() bool {
	return r.Disguised || r.Succeeded() && fault.ReadsAsError(r.Text, r.Data())
}

// AsError returns the reply as it would be with isError set.
func (r Reply) AsError() Reply {
	if structured, _ := r.Structured(); r.Text == "" && structured != nil {
		r.Text = jsonv.Compact(structured)
	}
	r.Disguised = false
	r.diagnose("")
	return r
}

// Structured returns the result's structuredContent, and whether it has that member.
func (r Reply) Structured() (any, bool) {
	value, ok := r.Result["structuredContent"]
	return value, ok
}

// Data returns what the result says, as one JSON value: its structuredContent, or
// else its text read as JSON, or else the first block that is JSON, or else its text.
func (r Reply) Data() any {
	if structured, _ := r.Structured(); structured != nil {
		return unwrap(structured, r.Text)
	}
	if whole := parse(r.Text); whole != nil {
		return whole
	}
	for _, block := range jsonv.At[[]any](r.Result, "content") {
		switch value := parse(jsonv.At[string](block, "text")); value.(type) {
		case map[string]any, []any:
			return value
		}
	}
	if firstBlock := parse(jsonv.At[string](r.Result, "content", "0", "text")); firstBlock != nil {
		return firstBlock
	}
	return r.Text
}

// unwrap opens the {"result": TEXT} or {"content": TEXT} that some SDKs make of a
// tool's text, if that text is a JSON object. The wrapper's member stays in reach.
func unwrap(structured any, text string) any {
	wrapper, _ := structured.(map[string]any)
	if len(wrapper) != 1 {
		return structured
	}
	for _, key := range []string{"result", "content"} {
		if wrapper[key] != text {
			continue
		}
		if inner, ok := parse(text).(map[string]any); ok {
			if inner[key] == nil {
				inner[key] = text
			}
			return inner
		}
	}
	return structured
}

// parse returns the value of a JSON text, or nil if it is not one.
func parse(text string) any {
	value, err := jsonv.Decode([]byte(text))
	if err != nil {
		return nil
	}
	return value
}

// Sample returns a success as it counts towards the shape of its tool's results.
func (r Reply) Sample() shape.Result {
	if structured, _ := r.Structured(); structured != nil {
		return shape.Result{JSON: structured, Structured: true, Text: r.Text}
	}
	return shape.Result{JSON: r.Data(), Text: r.Text}
}
