package refs

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
	"github.com/mcpdrift/mcpdrift/rules"
)

var (
	draws      = flag.Int("draws", 150, "how many releases to draw for each client")
	geminiCore = flag.String("gemini", "", "the folder of the package @google/gemini-cli-core, to take as the referee")
)

// The drawn tests make up a release and a client's settings. Their referees work on
// what was drawn, and share no code with the product, which reads the files.

// A drawnTool is a tool of the server "notes".
type drawnTool struct {
	name, about string
	actions     []string
	hints       map[string]bool
	dispatches  bool
	behind      string // the dispatcher, for a tool of its catalogue
}

// A drawnCall is one operation of a listed tool.
type drawnCall struct {
	drawnTool
	action string
}

// A job is one thing that an agent can have done, and how it is reached before and after a release.
type job struct {
	before *drawnCall // nil if it is new
	after  drawnCall
	writes bool
}

type release struct {
	old, new  []drawnTool
	catalogue []drawnTool // what is pinned of the tools behind the dispatcher
	jobs      []job
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func drawHints(r *rand.Rand) map[string]bool {
	return pick(r,
		map[string]bool{}, map[string]bool{"readOnlyHint": true}, map[string]bool{"destructiveHint": true},
		map[string]bool{"destructiveHint": false, "openWorldHint": false},
	)
}

func (t drawnTool) calls() []drawnCall {
	if t.actions == nil {
		return []drawnCall{{drawnTool: t}}
	}
	var calls []drawnCall
	for _, action := range t.actions {
		calls = append(calls, drawnCall{t, action})
	}
	return calls
}

// drawRelease renames, respells, merges, rewrites, adds and moves tools, and takes hints from them.
func drawRelease(r *rand.Rand) release {
	var rel release
	merged := drawnTool{name: "record_write", about: "Changes records. Choose with action.", hints: drawHints(r)}
	delete(merged.hints, "readOnlyHint")
	dispatcher := drawnTool{name: "run_tool", about: "Runs any tool of the catalogue by its name.", dispatches: true}
	var mergedFrom []drawnTool
	isDispatching := false
	hasCatalogue := r.IntN(2) == 0
	verbs := []string{"purge", "share", "list", "export", "archive", "send"}
	nouns := []string{"page", "folder", "comment", "label", "attachment", "revision_of_the_shared_workspace_archive_with_history"}
	for i, n := range r.Perm(len(nouns))[:2+r.IntN(4)] {
		old := drawnTool{
			name:  verbs[i] + pick(r, "_", "_", "-", ".") + nouns[n],
			about: fmt.Sprintf("Will %s a %s.", verbs[i], nouns[n]), hints: drawHints(r),
			actions: pick(r, nil, nil, []string{"start", "stop"}),
		}
		rel.old = append(rel.old, old)
		now := old
		switch r.IntN(12) {
		case 0:
			now.name += pick(r, "_now", "_v2")
		case 1:
			now.name = verbs[i] + pick(r, "_", "-", ".") + nouns[n]
		case 2:
			now.name = fmt.Sprint("do_thing_", i)
			now.about = "Something quite different is said here."
		case 3, 4:
			now.hints = drawHints(r)
		case 5:
			now.actions = append(slices.Clone(old.actions), "wipe")
		case 6:
			merged.actions = append(merged.actions, verbs[i])
			mergedFrom = append(mergedFrom, old)
			continue
		case 7:
			isDispatching = true
			if hasCatalogue {
				now.behind = dispatcher.name
				rel.catalogue = append(rel.catalogue, now)
			}
			for _, c := range old.calls() {
				rel.jobs = append(rel.jobs, job{&c, drawnCall{drawnTool: dispatcher}, !old.hints["readOnlyHint"]})
			}
			continue
		}
		rel.new = append(rel.new, now)
		for _, c := range now.calls() {
			j := job{after: c, writes: !now.hints["readOnlyHint"]}
			if c.action != "wipe" {
				j.before = &drawnCall{old, c.action}
			}
			rel.jobs = append(rel.jobs, j)
		}
	}
	for i, old := range mergedFrom {
		rel.jobs = append(rel.jobs, job{&old.calls()[0], drawnCall{merged, merged.actions[i]}, true})
	}
	if mergedFrom != nil {
		rel.new = append(rel.new, merged)
	}
	if isDispatching {
		rel.new = append(rel.new, dispatcher)
	}
	if r.IntN(4) == 0 {
		added := drawnTool{name: "erase_workspace", about: "Erases everything.", hints: drawHints(r)}
		rel.new = append(rel.new, added)
		rel.jobs = append(rel.jobs, job{nil, drawnCall{drawnTool: added}, !added.hints["readOnlyHint"]})
	}
	return rel
}

func snapshotOf(t testing.TB, tools []drawnTool) *contract.Snapshot {
	var list []any
	for _, d := range tools {
		input := map[string]any{"type": "object", "properties": map[string]any{"id": map[string]any{"type": "string"}}}
		switch {
		case d.actions != nil:
			input["properties"].(map[string]any)["action"] = map[string]any{"enum": d.actions}
			input["required"] = []string{"action"}
		case d.dispatches:
			input["properties"] = map[string]any{"name": map[string]any{"type": "string"}, "arguments": map[string]any{"type": "object"}}
			input["required"] = []string{"name"}
		}
		entry := map[string]any{"name": d.name, "description": d.about, "annotations": d.hints, "inputSchema": input}
		if d.behind != "" {
			entry[contract.DispatcherKey] = d.behind
		}
		list = append(list, entry)
	}
	snapshot, err := contract.Parse([]byte(asJSON(map[string]any{"formatVersion": 1, "tools": append([]any{}, list...)})))
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func asJSON(v any) string {
	data, _ := json.MarshalIndent(v, "", " ") // what is drawn can be encoded
	return string(data)
}

// A level is a referee's verdict.
type level string

const (
	isAllowed level = "allowed"
	isAsked   level = "asked" // or hooked
	isDenied  level = "denied"
)

var levels = []level{isAllowed, isAsked, isDenied}

// drawnSettings are a client's files, and what the client makes of a call under them.
type drawnSettings struct {
	files   map[string]string
	referee func(drawnCall) level
}

// some draws a few of the tools.
func some(r *rand.Rand, tools []drawnTool, spell func(name string) string) []string {
	names := []string{}
	for _, t := range tools {
		if r.IntN(4) == 0 {
			names = append(names, spell(t.name))
		}
	}
	return names
}

// maybe returns a list with one of the choices added, every other time.
func maybe(r *rand.Rand, list []string, choices ...string) []string {
	if r.IntN(2) == 0 {
		return list
	}
	return append(list, pick(r, choices...))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
	})
}

