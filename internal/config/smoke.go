package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// Smoke is a server's smoke_test block.
type Smoke struct {
	// Actions that run unattended: TOOL or TOOL.ACTION, with * as a wildcard. Without this key, the tools marked
	// readOnlyHint.
	SafeActions Actions `yaml:"safe_actions,omitempty"`
	// Actions that are asked about call by call, as is any that no list names.
	RequiresConfirmation Actions `yaml:"requires_confirmation,omitempty"`
	// Actions that run only when --allow names them.
	NeverAutomated Actions `yaml:"never_automated,omitempty"`
	// The start of {{fixture}}, which marks every record that a run creates; by default mcpdrift-smoke-.
	FixturePrefix string `yaml:"fixture_prefix,omitempty"`

	// Values by parameter name, for every read that declares the name.
	Arguments map[string]any `yaml:"arguments,omitempty"`
	// Arguments to call tools with, in place of made-up ones.
	Cases []Case `yaml:"cases,omitempty"`
	// Writes, each proved by reading back, and their cleanup.
	Scenarios []Scenario `yaml:"scenarios,omitempty"`
	// The estimated tokens past which a result gets a warning; by default 10000.
	TokenBudget Budget `yaml:"token_budget,omitempty"`
	// How long one call may take; by default 1m.
	CallTimeout time.Duration `yaml:"call_timeout,omitempty"`

	// Written by --update: the date of the last run.
	LastRun any `yaml:"last_run,omitempty"`
	// Written by --update: passed, failed or inconclusive.
	LastResult any `yaml:"last_result,omitempty"`
	// Written by --update: the evidence for each action, and its date.
	Exercised any `yaml:"exercised,omitempty"`
	// Written by --update: where behaviour differed from the contract. It waives nothing.
	KnownDiscrepancies any `yaml:"known_discrepancies,omitempty"`
	// Written by --update: the scopes that the server asked for.
	ScopesObserved any `yaml:"scopes_observed,omitempty"`
}

// A Call is a tool and its arguments.
type Call struct {
	// The tool, or TOOL.ACTION.
	Call string `yaml:"call" required:"true"`
	// The arguments. {{fixture}} is this run's mark, and in a scenario {{NAME}} is a saved value.
	Arguments map[string]any `yaml:"arguments,omitempty"`
	// Values that the result must have, by JSON pointer.
	Expect map[string]any `yaml:"expect,omitempty"`
	// Text that the result must hold.
	Contains string `yaml:"contains,omitempty"`
}

// A Case is one way to call a read.
type Case struct {
	Call `yaml:",inline"`
	// The parameter that names a record, if it is not called id or NAME_id.
	ID string `yaml:"id,omitempty"`
	// Parameters, each with a value that must change the result.
	Filters map[string]any `yaml:"filters,omitempty"`
	// The names that paging uses, if they are not the usual ones.
	Paging Paging `yaml:"paging,omitempty"`
}

// Paging names the parts of a tool's paging.
type Paging struct {
	// The parameter that takes a cursor.
	Cursor string `yaml:"cursor,omitempty"`
	// The parameter that takes a page number.
	Page string `yaml:"page,omitempty"`
	// The parameter that takes a number of items to skip.
	Offset string `yaml:"offset,omitempty"`
	// The parameter that takes the page size.
	Size string `yaml:"size,omitempty"`
	// A JSON pointer to the next cursor in the result.
	Next string `yaml:"next,omitempty"`
	// A JSON pointer to the list in the result.
	Items string `yaml:"items,omitempty"`
}

// A Scenario is a series of calls that creates records and removes them again.
type Scenario struct {
	// What the report calls the scenario.
	Name string `yaml:"name" required:"true"`
	// The calls, in order. The first that fails ends the scenario.
	Steps []Step `yaml:"steps" required:"true"`
}

// A Step is one call of a scenario.
type Step struct {
	Call `yaml:",inline"`
	// Names for parts of the result, each with its JSON pointer.
	Save map[string]string `yaml:"save,omitempty"`
	// A JSON pointer to the argument by which a write selects its records, where its name does not show that.
	SelectsBy string `yaml:"selects_by,omitempty"`
	// The record must be gone: the call says not found, or its result lacks {{fixture}}.
	Gone bool `yaml:"gone,omitempty"`
	// The calls that remove the record that this step creates. They run last, whatever happens.
	Cleanup []Step `yaml:"cleanup,omitempty"`
}

// Validate refuses a malformed pointer.
func (c Case) Validate() error {
	return checkPointers(append(jsonv.Keys(c.Expect), c.Paging.Next, c.Paging.Items))
}

// Validate refuses a step that contradicts itself, or creates an unmarked record.
func (s Step) Validate() error {
	_, savesFixture := s.Save["fixture"]
	switch {
	case savesFixture:
		return errors.New("{{fixture}} is the run's own mark; save the value under another name")
	case s.Gone && (s.Expect != nil || s.Contains != "" || s.Save != nil):
		return errors.New("gone does not go with expect, contains or save; make two steps")
	case slices.ContainsFunc(s.Cleanup, func(c Step) bool { return c.Cleanup != nil }):
		return errors.New("a cleanup step cannot have a cleanup of its own")
	case len(s.Cleanup) > 0 && !s.sendsFixture():
		return errors.New(`a step that creates a record must mark it; put "{{fixture}}" in one of its arguments`)
	}
	pointers := append(jsonv.Keys(s.Expect), s.SelectsBy)
	for _, name := range jsonv.Keys(s.Save) {
		pointers = append(pointers, s.Save[name])
	}
	return checkPointers(pointers)
}

func (s Step) sendsFixture() bool {
	arguments := strings.ReplaceAll(jsonv.Compact(s.Arguments), " ", "") // {{ fixture }} is the same
	return strings.Contains(arguments, "{{fixture}}")
}

func checkPointers(pointers []string) error {
	for _, p := range pointers {
		if p != "" && p[0] != '/' {
			return fmt.Errorf("%q is not a JSON pointer; write it as in /items/0/id", p)
		}
	}
	return nil
}
