//go:build interop

package workflow

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"gopkg.in/yaml.v3"
)

func TestActionlint(t *testing.T) {
	options := Options{Action: Placeholder, Commands: []string{"go", "uvx", "bunx", "deno", "pnpm"}, Variables: []string{"GITHUB_TOKEN", "KEY"}}
	options.Own = true
	options.Release = true
	options.Environment = "vendors"
	options.Submodules = true
	options.Toolchains = []Step{{Uses: SetupNode, With: []string{"node-version: lts/*"}}}
	options.Build = []string{"(cd ./a && npm ci)"}
	files, err := options.Files()
	if err != nil {
		t.Fatal(err)
	}
	caller := "on: {push: {tags: [v*]}}\njobs:\n  " + GateJob("${{ github.ref_type == 'tag' && github.ref_name || '' }}") + "\n"
	repository := fstest.MapFS{".git/HEAD": {}, folder + "theirs.yml": {Data: []byte(caller)}}
	for _, f := range files {
		repository[f.Path] = &fstest.MapFile{Data: f.Data}
	}
	// In a repository, it also checks calls between workflows. It is older than GitHub's key queue.
	cmd := exec.Command("actionlint", "-ignore", `unexpected key "queue" for "concurrency"`)
	cmd.Dir = t.TempDir()
	if err := os.CopyFS(cmd.Dir, repository); err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// actionlint does not read the steps of an Action.
func TestShellcheck(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	data, _ := os.ReadFile("../../../action.yml")
	if err := yaml.Unmarshal(data, &action); err != nil || len(action.Runs.Steps) == 0 {
		t.Fatal("no steps: ", err)
	}
	for _, step := range action.Runs.Steps {
		cmd := exec.Command("shellcheck", "--shell=bash", "-")
		cmd.Stdin = strings.NewReader(step.Run)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	}
}
