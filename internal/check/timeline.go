package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A timeline is what git and the store know of one server's past: its pins and its releases.
// Each part is read when it is first needed. It serves one goroutine.
type timeline struct {
	project *server.Project
	git     *server.Git
	entry   *config.Server
	past    func() (*history.Past, error)

	claimed []release.Server  // the tags of a series that the config does not give it, and that are taken for its own
	stored  []string          // the labels of its contracts
	known   []release.Version // further versions that are surely its own
	refused map[string]bool   // by release, for those that have been judged

	own      history.Releases // what taggedReleases returns, once knowsOwn is set
	knowsOwn bool
	declared map[string][]pastRelease // what declaredAfter has returned, by the last tag
	memory   rules.Memory
	steps    map[[2]*contract.Snapshot]foundStep // by their two sides
}

// A pastRelease is a version that users may have. Without a tag, only a pin's label or the manifest tells of it.
type pastRelease struct {
	release.Version
	tag        *history.Release
	declaredAt []*server.Revision // without a tag, the commits that changed the manifest and left it there, oldest first
}

func newTimeline(p *server.Project, git *server.Git, s *config.Server) *timeline {
	t := &timeline{project: p, git: git, entry: s, refused: map[string]bool{}, steps: map[[2]*contract.Snapshot]foundStep{}}
	t.declared = map[string][]pastRelease{}
	t.stored, _ = p.Store.Versions(s.Name) // loading the baseline reports a store that cannot be read
	t.past = sync.OnceValues(func() (*history.Past, error) {
		past, err := git.Past(s)
		if errors.Is(err, contract.ErrNotPinned) {
			return &history.Past{}, nil
		}
		return past, err
	})
	return t
}

// workingPin returns the working tree's baseline.
func (t *timeline) workingPin() (baseline, error) {
	snapshot, label, err := t.git.Baseline(t.entry.Name)
	return baseline{snapshot: snapshot, label: label}, err
}

// tags returns what tells the server's tags from others'.
func (t *timeline) tags() release.Server {
	tags := t.git.Tags(t.entry, t.known...)
	tags.Peers = append(tags.Peers, t.claimed...)
	return tags
}

// taggedReleases returns the tags of the server's stable releases. Its error says that some may be missing.
// It must not be asked before the server's version is planned.
func (t *timeline) taggedReleases() (history.Releases, error) {
	all, err := t.git.Releases()
	if !t.knowsOwn {
		t.knowsOwn = true
		own := all.Of(t.tags(), append(release.Among(t.stored...), t.known...)...).Where(history.Release.Stable)
		t.own = append(t.formerReleases(all, own), own...)
	}
	return t.own, err
}

// formerReleases returns the releases from before the server's tag_prefix was set, so that setting it excuses no break.
// Only those count that come before all that it has had or may have since: the prefix may be there to shut others' out.
func (t *timeline) formerReleases(all, own history.Releases) history.Releases {
	since := t.known
	if len(own) > 0 {
		since = []release.Version{own[0].Version}
	}
	if t.entry.TagPrefix == "" || t.entry.Vendor || len(since) == 0 {
		return nil
	}
	return t.git.UnderFormerPrefix(t.entry, all.Before(slices.MaxFunc(since, release.Version.Order)))
}

// isReleased reports whether a tag has a version. A clone that lacks the tag can
// still tell by a pin that was labelled unreleased after that version's.
func (t *timeline) isReleased(version string) bool {
	if last := len(t.stored) - 1; last > 0 && t.stored[last] == contract.Unreleased && isSameVersion(t.stored[last-1], version) {
		return true
	}
	_, isTagged := t.git.TagOf(t.entry, version)
	return isTagged
}

// releasesBefore returns the stable releases that come before a version, oldest first.
func (t *timeline) releasesBefore(version release.Version) ([]pastRelease, error) {
	tags, _ := t.taggedReleases() // the callers that need them all have asked
	return t.withUntagged(tags.Before(version), &version)
}

// releasesSoFar returns the stable releases that the working tree follows, oldest first.
// A tag on another branch counts if the current version, which may be nil, has reached it.
func (t *timeline) releasesSoFar(current *release.Version) ([]pastRelease, error) {
	tags, _ := t.taggedReleases() // the callers that need them all have asked
	isBehind := func(r history.Release) bool { return r.Merged || current != nil && r.Order(*current) <= 0 }
	return t.withUntagged(tags.Where(isBehind), current)
}

// basesOfRelease returns the contracts that the release of a version is held to, newest first.
func (t *timeline) basesOfRelease(ctx context.Context, version release.Version) ([]baseline, error) {
	earlier, err := t.releasesBefore(version)
	if err != nil {
		return nil, err
	}
	return t.backToLastPassed(ctx, earlier, version)
}

