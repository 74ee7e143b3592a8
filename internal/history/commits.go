package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A change is a commit that touched a server's folder.
type change struct {
	commit string
	date   time.Time
	folder string // from the repository's root, as of that commit
}

// readCommits fills an empty past from the commits that touched a server's folder.
func (p *Past) readCommits(ctx context.Context, dir string, formerNames []string) error {
	repo, folder, err := enclosing(ctx, dir)
	if err != nil {
		p.noteRefusal(dir, err)
		return ctx.Err()
	}
	head, committed := repo.commit("HEAD")
	if !committed {
		return ctx.Err()
	}
	changes, err := repo.changes(head, folder, formerNames)
	if err != nil {
		return err
	}
	repo.batch, err = repo.startBatch()
	if err != nil {
		return err
	}
	defer repo.batch.close()

	reader := &commitReader{repo: repo, parsed: map[string]Pin{}}
	p.addChanges(reader, changes)
	if shallow, _ := repo.isShallow(); shallow {
		p.Gaps = append(p.Gaps, "This is a shallow clone, so earlier pins, dates and tags may be missing; "+deepen+".")
	}
	return errors.Join(p.addTags(reader, changes), ctx.Err())
}

// noteRefusal tells of a repository that git did not open, as when git is not installed or
// another user owns the folder. That there is no repository is no gap.
func (p *Past) noteRefusal(dir string, err error) {
	if Root(dir) != "" {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		p.Gaps = append(p.Gaps, "The commits were not read, so only stored versions are known: "+reason)
	}
}

func (p *Past) addChanges(reader *commitReader, changes []change) {
	var unread []string
	for _, c := range changes {
		s, err := reader.state(c)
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
}

// changes returns the commits up to tip that touched a server's folder, oldest first.
// It follows the folder through moves, and then to the next of the former names.
func (r repository) changes(tip, folder string, formerNames []string) ([]change, error) {
	listing, err := r.git("rev-list", "--first-parent", "--reverse", "--timestamp", tip, "--", folder)
	if err != nil {
		return nil, err
	}
	var changes []change
	for line := range strings.Lines(string(listing)) {
		var seconds int64
		var commit string
		if _, err := fmt.Sscan(line, &seconds, &commit); err != nil {
			return nil, fmt.Errorf("git rev-list: %w", err)
		}
		changes = append(changes, change{commit: commit, date: time.Unix(seconds, 0).UTC(), folder: folder})
	}
	first := ""
	if len(changes) > 0 {
		first = changes[0].commit
	}
	former, before := r.movedFrom(folder, first)
	if former == "" && len(formerNames) > 0 {
		former = path.Join(path.Dir(folder), formerNames[0])
		formerNames = formerNames[1:]
		before = cmp.Or(first, tip)
	}
	if former == "" {
		return changes, nil
	}
	earlier, err := r.changes(before, former, formerNames)
	return append(earlier, changes...), err
}

// movedFrom returns the folder that a commit moved to the given one, and the commit before.
// An empty commit stands for the working tree. The result is empty if there was no such move.
func (r repository) movedFrom(folder, commit string) (former, before string) {
	before = "HEAD"
	compare := []string{"diff-index", before}
	if commit != "" {
		before = commit + "^"
		compare = []string{"diff-tree", "-r", before, commit}
	}
	// A first commit has no parent, so this fails, and rightly lists nothing.
	deleted, _ := r.paths(slices.Insert(compare, 1, "-z", "--name-only", "--diff-filter=D")...)
	deleted = slices.DeleteFunc(deleted, func(file string) bool {
		return path.Base(file) != indexFile || path.Base(path.Dir(file)) != path.Base(folder)
	})
	if len(deleted) != 1 || path.Dir(deleted[0]) == folder {
		return "", ""
	}
	return path.Dir(deleted[0]), before
}

// A commitReader reads a server's folder in many commits, and parses each contract once.
type commitReader struct {
	repo   repository
	parsed map[string]Pin     // by object
	latest *contract.Snapshot // the last one parsed
}

func (r *commitReader) state(c change) (state, error) {
	folder := r.repo.tree(c.commit, c.folder)
	versions, err := r.versions(folder)
	if err != nil {
		return state{}, err
	}
	for i := range versions {
		versions[i].Commit = c.commit
		versions[i].Date = c.date
	}
	files, err := listFiles(folder)
	return state{versions: versions, files: files}, err
}

// versions returns what a server's folder holds, in the order of its index.
func (r *commitReader) versions(folder tree) ([]Pin, error) {
	name := path.Base(folder.folder)
	store := contract.Store{FS: folder.at(path.Dir(folder.folder))}
	labels, err := store.Versions(name)
	if err != nil {
		return nil, err
	}
	var versions []Pin
	for _, label := range labels {
		file, err := folder.find(label + ".json")
		if err != nil {
			return nil, err
		}
		version, known := r.parsed[file.object]
		if !known {
			snapshot, _, err := store.Load(name, label)
			if err != nil {
				return nil, err
			}
			version = r.remember(file.object, snapshot)
		}
		version.Label = label
		versions = append(versions, version)
	}
	return versions, nil
}

func (r *commitReader) remember(object string, snapshot *contract.Snapshot) Pin {
	if r.latest != nil {
		shareTools(snapshot, r.latest)
	}
	r.latest = snapshot
	r.parsed[object] = newPin("", snapshot)
	return r.parsed[object]
}
