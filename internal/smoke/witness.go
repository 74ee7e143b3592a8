package smoke

import (
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

// sendWitnesses sends each call that the drift is said to break, and adds the answer to its finding.
func (r *runner) sendWitnesses(drift []rules.Finding) {
	counts := map[string]int{} // of witnesses, by action
	for i, f := range drift {
		if f.Witness == nil || f.Witness.Output || !r.gate.Lists(f.Tool) {
			continue
		}
		args, _ := f.Witness.Value.(map[string]any)
		a := r.gate.Action(f.Tool, args)
		j := r.checkWitness(a, args)
		if j.rule == nil {
			j.findingID = f.ID
		}
		check := checkWitness
		counts[a.Name]++
		if counts[a.Name] > 1 {
			check += " " + strconv.Itoa(counts[a.Name])
		}
		index := r.note(a, check, j)
		if j.status != skipped && f.Detail == "" {
			drift[i].Detail = r.outcome.Steps[index].Reason
		}
	}
}

func (r *runner) checkWitness(a call.Action, args map[string]any) judgement {
	if !a.Read {
		return skip("send it by hand", "a witness is not marked as ours, so it is sent only to reads")
	}
	if r.options.DryRun {
		r.plan(a, checkWitness, args, false)
	}
	reply := r.send(a, args)
	if j := r.untestable(a, reply); j.made() {
		return j
	}
	said := r.quote(reply.Text)
	switch {
	case reply.Succeeded() && !reply.ReadsAsError():
		return pass("the server still accepts the witness, though its schema does not")
	case reply.Fault == fault.Invalid, reply.Fault == fault.Other && r.tested[a.Name]:
		return judgement{status: failed, layer: layerUpstream, reason: "the server really refuses the witness: " + said}
	}
	return unsure("send it with real values", "the witness failed, perhaps for its made-up values: %s", said)
}
