package check

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// A conflictResolver holds the folder of contracts as it reads once one server's merge conflicts are
// resolved. Nothing is written until apply, so a pin that fails leaves the conflicts in sight.
type conflictResolver struct {
	fs.FS
	dir      string
	name     string            // the server's
	resolved map[string][]byte // by path in dir
}

// newConflictResolver resolves the conflicts in a server's index and contracts. Files that cannot be
// read are left for the store to report.
func newConflictResolver(dir, name string) conflictResolver {
	r := conflictResolver{FS: os.DirFS(filepath.Clean(dir)), dir: dir, name: name, resolved: map[string][]byte{}}
	entries, _ := fs.ReadDir(r.FS, name)
	for _, entry := range entries {
		file := path.Join(name, entry.Name())
		switch {
		case entry.Name() == "versions.txt":
			r.resolve(file, r.bothSides)
		case path.Ext(file) == ".json":
			r.resolve(file, oneSide)
		}
	}
	return r
}

func (r conflictResolver) resolve(file string, choose func([]text.Hunk) []byte) {
	content, _ := fs.ReadFile(r.FS, file)
	content, _ = text.Decode(content)
	hunks := text.Conflicts(string(content))
	if hunks == nil {
		return
	}
	if resolved := choose(hunks); resolved != nil {
		r.resolved[file] = resolved
	}
}

// bothSides returns an index with the labels of both branches, less those whose file one of them deleted.
func (r conflictResolver) bothSides(hunks []text.Hunk) []byte {
	var index strings.Builder
	for _, hunk := range hunks {
		if hunk.Ours == hunk.Theirs {
			index.WriteString(hunk.Ours)
			continue
		}
		for _, label := range interleave(strings.Fields(hunk.Ours), strings.Fields(hunk.Theirs)) {
			if _, err := fs.Stat(r.FS, path.Join(r.name, label+".json")); err == nil {
				index.WriteString(label + "\n")
			}
		}
	}
	return []byte(index.String())
}

// interleave merges two branches' labels, lower versions first. Each branch keeps its own order.
func interleave(ours, theirs []string) []string {
	var labels []string
	for len(ours) > 0 && len(theirs) > 0 {
		if isLower(theirs[0], ours[0]) {
			ours, theirs = theirs, ours
		}
		labels = append(labels, ours[0])
		ours = ours[1:]
	}
	return slices.Concat(labels, ours, theirs)
}

// isLower reports whether both labels are versions, and the first is the lower.
func isLower(label, other string) bool {
	a, isVersion := release.Parse(label)
	b, otherIsVersion := release.Parse(other)
	return isVersion && otherIsVersion && a.LessThan(b.Version)
}

// oneSide returns a contract with our side of each conflict, or else theirs, or nil if neither is one.
func oneSide(hunks []text.Hunk) []byte {
	var ours, theirs []byte
	for _, hunk := range hunks {
		ours = append(ours, hunk.Ours...)
		theirs = append(theirs, hunk.Theirs...)
	}
	for _, side := range [][]byte{ours, theirs} {
		if _, err := contract.Parse(side); err == nil {
			return side
		}
	}
	return nil
}

// ReadFile implements [fs.ReadFileFS].
func (r conflictResolver) ReadFile(file string) ([]byte, error) {
	if resolved, conflicted := r.resolved[file]; conflicted {
		return resolved, nil
	}
	return fs.ReadFile(r.FS, file)
}

// store reads the contracts as they will be after apply.
func (r conflictResolver) store() contract.Store { return contract.Store{Dir: r.dir, FS: r} }

// apply writes the resolved files, and returns their paths.
func (r conflictResolver) apply() ([]string, error) {
	if len(r.resolved) == 0 {
		return nil, nil
	}
	lock, err := atomicfile.LockFolder(filepath.Join(r.dir, r.name))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	var written []string
	for _, file := range slices.Sorted(maps.Keys(r.resolved)) {
		target := filepath.Join(r.dir, file)
		if err := atomicfile.Write(target, r.resolved[file]); err != nil {
			return nil, err
		}
		written = append(written, server.Relative(target))
	}
	return written, nil
}
