package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A doubtfulTag may be a sibling package's, or the server's own under a new prefix.
type doubtfulTag struct {
	release.Version
	base *server.Revision // for a release, the tag before it in its series; may be nil
}

// doubtAbout returns the tag given, which is not known to be a server's, unless it is known to be another's.
func (p planner) doubtAbout(s *config.Server) *doubtfulTag {
	tag, _ := release.Parse(p.As) // any other version is the server's
	if !p.Semver || p.Unreleased || !p.mayClaim(s) || p.project.IsSiblingsTag(s, tag) {
		return nil
	}
	return &doubtfulTag{Version: tag, base: p.base}
}

// checkNothingAtStake refuses to guess whose a doubtful tag is, if the list has a break
// that no release has announced. The current version may be nil.
func (r *reading) checkNothingAtStake(ctx context.Context, tag *doubtfulTag, policy rules.Policy, current *release.Version) error {
	t := r.timeline
	releases, err := t.releasesSoFar(current)
	if tags, _ := t.taggedReleases(); len(releases) == 0 && err == nil { // all are on other branches
		releases, err = t.withUntagged(tags, nil)
	}
	if len(releases) == 0 {
		return err
	}
	last := releases[len(releases)-1]
	bases, err := t.backToLastPassed(ctx, releases, last.Version)
	if err != nil {
		return err
	}
	// If the series is the server's, its last tag is a release too, and may have added what is now gone.
	if tag.base != nil && len(bases) > 0 && bases[0].at != nil && tag.base.Follows(bases[0].at.Commit) {
		pin, err := findBaseline(t.project, tag.base, t.entry)
		if err != nil {
			return err
		}
		bases = append(bases, pin)
	}
	for _, base := range slices.Backward(bases) {
		since, err := t.compare(ctx, base, t.subject(r.list, policy))
		if err != nil {
			return err
		}
		if since.decide().Bump() == "major" {
			const format = "%s may be this server's tag or another package's, and the server has breaks since %s. " +
				"If it is this server's, give the entry tag_prefix: %q; if not, tag_prefix: %q"
			return fmt.Errorf(format, tag, last, tag.Prefix, t.ownPrefix())
		}
	}
	return nil
}

// ownPrefix returns the prefix of the server's last tag, or else the usual one.
func (t *timeline) ownPrefix() string {
	tags, _ := t.taggedReleases() // without them, there is none to go by
	if len(tags) == 0 {
		return "v"
	}
	return cmp.Or(tags[len(tags)-1].Prefix, "v") // a bare number is of the same series
}
