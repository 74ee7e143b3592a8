// Package history reads a project's past from git: its contracts as of a ref, and
// the successive baselines of a server.
package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
)

// indexFile is the file that makes a folder a server's contracts.
const indexFile = "versions.txt"

// A Location says where a project is in the working tree.
type Location struct {
	Home      string // the config's folder. Refs are those of its repository
	Contracts string // errors name the folder as this does
}

// A Base holds the contracts as they were at a git ref.
type Base struct {
	contract.Store
	Ref    string // as it was given
	Commit string
	Names  []string // of the servers that had contracts then
	// Changed returns the absolute paths of the tracked files that the working tree has otherwise.
	Changed func() ([]string, error)

	files     tree   // the folder of contracts
	contracts string // its absolute path in the working tree
	elsewhere func() ([]Folder, error)
}

// An Archive reads a project's contracts as of any ref. It is safe for concurrent use.
type Archive struct {
	at     Location
	repo   *repository
	folder string // of the contracts, from the repository's root
}

// Archive finds the repository that speaks of a project's contracts.
func (r *Reader) Archive(at Location) (*Archive, error) {
	repo, folder, err := at.repository(r)
	if err != nil {
		return nil, err
	}
	return &Archive{at: at, repo: repo, folder: folder}, nil
}

// Base returns the contracts that the project had at a git ref.
func (a *Archive) Base(ref string) (*Base, error) {
	commit, found := a.repo.resolve(ref)
	if !found {
		return nil, a.repo.unknownRef(ref, "--depth=1")
	}
	at := a.at
	base := &Base{Ref: ref, Commit: commit, files: a.repo.tree(commit, a.folder)}
	base.Changed = sync.OnceValues(base.changedFiles)
	var err error
	base.Store = contract.Store{Dir: ref + ":" + at.Contracts, FS: base.files}
	base.elsewhere = sync.OnceValues(base.findElsewhere)
	base.contracts, err = filepath.Abs(at.Contracts)
	if err != nil {
		return nil, err
	}
	entries, err := base.files.ReadDir(".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("at %s, %w", ref, err)
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			base.Names = append(base.Names, entry.Name())
		}
	}
	return base, nil
}

// ReadFile returns a file as the base had it, given its path in the working tree.
// If the base lacks it, the error is [fs.ErrNotExist].
func (b *Base) ReadFile(file string) ([]byte, error) {
	fromContracts, err := relative(b.contracts, file)
	if err != nil {
		return nil, err
	}
	return b.files.ReadFile(fromContracts)
}

// ReadDir is ReadFile for a folder's entries.
func (b *Base) ReadDir(folder string) ([]fs.DirEntry, error) {
	fromContracts, err := relative(b.contracts, folder)
	if err != nil {
		return nil, err
	}
	return b.files.ReadDir(fromContracts)
}

// Follows reports whether a commit is in the base's history.
func (b *Base) Follows(commit string) bool { return b.files.repo.isAncestor(commit, b.Commit) }

