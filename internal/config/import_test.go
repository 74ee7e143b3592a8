package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func imported(paths ...string) (string, error) {
	_, data, notes, err := Import("mcpdrift.yaml", paths)
	return strings.TrimPrefix(string(data), header) + strings.Join(append(notes, ""), "\n"), err
}

// Each archive holds clients' files, then the config and notes that they give.
func TestImport(t *testing.T) {
	for _, name := range must(filepath.Glob("testdata/import/*.txtar")) {
		path := must(filepath.Abs(name))
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive := must(txtar.ParseFile(path))
			t.Chdir(t.TempDir())
			var paths []string
			want := &archive.Files[len(archive.Files)-1]
			for _, f := range archive.Files[:len(archive.Files)-1] {
				must(0, os.MkdirAll(filepath.Dir(f.Name), 0o777))
				must(0, os.WriteFile(f.Name, []byte(strings.NewReplacer("@ONE@", token, "@TWO@", other).Replace(string(f.Data))), 0o644))
				paths = append(paths, f.Name)
			}
			got := must(imported(paths...))
			if strings.Contains(got, token) || strings.Contains(got, other) {
				t.Fatalf("a credential was kept:\n%s", got)
			}
			if *update {
				want.Data = []byte(got)
				must(0, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
			equal(t, got, string(want.Data))
		})
	}
}

func TestImportFaults(t *testing.T) {
	t.Chdir(t.TempDir())
	for src, want := range map[string]string{
		"":                                    "c: lists no MCP servers",
		"{\n\"a\": " + token + "}":            "c: not valid JSON at line 2, column 6",
		"[mcp_servers.a]\ncommand = " + token: "c: not valid TOML at line 2",
		"{\n<<<<<<< HEAD\n}":                  "merge-conflict markers",
		strings.Repeat("[", 2_000_000):        "too many",
		`{"servers":{"a":{"command":["x","y"]}}}`:         `c: server "a": "command" must be a string`,
		`{"servers":{"a":{"command":"x","args":"-y z"}}}`: `"args" must be a list`,
	} {
		must(0, os.WriteFile("c", []byte(src), 0o644))
		if _, err := imported("c"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("%.60q: got %v, want %s", src, err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, name := range must(filepath.Glob("testdata/import/*.txtar")) {
		f.Add(must(txtar.ParseFile(name)).Files[0].Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "c")
		must(0, os.WriteFile(path, data, 0o644))
		if got, err := imported(path); err == nil && !strings.HasPrefix(got, "servers:") {
			t.Errorf("got %s", got)
		}
	})
}
