package smoke

import (
	"encoding/json"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
)

// A plannedCall is one that a dry run would have made.
type plannedCall struct {
	Action    string          `json:"action"`
	Class     call.Class      `json:"class"`
	Would     string          `json:"would"` // probe, send, ask or skip
	For       string          `json:"for,omitempty"`
	Arguments json.RawMessage `json:"arguments"`
}

// plan adds a call to a dry run's plan. purpose is empty for an action's plain call.
// withheld says that the call would be skipped, whatever the gate makes of it.
func (r *runner) plan(a call.Action, purpose string, args map[string]any, withheld bool) {
	would := "send"
	switch {
	case withheld || r.gate.Barred(a) != "":
		would = "skip"
	case !r.gate.Allowed(a):
		would = "ask"
	case a.Repeatable() && purpose == "":
		would = "probe"
	}
	r.learnCredentials(args)
	r.outcome.Plan = append(r.outcome.Plan, plannedCall{
		Action:    r.mask(a.Name),
		Class:     a.Class,
		Would:     would,
		For:       r.mask(purpose),
		Arguments: json.RawMessage(r.show(args)),
	})
}

func (r *runner) planScenario(scenario config.Scenario, withheld bool) {
	for _, s := range inRunOrder(scenario) {
		a, template, _ := r.resolveStep(s)
		r.plan(a, "scenario "+scenario.Name, fillArguments(template, r.fixtureValues()), withheld)
	}
}

// suggestSafeActions returns the lines of a block that lists the likely reads,
// if neither the config nor the server names any.
func (r *runner) suggestSafeActions() []string {
	actions := r.gate.Actions()
	if r.block.SafeActions != nil || slices.ContainsFunc(actions, call.Action.Repeatable) {
		return nil
	}
	var lines []string
	for _, a := range actions {
		item := "- " + r.show(a.Name)
		switch {
		case a.Class == call.Never || a.EvidentlyWrites():
		case a.Read:
			lines = append(lines, "    "+item)
		default:
			lines = append(lines, "    # "+item+" (its name does not say)")
		}
	}
	if lines == nil {
		return nil
	}
	return append([]string{"smoke_test:", "  safe_actions:"}, lines...)
}
