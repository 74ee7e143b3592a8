package secret

import "testing"

// Patterns and filters are compiled on first use, so a new release of betterleaks could fail only then.
func TestEveryPatternCompiles(t *testing.T) {
	seen := map[*pattern]bool{}
	for _, keywords := range patterns() {
		for _, k := range keywords {
			seen[k.pattern] = true
		}
	}
	for p := range seen {
		if p.SecretGroup > p.regexp().NumSubexp() || !p.excludes("xxxxxxxx") {
			t.Errorf("%s is misread: %+v", p.ID, p)
		}
	}
	if len(seen) < 400 {
		t.Errorf("only %d patterns", len(seen))
	}
}

func TestFilters(t *testing.T) {
	for _, c := range []struct {
		expression, value string
		excluded          bool
	}{
		{`entropy(finding["secret"]) <= 1`, "abab", true},
		{`filter.entropy(finding["secret"]) < 1.0`, "abab", false},
		{`filter.tokenRatio(finding["secret"]) >= 2.5`, "production_account_settings", true},
		{`filter.tokenRatio(finding["secret"]) >= 2.5`, random, false},
		{"unknown() || matchesAny(finding[\"secret\"], [`^x`, `b$`])", "ab", true},
		{`!filter.matchesAny(finding["secret"], ["[0-9]"])`, "ab", true},
		{`let a = 1; containsAny(finding["secret"], ["ab"])`, "cAB", true},
		// What is not understood excludes nothing.
		{`!matchesAny(finding["line"], ["x"])`, "ab", false},
		{`!(unknown() || matchesAny(finding["secret"], ["x"]))`, "ab", false},
		{`unknown() && matchesAny(finding["secret"], ["a"])`, "ab", false},
		{`matchesAny(finding["secret"], list)`, "ab", false},
		{`((`, "ab", false},
		{``, "ab", false},
	} {
		if got := lazyFilter(c.expression)(c.value); got != c.excluded {
			t.Errorf("%s of %q: got %v", c.expression, c.value, got)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		for text := range findCases {
			Find(text)
		}
	}
}
