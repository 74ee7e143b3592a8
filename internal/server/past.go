package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/memo"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// Past returns the successive contracts of a server, from its stored versions and from git.
func (p *Project) Past(ctx context.Context, name string) (*history.Past, error) {
	git := p.Git(ctx)
	defer git.Close()
	return git.Past(p.Entry(name))
}

// Past is [Project.Past]. It goes on under the names that the server had before.
func (g *Git) Past(s *config.Server) (*history.Past, error) {
	return g.reader.Past(g.project.Store, s.Name, g.formerNames(s)...)
}

// Labels returns those of a server's past, as [history.Reader.Labels] does.
func (g *Git) Labels(s *config.Server) ([]string, error) {
	return g.reader.Labels(g.project.Store, s.Name, g.formerNames(s)...)
}

// Baseline returns a server's pin in the working tree and its label, as [history.Reader.Baseline] does.
func (g *Git) Baseline(name string) (*contract.Snapshot, string, error) {
	return g.reader.Baseline(g.project.Store, name)
}

// Tracked returns the files of the project's repository.
func (g *Git) Tracked() (history.Tracked, error) {
	return g.reader.Tracked(filepath.Dir(g.project.ConfigPath))
}

// Git is the project's history, as the servers of one command share it. Nothing is read
// until it is asked for, and then only once. It is safe for concurrent use.
type Git struct {
	// Releases returns the repository's releases, as [history.Reader.Releases] does.
	Releases func() (history.Releases, error)

	project   *Project
	reader    *history.Reader
	archive   func() (*history.Archive, error)
	configs   func() []*config.File
	revisions memo.Map[string, *Revision] // by ref
}

// Git returns the project's history, which must be closed.
func (p *Project) Git(ctx context.Context) *Git {
	at := history.Location{Home: filepath.Dir(p.ConfigPath), Contracts: Relative(p.Store.Dir)}
	g := &Git{project: p, reader: history.NewReader(ctx)}
	g.Releases = sync.OnceValues(func() (history.Releases, error) { return g.reader.Releases(at.Home) })
	g.archive = sync.OnceValues(func() (*history.Archive, error) { return g.reader.Archive(at) })
	g.configs = sync.OnceValue(g.readConfigs)
	return g
}

// Close ends git's process. No revision can be read afterwards.
func (g *Git) Close() { g.reader.Close() }

// A Revision is the project as of a git ref.
type Revision struct {
	*history.Base
	// Config returns the config as it was then, even if it has moved since.
	Config func() (*config.File, error)

	git *Git
}

// At returns the project as of a ref.
func (g *Git) At(ref string) (*Revision, error) {
	return g.revisions.Get(ref, func() (*Revision, error) {
		archive, err := g.archive()
		if err != nil {
			return nil, err
		}
		base, err := archive.Base(ref)
		if err != nil {
			return nil, err
		}
		readConfig := func() (*config.File, error) { return configAt(base, g.project.ConfigPath) }
		return &Revision{Base: base, Config: sync.OnceValues(readConfig), git: g}, nil
	})
}

// AtRelease returns the project as of a release's tag.
func (g *Git) AtRelease(r history.Release) (*Revision, error) {
	return g.At(history.TagsPrefix + r.String())
}

// OrFirstPin returns the revision or, if that has no config yet, the first commit that has contracts.
func (r *Revision) OrFirstPin() (*Revision, error) {
	if _, err := r.Config(); err == nil || len(r.Names) > 0 {
		return r, nil
	}
	archive, _ := r.git.archive() // it gave the revision
	if commits := archive.CommitsOf(r.git.project.Store.Dir, history.FirstParents); len(commits) > 0 {
		return r.git.At(commits[len(commits)-1])
	}
	return r, nil
}

// ManifestChanges yields the project as of each commit that has changed a server's version_from
// since the last of some releases, newest first.
func (g *Git) ManifestChanges(s *config.Server, reach history.Reach, releases history.Releases) iter.Seq[*Revision] {
	return func(yield func(*Revision) bool) {
		if s.VersionFrom == "" {
			return
		}
		archive, err := g.archive()
		if err != nil { // outside git there are none
			return
		}
		for _, commit := range archive.CommitsOf(s.Path(s.VersionFrom), reach, releases[max(len(releases)-1, 0):]...) {
			if revision, err := g.At(commit); err != nil || !yield(revision) {
				return
			}
		}
	}
}

