package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
)

// check judges a step between two lists as snapshot reads them, but written with single quotes.
func check(t *testing.T, old, new string, p Policy) Verdict {
	t.Helper()
	quoted := strings.NewReplacer("'", `"`)
	return Check(snapshot(t, quoted.Replace(old)), snapshot(t, quoted.Replace(new)), p)
}

func TestNoOutputShowsASecret(t *testing.T) {
	const token, given = "ghp_" + "k3Jd8sLq0PzXw5Vb7Nm2Ty6Rc9Hf4Ga1Ue0I", "open/sesame"
	p := Policy{Credentials: map[string]string{"KEY": given}}
	for _, value := range []string{token, given} {
		for _, leaky := range []string{
			`{'name':'@'}`,
			`{'description':'` + strings.Repeat("x ", 35) + `@'}`,
			`{'v':{'enum':['@']}}`,
			`{'in':{'@':{}}}`,
			`{'_meta':{'a':['@']}}`,
			`{'v':{'type':'@'}}`,
			`{'tools':[{'name':'run','title':'@','title':'x'}]}`,
			`{'tools':[{'name':'run'}],'instructions':'@','serverInfo':{'name':'@'}}`,
		} {
			leaky = strings.ReplaceAll(leaky, "@", value)
			for _, step := range [][2]string{{`{'v':{}}`, leaky}, {leaky, `{'v':{'enum':['x']}}`}, {leaky, leaky}} {
				v := check(t, step[0], step[1], p)
				out, _ := json.Marshal(v)
				shows := strings.Contains(string(out), value[5:]) || strings.Contains(string(out), value[:8])
				reported := slices.Contains(ruleIDs(v.Findings), SecretLeaked.ID)
				if shows || reported != (step[1] == leaky) {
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
	for _, lostC := range []string{`{'v':{'enum':['a','b']}}`, `{'v':{'enum':['d','b','a'],'description':'Other.'}}`} {
		if got := id(lostC); got != want {
			t.Errorf("%s gives %s", lostC, got)
		}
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
		"break 1.4.0 2.0.0 passes",
		"break 1.4.0 1.5.0 fails",
		"break 0.4.0 0.5.0 passes",
		"break 0.4.0 0.4.1 fails",
		"break 2.0.0-rc.1 2.0.0 passes",
		"break 2.1.0-rc.1 2.1.0 fails",
		"break 2.0.0 1.0.0 fails",
		"feature v1.4 v1.5 passes",
		"feature 1.4.0 1.4.1 fails",
		"feature 0.4.0 0.4.1 passes",
		"fix 1.4.0 1.4.0 fails",
		"fix 1.4.0 1.4.1 passes",
		"nothing 1.4.0 1.4.0 passes",
		"nothing 1.4.0 1.3.0 fails",
		"defect 1.4.0 2.0.0 fails",
	} {
		words := strings.Fields(c)
		v := released(t, steps[words[0]], Policy{}, words[1], words[2])
		if (v.Breaking() == nil) != (words[3] == "passes") {
			t.Errorf("%s:\n%s", c, lines(v.Findings))
		}
	}
	if got := check(t, `{'v':{}}`, `{}`, Policy{Uses: []string{}}).Bump(); got != "major" {
		t.Errorf("a break in an unused tool needs %q", got)
	}
}

func FuzzCheck(f *testing.F) {
	const tool = `{"tools":[{"name":"a","description":"b c","annotations":{"readOnlyHint":true},` +
		`"inputSchema":%s,"outputSchema":%[1]s}],"prompts":[{"name":"p","arguments":[{"name":"x"}]}]}`
	const old = `{"type":"object","properties":{"apiKey":{"enum":["x",1],"default":null},"b":{"$ref":"#"}}}`
	const new = `{"type":"object","required":["c"],"properties":` +
		`{"c":{"oneOf":[{"type":"array","items":[{}]},{"properties":{"k":{"const":1}}}]}}}`
	f.Add(fmt.Sprintf(tool, old), fmt.Sprintf(tool, new))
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
