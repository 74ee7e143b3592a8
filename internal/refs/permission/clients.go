package permission

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Spellings returns every way in which a client may write a tool's name after its server's.
func Spellings(name string) []string {
	all := []string{name, replacing(name, "-"), replacing(name, ""), replacing(name, geminiKeeps)}
	slices.Sort(all)
	return slices.Compact(all)
}

// Respell returns a tool's name as it is written after a prefix that names its server, in a file.
func Respell(file, prefix, name string) string {
	switch {
	case prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "/:."):
		return name
	case strings.HasPrefix(prefix, claudePrefix) && strings.Contains("/"+file, "/.codex/"):
		return replacing(name, "")
	case strings.HasPrefix(prefix, geminiPrefix) && !strings.HasPrefix(prefix, claudePrefix):
		return replacing(name, geminiKeeps)
	}
	return replacing(name, "-")
}

// Claude Code: deny beats ask, and ask beats allow, in whichever file they stand.

const claudePrefix = "mcp__"

var claude = &client{
	name:    "Claude Code",
	spell:   claudeName,
	matcher: namesOrSearch,
	alwaysAsks: func(t *tool.Tool) bool {
		return jsonv.At[bool](t.Value, "_meta", "anthropic/requiresUserInteraction")
	},
}

func claudeName(c Call) string {
	return claudePrefix + replacing(c.Server, "-") + "__" + replacing(c.Tool.Name, "-")
}

var (
	claudeServer = text.LazyRegexp(`mcp__([\w-]+?)(?:__|$)`)
	plainMatcher = text.LazyRegexp(`^[\w ,|-]*$`)
)

// claudeServers returns each SERVER of mcp__SERVER__ in a pattern.
func claudeServers(pattern string) []string {
	var servers []string
	for _, match := range claudeServer().FindAllStringSubmatch(pattern, -1) {
		servers = append(servers, match[1])
	}
	return servers
}

// namesOrSearch takes a matcher of plain characters for a list of names, and any other for a regular expression.
func namesOrSearch(pattern string) func(string) bool {
	if !plainMatcher().MatchString(pattern) {
		return search(pattern)
	}
	names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune(" ,|", r) })
	return func(name string) bool { return slices.Contains(names, name) }
}

// effects holds the words for them in the settings of Claude Code, opencode, Cursor and Gemini CLI.
var effects = map[string]Effect{"allow": Allow, "ask": Ask, "ask_user": Ask, "deny": Deny}

func readClaude(f *file, root *node) {
	if path.Base(f.path) != "settings.json" {
		f.scope = f.path
	}
	for _, list := range root.get("permissions").all() {
		if effect, isList := effects[list.key.text]; isList {
			for _, entry := range list.strings() {
				f.addClaudeRule(entry, effect)
			}
		}
	}
	if mode := root.get("permissions", "defaultMode"); mode.text() == "bypassPermissions" {
		f.add(mode.value, Allow, -1, always).advise = adviseClaude
	}
	for _, server := range root.get("disabledMcpjsonServers").strings() {
		f.add(server, Deny, hiding, always).only(server.text)
	}
	if root.get("disableAllHooks").text() != "true" {
		readHooks(f, root)
	}
}

func (f *file) addClaudeRule(entry token, effect Effect) {
	pattern, arguments, _ := strings.Cut(entry.text, "(")
	if !strings.HasPrefix(pattern, claudePrefix) && !strings.Contains(pattern, "*") {
		return
	}
	entry.text = pattern
	entry.end = min(entry.end, entry.start+len(pattern))
	if strings.Count(pattern, "__") == 1 && !strings.Contains(pattern, "*") {
		pattern += "__*" // a server's name covers all its tools
	}
	r := f.addPattern(entry, effect, float64(effect), claudeName, glob(pattern))
	r.servers = claudeServers(pattern)
	r.advise = adviseClaude
	if effect != Allow && strings.Trim(arguments, "*)") != "" {
		r.Check = arguments
	}
}

func adviseClaude(c Call) string { return fmt.Sprintf("add %q to permissions.ask", claudeName(c)) }

// Codex: a tool's approval mode beats its server's, and by default the tool's hints decide.

var codex = &client{
	name: "Codex",
	spell: func(c Call) string {
		return claudePrefix + replacing(c.Server, "") + "__" + replacing(c.Tool.Name, "")
	},
	matcher: namesOrSearch,
}