// AtMergeBase returns the project as of the commit at which HEAD parted from a ref.
func (g *Git) AtMergeBase(ref string) (*Revision, error) {
	archive, err := g.archive()
	if err != nil {
		return nil, err
	}
	commit, err := archive.MergeBase(ref)
	if err != nil {
		return nil, err
	}
	return g.At(commit)
}

func configAt(base *history.Base, path string) (*config.File, error) {
	nameInBase := func(path string) string { return base.Ref + ":" + Relative(path) }
	file, err := config.LoadRevision(base, path, nameInBase(path))
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	former, found := base.FormerPath(filepath.Base(path), config.DefaultName)
	if !found {
		return nil, errors.New(nameInBase(path) + " does not exist")
	}
	return config.LoadRevision(base, former, nameInBase(former))
}

// TagOf returns the tag that released a version of a server, if this clone has one.
func (g *Git) TagOf(s *config.Server, label string) (history.Release, bool) {
	version, isVersion := release.Parse(label)
	if !isVersion || s.Vendor && s.TagPrefix == "" {
		return history.Release{}, false
	}
	all, _ := g.Releases() // outside git there are none
	own := all.Of(g.Tags(s), version)
	i := slices.IndexFunc(own, func(r history.Release) bool { return r.Order(version) == 0 })
	if i < 0 {
		return history.Release{}, false
	}
	return own[i], true
}

// ReadPin returns a server's contract at a version: a label, git:REF, or "" for the baseline.
//
// For a version that has a tag, that is what the release served: the baseline at the tag, whatever its label.
// Only a contract that was recorded afterwards, for that very version, says it better.
func (p *Project) ReadPin(ctx context.Context, name, version string) (Source, error) {
	git := p.Git(ctx)
	defer git.Close()
	entry := p.Entry(name)
	if ref, inGit := strings.CutPrefix(version, history.RefPrefix); inGit {
		snapshot, err := git.load(entry, ref, "")
		return Source{Snapshot: snapshot, Name: name, Label: version}, err
	}
	snapshot, label, err := p.Store.Load(name, version)
	stored := Source{Snapshot: snapshot, Name: name, Label: label, File: p.ContractFile(name, label)}
	tag, isTagged := git.TagOf(entry, version)
	if !isTagged {
		return stored, err
	}
	released, tagErr := git.load(entry, history.TagsPrefix+tag.String(), "")
	isStoredAlike := tagErr == nil && err == nil && bytes.Equal(released.Bytes(), snapshot.Bytes())
	if tagErr != nil || isStoredAlike || err == nil && git.wasRecordedAfter(entry, tag, label) {
		return stored, err
	}
	return Source{Snapshot: released, Name: name, Label: contract.Label(version)}, nil
}

// wasRecordedAfter reports whether a stored contract is missing from a tag and was never a baseline, as after --keep-baseline.
func (g *Git) wasRecordedAfter(s *config.Server, tag history.Release, label string) bool {
	if _, err := g.load(s, history.TagsPrefix+tag.String(), label); err == nil {
		return false
	}
	past, err := g.Past(s)
	isIt := func(pin history.Pin) bool { return pin.Label == label && pin.Stored && pin.Backfilled }
	return err == nil && slices.ContainsFunc(past.Pins, isIt)
}

// load returns a server's contract under a label, as of a ref.
func (g *Git) load(s *config.Server, ref, label string) (*contract.Snapshot, error) {
	name := s.Name
	if ref == "" {
		return nil, fmt.Errorf("%s@git: needs a git ref, as in %[1]s@git:main", name)
	}
	base, err := g.At(ref)
	if err != nil {
		return nil, err
	}
	folder, err := base.FolderOf(s)
	if err != nil {
		return nil, err
	}
	snapshot, _, err := folder.Store.Load(folder.Name, label)
	if errors.Is(err, contract.ErrNotPinned) {
		err = fmt.Errorf("%w for %s at %s; to see when it had one, run: mcpdrift log %[2]s", contract.ErrNotPinned, name, ref)
	}
	return snapshot, err
}
