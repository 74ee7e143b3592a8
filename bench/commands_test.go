//go:build unix

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// BenchmarkPin pins a long list over one that lacks a tool, many servers, and a server that has many releases.
func BenchmarkPin(b *testing.B) {
	for _, s := range []shape{
		{name: "tools", size: 200, files: longerList, args: []string{"pin", "server", "--from", "new.json"}},
		{name: "servers", size: 4, files: manyServers, args: []string{"pin"}},
		{name: "releases", size: 50, files: filePerRelease, args: []string{"pin", "server", "--from", "new.json"}},
	} {
		s.prepare = func(b *testing.B, dir string) {
			git(b, dir, "reset", "--quiet", "--hard")
			git(b, dir, "clean", "--quiet", "--force", "-d")
		}
		s.says = "Pinned"
		s.measure(b)
	}
}

func longerList(b *testing.B, dir string, n int) {
	writeText(b, dir, "new.json", contractOf(finders("a", n+1)))
	commitFiles(b, dir, map[string]string{"contracts/server/1.json": contractOf(finders("a", n))})
}

func manyServers(b *testing.B, dir string, n int) {
	config := "servers:\n"
	for i := range n {
		config += fmt.Sprintf("  server%d: {command: %q, args: ['20']}\n", i, readers(b))
	}
	commitFiles(b, dir, map[string]string{"mcpdrift.yaml": config})
}

// commitFiles makes a repository of one commit, with the given files and those that the folder has.
func commitFiles(b *testing.B, dir string, files map[string]string) {
	var past commits
	past.add(files, "")
	checkOut(b, dir, &past)
}

// checkOut makes a repository of some commits and then of what the folder has.
func checkOut(b *testing.B, dir string, past *commits) {
	past.write(b, dir)
	git(b, dir, "reset", "--quiet", "--hard")
	commitAll(b, dir)
}

func readers(b *testing.B) string { return testenv.Build(b, "./bench/testdata/readers") }

func contractOf(tools []*mcp.Tool) string {
	return string(testenv.Must(contract.Parse([]byte(jsonv.Compact(object{"tools": tools})))).Bytes())
}

// BenchmarkLog reads long histories of 50 tools, in which each tagged commit rewords one.
func BenchmarkLog(b *testing.B) {
	for _, s := range []shape{
		{name: "pins", size: 50, files: oneFileForAll, packed: len(contractOf(finders("a", 50)))},
		{name: "releases", size: 50, files: filePerRelease},
	} {
		s.args = []string{"log", "server"}
		s.says = "v1.50.0"
		s.measure(b)
	}
}

// oneFileForAll is the history of a server that never changes its version.
func oneFileForAll(b *testing.B, dir string, n int) {
	writeHistory(b, dir, n, func(int) string { return "1.0.0" })
}

func filePerRelease(b *testing.B, dir string, n int) {
	writeHistory(b, dir, n, func(release int) string { return fmt.Sprintf("1.%d.0", release) })
}

func writeHistory(b *testing.B, dir string, n int, labelOf func(release int) string) {
	tools := finders("a", 50)
	var past commits
	var index string
	for release := 1; release <= n; release++ {
		tools[release%len(tools)].Title = fmt.Sprint("Edition ", release)
		label := labelOf(release)
		if !strings.HasSuffix(index, label+"\n") {
			index += label + "\n"
		}
		files := map[string]string{"contracts/server/" + label + ".json": contractOf(tools), "contracts/server/versions.txt": index}
		past.add(files, fmt.Sprintf("v1.%d.0", release))
	}
	writeText(b, dir, "new.json", contractOf(finders("a", 51)))
	checkOut(b, dir, &past)
}

// BenchmarkModes checks a saved list of 25 modes, each of which leaves out a few tools, against a pin that lacks one.
func BenchmarkModes(b *testing.B) {
	shape{
		name: "tools", size: 50, files: manyModes,
		args: []string{"check", "server", "--from", "new.json"}, says: "in every mode",
	}.measure(b)
}

func manyModes(b *testing.B, dir string, n int) {
	config := "servers:\n  server:\n    command: server\n    modes:\n"
	for mode := 1; mode < 25; mode++ {
		config += fmt.Sprintf("      m%d: {args: [m%[1]d]}\n", mode)
	}
	writeText(b, dir, "mcpdrift.yaml", config)
	for side, file := range []string{"old.json", "new.json"} {
		list := testenv.Must(contract.Parse([]byte(contractOf(finders("a", n+side)))))
		list.Modes = map[string]*contract.Snapshot{}
		for mode := 1; mode < 25; mode++ {
			list.Modes[fmt.Sprint("m", mode)] = &contract.Snapshot{Tools: list.Tools[mode:]}
		}
		writeText(b, dir, file, string(list.Bytes()))
	}
	new(meter).expect(b, dir, []string{mcpdrift(b), "pin", "server", "--from", "old.json"}, 0, "25 modes")
}
