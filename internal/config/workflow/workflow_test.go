package workflow

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

var update = flag.Bool("update", false, "rewrite this repository's workflows")

// This repository runs what init writes.
func TestOwnWorkflows(t *testing.T) {
	files, err := Options{Action: "./", Own: true, Commands: []string{"go"}}.Files()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if *update {
			if err := os.WriteFile("../../../"+f.Path, f.Data, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if have, _ := os.ReadFile("../../../" + f.Path); string(have) != string(f.Data) {
			t.Errorf("%s is stale; run go test ./internal/config/workflow -update", f.Path)
		}
	}
}

func TestSecretsReachOnlyTheCheck(t *testing.T) {
	files, err := Options{Action: Placeholder, Variables: []string{"GITHUB_TOKEN", "HOME", "api_key"}}.Files()
	if err != nil {
		t.Fatal(err)
	}
	const want = `
        env:
          GITHUB_TOKEN: ${{ secrets.MCP_GITHUB_TOKEN }}
          api_key: ${{ secrets.API_KEY }}
`
	for _, f := range files {
		check, publish, _ := strings.Cut(string(f.Data), "  publish:")
		if !strings.Contains(check, want) || !strings.Contains(check, "FILL IN") || strings.Contains(publish, "secrets.") {
			t.Errorf("%s:\n%s", f.Path, f.Data)
		}
	}
}

func TestBadAction(t *testing.T) {
	for _, action := range []string{"", "mcpdrift", "me/mcpdrift", "./\n- run: x"} {
		if _, err := (Options{Action: action}).Files(); err == nil {
			t.Errorf("accepted %q", action)
		}
	}
}

func TestACandidateIsPublishedAsAPrerelease(t *testing.T) {
	testenv.Need(t, "bash")
	var release struct {
		Jobs struct {
			Publish struct{ Steps []struct{ Run string } }
		}
	}
	testenv.Must(0, yaml.Unmarshal(testenv.Must(Options{Action: "./", Release: true}.Files())[2].Data, &release))
	const gh = `gh() { [ "$2" = create ] && echo "$@"; }` + "\n"
	for tag, want := range map[string]string{
		"v2.0.0": "false", "notes-v2.0.0": "false", "python-3.12-v1.0.0": "false", "2.0.0.post1": "false",
		"v2.0.0-rc.1": "true", "@acme/notes@2.0.0-0": "true", "2.0.0b1": "true", "2.0.0.dev1": "true",
	} {
		cmd := exec.Command("bash", "-ec", gh+release.Jobs.Publish.Steps[0].Run)
		cmd.Env = []string{"GITHUB_REF_NAME=" + tag}
		if out := string(testenv.Must(cmd.Output())); !strings.Contains(out, "--prerelease="+want) {
			t.Errorf("%s: ran gh %s", tag, out)
		}
	}
}
