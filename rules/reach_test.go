package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
)

// changesOfReach returns changes for the rules that look at a field's exact path and values.
func changesOfReach() []diff.Change {
	edit := func(list, keyword string, old, new any) diff.Change {
		path := "/" + strings.ReplaceAll(keyword, ".", "/")
		return diff.Change{Kind: diff.FieldChanged, List: list, Path: path, Keyword: keyword, Old: old, New: new}
	}
	return []diff.Change{
		edit(contract.ToolsKey, "_meta.ui", object{"resourceUri": "ui://a"}, object{"visibility": []any{}}),
		edit(contract.ToolsKey, "_meta.ui.resourceUri", "ui://a", nil),
		edit(contract.ToolsKey, "execution.taskSupport", "required", "forbidden"),
		edit(contract.ToolsKey, "execution.taskSupport", "optional", "forbidden"),
		edit(contract.SkillsKey, "resources", []any{}, "dynamic"),
		{Kind: diff.ItemRemoved, List: contract.SkillsKey},
		edit(headList, "capabilities.tools.listChanged", true, false),
	}
}

// quoted reads a list as snapshot does, written with single quotes.
func quoted(t *testing.T, text string) *contract.Snapshot {
	t.Helper()
	return snapshot(t, strings.ReplaceAll(text, "'", `"`))
}

// worst names the first finding that is more than information, or returns "".
func worst(findings []Finding) string {
	if len(findings) == 0 || findings[0].Severity == Info {
		return ""
	}
	return findings[0].Severity.String() + " " + findings[0].Rule
}

func TestReach(t *testing.T) {
	const invalid, refused = "breaking item-invalid", "breaking client-refused"
	const app, lost = "warning app-changed", "warning capability-lost"
	result := func(schema string) string { return `{'outputSchema':{'type':'object',` + schema + `}}` }
	server := func(capabilities string) string { return `{'tools':[],'capabilities':` + capabilities + `}` }
	for _, c := range [][3]string{
		{`{}`, `{'title':null}`, invalid},
		{`{}`, `{'annotations':null}`, invalid},
		{`{}`, `{'outputSchema':null}`, invalid},
		{`{}`, `{'annotations':{'readOnlyHint':null}}`, invalid},
		{`{}`, `{'icons':[{'src':'a.png','sizes':'48x48'}]}`, invalid},
		{`{}`, `{'execution':{'taskSupport':'never'}}`, invalid},
		{`{}`, `{'out':true}`, invalid},
		{`{}`, `{'out':{'properties':{'a':true}}}`, ""},
		{`{'title':null}`, `{'title':null,'x':1}`, ""},

		{`{}`, `{'out':{'nullable':true}}`, refused},
		{`{}`, `{'out':{'enum':[]}}`, refused},
		{`{}`, `{'out':{'pattern':'a\\-b'}}`, refused},
		{`{}`, result(`'$defs':{'a':{'enum':[]}}`), ""},
		{`{}`, result(`'$defs':{'a':{'enum':[]}},'not':{'$ref':'#/$defs/a'}`), refused},
		{`{}`, `{'in':{'a':{'nullable':true}}}`, ""},
		{`{}`, `{'in':{'a':{'allOf':[{'type':'array'},{'items':{}}]}}}`, ""},
		{`{}`, `{'in':{'a':{'anyOf':[{'type':'array'},{'items':{}}]}}}`, refused},

		{`{}`, `{'_meta':{'ui':{'visibility':['app']}}}`, "breaking tool-hidden"},
		{`{}`, `{'_meta':{'ui':{'visibility':['app','model']}}}`, ""},
		{`{}`, `{'_meta':{'ui':{'visibility':['model']}}}`, app},
		{`{'_meta':{'ui':{'visibility':['app']}}}`, `{}`, app},
		{`{'_meta':{'ui':{'resourceUri':'ui://a'}}}`, `{'_meta':{}}`, app},
		{`{'execution':{'taskSupport':'required'}}`, `{}`, "breaking task-forbidden"},
		{`{'execution':{'taskSupport':'optional'}}`, `{}`, lost},
		{server(`{'tasks':{'cancel':{}}}`), server(`{'tasks':{}}`), lost},
		{server(`{'tools':{'listChanged':true}}`), server(`{'tools':{}}`), lost},
		{server(`{'tools':{'listChanged':false},'experimental':{}}`), server(`{'tools':{}}`), ""},
	} {
		found := Check(quoted(t, c[0]), quoted(t, c[1]), Policy{}).Findings
		if worst(found) != c[2] {
			t.Errorf("%s to %s: want %q, got:\n%s", c[0], c[1], c[2], lines(found))
		}
	}
}

func TestStatelessRevisionsAllowAnySchema(t *testing.T) {
	for _, fields := range []string{`{'out':true}`, `{'outputSchema':{'type':'array','items':{}}}`} {
		stateless := quoted(t, fields)
		stateless.Protocol = "2026-07-28"
		if found := Lint(stateless, Policy{}); len(found) > 0 {
			t.Errorf("%s gives:\n%s", fields, lines(found))
		}
		older := quoted(t, fields)
		older.Protocol = "2025-11-25"
		if Check(stateless, older, Policy{}).Breaking() == nil {
			t.Errorf("%s passes on going back to an older revision", fields)
		}
	}
}

