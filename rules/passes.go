package rules

import (
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// These excuse a verdict's findings one ground at a time, until every command gathers its evidence first.

func (v Verdict) excused(p Policy, e Evidence) Verdict {
	d := decision{Evidence: e, policy: p, accepted: newAcceptanceIndex(e.Acceptances, v.Findings)}
	v.Findings = slices.Clone(v.Findings)
	for i, f := range v.Findings {
		if f.Waived == nil {
			v.Findings[i].breaks = f.breaks || f.Severity == Breaking
			d.excuse(&v.Findings[i])
		}
	}
	return v
}

// Accept marks the breaks that the acceptances name.
func (v Verdict) Accept(acceptances ...Acceptance) Verdict {
	return v.excused(Policy{}, Evidence{Acceptances: acceptances})
}

// Retire marks the removals that were deprecated in time.
func (v Verdict) Retire(p Policy, past []Period) Verdict {
	return v.excused(p, Evidence{Past: &Past{Baseline: v.old, Periods: past}})
}

// Release judges the verdict as a release.
func (v Verdict) Release(old, new string) (Verdict, error) {
	for _, label := range []string{old, new} {
		if _, ok := release.Parse(label); !ok {
			return v, fmt.Errorf("%q is not a semantic version", label)
		}
	}
	from, _ := release.Parse(old)
	to, _ := release.Parse(new)
	v.Findings = append(Release{from, to}.TooLow(v), v.Findings...)
	return v.Unreleased(old, new), nil
}

// Unreleased marks the breaks that a version announces.
func (v Verdict) Unreleased(old, new string) Verdict {
	from, fromOK := release.Parse(old)
	to, toOK := release.Parse(new)
	if !fromOK || !toOK {
		return v
	}
	return v.excused(Policy{}, Evidence{Release: &Release{from, to}})
}

// OwedMajor returns a finding if the verdict has an accepted break, and the step from old to new allows none.
// Its id rests on those breaks alone, so a waiver of it holds for the releases that follow.
func (v Verdict) OwedMajor(old, new string) (owed Finding, isOwed bool) {
	var acceptances, reasons []string
	for _, f := range v.Findings {
		if f.Accepted != "" && !slices.Contains(acceptances, f.Accepted) {
			acceptances = append(acceptances, f.Accepted)
			reasons = append(reasons, f.Waived.Reason)
		}
	}
	from, fromOK := release.Parse(old)
	to, toOK := release.Parse(new)
	if acceptances == nil || !fromOK || !toOK || to.MayBreak(from) {
		return Finding{}, false
	}
	slices.Sort(acceptances)
	owed = VersionTooLow.Finding("", versionPath, shortfall(from, to, majorBump), acceptances...)
	const format = "No major version has announced what was accepted since: %s. If that was published, waive the id %s."
	owed.Detail = fmt.Sprintf(format, text.List(reasons, 3), owed.ID)
	return owed, true
}
