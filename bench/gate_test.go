//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// BenchmarkGate sets the gate of a pull request beside a plain check, for forty servers that answer at once.
func BenchmarkGate(b *testing.B) {
	for _, c := range []struct {
		name             string
		vendors, hasTags bool
	}{
		{name: "own", hasTags: true},
		{name: "untagged"},
		{name: "vendors", vendors: true, hasTags: true},
	} {
		for _, releases := range []int{4, 40} {
			b.Run(fmt.Sprintf("%s/releases=%d", c.name, releases), func(b *testing.B) {
				f := fleet{vendors: c.vendors, hasTags: c.hasTags, releases: releases}
				dir := generate(b, func(dir string) { f.write(b, dir) })
				serveFleet(b, dir)
				measureGate(b, dir)
			})
		}
	}
}

// A fleet is a repository that pins forty servers, each of twenty tools at first.
// Each release gives a further tool to a quarter of them.
type fleet struct {
	vendors, hasTags bool
	releases         int
}

const fleetSize = 40

// toolsAt returns the tools of one server, as a release left them.
func (fleet) toolsAt(server, release int) []*mcp.Tool {
	return finders(fmt.Sprint("s", server), 20+(release+server%4)/4)
}

// write makes the repository, and checks out a branch in which the first server has gained a tool.
func (f fleet) write(b *testing.B, dir string) {
	lists := several(fleetSize, func(i int) any { return f.toolsAt(i, f.releases) })
	lists[0] = append(f.toolsAt(0, f.releases), finder("find_more"))
	writeText(b, dir, "fleet.json", string(testenv.Must(json.Marshal(lists))))
	serveFleet(b, dir)
	config := "servers:\n"
	for i := range fleetSize {
		config += fmt.Sprintf("  server%d: {url: '${FLEET}/%[1]d', vendor: %t}\n", i, f.vendors)
	}
	writeText(b, dir, "mcpdrift.yaml", config)
	new(meter).expect(b, dir, []string{mcpdrift(b), "pin", "--jobs", "40"}, 0, "Pinned")
	writeText(b, dir, "AGENTS.md", "Look things up with `find_s0_0`.\n")

	var past commits
	past.add(map[string]string{"mcpdrift.yaml": config}, "")
	for release := 1; release <= f.releases; release++ {
		tag := ""
		if f.hasTags {
			tag = fmt.Sprintf("v1.%d.0", release-1)
		}
		past.add(f.contractsAt(dir, release), tag)
	}
	past.write(b, dir)
	git(b, dir, "switch", "--quiet", "--create", "change")
	commitAll(b, dir)
}

// serveFleet starts the servers that a folder describes, on the official SDK, and puts their address in FLEET.
func serveFleet(b *testing.B, dir string) {
	cmd := exec.Command(testenv.Build(b, "./bench/testdata/fleet"), filepath.Join(dir, "fleet.json"))
	in := testenv.Must(cmd.StdinPipe())
	out := testenv.Must(cmd.StdoutPipe())
	testenv.Must(0, cmd.Start())
	b.Cleanup(func() {
		in.Close()
		testenv.Must(0, cmd.Wait())
	})
	var address string
	testenv.Must(fmt.Fscanln(out, &address))
	b.Setenv("FLEET", address)
}

// contractsAt returns the files of a release: today's pins, less the tools that came later.
func (f fleet) contractsAt(dir string, release int) map[string]string {
	files := map[string]string{}
	for i := range fleetSize {
		name := fmt.Sprint("server", i)
		pin, label, err := contract.Store{Dir: filepath.Join(dir, "contracts")}.Load(name, "")
		testenv.Must(pin, err)
		tools := f.toolsAt(i, release)
		pin.Tools = slices.DeleteFunc(pin.Tools, func(item contract.Item) bool {
			return !slices.ContainsFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == item.Name })
		})
		files["contracts/"+name+"/"+label+".json"] = string(pin.Bytes())
		files["contracts/"+name+"/versions.txt"] = label + "\n"
	}
	return files
}

// finders returns tools of an ordinary size, whose names have a given part.
func finders(part string, n int) (tools []*mcp.Tool) {
	for i := range n {
		tools = append(tools, finder(fmt.Sprintf("find_%s_%d", part, i)))
	}
	return tools
}

func finder(name string) *mcp.Tool {
	return &mcp.Tool{
		Name:        name,
		Description: "Finds the records of " + name + " whose text contains a phrase, ignoring case, and returns one page of them.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: object{"type": "object", "required": []any{"phrase"}, "properties": object{
			"phrase": object{"type": "string", "minLength": 1, "description": "What to look for, with " + name + "."},
			"limit":  object{"type": "integer", "minimum": 1, "maximum": 100, "description": "The most records on a page."},
			"sort":   object{"type": "string", "enum": []any{"newest", "oldest", "title"}, "description": "Their order."},
			"cursor": object{"type": "string", "description": "Where the last page ended."},
		}},
	}
}

func measureGate(b *testing.B, dir string) {
	var plain, gate meter
	for b.Loop() {
		plain.expect(b, dir, []string{mcpdrift(b), "check"}, 0, "40 servers")
		gate.expect(b, dir, []string{mcpdrift(b), "check", "--pr", "main"}, 0, "40 servers")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*plain.median(), "check-ms")
	b.ReportMetric(1000*gate.median(), "gate-ms")
	b.ReportMetric(gate.median()/plain.median(), "ratio")
	b.ReportMetric(float64(plain.processor.Milliseconds()), "check-cpu-ms")
	b.ReportMetric(float64(gate.processor.Milliseconds()), "gate-cpu-ms")
}
