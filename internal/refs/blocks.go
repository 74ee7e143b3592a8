package refs

import (
	"slices"
	"strings"
)

// A serverBlock is the part of a client's settings that is about one server.
type serverBlock struct {
	span
	name   string
	server *pinned // nil if it is not pinned
}

// blockAt returns the settings in which an offset lies, or the zero block.
func blockAt(blocks []serverBlock, offset int) serverBlock {
	if i := find(blocks, offset, func(b serverBlock) span { return b.span }); i >= 0 {
		return blocks[i]
	}
	return serverBlock{}
}

// serverKeys are the keys under which clients list their servers by name.
var serverKeys = []string{"mcpServers", "mcp_servers", "mcp-servers", "context_servers", "servers", "extensions"}

// serverBlocks returns the settings of each server in JSON, YAML or TOML, in order.
func (v *vocabulary) serverBlocks(d *document) []serverBlock {
	var blocks []serverBlock
	done := 0
	for word := range d.words(d.whole()) {
		if word.start < done || !slices.Contains(serverKeys, d.slice(word)) {
			continue
		}
		for _, m := range d.members(word) {
			blocks = append(blocks, serverBlock{span: m.value, name: m.key, server: v.serverCalled(m.key)})
			done = m.value.end
		}
	}
	return blocks
}

type member struct {
	key   string
	value span
}

// members returns those of the mapping under a key.
func (d *document) members(key span) []member {
	if d.at(key.start-1) == '[' && d.at(key.end) == '.' {
		start := d.skip(key.end+1, quotes)
		return []member{{key: d.text[start:d.wordEnd(start)], value: d.table(key.start)}}
	}
	value, isKey := d.valueOf(key)
	switch {
	case !isKey:
		return nil
	case d.at(value) == '{':
		return d.bracedMembers(value)
	case isOneOf(d.at(value), "\r\n"):
		return d.indentedMembers(key)
	}
	return nil
}

// valueOf returns the offset of the value after a word, if the word is a key.
func (d *document) valueOf(key span) (offset int, isKey bool) {
	separator := d.skip(d.withQuotes(key).end, blanks)
	if !isOneOf(d.at(separator), ":=") || isOneOf(d.at(separator+1), ":=>") {
		return 0, false
	}
	return d.skip(separator+1, blanks), true
}

func (d *document) isKey(word span) bool {
	_, isKey := d.valueOf(word)
	return isKey
}

// table returns the TOML table whose header holds an offset.
func (d *document) table(header int) span {
	table := d.line(header)
	for line := range d.linesAfter(header) {
		content := d.trimmed(line)
		if strings.HasPrefix(content, "[") || strings.HasPrefix(content, "```") {
			break
		}
		table.end = line.end
	}
	return table
}

func (d *document) bracedMembers(open int) []member {
	var members []member
	for i := open + 1; i < len(d.text) && d.text[i] != '}'; i++ {
		if d.text[i] != '{' {
			continue
		}
		keyEnd := d.skipBack(i, spaces+quotes+":=")
		value := span{i, d.closer(i+1, len(d.text))}
		members = append(members, member{key: d.slice(d.wordBefore(keyEnd)), value: value})
		i = value.end
	}
	return members
}

func (d *document) indentedMembers(key span) []member {
	var members []member
	depth := -1
	for _, line := range d.indentedUnder(key.start) {
		if depth >= 0 && d.indent(line) > depth {
			members[len(members)-1].value.end = line.end
			continue
		}
		depth = d.indent(line)
		name, value, _ := strings.Cut(d.trimmed(line), ":")
		if name == "- name" { // a list of servers, each of which gives its name first
			name = value
		}
		members = append(members, member{key: strings.Trim(name, blanks+quotes), value: line})
	}
	return members
}

// indentedUnder returns the lines of the YAML block under the key at an offset, less blank lines and comments.
func (d *document) indentedUnder(key int) []span {
	depth := d.skipBack(key, quotes) - d.line(key).start
	var lines []span
	for line := range d.linesAfter(key) {
		content := d.trimmed(line)
		if content == "" || content[0] == '#' {
			continue
		}
		isItem := d.indent(line) == depth && strings.HasPrefix(content, "- ")
		if d.indent(line) <= depth && !isItem {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

// parentKey returns the key of the brackets or the YAML block in which an offset lies, or "".
func (d *document) parentKey(offset int) string {
	if open := d.opener(offset); open >= 0 {
		return d.slice(d.wordBefore(d.skipBack(open, spaces+quotes+":=")))
	}
	own := d.line(offset)
	for line := own; line.start > max(offset-reach, 0); {
		line = d.line(line.start - 1)
		if d.indent(line) < d.indent(own) && d.trimmed(line) != "" {
			return d.trimmed(line)
		}
	}
	return ""
}
