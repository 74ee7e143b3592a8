package refs

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
)

// A mention is a place where a document names a server's tool.
type mention struct {
	span       // the tool's name, without what qualifies it
	from   int // where the qualifier starts; span.start if there is none
	server *pinned
	tool   string
	form   form
}

// A form says how well a name's own text shows whose tool it is.
type form int

const (
	bare form = iota
	// loose names the server, but could as well be an identifier, a path or a skill: notes_add, notes/add or notes:add.
	loose
	// qualified is what only a client writes: mcp__notes__add, mcp_notes_add or notes__add.
	qualified
)

// written returns the name with its qualifier.
func (m mention) written() span { return span{m.from, m.end} }

// A spelling is one way to write a tool's name as one word.
type spelling struct {
	server *pinned
	tool   string
	prefix int // the length of the server's part
	form   form
}

// A vocabulary holds the names of all pinned servers' tools.
type vocabulary struct {
	servers   []*pinned
	spellings map[string][]spelling
	aliases   map[string]*pinned // in lower case
	dotted    bool               // some name is several words, joined by dots or slashes
	prefixes  []joinedPrefix     // of all the aliases
	// dropAliases finds any of the aliases in one pass over a text, however many they are.
	dropAliases *strings.Replacer
}

// A joinedPrefix is one of those that joinedPrefixes gives for a server.
type joinedPrefix struct {
	text   string
	form   form
	server *pinned
}

// claudePrefix starts the names of the form mcp__SERVER__TOOL.
const claudePrefix = "mcp__"

// joinedPrefixes returns what other clients put before a tool's name, in the same word.
func joinedPrefixes(server string) map[string]form {
	return map[string]form{"mcp_" + server + "_": qualified, server + "__": qualified, server + "_": loose, server + "-": loose}
}

func newVocabulary(servers []*pinned) *vocabulary {
	v := &vocabulary{servers: servers, spellings: map[string][]spelling{}, aliases: map[string]*pinned{}}
	var drops []string
	for _, server := range servers {
		isAlias := func(name string) bool { return slices.Contains(server.aliases, name) }
		for _, other := range servers {
			if other != server && slices.ContainsFunc(other.aliases, isAlias) {
				server.namesakes = append(server.namesakes, other)
			}
		}
		for _, alias := range server.aliases {
			v.aliases[strings.ToLower(alias)] = server
			drops = append(drops, alias, "")
		}
		for _, name := range slices.Sorted(maps.Keys(server.fates)) {
			v.dotted = v.dotted || strings.ContainsAny(name, "./")
			v.add(name, spelling{server: server, tool: name})
			for _, alias := range server.aliases {
				v.addJoined(server, alias, name)
			}
		}
	}
	v.dropAliases = strings.NewReplacer(drops...)
	for _, alias := range jsonv.Keys(v.aliases) {
		for prefix, form := range joinedPrefixes(alias) {
			v.prefixes = append(v.prefixes, joinedPrefix{text: prefix, form: form, server: v.aliases[alias]})
		}
	}
	return v
}

func (v *vocabulary) addJoined(server *pinned, alias, name string) {
	for prefix, form := range joinedPrefixes(alias) {
		word := prefix + permission.Respell("", prefix, name)
		v.add(word, spelling{server: server, tool: name, prefix: len(prefix), form: form})
	}
}

func (v *vocabulary) add(word string, s spelling) { v.spellings[word] = append(v.spellings[word], s) }

// serverCalled returns the pinned server that a client's name stands for, or nil.
func (v *vocabulary) serverCalled(written string) *pinned {
	for _, server := range v.servers {
		if slices.Contains(server.aliases, written) {
			return server
		}
	}
	for _, name := range []string{written, strings.TrimSuffix(strings.TrimSuffix(written, "-server"), "-mcp")} {
		for _, server := range v.servers {
			if slices.ContainsFunc(server.aliases, func(own string) bool { return tool.SameServer(name, own) }) {
				return server
			}
		}
	}
	return nil
}

// mayCall reports whether a client's name may stand for a server. Two clients may give one name to two servers.
func (v *vocabulary) mayCall(server *pinned, written string) bool {
	return slices.Contains(server.aliases, written) || v.serverCalled(written) == server
}

// A survey is what the words of a document spell.
type survey struct {
	candidates []mention // in order
	// foreign holds the names that the document defines, gives to servers, or qualifies with one that is not pinned.
	foreign map[string]bool
	claims  claims
}

// survey finds every word of a document that spells a tool, or starts with a server's name.
func (v *vocabulary) survey(d *document) survey {
	var found []mention
	claimed := claims{}
	foreign := map[string]bool{}
	done := 0
	for word := range d.words(d.whole()) {
		if word.start < done {
			continue
		}
		word = d.withoutEmphasis(word)
		if strings.HasPrefix(d.slice(word), claudePrefix) {
			m := v.readClaudeName(d, word)
			if m.server == nil {
				foreign[m.tool] = true
				continue
			}
			found = append(found, m)
			written := strings.TrimSuffix(d.text[m.from+len(claudePrefix):m.start], "__")
			for _, m.server = range m.server.namesakes {
				if m.server.knows(m.tool) && v.mayCall(m.server, written) {
					found = append(found, m)
				}
			}
			continue
		}
		word = v.longestName(d, word)
		done = word.end
		spellings := v.spellings[d.slice(word)]
		for _, s := range spellings {
			m := mention{span: span{word.start + s.prefix, word.end}, from: word.start, server: s.server, tool: s.tool, form: s.form}
			if s.form == qualified || s.form == loose && d.allowsLoose(m) || s.form == bare && v.readQualifier(d, &m) {
				found = append(found, m)
			} else if s.form == bare && d.at(word.start-1) == '/' {
				claimed.add(s.tool, borrowed) // by a path, an address or a slash command
			}
		}
		if m := v.readUnknown(d, word); m.server != nil && spellings == nil {
			found = append(found, m)
		}
	}
	return survey{candidates: found, foreign: foreign, claims: claimed}
}

