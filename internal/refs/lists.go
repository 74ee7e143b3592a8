package refs

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A guardKind says what a guard does to the tools that it covers. Its value is how findings name it.
type guardKind string

const (
	denyRule guardKind = "deny rule"
	askRule  guardKind = "ask rule"
	hook     guardKind = "hook"
)

// A guard is one entry of a client's settings that holds tools back.
type guard struct {
	span // the name, wildcard or matcher, without quotes
	kind guardKind
	// item is the text to repeat so as to cover one more tool, and joiner what goes
	// between the two. The joiner is empty if repeating would not do.
	item   span
	joiner string
	// server is the name of the one server that the entry is for, if it says so itself.
	server string
}

// isInGuard reports whether an offset lies in one of a document's guards.
func isInGuard(guards []guard, offset int) bool {
	return find(guards, offset, func(g guard) span { return g.span }) >= 0
}

// guardKeys holds the keys and flags whose value is a list of guards, in lower case and without _ and -.
var guardKeys = map[string]guardKind{
	"deny": denyRule, "denytool": denyRule, "denytools": denyRule, "deniedtools": denyRule, "denylist": denyRule,
	"exclude": denyRule, "excludetools": denyRule, "excludedtools": denyRule, "toolsexclude": denyRule,
	"disallowedtools": denyRule, "disabledtools": denyRule, "blockedtools": denyRule, "blockedtoolnames": denyRule,
	"ask": askRule, "confirmationrequired": askRule,
	"matcher": hook,
}

// verdicts holds the values that make a guard of their key, as in "notes_purge": "deny".
var verdicts = map[string]guardKind{"deny": denyRule, "false": denyRule, "ask": askRule}

// guards returns the guards of a document, in order.
func (d *document) guards() []guard {
	var all []guard
	done := 0
	for word := range d.words(d.whole()) {
		if word.start < done {
			continue
		}
		found := d.guardsAt(word)
		if len(found) > 0 && found[0].start >= done {
			all = append(all, found...)
			done = found[len(found)-1].end
		}
	}
	return all
}

func (d *document) guardsAt(word span) []guard {
	written := d.slice(word)
	value, isKey := d.valueOf(word)
	isFlag := strings.HasPrefix(written, "--")
	switch {
	case isKey && written == "toolName":
		return d.policyGuards(word, value)
	case isKey && written == "approval_mode":
		return d.approvalGuard(word, value)
	case isFlag && !isKey:
		value = d.skip(word.end, blanks)
	case !isKey:
		return d.keyedGuard(word)
	}
	switch kind := guardKeys[text.Fold(written)]; kind {
	case "":
		return nil
	case hook:
		return d.matcher(value)
	default:
		// In prose, "ask:" and "exclude:" start sentences as well as lists.
		isList := isOneOf(d.at(value), "\r\n") || d.listOpener(value) >= 0 || isFlag || text.IsCompound(written)
		if !isList {
			return nil
		}
		return d.listedGuards(kind, word, value)
	}
}

// matcher reads a hook's matcher.
func (d *document) matcher(value int) []guard {
	var pattern span
	switch {
	case isOneOf(d.at(value), `"'`):
		pattern = span{value + 1, d.stringEnd(value) - 1}
	case d.allowsPlainText():
		plain, _, _ := strings.Cut(d.text[value:max(value, d.near(value).end)], " #")
		pattern = span{value, value + len(strings.TrimRight(plain, blanks))}
	}
	if pattern.end <= pattern.start {
		return nil
	}
	return []guard{{span: pattern, kind: hook, item: pattern, joiner: "|"}}
}

// keyedGuard reads a member whose key names tools and whose value, the given word, holds them back.
func (d *document) keyedGuard(word span) []guard {
	kind := verdicts[d.slice(word)]
	if kind == "" {
		return nil
	}
	value := d.withQuotes(word)
	colon := d.skipBack(value.start, blanks) - 1
	if d.at(colon) != ':' || !isOneOf(d.at(d.skip(value.end, blanks)), ",}\r\n#\x00") {
		return nil
	}
	key := span{end: d.skipBack(colon, `"'`)}
	key.start = key.end
	for isWordByte(d.at(key.start-1)) || d.at(key.start-1) == '*' {
		key.start--
	}
	g := guard{span: key, kind: kind, item: span{d.withQuotes(key).start, value.end}}
	g.joiner = d.joiner(g.item, g.item, true)
	if d.at(d.opener(key.start)) != '{' {
		g.joiner = strings.TrimPrefix(g.joiner, ",") // YAML parts its members by line breaks alone
	}
	return []guard{g}
}

var (
	policyDecision = text.LazyRegexp(`decision\s*=\s*["'](deny|ask)`)
	policyServer   = text.LazyRegexp(`mcpName\s*=\s*["']([\w.-]+)`)
)

// tableAround returns the TOML table that holds an offset.
func (d *document) tableAround(offset int) span {
	line := d.line(offset)
	for line.start > max(offset-reach, 0) && !strings.HasPrefix(d.trimmed(line), "[") {
		line = d.line(line.start - 1)
	}
	return d.table(line.start)
}