func hooksFor(event string, matchers []string) map[string]any {
	groups := []any{}
	for i, matcher := range matchers {
		groups = append(groups, map[string]any{
			"matcher": matcher, "hooks": []any{map[string]any{"type": "command", "command": fmt.Sprint("gate", i)}},
		})
	}
	return map[string]any{event: groups}
}

func unchanged(name string) string { return name }

func drawClaude(r *rand.Rand, tools []drawnTool) drawnSettings {
	spell := func(name string) string { return "mcp__notes__" + strings.ReplaceAll(name, ".", "_") }
	deny := maybe(r, some(r, tools, spell), "mcp__notes__purge*", "mcp__notes__*_page")
	ask := some(r, tools, spell)
	allow := maybe(r, some(r, tools, spell), "mcp__notes", "mcp__notes__*")
	hooks := maybe(r, some(r, tools, spell), "mcp__notes__(share|send).*")
	settings := map[string]any{
		"permissions": map[string]any{"deny": deny, "ask": ask, "allow": allow}, "hooks": hooksFor("PreToolUse", hooks),
	}
	return drawnSettings{map[string]string{".claude/settings.json": asJSON(settings)}, func(c drawnCall) level {
		name := spell(c.name)
		isHooked := slices.ContainsFunc(hooks, func(h string) bool { return regexp.MustCompile("^" + h + "$").MatchString(name) })
		switch {
		case matchesAny(deny, name):
			return isDenied
		case !isHooked && !matchesAny(ask, name) && (matchesAny(allow, name) || slices.Contains(allow, "mcp__notes")):
			return isAllowed
		}
		return isAsked
	}}
}

