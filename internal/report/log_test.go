package report

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/rules"
)

func sampleLog() Log {
	date := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	latest := Step{
		Server:   sample().Servers[0],
		Commit:   strings.Repeat("ab", 20),
		Date:     date,
		Tags:     []string{"v2.0.0", "v2.0.1"},
		Release:  Release{Tag: "v2.0.0", Date: date.AddDate(0, 0, 2)},
		Accepted: []rules.Acceptance{{Name: "slow.json", Reason: "It was slow."}},
	}
	latest.Findings = latest.Findings[:1]
	latest.Notes = nil
	latest.News.Breaking = latest.Findings
	unchanged := Step{Server: Server{From: "1.3.0", To: "1.4.0", Tools: 7}}
	oldest := Step{Server: Server{To: "1.3.0", Tools: 7}}
	return Log{Name: "notes", Steps: []Step{latest, unchanged, oldest}, Gaps: []string{"This is a shallow clone."}}
}

func TestReleaseNotesKeepAServersTextAsText(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	old := testenv.Must(contract.Parse([]byte(`[{"name": "a", "inputSchema": {"type": "object"}}]`)))
	new := testenv.Must(contract.Parse([]byte(`[{"name": "<b>",
		"description": "# @all <img src=x>\n[a](b) ` + token + `",
		"inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}}}]`)))
	step := Step{Server: Server{From: "1", To: "2"}, New: new, News: rules.Check(old, new, rules.Policy{}).News()}
	step.Release.Tag = "<i>@v2"
	notes := releaseNotes(Log{Name: "notes", Steps: []Step{step}})
	for _, raw := range []string{"<b>", "<img", "<i>", "@all", " [a](b)", "- # ", token} {
		if strings.Contains(notes, raw) || !strings.Contains(notes, "img") {
			t.Errorf("%q is not kept from being read:\n%s", raw, notes)
		}
	}
}

func TestReleaseNotesSayWhatAParameterTakes(t *testing.T) {
	for _, c := range [][3]string{
		{
			`{"type": "number"}`, `{"type": "integer", "exclusiveMinimum": 0, "maximum": 9007199254740991}`,
			"`p` must now be an integer above 0",
		},
		{`{"type": "number"}`, `{"type": "number", "minimum": 1, "maximum": 9}`, "`p` must now be a number from 1 to 9"},
		{`{"type": "string"}`, `{"type": "array", "minItems": 1}`, "`p` must now be a non-empty list"},
		{
			`{"type": "string"}`, `{"type": "string", "maxLength": 8, "pattern": "^a"}`,
			"`p` must now be a string of up to 8 characters that matches `^a`",
		},
		{`{"enum": [1, 2, 3]}`, `{"enum": [1, 2]}`, "`p` no longer accepts `3`; send `1` or `2`"},
		{`{"enum": [1]}`, `{"enum": [1, 2]}`, "`p` now also accepts `2`"},
		{`{"type": "boolean"}`, `{"type": ["boolean", "null"]}`, "`p` may now be a boolean or `null`"},
	} {
		list := func(parameter string) string {
			return toolsJSON(toolJSON("t", "T.", `, "properties": {"p": `+parameter+`}`))
		}
		step := stepBetween(list(c[0]), list(c[1]), rules.Policy{})
		step.Old, step.New = step.Sides.Old, step.Sides.New
		notes := releaseNotes(Log{Steps: []Step{step}})
		if !strings.Contains(notes, "- `t`: "+c[2]+"\n") || strings.Count(notes, "\n- ") != 1 {
			t.Errorf("want just %s in\n%s", c[2], notes)
		}
	}
}

func TestASummaryKeepsAnExampleWhole(t *testing.T) {
	const example = `{"X-Team": "a b", "n": {"m": 1}}`
	if got := prose(summary("Headers, e.g. JSON like " + example + ". More.")); got != "Headers, e.g. JSON like `"+example+"`." {
		t.Errorf("got %s", got)
	}
	if got := summary(strings.Repeat("word ", 37) + example); !strings.HasSuffix(got, "word …") {
		t.Errorf("got %s", got)
	}
}
