package text

import (
	"slices"
	"strings"
)

// A Phrase is neighbouring words of a word diff, with what became of them.
type Phrase struct {
	Edit Edit   `json:"edit"`
	Text string `json:"text"`
}

// Phrases are a word diff.
type Phrases []Phrase

// WordDiff shows how old became new, as removed and added phrases with a little context.
// A text that is mostly new is replaced whole. It is nil if only the spacing differs.
func WordDiff(old, new string) Phrases {
	const context = 3
	hunks := phrased(align(strings.Fields(old), strings.Fields(new)))
	if isRewrite(hunks) {
		hunks = []hunk{{old: strings.Fields(old), new: strings.Fields(new)}}
	}
	if len(hunks) == 1 && hunks[0].size() == 0 {
		return nil
	}
	var phrases Phrases
	add := func(edit Edit, words []string) {
		if len(words) > 0 {
			phrases = append(phrases, Phrase{Edit: edit, Text: strings.Join(words, " ")})
		}
	}
	for i, h := range hunks {
		shown := h.kept
		if len(h.kept) > 2*context {
			shown = []string{"…"}
			if i > 0 {
				shown = slices.Concat(h.kept[:context], shown)
			}
			if h.size() > 0 {
				shown = slices.Concat(shown, h.kept[len(h.kept)-context:])
			}
		}
		add(Kept, shown)
		add(Removed, h.old)
		add(Added, h.new)
	}
	return phrases
}