// backToLastPassed returns the contracts of the last of some releases and, while that release would itself
// have been refused, those of the one before. It ends at one that the next version is free to break.
func (t *timeline) backToLastPassed(ctx context.Context, releases []pastRelease, next release.Version) ([]baseline, error) {
	var bases []baseline
	for len(releases) > 0 {
		r := releases[len(releases)-1]
		pins, err := t.contractsOf(r)
		if err != nil {
			return nil, err
		}
		bases = append(bases, pins...)
		if len(pins) == 0 || (rules.Release{From: r.Version, To: next}).AllowsBreaks() {
			break
		}
		refused, err := t.wasRefused(ctx, pins[0])
		if err != nil {
			return nil, err
		}
		if !refused {
			break
		}
		if releases, err = t.releasesBefore(r.Version); err != nil { // some may lie between two tags
			return nil, err
		}
	}
	return bases, nil
}

// wasRefused reports whether the gate would have refused a release, under its own config and on its own day.
func (t *timeline) wasRefused(ctx context.Context, pin baseline) (bool, error) {
	if pin.standsIn { // no gate saw that release
		return false, nil
	}
	if isOlder, err := t.precedesGate(*pin.release); isOlder || err != nil {
		return false, err
	}
	name := pin.release.String()
	if refused, isKnown := t.refused[name]; isKnown {
		return refused, nil
	}
	bases, err := t.basesOfRelease(ctx, pin.release.Version)
	if err != nil {
		return false, err
	}
	file, entry, _ := pin.config() // one that cannot be read excuses nothing
	then := subject{list: pin.snapshot, policy: file.Policy(entry), folder: pin.folder}
	then.policy.Name = t.entry.Name
	then.policy.Strict = t.project.Strict
	if pin.at == nil {
		then = t.subject(pin.snapshot, t.project.Policy(t.entry, nil))
	}
	if tag := pin.release.tag; tag != nil {
		then.policy.Now = tag.Date
	}
	for _, base := range slices.Backward(bases) { // the oldest is the likeliest to refuse it
		c, err := t.compare(ctx, base, then)
		if err != nil {
			return false, err
		}
		if c.asRelease(base.release.Version, pin.release.Version, bases[0].release).isRefused() {
			t.refused[name] = true
			return true, nil
		}
	}
	t.refused[name] = false
	return false, nil
}

// contractsOf returns what a release served. That is its tag's contract. Failing that, it may be the pin of a
// commit that declared it, or any that had its version as a label. Failing that too, the first pin after it stands for it.
func (t *timeline) contractsOf(r pastRelease) ([]baseline, error) {
	if r.tag != nil {
		base, err := t.git.AtRelease(*r.tag)
		if err != nil {
			return nil, err
		}
		pin, err := findBaseline(t.project, base, t.entry)
		pin.release = &r
		if err != nil || pin.at != nil {
			return []baseline{pin}, err
		}
	}
	past, err := t.past()
	if err != nil {
		return nil, err
	}
	var labelled, later []history.Pin
	for _, pin := range past.Pins {
		switch label, isVersion := release.Parse(pin.Label); {
		case isVersion && label.Equal(r.Version.Version):
			labelled = append(labelled, pin)
		case !pin.Backfilled || isVersion && label.GreaterThan(r.Version.Version):
			later = append(later, pin)
		}
	}
	pins, err := t.asBaselines(labelled, r)
	if err == nil {
		pins, err = t.withDeclared(pins, r)
	}
	if err != nil || pins != nil || later == nil {
		return pins, err
	}
	first, err := t.asBaselines(later[:1], r)
	if err != nil {
		return nil, err
	}
	const format = "%s has no contract for this server, so the first pin stands for it, and what changed before that pin is " +
		"unexamined. To examine it, record that release from a saved list, or with \"-- COMMAND\" in place of --from: " +
		"mcpdrift pin %s --keep-baseline --as %s --from FILE"
	first[0].standsIn = r.tag != nil || r.isOlderThanConfig()
	first[0].notes = []string{fmt.Sprintf(format, r, t.entry.Name, r.Number)}
	return first, nil
}

func (t *timeline) asBaselines(pins []history.Pin, r pastRelease) ([]baseline, error) {
	var baselines []baseline
	for _, pin := range pins {
		b := baseline{snapshot: pin.Snapshot, label: pin.Label, release: &r, standsIn: r.tag != nil, isBackfilled: pin.Backfilled}
		var err error
		if pin.Commit != "" {
			b.at, b.folder, err = t.folderAt(pin.Commit)
		}
		if pin.Backfilled && err == nil {
			b.earlier, err = t.folderBefore(pin)
		}
		if err != nil {
			return nil, err
		}
		baselines = append(baselines, b)
	}
	return baselines, nil
}

