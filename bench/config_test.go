//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// BenchmarkGrowthOfConfig shows how cost follows the size of the YAML that is read or written.
func BenchmarkGrowthOfConfig(b *testing.B) {
	for _, s := range []shape{
		{
			name: "masks", size: 500, files: maskPerTool,
			args: []string{"diff", "dated", "new.json"}, exit: 0, says: "dated",
		},
		{
			name: "update", size: 500, files: halfDescribedServer, prepare: restoreSurface,
			args: []string{"smoke", "readers", "--update", "--surface", "api-surface.yaml"}, exit: 0, says: "Recorded the run",
		},
	} {
		s.measure(b)
	}
}

// maskPerTool pins tools whose descriptions hold a day, with a mask for each that hides it.
func maskPerTool(b *testing.B, dir string, n int) {
	for side, file := range []string{"old.json", "new.json"} {
		tools := several(n, func(i int) any {
			tool := toolTaking(fmt.Sprint("tool_", i), object{"type": "string"})
			tool["description"] = fmt.Sprint("Built on day ", side)
			return tool
		})
		writeText(b, dir, file, jsonv.Compact(object{"tools": tools}))
	}
	var config strings.Builder
	config.WriteString("servers:\n  dated:\n    masks:\n")
	for i := range n {
		fmt.Fprintf(&config, "      - {tool: tool_%d, path: /description, pattern: 'day \\d+'}\n", i)
	}
	writeText(b, dir, "mcpdrift.yaml", config.String())
	new(meter).run(b, dir, mcpdrift(b), "pin", "dated", "--from", "old.json")
}

// halfDescribedServer pins a server, and describes every second tool. So --update edits n/2 entries, and adds as many.
func halfDescribedServer(b *testing.B, dir string, n int) {
	var surface strings.Builder
	surface.WriteString("smoke_test:\n  safe_actions: []\noperations:\n")
	for i := 0; i < n; i += 2 {
		fmt.Fprintf(&surface, "  get_%d:\n    evidence: documented\n", i)
	}
	writeText(b, dir, "untouched.yaml", surface.String())
	new(meter).run(b, dir, mcpdrift(b), "pin", "readers", "--", readers(b), fmt.Sprint(n))
}

func restoreSurface(b *testing.B, dir string) {
	untouched, err := os.ReadFile(filepath.Join(dir, "untouched.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	writeText(b, dir, "api-surface.yaml", string(untouched))
}
