package refs

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// evidence is what a whole document says about whose tools its bare names are.
type evidence struct {
	*document
	vocabulary *vocabulary
	blocks     []serverBlock
	entries    []entry
	survey
	// named holds, for each server, the tools that the document names beyond doubt, or tellingly.
	named     map[*pinned]map[string]bool
	about     map[*pinned]bool // what isAbout has found
	strangers map[string]bool  // what hasStrangers has found, by the start of the names
}

// mentions returns the candidates that may name their server's tool, and the unknown names in lists of tools.
func (e *evidence) mentions() []mention {
	candidates := e.candidates
	e.named = map[*pinned]map[string]bool{}
	e.about = map[*pinned]bool{}
	e.strangers = map[string]bool{}
	for _, block := range e.blocks {
		e.foreign[block.name] = true
	}
	for _, m := range candidates {
		if m.form == bare && e.registers(m) {
			e.claims.add(m.tool, registered)
		}
		if m.form == bare && (e.registers(m) || e.defines(m)) {
			e.foreign[m.tool] = true
		}
	}
	for _, m := range candidates {
		if m.server.knows(m.tool) && (m.form != bare || e.isTelling(m)) {
			if e.named[m.server] == nil {
				e.named[m.server] = map[string]bool{}
			}
			e.named[m.server][m.tool] = true
		}
	}
	mentions := slices.Concat(e.unknownEntries(candidates), candidates)
	slices.SortStableFunc(mentions, func(a, b mention) int { return a.start - b.start })
	return slices.DeleteFunc(mentions, func(m mention) bool {
		if !m.server.knows(m.tool) {
			return !e.mayMeanTool(m)
		}
		return m.form == bare && !e.namesTool(m)
	})
}

var plainEntry = text.LazyRegexp(`^\w[\w.-]*$`)

// unknownEntries returns the entries of lists of tools that are about a pinned server, and hold no candidate.
func (e *evidence) unknownEntries(candidates []mention) []mention {
	taken := map[int]bool{}
	for _, m := range candidates {
		taken[entryAt(e.entries, m.start).start] = true
	}
	var found []mention
	for _, listed := range e.entries {
		name := e.slice(listed.span)
		if !listed.ofTools || listed.kind == hooked || taken[listed.start] || !plainEntry().MatchString(name) {
			continue
		}
		m := mention{span: listed.span, from: listed.start, tool: name}
		switch block := blockAt(e.blocks, listed.start); {
		case block.name != "":
			m.server = block.server
		case listed.isMember:
			m = e.vocabulary.readJoined(e.document, listed.span, loose)
		case !isCommon(name):
			isNear := func(server *pinned) bool { return server.speltLike(name) != "" }
			if i := slices.IndexFunc(e.vocabulary.servers, isNear); i >= 0 {
				m.server = e.vocabulary.servers[i]
			}
		}
		if m.server != nil {
			found = append(found, m)
		}
	}
	return found
}

// mayMeanTool reports whether a name that no pin has is meant as a tool's, and is no path, variable or the like.
func (e *evidence) mayMeanTool(m mention) bool {
	switch {
	case strings.HasPrefix(e.slice(m.written()), claudePrefix) || e.isListedAsTool(m):
		return true
	case !text.IsCompound(m.tool) || e.isPartOfPath(m):
		return false
	}
	isSpelt := m.server.speltLike(m.tool) != ""
	if !e.isProse() {
		return isSpelt && e.quoteAround(m.written()) != 0
	}
	// A repository or a skill is seldom named with underscores, and a variable has capitals.
	isShaped := m.form == qualified || strings.Contains(m.tool, "_") && e.quoteAround(m.written()) == '`'
	return isSpelt || isShaped && e.isInstruction()
}

func (e *evidence) isPartOfPath(m mention) bool {
	return isOneOf(e.at(m.from-1), "/.@") || isOneOf(e.at(m.end), "/.") && isWordByte(e.at(m.end+1))
}

