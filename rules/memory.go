package rules

import (
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Memory holds the items in which no secret or hidden text was found, since a server's versions and
// modes have most of theirs in common. Its zero value is empty, and it is safe for concurrent use.
type Memory struct {
	harmless sync.Map // the value last found so, by searched
}

// searched names an item, and the credentials that it was searched for.
type searched struct{ name, credentials string }

func (m *Memory) isHarmless(item contract.Item, credentials string) bool {
	known, isKnown := m.harmless.Load(searched{item.Name, credentials})
	return isKnown && jsonv.Equal(known, item.Value)
}

func (m *Memory) noteHarmless(item contract.Item, credentials string) {
	m.harmless.Store(searched{item.Name, credentials}, item.Value)
}

// remembering returns the policy with a memory, which is a new one if it had none.
func (p Policy) remembering() Policy {
	if p.Memory == nil {
		p.Memory = new(Memory)
	}
	return p
}
