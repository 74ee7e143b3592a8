package rules

import (
	"fmt"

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

// allowsBreaks reports whether the step is a major one. Below 1.0.0, a minor one is.
func (r Release) allowsBreaks() bool { return shortfall(r.From, r.To, majorBump) == "" }

// TooLow returns an undecided finding if the release is too small a step for the verdict's changes.
func (r Release) TooLow(v Verdict) []Finding {
	message := shortfall(r.From, r.To, v.bump())
	if message == "" {
		return nil
	}
	return []Finding{VersionTooLow.Finding("", versionPath, message, r.From.String(), r.To.String())}
}

const versionPath = "/serverInfo/version"

// Next returns the lowest version after old that fits the changes. It is empty if old is no version.
func (v Verdict) Next(old string) string {
	from, ok := release.Parse(old)
	if !ok {
		return ""
	}
	return v.bump().from(from).after(from.Version).String()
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
	Summary:  "Under `check --semver`, the version step is smaller than the changes need.",
	Example:  "A tool is removed between 1.4.0 and 1.5.0.",
	Fix:      "Release the version that the finding names.",
}