// isTelling reports whether a bare name suggests that the document is about its server.
func (e *evidence) isTelling(m mention) bool {
	hasOtherUse := slices.Contains(builtIns, m.tool) || slices.Contains(protocolFields, m.tool)
	if e.foreign[m.tool] || !text.IsCompound(m.tool) || hasOtherUse {
		return false
	}
	return !isCommon(m.tool) || e.isListedAsTool(m) || m.server.has(m.tool) && e.quoteAround(m.span) != 0
}

// namesTool judges a bare name. The more ordinary the name, the more its surroundings must show.
func (e *evidence) namesTool(m mention) bool {
	if block := blockAt(e.blocks, m.start); block.name != "" {
		return block.server == m.server && (text.IsCompound(m.tool) || entryAt(e.entries, m.start).ofTools)
	}
	switch {
	case e.foreign[m.tool] || e.mayBeAnothers(m):
		return false
	case e.isCalledByName(m), e.isListedAsTool(m) && e.isTelling(m):
		return true
	case slices.Contains(protocolFields, m.tool):
		return e.isCalledTool(m)
	case isCommon(m.tool) && e.isFieldOfData(m):
		return false
	case !text.IsCompound(m.tool):
		isCurrent := m.server.has(m.tool) && e.quoteAround(m.span) == '`' && !e.isCode(m.start)
		return (isCurrent || e.isCalledTool(m)) && e.speaksOfServer(m)
	case slices.Contains(builtIns, m.tool):
		return e.speaksOfServer(m)
	case e.isIdentifier(m):
		return e.isProse() && e.at(m.end) == '(' && (!isCommon(m.tool) || e.speaksOfServer(m))
	case isCommon(m.tool):
		// A current tool is no finding by itself, and a lost argument beside it is evidence enough.
		return m.server.has(m.tool) || e.speaksOfServer(m) || e.isCalledTool(m) || e.isSetOff(m)
	}
	return true
}

// isShownAsTool reports whether more than its spelling says that a bare name is a tool's. A secret,
// a service, a script or a skill may have the same name, so it is otherwise doubtful in code and settings.
func (e *evidence) isShownAsTool(m mention) bool {
	if e.isListedAsTool(m) || e.isCalledByName(m) || e.isCalledTool(m) {
		return true
	}
	if e.isProse() {
		return slices.Contains(callingWords, e.previousWord(m)) || isOneOf(e.at(m.end), "({")
	}
	const linesAbove = 200 // bytes
	switch {
	case e.isKey(m.span) && (!e.isProgram() || e.isJSON()):
		return text.HasWord(e.parentKey(m.start), "tools")
	case slices.Contains(callingWords, e.previousWord(m)) || e.previousWord(m) == "use":
		return true
	}
	nearby := span{max(m.start-linesAbove, 0), e.near(m.start).end}
	if e.at(e.withQuotes(m.span).start-1) == '(' {
		nearby = e.near(m.start) // the function that takes it says what it is
	}
	return len(e.named[m.server]) > 1 || e.hasWord(nearby, "tool", "tools", "mcp")
}

// isShownAsOther reports whether a text takes a bare name for something else: it links it, or calls it a skill or the like.
// Skills have hyphens in their names, and no underscores, so it is enough that such a name's line speaks of them.
func (e *evidence) isShownAsOther(m mention) bool {
	if strings.Contains(m.tool, "-") && e.hasWord(e.near(m.start), "skill", "skills") {
		return true
	}
	after := e.skip(m.end, "`*")
	next := e.skip(after, blanks)
	isLink := e.at(after) == ']' && isOneOf(e.at(after+1), "([") && e.at(after+2) != '#'
	return isLink || slices.Contains(otherThings, e.text[next:e.wordEnd(next)]) || slices.Contains(otherThings, e.previousWord(m))
}

