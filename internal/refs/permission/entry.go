package permission

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// An Entry is a rule that was recognised by its shape in some other file than a
// client's settings: a flag in a script, an option in code, front matter or an example.
type Entry struct {
	Pattern    string
	Start, End int
	Effect     Effect
	// Hook is set for a hook's matcher. It identifies what the hook runs.
	Hook string
	// Server is the one under whose settings the entry stands, if any.
	Server string
	// MayBeBare says that the pattern may be a tool's name without its server's.
	MayBeBare bool
	// IsMember says that the pattern is a key, and the effect its value. Of those the last wins.
	IsMember bool
}

// anyClient is for entries. Each counts in the spelling that its prefix implies.
var anyClient = &client{}

// Guards returns the rules of a file's entries, which apply with those of no other file.
func Guards(path string, entries []Entry) []*Rule {
	f := &file{path: path, client: anyClient, folder: path}
	for i, e := range entries {
		priority := float64(e.Effect)
		if e.IsMember {
			priority = float64(int(Deny) + 1 + i)
		}
		f.addEntry(e, priority)
	}
	return f.rules
}

// Copilot writes SERVER(TOOL), and Cursor Mcp(SERVER:TOOL).
var parenthesized = text.LazyRegexp(`^([\w-]+)\((.+)\)$`)

func (f *file) addEntry(e Entry, priority float64) {
	at := token{e.Pattern, e.Start, e.End}
	matches := glob(e.Pattern)
	switch parts := parenthesized().FindStringSubmatch(e.Pattern); {
	case e.Hook != "":
		matches = namesOrSearch(e.Pattern)
	case strings.HasPrefix(e.Pattern, claudePrefix):
		f.addClaudeRule(at, e.Effect)
		f.rules[len(f.rules)-1].priority = priority
		return
	case parts != nil:
		matches = glob(strings.TrimPrefix(parts[1]+":"+parts[2], "Mcp:"))
	}
	r := f.add(at, e.Effect, priority, func(c Call) bool { return slices.ContainsFunc(e.names(c), matches) })
	r.Pattern = e.Pattern
	r.Check = e.Hook
	r.IsHook = e.Hook != ""
	r.servers = claudeServers(e.Pattern)
	r.spell = e.spell
	if e.Server != "" {
		r.only(e.Server)
	}
}

// prefixes returns what clients put before the name of a server's tool, the longest first.
func (e Entry) prefixes(server string) []string {
	prefixes := []string{
		claudePrefix + replacing(server, "-") + "__", geminiPrefix + server + "_", "@" + server + "/", server + "__",
		server + "/", server + ":", server + "_", server + "-", "MCP:",
	}
	if e.MayBeBare {
		prefixes = append(prefixes, "")
	}
	return prefixes
}

// names returns what clients call a tool.
func (e Entry) names(c Call) []string {
	names := e.prefixes(c.Server)
	for i, prefix := range names {
		names[i] += Respell("", prefix, c.Tool.Name)
	}
	return names
}

// spell returns a tool's name in the form that the entry has, or else in Claude Code's.
func (e Entry) spell(c Call) string {
	for _, prefix := range e.prefixes(c.Server) {
		isOwn := e.MayBeBare && prefix != "" && strings.HasPrefix(c.Tool.Name, prefix) // as notes_ is in notes_add
		isForHooks := strings.HasPrefix(prefix, geminiPrefix) || prefix == "MCP:"
		if strings.Contains(e.Pattern, prefix) && !isOwn && (e.Hook == "" || isForHooks) {
			return prefix + Respell("", prefix, c.Tool.Name)
		}
	}
	return claudeName(c)
}

// Grants returns the rules that a file's entries add to the settings of Claude Code, as a skill's
// allowed-tools or the flag --allowedTools do. There are none unless one of them allows a server's tools.
func Grants(path string, entries []Entry) []*Rule {
	folder, _, isInside := strings.Cut(path, ".claude/")
	if !isInside {
		folder = ""
	}
	f := &file{path: path, client: claude, folder: folder, scope: path}
	for _, e := range entries {
		if e.Hook == "" && !e.IsMember && strings.HasPrefix(e.Pattern, claudePrefix) {
			f.addClaudeRule(token{e.Pattern, e.Start, e.End}, e.Effect)
		}
	}
	if !slices.ContainsFunc(f.rules, func(r *Rule) bool { return r.Effect == Allow }) {
		return nil
	}
	for _, r := range f.rules {
		r.settings = folder + ".claude/settings.json"
	}
	return f.rules
}
