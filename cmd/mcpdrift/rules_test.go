package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A raising is a project in which a command raises a rule. Its server, s, is smoke's test server.
type raising struct {
	commands []string // the last one raises the rule
	defect   string   // planted in the server
	smoke    string   // the server's smoke_test block, on one line
	pinned   string   // the members of the pinned tool, run; by default the server's own list is pinned
	changed  string   // the members of that tool in new.json
	trace    string   // trace.jsonl
	others   string   // further entries of the config, each after a comma
	renamed  bool     // the project is committed, and then s gives way to a new server, t
	original string   // original.jsonl
	skill    string   // SKILL.md, which git then tracks
}

func smoking(defect, block string) raising {
	return raising{commands: []string{"smoke s"}, defect: defect, smoke: block}
}

func replaying(pinned, changed, trace string) raising {
	command := "replay s trace.jsonl --against new.json"
	return raising{commands: []string{command}, pinned: pinned, changed: changed, trace: trace}
}

func resending(defect, trace string) raising {
	return raising{commands: []string{"replay s trace.jsonl --live"}, defect: defect, trace: trace}
}

// exchange returns a call and its result as lines of a trace.
func exchange(tool, arguments, result string) string {
	const request = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	const reply = `{"jsonrpc":"2.0","id":1,"result":%s}`
	return fmt.Sprintf(request+"\n"+reply+"\n", tool, arguments, result)
}

func smokeRaisings() map[string]raising {
	const (
		getTicket = `{cases: [{call: get_ticket, arguments: {id: t1}}]}`
		lifeCycle = `{scenarios: [{name: life, steps: [` +
			`{call: create_ticket, arguments: {title: "{{fixture}}"}, save: {id: /id}, ` +
			`cleanup: [{call: delete_ticket, arguments: {id: "{{id}}"}}]}, ` +
			`{call: get_ticket, arguments: {id: "{{id}}"}, expect: {/title: "{{fixture}}"}}]}]}`
		wrongTitle = `{cases: [{call: get_ticket, arguments: {id: t1}, expect: {/title: Other}}]}`
	)
	lostWrite := smoking("create-lost", lifeCycle)
	lostWrite.commands[0] += " --allow create_ticket --allow delete_ticket"
	return map[string]raising{
		rules.SmokeCallFailed.ID:       smoking("broken-list_tickets", getTicket),
		rules.SmokeResultInvalid.ID:    smoking("bad-date", getTicket),
		rules.SmokeResultUnexpected.ID: smoking("", wrongTitle),
		rules.SmokePagingBroken.ID:     smoking("page-ignored", getTicket),
		rules.SmokeEmptyIsError.ID:     smoking("empty-error", getTicket),
		rules.SmokeFilterIgnored.ID:    smoking("filter-ignored", getTicket),
		rules.SmokeSchemaNotKept.ID:    smoking("bound-refused", getTicket),
		rules.SmokeListCut.ID:          smoking("cut", getTicket),
		rules.SmokeFalseSuccess.ID:     smoking("invented", getTicket),
		rules.SmokeErrorUnclear.ID:     smoking("stack-trace", getTicket),
		rules.SmokeSecretReturned.ID:   smoking("token-in-result", getTicket),
		rules.SmokeWriteLost.ID:        lostWrite,
		rules.SmokeLeftBehind.ID:       lostWrite,
		rules.SmokePlanInvalid.ID:      smoking("", `{cases: [{call: no_such_tool}]}`),
		rules.SmokeNotPermitted.ID:     smoking("forbidden-list_tickets", getTicket),
		rules.SmokeResultLarge.ID:      smoking("huge", getTicket),
		rules.SmokeNothingTested.ID:    smoking("", `{safe_actions: []}`),
	}
}

func replayRaisings() map[string]raising {
	const (
		open      = `"inputSchema":{"type":"object","properties":{"a":{}}}`
		closed    = `"inputSchema":{"type":"object","properties":{"a":{}},"additionalProperties":false}`
		givesA    = open + `,"outputSchema":{"type":"object","required":["a"]}`
		givesAny  = open + `,"outputSchema":{"type":"object"}`
		succeeded = `{"content":[],"structuredContent":{}}`
		madeUp    = `{"content":[],"_meta":{"mcpdrift/madeUp":true}}`
		failed    = `{"isError":true,"content":[{"type":"text","text":"it broke"}]}`
	)
	const spanWithoutArguments = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"execute_tool run","attributes":[` +
		`{"key":"gen_ai.operation.name","value":{"stringValue":"execute_tool"}},` +
		`{"key":"gen_ai.tool.name","value":{"stringValue":"run"}}]}]}]}]}`
	sendsB := exchange("run", `{"b":1}`, succeeded)
	saved := replaying(open, open, sendsB)
	saved.commands = []string{saved.commands[0] + " --save", "check s"}
	fails := exchange("run", `{}`, failed)
	gating := func(flag, trace, original string) raising {
		r := replaying(open, open, trace)
		r.commands[0] += " " + flag
		r.original = original
		return r
	}
	const compare = "--original original.jsonl"
	return map[string]raising{
		rules.RunFailed.ID:              gating("--fail-on-failed-runs", fails, ""),
		rules.RunUnjudged.ID:            gating("--fail-on-failed-runs", sendsB+`{"jsonrpc":"2.0","id":2,"meth`, ""),
		rules.RunStillFails.ID:          gating(compare, fails, fails),
		rules.RunNewlyFails.ID:          gating(compare, fails, sendsB),
		rules.RunUnverified.ID:          gating(compare, fails+exchange("run", `{}`, madeUp), fails),
		rules.RunNotPlayed.ID:           gating(compare, sendsB, fails),
		rules.CallBroken.ID:             replaying(open, closed, sendsB),
		rules.CallAlreadyInvalid.ID:     replaying(closed, closed, sendsB),
		rules.CallUnjudged.ID:           replaying(open, open, spanWithoutArguments),
		rules.RecordedResultInvalid.ID:  replaying(givesA, givesA, sendsB),
		rules.RecordedResultOutdated.ID: replaying(givesAny, givesA, sendsB),
		rules.TraceUnreadable.ID:        replaying(open, open, sendsB+`{"jsonrpc":"2.0","id":2,"meth`),
		rules.ResentCallFails.ID:        resending("broken-list_tickets", exchange("list_tickets", `{}`, succeeded)),
		rules.ResentCallStillFails.ID:   resending("broken-list_tickets", exchange("list_tickets", `{}`, failed)),
		rules.ResentCallInconclusive.ID: resending("forbidden-list_tickets", exchange("list_tickets", `{}`, succeeded)),
		rules.SavedCallBroken.ID:        saved,
	}
}

