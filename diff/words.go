package diff

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// A wordSet holds the words of a name or a description, sorted, each once.
// Every set is compared with many others, which is quicker for slices than for maps.
type wordSet []string

func setOf(words []string) wordSet {
	s := slices.Clone(words)
	slices.Sort(s)
	return slices.Compact(s)
}

func (s wordSet) has(word string) bool {
	_, found := slices.BinarySearch(s, word)
	return found
}

// related reports whether two words are one word shortened or inflected, or mean the same.
func related(a, b string) bool {
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) || vocab.Synonyms(a, b)
}

// mentions reports whether the set has a word related to this one. One or two
// letters start too many words to count, unless the set has just one word.
func (s wordSet) mentions(word string) bool {
	return slices.ContainsFunc(s, func(other string) bool {
		return related(other, word) && (min(len(other), len(word)) > 2 || other == word || len(s) == 1)
	})
}

// except returns the words that the others do not mention.
func (s wordSet) except(others wordSet) wordSet {
	var words wordSet
	for _, word := range s {
		if !others.mentions(word) {
			words = append(words, word)
		}
	}
	return words
}

// common counts the words that both sets have.
func (s wordSet) common(others wordSet) int {
	n := 0
	for len(s) > 0 && len(others) > 0 {
		order := strings.Compare(s[0], others[0])
		if order == 0 {
			n++
		}
		if order <= 0 {
			s = s[1:]
		}
		if order >= 0 {
			others = others[1:]
		}
	}
	return n
}

// overlap is the share of words that two sets have in common, or ifEmpty if neither has any.
func overlap(a, b wordSet, ifEmpty float64) float64 {
	if len(a)+len(b) == 0 {
		return ifEmpty
	}
	common := a.common(b)
	return float64(common) / float64(len(a)+len(b)-common)
}

// shareIn is the share of the words that the others have too. It is 1 if there are none.
func (s wordSet) shareIn(others wordSet) float64 {
	if len(s) == 0 {
		return 1
	}
	return float64(s.common(others)) / float64(len(s))
}

// An action is what the verbs of a name say that it does.
type action struct {
	effect                    vocab.Effect
	removes, creates, updates bool
}

func actionOf(name string) action {
	return action{
		effect:  vocab.EffectOf(name),
		removes: vocab.Removes(name),
		creates: vocab.HasVerb(name, vocab.Create),
		updates: vocab.HasVerb(name, vocab.Update),
	}
}

// differsFrom reports whether one reads and the other writes, or only one removes.
func (a action) differsFrom(b action) bool {
	return a.effect != b.effect && a.effect != vocab.Unknown && b.effect != vocab.Unknown || a.removes != b.removes
}

// opposes reports whether one only creates, and the other only updates.
func (a action) opposes(b action) bool {
	return a.creates != a.updates && b.creates != b.updates && a.creates != b.creates
}
