package promises

import (
	"bytes"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	versioning "github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/rules"
)

// splitToken matches {{join:A|B}}, which stands for the made-up token AB, so that no file holds a whole one.
var splitToken = regexp.MustCompile(`\{\{join:([^|}]*)\|([^}]*)\}\}`)

// Users hold waivers by id, so the same change must keep its id.
func TestFindingIDs(t *testing.T) {
	var offered []string
	for line := range bytes.Lines(read(t, "testdata", "steps.jsonl")) {
		var step struct {
			ID       string
			Old, New json.RawMessage
			Policy   rules.Policy
		}
		check(t, json.Unmarshal(splitToken.ReplaceAll(line, []byte("$1$2")), &step))
		old, err := contract.Parse(step.Old)
		check(t, err)
		new, err := contract.Parse(step.New)
		check(t, err)

		verdict := rules.Check(old, new, step.Policy)
		if versions := versioning.Among(old.Version(), new.Version()); len(versions) == 2 {
			verdict.Findings = append(rules.Release{From: versions[0], To: versions[1]}.TooLow(verdict), verdict.Findings...)
		}
		for _, finding := range append(verdict.Findings, step.Policy.Audit(verdict.Findings)...) {
			offered = append(offered, step.ID+" "+finding.Rule+" "+finding.ID)
		}
	}
	keep(t, "findings", offered)
}
