package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

const (
	toPin    = "To bring the pin up to date, run this and commit the result: "
	toAccept = "If the breaks are meant, run this and commit the result: "

	allSorts   = `["title", "rank", "year"]`
	fewerSorts = `["title", "year"]`
)

// newShelf returns a project that init has set up, and whose server is pinned on main.
func newShelf(t *testing.T) *project {
	p := newProject(t, "shelf.txtar")
	p.sh("mcpdrift init --action " + ourAction)
	p.sh("mcpdrift pin shelf -- " + testenv.Build(t, "./cmd/mcpdrift-action/testdata/listserver"))
	p.push()
	return p
}

// The life of a server under the workflows that init writes. The maintainer runs only what a report says to.
func TestStory(t *testing.T) {
	p := newShelf(t)
	p.release("v1.0.0").expect(false, "result:passed", "No release comes before")

	t.Log("An addition, whose pin is forgotten at first")
	addition := p.propose("lend")
	const lend = `{"name": "lend", "description": "Lends.", "inputSchema": {"type": "object", "properties": {}}},`
	p.edit("tools.json", "[\n", "[\n"+lend+"\n")
	p.follow(addition.gate().expect(true, "pin-stale", "item-added").log, toPin)
	addition.gate().expect(false, "since v1.0.0, the next release needs a minor version")
	addition.merge()
	p.release("v1.0.1").expect(true, "version-too-low")
	p.release("v1.1.0").expect(false)

	t.Log("Two parallel branches: a deprecation, and a break")
	deprecation := p.propose("deprecate")
	p.edit("tools.json", "Lists all books.", "Deprecated: use find.")
	p.sh("mcpdrift pin")
	deprecation.gate().expect(false, "list: deprecated", "needs a minor version")
	sorting := p.propose("no-rank")
	p.edit("tools.json", allSorts, fewerSorts)
	p.sh("mcpdrift pin") // which does not hide the break
	refused := sorting.gate().expect(true, "input-enum-narrowed", `"sort":"rank"`)
	p.follow(refused.log, toAccept)
	sorting.gate().expect(false, "accepted", "needs a major version")
	sorting.merge()
	// The first branch is now behind. It is not blamed for main's break, and its pin merges.
	deprecation.gate().expect(false, "deprecated", "!input-enum-narrowed", "the next release needs a major version")
	deprecation.merge()

	t.Log("A second break before the release needs no second major version")
	shorter := p.propose("shorter")
	p.edit("tools.json", `"maximum": 30`, `"maximum": 14`)
	p.sh(`mcpdrift accept --reason "the queue is long"`)
	passed := shorter.gate().expect(false, "2.0.0 or higher", "!3.0.0")
	holds(t, string(must(os.ReadFile(filepath.Join(passed.outputs["report-dir"], "report.sarif")))), "!suppressions")
	shorter.merge()

	t.Log("A minor release is refused, and the major one passes")
	p.release("v1.2.0").expect(true, "result:failed", "version-too-low", "!pin-stale", "!waivers:")
	p.release("v2.0.0").expect(false, "result:passed", "input-enum-narrowed", "the queue is long")
	holds(t, p.sh("mcpdrift log shelf"), "v1.1.0", "v2.0.0", "the queue is long")

	t.Log("The value comes back, and the same break again is not covered by the old acceptance")
	restore := p.propose("rank-again")
	p.edit("tools.json", fewerSorts, allSorts)
	p.sh("mcpdrift pin")
	restore.gate().expect(false)
	restore.merge()
	p.release("v2.1.0").expect(false)
	again := p.propose("no-rank-again")
	p.edit("tools.json", allSorts, fewerSorts)
	refused = again.gate().expect(true, "input-enum-narrowed", "!accepted")
	p.follow(refused.log, toAccept) // with the same reason as before
	again.gate().expect(false, "3.0.0 or higher")
	again.merge()
	p.release("v2.2.0").expect(true, "version-too-low")
	p.release("v3.0.0").expect(false)
}
