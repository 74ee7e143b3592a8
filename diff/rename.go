package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// traits is what a renamed tool or property tends to keep.
type traits struct {
	name, description string
	parts             []string // a tool's parameters, or a property's types
}

// maxGuesses bounds the comparisons of everything with everything.
const maxGuesses = 100_000

// A guess scores up to 1, by how much two things share of each trait.
const (
	nameWeight        = 0.35
	descriptionWeight = 0.45
	partsWeight       = 0.2
	// What two things are taken to share of a trait that neither has.
	noDescriptionShare = 0.3
	noPartsShare       = 0.7
	// likely is the score from which a guess is worth stating.
	likely = 0.44
	// plausible is the score from which a tool that takes the old calls comes before a likely one that does not.
	plausible = 0.25
	// margin is how much better than the next a guess must be.
	margin = 0.02
)

// maxProofs bounds the candidates that are tried for taking one tool's calls.
const maxProofs = 4

// A matcher guesses which of some added things replaces each thing that is gone.
type matcher[T comparable] struct {
	describe      func(T) traits
	known         renameSet             // may be nil
	takesOldCalls func(old, new T) bool // may be nil
}

// A successor is the new form of a thing.
type successor[T any] struct {
	to   T
	sure bool // as of a Change
}

func (m matcher[T]) successors(gone, added []T) map[T]successor[T] {
	if len(gone) == 0 || len(added) == 0 {
		return nil
	}
	old := m.candidates(gone)
	new := m.candidates(added)
	matchEqual(old, new, traits.foldedName)
	m.known.match(old, new)
	if len(old)*len(new) <= maxGuesses {
		matchBest(likelyGuesses(old, new, func(a, b *candidate) bool {
			return m.takesOldCalls != nil && m.takesOldCalls(gone[a.index], added[b.index])
		}))
	} else {
		matchEqual(old, new, traits.content)
	}
	renames := map[T]successor[T]{}
	for _, c := range old {
		if c.match != nil {
			sure := c.foldedName() == c.match.foldedName() || c.content() != "" && c.content() == c.match.content()
			renames[gone[c.index]] = successor[T]{added[c.match.index], sure}
		}
	}
	return renames
}

func (m matcher[T]) candidates(things []T) []*candidate {
	list := make([]*candidate, len(things))
	for i, thing := range things {
		list[i] = &candidate{traits: m.describe(thing), index: i}
	}
	return list
}

// A renameSet holds, for each old name of a property, the new ones that it has somewhere.
type renameSet map[string]map[string]bool

func sureRenames(diffs []itemDiff) renameSet {
	set := renameSet{}
	for _, d := range diffs {
		for i := range d.changes {
			c := &d.changes[i]
			// A change of spelling alone is found everywhere without help.
			if old, new := jsonv.At[string](c.Old), jsonv.At[string](c.New); c.sure && text.Fold(old) != text.Fold(new) {
				if set[old] == nil {
					set[old] = map[string]bool{}
				}
				set[old][new] = true
			}
		}
	}
	return set
}

// mayExplain reports whether a property has lost one of the old names, and has not been given a known new one.
func (set renameSet) mayExplain(c Change) bool {
	if c.Kind != PropertyRemoved && c.Kind != PropertyRenamed {
		return false
	}
	keys := jsonv.Split(c.Path)
	newNames := set[keys[len(keys)-1]]
	return newNames != nil && !c.sure && !newNames[jsonv.At[string](c.New)]
}

// match matches the free candidates that have both names of a rename.
func (set renameSet) match(old, new []*candidate) {
	var guesses []guess
	for _, a := range old {
		if set[a.name] == nil {
			continue
		}
		for _, b := range new {
			if set[a.name][b.name] {
				guesses = append(guesses, guess{a, b, 1})
			}
		}
	}
	matchBest(guesses)
}

// repeatsRename reports whether a text changed only by the new name, or is a title made from it.
func repeatsRename(c Change, oldName, newName string) bool {
	old, wasText := c.Old.(string)
	new, isText := c.New.(string)
	if c.Kind != FieldChanged || !wasText || !isText {
		return false
	}
	return strings.ReplaceAll(old, oldName, newName) == new || c.Keyword == "title" && text.Fold(new) == text.Fold(newName)
}

// foldedName is the same for page_size and pageSize.
func (t traits) foldedName() string { return text.Fold(t.name) }

// content is the same for things that differ in name alone. It is "" without a description.
func (t traits) content() string {
	if t.description == "" {
		return ""
	}
	return t.description + "\x00" + strings.Join(t.parts, "\x00")
}

// A candidate is a thing that only one side has.
type candidate struct {
	traits
	index int        // in its side's list
	match *candidate // on the other side
	// ambiguous means that two on the other side fit it about as well, so that it gets no match.
	ambiguous bool
}

func (c *candidate) isFree() bool { return c.match == nil && !c.ambiguous }

// matchEqual matches the free candidates that alone have some key on each side. An empty key matches none.
func matchEqual(old, new []*candidate, keyOf func(traits) string) {
	byKey := func(candidates []*candidate) map[string][]*candidate {
		free := map[string][]*candidate{}
		for _, c := range candidates {
			if key := keyOf(c.traits); key != "" && c.isFree() {
				free[key] = append(free[key], c)
			}
		}
		return free
	}
	after := byKey(new)
	for key, before := range byKey(old) {
		if len(before) == 1 && len(after[key]) == 1 {
			guess{old: before[0], new: after[key][0]}.take()
		}
	}
}

