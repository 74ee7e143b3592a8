package refs

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
)

// A listKind says what a list does with the tools in it.
type listKind int

const (
	offered listKind = iota + 1 // the model may see them
	allowed                     // they run without a prompt
	asked
	denied
	hooked
)

// An entry is one item of a list of tools, or of a client's rules.
type entry struct {
	span // the name, wildcard or matcher, without quotes
	kind listKind
	// ofTools says that the list holds nothing but tools. Under a key such as exclude, it may hold anything.
	ofTools bool
	// isClients says that a client or an SDK reads the list. One such as EXPECTED_TOOLS may be for anything.
	isClients bool
	// item is the text to repeat so as to list one more tool, and joiner what goes
	// between the two. The joiner is empty if repeating would not do.
	item     span
	joiner   string
	isMember bool   // the name is a key, and the kind its value
	hook     string // what a matcher's hook runs
	isParsed bool   // it is a rule of a client's settings, and was not recognised by its shape
}

func (e entry) isGuard() bool { return e.kind >= asked }

// entryAt returns the entry in which an offset lies, or the zero entry. The entries are in order.
func entryAt(entries []entry, offset int) entry {
	if i := find(entries, offset, func(e entry) span { return e.span }); i >= 0 {
		return entries[i]
	}
	return entry{}
}

// listKeys holds the keys and flags whose value is a list of guards, as [text.Fold] gives them.
var listKeys = map[string]listKind{
	"deny": denied, "denytool": denied, "denytools": denied, "deniedtools": denied, "denylist": denied,
	"exclude": denied, "excludetools": denied, "excludedtools": denied, "toolsexclude": denied,
	"disallowedtools": denied, "disabledtools": denied, "blockedtools": denied, "blockedtoolnames": denied,
	"ask": asked, "confirmationrequired": asked,
	"matcher": hooked,
}

// offerKeys are the keys and flags under which clients list the tools that a model may see.
var offerKeys = []string{"tools", "enabledtools", "includetools", "includedtools", "toolsinclude", "availabletools"}

// allowWords mark a key whose list may skip the prompt.
var allowWords = []string{"allow", "allowed", "allowlist", "approve", "approved", "whitelist", "trusted", "safe"}

// keyStems are parts of which each key of a list has one. Most keys have none, and need no closer look.
var keyStems = []string{"tool", "allow", "approve", "whitelist", "trusted", "safe", "deny", "ask", "exclude", "confirm", "matcher"}

// kindOfList returns what a list under a key or flag does, or 0.
func kindOfList(key string) listKind {
	switch {
	case !containsAny(strings.ToLower(key), keyStems):
		return 0
	case strings.HasSuffix(text.Fold(key), "mode"): // as Codex's default_tools_approval_mode, which lists nothing
		return 0
	case listKeys[text.Fold(key)] != 0:
		return listKeys[text.Fold(key)]
	case text.HasWord(key, allowWords...):
		return allowed
	case text.HasWord(key, "tools"):
		return offered
	}
	return 0
}

// memberValues holds the values that make an entry of their key, as in "notes_purge": "deny".
var memberValues = map[string]listKind{"deny": denied, "false": denied, "ask": asked, "allow": allowed, "true": allowed}

// entries returns those of a document, in order. A parsed rule replaces what its text looks like.
func (d *document) entries(parsed []*permission.Rule) []entry {
	var shaped []entry
	done := 0
	for word := range d.words(d.whole()) {
		if word.start < done {
			continue
		}
		found := d.entriesAt(word)
		if len(found) > 0 && found[0].start >= done {
			shaped = append(shaped, found...)
			done = found[len(found)-1].end
		}
	}
	byStart := map[int]entry{}
	replaced := map[int]bool{}
	for _, r := range parsed {
		if r.Pattern != "" {
			alike := entryAt(shaped, r.Start)
			replaced[alike.start] = true
			byStart[r.Start] = d.entryOf(r, alike)
		}
	}
	all := slices.DeleteFunc(shaped, func(e entry) bool { return replaced[e.start] })
	all = slices.AppendSeq(all, maps.Values(byStart))
	slices.SortFunc(all, func(a, b entry) int { return a.start - b.start })
	return all
}

