package check

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A run is the plan of one check.
type run struct {
	project *server.Project
	git     *server.Git
	plans   []*plan
	// listsSkipped reports whether this run tells of the servers that the config skips.
	listsSkipped bool
	// formerBases are the revisions in which to look for servers that have been dropped, newest first.
	formerBases []formerBase
	// release is the version that must announce such a drop, or nil.
	release *release.Version
	repeat  Flags
}

// A formerBase is a revision whose servers the config may have dropped.
type formerBase struct {
	*server.Revision
	version *release.Version // of the release that it stands for, if that is known
}

// A plan holds the answers for one server. They are settled before any server starts.
type plan struct {
	project  *server.Project
	entry    *config.Server
	timeline *timeline
	err      error // why the server cannot be checked

	baseline baseline
	// hasBase reports that a ref was asked for, though it may lack this server.
	hasBase bool
	// given is the list, unless the server is to be contacted: a saved one, or standIn's.
	given *contract.Snapshot
	// standIn is the working tree's pin, if that stands for a vendor which nothing has changed.
	standIn *baseline
	// isGated marks a vendor whose breaks fail only if something here depends on them.
	isGated bool
	// becomesVendor marks a vendor that the base has as our own. A change cannot relax its own gate, so it is checked as ours.
	becomesVendor bool
	locked        bool // the working tree's pin must hold the list
	version       versionPlan
	// nextRelease is set if the change decides the next version, which must then announce any server that is gone.
	nextRelease *run
	saveTo      string // a file for the list, or ""
	repeat      Flags
	notes       []string
}

// A planner turns options into plans.
type planner struct {
	Options
	project     *server.Project
	git         *server.Git
	base        *server.Revision   // nil for the working tree
	saved       *contract.Snapshot // nil without Options.From
	readdressed bool               // the command line gives an address in place of the config's
}

func planRun(ctx context.Context, p *server.Project, git *server.Git, selection server.Selection, o Options) (run, error) {
	servers, saved, err := choose(ctx, p, selection, o.From)
	if err != nil {
		return run{}, err
	}
	o.As = cmp.Or(o.As, saved.Package.Version)
	planning := planner{Options: o, project: p, git: git, saved: saved.Snapshot, readdressed: selection.Address != nil}
	planning.base, err = planning.openBase()
	if err != nil {
		return run{}, err
	}
	r := run{project: p, git: git, repeat: o.Repeat}
	r.plans = each(p, servers, func(s *config.Server) *plan { return planning.plan(ctx, s) })

	// Of several shards, the one with the first server speaks for those that are in none.
	r.listsSkipped = len(selection.Names) == 0 && len(servers) > 0 && servers[0].Name == p.Config.Servers[0].Name
	isNew := func(pl *plan) bool { return pl.err == nil && pl.hasBase && pl.baseline.at == nil }
	if r.listsSkipped || len(selection.Names) > 0 && slices.ContainsFunc(r.plans, isNew) {
		r.formerBases, err = planning.formerBases(r.plans)
	}
	if version, ok := release.Parse(o.As); ok && o.Semver && !o.Unreleased {
		r.release = &version
	}
	if i := slices.IndexFunc(r.plans, (*plan).setsVersion); i >= 0 && r.listsSkipped && err == nil {
		r.plans[i].nextRelease, err = planning.releaseOf(r, r.plans[i].version.label)
	}
	return r, err
}

// setsVersion reports whether the change under review moves the declared version to one that is yet to be released.
func (pl *plan) setsVersion() bool {
	v := pl.version
	return v.rule == stepReported && v.atBase != "" && !isSameVersion(v.atBase, v.label) && !pl.timeline.isReleased(v.label)
}

// releaseOf returns a run as it would look for dropped servers at the release of a version. It is nil if that is no version.
func (p planner) releaseOf(r run, label string) (*run, error) {
	version, isVersion := release.Parse(label)
	if !isVersion {
		return nil, nil
	}
	p.Release = true
	p.As = label
	r.release = &version
	var err error
	r.formerBases, err = p.formerBases(r.plans)
	return &r, err
}

// openBase returns the revision that the options name, or nil. For a release, that is the last earlier tag of its series.
func (p planner) openBase() (*server.Revision, error) {
	if !p.Release {
		return p.Base.open(p.git)
	}
	all, err := p.git.Releases()
	if err != nil {
		return nil, fmt.Errorf("--release: %w", err)
	}
	version, _ := release.Parse(p.As) // the flag was refused if it is none
	for _, tag := range slices.Backward(all.Before(version)) {
		if tag.Series() == version.Series() {
			return p.git.AtRelease(tag)
		}
	}
	return nil, nil
}

