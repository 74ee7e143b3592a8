package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// comparisonFlags returns the flags that depend on what started the workflow.
func comparisonFlags(ctx context.Context) ([]string, error) {
	e, err := readEvent()
	if err != nil {
		return nil, err
	}
	args, err := baseFlags(ctx, e)
	if err != nil {
		return nil, err
	}
	unreleased, err := isUnreleased(ctx, e)
	if unreleased {
		args = append(args, "--unreleased")
	}
	return args, err
}

// baseFlags returns the flag that names the contracts to compare with, or none for the checkout's.
func baseFlags(ctx context.Context, e event) ([]string, error) {
	tag, tagged := strings.CutPrefix(os.Getenv("GITHUB_REF"), "refs/tags/")
	switch ref := input("base"); {
	case ref == "none":
		return nil, nil
	case ref != "auto":
		return flags("base"), nil
	case tagged:
		return baseOfTag(ctx, tag)
	case e.PullRequest.Base.SHA != "":
		return baseOfPullRequest(ctx, e)
	case e.MergeGroup.BaseSHA != "":
		return []string{"--base=" + e.MergeGroup.BaseSHA}, nil
	}
	return baseOfUntaggedRelease(ctx)
}

// baseOfPullRequest finds the commit that the checkout adds the pull request to. The event's
// base may be older or newer than that, and the difference is not the pull request's doing.
func baseOfPullRequest(ctx context.Context, e event) ([]string, error) {
	ancestry, err := shell{}.run(ctx, "git", "rev-list", "--parents", "--max-count=1", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	head, rest, _ := strings.Cut(ancestry, " ")
	parents := strings.Fields(rest)
	isTrialMerge := head == os.Getenv("GITHUB_SHA") && strings.HasPrefix(os.Getenv("GITHUB_REF"), "refs/pull/")
	switch {
	case head == e.PullRequest.Head.SHA:
		// This fails in a shallow clone, which may still hold the event's base.
		if parted, err := (shell{}).run(ctx, "git", "merge-base", "HEAD", e.PullRequest.Base.SHA); err == nil {
			return []string{"--base=" + parted}, nil
		}
	case len(parents) == 2 && (isTrialMerge || parents[1] == e.PullRequest.Head.SHA):
		return []string{"--base=" + parents[0]}, nil
	}
	return []string{"--base=" + e.PullRequest.Base.SHA}, nil
}

func baseOfTag(ctx context.Context, tag string) ([]string, error) {
	releases, err := history.ReadReleases(ctx, ".")
	if err != nil {
		return nil, fmt.Errorf("cannot find the tag before %s: %w, or set base", tag, err)
	}
	if version, ok := release.Parse(tag); ok {
		return baseBefore(releases, version), nil
	}
	// Tags that hold no version have no order but that of their commits.
	args := []string{"describe", "--tags", "--abbrev=0"}
	if i := strings.IndexAny(tag, "0123456789"); i >= 0 {
		args = append(args, "--match="+tag[:i]+"[0-9]*")
	}
	previous, _ := shell{}.run(ctx, "git", append(args, "HEAD^")...) // fails for the first such tag
	if previous == "" {
		return firstRelease(tag), nil
	}
	return []string{"--base=" + previous}, nil
}

// baseOfUntaggedRelease serves a workflow that gives the version, and tags it only once it is published.
func baseOfUntaggedRelease(ctx context.Context) ([]string, error) {
	version, ok := release.Parse(input("as"))
	if !ok {
		return nil, nil
	}
	releases, err := history.ReadReleases(ctx, ".")
	if err != nil {
		annotate("warning", fmt.Sprintf("%s is compared with the checkout's contracts, not a release's: %v", version, err))
		return nil, nil
	}
	return baseBefore(releases, version), nil
}

func baseBefore(releases history.Releases, version release.Version) []string {
	earlier := releases.Before(version).Where(func(r history.Release) bool { return r.Series() == version.Series() })
	if len(earlier) > 0 {
		return []string{"--base=" + earlier[len(earlier)-1].String()}
	}
	semver, _ := enabled("semver") // checkArgs has refused a bad value
	if _, isVersion := release.Parse(input("as")); semver && isVersion && hasOtherSeries(releases, version) {
		return []string{"--release=" + input("as")} // only the config tells whose those tags are
	}
	return firstRelease(version.String())
}

func hasOtherSeries(releases history.Releases, version release.Version) bool {
	return slices.ContainsFunc(releases, func(r history.Release) bool { return r.Series() != version.Series() })
}

func firstRelease(name string) []string {
	annotate("notice", "no tag of the same series comes before "+name+", so it is compared with the checkout's contracts")
	return nil
}

// isUnreleased reports whether the version step is only to be reported, and left for the release to enforce.
func isUnreleased(ctx context.Context, e event) (bool, error) {
	isProposal := e.PullRequest.Base.SHA != "" || e.MergeGroup.BaseSHA != ""
	namesRelease := input("as") != "" || strings.HasPrefix(os.Getenv("GITHUB_REF"), "refs/tags/")
	if input("unreleased") != "auto" {
		on, err := enabled("unreleased")
		if err != nil {
			return false, fmt.Errorf("the input unreleased must be auto, true or false, not %q", input("unreleased"))
		}
		return on && !namesRelease, nil
	}
	semver, err := enabled("semver")
	if !semver || !isProposal || namesRelease {
		return false, err
	}
	// Where nothing is ever tagged, no later run would enforce the step.
	releases, err := history.ReadReleases(ctx, ".")
	if errors.Is(err, history.ErrShallow) {
		return false, nil
	}
	return len(releases) > 0, err
}
