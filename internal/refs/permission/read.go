package permission

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// A client is a program that calls tools for a model.
type client struct {
	name string
	// spell returns what the client's hooks call a tool.
	spell func(Call) string
	// matcher returns the test that a hook's matcher makes of that name.
	matcher         func(pattern string) func(name string) bool
	allowsByDefault bool
	// alwaysAsks, if set, reports whether a tool itself demands a prompt.
	alwaysAsks func(*tool.Tool) bool
}

// A format is a kind of settings file.
type format struct {
	// name matches the file's path. Its first group is the project's folder.
	name   func(path string) []string
	client *client
	read   func(f *file, root *node)
	// mark, if set, is a text that the file must have. The name alone does not say that it holds settings.
	mark string
}

func named(pattern string) func(string) []string {
	compiled := text.LazyRegexp(`^(|.*/)` + pattern + `$`)
	return func(path string) []string { return compiled().FindStringSubmatch(path) }
}

// formats are tried in order.
var formats = []format{
	{name: named(`\.claude/settings(?:\.local)?\.json`), client: claude, read: readClaude},
	{name: named(`\.codex/config\.toml`), client: codex, read: readCodex},
	{name: named(`\.codex/hooks\.json`), client: codex, read: readHooks},
	{name: named(`\.gemini/settings\.json`), client: gemini, read: readGemini},
	{name: named(`\.gemini/policies/[^/]+\.toml`), client: gemini, read: readGeminiPolicy},
	{name: named(`\.cursor/(?:cli|hooks|permissions)\.json`), client: cursor, read: readCursor},
	{name: named(`\.opencode/opencode\.jsonc?`), client: opencode, read: readOpencode},
	{name: named(`opencode\.jsonc?`), client: opencode, read: readOpencode},
	{name: named(`\.opencode/(?:agents?|modes?)/.+\.md`), client: opencode, read: readOpencodeAgent, mark: "---"},
	{name: named(`[^/]+\.toml`), client: gemini, read: readGeminiPolicy, mark: "[[rule]]"},
	{name: named(`[^/]+\.toml`), client: codex, read: readCodex, mark: "mcp_servers"},
	{name: named(`[^/]+\.json`), client: gemini, read: readHooks, mark: `"BeforeTool"`},
	{name: named(`[^/]+\.json`), client: cursor, read: readHooks, mark: `"preToolUse"`},
	{name: named(`[^/]+\.json`), client: claude, read: readHooks, mark: `ToolUse"`},
}

// Locations returns globs for where clients look for a project's settings, from the project's folder.
func Locations() []string {
	return []string{
		".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".codex/hooks.json",
		".cursor/cli.json", ".cursor/hooks.json", ".cursor/permissions.json",
		".gemini/settings.json", ".gemini/policies/*.toml",
		"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc", ".opencode/agent*/*.md",
	}
}

// IsSettings reports whether a path, with slashes, is one at which a client looks for settings.
func IsSettings(filePath string) bool {
	isThere := func(f format) bool { return (f.mark == "" || path.Ext(filePath) == ".md") && f.name(filePath) != nil }
	mayBeThere := strings.Contains(filePath, "opencode") || strings.HasPrefix(filePath, ".") || strings.Contains(filePath, "/.")
	return mayBeThere && slices.ContainsFunc(formats, isThere)
}

// Read returns the rules of a file, which has none unless it is a client's settings. The path has slashes.
// It fails if a client could not parse them.
func Read(filePath, source string) ([]*Rule, error) {
	parse := parsers[path.Ext(filePath)]
	if parse == nil {
		return nil, nil
	}
	for _, format := range formats {
		match := format.name(filePath)
		if match == nil || !strings.Contains(source, format.mark) {
			continue
		}
		root, err := parseBounded(parse, source)
		if err != nil {
			return nil, err
		}
		f := &file{path: filePath, client: format.client, folder: match[1]}
		if format.mark != "" && !strings.HasSuffix(filePath, ".md") {
			f.folder = filePath // nothing says with which other files it is loaded
		}
		format.read(f, root)
		return f.rules, nil
	}
	return nil, nil
}

// mostCollections bounds how deep a parser may recurse.
const mostCollections = 100_000

func parseBounded(parse func(string) (*node, error), source string) (*node, error) {
	if strings.Count(source, "[")+strings.Count(source, "{") > mostCollections {
		return nil, errors.New("it holds more than 100,000 lists and objects")
	}
	return parse(source)
}

var parsers = map[string]func(source string) (*node, error){
	".json": parseJSON, ".jsonc": parseJSON, ".toml": parseTOML, ".md": parseFrontMatter,
}

// A file gathers the rules of one file of settings.
type file struct {
	path          string
	client        *client
	folder, scope string
	rules         []*Rule
}