// formerBases returns the base. For a release, it returns the earlier ones of its series and of
// the servers that it speaks for, newest first, back to one that it may break.
func (p planner) formerBases(plans []*plan) ([]formerBase, error) {
	if !p.Release {
		if p.base == nil {
			return nil, nil
		}
		return []formerBase{{Revision: p.base}}, nil
	}
	version, _ := release.Parse(p.As)
	var bases []formerBase
	isOfOurs := map[string]bool{}
	for _, pl := range plans {
		if pl.version.rule != stepFromReleases && !pl.setsVersion() {
			continue
		}
		tags, _ := pl.timeline.taggedReleases() // openBase has read them
		for _, tag := range tags {
			isOfOurs[tag.String()] = true
		}
		if pl.err == nil && isSameVersion(pl.version.label, p.As) {
			untagged, err := pl.timeline.untaggedBases(version)
			if err != nil {
				return nil, err
			}
			bases = append(bases, untagged...)
		}
	}
	all, _ := p.git.Releases()
	for _, tag := range slices.Backward(all.Before(version)) {
		if tag.Series() != version.Series() && !isOfOurs[tag.String()] {
			continue
		}
		base, err := p.git.AtRelease(tag)
		if err != nil {
			return nil, err
		}
		bases = append(bases, formerBase{Revision: base, version: &tag.Version})
		if (rules.Release{From: tag.Version, To: version}).AllowsBreaks() {
			break
		}
	}
	return bindingOn(version, bases)
}

// bindingOn returns the bases of the last release, and of the earlier ones that a version may not break, newest first.
func bindingOn(version release.Version, bases []formerBase) ([]formerBase, error) {
	slices.SortStableFunc(bases, func(a, b formerBase) int { return b.version.Order(*a.version) })
	for i, base := range bases {
		if base.version.Order(*bases[0].version) < 0 && (rules.Release{From: *base.version, To: version}).AllowsBreaks() {
			return bases[:i], nil
		}
		var err error
		if bases[i].Revision, err = base.OrFirstPin(); err != nil {
			return nil, err
		}
	}
	return bases, nil
}

func (p planner) plan(ctx context.Context, s *config.Server) *plan {
	pl := &plan{project: p.project, entry: s, given: p.saved, locked: p.Locked, repeat: p.Repeat}
	pl.timeline = newTimeline(p.project, p.git, s)
	if p.Save != "" {
		pl.saveTo = filepath.Join(p.Save, s.Name+".json")
	}
	if s.Vendor && p.base != nil {
		pl.err = p.planVendor(pl)
	}
	if pl.err == nil && !pl.isGated {
		p.planVersion(ctx, pl)
		pl.err = p.planBaseline(ctx, pl)
	}
	pl.notes = slices.Concat(pl.baseline.notes, pl.notes)
	return pl
}

// planBaseline finds the contract that the list is compared with first.
func (p planner) planBaseline(ctx context.Context, pl *plan) (err error) {
	if !p.Release || pl.entry.Vendor {
		pl.hasBase = p.base != nil
		pl.baseline, err = pl.timeline.baselineAt(p.base)
		return err
	}
	var releases []baseline
	if version, isOurs := release.Parse(pl.version.label); isOurs && pl.version.rule == stepFromReleases {
		releases, err = pl.timeline.basesOfRelease(ctx, version)
	}
	switch {
	case err != nil:
		return err
	case len(releases) > 0:
		pl.hasBase = true
		pl.baseline = releases[0]
		return nil
	case pl.version.rule == stepFromReleases:
		pl.notes = append(pl.notes, "No release comes before "+p.As+", so it was compared with the pin.")
	}
	pl.baseline, err = pl.timeline.workingPin()
	return err
}

// planVendor gates a vendor against a base, and leaves it uncontacted if nothing here can have changed its list.
func (p planner) planVendor(pl *plan) (err error) {
	pl.hasBase = true
	pl.baseline, err = findBaseline(p.project, p.base, pl.entry)
	if err != nil {
		return err
	}
	_, earlier, err := pl.baseline.config()
	switch {
	case err != nil: // it may have been our own, and is checked so; the report says that the config was not read
		return nil
	case earlier != nil && !earlier.Vendor:
		own := *pl.entry
		own.Vendor = false
		pl.entry = &own
		pl.timeline.entry = &own
		pl.becomesVendor = true
		return nil
	}
	pl.isGated = true
	if p.readdressed || p.saved != nil || !pl.entry.SameLaunch(earlier) || !pl.entry.SameModes(earlier) {
		return nil
	}
	changed, err := p.base.Changed()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(changed, pl.entry.DependsOn); i >= 0 {
		pl.notes = append(pl.notes, "It was contacted because "+server.Relative(changed[i])+" has changed.")
		return nil
	}
	pin, err := pl.timeline.workingPin()
	pl.standIn = &pin
	pl.given = pin.snapshot
	return err
}

// followsReferences reports whether a config has the repository read for one of its servers.
func followsReferences(file *config.File, s *config.Server) bool {
	return s.Vendor || s.UsesReferences || file != nil && len(file.References) > 0
}

func (pl *plan) followsReferences() bool { return followsReferences(pl.project.Config, pl.entry) }
