package check

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// LogOptions are the options of the log command.
type LogOptions struct {
	// ByRelease sums up the pins that lead to each release, so that what came and went between two is left out.
	ByRelease bool
	// Pictured gives the first pin its Sides and token cost too, which takes a search for secrets.
	Pictured bool
	// History is how many published releases before the baseline to take in.
	History int
}

// Log returns the steps of a server's or a package's past, newest first. Each compares a pin with the one before it.
func Log(ctx context.Context, p *server.Project, ref string, o LogOptions) (report.Log, error) {
	git := p.Git(ctx)
	defer git.Close()
	logged, err := readLoggedPast(ctx, p, git, ref, o.History)
	if err != nil {
		return report.Log{}, err
	}
	name := logged.name
	past := logged.Past
	t := newTimeline(p, git, p.Entry(name))
	t.past = func() (*history.Past, error) { return past, nil }
	past.KeepReleasesOf(t.tags())
	pins := past.Pins
	if o.ByRelease && !launch.NamesPackage(ref) {
		pins = slices.Clone(pins)
		if !t.tagDeclared(pins) {
			t.tagFirstPin(pins)
		}
		pins = releasedPins(pins)
		sortReleases(pins)
	}

	log := report.Log{Name: name, Gaps: past.Gaps}
	// Nothing records the releases that pin --history passed over, and only the registry could tell.
	_, isPublished := t.entry.Published()
	var unplaced []rules.Acceptance
	for i, pin := range slices.Backward(pins) {
		step := report.Step{Server: report.Server{Tools: len(pin.Snapshot.Union().Tools)}, New: pin.Snapshot}
		if i == 0 && o.Pictured {
			step.Sides.New = rules.Redacted(pin.Snapshot, p.Policy(t.entry, nil))
			step.NewTokens = rules.Tokens(pin.Snapshot)
		}
		if i > 0 {
			previous := pins[i-1]
			c, err := t.compare(ctx, baseline{snapshot: previous.Snapshot}, t.subject(pin.Snapshot, t.policyOf(pin, i == len(pins)-1)))
			if err != nil {
				return report.Log{}, err
			}
			acceptances, err := t.acceptancesOf(pin)
			if err != nil {
				return report.Log{}, err
			}
			step.Server = compared(previous.Snapshot, pin.Snapshot, c.decide())
			step.Old = previous.Snapshot
			step.From = previous.Label
			step.MaySkip = previous.Backfilled && isPublished
			c.evidence.Acceptances = slices.Concat(acceptances, unplaced)
			withReasons := c.decide()
			step.Accepted, unplaced = splitAcceptances(c.evidence.Acceptances, withReasons)
			step.News = withReasons.News()
		}
		step.Name = name
		step.PassedOver = logged.passedOver[pin.Label].versions()
		step.Notes = logged.passedOver[pin.Label].notes("This step")
		describePin(&step, pin)
		if o.ByRelease && pin.Backfilled && pin.Commit != "" { // that commit recorded it, some time after its release
			step.Date = time.Time{}
		}
		log.Steps = append(log.Steps, step)
	}
	return log, ctx.Err()
}

// policyOf returns the policy for the step that led to a pin: as of its release if it has
// one, and otherwise as of its commit. The baseline may yet be released, so for that it is today's.
func (t *timeline) policyOf(pin history.Pin, isBaseline bool) rules.Policy {
	if i := slices.IndexFunc(pin.Tags, isStable); i >= 0 {
		return t.policyOn(pin.Tags[i].Date, history.TagsPrefix+pin.Tags[i].Name)
	}
	switch {
	case pin.Commit == "":
		return t.project.Policy(t.entry, nil)
	case isBaseline:
		return t.policyOn(time.Time{}, pin.Commit)
	}
	return t.policyOn(pin.Date, pin.Commit)
}

func describePin(step *report.Step, pin history.Pin) {
	step.To = pin.Label
	step.Commit = pin.Commit
	step.Date = pin.Date
	for _, tag := range pin.Tags {
		step.Tags = append(step.Tags, tag.Name)
	}
	if len(pin.Tags) > 0 {
		first := pin.Tags[max(slices.IndexFunc(pin.Tags, isStable), 0)]
		step.Release = report.Release{Tag: first.Name, Date: first.Date}
	}
}

