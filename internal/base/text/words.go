package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Clip shortens s to at most n characters, marking the cut.
func Clip(s string, n int) string {
	count := 0
	cut := 0
	for i := range s {
		count++
		if count == n {
			cut = i
		} else if count > n {
			return s[:cut] + "…"
		}
	}
	return s
}

// List joins up to most items as prose: "a, b, c and 22 more".
func List(items []string, most int) string {
	switch n := len(items); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), n-most)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// Count returns n with its noun: "1 tool", "2 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Words splits an identifier or phrase into lower-case words.
func Words(s string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range s {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			b.WriteByte(' ')
		}
		previous = r
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(b.String())
}

// IsCompound reports whether a name has several words, as page_size does, and so is no ordinary word.
func IsCompound(name string) bool { return len(Words(name)) > 1 }

// Glob reports whether s matches a pattern in which * stands for any text.
func Glob(pattern, s string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == s
	}
	parts := strings.Split(pattern, "*")
	s, ok := strings.CutPrefix(s, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, s, ok = strings.Cut(s, part)
		}
	}
	return ok && strings.HasSuffix(s, parts[len(parts)-1])
}

// Tokens estimates what text of a given size in bytes costs a model.
func Tokens(size int) int { return (size + 3) / 4 }
