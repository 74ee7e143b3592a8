package schema

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"math/big"
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Digest stands for a subschema and all that it leads to. Digests are the one test of whether
// two subschemas are the same, in one document or in two. They are seeded afresh in each run,
// so no input can be made to collide, and they may only be tested for equality.
type Digest uint64

var digestSeed = maphash.MakeSeed()

// Meaning is equal only for subschemas that ask the same of a value. It overlooks annotations, the
// dialect, the order of lists, the names of definitions, and whether a part is inlined or referred to.
func (n *Node) Meaning() Digest { return n.meaning }

// Text is equal only for subschemas that ask the same, and have the same annotations throughout.
func (n *Node) Text() Digest { return n.text }

// A role is how a subschema holds one of its parts or values, such as the property "id".
type role struct{ keyword, name string }

// with returns the digest of something in the role. A sum of such digests stands for them all, in any order.
func (r role) with(inner Digest) Digest {
	type held struct {
		role
		inner Digest
	}
	return Digest(maphash.Comparable(digestSeed, held{r, inner}))
}

func valueDigest(keyword string, value any) Digest {
	if text, isText := value.(string); isText { // most are, and need no encoding
		return role{keyword, text}.with(0)
	}
	return role{keyword, jsonv.Key(value)}.with(1)
}

// ownDigest stands for what n asks without the help of a subschema.
func (n *Node) ownDigest() Digest {
	var sum Digest
	flag := func(keyword string, isSet bool) {
		if isSet {
			sum += role{keyword: keyword}.with(0)
		}
	}
	flag("faulty", n.Faulty)
	flag("false", n.Never)
	flag("uniqueItems", n.UniqueItems)
	flag("enum", n.Enum != nil)
	for _, value := range n.Enum {
		sum += valueDigest("enum member", value)
	}
	for _, name := range n.Types {
		sum += valueDigest("type", name)
	}
	for _, name := range n.Required {
		sum += valueDigest("required", name)
	}
	if n.Meta != "" {
		sum += valueDigest("metaschema", n.Meta)
	}
	if n.Pattern != nil {
		sum += valueDigest("pattern", n.Pattern.Source)
	}
	if n.Format != "" {
		sum += valueDigest("format", n.Format)
	} else if format, ok := n.Raw["format"].(string); ok { // one such as int32 implies a size
		sum += valueDigest("unchecked format", format)
	}
	for i, number := range [...]*big.Rat{n.Minimum, n.ExclusiveMinimum, n.Maximum, n.ExclusiveMaximum, n.MultipleOf} {
		if number != nil {
			sum += role{"number", number.RatString()}.with(Digest(i))
		}
	}
	if sizes := n.sizes(); sizes != anySizes {
		sum += Digest(maphash.Comparable(digestSeed, sizes))
	}
	return sum
}

func (n *Node) sizes() [8]int {
	return [...]int{
		n.MinLength, n.MaxLength, n.MinItems, n.MaxItems, n.MinContains, n.MaxContains, n.MinProperties, n.MaxProperties,
	}
}

var anySizes = newNode("").sizes()

func (n *Node) annotationsDigest() Digest {
	var sum Digest
	for keyword, value := range n.Raw {
		if n.Annotates(keyword) {
			sum += valueDigest(keyword, value)
		}
	}
	return sum
}

// parts yields every subschema that n applies, with its role, in no fixed order.
func (n *Node) parts(yield func(role, *Node)) {
	for _, part := range n.always() {
		yield(role{keyword: "allOf"}, part)
	}
	for _, branch := range n.AnyOf {
		yield(role{keyword: "anyOf"}, branch)
	}
	for _, branch := range n.OneOf {
		yield(role{keyword: "oneOf"}, branch)
	}
	n.innerParts(yield)
}

// innerParts is parts without the references and combinators, which a [Variant] has followed.
func (n *Node) innerParts(yield func(role, *Node)) {
	for name, property := range n.Properties {
		yield(role{"properties", name}, property)
	}
	for _, p := range n.PatternProperties {
		yield(role{"patternProperties", p.Pattern.Source}, p.Node)
	}
	for _, d := range n.Dependents {
		yield(role{"dependentSchemas", d.Name}, d.Node)
	}
	for i, item := range n.PrefixItems {
		yield(role{"prefixItems", strconv.Itoa(i)}, item)
	}
	single := func(keyword string, part *Node) {
		if part != nil {
			yield(role{keyword: keyword}, part)
		}
	}
	single("not", n.Not)
	single("if", n.If)
	single("then", n.Then)
	single("else", n.Else)
	single("items", n.Items)
	single("contains", n.Contains)
	single("unevaluatedItems", n.UnevaluatedItems)
	single("additionalProperties", n.AdditionalProperties)
	single("propertyNames", n.PropertyNames)
	single("unevaluatedProperties", n.UnevaluatedProperties)
}