// entryOf returns the entry of a parsed rule, given any that its shape makes.
func (d *document) entryOf(r *permission.Rule, alike entry) entry {
	e := entry{span: span{r.Start, r.End}, kind: allowed, ofTools: true, isClients: true, isParsed: true}
	switch {
	case r.IsHook:
		e.kind = hooked
	case r.Effect == permission.Deny:
		e.kind = denied
	case r.Effect == permission.Ask:
		e.kind = asked
	}
	quoted := d.withQuotes(e.span)
	line := d.line(e.start)
	switch {
	case alike.kind != 0:
		e.item = alike.item
		e.joiner = alike.joiner
		e.isMember = alike.isMember
	case isOneOf(d.at(d.skipBack(quoted.start, spaces)-1), "[,") && isOneOf(d.at(d.skip(quoted.end, spaces)), ",]"):
		e.item = quoted
		e.joiner = d.joiner(quoted, quoted, true)
	case d.at(quoted.start-1) == '.' && d.at(quoted.end) == ']': // the header of a table in TOML
		e.item = span{line.start, d.skipBack(d.table(e.start).end, spaces)}
		e.joiner = strings.Repeat(d.lineBreak(), 2)
	case d.at(quoted.end) == '.' && !strings.Contains(d.slice(line), "{"): // part of a dotted key
		e.item = line
		e.joiner = d.lineBreak()
	}
	return e
}

func (d *document) entriesAt(word span) []entry {
	written := d.slice(word)
	value, isKey := d.valueOf(word)
	isFlag := strings.HasPrefix(written, "--")
	switch {
	case isFlag && !isKey:
		value = d.skip(word.end, blanks)
	case !isKey:
		return d.memberEntry(word)
	}
	kind := kindOfList(written)
	if kind == 0 {
		return nil
	}
	if kind == hooked {
		return d.matcher(value)
	}
	// In prose, "ask:" and "exclude:" start sentences as well as lists.
	isSetting := isFlag || text.IsCompound(written) || d.isFrontMatter(value)
	if d.at(value) == '{' || !isSetting && !isOneOf(d.at(value), "\r\n") && d.listOpener(value) < 0 {
		return nil
	}
	entries := d.listed(word, value)
	for i, e := range entries {
		isString := isFlag || d.allowsPlainText() || e.item != e.span
		entries[i].kind = kind
		entries[i].isClients = kind != offered || slices.Contains(offerKeys, text.Fold(written))
		entries[i].ofTools = isString && text.HasWord(written, "tool", "tools", "auto", "always")
	}
	return entries
}

// matcher reads a hook's matcher.
func (d *document) matcher(value int) []entry {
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
	return []entry{{span: pattern, kind: hooked, hook: "runs " + d.hooksAfter(pattern.end)}}
}

var hooksOrMatcher = text.LazyRegexp(`\b(hooks|matcher)["']?[ \t]*[:=]`)

// hooksAfter returns the value of hooks that follows a matcher, less its spaces, or "".
func (d *document) hooksAfter(offset int) string {
	match := hooksOrMatcher().FindStringSubmatchIndex(d.text[offset:min(offset+reach, len(d.text))])
	if match == nil || d.at(offset+match[2]) != 'h' {
		return ""
	}
	hooks := span{start: d.skip(offset+match[1], blanks)}
	hooks.end = d.near(hooks.start).end
	if d.at(hooks.start) == '[' {
		hooks.end = d.closer(hooks.start+1, hooks.start+reach)
	} else if lines := d.indentedUnder(offset + match[2]); len(lines) > 0 {
		hooks.end = lines[len(lines)-1].end
	}
	return strings.Join(strings.Fields(d.text[hooks.start:max(hooks.start, hooks.end)]), "")
}