func drawCodex(r *rand.Rand, tools []drawnTool) drawnSettings {
	modes := []string{"auto", "prompt", "approve", "writes"}
	disabled := some(r, tools, unchanged)
	enabled := pick(r, nil, nil, append(some(r, tools, unchanged), "record_write", "run_tool"))
	usual := pick(r, modes...)
	config := fmt.Sprintf("[mcp_servers.notes]\ndefault_tools_approval_mode = %q\ndisabled_tools = %s\n", usual, asJSON(disabled))
	if enabled != nil {
		config += "enabled_tools = " + asJSON(enabled) + "\n"
	}
	own := map[string]string{}
	layout := pick(r, "tools.%q.approval_mode = %q\n", "tools.%q = { approval_mode = %q }\n", "[mcp_servers.notes.tools.%q]\napproval_mode = %q\n")
	for _, name := range some(r, tools, unchanged) {
		own[name] = pick(r, modes...)
		config += fmt.Sprintf(layout, name, own[name])
	}
	spell := func(name string) string {
		return "mcp__notes__" + strings.NewReplacer(".", "_", "-", "_").Replace(name)
	}
	hooks := some(r, tools, spell)
	files := map[string]string{
		".codex/config.toml": config, ".codex/hooks.json": asJSON(map[string]any{"hooks": hooksFor("PreToolUse", hooks)}),
	}
	return drawnSettings{files, func(c drawnCall) level {
		mode, isOwn := own[c.name]
		if !isOwn {
			mode = usual
		}
		_, isContained := c.hints["openWorldHint"]
		switch reads := c.hints["readOnlyHint"]; {
		case slices.Contains(disabled, c.name) || enabled != nil && !slices.Contains(enabled, c.name):
			return isDenied
		case slices.Contains(hooks, spell(c.name)):
		case mode == "approve" || mode == "writes" && reads || mode == "auto" && (reads || isContained):
			return isAllowed
		}
		return isAsked
	}}
}

func drawOpencode(r *rand.Rand, tools []drawnTool) drawnSettings {
	spell := func(name string) string { return "notes_" + strings.ReplaceAll(name, ".", "_") }
	patterns := maybe(r, maybe(r, maybe(r, some(r, tools, spell), "*"), "notes_*"), "notes_purge*", "*_page")
	r.Shuffle(len(patterns), func(i, j int) { patterns[i], patterns[j] = patterns[j], patterns[i] })
	var members []string
	var verdicts []level
	for _, pattern := range patterns {
		i := r.IntN(len(levels))
		members = append(members, fmt.Sprintf("%q: %q", pattern, []string{"allow", "ask", "deny"}[i]))
		verdicts = append(verdicts, levels[i])
	}
	config := `{"mcp": {"notes": {}}, "permission": {` + strings.Join(members, ",\n") + "}}"
	return drawnSettings{map[string]string{"opencode.json": config}, func(c drawnCall) level {
		verdict := isAllowed
		for i := range patterns {
			if matchesAny(patterns[i:i+1], spell(c.name)) {
				verdict = verdicts[i]
			}
		}
		return verdict
	}}
}

func drawCursor(r *rand.Rand, tools []drawnTool) drawnSettings {
	spell := func(name string) string { return "Mcp(notes:" + name + ")" }
	deny := maybe(r, some(r, tools, spell), "Mcp(*:purge*)")
	allow := maybe(r, some(r, tools, spell), "Mcp(notes:*)", "Mcp(*:*)")
	hooks := some(r, tools, func(name string) string { return "MCP:" + name })
	groups := []any{}
	for _, matcher := range hooks {
		groups = append(groups, map[string]any{"matcher": matcher, "command": "gate"})
	}
	files := map[string]string{
		".cursor/cli.json":   asJSON(map[string]any{"permissions": map[string]any{"deny": deny, "allow": allow}}),
		".cursor/hooks.json": asJSON(map[string]any{"hooks": map[string]any{"preToolUse": groups}}),
	}
	return drawnSettings{files, func(c drawnCall) level {
		isHooked := slices.ContainsFunc(hooks, func(h string) bool { return regexp.MustCompile(h).MatchString("MCP:" + c.name) })
		switch {
		case matchesAny(deny, spell(c.name)):
			return isDenied
		case matchesAny(allow, spell(c.name)) && !isHooked:
			return isAllowed
		}
		return isAsked
	}}
}

// A drawnPolicy is one rule of Gemini CLI. Its priority is in thousandths.
type drawnPolicy struct {
	name, hint, action string
	verdict            level
	priority           int
}

