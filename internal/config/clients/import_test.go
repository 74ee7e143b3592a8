package clients_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
)

var update = flag.Bool("update", false, "rewrite the expected configs")

const (
	token = "k9Zq3Xv7" + "Lm2Rt8Wb4Nc6"
	other = "p4Hs8Jd2" + "Fg6Ty1Ub5Ek9"
)

// configFrom returns the config that clients' files give, less its header, and then the notes.
func configFrom(paths ...string) (string, error) {
	imported, err := config.NewPlan(nil, paths)
	if err != nil {
		return "", err
	}
	draft, err := config.NewDraft("mcpdrift.yaml", imported)
	if err != nil {
		return "", err
	}
	_, servers, _ := strings.Cut(string(draft.Text), "version: 1\n")
	return servers + strings.Join(slices.Concat(imported.Notes, draft.Notes), "\n") + "\n", nil
}

// Each archive holds clients' files, then the config and notes that they give.
func TestImport(t *testing.T) {
	withCredentials := strings.NewReplacer("@ONE@", token, "@TWO@", other)
	for _, name := range testenv.Must(filepath.Glob("testdata/*.txtar")) {
		path := testenv.Must(filepath.Abs(name))
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive := testenv.Must(txtar.ParseFile(path))
			t.Chdir(t.TempDir())
			var paths []string
			want := &archive.Files[len(archive.Files)-1]
			for _, f := range archive.Files[:len(archive.Files)-1] {
				testenv.Must(0, os.MkdirAll(filepath.Dir(f.Name), 0o777))
				testenv.Must(0, os.WriteFile(f.Name, []byte(withCredentials.Replace(string(f.Data))), 0o644))
				paths = append(paths, f.Name)
			}
			got := testenv.Must(configFrom(paths...))
			if strings.Contains(got, token) || strings.Contains(got, other) {
				t.Fatalf("a credential was kept:\n%s", got)
			}
			if *update {
				want.Data = []byte(got)
				testenv.Must(0, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
			if got != string(want.Data) {
				t.Errorf("got\n%s\nwant\n%s", got, want.Data)
			}
		})
	}
}

func TestImportFaults(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ src, want string }{
		{"", "c: lists no MCP servers"},
		{"```json\n{}\n```", "Markdown fence"},
		{`{"openapi":"3.1.0","servers":[{"url":"https://example.com"}]}`, "c: lists no MCP servers"},
		{`{"theme":"dark","update":{"url":"https://example.com"}}`, "c: lists no MCP servers"},
		{`{"mcpServers":["./other.json"]}`, "c: lists no MCP servers"},
		{"{\n\"a\": " + token + "}", "c: not valid JSON at line 2, column 6"},
		{"{\n“servers”: {}}", "c: not valid JSON at line 2, column 1"},
		{"[mcp_servers.a]\ncommand = " + token, "c: not valid TOML at line 2"},
		{"{\n<<<<<<< HEAD\n}", "c: line 2 holds merge-conflict markers"},
		{strings.Repeat("[", 2_000_000), "too many"},
		{`{"servers":{"a":{"command":["x","y"]}}}`, `c: server "a": "command" must be a string`},
		{`{"servers":{"a":{"command":"x","args":"-y z"}}}`, `"args" must be a list`},
	} {
		testenv.Must(0, os.WriteFile("c", []byte(c.src), 0o644))
		_, err := configFrom("c")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), token) {
			t.Errorf("%.60q: got %v, want %s", c.src, err, c.want)
		}
	}
}

func TestFindPassesOverOtherManifests(t *testing.T) {
	t.Chdir(t.TempDir())
	for src, want := range map[string]int{
		`{"name": "app", "icons": []}`:                              0,
		`{% include manifest %}`:                                    0,
		`{"name": "s", "server": {"mcp_config": {"command": "s"}}}`: 1,
	} {
		testenv.Must(0, os.WriteFile("manifest.json", []byte(src), 0o644))
		if found := clients.Find("."); len(found) != want {
			t.Errorf("%s: found %q", src, found)
		}
	}
}

func TestAServerIsAVendorOnlyByAFact(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Must(0, txtar.Write(txtar.Parse([]byte(`
-- packages/mcp/package.json --
{"name": "@hotel/mcp", "bin": {"hotel": "cli.js"}}
-- node_modules/acme/package.json --
{"name": "acme"}
-- api/pyproject.toml --
project.name = "Hotel_MCP"
-- go.mod --
module example.com/hotel/v2
`)), "."))
	isVendor := func(line string) bool {
		words := strings.Fields(line)
		entry := map[string]any{"command": words[0], "args": words[1:]}
		if len(words) == 2 && words[0] == "url" {
			entry = map[string]any{"url": words[1]}
		}
		testenv.Must(0, os.WriteFile(".mcp.json", []byte(jsonv.Compact(map[string]any{"s": entry})), 0o644))
		return testenv.Must(config.NewPlan([]string{".mcp.json"}, nil)).Servers[0].Vendor
	}
	ours := []string{
		"node dist/index.js", "./bin/server", "npx -y tsx src/index.ts", "npx tsx src", "go run .", "npm run mcp",
		"cargo run", "uv run hotel-mcp", "uvx --from . hotel", "python3 -m hotel.server", "bash -c cd", "make serve",
		"hotel-mcp", "/usr/local/bin/acme", ".venv/bin/acme", "npx some-loader src/index.ts", "npx .", "npx server.js",
		"npx -y @hotel/mcp@latest", "npx hotel", "uvx hotel-mcp", "go run example.com/hotel/v2/cmd@latest",
		"docker compose run mcp", "docker run -v .:/app node /app/main.js", "uvx --from git+https://example.com/a a",
		"url http://localhost:3000/mcp", "url http://127.0.0.1:${PORT}", "url http://[::1]/", "url http://0.0.0.0:80",
		"url ${URL}", "url https://${HOST}/mcp",
	}
	vendors := []string{
		"npx -y @acme/files ./data", "npx acme.js@latest", "docker run -i mcp/acme", "go run example.com/acme@latest",
		"uvx acme --repository .", "uvx --from acme acme-mcp", "uv tool run acme", "pnpm dlx acme", "npm exec acme",
		"bunx acme", "node node_modules/acme/index.js", "deno run -A jsr:@acme/mcp", "uvx hotel",
		"url https://example.com/${KEY}", "url https://${TEAM}.example.com", "url ${URL:-https://example.com}",
	}
	for _, line := range slices.Concat(ours, vendors) {
		if got := isVendor(line); got != slices.Contains(vendors, line) {
			t.Errorf("%s: vendor is %t", line, got)
		}
	}
	testenv.Must(0, os.WriteFile("api/Dockerfile.dev", nil, 0o644))
	if isVendor("docker run -i mcp/acme") {
		t.Error("an image is a vendor's beside a Dockerfile")
	}
}

func FuzzImport(f *testing.F) {
	for _, name := range testenv.Must(filepath.Glob("testdata/*.txtar")) {
		f.Add(testenv.Must(txtar.ParseFile(name)).Files[0].Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "c")
		testenv.Must(0, os.WriteFile(path, data, 0o644))
		if got, err := configFrom(path); err == nil && !strings.HasPrefix(got, "servers:") {
			t.Errorf("got %s", got)
		}
	})
}