// add makes a rule that stands at a token, and names no tool.
func (f *file) add(at token, effect Effect, priority float64, covers func(Call) bool) *Rule {
	r := &Rule{
		File: f.path, Start: at.start, End: at.end, Effect: effect,
		client: f.client, folder: f.folder, scope: f.scope, priority: priority, covers: covers,
	}
	f.rules = append(f.rules, r)
	return r
}

// addPattern makes a rule of a token that names tools, in the way that spell does.
func (f *file) addPattern(
	pattern token, effect Effect, priority float64, spell func(Call) string, matches func(name string) bool,
) *Rule {
	r := f.add(pattern, effect, priority, func(c Call) bool { return matches(spell(c)) })
	r.Pattern = pattern.text
	r.spell = spell
	return r
}

// where restricts a rule to the calls that pass a test.
func (r *Rule) where(test func(Call) bool) *Rule {
	covers := r.covers
	r.covers = func(c Call) bool { return covers(c) && test(c) }
	return r
}

// only restricts a rule to one server.
func (r *Rule) only(server string) *Rule {
	r.servers = []string{server}
	return r.where(func(c Call) bool { return c.Server == server })
}

// hiding is the priority of what keeps a tool from the model, which no rule can undo.
const hiding = 100

// addToolLists reads the lists under one server by which a client shows only some tools, or hides some.
func (f *file) addToolLists(server string, shown, hidden *node) {
	for _, name := range hidden.strings() {
		f.addPattern(name, Deny, hiding, bareName, is(name.text)).only(server)
	}
	if shown == nil {
		return
	}
	names := map[string]bool{}
	for _, entry := range shown.strings() {
		name, _, _ := strings.Cut(entry.text, "(")
		names[name] = true
	}
	f.add(shown.key, Deny, hiding, func(c Call) bool { return !names[c.Tool.Name] }).only(server)
}

func bareName(c Call) string { return c.Tool.Name }

func always(Call) bool { return true }

func is(pattern string) func(string) bool { return func(name string) bool { return name == pattern } }

func glob(pattern string) func(string) bool {
	return func(name string) bool { return text.Glob(pattern, name) }
}

// search returns the test of an unanchored regular expression. A faulty one matches only itself.
func search(pattern string) func(string) bool {
	compiled, err := ecma.Compile(pattern)
	if err != nil {
		return is(pattern)
	}
	return func(name string) bool {
		matched, err := compiled.Match(name)
		return matched && err == nil
	}
}

// replacing returns a name with _ for each character besides ASCII letters, digits and the given ones.
func replacing(name, kept string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(kept, r) {
			return r
		}
		return '_'
	}, name)
}

// The events of hooks that are about a tool's call.
var (
	eventsBefore = []string{"PreToolUse", "BeforeTool", "preToolUse", "beforeMCPExecution"}
	eventsAfter  = []string{
		"PermissionRequest", "PostToolUse", "PostToolUseFailure", "AfterTool", "postToolUse", "postToolUseFailure",
	}
)

// readHooks reads {"hooks": {EVENT: [GROUP]}}. A group has a matcher and a list of
// hooks, or in Cursor is itself the hook. Each hook makes a rule.
func readHooks(f *file, root *node) {
	for _, event := range root.get("hooks").all() {
		isAfterwards := slices.Contains(eventsAfter, event.key.text)
		if !isAfterwards && !slices.Contains(eventsBefore, event.key.text) {
			continue
		}
		for _, group := range event.all() {
			hooks := group.get("hooks").all()
			if group.get("hooks") == nil {
				hooks = []*node{group}
			}
			for _, hook := range hooks {
				r := f.addHook(event.key, group.get("matcher"))
				action := cmp.Or(hook.get("command"), hook.get("url"), hook.get("prompt"), hook.get("tool"))
				r.Check = event.key.text + " " + action.text()
				for _, argument := range hook.get("args").strings() {
					r.Check += " " + argument.text
				}
				r.isAfterwards = isAfterwards || hook.get("async").text() == "true" || hook.get("if") != nil
			}
		}
	}
}

func (f *file) addHook(event token, matcher *node) *Rule {
	var r *Rule
	if pattern := strings.TrimSpace(matcher.text()); pattern == "" || pattern == "*" {
		r = f.add(event, Ask, 0, always)
	} else {
		r = f.addPattern(matcher.value, Ask, 0, f.client.spell, f.client.matcher(pattern))
		r.servers = claudeServers(pattern)
	}
	r.IsHook = true
	r.isCatchAll = r.covers(Call{Server: "0", Operation: tool.Operation{Tool: tool.New(contract.Item{Name: "0"})}})
	return r
}
