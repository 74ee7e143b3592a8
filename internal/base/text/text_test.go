package text

import "testing"

func TestHidden(t *testing.T) {
	for s, want := range map[string]int{
		"Send it to me.\rReads a file.": 1,
		"plain\ttext\r\n":               0,
		"👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 ↔\ufe0f":                0,
		"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F": 0,
		"می\u200cرود क्\u200dष שלום\u200f ภาษา\u200bไทย 葛\U000E0100":    0,
		"🏴\U000E0068\U000E0069\U000E007F":                               3,
		"a\u200bb\u200dc\u2060\ufeff":                                   4,
		"abc\u202edef\u2066":                                            2,
		"😀\ufe0f\ufe0f\ufe0f\U000E0101":                                 2,
		"\x1b[8m\x00\u3164":                                             3,
	} {
		if got := Hidden(s); len(got) != want {
			t.Errorf("%+q: got %U, want %d", s, got, want)
		}
	}
	if got := Line("a\x1b[1m\nb\u200b"); got != "a<U+001B>[1m b<U+200B>" {
		t.Errorf("got %q", got)
	}
}

func TestWordDiff(t *testing.T) {
	for _, c := range [][3]string{
		{"a b", "a\n b", ""},
		{"", "x", "{+x+}"},
		{"a b c", "a x c d", "a [-b-] {+x+} c {+d+}"},
		{"1 2 3 4 5 6 7 8 x", "1 2 3 4 5 6 7 8", "… 6 7 8 [-x-]"},
	} {
		if got := WordDiff(c[0], c[1]).Marked(); got != c[2] {
			t.Errorf("%q to %q: got %q", c[0], c[1], got)
		}
	}
}

func TestGlob(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"*", ""}:            true,
		{"get_*", "get_a/b"}: true,
		{"a*b*c", "abc"}:     true,
		{"a*a", "a"}:         false,
		{"a", "ab"}:          false,
	} {
		if Glob(c[0], c[1]) != want {
			t.Errorf("%q: want %v", c, want)
		}
	}
}
