package replay

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/rules"
)

func TestJudging(t *testing.T) {
	const (
		text     = `"a":{"type":"string"}`
		closed   = `"additionalProperties":false`
		requireA = `"required":["a"]`
		items    = `"l":{"type":"array","items":{"type":"object","properties":{"keep":{}%s}}}`
		union    = `"u":{"anyOf":[
			{"type":"object","properties":{"k":{"const":"x"},"n":{}}},
			{"type":"object","properties":{"k":{"const":"y"}%s}}]}`
	)
	enumNarrowed := change(t, `"a":{"enum":["x","y"]}`, `"a":{"enum":["x"]}`)
	bRemoved := change(t, text+`,"b":{"type":"integer"}`, text)
	bRefused := change(t, text+`,"b":{"type":"integer"}`, text, closed)
	bRetyped := change(t, text+`,"b":{}`, text+`,"b":{"type":"string"}`)
	removedFromItems := change(t, fmt.Sprintf(items, `,"b":{}`), fmt.Sprintf(items, ""))
	removedFromBranch := change(t, fmt.Sprintf(union, `,"n":{}`), fmt.Sprintf(union, ""))
	twoChanges := change(t, text, `"a":{"type":"string","maxLength":3,"pattern":"^a"}`)
	bounded := change(t, `"a":{"type":"integer"}`, `"a":{"type":"integer","maximum":9007199254740992}`)
	shortened := change(t, text, `"a":{"type":"string","maxLength":20}`)
	bAdded := change(t, `"a":{"pattern":"^k"}`, `"a":{"pattern":"^k"},"b":{}`)

	for name, c := range map[string]struct {
		setup                 setup
		arguments, want, rule string
	}{
		"enum value gone":        {enumNarrowed, `{"a":"y"}`, "broken", "input-enum-narrowed"},
		"enum value kept":        {enumNarrowed, `{"a":"x"}`, "valid", ""},
		"never an enum value":    {enumNarrowed, `{"a":"z"}`, "invalid", ""},
		"newly required":         {change(t, text, text, requireA), `{}`, "broken", "input-required-added"},
		"undeclared but allowed": {bRemoved, `{"b":1}`, "broken", "parameter-removed"},
		"undeclared and refused": {bRefused, `{"b":1}`, "broken", "parameter-removed"},
		"undeclared, not sent":   {bRemoved, `{"a":""}`, "valid", ""},
		"undeclared in an item":  {removedFromItems, `{"l":[{},{"b":1}]}`, "broken", "parameter-removed"},
		"undeclared in a branch": {removedFromBranch, `{"u":{"k":"y","n":1}}`, "broken", ""},
		"declared in its branch": {removedFromBranch, `{"u":{"k":"x","n":1}}`, "valid", ""},
		"never declared":         {change(t, text, text+`,"c":{}`), `{"b":1}`, "valid", ""},
		"never declared, closed": {change(t, text, text, closed), `{"b":1}`, "broken", "call-broken"},
		"two changes at a place": {twoChanges, `{"a":"b"}`, "broken", "input-pattern-narrowed"},
		"exact numbers":          {bounded, `{"a":9007199254740993}`, "broken", "call-broken"},
		"no arguments recorded":  {change(t, text, text, requireA), ``, "unjudged", ""},
		"masked, unchanged":      {bAdded, `{"a":"[masked]"}`, "valid", ""},
		"masked where it counts": {shortened, `{"a":"[masked]"}`, "unjudged", ""},
		"masked beside a break":  {bRetyped, `{"a":"[masked]","b":1}`, "broken", "input-type-narrowed"},
		"number too large":       {change(t, text, text), `{"a":1e99999999}`, "unjudged", ""},
	} {
		p := play(t, c.setup, spans("f "+c.arguments))
		var failing []string
		for _, f := range p.Findings {
			if f.Severity == rules.Breaking {
				failing = append(failing, f.Rule)
			}
		}
		if p.status() != c.want || len(failing) != p.calls.Broken || c.rule != "" && failing[0] != c.rule {
			t.Errorf("%s: %s by %q; want %s by %q", name, p.status(), failing, c.want, c.rule)
		}
	}
}

func TestCallsThatThePinRefusesAreReportedAndBreakNothing(t *testing.T) {
	narrowed := change(t, `"a":{"enum":["x","y"]}`, `"a":{"enum":["x"]}`)
	p := play(t, narrowed, messages(`
		f {"a":"Ada"}
		f {"a":"x"}
		f {"a":"Bob"}
		g {}`))
	want := `warning call-already-invalid /inputSchema/properties/a: concerns 2 of 4 calls; see trace:1, trace:5
warning call-already-invalid : concerns 1 of 4 calls; see trace:7
info input-enum-narrowed /inputSchema/properties/a: no recorded call is affected
`
	if got := p.lines(""); got != want || p.status() != "valid invalid invalid invalid" {
		t.Fatalf("%s:\n%s", p.status(), got)
	}
	if got := p.Findings[0].Message; got != "calls do not fit the pin: a is not one of the allowed values" {
		t.Errorf("got %q", got)
	}
}

