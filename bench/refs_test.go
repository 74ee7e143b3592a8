//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// BenchmarkRefs reads a repository of many files, the same with forty more servers, and a file of many references.
func BenchmarkRefs(b *testing.B) {
	for _, s := range []shape{
		{name: "files", size: 5000, files: manyFiles},
		{name: "fleet", size: 5000, files: manyFilesAndServers},
		{name: "references", size: 4000, files: oneLongLine},
	} {
		s.args = []string{"refs"}
		s.exit = 1
		s.says = "reference-stale"
		s.measure(b)
	}
}

// manyFiles writes files of about 4 kB. One in fifty is a skill that names tools.
func manyFiles(b *testing.B, dir string, n int) {
	source := strings.Repeat("export function total(items: Item[]) { return items.reduce(add, 0); } // sums up\n", 50)
	skill := strings.Repeat("Read the notes first, and keep to their wording when you write the digest.\n", 50) +
		"Call `search_notes` with `pageSize: 5`, then mcp__notes__purge_notes.\n"
	files := map[string]string{}
	for i := range n {
		if i%50 == 0 {
			files[fmt.Sprintf("skills/s%d/SKILL.md", i)] = skill
		} else {
			files[fmt.Sprintf("src/p%d/f%d.ts", i/100, i)] = source
		}
	}
	writeRepository(b, dir, files)
}

func manyFilesAndServers(b *testing.B, dir string, n int) {
	store := contract.Store{Dir: filepath.Join(dir, "contracts")}
	for i := range fleetSize {
		name := fmt.Sprint("server", i)
		testenv.Must(store.Save(name, "1", testenv.Must(contract.Parse([]byte(contractOf(finders(name, 20)))))))
	}
	manyFiles(b, dir, n)
}

func oneLongLine(b *testing.B, dir string, n int) {
	writeRepository(b, dir, map[string]string{"bundle.js": strings.Repeat(`callTool("search_notes",{pageSize:5});`, n)})
}

// writeRepository tracks the files, beside two pins of a server that loses a tool and renames a parameter.
func writeRepository(b *testing.B, dir string, files map[string]string) {
	const search = `{"name":"search_notes","inputSchema":{"type":"object","properties":{%q:{"type":"integer"}}}}`
	const purge = `{"name":"purge_notes","inputSchema":{"type":"object"}}`
	files["contracts/notes/1.json"] = `{"tools":[` + fmt.Sprintf(search, "pageSize") + "," + purge + `]}`
	files["contracts/notes/2.json"] = `{"tools":[` + fmt.Sprintf(search, "page_size") + `]}`
	files["contracts/notes/versions.txt"] = "1\n2\n"
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	git(b, dir, "init", "--quiet")
	git(b, dir, "add", "--all")
}
