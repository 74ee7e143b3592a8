package check

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Diff compares two lists offline. See [server.Project.Read] for what a ref may be.
func Diff(ctx context.Context, p *server.Project, oldRef, newRef string) (report.Server, error) {
	ctx, cancel := p.OfflineDeadline(ctx)
	defer cancel()
	old, new, err := readBoth(ctx, p, oldRef, newRef)
	if err != nil {
		return report.Server{}, err
	}
	name := cmp.Or(new.Name, old.Name)
	c, err := compareSources(ctx, p, old, new, name)
	if err != nil {
		return report.Server{}, err
	}
	outcome := compared(old.Snapshot, new.Snapshot, c.decide())
	outcome.Notes = c.notes
	outcome.Name = cmp.Or(name, nameOfSaved(new))
	outcome.From = cmp.Or(old.Label, oldRef)
	outcome.To = cmp.Or(new.Label, newRef)
	outcome.File = cmp.Or(new.File, old.File)
	return outcome, nil
}

// compareSources compares two lists as the named server's, or under the top-level policy if there is no name.
func compareSources(ctx context.Context, p *server.Project, old, new server.Source, name string) (comparison, error) {
	policy := offlinePolicy(p, name)
	if name == "" {
		step, err := rules.Find(ctx, old.Snapshot, new.Snapshot, policy)
		return comparison{step: step, policy: policy}, err
	}
	git := p.Git(ctx)
	defer git.Close()
	t := newTimeline(p, git, p.Entry(name))
	if tag, isReleased := git.TagOf(t.entry, new.Label); isReleased {
		policy = t.policyOn(tag.Date, history.TagsPrefix+tag.String())
	}
	from := baseline{snapshot: old.Snapshot}
	if old.Name == new.Name && old.Label != new.Label {
		var err error
		if from, err = t.asFirstDeclared(old); err != nil {
			return comparison{}, err
		}
	}
	c, err := t.compare(ctx, from, t.subject(new.Snapshot, policy))
	c.notes = append(c.notes, from.notes...)
	return c, err
}

// readBoth reads the two sides at once. Its error tells of both, unless they fail alike.
func readBoth(ctx context.Context, p *server.Project, oldRef, newRef string) (old, new server.Source, err error) {
	if oldRef == "-" && newRef == "-" {
		return old, new, errors.New("only one side can be standard input")
	}
	var oldErr, newErr error
	var reading sync.WaitGroup
	reading.Go(func() { old, oldErr = p.Read(ctx, oldRef) })
	new, newErr = p.Read(ctx, newRef)
	reading.Wait()
	if oldErr != nil && newErr != nil && oldErr.Error() == newErr.Error() {
		return old, new, oldErr
	}
	return old, new, errors.Join(oldErr, newErr)
}

// offlinePolicy returns the policy of the named server, or the top-level one for a list that is no pin.
func offlinePolicy(p *server.Project, name string) rules.Policy {
	if name == "" {
		return p.Policy(nil, nil)
	}
	return p.Policy(p.Entry(name), nil)
}

// nameOfSaved names a list that is no pin: after its package, as its server names itself, or else after its file.
func nameOfSaved(source server.Source) string {
	if source.Package.Name != "" {
		return contract.Label(source.Package.ShortName())
	}
	file := path.Base(cmp.Or(source.File, "list"))
	return contract.Label(cmp.Or(secret.Mask(ownName(source.Snapshot)), strings.TrimSuffix(file, ".json")))
}
