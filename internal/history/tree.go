package history

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The modes that git gives to what is not a file.
const (
	folderMode    = "40000"
	linkMode      = "120000"
	submoduleMode = "160000"
)

// maxLinks is how many symbolic links one path may go through, as on Linux.
const maxLinks = 40

// A tree is one folder of one commit, as a file system that reads whole files
// and lists folders. It follows symbolic links and enters submodules, as they were
// in that commit. A failure of git never reads as a missing file.
type tree struct {
	repo   *repository
	commit string
	folder string // from the repository's root
}

func (r *repository) tree(commit, folder string) tree {
	return tree{repo: r, commit: commit, folder: folder}
}

// root returns the top folder of a commit.
func (r *repository) root(commit string) entry {
	return entry{repo: r, name: ".", mode: folderMode, object: commit}
}

// at returns another folder of the same commit.
func (t tree) at(folder string) tree {
	t.folder = folder
	return t
}

// An entry is a file, folder, link or submodule in a commit.
type entry struct {
	repo   *repository // that has the object
	name   string
	mode   string
	object string
}

// find returns what a path in the tree's folder leads to.
func (t tree) find(name string) (entry, error) {
	wanted := path.Join(t.folder, name)
	for range maxLinks {
		found, redirect, err := t.walk(wanted)
		if redirect == "" {
			return found, err
		}
		wanted = redirect
	}
	return entry{}, fmt.Errorf("%s: the symbolic links go round in a circle", wanted)
}

// walk follows a path from the root. At a symbolic link it stops, and returns the path to take instead.
func (t tree) walk(wanted string) (found entry, redirect string, err error) {
	found = t.repo.root(t.commit)
	if wanted == "." {
		return found, "", nil
	}
	steps := strings.Split(wanted, "/")
	for i, step := range steps {
		listing, err := found.list()
		if err != nil {
			return entry{}, "", err
		}
		found = listing[step]
		walked := path.Join(steps[:i+1]...)
		switch found.mode {
		case "":
			return entry{}, "", fs.ErrNotExist
		case linkMode:
			target, err := found.linkTarget(walked)
			if err != nil {
				return entry{}, "", err
			}
			return entry{}, path.Join(target, path.Join(steps[i+1:]...)), nil
		case submoduleMode:
			found.repo = t.repo.reader.in(filepath.Join(t.repo.dir, walked))
		}
	}
	return found, "", nil
}

// linkTarget returns where the link at a path points, from the repository's root.
func (e entry) linkTarget(at string) (string, error) {
	content, err := e.repo.object("blob", e.object)
	if err != nil {
		return "", err
	}
	target := path.Join(path.Dir(at), string(content))
	if path.IsAbs(string(content)) || !fs.ValidPath(target) {
		const advice = "keep the contracts in the repository or a submodule, with relative links"
		return "", fmt.Errorf("%s links to %s, which the commit does not hold; %s", at, content, advice)
	}
	return target, nil
}

// inPlace returns the entries of the tree's folder by name. As git's own paths do, it leaves links and submodules unfollowed.
func (t tree) inPlace() (map[string]entry, error) {
	listing, err := t.repo.root(t.commit).list()
	if t.folder == "." {
		return listing, err
	}
	for step := range strings.SplitSeq(t.folder, "/") {
		if listing[step].mode != folderMode {
			return nil, err
		}
		listing, err = listing[step].list()
	}
	return listing, err
}

// list returns the entries of a folder by name, which must not be changed. A file has none.
func (e entry) list() (map[string]entry, error) {
	if !e.IsDir() {
		return nil, nil
	}
	return e.repo.listings.Get(e.object, func() (map[string]entry, error) {
		content, err := e.repo.object("tree", e.object)
		if err != nil && e.mode == submoduleMode {
			const advice = "check it out, and run there: git fetch origin"
			return nil, fmt.Errorf("the submodule %s lacks the commit %s; %s %[2]s", e.name, e.object, advice)
		}
		if err != nil {
			return nil, err
		}
		return e.children(content)
	})
}

// A search is one for the files of a name below a folder, which is given by its object.
type search struct{ folder, name string }

// search returns the paths of the files of a name below a folder, sorted. They must not be changed. What it finds in
// each folder is kept in place of the folder's listing, so a search of the next commit reads only what that changed.
func (e entry) search(name string) ([]string, error) {
	return e.repo.searches.Get(search{e.object, name}, func() ([]string, error) {
		content, err := e.repo.object("tree", e.object)
		if err != nil {
			return nil, err
		}
		listing, err := e.children(content)
		var found []string
		for _, child := range listing {
			if child.mode == folderMode {
				below, err := child.search(name)
				if err != nil {
					return nil, err
				}
				for _, file := range below {
					found = append(found, child.name+"/"+file)
				}
			} else if child.name == name {
				found = append(found, name)
			}
		}
		slices.Sort(found)
		return found, err
	})
}

// children reads a folder's tree object. Each entry is "MODE NAME", a zero byte and the object's id in binary.
func (e entry) children(content []byte) (map[string]entry, error) {
	idSize := hex.DecodedLen(len(e.object))
	listing := map[string]entry{}
	for len(content) > 0 {
		head, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("git's tree %s is damaged", e.object)
		}
		mode, name, _ := strings.Cut(string(head), " ")
		mode = strings.TrimPrefix(mode, "0") // some tools pad it
		listing[name] = entry{repo: e.repo, name: name, mode: mode, object: hex.EncodeToString(rest[:idSize])}
		content = rest[idSize:]
	}
	return listing, nil
}

// ReadFile implements [fs.ReadFileFS].
func (t tree) ReadFile(name string) ([]byte, error) {
	file, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return file.repo.object("blob", file.object)
}

// ReadDir implements [fs.ReadDirFS].
func (t tree) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, err := t.find(name)
	if err != nil {
		return nil, err
	}
	listing, err := folder.list()
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		entries = append(entries, fs.FileInfoToDirEntry(listing[name]))
	}
	return entries, err
}

// Stat implements [fs.StatFS].
func (t tree) Stat(name string) (fs.FileInfo, error) { return t.find(name) }

// Open is never called by the functions of package fs, since the methods above stand in for it.
func (tree) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

// These make an entry an [fs.FileInfo]. A tree object gives neither sizes nor times.

func (e entry) Name() string     { return e.name }
func (e entry) IsDir() bool      { return e.mode == folderMode || e.mode == submoduleMode }
func (entry) Size() int64        { return 0 }
func (entry) ModTime() time.Time { return time.Time{} }
func (entry) Sys() any           { return nil }

func (e entry) Mode() fs.FileMode {
	switch {
	case e.IsDir():
		return fs.ModeDir
	case e.mode == linkMode:
		return fs.ModeSymlink
	}
	return 0
}
