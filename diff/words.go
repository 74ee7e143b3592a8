package diff

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// A wordSet holds the words of a name or a description.
type wordSet map[string]bool

func setOf(words []string) wordSet {
	s := make(wordSet, len(words))
	for _, word := range words {
		s[word] = true
	}
	return s
}

// related reports whether two words are one word shortened or inflected, or mean the same.
func related(a, b string) bool {
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) || vocab.Synonyms(a, b)
}

// mentions reports whether the set has a word related to this one. One or two
// letters start too many words to count, unless the set has just one word.
func (s wordSet) mentions(word string) bool {
	for other := range s {
		if related(other, word) && (min(len(other), len(word)) > 2 || other == word || len(s) == 1) {
			return true
		}
	}
	return false
}

// except returns the words that the others do not mention, in no fixed order.
func (s wordSet) except(others wordSet) []string {
	var words []string
	for word := range s {
		if !others.mentions(word) {
			words = append(words, word)
		}
	}
	return words
}

// overlap is the share of words that two sets have in common, or ifEmpty if neither has any.
func overlap(a, b wordSet, ifEmpty float64) float64 {
	if len(a)+len(b) == 0 {
		return ifEmpty
	}
	if len(b) < len(a) {
		a, b = b, a
	}
	common := 0
	for word := range a {
		if b[word] {
			common++
		}
	}
	return float64(common) / float64(len(a)+len(b)-common)
}

// shareIn is the share of the words that the others have too. It is 1 if there are none.
func (s wordSet) shareIn(others wordSet) float64 {
	if len(s) == 0 {
		return 1
	}
	common := 0
	for word := range s {
		if others[word] {
			common++
		}
	}
	return float64(common) / float64(len(s))
}
