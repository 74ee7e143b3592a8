// Package check does the work of the commands that compare lists with contracts:
// pin, accept, check, diff, lint and log. Each returns outcomes for package report.
package check

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/refs"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Options are the options of the check command.
type Options struct {
	Base       string // a git ref whose contracts are compared with, in place of the working tree's
	From       string // a saved list that stands for the one server's live list
	Locked     bool   // require the working tree's pin to hold the live list
	Semver     bool   // require a version step that fits the changes
	Unreleased bool   // report the version step since the last release, and require none
	Release    bool   // As is being released; without a Base, each server's last release is looked for
	As         string // the live version's label
	Save       string // a folder for the lists seen
	// AcceptFlags are what the accept command needs in order to see the same project and list.
	AcceptFlags []string
	// ProjectFlags are those of them that say where the project is.
	ProjectFlags []string
}

// A checker holds what one check shares between its servers.
type checker struct {
	Options
	project    *server.Project
	base       *history.Base      // nil without Options.Base
	saved      *contract.Snapshot // nil without Options.From
	moved      bool               // the command line gives an address in place of the config's
	baseConfig func() (*config.File, error)
	releases   func() (history.Releases, error)
}

// Servers compares live lists with their contracts. A server that cannot be
// checked says so in its outcome; the error is for a run that cannot begin.
func Servers(ctx context.Context, p *server.Project, selection server.Selection, o Options) ([]report.Server, error) {
	servers, list, err := choose(ctx, p, selection, o.From)
	if err != nil {
		return nil, err
	}
	c := checker{Options: o, project: p, saved: list, moved: selection.Address != nil}
	if o.Base != "" {
		c.base, err = p.Base(ctx, o.Base)
		if err != nil {
			return nil, err
		}
	}
	c.baseConfig = sync.OnceValues(c.readBaseConfig)
	c.releases = sync.OnceValues(func() (history.Releases, error) {
		return history.ReadReleases(ctx, filepath.Dir(p.ConfigPath))
	})
	repo := newRepository(ctx, p)
	outcomes := c.checkAll(ctx, servers, repo)
	deleted := c.deletedServers(ctx, selection, servers, repo)
	return slices.Concat(outcomes, c.skippedServers(selection, servers), deleted), nil
}

// checkAll checks the servers. The repository is read once for all, and against
// their lists, so those that follow references are judged when every list is in.
func (c checker) checkAll(ctx context.Context, servers []*config.Server, repo *repository) []report.Server {
	outcomes := c.project.Each(servers, func(s *config.Server) report.Server { return c.begin(ctx, s, repo) })
	waiting := slices.DeleteFunc(slices.Clone(servers), func(s *config.Server) bool { return repo.waiting[s.Name] == nil })
	judged := c.project.Each(waiting, func(s *config.Server) report.Server { return repo.waiting[s.Name].resume(ctx) })
	for i, outcome := range judged {
		place := slices.Index(servers, waiting[i])
		outcome.Duration += outcomes[place].Duration
		outcomes[place] = outcome
	}
	auditWaivers(c.project.Config, servers, outcomes, repo.staleLines)
	return outcomes
}

// choose returns the selected servers. If from names a saved list, it returns that too, and its one server.
func choose(
	ctx context.Context, p *server.Project, selection server.Selection, from string,
) ([]*config.Server, *contract.Snapshot, error) {
	switch {
	case from == "":
		servers, err := p.Select(selection)
		return servers, nil, err
	case selection.Address != nil:
		return nil, nil, errors.New("give either --from or an address, not both")
	case len(selection.Names) != 1:
		return nil, nil, errors.New("name the one server whose list it is, as in: mcpdrift " +
			selection.Command + " NAME --from FILE")
	}
	if err := contract.CheckName(selection.Names[0]); err != nil {
		return nil, nil, err
	}
	source, err := p.Read(ctx, from)
	return []*config.Server{p.Entry(selection.Names[0])}, source.Snapshot, err
}

// A comparison is the state of checking one server.
type comparison struct {
	checker
	entry      *config.Server
	pin        baseline
	role       role
	repository *repository

	list     *contract.Snapshot
	stoodIn  *baseline      // the working tree's pin, if it is the list because the server was not contacted
	masker   *secret.Masker // nil for a saved list
	logLeaks []rules.Finding

	index   *refs.Index // nil unless references are followed
	calls   *saved.File // nil if they cannot be read
	uses    []string    // as the config declares or derives them; the policy's may be wider
	policy  rules.Policy
	verdict rules.Verdict
	outcome report.Server
}