func TestASavedListTakesThePinsRevision(t *testing.T) {
	const boolean = `{'out':true}`
	pinned := quoted(t, boolean)
	pinned.Protocol = "2026-07-28"
	if found := Check(pinned, quoted(t, boolean), Policy{}).Findings; len(found) > 0 {
		t.Errorf("a saved list that lacks the revision gives:\n%s", lines(found))
	}
}

func TestChosenProviders(t *testing.T) {
	const warned, refused = "warning client-limit", "breaking client-refused"
	for _, c := range []struct{ tool, provider, other, unchosen string }{
		{`{'in':{'a':{'pattern':'^(?!a)'}}}`, openAI, gemini, ""},
		{`{'in':{'a':{'type':['null','string']}}}`, gemini, openAI, ""},
		{`{'in':{'a':{'enum':[1,2]}}}`, gemini, openAI, warned},
		{`{'inputSchema':{'type':'object'}}`, openAI, gemini, warned},
	} {
		old := quoted(t, `{}`)
		new := quoted(t, c.tool)
		got := []string{
			worst(Check(old, new, Policy{Clients: []string{c.provider}}).Findings),
			worst(Check(old, new, Policy{Clients: []string{c.other}}).Findings),
			worst(Lint(new, Policy{})),
		}
		if !slices.Equal(got, []string{refused, c.unchosen, warned}) {
			t.Errorf("%s gives %q", c.tool, got)
		}
		if found := Lint(new, Policy{Clients: []string{c.provider}}); len(found) != 1 {
			t.Errorf("%s is not one finding:\n%s", c.tool, lines(found))
		}
	}
}

func TestZeroWidthCharactersOfThePin(t *testing.T) {
	for _, c := range []struct {
		old, new string
		want     Severity
	}{
		{`{'title':'a\u200bb'}`, `{'title':'a\u200bb'}`, Warning},
		{`{'title':'a\u200bb\u200b'}`, `{'title':'c\u200bd'}`, Warning},
		{`{'x':'a\ufeffb'}`, `{'y':'a\ufeffb'}`, Warning},
		{`{'title':'ab'}`, `{'title':'a\u200bb'}`, Breaking},
		{`{'title':'a\u200bb'}`, `{'title':'a\u200bb\u200b'}`, Breaking},
		{`{'title':'a\u200bb'}`, `{'title':'a\u200bb','x':'a\u200bb'}`, Breaking},
		{`{'title':'a\u202eb'}`, `{'title':'a\u202eb'}`, Breaking},
		{`{'title':'a\u001bb'}`, `{'title':'a\u001bb'}`, Breaking},
		{`{'title':'a\u200b\udb40\udc41'}`, `{'title':'a\u200b\udb40\udc41'}`, Breaking},
	} {
		found := Check(quoted(t, c.old), quoted(t, c.new), Policy{}).Findings
		if worst(found) != c.want.String()+" "+HiddenText.ID {
			t.Errorf("%s to %s gives:\n%s", c.old, c.new, lines(found))
		}
	}
}

// The diff takes a null for an absent field, but the TypeScript SDK does not.
func TestANullThatComesOrGoesIsDrift(t *testing.T) {
	for _, null := range []string{`{'title':null}`, `{'annotations':null}`, `{'outputSchema':null}`} {
		if !check(t, `{}`, null, Policy{}).Drifted() || !check(t, null, `{}`, Policy{}).Drifted() {
			t.Errorf("gaining or losing %s is no drift", null)
		}
		if check(t, null, null, Policy{}).Drifted() {
			t.Errorf("keeping %s is drift", null)
		}
	}
}

func TestAnIDThatTwoOutputSchemasShare(t *testing.T) {
	const first = `{'$id':'R','type':'object','required':['a']}`
	for second, clashes := range map[string]bool{
		first: false,
		`{'$id':'R','type':'object','required':['a'],'title':'Other words'}`: false,
		`{'$id':'S','type':'object','required':['b']}`:                       false,
		`{'type':'object','properties':{'x':` + first + `}}`:                 false,
		`{'$id':'R','type':'object','required':['b']}`:                       true,
		`{'type':'object','properties':{'x':{'$id':'R','type':'object'}}}`:   true,
	} {
		const entry = `'description':'A tool.','inputSchema':{'type':'object'},'outputSchema':`
		list := quoted(t, `{'tools':[{'name':'a',`+entry+first+`},{'name':'b',`+entry+second+`}]}`)
		findings, err := Defects(t.Context(), list, Policy{})
		if err != nil || slices.Contains(ruleIDs(findings), clientRefused.ID) != clashes {
			t.Errorf("%s gives %s, %v", second, lines(findings), err)
		}
	}
}
