package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A versionPlan says which version a list has, and what that version must or may do.
type versionPlan struct {
	rule stepRule
	// label is the version that was given or is declared. If it is empty, the server's own is taken.
	label   string
	isGiven bool
	// manifest is the declared version, if another was given.
	manifest string
	// atBase is the declared version in the base, if that is known.
	atBase string
	// doubtful is the tag given, if it is taken for another package's and nothing shows that it is.
	doubtful *doubtfulTag
	err      error // why the version is not known; the list is compared all the same
}

// A stepRule says what is asked of the step between versions.
type stepRule int

const (
	noStep stepRule = iota
	// stepReported names the step since the last release, and requires it only of a change that moves the version.
	stepReported
	// stepExcuses lets a major step since the baseline pass its breaks, and requires none.
	stepExcuses
	// stepFromBaseline requires a step that fits, from the baseline and from the releases before.
	stepFromBaseline
	// stepFromReleases requires one from the releases before alone.
	stepFromReleases
)

func (p planner) planVersion(ctx context.Context, pl *plan) {
	s := pl.entry
	v := versionPlan{}
	var declared string
	if p.As == "" || p.Semver {
		declared, v.err = p.project.DeclaredVersion(ctx, s)
	}
	pl.timeline.known = release.Among(declared)
	v.label = declared
	isAnothers := p.As != "" && !p.isVersionOf(pl, declared)
	if isAnothers {
		v.doubtful = p.doubtAbout(s)
		if v.doubtful == nil {
			pl.notes = append(pl.notes, p.As+" is not a release of this server, so no version step is required of it.")
		}
	} else if p.As != "" {
		v = versionPlan{label: p.As, isGiven: true}
		pl.timeline.known = release.Among(declared, p.As)
		// That is no error: some projects write the version into the manifest only as they publish.
		if s.VersionFrom != "" && declared != "" && !isSameVersion(declared, p.As) {
			v.manifest = declared
			pl.notes = append(pl.notes, fmt.Sprintf("version_from gives %s, and not %s. Set it before you publish.", declared, p.As))
		}
	}
	switch {
	case p.Unreleased:
		v.rule = stepReported
	case !p.Semver, isAnothers && p.Release:
	case isAnothers: // the base is another's tag, and this server may have had a major release since
		v.rule = stepExcuses
	case p.Release && !s.Vendor:
		v.rule = stepFromReleases
	default:
		v.rule = stepFromBaseline
	}
	if p.base != nil {
		v.atBase = s.VersionAt(p.base)
	}
	pl.version = v
}

// isVersionOf reports whether the version given is a server's, and not the tag of something else.
// A tag that names no server is taken for its own if it has no others, or if that is its next declared version.
func (p planner) isVersionOf(pl *plan, declared string) bool {
	s := pl.entry
	tag, isVersion := release.Parse(p.As)
	if !isVersion || p.git.Tags(s, tag).Claim(tag) != release.Foreign || tag.Prefix == "" && !s.Vendor {
		return true
	}
	all, _ := p.git.Releases() // where the tags cannot be read, there are none to go by
	if tag.Prefix == "" {      // a vendor must not be given the number of one of this repository's releases
		return !slices.ContainsFunc(all, func(r history.Release) bool { return r.String() == p.As })
	}
	if !p.mayClaim(s) {
		return false
	}
	if len(all.Of(pl.timeline.tags())) > 0 && (pl.timeline.isReleased(declared) || !isSameVersion(declared, p.As)) {
		return false
	}
	pl.timeline.claimed = []release.Server{{TagPrefix: tag.Prefix}}
	return true
}

// mayClaim reports whether the config leaves it open that the tag given is a server's.
func (p planner) mayClaim(s *config.Server) bool {
	tag, _ := release.Parse(p.As)
	file := p.project.Config
	owns := func(other *config.Server) bool { return p.git.Tags(other, tag).Claim(tag) == release.Own }
	return !s.Vendor && s.TagPrefix == "" && (file == nil || !slices.ContainsFunc(file.Servers, owns))
}

func isSameVersion(a, b string) bool {
	both := release.Among(a, b)
	return a == b || len(both) == 2 && both[0].Equal(both[1].Version)
}

