package shape

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A source draws values from one random schema.
type source func(r *rand.Rand) any

var fieldNames = []string{
	"id", "title", "status", "total", "items", "owner", "created_at", "updatedAt", "body", "size", "parent", "score",
	"comments", "url", "flavour", "wingspan",
}

func randomSource(r *rand.Rand, depth int) source {
	const scalars = 6
	choice := r.IntN(scalars + 2*depth)
	switch {
	case choice < scalars:
		return scalarSource(choice % 3)
	case choice%2 == 0:
		return recordSource(r, depth-1)
	}
	member := randomSource(r, depth-1)
	switch r.IntN(4) {
	case 0:
		return mapSource(member)
	case 1:
		return listSource(member, randomSource(r, depth-1))
	}
	return listSource(member)
}

func scalarSource(kind int) source {
	return func(r *rand.Rand) any { return []any{word(r.IntN(1000)), r.IntN(2000) - 5, r.IntN(2) == 0}[kind] }
}

// recordSource makes a quarter of the fields optional and a fifth nullable, each at a rate of its own.
func recordSource(r *rand.Rand, depth int) source {
	type field struct {
		name         string
		draw         source
		absent, null float64
	}
	var fields []field
	for _, i := range r.Perm(len(fieldNames))[:2+r.IntN(5)] {
		f := field{name: fieldNames[i], draw: randomSource(r, depth)}
		if r.IntN(4) == 0 {
			f.absent = r.Float64()
		}
		if r.IntN(5) == 0 {
			f.null = r.Float64()
		}
		fields = append(fields, f)
	}
	return func(r *rand.Rand) any {
		record := map[string]any{}
		for _, f := range fields {
			switch {
			case r.Float64() < f.absent:
			case r.Float64() < f.null:
				record[f.name] = nil
			default:
				record[f.name] = f.draw(r)
			}
		}
		return record
	}
}

func listSource(kinds ...source) source {
	return func(r *rand.Rand) any {
		items := []any{}
		for range r.IntN(5) {
			items = append(items, kinds[r.IntN(len(kinds))](r))
		}
		return items
	}
}

func mapSource(member source) source {
	return func(r *rand.Rand) any {
		members := map[string]any{}
		for range r.IntN(4) {
			keys := []string{fmt.Sprint("u", r.IntN(1000)), word(r.IntN(1000))}
			members[keys[r.IntN(len(keys))]] = member(r)
		}
		return members
	}
}

func draw(r *rand.Rand, from source, n int) []string {
	var texts []string
	for range n {
		value, _ := jsonv.From(from(r))
		texts = append(texts, jsonv.Compact(value))
	}
	return texts
}

// breaks reports whether results break a shape, when each came from a call with arguments of its own.
func breaks(old *shape, calls int, texts []string) (isBreak bool, all string) {
	changes := comparison{calls: calls}.compare(old, samplesOf(lookUp, texts).shapeOf(lookingUp, old))
	return slices.ContainsFunc(changes, change.isBreaking), describe(changes)
}

// without returns a source whose records lack a field.
func without(from source, name string) source {
	return func(r *rand.Rand) any {
		record := maps.Clone(from(r).(map[string]any))
		delete(record, name)
		return record
	}
}

var (
	seed    = flag.Uint64("seed", 1, "the seed of the random schemas")
	schemas = flag.Int("schemas", 100, "how many random schemas to draw results from")
)

// Run it with -v for the rates in bench/README.md.
func TestOtherDataAlmostNeverBreaks(t *testing.T) {
	const runsEach = 3
	runs := float64(*schemas * runsEach)
	for _, c := range []struct {
		pinned, judged int
		mostAlarms     float64
	}{{1, 1, 0.01}, {5, 1, 0.01}, {5, 5, 0.02}, {20, 1, 0.01}, {20, 5, 0.01}} {
		r := rand.New(rand.NewPCG(*seed, 2))
		var alarms, planted, caught float64
		for range *schemas {
			results := withID(recordSource(r, 3))
			old := pinned(draw(r, results, c.pinned)...)
			for range runsEach {
				if isBreak, _ := breaks(old, c.pinned, draw(r, results, c.judged)); isBreak {
					alarms++
				}
			}
			steady := slices.DeleteFunc(slices.Sorted(slices.Values(fieldNames)), func(name string) bool {
				field := cmp.Or(old.fields[name], old.fields["#"+digestOf(name)])
				return field == nil || !field.always || name == "id"
			})
			if len(steady) == 0 {
				continue
			}
			planted++
			lacking := draw(r, without(results, steady[r.IntN(len(steady))]), c.judged)
			if isBreak, all := breaks(old, c.pinned, lacking); isBreak {
				caught++
			} else if !strings.Contains(all, "warning") {
				t.Errorf("a removal is not even a warning: %s", lacking)
			}
		}
		rate := alarms / runs
		t.Logf("pinned from %d, judged on %d: %.1f%% false alarms; %.0f of %.0f removals break",
			c.pinned, c.judged, 100*rate, caught, planted)
		if rate > c.mostAlarms {
			t.Errorf("the rate of false alarms is over %.1f%%", 100*c.mostAlarms)
		}
		if c.pinned >= 20 && c.judged >= ampleSamples && caught < 0.9*planted {
			t.Error("under 90% of the removals break")
		}
	}
}

// withID returns a source whose records all have an id, as those of a getter do.
func withID(from source) source {
	return func(r *rand.Rand) any {
		record := from(r).(map[string]any)
		record["id"] = r.Int()
		return record
	}
}
