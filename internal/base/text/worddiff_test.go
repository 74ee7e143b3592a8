package text

import (
	"strings"
	"testing"
)

func TestWordDiffKeepsPhrasesTogether(t *testing.T) {
	for _, c := range [][3]string{
		{
			"1 2 3 4 5 6 old words a more words 7 8 9",
			"1 2 3 4 5 6 new text a other text 7 8 9",
			"1 2 3 4 5 6 [-old words a more words-] {+new text a other text+} 7 8 9",
		},
		{"x a b c y", "p q r s a b c t u v", "[-x a b c y-] {+p q r s a b c t u v+}"},
		{"a", "a b c d e f", "a {+b c d e f+}"},
		{"a", "a +} [-b-] {+ [-]", `a {++\} [\-b-\] {\+ [\-\]+}`},
	} {
		if got := WordDiff(c[0], c[1]).Marked(); got != c[2] {
			t.Errorf("%q to %q: got %q", c[0], c[1], got)
		}
	}
}

func TestReplacementHidesNothingAdded(t *testing.T) {
	if got, isWhole := WordDiff("a b", "c d").Replacement(); !isWhole || got != "c d" {
		t.Errorf("got %q", got)
	}
	for _, c := range [][2]string{{"a b", "a c"}, {"", "a"}, {"a b", "b c"}, {"", "[-a-] {+b+}"}} {
		if _, isWhole := WordDiff(c[0], c[1]).Replacement(); isWhole {
			t.Errorf("%q is no whole replacement", c)
		}
	}
}

func TestClipApart(t *testing.T) {
	same := strings.Repeat("é", 50)
	context := strings.Repeat("é", 12)
	old, new := ClipApart(same+"1"+same, same+"22"+same, 40)
	if old != "…"+context+"1"+context+"…" || new != "…"+context+"22"+context+"…" {
		t.Errorf("got %q and %q", old, new)
	}
	if old, new := ClipApart("abc", "abd", 40); old != "abc" || new != "abd" {
		t.Errorf("got %q and %q", old, new)
	}
}

func bracketed(spans []Span) string {
	var b strings.Builder
	for _, span := range spans {
		if span.Edited {
			b.WriteString("[" + span.Text + "]")
		} else {
			b.WriteString(span.Text)
		}
	}
	return b.String()
}

func TestMarkEdits(t *testing.T) {
	for _, c := range []struct{ old, new string }{
		{"", ""},
		{"", "[a b]"},
		{" same\n\ttext ", "same text"},
		{"string", "string[, required]"},
		{"[Adds] a\nnote.", "[Saves] a note. [Or two.]"},
		{"[one two three four a five six seven]", "[uno dos tres cuatro a cinco seis siete]"},
	} {
		unmarked := strings.NewReplacer("[", "", "]", "").Replace
		before, after := MarkEdits(unmarked(c.old), unmarked(c.new))
		if bracketed(before) != c.old || bracketed(after) != c.new {
			t.Errorf("got %q and %q, want %q and %q", bracketed(before), bracketed(after), c.old, c.new)
		}
	}
}
