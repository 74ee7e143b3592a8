package call

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

const crmList = `[
	{"name": "crm", "inputSchema": {
		"$defs": {"a": {"enum": ["list", "get_or_create", "delete"]}}, "properties": {"action": {"$ref": "#/$defs/a"}}}},
	{"name": "get_post", "inputSchema": {}, "annotations": {"readOnlyHint": true}},
	{"name": "weather", "inputSchema": {}},
	{"name": "send_mail", "inputSchema": {}}]`

func snapshot(t *testing.T, list string) *contract.Snapshot {
	t.Helper()
	s, err := contract.Parse([]byte(list))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// gateFor returns a gate to crmList. It has no session, so a call that got through would panic.
func gateFor(t *testing.T, block string, allow ...string) (*Gate, error) {
	t.Helper()
	doc, err := yamlfile.Parse("block", []byte(block))
	if err != nil {
		t.Fatal(err)
	}
	var b config.Smoke
	if err := doc.Decode(&b); err != nil {
		t.Fatal(err)
	}
	return NewGate(&b, nil, &server.Live{Snapshot: snapshot(t, crmList)}, Consent{Allow: allow})
}

// letters has one per action: R is a safe read, W a safe write, c needs confirmation, n is never automated.
func letters(g *Gate) string {
	var b strings.Builder
	for _, a := range g.Actions() {
		letter := map[Class]string{Safe: "W", Confirm: "c", Never: "n"}[a.Class]
		if a.Repeatable() {
			letter = "R"
		}
		b.WriteString(letter)
	}
	return b.String()
}

func TestClassify(t *testing.T) {
	const cleansUp = `scenarios: [{name: s, steps: [
  {call: get_post, arguments: {a: "{{fixture}}"}, cleanup: [{call: crm.delete}]}]}]`
	// The actions are crm.delete, crm.get_or_create, crm.list, get_post, send_mail and weather.
	for block, want := range map[string]string{
		``:                                    "cccRcc",
		`fixture_prefix: x`:                   "cccRcc",
		`safe_actions:`:                       "cccccc",
		`requires_confirmation: [get_post]`:   "cccccc",
		`safe_actions: ["*"]`:                 "ccRRcR",
		`safe_actions: [crm, send_mail]`:      "ccRcWc",
		`never_automated: [delete, "send_*"]`: "nccRnc",
		`never_automated: ["crm:*"]`:          "nnnRcc",
		cleansUp:                              "cccccc",

		`{safe_actions: [crm.list], requires_confirmation: [crm]}`:      "ccRccc",
		`{safe_actions: ["crm.*"], requires_confirmation: [crm.list]}`:  "cccccc",
		`{safe_actions: [crm.list], requires_confirmation: [crm.list]}`: "cccccc",
		`{safe_actions: [crm.list], never_automated: [crm]}`:            "nnnccc",
	} {
		g, _ := gateFor(t, block)
		if got := letters(g); got != want {
			t.Errorf("%s: got %s, want %s", block, got, want)
		}
	}
}

func TestAHintCountsOnlyIfItIsPinnedAndUnambiguous(t *testing.T) {
	const (
		marked   = `{"name": "notes", "inputSchema": {}, "annotations": {"readOnlyHint": true}}`
		unmarked = `{"name": "notes", "inputSchema": {}}`
	)
	for _, c := range []struct{ name, pinned, live, want string }{
		{"marked in both", marked, marked, "R"},
		{"marked since the pin", unmarked, marked, "c"},
		{"no longer marked", marked, unmarked, "c"},
		{"listed twice", marked, marked + "," + marked, "c"},
	} {
		live := &server.Live{Snapshot: snapshot(t, "["+c.live+"]")}
		g, _ := NewGate(nil, snapshot(t, "["+c.pinned+"]"), live, Consent{})
		if got := letters(g); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestSpellingsOfAnAction(t *testing.T) {
	for _, spelt := range []string{
		`[crm.delete]`, `["crm:delete"]`, `[crm/delete]`, `[crm delete]`, `[crm_delete]`, `["crm(delete)"]`,
		`['crm(action="delete")']`, `[crm action=delete]`, `[delete]`, `crm.delete`,
		`[{tool: crm, action: delete, reason: it is final}]`, `[{tool: crm, actions: [delete]}]`,
		`[{crm: delete}]`, `{crm: [delete]}`, `[{crm.delete: it is final}]`, `[{crm.delete: irreversible}]`,
		`[{name: crm.delete}]`, `[{action: crm.delete}]`, `["crm.delete (it is final)"]`, `["crm.delete - it is final"]`,
	} {
		g, err := gateFor(t, "never_automated: "+spelt)
		if err != nil {
			t.Errorf("%s: %v", spelt, err)
		} else if got := letters(g); got != "nccRcc" {
			t.Errorf("%s: got %s", spelt, got)
		}
	}
}

func TestUnmatchedEntries(t *testing.T) {
	g, _ := gateFor(t, `{safe_actions: [crm.list, "x*"], never_automated: ["send_mail (it costs money)"]}`)
	if got := g.UnmatchedEntries(); !slices.Equal(got, []Entry{{"safe_actions", "x*"}}) {
		t.Errorf("got %v", got)
	}
	if _, err := gateFor(t, `never_automated: [crm.delet]`); err == nil || !strings.Contains(err.Error(), "crm.delet") {
		t.Errorf("an entry that stops nothing gives %v", err)
	}
}

func TestNeverAutomatedHoldsWhateverTheEnumIsCalled(t *testing.T) {
	for _, name := range []string{"operation", "mode", "what"} {
		list := fmt.Sprintf(`[{"name": "users", "inputSchema": {"required": [%[1]q],
			"properties": {%[1]q: {"enum": ["roster", "drop", "ping"]}}}}]`, name)
		block := &config.Smoke{NeverAutomated: config.Actions{"users.drop"}}
		g, err := NewGate(block, nil, &server.Live{Snapshot: snapshot(t, list)}, Consent{Allow: []string{"users"}})
		if err != nil {
			t.Fatal(err)
		}
		for value, want := range map[any]bool{"roster": true, "drop": false, "Drop": false, nil: false} {
			if got := g.Allowed(g.Action("users", map[string]any{name: value})); got != want {
				t.Errorf("%s: %v is allowed: %v", name, value, got)
			}
		}
	}
}

func TestOddCallsAreNotSafe(t *testing.T) {
	g, _ := gateFor(t, `{safe_actions: ["*"], never_automated: [crm.delete]}`)
	for _, args := range []map[string]any{nil, {"action": "DELETE"}, {"action": "other"}, {"action": []any{"delete"}}} {
		if a := g.Action("crm", args); a.Class != Never {
			t.Errorf("%v: got %+v", args, a)
		}
	}
	if reply := g.Send(t.Context(), "get_unlisted", nil); reply.Skipped == "" {
		t.Error("a tool that is not listed was sent")
	}
	list, _ := g.Named("crm.list")
	if permit, _ := g.Admit(t.Context(), list, map[string]any{"action": "delete"}); permit != nil {
		t.Error("a delete was admitted under the name of a read")
	}
}

func TestThereIsNoBlanketYes(t *testing.T) {
	for _, name := range []string{"*", "all", "crm", "crm.*", "delete", "Send_Mail", "send_mail,weather", ""} {
		if _, err := gateFor(t, "", name); err == nil {
			t.Errorf("--allow %q was taken", name)
		}
	}
}

func TestOnlyYesIsAYes(t *testing.T) {
	p := &prompter{in: bufio.NewReader(strings.NewReader("y\r\n\nyep\nn\n YES \n")), out: io.Discard}
	for i, want := range []bool{true, false, false, false, true, false} {
		if p.ask(t.Context(), "?") != want {
			t.Errorf("answer %d was not taken as %v", i, want)
		}
	}
}

func TestAListedActionOfAToolThatOnlyRunsSomethingReads(t *testing.T) {
	const actions = `{"properties": {"action": {"enum": ["insert", "run", "select"]}}}`
	tools := snapshot(t, `[{"name": "execute_query", "inputSchema": `+actions+`},
		{"name": "run_sql", "inputSchema": {}}, {"name": "update_row", "inputSchema": `+actions+`}]`)
	for want, safe := range map[string]config.Actions{
		"ccccccc": {"*", "execute_query"},
		"WWRWccW": {"execute_query.insert", "execute_query.run", "execute_query.select", "run_sql", "update_row.select"},
	} {
		g, _ := NewGate(&config.Smoke{SafeActions: safe}, nil, &server.Live{Snapshot: tools}, Consent{})
		if got := letters(g); got != want {
			t.Errorf("%v: got %s, want %s", safe, got, want)
		}
	}
}
