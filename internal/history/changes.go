package history

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// A change is a commit that touched a server's folder.
type change struct {
	commit string
	date   time.Time
	folder string // from the repository's root, as of that commit
}

// changes returns the commits up to tip that touched a server's folder, oldest first.
// It follows the folder through moves, and then to the next of the former names.
func (r *repository) changes(tip, folder string, formerNames []string) ([]change, error) {
	w := walk{tip: tip, parent: path.Dir(folder)}
	byFolder, err := r.walks.Get(w, func() (map[string][]change, error) { return r.changesIn(w) })
	if err != nil {
		return nil, err
	}
	changes := byFolder[folder]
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
	return slices.Concat(earlier, changes), err
}

// A walk is the history, by first parents, of a folder that holds servers' folders. They all share it.
type walk struct{ tip, parent string }

// changesIn returns the changes of each folder in a walk's, oldest first.
func (r *repository) changesIn(w walk) (map[string][]change, error) {
	commits, err := r.git("rev-list", "--first-parent", "--reverse", "--timestamp", w.tip, "--", w.parent)
	if err != nil {
		return nil, err
	}
	changes := map[string][]change{}
	var before map[string]entry
	for line := range strings.Lines(string(commits)) {
		var seconds int64
		var commit string
		if _, err := fmt.Sscan(line, &seconds, &commit); err != nil {
			return nil, fmt.Errorf("git rev-list: %w", err)
		}
		now, err := r.tree(commit, w.parent).inPlace()
		if err != nil {
			return nil, err
		}
		for name, e := range now {
			if e != before[name] {
				folder := path.Join(w.parent, name)
				changes[folder] = append(changes[folder], change{commit: commit, date: time.Unix(seconds, 0).UTC(), folder: folder})
			}
		}
		before = now
	}
	return changes, nil
}

// movedFrom returns the folder that a commit moved to the given one, and the commit before.
// An empty commit stands for the working tree. The result is empty if there was no such move.
func (r *repository) movedFrom(folder, commit string) (former, before string) {
	var deleted []string
	if commit == "" {
		before = "HEAD"
		deleted, _ = r.paths("diff-index", "-z", "--name-only", "--diff-filter=D", before) // there is a HEAD
	} else if parent, hasParent := r.commit(commit + "^"); hasParent {
		before = parent
		deleted = deletedIndexes(r.root(parent), r.root(commit), ".")
	}
	deleted = slices.DeleteFunc(deleted, func(file string) bool {
		return path.Base(file) != indexFile || path.Base(path.Dir(file)) != path.Base(folder)
	})
	if len(deleted) != 1 || path.Dir(deleted[0]) == folder {
		return "", ""
	}
	return path.Dir(deleted[0]), before
}

// deletedIndexes returns the index files that a folder had at any depth, and has no longer.
func deletedIndexes(old, new entry, at string) []string {
	if old.mode != folderMode || old == new {
		return nil
	}
	before, _ := old.list() // what cannot be read shows no move
	after, _ := new.list()
	var deleted []string
	for name, e := range before {
		if _, isKept := after[name]; name == indexFile && !isKept {
			deleted = append(deleted, path.Join(at, name))
		}
		deleted = append(deleted, deletedIndexes(e, after[name], path.Join(at, name))...)
	}
	return deleted
}
