package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// objectIn returns the JSON object that a value is, or that its text spells in JSON or
// in Python. Other text was cut or is a summary, says nothing of what was sent, and gives "".
func objectIn(v gjson.Result) string {
	v = embeddedJSON(v)
	if v.IsObject() {
		return v.Raw
	}
	if strings.HasPrefix(v.Str, "{'") {
		return fromPython(v.Str)
	}
	return ""
}

var pythonWords = strings.NewReplacer("True", "true", "False", "false", "None", "null")

// fromPython rewrites the repr of Python's plain data as JSON. It returns "" for anything else.
func fromPython(repr string) string {
	var out []byte
	for repr != "" {
		quote := strings.IndexAny(repr, `'"`)
		if quote < 0 {
			quote = len(repr)
		}
		out = append(out, pythonWords.Replace(repr[:quote])...)
		repr = repr[quote:]
		if repr == "" {
			break
		}
		value, rest, ok := cutPythonString(repr)
		if !ok {
			return ""
		}
		out = gjson.AppendJSONString(out, value)
		repr = rest
	}
	if !jsonv.Valid(string(out)) {
		return ""
	}
	return string(out)
}

// cutPythonString reads the string literal that s starts with.
func cutPythonString(s string) (value, rest string, ok bool) {
	quote := s[0]
	rest = s[1:]
	var b strings.Builder
	for rest != "" && rest[0] != quote {
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return "", "", false
		}
		b.WriteRune(r)
		rest = tail
	}
	if rest == "" {
		return "", "", false
	}
	return b.String(), rest[1:], true
}

// RestoreArguments is for a call that NeedsRestoring. It undoes the framework's change, which takes
// the pinned versions of the tool. Arguments that cannot be restored count as not recorded.
func (c *Call) RestoreArguments(pins []*tool.Tool) {
	if c.Arguments != "" {
		c.Arguments = unwrapArguments(c.Arguments, pins)
	} else if name := loneParameter(pins); name != "" {
		c.Arguments = "{" + string(gjson.AppendJSONString(nil, name)) + ":" + c.loneArgument + "}"
	}
}

// NeedsRestoring reports whether a framework may have changed the arguments when it recorded them.
func (c *Call) NeedsRestoring() bool {
	if c.Arguments == "" {
		return c.loneArgument != ""
	}
	mayBeWrapped := strings.Contains(c.Arguments, `args"`) || strings.Contains(c.Arguments, `"input"`)
	return c.vantages&framework != 0 && mayBeWrapped
}

// unwrapArguments opens a record of a Python call, as in {"args": [], "kwargs": {...}},
// or LangChain's {"input": TEXT}, unless the tool has a parameter of such a name.
func unwrapArguments(arguments string, pins []*tool.Tool) string {
	members := appendMembers(nil, gjson.Parse(arguments))
	for _, m := range members {
		isWrapping := slices.Contains([]string{"args", "kwargs", "sanitize_inputs_outputs", "input"}, m.key)
		if !isWrapping || declares(pins, m.key) {
			return arguments
		}
	}
	positional := members.get("args")
	named := members.get("kwargs")
	input := objectIn(members.get("input"))
	switch {
	case positional.IsArray() && positional.Get("0").Exists():
		return "" // their names were not recorded
	case named.IsObject():
		return named.Raw
	case len(members) == 1 && input != "":
		return input
	}
	return arguments
}

func declares(pins []*tool.Tool, name string) bool {
	return slices.ContainsFunc(pins, func(t *tool.Tool) bool {
		input := t.Schema(tool.Input)
		return input != nil && input.Top().Merged().Declares(name)
	})
}

// loneParameter returns the parameter that a call with one text argument must have given,
// or "" if there is a choice, or the versions differ on it.
func loneParameter(pins []*tool.Tool) string {
	var candidates []string
	for _, t := range pins {
		input := t.Schema(tool.Input)
		if input == nil {
			continue
		}
		top := input.Top().Merged()
		names := slices.Clone(top.Declared())
		if slices.ContainsFunc(names, top.Requires) {
			names = slices.DeleteFunc(names, func(name string) bool { return !top.Requires(name) })
		} else {
			names = slices.DeleteFunc(names, func(name string) bool { return !top.Property(name).Merged().Allows("string") })
		}
		candidates = append(candidates, names...)
	}
	candidates = slices.Compact(candidates)
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}
