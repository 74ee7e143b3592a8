package subset

import (
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Break is one thing that the receiving schema asks and a sent value can fail.
type Break struct {
	// Path leads to the place as if references and unions were inlined, in steps
	// of properties/NAME, patternProperties/PATTERN, additionalProperties,
	// prefixItems/N and items.
	Path []string
	// Keyword is the one violated, or "false" for a schema that allows nothing,
	// "overlap" for two branches of a oneOf, or "" if no single one is to blame.
	Keyword string
	// Name is the member that is required or refused.
	Name string
	// Conditional marks a keyword under then, else or a dependency.
	Conditional bool
	// From is what the sender says of the failing values, and To the subschema that has the keyword.
	From schema.Variant
	To   *schema.Node
	// Trail names the branches of unions on the way to the place.
	Trail schema.Trail
	// Sent and Received are the whole place on each side, with all its alternatives.
	Sent, Received schema.Place
	// OtherType marks a break of an enum by values of a type that none of its members has.
	OtherType bool
	// CatchAll marks a break of one branch, where only a branch without properties still takes the value.
	CatchAll bool
	// CutShort marks an undecided break that stands for other places too, which were not examined.
	CutShort bool
	// Values holds failing values at the place: all of them, if the sender lists its values.
	Values []any

	// Witness is a whole value that the validator has accepted under the sending
	// schema and refused under the receiving one, unless Undecided gives a reason.
	Witness   any
	Undecided string
}

func (b Break) confirmed() bool { return b.Undecided == "" }

// Breaks returns each separate way in which a sent value can fail the receiver.
// None means that containment is proven.
func (c Pair) Breaks() []Break {
	c.reserve = questions * c.budget()
	return newExplainer(c, wholeBreaks).explain()
}

// Gains returns the ways in which the receiver allows more than the sender.
// Nothing rests on them, so they get few steps and no witnesses.
func (c Pair) Gains() []Break {
	c.shed()
	c.reserve = c.gainsBudget()
	reversed := Pair{prover: c.prover, from: c.to, to: c.from}
	return newExplainer(reversed, gains).explain()
}

func (e *explainer) explain() []Break {
	sent := e.sender(e.from.Top(), true)
	received := e.receiver.of(e.to.Root)
	whole := e.ask(sent, received.not())
	if whole.empty() || !whole.found && e.provenInLockstep(sent, received) {
		return nil
	}
	if whole.doubt == tooDeep {
		return []Break{{To: e.to.Root, Undecided: tooDeep, CutShort: true}}
	}
	e.explainPlace(startAt(nil, nil), e.from.Top(), e.to.Root)
	if e.task == gains || slices.ContainsFunc(e.breaks, Break.confirmed) {
		return e.breaks
	}
	// The verdict is the whole proof's, so it is stated even if no keyword explains it.
	b := e.confirm(Break{To: e.to.Root, CutShort: true}, whole)
	if b.confirmed() || len(e.breaks) == 0 {
		e.breaks = append(e.breaks, b)
	}
	return e.breaks
}

// confirm gives b the outcome's value as its witness if the validator agrees, and else a reason.
func (e *explainer) confirm(b Break, o outcome) Break {
	b.Undecided = o.doubt
	if !o.found || e.task != wholeBreaks {
		return b
	}
	// The validator tries every branch of a union.
	e.reserve = max(e.reserve-4*caseCost*(e.from.Branches+e.to.Branches), 0)
	sent, err := e.from.Accepts(o.value)
	received := true
	if sent {
		received, err = e.to.Accepts(o.value)
	}
	switch {
	case err != nil:
		b.Undecided = "a counterexample could not be confirmed: " + err.Error()
	case received:
		b.Undecided = "the validator did not confirm the counterexample"
	default:
		b.Witness = o.value
	}
	return b
}

// record adds a break. Of those for which the steps ran out, it keeps the first.
func (e *explainer) record(b Break, o outcome) {
	b = e.confirm(b, o)
	if b.Undecided == outOfSteps {
		if e.exhausted {
			e.cutShort()
			return
		}
		e.exhausted = true
	}
	e.breaks = append(e.breaks, b)
}

// cutShort notes that a place goes unreported, because the steps have run out before.
func (e *explainer) cutShort() {
	i := slices.IndexFunc(e.breaks, func(b Break) bool { return b.Undecided == outOfSteps })
	e.breaks[i].CutShort = true
}

// A task is what an explainer is asked for.
type task int

const (
	wholeBreaks task = iota // of the whole value; only these get witnesses
	partBreaks              // of a part, taken on its own
	gains
)

// An explainer walks the two schemas side by side and asks about one keyword at a time.
type explainer struct {
	Pair
	task      task
	breaks    []Break
	exhausted bool // running out of steps has been recorded as a break
	// blameBranch, if set, records a break for a whole branch, some of whose values another branch takes.
	blameBranch func()

	recorded map[demandAt]int  // indexes breaks
	active   map[term]bool     // failures being explained, which a recursive schema meets again
	inside   map[nodePair]int  // definitions being explained, with the depth of their place
	blamed   map[nodePair]bool // shared definitions that have been explained once

	clauses map[*schema.Node][]clause
}

func newExplainer(c Pair, t task) *explainer {
	return &explainer{
		Pair:     c,
		task:     t,
		recorded: map[demandAt]int{},
		active:   map[term]bool{},
		inside:   map[nodePair]int{},
		blamed:   map[nodePair]bool{},
		clauses:  map[*schema.Node][]clause{},
	}
}

type nodePair struct{ from, to *schema.Node }

// A demandAt is one keyword of the receiver, at one path. Several of the sender's branches can fail it.
type demandAt struct {
	path string
	to   *schema.Node
}

// A focus is the part of the value that is being explained.
type focus struct {
	path        []string // as in a Break
	trail       schema.Trail
	lift        func(term) term // says of the whole value what a term says of this part
	known       term            // of this part
	conditional bool

	at      *placePair
	index   int            // of the sender's variant, in at
	variant schema.Variant // the sender's
}

// startAt returns the focus on a part that is taken for the whole value.
func startAt(path []string, trail schema.Trail) focus {
	return focus{path: path, trail: trail, lift: func(t term) term { return t }}
}

func (f focus) isRoot() bool { return f.path == nil }

// given returns f with more known of its part.
func (e *explainer) given(f focus, terms ...term) focus {
	f.known = e.all(append(terms, f.known)...)
	return f
}

// below moves the focus to an inner part. Reach says of f's part what a term says of that one.
func (e *explainer) below(f focus, reach func(term) term, steps ...string) focus {
	return focus{
		path:        slices.Concat(f.path, steps),
		trail:       f.trail,
		lift:        func(t term) term { return f.lift(e.all(f.known, reach(t))) },
		conditional: f.conditional,
	}
}

func (e *explainer) belowMember(f focus, name string) focus {
	return e.below(f, func(t term) term { return e.hasFitting(name, t) }, "properties", name)
}

// try records a break if the part in focus can fail a clause of the subschema to.
// It returns such a part.
func (e *explainer) try(f focus, to *schema.Node, c clause) outcome {
	failing := e.all(f.known, c.not())
	part := e.ask(failing)
	if part.empty() {
		return part
	}
	b := Break{
		Path: f.path, Keyword: c.keyword, Name: c.name, Conditional: f.conditional, OtherType: c.part == otherType,
		From: f.variant, To: to, Trail: f.trail, Sent: f.at.from, Received: f.at.to,
	}
	if part.found {
		b.Values = e.failingValues(f, failing, part.value)
	}
	goal := f.lift(failing)
	whole := e.ask(goal)
	demand := demandAt{jsonv.Pointer(f.path...) + jsonv.Pointer(c.keyword, c.name, c.part), to}
	i, again := e.recorded[demand]
	switch {
	case again && whole.found:
		earlier := &e.breaks[i]
		earlier.Values = append(earlier.Values, b.Values...)
		earlier.Trail = earlier.Trail.Shared(b.Trail)
	case !whole.empty():
		next := len(e.breaks)
		e.record(b, whole)
		if len(e.breaks) > next && e.breaks[next].confirmed() {
			e.recorded[demand] = next
			if c.keyword != "anyOf" || c.part == "" { // a new branch is best shown as it is
				e.polish(&e.breaks[next], goal)
			}
		}
	}
	return part
}

// failingValues returns all the values that fail if the sender lists its values, and else the example.
func (e *explainer) failingValues(f focus, failing term, example any) []any {
	values := []any{example}
	e.budgeted(func() outcome {
		if listed := e.enumOf(f.known); listed != nil {
			values = slices.DeleteFunc(slices.Clone(listed.values), func(v any) bool { return !e.holds(failing, v) })
		}
		return outcome{}
	})
	return values
}

// variantsPerSweep is after how many branches of a union the values found for them are let go.
const variantsPerSweep = 1000

// explainPlace explains the values sent at a place failing the subschema to.
func (e *explainer) explainPlace(f focus, from schema.Place, to *schema.Node) {
	pair := nodePair{to: to}
	if len(from.Nodes) > 0 {
		pair.from = from.Nodes[0]
		if e.exact.of(pair.from) == e.exact.of(to) {
			return
		}
	}
	failing := e.all(e.sender(from, f.isRoot()), e.receiver.of(to).not())
	if e.exhausted && e.reserve == 0 {
		e.cutShort()
		return
	}
	if e.active[failing] || e.blamed[pair] || e.ask(failing).empty() {
		return
	}
	e.active[failing] = true
	defer delete(e.active, failing)
	if len(f.path) > 2*jsonv.MaxDepth {
		e.record(Break{Path: f.path, To: to, CutShort: true}, unknown(outOfSteps))
		return
	}
	before := len(e.breaks)
	f.at = pairPlaces(from, schema.At(to))
	defer e.enterBranches(f)()
	for i := range f.at.variants {
		if (i+1)%variantsPerSweep == 0 {
			e.forgetValues()
		}
		branch := f.inVariant(i)
		branch.known = failing
		if len(f.at.variants) > 1 {
			branch.known = e.all(e.sentAs(branch), e.receiver.of(to).not())
		}
		if !e.ask(branch.known).empty() && !e.explainUnmatched(branch, to) {
			e.explainNode(branch, to)
		}
	}
	e.blamed[pair] = len(e.breaks) > before
}

// sentAs says that the part in focus is sent as f's variant. Assuming only what
// is assumed of this variant spares the search a choice among all.
func (e *explainer) sentAs(f focus) term {
	key := e.appendNodeSet([]byte{'h', bit(f.isRoot())}, f.variant.All())
	assumptions := e.lazy(string(key), func() term { return e.senderAssumptions(f.variant, f.isRoot()) })
	parts := append(e.exact.every(slices.Concat(f.at.from.Nodes, f.variant.Picks)), assumptions)
	if f.isRoot() && e.Objects {
		parts = append(parts, e.is(kObject))
	}
	return e.all(parts...)
}

// explainNode explains the part in focus failing a subschema that applies to it.
func (e *explainer) explainNode(f focus, to *schema.Node) {
	if e.reserve == 0 {
		e.record(Break{Path: f.path, To: to, CutShort: true}, unknown(outOfSteps))
		return
	}
	for _, n := range schema.Flatten(to) {
		pair := nodePair{f.variant.Core(), n}
		depth, inside := e.inside[pair]
		if inside && depth < len(f.path) && pair.from != nil {
			continue // a recursive definition is explained where it is first met
		}
		if !inside {
			e.inside[pair] = len(f.path)
			defer delete(e.inside, pair)
		}
		for _, c := range e.clausesOf(n) {
			f = e.explainClause(f, n, c)
		}
	}
}

// explainClause explains failing one keyword of n. It returns the focus for the keywords that follow.
func (e *explainer) explainClause(f focus, n *schema.Node, c clause) focus {
	switch c.keyword {
	case "allOf": // flattened by the caller
	case "required":
		if !f.variant.Requires(c.name) {
			e.try(f, n, c)
		}
	case "properties", "patternProperties", "additionalProperties":
		e.explainMembers(f, n, c)
	case "prefixItems", "items":
		e.explainItems(f, n, c)
	case "anyOf":
		e.explainUnion(f, n, c, n.AnyOf)
	case "oneOf":
		e.explainUnion(f, n, c, n.OneOf)
	case "then", "else", "dependents":
		e.explainCondition(e.given(f, c.not()), n, c)
	case "unevaluatedProperties":
		e.explainClosed(f, n, c, c.keyword)
	case "enum":
		if e.explainEnum(f, n, c.term) {
			return e.given(f, c.term)
		}
	default:
		if e.isAssumedBound(f, n, c) {
			return f
		}
		// What fails this keyword is explained, so later ones need another value.
		if !e.try(f, n, c).empty() {
			return e.given(f, c.term)
		}
	}
	return f
}

// otherType is the part of an enum's clause that refuses whole types.
const otherType = "other type"

// explainEnum explains failing an enum, and reports whether the part in focus can. In a call,
// a type that the enum refuses as a whole is a break of its own, since it has another rule.
func (e *explainer) explainEnum(f focus, n *schema.Node, enum term) (fails bool) {
	if e.Objects && e.task != gains && enum.possible() != 0 {
		types := e.is(enum.possible())
		fails = !e.try(f, n, clause{keyword: "enum", term: types, part: otherType}).empty()
		f = e.given(f, types)
	}
	return !e.try(f, n, clause{keyword: "enum", term: enum}).empty() || fails
}

// isAssumedBound reports whether a clause only spells out the safe limit of integers. A sender
// of other numbers fails the type too, and that says it all.
func (e *explainer) isAssumedBound(f focus, n *schema.Node, c clause) bool {
	isBound := c.keyword == "minimum" && atSafeLimit(n.Minimum) || c.keyword == "maximum" && atSafeLimit(n.Maximum)
	if !isBound || !e.SafeIntegers || !onlyIntegers(n) || beyondSafeLimit(n) {
		return false
	}
	return !f.variant.Any(beyondSafeLimit) && f.variant.Listed() == nil
}

func (e *explainer) clausesOf(n *schema.Node) []clause {
	list, known := e.clauses[n]
	if !known {
		e.receiver.clauses(n, func(c clause) { list = append(list, c) })
		e.clauses[n] = list
	}
	return list
}

// explainCondition explains failing a then, an else or a dependent schema.
func (e *explainer) explainCondition(f focus, n *schema.Node, c clause) {
	f.conditional = true
	if e.ask(f.known).empty() {
		return
	}
	switch c.keyword {
	case "then":
		e.explainNode(f, n.Then)
	case "else":
		e.explainNode(f, n.Else)
	default:
		for _, d := range n.Dependents {
			if d.Name == c.name {
				e.explainNode(f, d.Node)
			}
		}
	}
}

// explainMembers explains failing properties, patternProperties or additionalProperties.
func (e *explainer) explainMembers(f focus, n *schema.Node, c clause) {
	if c.op == opEach && c.kids[1].possible() == 0 {
		e.explainClosed(f, n, c, "additionalProperties")
		return
	}
	if c.keyword == "properties" {
		e.explainMember(f, c.name, n.Properties[c.name])
		return
	}
	to := n.AdditionalProperties
	steps := []string{c.keyword}
	for _, pp := range n.PatternProperties {
		if c.keyword == "patternProperties" && pp.Pattern.Source == c.name {
			to = pp.Node
			steps = append(steps, c.name)
		}
	}
	named := c.kids[0]
	declared := f.variant.Declared()
	for _, name := range declared {
		if !e.ask(named, e.names([]string{name})).empty() {
			e.explainMember(f, name, to)
		}
	}
	// The sender describes other names class by class; each round takes one class.
	named = e.all(e.is(kString), named, e.names(declared).not())
	for {
		failing := e.ask(f.known, e.someMember(named, e.receiver.of(to).not()))
		example := e.ask(named)
		if failing.empty() {
			return
		}
		if !failing.found || !example.found {
			e.try(f, n, clause{keyword: c.keyword, term: e.each(named, e.receiver.of(to))})
			return
		}
		name := example.value.(string)
		class := e.classOf(f.variant, name)
		inClass := e.all(named, class)
		below := e.below(f, func(t term) term { return e.someMember(inClass, t) }, steps...)
		e.explainPlace(below, classPlace(f.variant, name), to)
		named = e.all(named, class.not())
	}
}

// explainMember explains one member failing its schema, unless it is never sent.
// Where the sender declares it under conditions, each is taken on its own.
func (e *explainer) explainMember(f focus, name string, to *schema.Node) {
	from := f.variant.Member(name)
	if len(from.Nodes) == 0 && e.ask(e.has(name), e.onlySendable(f)).empty() {
		return
	}
	var declarations []declaration
	if len(from.Maybe) > 0 {
		declarations = e.declarationsUnder(f.variant.Guarded())[name]
	}
	for _, d := range declarations {
		if !d.binds || e.ask(f.known, d.when, e.hasFitting(name, e.receiver.of(to).not())).empty() {
			continue
		}
		below := e.belowMember(e.given(f, d.when), name)
		at := schema.Place{Nodes: append(slices.Clip(from.Nodes), d.node), Maybe: from.Maybe}
		e.budgeted(func() outcome {
			at = e.placeUnder(d, declarations, schema.At(slices.Clip(from.Nodes)...))
			return outcome{}
		})
		e.explainPlace(below, at, to)
		f = e.given(f, d.when.not())
	}
	if declarations == nil || !e.ask(f.known, e.hasFitting(name, e.receiver.of(to).not())).empty() {
		e.explainPlace(e.belowMember(f, name), from, to)
	}
}

// classOf returns the names that match the same of a variant's patterns as name does.
func (e *explainer) classOf(v schema.Variant, name string) term {
	var parts []term
	for _, n := range v.All() {
		for _, pp := range n.PatternProperties {
			matches, _ := pp.Pattern.Match(name)
			parts = append(parts, e.matching(pp.Pattern).notIf(!matches))
		}
	}
	return e.all(parts...)
}

// classPlace returns the place of the undeclared members whose names are in the class of name.
func classPlace(v schema.Variant, name string) schema.Place {
	at := v.Member(name)
	if len(at.Nodes) > 0 {
		at.Maybe = mapPlace(v, at.Nodes[0]).Maybe
	}
	return at
}

// onlySendable says that the value in focus has only names that the policy lets it be sent with.
func (e *explainer) onlySendable(f focus) term {
	key := "closed" + strconv.FormatBool(f.isRoot()) + strconv.Itoa(f.known.key())
	return e.lazy(key, func() term { return e.onlyNames(e.sendableNames(f.variant, f.isRoot())) })
}

// explainClosed explains failing a closed object: a break for each of the
// sender's declared names that it refuses, and one for all other names.
func (e *explainer) explainClosed(f focus, n *schema.Node, c clause, keyword string) {
	f = e.given(f, c.not())
	// As a gain, this would only repeat that properties were added.
	if e.task == gains || e.ask(f.known).empty() {
		return
	}
	allowed := namesAllowedBy(n, keyword)
	var absent []term
	for _, name := range f.variant.Declared() {
		if _, ok := slices.BinarySearch(allowed, name); ok {
			continue
		}
		if c.op == opEach && e.ask(c.kids[0], e.names([]string{name})).empty() {
			continue // the keyword is not about this name
		}
		e.try(f, n, clause{keyword: keyword, name: name, term: e.has(name).not()})
		absent = append(absent, e.has(name).not())
	}
	e.try(e.given(f, absent...), n, clause{keyword: keyword, term: c.term})
}

// namesAllowedBy returns, sorted, the declared names that a closing keyword of n
// lets through. Only unevaluatedProperties sees those of n's subschemas.
func namesAllowedBy(n *schema.Node, keyword string) []string {
	if keyword == "additionalProperties" {
		n = &schema.Node{Properties: n.Properties}
	}
	var names []string
	for _, v := range schema.At(n).Variants() {
		names = append(names, v.Declared()...)
	}
	slices.Sort(names)
	return names
}

// explainItems explains failing prefixItems or items.
func (e *explainer) explainItems(f focus, n *schema.Node, c clause) {
	if !f.variant.Allows("array") {
		return
	}
	if c.keyword == "prefixItems" {
		e.explainItem(f, c.from, n.PrefixItems[c.from])
		return
	}
	prefix := f.variant.Prefix()
	for i := c.from; i < prefix; i++ {
		e.explainItem(f, i, n.Items)
	}
	from := max(c.from, prefix)
	someItemFits := func(t term) term { return e.tail(from, t.not()).not() }
	e.explainPlace(e.below(f, someItemFits, "items"), f.variant.Item(from), n.Items)
}

func (e *explainer) explainItem(f focus, i int, to *schema.Node) {
	itemFits := func(t term) term { return e.item(i, t.not()).not() }
	e.explainPlace(e.below(f, itemFits, "prefixItems", strconv.Itoa(i)), f.variant.Item(i), to)
}