// versioned is what a list's version adds to its comparison with the baseline.
type versioned struct {
	label string // the list's
	// shown is the comparison that the report is about, and rest are those with other releases.
	shown comparison
	rest  []comparison
	// sinceRelease is the step that the next release needs, if that was asked for and is known.
	sinceRelease *string
	versionNotes []string
}

// judgeVersion labels the list and, as the plan asks, requires or reports a version step.
func (r *reading) judgeVersion(ctx context.Context, c comparison) (versioned, error) {
	v := versioned{label: cmp.Or(r.version.label, server.Label(r.list, r.masker)), shown: c}
	version, err := r.trustedVersion(v.label)
	if tag := r.version.doubtful; tag != nil {
		if err := r.checkNothingAtStake(ctx, tag, c.policy, version); err != nil {
			return v, err
		}
		const format = "%s is taken for another package's tag, so no version step is required. If it is this server's, set tag_prefix."
		v.versionNotes = []string{fmt.Sprintf(format, tag)}
	}
	switch {
	case r.version.err != nil || r.version.rule == noStep:
		return v, r.version.err
	case r.version.rule == stepReported:
		return r.reportStep(ctx, v, version)
	case r.version.rule == stepExcuses:
		if from, fromErr := r.baselineVersion(version); fromErr == nil {
			v.shown.evidence.Release = &rules.Release{From: from, To: *version}
		}
		return v, nil
	case err != nil:
		return v, err
	}
	return r.requireStep(ctx, v, *version)
}

// trustedVersion returns the list's version, or nil and why it has none that counts.
func (r *reading) trustedVersion(label string) (*release.Version, error) {
	own := server.Label(r.baseline.snapshot, nil)
	isLabelledByOwn := isSameVersion(own, r.baseline.label) || r.baseline.label == contract.Unreleased && r.timeline.isReleased(own)
	if r.version.label == "" && !isLabelledByOwn {
		return nil, fmt.Errorf("--semver: the pin's label, %s, is not the server's own version, which may be that of a library; "+
			"give the version with --as, or set version_from", r.baseline.label)
	}
	version, err := parseVersion(label)
	if err != nil {
		return nil, err
	}
	return &version, nil
}

func parseVersion(label string) (release.Version, error) {
	version, ok := release.Parse(label)
	if !ok {
		return version, fmt.Errorf("--semver: %q is not a semantic version; label the pin and this check with --as", label)
	}
	return version, nil
}

// baselineVersion returns the version that the baseline stands for, in a step to the given one. A base
// that is the server's release says that better than the pin's label, which a release need not have refreshed.
func (r *reading) baselineVersion(to *release.Version) (release.Version, error) {
	if to == nil {
		return release.Version{}, errors.New("the list has no version")
	}
	label, err := parseVersion(r.baseline.label)
	if tag := r.baseline.release; tag != nil && !tag.GreaterThan(to.Version) {
		// A version of the server's own that was already past the tag when that was made is not the project's.
		isLibrarys := r.version.label == "" && err == nil && label.GreaterThan(tag.Version.Version)
		if !isLibrarys {
			return tag.Version, nil
		}
	}
	if r.baseline.label != contract.Unreleased {
		return label, err
	}
	tags, _ := r.timeline.taggedReleases() // without them, the label is no version
	follows := func(tag history.Release) bool { return tag.Order(*to) < 0 || tag.Order(*to) == 0 && !r.version.isGiven }
	if earlier := tags.Where(follows); len(earlier) > 0 {
		return earlier[len(earlier)-1].Version, nil
	}
	return label, err
}

