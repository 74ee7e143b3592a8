package history

import (
	"path/filepath"
	"slices"
)

// Tracked holds the files in a repository's index.
type Tracked struct {
	Root   string   // the top folder of the checkout
	Folder string   // the folder that was asked about, from Root
	Files  []string // from Root, with slashes, sorted

	repo *repository
}

// Tracked returns the files of the whole repository that holds a folder.
func (r *Reader) Tracked(dir string) (Tracked, error) {
	repo, folder, err := r.enclosing(dir)
	if err != nil {
		return Tracked{}, err
	}
	files, err := repo.paths("ls-files", "-z")
	// A file in conflict is listed once for each side.
	return Tracked{Root: repo.dir, Folder: folder, Files: slices.Compact(files), repo: repo}, err
}

// ListUntracked returns the files of a checkout that git neither tracks nor ignores, as Files would give them.
func (t Tracked) ListUntracked() ([]string, error) {
	return t.repo.paths("ls-files", "-z", "--others", "--exclude-standard")
}

// PathOf returns a path as Files would give it, or "" if it does not exist.
func (t Tracked) PathOf(path string) string {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		path, err = filepath.Rel(t.Root, path)
	}
	if err != nil {
		return ""
	}
	return filepath.ToSlash(path)
}
