package check

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

type object = map[string]any

// drawStep returns a list of three tools, of which one is deprecated, and that list after a few edits.
func drawStep(r *rand.Rand) (old, new []object) {
	draw := func(name, description string, maximum int) object {
		properties := object{name + "_limit": object{"type": "integer", "maximum": maximum, "description": "How many."}}
		return object{"name": name, "description": description, "inputSchema": object{"type": "object", "properties": properties}}
	}
	old = []object{draw("buy", "Buys shares.", 10), draw("list", "Deprecated: do without.", 10), draw("ping", "Is it up?", 10)}
	for i, tool := range old {
		name := tool["name"].(string)
		description := tool["description"].(string)
		switch edit := r.IntN(7); {
		case edit <= 1 && i < 2: // one tool always stays, so that the list can be pinned
		case edit == 2:
			new = append(new, draw(name, description, 5))
		case edit == 3:
			new = append(new, draw(name, description, 20))
		case edit == 4:
			new = append(new, draw(name, description+" Now with more words.", 10))
		default:
			new = append(new, tool)
		}
	}
	if r.IntN(4) == 0 {
		new = append(new, object{"name": "zoom", "description": "Magnifies.", "inputSchema": object{"type": "object", "properties": object{}}})
	}
	return old, new
}

// drawPolicy returns an entry's settings.
func drawPolicy(r *rand.Rand) object {
	severities := []string{"off", "info", "warning", "breaking"}
	ids := []string{"tool-removed", "input-bound-narrowed", "description-changed", "item-added"}
	choices := object{
		"deprecation": object{"days": []int{30, 9000}[r.IntN(2)]},
		"rules":       object{ids[r.IntN(len(ids))]: severities[r.IntN(len(severities))]},
		"waivers":     []object{{"rule": ids[r.IntN(2)], "tool": []string{"buy", "*"}[r.IntN(2)], "reason": "no harm"}},
		"uses":        []string{[]string{"buy", "list", "ping"}[r.IntN(3)]},
		"masks":       []object{{"tool": "*", "path": "/description", "pattern": " Now.*"}},
	}
	entry := object{}
	for _, key := range []string{"deprecation", "rules", "waivers", "uses", "masks"} {
		if r.IntN(2) == 0 {
			entry[key] = choices[key]
		}
	}
	return entry
}

// verdictOf words what an outcome says of a step, less what only a check has to say of the config or the version.
func verdictOf(outcome report.Server) string {
	words := fmt.Sprintf("%v; needs %q; %d silenced", outcome.Error, outcome.Bump, outcome.Silenced)
	for _, f := range outcome.Findings {
		if f.Rule != rules.WaiverUnused.ID && f.Rule != rules.VersionTooLow.ID {
			words += fmt.Sprintf("\n%s %s %s: %s by %s", f.ID, f.Tool, f.Rule, f.Severity, f.SettledBy)
		}
	}
	return words
}

func TestEveryCommandGivesOneVerdict(t *testing.T) {
	testenv.Need(t, "git")
	grounds := map[rules.Ground]bool{}
	for seed := range uint64(40) {
		t.Chdir(t.TempDir())
		write := func(file string, value any) {
			testenv.Must(0, os.WriteFile(file, testenv.Must(json.Marshal(value)), 0o644))
		}
		git := func(args ...string) {
			cmd := exec.Command("git", append([]string{"-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
			cmd.Env = append(os.Environ(), "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z")
			testenv.Must(cmd.Output())
		}
		r := rand.New(rand.NewPCG(seed, 0))
		old, new := drawStep(r)
		write("old.json", old)
		write("new.json", new)
		entry := drawPolicy(r)
		write("mcpdrift.yaml", object{"servers": object{"s": entry}})
		p := &server.Project{ConfigPath: "mcpdrift.yaml", Store: contract.Store{Dir: "contracts"}}
		p.Config = testenv.Must(config.Load(p.ConfigPath))
		check := func(o Options) report.Server {
			o.From = "new.json"
			return testenv.Must(Servers(t.Context(), p, server.Selection{Names: []string{"s"}}, o))[0]
		}

		git("init", "-q")
		testenv.Must(PinSaved(t.Context(), p, "s", "old.json", PinOptions{As: "1.0.0"}))
		git("add", "-A")
		git("commit", "-qm", "pin")
		git("tag", "v1.0.0")

		checked := check(Options{})
		outcomes := map[string]report.Server{
			"pin":             testenv.Must(PinSaved(t.Context(), p, "s", "new.json", PinOptions{As: "1.1.0"}))[0],
			"check --pr":      check(Options{Base: BaseRef{Ref: "HEAD"}, Unreleased: true, Locked: true}),
			"check --release": check(Options{Release: true, Semver: true, As: "v1.1.0"}),
			"diff":            testenv.Must(Diff(t.Context(), p, "s@1.0.0", "s@1.1.0")),
			"log":             testenv.Must(Log(t.Context(), p, "s", LogOptions{})).Steps[0].Server,
		}
		for command, outcome := range outcomes {
			if verdictOf(outcome) != verdictOf(checked) {
				t.Errorf("seed %d, under %v: check says %s\nbut %s says %s", seed, entry, verdictOf(checked), command, verdictOf(outcome))
			}
		}
		for _, f := range checked.Findings {
			grounds[f.SettledBy] = true
		}
	}
	for _, ground := range []rules.Ground{rules.ByDefault, rules.ByConfig, rules.ByUse, rules.ByWaiver, rules.ByDeprecation} {
		if !grounds[ground] {
			t.Errorf("no finding was settled by %s", ground)
		}
	}
}