// requireStep holds a version to the baseline and to the releases before it.
func (r *reading) requireStep(ctx context.Context, v versioned, version release.Version) (versioned, error) {
	var bases []baseline
	var err error
	if _, tagsErr := r.timeline.taggedReleases(); errors.Is(tagsErr, history.ErrShallow) {
		v.versionNotes = append(v.versionNotes, "Earlier releases were not compared: "+tagsErr.Error()+".")
	} else if !r.entry.Vendor {
		bases, err = r.timeline.basesOfRelease(ctx, version)
	}
	if err != nil {
		return v, err
	}
	if r.version.rule == stepFromBaseline {
		from, err := r.baselineVersion(&version)
		if err != nil {
			return v, err
		}
		v.shown = v.shown.asRelease(from, r.published(from, version), nil)
	}
	if len(bases) == 0 {
		return v, nil
	}
	to := r.timeline.subject(r.list, v.shown.policy)
	v.rest, err = r.timeline.compareWithReleases(ctx, bases, to, r.published(bases[0].release.Version, version))
	if err != nil {
		return v, err
	}
	refusals := slices.DeleteFunc(slices.Clone(v.rest), func(c comparison) bool { return !c.isRefused() })
	switch {
	case r.version.rule == stepFromBaseline && (len(refusals) == 0 || v.shown.isRefused()):
		return v, nil
	case len(refusals) > 0:
		v.rest = append(v.rest, v.shown)
		v.shown, _ = strictest(refusals)
	default:
		binding, waived := unsettled(v.rest)
		oldest := binding[len(binding)-1].from.release
		// Of the pins that may be that release's, the first shows all that has changed since.
		isOfOldest := func(c comparison) bool { return c.from.release.Order(oldest.Version) == 0 }
		v.shown = binding[slices.IndexFunc(binding, isOfOldest)]
		v.shown.tooLow = slices.Concat(v.shown.tooLow, waived)
	}
	if tag := v.shown.from.release.tag; tag != nil && len(refusals) > 0 && r.timeline.refused[tag.String()] {
		const format = "%s would itself have been refused. If it was not published, delete its tag."
		v.versionNotes = append(v.versionNotes, fmt.Sprintf(format, tag))
	}
	return v, nil
}

// published returns the version that a release will have. A manifest that has moved
// on since the last release is what gets published, whatever the tag says.
func (r *reading) published(last, given release.Version) release.Version {
	manifest, ok := release.Parse(r.version.manifest)
	if ok && manifest.GreaterThan(last.Version) && manifest.LessThan(given.Version) {
		return manifest
	}
	return given
}

// reportStep names the step that the next release needs. A change that moves the version must take it whole.
func (r *reading) reportStep(ctx context.Context, v versioned, current *release.Version) (versioned, error) {
	const unknown = "The version step is measured from the pin, not from a release: "
	if _, err := r.timeline.taggedReleases(); errors.Is(err, history.ErrShallow) && r.movesTo(current) {
		return v, fmt.Errorf("the version is now %s, and its step cannot be judged: %w", current, err)
	} else if err != nil {
		v.versionNotes = append(v.versionNotes, unknown+err.Error()+".")
		return v, nil
	}
	releases, err := r.timeline.releasesSoFar(current)
	if len(releases) == 0 {
		v.versionNotes = append(v.versionNotes, unknown+"no tag is a release of this server.")
		return v, err
	}
	last := releases[len(releases)-1].Version
	isBinding := r.movesTo(current) && current.GreaterThan(last.Version)
	next := last
	if isBinding {
		next = *current
		next.Prefix = cmp.Or(next.Prefix, last.Prefix) // so that one waiver serves the release too
	}
	bases, err := r.timeline.backToLastPassed(ctx, releases, next)
	if err != nil || len(bases) == 0 {
		return v, err
	}
	v.rest, err = r.timeline.compareWithReleases(ctx, bases, r.timeline.subject(r.list, v.shown.policy), next)
	if err != nil {
		return v, err
	}
	binding, waived := unsettled(v.rest)
	since, needed := strictest(binding)
	verdict := since.decide()
	v.sinceRelease = new(verdict.Bump())
	v.versionNotes = append(v.versionNotes, since.from.notes...)
	if verdict.Drifted() {
		const format = "With all changes since %s, the next release needs a %s version: %s or higher."
		v.versionNotes = append(v.versionNotes, fmt.Sprintf(format, since.from.release, verdict.Bump(), needed.Number))
	}
	if isBinding {
		v.shown.tooLow = slices.Concat(since.tooLow, waived)
	}
	return v, nil
}

// movesTo reports whether the change under review sets the version. A build
// tool may give each commit a prerelease of its own, which is no such decision.
func (r *reading) movesTo(current *release.Version) bool {
	if current == nil || !r.hasBase || !current.Stable() && r.entry.VersionFrom == "" {
		return false
	}
	before := cmp.Or(r.version.atBase, r.baseline.label)
	if r.version.label == "" {
		before = server.Label(r.baseline.snapshot, nil)
	}
	return !isSameVersion(before, current.String()) && !r.timeline.isReleased(current.String())
}