// acceptancesOf returns the acceptances that came with a pin. One that has been deleted since is read from its commit.
func (t *timeline) acceptancesOf(pin history.Pin) ([]rules.Acceptance, error) {
	var all []rules.Acceptance
	for _, file := range pin.Added {
		if path.Dir(file) != accepted.Folder || path.Ext(file) != ".json" {
			continue
		}
		acceptance, err := accepted.Load(t.project.Store, t.entry.Name, path.Base(file))
		if errors.Is(err, fs.ErrNotExist) && pin.Commit != "" {
			acceptance, err = t.acceptanceAt(pin.Commit, path.Base(file))
		}
		switch {
		case err == nil:
			all = append(all, acceptance)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return all, nil
}

func (t *timeline) acceptanceAt(commit, file string) (rules.Acceptance, error) {
	base, err := t.git.At(commit)
	if err != nil {
		return rules.Acceptance{}, err
	}
	folder, err := base.Find(t.entry.Name)
	if err != nil {
		return rules.Acceptance{}, err
	}
	return accepted.Load(folder.Store, folder.Name, file)
}

// splitAcceptances parts the acceptances that are about a step from the rest. Those may be about an
// earlier step: one commit can bring several pins, and outside git all files come at once.
func splitAcceptances(acceptances []rules.Acceptance, verdict rules.Verdict) (about, rest []rules.Acceptance) {
	ids := map[string]bool{}
	used := map[string]bool{}
	for _, f := range verdict.Findings {
		ids[f.ID] = true
		used[f.Accepted] = true
	}
	for _, a := range acceptances {
		if used[a.Name] || slices.ContainsFunc(a.Breaks, func(b rules.Break) bool { return ids[b.ID] }) {
			about = append(about, a)
		} else {
			rest = append(rest, a)
		}
	}
	return about, rest
}

func isStable(tag history.Tag) bool {
	version, ok := release.Parse(tag.Name)
	return ok && version.Stable()
}

// releasedPins returns the pins that a stable release has, and the baseline. Before the first
// such release nothing tells a draft from a release, so every pin counts.
func releasedPins(pins []history.Pin) []history.Pin {
	var kept []history.Pin
	var added []string // by the pins left out
	tagsHaveBegun := false
	for i, pin := range pins {
		released := slices.ContainsFunc(pin.Tags, isStable)
		tagsHaveBegun = tagsHaveBegun || released
		added = append(added, pin.Added...)
		if released || !tagsHaveBegun || i == len(pins)-1 {
			pin.Added = added
			added = nil
			kept = append(kept, pin)
		}
	}
	return kept
}

// firstVersion returns the version of the first stable release that has a pin. There must be one.
func firstVersion(pin history.Pin) release.Version {
	version, _ := release.Parse(pin.Tags[slices.IndexFunc(pin.Tags, isStable)].Name)
	return version
}

// tagFirstPin lets the first pin stand for the last release that is older than the contracts, as the gate does.
func (t *timeline) tagFirstPin(pins []history.Pin) {
	cameWithLater := len(pins) > 1 && pins[0].Commit == pins[1].Commit // then it is a record of an older version
	if len(pins[0].Tags) > 0 || cameWithLater {
		return
	}
	releases, _ := t.taggedReleases() // if they are not to be had, a gap says why
	for _, tag := range slices.Backward(releases) {
		served, _ := t.contractsOf(pastRelease{Version: tag.Version, tag: &tag})
		if tag.Merged && len(served) > 0 && served[0].standsIn {
			pins[0].Tags = []history.Tag{{Name: tag.String()}}
			return
		}
	}
}

// sortReleases orders the pins of releases by version, since a merge can bring in an older one late.
// They stand together in what releasedPins returns.
func sortReleases(pins []history.Pin) {
	isReleased := func(pin history.Pin) bool { return slices.ContainsFunc(pin.Tags, isStable) }
	first := slices.IndexFunc(pins, isReleased)
	if first < 0 {
		return
	}
	end := len(pins)
	if !isReleased(pins[end-1]) {
		end--
	}
	slices.SortStableFunc(pins[first:end], func(a, b history.Pin) int { return firstVersion(a).Order(firstVersion(b)) })
}
