package trace

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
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
		Trace:     span.get("traceId", "trace_id").Str,
		Span:      span.get("spanId", "span_id").Str,
		Parent:    span.get("parentSpanId", "parent_span_id").Str,
		Start:     span.get("startTimeUnixNano", "start_time_unix_nano").Int(),
		End:       span.get("endTimeUnixNano", "end_time_unix_nano").Int(),
		modelID:   described.modelID,
		vantages:  framework,
		inSession: described.inSession,
	}
	if described.inSession || attributes.get("mcp.method.name").Str == callMethod {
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
		c.Run = cmp.Or(attributes.get("gen_ai.conversation.id", "session.id").Str, c.session, c.Trace)
	}
	f.hold(c)
}

func (c *Call) takeArguments(described toolSpan) {
	c.Arguments = objectIn(described.arguments)
	switch {
	case c.Arguments != "":
	case c.vantages == proxy && isJSON(described.arguments.String()): // it records whatever was sent
		c.Arguments = described.arguments.String()
	case described.lone:
		c.loneArgument = described.arguments.Raw
	}
}

// readMCPAttributes fills in what only a span of MCP itself says.
func (f *file) readMCPAttributes(c *Call, span, attributes object) {
	c.Source = Telemetry
	c.vantages = caller
	c.Server = attributes.get(serverKey, "mcp.server.name").Str
	c.Peer = attributes.get("server.address").Str
	c.Version = attributes.get(versionKey).Str
	c.Protocol = attributes.get("mcp.protocol.version").Str
	c.Request = attributes.get("jsonrpc.request.id").String()
	c.session = attributes.get("mcp.session.id").Str
	if isEnum(span.get("kind"), serverKind, "SERVER") {
		var room [8]member
		c.vantages = callee
		c.Peer = appendAttributes(room[:0], gjson.Get(f.resource, "attributes")).get("service.name").Str
	} else if attributes.get(formatKey).Exists() {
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
	if !attributes.get("error.type").Exists() && !isEnum(status.Get("code"), errorStatus, "ERROR") {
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
			kind := attributes.get("exception.type").Str
			return strings.TrimSpace(kind + " " + attributes.get("exception.message").Str)
		}
	}
	return ""
}

// appendAttributes reads OTLP's list of keys and typed values, or a plain object.
func appendAttributes(found object, v gjson.Result) object {
	if v.IsObject() {
		return appendMembers(found, v)
	}
	c := cursor(v.Raw)
	if !c.enter('[') {
		return found
	}
	for c.more() {
		m := c.keyValue(0)
		// Spans of model calls have thousands under llm.
		if !strings.HasPrefix(m.key, "llm.") && len(found) < maxMembers {
			found = append(found, m)
		}
	}
	return found
}

// keyValue reads an OTLP KeyValue.
func (c *cursor) keyValue(depth int) member {
	if !c.enter('{') {
		c.skip()
		return member{}
	}
	m := member{value: gjson.Result{Raw: "null"}}
	for c.more() {
		switch c.text() {
		case "key":
			m.key = c.text()
		case "value":
			m.value = c.anyValue(depth)
		default:
			c.skip()
		}
	}
	return m
}

// anyValue reads an OTLP AnyValue as the JSON that it stands for.
func (c *cursor) anyValue(depth int) gjson.Result {
	if !c.enter('{') {
		return c.value()
	}
	v := gjson.Result{Raw: "null"}
	for c.more() {
		switch c.text() {
		case "arrayValue", "array_value":
			v = c.container('[', ']', depth)
		case "kvlistValue", "kvlist_value":
			v = c.container('{', '}', depth)
		case "intValue", "int_value", "doubleValue", "double_value":
			v = unquoteNumber(c.value())
		default:
			v = c.value()
		}
	}
	return v
}

// unquoteNumber undoes OTLP's writing of 64-bit numbers as strings.
func unquoteNumber(v gjson.Result) gjson.Result {
	if number := gjson.Parse(v.Str); number.Type == gjson.Number && isJSON(v.Str) {
		return number
	}
	return v
}

// maxValueDepth bounds the nesting of an AnyValue, since each level copies those below it.
const maxValueDepth = 32

// container reads an OTLP ArrayValue or KeyValueList, as the JSON array or object with
// the given brackets. It gives nothing if any part is nested too deep.
func (c *cursor) container(opening, closing byte, depth int) gjson.Result {
	if depth > maxValueDepth || !c.enter('{') {
		c.skip()
		return gjson.Result{}
	}
	text := []byte{opening}
	whole := true
	for c.more() {
		if c.text() != "values" || !c.enter('[') {
			c.skip()
			continue
		}
		for c.more() {
			if len(text) > 1 {
				text = append(text, ',')
			}
			var m member
			if opening == '{' {
				m = c.keyValue(depth + 1)
				text = append(gjson.AppendJSONString(text, m.key), ':')
			} else {
				m.value = c.anyValue(depth + 1)
			}
			text = append(text, m.value.Raw...)
			whole = whole && m.value.Exists()
		}
	}
	if !whole {
		return gjson.Result{}
	}
	return gjson.Parse(string(append(text, closing)))
}

// embeddedJSON returns the JSON that an attribute holds, as text or as structure.
func embeddedJSON(v gjson.Result) gjson.Result {
	if text := strings.TrimSpace(v.Str); isJSONContainer(text) {
		return gjson.Parse(text)
	}
	return v
}
