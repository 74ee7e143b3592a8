package history

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
)

// A Past is the successive contracts of one server.
type Past struct {
	// Pins are oldest first. They include every stored version, and the last is the working tree's baseline.
	Pins []Pin
	// Gaps are sentences on what could not be read, such as the commits that a shallow clone lacks.
	Gaps []string

	trail   trail
	hasTags bool
	seen    map[string]bool          // the files that the folder has had
	placed  map[labelledContent]bool // the earlier versions that are among the pins
}

type labelledContent struct {
	label string
	*content
}

// A Pin is one contract that a server has had.
type Pin struct {
	Label string // several pins may share one
	// Snapshot shares values with those of other pins, and must not be changed.
	Snapshot *contract.Snapshot
	// Stored reports that this is what the working tree holds under Label.
	Stored bool
	// Backfilled reports that no commit had it as the baseline, as when an older release is recorded afterwards.
	Backfilled bool
	// Commit brought the pin to this branch, at Date. Both are zero if it is not committed.
	Commit string
	Date   time.Time
	// Tags are those at which it was the baseline, oldest first, once [Past.AddTags] has read them.
	Tags []Tag
	// Added names the files that came into the server's folder with it, with slashes.
	Added []string

	content *content
}

// A Tag is a git tag.
type Tag struct {
	Name string
	Date time.Time // when it was made; for a lightweight tag, when its commit was
}

// Ref returns what names the pin after "NAME@": its label, or "git:COMMIT" once a later pin has replaced its file.
func (p Pin) Ref() string {
	if p.Stored {
		return p.Label
	}
	return RefPrefix + p.Commit[:abbreviated]
}

// RefPrefix marks a version as a git ref, as in NAME@git:REF.
const RefPrefix = "git:"

// abbreviated is how many digits of a commit's id are shown.
const abbreviated = 10

// is reports whether two pins are the same contract. One that records no protocol eras agrees with any.
func (p Pin) is(other Pin) bool {
	if p.Label != other.Label || p.content != other.content && p.content.digest() != other.content.digest() {
		return false
	}
	ours := p.Snapshot.Eras
	theirs := other.Snapshot.Eras
	return ours == nil || theirs == nil || slices.Equal(ours, theirs)
}

// Past returns a server's past, from its stored versions and the commits that lead to HEAD by
// first parents. They go on under its former names, latest first. Outside git it has the stored versions alone.
// The errors are those of [contract.Store.Load].
func (r *Reader) Past(store contract.Store, name string, formerNames ...string) (*Past, error) {
	now, err := r.readWorkingTree(store, name)
	if err != nil {
		return nil, err
	}
	past := &Past{seen: map[string]bool{}, placed: map[labelledContent]bool{}}
	past.trail, err = r.trail(store, name, formerNames)
	if err != nil {
		return nil, err
	}
	past.addCommits()
	past.add(now)
	for _, version := range now.versions {
		past.Pins[past.last(version.is)].Stored = true
	}
	return past, r.ctx.Err()
}

// A state is a server's folder at one time.
type state struct {
	versions []Pin // in the order of the index
	files    []string
}

func (r *Reader) readWorkingTree(store contract.Store, name string) (state, error) {
	labels, err := store.Versions(name)
	if err != nil {
		return state{}, err
	}
	var now state
	for _, label := range labels {
		content, err := r.stored(store, name, label)
		if err != nil {
			return state{}, err
		}
		now.versions = append(now.versions, newPin(label, content))
	}
	now.files, err = listFiles(os.DirFS(filepath.Join(store.Dir, name)))
	return now, err
}

func newPin(label string, c *content) Pin { return Pin{Label: label, Snapshot: c.snapshot, content: c} }

func listFiles(folder fs.FS) ([]string, error) {
	var files []string
	err := fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file)
		}
		return err
	})
	return files, err
}

// add extends the past by the next state of the folder.
func (p *Past) add(s state) {
	baseline := s.versions[len(s.versions)-1]
	if last := len(p.Pins) - 1; last >= 0 && p.Pins[last].is(baseline) {
		p.Pins[last].Snapshot = baseline.Snapshot // which may have gained its eras
	} else {
		p.Pins = append(p.Pins, baseline)
	}
	for i := len(s.versions) - 2; i >= 0; i-- {
		p.addEarlier(s.versions[i], s.versions[i+1])
	}
	p.addFiles(s.files)
}

// addEarlier places a version that is not the baseline, unless the past has it. It was pinned in
// the same commit as its successor, or recorded afterwards.
func (p *Past) addEarlier(version, successor Pin) {
	key := labelledContent{version.Label, version.content}
	isPlaced := p.placed[key] || p.last(version.is) >= 0 // every later commit lists it again
	p.placed[key] = true
	if isPlaced {
		return
	}
	version.Backfilled = true
	at := p.last(labelled(version.Label)) + 1
	if at == 0 {
		at = slices.IndexFunc(p.Pins, labelled(successor.Label))
	}
	p.Pins = slices.Insert(p.Pins, min(at, len(p.Pins)-1), version)
}

// addFiles gives the baseline the files that no state has had yet.
func (p *Past) addFiles(files []string) {
	baseline := &p.Pins[len(p.Pins)-1]
	for _, file := range files {
		if !p.seen[file] {
			p.seen[file] = true
			baseline.Added = append(baseline.Added, file)
		}
	}
}

func labelled(label string) func(Pin) bool {
	return func(p Pin) bool { return p.Label == label }
}

// last returns the index of the last pin that matches, or -1.
func (p *Past) last(matches func(Pin) bool) int {
	for i := range slices.Backward(p.Pins) {
		if matches(p.Pins[i]) {
			return i
		}
	}
	return -1
}
