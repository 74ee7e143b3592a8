package subset

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var (
	pairs = flag.Int("pairs", 3000, "how many schema pairs TestSoundness draws")
	first = flag.Uint64("first", 0, "the seed of its first pair")
)

// referee is the validator with its own compiler, so it shares no code with ours but two formats.
// The generator keeps to patterns that mean the same in Go and ECMA-262.
func referee(t testing.TB, raw any) func(any) bool {
	c := jsonschema.NewCompiler()
	c.AssertFormat = true
	for _, name := range []string{"email", "uuid4"} { // the validator's own tests are wrong or missing
		c.Formats[name] = func(v any) bool {
			s, isString := v.(string)
			return !isString || schema.HasFormat(name, s)
		}
	}
	if err := c.AddResource("mem:///s.json", strings.NewReader(jsonv.Compact(raw))); err != nil {
		t.Fatal(err)
	}
	s, err := c.Compile("mem:///s.json")
	if err != nil {
		t.Fatalf("%s: %v", jsonv.Compact(raw), err)
	}
	return func(v any) bool { return s.Validate(v) == nil }
}

// enumerated returns every scalar of the generator's world, and every small array and object of a few of them.
func enumerated() []any {
	values := []any{true, false, nil, []any{}, object{}}
	for _, s := range someStrings {
		values = append(values, s)
	}
	for _, n := range someNumbers {
		values = append(values, decode(n))
	}
	parts := []any{"a", "ab", decode("1"), decode("0.5"), nil, []any{}, object{}}
	for _, x := range parts {
		values = append(values, []any{x}, []any{x, x, x})
		for _, name := range someNames {
			values = append(values, object{name: x})
		}
		for _, y := range parts {
			values = append(values, []any{x, y}, object{"a": x, "b": y})
		}
	}
	return values
}

func decode(s string) any {
	v, err := jsonv.Decode([]byte(s))
	if err != nil {
		panic(err)
	}
	return v
}

// attack draws one pair and tries to refute what the prover says of it.
func attack(t testing.TB, seed uint64, values []any) (verdict string) {
	g := generator{rand.New(rand.NewPCG(seed, 1))}
	a := g.schema(1+g.IntN(3), false)
	b := g.mutate(a)
	switch g.IntN(5) {
	case 0:
		b = g.schema(2, false)
	case 1:
		b = g.mutate(b)
	case 2:
		a, b = b, a
	}
	fail := func(what string, v any) {
		t.Fatalf("seed %d: %s\nfrom  %s\nto    %s\nvalue %s",
			seed, what, jsonv.Compact(a), jsonv.Compact(b), jsonv.Compact(v))
	}
	from := schema.Read(a)
	to := schema.Read(b)
	if from.Root == nil || to.Root == nil {
		fail("the reader refuses a valid schema", nil)
	}
	sends := referee(t, a)
	receives := referee(t, b)
	confirm := func(breaks []Break) (verdict string) {
		verdict = "proven"
		for _, br := range breaks {
			switch {
			case strings.Contains(br.Undecided, "did not confirm"):
				fail("the prover and the validator disagree", nil)
			case br.Undecided != "" && verdict == "proven":
				verdict = "undecided"
			case br.Undecided != "":
			case !sends(br.Witness) || receives(br.Witness):
				fail("false witness", br.Witness)
			default:
				verdict = "refuted"
			}
		}
		return verdict
	}
	pair := Compare(from, to, Policy{})
	verdict = confirm(pair.Breaks())
	// The allowances only ever excuse.
	allowances := Policy{DeclaredNames: true, IgnoreUnknown: seed%2 == 0, SafeIntegers: true}
	eased := confirm(Compare(from, to, allowances).Breaks())
	if verdict == "proven" && eased == "refuted" {
		fail("refuted only with the allowances", nil)
	}
	if verdict == "refuted" && pair.walkInLockstep(claim{pair.exact.of(from.Root), pair.exact.of(to.Root)}) {
		fail("false proof in lockstep", nil)
	}
	if verdict != "proven" {
		return verdict
	}
	values = slices.Clip(values)
	for range 100 {
		values = append(values, g.value(2+g.IntN(2)))
	}
	// The values that the prover builds for other questions lie nearest to the edges.
	for _, other := range []any{false, g.mutate(a), g.mutate(b)} {
		for _, br := range Compare(from, schema.Read(other), Policy{}).Breaks() {
			values = append(values, br.Witness)
		}
	}
	for _, v := range values {
		if sends(v) && !receives(v) {
			fail("false proof", v)
		}
	}
	return verdict
}

func TestSoundness(t *testing.T) {
	values := enumerated()
	counts := map[string]int{}
	for seed := range uint64(*pairs) {
		counts[attack(t, *first+seed, values)]++
	}
	t.Logf("%d pairs: %v", *pairs, counts)
	if counts["proven"] < *pairs/4 || counts["refuted"] < *pairs/4 || counts["undecided"] > *pairs/200 {
		t.Errorf("verdicts %v; want a quarter each proven and refuted, and under 0.5%% undecided", counts)
	}
}

// FuzzBreaks feeds the reader and the prover any two JSON texts.
func FuzzBreaks(f *testing.F) {
	for seed := range uint64(60) {
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		a := g.schema(3, false)
		f.Add(jsonv.Compact(a), jsonv.Compact(g.mutate(a)))
	}
	f.Add(`{"$id":"x:a","$dynamicAnchor":"n","items":{"$dynamicRef":"#n"}}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"$ref":"#"}]}`)
	f.Add(`{"pattern":"^(?!a)(.)\\1$"}`, `{"pattern":"(?<=b)c{2000}","format":"uri"}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		x, errX := jsonv.Decode([]byte(a))
		y, errY := jsonv.Decode([]byte(b))
		from := schema.Read(x).Partial()
		to := schema.Read(y).Partial()
		if errX != nil || errY != nil || from.Root == nil || to.Root == nil {
			return
		}
		if slices.ContainsFunc(Compare(from, schema.Read(x).Partial(), Policy{}).Breaks(), Break.confirmed) {
			t.Fatal("a schema breaks itself")
		}
		for _, policy := range []Policy{{}, {DeclaredNames: true, IgnoreUnknown: true, SafeIntegers: true}} {
			pair := Compare(from, to, policy)
			for _, br := range append(pair.Breaks(), pair.Gains()...) {
				if strings.Contains(br.Undecided, "did not confirm") {
					t.Fatal("the prover and the validator disagree")
				}
			}
		}
	})
}
