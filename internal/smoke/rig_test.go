package smoke

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

const key = "k7Qw2Zp9" + "Lm4Xv8Rt"

const lifeCycle = `
scenarios:
  - name: life
    steps:
      - call: create_ticket
        arguments: {title: "{{fixture}} one"}
        save: {id: /id}
        cleanup:
          - {call: delete_ticket, arguments: {id: "{{id}}"}}
          - {call: get_ticket, arguments: {id: "{{id}}"}, gone: true}
      - {call: get_ticket, arguments: {id: "{{id}}"}, expect: {/title: "{{fixture}} one"}}
      - {call: update_ticket, arguments: {id: "{{id}}", status: closed}}
      - {call: get_ticket, arguments: {id: "{{id}}"}, expect: {/status: closed}}
`

var writes = []string{"create_ticket", "update_ticket", "delete_ticket"}

// A rig is a server, pinned, and the last run against it.
type rig struct {
	*testing.T
	*outcome
	runner  *runner
	dir     string
	project *server.Project
	server  *config.Server
	out     report.Server
}

// pinned pins the server at an address, given as YAML members, and gives it a smoke_test block.
func pinned(t *testing.T, dir, address, block string) *rig {
	t.Helper()
	indent := func(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }
	yaml := "servers:\n  s:\n" + indent(address, "    ") + "\n    smoke_test:\n" + indent(block, "      ")
	file := loadConfig(t, dir, yaml)
	project := &server.Project{Config: file, Store: contract.Store{Dir: filepath.Join(dir, "contracts")}}
	r := &rig{T: t, dir: dir, server: file.Servers[0], project: project}
	live, failure := r.project.Fetch(t.Context(), r.server, nil)
	if failure != nil {
		t.Fatal(failure)
	}
	if _, err := r.project.Store.Save("s", "1", live.Snapshot); err != nil {
		t.Fatal(err)
	}
	return r
}

// configure adds top-level members to the config.
func (r *rig) configure(members string) {
	r.Helper()
	r.project.Config = loadConfig(r.T, r.dir, r.file("mcpdrift.yaml")+"\n"+members)
}

func loadConfig(t *testing.T, dir, content string) *config.File {
	t.Helper()
	path := filepath.Join(dir, "mcpdrift.yaml")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// served pins a server of this process, over HTTP.
func served(t *testing.T, server *sdk.Server, block string) *rig {
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	return pinned(t, t.TempDir(), "url: "+web.URL, block)
}

func command(program string, args ...any) string {
	return fmt.Sprintf("command: %s\nargs: %s", jsonv.Compact(program), jsonv.Compact(append([]any{}, args...)))
}

// tickets pins the healthy test server, then plants a defect in it.
func tickets(t *testing.T, defect, block string) *rig {
	t.Helper()
	program := testenv.Build(t, "./internal/smoke/testdata/tickets")
	address := command(program, "-log", "calls.log", "-store", "store.json") + "\nenv: {TICKETS_API_KEY: " + key + "}"
	r := pinned(t, t.TempDir(), address, block)
	r.server.Args = append(r.server.Args, "-defect="+defect)
	return r
}

func (r *rig) smoke(ctx context.Context, o Options) *rig {
	r.Helper()
	o.Fails = (&report.Report{FailOn: rules.Breaking}).Fails
	r.runner = newRunner(ctx, r.project, r.server, r.server.Smoke, o)
	r.runner.firstBackoff = time.Millisecond
	r.runner.readBackDelays = []time.Duration{time.Millisecond}
	r.out = r.runner.run()
	r.outcome = &r.runner.outcome
	if r.out.Details == nil {
		r.Fatal(r.out.Error.Message)
	}
	all := fmt.Sprintf("%s %+v", r.out.Details[0].JSON, r.out)
	if strings.Contains(all, key) || strings.Contains(all, "R4nd0mT0k3n") {
		r.Errorf("the report shows a secret: %s", all)
	}
	r.Cleanup(func() {
		if r.Failed() && testing.Verbose() {
			r.Logf("%s", r.out.Details[0].JSON)
		}
	})
	return r
}

func (r *rig) allow(actions ...string) *rig {
	r.Helper()
	return r.smoke(r.Context(), Options{Consent: call.Consent{Allow: actions}})
}

func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

// wrote returns the calls in the server's own log that are not reads.
func (r *rig) wrote() []string {
	var calls []string
	for line := range strings.Lines(r.file("calls.log")) {
		if !strings.HasPrefix(line, "list_") && !strings.HasPrefix(line, "get_") {
			calls = append(calls, strings.TrimSpace(strings.ReplaceAll(line, r.Fixture, "MARK")))
		}
	}
	return calls
}

func (r *rig) equal(what string, got []string, want ...string) {
	r.Helper()
	if !slices.Equal(got, want) {
		r.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// failures returns "step: rule layer" for each step that failed or made a finding.
func (r *rig) failures() []string {
	var all []string
	for _, s := range r.Steps {
		i := slices.IndexFunc(r.out.Findings, func(f rules.Finding) bool { return f.ID == s.Finding })
		if s.Status == failed && i < 0 {
			r.Errorf("%s failed without a finding", s.name())
		} else if i >= 0 && s.Layer != "" {
			rule := strings.TrimPrefix(r.out.Findings[i].Rule, "smoke-")
			all = append(all, fmt.Sprintf("%s: %s %s", s.name(), rule, s.Layer))
		}
	}
	return all
}

func (r *rig) are(want status, names ...string) {
	r.Helper()
	for _, name := range names {
		i := slices.IndexFunc(r.Steps, func(s step) bool { return s.name() == name })
		if i < 0 {
			r.Errorf("there is no step %q", name)
		} else if r.Steps[i].Status != want {
			r.Errorf("%s is %s, want %s: %s", name, r.Steps[i].Status, want, r.Steps[i].Reason)
		}
	}
}

func (r *rig) exits(want int) {
	r.Helper()
	whole := report.Report{FailOn: rules.Breaking, Servers: []report.Server{r.out}}
	if got := whole.ExitCode(); got != want {
		r.Errorf("exit code %d, want %d; error %v, findings %+v", got, want, r.out.Error, r.out.Findings)
	}
}

func (r *rig) testsReads(tested, all int) {
	r.Helper()
	if r.Tools.ReadsTested != tested || r.Tools.Reads != all {
		r.Errorf("tested %+v, want %d of %d reads; inconclusive: %q", r.Tools, tested, all, r.stepLines(inconclusive))
	}
}

func (r *rig) sent(name, arguments string) {
	r.Helper()
	i := slices.IndexFunc(r.Steps, func(s step) bool { return s.name() == name })
	if i < 0 || string(r.Steps[i].Arguments) != arguments {
		r.Errorf("%s did not send %s: %s", name, arguments, r.out.Details[0].JSON)
	}
}