// Marked returns the diff as plain text, with [-removed-] and {+added+} phrases. Where
// the texts themselves hold such a mark, a backslash breaks it, so none can be forged.
func (phrases Phrases) Marked() string {
	var marked []string
	for _, p := range phrases {
		words := p.Text
		for _, mark := range []string{"[-", "-]", "{+", "+}"} {
			words = strings.ReplaceAll(words, mark, mark[:1]+`\`+mark[1:])
		}
		switch p.Edit {
		case Removed:
			words = "[-" + words + "-]"
		case Added:
			words = "{+" + words + "+}"
		}
		marked = append(marked, words)
	}
	return strings.Join(marked, " ")
}

// Replacement returns the new text, if it takes the place of all the old one.
func (phrases Phrases) Replacement() (new string, isWhole bool) {
	if len(phrases) != 2 || phrases[0].Edit != Removed || phrases[1].Edit != Added {
		return "", false
	}
	return phrases[1].Text, true
}

// ClipApart is [Clip] for two versions of a text. If either is too long, what they
// share at each end gives way first, so that both show where they differ.
func ClipApart(old, new string, n int) (string, string) {
	const context = 12
	a := []rune(old)
	b := []rune(new)
	if max(len(a), len(b)) <= n || old == new {
		return Clip(old, n), Clip(new, n)
	}
	prefix, suffix := sharedEnds(a, b)
	middle := func(s []rune) string {
		var before, after string
		if suffix > context {
			s = s[:len(s)-suffix+context]
			after = "…"
		}
		if prefix > context {
			s = s[prefix-context:]
			before = "…"
		}
		return Clip(before+string(s)+after, n)
	}
	return middle(a), middle(b)
}

// sharedEnds counts the items that a and b both start with, and then those that both end in.
func sharedEnds[T comparable](a, b []T) (prefix, suffix int) {
	shorter := min(len(a), len(b))
	for prefix < shorter && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix+suffix < shorter && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	return prefix, suffix
}

// A hunk is words that were kept, and then old ones that gave way to new ones.
type hunk struct{ kept, old, new []string }

func (h hunk) size() int { return max(len(h.old), len(h.new)) }

// phrased returns an alignment as hunks. Two edits that only a word or two keep
// apart become one, since an "a" or "the" that matches by chance makes both unreadable.
func phrased(runs alignment) []hunk {
	const mostByChance = 2
	var phrases []hunk
	for _, h := range hunksOf(runs) {
		last := len(phrases) - 1
		if last < 0 || len(h.kept) > mostByChance || len(h.kept) >= min(h.size(), phrases[last].size()) {
			phrases = append(phrases, h)
			continue
		}
		phrases[last].old = append(phrases[last].old, slices.Concat(h.kept, h.old)...)
		phrases[last].new = append(phrases[last].new, slices.Concat(h.kept, h.new)...)
	}
	return phrases
}

func hunksOf(runs alignment) []hunk {
	var hunks []hunk
	for i, r := range runs {
		if i == 0 || r.edit == Kept {
			hunks = append(hunks, hunk{})
		}
		h := &hunks[len(hunks)-1]
		switch r.edit {
		case Kept:
			h.kept = r.words
		case Removed:
			h.old = append(h.old, r.words...)
		case Added:
			h.new = append(h.new, r.words...)
		}
	}
	return hunks
}

// isRewrite reports whether edits in several places have left under a third of the longer text as it was.
func isRewrite(hunks []hunk) bool {
	var edits, same, old, new int
	for _, h := range hunks {
		edits += min(h.size(), 1)
		same += len(h.kept)
		old += len(h.old)
		new += len(h.new)
	}
	return edits > 1 && 2*same < max(old, new)
}

// An Edit is what became of a word.
type Edit string

// The edits.
const (
	Kept    Edit = "kept"
	Removed Edit = "removed"
	Added   Edit = "added"
)

// A run is neighbouring words with one edit.
type run struct {
	edit  Edit
	words []string
}

// An alignment is two texts, as the runs that turn one into the other.
type alignment []run

// add appends words, which are a slice of one of the texts. They follow the last
// run's words there if the edit is the same, so that run grows without copying.
func (a *alignment) add(e Edit, words []string) {
	last := len(*a) - 1
	switch {
	case len(words) == 0:
	case last >= 0 && (*a)[last].edit == e:
		r := &(*a)[last]
		r.words = r.words[:len(r.words)+len(words)]
	default:
		*a = append(*a, run{edit: e, words: words})
	}
}

// align keeps a longest common subsequence. A changed middle too large for the
// table is shown as replaced whole, which keeps the cost linear.
func align(old, new []string) alignment {
	const maxCells = 1 << 20
	prefix, suffix := sharedEnds(old, new)
	oldMiddle := old[prefix : len(old)-suffix]
	newMiddle := new[prefix : len(new)-suffix]

	var runs alignment
	runs.add(Kept, old[:prefix])
	if int64(len(oldMiddle))*int64(len(newMiddle)) <= maxCells {
		runs.addEdits(oldMiddle, newMiddle)
	} else {
		runs.add(Removed, oldMiddle)
		runs.add(Added, newMiddle)
	}
	runs.add(Kept, old[len(old)-suffix:])
	return runs
}

// addEdits appends the fewest edits that turn old into new.
func (a *alignment) addEdits(old, new []string) {
	// common(i, j) is the length of the longest common subsequence of old[i:] and new[j:].
	table := make([]uint16, (len(old)+1)*(len(new)+1))
	common := func(i, j int) *uint16 { return &table[i*(len(new)+1)+j] }
	for i := len(old) - 1; i >= 0; i-- {
		for j := len(new) - 1; j >= 0; j-- {
			if old[i] == new[j] {
				*common(i, j) = *common(i+1, j+1) + 1
			} else {
				*common(i, j) = max(*common(i+1, j), *common(i, j+1))
			}
		}
	}
	var i, j int
	for i < len(old) && j < len(new) {
		switch {
		case old[i] == new[j]:
			a.add(Kept, old[i:i+1])
			i++
			j++
		case *common(i+1, j) >= *common(i, j+1):
			a.add(Removed, old[i:i+1])
			i++
		default:
			a.add(Added, new[j:j+1])
			j++
		}
	}
	a.add(Removed, old[i:])
	a.add(Added, new[j:])
}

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
