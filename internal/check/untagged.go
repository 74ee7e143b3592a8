package check

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// withUntagged returns the releases of some tags, and then one for each version between the last of those and the next
// that a pin's label or the manifest has had. It may have been published without a tag, and to pass over it could excuse
// a break by an older major step.
func (t *timeline) withUntagged(tags history.Releases, next *release.Version) ([]pastRelease, error) {
	var releases []pastRelease
	for _, tag := range tags {
		releases = append(releases, pastRelease{Version: tag.Version, tag: &tag})
	}
	if next == nil {
		return releases, nil
	}
	isAfterTags := func(v release.Version) bool {
		return len(tags) == 0 || v.GreaterThan(tags[len(tags)-1].Version.Version)
	}
	isBetween := func(v release.Version) bool { return v.Stable() && isAfterTags(v) && v.LessThan(next.Version) }
	labels, err := t.labelsWhere(isBetween, len(tags) > 0)
	if err != nil {
		return nil, err
	}
	var untagged []pastRelease
	for _, r := range t.declaredAfter(tags) {
		isIt := func(v release.Version) bool { return v.Order(r.Version) == 0 }
		// What the manifest says today may be about to be published, unless a pin has it too.
		if isBetween(r.Version) && (!slices.ContainsFunc(t.known, isIt) || slices.ContainsFunc(labels, isIt)) {
			untagged = append(untagged, r)
		}
	}
	for _, label := range labels {
		untagged = append(untagged, pastRelease{Version: label})
	}
	order := func(a, b pastRelease) int { return a.Order(b.Version) }
	slices.SortStableFunc(untagged, order)
	return append(releases, slices.CompactFunc(untagged, func(a, b pastRelease) bool { return order(a, b) == 0 })...), nil
}

// labelsWhere returns the versions that pass a test, among the labels of the server's past.
func (t *timeline) labelsWhere(passes func(release.Version) bool, hasTags bool) ([]release.Version, error) {
	if hasTags && !slices.ContainsFunc(release.Among(t.stored...), passes) {
		return nil, nil
	}
	// The past is dear, and most servers have no such label. If the labels cannot be read, the past says why.
	if labels, err := t.git.Labels(t.entry); err == nil && !slices.ContainsFunc(release.Among(labels...), passes) {
		return nil, nil
	}
	past, err := t.past()
	if err != nil {
		return nil, err
	}
	var versions []release.Version
	for _, pin := range past.Pins {
		if label, ok := release.Parse(pin.Label); ok && passes(label) {
			versions = append(versions, label)
		}
	}
	return versions, nil
}

// declaredAfter returns the versions that the manifest has had since the last of some tags, on any branch that
// has been merged. A release that changes no tool needs no new pin, so no label tells of it.
func (t *timeline) declaredAfter(tags history.Releases) []pastRelease {
	var last string
	if len(tags) > 0 {
		last = tags[len(tags)-1].String()
	}
	if _, isKnown := t.declared[last]; !isKnown {
		t.declared[last] = t.readManifest(history.AllParents, tags)
	}
	return t.declared[last]
}

// readManifest returns the versions that the manifest has had since the last of some tags, in the order in which they came.
func (t *timeline) readManifest(reach history.Reach, tags history.Releases) []pastRelease {
	var declared []pastRelease
	places := map[string]int{}
	for _, revision := range slices.Backward(slices.Collect(t.git.ManifestChanges(t.entry, reach, tags))) {
		version, ok := release.Parse(t.entry.VersionAt(revision))
		if !ok {
			continue
		}
		i, isKnown := places[version.Number]
		if !isKnown {
			i = len(declared)
			places[version.Number] = i
			declared = append(declared, pastRelease{Version: version})
		}
		declared[i].declaredAt = append(declared[i].declaredAt, revision)
	}
	return declared
}

// isOlderThanConfig reports whether the manifest had the release's version before the project had a config.
func (r pastRelease) isOlderThanConfig() bool {
	if len(r.declaredAt) == 0 {
		return false
	}
	_, err := r.declaredAt[0].Config()
	return err != nil
}

// precedesGate reports whether a release is known only by a contract that was taken in from the registry,
// and is older than every baseline.
func (t *timeline) precedesGate(r pastRelease) (bool, error) {
	if _, isPublished := t.entry.Published(); !isPublished || r.tag != nil {
		return false, nil
	}
	past, err := t.past()
	if err != nil {
		return false, err
	}
	for _, pin := range past.Pins {
		if !pin.Backfilled {
			break
		}
		if isSameVersion(pin.Label, r.Number) {
			return true, nil
		}
	}
	return false, nil
}

