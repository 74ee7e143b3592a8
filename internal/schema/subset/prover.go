// Package subset decides whether every value of one JSON Schema fits another.
// The answer is a proof, a value that the validator confirms as a
// counterexample, or "undecided" with a reason. The README beside this file says why it is sound.
package subset

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Work is counted in steps, so that no verdict depends on the machine's speed.
const (
	baseSteps    = 500_000 // for one question
	stepsPerNode = 400     // more, for each subschema and enum member
	questions    = 2       // one comparison may take this many times as much
	caseCost     = 8       // of opening one case of a search
	leafCost     = 8       // of solving one set of atoms
	stepsPerLook = 1024    // between two looks at whether the comparison has been stopped
	maxDepth     = 2000    // of goals within goals
	unbounded    = math.MaxInt32
)

// A prover holds the formulas and results of one comparison.
type prover struct {
	Policy
	size int // of the two schemas
	// safeFloats extends SafeIntegers to all numbers, because a schema bounds those at the safe limit too.
	safeFloats bool

	yes      term                // holds for every value
	formulas map[string]*formula // by what they say
	// Two readings of the subschemas: as written, and as the policy has the receiver take them.
	exact, receiver *reading

	stricter map[*formula][]term // the terms that are known to imply a formula

	// Caches and buffers.
	nodeIDs     map[*schema.Node]int
	automata    map[*regexp.Regexp]*automaton
	searched    map[string]bool // the string searches that have been paid for
	lastText    json.Number     // parsed as lastNumber
	lastNumber  *big.Rat
	scratch     []byte
	scratchKeys []int

	attempts  map[term]*attempt
	tentative []term           // goals met in the current question
	abandoned map[term]outcome // questions that were given up
	depth     int              // of the current goal
	steps     int              // left for this question
	reserve   int              // steps left for all questions
	stop      <-chan struct{}  // may be nil

	walked          *lockstep // with the claims that it has proven; may be nil
	lockstepReserve int       // steps left for all its walks
}

func newProver(policy Policy, size int) *prover {
	p := new(prover)
	p.start(policy, size)
	return p
}

func (p *prover) start(policy Policy, size int) {
	*p = prover{
		Policy:    policy,
		size:      size,
		formulas:  make(map[string]*formula, size),
		stricter:  map[*formula][]term{},
		nodeIDs:   map[*schema.Node]int{},
		automata:  map[*regexp.Regexp]*automaton{},
		searched:  map[string]bool{},
		attempts:  map[term]*attempt{},
		abandoned: map[term]outcome{},
	}
	p.yes = p.is(kAll)
	p.exact = &reading{prover: p, terms: map[schema.Digest]term{}}
	p.receiver = p.exact
	if policy.IgnoreUnknown {
		p.receiver = &reading{prover: p, lenient: true, terms: map[schema.Digest]term{}}
	}
}

// largeSize is the size of two schemas from which work is spent to save memory.
const largeSize = 5000

// shed drops the formulas and results of a large comparison, so that those of
// the next questions do not add to them.
func (p *prover) shed() {
	if p.size <= largeSize {
		return
	}
	kept := *p
	p.start(kept.Policy, kept.size)
	p.safeFloats = kept.safeFloats
	p.stop = kept.stop
}

// budget is the number of steps for one question.
func (p *prover) budget() int { return baseSteps + stepsPerNode*p.size }

// gainsBudget is the number of steps for all gains. It stops growing with the
// schemas, since each gain that is found stays in memory.
func (p *prover) gainsBudget() int { return (baseSteps + stepsPerNode*min(p.size, 4*largeSize)) / 2 }

// giveUp ends a question from any depth. Its text is the reason.
type giveUp string

const outOfSteps = "the proof ran out of steps"

var tooDeep = fmt.Sprintf("the change leads through references more than %d deep, which is the limit", maxDepth)

func (p *prover) spend(steps int) {
	before := p.steps
	p.steps -= steps
	if before/stepsPerLook != p.steps/stepsPerLook {
		p.lookForStop()
	}
	if p.steps < 0 {
		panic(giveUp(outOfSteps))
	}
}

// lookForStop takes all the steps that are left, if the comparison has been stopped.
func (p *prover) lookForStop() {
	select {
	case <-p.stop:
		p.steps = -1
		p.reserve = 0
	default:
	}
}

// budgeted runs one question under its budget.
func (p *prover) budgeted(question func() outcome) outcome {
	granted := min(p.reserve, p.budget())
	if len(p.abandoned) > 0 {
		granted /= 4 // enough to find where the trouble is
	}
	o, spent := p.within(granted, question)
	p.reserve = max(p.reserve-spent, 0)
	return o
}

// within runs one question, and gives it up once the granted steps are spent.
func (p *prover) within(granted int, question func() outcome) (o outcome, spent int) {
	p.steps = granted
	p.depth = 0
	defer func() {
		spent = granted - max(p.steps, 0) + 1 // never 0, so that every run of questions ends
		if r := recover(); r != nil {
			reason, ours := r.(giveUp)
			if !ours {
				panic(r)
			}
			p.forget(0)
			o = unknown(string(reason))
		}
		p.tentative = p.tentative[:0]
	}()
	return question(), 0
}

// ask looks for a value that satisfies every term, as one question.
func (p *prover) ask(terms ...term) outcome {
	goal := p.all(terms...)
	o, again := p.abandoned[goal]
	if !again {
		o = p.budgeted(func() outcome { return p.solve(goal) })
		if o.doubt == outOfSteps {
			p.abandoned[goal] = o
		}
	}
	return o
}

// sender returns the values that are sent at a place.
func (p *prover) sender(at schema.Place, root bool) term {
	parts := append(p.exact.every(at.Nodes), p.assumedAt(at, root))
	if root && p.Objects {
		parts = append(parts, p.is(kObject))
	}
	return p.all(parts...)
}

// A Pair is a sending and a receiving schema. Questions about one pair share their work.
type Pair struct {
	*prover
	from, to *schema.Schema
}

// Compare pairs two schemas that both have a Root.
func Compare(from, to *schema.Schema, policy Policy) Pair {
	p := newProver(policy, from.Size+to.Size)
	p.safeFloats = policy.SafeIntegers && slices.ContainsFunc(slices.Concat(from.Nodes, to.Nodes), boundsFloatsSafely)
	return Pair{p, from, to}
}

// Until returns the pair, set to run out of steps once stop is closed. What it then cannot finish is undecided.
func (c Pair) Until(stop <-chan struct{}) Pair {
	c.stop = stop
	return c
}

// Equivalent reports whether the schemas are proven to allow the same values,
// whatever names are sent and read.
func (c Pair) Equivalent() bool {
	c.reserve = c.budget()
	policy := c.Policy
	defer func() { c.Policy = policy }()
	c.DeclaredNames = false
	return c.ask(c.sender(c.from.Top(), true), c.exact.of(c.to.Root).not()).empty() &&
		c.ask(c.sender(c.to.Top(), true), c.exact.of(c.from.Root).not()).empty()
}
