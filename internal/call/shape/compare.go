package shape

import (
	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A change is a finding about one subject's results, with what it rests on.
type change struct {
	rules.Finding
	evidence evidence
}

func (c change) isBreaking() bool { return c.Severity == rules.Breaking }

// compare returns the changes from one shape to another, worst first.
// The old one must have guided the new one's settling.
func compare(subject Subject, old, new *shape, inOrder bool) []change {
	if old.isProse() { // which promises nothing
		return nil
	}
	c := contrast{inOrder: inOrder, pinnedResults: old.samples, claims: map[schema.Path]evidence{}}
	oldSchema, newSchema := c.state(pair{old: old, new: new, path: schema.Output})
	if len(c.claims) == 0 {
		return nil
	}
	verdict := rules.Check(listReturning(oldSchema), listReturning(newSchema), rules.Policy{})
	isRename := map[string]bool{}
	for _, b := range verdict.Breaks() {
		isRename[b.ID] = b.Successor != ""
	}
	var changes []change
	for _, f := range verdict.Findings {
		claim, isClaimed := c.claims[schema.Path(f.Path)]
		if !isClaimed { // as where the prover could not decide
			claim = evidence{certainty: certain, before: old.samples, since: new.samples}
		}
		if isRename[f.ID] && claim.certainty == likely {
			claim.certainty = certain // a field with a successor is not merely optional
		}
		// The lists are made up, so what is said of their defects is beside the point.
		if f.Acceptable() || isClaimed && f.Severity == rules.Info {
			changes = append(changes, change{attribute(f, subject, claim), claim})
		}
	}
	return changes
}

// listReturning returns a list of one tool with this output schema.
func listReturning(outputSchema map[string]any) *contract.Snapshot {
	const name = "tool"
	entry := map[string]any{
		"name":            name,
		tool.Input.Key():  map[string]any{"type": "object"},
		tool.Output.Key(): outputSchema,
	}
	return &contract.Snapshot{Tools: []contract.Item{{Name: name, Value: entry}}}
}

// attribute makes a finding of the prover one about a subject. Its id differs from that of
// the same change to a declared schema. The witness is left out, as no server gave it.
func attribute(proved rules.Finding, subject Subject, claim evidence) rules.Finding {
	rule, _ := rules.Lookup(proved.Rule)
	f := rule.Finding(subject.Tool, proved.Path, proved.Message, "shape", subject.Action, subject.With, proved.ID)
	if subject.With != "" {
		f.Message = "with " + subject.With + ": " + f.Message
	}
	if subject.Action != "" {
		f.Message = subject.Action + ": " + f.Message
	}
	f.Detail = claim.String()
	if claim.certainty == doubtful {
		f.Severity = min(f.Severity, rules.Warning)
	}
	return f
}
