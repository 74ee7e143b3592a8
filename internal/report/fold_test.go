package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/rules"
)

// judged judges two lists, each given as its tools.
func judged(old, new []string, policy rules.Policy) Step {
	list := func(tools []string) *contract.Snapshot {
		return testenv.Must(contract.Parse([]byte("[" + strings.Join(tools, ",") + "]")))
	}
	step := Step{Old: list(old), New: list(new)}
	verdict := rules.Check(step.Old, step.New, policy)
	step.Server = Server{Name: "s", From: "1", To: "2", Findings: verdict.Findings, Bump: verdict.Bump()}
	step.News = verdict.News()
	return step
}

func definition(name, description, schema string) string {
	return fmt.Sprintf(`{"name": %q, "description": %q, "inputSchema": {"type": "object", %s}}`, name, description, schema)
}

// largeRelease removes 40 tools. In each of 60 others it requires a parameter, loses its description and adds another.
func largeRelease(policy rules.Policy) Step {
	var old, new []string
	for i := range 60 {
		name := fmt.Sprint("kept_", i)
		const before = `"properties": {"p%d": {"type": "string", "description": "One."}}`
		const after = `"required": ["p%d"], "properties": {"p%[1]d": {"type": "string"}, "q%[1]d": {"description": "Two."}}`
		old = append(old, definition(name, "Stays.", fmt.Sprintf(before, i)))
		new = append(new, definition(name, "Stays.", fmt.Sprintf(after, i)))
	}
	for i := range 40 {
		old = append(old, definition(fmt.Sprintf("gone_%d_tool", i), "Goes.", `"properties": {}`))
	}
	return judged(old, new, policy)
}

func viewed(format string, view View, s Server) string {
	r := reportOf("check", s)
	r.View = view
	return render(format, r)
}

func wantAll(t *testing.T, out string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			t.Errorf("no %q in:\n%s", part, out)
		}
	}
}

func TestOneCauseIsOneEntry(t *testing.T) {
	s := largeRelease(rules.Policy{}).Server
	s.Notes = []string{"If the breaks are meant, run: mcpdrift accept s --reason WHY", "An aside."}
	for _, format := range []string{"text", "markdown"} {
		out := viewed(format, View{Width: 120}, s)
		wantAll(t, out, "2 breaking, 1 warning, 1 info", "60 parameters now required", "and 40 more",
			"60 descriptions lost", "60 optional parameters added", "--verbose")
		if rows := strings.Count(out, "\n"); rows > 30 {
			t.Errorf("%s has %d rows:\n%s", format, rows, out)
		}
		if !strings.HasSuffix(strings.TrimRight(out, "`\n"), "mcpdrift accept s --reason WHY") {
			t.Errorf("%s does not end with the next step:\n%s", format, out)
		}
	}
}

func TestVerboseShowsEveryFinding(t *testing.T) {
	s := largeRelease(rules.Policy{}).Server
	out := viewed("text", View{Verbose: true}, s)
	for _, f := range s.Findings {
		wantAll(t, out, f.Tool, f.Message)
		if f.Severity == rules.Breaking {
			wantAll(t, out, f.ID)
		}
	}
	if strings.Contains(out, "--verbose") || regexp.MustCompile(`\d more`).MatchString(out) {
		t.Errorf("something is folded:\n%s", out)
	}
}

func TestEveryRemovedToolIsNamed(t *testing.T) {
	for _, policy := range []rules.Policy{
		{},
		{Uses: []string{"kept_1"}},
		{Waivers: []rules.Waiver{{Rule: "tool-removed", Reason: "unused"}}},
	} {
		s := largeRelease(policy).Server
		for _, format := range []string{"text", "markdown", "github"} {
			out := viewed(format, View{}, s)
			for i := range 40 {
				wantAll(t, out, fmt.Sprintf("gone_%d_tool", i))
			}
		}
	}
}

func TestInfosThatFailAreNotCounted(t *testing.T) {
	r := reportOf("diff", largeRelease(rules.Policy{}).Server)
	r.FailOn = rules.Info
	wantAll(t, render("text", r), "parameter-added", "q0 (kept_0)")
}

func TestAReportReadBackFoldsAlike(t *testing.T) {
	r := reportOf("check", largeRelease(rules.Policy{}).Server)
	if got := render("markdown", testenv.Must(Read([]byte(render("json", r))))); got != render("markdown", r) {
		t.Error(got)
	}
}

