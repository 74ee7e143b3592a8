package history

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
)

func TestFollow(t *testing.T) {
	var versions []Version
	for _, names := range []string{"findNote wipe sync", "find_note wipe", "find_note sync", "find-note sync"} {
		var entries []string
		for name := range strings.FieldsSeq(names) {
			entries = append(entries, fmt.Sprintf(`{"name": %q, "inputSchema": {"type": "object"}}`, name))
		}
		list, err := contract.Parse([]byte("[" + strings.Join(entries, ",") + "]"))
		if err != nil {
			t.Fatal(err)
		}
		versions = append(versions, Version{Snapshot: list})
	}
	lineage := NewLineage(versions)
	const renamed = "findNote@0 find_note@1 find_note@2 find-note@3"
	for name, want := range map[string]string{
		"findNote":  renamed,
		"find-note": renamed,
		"wipe":      "wipe@0 wipe@1",
		"sync":      "sync@0 sync@2 sync@3",
		"never":     "",
	} {
		var links []string
		for _, link := range lineage.Follow(name) {
			links = append(links, fmt.Sprintf("%s@%d", link.Name, link.Version))
		}
		if got := strings.Join(links, " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
