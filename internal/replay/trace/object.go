package trace

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// An object is the members of a JSON object, found in one pass. Most are never asked
// for, so each value stays as it is written until then.
type object []member

type member struct{ key, value string }

// maxMembers is far more than any record has; the rest of an object is ignored.
const maxMembers = 1024

// appendMembers adds the members of v, if it is an object. It is jsonrpc.Members for
// the hot path, where a caller's array saves making a map for each record.
func appendMembers(found object, v gjson.Result) object {
	return appendNextMembers(found, jsonv.NewCursor(v.Raw))
}

// appendNextMembers is appendMembers for the next value, which it moves past.
func appendNextMembers(found object, c *jsonv.Cursor) object {
	if !c.Enter('{') {
		c.Skip()
		return found
	}
	for c.More() {
		if m := (member{c.Text(), c.Skip()}); len(found) < maxMembers {
			found = append(found, m)
		}
	}
	return found
}

// written returns the JSON text of the first of keys that o has, or "".
func (o object) written(keys ...string) string {
	for _, key := range keys {
		for i := range o {
			if o[i].key == key {
				return o[i].value
			}
		}
	}
	return ""
}

// has reports whether o has one of the keys.
func (o object) has(keys ...string) bool { return o.written(keys...) != "" }

func (o object) hasObject(key string) bool { return strings.HasPrefix(o.written(key), "{") }
func (o object) hasArray(key string) bool  { return strings.HasPrefix(o.written(key), "[") }
func (o object) hasString(key string) bool { return strings.HasPrefix(o.written(key), `"`) }

// get returns the value of the first of keys that o has.
func (o object) get(keys ...string) gjson.Result {
	value := o.written(keys...)
	if strings.HasPrefix(value, `"`) { // gjson is slow to undo escapes
		return gjson.Result{Type: gjson.String, Raw: value, Str: textIn(value)}
	}
	return gjson.Parse(value)
}

// text returns that value if it is a string, and else "".
func (o object) text(keys ...string) string { return textIn(o.written(keys...)) }

// textIn returns the string that a JSON value is, or else "". A lone surrogate is replaced, as in a gjson.Result.
func textIn(value string) string {
	text := jsonv.Unquote(value)
	if hadEscapes := len(text) < len(value)-len(`""`); hadEscapes && !utf8.ValidString(text) {
		return gjson.Parse(value).Str
	}
	return text
}
