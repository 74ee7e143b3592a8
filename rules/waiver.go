package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Waiver accepts the finding with the given ID, or those of a Rule: in one
// Tool, where * is a wildcard, or anywhere if Tool is empty.
type Waiver struct {
	ID     string `json:"id,omitempty"`
	Rule   string `json:"rule,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Reason string `json:"reason"`
	// Until is the last day on which the waiver holds, in UTC, as 2006-01-02.
	Until string `json:"until,omitempty"`
}

// Validate returns an error unless the waiver says what it covers and why, and
// its date, if it has one, is a date.
func (w Waiver) Validate() error {
	_, idIsRule := Lookup(w.ID)
	byFinding := w.ID != "" && w.Rule == "" && w.Tool == ""
	byRule := w.ID == "" && w.Rule != ""
	switch {
	case idIsRule:
		return fmt.Errorf("id takes a finding's id; write rule: %s", w.ID)
	case !byFinding && !byRule:
		return errors.New("a waiver has either an id, or a rule and perhaps a tool")
	case strings.TrimSpace(w.Reason) == "":
		return errors.New("a waiver needs a reason")
	case byRule:
		return cmp.Or(validateRuleID(w.Rule), w.validateDate())
	}
	return w.validateDate()
}

func (w Waiver) validateDate() error {
	_, err := time.Parse(time.DateOnly, w.Until)
	if err != nil && w.Until != "" {
		return fmt.Errorf("%q is not a date; write year-month-day, as in 2027-03-31", w.Until)
	}
	return nil
}

func (w Waiver) covers(f Finding) bool {
	if w.ID != "" {
		return w.ID == f.ID
	}
	return w.Rule == f.Rule && (w.Tool == "" || text.Glob(w.Tool, f.Tool))
}

// subject names what the waiver covers. It is part of the id of a finding about the waiver.
func (w Waiver) subject() string {
	if w.ID == "" && w.Tool != "" {
		return w.Rule + " in " + w.Tool
	}
	return cmp.Or(w.ID, w.Rule)
}

// expired reports whether a waiver no longer holds. One whose date cannot be
// read does not hold, since it could otherwise last for ever.
func (p Policy) expired(w Waiver) bool {
	if w.Until == "" {
		return false
	}
	lastDay, err := time.Parse(time.DateOnly, w.Until)
	return err != nil || !p.now().Before(lastDay.AddDate(0, 0, 1))
}

// Waives reports whether one of the policy's waivers holds for a finding.
func (p Policy) Waives(f Finding) bool {
	return slices.ContainsFunc(p.Waivers, func(w Waiver) bool { return w.covers(f) && !p.expired(w) })
}

// Audit returns a finding for each of the policy's waivers that has expired, or
// that covers none of the given findings and is not for smoke or replay.
func (p Policy) Audit(findings []Finding) []Finding {
	var stale []Finding
	for _, w := range p.Waivers {
		report := func(r Rule, what string) {
			stale = append(stale, r.Finding("", "", "the waiver of "+w.subject()+" "+what, w.subject()))
		}
		dateErr := w.validateDate()
		switch {
		case dateErr != nil:
			report(waiverExpired, "does not hold: "+dateErr.Error())
		case p.expired(w):
			report(waiverExpired, "ended on "+w.Until)
		case !slices.ContainsFunc(findings, w.covers) && aboutLists(w.Rule):
			report(WaiverUnused, "covers nothing")
		}
	}
	return stale
}

var waiverExpired = Rule{
	ID:       "waiver-expired",
	Severity: Warning,
	Summary:  "A waiver is past its `until` date, so what it covered counts again.",
	Example:  "`until: 2025-01-31`, read in February.",
	Fix:      "Remove the waiver, or give it a new date.",
}

// WaiverUnused is raised by Policy.Audit for a waiver that covers nothing.
var WaiverUnused = Rule{
	ID:       "waiver-unused",
	Severity: Info,
	Summary:  "A waiver covers no finding.",
	Example:  "The drift that it accepted has been pinned since.",
	Fix:      "Remove the waiver, so that it cannot hide a later change.",
}
