package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-github/v72/github"

	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

const (
	botName  = "github-actions[bot]"
	botEmail = "41898282+github-actions[bot]@users.noreply.github.com"

	withdrawn = "The server matches its contract again, so there is nothing to pin."
)

// offerRepin keeps one pull request that pins the snapshot the check saw, and
// returns its number, or 0 if none is open. It never asks the server again.
func (repo *repository) offerRepin(ctx context.Context, r *report.Report, snapshot string) (int, error) {
	s := r.Servers[0]
	_, err := os.Stat(snapshot)
	if s.Error != nil || needsPin(s) && err != nil {
		return 0, nil // no answer, or one that may not be pinned
	}
	// Git refuses some names that a folder may have, such as a..b and a.lock.
	branch := "mcpdrift/repin-" + strings.NewReplacer("..", ".=", ".lock", "=lock").Replace(s.Name)
	ofBranch := &github.PullRequestListOptions{State: "all", Head: repo.owner + ":" + branch}
	pulls, _, err := repo.PullRequests.List(ctx, repo.owner, repo.name, ofBranch)
	if err != nil {
		return 0, err
	}
	marker := "<!-- mcpdrift repin " + s.Name + " -->\n"
	var last *github.PullRequest
	if len(pulls) > 0 {
		last = pulls[0] // the newest
	}
	isOpen := last.GetState() == "open"
	isMerged := last != nil && last.MergedAt != nil
	wasDeclined := last != nil && !isOpen && !isMerged && last.GetBody() != marker+withdrawn
	edit := func(change *github.PullRequest) error {
		_, _, err := repo.PullRequests.Edit(ctx, repo.owner, repo.name, last.GetNumber(), change)
		return err
	}
	outcome := nothingToPin
	var mended mending
	if needsPin(s) {
		outcome, err = pushRepin(ctx, s.Name, branch, isMerged, func(sh shell) (err error) {
			mended, err = repin(ctx, sh, s, snapshot)
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	base := os.Getenv("GITHUB_REF_NAME")
	body := marker + describeRepin(r, mended, base)
	switch {
	case outcome == takenOver || isOpen && !repo.wrote(last.User, last.GetBody(), marker):
		annotate("notice", "someone else has worked on "+branch+", so it was left alone")
		return 0, nil
	case outcome == nothingToPin && isOpen:
		return 0, edit(&github.PullRequest{State: new("closed"), Body: new(marker + withdrawn)})
	case isOpen:
		if last.GetBody() != body {
			err = edit(&github.PullRequest{Body: &body})
		}
		return last.GetNumber(), err
	case outcome == nothingToPin, outcome == alreadyThere && wasDeclined:
		return 0, nil
	}
	pull, _, err := repo.PullRequests.Create(ctx, repo.owner, repo.name, &github.NewPullRequest{
		Title: new("Re-pin the MCP contract of " + s.Name),
		Head:  &branch,
		Base:  &base,
		Body:  &body,
	})
	if err != nil {
		return 0, fmt.Errorf("cannot open a pull request for %s; "+
			"allow that in Settings > Actions > General, or set repin: false: %w", branch, err)
	}
	return pull.GetNumber(), nil
}

// needsPin reports whether pin may have something to write. A pin can be stale without drift, as its page can.
func needsPin(s report.Server) bool {
	return s.Drifted || slices.ContainsFunc(s.Findings, func(f rules.Finding) bool { return f.Rule == rules.PinStale.ID })
}

type outcome int

const (
	nothingToPin outcome = iota
	pushed
	alreadyThere
	takenOver // the branch ends in a commit that is not ours
)

// repin pins a snapshot in the shell's folder, and mends the references that this makes stale.
func repin(ctx context.Context, sh shell, s report.Server, snapshot string) (mending, error) {
	pin := append([]string{"pin", s.Name, "--from=" + snapshot}, flags("config", "contracts")...)
	if s.To != "" { // or pin would run a version_command, in a job that can write and has installed nothing
		pin = append(pin, "--as="+s.To)
	}
	_, err := sh.run(ctx, os.Getenv("MCPDRIFT_BINARY"), pin...)
	if err != nil || !hasReferences(s) {
		return mending{}, err
	}
	return mend(ctx, sh, s.Name)
}

// pushRepin commits what change does in a work tree of its own, which leaves
// the job's checkout as it is, and makes branch that one commit. It overwrites other
// people's commits only once they are merged.
func pushRepin(ctx context.Context, name, branch string, merged bool, change func(shell) error) (outcome, error) {
	temp, err := os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "mcpdrift-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(temp)
	sh := shell{env: gitEnv()}
	git := func(args ...string) (out string) {
		if err == nil {
			out, err = sh.run(ctx, "git", args...)
		}
		return out
	}
	prefix := git("rev-parse", "--show-prefix")
	ref := "refs/heads/" + branch
	git("worktree", "add", "--detach", temp)
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = shell{}.run(ctx, "git", "worktree", "remove", "--force", temp) }()
	sh.dir = filepath.Join(temp, prefix)
	err = change(sh)
	sh.dir = temp
	git("add", "--all")
	changed := git("diff", "--cached", "--name-only", "-z")
	if changed == "" {
		return nothingToPin, err
	}
	git("commit", "--no-verify", "--no-gpg-sign", "--message", "contracts: re-pin "+name)
	tip, _, _ := strings.Cut(git("ls-remote", "origin", ref), "\t")
	if tip != "" {
		git("fetch", "--no-tags", "origin", ref)
		files := strings.Split(strings.Trim(changed, "\x00"), "\x00")
		if git(append([]string{"diff", "--name-only", tip, "HEAD", "--"}, files...)...) == "" {
			return alreadyThere, err
		}
		if !merged && git("log", "-1", "--format=%ae", tip) != botEmail {
			return takenOver, err
		}
	}
	git("push", "--no-verify", "--force-with-lease="+ref+":"+tip, "origin", "HEAD:"+ref)
	return pushed, err
}

// gitEnv gives git an author, and the token without putting it in a file or an argument.
func gitEnv() []string {
	key := "http." + strings.TrimSuffix(os.Getenv("GITHUB_SERVER_URL"), "/") + "/.extraheader"
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + input("token")))
	env := []string{
		"GIT_AUTHOR_NAME=" + botName, "GIT_AUTHOR_EMAIL=" + botEmail,
		"GIT_COMMITTER_NAME=" + botName, "GIT_COMMITTER_EMAIL=" + botEmail,
		"GIT_TERMINAL_PROMPT=0",
	}
	// The empty value drops a header that the checkout kept.
	return append(env, gitSettings(key+"=", key+"=Authorization: Basic "+login)...)
}