// hasWord is [text.HasWord] for a span, which it splits into words only if it may have one of them.
func (d *document) hasWord(within span, words ...string) bool {
	return containsAny(strings.ToLower(d.slice(within)), words) && text.HasWord(d.slice(within), words...)
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

var otherThings = []string{"skill", "agent", "subagent", "plugin", "package", "server", "script", "secret", "service"}

var callingWords = []string{"call", "calls", "calling", "invoke"}

// builtIns are names that clients give to tools of their own.
var builtIns = []string{
	"create_directory", "create_file", "edit_file", "list_directory", "read_file", "search_files", "web_fetch",
	"web_search", "write_file",
}

// protocolFields are names that any text about MCP may use in the protocol's sense.
var protocolFields = []string{
	"inputSchema", "isError", "mimeType", "nextCursor", "outputSchema", "serverInfo", "structuredContent",
}

func isCamelCase(name string) bool {
	return text.IsCompound(name) && !strings.ContainsAny(name, "_-./")
}

// isCommon reports whether programs are likely to have a name for things of their own, as with get_user or printEnv.
func isCommon(name string) bool {
	words := text.Words(name)
	isEverydayPair := len(words) == 2 && (vocab.IsEverydayVerb(words[0]) || isCamelCase(name))
	return !text.IsCompound(name) || isEverydayPair || slices.Contains(builtIns, name)
}

// mayBeAnothers reports whether a name that no longer fits this server is also a tool of another,
// and the line does not say which is meant.
func (e *evidence) mayBeAnothers(m mention) bool {
	if m.server.has(m.tool) && len(m.server.fates[m.tool]().losses) == 0 {
		return false
	}
	return slices.ContainsFunc(e.vocabulary.servers, func(other *pinned) bool {
		if other == m.server || !other.has(m.tool) {
			return false
		}
		return !e.lineNames(m, m.server) || e.lineNames(m, other)
	})
}

// speaksOfServer reports whether the line or the file's path names the server, or the document another of its tools.
func (e *evidence) speaksOfServer(m mention) bool {
	others := len(e.named[m.server])
	if e.named[m.server][m.tool] && !isCommon(m.tool) {
		others--
	}
	return others > 0 || e.lineNames(m, m.server) || text.HasWord(e.path, strings.ToLower(m.server.name))
}

func (e *evidence) lineNames(m mention, server *pinned) bool {
	return e.names(server, e.near(m.start))
}

// isAbout reports whether the document names a server anywhere.
func (e *evidence) isAbout(server *pinned) bool {
	if _, known := e.about[server]; !known {
		e.about[server] = e.names(server, e.whole())
	}
	return e.about[server]
}

func (d *document) names(server *pinned, within span) bool {
	for word := range d.words(within) {
		if slices.ContainsFunc(server.aliases, func(alias string) bool { return strings.EqualFold(alias, d.slice(word)) }) {
			return true
		}
	}
	return false
}

// before returns the last bytes before a name.
func (e *evidence) before(m mention) string { return e.text[max(m.from-80, 0):m.from] }

// previousWord returns the word before a name and its quotes, in lower case, if only blanks part them.
func (e *evidence) previousWord(m mention) string {
	return strings.ToLower(e.slice(e.wordBefore(e.skipBack(e.withQuotes(m.span).start, blanks))))
}

var (
	definingWords = []string{"def", "func", "function", "fn", "async", "class", "const", "let", "var"}
	registration  = text.LazyRegexp(`(?i)(\.tool|register_?tool|add_?tool|new_?tool)\(\s*(name\s*=\s*)?["']$`)
	callByName    = text.LazyRegexp(
		`(?i)(call|invoke|execute)_?(mcp)?_?tool\w*\s*[({][\s({]*(["']?name["']?\s*[:=]\s*)?["'` + "`]$",
	)
	callOfObject = text.LazyRegexp(`(?i)call_?tool\w*[\s(]*\{$`)
	nameKey      = text.LazyRegexp(`(?i)\b(name|tool|tool_?name)["']?\s*:\s*["']$`)
)

// defines reports whether the name is being given to a function, a variable or a skill of the repository's own.
func (e *evidence) defines(m mention) bool {
	if e.isFrontMatter(m.start) {
		return e.trimmed(span{e.line(m.start).start, m.start}) == "name:"
	}
	if !e.isCode(m.start) {
		return false
	}
	// A method, or a function of the shell, has its body after its parameters.
	hasBody := e.at(m.end) == '(' && !e.isProse() && e.previousWord(m) == "" &&
		e.at(e.skip(e.closer(m.end+1, m.end+reach)+1, blanks)) == '{'
	return hasBody || slices.Contains(definingWords, e.previousWord(m))
}

var definitionKey = text.LazyRegexp(`^["'],\s*["']?(description|title|inputSchema|input_schema)["']?\s*:`)

// registers reports whether code gives the name to a tool of its own, by a call or in a definition.
func (e *evidence) registers(m mention) bool {
	if !isOneOf(e.quoteAround(m.span), `"'`) {
		return false
	}
	isDescribed := !e.isProse() && definitionKey().MatchString(e.text[m.end:min(m.end+100, len(e.text))])
	return isDescribed && nameKey().MatchString(e.before(m)) || registration().MatchString(e.before(m))
}

// isCalledByName reports whether the name is a call's, as in call_tool("add") or {name: "add", arguments: {…}}.
func (e *evidence) isCalledByName(m mention) bool {
	return e.isSentByName(m) || e.quoteAround(m.written()) != 0 && e.isCallObject(m)
}

// isSentByName reports whether an SDK's call is given the name, alone or in an object.
// An object that stands elsewhere may as well be a record, a mock or what a test expects.
func (e *evidence) isSentByName(m mention) bool {
	if e.quoteAround(m.written()) == 0 {
		return false
	}
	if callByName().MatchString(e.before(m)) {
		return true
	}
	if !e.isCallObject(m) {
		return false
	}
	open := e.opener(e.withQuotes(m.written()).start)
	return callOfObject().MatchString(e.text[max(open-80, 0) : open+1])
}

// isCallObject reports whether the name is that of {name: "add", arguments: {…}}.
func (e *evidence) isCallObject(m mention) bool {
	if !nameKey().MatchString(e.before(m)) {
		return false
	}
	open := e.opener(e.withQuotes(m.written()).start)
	return e.at(open) == '{' && argumentsKey().MatchString(e.text[open:e.closer(open+1, m.end+reach)])
}

var fieldLookup = text.LazyRegexp(`([\w)\]]+)(\[|\.get\()\s*["']$`)

// isFieldOfData reports whether code looks the name up in something other than tools, as in reply["get_user"].
func (e *evidence) isFieldOfData(m mention) bool {
	lookup := fieldLookup().FindStringSubmatch(e.before(m))
	return lookup != nil && e.isCode(m.start) && !text.HasWord(lookup[1], "tool", "tools")
}

// isCalledTool reports whether the text says "the `add` tool" or "the tool `add`".
func (e *evidence) isCalledTool(m mention) bool {
	if !text.IsCompound(m.tool) && e.quoteAround(m.span) == 0 {
		return false
	}
	next := e.skip(e.withQuotes(m.span).end, blanks)
	return e.previousWord(m) == "tool" || e.text[next:e.wordEnd(next)] == "tool"
}

// isSetOff reports whether prose sets a name off as a tool's: it says to call it, or has it
// in a code span and says to use it, or names its server somewhere.
func (e *evidence) isSetOff(m mention) bool {
	verb := e.previousWord(m)
	switch {
	case e.isCode(m.start):
		return false
	case verb == "call" || verb == "invoke":
		return true
	case e.quoteAround(m.span) == 0 || isCamelCase(m.tool): // that is more often a field or an option
		return false
	}
	return verb == "use" || e.isAbout(m.server)
}

// isListedAsTool reports whether a name is a whole entry of a list of tools.
func (e *evidence) isListedAsTool(m mention) bool {
	listed := entryAt(e.entries, m.start)
	return listed.ofTools && listed.end == m.end && (listed.start == m.start || m.form != bare)
}

var codeWords = []string{"import", "from", "return", "await", "as", "in", "if", "not", "new", "yield", "export"}

// isIdentifier reports whether a name in code is one of the program's own, and not in a string, a comment or a list.
func (e *evidence) isIdentifier(m mention) bool {
	if !e.isCode(m.start) || e.quoteAround(m.span) != 0 {
		return false
	}
	if isOneOf(e.at(m.end), "([") || e.at(e.skip(m.end, blanks)) == '=' {
		return true
	}
	if !e.isProgram() || !identifier().MatchString(m.tool) || e.isInsideString(m.span, scope{span: e.near(m.start), isCall: true}) {
		return false
	}
	previous := e.previousWord(m)
	return previous == "" || slices.Contains(codeWords, previous)
}
