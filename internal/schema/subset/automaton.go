package subset

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// A language is a set of strings that automata recognise, or, if not wanted, all other strings.
type language struct {
	parts []part
	want  bool
}

// A part is an expression that must match, or must not. It has one of the first two fields.
type part struct {
	plain   *regexp.Regexp
	regular *ecma.Regular
	want    bool
}

// languageOf returns the strings that a pattern matches, or all others. For a
// pattern that is neither Exact nor Regular, it takes more strings to match.
func languageOf(pattern *ecma.Pattern, want bool) language {
	l := language{want: want}
	if pattern.Regular != nil {
		l.parts = []part{{regular: pattern.Regular, want: true}}
		return l
	}
	for _, p := range pattern.Parts {
		l.parts = append(l.parts, part{plain: p.Regexp, want: p.Want})
	}
	return l
}

// has reports whether s is in a language whose parts are all plain.
func (l language) has(s string) bool {
	failsAPart := slices.ContainsFunc(l.parts, func(p part) bool { return p.plain.MatchString(s) != p.want })
	return l.want != failsAPart
}

func (p *prover) automatonOfPart(of part) *automaton {
	if of.regular != nil {
		return p.automatonAround(of.regular)
	}
	return p.automatonOf(of.plain)
}

// A stringSearch looks for strings of an allowed length that are in none of the barred enums.
type stringSearch struct {
	*prover
	least, most int // lengths
	barred      []*formula
}

// search offers strings of all the languages to accept, shortest first, until it
// says yes. If it offers none, there are none. It passes through each state up
// to repeats times, and tells the hinted characters apart.
func (s stringSearch) search(languages []language, repeats int, hinted string, accept func(string) bool) {
	product := s.productOf(languages, hinted)
	start := product.state(slices.Repeat([]int{initial}, len(product.automata)), "", true)
	if start == nil {
		return
	}
	layer := []*spelling{{at: start}}
	for length := 0; len(layer) > 0; length++ {
		for _, text := range layer {
			if length >= s.least && text.at.accepts && accept(text.String()) {
				return
			}
		}
		counted := min(length+1, s.least) // from the least on, lengths are alike
		var next []*spelling
		for _, text := range layer {
			for i, to := range product.successors(text.at) {
				if to != nil && length < s.most && to.visits[counted] < repeats {
					s.spend(1)
					to.visits[counted]++
					next = append(next, &spelling{before: text, letter: product.letters[i], at: to})
				}
			}
		}
		layer = next
	}
}

// A spelling is a string so far, as its last letter and the spelling before it.
type spelling struct {
	before *spelling
	letter rune
	at     *productState
}

func (s *spelling) String() string {
	var letters []rune
	for ; s.before != nil; s = s.before {
		letters = append(letters, s.letter)
	}
	slices.Reverse(letters)
	return string(letters)
}

// A product runs the automata of several languages side by side.
type product struct {
	*prover
	languages []language
	automata  []*automaton // one for each part of each language
	letters   []rune       // one for each class of characters
	// barred holds every start of a barred string, and is true for a whole one.
	barred map[string]bool
	states map[string]*productState
}

// A productState is a state of all the automata at once.
type productState struct {
	states       []int
	startsBarred bool   // the string so far is the start of a barred one
	prefix       string // that string, while it is
	accepts      bool
	next         []*productState // by letter; nil where no string can go on
	visits       map[int]int     // by length
}

func (s stringSearch) productOf(languages []language, hinted string) *product {
	p := &product{prover: s.prover, languages: languages, barred: map[string]bool{}, states: map[string]*productState{}}
	apart := map[rune]bool{}
	for _, r := range hinted {
		apart[r] = true
	}
	for _, enum := range s.barred {
		for _, v := range enum.values {
			if text, ok := v.(string); ok {
				p.bar(text, apart)
			}
		}
	}
	for _, l := range languages {
		for _, part := range l.parts {
			p.automata = append(p.automata, s.automatonOfPart(part))
		}
	}
	p.letters = s.alphabet(p.automata, apart)
	return p
}

// bar keeps a string from being accepted, and adds its characters to those to tell apart.
func (p *product) bar(text string, apart map[rune]bool) {
	p.spend(1 + len(text)/2)
	for i, r := range text {
		apart[r] = true
		if _, known := p.barred[text[:i]]; !known {
			p.barred[text[:i]] = false
		}
	}
	p.barred[text] = true
}

