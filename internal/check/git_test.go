package check

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

func TestMoreServersTakeNoMoreRunsOfGit(t *testing.T) {
	testenv.Need(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, vendors := range []bool{false, true} {
		few := runsOfGitInGate(t, 1, vendors)
		many := runsOfGitInGate(t, 4, vendors)
		if len(many) != len(few) {
			t.Errorf("vendors: %t: one server takes %d runs, and four take these:\n%s", vendors, len(few), strings.Join(many, "\n"))
		}
	}
}

// runsOfGitInGate checks a pull request to a repository in which each server came with a release of its own.
func runsOfGitInGate(t *testing.T, servers int, vendors bool) []string {
	config := "servers:\n"
	for i := range servers {
		config += fmt.Sprintf("  s%d: {command: NOTES, args: [-version, 1.4.0], vendor: %t}\n", i, vendors)
	}
	p := newProject(t, config)
	dir := filepath.Dir(p.ConfigPath)
	git := func(args ...string) {
		settings := []string{"-C", dir, "-c", "user.name=A", "-c", "user.email=a@example.com"}
		if out, err := exec.Command("git", append(settings, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	testenv.Must(0, os.WriteFile(filepath.Join(dir, "AGENTS.md"), []byte("Use `search_notes`.\n"), 0o644))
	git("init", "-q", "-b", "main")
	git("add", "mcpdrift.yaml", "AGENTS.md")
	git("commit", "-qm", "start")
	git("tag", "v1.4.0")
	for i := range servers {
		git("add", fmt.Sprint("contracts/s", i))
		git("commit", "-qm", "pin")
		git("tag", fmt.Sprintf("v1.5.%d", i))
	}

	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", trace)
	defer t.Setenv("GIT_TRACE", "0")
	gate := Options{Base: BaseRef{Ref: "main", MergeBase: true}, Locked: true, Unreleased: true}
	for _, outcome := range testenv.Must(Servers(t.Context(), p, server.Selection{}, gate)) {
		if outcome.Error != nil {
			t.Fatal(outcome.Error)
		}
	}
	return strings.Split(strings.TrimSpace(string(testenv.Must(os.ReadFile(trace)))), "\n")
}
