package trace

import (
	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// maxDepth is how many wrappers a record may lie in.
const maxDepth = 12

const (
	resourceKey = "resource"
	messagesKey = "messages"
)

// holdsLongList reports whether a key's list may be too long to keep in memory.
func holdsLongList(key string) bool {
	switch key {
	case "resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "batches", "spans",
		"resourceLogs", "scopeLogs", "logRecords",
		"resource_spans", "scope_spans", "resource_logs", "scope_logs", "log_records",
		messagesKey:
		return true
	}
	return false
}

// enterList is told of each long list before it is read.
func (f *file) enterList(key string) {
	if key == messagesKey {
		f.chat.startConversation()
	}
}

// readValue looks for records in the next value.
func (f *file) readValue(c *jsonv.Cursor, depth int) {
	switch {
	case depth > maxDepth:
		c.Skip()
	case c.Enter('['):
		for c.More() {
			if c.Peek() == '[' { // a list of conversations
				f.chat.startConversation()
			}
			f.readValue(c, depth+1)
		}
	case c.Enter('{'):
		f.readMembers(c, depth)
	default:
		c.Skip()
	}
}

// readMembers reads the rest of an object: its long lists, and then its other members as one record.
func (f *file) readMembers(c *jsonv.Cursor, depth int) {
	o := make(object, 0, 12)
	for c.More() {
		key := c.Text()
		switch {
		case holdsLongList(key):
			f.enterList(key)
			f.readValue(c, depth+1)
		case key == resourceKey:
			f.resource = c.Skip()
		case len(o) < maxMembers:
			o = append(o, member{key, c.Skip()})
		default:
			c.Skip()
		}
	}
	if len(o) > 0 {
		f.readRecord(o, depth)
	}
}

// readRecord tells a record's format by the keys that each is known by.
func (f *file) readRecord(o object, depth int) {
	switch {
	case o.hasObject("attributes") || o.hasArray("attributes"):
		f.recognised = f.recognised || o.has("traceId", "trace_id", "timeUnixNano", "time_unix_nano")
		f.readSpan(o)
	case o.hasString("run_type"):
		f.readLangSmithRun(o, 0)
	case o.hasObject("span_data"):
		f.readAgentsSpan(o)
	case isMessage(o):
		f.connection("").handle(new(messageOf(o)), unsure, 0)
	case o.hasString("tool") && o.has("arguments"):
		f.readSavedCall(o)
	case f.readLangChainMessage(o) || f.readVercelPart(o) || f.readChatRecord(o):
		f.recognised = true
	default:
		f.recognised = f.recognised || o.hasString("role") // a turn of a conversation
		f.unwrap(o, depth)
	}
}

// readSavedCall reads a line that replay --save wrote. Each is a run by itself.
func (f *file) readSavedCall(o object) {
	f.recognised = true
	c := &Call{
		Source:    Connection,
		StandIn:   true,
		Tool:      o.text("tool"),
		Arguments: o.written("arguments"),
		Run:       f.newRun(),
	}
	f.begin(c)
	f.finish(c)
}

// unwrap looks for records in the members of a wrapper.
func (f *file) unwrap(o object, depth int) {
	for _, m := range o {
		if m.key == "input" && gjson.Parse(m.value).IsArray() { // a request to OpenAI's Responses
			f.chat.startConversation()
		}
		switch m.key {
		case "message", "msg", "content", "tool_calls", "choices", "input", "output",
			"request", "response", "body", "payload", "data", "items", "trace", "runs", "parts", "values":
			f.readValue(jsonv.NewCursor(m.value), depth+1)
		}
	}
}
