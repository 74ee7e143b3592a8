package subset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Where the atoms are known only roughly, up to maxCandidates strings are
// tried, which pass through one state up to candidateRepeats times.
const (
	maxCandidates    = 3000
	candidateRepeats = 48
	candidateLetters = "abzAZ019 .-_@/"
)

// A stringSolver holds the atoms about a string, as languages.
type stringSolver struct {
	stringSearch
	exact []language // of the patterns that are known exactly
	// The other atoms are known roughly. The wide languages have every string
	// that satisfies them, so that "none exists" is sound. The narrow ones have
	// the likeliest strings.
	wide, narrow []language
	// The grammars narrow the wide languages further, for strings of up to
	// grammarsUpTo characters. They are large, so they are tried last.
	grammars     []language
	grammarsUpTo int
	samples      []string // to try before any search
	hints        string   // the inexact patterns, whose characters may matter
	doubt        string   // why a string of all these languages may fail the atoms
}

// solveString solves the atoms. Lengths, enums and regular patterns are exact.
// Formats and other patterns are replaced by a wider set, and candidates are
// then tested against the real thing.
func (h *hypothesis) solveString() outcome {
	s := stringSolver{
		stringSearch: stringSearch{prover: h.prover},
		grammarsUpTo: unbounded,
		doubt:        "the engine that runs patterns reads one of them otherwise than the prover",
	}
	s.least, s.most = h.sizes()
	for _, a := range h.atoms {
		switch a.op {
		case opEnum:
			s.barred = append(s.barred, a.formula)
		case opPattern:
			s.addPattern(a)
		case opFormat:
			if a.wanted() && h.refusesFormat(formats[a.name].within) {
				return outcome{}
			}
			s.addFormat(a)
		}
	}
	if s.least > s.most {
		return outcome{}
	}
	h.spend(s.least / 128)
	for _, guess := range s.guesses() {
		if h.fits(guess) && !slices.ContainsFunc(s.narrow, func(l language) bool { return !l.has(guess) }) {
			return found(guess)
		}
	}
	if len(s.barred) > 0 {
		return s.find(h.fits)
	}
	return h.findOnce(s)
}

// refusesFormat reports whether an atom says that the string lacks one of the formats.
func (h *hypothesis) refusesFormat(names []string) bool {
	return slices.ContainsFunc(h.atoms, func(a term) bool {
		return a.op == opFormat && !a.wanted() && slices.Contains(names, a.name)
	})
}

func (s *stringSolver) addPattern(atom term) {
	l := languageOf(atom.pattern, atom.wanted())
	if atom.pattern.Exact || atom.pattern.Regular != nil {
		s.exact = append(s.exact, l)
		return
	}
	s.narrow = append(s.narrow, l)
	// An inexact pattern's parts match too much, so their complement would be too small.
	if atom.wanted() {
		s.wide = append(s.wide, l)
	}
	s.doubt = "a pattern uses back-references or huge counts, and no string tried tells the two apart"
	s.hints += atom.name
}

func (s *stringSolver) addFormat(atom term) {
	f := formats[atom.name]
	grammar := schema.Grammar(atom.name)
	if s.hints == "" {
		s.doubt = "the format " + atom.name + " is only known approximately, and no string tried tells the two apart"
	}
	if atom.wanted() {
		s.wide = append(s.wide, languageOf(f.outer(), true))
		s.narrow = append(s.narrow, languageOf(f.inner(), true))
		s.samples = append(s.samples, f.sample)
		if f.longest > 0 {
			s.most = min(s.most, f.longest)
		}
	} else {
		s.wide = append(s.wide, languageOf(f.inner(), false))
		s.narrow = append(s.narrow, languageOf(f.outer(), false))
		if f.certain != nil {
			grammar = f.certain()
			s.grammarsUpTo = min(s.grammarsUpTo, f.longest)
		}
	}
	if grammar != nil {
		s.grammars = append(s.grammars, languageOf(grammar, atom.wanted()))
	}
}