func readCodex(f *file, root *node) {
	policy := root.get("approval_policy")
	hasFullAccess := policy.text() == "never" && root.get("sandbox_mode").text() == "danger-full-access"
	for _, settings := range root.get("mcp_servers").all() {
		server := settings.key.text
		if enabled := settings.get("enabled"); enabled.text() == "false" {
			f.add(enabled.key, Deny, hiding, always).only(server)
		}
		f.addToolLists(server, settings.get("enabled_tools"), settings.get("disabled_tools"))
		for _, own := range settings.get("tools").all() {
			if mode := own.get("approval_mode"); mode != nil {
				f.addApprovalMode(server, mode.text(), own.key, own.key.text)
			}
		}
		mode := settings.get("default_tools_approval_mode")
		f.addApprovalMode(server, mode.text(), cmp.Or(mode, settings).key, "")
		if hasFullAccess {
			r := f.add(policy.key, Allow, -1, always).only(server)
			r.isTrust = true
			r.advise = func(c Call) string { return fmt.Sprintf("add %q to disabled_tools", c.Tool.Name) }
		}
	}
	readHooks(f, root)
}

// addApprovalMode adds the rules of one tool's mode or, if no name is given, of its server's.
func (f *file) addApprovalMode(server, mode string, at token, name string) {
	add := func(effect Effect, applies func(*tool.Tool) bool) {
		covers := func(c Call) bool { return (name == "" || c.Tool.Name == name) && applies(c.Tool) }
		r := f.add(at, effect, 0, covers).only(server)
		r.advise = adviseCodex
		if name != "" {
			r.Pattern = name
			r.spell = bareName
			r.advise = func(Call) string { return `set its approval_mode to "prompt"` }
		}
	}
	anyTool := func(*tool.Tool) bool { return true }
	switch mode {
	case "approve":
		add(Allow, anyTool)
	case "prompt":
		add(Ask, anyTool)
	case "writes":
		add(Allow, func(t *tool.Tool) bool { return t.Claims(tool.ReadOnly) })
		add(Ask, anyTool)
	default:
		add(Allow, codexRunsUnasked)
		add(Default, anyTool)
	}
}

func codexRunsUnasked(t *tool.Tool) bool {
	isHarmless := t.Denies(tool.Destructive) && t.Denies(tool.OpenWorld)
	return !t.Claims(tool.Destructive) && (t.Claims(tool.ReadOnly) || isHarmless)
}

func adviseCodex(c Call) string {
	return fmt.Sprintf(`add tools.%q.approval_mode = "prompt" under [mcp_servers.%s]`, c.Tool.Name, c.Server)
}

// Gemini CLI: the highest priority wins. Its settings rank above any policy of a workspace.

const (
	geminiPrefix = "mcp_"
	geminiKeeps  = "-.:"
)

// The priorities that Gemini CLI gives. A policy's own is added to geminiWorkspace in thousandths.
const (
	geminiWorkspace      = 3
	geminiAllowedServer  = 4.1
	geminiTrustedServer  = 4.2
	geminiOutsideCore    = 4.24
	geminiCoreTool       = 4.25
	geminiAllowedTool    = 4.3
	geminiConfirmedTool  = 4.35
	geminiExcludedTool   = 4.4
	geminiExcludedServer = 4.9
)

var gemini = &client{name: "Gemini CLI", spell: geminiName, matcher: search}

func geminiName(c Call) string {
	const longest, kept = 63, 30
	name := c.Server + "_" + c.Tool.Name
	name = replacing(geminiPrefix+strings.TrimPrefix(name, geminiPrefix), geminiKeeps)
	if len(name) > longest {
		return name[:kept] + "..." + name[len(name)-kept:]
	}
	return name
}

func readGemini(f *file, root *node) {
	for _, settings := range root.get("mcpServers").all() {
		server := settings.key.text
		f.addToolLists(server, settings.get("includeTools"), settings.get("excludeTools"))
		if trust := settings.get("trust"); trust.text() == "true" {
			r := f.add(trust.key, Allow, geminiTrustedServer, always).only(server)
			r.isTrust = true
			r.advise = func(c Call) string { return fmt.Sprintf("add %q to the server's excludeTools", c.Tool.Name) }
		}
	}
	addServers := func(key string, effect Effect, priority float64) {
		for _, server := range root.get("mcp", key).strings() {
			f.addGeminiRule(token{"*", server.start, server.end}, server.text, effect, priority).Pattern = ""
		}
	}
	addServers("excluded", Deny, geminiExcludedServer)
	addServers("allowed", Allow, geminiAllowedServer)
	addTools := func(key string, effect Effect, priority float64) {
		for _, name := range root.get("tools", key).strings() {
			if effect == Allow {
				name.text, _, _ = strings.Cut(name.text, "(") // only the shell's arguments count
			}
			f.addGeminiRule(name, "", effect, priority)
		}
	}
	addTools("exclude", Deny, geminiExcludedTool)
	addTools("confirmationRequired", Ask, geminiConfirmedTool)
	addTools("allowed", Allow, geminiAllowedTool)
	addTools("core", Allow, geminiCoreTool)
	if core := root.get("tools", "core"); core != nil {
		f.add(core.key, Deny, geminiOutsideCore, always)
	}
	readHooks(f, root)
}

