package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report/webpage"
	"github.com/mcpdrift/mcpdrift/rules"
)

func stepBetween(old, new string, policy rules.Policy) Step {
	verdict := rules.Check(testenv.Must(contract.Parse([]byte(old))), testenv.Must(contract.Parse([]byte(new))), policy)
	outcome := Server{From: "old", To: "new", Findings: verdict.Findings, Sides: verdict.Sides()}
	return Step{Server: outcome, News: verdict.News()}
}

func toolJSON(name, description, schema string) string {
	return fmt.Sprintf(`{"name": %q, "description": %q, "inputSchema": {"type": "object"%s}}`, name, description, schema)
}

func toolsJSON(tools ...string) string { return `{"tools": [` + strings.Join(tools, ",") + `]}` }

// spelled returns a part as text, with its edits in brackets.
func spelled(p *webpage.Part) string {
	if p == nil {
		return "-"
	}
	var b strings.Builder
	space := []text.Span{{Text: " "}}
	for _, span := range slices.Concat(p.Name, space, p.Terms, space, p.Prose) {
		if span.Edited {
			span.Text = "[" + span.Text + "]"
		}
		b.WriteString(span.Text)
	}
	return strings.Join(strings.Fields(b.String()), " ")
}

func TestComparisonShowsThePlaceOfAFinding(t *testing.T) {
	taking := func(schema string) string { return toolsJSON(toolJSON("find", "Finds.", schema)) }
	withField := func(field string) string { return taking(`, "properties": {"q": ` + field + `}`) }
	behindRef := func(most string) string {
		return taking(`, "properties": {"q": {"$ref": "#/$defs/q"}}, "$defs": {"q": {"maxLength": ` + most + `}}`)
	}
	named := func(name string) string {
		return taking(`, "properties": {"` + name + `": {"type": "string", "description": "The size of a page."}}`)
	}
	prompt := func(required string) string {
		return `{"tools": [], "prompts": [{"name": "p", "arguments": [{"name": "a", "required": ` + required + `}]}]}`
	}
	saying := func(instructions string) string { return `{"tools": [], "instructions": "` + instructions + `"}` }
	for name, c := range map[string]struct{ old, new, want string }{
		"a keyword": {withField(`{"enum": [1, 2]}`), withField(`{"enum": [1]}`), "q 1 [or 2] | q 1"},
		"behind a $ref": {
			behindRef("9"), behindRef("5"),
			`q any, $ref "#/$defs/q", maxLength [9] | q any, $ref "#/$defs/q", maxLength [5]`,
		},
		"a lost field": {named("q"), taking(`, "properties": {}, "title": "T"`), "[q] string The size of a page. | -"},
		"a prompt":     {prompt("false"), prompt("true"), "a | a [required]"},
		"instructions": {saying("Be brief"), saying("Be kind"), "instructions Be [brief] | instructions Be [kind]"},
		"an unworded key": {
			taking(`, "properties": {"q": {"oneOf": [{"type": "number"}]}}`),
			taking(`, "properties": {"q": {"oneOf": [{"type": "number"}, {"type": "number"}]}}`),
			"/inputSchema/properties/q/oneOf",
		},
		"a rename": {
			named("pageSize"), named("page_size"),
			"[pageSize] string The size of a page. | [page_size] string The size of a page.",
		},
	} {
		step := stepBetween(c.old, c.new, rules.Policy{})
		var got []string
		for _, f := range step.Findings {
			for _, row := range newComparer(step.Server).at(f).Rows {
				got = append(got, spelled(row.Old)+" | "+spelled(row.New))
			}
		}
		if len(got) == 0 || !strings.HasPrefix(got[0], c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// drawn returns the picture of some lists, with a line for each row.
func drawn(policy rules.Policy, lists ...string) string {
	firstPin := Server{Sides: rules.Sides{New: testenv.Must(contract.Parse([]byte(lists[0])))}}
	log := Log{Steps: []Step{{Server: firstPin}}}
	for i := 1; i < len(lists); i++ {
		log.Steps = slices.Insert(log.Steps, 0, stepBetween(lists[i-1], lists[i], policy))
	}
	var b strings.Builder
	for _, line := range historyPage(log).Lifelines {
		b.WriteString("\n")
		for _, cell := range line.Cells {
			switch {
			case cell.Change != nil:
				b.WriteString(cell.Change.Mark.Sign)
			case cell.Listed:
				b.WriteString("-")
			default:
				b.WriteString(".")
			}
		}
		b.WriteString(" " + strings.Join(slices.Insert(line.Former, 0, line.Name), " was "))
	}
	return b.String()
}

func TestHistoryMarksEachCellWhateverThePolicy(t *testing.T) {
	const query = `, "properties": {"query": {"type": "string", "description": "The words to look for."}}`
	search := func(name string) string { return toolJSON(name, "Searches the notes for some words.", query) }
	ping := toolJSON("ping", "Answers at once.", "")
	lists := []string{
		toolsJSON(search("find_notes"), toolJSON("get", "Gets one.", query), ping),
		toolsJSON(search("search_notes"), toolJSON("get", "Gets just one.", query)),
		toolsJSON(search("search_notes"), toolJSON("get", "Deprecated: use search_notes.", query), ping),
		toolsJSON(search("notes_search"), toolJSON("get", "Deprecated: use it.", query+`, "required": ["query"]`), ping),
	}
	const want = `
•→-→ notes_search was search_notes was find_notes
•~↓! get
•×+- ping`
	allOff := rules.Policy{Severities: map[string]rules.Severity{}}
	for _, rule := range rules.All() {
		allOff.Severities[rule.ID] = rules.Off
	}
	for _, policy := range []rules.Policy{{}, allOff} {
		if got := drawn(policy, lists...); got != want {
			t.Errorf("got%s\nwant%s", got, want)
		}
	}
}

func TestHistoryHasARowForWhatIsNoTool(t *testing.T) {
	tools := `{"tools": [` + toolJSON("ping", "Answers.", "") + `], `
	got := drawn(rules.Policy{}, tools+`"prompts": [{"name": "p"}]}`, tools+`"prompts": []}`)
	if want := "\n•- ping\n.! the rest of the server"; got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestEveryBreakHasBothSides(t *testing.T) {
	taking := func(properties string) string {
		return toolsJSON(toolJSON("move", "Moves.", `, "properties": `+properties))
	}
	union := func(firstTag, secondTag string) string {
		const branches = `{"to": {"oneOf": [
			{"type": "object", "properties": {"type": %s, "page": {"type": "string"}}, "required": ["type", "page"]},
			{"type": "object", "properties": {"type": %s}, "required": ["type"]}]}}`
		return taking(fmt.Sprintf(branches, firstTag, secondTag))
	}
	for name, lists := range map[string][2]string{
		"after a rename": {
			taking(`{"filePath": {"type": "string", "description": "The path of the file."}}`),
			taking(`{"filePaths": {"type": "array", "description": "The paths of the files."}}`),
		},
		"in a union": {union(`{}`, `{}`), union(`{"const": "page"}`, `{"const": "top"}`)},
	} {
		step := stepBetween(lists[0], lists[1], rules.Policy{})
		if len(step.Findings) < 2 {
			t.Errorf("%s: got %v", name, step.Findings)
		}
		for _, f := range step.Findings {
			if rows := newComparer(step.Server).at(f).Rows; len(rows) == 0 || rows[0].Old == nil || rows[0].New == nil {
				t.Errorf("%s: %s has the sides %v", name, f.Message, rows)
			}
		}
	}
}

func TestVersionsWithOneLabelHaveDatesAndKeepTheirAnchors(t *testing.T) {
	var log Log
	var got []string
	for i, commit := range []string{"aaaa", "bbbb", ""} {
		step := Step{Server: Server{To: "1.0.0"}, Commit: commit, Date: time.Date(2026, 3, i+1, 0, 0, 0, 0, time.UTC)}
		log.Steps = slices.Insert(log.Steps, 0, step)
	}
	for _, v := range historyPage(log).Versions {
		got = append(got, v.Anchor+" "+v.Date)
	}
	want := []string{"version--1.0.0 2026-03-01", "version--1.0.0--bbbb 2026-03-02", "version--1.0.0--uncommitted uncommitted"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
