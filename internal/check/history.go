package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/internal/server/registry"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A pastList is a published release that could be read.
type pastList struct {
	server.Served
	passedOver unreadable // the releases between the one before and this
}

// unreadable holds releases that could not be read.
type unreadable []server.Served

func (releases unreadable) versions() []string {
	var versions []string
	for _, r := range releases {
		versions = append(versions, r.Version)
	}
	return versions
}

// notes returns a sentence on each release, with the given subject. Each error starts with its release's name.
func (releases unreadable) notes(subject string) []string {
	var notes []string
	for _, r := range releases {
		why, _, _ := strings.Cut(report.Failure(r.Err, nil).Message, "\n")
		notes = append(notes, subject+" passes over "+strings.TrimSuffix(why, ".")+".")
	}
	return notes
}

// readPast returns the lists of some releases, and those after the last list that could not be read.
// It is an error if there are releases, and none can be read.
func readPast(ctx context.Context, pub *server.Publication, releases []registry.Release) ([]pastList, unreadable, error) {
	var lists []pastList
	var passedOver unreadable
	var lastErr error
	for _, served := range pub.Lists(ctx, releases) {
		if served.Err == nil && len(served.List.Tools) == 0 {
			const format = "%s: it lists no tools; if it wants a key, pass --env NAME=VALUE"
			served.Err = fmt.Errorf(format, pub.Package.At(served.Version))
		}
		if served.Err != nil {
			lastErr = served.Err
			passedOver = append(passedOver, served)
			continue
		}
		lists = append(lists, pastList{served, passedOver})
		passedOver = nil
	}
	if len(lists) > 0 {
		lastErr = nil
	}
	return lists, passedOver, errors.Join(cancellable.Err(ctx), lastErr)
}

// releasesToTakeIn returns those of the last few releases before a server's baseline that its store lacks.
func (t *timeline) releasesToTakeIn(ctx context.Context, pub *server.Publication, most int) ([]registry.Release, error) {
	current, err := t.project.DeclaredVersion(ctx, t.entry)
	if err != nil {
		return nil, err
	}
	launched := t.entry.Launch().Package
	var also []registry.Release // the release at which the search starts, unless the baseline is that
	switch isUnreleased := len(t.stored) > 0 && t.stored[len(t.stored)-1] == contract.Unreleased; {
	case launched.IsInstallable() && launched.ExactVersion() == "":
		r, err := pub.Find(ctx, launched.Version)
		if err != nil {
			return nil, err
		}
		current = r.Version
	case current == "":
		r, err := pub.Find(ctx, "")
		if err != nil {
			return nil, err
		}
		current = r.Version
		also = append(also, r)
	case isUnreleased:
		if r, err := pub.Find(ctx, numberOf(current)); err == nil { // a tag's version may never have been published
			also = append(also, r)
		}
	}
	releases, err := pub.Before(ctx, numberOf(current), most)
	isStored := func(r registry.Release) bool { return slices.Contains(t.stored, contract.Label(r.Version)) }
	releases = append(releases, slices.DeleteFunc(also, isStored)...)
	return slices.DeleteFunc(releases[max(0, len(releases)-most):], isStored), err
}

// numberOf returns a version without what its tag puts before it.
func numberOf(version string) string {
	if parsed, ok := release.Parse(version); ok {
		return parsed.Number
	}
	return version
}

// pinPast records the last few releases before a server's baseline, oldest first, and returns what to say of that.
func pinPast(ctx context.Context, p *server.Project, git *server.Git, s *config.Server, most int) ([]string, error) {
	pub, err := p.PublicationOf(s)
	if err != nil {
		return nil, err
	}
	releases, err := newTimeline(p, git, s).releasesToTakeIn(ctx, pub, most)
	if err != nil {
		return nil, err
	}
	if len(releases) == 0 {
		return []string{"No published release before the baseline is missing."}, nil
	}
	lists, passedOver, err := readPast(ctx, pub, releases)
	if err != nil {
		return nil, err
	}
	pin, err := loadBaseline(p.Store, s.Name)
	if err != nil {
		return nil, err
	}
	if err := checkNoneIsNewer(s.Launch().Package, pin, lists); err != nil {
		return nil, err
	}
	var notes []string
	var failures []error
	for _, past := range lists {
		notes = append(notes, past.passedOver.notes("The step to "+past.Version)...)
		outcome := newPinner(newTimeline(p, git, s), PinOptions{As: past.Version, KeepBaseline: true}, past.List).pin(ctx)
		if outcome.Error != nil {
			failures = append(failures, fmt.Errorf("%s: %s", pub.Package.At(past.Version), outcome.Error.Message))
			continue
		}
		notes = append(notes, fmt.Sprintf("Pinned %s in %s.", text.Count(outcome.Tools, "tool"), outcome.File))
	}
	notes = append(notes, passedOver.notes("The step to the baseline")...)
	return append(notes, "To see each step, run: mcpdrift log "+s.Name), errors.Join(failures...)
}

