package refs

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/rules"
)

var update = flag.Bool("update", false, "rewrite the findings in testdata/repositories.txtar")

// listOf reads a list in the notation of repositories.txtar.
func listOf(t *testing.T, notation string) history.Version {
	tools := []any{}
	for line := range strings.Lines(strings.TrimSpace(notation)) {
		words := strings.Fields(line)
		properties := map[string]any{}
		required := []string{}
		hints := map[string]bool{}
		entry := map[string]any{"name": words[0], "description": "Does " + words[0][:4], "annotations": hints}
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "reads":
				hints["readOnlyHint"] = true
			case "destroys":
				hints["destructiveHint"] = true
			case "asks":
				entry["_meta"] = map[string]bool{"anthropic/requiresUserInteraction": true}
			case "dispatches":
				properties["tool"] = map[string]any{"type": "string"}
				properties["arguments"] = map[string]any{"type": "object"}
			case "behind":
				entry[contract.DispatcherKey] = value
			case "needs":
				properties[value] = map[string]any{"type": "string"}
				required = append(required, value)
			default:
				properties[key] = map[string]any{"enum": strings.Split(value, ",")}
				required = append(required, key)
			}
		}
		entry["inputSchema"] = map[string]any{"type": "object", "properties": properties, "required": required}
		tools = append(tools, entry)
	}
	list, err := contract.Parse([]byte(asJSON(map[string]any{"formatVersion": 1, "tools": tools})))
	if err != nil {
		t.Fatal(err)
	}
	return history.Version{Snapshot: list}
}

func TestRepositories(t *testing.T) {
	const path = "testdata/repositories.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for i, file := range archive.Files {
		name, inside, _ := strings.Cut(file.Name, "/")
		if inside != "want" {
			files[inside] = string(file.Data)
			continue
		}
		t.Run(name, func(t *testing.T) {
			got := checkRepository(t, files)
			if !*update && got != string(file.Data) {
				t.Errorf("the findings are:\n%s", got)
			}
			archive.Files[i].Data = []byte(got)
		})
		files = map[string]string{}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// checkRepository returns a repository's findings, and checks what --fix makes of its files.
func checkRepository(t *testing.T, given map[string]string) string {
	var versions []history.Version
	for notation := range strings.SplitSeq(given["release"], "→") {
		versions = append(versions, listOf(t, notation))
	}
	server := newPinned([]string{"notes"}, versions)
	server.since = 0
	files := map[string]string{}
	for name, content := range given {
		if name != "release" && !strings.HasSuffix(name, ".fixed") {
			files[name] = content
		}
	}
	root := t.TempDir()
	x := indexOfFiles(t, newVocabulary([]*pinned{server}), root, files)
	var got strings.Builder
	for _, f := range rules.Decide(x.Stale("notes"), rules.Policy{}, rules.Evidence{}).Findings {
		fmt.Fprintf(&got, "%v %s %s: %s\n", f.References, f.Severity, f.Tool, f.Message)
		if f.Detail != "" {
			fmt.Fprintf(&got, "  %s\n", f.Detail)
		}
	}
	if _, err := x.mend(x.mendable("notes", rules.Policy{})); err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if fixed, isFixed := given[name+".fixed"]; isFixed {
			want = fixed
		}
		if now, _ := os.ReadFile(filepath.Join(root, name)); string(now) != want {
			t.Errorf("--fix makes %s:\n%s", name, now)
		}
	}
	return got.String()
}
