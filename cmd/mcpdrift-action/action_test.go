package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const vendorToken = "k9Zq3Xv7" + "Lm2Rt8Wb4Nc6"

// A world is a repository set up by mcpdrift init, and the two servers it pinned.
type world struct {
	*hub
	t               *testing.T
	vendor, another atomic.Pointer[mcp.Server] // nil is down
}

// serve makes a server whose tool sorts by the given values.
func serve(version, description string, sorts ...string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "search", Version: version}, nil)
	sort := map[string]any{"description": "The order.", "enum": sorts}
	schema := map[string]any{"type": "object", "properties": map[string]any{"sort": sort}}
	s.AddTool(&mcp.Tool{Name: "search", Description: description, InputSchema: schema},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
	return s
}

func original() *mcp.Server { return serve("1.0.0", "Searches.", "date", "title", "rank") }

func newWorld(t *testing.T, dir string) *world {
	build(t)
	w := &world{hub: newHub(t), t: t}
	listen := func(server *atomic.Pointer[mcp.Server], authorization string) string {
		server.Store(original())
		current := func(*http.Request) *mcp.Server { return server.Load() }
		handler := mcp.NewStreamableHTTPHandler(current, &mcp.StreamableHTTPOptions{Stateless: true})
		web := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if server.Load() == nil || r.Header.Get("Authorization") != authorization {
				rw.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(rw, r)
		}))
		t.Cleanup(web.Close)
		return web.URL
	}
	client := filepath.Join(t.TempDir(), "client.json")
	must(0, os.WriteFile(client, fmt.Appendf(nil, `{"mcpServers": {
		"vendor": {"url": %q, "headers": {"Authorization": "Bearer %s"}},
		"another": {"url": %q}}}`,
		listen(&w.vendor, "Bearer "+vendorToken), vendorToken, listen(&w.another, "")), 0o644))
	w.mcpdrift(".", "init", "--from", client, "--action", ourAction)
	must(0, os.MkdirAll(filepath.Join(w.author, dir), 0o777))
	written := filepath.Join(w.author, "mcpdrift.yaml")
	config := strings.ReplaceAll(string(must(os.ReadFile(written))), "    url:", "    vendor: true\n    url:")
	must(0, os.Remove(written))
	must(0, os.WriteFile(filepath.Join(w.author, dir, "mcpdrift.yaml"), []byte(config), 0o644))
	w.mcpdrift(dir, "pin")
	w.push("main")
	return w
}

func (w *world) mcpdrift(dir string, args ...string) {
	w.t.Helper()
	author := shell{filepath.Join(w.author, dir), []string{"VENDOR_TOKEN=" + vendorToken}}
	if _, err := author.run(w.t.Context(), filepath.Join(binaries, "mcpdrift"), args...); err != nil {
		w.t.Fatal(err)
	}
}

// ownServers makes the repository the one that releases both servers.
func (w *world) ownServers(dir string) {
	path := filepath.Join(w.author, dir, "mcpdrift.yaml")
	config := strings.ReplaceAll(string(must(os.ReadFile(path))), "vendor: true", "vendor: false")
	must(0, os.WriteFile(path, []byte(config), 0o644))
	w.push("main")
}

func (w *world) push(branch string) {
	git(w.t, w.author, "add", "--all")
	git(w.t, w.author, "commit", "--allow-empty", "--message", "work")
	git(w.t, w.author, "push", "--tags", "origin", "HEAD:refs/heads/"+branch)
}

