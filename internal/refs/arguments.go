package refs

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// lostArguments returns the lost parameters and values that stand beside mentions[i].
func (e *evidence) lostArguments(mentions []mention, i int) []reference {
	m := mentions[i]
	losses := m.server.fates[m.tool]().losses
	if len(losses) == 0 {
		return nil
	}
	var found []reference
	for _, s := range e.scopesOf(m) {
		for _, l := range losses {
			for _, at := range e.uses(l, s) {
				if !belongsToOther(mentions, i, s, at, l) {
					found = append(found, e.argumentReference(m, l, at, s))
				}
			}
		}
	}
	return found
}

func (e *evidence) argumentReference(m mention, l loss, at span, s scope) reference {
	r := e.referenceTo(m, at.start)
	r.loss = l
	if l.sure && e.isCertainArgument(m, at, s) && !e.wouldSplit(at, l.successor) {
		r.edit = e.replace(at, l.successor, l.parameter+" → "+l.successor)
	}
	return r
}

// isCertainArgument reports whether a word can only be a parameter of a mention's tool:
// it is a top-level key of a literal call, or stands beside the tool in a skill's prose.
func (e *evidence) isCertainArgument(m mention, word span, s scope) bool {
	if m.form != qualified && e.hasStrangers(m) {
		return false
	}
	if s.list == nil {
		return e.isInstruction()
	}
	i := slices.IndexFunc(s.list.arguments, func(a argument) bool { return a.key == word })
	if i < 0 || s.list.arguments[i].isNested || s.list.arguments[i].isShorthand && e.at(s.start) == '{' {
		return false
	}
	isApplied := !isOneOf(e.quoteAround(m.written()), `"'`)
	return e.isLiteralCall(m) || e.isInstruction() && (isApplied || e.isCalledByName(m))
}

// unlistedValues returns the strings beside mentions[i] that a parameter took, before it came to list its values.
func (e *evidence) unlistedValues(mentions []mention, i int) []reference {
	m := mentions[i]
	f := m.server.fates[m.tool]()
	if len(f.onceFree) == 0 {
		return nil
	}
	var found []reference
	for _, s := range e.scopesOf(m) {
		for _, name := range f.onceFree {
			listed := f.inputs[name]
			for _, key := range e.occurrences(name, s, func(at span) bool { return e.isParameter(at, s) }) {
				l := loss{path: listed.path, parameter: name, value: e.literalOf(key)}
				if l.value != "" && listed.values[l.value] == "" && !belongsToOther(mentions, i, s, key, l) {
					found = append(found, e.argumentReference(m, l, key, s))
				}
			}
		}
	}
	return found
}

// literal matches a quoted value that ends its expression. Placeholders such as "<city>" and "${city}" do not match.
var literal = text.LazyRegexp(`^["'](\pL[\pL\d _-]*)["'][ \t]*([,.;)}\x60\r\n]|$)`)

// literalOf returns the string that is written as a key's value, or "".
func (d *document) literalOf(key span) string {
	value, isKey := d.valueOf(key)
	if !isKey {
		return ""
	}
	match := literal().FindStringSubmatch(d.text[value:min(value+reach, len(d.text))])
	if match == nil || text.HasWord(match[1], strings.ToLower(d.slice(key)), "string", "value", "your") {
		return ""
	}
	return strings.Clone(match[1])
}

// belongsToOther reports whether an argument in the scope of mentions[i] is more likely another mention's.
func belongsToOther(mentions []mention, i int, s scope, at span, l loss) bool {
	own := mentions[i]
	for _, other := range mentions[i+1:] {
		if other.start >= at.start {
			break
		}
		if other.start != own.start && (s.isCall || takes(other, l)) {
			return true
		}
	}
	if at.start > own.start {
		return false
	}
	for _, other := range slices.Backward(mentions[:i]) {
		if other.start < s.start {
			break
		}
		if other.start != own.start && takes(other, l) {
			return true
		}
	}
	return false
}

// takes reports whether a mention's tool has, or had, the parameter of a loss.
func takes(m mention, l loss) bool {
	if !m.server.knows(m.tool) {
		return true // nothing says otherwise
	}
	f := m.server.fates[m.tool]()
	sameParameter := func(own loss) bool { return own.parameter == l.parameter }
	return f.inputs[l.parameter] != nil || slices.ContainsFunc(f.losses, sameParameter)
}

// uses returns where a scope uses a lost parameter or value.
func (d *document) uses(l loss, s scope) []span {
	if l.value != "" {
		return d.occurrences(l.value, s, func(at span) bool { return d.isValueOf(l.parameter, at, s) })
	}
	if s.list != nil {
		return s.list.keys(d, l.parameter, len(l.path.ValueKeys()) > 1)
	}
	isParameter := func(at span) bool { return d.isParameter(at, s) }
	if !s.isCall && l.successor != "" && len(d.occurrences(l.successor, s, isParameter)) > 0 {
		return nil // the sentence knows the new name, so it means something else by the old
	}
	if !s.isCall && l.successor == "" && len(l.path.ValueKeys()) > 1 {
		// A field inside a parameter gave way to another shape, which may well carry the same thing.
		isParameter = func(at span) bool { return d.isKey(at) && d.isParameter(at, s) }
	}
	return d.occurrences(l.parameter, s, isParameter)
}