func (t *timeline) folderAt(commit string) (*server.Revision, history.Folder, error) {
	at, err := t.git.At(commit)
	if err != nil {
		return nil, history.Folder{}, err
	}
	folder, err := at.FolderOf(t.entry)
	return at, folder, err
}

// folderBefore returns the server's folder as of the version that comes before a pin, or nil.
// That is the first of the baselines with that label, since the later ones hold the next version's changes.
func (t *timeline) folderBefore(pin history.Pin) (*history.Folder, error) {
	past, _ := t.past() // it gave the pin
	i := slices.IndexFunc(past.Pins, func(p history.Pin) bool { return p.Label == pin.Label && p.Snapshot == pin.Snapshot })
	var first history.Pin
	for _, earlier := range past.Pins[:i] {
		if earlier.Commit != "" && !earlier.Backfilled && earlier.Label != first.Label {
			first = earlier
		}
	}
	if first.Commit == "" {
		return nil, nil
	}
	_, folder, err := t.folderAt(first.Commit)
	return &folder, err
}

// baselineAt is findBaseline, but for a base that is one of the server's releases it returns what that served.
func (t *timeline) baselineAt(base *server.Revision) (baseline, error) {
	if base == nil {
		return t.workingPin()
	}
	pin, err := findBaseline(t.project, base, t.entry)
	if err != nil {
		return pin, err
	}
	version, isTag := base.Release()
	if !isTag || t.tags().Claim(version) == release.Foreign {
		return t.orLastBefore(base, pin)
	}
	r := pastRelease{Version: version, tag: &history.Release{Version: version}}
	if pin.at != nil {
		pin.release = &r
		return pin, nil
	}
	standIns, err := t.contractsOf(r)
	if len(standIns) == 0 {
		return pin, err
	}
	return standIns[0], nil
}

// orLastBefore returns a base's pin. If the base has the server's entry and has lost its contracts, it returns the last before.
func (t *timeline) orLastBefore(base *server.Revision, pin baseline) (baseline, error) {
	if pin.at != nil {
		return pin, nil
	}
	if file, _ := base.Config(); file.Server(t.entry.Name) == nil { // one that cannot be read has no servers
		return pin, nil
	}
	past, err := t.past()
	if err != nil {
		return pin, err
	}
	for _, earlier := range slices.Backward(past.Pins) {
		if earlier.Commit == "" || earlier.Backfilled || !base.Follows(earlier.Commit) {
			continue
		}
		then, err := t.git.At(earlier.Commit)
		if err != nil {
			return pin, err
		}
		pin, err = findBaseline(t.project, then, t.entry)
		pin.notes = []string{"The base has lost this server's contracts, so it was compared with the last pin before."}
		return pin, err
	}
	return pin, nil
}

// policyOn returns the policy for a step that was taken in the past, at a ref. It is today's, with
// the waivers of that day: those are removed once their step is pinned, and the step stays what it was.
func (t *timeline) policyOn(day time.Time, ref string) rules.Policy {
	policy := t.project.Policy(t.entry, nil)
	policy.Now = day
	if then, err := t.git.At(ref); err == nil {
		file, _ := then.Config() // one that cannot be read has no waivers
		policy.Waivers = append(policy.Waivers, file.Policy(file.Server(t.entry.Name)).Waivers...)
	}
	return policy
}

// deprecations returns the periods of the server's past up to a policy's moment, and notes on any gaps in them.
func (t *timeline) deprecations(p rules.Policy) ([]rules.Period, []string, error) {
	past, err := t.past()
	if err == nil {
		err = past.AddTags()
	}
	if err != nil {
		return nil, nil, err
	}
	tags, _ := t.taggedReleases() // without them, no release counts; the past's gaps say why
	counts := map[string]bool{}
	for _, r := range tags {
		counts[r.String()] = r.Merged
	}
	var periods []rules.Period
	for _, pin := range past.Pins {
		if !p.Now.IsZero() && pin.Date.After(p.Now) {
			break
		}
		period := rules.Period{Snapshot: pin.Snapshot, Start: pin.Date}
		for _, tag := range pin.Tags {
			if counts[tag.Name] {
				period.Releases++
			}
		}
		periods = append(periods, period)
	}
	var notes []string
	for _, gap := range past.Gaps {
		notes = append(notes, "A deprecation may be older than it seems. "+gap)
	}
	return periods, notes, nil
}
