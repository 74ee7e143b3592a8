package promises

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
)

// Stored shapes still pass what they passed, and their breaks keep the ids that waivers hold.
func TestStoredShapesStillJudge(t *testing.T) {
	store := contract.Store{Dir: filepath.Join(project, "contracts")}
	pinned, err := shape.Load(store, "shaped")
	check(t, err)
	snapshot, _, err := store.Load("shaped", "")
	check(t, err)
	for result, want := range map[string][]string{
		`{"total": 1, "owners": {"carol": {"role": "a"}}, "items": [{"id": "i3", "due": null}]}`: nil,
		`{"owners": {}, "items": []}`:               {"b9c580bac94d"},
		`{"total": "1", "owners": {}, "items": []}`: {"3f89164688ac"},
	} {
		var samples shape.Samples
		arguments := map[string]any{"action": "list", "verbose": true}
		samples.Add(tool.New(snapshot.Tools[0]), arguments, shape.TextResult(result))
		review, err := pinned.Review(t.Context(), &samples, shape.Request{}, nil)
		check(t, err)
		standings := review.Summarize(nil).Standings
		var ids []string
		for _, f := range review.Findings {
			ids = append(ids, f.ID)
		}
		if len(standings) != 1 || !slices.Equal(ids, want) {
			t.Errorf("%s: %d shapes were examined, with findings %v; want one, with %v", result, len(standings), ids, want)
		}
	}
}
