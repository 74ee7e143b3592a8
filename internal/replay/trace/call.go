// Package trace reads recorded tool calls from the files that people already
// hold, in bounded memory, and writes calls as OpenTelemetry spans.
package trace

import (
	"fmt"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Call is one recorded tool call. Whatever the record does not say is zero.
type Call struct {
	// Tool is the name as recorded, perhaps with a client's prefix.
	Tool string
	// Server is what the client calls the server. Peer is a weaker sign of it:
	// the address that was called, or the service that answered.
	Server, Peer string
	// Version is the server's own version, and Protocol the revision spoken.
	Version, Protocol string
	Source            Source

	// Arguments is JSON text, unless a model wrote something else. It is empty
	// if the arguments were not recorded.
	Arguments string
	// Clip is the length from which the recorder may have cut a string; 0 if it cuts none.
	Clip int
	// StandIn marks a call from replay --save, whose values are made up.
	StandIn bool

	Outcome Outcome
	// Code classes a failure, as a JSON-RPC code or an error.type does, and Error words it.
	Code, Error string
	// Result is JSON text: a tools/call result, or whatever was recorded instead.
	Result string

	// Opaque marks a call that was answered, in a form that cannot be unwrapped. It has no Outcome or Result.
	Opaque bool

	// Run is the same for the calls of one trajectory.
	Run string
	// Trace, Span and Parent are OpenTelemetry's ids, and Request is JSON-RPC's.
	Trace, Span, Parent, Request string
	// Start and End are in nanoseconds since 1970.
	Start, End int64
	File       string
	Line       int

	parts resultParts // of Result, once the call is handed over; several stages ask for them

	vantages vantages // who recorded it
	session  string   // the MCP session
	modelID  string   // the model's id for the call

	// loneArgument is the JSON value of the call's only argument, if its name was not recorded.
	loneArgument string
	// inSession says that Trace may cover a whole connection, and so many runs.
	inSession bool

	open     bool   // its reply may still come
	key      string // under which a Wire waits for that
	idShared bool   // a request of the server's own has the same id
}

// A Source says how much a record proves about its call.
type Source int

// The sources.
const (
	// Agent is a framework's or a model's record. The tool may not be an MCP tool at all.
	Agent Source = iota
	// Telemetry is a span of an MCP call, in a file that may cover several servers.
	Telemetry
	// Connection is a message from the conversation with one server.
	Connection
)

// An Outcome is how a call ended.
type Outcome int

// The outcomes.
const (
	Unrecorded Outcome = iota
	Succeeded
	Failed
)

// Cancelled is the Code of a call that the client gave up.
const Cancelled = "cancelled"

// toolError is the Code of a failure that the tool reported in its result.
const toolError = "tool_error"

// maxError bounds the text kept of a failure.
const maxError = 2000

func (c *Call) fail(code, message string) {
	c.Outcome = Failed
	c.Code = code
	c.Error = message
}

// Detach copies the call's texts into one allocation, so that it keeps nothing else alive, such as its whole line.
func (c *Call) Detach() {
	c.Error = c.Error[:min(len(c.Error), maxError)]
	c.parts = resultParts{}
	var b strings.Builder
	b.Grow(c.size())
	for _, s := range c.texts() {
		b.WriteString(*s)
		*s = b.String()[b.Len()-len(*s):]
	}
}

func (c *Call) size() int {
	n := 0
	for _, s := range c.texts() {
		n += len(*s)
	}
	return n
}

func (c *Call) texts() [17]*string {
	return [...]*string{
		&c.Tool, &c.Server, &c.Peer, &c.Version, &c.Protocol, &c.Arguments, &c.Code, &c.Error,
		&c.Result, &c.Run, &c.Trace, &c.Span, &c.Parent, &c.Request, &c.session, &c.modelID, &c.loneArgument,
	}
}

// A Sample tells a report's reader where to find a call. It keeps none of the call alive.
type Sample struct {
	Trace string `json:"traceId,omitempty"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	// Arguments and Error are set only on request.
	Arguments string `json:"arguments,omitempty"`
	Error     string `json:"error,omitempty"`
}

// The bytes that a Sample keeps of each text.
const (
	sampledTrace     = 64
	sampledArguments = 2000
	sampledError     = 500
)

// Sample says where c is and, on request, what it held. Nothing in it is masked yet.
func (c *Call) Sample(withValues bool) Sample {
	s := Sample{Trace: ClipWords(c.Trace, sampledTrace), File: c.File, Line: c.Line}
	if withValues {
		s.Error = ClipWords(c.Error, sampledError)
		s.Arguments = "(too long to show)"
		if len(c.Arguments) <= sampledArguments {
			s.Arguments = strings.Clone(c.Arguments)
		}
	}
	return s
}

// ClipWords copies the whole words in the first n bytes of s. It is for text that is
// masked later, since half a secret would not be recognised.
func ClipWords(s string, n int) string {
	if len(s) <= n {
		return strings.Clone(s)
	}
	return s[:strings.LastIndexByte(s[:n], ' ')+1] + "…"
}

// Masked returns s with its secrets hidden. The masker may be nil.
func (s Sample) Masked(masker *secret.Masker) Sample {
	masker.JSON(&s.Arguments, &s.Error)
	return s
}

// Where gives the call's file and line, and its trace unless that is knownTrace.
func (s Sample) Where(knownTrace string) string {
	if s.Trace != "" && s.Trace != knownTrace {
		return fmt.Sprintf("%s:%d (trace %s)", s.File, s.Line, s.Trace)
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Values gives the arguments and the error, or "" if they were not asked for.
func (s Sample) Values() string {
	return strings.TrimSpace(text.Clip(s.Arguments, 300) + " " + s.Error)
}
