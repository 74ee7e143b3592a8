// Package check does the work of the commands that compare lists with contracts:
// pin, accept, check, diff, lint and log. Each returns outcomes for package report.
//
// A check has five stages, and each returns a new value: plan, read, find, decide and report.
// Only the plan sees the options.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// Options are the options of the check command.
type Options struct {
	Base       BaseRef
	From       string // a saved list that stands for the one server's live list
	Locked     bool   // require the working tree's pin to hold the live list
	Semver     bool   // require a version step that fits the changes
	Unreleased bool   // report the version step since the last release; no version excuses a break
	Release    bool   // As is being released, and each server is compared with its releases before that
	As         string // the live version's label
	Save       string // a folder for the lists seen
	Repeat     Flags
}

// A BaseRef names the contracts to compare with. The zero value stands for the working tree's.
type BaseRef struct {
	Ref       string
	MergeBase bool // take the commit at which HEAD parted from Ref
}

// open returns the project as of the ref, or nil for the working tree.
func (b BaseRef) open(git *server.Git) (*server.Revision, error) {
	switch {
	case b.Ref == "":
		return nil, nil
	case b.MergeBase:
		return git.AtMergeBase(b.Ref)
	}
	return git.At(b.Ref)
}

// Flags are what the commands that a report advises must repeat of this one's flags.
type Flags struct {
	Project []string // to see the same project
	List    []string // to see the same project and list
}

// Servers compares live lists with their contracts. A server that cannot be
// checked says so in its outcome; the error is for a run that cannot begin.
func Servers(ctx context.Context, p *server.Project, selection server.Selection, o Options) ([]report.Server, error) {
	git := p.Git(ctx)
	defer git.Close()
	run, err := planRun(ctx, p, git, selection, o)
	if err != nil {
		return nil, err
	}

	readings := each(p, run.plans, func(pl *plan) *reading { return read(ctx, pl) })
	repo := newRepository(ctx, p, git, readings)

	gathered := each(p, readings, func(r *reading) *gathering { return find(ctx, r, repo) })
	absent := run.absentServers(ctx, repo)
	staleWaivers := auditWaivers(p.Config, gathered, absent, repo)

	var outcomes []report.Server
	for _, g := range gathered {
		verdict := g.decide(staleWaivers[g.entry.Name])
		outcomes = append(outcomes, g.report(verdict))
	}
	return append(outcomes, absent...), nil
}

// each does a job for each server, a few at a time, and returns the results in order.
func each[In, Out any](p *server.Project, servers []In, job func(In) Out) []Out {
	return parallel.MapN(cmp.Or(p.Jobs, server.DefaultJobs), servers, job)
}

// eachOutcome is each for a job that gives a server's whole outcome, which it names and times.
func eachOutcome(p *server.Project, servers []*config.Server, job func(*config.Server) report.Server) []report.Server {
	return each(p, servers, func(s *config.Server) report.Server {
		start := time.Now()
		outcome := job(s)
		outcome.Name = s.Name
		outcome.Duration = time.Since(start)
		return outcome
	})
}

// choose returns the selected servers. If from names a saved list, it returns that too, and its one server.
func choose(
	ctx context.Context, p *server.Project, selection server.Selection, from string,
) ([]*config.Server, server.Source, error) {
	switch {
	case from == "":
		servers, err := p.Select(selection)
		return servers, server.Source{}, err
	case selection.Address != nil:
		return nil, server.Source{}, errors.New("give either --from or an address, not both")
	case len(selection.Names) != 1:
		return nil, server.Source{}, errors.New("name the one server whose list it is, as in: mcpdrift " +
			selection.Command + " NAME --from FILE")
	}
	if err := contract.CheckName(selection.Names[0]); err != nil {
		return nil, server.Source{}, err
	}
	entry := p.Entry(selection.Names[0])
	source, err := p.Read(ctx, from)
	if err == nil && source.Snapshot.Modes == nil && len(entry.Modes) > 0 {
		err = fmt.Errorf("%s %w: %s has them. Save them all with: mcpdrift check --save DIR", from, errLacksModes, entry.Name)
	}
	return []*config.Server{entry}, source, err
}

var errLacksModes = errors.New("holds one list, without modes")
