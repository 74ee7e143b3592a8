package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/text"
)

// A pair is one item on both sides; either may be nil.
type pair struct{ old, new *contract.Item }

func (p pair) name() string { return cmp.Or(p.old, p.new).Name }

// pairUp pairs items by name, then by likeness. Items without a name are left
// out, and of several with one name, the first that changed stands for all.
func pairUp(old, new []contract.Item) []pair {
	group := func(items []contract.Item) map[string][]*contract.Item {
		byName := make(map[string][]*contract.Item, len(items))
		for i, item := range items {
			if item.Name != "" {
				byName[item.Name] = append(byName[item.Name], &items[i])
			}
		}
		return byName
	}
	before, after := group(old), group(new)
	var pairs []pair
	var gone, come []*contract.Item
	for _, name := range jsonv.Keys(before) {
		if after[name] == nil {
			gone = append(gone, before[name][0])
		} else {
			pairs = append(pairs, pair{firstChanged(before[name], after[name]), firstChanged(after[name], before[name])})
		}
	}
	for _, name := range jsonv.Keys(after) {
		if before[name] == nil {
			come = append(come, after[name][0])
		}
	}
	heirs := successors(gone, come, func(item *contract.Item) traits {
		return traits{
			name: item.Name, about: jsonv.At[string](item.Value, "description"),
			parts: jsonv.Keys(jsonv.At[map[string]any](item.Value, "inputSchema", "properties")),
		}
	})
	taken := map[*contract.Item]bool{}
	for _, item := range gone {
		pairs, taken[heirs[item]] = append(pairs, pair{item, heirs[item]}), true
	}
	for _, item := range come {
		if !taken[item] {
			pairs = append(pairs, pair{nil, item})
		}
	}
	return pairs
}

func firstChanged(items, others []*contract.Item) *contract.Item {
	if len(items) > 1 {
		known := map[string]bool{}
		for _, other := range others {
			known[jsonv.Key(other.Value)] = true
		}
		if i := slices.IndexFunc(items, func(item *contract.Item) bool { return !known[jsonv.Key(item.Value)] }); i >= 0 {
			return items[i]
		}
	}
	return items[0]
}

// traits is what a renamed tool or property tends to keep.
type traits struct {
	name, about string
	parts       []string // a tool's parameters, or a property's types
}

// maxGuesses bounds the comparisons of everything with everything.
const maxGuesses = 100_000

// successors guesses which of the newcomers replaces each thing that is gone.
func successors[T comparable](gone, come []T, describe func(T) traits) map[T]T {
	if len(gone) == 0 || len(come) == 0 {
		return nil
	}
	type profile struct {
		thing              T
		name, about, parts map[string]bool
		keys               [2]string // equal keys settle it
		taken              bool
	}
	many := len(gone)*len(come) > maxGuesses
	profiles := func(things []T) []*profile {
		var list []*profile
		for _, thing := range things {
			t := describe(thing)
			p := &profile{thing: thing}
			if !many {
				p.name, p.about, p.parts = set(text.Words(t.name)), set(text.Words(t.about)), set(t.parts)
			}
			if p.keys[0] = strings.Join(text.Words(t.name), ""); t.about != "" {
				p.keys[1] = t.about + "\x00" + strings.Join(t.parts, "\x00")
			}
			list = append(list, p)
		}
		return list
	}
	old, new := profiles(gone), profiles(come)
	heirs := map[T]T{}
	link := func(a, b *profile) {
		if !a.taken && !b.taken {
			heirs[a.thing], a.taken, b.taken = b.thing, true, true
		}
	}
	for k := range 2 {
		byKey := map[string][]*profile{}
		for _, b := range new {
			if !b.taken && b.keys[k] != "" {
				byKey[b.keys[k]] = append(byKey[b.keys[k]], b)
			}
		}
		for _, a := range old {
			// Among several with one description, the names decide below, if there is time.
			if same := byKey[a.keys[k]]; !a.taken && len(same) > 0 && (k == 0 || many) {
				link(a, same[0])
				byKey[a.keys[k]] = same[1:]
			}
		}
	}
	if many {
		return heirs
	}
	type guess struct {
		a, b  *profile
		score float64
	}
	var guesses []guess
	for _, a := range old {
		for _, b := range new {
			if score := 0.45*overlap(a.about, b.about, 0.3) + 0.35*overlap(a.name, b.name, 0) + 0.2*overlap(a.parts, b.parts, 0.7); score >= 0.44 {
				guesses = append(guesses, guess{a, b, score})
			}
		}
	}
	slices.SortStableFunc(guesses, func(x, y guess) int { return cmp.Compare(y.score, x.score) })
	for _, g := range guesses {
		link(g.a, g.b)
	}
	return heirs
}

func set(items []string) map[string]bool {
	s := make(map[string]bool, len(items))
	for _, item := range items {
		s[item] = true
	}
	return s
}

// overlap is the share of items that two sets have in common, or ifEmpty if neither has any.
func overlap(a, b map[string]bool, ifEmpty float64) float64 {
	if len(a)+len(b) == 0 {
		return ifEmpty
	}
	if len(b) < len(a) {
		a, b = b, a
	}
	common := 0
	for item := range a {
		if b[item] {
			common++
		}
	}
	return float64(common) / float64(len(a)+len(b)-common)
}
