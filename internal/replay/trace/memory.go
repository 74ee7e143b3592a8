package trace

import "hash/maphash"

// A memory remembers the keys of calls that have been handed over, so that a
// call is known again in another file. It never takes more than 32 MiB: when one
// generation of keys is full, the one before it is forgotten.
type memory struct {
	seed         maphash.Seed
	young, older table
	count        int // of the keys in young
}

// A table is a hash table with linear probing, which unlike a map has a known
// size. Each word is a key with its marks in the low bits, or 0 if it is free.
type table []uint64

// The marks of a call are the vantages from which it was seen, and this one.
const (
	hadArguments = 1 << 4
	markBits     = 1<<5 - 1
)

const (
	// generation is the size of a full table. At four keys a call, and three
	// quarters full, it holds nearly 400,000 calls.
	generation = 1 << 21
	// firstTable is the size to start with, so that a small trace never pays for the full tables.
	firstTable = 1 << 15
	growth     = 4
	// scramble spreads the bits of a number over a word: it is 2^64 over the golden ratio.
	scramble = 0x9E3779B97F4A7C15
)

// A keyKind says what a key is made from, and keeps the keys of different kinds apart.
type keyKind uint64

const (
	bySpan keyKind = iota + 1
	byParentSpan
	bySessionRequest
	byModelID
	byRequest
	byTrace
	byWholeSpan
	byChatID
)

// key hashes the parts, and leaves the bits of the marks clear.
func (m *memory) key(kind keyKind, parts ...string) uint64 {
	if m.young == nil {
		m.seed = maphash.MakeSeed()
		m.young = make(table, firstTable)
	}
	key := uint64(kind)
	for _, part := range parts {
		key = (key ^ key>>32 ^ maphash.String(m.seed, part)) * scramble
	}
	return key &^ markBits
}

// slot returns the word that has key, or else the free one where it would go.
func (t table) slot(key uint64) *uint64 {
	for i := key >> 32; ; i++ {
		word := &t[i&uint64(len(t)-1)]
		if *word == 0 || *word&^markBits == key {
			return word
		}
	}
}

// marks returns the marks of key, or 0 if it is not known.
func (m *memory) marks(key uint64) uint64 {
	word := *m.young.slot(key)
	if word == 0 && m.older != nil {
		word = *m.older.slot(key)
	}
	return word & markBits
}

// mark adds to the marks of key.
func (m *memory) mark(key, marks uint64) {
	word := m.young.slot(key)
	if *word == 0 {
		m.count++
	}
	*word |= key | marks
	if m.count < len(m.young)/4*3 {
		return
	}
	switch {
	case len(m.young) < generation:
		m.young = m.young.grown()
	case m.older == nil:
		m.young, m.older = newTable(generation), m.young
		m.count = 0
	default:
		m.young, m.older = m.older, m.young
		clear(m.young)
		m.count = 0
	}
}

func newTable(size int) table {
	t := make(table, size)
	clear(t) // a page that is read before it is written takes two faults
	return t
}

// grown returns a larger table with the same words.
func (t table) grown() table {
	larger := newTable(min(growth*len(t), generation))
	for _, word := range t {
		if word != 0 {
			*larger.slot(word &^ markBits) = word
		}
	}
	return larger
}

// seenBefore remembers key, and reports whether it was known already.
func (m *memory) seenBefore(key uint64) bool {
	known := m.marks(key) != 0
	m.mark(key, hadArguments) // any mark would do
	return known
}

// recall remembers h, and returns the marks of the same call if it was handed
// over before, else 0.
func (m *memory) recall(h *heldCall) uint64 {
	var known uint64
	own := uint64(h.vantages)
	for _, l := range h.links {
		if l.tentative {
			continue
		}
		if marks := m.marks(l.sought); marks != 0 && marks&own == 0 {
			known |= marks
			m.mark(l.sought, own) // a second span from this vantage is another call
		}
	}
	if h.Span != "" && m.seenBefore(m.wholeSpanKey(h.Call)) {
		return hadArguments // the very same span, as when files overlap, has nothing to add
	}
	own |= known
	if h.Arguments != "" {
		own |= hadArguments
	}
	for _, l := range h.links {
		if !l.tentative {
			m.mark(l.filed, own)
		}
	}
	return known
}

func (m *memory) wholeSpanKey(c *Call) uint64 {
	start := uint64(c.Start) * scramble &^ markBits
	return m.key(byWholeSpan, c.Trace, c.Span, c.Tool, c.Arguments) ^ start
}
