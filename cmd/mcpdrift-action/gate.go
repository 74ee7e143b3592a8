package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// An occasion is what a run is for. At most one of its fields is set.
type occasion struct {
	base    string // the commit that a pull request or a merge queue adds to
	version string // that is being released
}

func readOccasion(ctx context.Context) (occasion, error) {
	e, err := readEvent()
	tag, isTag := strings.CutPrefix(os.Getenv("GITHUB_REF"), history.TagsPrefix)
	switch {
	case err != nil:
		return occasion{}, err
	case isTag:
		return occasion{version: cmp.Or(input("as"), tag)}, nil
	case e.PullRequest.Base.SHA != "":
		base, err := baseOfPullRequest(ctx, e)
		return occasion{base: base}, err
	case e.MergeGroup.BaseSHA != "":
		return occasion{base: e.MergeGroup.BaseSHA}, nil
	}
	return occasion{version: input("as")}, nil
}

// baseOfPullRequest returns the commit that GitHub's trial merge adds the pull request to, if that is checked
// out. The event's base may be older, and the difference is not the pull request's doing.
func baseOfPullRequest(ctx context.Context, e event) (string, error) {
	ancestry, err := shell{}.run(ctx, "git", "rev-list", "--parents", "--max-count=1", "HEAD", "--")
	commits := strings.Fields(ancestry) // HEAD, and then its parents
	if len(commits) != 3 || commits[0] == e.PullRequest.Head.SHA {
		return e.PullRequest.Base.SHA, err
	}
	isTrialMerge := commits[0] == os.Getenv("GITHUB_SHA") && strings.HasPrefix(os.Getenv("GITHUB_REF"), "refs/pull/")
	if isTrialMerge || commits[2] == e.PullRequest.Head.SHA {
		return commits[1], nil
	}
	return e.PullRequest.Base.SHA, nil
}

// gateFlags returns the flags of the gate that fits the occasion.
func (o occasion) gateFlags() ([]string, error) {
	switch {
	case input("base") != "auto":
		return nil, errors.New("mode: gate finds its own base; remove the input base, or use mode: check")
	case o.base != "":
		return append(flags("as"), "--pr="+o.base), nil
	case o.version != "":
		return []string{"--release=" + o.version, "--locked"}, nil
	}
	annotate("warning", "this run is for no pull request and no version, so it only checks that the pins are current")
	return []string{"--locked"}, nil
}

// checkFlags returns the flags that say what a plain check compares with.
func (o occasion) checkFlags(ctx context.Context) ([]string, error) {
	args := flags("as")
	_, isVersion := release.Parse(o.version)
	switch base := input("base"); {
	case base == "none":
	case base != "auto":
		args = append(args, "--base="+base)
	case o.base != "":
		args = append(args, "--merge-base="+o.base)
	case isVersion:
		args = []string{"--release=" + o.version}
	case strings.HasPrefix(os.Getenv("GITHUB_REF"), history.TagsPrefix):
		return nil, fmt.Errorf("%s is no version, so no release is known to come before it; set the input base", o.version)
	}
	unreleased, err := o.isUnreleased(ctx)
	if unreleased && input("as") == "" && o.version == "" {
		args = append(args, "--unreleased")
	}
	return args, err
}

// isUnreleased reports whether the version step is only to be reported, and left for the release to enforce.
func (o occasion) isUnreleased(ctx context.Context) (bool, error) {
	if input("unreleased") != "auto" {
		on, err := enabled("unreleased")
		if err != nil {
			return false, fmt.Errorf("the input unreleased must be auto, true or false, not %q", input("unreleased"))
		}
		return on, nil
	}
	semver, err := enabled("semver")
	if !semver || o.base == "" {
		return false, err
	}
	// Where nothing is ever tagged, no later run would enforce the step.
	git := history.NewReader(ctx)
	defer git.Close()
	releases, err := git.Releases(".")
	if errors.Is(err, history.ErrShallow) {
		return false, nil
	}
	return len(releases) > 0, err
}
