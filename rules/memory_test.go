package rules

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

func TestAMemoryHidesNoLeak(t *testing.T) {
	described := func(description string) *contract.Snapshot {
		const list = `[{"name": "get", "description": "%s", "inputSchema": {"type": "object"}}]`
		return testenv.Must(contract.Parse(fmt.Appendf(nil, list, description)))
	}
	plain := described("Reads from quartz-lantern-harbour.")
	given := map[string]string{"TOKEN": "quartz-lantern-harbour"}
	memory := new(Memory)
	for i, c := range []struct {
		list        *contract.Snapshot
		credentials map[string]string
		want        []string
	}{
		{list: plain},
		{list: plain, credentials: given, want: []string{SecretLeaked.ID}},
		{list: plain, credentials: given, want: []string{SecretLeaked.ID}},
		{list: described(`Reads\u202e.`), want: []string{HiddenText.ID}},
		{list: plain},
	} {
		var got []string
		for _, f := range testenv.Must(Find(t.Context(), c.list, c.list, Policy{Credentials: c.credentials, Memory: memory})).Found {
			got = append(got, f.Rule)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("comparison %d found %v, want %v", i, got, c.want)
		}
	}
}
