package check

import (
	"context"
	"errors"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// absentServers returns an outcome for each server that has no list to compare: the config skips it, or has dropped it.
func (r run) absentServers(ctx context.Context, repo *repository) []report.Server {
	var outcomes []report.Server
	if r.listsSkipped {
		for _, s := range r.project.Config.Skipped() {
			outcomes = append(outcomes, r.skipped(s))
		}
	}
	for _, d := range r.drops() {
		outcomes = append(outcomes, r.dropped(ctx, d, repo))
	}
	return outcomes
}

func (r run) skipped(s *config.Server) report.Server {
	found := []rules.Finding{rules.ServerSkipped.Finding("", "", "not checked: "+secret.Mask(s.Skip))}
	var evidence rules.Evidence
	if len(r.formerBases) > 0 {
		file, _ := r.formerBases[0].Config() // the servers that are checked tell of its error
		if entry := file.Server(s.Name); entry != nil && entry.Skip == "" {
			found = append(found, rules.PolicyWeakened.Finding("", "", "now skipped, so no change to it is seen", s.Name))
			evidence.BaseSeverities = file.Policy(entry).Severities
		}
	}
	outcome := outcomeOf(rules.Decide(found, r.project.Config.Policy(s), evidence))
	outcome.Name = s.Name
	outcome.NotContacted = true
	return outcome
}

// A drop is a server that a base's config has and ours lacks.
type drop struct {
	entry *config.Server
	file  *config.File // the base's
	// pin is its contract there. The snapshot is nil if it had none.
	pin baseline
	// version is that of the release which the base stands for, if that is known.
	version *release.Version
}

func dropAt(base *server.Revision, file *config.File, s *config.Server) drop {
	d := drop{entry: s, file: file}
	if folder, err := base.Find(s.Name); err == nil {
		d.pin, _ = loadFrom(base, folder) // what was never pinned was never promised
	}
	return d
}

// isBreak reports whether the server had users of ours.
func (d drop) isBreak() bool { return !d.entry.Vendor && d.pin.snapshot != nil }

// drops returns the servers that are gone since the base. For a release it adds those
// of our own that are gone since an earlier one, unless a release that passed has announced that.
func (r run) drops() []drop {
	var drops []drop
	var later []*config.File // of the bases after this one, newest first
	isAccountedFor := func(s *config.Server) bool {
		isIt := func(d drop) bool { return d.entry.Name == s.Name }
		return r.project.Config.Server(s.Name) != nil || slices.ContainsFunc(drops, isIt)
	}
	for _, base := range r.formerBases {
		file, err := base.Config()
		if err != nil { // the servers that are checked tell of it
			break
		}
		for _, s := range file.Servers {
			if isAccountedFor(s) || len(later) > 0 && goesOnIn(later[len(later)-1], s) || r.isRenamed(base.Revision, file, s) {
				continue
			}
			d := dropAt(base.Revision, file, s)
			d.version = base.version
			passedUnder := func(then *config.File) bool {
				c, err := r.compareDrop(d, then.Policy(nil))
				return err == nil && !c.isRefused()
			}
			if len(later) == 0 || d.isBreak() && !slices.ContainsFunc(later, passedUnder) {
				drops = append(drops, d)
			}
		}
		later = append(later, file)
	}
	return drops
}

// goesOnIn reports whether a later config has a server, by its name or its launch.
func goesOnIn(later *config.File, s *config.Server) bool {
	return later.Server(s.Name) != nil || hasAddress(s) && slices.ContainsFunc(later.Servers, s.SameLaunch)
}

// isRenamed reports whether a server that is new since a base is compared with the contract of a former one.
func (r run) isRenamed(base *server.Revision, file *config.File, former *config.Server) bool {
	isIt := func(s *config.Server) bool {
		if file.Server(s.Name) != nil {
			return false
		}
		pin, err := findBaseline(r.project, base, s)
		return err == nil && pin.at != nil && pin.folder.Name == former.Name
	}
	isPlanned := func(pl *plan) bool { return isIt(pl.entry) }
	return r.project.Config != nil && slices.ContainsFunc(r.project.Config.Servers, isIt) || slices.ContainsFunc(r.plans, isPlanned)
}

// comparison returns the loss of one of our own servers, with the acceptances that a store has for it.
func (d drop) comparison(store contract.Store, policy rules.Policy) (c comparison, err error) {
	message := "removed from the config, with its " + text.Count(len(d.pin.snapshot.Tools), "tool")
	c = comparison{from: d.pin, policy: policy}
	c.step.Found = []rules.Finding{rules.ServerRemoved.Finding("", "", message, d.entry.Name)}
	c.evidence.Acceptances, err = d.pin.unspentIn(history.Folder{Store: store, Name: d.entry.Name})
	return c, err
}

// compareDrop is drop.comparison, as the release that the run is about, if that is one of the server's.
func (r run) compareDrop(d drop, policy rules.Policy) (comparison, error) {
	c, err := d.comparison(r.project.Store, policy)
	from, isKnown := d.pin.at.Release()
	if d.version != nil {
		from, isKnown = *d.version, true
	} else if !isKnown {
		from, isKnown = release.Parse(d.pin.label)
	}
	if r.release == nil || !isKnown || r.release.Prefix != "" && d.file.Tags(d.entry).Claim(*r.release) == release.Foreign {
		return c, err
	}
	step := rules.Release{From: from, To: *r.release}
	c.evidence.Release = &step
	c.tooLow = step.Owed(c.decide())
	return c, err
}

// owedForDrops returns a finding for each server that shared its version with s, and whose loss the release does not announce.
func (r *run) owedForDrops(s *config.Server) []rules.Finding {
	if r == nil {
		return nil
	}
	var owed []rules.Finding
	for _, d := range r.drops() {
		if !d.isBreak() || !s.SharesVersionWith(d.entry) {
			continue
		}
		c, _ := r.compareDrop(d, r.project.Policy(nil, nil)) // an acceptance that cannot be read does not alter the step
		for _, f := range c.tooLow {
			f.Detail = "The server " + d.entry.Name + " is gone. " + f.Detail
			owed = append(owed, f)
		}
	}
	return owed
}

func (r run) dropped(ctx context.Context, d drop, repo *repository) report.Server {
	s := d.entry
	c := comparison{policy: r.project.Policy(nil, nil)}
	var err, orphansErr error
	if d.isBreak() {
		c, err = r.compareDrop(d, c.policy)
	} else {
		unwatched := rules.PolicyWeakened.Finding("", "", "no longer in the config, so it was not checked", s.Name)
		if d.pin.snapshot != nil {
			unwatched.Detail = "It hides any change to its " + text.Count(len(d.pin.snapshot.Tools), "pinned tool") + "."
		}
		c.step.Found = []rules.Finding{unwatched}
		c.evidence.BaseSeverities = d.file.Policy(s).Severities
	}
	var orphans []rules.Finding
	if followsReferences(d.file, s) {
		orphans, orphansErr = repo.orphans(ctx, s, d.newNameIn(r.project.Config))
	}
	verdict := c.decide(orphans...)
	outcome := outcomeOf(verdict)
	outcome.Name = s.Name
	outcome.From = d.pin.label
	if slices.ContainsFunc(verdict.Findings, rules.Finding.Acceptable) {
		outcome.Notes = []string{acceptAdvice(slices.Concat([]string{s.Name}, r.repeat.Project, baseFlag(d.pin.at)))}
	}
	if err := errors.Join(err, orphansErr); err != nil {
		outcome.Error = report.Failure(err, nil)
	}
	return outcome
}

// newNameIn returns the name of an imported server that is new in a config and is reached as the dropped one was, or "".
func (d drop) newNameIn(current *config.File) string {
	if current == nil {
		return ""
	}
	for _, s := range current.Servers {
		if d.file.Server(s.Name) == nil && s.IsImported() && s.SameLaunch(d.entry) {
			return s.Name
		}
	}
	return ""
}