func TestARewriteShowsTheNewText(t *testing.T) {
	const before = "Finds the notes in a folder and returns the title of each one to the caller, oldest first."
	const after = "Runs a full-text query over the index, ranking hits by how well they match the words given."
	tool := func(description string) []string {
		return []string{definition("find", description, `"properties": {}`)}
	}
	s := judged(tool(before), tool(after), rules.Policy{}).Server
	wantAll(t, viewed("text", View{}, s), "now reads: "+after+"\n", "--verbose")
	wantAll(t, viewed("text", View{Verbose: true}, s), before, after)
}

func TestLongPatternsShowWhereTheyDiffer(t *testing.T) {
	tool := func(ending string) []string {
		pattern := "^" + strings.Repeat("[a-f]-", 30) + ending + "$"
		return []string{definition("get", "Gets.", fmt.Sprintf(`"properties": {"id": {"pattern": %q}}`, pattern))}
	}
	s := judged(tool("(png|gif)"), tool("(png)"), rules.Policy{}).Server
	wantAll(t, viewed("text", View{}, s), `(png|gif)$"`, `(png)$"`)
}

func TestWrappingGoesByDisplayWidth(t *testing.T) {
	const command = "mcpdrift accept s --merge-base origin/main --config some/where/else/mcpdrift.yaml --reason WHY"
	s := largeRelease(rules.Policy{}).Server
	s.Notes = []string{strings.Repeat("検索します。", 40), strings.Repeat("幅 ", 90), "If it is meant, run: " + command}
	unspaced := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, width := range []int{40, 80, 120} {
		out := viewed("text", View{Width: width}, s)
		wantAll(t, out, command+"\n")
		tooWide := func(row string) bool { return cells.StringWidth(row) > width && !strings.Contains(row, command) }
		if slices.ContainsFunc(strings.Split(out, "\n"), tooWide) {
			t.Errorf("a row is wider than %d:\n%s", width, out)
		}
		if unspaced(out) != unspaced(viewed("text", View{}, s)) {
			t.Errorf("wrapping to %d changed the text:\n%s", width, out)
		}
	}
}

func TestWrappingStartsNoRunnerCommand(t *testing.T) {
	out := viewed("text", View{Width: 20}, Server{Name: "s", Notes: []string{strings.Repeat("a ::error::b ", 9)}})
	if regexp.MustCompile(`(?m)^ *::`).MatchString(out) {
		t.Error(out)
	}
}

