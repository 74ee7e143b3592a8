package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A vendor is a hosted server that someone else releases.
type vendor struct {
	url      string
	current  atomic.Pointer[mcp.Server] // nil is down
	requests atomic.Int64
}

func newVendor(t *testing.T) *vendor {
	v := &vendor{}
	current := func(*http.Request) *mcp.Server { return v.current.Load() }
	handler := mcp.NewStreamableHTTPHandler(current, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v.requests.Add(1)
		if v.current.Load() == nil {
			w.WriteHeader(http.StatusUnauthorized) // which, unlike a 503, is not tried again
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	v.url = web.URL
	return v
}

// A listed tool has a description and at most one parameter.
type listed struct{ description, parameter string }

func (v *vendor) release(version string, tools map[string]listed) {
	neverChanges := &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	s := mcp.NewServer(&mcp.Implementation{Name: "crm", Version: version}, neverChanges)
	for name, tool := range tools {
		schema := `{"type": "object"}`
		if tool.parameter != "" {
			const format = `{"type": "object", "properties": {%q: {"type": "integer", "description": "How many."}}}`
			schema = fmt.Sprintf(format, tool.parameter)
		}
		s.AddTool(&mcp.Tool{Name: name, Description: tool.description, InputSchema: json.RawMessage(schema)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{}, nil
			})
	}
	v.current.Store(s)
}

// publishedCheck plays a night on main, and returns its check.
func (p *project) publishedCheck() *job {
	p.t.Helper()
	check, publish := p.nightlyJobs("refs/heads/main", nil)
	publish.expect(false)
	return check
}

// takeUp checks out the branch of a pull request that the nightly opened.
func (p *project) takeUp(pull *post) *proposal {
	p.git("fetch", "origin", "+"+pull.Head+":"+pull.Head)
	p.git("switch", pull.Head)
	return &proposal{project: p, branch: pull.Head, base: p.git("rev-parse", "main"), number: pull.Number}
}

// land merges a pull request that the nightly opened, and deletes its branch.
func (p *proposal) land() {
	p.merge()
	p.git("push", "--delete", "origin", p.branch)
	p.posts[p.number-1].State = "closed"
}

// newest returns the last post of a kind.
func (h *hub) newest(kind string) *post {
	all := h.all(kind)
	return all[len(all)-1]
}

// Several nights of a team that depends on a vendor, under the workflows that init writes.
func TestVendorNights(t *testing.T) {
	const skill = ".claude/skills/digest/SKILL.md"
	needed := map[string]listed{
		"search_contacts": {"Finds contacts.", "pageSize"},
		"purge_contacts":  {"Deletes every contact.", ""},
		"export_as_pdf":   {"Writes a PDF.", ""},
		"list_teams":      {"Lists teams.", ""},
	}
	withAdmin := func(tools map[string]listed, from, to int) map[string]listed {
		tools = maps.Clone(tools)
		for i := from; i < to; i++ {
			tools[fmt.Sprint("admin_task_", i)] = listed{fmt.Sprint("Does task ", i, "."), ""}
		}
		return tools
	}
	crm := newVendor(t)
	crm.release("1.0.0", withAdmin(needed, 0, 60))
	p := newProject(t, "consumer.txtar")
	p.edit(".mcp.json", "VENDOR_URL", crm.url)
	p.sh("mcpdrift init --action " + ourAction)
	p.sh("echo 'servers: {crm: {vendor: true}}' >>mcpdrift.yaml && mcpdrift pin") // it is on loopback
	p.push()
	// offline runs a gate that must leave the vendor alone.
	offline := func(pull *proposal) *job {
		t.Helper()
		before := crm.requests.Load()
		j := pull.gate()
		if crm.requests.Load() != before {
			t.Fatalf("the gate contacted the vendor:\n%s", j.log)
		}
		return j
	}

	t.Log("A quiet night")
	p.publishedCheck().expect(false, "no drift in 64 tools", "found this server's tools on 2 lines")
	if len(p.posts) != 0 {
		t.Fatal("a quiet night posted something")
	}

	t.Log("The vendor is down, which fails the night and no pull request")
	crm.current.Store(nil)
	p.publishedCheck().expect(true, "result:unreachable")
	outage := p.newest("issue")
	typo := p.propose("typo")
	p.edit("README.md", "agents", "agents and skills")
	offline(typo).expect(false, "result:passed", "not contacted", "!no drift")
	typo.merge()

	t.Log("Thirty tools go that nobody here names. The re-pin needs no waiver")
	crm.release("1.1.0", withAdmin(needed, 30, 60))
	p.publishedCheck().expect(true, "breaking:30")
	holds(t, outage.Title, "has drifted", "!unreachable")
	harmless := p.takeUp(p.newest("pull"))
	holds(t, p.git("diff", "--name-only", "main"), "contracts/crm/1.1.0.json", "!.claude")
	offline(harmless).expect(false, "breaking:0", "Lowered 30 breaking findings")
	harmless.land()
	p.publishedCheck().expect(false)
	holds(t, outage.State, "closed")

	t.Log("A release renames a denied tool and a parameter, and drops one tool that we call among thirty that we do not")
	crm.release("2.0.0", map[string]listed{
		"search_contacts":    {"Finds contacts.", "page_size"},
		"purge_all_contacts": needed["purge_contacts"],
		"list_teams":         needed["list_teams"],
	})
	_, annotations, _ := strings.Cut(p.publishedCheck().expect(true).log, "::error ")
	holds(t, strings.SplitN(annotations, "\n", 2)[0], "file="+skill+",line=2")
	ours, theirs, _ := strings.Cut(p.newest("issue").Body, "30 tools")
	holds(t, ours, skill+":1", skill+":2", ".claude/settings.json:2", "the deny rule misses its likely successor")
	holds(t, theirs, "admin_task_30", "!waivers:")

	t.Log("Its pull request has the sure edits, and fails for the rest")
	pull := p.newest("pull")
	mended, left, _ := strings.Cut(pull.Body, "Left to mend")
	holds(t, mended, "It also mends 2 references", "Mend 2 references", "pageSize → page_size")
	holds(t, left, skill+":2: export_as_pdf: removed", ".github/workflows/digest.yml:6: purge_contacts")
	breaking := p.takeUp(pull)
	holds(t, p.git("diff", "main"), `+  "mcp__crm__purge_all_contacts"`, "+Call `search_contacts` with `page_size: 5`")
	holds(t, p.git("diff", "--name-only", "main"), "!.github") // the job's token may not push a workflow
	refused := offline(breaking).expect(true, "breaking:2", "file="+skill+",line=2", "!settings.json")
	p.edit(skill, "Finish with `export_as_pdf`.\n", "")
	p.sh("mcpdrift refs --fix")
	holds(t, refused.log, "mcpdrift refs crm --fix")
	offline(breaking).expect(false, "breaking:0")
	p.publishedCheck().expect(true) // which leaves our commits on the branch alone
	holds(t, git(t, p.bare, "show", breaking.branch+":"+skill), "!export_as_pdf")
	breaking.land()
	p.publishedCheck().expect(false, "no drift in 3 tools")
	holds(t, p.newest("issue").State, "closed")

	t.Log("A new line that names the dead tool is noticed")
	late := p.propose("late")
	p.edit("README.md", "skills", "skills, which call mcp__crm__export_as_pdf")
	offline(late).expect(true, "file=README.md,line=1", "reference-stale")

	t.Log("A release adds a write that a wildcard allows. The issue and the pull request lead with it")
	wildcard := p.propose("wildcard")
	p.git("reset", "--hard", "main")
	p.edit(".claude/settings.json", `"deny"`, `"allow": ["mcp__crm__*"], "deny"`)
	wildcard.merge()
	crm.release("2.1.0", map[string]listed{
		"purge_all_contacts": needed["purge_contacts"],
		"list_teams":         needed["list_teams"],
		"wipe_teams":         {"Deletes every team.", ""},
	})
	p.publishedCheck().expect(true)
	first, _, _ := strings.Cut(p.newest("issue").Body, "search_contacts")
	holds(t, first, "wipe_teams", "permission-widened", ".claude/settings.json:1", "permissions.ask")
	first, _, _ = strings.Cut(p.newest("pull").Body, "This pins the list")
	holds(t, first, "widens what your agents may do, in 1 tool", "`mcpdrift accept crm --merge-base origin/main --reason WHY`")

	t.Log("An upgrade in the client's file is checked live")
	upgrade := p.propose("upgrade")
	p.edit(".mcp.json", "/v1", "/v2")
	crm.release("3.0.0", map[string]listed{"list_teams": needed["list_teams"]})
	upgrade.gate().expect(true, "pin-stale", "file="+skill+",line=1", "!not contacted")
}
