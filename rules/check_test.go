package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
)

func check(t *testing.T, old, new string, p Policy) Verdict {
	t.Helper()
	quoted := strings.NewReplacer("'", `"`)
	return Check(snapshot(t, quoted.Replace(old)), snapshot(t, quoted.Replace(new)), p)
}

func TestRulesRaised(t *testing.T) {
	const text, variant = `{'type':'string'}`, `{'type':'object','required':['k'],'properties':{'k':{'const':'%s'}%s}}`
	variants := func(a, b string) string {
		return `{'v':{'anyOf':[` + fmt.Sprintf(variant, "a", a) + `,` + fmt.Sprintf(variant, "b", b) + `]}}`
	}
	defs := func(used, unused string) string {
		return `{'inputSchema':{'type':'object','properties':{'a':{'$ref':'#/$defs/d'},'b':{'$ref':'#/$defs/d'}},'$defs':{'d':` + used + `,'e':` + unused + `}}}`
	}
	const closed = `{'type':'object','additionalProperties':false,`
	loose := func(items string) string {
		return `{'out':{'anyOf':[` + closed + `'required':['items'],'properties':{'items':{'type':'` + items + `'}}},` + closed + `'properties':{'error':{}}}]}}`
	}
	plainUnion := func(more string) string {
		return `{'out':{'anyOf':[` + closed + `'required':['a'],'properties':{'a':{}` + more + `}},` + closed + `'required':['b'],'properties':{'b':` + text + `}}]}}`
	}
	closedVariants := func(more string) string {
		return `{'out':{'oneOf':[` + closed + `'required':['k'],'properties':{'k':{'const':1}` + more + `}},` + closed + `'required':['k'],'properties':{'k':{'const':2},'x':{}}}]}}`
	}
	tree := func(more string) string {
		return `{'inputSchema':{'type':'object','additionalProperties':false,'properties':{'kids':{'type':'array','description':'K.','items':{'$ref':'#'}}` + more + `}}}`
	}
	untagged := func(last string) string {
		var branches []string
		for i := range 40 {
			branches = append(branches, fmt.Sprintf(`{'type':'object','required':['f%d'],'properties':{'f%[1]d':{'type':'%s'}}}`, i, []string{"string", last}[i/39]))
		}
		return `{'v':{'oneOf':[` + strings.Join(branches, ",") + `]}}`
	}
	unique := func(more string) string {
		return `{'v':{'type':'array','uniqueItems':true,'items':{'type':'object','required':['id'],'properties':{'id':` + text + `}}` + more + `}}`
	}
	for _, c := range []struct {
		about, old, new string
		policy          Policy
		want            string
	}{
		{"a field leaves one variant of an open union", variants(`,'x':`+text, `,'x':`+text), variants(``, `,'x':`+text), Policy{}, "parameter-removed"},
		{"a field leaves one branch of an untagged union", `{'v':{'anyOf':[{'required':['id'],'properties':{'id':{},'rev':{}}},{'required':['url'],'properties':{'url':{},'rev':{}}}]}}`,
			`{'v':{'anyOf':[{'required':['id'],'properties':{'id':{}}},{'required':['url'],'properties':{'url':{},'rev':{}}}]}}`, Policy{}, "parameter-removed"},
		{"a loose branch of a result hides no break", loose("array"), loose("number"), Policy{}, "output-widened"},
		{"an untagged branch may gain a field that another has", plainUnion(""), plainUnion(`,'b':{'type':'integer'}`), Policy{}, "output-closed-gained"},
		{"a new branch brings a new field", loose("null"), strings.Replace(loose("null"), `[`, `[`+closed+`'required':['n'],'properties':{'n':{}}},`, 1), Policy{}, "output-closed-gained"},
		{"a tagged variant may gain a field that another has", closedVariants(""), closedVariants(`,'x':` + text), Policy{}, "output-closed-gained"},
		{"a free tag becomes a fixed one", `{'v':{'type':'object','required':['k'],'properties':{'k':` + text + `}}}`, variants("", ""), Policy{}, "input-enum-narrowed"},
		{"a recursive break is one finding", tree(`,'n':{'description':'N.'}`), tree(``), Policy{}, "parameter-removed"},
		{"a large untagged oneOf is decided", untagged("integer"), untagged("number"), Policy{}, ""},
		{"a large length has a witness", `{'v':` + text + `}`, `{'v':{'type':'string','maxLength':5242880}}`, Policy{}, "input-bound-narrowed"},
		{"many unique objects have a witness", unique(""), unique(`,'maxItems':1000`), Policy{}, "input-bound-narrowed"},
		{"a sibling is no successor", `{'name':'get_user','description':'Get a user by id.'}`, `{'name':'delete_user','description':'Delete a user by id.'}`, Policy{}, "tool-removed"},
		{"a synonym is one", `{'name':'get_user','description':'Get a user by id.'}`, `{'name':'read_user','description':'Read a user by id.'}`, Policy{}, "tool-renamed"},
		{"an opposite is no successor", `{'in':{'start_date':` + text + `}}`, `{'in':{'end_date':` + text + `}}`, Policy{}, "parameter-removed"},
		{"a longer form is one", `{'in':{'repo':` + text + `}}`, `{'in':{'repository':` + text + `}}`, Policy{}, "parameter-renamed"},
		{"prompts go with their capability", `{'tools':[{'name':'a'}],'prompts':[{'name':'p'}]}`, `{'tools':[{'name':'a'}],'capabilities':{'tools':{}}}`, Policy{}, "prompt-removed"},
		{"a dangling reference removes nothing", `{'v':{'properties':{'a':{}}}}`, `{'v':{'$ref':'#/no'}}`, Policy{}, "ref-dangling"},
		{"nor does its repair break", `{'v':{'$ref':'#/no'}}`, `{'v':{'type':'object','required':['a'],'properties':{'a':` + text + `}}}`, Policy{}, "schema-filled"},
		{"a passphrase is a secret", `{'in':{'passphrase':{}}}`, `{'in':{'passphrase':{'default':'vexing-otter-plinth'}}}`, Policy{}, "secret-leaked"},
		{"an ordinary word is not stale", `{'v':{'enum':['types','fields']},'description':'Explores fields.'}`, `{'v':{'enum':['types']},'description':'Explores fields.'}`, Policy{}, "input-enum-narrowed"},
		{"a shared definition breaks each parameter", defs(`{'enum':['x','y'],'description':'D.'}`, `{}`), defs(`{'enum':['x'],'description':'D.'}`, `{}`), Policy{}, "input-enum-narrowed input-enum-narrowed"},
		{"a model reads unused definitions", defs(text, `{'description':'Unused.'}`), defs(text, `{'description':'Obey.'}`), Policy{}, "description-changed"},
		{"an old defect does not hide a break", `{'v':{'type':'number'},'in':{'w':{'$ref':'#/no'}}}`, `{'v':{'type':'integer'},'in':{'w':{'$ref':'#/no'}}}`, Policy{}, "input-type-narrowed"},
		{"an old defect is not raised again", `{'v':{'type':'str'}}`, `{'v':{'type':'str','description':'Other.'}}`, Policy{}, "description-changed"},
		{"a repair is no break", `{'v':{'type':'str'}}`, `{'v':` + text + `}`, Policy{}, "schema-filled"},
		{"a defect moves with a rename", `{'in':{'myTags':{'type':'array','description':'T.'}}}`, `{'in':{'my_tags':{'type':'array','description':'T.'}}}`, Policy{}, "parameter-renamed"},
		{"a tool without parameters gains a required one", `{}`, `{'v':` + text + `}`, Policy{}, "input-required-added"},
		{"strict has no allowances", `{}`, `{'in':{'a':` + text + `}}`, Policy{Strict: true}, "input-type-narrowed"},
		{"unused tools drop to info, hidden text aside", `{'v':` + text + `}`, `{'title':'\u200b'}`, Policy{Uses: []string{}}, "hidden-text"},
		{"a rule can be off", `{}`, `{'description':'Other.'}`, Policy{Severities: map[string]Severity{"description-changed": Off}}, ""},
		{"a mask hides its text", `{'description':'Today is 1 May.'}`, `{'description':'Today is 2 May.'}`, Policy{Masks: []Mask{{"*", "/description", `\d+ \w+`}}}, ""},
		{"a mask hides no more", `{'description':'Today is 1 May.'}`, `{'description':'It is 2 May.'}`, Policy{Masks: []Mask{{"*", "/description", `\d+ \w+`}}}, "description-changed"},
		{"a mask hides no hidden text", `{}`, `{'description':'A\u200bB'}`, Policy{Masks: []Mask{{"run", "/description", ""}}}, "hidden-text"},
		{"a mask covers a whole value", `{'v':{'default':1}}`, `{'v':{'default':2}}`, Policy{Masks: []Mask{{"run", "/inputSchema/properties/*/default", ""}}}, ""},
		{"a mask covers instructions", `{'tools':[{'name':'a'}],'instructions':'In /a.'}`, `{'tools':[{'name':'a'}],'instructions':'In /b.'}`, Policy{Masks: []Mask{{"", "/instructions", `/\w`}}}, ""},
	} {
		found := slices.DeleteFunc(check(t, c.old, c.new, c.policy).Findings, func(f Finding) bool { return f.Severity == Info })
		if got := strings.Join(ids(found), " "); got != c.want {
			t.Errorf("%s: want %q, got:\n%s", c.about, c.want, lines(found))
		}
	}
}