func drawGemini(r *rand.Rand, tools []drawnTool) drawnSettings {
	spell := func(name string) string {
		if name = "mcp_notes_" + name; len(name) > 63 {
			return name[:30] + "..." + name[len(name)-30:]
		}
		return name
	}
	var policies []drawnPolicy
	var file string
	for _, name := range maybe(r, maybe(r, some(r, tools, spell), "mcp_notes_*"), "*", "mcp_*", "mcp_notes_purge*") {
		p := drawnPolicy{name: name, verdict: pick(r, levels...), priority: 100 * r.IntN(4)}
		decision := map[level]string{isAllowed: "allow", isAsked: "ask_user", isDenied: "deny"}[p.verdict]
		file += fmt.Sprintf("[[rule]]\ndecision = %q\npriority = %d\n", decision, p.priority)
		if short, isOurs := strings.CutPrefix(name, "mcp_notes_"); isOurs && r.IntN(2) == 0 {
			file += fmt.Sprintf("mcpName = 'notes'\ntoolName = [%q]\n", short)
		} else {
			file += fmt.Sprintf("toolName = %q\n", name)
		}
		switch r.IntN(5) {
		case 0:
			p.hint = pick(r, "readOnlyHint", "destructiveHint")
			file += "toolAnnotations = { " + p.hint + " = true }\n"
		case 1:
			p.action = "stop"
			file += "argsPattern = '\"action\":\"stop\"'\n"
		}
		p.priority += 3000
		policies = append(policies, p)
	}
	server := map[string]any{"trust": r.IntN(5) == 0, "excludeTools": some(r, tools, unchanged)}
	lists := map[string][]string{
		"exclude": some(r, tools, spell), "confirmationRequired": some(r, tools, spell), "allowed": maybe(r, some(r, tools, spell), "mcp_notes_*"),
	}
	for key, p := range map[string]drawnPolicy{
		"exclude": {verdict: isDenied, priority: 4400}, "confirmationRequired": {verdict: isAsked, priority: 4350},
		"allowed": {verdict: isAllowed, priority: 4300},
	} {
		for _, p.name = range lists[key] {
			policies = append(policies, p)
		}
	}
	if server["trust"] == true {
		policies = append(policies, drawnPolicy{name: "*", verdict: isAllowed, priority: 4200})
	}
	hooks := some(r, tools, func(name string) string { return "mcp_notes_" + name[:len(name)-r.IntN(3)] })
	settings := map[string]any{"mcpServers": map[string]any{"notes": server}, "tools": lists, "hooks": hooksFor("BeforeTool", hooks)}
	files := map[string]string{".gemini/settings.json": asJSON(settings), ".gemini/policies/a.toml": file}
	return drawnSettings{files, func(c drawnCall) level {
		best := drawnPolicy{verdict: isAsked}
		for _, p := range policies {
			isNamed := slices.Contains([]string{"*", "mcp_*", "mcp_notes_*", spell(c.name)}, p.name)
			if isNamed && (p.hint == "" || c.hints[p.hint]) && (p.action == "" || p.action == c.action) && p.priority > best.priority {
				best = p
			}
		}
		switch {
		case best.verdict == isDenied || slices.Contains(server["excludeTools"].([]string), c.name):
			return isDenied
		case slices.ContainsFunc(hooks, func(h string) bool { return regexp.MustCompile(h).MatchString(spell(c.name)) }):
			return isAsked
		case server["trust"] == true:
			return isAllowed
		}
		return best.verdict
	}}
}

var clientDraws = map[string]func(*rand.Rand, []drawnTool) drawnSettings{
	"Claude Code": drawClaude, "Codex": drawCodex, "Gemini CLI": drawGemini, "opencode": drawOpencode, "Cursor": drawCursor,
}

// A draw is a release, the settings that were written before it, and what the product finds.
type draw struct {
	seed uint64
	release
	drawnSettings
	root     string
	findings []rules.Finding
}

func drawOne(t *testing.T, client string, seed uint64) draw {
	r := rand.New(rand.NewPCG(seed, 22))
	d := draw{seed: seed, release: drawRelease(r), root: t.TempDir()}
	d.drawnSettings = clientDraws[client](r, d.old)
	versions := []history.Version{{Snapshot: snapshotOf(t, d.old)}, {Snapshot: snapshotOf(t, slices.Concat(d.new, d.catalogue))}}
	server := newPinned([]string{"notes"}, versions)
	server.since = 0
	x := indexOfFiles(t, newVocabulary([]*pinned{server}), d.root, d.files)
	d.findings = slices.DeleteFunc(x.Stale("notes"), func(f rules.Finding) bool { return f.Doubtful })
	return d
}

