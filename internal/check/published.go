package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/internal/server/registry"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Published holds a fresh install of each server's latest release to that release's
// contract. With no names, it takes those of our own servers that have a package.
func Published(ctx context.Context, p *server.Project, selection server.Selection) ([]report.Server, error) {
	servers, err := p.Select(selection)
	if err != nil {
		return nil, err
	}
	if len(selection.Names) == 0 {
		if !slices.ContainsFunc(p.Config.Active(), (*config.Server).IsOwnPackage) {
			return nil, errors.New("none of your own servers has a package; give its entry package: npm:NAME or pypi:NAME, " +
				"or name a vendor")
		}
		servers = slices.DeleteFunc(servers, func(s *config.Server) bool { return !s.IsOwnPackage() })
	}
	git := p.Git(ctx)
	defer git.Close()
	return eachOutcome(p, servers, func(s *config.Server) report.Server {
		return newTimeline(p, git, s).checkPublished(ctx)
	}), nil
}

func (t *timeline) checkPublished(ctx context.Context) report.Server {
	pub, err := t.project.PublicationOf(t.entry)
	if err != nil {
		return failed(err)
	}
	latest, err := pub.Find(ctx, "")
	if err != nil {
		return failed(err)
	}
	ref := pub.Package.At(latest.Version).String()
	promised, file, err := t.contractOfVersion(latest.Version)
	if err != nil {
		return failed(err)
	}
	notes := []string{ref + " was installed afresh, as a user would get it today."}
	var then server.Dependencies
	if promised == nil {
		if latest.Published.IsZero() {
			const format = "%s has no contract, and its registry does not say when it was published; " +
				"pin it with: mcpdrift pin %s --keep-baseline --from %[1]s"
			return failed(fmt.Errorf(format, ref, t.entry.Name))
		}
		var original *server.Live
		original, then, err = pub.Fresh(ctx, latest.Version, latest.Day(), nil)
		if err != nil {
			return failed(err)
		}
		promised = original.Snapshot
		notes = append(notes, "It has no contract here, so it was held to what it lists when installed as of its own day.")
	}

	live, now, err := pub.Fresh(ctx, latest.Version, time.Time{}, promised)
	outcome := report.Server{}
	if err == nil {
		outcome, err = t.holdTo(ctx, promised, live)
	}
	if err != nil {
		outcome = failed(err)
	}
	if (err != nil || outcome.Drifted) && now != nil && ctx.Err() == nil {
		notes = append(notes, explainMoves(ctx, pub, latest, then, now))
	}
	outcome.To = contract.Label(latest.Version)
	outcome.File = file
	outcome.Notes = notes
	return outcome
}

// contractOfVersion returns what the tag of a version pinned, or else the stored contract of that
// label, and that file if there is one. The list is nil if there is neither.
func (t *timeline) contractOfVersion(version string) (list *contract.Snapshot, file string, err error) {
	list, label, err := t.project.Store.Load(t.entry.Name, version)
	switch {
	case err == nil:
		file = t.project.ContractFile(t.entry.Name, label)
	case !errors.Is(err, contract.ErrNotPinned):
		return nil, "", err
	}
	tag, isTagged := t.git.TagOf(t.entry, version)
	if !isTagged {
		return list, file, nil
	}
	base, err := t.git.AtRelease(tag)
	if err != nil {
		return nil, "", err
	}
	if pin, err := findBaseline(t.project, base, t.entry); err == nil && pin.at != nil {
		list = pin.snapshot
	}
	return list, file, nil
}

// holdTo compares two lists of one release. No acceptance or version can excuse a difference between those.
func (t *timeline) holdTo(ctx context.Context, promised *contract.Snapshot, live *server.Live) (report.Server, error) {
	ctx, cancel := t.project.Deadline(ctx, t.entry)
	defer cancel()
	policy := t.project.Policy(t.entry, live.Masker)
	step, err := rules.Find(ctx, promised, live.Snapshot, policy)
	if err != nil {
		return report.Server{}, err
	}
	outcome := compared(promised, live.Snapshot, comparison{step: step, policy: policy}.decide(live.LogLeaks()...))
	outcome.Bump = "" // the cure is a release that restores the list
	return outcome, nil
}

// explainMoves names the dependencies that differ from those of the release's day, which are installed if then is nil.
func explainMoves(ctx context.Context, pub *server.Publication, r registry.Release, then, now server.Dependencies) string {
	if r.Published.IsZero() {
		return "Its registry does not say when it was published, so which dependencies have moved since is unknown."
	}
	day := r.Published.UTC().Format(time.DateOnly)
	if then == nil {
		_, then, _ = pub.Fresh(ctx, r.Version, r.Day(), nil) // whether it then starts does not matter
	}
	moved := now.MovedSince(then)
	switch {
	case then == nil:
		return "It cannot be installed as of " + day + ", so which dependencies have moved since is unknown."
	case len(moved) == 0:
		return "No dependency has moved since " + day + "."
	}
	const format = "These dependencies have moved since %s: %s. Bound the one at fault, and release again."
	return fmt.Sprintf(format, day, text.List(moved, 12))
}
