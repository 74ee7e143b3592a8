package oracle

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/betterleaks/betterleaks/config"
	"github.com/betterleaks/betterleaks/detect"

	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// sample returns a random text that a regular expression matches, but for its anchors.
func sample(source *rand.Rand, re *syntax.Regexp) string {
	repeat := func(least, most int) string {
		var text strings.Builder
		for range least + source.IntN(most-least+1) {
			text.WriteString(sample(source, re.Sub[0]))
		}
		return text.String()
	}
	const extra = 24 // the most repeats past the least
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpCharClass:
		return sampleClass(source, re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return " "
	case syntax.OpCapture:
		return repeat(1, 1)
	case syntax.OpQuest:
		return repeat(0, 1)
	case syntax.OpStar:
		return repeat(0, extra)
	case syntax.OpPlus:
		return repeat(1, extra)
	case syntax.OpRepeat:
		if re.Max < 0 {
			return repeat(re.Min, re.Min+extra)
		}
		return repeat(re.Min, min(re.Max, re.Min+extra))
	case syntax.OpAlternate:
		return sample(source, re.Sub[source.IntN(len(re.Sub))])
	}
	var text strings.Builder
	for _, part := range re.Sub {
		text.WriteString(sample(source, part))
	}
	return text.String()
}

// sampleClass returns a printable ASCII character of a class, which is given as pairs of bounds.
func sampleClass(source *rand.Rand, bounds []rune) string {
	var members []rune
	for pair := range slices.Chunk(bounds, 2) {
		for r := max(pair[0], ' '); r <= min(pair[1], '~'); r++ {
			members = append(members, r)
		}
	}
	if members == nil {
		return string(bounds[0])
	}
	if len(members) > 80 { // where a pattern takes nearly anything, real tokens have letters and digits
		members = slices.DeleteFunc(members, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	return string(members[source.IntN(len(members))])
}

// Texts are made from each vendor's pattern. Whatever betterleaks' own scanner reports in them, we must hide.
func TestWeFindWhatBetterleaksFinds(t *testing.T) {
	library, err := config.Default()
	if err != nil {
		t.Fatal(err)
	}
	for id, rule := range library.Rules {
		rule.ValidateExpr = "" // never ask a vendor whether a key is live
		library.Rules[id] = rule
	}
	scanner := detect.NewDetectorContext(t.Context(), library, detect.ValidationOptions{})
	source := rand.New(rand.NewPCG(1, 2))
	reported := 0
	confirmedRules := map[string]bool{}
	var missed []string
	for _, rule := range library.GetOrderedRules() {
		if rule.Regex == nil || strings.HasPrefix(rule.RuleID, "generic-") {
			continue
		}
		re, err := syntax.Parse(rule.Regex.String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			text := "Send " + sample(source, re) + " along."
			for _, finding := range scanner.DetectString(text) {
				if finding.RuleID != rule.RuleID {
					continue
				}
				reported++
				confirmedRules[rule.RuleID] = true
				if strings.Contains(secret.Mask(text), finding.Secret) {
					missed = append(missed, rule.RuleID+": "+text)
				}
			}
		}
	}
	t.Logf("%d patterns: %d of %d secrets hidden", len(confirmedRules), reported-len(missed), reported)
	if len(confirmedRules) < 350 {
		t.Error("too few patterns were tried")
	}
	// A random token now and then holds a placeholder's word, or is short and has no digit.
	if len(missed) > reported/500 {
		t.Errorf("missed:\n%s", strings.Join(missed, "\n"))
	}
}