// begin reads a server's list and judges it, unless that must wait for the repository to be read.
func (c checker) begin(ctx context.Context, s *config.Server, repo *repository) report.Server {
	c, err := c.againstOwnRelease(ctx, s)
	if err != nil {
		return failed(err)
	}
	pin, err := c.baseline(ctx, s)
	if err != nil {
		return failed(err)
	}
	ctx, cancel := c.project.Deadline(ctx, s)
	defer cancel()
	one := &comparison{checker: c, entry: s, pin: pin, repository: repo, list: c.saved}
	one.chooseRole()
	if failure := one.fetch(ctx); failure != nil {
		one.outcome.Error = failure
		return one.result()
	}
	if one.followsReferences() {
		repo.wait(one)
		return report.Server{}
	}
	return one.finish(ctx)
}

// resume judges a list that waited for the repository. It has the server's timeout to itself.
func (c *comparison) resume(ctx context.Context) report.Server {
	readErr := c.readReferences()
	ctx, cancel := c.project.Deadline(ctx, c.entry)
	defer cancel()
	outcome := c.finish(ctx)
	if readErr != nil && outcome.Error == nil {
		outcome.Error = server.Failure(readErr, c.masker)
	}
	return outcome
}

func (c *comparison) finish(ctx context.Context) report.Server {
	if err := c.conclude(ctx); err != nil {
		c.outcome.Error = server.Failure(err, c.masker)
	}
	return c.result()
}

func (c *comparison) result() report.Server {
	c.outcome.Vendor = c.entry.Vendor
	c.outcome.From = cmp.Or(c.outcome.From, c.pin.label)
	c.outcome.File = c.project.ContractFile(c.entry.Name, c.pin.label)
	if c.stoodIn != nil {
		c.outcome.NotContacted = true
		c.outcome.To = c.stoodIn.label
	}
	return c.outcome
}

// fetch reads the live list, unless a saved one or the working tree's pin stands for it.
func (c *comparison) fetch(ctx context.Context) *report.Error {
	switch {
	case c.saved != nil:
		return nil
	case c.role == settledVendor:
		return c.standPinIn()
	}
	live, failure := c.project.Fetch(ctx, c.entry, c.pin.snapshot)
	if failure != nil {
		return failure
	}
	c.list = live.Snapshot
	c.masker = live.Masker
	c.logLeaks = live.LogLeaks()
	return nil
}

// conclude judges the list unless ctx ends first, and then saves it.
func (c *comparison) conclude(ctx context.Context) error {
	own := *c // a judge that is stopped may run on
	judged, err := server.Compute(ctx, func() (*comparison, error) { return &own, own.judge(ctx) })
	if judged != nil {
		*c = *judged
	}
	if err != nil {
		return err
	}
	return c.saveList()
}

// judge compares the list with its baseline. A step that fails stops no other, so
// the outcome has every finding that could be made.
func (c *comparison) judge(ctx context.Context) error {
	c.policy = c.project.Policy(c.entry, c.masker)
	callsErr := c.settleUses()
	verdict, err := rules.CheckContext(ctx, c.pin.snapshot, c.list, c.policy)
	if err != nil {
		return err
	}
	c.verdict = verdict
	c.outcome.Notes = c.pin.notes
	excusesErr := c.applyExcuses(ctx)

	notes := c.outcome.Notes
	c.outcome = compared(c.pin.snapshot, c.list, c.verdict)
	c.outcome.Notes = notes
	versionErr := c.judgeVersion(ctx)
	stale, staleErr := c.staleness(ctx)

	c.outcome.Findings = c.verdict.Findings
	c.outcome.Add(c.policy, slices.Concat(c.logLeaks, stale)...)
	c.addDependents()
	orphansErr := c.addOrphans(ctx)
	weakeningsErr := c.addWeakenings(ctx)
	c.adviseNextStep()
	return errors.Join(callsErr, excusesErr, versionErr, staleErr, orphansErr, weakeningsErr)
}

// applyExcuses lets the breaks pass that a deprecation announced, or that an acceptance names.
func (c *comparison) applyExcuses(ctx context.Context) error {
	var err error
	c.verdict, err = c.retire(ctx, c.verdict)
	if err != nil {
		return err
	}
	acceptances, err := unspentAcceptances(c.project.Store, c.entry.Name, c.pin)
	if err != nil {
		return err
	}
	c.verdict = c.verdict.Accept(acceptances...)
	return c.acceptRelaxed(ctx, acceptances)
}

// note tells the reader something, once.
func (c *comparison) note(sentence string) {
	if !slices.Contains(c.outcome.Notes, sentence) {
		c.outcome.Notes = append(c.outcome.Notes, sentence)
	}
}

// saveList keeps the list for pin --from if that was asked for, unless pin would refuse it.
func (c *comparison) saveList() error {
	if c.Save == "" || c.stoodIn != nil || len(c.list.Tools) == 0 || len(secretsIn(c.list, c.policy)) > 0 {
		return nil
	}
	if err := os.MkdirAll(c.Save, 0o755); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(c.Save, c.entry.Name+".json"), c.list.Bytes())
}