// occurrences returns the places where a scope has a phrase as whole words, and that pass a test.
func (d *document) occurrences(phrase string, s scope, test func(span) bool) []span {
	var found []span
	for from := s.start; from < s.end; {
		i := strings.Index(d.text[from:s.end], phrase)
		if i < 0 {
			break
		}
		at := span{from + i, from + i + len(phrase)}
		if !isWordByte(d.at(at.start-1)) && !isWordByte(d.at(at.end)) && test(at) {
			found = append(found, at)
		}
		from = at.end
	}
	return found
}

// isParameter reports whether a word is written as a parameter's name, and not as a value or an ordinary word.
func (d *document) isParameter(word span, s scope) bool {
	if s.list != nil {
		return slices.ContainsFunc(s.list.arguments, func(a argument) bool { return a.key == word })
	}
	if isOneOf(d.at(word.start-1), ".$/[<?&") || d.isInsideString(word, s) {
		return false
	}
	isKey := d.isKey(word)
	isCodeSpan := d.quoteAround(word) == '`'
	if s.isCall {
		startsItem := d.at(d.skipBack(word.start, blanks+"`")-1) == '-'
		return isKey || isCodeSpan && startsItem
	}
	next := d.skip(d.withQuotes(word).end, blanks)
	isCalledOne := slices.Contains([]string{"parameter", "param", "argument"}, d.text[next:d.wordEnd(next)])
	return isKey || isCodeSpan || isCalledOne || d.isInNameList(word) || text.IsCompound(d.slice(word)) && !d.isCode(word.start)
}

var nameList = text.LazyRegexp("^`[\\w?]+(:[^,`]+)?(, [\\w?]+(:[^,`]+)?)+`$")

// isInNameList reports whether a word is one of several names in a code span, as in `ref, text, submit`.
func (d *document) isInNameList(word span) bool {
	line := d.near(word.start)
	if word.end > line.end || !isOneOf(d.at(d.skipBack(word.start, blanks)-1), "`,") {
		return false
	}
	open := strings.LastIndexByte(d.text[line.start:word.start], '`')
	length := strings.IndexByte(d.text[word.end:line.end], '`')
	return open >= 0 && length >= 0 && nameList().MatchString(d.text[line.start+open:word.end+length+1])
}

// isInsideString reports whether a word is part of a longer string among a call's arguments.
func (d *document) isInsideString(word span, s scope) bool {
	for i := s.start; s.isCall && i < word.start-1; i++ {
		if d.opensString(i) {
			i = d.stringEnd(i) - 1
			if i >= word.end {
				return true
			}
		}
	}
	return false
}

// isValueOf reports whether a phrase is written as a value of a parameter: after it as a key, or quoted with no key.
func (d *document) isValueOf(parameter string, phrase span, s scope) bool {
	key := ""
	for word := range d.words(span{s.start, phrase.start}) {
		value, isKey := d.valueOf(word)
		isProse := !s.isCall && d.at(value-1) == ' ' && d.at(value) == '`' && d.slice(word) != parameter
		if isKey && !isProse {
			key = d.slice(word)
		}
	}
	isQuoted := d.quoteAround(phrase) != 0
	isAssigned := isOneOf(d.at(d.skipBack(phrase.start, blanks)-1), ":=[,-")
	return key == parameter && (isQuoted || isAssigned) || key == "" && isQuoted
}

// A scope is the text in which a mention's arguments may stand.
type scope struct {
	span
	// isCall says that it holds arguments alone. In a sentence, a word may be meant in another sense.
	isCall bool
	list   *argumentList // set if they stand in brackets
}

var (
	argumentsKey       = text.LazyRegexp(`(?i)\b(arguments|args|input|params|parameters)["']?\s*[:=]\s*(map\S*)?\{`)
	argumentsObject    = text.LazyRegexp(`^\s*,\s*(\w+\s*[:=]\s*)?((map\S*)?\{|dict\()`)
	announcesArguments = text.LazyRegexp(`(?i)\b(with|arguments|args|params|parameters):\s*$`)
	argumentsLine      = text.LazyRegexp(`(?i)^(arguments|args|input|params|parameters|with)\s*:`)
)