// policyGuards reads the toolName of a rule in a Gemini CLI policy.
func (d *document) policyGuards(key span, value int) []guard {
	if d.at(d.skip(key.end, blanks)) != '=' || !strings.HasSuffix(d.path, ".toml") {
		return nil
	}
	rule := d.slice(d.tableAround(key.start))
	decision := policyDecision().FindStringSubmatch(rule)
	if decision == nil {
		return nil
	}
	guards := d.listedGuards(verdicts[decision[1]], key, value)
	server := policyServer().FindStringSubmatch(rule)
	for i := range guards {
		if server != nil {
			guards[i].server = server[1]
		}
		if d.at(value) != '[' {
			guards[i].joiner = ""
		}
	}
	return guards
}

// approvalGuard reads a Codex table [mcp_servers.SERVER.tools.TOOL] that asks before the tool is called.
func (d *document) approvalGuard(key span, value int) []guard {
	mode := d.skip(value, quotes)
	if !strings.HasSuffix(d.path, ".toml") || d.text[mode:d.wordEnd(mode)] != "prompt" {
		return nil
	}
	header := d.line(d.tableAround(key.start).start)
	path := slices.Collect(d.words(header))
	if len(path) < 2 || d.slice(path[len(path)-2]) != "tools" {
		return nil
	}
	item := span{header.start, d.line(key.start).end}
	return []guard{{span: path[len(path)-1], kind: askRule, item: item, joiner: strings.Repeat(d.lineBreak(), 2)}}
}

// listedGuards reads a list in brackets, a block of YAML items, or the names on the rest of a line.
func (d *document) listedGuards(kind guardKind, key span, value int) []guard {
	if open := d.listOpener(value); open >= 0 {
		return d.entries(kind, span{open + 1, d.closer(open+1, len(d.text))}, true)
	}
	if !isOneOf(d.at(value), "\r\n#|>") {
		return d.entries(kind, span{value, d.plainListEnd(value)}, false)
	}
	var guards []guard
	for _, line := range d.indentedUnder(key.start) {
		dash := d.skip(line.start, blanks)
		if isOneOf(d.at(value), "|>") { // a block of text
			guards = append(guards, d.entries(kind, line, false)...)
			continue
		}
		found := d.entries(kind, span{dash + 1, line.end}, false)
		if d.at(dash) == '-' && len(found) == 1 {
			found[0].joiner = d.lineBreak() + d.text[line.start:found[0].item.start]
			guards = append(guards, found[0])
		}
	}
	return guards
}

// entries splits a list at commas, blanks and quotes. In brackets, each entry has quotes of its own, or none has.
func (d *document) entries(kind guardKind, list span, inBrackets bool) []guard {
	const separators = spaces + quotes + `,\`
	var guards []guard
	for i := d.skip(list.start, separators); i < list.end; i = d.skip(i, separators) {
		if d.text[i] == '#' || strings.HasPrefix(d.text[i:], "//") {
			i = max(i+1, d.line(i).end)
			continue
		}
		g := guard{span: span{i, i}, kind: kind}
		for g.end < list.end && !isOneOf(d.text[g.end], separators) {
			g.end++
		}
		g.item = d.withQuotes(g.span)
		g.joiner = d.joiner(g.item, list, inBrackets)
		guards = append(guards, g)
		i = g.end
	}
	return guards
}

// joiner returns what parts an item from the next in its list.
func (d *document) joiner(item, list span, inBrackets bool) string {
	indent := d.skipBack(item.start, blanks)
	isFlag := strings.HasPrefix(d.slice(d.wordBefore(d.skipBack(list.start, blanks+"="))), "--")
	switch {
	case inBrackets && d.at(indent-1) == '\n':
		return "," + d.lineBreak() + d.text[indent:item.start]
	case isFlag && !inBrackets:
		return ","
	}
	return ", "
}

func (d *document) lineBreak() string {
	if d.at(d.line(0).end) == '\r' {
		return "\r\n"
	}
	return "\n"
}

// listInCode matches the start of a list as programs write one, after any type that is declared for it.
var listInCode = text.LazyRegexp(
	`^([\w.<>\[\], ]+= *)?(\[\]string\{|(new Set(<\w+>)?|frozenset|set)\([\[{]|(listOf|setOf|\w+\.of)?\(|(vec!)?\[)`,
)

// listOpener returns the offset of the bracket that opens a value, or -1 if the value is no list in brackets.
func (d *document) listOpener(value int) int {
	const longestStart = 80
	next := d.skip(value, spaces)
	if d.isCode(value) {
		if start := listInCode().FindString(d.text[next:min(next+longestStart, len(d.text))]); start != "" {
			return next + len(start) - 1
		}
	}
	// In prose, a bracket at the margin starts a link.
	if d.at(next) == '[' && d.at(next-1) != '\n' {
		return next
	}
	return -1
}

// plainListEnd returns where a list without brackets ends: at the next flag, or with its
// line, unless a backslash or a comma carries it over to the next.
func (d *document) plainListEnd(start int) int {
	limit := min(start+reach, len(d.text))
	for i := start; i < limit; i++ {
		switch {
		case d.opensString(i):
			i = d.stringEnd(i) - 1
		case d.text[i] == '-' && isOneOf(d.at(i-1), spaces):
			return i
		case d.text[i] == '\n' && !d.carriesOver(start, i):
			return i
		}
	}
	return limit
}

// carriesOver reports whether the list that starts at an offset goes on after a line break.
func (d *document) carriesOver(start, lineBreak int) bool {
	last := d.at(d.skipBack(lineBreak, blanks+"\r") - 1)
	isIndented := d.indent(d.line(lineBreak+1)) > d.indent(d.line(start))
	return last == '\\' || last == ',' && isIndented
}
