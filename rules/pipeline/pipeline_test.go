// Package pipeline tests the whole way from a saved list to a verdict, under the default allowances.
//
// It draws the types of a tool, edits them, and writes both versions as zod, pydantic,
// schemars or Go would. What must come of the edit is judged on the types alone.
package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/rules"
)

var (
	steps = flag.Uint64("steps", 300, "how many steps TestPlantedEdits draws")
	first = flag.Uint64("first", 0, "the seed of its first step")
)

func TestPlantedEdits(t *testing.T) {
	counts := map[string]int{}
	for seed := *first; seed < *first+*steps; seed++ {
		s := plant(seed)
		st := styles[seed%uint64(len(styles))]
		plain := s.run(t, st.write(s.old, newDice(seed, 3)), st.write(s.new, newDice(seed, 4)))
		// Branches are repeated in the old schema, the new one, or both.
		d := newDice(seed, 5)
		sides := pick(d, [][2]bool{{true, false}, {false, true}, {true, true}})
		repeated := s.run(t, st.repeating(sides[0]).write(s.old, d), st.repeating(sides[1]).write(s.new, d))

		counts[string(s.want)]++
		for _, r := range []run{plain, repeated} {
			counts["witnesses"] += len(r.witnesses())
			fault := cmp.Or(s.wrongVerdict(r.Verdict), s.wrongWitness(t, r), r.differenceFrom(plain))
			if fault != "" {
				counts[fault]++
				t.Errorf("seed %d: %s (%s, %s, output %t)\nold %s\nnew %s\nlost %s\nfound %s",
					seed, fault, s.edit.name, st.name, s.output, r.old, r.new, encode(t, s.lost), encode(t, r.Findings))
			}
		}
		if !plain.isDecided() || !repeated.isDecided() {
			counts["undecided"]++
			t.Logf("seed %d is undecided (%s)", seed, s.want)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%s: %d", outcome, counts[outcome])
	}
	// Neither giving up nor a silent oracle may be what passes the test.
	undecided := counts["undecided"]
	if total := int(*steps); undecided > total/500 || counts[string(unsure)] > total/5+1 {
		t.Errorf("of %d steps, %d are undecided and %d have no expectation", total, undecided, counts[string(unsure)])
	}
}

// A run is the verdict on one way to write a step.
type run struct {
	rules.Verdict
	old, new []byte
}

func (s step) run(t *testing.T, oldSchema, newSchema object) run {
	t.Helper()
	old := encode(t, oldSchema)
	new := encode(t, newSchema)
	return run{rules.Check(s.list(t, old), s.list(t, new), rules.Policy{}), old, new}
}

func (r run) witnesses() (values []any) {
	for _, f := range r.Findings {
		if f.Witness != nil {
			values = append(values, f.Witness.Value)
		}
	}
	return values
}

func (s step) wrongWitness(t *testing.T, r run) string {
	t.Helper()
	for _, value := range r.witnesses() {
		if accepts(t, r.old, value) == s.output || accepts(t, r.new, value) != s.output {
			return "a false witness"
		}
	}
	return ""
}

// differenceFrom holds two spellings of a step to one verdict, even where the oracle expects none.
func (r run) differenceFrom(other run) string {
	if r.isDecided() && other.isDecided() && (r.Breaking() == nil) != (other.Breaking() == nil) {
		return "a verdict that depends on the spelling"
	}
	return ""
}

func (r run) isDecided() bool { return !slices.ContainsFunc(r.Findings, isUndecided) }

func isUndecided(f rules.Finding) bool { return f.Rule == "schema-undecided" }

// wrongVerdict says how a verdict differs from the oracle's, or returns "".
func (s step) wrongVerdict(v rules.Verdict) string {
	decided := slices.DeleteFunc(v.Breaking(), isUndecided)
	switch {
	case s.want == broken && v.Breaking() == nil:
		return "a missed break"
	case (s.want == same || s.want == safe) && len(decided) > 0:
		return "a false alarm"
	}
	return ""
}

// list reads a saved list of one tool that has the schema.
func (s step) list(t *testing.T, schema []byte) *contract.Snapshot {
	t.Helper()
	schemas := fmt.Sprintf(`"inputSchema":%s`, schema)
	if s.output {
		schemas = fmt.Sprintf(`"inputSchema":{"type":"object"},"outputSchema":%s`, schema)
	}
	snapshot, err := contract.Parse([]byte(`{"tools":[{"name":"run","description":"Runs the job.",` + schemas + `}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// accepts asks the validator, through its own compiler.
func accepts(t *testing.T, schema []byte, value any) bool {
	t.Helper()
	const address = "mem:///schema.json"
	c := jsonschema.NewCompiler()
	c.AssertFormat = true
	if err := c.AddResource(address, bytes.NewReader(schema)); err != nil {
		t.Fatal(err)
	}
	compiled, err := c.Compile(address)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	return compiled.Validate(value) == nil
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
