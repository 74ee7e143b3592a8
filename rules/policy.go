package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Policy says how one server is judged. The zero value is the default.
type Policy struct {
	// Name is what clients call the server; some count it in a tool name's length.
	Name string
	// Strict turns the three allowances off, leaving pure containment.
	Strict bool
	// Clients adds the limits of opt-in clients, from among Clients().
	Clients []string
	// Severities overrides the default severity, by rule id.
	Severities map[string]Severity
	// Uses lists the tools depended on, with * as a wildcard. If it is not nil,
	// most findings in other tools drop to Info.
	Uses    []string
	Waivers []Waiver
	Masks   []Mask
	// Deprecation, unless it is zero, is the notice after which a removal passes.
	Deprecation Notice
	// Limits holds what is promised of each mode's list, by its name or contract.DefaultMode.
	Limits map[string]Limits
	// Vendor says that someone else releases the server, so that its new tools need reading.
	Vendor bool
	// Neighbours, if set, returns the names of the tools of the servers used beside
	// it, by server. It is called only when a vendor adds a tool.
	Neighbours func() map[string][]string
	// Credentials holds what the server was given, by label. None may come back.
	Credentials map[string]string
	// Now is when waivers and deprecations are measured against; the zero value is the present.
	Now time.Time
	// Memory, if set, saves the comparisons that share it from repeating work. It changes no result.
	Memory *Memory
}

func (p Policy) now() time.Time {
	if p.Now.IsZero() {
		return time.Now()
	}
	return p.Now
}

// Validate returns an error that names each mistake in the policy, or nil.
//
// Check and Lint take a faulty policy too. There an unknown rule, severity or
// client is passed over, a mask that cannot be read hides nothing, and a waiver
// whose date cannot be read has expired.
func (p Policy) Validate() error {
	var mistakes []error
	note := func(field string, err error) {
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s: %w", field, err))
		}
	}
	for _, id := range jsonv.Keys(p.Severities) {
		note("Severities", validateRuleID(id))
		if !p.Severities[id].valid() {
			note("Severities", fmt.Errorf("%q has the unknown severity %d", id, p.Severities[id]))
		}
	}
	for _, client := range p.Clients {
		if !slices.Contains(Clients(), client) {
			note("Clients", fmt.Errorf("unknown client %q; there are %s", client, strings.Join(Clients(), ", ")))
		}
	}
	for i, w := range p.Waivers {
		note(fmt.Sprintf("Waivers[%d]", i), w.Validate())
	}
	for i, m := range p.Masks {
		note(fmt.Sprintf("Masks[%d]", i), m.Validate())
	}
	return errors.Join(mistakes...)
}

func validateRuleID(id string) error {
	if _, ok := Lookup(id); !ok {
		return fmt.Errorf("unknown rule %q; mcpdrift rules lists them", id)
	}
	return nil
}

// DeclaredUse returns what the policy's Uses says of a finding.
func (p Policy) DeclaredUse(f Finding) Use {
	if p.uses(f.Tool) || f.Impact().Global {
		return Use{}
	}
	return Use{Effect: Unused, Why: "Breaking, but the tool is not in uses."}
}

// uses reports whether the policy depends on a tool. The name "" stands for the rest of the server.
func (p Policy) uses(name string) bool {
	matches := func(use string) bool { return text.Glob(use, name) }
	return p.Uses == nil || name == "" || slices.ContainsFunc(p.Uses, matches)
}

// unmatchedUses returns a finding for each entry of Uses that names no tool of either list.
func (p Policy) unmatchedUses(old, new *contract.Snapshot) []Finding {
	var findings []Finding
	for _, use := range p.Uses {
		matches := func(tool contract.Item) bool { return text.Glob(use, tool.Name) }
		if !slices.ContainsFunc(old.Tools, matches) && !slices.ContainsFunc(new.Tools, matches) {
			message := fmt.Sprintf("uses names %s, which is no tool", shown(use))
			findings = append(findings, usesUnmatched.Finding("", "", message, use))
		}
	}
	return findings
}

var usesUnmatched = Rule{
	ID:       "uses-unmatched",
	Severity: Breaking,
	Summary: "An entry of `uses` matches no tool, pinned or live. " +
		"Either a tool that you depend on is gone, or a typo is turning its breaks into info.",
	Example: "`uses: [search_note]`, for `search_notes`.",
	Fix:     "Correct or remove the entry.",
}