// memberEntry reads a member whose key names tools, and whose value is the given word.
func (d *document) memberEntry(word span) []entry {
	kind := memberValues[d.slice(word)]
	if kind == 0 {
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
	if !strings.ContainsAny(d.slice(key), "_*") {
		return nil
	}
	e := entry{span: key, kind: kind, item: span{d.withQuotes(key).start, value.end}, isMember: true}
	e.ofTools = text.HasWord(d.parentKey(e.item.start), "tools", "permission", "permissions")
	e.isClients = e.ofTools
	if !e.ofTools && !strings.HasPrefix(d.slice(key), claudePrefix) {
		return nil
	}
	e.joiner = d.joiner(e.item, e.item, true)
	if d.at(d.opener(key.start)) != '{' {
		e.joiner = strings.TrimPrefix(e.joiner, ",") // YAML parts its members by line breaks alone
	}
	return []entry{e}
}

// listed reads a list in brackets, a block of YAML items, or the names on the rest of a line.
func (d *document) listed(key span, value int) []entry {
	if open := d.listOpener(value); open >= 0 {
		return d.split(span{open + 1, d.closer(open+1, len(d.text))}, true)
	}
	if !isOneOf(d.at(value), "\r\n#|>") {
		return d.split(span{value, d.plainListEnd(value)}, false)
	}
	var entries []entry
	depth := -1
	for _, line := range d.indentedUnder(key.start) {
		if isOneOf(d.at(value), "|>") { // a block of text
			entries = append(entries, d.split(line, false)...)
			continue
		}
		if depth < 0 {
			depth = d.indent(line)
		}
		dash := d.skip(line.start, blanks)
		found := d.split(span{dash + 1, line.end}, false)
		if d.at(dash) == '-' && d.indent(line) == depth && len(found) == 1 {
			found[0].joiner = d.lineBreak() + d.text[line.start:found[0].item.start]
			entries = append(entries, found[0])
		}
	}
	return entries
}

// split parts a list at commas, blanks and quotes. In brackets, each entry has quotes of its own, or none has.
// A list of objects has no entries.
func (d *document) split(list span, inBrackets bool) []entry {
	const separators = spaces + quotes + `,\`
	var entries []entry
	for i := d.skip(list.start, separators); i < list.end; i = d.skip(i, separators) {
		if d.text[i] == '{' && inBrackets && !isOneOf(d.at(i-1), quotes) {
			return nil
		}
		if d.text[i] == '#' || strings.HasPrefix(d.text[i:], "//") {
			i = max(i+1, d.line(i).end)
			continue
		}
		e := entry{span: span{i, i}}
		for e.end < list.end && !isOneOf(d.text[e.end], separators) {
			if d.text[e.end] == '(' { // as in Bash(git log)
				e.end += max(strings.IndexByte(d.text[e.end:max(e.end, min(list.end, d.near(i).end))], ')'), 0)
			}
			e.end++
		}
		e.item = d.withQuotes(e.span)
		e.joiner = d.joiner(e.item, list, inBrackets)
		entries = append(entries, e)
		i = e.end
	}
	return entries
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

// plainListEnd returns where a list without brackets ends: at the next flag, with its code span, or with its
// line, unless a backslash or a comma carries it over to the next.
func (d *document) plainListEnd(start int) int {
	limit := min(start+reach, len(d.text))
	isInCodeSpan := !d.isCode(start) && strings.Count(d.text[min(d.near(start).start, start):start], "`")%2 == 1
	for i := start; i < limit; i++ {
		switch {
		case d.opensString(i):
			i = d.stringEnd(i) - 1
		case d.text[i] == '-' && isOneOf(d.at(i-1), spaces):
			return i
		case d.text[i] == '`' && isInCodeSpan:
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
