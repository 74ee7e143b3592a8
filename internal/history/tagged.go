package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
)

// AddTags gives each tag to the committed pin that was the baseline there. It goes by content, since a release is
// often tagged on a branch that is merged afterwards. If that merge was a squash, the tag is not in the
// history of HEAD. Such a tag counts only for a pin that has no other.
func (p *Past) AddTags() error {
	if p.trail.repo == nil || p.hasTags {
		return nil
	}
	p.hasTags = true
	if err := p.addTagsWhere("--merged=HEAD", func(*Pin) bool { return true }); err != nil {
		return err
	}
	return p.addTagsWhere("--no-merged=HEAD", func(pin *Pin) bool { return len(pin.Tags) == 0 })
}

func (p *Past) addTagsWhere(filter string, takes func(*Pin) bool) error {
	repo := p.trail.repo
	const format = "--format=%(refname:lstrip=2) %(creatordate:unix) %(objectname)"
	listing, err := repo.git("for-each-ref", filter, "--sort=v:refname", "--sort=creatordate", format, "refs/tags")
	if err != nil {
		return err
	}
	folders := foldersOf(p.trail.changes)
	for line := range strings.Lines(string(listing)) {
		var name, object string
		var seconds int64
		if _, err := fmt.Sscan(line, &name, &seconds, &object); err != nil {
			continue // a tag with no date, as some converters write
		}
		baseline, found := repo.baselineAt(object, folders)
		if !found {
			continue
		}
		pin := p.pinAt(object, baseline)
		if pin != nil && takes(pin) {
			pin.Tags = append(pin.Tags, Tag{Name: name, Date: time.Unix(seconds, 0).UTC()})
		}
	}
	return repo.reader.ctx.Err()
}

// foldersOf returns the places that a server's folder has had, latest first.
func foldersOf(changes []change) []string {
	var folders []string
	for _, c := range slices.Backward(changes) {
		folders = append(folders, c.folder)
	}
	return slices.Compact(folders)
}

// baselineAt returns the baseline at a tag, from the first of the folders that has one.
func (r *repository) baselineAt(tag string, folders []string) (baseline Pin, found bool) {
	for _, folder := range folders {
		if baseline, err := r.tree(tag, folder).baseline(); err == nil {
			return baseline, true
		}
	}
	return Pin{}, false
}

// pinAt returns the pin that a tag's baseline is, or nil. A contract that was
// reverted to stands in the past twice, and then ancestry decides.
func (p *Past) pinAt(tag string, baseline Pin) *Pin {
	isIt := func(pin Pin) bool { return pin.Commit != "" && pin.is(baseline) }
	first := slices.IndexFunc(p.Pins, isIt)
	if first < 0 {
		return nil
	}
	for i := len(p.Pins) - 1; i > first; i-- {
		if isIt(p.Pins[i]) && p.trail.repo.isAncestor(p.Pins[i].Commit, tag) {
			return &p.Pins[i]
		}
	}
	return &p.Pins[first]
}

func (r *repository) isAncestor(commit, of string) bool {
	_, err := r.git("merge-base", "--is-ancestor", commit, of)
	return err == nil
}

// KeepReleasesOf leaves each pin only the tags that are releases of a server, as [Releases.Of] tells them.
func (p *Past) KeepReleasesOf(server release.Server) {
	var all Releases
	var labels []string
	for _, pin := range p.Pins {
		all = append(all, pin.releases()...)
		labels = append(labels, pin.Label)
	}
	slices.SortStableFunc(all, func(a, b Release) int { return a.Order(b.Version) })
	own := map[string]bool{}
	for _, r := range all.Of(server, release.Among(labels...)...) {
		own[r.String()] = true
	}
	for i := range p.Pins {
		p.Pins[i].Tags = slices.DeleteFunc(p.Pins[i].Tags, func(tag Tag) bool { return !own[tag.Name] })
	}
}

// releases returns the pin's tags that hold a version, less those such as v1 beside v1.4.2.
func (p Pin) releases() Releases {
	var all Releases
	for _, tag := range p.Tags {
		if version, ok := release.Parse(tag.Name); ok {
			all = append(all, Release{Version: version, Merged: true})
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(r Release) bool { return slices.ContainsFunc(all, r.abbreviates) })
}