func TestAHeadlineAgreesWithItself(t *testing.T) {
	defect := rules.SecretLeaked.Finding("t", "", "holds a key")
	news := finding(rules.Info, "added", "t", "", "added")
	unused := finding(rules.Info, "tool-removed", "t", "", "removed")
	for want, s := range map[string]Server{
		"1 breaking, 1 info": {Findings: []rules.Finding{defect, news}, Bump: "patch"},
		"1 info; needs a major version, for a break since the last release": {
			Findings: []rules.Finding{news}, Bump: "major",
		},
		"1 info; needs a major version, for a break in a tool that is not in uses": {
			Findings: []rules.Finding{unused}, Bump: "major",
		},
	} {
		if got := reportOf("check").headline(s, groupCauses(s.Findings)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestReleaseNotesNeedNoEditing(t *testing.T) {
	const query = `"properties": {"query": {"type": "string"}, "pageSize": {"type": "integer"}}`
	const renamed = `"properties": {"query": {"type": "string"}, "page_size": {"type": "integer"}}`
	old := []string{definition("find_notes", "Finds notes by their words.", query)}
	new := []string{
		definition("findNotes", "Finds notes by their words.", renamed),
		definition("export", "Writes a `pdf`, e.g. for print. It may take long.", `"properties": {}`),
	}
	for i := range 20 {
		name := fmt.Sprint("tool_", i)
		old = append(old, fmt.Sprintf(`{"name": %q, "inputSchema": {"type": "object"}}`, name))
		new = append(new, fmt.Sprintf(`{"name": %q, "title": "Tool %d", "inputSchema": {"type": "object"}}`, name, i))
	}
	golden(t, "notes.markdown", releaseNotes(Log{Name: "s", Steps: []Step{judged(old, new, rules.Policy{})}}))
}

func TestGatheringKeepsWhatIsSaidOfCalls(t *testing.T) {
	s := largeRelease(rules.Policy{}).Server
	for i, f := range s.Findings {
		if f.Impact().Refusal == rules.ValueRefused {
			s.Findings[i].Severity = rules.Info
			s.Findings[i].Detail = "no recorded call is affected"
		}
		if f.Tool == "kept_7" && f.Witness != nil {
			s.Findings[i].Detail = "breaks 3 of 9 calls"
		}
	}
	out := render("text", reportOf("replay", s))
	wantAll(t, out, "59 parameters now required", "no recorded call is affected", "breaks 3 of 9 calls")
}

func TestMoreRemovedToolsThanACommentHolds(t *testing.T) {
	var s Server
	for i := range 5000 {
		name := fmt.Sprint("a_removed_tool_", i)
		s.Findings = append(s.Findings, finding(rules.Breaking, "tool-removed", name, "", "removed"))
	}
	out := viewed("markdown", View{}, s)
	if len(out) > maxMarkdown || !strings.Contains(out, "5000 tools") || !strings.Contains(out, "a_removed_tool_100") {
		t.Errorf("%d bytes:\n%.500s", len(out), out)
	}
}

// troubled returns a server with many findings of one rule. The last few have a line in the file.
func troubled(name, file string, severity rules.Severity, withLines int) Server {
	const findings = 40
	s := Server{Name: name}
	for i := range findings {
		f := rules.Finding{ID: fmt.Sprint(name, i), Rule: "some-rule", Severity: severity, Tool: fmt.Sprint("tool", i)}
		f.Message = "removed"
		if i >= findings-withLines {
			f.References = f.References.Merge(rules.References{{File: file, Line: i}})
		}
		s.Findings = append(s.Findings, f)
	}
	return s
}

func rendered(t *testing.T, format string, servers ...Server) string {
	var b strings.Builder
	r := &Report{Command: CommandNamed("check"), FailOn: rules.Breaking, Servers: servers}
	if err := Write(&b, format, r, false); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestLinesOfEveryServerLead(t *testing.T) {
	servers := []Server{
		troubled("idle", "", rules.Breaking, 0),
		troubled("first", "one.md", rules.Breaking, 1),
		troubled("second", "two.md", rules.Breaking, 1),
	}
	for _, format := range []string{"text", "markdown", "github", "sarif"} {
		head, _, found := strings.Cut(rendered(t, format, servers...), "tool0")
		if !found || !strings.Contains(head, "one.md") || !strings.Contains(head, "two.md") {
			t.Errorf("%s: a line comes after a finding that has none:\n%s", format, head)
		}
	}
}

func TestLeadingFindingsAreNeverFolded(t *testing.T) {
	for _, format := range []string{"text", "markdown", "github"} {
		out := rendered(t, format, troubled("notes", "skill.md", rules.Warning, 30))
		if n := strings.Count(out, "skill.md"); n != 30 {
			t.Errorf("%s shows %d of 30 lines:\n%s", format, n, out)
		}
	}
}

func TestNewToolsDescriptionsAreShownWhole(t *testing.T) {
	const tools = 30
	description := strings.Repeat("A long sentence. ", 200) + "The end of"
	var findings []rules.Finding
	for i := range tools {
		findings = append(findings, rules.Finding{
			Rule:     "vendor-tool-added",
			Severity: rules.Warning,
			Tool:     fmt.Sprint("tool", i),
			Message:  fmt.Sprint("added; it names ", max(i, 10)),
			Detail:   fmt.Sprint(description, " ", i),
		})
	}
	shown := (&Report{}).fold(groupCauses(findings)).entries
	whole := 0
	for _, c := range shown {
		whole += strings.Count(strings.Join(c.plain(), "\n"), description)
	}
	if whole != tools {
		t.Errorf("%d of %d descriptions are whole", whole, tools)
	}
}

func TestEditedDescriptionsBuryNoBreak(t *testing.T) {
	list := func(wording string) string {
		described := `{"description": "` + wording + `"}`
		return toolJSON("find", wording, `, "properties": {"a": `+described+`, "b": `+described+`}`)
	}
	s := stepBetween(toolsJSON(list("Old."), toolJSON("burn", "Burns.", "")), toolsJSON(list("New.")), rules.Policy{}).Server
	for i, f := range s.Findings {
		if f.Tool == "find" {
			s.Findings[i].References = rules.References{{File: "skill.md", Line: 1}}
		}
	}
	var got []string
	for _, c := range groupCauses(s.Findings) {
		got = append(got, c.who()+": "+c.message())
	}
	if want := []string{"burn: removed", "find: 3 descriptions rewritten"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
