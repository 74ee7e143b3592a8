package refs

import (
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/rules"
)

func testVocabulary(t testing.TB) *vocabulary {
	archive, err := txtar.ParseFile("testdata/pins.txtar")
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]history.Version{}
	for _, file := range archive.Files {
		list, err := contract.Parse(file.Data)
		if err != nil {
			t.Fatal(err)
		}
		lists[path.Dir(file.Name)] = append(lists[path.Dir(file.Name)], history.Version{Snapshot: list})
	}
	notes := newPinned([]string{"notes"}, lists["notes"])
	drive := newPinned([]string{"drive"}, lists["drive"])
	return newVocabulary([]*pinned{notes, drive})
}

// indexOf returns the index of a repository with one file.
func indexOf(t testing.TB, v *vocabulary, root, file, content string) *Index {
	return indexOfFiles(t, v, root, map[string]string{file: content})
}

func indexOfFiles(t testing.TB, v *vocabulary, root string, files map[string]string) *Index {
	for file, content := range files {
		if err := os.MkdirAll(filepath.Join(root, path.Dir(file)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, file), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	x := &Index{root: root, references: map[string][]reference{}, omitted: map[omission]int{}}
	x.servers = map[string]*pinned{}
	for _, server := range v.servers {
		x.servers[server.name] = server
	}
	x.tracked.Files = slices.Sorted(maps.Keys(files))
	if err := x.scanFiles(t.Context(), v, x.tracked.Files); err != nil {
		t.Fatal(err)
	}
	return x
}

// An example is a file, its lines that are breaking, and its text after --fix if that changes it.
type example struct {
	file, text string
	stale      []int
	fixed      string
}

var line1, line2, line3 = []int{1}, []int{2}, []int{3}

var nameExamples = []example{
	{"SKILL.md", "Use mcp__notes__add.", line1, ""},
	{"SKILL.md", "Use mcp__plugin_team_notes__purge_notes.", line1, "Use mcp__plugin_team_notes__purge_notes_now."},
	{
		"SKILL.md", "tools: ['notes/add', 'acme/notes-mcp/purge_notes']", line1,
		"tools: ['notes/add', 'acme/notes-mcp/purge_notes_now']",
	},
	{
		"SKILL.md", "mcp_notes_purge_notes\nNotes:purge_notes", []int{1, 2},
		"mcp_notes_purge_notes_now\nNotes:purge_notes_now",
	},
	{"SKILL.md", "`tags.listAll`\nmcp__notes__tags_listAll", []int{1, 2}, "`tags.list_all`\nmcp__notes__tags_list_all"},
	{"SKILL.md", "allowed-tools: mcp__notes__notes_re*\nmcp__notes__purge*", line1, ""},
	{"SKILL.md", "\ufeffcaf\xe9\r\nRun purge_notes.\r\n", line2, "\ufeffcaf\xe9\r\nRun purge_notes_now.\r\n"},
	{"SKILL.md", "Call `print_note`.", line1, "Call `print_note_page`."},
	{"SKILL.md", "Call `share_note`.", line1, ""},
	{"SKILL.md", "`purge_notes` or `purge_notes_now`", line1, ""},
	{"SKILL.md", "Call `get_user`.", line1, ""},
	{"SKILL.md", "After `open_note`, try the `add` tool.", line1, ""},
	{"SKILL.md", "```\nnotes_reindex()\n```", line2, ""},
	{"a.py", `await session.call_tool("add", {})`, line1, ""},
	{"a.py", `PROMPT = "First,\npurge_notes is due. Then call notes_reindex once."`, line1, ""},
	{"a.py", "PROMPT = (\n  \"Avoid the tools a, notes_reindex, or b\"\n)", line2, ""},
	{"a.toml", "[mcp_servers.notes]\nargs = [\"add\"]\nenabled_tools = [\"add\"]", line3, ""},
	{"a.json", `{"mcpServers": {"notes": {"includeTools": ["export_all_notes"]}}}`, line1, ""},
	{"SKILL.md", "# Notes\nFirst `get_user`.", line2, ""},
	{"a.json", `{"tools": {"notes_get_user": true}}`, line1, ""},
	{"SKILL.md", "Then `getTinyImage`.", line1, ""},
	{"SKILL.md", "After `open_note`, run `show` with `zoom: 2`.", line1, ""},
	{"SKILL.md", "On notes, call `export_all_notes`.", line1, ""},
	{"SKILL.md", "a\\_b\npurge\\_notes, `purge_notes`", line2, "a\\_b\npurge\\_notes\\_now, `purge_notes_now`"},
	{"SKILL.md", `Use mcp\_\_notes\_\_purge\_notes.`, line1, `Use mcp\_\_notes\_\_purge\_notes\_now.`},
	{"SKILL.md", "Run _purge_notes_.\n__mcp__notes__add__", []int{1, 2}, "Run _purge_notes_now_.\n__mcp__notes__add__"},
	{"SKILL.md", "Use mcp__notes__fetch_body.", line1, "Use mcp__notes__download_text."},
	{"SKILL.md", "Use mcp___notes__add.", line1, ""},
	{"a.py", `call_tool("structuredContent")`, line1, ""},
	{"a.py", "# notes\nall_tools['get_user']  # notes", line2, ""},
	{"a.ts", "tools.mcp__notes__tidyNoteIndex({})\nx = { mcp__notes__tidyNoteIndex: 1 }", []int{1, 2}, ""},
	{"SKILL.md", "```\ndict(mcp__notes__tidyNoteIndex=True)\n```", line2, ""},
	{"a.ts", `say("Run mcp__notes__tidyNoteIndex now")`, line1, `say("Run mcp__notes__tidy-note-index now")`},
	{"a.sh", "run --allow mcp__notes__tidyNoteIndex", line1, "run --allow mcp__notes__tidy-note-index"},

	{"SKILL.md", "The helpers `_purge_notes_` and _purge_notes are private.", nil, ""},
	{"SKILL.md", "Run `git add`, then `add` the file. The `get_user` function is slow.", nil, ""},
	{"SKILL.md", "Name tools like `notes_get_user`, and use get_user sparingly.", nil, ""},
	{"SKILL.md", "Call `read_file`, and use `printEnv`.", nil, ""},
	{"SKILL.md", "Call `export_all_notes`.", nil, ""},
	{"SKILL.md", "The result of `open_note` may have `structuredContent`.", nil, ""},
	{"a.ts", `r = callTool({name: "open_note"}); "structuredContent" in r`, nil, ""},
	{"a.py", `r = call_tool("open_note"); r["printEnv"], r.get("get_user")`, nil, ""},
	{"SKILL.md", "mcp__wiki__purge_notes, or `purge_notes` for short; wiki/notes_reindex", nil, ""},
	{"SKILL.md", "See src/notes/add.ts and notes_reindex.py", nil, ""},
	{"SKILL.md", "Call `purge_notes`. <!-- mcpdrift:ignore -->", nil, ""},
	{"a.py", "def purge_notes(): pass\nrun('purge_notes')\ndb.notes_reindex()\nx = notes_reindex(1)", nil, ""},
	{"a.json", `{"mcpServers": {"wiki": {"includeTools": ["purge_notes"]}}}`, nil, ""},
	{"a.yaml", "mcp-servers:\n  wiki:\n    tools: [purge_notes]", nil, ""},
}

var argumentExamples = []example{
	{"SKILL.md", `open_note(ref="a")`, line1, `open_note(target="a")`},
	{"SKILL.md", "`open_note(ref, mode)`", line1, "`open_note(target, mode)`"},
	{"SKILL.md", "Call `open_note` with:\n\n```\n{tag: 1}\n```\ntag: 2", []int{4}, ""},
	{"SKILL.md", "Call `open_note` with:\n\n- `tag`: a label\n\ntag: 2", line3, ""},
	{"a.go", `CallToolParams{Name: "open_note", Arguments: map[string]any{"tag": 1}}`, line1, ""},
	{"SKILL.md", "Call `search_notes` with `among: [{uid: 1}]`.", line1, ""},
	{"SKILL.md", "| `open_note` | `ref, mode: string` |", line1, "| `open_note` | `target, mode: string` |"},
	{"SKILL.md", "```\nmcp__notes__open_note: {\n  ref: 1\n}\n```", line3, "```\nmcp__notes__open_note: {\n  target: 1\n}\n```"},
	{"SKILL.md", "Call `notes_reindex`, or `tidy-note-index(dryRun=1)` before `tidy-note-cache`.", line1, ""},
	{"SKILL.md", "Pass `ref` to `open_note`.", line1, "Pass `target` to `open_note`."},
	{
		"SKILL.md", "Call `search_notes` with a small\npageSize of five.", line2,
		"Call `search_notes` with a small\npage_size of five.",
	},
	{"SKILL.md", "Call `open_note` with:\n  - `ref`: the note", line2, "Call `open_note` with:\n  - `target`: the note"},
	{"SKILL.md", "Call `open_note` with `tag: x`.", line1, ""},
	{"SKILL.md", "Call `search_notes` with `sort=relevance`.", line1, ""},
	{"SKILL.md", "Sort `search_notes` by `relevance`.", line1, ""},
	{
		"a.ts", "callTool({\n  name: 'open_note',\n  arguments: { ref: ref },\n})", line3,
		"callTool({\n  name: 'open_note',\n  arguments: { target: ref },\n})",
	},
	{"a.ts", "callTool({ name: 'open_note', arguments: { ref } })", line1, ""},
	{"a.json", `{"arguments": {"ref": 1}, "name": "open_note"}`, line1, ""},
	{"a.rs", `expect(json!({"name": "purge_notes", "arguments": {}})); let expected_tools = ["purge_notes"];`, line1, ""},
	{
		"a.ts", `callTool({arguments: {ref: 1}, name: "open_note"})`, line1,
		`callTool({arguments: {target: 1}, name: "open_note"})`,
	},
	{"a.py", `call_tool("open_note", {"target": find(ref=1), "x": {"ref": 1}})`, nil, ""},
	{"a.ts", "callTool({name: 'open_note', arguments: {target: big ?\n ref : 1}})", nil, ""},
	{"a.yaml", "- tool: open_note\n  args:\n    ref: a\n- ref: main", line3, ""},
	{"a.py", `call_tool("tidy-note-index", dict(dryRun=True))`, line1, ""},
	{"a.py", `call_tool("tidy-note-index", {"dryRun": 1})`, line1, `call_tool("tidy-note-index", {"dry-run": 1})`},
	{"SKILL.md", "Call `tidy-note-index` with `speed: \"medium\"`.", line1, ""},
	{"a.py", `call_tool("tidy-note-index", {"speed": "medium"})`, line1, ""},

	{"a.py", `call_tool("tidy-note-index", {"speed": "fast"}); f(speed="medium")`, nil, ""},
	{"a.py", `call_tool("tidy-note-index", {"speed": "fa" + "st"})`, nil, ""},
	{"SKILL.md", `tidy-note-index(speed="<speed>"), tidy-note-index(speed="YOUR_SPEED")`, nil, ""},
	{"SKILL.md", "Give `search_notes` the `uid` of each.", nil, ""},
	{"SKILL.md", "Call `open_note`. Check out the `ref`.", nil, ""},
	{"SKILL.md", "Give `open_note` the ref of a note, as in [ref=e1].", nil, ""},
	{"SKILL.md", "Give `open_note` the `ref` as its `target`.", nil, ""},
	{"SKILL.md", "After `open_note`, call `share_note_link` with `ref`.", nil, ""},
	{"SKILL.md", "`search_notes` ranks by relevance, with `folder: \"inbox\"`.", nil, ""},
	{"a.py", `call_tool("open_note", {"target": ref, "x": "see ref: 1"})`, nil, ""},
	{"a.py", `call_tool("search_notes", {"query": "relevance"})`, nil, ""},
	{"a.py", `run(["open_note"], ref=1)`, nil, ""},
}

var guardExamples = []example{
	{
		"a.json", `{"deny": ["Bash(rm -rf)", "mcp__notes__purge_notes"]}`, line1,
		`{"deny": ["Bash(rm -rf)", "mcp__notes__purge_notes", "mcp__notes__purge_notes_now"]}`,
	},
	{
		"a.json", "{\"ask\": [\r\n\t\"mcp__notes__*_note\"\r\n]}", line2,
		"{\"ask\": [\r\n\t\"mcp__notes__*_note\",\r\n\t\"mcp__notes__print_note_page\",\r\n" +
			"\t\"mcp__notes__share_note_link\"\r\n]}",
	},
	{
		"SKILL.md", "disallowedTools: Write, mcp__notes__share_note\n", line1,
		"disallowedTools: Write, mcp__notes__share_note, mcp__notes__share_note_link\n",
	},
	{
		"SKILL.md", "disallowedTools:\n  - mcp__notes__share_note # risky\n", line2,
		"disallowedTools:\n  - mcp__notes__share_note # risky\n  - mcp__notes__share_note_link\n",
	},
	{
		"a.sh", `claude --disallowedTools "Edit,mcp__notes__share_note" -p hi`, line1,
		`claude --disallowedTools "Edit,mcp__notes__share_note,mcp__notes__share_note_link" -p hi`,
	},
	{"a.ts", `const tools = { mcp__notes__tidyNoteIndex: false }`, line1, ""},
	{
		"a.json", `{"deny": ["mcp___notes__share_note"]}`, line1,
		`{"deny": ["mcp___notes__share_note", "mcp___notes__share_note_link"]}`,
	},
	{"a.sh", `copilot --deny-tool 'notes(share_note)'`, line1, ""},
	{
		"a.toml", "[mcp_servers.notes]\ndisabled_tools = ['share_note']", line2,
		"[mcp_servers.notes]\ndisabled_tools = ['share_note', 'share_note_link']",
	},
	{
		"a.toml", "[mcp_servers.notes.tools.share_note]\napproval_mode = 'prompt'\n", line1,
		"[mcp_servers.notes.tools.share_note]\napproval_mode = 'prompt'\n" +
			"\n[mcp_servers.notes.tools.share_note_link]\napproval_mode = 'prompt'\n",
	},
	{"a.toml", "[[rule]]\nmcpName = 'notes'\ntoolName = 'share_note'\ndecision = 'deny'", line3, ""},
	{
		"a.json", `{"permission": {"notes_share_note": "deny"}}`, line1,
		`{"permission": {"notes_share_note": "deny", "notes_share_note_link": "deny"}}`,
	},
	{
		"SKILL.md", "tools:\n  notes_share_note: false\n", line2,
		"tools:\n  notes_share_note: false\n  notes_share_note_link: false\n",
	},
	{
		"a.json", `{"matcher": "Edit|mcp__notes__share_note"}`, line1,
		`{"matcher": "Edit|mcp__notes__share_note|mcp__notes__share_note_link"}`,
	},
	{
		"a.py", `M(matcher="^mcp__.*__share_note$", hooks=[gate]), M(matcher="mcp__.*", hooks=[log])`, line1,
		`M(matcher="^mcp__.*__share_note$|^mcp__.*__share_note_link$", hooks=[gate]), M(matcher="mcp__.*", hooks=[log])`,
	},
	{
		"a.json", `{"matcher": "mcp__(plugin_a_)?notes__(show|share_note)$"}`, line1,
		`{"matcher": "mcp__(plugin_a_)?notes__(show|share_note)$|mcp__(plugin_a_)?notes__share_note_link$"}`,
	},
	{
		"a.json", `{"matcher": "mcp__notes__sha(re|ve)_note$"}`, line1,
		`{"matcher": "mcp__notes__sha(re|ve)_note$|mcp__notes__share_note_link"}`,
	},
	{"a.json", `{"matcher": "mcp.*sha(re|ve)_note$"}`, line1, ""},
	{"a.json", `{"matcher": ".env|.note$"}`, nil, ""},
	{
		".codex/config.toml", "[mcp_servers.notes]\ntools.share_note.approval_mode = 'prompt'\n", line2,
		"[mcp_servers.notes]\ntools.share_note.approval_mode = 'prompt'\ntools.share_note_link.approval_mode = 'prompt'\n",
	},
	{
		"a.json", `{"deny": ["mcp__notes__share_note"], "ask": ["mcp__notes"]}`, line1,
		`{"deny": ["mcp__notes__share_note", "mcp__notes__share_note_link"], "ask": ["mcp__notes"]}`,
	},
	{
		"a.json", "{'deny':\n  ['mcp__notes__share_note']}", line2,
		"{'deny':\n  ['mcp__notes__share_note', 'mcp__notes__share_note_link']}",
	},
	{
		"a.go", "Deny: []string{`mcp__notes__share_note`},", line1,
		"Deny: []string{`mcp__notes__share_note`, `mcp__notes__share_note_link`},",
	},
	{
		"a.ts", "const blockedTools: Set<string> = new Set(['mcp__notes__share_note'])", line1,
		"const blockedTools: Set<string> = new Set(['mcp__notes__share_note', 'mcp__notes__share_note_link'])",
	},
	{
		"a.py", "DISALLOWED_TOOLS: tuple[str, ...] = (\n  'mcp__notes__share_note',\n)", line2,
		"DISALLOWED_TOOLS: tuple[str, ...] = (\n  'mcp__notes__share_note',\n  'mcp__notes__share_note_link',\n)",
	},
	{
		"a.sh", "claude --disallowedTools 'Bash(rm -rf)' mcp__notes__share_note -p hi", line1,
		"claude --disallowedTools 'Bash(rm -rf)' mcp__notes__share_note,mcp__notes__share_note_link -p hi",
	},
	{
		"a.sh", "claude --disallowedTools \\\n  mcp__notes__share_note \\\n  -p hi", line2,
		"claude --disallowedTools \\\n  mcp__notes__share_note,mcp__notes__share_note_link \\\n  -p hi",
	},
	{
		"SKILL.md", "disallowedTools: Edit,\n  mcp__notes__share_note\n", line2,
		"disallowedTools: Edit,\n  mcp__notes__share_note, mcp__notes__share_note_link\n",
	},
	{
		"a.json", "{'ask': ['mcp__notes__share_note(*)']}", line1,
		"{'ask': ['mcp__notes__share_note(*)', 'mcp__notes__share_note_link(*)']}",
	},
	{"a.sh", "claude --disallowedTools Edit \\\n  --allowedTools mcp__notes__add", line2, ""},
	{"a.yml", "disallowed_tools: |\n  Edit\n  mcp__notes__add", line3, ""},
	{"SKILL.md", "Exclude:\n[mcp__notes__add](a.md)", line2, ""},

	{"a.json", `{"deny": ["mcp__wiki__purge_notes"], "exclude": ["notes_reindex"]}`, nil, ""},
	{"a.json", `{"ask": ["mcp__notes__share_note"], "deny": ["mcp__notes"]}`, nil, ""},
	{"a.json", `{"deny": ["mcp__notes__share_*"], "matcher": "mcp__notes__share_note.*"}`, nil, ""},
	{"a.json", `[{"matcher": "mcp__notes__share_note"}, {"matcher": "mcp__notes__share_note_link"}]`, nil, ""},
	{"a.json", `{"mcpServers": {"wiki": {"excludeTools": ["share_note"]}}}`, nil, ""},
}

func breakingLines(x *Index) []int {
	var lines []int
	for _, f := range x.Stale("notes") {
		for _, at := range f.References {
			if !f.Doubtful && f.Rule == rules.ReferenceStale.ID {
				lines = append(lines, at.Line)
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestExamples(t *testing.T) {
	v := testVocabulary(t)
	root := t.TempDir()
	for _, e := range slices.Concat(nameExamples, argumentExamples, guardExamples) {
		x := indexOf(t, v, root, e.file, e.text)
		if got := breakingLines(x); !slices.Equal(got, e.stale) {
			t.Errorf("%s %q: the stale lines are %v, not %v", e.file, e.text, got, e.stale)
		}
		if _, err := x.mend(x.mendable("notes", rules.Policy{})); err != nil {
			t.Fatal(err)
		}
		fixed, _ := os.ReadFile(filepath.Join(root, e.file))
		if e.fixed == "" {
			e.fixed = e.text
		}
		if string(fixed) != e.fixed {
			t.Errorf("%s %q: --fix gives %q", e.file, e.text, fixed)
		}
		if again := indexOf(t, v, root, e.file, e.fixed); len(again.mendable("notes", rules.Policy{})) > 0 {
			t.Errorf("%s %q: a second --fix would change it again", e.file, e.text)
		}
	}
}

func TestUnknownNames(t *testing.T) {
	const text = "mcp__notes__serch_notes mcp__notes__open_* mcp__notes__TOOL mcp__notes__<name> /mcp__notes__digest"
	found := indexOf(t, testVocabulary(t), t.TempDir(), "SKILL.md", text).Stale("notes")
	if len(found) != 1 || !found[0].Doubtful || !strings.Contains(found[0].Message, `"search_notes"`) {
		t.Errorf("got %+v", found)
	}
}

func TestGuardOfDeprecatedTool(t *testing.T) {
	v := testVocabulary(t)
	x := indexOf(t, v, t.TempDir(), "a.json", `{"deny": ["mcp__notes__show"]}`)
	found := x.Stale("notes")
	if len(found) != 1 || !found[0].Doubtful || !strings.Contains(found[0].Message, `"render"`) {
		t.Errorf("got %+v", found)
	}
	if n := x.Mendable("notes", rules.Policy{}); n > 0 {
		t.Errorf("--fix would make %d edits", n)
	}
	x = indexOf(t, v, t.TempDir(), "a.json", `{"deny": ["mcp__notes__show", "mcp__notes__render"]}`)
	if found := x.Stale("notes"); len(found) > 0 {
		t.Errorf("with both tools denied, got %+v", found)
	}
}

func TestRemovalNamesWhatCameWithIt(t *testing.T) {
	found := indexOf(t, testVocabulary(t), t.TempDir(), "SKILL.md", "mcp__notes__add").Stale("notes")
	if len(found) != 1 || found[0].Detail != "The release that removed it added download_text and print_note_page." {
		t.Errorf("got %+v", found)
	}
}

func TestDeeplyNestedSettings(t *testing.T) {
	nested := `{"permissions": {"deny": ["mcp__notes__add", ` + strings.Repeat("[", 1_900_000)
	found := indexOf(t, testVocabulary(t), t.TempDir(), ".claude/settings.json", nested).Stale("notes")
	if len(found) == 0 || !strings.Contains(found[0].Message, "cannot be read") {
		t.Errorf("got %+v", found)
	}
}

func TestIsChangelog(t *testing.T) {
	for file, want := range map[string]bool{
		"CHANGELOG.md":                          true,
		"docs/release-notes/1.2.md":             true,
		"skills/digest/CHANGELOG.md":            true,
		"packages/agents/CHANGELOG.md":          true,
		".claude/skills/release-notes/SKILL.md": false,
		"skills/changelog/references/tools.md":  false,
		".claude/commands/changelog.md":         false,
		".github/release-notes.prompt.md":       false,
	} {
		if got := isChangelog(file); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func TestUsedAndAttach(t *testing.T) {
	const text = "Call `open_note`.\nThen open_note(ref=1).\nRun `purge_notes`.\ndeny: [mcp__notes__search_notes]"
	v := testVocabulary(t)
	x := indexOf(t, v, t.TempDir(), "SKILL.md", text)
	if used := x.Used("notes"); !slices.Equal(used, []string{"open_note", "purge_notes", "purge_notes_now"}) {
		t.Errorf("the tools used are %q", used)
	}
	lists := v.servers[0].Versions
	got := map[string]rules.References{}
	for _, f := range x.Attach("notes", rules.Check(lists[0].Snapshot, lists[2].Snapshot, rules.Policy{}).Breaking()) {
		if f.References != nil {
			got[f.Tool+f.Path] = f.References
		}
	}
	isAt := func(place string, line int) bool {
		return slices.Equal(got[place], rules.References{{File: "SKILL.md", Line: line}})
	}
	if got["search_notes/inputSchema/properties/sort"] != nil || !isAt("purge_notes", 3) ||
		!isAt("open_note/inputSchema/properties/ref", 2) {
		t.Errorf("got %v", got)
	}
}

func FuzzScan(f *testing.F) {
	for _, e := range slices.Concat(nameExamples, argumentExamples, guardExamples) {
		f.Add(e.file, e.text)
	}
	v := testVocabulary(f)
	f.Fuzz(func(t *testing.T, file, text string) { checkEdits(t, v, newDocument(file, text)) })
}

// Pieces of the examples, spliced at random, make the broken brackets and quotes that real files have.
func TestSplicedExamples(t *testing.T) {
	v := testVocabulary(t)
	examples := slices.Concat(nameExamples, argumentExamples, guardExamples)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var file, text string
		for range 1 + random.IntN(3) {
			e := examples[random.IntN(len(examples))]
			start := random.IntN(len(e.text)) * random.IntN(2)
			file = e.file
			text += e.text[start : start+1+random.IntN(len(e.text)-start)]
		}
		checkEdits(t, v, newDocument(file, text))
	}
}

// checkEdits fails unless every edit lies inside the text and replaces what it says it does.
func checkEdits(t *testing.T, v *vocabulary, d *document) {
	for _, r := range v.settle([]reading{v.scan(d)}, nil) {
		if r.edit != nil && d.source[r.edit.start:r.edit.end] != r.edit.old {
			t.Errorf("%q gives %+v", d.text, *r.edit)
		}
	}
}