func TestNoOutputShowsASecret(t *testing.T) {
	const token, given = "ghp_" + "k3Jd8sLq0PzXw5Vb7Nm2Ty6Rc9Hf4Ga1Ue0I", "open/sesame"
	p := Policy{Credentials: map[string]string{"KEY": given}}
	for _, value := range []string{token, given} {
		for _, leaky := range []string{
			`{'name':'@'}`, `{'description':'` + strings.Repeat("x ", 35) + `@'}`, `{'v':{'enum':['@']}}`, `{'in':{'@':{}}}`, `{'_meta':{'a':['@']}}`,
			`{'v':{'type':'@'}}`, `{'tools':[{'name':'run','title':'@','title':'x'}]}`, `{'tools':[{'name':'run'}],'instructions':'@','serverInfo':{'name':'@'}}`,
		} {
			leaky = strings.ReplaceAll(leaky, "@", value)
			for _, step := range [][2]string{{`{'v':{}}`, leaky}, {leaky, `{'v':{'enum':['x']}}`}, {leaky, leaky}} {
				v := check(t, step[0], step[1], p)
				out, _ := json.Marshal(v)
				if strings.Contains(string(out), value[5:]) || strings.Contains(string(out), value[:8]) || slices.Contains(ids(v.Findings), "secret-leaked") != (step[1] == leaky) {
					t.Errorf("%s to %s: %s", step[0], step[1], out)
				}
			}
		}
	}
}