// meaning is equal for variants that ask the same, whatever the other branches of their unions ask.
func (v Variant) meaning() Digest {
	var sum Digest
	for _, n := range v.Nodes {
		sum += n.own
		n.innerParts(func(r role, part *Node) { sum += r.with(part.meaning) })
	}
	return sum
}

// looseDepth is how many levels of a value a loose digest looks at.
const looseDepth = 6

// looseDigests works out digests that also overlook how unions are nested, how often a branch is
// repeated, and how far a recursive definition is written out. Since they look only so deep, they
// prove nothing, and only guide the pairing of branches.
type looseDigests map[nodeAtDepth][]Digest

type nodeAtDepth struct {
	*Node
	depth int
}

func (known looseDigests) ofVariant(v Variant) Digest {
	var sum Digest
	for _, n := range v.Nodes {
		sum += known.withoutCombinators(n, looseDepth)
	}
	for _, n := range v.Maybe {
		sum += n.own
	}
	return sum
}

func (known looseDigests) withoutCombinators(n *Node, depth int) Digest {
	sum := n.own
	if depth > 0 {
		n.innerParts(func(r role, part *Node) { sum += r.with(sumOf(known.alternatives(part, depth-1))) })
	}
	return sum
}

// alternatives returns a digest for each different branch of n, or one if n is more than a union.
func (known looseDigests) alternatives(n *Node, depth int) []Digest {
	n = n.Target()
	key := nodeAtDepth{n, depth}
	if known[key] != nil {
		return known[key]
	}
	var branches []Digest
	for _, branch := range slices.Concat(n.AnyOf, n.OneOf) {
		branches = append(branches, known.alternatives(branch, depth)...)
	}
	slices.Sort(branches)
	branches = slices.Compact(branches)
	rest := known.withoutCombinators(n, depth)
	for _, part := range n.always() {
		rest += sumOf(known.alternatives(part, depth))
	}
	if rest != 0 || branches == nil {
		branches = []Digest{role{}.with(rest + sumOf(branches))}
	}
	known[key] = branches
	return branches
}

func sumOf(digests []Digest) (sum Digest) {
	for _, d := range digests {
		sum += d
	}
	return sum
}

// Target returns the subschema that n only refers to, if n asks nothing else, and otherwise n.
func (n *Node) Target() *Node {
	for n.isAlias {
		n = n.always()[0]
	}
	return n
}

// digestAll gives its digests to each subschema that root leads to.
func digestAll(root *Node) {
	meanings := digester{
		own:    func(n *Node) Digest { return n.own },
		field:  func(n *Node) *Digest { return &n.meaning },
		target: (*Node).Target,
	}
	texts := digester{
		own:    func(n *Node) Digest { return n.own + n.annotationsDigest() },
		field:  func(n *Node) *Digest { return &n.text },
		target: func(n *Node) *Node { return n },
	}
	eachComponent(root, func(nodes []*Node) {
		for _, n := range nodes {
			n.own = n.ownDigest()
			n.isAlias = n.own == 0 && len(n.always()) == 1 && len(n.Children()) == 1
		}
		meanings.digest(nodes)
		texts.digest(nodes)
	})
}

// eachComponent yields each set of subschemas that all lead to each other, after the sets that it leads
// to. Most sets are one subschema. This is Tarjan's algorithm for strongly connected components.
func eachComponent(root *Node, yield func([]*Node)) {
	var stack []*Node
	heights := map[*Node]int{} // of the nodes on the stack
	// visit returns the lowest height on the stack that n leads to.
	var visit func(n *Node) int
	visit = func(n *Node) int {
		if n.text != 0 { // already yielded
			return len(stack)
		}
		if height, onStack := heights[n]; onStack {
			return height
		}
		height := len(stack)
		heights[n] = height
		stack = append(stack, n)
		lowest := height
		n.parts(func(_ role, part *Node) { lowest = min(lowest, visit(part)) })
		if lowest == height {
			yield(stack[height:])
			for _, done := range stack[height:] {
				delete(heights, done)
			}
			stack = stack[:height]
		}
		return lowest
	}
	visit(root)
}

