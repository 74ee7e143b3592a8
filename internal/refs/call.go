package refs

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// An argumentList is the arguments that a call writes out, in any language: {a: 1, "b": 2}, (a=1, b=2) or {a, b}.
type argumentList struct {
	arguments []argument
	// isComplete says that the call has no others, as it may with a spread or a computed key.
	isComplete bool
}

type argument struct {
	key, value  span
	isNested    bool // it is a member of another argument's value
	isShorthand bool // the key stands alone, as in { ref } or open_note(ref)
}

// argumentsIn reads what stands between a pair of brackets. It does not look into other calls.
func (d *document) argumentsIn(within span) *argumentList {
	list := &argumentList{isComplete: true}
	list.read(d, within, 0)
	return list
}

// deepestArgument bounds the work on brackets that never close.
const deepestArgument = 8

func (l *argumentList) read(d *document, within span, depth int) {
	for i := d.skipFiller(within.start); i < within.end; i = d.skipFiller(i) {
		item := span{i, max(d.expressionEnd(i, within.end), i+1)}
		i = item.end
		start := d.skip(item.start, quotes+`\`)
		a := argument{key: span{start, d.wordEnd(start)}, value: item, isNested: depth > 0}
		value, isKey := d.valueOf(a.key)
		switch {
		case a.key.start == a.key.end:
			l.isComplete = l.isComplete && depth > 0
		case isKey && value <= item.end:
			a.value = span{d.skip(value, spaces), item.end}
			l.arguments = append(l.arguments, a)
		case start == item.start && d.skip(a.key.end, "?"+spaces) >= item.end && d.allowsShorthand(within):
			a.isShorthand = true
			l.arguments = append(l.arguments, a)
		default:
			l.isComplete = l.isComplete && depth > 0
		}
		if isOneOf(d.at(a.value.start), "{[") && depth < deepestArgument {
			l.read(d, span{a.value.start + 1, d.closer(a.value.start+1, item.end)}, depth+1)
		}
	}
}

// allowsShorthand reports whether a lone word between brackets names a parameter. In code, f(ref) passes a variable.
func (d *document) allowsShorthand(within span) bool {
	open := d.at(within.start - 1)
	return open == '{' && d.at(within.start-2) != '$' || open == '(' && !d.isCode(within.start)
}

// skipFiller skips spaces, commas and comments.
func (d *document) skipFiller(offset int) int {
	offset = d.skip(offset, spaces+",")
	for d.startsComment(offset) {
		offset = d.skip(d.line(offset).end, spaces+",")
	}
	return offset
}

func (d *document) startsComment(offset int) bool {
	isMarked := d.at(offset) == '#' || d.at(offset) == '/' && d.at(offset+1) == '/'
	return isMarked && isOneOf(d.at(offset-1), spaces+",{(")
}

// expressionEnd returns where the argument at an offset ends. In prose, a line break may stand for the comma.
func (d *document) expressionEnd(offset, limit int) int {
	for i := offset; i < limit; i++ {
		switch c := d.text[i]; {
		case c == ',' || c == '\n' && d.isProse() && !isOneOf(d.at(d.skipBack(i, spaces)-1), ":=?") || d.startsComment(i):
			return i
		case d.opensString(i):
			i = d.stringEnd(i) - 1
		case c == '`' && d.isCode(i):
			i += 1 + max(strings.IndexByte(d.text[i+1:limit], '`'), 0)
		case isOneOf(c, "([{"):
			i = d.closer(i+1, limit)
		}
	}
	return limit
}

// keys returns where a name is the key of an argument, or of a member inside one.
func (l *argumentList) keys(d *document, name string, isNested bool) []span {
	var found []span
	for _, a := range l.arguments {
		if d.slice(a.key) == name && a.isNested == isNested {
			found = append(found, a.key)
		}
	}
	return found
}

// isLiteralCall reports whether a mention is the name in a call that code makes,
// such as call_tool("add", {…}), callTool({name: "add", arguments: {…}}) or mcp__notes__add({…}).
func (e *evidence) isLiteralCall(m mention) bool {
	return e.isSentByName(m) || m.form == qualified && e.at(m.end) == '('
}

