package promises

import (
	"path/filepath"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/rules"
)

// An acceptance may wait months for the release that it covers.
func TestStoredAcceptanceStillCovers(t *testing.T) {
	store := contract.Store{Dir: filepath.Join(project, "contracts")}
	names, err := accepted.Names(store, "accepting")
	check(t, err)
	acceptance, err := accepted.Load(store, "accepting", names[0])
	check(t, err)
	old, _, err := store.Load("accepting", "1.0.0")
	check(t, err)
	new, _, err := store.Load("accepting", "2.0.0")
	check(t, err)

	verdict := rules.Check(old, new, rules.Policy{})
	if len(verdict.Breaking()) != len(acceptance.Breaks) {
		t.Errorf("it names %d breaks of %d", len(acceptance.Breaks), len(verdict.Breaking()))
	}
	evidence := rules.Evidence{Acceptances: []rules.Acceptance{acceptance}}
	if left := verdict.Decide(rules.Policy{}, evidence).Breaking(); len(left) > 0 {
		t.Errorf("it does not cover %v", left)
	}
}
