package check

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A subject is a list that is to be judged.
type subject struct {
	list   *contract.Snapshot
	policy rules.Policy
	folder history.Folder // where its acceptances are
}

// subject returns a list as the working tree's.
func (t *timeline) subject(list *contract.Snapshot, policy rules.Policy) subject {
	return subject{list: list, policy: policy, folder: history.Folder{Store: t.project.Store, Name: t.entry.Name}}
}

// A comparison is the step from a baseline to a list, with all that bears on its verdict.
type comparison struct {
	from     baseline
	step     rules.Step
	policy   rules.Policy
	evidence rules.Evidence
	tooLow   []rules.Finding // if a release's version does not fit the step
	// isSettled reports that a waiver names tooLow by its id, and so says that a later release has published these changes.
	isSettled bool
	notes     []string
}

// compare finds what a list changes of a baseline, and gathers the excuses that the repository holds.
// Every command compares through it, so that they agree. After an error the step may still be there.
func (t *timeline) compare(ctx context.Context, from baseline, to subject) (c comparison, err error) {
	c = comparison{from: from, policy: to.policy}
	c.step, err = t.find(ctx, from.snapshot, to.list, to.policy)
	if err != nil {
		return c, err
	}
	c.evidence.Acceptances, err = from.unspentIn(to.folder)
	if err != nil || to.policy.Deprecation == (rules.Notice{}) || !c.step.Removes() {
		return c, err
	}
	c.evidence.Past = &rules.Past{Baseline: c.step.Sides().Old}
	c.evidence.Past.Periods, c.notes, err = t.deprecations(to.policy)
	return c, err
}

// A foundStep is a step, and the policy that it was found under.
type foundStep struct {
	rules.Step
	policy rules.Policy
}

// find is [rules.Find]. It finds a step once, though many releases may have taken it by leaving a contract as it was.
func (t *timeline) find(ctx context.Context, old, new *contract.Snapshot, policy rules.Policy) (rules.Step, error) {
	policy.Memory = &t.memory
	policy.Now = time.Time{} // which bears only on what is decided
	sides := [2]*contract.Snapshot{old, new}
	found, isKnown := t.steps[sides]
	if !isKnown || !reflect.DeepEqual(found.policy, policy) {
		step, err := rules.Find(ctx, old, new, policy)
		if err != nil {
			return step, err
		}
		found = foundStep{Step: step, policy: policy}
		t.steps[sides] = found
	}
	found.Found = slices.Clone(found.Found) // the caller may add to them
	return found.Step, nil
}

// compareWithReleases compares a list, as the release of a version, with each of some releases' contracts, newest first.
func (t *timeline) compareWithReleases(
	ctx context.Context, bases []baseline, to subject, version release.Version,
) ([]comparison, error) {
	var all []comparison
	for _, base := range bases {
		c, err := t.compare(ctx, base, to)
		if err != nil {
			return nil, err
		}
		all = append(all, c.asRelease(base.release.Version, version, bases[0].release))
	}
	return all, nil
}

// asRelease returns the comparison as the step from one version to another. The latest release may be nil.
func (c comparison) asRelease(from, to release.Version, latest *pastRelease) comparison {
	step := rules.Release{From: from, To: to}
	c.evidence.Release = &step
	if latest == nil || latest.Order(from) == 0 {
		c.tooLow = step.TooLow(c.decide())
	} else {
		c.tooLow = step.Owed(c.decide())
		byID := c.policy
		byID.Waivers = slices.DeleteFunc(slices.Clone(byID.Waivers), func(w rules.Waiver) bool { return w.ID == "" })
		c.isSettled = slices.ContainsFunc(c.tooLow, byID.Waives)
	}
	return c
}

// decide returns the comparison's verdict, together with that of any findings made beside it.
func (c comparison) decide(others ...rules.Finding) rules.Verdict {
	return c.step.Decide(c.policy, c.evidence, slices.Concat(c.tooLow, others)...)
}

func (c comparison) isRefused() bool { return !c.isSettled && len(c.decide().Breaking()) > 0 }

// unsettled returns the comparisons that still bind a release, and the waived findings of the others.
// One with the latest release is never settled.
func unsettled(all []comparison) (binding []comparison, waived []rules.Finding) {
	for _, c := range all {
		if c.isSettled {
			waived = append(waived, c.tooLow...)
		} else {
			binding = append(binding, c)
		}
	}
	return binding, waived
}

// strictest returns the comparison with a release that calls for the highest version, and that version.
// Of equals it is the last. There must be one at least.
func strictest(all []comparison) (comparison, release.Version) {
	var chosen comparison
	var highest release.Version
	for i, c := range all {
		next := c.decide().Next(c.evidence.Release.From)
		if i == 0 || !next.LessThan(highest.Version) {
			chosen = c
			highest = next
		}
	}
	return chosen, highest
}