// A guess is that one candidate became another.
type guess struct {
	old, new *candidate
	score    float64
}

func (g guess) isOpen() bool { return g.old.isFree() && g.new.isFree() }

func (g guess) take() {
	g.old.match = g.new
	g.new.match = g.old
}

func bestFirst(x, y guess) int { return cmp.Compare(y.score, x.score) }

// matchBest takes the best guesses first. Where two for one candidate are close, it takes neither.
func matchBest(guesses []guess) {
	slices.SortStableFunc(guesses, bestFirst)
	about := map[*candidate][]guess{}
	for _, g := range guesses {
		about[g.old] = append(about[g.old], g)
		about[g.new] = append(about[g.new], g)
	}
	for _, g := range guesses {
		if !g.isOpen() {
			continue
		}
		isClose := func(other guess) bool { return other != g && other.isOpen() && g.score-other.score < margin }
		oldIsAmbiguous := slices.ContainsFunc(about[g.old], isClose)
		g.new.ambiguous = slices.ContainsFunc(about[g.new], isClose)
		g.old.ambiguous = oldIsAmbiguous
		if g.isOpen() {
			g.take()
		}
	}
}

// likelyGuesses scores every pair of free candidates, and returns those that are worth stating.
func likelyGuesses(old, new []*candidate, takesOldCalls func(old, new *candidate) bool) []guess {
	var all []guess
	newProfiles := freeProfiles(new)
	for _, a := range freeProfiles(old) {
		var guesses []guess
		for _, b := range newProfiles {
			if score := likeness(a, b, likely); score >= likely {
				guesses = append(guesses, guess{a.of, b.of, score + keptWords(a, b)})
			}
		}
		if guesses != nil {
			guesses = withProofs(guesses, a, newProfiles, takesOldCalls)
		}
		all = append(all, guesses...)
	}
	return all
}

// withProofs puts the tools that are proven to take an old one's calls before those that only have similar words.
// A proof says nothing of what a tool does, so it counts only for one that is plausible by its words too.
func withProofs(guesses []guess, old profile, others []profile, takesOldCalls func(old, new *candidate) bool) []guess {
	var worthProof []guess
	for _, b := range others {
		if len(old.parts) == 0 || old.parts.shareIn(b.parts) < 1 || old.action.differsFrom(b.action) {
			continue
		}
		if score := likeness(old, b, plausible); score >= plausible && len(old.name.except(b.name)) < len(old.name) {
			worthProof = append(worthProof, guess{old.of, b.of, score + keptWords(old, b)})
		}
	}
	best := slices.MinFunc(guesses, bestFirst)
	keepsDescription := old.of.description != "" && best.new.description == old.of.description
	if keepsDescription || !slices.ContainsFunc(worthProof, func(g guess) bool { return g.new != best.new }) {
		return guesses
	}
	slices.SortStableFunc(worthProof, bestFirst)
	worthProof = worthProof[:min(len(worthProof), maxProofs)]
	proven := slices.DeleteFunc(worthProof, func(g guess) bool { return !takesOldCalls(g.old, g.new) })
	if len(proven) == 0 || proven[0].new == best.new && len(guesses) == 1 {
		return guesses
	}
	return proven
}

// keptWords favours, among likely guesses, one whose description has all the words of the old one.
func keptWords(old, new profile) float64 {
	const fewestWords = 3
	if len(old.description) < fewestWords || old.description.shareIn(new.description) < 1 {
		return 0
	}
	return descriptionWeight * (1 - overlap(old.description, new.description, 0))
}

// A profile is a candidate's traits, as sets of words.
type profile struct {
	of                       *candidate
	name, description, parts wordSet
	action                   action
}

func freeProfiles(candidates []*candidate) []profile {
	var profiles []profile
	for _, c := range candidates {
		if c.isFree() {
			profiles = append(profiles, profile{
				of:          c,
				name:        setOf(text.Words(c.name)),
				description: setOf(text.Words(c.description)),
				parts:       setOf(c.parts),
				action:      actionOf(c.name),
			})
		}
	}
	return profiles
}

// likeness scores the guess that b is a renamed a. It may be 0 for any that scores less than least.
func likeness(a, b profile, least float64) float64 {
	score := descriptionWeight*overlap(a.description, b.description, noDescriptionShare) +
		partsWeight*overlap(a.parts, b.parts, noPartsShare)
	if score+nameWeight < least {
		return 0 // spares comparing the names, which costs most
	}
	onlyA := a.name.except(b.name)
	onlyB := b.name.except(a.name)
	different := float64(len(onlyA) + len(onlyB))
	common := (float64(len(a.name)+len(b.name)) - different) / 2
	score += nameWeight * (common / max(common+different, 1))
	if score >= least && onlyA != nil && onlyB != nil && swapMatters(a, b, slices.Max(onlyA), slices.Max(onlyB)) {
		return 0
	}
	return score
}

// swapMatters reports whether two names that swap one word for another, as
// get_user and delete_user do, mean different things. They are taken to, unless
// both have descriptions and those do not make the same swap.
func swapMatters(a, b profile, wordOfA, wordOfB string) bool {
	if len(a.description) == 0 || len(b.description) == 0 {
		return true
	}
	return a.description.mentions(wordOfA) && !b.description.mentions(wordOfA) &&
		b.description.mentions(wordOfB) && !a.description.mentions(wordOfB)
}
