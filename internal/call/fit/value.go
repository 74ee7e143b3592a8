// Package fit judges the arguments or the result of one call against a tool. It
// words what it finds without any value of the call, so that reports can show it.
package fit

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Value is the arguments or the result of a call.
type Value struct {
	JSON any
	// Hidden holds the paths of the strings that were masked or cut when recorded.
	Hidden [][]string
}

// ErrNotJSON is the error of Decode for text that is malformed, and not merely too deep.
var ErrNotJSON = errors.New("not JSON")

// truncated ends the note that recorders leave where they cut a string.
const truncated = "truncated]"

// Decode reads recorded JSON text. If clip is not 0, the recorder may have cut
// strings of that many characters or more.
func Decode(text string, clip int) (Value, error) {
	decoded, err := jsonv.DecodeString(text)
	if err != nil && !errors.Is(err, jsonv.ErrDepth) {
		err = ErrNotJSON
	}
	v := Value{JSON: decoded}
	if clip == 0 && !hasMarker(text) {
		return v, err
	}
	jsonv.Strings(decoded, func(path []string, s string, _ bool) {
		if hasMarker(s) || clip > 0 && looksCut(s, clip) {
			v.Hidden = append(v.Hidden, slices.Clone(path))
		}
	})
	return v, err
}

// Inside returns a copy of the arguments that a dispatcher passes on. clip is as for Decode.
func Inside(inner *tool.Dispatched, clip int) Value {
	v, _ := Decode(jsonv.Compact(inner.Arguments), clip) // they have been decoded before
	return v
}

func hasMarker(s string) bool {
	return strings.Contains(s, secret.Hidden) || strings.Contains(s, truncated)
}

// looksCut knows the forms in which Claude Code shortens a value, such as "start…[900 chars]".
func looksCut(s string, clip int) bool {
	ellipsis := strings.Contains(s, "…") || strings.Contains(s, "...")
	return ellipsis && strings.HasSuffix(s, "]") || s == "<nested>" || utf8.RuneCountInString(s) >= clip
}

// excuses reports whether a violation may be the doing of whoever masked or cut a string.
func (v Value) excuses(violation schema.Violation) bool {
	for _, hidden := range v.Hidden {
		depth := len(violation.Path)
		if len(hidden) < depth || !slices.Equal(hidden[:depth], violation.Path) {
			continue
		}
		below := hidden[depth:]
		if len(below) == 0 {
			return true
		}
		switch violation.Keyword {
		case "anyOf", "oneOf", "not", "enum", "uniqueItems", "minContains": // these depend on all that lies below
			return true
		case "propertyNames":
			if len(below) == 1 && below[0] == violation.Name {
				return true
			}
		}
	}
	return false
}

// IsField reports whether a member of an object is a field, whose name is the
// contract's or a misspelling of it. If not, the name is a map's key and may be
// private. atTop says that the object is the whole of the arguments.
func IsField(name string, object schema.Variant, atTop bool) bool {
	return object.Declares(name) || object.MayRequire(name) || passesForField(name, object, atTop)
}

// passesForField is IsField for a name that no schema mentions. In a map, and in a
// nested object of which no property is declared, every such name is data.
func passesForField(name string, object schema.Variant, atTop bool) bool {
	return !object.IsMap() && (atTop || object.HasProperties()) && LooksLikeField(name)
}

// LooksLikeField reports whether a name reads as a programmer's, as "due_date" and
// "line2" do, and not as an id or an address.
func LooksLikeField(name string) bool {
	const longest = 40
	if name == "" || len(name) > longest {
		return false
	}
	foreign := func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' }
	return !strings.ContainsFunc(strings.TrimSuffix(name, "2"), foreign)
}

// NeverDeclared returns a misfit for each field at the top of the arguments that no
// version declares, in order. The schemas may let them through; a server may not.
func (v Value) NeverDeclared(history History) []Misfit {
	object, _ := v.JSON.(map[string]any)
	top := history.For(object)
	var found []Misfit
	for _, name := range jsonv.Keys(object) {
		if !top.Declares(name) && passesForField(name, top, true) {
			found = append(found, Misfit{Keys: []string{name}, Field: name, Problem: "was never declared"})
		}
	}
	return found
}

// Lists holds the tools of several versions of a server, oldest first, as tool.Index gives them.
type Lists []map[string]*tool.Tool

// A History is one tool as each version has it, oldest first, with nil where a version lacks it.
type History []*tool.Tool

// History returns the versions of the tool of a given name.
func (lists Lists) History(name string) History {
	history := make(History, len(lists))
	for i, list := range lists {
		history[i] = list[name]
	}
	return history
}

// Listed reports whether any version has the tool.
func (h History) Listed() bool {
	return slices.ContainsFunc(h, func(t *tool.Tool) bool { return t != nil })
}

// For returns what the input schemas of all versions together say of a call's arguments.
func (h History) For(arguments any) schema.Variant {
	inputs := make([]*schema.Schema, len(h))
	for i, t := range h {
		inputs[i] = t.Schema(tool.Input)
	}
	return schema.Tops(inputs...).For(arguments)
}

// Same reports whether two versions of a tool, from one Lists, have the same schema on a side.
func Same(side tool.Side, a, b *tool.Tool) bool { return a.Schema(side) == b.Schema(side) }