// checkNoneIsNewer refuses releases that came after the baseline. A launch with no exact version is taken to run the
// latest, but a pin may be from last month, and npx prefers a copy in node_modules. Only the lists' own versions show that.
func checkNoneIsNewer(launched launch.Package, pin baseline, lists []pastList) error {
	if !launched.IsInstallable() || launched.ExactVersion() != "" {
		return nil
	}
	for _, past := range lists {
		if isLower(pin.snapshot.Version(), past.List.Version()) {
			const format = "no history was pinned: %s seems newer than the baseline, %s. Put the baseline's version " +
				"in the command, as in %s@VERSION, and run this again"
			return fmt.Errorf(format, launched.At(past.Version), pin.label, launched.Name)
		}
	}
	return nil
}

// describeBaseline returns the outcome of leaving a server's baseline as it is.
func describeBaseline(p *server.Project, name string) report.Server {
	pin, err := loadBaseline(p.Store, name)
	if err != nil {
		return failed(err)
	}
	outcome := compared(nil, pin.snapshot, rules.Verdict{})
	outcome.To = pin.label
	outcome.File = p.ContractFile(name, pin.label)
	return outcome
}

// A loggedPast is the past that log shows.
type loggedPast struct {
	*history.Past
	name       string
	passedOver passedOverBy
}

// readLoggedPast returns the past of a server, with the last few published releases that it lacks, or that of a package.
func readLoggedPast(ctx context.Context, p *server.Project, git *server.Git, ref string, most int) (loggedPast, error) {
	logged := loggedPast{name: ref}
	if launch.NamesPackage(ref) {
		pub, name, version, err := p.Publication(ref)
		if err != nil {
			return logged, err
		}
		logged.name = cmp.Or(name, contract.Label(pub.Package.ShortName()))
		logged.Past, logged.passedOver, err = pastOfPackage(ctx, pub, version, most)
		return logged, err
	}
	var err error
	logged.Past, err = git.Past(p.Entry(ref))
	if err == nil {
		err = logged.AddTags()
	}
	if err != nil || most == 0 {
		return logged, err
	}
	pub, err := p.PublicationOf(p.Entry(ref))
	if err != nil {
		return logged, err
	}
	releases, err := newTimeline(p, git, p.Entry(ref)).releasesToTakeIn(ctx, pub, most)
	if err != nil {
		return logged, err
	}
	logged.passedOver, err = addReleases(ctx, logged.Past, pub, releases)
	return logged, err
}

// pastOfPackage returns the past that consists of a release, and the few before it.
func pastOfPackage(
	ctx context.Context, pub *server.Publication, version string, most int,
) (*history.Past, passedOverBy, error) {
	last, err := pub.Find(ctx, version)
	if err != nil {
		return nil, nil, err
	}
	releases, err := pub.Before(ctx, last.Version, most)
	if err != nil {
		return nil, nil, err
	}
	past := &history.Past{}
	if most == 0 {
		past.Gaps = []string{"To see the releases before this one, pass --history N."}
	}
	notes, err := addReleases(ctx, past, pub, append(releases, last))
	return past, notes, err
}

// passedOverBy holds the releases that could not be read, by the label that the step across them leads to.
type passedOverBy map[string]unreadable

// addReleases puts the lists of releases into a past, each before the first higher version, or else before its baseline.
func addReleases(
	ctx context.Context, past *history.Past, pub *server.Publication, releases []registry.Release,
) (passedOverBy, error) {
	lists, passedOver, err := readPast(ctx, pub, releases)
	if err != nil {
		return nil, err
	}
	notes := passedOverBy{}
	hasBaseline := len(past.Pins) > 0
	next := 0
	for _, r := range lists {
		pin := history.Pin{Label: contract.Label(r.Version), Snapshot: r.List, Date: r.Published, Backfilled: true}
		at := len(past.Pins)
		if hasBaseline {
			at = slices.IndexFunc(past.Pins, func(other history.Pin) bool {
				return isLower(pin.Label, other.Label) || !other.Backfilled && !isLower(other.Label, pin.Label)
			})
		}
		if at < 0 {
			at = len(past.Pins) - 1
		}
		past.Pins = slices.Insert(past.Pins, at, pin)
		notes[pin.Label] = r.passedOver
		next = at + 1
	}
	if next < len(past.Pins) {
		notes[past.Pins[next].Label] = passedOver
		return notes, nil
	}
	past.Gaps = append(past.Gaps, passedOver.notes("The log")...)
	return notes, nil
}
