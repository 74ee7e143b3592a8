package launch

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ line, pkg, exact, program, args string }{
		{"npx -y @acme/files@1.2.3 ./data -v", "npm:@acme/files@1.2.3", "1.2.3", "", "./data -v"},
		{"npx.cmd --registry https://example.com acme@^1.2.3", "npm:acme@^1.2.3", "", "", ""},
		{"npx acme@1.2", "npm:acme@1.2", "", "", ""},
		{"npx -p acme@2.0.0-rc.1 acme-mcp a", "npm:acme@2.0.0-rc.1", "2.0.0-rc.1", "acme-mcp", "a"},
		{"npm exec acme -- --a", "npm:acme", "", "", "--a"},
		{"npx acme@${VERSION}", "npm:acme@${VERSION}", "", "", ""},
		{"uvx -p 3.12 acme==1.2 a", "pypi:acme@1.2", "1.2", "", "a"},
		{"uvx --from acme[mcp]>=1 acme-mcp", "pypi:acme[mcp]@>=1", "", "acme-mcp", ""},
		{"uvx --from . acme a", "", "", "acme", "a"},
		{"uvx --from git+https://example.com/a acme", "", "", "acme", ""},
		{"go run example.com/acme/cmd@v1.2.3 stdio", "go:example.com/acme/cmd@v1.2.3", "1.2.3", "", "stdio"},
		{"go run ./cmd/mcp stdio", "", "", "", "stdio"},
		{"deno run -A jsr:@acme/mcp a", "jsr:@acme/mcp", "", "", "a"},
		{"node node_modules/@acme/files/cli.js a", "npm:@acme/files", "", "", "a"},
		{"node --env-file .env dist/index.js --all", "", "", "", "--all"},
		{"npx -y tsx src/index.ts --all", "", "", "", "--all"},
		{"uv --directory api run --with a python -m acme --all", "", "", "", "--all"},
		{"uv run acme --all", "", "", "", "--all"},
		{"npm --silent start", "", "", "", ""},
		{"npm run mcp -- --all", "", "", "", "--all"},
		{"./bin/server --all", "", "", "", "--all"},
		{"npx", "", "", "", ""},
	} {
		words := strings.Fields(c.line)
		l := Parse(words[0], words[1:])
		pkg := strings.TrimPrefix(l.Package.String(), ":")
		if pkg != c.pkg || l.Package.ExactVersion() != c.exact || l.Program != c.program || strings.Join(l.Args, " ") != c.args {
			t.Errorf("%s: got %+v", c.line, l)
		}
	}
}

func TestParsePackageRefusesWhatIsNoName(t *testing.T) {
	for _, ref := range []string{
		"acme", "npm:", "npm:--help", "npm:../a", "npm:a/b", "npm:a@file:b", "npm:a@", "pypi:-e", "pypi:a@https://b", "go:a.b/c@v1",
	} {
		if p, err := ParsePackage(ref); err == nil {
			t.Errorf("%s: got %+v", ref, p)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("npx -y -p @acme/files@1.2.3 files ./data")
	f.Add("uv --directory api run uvx --from acme[a]==1 acme")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		if p := Parse(words[0], words[1:]).Package; p.IsInstallable() && strings.HasPrefix(p.Name, "-") {
			t.Errorf("%q would be taken for a flag", p.Name)
		}
	})
}