// guesses returns readable strings that often make a search needless.
func (s *stringSolver) guesses() []string {
	rest := strings.Repeat("a", max(s.least-1, 0))
	guesses := append(s.samples, "a"+rest)
	if len(s.barred) > 0 {
		guesses = append(guesses, "b"+rest, "c"+rest)
	}
	for _, enum := range s.barred { // for when many different strings are needed
		guesses = append(guesses, "a"+strconv.Itoa(len(enum.values)))
	}
	return guesses
}

// find searches the languages for a string that passes the real test.
func (s *stringSolver) find(fits func(any) bool) outcome {
	// A string from the narrow sets is one on which all validators agree.
	if s.narrow != nil {
		if o := s.first(s.narrow, fits); o.found {
			return o
		}
	}
	if s.grammars == nil {
		return s.anyOf(s.wide, fits)
	}
	if s.first(s.wide, func(any) bool { return true }).empty() {
		return outcome{}
	}
	o := s.anyOf(slices.Concat(s.wide, s.grammars), fits)
	if o.found || s.most <= s.grammarsUpTo {
		return o
	}
	longer := *s
	longer.least = max(s.least, s.grammarsUpTo+1)
	return o.or(longer.anyOf(s.wide, fits))
}

// first tries one string for each state of the languages and the exact ones. It is empty if they have none.
func (s *stringSolver) first(languages []language, fits func(any) bool) (o outcome) {
	s.search(slices.Concat(s.exact, languages), 1, "", func(candidate string) bool {
		o = s.judge(candidate, fits)
		return o.found
	})
	return o
}

// anyOf is first, and tries many more strings before it ends in doubt.
func (s *stringSolver) anyOf(languages []language, fits func(any) bool) outcome {
	o := s.first(languages, fits)
	if o.doubt == "" {
		return o
	}
	tries := 0
	s.search(slices.Concat(s.exact, languages), candidateRepeats, s.hints+candidateLetters, func(candidate string) bool {
		tries++
		o = s.judge(candidate, fits)
		return o.found || tries > maxCandidates
	})
	return o
}

func (s *stringSolver) judge(candidate string, fits func(any) bool) outcome {
	if fits(candidate) {
		return found(candidate)
	}
	return unknown(s.doubt)
}

// A searchResult is the outcome of a search for a string, and the steps that it took.
type searchResult struct {
	outcome
	steps int
}

// searches holds a func() searchResult for each set of atoms. It is kept for the
// life of the process: a list changes one pattern in many tools.
var (
	searches     sync.Map
	searchesSize atomic.Int64 // about how many bytes have been offered to it
)

const maxSearchesSize = 8 << 20

// findOnce is s.find for atoms that are only patterns, formats and lengths. Each
// search has a prover of its own, and every prover that asks pays its steps, so
// that no verdict depends on what was compared before.
func (h *hypothesis) findOnce(s stringSolver) outcome {
	var atoms strings.Builder
	for _, a := range h.atoms {
		fmt.Fprintf(&atoms, "%d %t %d %d:%s", a.op, a.wanted(), a.n, len(a.name), a.name)
	}
	key := atoms.String()
	h.spend(1 + len(key)/256)
	search, known := searches.Load(key)
	if !known {
		alone := &hypothesis{kind: kString, atoms: slices.Clone(h.atoms)}
		search = sync.OnceValue(func() searchResult { return alone.findAlone(s) })
		if searchesSize.Add(int64(200+len(key)+min(s.least, baseSteps))) < maxSearchesSize {
			search, _ = searches.LoadOrStore(key, search)
		}
	}
	result := search.(func() searchResult)()
	if !h.searched[key] {
		h.searched[key] = true
		h.spend(result.steps)
	}
	return result.outcome
}

// findAlone gives h a new prover, and runs the search on it.
func (h *hypothesis) findAlone(s stringSolver) searchResult {
	h.prover = newProver(Policy{}, 0)
	s.prover = h.prover
	h.reserve = h.budget()
	o := h.budgeted(func() outcome { return s.find(h.fits) })
	return searchResult{o, h.budget() - h.reserve}
}