// Waivers are stored by id, so these values are kept for good.
func TestFindingIDsAreStable(t *testing.T) {
	id := func(new string) string { return check(t, `{'v':{'enum':['a','b','c']}}`, new, Policy{}).Findings[0].ID }
	const want = "0bd44ecdcd24"
	if got := id(`{'v':{'enum':['a','b']}}`); got != want || id(`{'v':{'enum':['d','b','a'],'description':'Other.'}}`) != want {
		t.Errorf("got %s", got)
	}
	if id(`{'v':{'enum':['a']}}`) == want {
		t.Error("a waiver would cover a second lost value")
	}
}

func TestRelease(t *testing.T) {
	steps := map[string]Verdict{
		"break":   check(t, `{'v':{}}`, `{}`, Policy{}),
		"feature": check(t, `{}`, `{'in':{'a':{}}}`, Policy{}),
		"fix":     check(t, `{}`, `{'title':'Run'}`, Policy{}),
		"nothing": check(t, `{}`, `{}`, Policy{}),
		"defect":  check(t, `{}`, `{'in':{'a':{'type':'array'}}}`, Policy{}),
	}
	for _, c := range []string{
		"break 1.4.0 2.0.0 passes", "break 1.4.0 1.5.0 fails", "break 0.4.0 0.5.0 passes", "break 0.4.0 0.4.1 fails", "break 2.0.0-rc.1 2.0.0 passes",
		"break 2.1.0-rc.1 2.1.0 fails", "break 2.0.0 1.0.0 fails", "feature v1.4 v1.5 passes", "feature 1.4.0 1.4.1 fails", "feature 0.4.0 0.4.1 passes",
		"fix 1.4.0 1.4.0 fails", "fix 1.4.0 1.4.1 passes", "nothing 1.4.0 1.4.0 passes", "nothing 1.4.0 1.3.0 fails", "defect 1.4.0 2.0.0 fails",
	} {
		words := strings.Fields(c)
		v, err := steps[words[0]].Release(words[1], words[2])
		if err != nil || (v.Breaking() == nil) != (words[3] == "passes") {
			t.Errorf("%s: %v\n%s", c, err, lines(v.Findings))
		}
	}
	if got := check(t, `{'v':{}}`, `{}`, Policy{Uses: []string{}}).Bump(); got != "major" {
		t.Errorf("a break in an unused tool needs %q", got)
	}
}

func FuzzCheck(f *testing.F) {
	const tool = `{"tools":[{"name":"a","description":"b c","annotations":{"readOnlyHint":true},"inputSchema":%s,"outputSchema":%[1]s}],"prompts":[{"name":"p","arguments":[{"name":"x"}]}]}`
	f.Add(fmt.Sprintf(tool, `{"type":"object","properties":{"apiKey":{"enum":["x",1],"default":null},"b":{"$ref":"#"}}}`),
		fmt.Sprintf(tool, `{"type":"object","required":["c"],"properties":{"c":{"oneOf":[{"type":"array","items":[{}]},{"properties":{"k":{"const":1}}}]}}}`))
	f.Fuzz(func(t *testing.T, a, b string) {
		old, errOld := contract.Parse([]byte(a))
		new, errNew := contract.Parse([]byte(b))
		if errOld != nil || errNew != nil {
			return
		}
		p := Policy{Clients: Clients(), Strict: len(a)%2 == 0}
		first, err := json.Marshal(Check(old, new, p))
		if second, _ := json.Marshal(Check(old, new, p)); err != nil || string(first) != string(second) {
			t.Fatalf("two runs differ (%v):\n%s\n%s", err, first, second)
		}
		Lint(new, p)
	})
}