// addGeminiRule adds the rule of a toolName and an mcpName, which may be "".
// The only wildcards are *, mcp_* and mcp_SERVER_*.
func (f *file) addGeminiRule(name token, server string, effect Effect, priority float64) *Rule {
	pattern := name.text
	switch {
	case server == "*" && pattern == "*":
		pattern = geminiPrefix + "*"
	case server != "":
		pattern = geminiPrefix + server + "_" + pattern
	}
	r := f.add(name, effect, priority, func(c Call) bool {
		own := geminiPrefix + c.Server + "_"
		called := geminiName(c)
		isWholeServer := pattern == own+"*" && strings.HasPrefix(called, own)
		return pattern == "*" || pattern == geminiPrefix+"*" || isWholeServer || pattern == called
	})
	r.Pattern = name.text
	r.spell = geminiName
	r.advise = func(c Call) string { return fmt.Sprintf("add %q to tools.confirmationRequired", geminiName(c)) }
	r.servers = leadingNames(strings.TrimPrefix(pattern, geminiPrefix))
	if server != "" && server != "*" {
		r.spell = func(c Call) string { return strings.TrimPrefix(geminiName(c), geminiPrefix+server+"_") }
		r.only(server)
	}
	return r
}

// leadingNames returns what may be the server in SERVER_TOOL or SERVER*, either of which may have underscores.
func leadingNames(pattern string) []string {
	var names []string
	for i, c := range text.Clip(pattern, 100) {
		if i > 0 && (c == '_' || c == '*') {
			names = append(names, pattern[:i])
		}
	}
	return names
}

func readGeminiPolicy(f *file, root *node) {
	for _, rule := range root.get("rule").all() {
		effect, isKnown := effects[rule.get("decision").text()]
		if !isKnown {
			continue
		}
		f.scope = geminiScope(rule)
		priority, _ := strconv.Atoi(rule.get("priority").text())
		names := rule.get("toolName").strings()
		if server := rule.get("mcpName"); names == nil && server != nil { // older releases took it for all tools
			names = []token{{"*", server.value.start, server.value.end}}
		}
		for _, name := range names {
			add := func() *Rule {
				r := f.addGeminiRule(name, rule.get("mcpName").text(), effect, geminiWorkspace+float64(priority)/1000)
				r.advise = func(c Call) string {
					const format = `add a [[rule]] with toolName = %q, decision = "ask_user" and priority = %d`
					return fmt.Sprintf(format, geminiName(c), priority+1)
				}
				return r.where(hasHints(rule.get("toolAnnotations")))
			}
			addForArguments(add, rule.get("argsPattern").text())
		}
	}
}

// geminiScope tells apart the rules that do not apply to an ordinary session.
func geminiScope(rule *node) string {
	scope := rule.get("subagent").text()
	if modes := rule.get("modes"); len(modes.strings()) > 0 && !modes.has("default") {
		scope += " " + modes.strings()[0].text
	}
	if rule.get("interactive").text() == "false" {
		scope += " headless"
	}
	return scope
}

func hasHints(hints *node) func(Call) bool {
	return func(c Call) bool {
		return !slices.ContainsFunc(hints.all(), func(hint *node) bool {
			return fmt.Sprint(jsonv.At[any](c.Tool.Value, "annotations", hint.key.text)) != hint.text()
		})
	}
}

// addForArguments adds a rule for the calls whose arguments, as JSON, match a pattern. Of a call, only the
// member that chooses its operation is known. A pattern about other members may match some calls.
func addForArguments(add func() *Rule, pattern string) {
	if pattern == "" {
		add()
		return
	}
	matches := search(pattern)
	isChosen := func(c Call) bool { return c.Pointer != "" && matches(chosen(jsonv.Split(c.Pointer), c.Value)) }
	isAboutOthers := func(c Call) bool {
		return c.Pointer == "" || !slices.ContainsFunc(c.Tool.PossibleOperations(), func(o tool.Operation) bool {
			return o.Pointer == c.Pointer && isChosen(Call{Operation: o})
		})
	}
	add().where(isChosen)
	add().where(isAboutOthers).Check = pattern
}

// chosen returns the arguments, as JSON, that hold nothing but a value at the end of some keys.
func chosen(keys []string, value any) string {
	for _, key := range slices.Backward(keys) {
		value = map[string]any{key: value}
	}
	return jsonv.Compact(value)
}

