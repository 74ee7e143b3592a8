package scaffold

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
)

const (
	nodeSource   = "import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'\n"
	pythonSource = "from mcp.server.fastmcp import FastMCP\nif __name__ == '__main__': pass\n"
	goSource     = "var server = mcp.NewServer(nil, nil)\n"
	goMain       = "func main() {}\n"

	plainNode   = "-- package.json --\n{\"name\": \"shelf\"}\n-- server.js --\n" + nodeSource
	startedNode = "-- package.json --\n" + `{"scripts": {"build": "tsc", "start": "node out/a.js"}}` +
		"\n-- a.ts --\n" + nodeSource
	published = "-- .github/workflows/npm.yml --\non: {push: {tags: [v*]}}\nrun: npm publish\n"
	onMain    = "-- .github/workflows/ship.yml --\non: {push: {branches: [main]}}\n"
	nodeBin   = "-- package.json --\n" + `{"name": "@shelf/mcp", "version": "1.0.0", "bin": "cli.js"}` + "\n-- cli.js --\n"
	listed    = "-- server.json --\n" + `{"name": "com.example/shelf", "remotes": [{"url": "https://example.com/mcp/"}],
		"packages": [{"registryType": "oci", "identifier": "docker.io/acme/shelf:1"},
		{"registryType": "npm", "identifier": "@shelf/mcp", "transport": {"type": "stdio"},
		"packageArguments": [{"type": "positional", "value": "serve"}, {"type": "named", "name": "--port"},
			{"type": "named", "name": "--root", "isRequired": true, "default": "."}],
		"environmentVariables": [{"name": "SHELF_KEY", "isRequired": true, "isSecret": true}, {"name": "LOG"},
{"name": "SHELF_PASS", "isSecret": true}]}]}` + "\n"
)

