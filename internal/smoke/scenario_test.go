package smoke

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/call"
)

const (
	created = `create_ticket {"title":"MARK one"}`
	updated = `update_ticket {"id":"t109","status":"closed"}`
	deleted = `delete_ticket {"id":"t109"}`

	readsOnlyGet = "safe_actions: [get_ticket]\n"
)

// records checks what the report says of each record, and that it owns up to any that is still in the store.
func (r *rig) records(want ...recordState) {
	r.Helper()
	if got := r.recordStates(); !slices.Equal(got, want) {
		r.Errorf("records: got %q, want %q", got, want)
	}
}

func (r *rig) recordStates() []recordState {
	var states []recordState
	for _, rec := range r.Records {
		states = append(states, rec.State)
	}
	stored := strings.Contains(r.file("store.json"), r.Fixture)
	if stored && !slices.Contains(states, leftBehind) {
		r.Error("a record is left, and the report does not say so")
	}
	return states
}

func TestScenarios(t *testing.T) {
	for defect, c := range map[string]struct {
		failures, wrote []string
		states          []recordState
	}{
		"": {nil, []string{created, updated, deleted}, []recordState{removed}},
		"update-lost": {
			[]string{"get_ticket in life, step 4: write-lost server"},
			[]string{created, updated, deleted}, []recordState{removed},
		},
		"create-lost": { // it may as well exist under another id
			[]string{
				"get_ticket in life, step 2: write-lost server",
				"delete_ticket in life, cleanup 1.1: call-failed server",
				"create_ticket in life, cleanup 1: left-behind server",
			},
			[]string{created, deleted}, []recordState{leftBehind},
		},
		"exit-update_ticket": { // the cleanup starts the server again
			[]string{"update_ticket in life, step 3: call-failed server"},
			[]string{created, updated, deleted}, []recordState{removed},
		},
		"limited-create_ticket": {
			[]string{"create_ticket in life, step 1: not-permitted permission"},
			[]string{created}, nil,
		},
		"delete-lost": {
			[]string{
				"get_ticket in life, cleanup 1.2: write-lost server",
				"create_ticket in life, cleanup 1: left-behind server",
			},
			[]string{created, updated, deleted}, []recordState{leftBehind},
		},
		"busy-delete_ticket": {
			[]string{
				"delete_ticket in life, cleanup 1.1: not-permitted permission",
				"create_ticket in life, cleanup 1: left-behind permission",
			},
			[]string{created, updated, deleted}, []recordState{leftBehind},
		},
		"exit-create_ticket": { // its id never came, and no other is guessed
			[]string{
				"create_ticket in life, step 1: call-failed server",
				"create_ticket in life, cleanup 1: left-behind server",
			},
			[]string{created}, []recordState{leftBehind},
		},
		"create-returns-other": { // t1 is somebody's
			[]string{
				"get_ticket in life, step 2: write-lost server",
				"delete_ticket in life, cleanup 1.1: plan-invalid description",
				"create_ticket in life, cleanup 1: left-behind description",
			},
			[]string{created}, []recordState{leftBehind},
		},
	} {
		t.Run(defect, func(t *testing.T) {
			t.Parallel()
			r := tickets(t, defect, readsOnlyGet+lifeCycle).allow(writes...)
			r.equal("failures", r.failures(), c.failures...)
			r.equal("writes", r.wrote(), c.wrote...)
			r.records(c.states...)
		})
	}
}

func TestDeleteAsAStepIsNotResent(t *testing.T) {
	const deleteStep = `      - {call: delete_ticket, arguments: {id: "{{id}}"}}`
	r := tickets(t, "", readsOnlyGet+lifeCycle+deleteStep).allow(writes...)
	r.equal("writes", r.wrote(), created, updated, deleted)
	r.records(removed)
	r.are(passed, "delete_ticket in life, step 5")
}

func TestWriteThatIsNotReadBackIsNoPass(t *testing.T) {
	block := strings.NewReplacer(`, expect: {/status: closed}`, "").Replace(lifeCycle)
	tickets(t, "update-lost", readsOnlyGet+block).allow(writes...).are(inconclusive, "update_ticket in life, step 3")
}

func TestScenarioTouchesOnlyItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		wrote    []string
	}{
		"a literal id":     {`{id: "{{id}}", status`, `{id: t1, status`, nil},
		"an unknown value": {`{id: "{{id}}", status`, `{id: "{{ticket}}", status`, nil},
		"a write with no end": {
			"    steps:\n",
			"    steps:\n      - {call: create_ticket, arguments: {title: \"{{fixture}}\"}}\n",
			nil,
		},
		"an id from a list": {
			`      - {call: update_ticket, arguments: {id: "{{id}}"`,
			"      - {call: list_tickets, save: {other: /tickets/0/id}}\n" +
				"      - {call: update_ticket, arguments: {id: \"{{other}}\"",
			[]string{created, deleted},
		},
		"a literal id, in cleanup": {
			`delete_ticket, arguments: {id: "{{id}}"}`,
			`delete_ticket, arguments: {id: t1, why: "{{fixture}}"}`,
			nil,
		},
		"a pointer to nothing": {"{id: /id}", "{id: /ticket/id}", []string{created}},
	} {
		t.Run(name, func(t *testing.T) {
			r := tickets(t, "", strings.Replace(lifeCycle, c.from, c.to, 1)).allow(writes...)
			r.equal("writes", r.wrote(), c.wrote...)
			r.recordStates()
			if !strings.HasSuffix(r.failures()[0], "plan-invalid description") {
				t.Errorf("got %q", r.failures())
			}
		})
	}
}

func TestInterruptWaitsForTheWriteAndCleansUp(t *testing.T) {
	r := tickets(t, "slow-create_ticket", readsOnlyGet+lifeCycle)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for !strings.Contains(r.file("calls.log"), "create_ticket") && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		cancel()
	}()
	r.smoke(ctx, Options{Consent: call.Consent{Allow: writes}}).exits(3)
	if wrote := r.wrote(); wrote[len(wrote)-1] != deleted {
		t.Errorf("got %q", wrote)
	}
	r.records(removed)
}

func TestDeclinedCleanupIsLoud(t *testing.T) {
	var log strings.Builder
	r := tickets(t, "", readsOnlyGet+lifeCycle).smoke(t.Context(), Options{Consent: call.Consent{
		Allow: writes[:2], Log: &log, Ask: func(context.Context, string) bool { return false },
	}})
	r.equal("writes", r.wrote(), created, updated)
	r.records(leftBehind)
	r.exits(1)
	if !strings.Contains(log.String(), `LEFT BEHIND: create_ticket {"id":"t109"}`) {
		t.Errorf("got %s", &log)
	}
}
