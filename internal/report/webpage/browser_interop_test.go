//go:build interop

package webpage_test

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

var update = flag.Bool("update", false, "remake the picture in the README")

const root = "../../.."

// A project is a folder in which the built command writes pages.
type project struct {
	t   *testing.T
	dir string
}

// newProject returns a project that has the example server's contracts.
func newProject(t *testing.T) project {
	p := project{t: t, dir: t.TempDir()}
	p.must(os.CopyFS(filepath.Join(p.dir, "contracts/notes"), os.DirFS(root+"/contracts/notes")))
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) write(name, content string) {
	file := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(file), 0o755))
	p.must(os.WriteFile(file, []byte(content), 0o644))
}

func (p project) git(args ...string) {
	p.must(exec.Command("git", append([]string{"-C", p.dir}, args...)...).Run())
}

// store gives a server a past, with the versions 1.0.0, 2.0.0 and so on.
func (p project) store(server string, versions ...[]any) {
	var labels strings.Builder
	for i, tools := range versions {
		label := fmt.Sprintf("%d.0.0", i+1)
		labels.WriteString(label + "\n")
		p.write("contracts/"+server+"/"+label+".json", jsonv.Compact(map[string]any{"tools": tools}))
	}
	p.write("contracts/"+server+"/versions.txt", labels.String())
}

// run runs mcpdrift, which must exit with the given code, and returns what it printed.
func (p project) run(code int, args ...string) string {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(testenv.Build(p.t, "./cmd/mcpdrift"), args...)
	cmd.Dir = p.dir
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("mcpdrift %q: %v\n%.2000s\n%s", args, err, &stdout, &stderr)
	}
	return stdout.String()
}

func (p project) page(name string, code int, args ...string) {
	p.t.Helper()
	p.write(name+".html", p.run(code, append(args, "--format", "html")...))
}

// browse runs a script of testdata with the pages on loopback. Asking for anything but a page fails the test.
func (p project) browse(script string, args ...string) {
	testenv.Need(p.t, "chromium")
	chromium, err := exec.LookPath("chromium")
	p.must(err)
	files := http.FileServer(http.Dir(p.dir))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) != ".html" {
			p.t.Errorf("a page asked for %s", r.URL)
		}
		files.ServeHTTP(w, r)
	}))
	defer site.Close()
	modules := filepath.Join(testenv.NPM(p.t, "playwright-core@1.64.1"), "node_modules")
	cmd := exec.Command("node", append([]string{"testdata/" + script}, args...)...)
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules, "CHROMIUM="+chromium, "SITE="+site.URL, "HOSTILE="+hostile)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Errorf("%s: %v", script, err)
	}
	p.t.Logf("%s", out)
}

func tool(name, description string, parameters map[string]any, required ...any) any {
	schema := map[string]any{"type": "object", "properties": parameters, "required": append([]any{}, required...)}
	return map[string]any{"name": name, "description": description, "inputSchema": schema}
}

// hostile would run a script or make a request, if any part of a page took it for markup.
const hostile = `"'></title></style></script></pre><img src=/probe onerror=alert(1)>` +
	`<script>alert(1)</script>{{.}}&amp;<!--`

// hostileTools has hostile text in names, descriptions and values, and one word that is wider than any screen.
func hostileTools(values ...any) []any {
	description := hostile + "\u202e" + strings.Repeat("w", 500) + jsonv.Compact(values)
	parameter := map[string]any{"enum": values, "description": description}
	return []any{tool(hostile, description, map[string]any{hostile: parameter})}
}

// largeHistory has 500 tools in 50 versions. Each version rewords a tenth of them, and breaks ten more.
func largeHistory() [][]any {
	const toolCount, versionCount = 500, 50
	parameters := map[string]any{"id": map[string]any{"type": "string", "description": "The record's id."}}
	versions := make([][]any, versionCount)
	for v := range versions {
		for i := range toolCount {
			var required []any
			if v > i%versionCount {
				required = []any{"id"}
			}
			description := fmt.Sprintf("Reads records of kind %d, in edition %d.", i, (v+i)/10)
			versions[v] = append(versions[v], tool(fmt.Sprintf("read_%03d", i), description, parameters, required...))
		}
	}
	return versions
}

// writeFleet checks a vendor that breaks a line of the project, a server that passes, and one that is down.
func (p project) writeFleet() {
	notes := testenv.Build(p.t, "./examples/notes")
	for _, name := range []string{"drifted", "down", "steady"} {
		p.run(0, "pin", name, "--", notes, "-version", "1.3.0")
	}
	p.write("mcpdrift.yaml", fmt.Sprintf(`version: 1
servers:
  steady: {command: %[1]q, args: [-version, 1.3.0]}
  down: {command: %[1]q, args: [-no-such-flag]}
  drifted: {command: %[1]q, args: [-version, 2.0.0], vendor: true}
references: [skill.md]
`, notes))
	p.write("skill.md", "# Filing\n\nCall `mcp__drifted__add_note` with a title.\n")
	p.git("init", "--quiet")
	p.git("add", "skill.md")
	p.page("fleet", 1, "check")
}

func TestInChromium(t *testing.T) {
	p := newProject(t)
	p.page("history", 0, "log", "notes")
	p.store("hostile", hostileTools("a", hostile), hostileTools("a"))
	p.page("hostile-diff", 1, "diff", "hostile@1.0.0", "hostile@2.0.0")
	p.page("hostile-history", 0, "log", "hostile")
	p.store("large", largeHistory()...)
	p.page("large", 0, "log", "large")
	id := map[string]any{"id": map[string]any{"type": "string", "description": "The note's id."}}
	p.store("renamed",
		[]any{tool("fetch_note_list", "Lists notes.", id), tool("get_note", "Returns the text of one note.", id, "id")},
		[]any{tool("fetch_note_list", "Lists notes.", id, "id"), tool("fetch_note", "Returns the text of one note.", id, "id")})
	p.page("renamed-diff", 1, "diff", "renamed@1.0.0", "renamed@2.0.0")
	p.page("renamed-history", 0, "log", "renamed")
	p.writeFleet()
	p.browse("pages.test.cjs")
}

// TestPicture takes the README's picture. Fonts differ between machines, so it is kept only under -update.
func TestPicture(t *testing.T) {
	p := newProject(t)
	p.page("history", 0, "log", "notes")
	picture := filepath.Join(p.dir, "history.png")
	if *update {
		picture = root + "/docs/history.png"
	}
	p.browse("picture.cjs", picture)
	_, err := os.Stat(picture)
	p.must(err)
}
