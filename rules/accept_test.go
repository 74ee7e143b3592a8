package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// toolList returns a list with a tool that never changes, and the given one under a name.
func toolList(name, properties string) string {
	const format = `{"name":%q,"description":%q,"inputSchema":{"type":"object","properties":{%s}}}`
	tools := []string{fmt.Sprintf(format, "ping", "Says whether we are up.", "")}
	if name != "" {
		tools = append(tools, fmt.Sprintf(format, name, "Search the notes by keyword.", properties))
	}
	return `{"tools":[` + strings.Join(tools, ",") + `]}`
}

// A release compares its first list with its last. A step that starts with + was accepted, and any other only pinned.
func TestAcceptedStepsCoverTheirSum(t *testing.T) {
	maximum := func(n int) string { return fmt.Sprintf(`{"v":{"type":"integer","maximum":%d}}`, n) }
	enum := func(values string) string { return `{"v":{"enum":[` + values + `]}}` }
	branches := func(inA, inB int) string {
		const branch = `{"properties":{"do":{"const":%q},"n":{"type":"integer","maximum":%d}},"required":["do"]}`
		return fmt.Sprintf(`{"v":{"type":"object","anyOf":[`+branch+`,`+branch+`]}}`, "a", inA, "b", inB)
	}
	const (
		both     = `"query":{"type":"string"},"limit":{"type":"integer"}`
		onlyOne  = `"query":{"type":"string"}`
		narrowed = `"query":{"type":"string","maxLength":9},"limit":{"type":"integer"}`
	)
	find := toolList("find", both)
	none := toolList("", "")
	for _, c := range []struct {
		name   string
		steps  []string
		passes bool
	}{
		{"one break", []string{maximum(100), "+" + maximum(50)}, true},
		{"two at one place", []string{maximum(100), "+" + maximum(50), "+" + maximum(20)}, true},
		{"widened first", []string{maximum(100), maximum(200), "+" + maximum(50)}, true},
		{"narrowed again unasked", []string{maximum(100), "+" + maximum(50), maximum(20)}, false},
		{"two values", []string{enum(`1,2,3`), "+" + enum(`1,2`), "+" + enum(`1`)}, true},
		{"one of two values", []string{enum(`1,2,3`), enum(`1,2`), "+" + enum(`1`)}, false},
		{"two branches", []string{branches(9, 9), "+" + branches(5, 9), "+" + branches(5, 5)}, true},
		{"one of two branches", []string{branches(9, 9), "+" + branches(5, 9), branches(5, 5)}, false},
		{"another break", []string{find, "+" + toolList("find", narrowed), toolList("find", onlyOne)}, false},
		{"removed, then replaced", []string{find, "+" + none, toolList("seek", narrowed)}, true},
		{"removed, then back", []string{find, "+" + none, toolList("find", narrowed)}, false},
		{"renamed, then removed unasked", []string{find, "+" + toolList("seek", both), none}, false},
		{"renamed twice", []string{find, "+" + toolList("seek", both), "+" + toolList("look", both)}, true},
		{"renamed again unasked", []string{find, "+" + toolList("seek", both), toolList("look", both)}, false},
		{"renamed, then removed", []string{find, "+" + toolList("seek", both), "+" + none}, true},
		{
			"renamed, then narrowed",
			[]string{find, "+" + toolList("seek", both), "+" + toolList("seek", narrowed)}, true,
		},
	} {
		step := func(from, to int) Verdict {
			old := snapshot(t, strings.TrimPrefix(c.steps[from], "+"))
			return Check(old, snapshot(t, strings.TrimPrefix(c.steps[to], "+")), Policy{})
		}
		var acceptances []Acceptance
		for i := range c.steps {
			if strings.HasPrefix(c.steps[i], "+") {
				acceptances = append(acceptances, Acceptance{Name: "file", Reason: "meant", Breaks: step(i-1, i).Breaks()})
			}
		}
		sum := step(0, len(c.steps)-1).Decide(Policy{}, Evidence{Acceptances: acceptances})
		if passes := len(sum.Breaking()) == 0; passes != c.passes || sum.Bump() != "major" {
			t.Errorf("%s needs a %s version, and gives:\n%s", c.name, sum.Bump(), lines(sum.Breaking()))
		}
	}
}

func TestAnAcceptanceExcusesNoDefect(t *testing.T) {
	faulty := snapshot(t, `{"description":"Runs\u202e the job.","in":{"a":{"$ref":"#/no"}}}`)
	v := Check(snapshot(t, `{}`), faulty, Policy{})
	forged := Acceptance{Name: "file", Reason: "meant"}
	for _, f := range v.Breaking() {
		forged.Breaks = append(forged.Breaks, Break{ID: f.ID})
	}
	left := ruleIDs(v.Decide(Policy{}, Evidence{Acceptances: []Acceptance{forged}}).Breaking())
	if !slices.Contains(left, HiddenText.ID) || !slices.Contains(left, refDangling.ID) {
		t.Errorf("only %q still fail", left)
	}
}

// Acceptances are stored, so what they say of a change may never be spelled otherwise.
func TestStoredEffects(t *testing.T) {
	old := snapshot(t, `{"in":{"a":{"enum":[1,2]},"b":{"type":"integer"},"gone":{"type":"boolean"}}}`)
	new := snapshot(t, `{"in":{"a":{"enum":[1]},"b":{"type":"integer","maximum":5}},"v":{"type":"string"}}`)
	var effects []string
	for _, b := range Check(old, new, Policy{}).Breaks() {
		effects = append(effects, b.Effects...)
	}
	got, _ := json.Marshal(effects)
	if want := `["b72178a19ea7","1e4326aa15f5","5b030e020ed7","fc4848523135"]`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

// These breaks were stored without effects, and under ids that their findings no longer have.
func TestStoredBreaksOutliveTheirIDs(t *testing.T) {
	inBranch := func(more string) string {
		const branch = `{"required":["k"],"properties":{"k":{"const":%q},"n":{"type":"integer"%s}}}`
		return fmt.Sprintf(`{"out":{"type":"object","anyOf":[`+branch+`,`+branch+`]}}`, "a", more, "b", "")
	}
	for _, c := range []struct {
		old, new string
		stored   Break
	}{
		{`{}`, `{"_meta":{"ui":{"visibility":["app"]}}}`, Break{
			Rule: "tool-hidden", Path: "/_meta", Message: "is now hidden from the model",
		}},
		{inBranch(`,"maximum":9`), inBranch(""), Break{
			Rule:    "output-widened",
			Path:    "/outputSchema/properties/v/properties/n",
			Message: `result.v.n: maximum 9 removed (in {k: "a"})`,
		}},
	} {
		step, _ := Find(t.Context(), snapshot(t, c.old), snapshot(t, c.new), Policy{})
		for tool, passes := range map[string]bool{"run": true, "other": false} {
			c.stored.Tool = tool
			v := step.Decide(Policy{}, Evidence{Acceptances: []Acceptance{{Name: "file", Breaks: []Break{c.stored}}}})
			if (v.Breaking() == nil) != passes {
				t.Errorf("accepting %s in %s leaves:\n%s", c.stored.Rule, tool, lines(v.Breaking()))
			}
		}
	}
}
