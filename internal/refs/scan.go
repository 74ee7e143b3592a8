package refs

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A reference is one place that depends on a server's tool.
type reference struct {
	rules.Reference
	offset int
	server *pinned
	tool   string    // as the text names it, which may be a name that no list has
	loss   loss      // set if the place is a lost parameter or value of the tool
	guard  guardKind // set if the place is a guard that the tool's successor escapes
	edit   *edit     // what mends it, if that is sure
	// heldBack says that the name stands in a guard, so the repository does not use the tool.
	heldBack bool
}

// ignoreMark on a line says that its names are meant as they are.
const ignoreMark = "mcpdrift:ignore"

func (d *document) isIgnored(offset int) bool {
	return strings.Contains(d.slice(d.near(offset)), ignoreMark)
}

func (d *document) referenceAt(offset int, server *pinned, tool string) reference {
	place := rules.Reference{File: d.path, Line: d.lineNumber(offset)}
	// The name may be a slice of the text, which would keep the whole file in memory.
	return reference{Reference: place, offset: offset, server: server, tool: strings.Clone(tool)}
}

// scan returns a document's references.
func (v *vocabulary) scan(d *document) []reference {
	candidates, foreign := v.candidates(d)
	if len(candidates) == 0 && !v.mayGuard(d) {
		return nil
	}
	e := &evidence{document: d, vocabulary: v, blocks: v.serverBlocks(d), foreign: foreign}
	mentions := e.mentions(candidates)
	guards := d.guards()

	var found []reference
	for i, m := range mentions {
		isGuard := isInGuard(guards, m.start)
		switch {
		case !m.server.knows(m.tool):
			found = append(found, e.unknownName(m, isGuard)...)
		case !isGuard:
			found = append(found, e.toolReference(m))
			found = append(found, e.lostArguments(mentions, i)...)
			found = append(found, e.unlistedValues(mentions, i)...)
		}
	}
	for _, server := range v.servers {
		found = append(found, e.outlivedGuards(guards, server)...)
	}
	return slices.DeleteFunc(found, func(r reference) bool { return d.isIgnored(r.offset) })
}

// mayGuard reports whether a document that spells out no tool may still cover some by a pattern.
func (v *vocabulary) mayGuard(d *document) bool {
	isNamed := func(server *pinned) bool {
		return slices.ContainsFunc(server.aliases, func(alias string) bool { return strings.Contains(d.text, alias) })
	}
	hasPattern := strings.Contains(d.text, "mcp_") || strings.Contains(d.text, "matcher")
	return hasPattern || slices.ContainsFunc(v.servers, isNamed)
}

func (e *evidence) toolReference(m mention) reference {
	r := e.referenceAt(m.start, m.server, m.tool)
	if m.server.has(m.tool) {
		return r
	}
	f := m.server.fates[m.tool]()
	successor := spell(e.text[m.from:m.start], f.current)
	successor = successor[m.start-m.from:]
	isWritable := plainName().MatchString(f.current) && !e.wouldSplit(m.written(), successor)
	if f.sure && isWritable && !e.lineHas(m.start, successor) {
		r.edit = e.replace(m.span, successor, m.tool+" → "+f.current)
	}
	return r
}

// lineHas reports whether the line at an offset has a tool's name, bare or qualified.
// Rewriting a line that has both names would garble a note about the rename.
func (d *document) lineHas(offset int, name string) bool {
	for word := range d.words(d.near(offset)) {
		if d.slice(word) == name || strings.HasSuffix(d.slice(word), "__"+name) {
			return true
		}
	}
	return false
}

// unknownName returns the references of a qualified name that is no tool: a wildcard, a placeholder or a mistake.
func (e *evidence) unknownName(m mention, isGuard bool) []reference {
	isPrefix := e.at(m.end) == '*' || e.at(m.end) == '.' && isOneOf(e.at(m.end+1), "*+")
	if isPrefix && !isGuard {
		return e.wildcard(m)
	}
	isPattern := isPrefix || isOneOf(e.at(m.end-1), "_-") || isOneOf(e.at(m.end), "[{<$") || isGuard && e.at(m.end) == '('
	isPlaceholder := text.HasWord(m.tool, "tool", "toolname", "xxx") || m.tool == strings.ToUpper(m.tool)
	isPrompt := e.at(m.from-1) == '/' || m.server.hasPrompt(m.tool)
	if isPattern || isPlaceholder || isPrompt {
		return nil
	}
	r := e.referenceAt(m.start, m.server, m.tool)
	r.heldBack = isGuard
	return []reference{r}
}

// wildcard returns a reference to each tool that a prefix allows: the current ones or, if there are none, the lost.
func (e *evidence) wildcard(m mention) []reference {
	var current, lost []reference
	for name := range m.server.fates {
		switch {
		case !strings.HasPrefix(name, m.tool):
		case m.server.has(name):
			current = append(current, e.referenceAt(m.start, m.server, name))
		default:
			lost = append(lost, e.referenceAt(m.start, m.server, name))
		}
	}
	if len(current) > 0 {
		return current
	}
	return lost
}