// A digester works out one of the two digests.
type digester struct {
	own    func(*Node) Digest  // of a node without its parts
	field  func(*Node) *Digest // where it is kept; 0 until it is known
	target func(*Node) *Node   // the node that stands for a part
}

// digest works out the digests of a component. Those of all else that it leads to are known.
func (d digester) digest(component []*Node) {
	if len(component) > 1 {
		d.digestCycle(slices.DeleteFunc(slices.Clone(component), func(n *Node) bool { return d.target(n) != n }))
	}
	for _, n := range component {
		if d.target(n) != n {
			*d.field(n) = *d.field(d.target(n))
		} else if len(component) == 1 {
			*d.field(n) = d.sum(n, nil)
		}
	}
}

// sum returns the digest of n from those of its parts. A part in n's own cycle has none yet, and counts as its number.
func (d digester) sum(n *Node, numbers map[*Node]Digest) Digest {
	sum := d.own(n)
	n.parts(func(r role, part *Node) {
		part = d.target(part)
		sum += r.with(*d.field(part) + numbers[part])
	})
	return role{}.with(sum)
}

// digestCycle numbers the nodes of a cycle in an order that does not depend on their paths, if what they
// ask tells them apart. Each digest is then that of the whole numbered cycle, with the node's own number.
func (d digester) digestCycle(cycle []*Node) {
	unnumbered := make(map[*Node]Digest, len(cycle))
	for _, n := range cycle {
		unnumbered[n] = d.sum(n, nil)
	}
	order := []*Node{startOf(cycle, unnumbered)}
	numbers := map[*Node]Digest{order[0]: 1}
	for i := 0; i < len(order); i++ {
		for _, part := range d.partsInCycle(order[i], unnumbered) {
			if numbers[part] == 0 {
				order = append(order, part)
				numbers[part] = Digest(len(order))
			}
		}
	}
	var whole Digest
	for _, n := range order {
		whole = role{keyword: "cycle"}.with(whole + d.sum(n, numbers))
	}
	for _, n := range order {
		*d.field(n) = role{keyword: "in cycle"}.with(whole + numbers[n])
	}
}

// startOf returns the node with the least digest that no other has, or else the one with the first path.
func startOf(cycle []*Node, digests map[*Node]Digest) *Node {
	uses := map[Digest]int{}
	for _, digest := range digests {
		uses[digest]++
	}
	unique := slices.DeleteFunc(slices.Clone(cycle), func(n *Node) bool { return uses[digests[n]] > 1 })
	if len(unique) == 0 {
		return slices.MinFunc(cycle, func(a, b *Node) int { return cmp.Compare(a.Path, b.Path) })
	}
	return slices.MinFunc(unique, func(a, b *Node) int { return cmp.Compare(digests[a], digests[b]) })
}

// partsInCycle returns the parts of n that are among the keys of digests, by role and digest, and then as written.
func (d digester) partsInCycle(n *Node, digests map[*Node]Digest) []*Node {
	type ranked struct {
		part *Node
		rank Digest
	}
	var found []ranked
	n.parts(func(r role, part *Node) {
		if digest, inCycle := digests[d.target(part)]; inCycle {
			found = append(found, ranked{d.target(part), r.with(digest)})
		}
	})
	slices.SortStableFunc(found, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	parts := make([]*Node, len(found))
	for i, f := range found {
		parts[i] = f.part
	}
	return parts
}

// holdsValue reports whether a keyword asserts something without a subschema or a reference.
func holdsValue(keyword string) bool {
	return Asserts(keyword) && keyword[0] != '$' && !holdsSchemas(keyword) && !slices.Contains(tables, keyword)
}

// Fingerprint returns a text that changes with every edit to what s asks, and
// with none to its annotations. It goes into ids, so the method is fixed for good.
func (s *Schema) Fingerprint() string {
	hash := sha256.New()
	for _, n := range s.Root.Reach() {
		asked := map[string]any{}
		for keyword, value := range n.Raw {
			if holdsValue(keyword) || keyword == "dependencies" || Asserts(keyword) && keyword[0] == '$' {
				asked[keyword] = value
			}
		}
		_, _ = fmt.Fprintf(hash, "%q %t %s\n", n.Path, n.Never, jsonv.Key(asked)) // a hash takes all
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
