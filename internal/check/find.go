package check

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A gathering is all that was found of one server, and the evidence that bears on it. Nothing in it is decided.
type gathering struct {
	*reading
	versioned
	dependents dependents
	// others are the findings beside those of the comparison that is shown.
	others []rules.Finding

	remarks []string // for the report's notes
	err     error
	spent   time.Duration
}

// find compares a list with its baseline. A part that fails stops no other,
// so the gathering has every finding that could be made.
func find(ctx context.Context, r *reading, repo *repository) *gathering {
	g := &gathering{reading: r, err: r.failure}
	if r.failure != nil {
		return g
	}
	index, note, indexErr := repo.indexFor(r.plan)
	start := time.Now()
	defer func() { g.spent = time.Since(start) }()
	ctx, cancel := r.project.Deadline(ctx, r.entry)
	defer cancel()

	var callsErr, versionErr error
	g.dependents, callsErr = readDependents(r, index)
	c, compareErr := r.timeline.compare(ctx, r.baseline, r.timeline.subject(r.list, g.dependents.policy))
	if errors.As(compareErr, new(cancellable.StoppedError)) {
		g.err = compareErr
		return g
	}
	g.versioned, versionErr = r.judgeVersion(ctx, c)
	g.shown = g.dependents.withUse(g.shown)

	stale, staleErr := r.staleness(c.policy)
	orphans, orphansErr := g.orphans(ctx, repo)
	weakened, weakenedErr := g.weakenings(ctx, repo)
	g.shown.evidence.BaseSeverities = weakened.severities
	g.others = slices.Concat(r.logLeaks, stale, g.dependents.brokenBy(g.shown), orphans, weakened.findings)
	g.others = append(g.others, r.nextRelease.owedForDrops(r.entry)...)
	g.remarks = slices.Concat(r.notes, g.shown.from.notes, []string{note}, g.shown.notes, g.versionNotes, weakened.notes)
	g.err = errors.Join(indexErr, callsErr, compareErr, versionErr, staleErr, orphansErr, weakenedErr)
	if g.err == nil {
		g.err = r.save(c)
	}
	return g
}

// found returns every finding, also those of the comparisons that are not shown.
func (g *gathering) found() []rules.Finding {
	all := slices.Concat(g.shown.step.Found, g.shown.tooLow, g.others)
	for _, c := range g.rest {
		all = slices.Concat(all, c.step.Found, c.tooLow)
	}
	return all
}

// decide returns the server's verdict.
func (g *gathering) decide(staleWaivers []rules.Finding) rules.Verdict {
	return g.shown.decide(slices.Concat(g.others, staleWaivers)...)
}

// staleness returns, under a lock, what shows that the working tree's pin is not that of the list.
func (r *reading) staleness(policy rules.Policy) ([]rules.Finding, error) {
	switch {
	case !r.locked:
		return nil, nil
	case errors.Is(r.pinErr, contract.ErrNotPinned):
		return []rules.Finding{rules.PinStale.Finding("", "", "the working tree has no pin of this server")}, nil
	case r.pinErr != nil:
		return nil, r.pinErr
	}
	if stale := rules.Stale(r.pin.snapshot, r.asPinned, policy); stale != nil {
		return stale, nil
	}
	page, err := readPage(r.project.Store, r.entry.Name, r.pin)
	if err != nil || !page.exists || page.current {
		return nil, err
	}
	return []rules.Finding{rules.PinStale.Finding("", "", server.Relative(page.path)+" does not show the pin", "page")}, nil
}

// save keeps the list for pin --from if that was asked for, unless pin would refuse it.
func (r *reading) save(c comparison) error {
	if r.saveTo == "" || r.standIn != nil || len(r.list.Tools) == 0 || len(secretsAmong(c.step.Found, c.policy)) > 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(r.saveTo), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(r.saveTo, r.list.Bytes())
}