// opencode: the last rule that matches wins, an agent's come after the project's, and the default is to allow.

var opencode = &client{name: "opencode", allowsByDefault: true}

func opencodeName(c Call) string { return replacing(c.Server, "-") + "_" + replacing(c.Tool.Name, "-") }

// The priorities of opencode's rules. Each rule's offset is added as a fraction.
const (
	opencodeDefault = -1
	opencodeProject = 0
	opencodeAgent   = 10
)

func readOpencode(f *file, root *node) {
	for _, settings := range root.get("mcp").all() {
		if enabled := settings.get("enabled"); enabled.text() == "false" {
			f.add(enabled.key, Deny, hiding, always).only(settings.key.text)
		}
		f.add(settings.key, Allow, opencodeDefault, always).only(settings.key.text).advise = adviseOpencode
	}
	f.addOpencodeRules(root, opencodeProject)
	for _, agent := range slices.Concat(root.get("agent").all(), root.get("mode").all()) {
		f.scope = agent.key.text
		f.addOpencodeRules(agent, opencodeAgent)
	}
}

func readOpencodeAgent(f *file, root *node) {
	f.scope = strings.TrimSuffix(path.Base(f.path), ".md")
	f.addOpencodeRules(root, opencodeAgent+2)
}

// addOpencodeRules reads the switches under tools, and then permission, which overrides them.
func (f *file) addOpencodeRules(settings *node, priority float64) {
	for _, member := range settings.get("tools").all() {
		if effect, isSwitch := map[string]Effect{"true": Allow, "false": Deny}[member.text()]; isSwitch {
			f.addOpencodeRule(member.key, effect, priority)
		}
	}
	permission := settings.get("permission")
	if effect, isForAll := effects[permission.text()]; isForAll {
		f.add(permission.key, effect, priority+1, always).advise = adviseOpencode
	}
	for _, member := range permission.all() {
		// A call of a server's tool has no input to match, but for *.
		if effect, isKnown := effects[cmp.Or(member.get("*"), member).text()]; isKnown {
			f.addOpencodeRule(member.key, effect, priority+1)
		}
	}
	if rules := cmp.Or(permission, settings.get("tools")); rules != nil {
		f.add(rules.key, Allow, opencodeDefault-1, always).advise = adviseOpencode
	}
}

func (f *file) addOpencodeRule(key token, effect Effect, priority float64) {
	const pastAnyOffset = 1 << 32
	r := f.addPattern(key, effect, priority+float64(key.start)/pastAnyOffset, opencodeName, wildcard(key.text))
	r.servers = leadingNames(key.text)
	r.advise = adviseOpencode
}

// wildcard returns the test of a pattern in which * stands for any text, and ? for any character.
func wildcard(pattern string) func(string) bool {
	escaped := strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace(pattern)
	return func(name string) bool {
		matched, _ := path.Match(escaped, name) // all that could be faulty is escaped
		return matched
	}
}

func adviseOpencode(c Call) string {
	return fmt.Sprintf(`add %q: "ask" at the end of permission`, opencodeName(c))
}

// Cursor: deny beats allow, and there is no ask rule. Its hooks do not know a tool's server.

var cursor = &client{name: "Cursor", spell: func(c Call) string { return "MCP:" + c.Tool.Name }, matcher: search}

func cursorName(c Call) string { return c.Server + ":" + c.Tool.Name }

func readCursor(f *file, root *node) {
	for _, list := range []string{"deny", "allow"} {
		for _, entry := range root.get("permissions", list).strings() {
			if inner, isTool := strings.CutPrefix(strings.ToLower(entry.text), "mcp("); isTool {
				start := len("mcp(")
				end := start + len(strings.TrimSuffix(inner, ")"))
				f.addCursorRule(token{inner[:end-start], entry.start + start, min(entry.start+end, entry.end)}, effects[list])
			}
		}
	}
	for _, entry := range root.get("mcpAllowlist").strings() {
		f.addCursorRule(entry, Allow).settings = f.folder + ".cursor/cli.json"
	}
	readHooks(f, root)
}

// addCursorRule adds the rule of SERVER:TOOL, which counts in any letter case.
func (f *file) addCursorRule(pattern token, effect Effect) *Rule {
	matches := func(name string) bool { return text.Glob(strings.ToLower(pattern.text), strings.ToLower(name)) }
	r := f.addPattern(pattern, effect, float64(effect), cursorName, matches)
	server, _, _ := strings.Cut(pattern.text, ":")
	r.servers = []string{server}
	r.frame = "Mcp(%s)"
	r.advise = func(c Call) string { return fmt.Sprintf("add %q to permissions.deny", r.Listing(c)) }
	return r
}
