package rules

import (
	"fmt"

	"github.com/mcpdrift/mcpdrift/contract"
)

var protocolEraLost = Rule{
	ID:       "protocol-era-lost",
	Severity: Breaking,
	Summary: "The server no longer answers in a protocol era that it did: the handshake era, up to 2025-11-25, " +
		"or the stateless one, from 2026-07-28. Clients that speak only that era cannot connect.",
	Example: "A server on the TypeScript SDK gains `legacy: 'reject'`, and refuses `initialize`.",
	Fix:     "Serve both eras until your clients have moved.",
	impact:  Impact{Global: true},
	match:   func(c *change) bool { return c.editsEras() && c.Old != nil },
	message: func(c *change) string { return "no longer answers " + clientsOf(c.Old) },
}

var protocolEraAdded = Rule{
	ID:         "protocol-era-added",
	Severity:   Info,
	Summary:    "The server now answers in a protocol era that it did not.",
	Example:    "After an upgrade of its SDK, the server answers `server/discover`.",
	Fix:        "Pin again, so that losing the era would fail.",
	feature:    true,
	suitsUsers: true,
	match:      func(c *change) bool { return c.editsEras() && c.Old == nil },
	message:    func(c *change) string { return "now answers " + clientsOf(c.New) },
}

func (c *change) editsEras() bool { return c.List == headList && c.edits(contract.ErasKey) }

// clientsOf names the clients of an era, which is given as a JSON value.
func clientsOf(era any) string {
	switch era {
	case string(contract.Handshake):
		return "clients that open with initialize (revisions up to 2025-11-25)"
	case string(contract.Stateless):
		return "stateless clients (revision 2026-07-28)"
	}
	return fmt.Sprintf("clients of the era %s", shown(era))
}