// withDeclared returns the contracts of the commits that declared a release, and then those that have its label.
// Any of them may be the one that was published.
func (t *timeline) withDeclared(labelled []baseline, r pastRelease) ([]baseline, error) {
	var pins []baseline
	for _, revision := range r.declaredAt {
		pin, err := findBaseline(t.project, revision, t.entry)
		if err != nil {
			return nil, err
		}
		isSame := func(other baseline) bool {
			return other.snapshot == pin.snapshot
		}
		if pin.at != nil && !slices.ContainsFunc(pins, isSame) {
			pin.release = &r
			pins = append(pins, pin)
		}
	}
	pins = append(pins, labelled...)
	if len(pins) > 0 && r.isOlderThanConfig() && !slices.ContainsFunc(pins, func(b baseline) bool { return b.isBackfilled }) {
		const format = "The manifest had %s before the first pin. If it was published then, what changed before that pin is unexamined."
		pins[0].notes = append(pins[0].notes, fmt.Sprintf(format, r))
	}
	return pins, nil
}

// asFirstDeclared returns a stored contract as it was when the manifest took its version, unless that has a tag.
// Later pins have kept the label, so the stored one may already have the next release's breaks.
func (t *timeline) asFirstDeclared(stored server.Source) (baseline, error) {
	latest := baseline{snapshot: stored.Snapshot}
	if _, isTagged := t.git.TagOf(t.entry, stored.Label); isTagged {
		return latest, nil
	}
	for _, r := range t.declaredAfter(nil) {
		if !isSameVersion(r.Number, stored.Label) {
			continue
		}
		pins, err := t.contractsOf(r)
		if err != nil || len(pins) == 0 || pins[0].standsIn {
			return latest, err
		}
		wasTakenIn := slices.ContainsFunc(pins, func(b baseline) bool { return b.isBackfilled })
		if wasTakenIn || bytes.Equal(pins[0].snapshot.Bytes(), stored.Snapshot.Bytes()) {
			return latest, nil
		}
		const format = "%s has no tag and was pinned more than once, so this starts from its first pin. " +
			"For another, name its commit: %s@git:COMMIT"
		return baseline{snapshot: pins[0].snapshot, notes: []string{fmt.Sprintf(format, r, stored.Name)}}, nil
	}
	return latest, nil
}

// untaggedBases returns the revisions that may have been published without a tag, as
// the releases before a version, back to the last one that the version is free to break.
func (t *timeline) untaggedBases(version release.Version) ([]formerBase, error) {
	var bases []formerBase
	for next := version; ; {
		releases, err := t.releasesBefore(next)
		if err != nil || len(releases) == 0 {
			return bases, err
		}
		r := releases[len(releases)-1]
		if r.tag == nil {
			pins, err := t.contractsOf(r)
			if err != nil {
				return nil, err
			}
			revisions := slices.Clone(r.declaredAt)
			for _, pin := range pins {
				if pin.at != nil && !pin.isBackfilled {
					revisions = append(revisions, pin.at)
				}
			}
			for _, revision := range slices.Backward(revisions) {
				bases = append(bases, formerBase{Revision: revision, version: &r.Version})
			}
		}
		if (rules.Release{From: r.Version, To: version}).AllowsBreaks() {
			return bases, nil
		}
		next = r.Version
	}
}

// tagDeclared gives each version that the manifest has had to the pin of its day, as if it were a tag, since the
// label of a later pin names the release before its changes. It reports false, and does nothing, if the project tags.
func (t *timeline) tagDeclared(pins []history.Pin) bool {
	first := slices.IndexFunc(pins, func(pin history.Pin) bool { return !pin.Backfilled })
	hasTags := func(pin history.Pin) bool { return len(pin.Tags) > 0 }
	if first < 0 || slices.ContainsFunc(pins, hasTags) {
		return false
	}
	tags, err := t.taggedReleases()
	isUpToFirst := func(r pastRelease) bool {
		return isSameVersion(r.Number, pins[first].Label) || r.isOlderThanConfig()
	}
	declared := slices.DeleteFunc(t.readManifest(history.FirstParents, tags), isUpToFirst)
	label, isVersion := release.Parse(pins[first].Label)
	if err != nil || len(declared) == 0 || !isVersion || len(tags) > 0 && label.Order(tags[len(tags)-1].Version) <= 0 {
		return false
	}
	pins[first].Tags = []history.Tag{{Name: pins[first].Label, Date: pins[first].Date}}
	for _, r := range declared {
		for i, pin := range slices.Backward(pins) {
			if pin.Commit != "" && !pin.Backfilled && r.declaredAt[0].Follows(pin.Commit) {
				pins[i].Tags = append(pins[i].Tags, history.Tag{Name: r.String(), Date: r.declaredAt[0].Date()})
				break
			}
		}
	}
	return true
}