// A rule about lists has a fixture, which package rules runs. Any other must be raised here, by the built command.
func TestEveryRuleIsRaised(t *testing.T) {
	raisings := smokeRaisings()
	maps.Copy(raisings, replayRaisings())
	raisings[rules.ReferenceStale.ID] = raising{commands: []string{"refs"}, skill: "Call mcp__s__no_such_call."}
	const noInput = `"inputSchema":{"type":"object"}`
	raisings[rules.PermissionWidened.ID] = raising{
		commands: []string{"refs --against new.json"}, changed: noInput, skill: "---\nallowed-tools: mcp__s__*\n---\n",
	}
	lintingBoth := []string{"lint s new.json"}
	raisings[rules.ToolNameShared.ID] = raising{commands: lintingBoth, changed: noInput + `},{"name":"get_ticket"`}
	longText := noInput + `,"description":"` + strings.Repeat("word ", 21_000) + `"`
	raisings[rules.TotalLimit.ID] = raising{commands: lintingBoth, changed: longText}
	raisings[rules.ServerSkipped.ID] = raising{commands: []string{"check"}, others: ", t: {skip: not in CI}"}
	raisings[rules.ServerRemoved.ID] = raising{commands: []string{"check t --from new.json --base HEAD"}, changed: noInput, renamed: true}
	for _, rule := range rules.All() {
		r, found := raisings[rule.ID]
		if !found {
			if _, err := os.Stat(filepath.Join(root, "rules", "testdata", rule.ID+".txtar")); err != nil {
				t.Errorf("no test raises %s: give it a fixture or a raising", rule.ID)
			}
			continue
		}
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			if raised := r.run(t); !slices.Contains(raised, rule.ID) {
				t.Errorf("the rules raised are %q", raised)
			}
		})
	}
}

// run sets the project up, runs its commands, and returns the rules that the last one raised.
func (r raising) run(t *testing.T) []string {
	dir := t.TempDir()
	list := func(members string) string { return `[{"name":"run",` + members + `}]` }
	server := jsonv.Compact(testenv.Build(t, "./internal/smoke/testdata/tickets"))
	const config = "servers: {s: {command: %s, args: [-defect=%s], smoke_test: %s}%s}"
	for name, content := range map[string]string{
		"mcpdrift.yaml":  fmt.Sprintf(config, server, r.defect, cmp.Or(r.smoke, "{}"), r.others),
		"new.json":       list(r.changed),
		"trace.jsonl":    r.trace,
		"SKILL.md":       r.skill,
		"original.jsonl": r.original,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if r.skill != "" {
		track(t, dir, "SKILL.md")
	}
	if r.pinned == "" {
		rulesRaisedBy(t, dir, "pin s")
	} else {
		pinList(t, dir, list(r.pinned))
	}
	if r.renamed {
		track(t, dir, ".")
		git(t, dir, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "pin")
		testenv.Must(0, os.WriteFile(filepath.Join(dir, "mcpdrift.yaml"), []byte("servers: {t: {}}"), 0o644))
		rulesRaisedBy(t, dir, "pin t --from new.json")
	}
	var raised []string
	for _, command := range r.commands {
		raised = rulesRaisedBy(t, dir, command)
	}
	return raised
}

func track(t *testing.T, dir, file string) {
	git(t, dir, "init")
	git(t, dir, "add", file)
}

func git(t *testing.T, dir string, args ...string) {
	if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
}

func pinList(t *testing.T, dir, list string) {
	snapshot, err := contract.Parse([]byte(list))
	if err != nil {
		t.Fatal(err)
	}
	store := contract.Store{Dir: filepath.Join(dir, "contracts")}
	if _, err := store.Save("s", "1", snapshot); err != nil {
		t.Fatal(err)
	}
}

func rulesRaisedBy(t *testing.T, dir, command string) []string {
	cmd := exec.Command(testenv.Build(t, program), strings.Fields(command+" --format json")...)
	cmd.Dir = dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output() // a finding may fail the run
	var report struct {
		Servers []struct{ Findings []rules.Finding }
	}
	if err := json.Unmarshal(stdout, &report); err != nil || len(report.Servers) == 0 {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, &stderr)
	}
	var raised []string
	for _, f := range report.Servers[len(report.Servers)-1].Findings {
		raised = append(raised, f.Rule)
	}
	return raised
}
