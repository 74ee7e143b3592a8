package history

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
)

// A Folder holds one server's contracts in a base.
type Folder struct {
	Store contract.Store
	Name  string // the server's, in Store
	// A folder outside the project's contracts has Moved if the working tree no longer
	// has it there. Otherwise it is Foreign: another project's.
	Moved, Foreign bool
}

// Baseline is [contract.Store.Load] of the folder's baseline. All the commits
// that have one file give the same snapshot, which must not be changed.
func (f Folder) Baseline() (*contract.Snapshot, string, error) {
	if files, isInCommit := f.tree(); isInCommit {
		if pin, err := files.baseline(); err == nil {
			return pin.Snapshot, pin.Label, nil
		}
	}
	return f.Store.Load(f.Name, "") // whose error names the ref
}

// IsEmpty reports whether a base's folder has no contract.
func (f Folder) IsEmpty() bool {
	files, _ := f.tree()
	_, err := files.labels()
	return errors.Is(err, contract.ErrNotPinned)
}

func (f Folder) tree() (files tree, isInCommit bool) {
	files, isInCommit = f.Store.FS.(tree)
	return files.at(path.Join(files.folder, f.Name)), isInCommit
}

// String names the folder as REF:PATH.
func (f Folder) String() string { return path.Join(filepath.ToSlash(f.Store.Dir), f.Name) }

// Find returns the folder that had a server's contracts, even if it has moved since.
// If there was none, loading from the result gives [contract.ErrNotPinned].
func (b *Base) Find(name string) (Folder, error) {
	inPlace := Folder{Store: b.Store, Name: name}
	if !inPlace.IsEmpty() {
		return inPlace, nil
	}
	folders, err := b.Folders()
	if err != nil {
		return Folder{}, err
	}
	moved := slices.DeleteFunc(folders, func(f Folder) bool { return !f.Moved || f.Name != name })
	switch len(moved) {
	case 0:
		return inPlace, nil
	case 1:
		return moved[0], nil
	}
	const advice = "move one at a time, or compare with: mcpdrift diff"
	return Folder{}, fmt.Errorf("%s may have moved here from %s or from %s; %s", name, moved[0], moved[1], advice)
}

// Folders returns every server's folder in the base's commit, the project's own first.
func (b *Base) Folders() ([]Folder, error) {
	var folders []Folder
	for _, name := range b.Names {
		folders = append(folders, Folder{Store: b.Store, Name: name})
	}
	others, err := b.elsewhere()
	return append(folders, others...), err
}

// findElsewhere searches the whole commit for servers' folders outside the project's contracts.
func (b *Base) findElsewhere() ([]Folder, error) {
	repo := b.files.repo
	files, err := repo.root(b.Commit).search(indexFile)
	if err != nil {
		return nil, err
	}
	var folders []Folder
	for _, file := range files {
		contracts := path.Dir(path.Dir(file))
		name := path.Base(path.Dir(file))
		if contracts == b.files.folder || contract.CheckName(name) != nil {
			continue
		}
		moved := hasMoved(filepath.Join(repo.dir, file), filepath.Join(b.contracts, name, indexFile))
		store := contract.Store{Dir: b.Ref + ":" + contracts, FS: b.files.at(contracts)}
		folders = append(folders, Folder{Store: store, Name: name, Moved: moved, Foreign: !moved})
	}
	return folders, nil
}

// FormerPath returns where the base had a file that it lacks at its present path: the one
// file with one of the names that the working tree no longer has. The result suits [Base.ReadFile].
func (b *Base) FormerPath(names ...string) (string, bool) {
	repo := b.files.repo
	var files []string
	for _, name := range slices.Compact(names) {
		found, err := repo.root(b.Commit).search(name)
		if err != nil {
			return "", false
		}
		files = append(files, found...)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return exists(filepath.Join(repo.dir, file)) })
	if len(files) != 1 {
		return "", false
	}
	fromContracts, err := filepath.Rel(b.files.folder, files[0])
	return filepath.Join(b.contracts, fromContracts), err == nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// hasMoved reports whether a file is gone from where it was, or a link there leads to where it is now.
func hasMoved(was, now string) bool {
	old, err := os.Stat(was)
	if err != nil {
		return true
	}
	current, err := os.Stat(now)
	return err == nil && os.SameFile(old, current)
}