// scopesOf returns where the arguments of a mention may stand.
func (d *document) scopesOf(m mention) []scope {
	name := d.withQuotes(m.written())
	isString := isOneOf(d.quoteAround(m.written()), `"'`)
	open := d.skip(name.end, blanks)
	if d.at(open) == ':' && !isString && m.form == qualified && d.at(d.skip(open+1, blanks)) == '{' {
		open = d.skip(open+1, blanks)
	}
	isApplied := d.at(name.end) == '(' || d.at(open) == '{'
	if isApplied && d.at(open+1) != ')' {
		return d.bracketScope(open)
	}
	if enclosing := d.opener(name.start); isString && enclosing >= 0 {
		return d.siblingArguments(name, enclosing)
	}
	return []scope{{span: d.sentence(name)}, {span: d.blockUnder(name), isCall: true}}
}

// bracketScope returns the scope of the arguments in the bracket that opens at an offset.
func (d *document) bracketScope(open int) []scope {
	inner := d.skip(open+1, spaces)
	if d.at(open) == '(' && d.at(inner) == '{' {
		open = inner
	}
	end := d.closer(open+1, open+reach)
	list := d.argumentsIn(span{open + 1, max(end, open+1)})
	list.isComplete = list.isComplete && end < open+reach && isOneOf(d.at(end), ")}")
	return []scope{{span: span{open, end}, isCall: true, list: list}}
}

// siblingArguments returns the arguments beside a quoted name,
// as in call_tool("a", {…}) or {name: "a", arguments: {…}}.
func (d *document) siblingArguments(name span, enclosing int) []scope {
	rest := span{name.end, d.closer(name.end, name.end+reach)}
	switch d.at(enclosing) {
	case '(':
		if object := argumentsObject().FindString(d.text[name.end:min(rest.end, name.end+100)]); object != "" {
			return d.bracketScope(name.end + len(object) - 1)
		}
		list := d.argumentsIn(rest)
		list.isComplete = d.skip(name.end, spaces+",") >= rest.end && d.at(rest.end) == ')'
		return []scope{{span: rest, isCall: true, list: list}}
	case '{':
		key := argumentsKey().FindStringIndex(d.text[enclosing:rest.end])
		if key != nil {
			return d.bracketScope(enclosing + key[1] - 1)
		}
	}
	return nil
}

// sentence returns the sentence around a name. In prose it may be wrapped over lines.
func (d *document) sentence(name span) span {
	s := name
	for s.start > max(name.start-reach, 0) && !d.endsSentence(s.start-1) {
		s.start--
	}
	for s.end < min(name.end+reach, len(d.text)) && !d.endsSentence(s.end) {
		s.end++
	}
	return s
}

func (d *document) endsSentence(offset int) bool {
	c := d.text[offset]
	if isOneOf(c, ".!?") {
		isAbbreviation := d.at(offset-2) == '.' // as in "e.g."
		return isOneOf(d.at(offset+1), spaces) && !isAbbreviation
	}
	if c != '\n' {
		return false
	}
	next := d.skip(offset+1, blanks)
	startsSpan := d.at(next) == '`' && d.at(next+1) != '`'
	goesOn := 'a' <= d.at(next) && d.at(next) <= 'z' || startsSpan
	last := d.at(d.skipBack(offset, blanks+"\r") - 1)
	breaksOff := isLetter(last) || last == ',' || last == '`' && !startsSpan
	return !goesOn || !breaksOff || d.isCode(offset) || d.at(d.line(offset).start) == '#'
}

// blockUnder returns the lines that give arguments below a name: those indented further, or under a key such as args.
func (d *document) blockUnder(name span) span {
	own := d.near(name.start)
	block := span{own.end, own.end}
	leadsOn := d.at(d.skipBack(own.end, blanks)-1) == ':' || d.skip(name.end, blanks) >= own.end
	if !leadsOn {
		return block
	}
	if d.isProse() && announcesArguments().MatchString(d.slice(own)) {
		return d.listOrFenceAfter(own)
	}
	depth := d.indent(own)
	for line := range d.linesAfter(name.start) {
		belongs := d.indent(line) > depth || d.indent(line) == depth && argumentsLine().MatchString(d.trimmed(line))
		if !belongs || line.end > name.end+reach {
			break
		}
		block.end = line.end
	}
	return block
}

// listOrFenceAfter returns the fenced code, the list or the indented lines that come next in prose.
func (d *document) listOrFenceAfter(own span) span {
	first := d.skip(own.end, spaces)
	if strings.HasPrefix(d.text[first:], "```") {
		if i := find(d.fences, d.near(first).end+2, func(s span) span { return s }); i >= 0 {
			return span{d.fences[i].start, min(d.fences[i].end, first+reach)}
		}
	}
	block := span{own.end, own.end}
	ownIsItem := strings.HasPrefix(d.trimmed(own), "- ")
	for line := range d.linesAfter(own.start) {
		isItem := strings.HasPrefix(d.trimmed(line), "- ") && !ownIsItem
		belongs := line.end < first || isItem || d.indent(line) > d.indent(own)
		if !belongs || line.end > first+reach {
			break
		}
		block.end = line.end
	}
	return block
}
