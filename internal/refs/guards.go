package refs

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// A cover is a guard as it bears on one server.
type cover struct {
	guard
	// prefixes holds what may stand before a tool's name in this guard.
	prefixes []string
	matches  func(name string) bool
}

// spell returns a tool's name after a prefix. A prefix that makes one word of it is for a model.
func spell(prefix, name string) string {
	if prefix != "" && isWordByte(prefix[len(prefix)-1]) {
		return prefix + tool.ForModels(name)
	}
	return prefix + name
}

// prefixOf returns the prefix under which the guard covers a tool.
func (c cover) prefixOf(name string) (prefix string, covered bool) {
	for _, prefix := range c.prefixes {
		if c.matches(spell(prefix, name)) {
			return prefix, true
		}
	}
	return "", false
}

func (c cover) covers(name string) bool {
	_, covered := c.prefixOf(name)
	return covered
}

var (
	claudeServer = text.LazyRegexp(`mcp__([\w-]+?)__`)
	// Claude Code compares a matcher of only these characters exactly, and takes any other for a regular expression.
	exactMatcher = text.LazyRegexp(`^[\w ,|-]*$`)
	// Copilot writes SERVER(TOOL), and Cursor Mcp(SERVER:TOOL).
	parenthesized = text.LazyRegexp(`^([\w-]+)\((.+)\)$`)
)

func (e *evidence) coverOf(g guard, server *pinned) cover {
	c := cover{guard: g}
	pattern := e.slice(g.span)
	if g.kind == hook {
		c.matches = hookMatcher(pattern)
	} else {
		c.guard, pattern = globOf(g, pattern)
		c.matches = func(name string) bool { return text.Glob(pattern, name) }
	}
	c.prefixes = e.prefixesIn(g, pattern, server)
	return c
}

// globOf returns the glob of names that a rule's text stands for, and the rule as [document.extend] may repeat it.
func globOf(g guard, written string) (guard, string) {
	if !strings.HasPrefix(written, claudePrefix) {
		parts := parenthesized().FindStringSubmatch(written)
		if parts == nil {
			return g, written
		}
		g.joiner = ""
		return g, strings.TrimPrefix(parts[1]+":"+parts[2], "Mcp:")
	}
	glob, arguments, _ := strings.Cut(written, "(")
	g.end = g.start + len(glob)
	if arguments != "" && !strings.HasSuffix(arguments, ")") { // the rest of them stands after a blank
		g.joiner = ""
	}
	// A rule that names just a server covers all its tools.
	if strings.Count(glob, "__") == 1 && !strings.Contains(glob, "*") {
		glob += "__*"
	}
	return g, glob
}

func (e *evidence) prefixesIn(g guard, pattern string, server *pinned) []string {
	owner, isOwned := ownerAt(e.blocks, g.start)
	if g.server != "" {
		owner = e.vocabulary.serverCalled(g.server)
		isOwned = true
	}
	if isOwned && owner != server {
		return nil
	}
	var prefixes []string
	for _, found := range claudeServer().FindAllStringSubmatch(pattern, -1) {
		if e.vocabulary.serverCalled(found[1]) == server {
			prefixes = append(prefixes, found[0])
		}
	}
	for _, alias := range server.aliases {
		prefixes = append(prefixes, claudePrefix+alias+"__", alias+"/", "@"+alias+"/", alias+":")
		prefixes = append(prefixes, joinedPrefixes(alias)...)
	}
	if isOwned || e.isBareTool(server, pattern) {
		prefixes = append(prefixes, "")
	}
	return prefixes
}

// isBareTool reports whether a guard that names no server is about one of this server's tools.
func (e *evidence) isBareTool(server *pinned, name string) bool {
	return server.knows(name) && text.IsCompound(name) && !slices.Contains(builtIns, name) && !e.foreign[name]
}

// mayCover reports whether a guard could cover a pinned tool. Most are for clients' own tools, or are no guards at all.
func (e *evidence) mayCover(g guard) bool {
	pattern := e.slice(g.span)
	isPattern := g.kind == hook || strings.ContainsAny(pattern, "*(/:") || strings.HasPrefix(pattern, claudePrefix)
	return isPattern || e.vocabulary.spellings[pattern] != nil
}

// hookMatcher returns the test that a hook's matcher makes of a tool's name. A faulty matcher matches nothing.
func hookMatcher(pattern string) func(name string) bool {
	if exactMatcher().MatchString(pattern) {
		names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune(" ,|", r) })
		return func(name string) bool { return slices.Contains(names, name) }
	}
	compiled, err := ecma.Compile(strings.ReplaceAll(pattern, `\\`, `\`))
	return func(name string) bool {
		if err != nil {
			return false
		}
		matched, err := compiled.Match(name)
		return matched && err == nil
	}
}

// outlivedGuards returns the guards that covered a tool of the server, and whose file lets its successor through.
func (e *evidence) outlivedGuards(guards []guard, server *pinned) []reference {
	if len(server.outlived) == 0 {
		return nil
	}
	var covers []cover
	for _, g := range guards {
		if e.mayCover(g) {
			covers = append(covers, e.coverOf(g, server))
		}
	}
	var found []reference
	for _, name := range server.outlived {
		followed := map[guardKind]bool{}
		for _, c := range covers {
			prefix, covered := c.prefixOf(name)
			if !covered {
				continue
			}
			successor := server.heir(name)
			if successor == "" || c.covers(successor) {
				continue
			}
			if _, known := followed[c.kind]; !known {
				followed[c.kind] = isFollowed(c.kind, name, successor, covers)
			}
			if !followed[c.kind] {
				r := e.referenceAt(c.start, server, name)
				r.guard = c.kind
				// A guard on a tool that is still listed may be there to steer the model to its successor.
				if !server.has(name) && plainName().MatchString(successor) {
					r.edit = e.extend(c.guard, spell(prefix, successor))
				}
				found = append(found, r)
			}
		}
	}
	return found
}

// isFollowed reports whether some guard does for a successor what one of the given kind did for the old tool.
func isFollowed(kind guardKind, old, successor string, covers []cover) bool {
	return slices.ContainsFunc(covers, func(other cover) bool {
		if other.kind == hook && other.covers(old) {
			return false // it ran beside the hook that is lost, so it does another job
		}
		return (other.kind == kind || other.kind == denyRule) && other.covers(successor)
	})
}

// extend returns the edit that makes a guard cover one more name, or nil.
func (d *document) extend(g guard, name string) *edit {
	if g.joiner == "" || d.wouldSplit(g.span, name) {
		return nil
	}
	repeated := d.text[g.item.start:g.start] + name + d.text[g.end:g.item.end]
	at := g.item.end
	if strings.HasPrefix(g.joiner, d.lineBreak()) {
		at = d.line(at).end // a comment stays with its own entry
	}
	return d.replace(span{at, at}, g.joiner+repeated, "added "+name+" to the "+string(g.kind))
}
