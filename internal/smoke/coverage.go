package smoke

import (
	"fmt"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A coverage says how much of a server a run really tested.
type coverage struct {
	Listed int `json:"listed"`
	// Tested counts the tools that answered a call properly.
	Tested int `json:"tested"`
	// Reads and ReadsTested count the same of the actions that are safe reads.
	Reads       int `json:"reads"`
	ReadsTested int `json:"readsTested"`
}

func (r *runner) coverage() coverage {
	c := coverage{Listed: len(r.gate.ToolNames())}
	tested := map[string]bool{}
	for _, a := range r.gate.Actions() {
		isTested := r.tested[a.Name]
		if isTested {
			tested[a.Tool.Name] = true
		}
		if a.Repeatable() {
			c.Reads++
		}
		if a.Repeatable() && isTested {
			c.ReadsTested++
		}
	}
	c.Tested = len(tested)
	return c
}

// headline returns what the report's first line says of the run.
func (o *outcome) headline() string {
	if o.DryRun {
		return "nothing was called"
	}
	return fmt.Sprintf("tested %d of %s", o.Tools.Tested, text.Count(o.Tools.Listed, "tool"))
}