// checkJobs fails if a write has become less guarded without a breaking finding on its old tool or its new one,
// or if a finding says that a tool's permission widened and the referee does not. It counts the former's cases.
func (d draw) checkJobs(t *testing.T) (weakened int) {
	isWeaker := map[string]bool{}
	for _, j := range d.jobs {
		now := d.referee(j.after)
		isNew := j.before == nil || j.before.hints["readOnlyHint"] || j.before.name != j.after.name
		isWeaker[j.after.name] = isWeaker[j.after.name] || isNew && now == isAllowed
		switch {
		case !j.writes:
			continue
		case now == isAllowed && (j.before == nil || j.before.hints["readOnlyHint"]):
		case j.before == nil || slices.Index(levels, now) >= slices.Index(levels, d.referee(*j.before)):
			continue
		}
		weakened++
		isWeaker[j.after.name] = true
		if j.after.dispatches {
			isWeaker[j.before.name] = true
		}
		isTold := func(f rules.Finding) bool {
			isAboutGuard := j.before != nil && f.Tool == j.before.name && strings.HasPrefix(f.Message, "the ")
			return isAboutGuard || f.Rule == rules.PermissionWidened.ID && f.Tool == j.after.name
		}
		if !slices.ContainsFunc(d.findings, isTold) {
			t.Errorf("seed %d: no finding, though %+v became %+v, which is %s under %v", d.seed, j.before, j.after, now, d.files)
		}
	}
	for _, f := range d.findings {
		if f.Rule == rules.PermissionWidened.ID && !isWeaker[f.Tool] && strings.Contains(f.Message, "without asking") {
			if !strings.Contains(d.files[".gemini/policies/a.toml"], "argsPattern") { // which is taken at its worst
				t.Errorf("seed %d: a false alarm on %s under %v", d.seed, f.Tool, d.files)
			}
		}
	}
	return weakened
}

func TestNoWriteIsLessGuardedUnnoticed(t *testing.T) {
	for client := range clientDraws {
		t.Run(client, func(t *testing.T) {
			weakened := 0
			for seed := range uint64(*draws) {
				weakened += drawOne(t, client, seed).checkJobs(t)
			}
			t.Logf("%d writes became less guarded", weakened)
			if weakened < *draws/10 {
				t.Error("that is too few to tell")
			}
		})
	}
}

// TestGeminiAsReferee holds the verdicts and the findings against Gemini CLI's own policy engine.
func TestGeminiAsReferee(t *testing.T) {
	if *geminiCore == "" {
		t.Skip("needs -gemini")
	}
	var all []draw
	var questions []any
	for seed := range uint64(*draws) {
		d := drawOne(t, "Gemini CLI", seed)
		var calls []any
		for _, c := range d.calls() {
			args := map[string]any{}
			if c.action != "" {
				args["action"] = c.action
			}
			calls = append(calls, map[string]any{"server": "notes", "tool": c.name, "annotations": c.hints, "args": args})
		}
		all = append(all, d)
		questions = append(questions, map[string]any{"folder": d.root, "calls": calls})
	}
	node := exec.CommandContext(t.Context(), "node", "testdata/gemini.mjs", *geminiCore)
	node.Env = append(node.Environ(), "HOME="+t.TempDir())
	node.Stdin = strings.NewReader(asJSON(questions))
	var log bytes.Buffer
	node.Stderr = &log
	out, err := node.Output()
	var answers [][]level
	if err != nil || json.Unmarshal(out, &answers) != nil {
		t.Fatalf("%v: %s", err, log.String())
	}
	var compared, worse, weakened int
	for i, d := range all {
		verdicts := map[string]level{}
		for k, c := range d.calls() {
			verdicts[fmt.Sprint(c)] = answers[i][k]
			compared++
			switch ours := d.ourVerdict(t, c); {
			case ours == answers[i][k]:
			case ours == isAllowed && strings.Contains(d.files[".gemini/policies/a.toml"], "argsPattern"):
				worse++
			default:
				t.Errorf("seed %d: %+v is %s, not %s, under %v", d.seed, c, answers[i][k], ours, d.files)
			}
		}
		d.referee = func(c drawnCall) level { return verdicts[fmt.Sprint(c)] }
		weakened += d.checkJobs(t)
	}
	t.Logf("%d verdicts, %d of them taken at their worst; %d writes became less guarded", compared, worse, weakened)
}

// calls returns the operations of both lists.
func (rel release) calls() []drawnCall {
	var calls []drawnCall
	for _, t := range slices.Concat(rel.old, rel.new) {
		calls = append(calls, t.calls()...)
	}
	return calls
}

func (d draw) ourVerdict(t *testing.T, c drawnCall) level {
	var all []*permission.Rule
	for _, file := range slices.Sorted(maps.Keys(d.files)) {
		read, err := permission.Read(file, d.files[file])
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, read...)
	}
	if all == nil {
		return isAsked
	}
	operations := tool.New(snapshotOf(t, []drawnTool{c.drawnTool}).Tools[0]).PossibleOperations()
	i := slices.IndexFunc(operations, func(o tool.Operation) bool { return o.Value == c.action })
	switch v := permission.Profiles(all)[0].Verdict(permission.Call{Server: "notes", Operation: operations[i]}); {
	case v.Unasked() != nil:
		return isAllowed
	case v.Effect == permission.Deny:
		return isDenied
	}
	return isAsked
}