func (w *world) job(ref string, event any, with map[string]string) *job {
	return &job{t: w.t, hub: w.hub, ref: ref, event: event, with: with}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == ok {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (j *job) expect(failed bool, parts ...string) *job {
	j.t.Helper()
	if j.failed != failed {
		j.t.Fatalf("failed: %v\n%s", j.failed, j.log)
	}
	holds(j.t, fmt.Sprint(j.outputs, "\n", j.log), append(parts, "!"+vendorToken, "!"+j.token)...)
	return j
}

func TestPullRequestGate(t *testing.T) {
	w := newWorld(t, "agent")
	w.ownServers("agent")
	pull := w.add(&post{kind: "pull"})
	baseCommit := map[string]string{"sha": git(t, w.author, "rev-parse", "HEAD")}
	event := map[string]any{"pull_request": map[string]any{"number": pull.Number, "base": baseCommit}}
	gate := func(with ...string) *job {
		inputs := map[string]string{"working-directory": "agent"}
		for i := 0; i < len(with); i += 2 {
			inputs[with[i]] = with[i+1]
		}
		return w.job("refs/heads/topic", event, inputs)
	}
	run := func(with ...string) *job { return gate(with...).run("contract.yml", "check") }
	w.push("topic")
	run().expect(false, "result:passed", "exit-code:0", "drifted-servers:[]")
	if len(w.all("comment")) != 0 {
		t.Fatal("a clean pull request got a comment")
	}

	// Ours comes on the second page, after a stranger's copy of its marker.
	const forged = "<!-- mcpdrift check %2F -->\nmine"
	for range 2 {
		w.add(&post{kind: "comment", parent: pull.Number, author: "stranger", Body: forged})
	}
	// A re-pin in the same pull request does not hide the break.
	w.vendor.Store(serve("1.0.0", "Searches.\n::error::x </details> @everyone $(touch pwned)", "date"))
	w.mcpdrift("agent", "pin")
	w.push("topic")
	j := run().expect(true, "result:failed", "breaking:1", "warnings:1", `failed-servers:["vendor"]`,
		"::error file=agent/contracts/vendor/1.0.0.json,line=", "!\n::error::x")
	holds(t, j.summary, "input-enum-narrowed", "!@everyone", "!</details>")
	page := must(os.ReadFile(filepath.Join(j.outputs["report-dir"], "report.html")))
	holds(t, string(page), "input-enum-narrowed", `<td class="old">`)
	sarif := must(os.ReadFile(filepath.Join(j.outputs["report-dir"], "report.sarif")))
	holds(t, string(sarif), `"agent/contracts/vendor/1.0.0.json"`)
	holds(t, w.all("comment")[2].Body, j.summary)

	run("mode", "check", "base", "none", "servers", "vendor,\nanother").expect(false, "result:passed")
	comments := w.all("comment")
	if len(comments) != 3 || comments[0].Body != forged || strings.Contains(comments[2].Body, "input-enum-narrowed") {
		t.Fatalf("the comment was not brought up to date: %+v", comments)
	}

	fork := gate("mode", "check", "base", "none")
	fork.token = w.grant(nil)
	fork.run("contract.yml", "check").expect(false, "::warning title=mcpdrift::cannot comment")

	run("servers", "-- touch pwned").expect(true, "cannot name a server", "result:error")
	run("strict", "yes").expect(true, "must be true or false", "result:error", "exit-code:2")
	run("report-dir", "mcpdrift.yaml/x").expect(true, "the input report-dir", "result:error")
	j = run("fail-on", `"; touch pwned; "`).expect(true, "result:error", "exit-code:2")
	holds(t, w.all("comment")[2].Body, "could not be checked", "pwned")
	holds(t, git(t, j.workspace, "status", "--porcelain"), "!pwned")
}

func TestReleaseGate(t *testing.T) {
	w := newWorld(t, ".")
	w.ownServers(".")
	release := func(tag string) *job {
		git(t, w.author, "tag", tag)
		w.push("main")
		inputs := map[string]string{"servers": "vendor", "semver": "true", "as": tag}
		return w.job("refs/tags/"+tag, nil, inputs).run("contract.yml", "check")
	}
	release("v1.0.0").expect(false, "result:passed")
	w.vendor.Store(serve("1.1.0", "Searches.", "date"))
	w.mcpdrift(".", "pin")
	w.push("main")
	release("v2.0.0-rc.1").expect(false, "result:passed")
	release("v1.1.0").expect(true, "result:failed", "input-enum-narrowed")
}

func TestNightly(t *testing.T) {
	w := newWorld(t, ".")
	const branch = "mcpdrift/repin-vendor"
	night := func(failed bool, parts ...string) *job {
		t.Helper()
		w.job("refs/heads/main", nil, nil).run("nightly.yml", "check").expect(failed, parts...)
		// What is offered is what the check saw, whatever the server says later.
		defer w.vendor.Store(w.vendor.Swap(nil))
		j := w.job("refs/heads/main", nil, nil).run("nightly.yml", "publish").expect(false)
		holds(t, git(t, j.workspace, "status", "--porcelain")+git(t, j.workspace, "worktree", "list"), "!contracts", "!\n")
		return j
	}
	state := func(want string) {
		t.Helper()
		var got []string
		for _, p := range w.posts {
			got = append(got, strings.TrimSpace(fmt.Sprint(p.State, " ", p.kind, " ", p.Title)))
		}
		if strings.Join(got, "\n") != want {
			t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
		}
	}
	night(false, "result:passed")
	state("")

	w.vendor.Store(serve("1.1.0", "Searches.", "date", "title"))
	w.another.Store(nil)
	night(true, "result:failed", `unreachable-servers:["another"]`, `drifted-servers:["vendor"]`)
	const first = "open issue MCP server another is unreachable\n" +
		"open pull Re-pin the MCP contract of vendor\n" +
		"open issue MCP server vendor has drifted"
	state(first)
	outage := w.posts[0]
	pull := w.posts[1]
	issue := w.posts[2]
	holds(t, outage.Body, "(auth)", "!no drift")
	holds(t, issue.Body, "input-enum-narrowed", "merge #2")
	holds(t, pull.Base+" "+git(t, w.bare, "diff", "--name-only", "main", branch),
		"main contracts/vendor/1.1.0.json\ncontracts/vendor/pinned.md\ncontracts/vendor/versions.txt", "!yaml")

	writes := w.writes
	tip := git(t, w.bare, "rev-parse", branch)
	night(true)
	if w.writes != writes || git(t, w.bare, "rev-parse", branch) != tip {
		t.Fatal("a night with no news changed something")
	}

	w.vendor.Store(nil)
	w.another.Store(original())
	night(true, "result:unreachable", "exit-code:3")
	holds(t, outage.State+" "+pull.State+" "+issue.Title+issue.Body,
		"closed open MCP server vendor has drifted, and is unreachable", "input-enum-narrowed")

	w.vendor.Store(serve("1.1.0", "Searches.", "date"))
	night(true)
	state(strings.Replace(first, "open", "closed", 1) + "\nopen comment\nopen comment")
	holds(t, git(t, w.bare, "show", branch+":contracts/vendor/1.1.0.json"), "!title")

	w.vendor.Store(original())
	night(false)
	holds(t, pull.State+" "+issue.State, "closed closed")

	// The same drift is offered again after we withdrew it, but not after someone declined it.
	w.vendor.Store(serve("1.1.0", "Searches.", "date"))
	night(true)
	w.all("pull")[1].State = "closed"
	night(true)
	if len(w.all("pull")) != 2 {
		t.Fatal("a declined re-pin was offered again")
	}

	git(t, w.author, "fetch", "origin", branch)
	git(t, w.author, "checkout", "FETCH_HEAD")
	w.push(branch)
	w.vendor.Store(serve("1.2.0", "Searches.", "rank"))
	holds(t, night(true).log+git(t, w.bare, "log", "-1", "--format=%an", branch), "left alone", "Dev")
}
