package shape

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// arbitrary returns a small value, of few enough kinds that shapes come back.
func arbitrary(random *rand.Rand, depth int) any {
	switch kind := random.IntN(6); {
	case depth > 0 && kind == 0:
		items := []any{}
		for range random.IntN(4) {
			items = append(items, arbitrary(random, depth-1))
		}
		return items
	case depth > 0 && kind < 4:
		members := map[string]any{}
		for range 1 + random.IntN(2) {
			members[[]string{"id", "name", "user@example.com"}[random.IntN(3)]] = arbitrary(random, depth-1)
		}
		return members
	}
	return []any{nil, "a", "b", json.Number("1")}[random.IntN(4)]
}

// A Watch reads outlines, and passes over those that it knows. It must say what counting every whole result would.
func TestWatchMissesNothingByItsShortCuts(t *testing.T) {
	changes := 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		results := []any{arbitrary(random, 3), arbitrary(random, 3), arbitrary(random, 3)}
		var w Watch
		var whole watched
		all := counter{weight: 1}
		for range 30 {
			result := map[string]any{"data": results[max(random.IntN(8)-5, 0)]}
			want := ""
			switch change := whole.top.departure(result); {
			case whole.varies:
			case change != nil:
				whole.departed = true
				want = change("result")
				changes++
			case whole.departed:
				whole.varies = true
			default:
				all.result++
				all.count(&whole.top, result, 0)
			}
			if got := w.Observe(0, jsonv.Compact(result)); got != want {
				t.Fatalf("seed %d, at %s: got %q, want %q", seed, jsonv.Compact(result), got, want)
			}
		}
	}
	if changes < 500 {
		t.Errorf("only %d results changed their shape", changes)
	}
}