// Date returns when the base was committed, in UTC. It is zero if git cannot tell.
func (b *Base) Date() time.Time {
	stamp, _ := b.files.repo.line("rev-list", "--no-walk", "--timestamp", b.Commit) // an error leaves nothing to scan
	var seconds int64
	if _, err := fmt.Sscan(stamp, &seconds); err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func (b *Base) changedFiles() ([]string, error) {
	repo := b.files.repo
	files, err := repo.paths("diff", "-z", "--name-only", "--no-renames", "--no-relative", b.Commit, "--")
	for i, file := range files {
		fromContracts, _ := filepath.Rel(b.files.folder, file) // both start at the root
		files[i] = filepath.Join(b.contracts, fromContracts)
	}
	return files, err
}

// MergeBase returns the commit at which HEAD parted from ref, abbreviated.
func (a *Archive) MergeBase(ref string) (string, error) {
	repo := a.repo
	commit, found := repo.resolve(ref)
	if !found {
		return "", repo.unknownRef(ref, "--unshallow")
	}
	common, err := repo.line("merge-base", commit, "HEAD")
	if err == nil {
		return repo.line("rev-parse", "--short=12", common)
	}
	if shallow, _ := repo.isShallow(); shallow {
		return "", fmt.Errorf("this shallow clone ends before HEAD and %q meet; %s", ref, deepen)
	}
	return "", fmt.Errorf("HEAD and %q have no commit in common; compare with the ref itself, with --base", ref)
}

// A Reach says which of the commits that lead to HEAD are looked at.
type Reach string

// The reaches.
const (
	FirstParents Reach = "--first-parent"
	// AllParents takes in merged branches, one of which may have been the main branch in its day.
	AllParents Reach = "--full-history"
)

// CommitsOf returns the commits that changed a file or folder, newest first. It leaves out those that lead to the given releases.
func (a *Archive) CommitsOf(file string, reach Reach, after ...Release) []string {
	fromContracts, err := relative(a.at.Contracts, file)
	if err != nil {
		return nil
	}
	args := []string{"rev-list", "--topo-order", string(reach), "HEAD"}
	for _, r := range after {
		args = append(args, "^"+r.commit)
	}
	// That fails before the first commit and for a file outside the repository, and rightly lists nothing.
	listing, _ := a.repo.line(append(args, "--", path.Join(a.folder, fromContracts))...)
	return strings.Fields(listing)
}

// deepen says how a shallow clone becomes a whole one.
const deepen = "run: git fetch --unshallow (or check out with fetch-depth: 0)"

// unknownRef says how to get a ref. The flag tells git fetch how much of its history a shallow clone needs.
func (r *repository) unknownRef(ref, depthFlag string) error {
	branch := strings.TrimPrefix(ref, "origin/")
	if shallow, _ := r.isShallow(); shallow {
		fetch := fmt.Sprintf("git fetch %s origin %s:refs/remotes/origin/%[2]s", depthFlag, branch)
		return fmt.Errorf("this shallow clone lacks %q; run: %s (or check out with fetch-depth: 0)", ref, fetch)
	}
	return fmt.Errorf("git does not know %q; check its spelling, or run: git fetch origin %s", ref, branch)
}

// repository returns the repository whose refs speak of the contracts, and their path in it.
//
// That is the project's own wherever its commits say what the contracts were, even through a
// link or a submodule: another repository's "main" may well be what is checked out now.
func (at Location) repository(r *Reader) (*repository, string, error) {
	existing, missing, err := splitAtMissing(at.Contracts)
	if err != nil {
		return nil, "", err
	}
	holder, prefix, err := r.enclosing(existing)
	project, folder, inProject := at.inProject(r)
	switch {
	case inProject && (err != nil || holder == project || project.tracksWayTo(folder)):
		return project, folder, nil
	case err != nil:
		return nil, "", fmt.Errorf("reading a ref needs git, and %s inside a repository: %w", at.Contracts, err)
	}
	return holder, path.Join(prefix, missing), nil
}

// inProject returns the repository of the project's home, and the contracts' path in it as it is spelt.
func (at Location) inProject(r *Reader) (repo *repository, folder string, ok bool) {
	repo, home, err := r.enclosing(at.Home)
	if err != nil {
		return repo, "", false
	}
	fromHome, err := relative(at.Home, at.Contracts)
	folder = path.Join(home, fromHome)
	return repo, folder, err == nil && fs.ValidPath(folder)
}

// tracksWayTo reports whether the index has a link or a submodule at a folder or above it.
func (r *repository) tracksWayTo(folder string) bool {
	for ; folder != "."; folder = path.Dir(folder) {
		if _, err := r.git("rev-parse", "--verify", "--quiet", ":0:"+folder); err == nil {
			return true
		}
	}
	return false
}

// relative returns the way from a folder to a path, with slashes.
func relative(from, to string) (string, error) {
	from, err := filepath.Abs(from)
	if err != nil {
		return "", err
	}
	to, err = filepath.Abs(to)
	if err != nil {
		return "", err
	}
	way, err := filepath.Rel(from, to)
	return filepath.ToSlash(way), err
}

// splitAtMissing returns the deepest folder of dir's path that exists, and the rest
// with slashes. A folder may be gone from the working tree and still be in a commit.
func splitAtMissing(dir string) (existing, missing string, err error) {
	existing, err = filepath.Abs(dir)
	if err != nil {
		return "", "", err
	}
	for {
		_, err := os.Stat(existing)
		if err == nil || existing == filepath.Dir(existing) {
			return existing, missing, nil
		}
		missing = path.Join(filepath.Base(existing), missing)
		existing = filepath.Dir(existing)
	}
}