// state returns the one productState for the automata's states, or nil if no string can go on from there.
func (p *product) state(states []int, prefix string, mayStartBarred bool) *productState {
	isBarred, startsBarred := p.barred[prefix]
	if !mayStartBarred || !startsBarred {
		prefix = ""
		isBarred = false
		startsBarred = false
	}
	key := []byte{bit(startsBarred)}
	for _, s := range states {
		key = binary.AppendUvarint(key, uint64(s))
	}
	key = append(key, prefix...)
	at, known := p.states[string(key)]
	if known {
		return at
	}
	if p.viable(states) {
		at = &productState{states: states, prefix: prefix, startsBarred: startsBarred, visits: map[int]int{}}
		at.accepts = !isBarred && p.viable(p.advance(states, end))
	}
	p.states[string(key)] = at
	return at
}

// successors returns the state after each letter.
func (p *product) successors(from *productState) []*productState {
	for _, r := range p.letters[len(from.next):] {
		p.spend(2)
		to := p.state(p.advance(from.states, r), from.prefix+string(r), from.startsBarred)
		from.next = append(from.next, to)
	}
	p.spend(1 + len(p.letters)/8)
	return from.next
}

func (p *product) advance(states []int, r rune) []int {
	p.spend(len(p.automata))
	next := make([]int, len(states))
	for i, a := range p.automata {
		next[i] = p.move(a, states[i], r)
	}
	return next
}

// viable reports whether the states, one per part, leave every language satisfiable.
func (p *product) viable(states []int) bool {
	for _, l := range p.languages {
		surelyIn := true
		surelyOut := false
		for i, part := range l.parts {
			settled := states[i] < initial
			agrees := (states[i] == matched) == part.want
			surelyIn = surelyIn && settled && agrees
			surelyOut = surelyOut || settled && !agrees
		}
		if l.want && surelyOut || !l.want && surelyIn {
			return false
		}
		states = states[len(l.parts):]
	}
	return true
}

// readable lists the characters that witnesses prefer, best first.
const readable = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ" +
	"-_.:/@ +=,;!#$%&*?()[]{}<>|~^'`\"\\é"

// alphabet returns one character for each class that the automata cannot tell
// apart, readable ones first. Each of apart is a class of its own.
func (p *prover) alphabet(automata []*automaton, apart map[rune]bool) []rune {
	tests := p.characterTests(automata)
	edges := classEdges(tests, apart)
	printable, _ := slices.BinarySearch(edges, ' ')
	var letters []rune
	classes := map[string]bool{}
	for _, r := range slices.Concat([]rune(readable), edges[printable:], edges[:printable]) {
		if !utf8.ValidRune(r) {
			continue
		}
		p.spend(1 + len(tests)/8)
		class := make([]byte, 0, len(tests)+5)
		for _, inst := range tests {
			class = append(class, bit(inst.MatchRune(r)))
		}
		class = append(class, bit(syntax.IsWordChar(r)))
		if apart[r] {
			class = append(class, string(r)...)
		}
		if !classes[string(class)] {
			classes[string(class)] = true
			letters = append(letters, r)
		}
	}
	return letters
}

// characterTests returns the different instructions that test a character.
func (p *prover) characterTests(automata []*automaton) []*syntax.Inst {
	var progs []*syntax.Prog
	for _, a := range automata {
		progs = append(progs, a.progs...)
	}
	var tests []*syntax.Inst
	seen := map[string]bool{}
	for _, prog := range progs {
		p.spend(len(prog.Inst))
		for i := range prog.Inst {
			inst := &prog.Inst[i]
			key := string(append(slices.Clip(inst.Rune), rune(inst.Arg)))
			// All surrogates become one character in a key, so such a key proves nothing.
			repeated := seen[key] && !strings.ContainsRune(key, unicode.ReplacementChar)
			if len(inst.Rune) > 0 && !repeated {
				seen[key] = true
				tests = append(tests, inst)
			}
		}
	}
	return tests
}

