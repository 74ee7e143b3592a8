package check

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

const example = "github.com/mcpdrift/mcpdrift/examples/notes"

// newProject returns a project with that config, in which NOTES stands for the example server.
// Each server is pinned at 1.4.0 of the example.
func newProject(t *testing.T, yaml string) *server.Project {
	t.Helper()
	dir := t.TempDir()
	p := &server.Project{ConfigPath: filepath.Join(dir, "mcpdrift.yaml")}
	p.Store.Dir = filepath.Join(dir, "contracts")
	yaml = strings.ReplaceAll(yaml, "NOTES", strconv.Quote(testenv.Build(t, example)))
	testenv.Must(0, os.WriteFile(p.ConfigPath, []byte(yaml), 0o644))
	p.Config = testenv.Must(config.Load(p.ConfigPath))
	for _, s := range p.Config.Servers {
		pinned := testenv.Must(PinSaved(t.Context(), p, s.Name, "../../contracts/notes/1.4.0.json", PinOptions{}))
		if pinned[0].Error != nil {
			t.Fatal(pinned[0].Error)
		}
	}
	return p
}

func count(outcome report.Server, rule rules.Rule) int {
	n := 0
	for _, f := range outcome.Findings {
		if f.Rule == rule.ID {
			n++
		}
	}
	return n
}

// A top-level waiver is unused only if every server was checked, and is then reported once.
func TestUnusedTopLevelWaiver(t *testing.T) {
	const twoServers = `
waivers: [{rule: tool-removed, reason: left over}]
servers:
  a: {command: NOTES, args: [-version, 1.4.0]}
  b: {command: NOTES, args: [-version, 1.4.0]}
`
	for _, c := range []struct {
		name      string
		more      string
		selection server.Selection
		want      []int // for each server
	}{
		{name: "all", want: []int{1, 0}},
		{name: "one by name", selection: server.Selection{Names: []string{"b"}}, want: []int{0}},
		{name: "a shard", selection: server.Selection{Shard: testenv.Must(server.ParseShard("1/2"))}, want: []int{0}},
		{name: "one is down", more: "  c: {command: no-such-program}", want: []int{0, 0, 0}},
	} {
		var got []int
		project := newProject(t, twoServers+c.more)
		for _, outcome := range testenv.Must(Servers(t.Context(), project, c.selection, Options{})) {
			got = append(got, count(outcome, rules.WaiverUnused))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestUnusedOwnWaiver(t *testing.T) {
	p := newProject(t, `
servers:
  a: {command: NOTES, args: [-version, 1.4.0]}
  b: {command: NOTES, args: [-version, 1.4.0], waivers: [{rule: tool-removed, reason: left over}]}
`)
	outcomes := testenv.Must(Servers(t.Context(), p, server.Selection{Names: []string{"b"}}, Options{}))
	if count(outcomes[0], rules.WaiverUnused) != 1 {
		t.Errorf("got %v", outcomes[0].Findings)
	}
}

// A step that fails after the comparison must neither hide the findings nor pass.
func TestLateErrorsKeepTheFindings(t *testing.T) {
	p := newProject(t, "servers: {a: {command: NOTES}}")
	for name, options := range map[string]Options{
		"a version that is not semantic": {Semver: true, As: "nightly"},
		"a folder that cannot be made":   {Save: filepath.Join(p.ConfigPath, "seen")},
	} {
		outcome := testenv.Must(Servers(t.Context(), p, server.Selection{}, options))[0]
		if outcome.Error == nil || outcome.Error.Step != report.Setup || len(outcome.Findings) == 0 {
			t.Errorf("%s: got %v, and %d findings", name, outcome.Error, len(outcome.Findings))
		}
	}
}

func TestAnInterruptedPinWritesNothing(t *testing.T) {
	p := newProject(t, "servers: {a: {command: NOTES}}")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	outcome := testenv.Must(PinSaved(ctx, p, "copy", "a@1.4.0", PinOptions{}))[0]
	_, err := p.Store.Versions("copy")
	if outcome.Error == nil || !errors.Is(err, contract.ErrNotPinned) {
		t.Errorf("got %v, and from the store %v", outcome.Error, err)
	}
}

func TestDiffNamesEachBadSideOnce(t *testing.T) {
	for newRef, want := range map[string]int{"old.json": 1, "new.json": 2} {
		_, err := Diff(t.Context(), &server.Project{Store: contract.Store{Dir: t.TempDir()}}, "old.json", newRef)
		if err == nil || strings.Count(err.Error(), "no such file") != want {
			t.Errorf("old.json and %s: got %v", newRef, err)
		}
	}
}

func TestWatchTellsServersFromFiles(t *testing.T) {
	p := newProject(t, "servers: {a: {command: NOTES}}")
	t.Chdir(t.TempDir())
	for _, folder := range []string{"a", "src", "lib"} {
		testenv.Must(0, os.Mkdir(folder, 0o755))
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	checks := 0
	w := Watch{Paths: []string{"src"}, Status: io.Discard}
	w.Check = func(selection server.Selection) int {
		if !slices.Equal(selection.Names, []string{"a"}) {
			t.Errorf("checked %q", selection.Names)
		}
		checks++
		if checks == 1 {
			testenv.Must(0, os.WriteFile("lib/main.go", nil, 0o644))
			return 1
		}
		cancel()
		return 3 // as a check that Ctrl-C cut short gives
	}
	code, err := w.Run(ctx, p, server.Selection{Names: []string{"a", "lib"}})
	if err != nil || code != 1 || checks != 2 {
		t.Errorf("exit %d after %d checks: %v", code, checks, err)
	}
}
