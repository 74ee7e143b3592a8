package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Ground is one row of the order in which [Decide] settles a finding.
type Ground string

// The grounds, in that order. The last four excuse a finding, and the first of them that applies is given.
const (
	ByDefault     Ground = "default"     // the rule's severity
	ByDoubt       Ground = "doubt"       // the finding is doubtful, and so at most a warning
	ByConfig      Ground = "config"      // the policy gives the rule a severity
	ByUse         Ground = "use"         // what it means for our own use of the server
	ByWaiver      Ground = "waiver"      // the policy says that it is harmless
	ByDeprecation Ground = "deprecation" // what it removes was deprecated for long enough
	ByAcceptance  Ground = "acceptance"  // the break is meant
	ByVersion     Ground = "version"     // a major version announces the break
)

// Evidence is what a command knows beside the findings and the policy. The zero value is none.
type Evidence struct {
	// Use says what a finding means for our own use of the server. If it is nil, [Policy.DeclaredUse] does.
	Use func(Finding) Use
	// BaseSeverities are those that the base's config gives. They alone weigh PolicyWeakened,
	// so that a change cannot turn off the rule that would report it.
	BaseSeverities map[string]Severity
	// Past, if set, lets a removal pass that had the notice which the policy asks for.
	Past *Past
	// Acceptances let the breaks pass that they name.
	Acceptances []Acceptance
	// Release, if set, lets every break pass if it is a major one.
	Release *Release
}

// A Use is what a finding means for what we depend on: the config's uses, the repository's
// lines, saved calls or recorded traffic. The zero value says that nothing is known.
type Use struct {
	Effect Effect
	// Inferred marks what was read from the repository, and not declared or recorded.
	// It lowers no finding whose rule has a configured severity.
	Inferred bool
	// Why becomes the detail of a break that is lowered, if it has none.
	Why string
}

// An Effect is what a finding does to something of ours.
type Effect int

// The effects.
const (
	EffectUnknown Effect = iota
	Unused               // nothing of ours depends on it: info at most
	ReportedApart        // what it breaks of ours has a finding of its own: info at most
	Touches              // something of ours may depend on it: a warning at most
	Breaks               // it breaks a recorded call: breaking, unless the rule has a configured severity
)

// Decide gives each finding its severity, and excuses those that may pass. Nothing else does either.
// It takes findings as their rules made them, and depends on nothing but its arguments.
func Decide(findings []Finding, p Policy, e Evidence) Verdict {
	d := decision{Evidence: e, policy: p}
	d.waivers = slices.DeleteFunc(slices.Clone(p.Waivers), p.expired)
	if d.Use == nil {
		d.Use = p.DeclaredUse
	}
	d.accepted = indexAcceptances(e.Acceptances, findings)
	v := Verdict{Findings: make([]Finding, 0, len(findings))}
	for _, f := range findings {
		d.settle(&f)
		if f.Severity == Off {
			v.Silenced = append(v.Silenced, f)
		} else {
			v.Findings = append(v.Findings, f)
		}
	}
	slices.SortFunc(v.Findings, worstFirst)
	slices.SortFunc(v.Silenced, worstFirst)
	return v
}

// Decide is [Decide] for what the step found, and for any findings made beside it.
func (s Step) Decide(p Policy, e Evidence, others ...Finding) Verdict {
	v := Decide(slices.Concat(s.Found, others), p, e)
	v.Step = s
	return v
}

// A decision holds the arguments of one call of Decide, ready for looking findings up.
type decision struct {
	Evidence
	policy   Policy
	waivers  []Waiver // that have not expired
	accepted acceptedByMode
}

func (d decision) settle(f *Finding) {
	f.SettledBy = ByDefault
	if f.unexamined {
		return
	}
	if f.Doubtful {
		f.weigh(min(f.Severity, Warning), ByDoubt)
	}
	configured, isConfigured := d.configuredSeverity(f.Rule)
	if isConfigured {
		f.weigh(configured, ByConfig)
	}
	if f.Severity == Off {
		return
	}
	f.breaks = f.Severity == Breaking
	d.weighByUse(f, isConfigured)
	d.excuse(f)
}

func (f *Finding) weigh(severity Severity, on Ground) {
	if severity != f.Severity {
		f.Severity = severity
		f.SettledBy = on
	}
}

func (d decision) configuredSeverity(rule string) (Severity, bool) {
	severities := d.policy.Severities
	if rule == PolicyWeakened.ID {
		severities = d.BaseSeverities
	}
	severity, isGiven := severities[rule]
	return severity, isGiven && severity.valid()
}

func (d decision) weighByUse(f *Finding, isConfigured bool) {
	use := d.Use(*f)
	if isConfigured && (use.Inferred || use.Effect == Breaks) {
		return
	}
	switch use.Effect {
	case Unused, ReportedApart:
		f.weigh(min(f.Severity, Info), ByUse)
	case Touches:
		f.weigh(min(f.Severity, Warning), ByUse)
	case Breaks:
		f.weigh(Breaking, ByUse)
	case EffectUnknown:
	}
	if f.breaks && f.Severity != Breaking {
		f.Detail = cmp.Or(f.Detail, use.Why)
	}
}

func (d decision) excuse(f *Finding) {
	if i := slices.IndexFunc(d.waivers, func(w Waiver) bool { return w.covers(*f) }); i >= 0 {
		f.SettledBy = ByWaiver
		f.Waived = new(d.waivers[i])
		return
	}
	// Only a waiver excuses a defect.
	if rule := byID()[f.Rule]; !f.breaks || !rule.isChange() && !rule.meansDrift {
		return
	}
	if d.Past != nil && d.policy.Deprecation != (Notice{}) && f.removesName() {
		isDue, remark := d.Past.retirement(f.Change, d.policy)
		if isDue {
			f.pass(ByDeprecation, remark)
			return
		}
		f.Detail = strings.TrimSpace(f.Detail + " " + remark)
	}
	if a := d.acceptanceOf(*f); a != nil {
		f.pass(ByAcceptance, a.Reason)
		f.Accepted = a.Name
		return
	}
	if d.Release != nil && d.Release.AllowsBreaks() && f.bump() == majorBump {
		f.pass(ByVersion, fmt.Sprintf("the step from %s to %s allows breaking changes", d.Release.From, d.Release.To))
	}
}

func (d decision) acceptanceOf(f Finding) *Acceptance {
	if len(d.Acceptances) == 0 || !byID()[f.Rule].isChange() {
		return nil
	}
	return d.accepted.covering(f)
}

func (f *Finding) pass(on Ground, reason string) {
	f.SettledBy = on
	f.Waived = &Waiver{ID: f.ID, Reason: reason}
}

func worstFirst(a, b Finding) int {
	switch {
	case a.Severity != b.Severity:
		return cmp.Compare(b.Severity, a.Severity)
	case a.Tool != b.Tool:
		return strings.Compare(a.Tool, b.Tool)
	}
	return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Rule, b.Rule), strings.Compare(a.ID, b.ID))
}
