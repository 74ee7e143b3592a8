package history

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A trail is the commits that touched a server's folder.
type trail struct {
	repo    *repository // nil if there are no commits to read
	changes []change    // oldest first
	gaps    []string    // see [Past]
}

// trail follows a server's folder back from HEAD, and on under its former names.
func (r *Reader) trail(store contract.Store, name string, formerNames []string) (trail, error) {
	dir := filepath.Join(store.Dir, name)
	repo, folder, err := r.enclosingServer(dir)
	if err != nil {
		return trail{gaps: refusal(dir, err)}, r.ctx.Err()
	}
	if folder == "." {
		return trail{gaps: refusal(dir, errors.New("the server's folder is a repository of its own"))}, nil
	}
	head, committed := repo.commit("HEAD")
	if !committed {
		return trail{}, r.ctx.Err()
	}
	t := trail{repo: repo}
	t.changes, err = repo.changes(head, folder, formerNames)
	if shallow, _ := repo.isShallow(); shallow {
		t.gaps = []string{"This is a shallow clone, so earlier pins, dates and tags may be missing; " + deepen + "."}
	}
	if err != nil {
		return t, fmt.Errorf("the history of %s cannot be read: %w", name, err)
	}
	return t, nil
}

// enclosingServer is enclosing for a server's folder. One answer serves all that are neither links nor repositories.
func (r *Reader) enclosingServer(dir string) (repo *repository, folder string, err error) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || exists(filepath.Join(dir, ".git")) {
		return r.enclosing(dir)
	}
	repo, parent, err := r.enclosing(filepath.Dir(dir))
	return repo, path.Join(parent, filepath.Base(dir)), err
}

// refusal tells of a repository that was not opened, as when git is not installed or
// another user owns the folder. That there is no repository is no gap.
func refusal(dir string, err error) (gaps []string) {
	if Root(dir) == "" {
		return nil
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return []string{"The commits were not read, so only stored versions are known: " + reason}
}

// Labels returns every label that a server's folder has had, in no order. It is much cheaper than
// [Reader.Past], whose pins have no other labels, since it reads no contract.
func (r *Reader) Labels(store contract.Store, name string, formerNames ...string) ([]string, error) {
	stored, err := store.Versions(name)
	if err != nil {
		return nil, err
	}
	t, err := r.trail(store, name, formerNames)
	seen := map[string]bool{}
	for _, label := range stored {
		seen[label] = true
	}
	for _, c := range t.changes {
		labels, _ := t.repo.tree(c.commit, c.folder).labels() // the past leaves such a commit out too
		for _, label := range labels {
			seen[label] = true
		}
	}
	return slices.Collect(maps.Keys(seen)), err
}

// addCommits fills an empty past from its trail.
func (p *Past) addCommits() {
	var unread []string
	for _, c := range p.trail.changes {
		s, err := readCommit(p.trail.repo, c)
		switch {
		case err == nil:
			p.add(s)
		case !errors.Is(err, contract.ErrNotPinned):
			unread = append(unread, c.commit[:abbreviated])
		}
	}
	if len(unread) > 0 {
		const gap = "The contract cannot be read at %s, left out here: %s."
		p.Gaps = append(p.Gaps, fmt.Sprintf(gap, text.Count(len(unread), "commit"), text.List(unread, 5)))
	}
	p.Gaps = append(p.Gaps, p.trail.gaps...)
}

// readCommit returns a server's folder as a change left it.
func readCommit(repo *repository, c change) (state, error) {
	folder := repo.tree(c.commit, c.folder)
	labels, err := folder.labels()
	if err != nil {
		return state{}, err
	}
	var s state
	for _, label := range labels {
		content, err := folder.contract(label)
		if err != nil {
			return state{}, err
		}
		pin := newPin(label, content)
		pin.Commit = c.commit
		pin.Date = c.date
		s.versions = append(s.versions, pin)
	}
	s.files, err = listFiles(folder)
	return s, err
}
