package text

// A Span is a stretch of one of two texts.
type Span struct {
	Text   string
	Edited bool // the other text lacks it
}

// A comma is a word of its own, so that a longer list does not edit its last item.
var wordOrComma = LazyRegexp(`[^\s,]+`, `,`)

// MarkEdits splits two texts, whole, into the spans that they share and those that they do not.
// Texts that share only stray words are each one edited span.
func MarkEdits(old, new string) (before, after []Span) {
	runs := align(wordOrComma().FindAllString(old, -1), wordOrComma().FindAllString(new, -1))
	if runs.sharesLittle() {
		return []Span{{Text: old, Edited: true}}, []Span{{Text: new, Edited: true}}
	}
	return runs.spans(old, Removed), runs.spans(new, Added)
}

// sharesLittle reports whether two texts of some length have under half of the shorter one in common.
func (a alignment) sharesLittle() bool {
	const shortPhrase = 6
	words := map[Edit]int{}
	for _, r := range a {
		words[r.edit] += len(r.words)
	}
	lost := min(words[Removed], words[Added])
	return lost > shortPhrase && lost > words[Kept]
}

// spans splits one of the aligned texts, whose own words have the given edit.
func (a alignment) spans(s string, own Edit) []Span {
	var spans []Span
	words := wordOrComma().FindAllStringIndex(s, -1)
	done := 0 // bytes of s that are in spans
	for _, r := range a {
		if r.edit == own {
			start := words[0][0]
			end := words[len(r.words)-1][1]
			spans = append(spans, Span{Text: s[done:start]}, Span{Text: s[start:end], Edited: true})
			done = end
		}
		if r.edit == own || r.edit == Kept {
			words = words[len(r.words):]
		}
	}
	return append(spans, Span{Text: s[done:]})
}
