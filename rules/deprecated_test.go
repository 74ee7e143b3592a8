package rules

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWhatCountsAsDeprecated(t *testing.T) {
	const plain = `{"in":{"a":{"type":"string"}}}`
	beside := func(fields string) string { return `{` + fields + `,"in":{"a":{"type":"string"}}}` }
	for new, want := range map[string]bool{
		beside(`"deprecated":true`):                                        true,
		beside(`"annotations":{"deprecated":true}`):                        true,
		beside(`"_meta":{"acme.com/deprecated":"use start"}`):              true,
		beside(`"_meta":{"acme":{"deprecation":{"since":"1.2"}}}`):         true,
		beside(`"_meta":{"fastmcp":{"tags":["deprecated"]}}`):              true,
		beside(`"description":"[DEPRECATED — use start] Runs the job."`):   true,
		beside(`"description":"⚠️ **Deprecated**: use start."`):            true,
		beside(`"description":"Deprecated alias for start."`):              true,
		beside(`"description":"Deprecated\n\nRuns the job."`):              true,
		beside(`"description":"This tool is deprecated. Runs the job."`):   true,
		`{"in":{"a":{"type":"string","description":"(deprecated) Tag."}}}`: true,

		`{"in":{"a":{"anyOf":[{"type":"string","deprecated":true},{"type":"null"}]}}}`:    true,
		`{"in":{"a":{"anyOf":[{"type":"string","deprecated":true},{"type":"integer"}]}}}`: false,
		`{"in":{"a":{"type":"string"},"deprecated":{"type":"boolean"}}}`:                  false,
		`{"in":{"a":{"type":"string"},"b":{"deprecated":true}},"title":"Run"}`:            false,

		beside(`"deprecated":false`):                             false,
		beside(`"_meta":{"deprecation":{"deprecated":false}}`):   false,
		beside(`"_meta":{"deprecatedParameters":["b"]}`):         false,
		beside(`"description":"Deprecated packages, by name."`):  false,
		beside(`"description":"Deprecated-only search of jobs"`): false,
	} {
		v := Check(snapshot(t, plain), snapshot(t, new), Policy{})
		if got := slices.Contains(ruleIDs(v.Findings), deprecated.ID); got != want || want && v.Bump() != "minor" {
			t.Errorf("%s needs a %s version, and gives:\n%s", new, v.Bump(), lines(v.Findings))
		}
	}
}

func TestRetire(t *testing.T) {
	states := map[byte]string{
		'p': `{"in":{"a":{"type":"string"}}}`,
		'd': `{"in":{"a":{"type":"string","deprecated":true}}}`,
		'-': `{}`,
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	// In each past, a is plain, deprecated or gone. A period takes ten days, and has one release.
	for _, c := range []struct {
		past  string
		old   byte
		asked Notice
		want  string
	}{
		{"pddd", 'd', Notice{Days: 30}, "waived: deprecated for 30 days"},
		{"pdd-", 'd', Notice{Days: 30}, "waived: deprecated for 30 days"},
		{"pdd-", 'p', Notice{Days: 30}, "It was deprecated for 20 days; the policy asks for 30 days."},
		{"ddpd", 'd', Notice{Releases: 2}, "It was deprecated for 1 release; the policy asks for 2 releases."},
		{"dd-d", 'd', Notice{Releases: 2}, "It was deprecated for 1 release; the policy asks for 2 releases."},
		{"pdd", 'd', Notice{Days: 5, Releases: 2}, "waived: deprecated for 20 days and 2 releases"},
		{"ddp-", 'p', Notice{Days: 1}, "It was not deprecated first; the policy asks for 1 day."},
		{"pddd", 'd', Notice{}, ""},
	} {
		var past []Period
		for i := range len(c.past) {
			start := now.AddDate(0, 0, -10*(len(c.past)-i))
			past = append(past, Period{Snapshot: snapshot(t, states[c.past[i]]), Start: start, Releases: 1})
		}
		p := Policy{Deprecation: c.asked, Now: now}
		evidence := Evidence{Past: &Past{Baseline: snapshot(t, states[c.old]), Periods: past}}
		f := Check(snapshot(t, states[c.old]), snapshot(t, states['-']), p).Decide(p, evidence).Findings[0]
		got := f.Detail
		if f.Waived != nil {
			got = strings.TrimSpace(got + " waived: " + f.Waived.Reason)
		}
		if got != c.want {
			t.Errorf("%s from %c: got %q", c.past, c.old, got)
		}
	}
}
