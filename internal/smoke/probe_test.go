package smoke

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/rules"
)

const realID = "cases: [{call: get_ticket, arguments: {id: t1}}]\n"

func TestHealthyServerPasses(t *testing.T) {
	r := tickets(t, "", realID+lifeCycle).allow(writes...)
	r.equal("failures", r.failures())
	r.exits(0)
	r.are(passed, "surface", "get_ticket call", "get_ticket output", "get_ticket secrets", "get_ticket bad id",
		"list_tickets paging", "list_by_page paging", "list_by_offset paging",
		"list_tickets filter status", "list_tickets filter query",
		"list_tickets empty result", "list_tickets bad enum", "list_tickets bad page size",
		"create_ticket in life, step 1", "update_ticket in life, step 3", "delete_ticket in life, cleanup 1.1")
	r.are(skipped, "admin.purge call")
	if r.Result != passed || r.Counts[inconclusive] != 0 || len(r.Largest) != mostLargest {
		t.Errorf("got %s with %v and %v", r.Result, r.Counts, r.Largest)
	}
}

func TestPlantedDefects(t *testing.T) {
	each := func(check string, tools ...string) (all []string) {
		for _, tool := range tools {
			all = append(all, tool+" "+check)
		}
		return all
	}
	lists := []string{"list_by_offset", "list_by_page", "list_tickets"}
	for defect, want := range map[string][]string{
		"broken-list_tickets":   {"list_tickets call: call-failed server"},
		"exit-get_ticket":       {"get_ticket call: call-failed server"},
		"upstream-list_tickets": {"list_tickets call: call-failed upstream"},
		"unstructured":          each("output: result-invalid server", append([]string{"get_ticket"}, lists...)...),
		"bad-date":              {"get_ticket output: result-invalid server"},
		"bad-enum":              {"get_ticket output: result-invalid server"},
		"bad-id":                {"get_ticket output: result-invalid server"},
		"output-drift":          {"get_ticket output: result-invalid upstream"},
		"page-ignored":          each("paging: paging-broken server", lists...),
		"no-cursor":             {"list_tickets paging: paging-broken server"},
		"cursor-refused":        {"list_tickets paging: paging-broken server"},
		"endless":               {"list_tickets paging: paging-broken server"},
		"empty-error":           {"list_tickets empty result: empty-is-error server"},
		"empty-null":            {"list_tickets output: result-invalid server"},
		"filter-ignored":        {"list_tickets filter status: filter-ignored server"},
		"query-ignored":         {"list_tickets filter query: filter-ignored server"},
		"stack-trace":           {"get_ticket bad id: error-unclear server"},
		"raw-page":              {"get_ticket bad id: error-unclear server"},
		"raw-json":              {"get_ticket bad id: error-unclear server"},
		"invented":              {"get_ticket bad id: false-success server"},
		"enum-unchecked":        {"list_tickets bad enum: false-success server"},
		"size-unchecked":        each("bad page size: false-success server", lists...),
		"key-in-result":         {"get_ticket secrets: secret-returned server"},
		"key-in-error":          {"get_ticket secrets: secret-returned server"},
		"token-in-result":       {"get_ticket secrets: secret-returned server"},
		"narrowed":              {"list_tickets witness: input-enum-narrowed upstream"},
	} {
		t.Run(defect, func(t *testing.T) {
			t.Parallel()
			r := tickets(t, defect, realID).allow()
			r.equal("failures", r.failures(), want...)
			r.exits(1)
		})
	}
}

// The SDK checks a typed tool's result itself, and sends an error in its place.
func TestResultThatTheSDKRefuses(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	output := json.RawMessage(`{"type":"object","required":["total"]}`)
	count := &sdk.Tool{Name: "count", OutputSchema: output, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	sdk.AddTool(server, count,
		func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, map[string]int, error) {
			return nil, map[string]int{"sum": 1}, nil
		})
	r := served(t, server, "").allow()
	r.equal("failures", r.failures(), "count output: result-invalid server")
}

func TestErrorWithoutItsFlagIsAFalseSuccess(t *testing.T) {
	r := tickets(t, "unflagged", realID).allow()
	r.are(failed, "get_ticket bad id", "list_tickets bad enum")
	r.are(passed, "get_ticket output") // one cause, one finding
}

