package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Judging holds the keys that stand both at the top level and in a server.
type Judging struct {
	// A severity by rule id; mcpdrift rules lists the ids.
	Rules map[ruleID]rules.Severity `yaml:"rules,omitempty"`
	// Findings that do no harm. They stay visible, and fail nothing.
	Waivers []waiver `yaml:"waivers,omitempty"`
	// Volatile text to leave out of comparisons.
	Masks []mask `yaml:"masks,omitempty"`
	// Opt-in clients whose limits also apply.
	Clients []client `yaml:"clients,omitempty"`
	// Lets a removal pass once the thing has been deprecated for this long.
	Deprecation *notice `yaml:"deprecation,omitempty"`
}

// Policy returns the top-level settings with those of s over them. Either f or s may be nil.
func (f *File) Policy(s *Server) rules.Policy {
	var p rules.Policy
	if f != nil {
		f.addTo(&p)
	}
	if s != nil {
		p.Name = s.Name
		p.Uses = s.Uses
		p.Vendor = s.Vendor
		p.Limits = s.limits()
		s.addTo(&p)
	}
	return p
}

func (j Judging) addTo(p *rules.Policy) {
	for id, severity := range j.Rules {
		if p.Severities == nil {
			p.Severities = map[string]rules.Severity{}
		}
		p.Severities[string(id)] = severity
	}
	for _, w := range j.Waivers {
		p.Waivers = append(p.Waivers, w.forPolicy())
	}
	for _, m := range j.Masks {
		p.Masks = append(p.Masks, m.forPolicy())
	}
	if j.Deprecation != nil {
		p.Deprecation = rules.Notice(*j.Deprecation)
	}
	for _, c := range j.Clients {
		if !slices.Contains(p.Clients, string(c)) {
			p.Clients = append(p.Clients, string(c))
		}
	}
}

type waiver struct {
	// The id of one finding, as a failing check prints it.
	ID string `yaml:"id"`
	// Instead of id: a rule whose findings are all waived.
	Rule ruleID `yaml:"rule"`
	// With rule: only in this tool; * is a wildcard.
	Tool string `yaml:"tool"`
	// Why this is accepted. Reports show it.
	Reason string `yaml:"reason" required:"true"`
	// The last day on which the waiver holds, in UTC, as in 2027-03-31.
	Until date `yaml:"until"`
}

func (w waiver) forPolicy() rules.Waiver {
	return rules.Waiver{ID: w.ID, Rule: string(w.Rule), Tool: w.Tool, Reason: w.Reason, Until: string(w.Until)}
}

func (w waiver) Validate() error { return w.forPolicy().Validate() }

type mask struct {
	// The tool; * is a wildcard. Without it, path starts at the contract, as in /instructions.
	Tool string `yaml:"tool"`
	// A JSON pointer to the field, as in /description; * in a key is a wildcard.
	Path string `yaml:"path" required:"true"`
	// A Go regular expression for the text to hide; by default, all of it.
	Pattern pattern `yaml:"pattern"`
}

func (m mask) forPolicy() rules.Mask {
	return rules.Mask{Tool: m.Tool, Path: m.Path, Pattern: string(m.Pattern)}
}

func (m mask) Validate() error { return m.forPolicy().Validate() }

type notice struct {
	// Days since the commit that pinned the deprecation.
	Days int `yaml:"days"`
	// Tagged releases that had the deprecation. With days, both must be reached.
	Releases int `yaml:"releases"`
}

func (n notice) Validate() error {
	if n.Days < 0 || n.Releases < 0 || n == (notice{}) {
		return errors.New("deprecation needs days or releases above 0, as in {days: 90}")
	}
	return nil
}

// These values are validated on their own, so that an error has the line of their key.
type (
	ruleID  string
	client  string
	date    string
	pattern string
)

func (id ruleID) Validate() error {
	if _, ok := rules.Lookup(string(id)); !ok {
		return fmt.Errorf("%w (mcpdrift rules lists them)", yamlfile.Unknown("rule", string(id), ruleIDs()))
	}
	return nil
}

func ruleIDs() []string {
	var ids []string
	for _, r := range rules.All() {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	return ids
}

func (c client) Validate() error {
	if !slices.Contains(rules.Clients(), string(c)) {
		return yamlfile.Unknown("client", string(c), rules.Clients())
	}
	return nil
}

func (d date) Validate() error {
	if d == "" { // a policy would take it for no last day at all
		return errors.New(`"" is not a date; write year-month-day, as in 2027-03-31, or leave the key out`)
	}
	return waiver{ID: "any", Reason: "any", Until: d}.Validate()
}

func (p pattern) Validate() error { return mask{Path: "/any", Pattern: p}.Validate() }
