package text

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/xrash/smetrics"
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
	b.Grow(len(s))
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

// HasWord reports whether one of a name's Words is among the given ones, which are in lower case.
func HasWord(name string, words ...string) bool {
	return slices.ContainsFunc(Words(name), func(word string) bool { return slices.Contains(words, word) })
}

// KeyAsSpelt returns the key of m that is the given one in another case style, as
// smokeTest is smoke_test. If m has the key itself, or none like it, it returns the key.
func KeyAsSpelt[V any](m map[string]V, key string) string {
	if _, ok := m[key]; ok {
		return key
	}
	folded := Fold(key)
	for _, other := range slices.Sorted(maps.Keys(m)) {
		if Fold(other) == folded {
			return other
		}
	}
	return key
}

// Nearest returns the valid name that a name most likely misspells, or "" if none is near.
func Nearest(name string, valid []string) string {
	nearest := ""
	least := len(name)/3 + 2
	for _, v := range valid {
		distance := smetrics.WagnerFischer(Fold(name), Fold(v), 1, 1, 2)
		if distance < least {
			nearest = v
			least = distance
		}
	}
	return nearest
}

// Fold spells a name without its case and separators, so that page_size,
// pageSize and Page-Size are all "pagesize".
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// ShellLine joins words, and quotes those that a shell would not take as they are.
func ShellLine(words []string) string {
	isSpecial := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`$&|;<>()[]{}*?!#~^\\", r) }
	quoted := slices.Clone(words)
	for i, word := range words {
		if strings.ContainsFunc(word, isSpecial) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// LazyRegexp returns a function that gives a regular expression for any of the alternatives.
// It is compiled on first use, so that it does not slow the start of every command.
func LazyRegexp(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + strings.Join(alternatives, ")|(?:") + ")")
	})
}
