package subset

import (
	"encoding/binary"
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// kinds is a set of JSON types. Witnesses prefer the earlier ones.
type kinds uint8

const (
	kString kinds = 1 << iota
	kNumber
	kBoolean
	kObject
	kArray
	kNull
	kAll kinds = 1<<iota - 1
)

var kindNames = map[string]kinds{
	"string":  kString,
	"number":  kNumber,
	"integer": kNumber,
	"boolean": kBoolean,
	"object":  kObject,
	"array":   kArray,
	"null":    kNull,
}

func kindOf(v any) kinds {
	switch v.(type) {
	case string:
		return kString
	case json.Number:
		return kNumber
	case bool:
		return kBoolean
	case map[string]any:
		return kObject
	case []any:
		return kArray
	}
	return kNull
}

// An op says what a formula states. The comments name the formula's fields.
type op uint8

const (
	opAll  op = iota // every kid holds
	opAny            // some kid holds
	opTwo            // at least two kids hold
	opLazy           // the body holds; it is made on demand, which allows cycles
	opKind           // the value's type is in on
	opEnum           // the value is among values
	opMeta           // the value is a schema of the dialect at name

	// The rest are about values of the type on, and hold for all others.
	opAbove    // at least number; above it if n is 1
	opMultiple // a multiple of number
	opSize     // at least n characters, items or members
	opPattern  // matches pattern
	opFormat   // has the format name
	opRequired // has the member name
	opMember   // the member name, if present, fits kids[0]
	opEach     // each member whose name fits kids[0] has a value that fits kids[1]
	opItem     // the item at index from, if present, fits kids[0]
	opCount    // at least n items, counting from index from, fit kids[0]
	opUnique   // no two items are equal
)

// A formula is a statement about a JSON value. Equal formulas are one pointer,
// so what two schemas share cancels without being understood.
type formula struct {
	op       op
	on       kinds
	opposite bool // values of the type on must fail the test instead
	// may and must are the types for which it can hold, and for which it always does. They follow from the rest.
	may, must kinds

	n, from int
	name    string
	number  *big.Rat
	pattern *ecma.Pattern
	values  []any
	kids    []term // its operands

	// The rest follows from the above, or is cached.
	id      int
	set     map[string]bool // of an enum of several values: their keys, which name joins
	body    func() term     // of a lazy formula
	index   *index          // of a union
	lastHit int             // of a union: the kid that a value last satisfied
}

// A term is a formula or its negation.
type term struct {
	*formula
	negated bool
}

func (t term) not() term { return term{t.formula, !t.negated} }

// notIf negates t if the condition holds.
func (t term) notIf(condition bool) term { return term{t.formula, t.negated != condition} }

// possible returns the types of the values that might satisfy t.
func (t term) possible() kinds {
	if t.negated {
		return kAll &^ t.must
	}
	return t.may
}

// certain returns the types whose values all satisfy t.
func (t term) certain() kinds { return kAll &^ t.not().possible() }

// wanted reports whether t asks a value of its type to pass its test or to fail it.
func (t term) wanted() bool { return t.negated == t.opposite }

// key is a number that only t has.
func (t term) key() int {
	if t.negated {
		return 2*t.id + 1
	}
	return 2 * t.id
}

// intern returns the one formula that says what f does.
func (p *prover) intern(f formula) term {
	b := append(p.scratch[:0], byte(f.op), byte(f.on))
	if f.opposite {
		b[0] |= 0x80
	}
	for _, n := range []int{f.n, f.from, len(f.kids)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	keys := p.scratchKeys[:0]
	for _, kid := range f.kids {
		keys = append(keys, kid.key())
	}
	if f.op <= opTwo { // the order of these kids means nothing
		slices.Sort(keys)
	}
	for _, k := range keys {
		b = binary.AppendUvarint(b, uint64(k))
	}
	p.scratch = append(b, f.name...)
	p.scratchKeys = keys
	known := p.formulas[string(p.scratch)]
	if known == nil {
		known = new(formula)
		*known = f
		known.id = len(p.formulas)
		if f.op >= opAbove {
			known.may = kAll
			known.must = kAll &^ f.on
		}
		p.formulas[string(p.scratch)] = known
	}
	return term{formula: known}
}

// is says that the value has one of the types.
func (p *prover) is(k kinds) term {
	if k == 0 {
		return p.yes.not()
	}
	return p.intern(formula{op: opKind, on: k, may: k, must: k})
}

// all says that every kid holds.
func (p *prover) all(kids ...term) term {
	f := formula{op: opAll, may: kAll, must: kAll, kids: distinct(kids, p.yes)}
	for _, kid := range f.kids {
		f.may &= kid.possible()
		f.must &= kid.certain()
	}
	return p.simplest(f)
}

// some says that a kid holds. It merges the enums among them, so a union of
// constants costs what an enum does.
func (p *prover) some(kids ...term) term {
	f := formula{op: opAny}
	var enums []term
	var values []any
	for _, kid := range distinct(kids, p.yes.not()) {
		if kid.op == opEnum && !kid.negated {
			enums = append(enums, kid)
			values = append(values, kid.values...)
		} else {
			f.kids = append(f.kids, kid)
		}
		f.may |= kid.possible()
		f.must |= kid.certain()
	}
	if len(enums) > 1 {
		enums = []term{p.enum(values)}
	}
	f.kids = append(enums, f.kids...)
	return p.simplest(f)
}

// simplest returns f, or a simpler term that says the same.
func (p *prover) simplest(f formula) term {
	switch {
	case f.may == f.must:
		return p.is(f.may)
	case len(f.kids) == 1:
		return f.kids[0]
	}
	return p.intern(f)
}

// distinct returns the kids without repeats, and without the neutral term.
func distinct(kids []term, neutral term) []term {
	out := make([]term, 0, len(kids))
	var seen map[term]bool
	if len(kids) > 32 {
		seen = make(map[term]bool, len(kids))
	}
	for _, kid := range kids {
		if kid == neutral || seen[kid] || seen == nil && slices.Contains(out, kid) {
			continue
		}
		out = append(out, kid)
		if seen != nil {
			seen[kid] = true
		}
	}
	return out
}

// atLeastTwo says that two kids hold, or more.
func (p *prover) atLeastTwo(kids []term) term {
	f := formula{op: opTwo, kids: kids}
	var once kinds
	counts := map[string]int{}
	var repeated []any
	constants := true
	for _, kid := range kids {
		f.may |= once & kid.possible()
		once |= kid.possible()
		constants = constants && kid.op == opEnum && !kid.negated
		if constants {
			for _, v := range kid.values {
				counts[jsonv.Key(v)]++
				if counts[jsonv.Key(v)] == 2 {
					repeated = append(repeated, v)
				}
			}
		}
	}
	if constants {
		return p.enum(repeated)
	}
	return p.simplest(f)
}

// enum says that the value is one of these.
func (p *prover) enum(values []any) term {
	if len(values) == 1 { // as each tag of a union is; a set would take more memory than the formula
		return p.simplest(formula{op: opEnum, name: jsonv.Key(values[0]), values: []any{values[0]}, may: kindOf(values[0])})
	}
	f := formula{op: opEnum, set: make(map[string]bool, len(values))}
	for _, v := range values {
		if key := jsonv.Key(v); !f.set[key] {
			f.set[key] = true
			f.values = append(f.values, v)
			f.may |= kindOf(v)
		}
	}
	f.name = strings.Join(jsonv.Keys(f.set), ",")
	return p.simplest(f)
}

// lists reports whether an enum has the value with a key.
func (f *formula) lists(key string) bool { return key == f.name || f.set[key] }

// names says that the value is one of the strings.
func (p *prover) names(names []string) term {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = name
	}
	return p.enum(values)
}

// lazy returns the formula with the given key, whose body is made at most once.
func (p *prover) lazy(key string, body func() term) term {
	var made term
	return p.intern(formula{op: opLazy, name: key, may: kAll, body: func() term {
		if made.formula == nil {
			made = body()
		}
		return made
	}})
}

// Atoms are the formulas about values of one type. They hold for all other values.

// atLeast bounds the size of a string, an array or an object.
func (p *prover) atLeast(on kinds, n int) term {
	if n <= 0 {
		return p.yes
	}
	return p.intern(formula{op: opSize, on: on, n: n})
}

// atMost takes a negative n as no limit.
func (p *prover) atMost(on kinds, n int) term {
	if n < 0 {
		return p.yes
	}
	return p.intern(formula{op: opSize, on: on, n: n + 1, opposite: true})
}

// Whether a bound leaves its limit out.
const (
	inclusive = false
	exclusive = true
)

// minimum takes a nil limit as none.
func (p *prover) minimum(limit *big.Rat, open bool) term {
	if limit == nil {
		return p.yes
	}
	return p.intern(formula{op: opAbove, on: kNumber, number: limit, name: limit.RatString(), n: int(bit(open))})
}

// maximum takes a nil limit as none. To be at most a limit is not to be above it.
func (p *prover) maximum(limit *big.Rat, open bool) term {
	if limit == nil {
		return p.yes
	}
	f := formula{op: opAbove, on: kNumber, number: limit, name: limit.RatString(), n: int(bit(!open)), opposite: true}
	return p.intern(f)
}

func (p *prover) multiple(step *big.Rat) term {
	return p.intern(formula{op: opMultiple, on: kNumber, number: step, name: step.RatString()})
}

func (p *prover) matching(pattern *ecma.Pattern) term {
	return p.intern(formula{op: opPattern, on: kString, pattern: pattern, name: pattern.Source})
}

func (p *prover) required(name string) term {
	return p.intern(formula{op: opRequired, on: kObject, name: name})
}

// has says, unlike required, that the value is an object too.
func (p *prover) has(name string) term { return p.all(p.is(kObject), p.required(name)) }

// hasFitting says that the value is an object with a member that fits.
func (p *prover) hasFitting(name string, fits term) term {
	return p.all(p.has(name), p.member(name, fits))
}

// member says that a member fits, if it is present.
func (p *prover) member(name string, fits term) term {
	if fits == p.yes {
		return p.yes
	}
	return p.intern(formula{op: opMember, on: kObject, name: name, kids: []term{fits}})
}

// each says that every member whose name satisfies named has a value that fits.
func (p *prover) each(named, fits term) term {
	if fits == p.yes || named.possible()&kString == 0 {
		return p.yes
	}
	return p.intern(formula{op: opEach, on: kObject, kids: []term{named, fits}})
}

// someMember says that the value is an object in which such a member has a value that fits.
func (p *prover) someMember(named, fits term) term { return p.each(named, fits.not()).not() }

// onlyNames says that the name of every member satisfies named.
func (p *prover) onlyNames(named term) term { return p.each(named.not(), p.yes.not()) }

// item says that the item at index i fits, if it is present.
func (p *prover) item(i int, fits term) term {
	if fits == p.yes {
		return p.yes
	}
	return p.intern(formula{op: opItem, on: kArray, from: i, kids: []term{fits}})
}

// count says that at least n items from an index on fit, or with fewer set, that fewer do.
func (p *prover) count(from, n int, fits term, fewer bool) term {
	return p.intern(formula{op: opCount, on: kArray, from: from, n: n, kids: []term{fits}, opposite: fewer})
}

// tail says that every item from an index on fits.
func (p *prover) tail(from int, fits term) term {
	if fits == p.yes {
		return p.yes
	}
	return p.count(from, 1, fits.not(), true)
}

// exactly spells out "equal to v" by structure, so that it can be violated piece by piece.
func (p *prover) exactly(v any) term {
	switch v := v.(type) {
	case map[string]any:
		parts := []term{p.is(kObject), p.atMost(kObject, len(v))}
		for _, name := range jsonv.Keys(v) {
			parts = append(parts, p.required(name), p.member(name, p.enum([]any{v[name]})))
		}
		return p.all(parts...)
	case []any:
		parts := []term{p.is(kArray), p.atLeast(kArray, len(v)), p.atMost(kArray, len(v))}
		for i := range v {
			parts = append(parts, p.item(i, p.enum(v[i:i+1])))
		}
		return p.all(parts...)
	}
	return p.enum([]any{v})
}
