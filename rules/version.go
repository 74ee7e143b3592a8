package rules

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
)

// A bump is the size of a step from one version to the next.
type bump int

const (
	noBump bump = iota
	patchBump
	minorBump
	majorBump
)

func (b bump) String() string { return [...]string{"", "patch", "minor", "major"}[b] }

// after returns the version that the bump leads to; that is a patch at least.
func (b bump) after(v *semver.Version) semver.Version {
	switch b {
	case majorBump:
		return v.IncMajor()
	case minorBump:
		return v.IncMinor()
	}
	return v.IncPatch()
}

// bump returns the step that a finding calls for; before it is decided, that is a minor one at most.
// Defects call for a fix, not a version.
func (f Finding) bump() bump {
	r := byID()[f.Rule]
	isHarmless := f.SettledBy == ByWaiver || f.SettledBy == ByDeprecation
	switch {
	case !r.aboutChanges() && !r.meansDrift:
		return noBump
	case f.breaks && !isHarmless:
		return majorBump
	case r.feature && !f.takesConstraintBack(), r.Severity == Breaking:
		return minorBump
	}
	return patchBump
}

// takesConstraintBack reports whether the finding only lifts a limit on an input, and names no new value or type.
func (f Finding) takesConstraintBack() bool {
	if f.Rule != inputWidened.ID || f.Change == nil {
		return false
	}
	namesValues := f.Change.Keyword == "enum" || f.Change.Keyword == "const" || f.Change.Keyword == "type"
	return !namesValues || f.Change.New == nil
}

func greatestBump(findings []Finding) bump {
	greatest := noBump
	for _, f := range findings {
		greatest = max(greatest, f.bump())
	}
	return greatest
}

// bumpBetween returns the step that was taken. A prerelease, such as 2.0.0-rc.1,
// may still change as much as the version that it leads up to.
func bumpBetween(from, to *semver.Version) bump {
	prerelease := from.Prerelease() != ""
	switch {
	case !to.GreaterThan(from):
		return noBump
	case to.Major() > from.Major(), prerelease && from.Minor() == 0 && from.Patch() == 0:
		return majorBump
	case to.Minor() > from.Minor(), prerelease && from.Patch() == 0:
		return minorBump
	}
	return patchBump
}

// A Release is the step from one version of a server to the next.
type Release struct{ From, To release.Version }

// AllowsBreaks reports whether the step is a major one. Below 1.0.0, a minor one is.
func (r Release) AllowsBreaks() bool { return shortfall(r.From, r.To, majorBump) == "" }

// TooLow returns an undecided finding if the release is too small a step for the verdict's changes.
func (r Release) TooLow(v Verdict) []Finding {
	message := shortfall(r.From, r.To, v.bump())
	if message == "" {
		return nil
	}
	return []Finding{VersionTooLow.Finding("", versionPath, message, r.From.String(), r.To.String())}
}

// Owed is TooLow for a step across a later release, which did not pass or has no tag. The finding's
// id rests on the changes alone, so a waiver of it holds whichever version comes next.
func (r Release) Owed(v Verdict) []Finding {
	message := shortfall(r.From, r.To, v.bump())
	if message == "" {
		return nil
	}
	var causes []string
	for _, f := range v.Findings {
		if f.bump() == v.bump() {
			causes = append(causes, f.ID)
		}
	}
	slices.Sort(causes)
	owed := VersionTooLow.Finding("", versionPath, message, append(causes, r.From.Number)...)
	const format = "No release since %s has announced these changes. If one was published with them all the same, waive the id %s."
	owed.Detail = fmt.Sprintf(format, r.From, owed.ID)
	return []Finding{owed}
}

const versionPath = "/serverInfo/version"

// Next returns the lowest version that fits the changes since a release. Without any, it is that release's.
func (v Verdict) Next(from release.Version) release.Version {
	if v.bump() == noBump {
		return from
	}
	next := v.bump().from(from).after(from.Version)
	return release.Version{Version: &next, Prefix: from.Prefix, Number: next.String()}
}

// from returns the step that b takes from a version: below 1.0.0, the next smaller one.
func (b bump) from(version release.Version) bump {
	if version.Major() == 0 && b > patchBump {
		return b - 1
	}
	return b
}

// shortfall says why a release is too low for its changes, or returns "" if it is not.
func shortfall(from, to release.Version, needed bump) string {
	needed = needed.from(from)
	switch {
	case to.LessThan(from.Version):
		const advice = "if the server does not know its own version, give it with --as"
		return fmt.Sprintf("%s is lower than the pinned %s; %s", to, from, advice)
	case bumpBetween(from.Version, to.Version) < needed:
		return fmt.Sprintf("%s is too small a step from %s; these changes need %s", to, from, needed.after(from.Version))
	}
	return ""
}

// VersionTooLow is raised by [Release.TooLow].
var VersionTooLow = Rule{
	ID:       "version-too-low",
	Severity: Breaking,
	Summary:  "A release, or a pull request that sets the version, takes a smaller step than the changes need.",
	Example:  "A tool is removed between 1.4.0 and 1.5.0.",
	Fix:      "Release the version that the finding names.",
}

// ServerRemoved is raised by the check command, for a server of our own that the base has and the config lacks.
var ServerRemoved = Rule{
	ID:         "server-removed",
	Severity:   Breaking,
	Summary:    "One of your own servers is no longer in the config, so its users lose every tool.",
	Example:    "The entry `admin` is deleted, or is renamed while its command changes too.",
	Fix:        "Restore the entry, or run `mcpdrift accept NAME`. To rename one, move its folder of contracts along.",
	impact:     Impact{Global: true},
	feature:    true,
	meansDrift: true,
}