func TestLimitsAreNotBugs(t *testing.T) {
	for defect, want := range map[string]string{
		"huge":                   "get_ticket size: result-large server",
		"forbidden-list_tickets": "list_tickets call: not-permitted permission",
		"limited-list_tickets":   "list_tickets call: not-permitted permission",
	} {
		t.Run(defect, func(t *testing.T) {
			r := tickets(t, defect, realID).allow()
			r.equal("failures", r.failures(), want)
			r.exits(map[bool]int{true: 3, false: 0}[defect == "limited-list_tickets"])
			if strings.Contains(fmt.Sprintf("%+v", r.out.Details[0].Cases), "Failed:true") {
				t.Error("JUnit has a failed case")
			}
			if defect == "huge" && r.Largest[0].Tokens < 12_500 {
				t.Errorf("got %+v", r.Largest)
			}
		})
	}
}

// With no list among the safe actions, there is no real id to be had.
const onlyGet = "safe_actions: [get_ticket]"

func TestMadeUpIDIsInconclusive(t *testing.T) {
	r := tickets(t, "", onlyGet).allow()
	r.are(inconclusive, "get_ticket call")
	r.equal("failures", r.failures())
}

func TestMadeUpIDStillShowsAStackTrace(t *testing.T) {
	r := tickets(t, "stack-trace", onlyGet).allow()
	r.equal("failures", r.failures(), "get_ticket call: error-unclear server")
}

func TestWitnessThatIsStillAccepted(t *testing.T) {
	r := tickets(t, "narrowed-on-paper", "").allow()
	r.are(passed, "list_tickets witness")
	if f := r.out.Findings[0]; !strings.Contains(f.Detail, "still accepts") {
		t.Errorf("got %+v", f)
	}
}

func TestOurOwnMistakes(t *testing.T) {
	r := tickets(t, "", `
requires_confirmation: [delete_tickets]
cases:
  - {call: get_tickets}
  - {call: get_ticket, arguments: {id: 7}}
  - {call: admin}
  - {call: get_ticket, arguments: {id: t77}}
  - {call: get_ticket, arguments: {id: t1}, expect: {/status: closed}}
  - {call: list_tickets, filters: {status: gone}}`).allow()
	r.equal("failures", r.failures(),
		"requires_confirmation delete_tickets: plan-invalid description",
		"get_tickets case 1: plan-invalid description",
		"get_ticket case 2: plan-invalid description",
		"admin case 3: plan-invalid description",
		"get_ticket call: call-failed description",
		"get_ticket call (case 2): result-unexpected description",
		"list_tickets filter status: plan-invalid description")
}

func TestRefusedCredentialsAreNoPass(t *testing.T) {
	r := tickets(t, "unauthenticated", "").allow()
	r.exits(3)
	if r.out.Error.Step != "auth" || r.Result != inconclusive {
		t.Errorf("got %+v, %s", r.out.Error, r.Result)
	}
}

func TestNothingTestedIsSaid(t *testing.T) {
	r := tickets(t, "", "safe_actions: []").allow()
	said := slices.ContainsFunc(r.out.Findings, func(f rules.Finding) bool {
		return f.Rule == rules.SmokeNothingTested.ID
	})
	if r.file("calls.log") != "" || r.Result != inconclusive || !said {
		t.Errorf("got %s, %+v, after %s", r.Result, r.out.Findings, r.file("calls.log"))
	}
}

func TestHangingTool(t *testing.T) {
	r := tickets(t, "hang-list_tickets", "call_timeout: 1s\nsafe_actions: [list_tickets]").allow()
	r.equal("failures", r.failures(), "list_tickets call: call-failed server")

	r = tickets(t, "hang-list_by_offset", "")
	r.project.Timeout = 2 * time.Second
	r.allow().exits(3)
	r.are(skipped, "list_by_offset call", "list_tickets call")
}

func TestARuleThatIsOffHidesNoDrift(t *testing.T) {
	r := tickets(t, "narrowed-on-paper", "safe_actions: [list_by_page]")
	r.configure("rules: {input-enum-narrowed: off}")
	r.allow().exits(0)
	if !r.out.Drifted || r.out.Silenced != 1 {
		t.Errorf("got drifted %v, with %d silenced", r.out.Drifted, r.out.Silenced)
	}
}

func TestACredentialAmongTheArgumentsIsNotShown(t *testing.T) {
	const password = "plain words here"
	r := tickets(t, "", "cases: [{call: get_ticket, arguments: {id: "+password+", password: "+password+"}}]").allow()
	if shown := string(r.out.Details[0].JSON); strings.Contains(shown, password) || !strings.Contains(shown, "not found") {
		t.Errorf("got %s", shown)
	}
}
