package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestNoPolicyHidesDrift(t *testing.T) {
	const (
		one = `{'tools':[{'name':'a','description':'A.','inputSchema':{'type':'object','properties':{}}}]}`
		two = `{'tools':[{'name':'a','description':'A.','inputSchema':{'type':'object','properties':{}}},
			{'name':'b','description':'B.','inputSchema':{'type':'object','properties':{}}}]}`
	)
	for _, c := range []struct{ rule, old, new, bump string }{
		{"item-added", one, two, "minor"},
		{"tool-removed", two, one, "minor"},
		{"no-tools", one, `{'tools':[]}`, "minor"},
		{"description-changed", `{}`, `{'description':'Other.'}`, "patch"},
	} {
		v := check(t, c.old, c.new, Policy{Severities: map[string]Severity{c.rule: Off}})
		if len(v.Findings) > 0 || !slices.Equal(ruleIDs(v.Silenced), []string{c.rule}) {
			t.Errorf("%s: found %q, and silenced %q", c.rule, ruleIDs(v.Findings), ruleIDs(v.Silenced))
		}
		if !v.Drifted() || v.Bump() != c.bump {
			t.Errorf("%s: drifted %v, and needs %q", c.rule, v.Drifted(), v.Bump())
		}
		if releaseOf(t, "1.0.0", "1.0.0").TooLow(v) == nil {
			t.Errorf("%s: the same version passes", c.rule)
		}
	}
}

func TestOnlyChangesAreDrift(t *testing.T) {
	const hidden = `{'title':'A\u200bB'}`
	v := check(t, hidden, hidden, Policy{Severities: map[string]Severity{HiddenText.ID: Off}})
	if v.Drifted() || len(v.Silenced) != 1 {
		t.Errorf("a silenced defect: drifted %v, and silenced %q", v.Drifted(), ruleIDs(v.Silenced))
	}
	masks := []Mask{{Tool: "*", Path: "/description"}}
	if check(t, `{}`, `{'description':'Other.'}`, Policy{Masks: masks}).Drifted() {
		t.Error("masked text is drift")
	}
}

func TestALeakHidesNoDrift(t *testing.T) {
	p := Policy{Credentials: map[string]string{"OLD": "open/sesame", "NEW": "shut/sesame"}}
	if !check(t, `{'title':'open/sesame'}`, `{'title':'shut/sesame'}`, p).Drifted() {
		t.Error("one secret in place of another is no drift")
	}
	if !check(t, `{}`, `{'title':'A\u200bB'}`, p).Drifted() {
		t.Error("a new title with hidden text is no drift")
	}
}

func TestWaiverHoldsThroughItsLastDayOnly(t *testing.T) {
	// It is 31 January in UTC, and February where the clock is.
	now := time.Date(2020, 2, 1, 0, 59, 0, 0, time.FixedZone("", 3600))
	for until, want := range map[string]string{
		"":                     "",
		"2020-01-31":           "",
		"2020-01-30":           "ended on 2020-01-30",
		"31/01/2020":           "is not a date",
		"2020-13-01":           "is not a date",
		"2999-1-1":             "is not a date",
		"2999-01-01T00:00:00Z": "is not a date",
		"never":                "is not a date",
	} {
		p := Policy{Now: now, Waivers: []Waiver{{Rule: parameterRemoved.ID, Reason: "Unused.", Until: until}}}
		v := check(t, `{'v':{}}`, `{}`, p)
		audit := lines(p.Audit(v.Findings))
		holds := len(v.Breaking()) == 0
		if holds != (want == "") || holds != (audit == "") || !strings.Contains(audit, want) {
			t.Errorf("until %q: holds %v; %s", until, holds, audit)
		}
	}
}

func TestValidate(t *testing.T) {
	waiver := func(w Waiver) Policy { return Policy{Waivers: []Waiver{w}} }
	for _, c := range []struct {
		policy Policy
		want   string
	}{
		{Policy{Severities: map[string]Severity{"tool-remove": Off}}, `Severities: unknown rule "tool-remove"`},
		{Policy{Severities: map[string]Severity{"tool-removed": 7}}, "unknown severity 7"},
		{Policy{Clients: []string{"strict"}}, `Clients: unknown client "strict"; there are anthropic-strict`},
		{Policy{Masks: []Mask{{Path: "a.b"}}}, `Masks[0]: path is a JSON pointer, as in "/a/b"`},
		{Policy{Masks: []Mask{{Path: "/a", Pattern: "("}}}, "missing closing )"},
		{waiver(Waiver{ID: "0bd44ecdcd24", Reason: "R.", Until: "31/01/2020"}), `Waivers[0]: "31/01/2020" is not a date`},
		{waiver(Waiver{Rule: "tool-removed", Reason: "R.", Until: "2020-02-30"}), "is not a date"},
		{waiver(Waiver{Rule: "tool-remove", Reason: "R."}), "unknown rule"},
		{waiver(Waiver{ID: "tool-removed", Reason: "R."}), "write rule: tool-removed"},
		{waiver(Waiver{ID: "0bd44ecdcd24", Tool: "a", Reason: "R."}), "either an id, or a rule"},
		{waiver(Waiver{Reason: "R."}), "either an id, or a rule"},
		{waiver(Waiver{Rule: "tool-removed", Reason: " "}), "needs a reason"},
	} {
		if err := c.policy.Validate(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %q", c.policy, err, c.want)
		}
	}
	sound := Policy{
		Severities: map[string]Severity{"tool-removed": Off},
		Clients:    Clients(),
		Masks:      []Mask{{Tool: "*", Path: "/description", Pattern: `\d+`}},
		Waivers: []Waiver{
			{ID: "0bd44ecdcd24", Reason: "R."},
			{Rule: "tool-removed", Tool: "a*", Reason: "R.", Until: "2020-02-29"},
		},
	}
	for _, p := range []Policy{{}, sound} {
		if err := p.Validate(); err != nil {
			t.Error(err)
		}
	}
}

func TestAFaultyPolicyLetsNoBreakPass(t *testing.T) {
	for _, p := range []Policy{
		{Severities: map[string]Severity{inputEnumNarrowed.ID: Breaking + 1}},
		{Severities: map[string]Severity{inputEnumNarrowed.ID: Off - 1}},
		{Masks: []Mask{{Tool: "*", Path: "description", Pattern: "^x$|^y$"}}},
		{Masks: []Mask{{Tool: "*", Path: "/inputSchema", Pattern: "("}}},
	} {
		if len(check(t, `{'v':{'enum':['x']}}`, `{'v':{'enum':['y']}}`, p).Breaking()) == 0 {
			t.Errorf("%+v lets it pass", p)
		}
	}
}
