package check

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/refs"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A reading is a server's list, as its plan says to get it.
type reading struct {
	*plan
	list     *contract.Snapshot // nil if it could not be read
	masker   *secret.Masker     // nil unless the server was contacted
	logLeaks []rules.Finding
	// pin is the working tree's. Its snapshot is nil if there is none, or pinErr says why.
	pin    baseline
	pinErr error
	// asPinned is the list as it is when asked for as that pin was.
	asPinned *contract.Snapshot

	failure error
	took    time.Duration
}

func read(ctx context.Context, pl *plan) *reading {
	r := &reading{plan: pl, list: pl.given, failure: pl.err}
	if pl.err != nil {
		return r
	}
	start := time.Now()
	defer func() { r.took = time.Since(start) }()
	switch {
	case pl.standIn != nil:
		r.pin = *pl.standIn
	case pl.baseline.at == nil && pl.baseline.release == nil:
		r.pin = pl.baseline
	default:
		r.pin, r.pinErr = pl.timeline.workingPin()
	}
	r.asPinned = r.list
	if r.list == nil {
		r.failure = r.fetch(ctx)
	}
	return r
}

// fetch asks the server as the baseline did. If the working tree's pin was asked for otherwise, a lock takes a second fetch.
func (r *reading) fetch(ctx context.Context) error {
	first := r.baseline.snapshot
	live, err := r.project.Fetch(ctx, r.entry, first)
	if err != nil {
		return err
	}
	r.list = live.Snapshot
	r.asPinned = live.Snapshot
	r.masker = live.Masker
	r.logLeaks = live.LogLeaks()

	pinned := r.pin.snapshot
	if !r.locked || pinned == nil || areAskedAlike(pinned, first) {
		return nil
	}
	live, err = r.project.Fetch(ctx, r.entry, pinned)
	if err != nil {
		r.pinErr = errors.New("--locked: a second fetch, in the working tree's protocol, failed: " + report.Failure(err, nil).Message)
		return nil
	}
	r.asPinned = live.Snapshot
	return nil
}

func areAskedAlike(a, b *contract.Snapshot) bool {
	return a.Protocol == b.Protocol && jsonv.Equal(a.ClientCapabilities, b.ClientCapabilities)
}

// A repository is the user's own files, as the servers of one check share them.
type repository struct {
	// index reads the files, once for all servers and against their lists.
	index func() (*refs.Index, error)

	leftOut   unread
	leftOutAt sync.Once
}

// unread is the files that a change has taken out of references.
type unread struct {
	files []string
	index *refs.Index
	err   error
}

func newRepository(ctx context.Context, p *server.Project, git *server.Git, readings []*reading) *repository {
	steps := map[string]refs.Step{}
	for _, r := range readings {
		if r.failure == nil && r.followsReferences() {
			steps[r.entry.Name] = r.referenceStep()
		}
	}
	scan := func() (*refs.Index, error) { return refs.Scan(ctx, p, git, steps) }
	return &repository{index: sync.OnceValues(func() (*refs.Index, error) { return cancellable.Do(ctx, scan) })}
}

// referenceStep returns the lists between which the server's references are judged.
func (r *reading) referenceStep() refs.Step {
	var step refs.Step
	if r.standIn == nil && r.list.Tools != nil {
		step.To = r.list
	}
	if r.baseline.at != nil {
		step.From = r.baseline.snapshot
		step.FormerName = r.baseline.folder.Name
	}
	return step
}

// indexFor returns the index if the server follows references. A vendor's live check can do without one, as outside
// git, since it fails on every break anyway: a note then says so. Wherever lines decide what passes, that is an error.
func (repo *repository) indexFor(pl *plan) (index *refs.Index, note string, err error) {
	if !pl.followsReferences() {
		return nil, "", nil
	}
	isAskedFor := pl.entry.UsesReferences || len(pl.project.Config.References) > 0
	index, err = repo.index()
	if err == nil || errors.Is(err, refs.ErrNoFiles) && !isAskedFor {
		err = index.Err(pl.entry.Name)
	}
	switch {
	case err == nil:
		return index, "", nil
	case !isAskedFor && !pl.hasBase && !errors.As(err, new(cancellable.StoppedError)):
		return nil, "The repository's files were not read: " + secret.Mask(err.Error()), nil
	}
	return nil, "", err
}

// staleLines returns what refs would find for a server, or nil if that cannot be told.
func (repo *repository) staleLines(name string) []rules.Finding {
	index, err := repo.index()
	if err != nil {
		return nil
	}
	return index.Stale(name)
}

// unreadOf returns the files that the base's globs select and index has not read.
func (repo *repository) unreadOf(ctx context.Context, index *refs.Index, globs []config.Glob) unread {
	repo.leftOutAt.Do(func() { repo.leftOut.files, repo.leftOut.index, repo.leftOut.err = index.LeftOut(ctx, globs) })
	return repo.leftOut
}