func TestFindingsAreRankedByTraffic(t *testing.T) {
	s := change(t,
		`"a":{"enum":[1,2]},"b":{"type":"number"},"c":{"type":"number"}`,
		`"a":{"enum":[1]},"b":{"type":"integer"},"c":{"type":"number","minimum":0}`)
	p := play(t, s, messages(`
		f {"a":2,"b":0.5}
		f {"b":1.5}
		f {}`))
	want := `breaking input-type-narrowed /inputSchema/properties/b: breaks 2 of 3 calls; see trace:1, trace:3
breaking input-enum-narrowed /inputSchema/properties/a: breaks 1 of 3 calls; see trace:1
info input-bound-narrowed /inputSchema/properties/c: no recorded call is affected
`
	if got := p.lines(""); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestANewDefaultConcernsOnlyCallsThatLeaveTheArgumentOut(t *testing.T) {
	s := change(t, `"a":{"type":"integer","default":1}`, `"a":{"type":"integer","default":2}`)
	got := play(t, s, messages("f {\"a\":5}\nf {}")).lines("")
	if !strings.HasPrefix(got, "warning default-changed") || !strings.Contains(got, "1 of 2 calls; see trace:3") {
		t.Errorf("got\n%s", got)
	}
}

func TestWhatAPolicySilencesIsCounted(t *testing.T) {
	s := change(t, `"a":{"enum":[1,2]}`, `"a":{"enum":[1]}`)
	s.policy.Severities = map[string]rules.Severity{"input-enum-narrowed": rules.Off}
	p := play(t, s, messages(`f {"a":2}`))
	if p.status() != "broken" || len(p.Findings) != 0 || p.Silenced != 1 || !p.Drifted {
		t.Errorf("%s, %d silenced, drifted is %v:\n%s", p.status(), p.Silenced, p.Drifted, p.lines(""))
	}
}

func TestUnjudgedIsNeverZero(t *testing.T) {
	p := play(t, change(t, `"a":{}`, `"a":{"type":"string"}`), spans("f"))
	want := `warning call-unjudged : concerns 1 of 1 call; see trace:1 (trace t1)
warning input-type-narrowed /inputSchema/properties/a: not known: 1 call could not be judged
`
	if got := p.lines(""); got != want {
		t.Fatalf("got\n%s", got)
	}
	if affected := p.calls.Findings[1]; affected.Calls != nil || affected.Unjudged != 1 {
		t.Errorf("got %+v", affected)
	}
	if summary := p.Details[0].Sections[0].Lines; strings.Contains(strings.Join(summary, " "), "0 ") {
		t.Errorf("got %q", summary)
	}
}

func TestARemovedToolBreaksCallsWithoutArguments(t *testing.T) {
	s := change(t, "", "")
	s.against = parse(t, "2", `[
		{"name":"other","description":"Unlike.","inputSchema":{"type":"object","properties":{"z":{}}}}]`)
	p := play(t, s, spans("f"))
	if p.status() != "broken" || !strings.HasPrefix(p.lines(""), "breaking tool-removed") {
		t.Errorf("%s:\n%s", p.status(), p.lines(""))
	}
}

func TestValuesAreShownOnlyOnRequest(t *testing.T) {
	const properties = `"a":{"type":"object","additionalProperties":{"type":"%s"}},"password":{}`
	const call = `f {"a":{"Ada":"Lovelace"},"password":"hunter22"} -> Invalid arguments: Lovelace and hunter22`
	s := change(t, fmt.Sprintf(properties, "string"), fmt.Sprintf(properties, "integer"))
	for _, show := range []bool{false, true} {
		s.showValues = show
		p := play(t, s, messages(call))
		all := fmt.Sprintf("%+v %s", p.Server, p.Details[0].JSON)
		for word, want := range map[string]bool{"Ada": show, "Lovelace": show, "hunter22": false} {
			if strings.Contains(all, word) != want {
				t.Errorf("with showValues %v, %s shown is not %v: %s", show, word, want, all)
			}
		}
	}
}

func TestArgumentsFromAFarAwaySpanReplaceUnjudged(t *testing.T) {
	const n = 10_000
	const span = `{"traceId":"%d","spanId":%q,"parentSpanId":%q,"kind":%d,` +
		`"attributes":{"mcp.method.name":"tools/call","gen_ai.tool.name":"f"%s}}` + "\n"
	var clients, servers strings.Builder
	for i := range n {
		fmt.Fprintf(&clients, span, i, "c", "root", 3, "")
		fmt.Fprintf(&servers, span, i, "s", "c", 2, `,"gen_ai.tool.call.arguments":{"a":1}`)
	}
	p := play(t, change(t, `"a":{}`, `"a":{"type":"string"}`), clients.String(), servers.String())
	if c := p.calls; c.Total != n || c.Broken != n || c.Unjudged != 0 || len(p.Findings) != 1 {
		t.Errorf("%+v\n%s", c.callCounts, p.lines(""))
	}
}

func TestValuesThatClaudeCodeCutAreNotJudged(t *testing.T) {
	const event = `{"attributes":{"event.name":"tool_result","tool_name":"mcp__notes__f","tool_input":{"a":%q}}}`
	s := change(t, `"a":{"type":"string"}`, `"a":{"type":"string","maxLength":600}`)
	for value, want := range map[string]string{
		"short":                  "valid",
		strings.Repeat("x", 512): "unjudged",
		"start…[900 chars]":      "unjudged",
	} {
		if got := play(t, s, fmt.Sprintf(event, value)).status(); got != want {
			t.Errorf("%.20s: got %s, want %s", value, got, want)
		}
	}
}

func TestResultsAreHeldToBothOutputSchemas(t *testing.T) {
	pins := releases(t)
	p := play(t, setup{pins: pins[:1], against: pins[1]}, spans(`
		search {} -> {"n":"1"}
		search {} -> {"n":true}
		search {} -> {}`))
	want := `warning recorded-result-invalid /outputSchema/properties/n: concerns 1 of 3 calls; see trace:2 (trace t1)
info recorded-result-outdated /outputSchema/properties/n: concerns 1 of 3 calls; see trace:1 (trace t1)
`
	if got := p.lines("recorded-result"); got != want || p.Findings[0].Severity == rules.Breaking {
		t.Errorf("got\n%s", p.lines(""))
	}
	if results := p.calls.Results; results.Checked != 3 || results.Invalid != 1 {
		t.Errorf("got %+v", results)
	}
}

func TestAListThatClientsRefuseIsNotCalledHarmless(t *testing.T) {
	s := change(t, "", "")
	s.against = parse(t, "2", `[
		{"name":"f","description":"F.","inputSchema":{"type":"object","properties":{}}},
		{"name":"g","description":"G.","inputSchema":{"type":"array"}}]`)
	got := play(t, s, spans("f {}")).lines("")
	if !strings.HasPrefix(got, "warning ") || strings.Contains(got, "no recorded call") {
		t.Errorf("got\n%s", got)
	}
}

func TestOneSpecimenIsKeptOfEachKindAndOutcome(t *testing.T) {
	pins := releases(t)
	r := newReplayer(setup{name: "notes", pins: pins[:1], against: pins[1], collect: true})
	err := r.read("trace", strings.NewReader(spans(`
		search {"q":"Ada"}
		search {"q":"Bob"}
		search {"q":"Cy"} -> it went wrong
		search {"q":"[masked]"}
		search {"q":1}
		get
		made_up {}`)))
	if err != nil || r.endTraces() != nil {
		t.Fatal(err)
	}
	var lines []int
	for c := range r.specimens.all {
		lines = append(lines, c.Line)
	}
	if !slices.Equal(lines, []int{1, 3, 4, 5}) {
		t.Errorf("kept the lines %v", lines)
	}
}

func FuzzReplay(f *testing.F) {
	for _, c := range trajectories {
		f.Add(messages(c.trace))
	}
	pins := releases(f)
	f.Fuzz(func(t *testing.T, content string) {
		r := newReplayer(setup{name: "notes", pins: pins[:1], against: pins[1], collect: true})
		if r.read("f", strings.NewReader(content)) != nil || r.endTraces() != nil {
			return
		}
		if c := r.counts; c.Total != c.Valid+c.Broken+c.AlreadyInvalid+c.Unjudged {
			t.Errorf("%+v", c)
		}
	})
}

func TestACallIsHeldToItsToolsNewName(t *testing.T) {
	const list = `[{"name":%q,"description":"Gives the weather in a city.","inputSchema":{"properties":{"city":%s}}}]`
	s := setup{
		pins:    []history.Version{parse(t, "1", fmt.Sprintf(list, "getWeather", `{"type":"string"}`))},
		against: parse(t, "2", fmt.Sprintf(list, "get_weather", `{"type":"string","enum":["Oslo"]}`)),
	}
	for city, want := range map[string]string{"Oslo": "info", "Paris": "breaking"} {
		got := play(t, s, spans(`getWeather {"city":"`+city+`"}`)).lines("input-")
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %s", city, got, want)
		}
	}
}
