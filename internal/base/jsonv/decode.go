// Package jsonv reads, compares and writes JSON values without altering them.
//
// A value is nil, bool, string, json.Number, []any or map[string]any. Unlike
// encoding/json, the package keeps lone surrogates and reports repeated keys.
package jsonv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 256

// ErrDepth reports nesting past MaxDepth.
var ErrDepth = fmt.Errorf("JSON is nested more than %d deep, which is the limit", MaxDepth)

// A Shadow is a value that a later member with the same key replaced.
type Shadow struct {
	Path  []string
	Value any
}

// Valid reports whether text is one JSON value.
func Valid(text string) bool {
	// The faster check recurses, so it gets only text that cannot nest deeply.
	const short, fewContainers = 64 << 10, 10_000
	if len(text) <= short || strings.Count(text, "{")+strings.Count(text, "[") <= fewContainers {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

// Decode parses one JSON value. Of repeated keys the last wins.
func Decode(data []byte) (any, error) { return DecodeString(string(data)) }

// DecodeString is Decode for a string, of which the value's strings are parts.
func DecodeString(text string) (any, error) {
	v, _, err := decode(text, MaxDepth)
	return v, err
}

// DecodeAll is Decode with a chosen depth limit, and also returns the values
// that repeated keys replaced.
func DecodeAll(data []byte, depth int) (any, []Shadow, error) { return decode(string(data), depth) }

func decode(text string, depth int) (any, []Shadow, error) {
	if !Valid(text) {
		return nil, nil, syntaxError([]byte(text))
	}
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	d := decoder{Cursor: Cursor{text: text}}
	v := d.value(depth)
	if d.deep {
		return nil, nil, ErrDepth
	}
	for _, shadow := range d.shadows {
		slices.Reverse(shadow.Path)
	}
	return v, d.shadows, nil
}

func syntaxError(data []byte) error {
	err := json.Unmarshal(data, new(json.RawMessage))
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) {
		return err
	}
	if strings.Contains(err.Error(), "max depth") {
		return ErrDepth
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")), err)
}

// decoder builds the tree of text that is known to be valid JSON.
type decoder struct {
	Cursor
	shadows []Shadow // each with its path from the inside out
	deep    bool
}

// value reads the next value, in which containers may nest to the given depth.
func (d *decoder) value(depth int) any {
	switch first := d.Peek(); first {
	case '{', '[':
		d.deep = depth == 0
		if d.deep {
			return nil
		}
		d.Enter(first)
		if first == '{' {
			return d.object(depth - 1)
		}
		return d.array(depth - 1)
	case '"':
		return d.Text()
	case 't', 'f':
		return d.Skip() == "true"
	case 'n':
		d.Skip()
		return nil
	}
	return json.Number(d.Skip())
}

func (d *decoder) object(depth int) map[string]any {
	members := map[string]any{}
	for !d.deep && d.More() {
		key := d.Text()
		known := len(d.shadows)
		v := d.value(depth)
		if earlier, ok := members[key]; ok && !Equal(earlier, v) {
			d.shadows = append(d.shadows, Shadow{Value: earlier})
		}
		placeUnder(key, d.shadows[known:])
		members[key] = v
	}
	return members
}

func (d *decoder) array(depth int) []any {
	items := []any{}
	for !d.deep && d.More() {
		known := len(d.shadows)
		items = append(items, d.value(depth))
		if found := d.shadows[known:]; len(found) > 0 {
			placeUnder(strconv.Itoa(len(items)-1), found)
		}
	}
	return items
}

// placeUnder adds a key to the paths of the shadows that were found in its value.
func placeUnder(key string, shadows []Shadow) {
	for i := range shadows {
		shadows[i].Path = append(shadows[i].Path, key)
	}
}