// What init says and writes for a project holds each wanted text, and none that starts with "!".
var projects = []struct {
	name, files string
	want        []string
}{
	{"bins", "-- package.json --\n\ufeff" + `{"name": "@acme/shelf", "version": "1.2.0", "scripts": {"build": "tsc"},
		"bin": {"admin": "dist/admin.js", "shelf-mcp": "./dist/mcp.js"}}` +
		"\n-- pnpm-lock.yaml --\n-- .nvmrc --\n-- src/a.ts --\n" + nodeSource,
		[]string{"  shelf:", "args: [dist/mcp.js]", "version_from: package.json", "node-version-file: .nvmrc",
			"- run: pnpm install --frozen-lockfile\n      - run: pnpm run build", "needs: contract", "mode: gate"}},
	{"main that is not there", "-- package.json --\n" + `{"main": "index.js"}` + "\n-- server.js --\n" + nodeSource,
		[]string{"args: [server.js]", "run: npm install\n", "!version_from", "!run build"}},
	{"start script", "-- package.json --\n" + `{"scripts": {"start": "tsx a.ts"}}` + "\n-- a.ts --\n" + nodeSource,
		[]string{"command: npm", "--silent, start]"}},
	{"no way to start", "-- package.json --\n{\"name\": \"shelf\"}\n-- a.ts --\n" + nodeSource,
		[]string{"Add it with: mcpdrift pin shelf -- COMMAND", "run: npm install", "!  shelf:"}},
	{"agent", "-- package.json --\n{}\n-- a.js --\nimport '@modelcontextprotocol/sdk/client/index.js'\n" +
		"-- a.test.js --\n" + nodeSource + "-- node_modules/b/b.js --\n" + nodeSource,
		[]string{"No server was found", "pin NAME -- COMMAND", "workflow_call", "!npm", "!needs: contract"}},
	{"only in dist", "-- package.json --\n" + `{"bin": "dist/a.js"}` + "\n-- dist/a.js --\n" + nodeSource,
		[]string{"args: [dist/a.js]", "mode: gate"}},
	{"workspace", "-- package.json --\n" + `{"name": "root", "workspaces": ["p/*"]}` +
		"\n-- p/a/package.json --\n" + `{"name": "@acme/shelf", "version": "1.0.0", "bin": "out/a.js",
		"scripts": {"build": "tsc"}}` + "\n-- p/a/src/a.ts --\n" + nodeSource + "-- p/a/src/b.ts --\n" + nodeSource +
		"-- p/b/package.json --\n" + `{"name": "desk", "bin": "./b.js"}` + "\n-- p/b/b.js --\n" + nodeSource +
		"-- p/c/package.json --\n" + `{"name": "common", "main": "c.js"}` + "\n-- p/c/c.js --\n" + nodeSource,
		[]string{"  shelf:\n    command: node\n    args: [out/a.js]\n    cwd: p/a\n    version_from: p/a/package.json",
			"args: [b.js]\n    cwd: p/b", "run: (cd ./p/a && npm run build)", `"**shelf@*.*"`, `"**desk/v*.*"`,
			"!common", "!  root:", "!shelf-dev"}},
	{"yarn 1", startedNode + "-- yarn.lock --\n",
		[]string{"command: yarn", "run: yarn install --frozen-lockfile\n      - run: yarn run build", "!corepack"}},
	{"later yarn", startedNode + "-- yarn.lock --\n__metadata:\n",
		[]string{"args: [start]", "corepack\n      - run: yarn install --immutable\n      - run: yarn run build"}},
	{"later yarn runs a file", plainNode + "-- yarn.lock --\n__metadata:\n",
		[]string{"command: yarn", "args: [node, server.js]"}},
	{"bun", startedNode + "-- bun.lock --\n",
		[]string{"command: bun", "setup-bun@v2\n      - run: bun install --frozen-lockfile\n      - run: bun run build"}},
	{"bun runs TypeScript", "-- package.json --\n" + `{"bin": "a.ts"}` + "\n-- bun.lockb --\n-- a.ts --\n" + nodeSource,
		[]string{"command: bun", "args: [a.ts]"}},
	{"damaged manifest", "-- package.json --\n{\n-- a.js --\n" + nodeSource, []string{"package.json was not used: unexpected end"}},
	{"also in a client's file", plainNode + "-- .mcp.json --\n" +
		`{"mcpServers": {"dev": {"command": "node", "args": ["./server.js"]}}}`,
		[]string{"dev is yours: server.js makes an MCP server", "!  shelf:"}},
	{"a publisher", plainNode + published, []string{"In npm.yml, give", `"${{ github.ref_name }}"}`, "!gh release create", "!package:"}},
	{"a publisher that also runs by hand", nodeBin + nodeSource +
		"-- .github/workflows/npm.yml --\non: [release, workflow_dispatch]\nrun: npm publish\n",
		[]string{"github.ref_type == 'tag' &&", "package: npm:@shelf/mcp"}},
	{"changesets", plainNode + onMain + "uses: changesets/action@v1", []string{"In ship.yml, a bot", "!ref_name"}},
	{"release-please", plainNode + onMain + "uses: googleapis/release-please-action@v4", []string{"a bot", "!ref_name"}},
	{"semantic-release", plainNode + onMain + "run: npx semantic-release", []string{"verifyReleaseCmd", "!ref_name"}},
	{"a publisher on a branch", plainNode + onMain + "run: npm publish", []string{"fill in VERSION", "!ref_name"}},
	{"server.json, with the server in a dependency", nodeBin + listed,
		[]string{"shelf-mcp is yours: server.json describes it", "package: npm:@shelf/mcp", "SHELF_KEY: ${SHELF_KEY}",
			"args: [cli.js, serve, --root, '${SHELF_MCP_ROOT:-.}']", "secrets.SHELF_KEY", "published: true",
			"mcpdrift pin shelf-mcp --history 5", "!LOG", "to its env: SHELF_PASS", "!--port"}},
	{"its own releases in clients' files", nodeBin + listed +
		"-- gemini-extension.json --\n" + `{"mcpServers": {"a": {"command": "${extensionPath}/shelf"}}}` +
		"\n-- .cursor/mcp.json --\n" + `{"mcpServers": {"b": {"url": "https://example.com/mcp"},
			"c": {"command": "docker", "args": ["run", "acme/shelf"]}}}` +
		"\n-- .mcp.json --\n" + `{"mcpServers": {"d": {"command": "npx", "args": ["@shelf/mcp@latest"]},
			"e": {"command": "npx", "args": ["acme"]}}}`,
		[]string{"gemini-extension.json was not imported", ".cursor/mcp.json was not imported", "import:\n  - .mcp.json\ns",
			"d is skipped: it is a release", "e is a vendor's: it runs npm:acme, which no manifest here defines"}},
	{"an image's launch", "-- go.mod --\nmodule example.com/shelf\n-- main.go --\n" + goMain +
		"-- Dockerfile --\nENTRYPOINT [\"/shelf\"]\nCMD [\"stdio\"]\n-- server.json --\n" +
		`{"name": "a/b", "packages": [{"registryType": "oci", "identifier": "acme/shelf", "runtimeArguments":
			[{"type": "named", "name": "-e", "value": "SHELF_TOKEN={token}", "isRequired": true}]}]}`,
		[]string{"args: [run, ., stdio]", "SHELF_TOKEN: ${SHELF_TOKEN}", "!published: true", "!package:"}},
	{"over HTTP", nodeBin + "-- server.json --\n" + `{"name": "a/b", "packages": [{"registryType": "npm",
		"identifier": "@shelf/mcp", "transport": {"type": "streamable-http", "url": "http://localhost:8080/mcp"}}]}`,
		[]string{"url: http://localhost:8080/mcp"}},
	{"damaged server.json", nodeBin + "-- server.json --\n{,}", []string{"server.json was not used: invalid character"}},
	{"another server.json", "-- package.json --\n{}\n-- server.json --\n" + `{"name": "web", "port": 80}`,
		[]string{"No server was found"}},
	{"in subfolders", "-- package.json --\n{}\n-- .gitmodules --\n-- api/pyproject.toml --\n" +
		"[project]\nname = 'api'\nscripts.api = 'a:b'\n-- api/uv.lock --\n-- api/a.py --\n" + pythonSource +
		"-- tools/requirements.txt --\n-- tools/main.py --\n" + pythonSource +
		"-- web/package.json --\n" + `{"name": "api", "main": "a.js"}` + "\n-- web/a.js --\n" + nodeSource,
		[]string{"  api-2:\n    command: uv\n    args: [run, api]\n    cwd: api", "(cd ./api && uv sync --locked)",
			"args: [main.py]\n    cwd: tools", "(cd ./tools && python -m pip install --requirement requirements.txt)",
			"(cd ./web && npm install)", "submodules: recursive", "git submodule update --init --recursive && "}},
	{"rust", "-- Cargo.toml --\n[workspace]\n-- crates/a/Cargo.toml --\n[package]\nname = 'shelf'\n" +
		"version.workspace = true\n-- crates/a/src/main.rs --\nimpl ServerHandler for Shelf {}\n",
		[]string{"args: [run, --quiet, --bin, shelf]\n    cwd: crates/a", "cargo build --bin shelf", "!version_from"}},
	{"pnpm by its lock", plainNode + "-- pnpm-lock.yaml --\nlockfileVersion: '9.0'\n",
		[]string{"action-setup@v4\n        with:\n          version: 10\n", "has no packageManager"}},
	{"pnpm as installed", plainNode + "-- pnpm-lock.yaml --\nlockfileVersion: '9.0'\n" +
		"-- node_modules/.modules.yaml --\npackageManager: pnpm@9.1.0\n", []string{"  version: 9\n"}},
	{"pnpm as named", "-- package.json --\n" + `{"packageManager": "pnpm@11.0.0"}` + "\n-- pnpm-lock.yaml --\n-- a.js --\n" +
		nodeSource, []string{"package_json_file: package.json", "!has no packageManager"}},
	{"vendors' programs", "-- .mcp.json --\n" + `{"a": {"command": "bunx", "args": ["a"]}, "b": {"command": "pnpm"},
		"c": {"command": "deno"}, "d": {"command": "go", "args": ["run", "example.com/d@latest"]}, "e": {"command": "acme"}}` +
		"\n-- go.mod --\nmodule example.com/shelf\n-- main.go --\n" + goMain + goSource,
		[]string{"setup-bun@", "--global pnpm@", "setup-deno@", "go-version: stable", "!go-version-file", "may lack acme."}},
	{"a gated publisher", plainNode + published + workflow.GateJob("1.0.0"), []string{"!npm.yml", "!gh release create"}},
	{"uv", "-- pyproject.toml --\n[project]\nname = 'shelf'\ndynamic = ['version']\n-- uv.lock --\n-- main.py --\n" +
		pythonSource,
		[]string{"args: [run, python, main.py]", "need.\n      - run: pipx install uv\n      - run: uv sync --locked",
			"!version_from", "!setuptools"}},
	{"poetry", "-- pyproject.toml --\n[tool.poetry]\nname = 'shelf'\nversion = '0.3.0'\nscripts.serve = 'a:b'\n" +
		"-- poetry.lock --\n-- a.py --\n" + pythonSource,
		[]string{"command: poetry", "args: [run, serve]", "run: poetry install", "version_from: pyproject.toml"}},
	{"flat setuptools", "-- pyproject.toml --\n[project]\nname = 'shelf'\n-- shelf/a.py --\n" + pythonSource,
		[]string{"setuptools will take contracts/ for a package", "pip install --editable ."}},
	{"go", "-- go.mod --\nmodule example.com/shelf/v2\n-- internal/a.go --\n" + goSource +
		"-- cmd/admin/main.go --\n" + goMain + "-- cmd/shelf-mcp/main.go --\n" + goMain,
		[]string{"  shelf:", "args: [run, ./cmd/shelf-mcp]", "go-version-file: go.mod", `!go-version: "`}},
	{"only vendors", "-- .mcp.json --\n" + `{"a": {"url": "https://example.com"}}`, []string{"mode: gate", "!workflow_call"}},
	{"login", "-- mcpdrift.yaml --\nversion: 1\nservers:\n  v:\n    url: https://mcp.example.com\n" +
		"    login: {secret: '${V_LOGIN}', save_command: gh secret set V_LOGIN --env logins}\n",
		[]string{`environment: "logins"`, "group: mcpdrift-login, queue: max", "secrets.V_LOGIN", "!cancel-in-progress: true"}},
}

func TestProjects(t *testing.T) {
	for _, project := range projects {
		t.Run(project.name, func(t *testing.T) {
			dir := t.TempDir()
			t.Chdir(dir)
			if err := txtar.Write(txtar.Parse([]byte(project.files)), dir); err != nil {
				t.Fatal(err)
			}
			result, err := Run(Options{Action: "./", IsCommittable: func(string) bool { return true }})
			if err != nil {
				t.Fatal(err)
			}
			all := strings.Join(slices.Concat(result.Servers, result.Notes, result.Steps), "\n")
			for _, file := range result.Files {
				content, _ := os.ReadFile(file.Path)
				all += "\n" + string(content)
			}
			for _, want := range project.want {
				if text, unwanted := strings.CutPrefix(want, "!"); strings.Contains(all, text) == unwanted {
					t.Errorf("want %q in:\n%s", want, all)
				}
			}
		})
	}
}