// violations returns the ways in which a literal call in code fails its tool's schema, but for those among told.
// One is doubtful if the call failed every earlier pin in the same way: it may be a test, or go to another server.
func (e *evidence) violations(m mention, told []reference) []reference {
	if e.isProse() || e.isRecord || !m.server.has(m.tool) || !e.isLiteralCall(m) && !e.isCalledByName(m) {
		return nil
	}
	scopes := e.scopesOf(m)
	if len(scopes) == 0 || scopes[0].list == nil {
		return nil
	}
	call := e.callOf(scopes[0].list)
	var found []reference
	for _, v := range call.violations(m.server.last()[m.tool]) {
		name := v.Field()[0]
		if slices.ContainsFunc(told, func(r reference) bool { return r.loss.parameter == name || r.loss.successor == name }) {
			continue
		}
		r := e.referenceTo(m, m.start)
		r.fault = fault{
			message:  "the call does not fit: " + strings.Join(v.Field(), ".") + " " + v.Problem(),
			identity: "call " + v.Keyword + " " + jsonv.Pointer(v.Field()...),
			path:     schema.Input.Property(name),
		}
		mayBeAnothers := m.form == bare && slices.Contains(builtIns, m.tool) && !e.isAbout(m.server)
		// Generators list a parameter with a default as required, though the server fills it in.
		hasDefault := m.server.last()[m.tool].Schema(tool.Input).Top().Merged().Property(name).Merged().Keyword("default") != nil
		r.doubtful = mayBeAnothers || v.Keyword == "required" && hasDefault || !m.server.onceTook(m.tool, call, name)
		found = append(found, r)
	}
	return found
}

// sunkArguments returns the arguments that a call gives at its top, where the tool once took them, although it now has
// that name only inside another parameter. They are no losses, which go by name alone.
func (e *evidence) sunkArguments(m mention) []reference {
	f := m.server.fates[m.tool]()
	if !m.server.has(m.tool) || len(f.sunk) == 0 {
		return nil
	}
	scopes := e.scopesOf(m)
	if len(scopes) == 0 || scopes[0].list == nil {
		return nil
	}
	var found []reference
	for _, name := range f.sunk {
		for _, key := range scopes[0].list.keys(e.document, name, false) {
			r := e.referenceTo(m, key.start)
			r.loss = loss{path: schema.Input.Property(name), parameter: name}
			found = append(found, r)
		}
	}
	return found
}

// A literalCall is what is known of a call's arguments.
type literalCall struct {
	arguments  map[string]any // nil for a value that is computed
	isComplete bool
}

// simpleString matches a string in quotes, with no escape or placeholder.
var simpleString = text.LazyRegexp(`^('[^'\\{<$]*'|"[^"\\{<$]*")$`)

func (d *document) callOf(list *argumentList) literalCall {
	call := literalCall{arguments: map[string]any{}, isComplete: list.isComplete}
	for _, a := range list.arguments {
		if a.isNested {
			continue
		}
		var value any
		switch written := strings.TrimSpace(d.text[a.value.start:max(a.value.start, a.value.end)]); {
		case a.isShorthand:
		case simpleString().MatchString(written):
			value = written[1 : len(written)-1]
		case written == "True" || written == "False":
			value = written == "True"
		case !strings.ContainsAny(written, "<$"):
			value, _ = jsonv.Decode([]byte(written)) // all else is computed
		}
		call.arguments[d.slice(a.key)] = value
	}
	return call
}

// violations returns those that the call surely has, each about one argument.
func (c literalCall) violations(t *tool.Tool) []schema.Violation {
	input := t.Schema(tool.Input)
	if input == nil {
		return nil
	}
	violations, _ := input.Validate(c.arguments) // a schema that cannot judge is reported as a defect
	return slices.DeleteFunc(violations, func(v schema.Violation) bool {
		switch {
		case len(v.Field()) == 0:
			return true
		case len(v.Path) > 0:
			return c.arguments[v.Path[0]] == nil
		}
		return v.Keyword == "required" && !c.isComplete
	})
}

// onceTook reports whether an earlier form of a tool had no fault to find with one argument of a call.
// A tool that came as another went may be a later form of that one.
func (p *pinned) onceTook(name string, call literalCall, parameter string) bool {
	links := p.fates[name]().links
	if first := links[0].Version; first > 0 {
		for other := range p.Tools[first-1] {
			if p.Tools[first][other] == nil {
				return true
			}
		}
	}
	isAboutIt := func(v schema.Violation) bool { return v.Field()[0] == parameter }
	took := func(l history.Link) bool { return !slices.ContainsFunc(call.violations(l.Tool), isAboutIt) }
	return slices.ContainsFunc(distinctInputs(links), took)
}
