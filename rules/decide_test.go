package rules

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
)

func releaseOf(t *testing.T, from, to string) *Release {
	t.Helper()
	earlier, fromOK := release.Parse(from)
	later, toOK := release.Parse(to)
	if !fromOK || !toOK {
		t.Fatalf("%s or %s is no version", from, to)
	}
	return &Release{From: earlier, To: later}
}

// released decides a verdict's step again, as a release.
func released(t *testing.T, v Verdict, p Policy, from, to string) Verdict {
	t.Helper()
	step := releaseOf(t, from, to)
	return v.Decide(p, Evidence{Release: step}, step.TooLow(v)...)
}

func findStep(t *testing.T, old, new string, p Policy) Step {
	t.Helper()
	step, err := Find(t.Context(), snapshot(t, old), snapshot(t, new), p)
	if err != nil {
		t.Fatal(err)
	}
	return step
}

func TestDecide(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	const withDeprecated = `{"in":{"a":{"type":"string","deprecated":true}}}`
	old := snapshot(t, withDeprecated)
	removal := findStep(t, withDeprecated, `{}`, Policy{})
	defect := Step{Found: []Finding{refDangling.Finding("run", "", "dangles")}}
	doubtful := Step{Found: slices.Clone(defect.Found)}
	doubtful.Found[0].Doubtful = true
	warning := findStep(t, `{}`, `{"description":"Other."}`, Policy{})
	weakening := Step{Found: []Finding{PolicyWeakened.Finding("", "", "weaker")}}
	unread, _ := Find(t.Context(), nil, old, Policy{})

	set := func(r Rule, s Severity) Policy { return Policy{Severities: map[string]Severity{r.ID: s}} }
	waive := func(r Rule, until string) Policy {
		return Policy{Now: now, Waivers: []Waiver{{Rule: r.ID, Reason: "fine", Until: until}}}
	}
	use := func(u Use) Evidence { return Evidence{Use: func(Finding) Use { return u }} }
	accepted := []Acceptance{{Name: "file", Reason: "meant", Breaks: removal.Decide(Policy{}, Evidence{}).Breaks()}}
	forged := []Acceptance{{Name: "file", Reason: "meant", Breaks: []Break{{ID: defect.Found[0].ID}}}}
	past := &Past{Baseline: old, Periods: []Period{{Snapshot: old, Start: now.AddDate(0, 0, -40)}}}
	notice := func(days int) Policy { return Policy{Now: now, Deprecation: Notice{Days: days}} }
	major := releaseOf(t, "1.0.0", "2.0.0")
	everyExcuse := Evidence{Past: past, Acceptances: accepted, Release: major}
	none := Evidence{}

	for _, c := range []struct {
		name     string
		step     Step
		policy   Policy
		evidence Evidence
		want     string // the severity, the ground, whether it is excused, and the version step
	}{
		{"default", removal, Policy{}, none, "breaking default false major"},
		{"doubt", doubtful, Policy{}, none, "warning doubt false "},
		{"config beats doubt", doubtful, set(refDangling, Breaking), none, "breaking config false "},
		{"lowered", removal, set(parameterRemoved, Warning), none, "warning config false minor"},
		{"off", removal, set(parameterRemoved, Off), everyExcuse, "off config false minor"},
		{"raised", warning, set(descriptionChanged, Breaking), none, "breaking config false major"},
		{"a weakening cannot silence itself", weakening, set(PolicyWeakened, Off), none, "warning default false "},
		{
			"the base weighs a weakening", weakening, Policy{},
			Evidence{BaseSeverities: set(PolicyWeakened, Breaking).Severities}, "breaking config false ",
		},
		{"nothing lowers what was not examined", unread, set(itemInvalid, Off), none, "breaking default false "},
		{"nothing waives it", unread, waive(itemInvalid, ""), none, "breaking default false "},

		{"not in uses", removal, Policy{Uses: []string{}}, none, "info use false major"},
		{"unused", removal, set(parameterRemoved, Breaking), use(Use{Effect: Unused}), "info use false major"},
		{"touched", removal, Policy{}, use(Use{Effect: Touches}), "warning use false major"},
		{"reported apart", removal, Policy{}, use(Use{Effect: ReportedApart}), "info use false major"},
		{"breaks a call", warning, Policy{}, use(Use{Effect: Breaks}), "breaking use false patch"},
		{"config beats a broken call", warning, set(descriptionChanged, Info), use(Use{Effect: Breaks}), "info config false patch"},
		{
			"config beats an inference", removal, set(parameterRemoved, Breaking),
			use(Use{Effect: Unused, Inferred: true}), "breaking default false major",
		},

		{"waiver first", removal, waive(parameterRemoved, "2027-01-01"), everyExcuse, "breaking waiver true minor"},
		{"expired waiver", removal, waive(parameterRemoved, "2026-12-31"), none, "breaking default false major"},
		{"then deprecation", removal, notice(30), everyExcuse, "breaking deprecation true minor"},
		{"then acceptance", removal, notice(50), everyExcuse, "breaking acceptance true major"},
		{"then version", removal, Policy{}, Evidence{Release: major}, "breaking version true major"},
		{"a minor version", removal, Policy{}, Evidence{Release: releaseOf(t, "1.0.0", "1.1.0")}, "breaking default false major"},
		{"a defect", defect, Policy{}, Evidence{Acceptances: forged, Release: major}, "breaking default false "},
		{"a waived defect", defect, waive(refDangling, ""), none, "breaking waiver true "},
	} {
		given := slices.Clone(c.step.Found)
		v := c.step.Decide(c.policy, c.evidence)
		all := slices.Concat(v.Findings, v.Silenced)
		if len(all) != 1 {
			t.Fatalf("%s: got\n%s", c.name, lines(all))
		}
		got := fmt.Sprint(all[0].Severity, " ", all[0].SettledBy, " ", all[0].Waived != nil, " ", v.Bump())
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if c.step.Found[0].Severity != given[0].Severity || c.step.Found[0].Waived != nil {
			t.Errorf("%s: Decide changed its argument", c.name)
		}
	}
}

func TestTakingAConstraintBackNeedsAPatch(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`{"type":"integer","maximum":5}`, `{"type":"integer"}`, "patch"},
		{`{"type":"string","pattern":"^a"}`, `{"type":"string"}`, "patch"},
		{`{"type":"string","enum":["a"]}`, `{"type":"string"}`, "patch"},
		{`{"type":"string","enum":["a"]}`, `{"type":"string","enum":["a","b"]}`, "minor"},
		{`{"type":"string"}`, `{"type":["string","integer"]}`, "minor"},
	} {
		v := check(t, `{"in":{"a":`+c.old+`}}`, `{"in":{"a":`+c.new+`}}`, Policy{})
		if v.Bump() != c.want {
			t.Errorf("from %s to %s needs a %s version, not a %s one", c.old, c.new, c.want, v.Bump())
		}
	}
}
