package rules

import (
	"slices"
	"unicode"
)

// isZeroWidth reports whether a hidden character merely takes no room, as those
// do that come along when text is pasted. Tags and the variation selectors of
// their plane can spell a message; bidi and control characters alter what is shown.
func isZeroWidth(r rune) bool {
	const firstTag = 0xE0000
	return r < firstTag && !unicode.In(r, unicode.Bidi_Control, unicode.Cc)
}

// doubtPinnedZeroWidth marks as doubtful each finding about zero-width
// characters that the pin already had: at that place or, since text moves with
// its schema, in a tool that has gained none. Both lists come from s.scan.
func (s *scanner) doubtPinnedZeroWidth(pinned, found []Finding) {
	type toolRune struct {
		tool string
		r    rune
	}
	inPin := map[string]bool{} // by id
	gained := map[toolRune]int{}
	for _, f := range pinned {
		inPin[f.ID] = true
		for _, r := range s.hidden[f.ID] {
			gained[toolRune{f.Tool, r}]--
		}
	}
	for _, f := range found {
		for _, r := range s.hidden[f.ID] {
			gained[toolRune{f.Tool, r}]++
		}
	}
	for i, f := range found {
		isNewOrWorse := func(r rune) bool { return !isZeroWidth(r) || !inPin[f.ID] && gained[toolRune{f.Tool, r}] > 0 }
		if f.Rule == HiddenText.ID && !slices.ContainsFunc(s.hidden[f.ID], isNewOrWorse) {
			found[i].Doubtful = true
			found[i].Detail = "They are zero-width, and the pin has them too."
		}
	}
}
