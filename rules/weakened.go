package rules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// PolicyWeakened is raised by check --base, which reads the base's config too.
var PolicyWeakened = Rule{
	ID:       "policy-weakened",
	Severity: Warning,
	Summary: "Under `check --base`, the config checks less than the base's did: a rule is off or lower, a mask " +
		"is new, `uses` or `references` is narrower, a deprecation may be shorter, a mode's limit is looser, " +
		"a server has become a vendor, " +
		"or a client or a server is gone.",
	Example: "The change that removes `purge` also sets `tool-removed: off`.",
	Fix:     "Read what it hides. It is not reported again once the base has the same config.",
	impact:  Impact{Global: true},
}

// A weakening is one way in which a policy checks less than an earlier one.
type weakening struct {
	message string
	// apply weakens the earlier policy in this way alone. It is nil if that hides no finding of Check.
	apply func(*Policy)
}

// WeakerThan returns a finding for each way in which p checks less than an earlier policy.
// Each names what that hides in the step from old to new. The error says that ctx has ended.
func (p Policy) WeakerThan(ctx context.Context, earlier Policy, old, new *contract.Snapshot) ([]Finding, error) {
	all := slices.Concat(
		p.lowerSeverities(earlier), p.newMasks(earlier), p.narrowerUses(earlier, old.Union()),
		p.droppedClients(earlier), p.shorterNotice(earlier), p.looserLimits(earlier),
	)
	if len(all) == 0 {
		return nil, nil
	}
	shownEarlier, _ := CheckContext(ctx, old, new, earlier) // the one error is returned below
	var findings []Finding
	for _, w := range all {
		message := secret.Mask(w.message)
		f := PolicyWeakened.Finding("", "", message, message)
		if w.apply != nil && len(shownEarlier.Findings) > 0 {
			weakened := earlier
			w.apply(&weakened)
			shown, _ := CheckContext(ctx, old, new, weakened)
			f.Detail = hiddenAmong(shownEarlier.Findings, shown.Findings)
		}
		findings = append(findings, f)
	}
	return findings, cancellable.Err(ctx)
}

// hiddenAmong names the findings that a weaker policy no longer shows, or shows as less. It is empty if there are none.
func hiddenAmong(earlier, weakened []Finding) string {
	type kindAt struct {
		rule  string
		where spot
	}
	severities := map[kindAt]Severity{}
	for _, f := range weakened {
		key := kindAt{f.Rule, spotOf(f.Tool, f.Path)}
		severities[key] = max(severities[key], f.Severity)
	}
	var hidden []string
	for _, f := range earlier {
		if severities[kindAt{f.Rule, spotOf(f.Tool, f.Path)}] < f.Severity {
			what := strings.TrimPrefix(text.Clip(f.Tool, maxShown)+": "+f.Message, ": ")
			hidden = append(hidden, fmt.Sprintf("%s (%s)", what, f.Severity))
		}
	}
	if hidden == nil {
		return ""
	}
	return "It hides " + text.List(hidden, 5) + "."
}

func (p Policy) severityOf(r Rule) Severity {
	if severity, ok := p.Severities[r.ID]; ok && severity.valid() {
		return severity
	}
	return r.Severity
}

func (p Policy) lowerSeverities(earlier Policy) []weakening {
	var all []weakening
	for _, r := range catalogue() {
		was := earlier.severityOf(r)
		is := p.severityOf(r)
		if is >= was {
			continue
		}
		all = append(all, weakening{
			message: fmt.Sprintf("the rule %s went from %s to %s", r.ID, was, is),
			apply: func(weakened *Policy) {
				weakened.Severities = map[string]Severity{}
				maps.Copy(weakened.Severities, earlier.Severities)
				weakened.Severities[r.ID] = is
			},
		})
	}
	return all
}

func (p Policy) newMasks(earlier Policy) []weakening {
	var all []weakening
	for i, m := range p.Masks {
		if slices.Contains(earlier.Masks, m) || slices.Contains(p.Masks[:i], m) {
			continue
		}
		all = append(all, weakening{
			message: "a new mask covers " + m.subject(),
			apply:   func(weakened *Policy) { weakened.Masks = append(slices.Clip(earlier.Masks), m) },
		})
	}
	return all
}

// subject names what a mask covers.
func (m Mask) subject() string {
	subject := m.Path
	if m.Pattern != "" {
		subject = jsonv.Compact(m.Pattern) + " in " + subject
	}
	if m.Tool != "" {
		subject += " of " + m.Tool
	}
	return subject
}

func (p Policy) narrowerUses(earlier Policy, pinned *contract.Snapshot) []weakening {
	var dropped []string
	for _, tool := range *pinned.Lists()[0].Items {
		if earlier.uses(tool.Name) && !p.uses(tool.Name) {
			dropped = append(dropped, text.Clip(tool.Name, maxShown))
		}
	}
	if dropped == nil {
		return nil
	}
	return []weakening{{
		message: "uses no longer covers " + text.List(dropped, 5),
		apply:   func(weakened *Policy) { weakened.Uses = p.Uses },
	}}
}

func (p Policy) droppedClients(earlier Policy) []weakening {
	var all []weakening
	for i, client := range earlier.Clients {
		if slices.Contains(p.Clients, client) {
			continue
		}
		all = append(all, weakening{
			message: "clients no longer has " + client,
			apply:   func(weakened *Policy) { weakened.Clients = slices.Delete(slices.Clone(earlier.Clients), i, i+1) },
		})
	}
	return all
}

// shorterNotice has nothing to apply: a removal that a notice lets pass stays in the report.
func (p Policy) shorterNotice(earlier Policy) []weakening {
	none := Notice{}
	isStricter := earlier.Deprecation != none && p.Deprecation.reaches(earlier.Deprecation)
	if p.Deprecation == none || isStricter {
		return nil
	}
	message := "a removal now passes after a deprecation of " + p.Deprecation.describe(p.Deprecation)
	return []weakening{{message: message}}
}