// readUnknown reads a name that has a server's in any letter case, as mcp_SERVER_X, SERVER__X, SERVER/X and SERVER:X do.
// The mention has no server if the word starts no such name.
func (v *vocabulary) readUnknown(d *document, word span) mention {
	written := d.slice(word)
	if isOneOf(d.at(word.end), "/:") && isLetter(d.at(word.end+1)) {
		name := v.longestName(d, span{word.end + 1, d.wordEnd(word.end + 1)})
		if server := v.aliases[strings.ToLower(written)]; server != nil && !server.knows(d.slice(name)) {
			return mention{span: name, from: word.start, server: server, tool: d.slice(name), form: loose}
		}
	}
	if !strings.Contains(written, "__") && !hasPrefixFold(written, "mcp_") {
		return mention{}
	}
	return v.readJoined(d, word, qualified)
}

// readJoined reads a word of one form that starts with a server's name. Of two servers, the longer name counts.
func (v *vocabulary) readJoined(d *document, word span, wanted form) mention {
	m := mention{span: word, from: word.start, form: wanted}
	for _, prefix := range v.prefixes {
		start := word.start + len(prefix.text)
		if prefix.form == wanted && hasPrefixFold(d.slice(word), prefix.text) && start > m.start {
			m.start = start
			m.server = prefix.server
		}
	}
	m.tool = d.slice(m.span)
	return m
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) > len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// allowsLoose reports whether SERVER_TOOL is a tool's name here: in settings, or in prose if the name is rare.
func (d *document) allowsLoose(m mention) bool {
	if !text.IsCompound(m.tool) {
		return false
	}
	isKey := d.at(m.end) == ':'
	if d.isProse() {
		return isKey || !isCommon(m.tool)
	}
	return isKey || d.quoteAround(m.written()) != 0
}

// longestName extends a word over dots and slashes, if that spells a tool.
func (v *vocabulary) longestName(d *document, word span) span {
	const mostParts = 6
	if !v.dotted {
		return word
	}
	end := word.end
	for i := 1; i < mostParts && isOneOf(d.at(end), "./"); i++ {
		end = d.wordEnd(end + 1)
		if v.spellings[d.text[word.start:end]] != nil {
			word.end = end
		}
	}
	return word
}

// readClaudeName reads mcp__SERVER__TOOL. The tool may be one that the server never had.
func (v *vocabulary) readClaudeName(d *document, word span) mention {
	serverName, name, _ := strings.Cut(d.slice(word)[len(claudePrefix):], "__")
	m := mention{span: span{word.end - len(name), word.end}, from: word.start, tool: name, form: qualified}
	if name != "" {
		m.server = v.serverCalled(serverName)
	}
	if m.server == nil {
		return m
	}
	// A client respells a name for the model, and people write either spelling.
	if dotted := v.longestName(d, m.span); m.server.knows(d.slice(dotted)) {
		m.span = dotted
		m.tool = d.slice(dotted)
	}
	for _, known := range m.server.respelt[d.slice(m.span)] {
		isSpeltSo := permission.Respell(d.path, claudePrefix, known) == d.slice(m.span)
		if isSpeltSo && (!m.server.knows(m.tool) || m.server.has(known) && !m.server.has(m.tool)) {
			m.tool = known
		}
	}
	return m
}

// readQualifier reads the SERVER/, SERVER: or SERVER. before a name. It reports
// false if the name is part of something else: a path, a method, or another server's tool.
func (v *vocabulary) readQualifier(d *document, m *mention) bool {
	if isOneOf(d.at(m.end), "./") && isWordByte(d.at(m.end+1)) && !v.startsWithTool(d, m.end+1) {
		return false
	}
	separator := d.at(m.start - 1)
	qualifier := d.wordBefore(m.start - 1)
	if !isOneOf(separator, "/:.") || qualifier.start == qualifier.end {
		return !isOneOf(separator, "/.$@")
	}
	if !v.mayCall(m.server, d.slice(qualifier)) {
		// "tool:NAME" has no server, and "a/b" may offer a choice of two tools.
		return d.slice(qualifier) == "tool" || separator == '/' && v.startsWithTool(d, qualifier.start)
	}
	m.from = qualifier.start
	m.form = loose
	switch {
	case !text.IsCompound(m.tool):
		return separator != '.' && d.at(qualifier.start-1) != '/'
	case separator == '.':
		return d.isProse()
	}
	return true
}

// startsWithTool reports whether a tool's name of several words starts at an offset.
func (v *vocabulary) startsWithTool(d *document, offset int) bool {
	word := d.text[offset:d.wordEnd(offset)]
	return v.spellings[word] != nil && text.IsCompound(word)
}
