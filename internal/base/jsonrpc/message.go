// Package jsonrpc reads JSON-RPC as peers really send it: messages, the lines
// and events that carry them, and which request a reply answers. It knows
// nothing of MCP, and leaves values undecoded.
package jsonrpc

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
)

// An Object is a JSON object's members, undecoded. Names match exactly and the
// last duplicate wins, as in most clients; encoding/json would ignore case.
type Object map[string]gjson.Result

// Members returns the members of v, or nil if v is not an object.
func Members(v gjson.Result) Object {
	if !v.IsObject() {
		return nil
	}
	members := Object{}
	for name, value := range v.ForEach {
		members[name.Str] = value
	}
	return members
}

// Raw returns the text of v, or nil if v is absent.
func Raw(v gjson.Result) json.RawMessage {
	if !v.Exists() {
		return nil
	}
	return json.RawMessage(v.Raw)
}

// Version is what the member "jsonrpc" must hold.
const Version = "2.0"

// A Message is one request, notification or reply. An absent member is the zero value.
type Message struct {
	Method                             string // "" in a reply
	Version, ID, Params, Result, Error gjson.Result
	Text                               string // the whole message
	HasOthers                          bool   // it has a member that JSON-RPC does not define
}

// IsRequest reports whether m asks for a reply.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID.Type != gjson.Null }

// IsReply reports whether m is neither a request nor a notification.
func (m Message) IsReply() bool { return m.Method == "" }

// Param returns one member of m's params.
func (m Message) Param(name string) gjson.Result { return Members(m.Params)[name] }

// Failure returns the error of an error reply, or nil.
func (m Message) Failure() *Error {
	if m.Error.Type == gjson.Null {
		return nil
	}
	members := Members(m.Error)
	if members == nil {
		return &Error{Message: m.Error.String()}
	}
	return &Error{Code: int(members["code"].Int()), Message: members["message"].String(), Data: Raw(members["data"])}
}

// An Error is a JSON-RPC error as its sender wrote it, unmasked.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %q", e.Code, e.Message) }

// Read returns the members of a message. The result reports whether v looks
// like JSON-RPC at all, as a line of a JSON log does not; the members are
// filled in either way.
func Read(v gjson.Result) (m Message, ok bool) {
	m.Text = v.Raw
	count := 0
	for name, value := range v.ForEach {
		count++
		switch name.Str {
		case "jsonrpc":
			m.Version = value
		case "method":
			m.Method = value.Str
		case "id":
			m.ID = value
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			m.Error = value
		default:
			m.HasOthers = true
		}
	}
	if !m.Version.Exists() {
		// Some servers leave "jsonrpc" out of their replies.
		return m, count == 2 && m.ID.Exists() && m.Result.IsObject()
	}
	return m, m.Method != "" || m.ID.Exists() || m.Result.Exists() || m.Error.Exists()
}

// Parse returns the message in data, or those of a batch. It returns none for
// other text. The messages keep no part of data.
func Parse(data []byte) []Message {
	data = bytes.TrimSpace(data)
	if len(data) == 0 || data[0] != '{' && data[0] != '[' || !json.Valid(data) {
		return nil
	}
	var messages []Message
	add := func(_, v gjson.Result) bool {
		if m, ok := Read(v); ok {
			messages = append(messages, m)
		}
		return true
	}
	v := gjson.ParseBytes(data)
	if v.IsArray() {
		v.ForEach(add)
	} else {
		add(gjson.Result{}, v)
	}
	return messages
}

// A reply has its members in the usual order, which a map would not keep.
type reply struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Reply returns the reply to the request with the given id.
func Reply(id gjson.Result, result any) json.RawMessage {
	return Encode(reply{Version: Version, ID: Raw(id), Result: result})
}

// ErrorReply returns an error reply to the request with the given id.
func ErrorReply(id gjson.Result, e *Error) json.RawMessage {
	return Encode(reply{Version: Version, ID: Raw(id), Error: e})
}

// Encode returns v as one line. The raw parts of v must be valid JSON.
func Encode(v any) json.RawMessage {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // fails only on an invalid raw part
	return bytes.TrimSpace(line.Bytes())
}
