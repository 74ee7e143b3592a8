package config

import (
	"errors"
	"fmt"
)

// Replay is a server's replay block.
type Replay struct {
	Names      []string          `yaml:"names,omitempty,flow" doc:"What traces call this server besides its name here: a client's name for it, its host, or its service.name."`
	Tools      map[string]string `yaml:"tools,omitempty" doc:"The contract's name for a tool, by the name that traces give it."`
	Order      []Order           `yaml:"order,omitempty" doc:"Tools that a run may call only after another has succeeded."`
	Budgets    map[string]Budget `yaml:"budgets,omitempty" doc:"The most calls that one run may make, by tool; * is a wildcard."`
	Polling    []string          `yaml:"polling,omitempty,flow" doc:"Tools that are meant to be called again and again; * is a wildcard."`
	DeriveUses bool              `yaml:"derive_uses,omitempty" doc:"Add the tools of the saved calls to uses."`
}

// An Order names a tool's prerequisite.
type Order struct {
	Tool  string `yaml:"tool" required:"true" doc:"The tool with the side effect; * is a wildcard."`
	After string `yaml:"after" required:"true" doc:"The tool that must have succeeded earlier in the run; * is a wildcard."`
}

// Validate refuses a rule that no run could keep.
func (o Order) Validate() error {
	if o.Tool == o.After {
		return fmt.Errorf("%q cannot come after itself; name its prerequisite in after", o.Tool)
	}
	return nil
}

// A Budget is the most that may be spent.
type Budget int

// Validate refuses a negative budget.
func (b Budget) Validate() error {
	if b < 0 {
		return errors.New("a budget cannot be negative")
	}
	return nil
}