// classEdges returns, sorted, the characters at which a class may start: where
// some range starts or has just ended.
func classEdges(tests []*syntax.Inst, apart map[rune]bool) []rune {
	const afterSurrogates = 0xE000
	edges := []rune{0, afterSurrogates, '9' + 1, 'Z' + 1, '_' + 1, 'z' + 1}
	for r := range apart {
		edges = append(edges, r, r+1)
	}
	for _, inst := range tests {
		if len(inst.Rune) > 1 { // pairs of a first and a last character
			for i := 0; i < len(inst.Rune); i += 2 {
				edges = append(edges, inst.Rune[i], inst.Rune[i+1]+1)
			}
			continue
		}
		only := inst.Rune[0]
		edges = append(edges, only, only+1)
		for r := unicode.SimpleFold(only); r != only; r = unicode.SimpleFold(r) {
			edges = append(edges, r, r+1)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

// An automaton is one expression, made deterministic as far as it is explored.
type automaton struct {
	progs    []*syntax.Prog // those of its lookarounds, then its own
	looks    *lookarounds   // nil if it has none
	anchored bool
	words    bool // it looks at word boundaries
	states   []state
	known    map[string]int // indexes states
}

type state struct {
	pcs      []uint32 // the instructions that wait for a character
	previous rune     // stands for the last character: a letter, a space, or end at the start
	outlook           // in place of pcs, if the automaton has lookarounds
	moves    map[rune]int
}

// The first states of every automaton. The first two are never left.
const (
	matched = iota
	failed
	initial
)

// end stands for the edge of the text.
const end rune = -1

func (p *prover) automatonOf(re *regexp.Regexp) *automaton {
	if p.automata[re] == nil {
		p.automata[re] = p.newAutomaton(re)
	}
	return p.automata[re]
}

// newAutomaton returns the automaton of the last expression. The others are its lookarounds.
func (p *prover) newAutomaton(expressions ...*regexp.Regexp) *automaton {
	a := &automaton{known: map[string]int{}}
	for _, re := range expressions {
		parsed, _ := syntax.Parse(re.String(), syntax.Perl) // regexp has accepted it
		prog, _ := syntax.Compile(parsed.Simplify())
		p.spend(len(prog.Inst))
		a.progs = append(a.progs, prog)
		a.words = a.words || strings.Contains(re.String(), `\b`) || strings.Contains(re.String(), `\B`)
	}
	a.anchored = a.main().StartCond()&syntax.EmptyBeginText != 0
	a.states = []state{matched: {}, failed: {}, initial: {previous: end, moves: map[rune]int{}}}
	return a
}

func (a *automaton) main() *syntax.Prog { return a.progs[len(a.progs)-1] }

// standIn returns the character that a state remembers in place of r.
func (a *automaton) standIn(r rune) rune {
	if a.words && syntax.IsWordChar(r) {
		return 'a'
	}
	return ' '
}

// move returns the state after r. After end, that is matched or failed.
func (p *prover) move(a *automaton, from int, r rune) int {
	if from < initial {
		return from
	}
	moves := a.states[from].moves
	to, known := moves[r]
	if !known {
		to = p.explore(a, a.states[from], r)
		moves[r] = to
	}
	return to
}

// explore works out the state that follows s after r.
func (p *prover) explore(a *automaton, s state, r rune) int {
	if a.looks != nil {
		return a.exploreAround(s, r)
	}
	prog := a.main()
	context := syntax.EmptyOpContext(s.previous, r)
	next := state{previous: a.standIn(r)}
	seen := map[uint32]bool{}
	for todo := append(slices.Clone(s.pcs), uint32(prog.Start)); len(todo) > 0; {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		p.spend(1)
		inst := &prog.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
			if inst.Op != syntax.InstEmptyWidth || syntax.EmptyOp(inst.Arg)&^context == 0 {
				todo = append(todo, inst.Out)
			}
		default:
			if r != end && inst.MatchRune(r) {
				next.pcs = append(next.pcs, inst.Out)
			}
		}
	}
	if r == end || a.anchored && next.pcs == nil {
		return failed
	}
	return a.intern(next)
}

// intern returns the number of a state, which it adds if it is new.
func (a *automaton) intern(s state) int {
	slices.Sort(s.pcs)
	s.pcs = slices.Compact(s.pcs)
	key := []byte{byte(s.previous)}
	for _, pc := range s.pcs {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	key = s.appendTo(key)
	number, known := a.known[string(key)]
	if !known {
		number = len(a.states)
		s.moves = map[rune]int{}
		a.states = append(a.states, s)
		a.known[string(key)] = number
	}
	return number
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}
