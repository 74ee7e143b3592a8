package check

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/history"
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

// declaredAfter returns the versions that the manifest has had since the last of some tags, oldest first,
// each with its pin of that day. A release that changes no tool needs no new pin, so no label tells of it.
func (t *timeline) declaredAfter(tags history.Releases) []pastRelease {
	var declared []pastRelease
	for revision := range t.git.ManifestChanges(t.entry, tags) {
		folder, err := revision.FolderOf(t.entry)
		if err != nil {
			break
		}
		if _, err := folder.Store.Versions(folder.Name); err != nil { // no pin tells what it served
			break
		}
		if version, ok := release.Parse(t.entry.VersionAt(revision)); ok {
			declared = append(declared, pastRelease{Version: version, declaredAt: revision})
		}
	}
	slices.Reverse(declared)
	return declared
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

// withDeclared returns the pin of the commit that declared a release, and then the others that have its label.
func (t *timeline) withDeclared(labelled []history.Pin, r pastRelease) ([]baseline, error) {
	declared, err := findBaseline(t.project, r.declaredAt, t.entry)
	if err != nil {
		return nil, err
	}
	declared.release = &r
	others, err := t.asBaselines(labelled, r)
	return append([]baseline{declared}, others...), err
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
	declared := t.declaredAfter(tags)
	isFirst := func(r pastRelease) bool { return isSameVersion(r.Number, pins[first].Label) }
	declared = slices.CompactFunc(slices.DeleteFunc(declared, isFirst), func(a, b pastRelease) bool { return a.Order(b.Version) == 0 })
	label, isVersion := release.Parse(pins[first].Label)
	if err != nil || len(declared) == 0 || !isVersion || len(tags) > 0 && label.Order(tags[len(tags)-1].Version) <= 0 {
		return false
	}
	pins[first].Tags = []history.Tag{{Name: pins[first].Label, Date: pins[first].Date}}
	for _, r := range declared {
		for i, pin := range slices.Backward(pins) {
			if pin.Commit != "" && !pin.Backfilled && r.declaredAt.Follows(pin.Commit) {
				pins[i].Tags = append(pins[i].Tags, history.Tag{Name: r.String(), Date: r.declaredAt.Date()})
				break
			}
		}
	}
	return true
}
