package trace

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// The attributes that mcpdrift adds to OpenTelemetry's.
const (
	formatKey  = "mcpdrift.format.version"
	serverKey  = "mcpdrift.server.name"
	versionKey = "mcpdrift.server.version"
	unendedKey = "mcpdrift.outcome.unknown"
)

// OTLP's numbers for the kind of a span and for its status.
const (
	serverKind  = 2
	clientKind  = 3
	errorStatus = 2
)

// readSpan reads a span or a log record, if it describes a tool call.
func (f *file) readSpan(span object) {
	var room [24]member
	attributes := appendAttributes(room[:0], span.get("attributes"))
	described, ok := readToolSpan(span, attributes)
	if !ok {
		if isToolResultEvent(span, attributes) {
			f.hold(readToolResultEvent(span, attributes))
		} else {
			f.spans.tasks.note(span, attributes)
		}
		return
	}
	c := &Call{
		Tool:      described.tool,
		Trace:     span.text("traceId", "trace_id"),
		Span:      span.text("spanId", "span_id"),
		Parent:    span.text("parentSpanId", "parent_span_id"),
		Start:     span.get("startTimeUnixNano", "start_time_unix_nano").Int(),
		End:       span.get("endTimeUnixNano", "end_time_unix_nano").Int(),
		modelID:   described.modelID,
		vantages:  framework,
		inSession: described.inSession,
	}
	if described.inSession || attributes.text("mcp.method.name") == callMethod {
		f.readMCPAttributes(c, span, attributes)
	}
	c.takeArguments(described)
	readStatus(c, span, attributes)
	if c.vantages == framework {
		c.answerFromFramework(described.result, Succeeded)
	} else {
		c.answer(embeddedJSON(described.result))
	}
	if attributes.get(unendedKey).Bool() {
		c.Outcome = Unrecorded
	}
	// A span with no parent is a trace to itself, so its session says more of the run.
	c.Run = c.Trace
	if c.Parent == "" {
		c.Run = cmp.Or(attributes.text("gen_ai.conversation.id", "session.id"), c.session, c.Trace)
	}
	f.hold(c)
}

func (c *Call) takeArguments(described toolSpan) {
	c.Arguments = objectIn(described.arguments)
	switch {
	case c.Arguments != "":
	case c.vantages == proxy && jsonv.Valid(described.arguments.String()): // it records whatever was sent
		c.Arguments = described.arguments.String()
	case described.lone:
		c.loneArgument = described.arguments.Raw
	}
}

// readMCPAttributes fills in what only a span of MCP itself says.
func (f *file) readMCPAttributes(c *Call, span, attributes object) {
	c.Source = Telemetry
	c.vantages = caller
	c.Server = attributes.text(serverKey, "mcp.server.name")
	c.Peer = attributes.text("server.address")
	c.Version = attributes.text(versionKey)
	c.Protocol = attributes.text("mcp.protocol.version")
	c.Request = attributes.get("jsonrpc.request.id").String()
	c.session = attributes.text("mcp.session.id")
	if isEnum(span.get("kind"), serverKind, "SERVER") {
		var room [8]member
		c.vantages = callee
		c.Peer = appendAttributes(room[:0], gjson.Get(f.resource, "attributes")).text("service.name")
	} else if attributes.has(formatKey) {
		c.vantages = proxy
		c.Source = Connection
	}
}

// isEnum reports whether v is an enum's member, which exporters write by number or by name.
func isEnum(v gjson.Result, number int64, nameSuffix string) bool {
	return v.Int() == number || strings.HasSuffix(v.Str, nameSuffix)
}

// readStatus fails c if its span did.
func readStatus(c *Call, span, attributes object) {
	status := span.get("status")
	if !attributes.has("error.type") && !isEnum(status.Get("code"), errorStatus, "ERROR") {
		return
	}
	message := cmp.Or(status.Get("message").Str, exceptionText(span))
	if http := attributes.get("http.response.status_code"); http.Int() >= 400 {
		message = "HTTP " + http.String() + " " + message
	}
	c.fail(attributes.get("rpc.response.status_code", "error.type").String(), message)
}

func exceptionText(span object) string {
	for _, event := range span.get("events").ForEach {
		if event.Get("name").Str == "exception" {
			attributes := appendAttributes(nil, event.Get("attributes"))
			kind := attributes.text("exception.type")
			return strings.TrimSpace(kind + " " + attributes.text("exception.message"))
		}
	}
	return ""
}

// appendAttributes reads OTLP's list of keys and typed values, or a plain object.
func appendAttributes(found object, v gjson.Result) object {
	if v.IsObject() {
		return appendMembers(found, v)
	}
	c := jsonv.NewCursor(v.Raw)
	if !c.Enter('[') {
		return found
	}
	for c.More() {
		m := keyValue(c, 0)
		// Spans of model calls have thousands under llm.
		if !strings.HasPrefix(m.key, "llm.") && len(found) < maxMembers {
			found = append(found, m)
		}
	}
	return found
}

// keyValue reads an OTLP KeyValue.
func keyValue(c *jsonv.Cursor, depth int) member {
	if !c.Enter('{') {
		c.Skip()
		return member{}
	}
	m := member{value: "null"}
	for c.More() {
		switch c.Text() {
		case "key":
			m.key = c.Text()
		case "value":
			m.value = anyValue(c, depth)
		default:
			c.Skip()
		}
	}
	return m
}

// anyValue reads an OTLP AnyValue as the JSON that it stands for.
func anyValue(c *jsonv.Cursor, depth int) string {
	if !c.Enter('{') {
		return c.Skip()
	}
	v := "null"
	for c.More() {
		switch c.Text() {
		case "arrayValue", "array_value":
			v = container(c, '[', ']', depth)
		case "kvlistValue", "kvlist_value":
			v = container(c, '{', '}', depth)
		case "intValue", "int_value", "doubleValue", "double_value":
			v = unquoteNumber(c.Skip())
		default:
			v = c.Skip()
		}
	}
	return v
}

// unquoteNumber undoes OTLP's writing of 64-bit numbers as strings.
func unquoteNumber(value string) string {
	quoted := textIn(value)
	if number := gjson.Parse(quoted); number.Type == gjson.Number && jsonv.Valid(quoted) {
		return number.Raw
	}
	return value
}

// maxValueDepth bounds the nesting of an AnyValue, since each level copies those below it.
const maxValueDepth = 32

// container reads an OTLP ArrayValue or KeyValueList, as the JSON array or object with
// the given brackets. It gives "" if any part is nested too deep.
func container(c *jsonv.Cursor, opening, closing byte, depth int) string {
	if depth > maxValueDepth || !c.Enter('{') {
		c.Skip()
		return ""
	}
	text := []byte{opening}
	whole := true
	for c.More() {
		if c.Text() != "values" || !c.Enter('[') {
			c.Skip()
			continue
		}
		for c.More() {
			if len(text) > 1 {
				text = append(text, ',')
			}
			var m member
			if opening == '{' {
				m = keyValue(c, depth+1)
				text = append(gjson.AppendJSONString(text, m.key), ':')
			} else {
				m.value = anyValue(c, depth+1)
			}
			text = append(text, m.value...)
			whole = whole && m.value != ""
		}
	}
	if !whole {
		return ""
	}
	return string(append(text, closing))
}

// embeddedJSON returns the JSON that an attribute holds, as text or as structure.
func embeddedJSON(v gjson.Result) gjson.Result {
	if text := strings.TrimSpace(v.Str); isJSONContainer(text) {
		return gjson.Parse(text)
	}
	return v
}
