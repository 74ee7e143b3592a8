package rules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Step is what a comparison of two snapshots found, before anything is decided. It holds no secret.
type Step struct {
	// Found holds the findings, at their rules' default severities.
	Found []Finding
	// Masked holds the findings that there would also be without the policy's masks. They count for nothing else.
	Masked []Finding
	// Patches holds the RFC 6902 patch of each changed tool.
	Patches map[string]json.RawMessage
	// Added holds the definition of each new tool.
	Added map[string]json.RawMessage

	// leastBump is what the changes need whatever is decided of their findings.
	leastBump bump
	// changes are the facts behind the findings, which lead from old to new.
	changes  []diff.Change
	old, new *contract.Snapshot
}

// Drifted reports whether the snapshots differ, harmlessly or not. Only masked text is left out.
func (s Step) Drifted() bool { return s.leastBump != noBump }

// Sides are the two snapshots of a step as they were compared: without their secrets, and
// without the text that the policy masks. They share values with the originals, so never change them.
type Sides struct {
	Old, New *contract.Snapshot
	Renames  []Rename
}

// A Rename says that a tool, or a field of one, seems to have a new name.
type Rename struct {
	Tool string // its old name
	Path string // of the field, as in a Finding; empty for the tool itself
	To   string
}

// Sides returns what the step compared. It is zero if nothing could be.
func (s Step) Sides() Sides {
	sides := Sides{Old: s.old, New: s.new}
	for _, c := range s.changes {
		isRename := c.Kind == diff.ItemRenamed || c.Kind == diff.PropertyRenamed
		successor, _ := c.New.(string)
		if isRename && c.List == contract.ToolsKey {
			sides.Renames = append(sides.Renames, Rename{Tool: c.Item, Path: c.Path, To: successor})
		}
	}
	return sides
}

// Find compares two snapshots. It finds the changes, the defects that old did not have, and
// every secret and hidden text in new. The policy says what to look for, and weighs nothing.
//
// Snapshots built by hand are read as Snapshot.Converted gives them. If that fails, if old
// is nil, or if new is nil or empty, nothing can be compared, and the one finding says so.
//
// The error says that ctx has ended. The snapshots may then still be read for a moment.
func Find(ctx context.Context, old, new *contract.Snapshot, p Policy) (Step, error) {
	return cancellable.Do(ctx, func() (Step, error) { return find(ctx, old, new, p), cancellable.Err(ctx) })
}

func find(ctx context.Context, old, new *contract.Snapshot, p Policy) Step {
	if old == nil {
		return Step{Found: unreadable(errors.New("the old snapshot is nil"))}
	}
	var step Step
	old, new = contract.AlignEras(old, new)
	if new.HasModes() || new != nil && new.Modes != nil && len(old.Modes) > 0 {
		step = findInModes(ctx, old, new, p.remembering())
	} else {
		step = findInMode(ctx, old, contract.Mode{Name: contract.DefaultMode, Snapshot: new}, p)
	}
	if step.new != nil {
		step.Found = append(step.Found, p.unmatchedUses(old.Union(), new.Union())...)
	}
	return step
}

func findInMode(ctx context.Context, old *contract.Snapshot, mode contract.Mode, p Policy) Step {
	var oldErr error
	var converting sync.WaitGroup
	converting.Go(func() { old, oldErr = alone(old).Converted() })
	new, newErr := checkable(alone(mode.Snapshot))
	converting.Wait()
	if err := cmp.Or(newErr, oldErr); err != nil {
		return Step{Found: unreadable(err)}
	}

	// Secrets are rare, so the comparison starts at once and is redone if there are any.
	s := newScanner(p)
	var leaks []Finding
	var scanning sync.WaitGroup
	scanning.Go(func() {
		leaks = s.scan(new)
		s.doubtPinnedZeroWidth(s.scan(old), leaks) // the scan also learns its secrets
	})
	step := compareMasked(ctx, old, new, p)
	scanning.Wait()
	if len(s.secrets) > 0 {
		leastBump := step.leastBump // one secret in place of another is drift, though both are hidden alike
		step = compareMasked(ctx, s.redact(old), s.redact(new), p)
		step.leastBump = max(step.leastBump, leastBump)
	}

	new = s.redact(new)
	step.recordAdditions(new)
	step.Found = slices.Concat(leaks, withoutEchoes(step.Found, leaks), p.limitsOf(mode).exceededBy(old, new))
	return step
}

// alone returns a snapshot without its further modes.
func alone(s *contract.Snapshot) *contract.Snapshot {
	if s == nil || s.Modes == nil && s.OtherEra == nil {
		return s
	}
	return s.AllModes()[0].Snapshot
}

// Defects is [Find] for one snapshot by itself: it finds every defect.
func Defects(ctx context.Context, snapshot *contract.Snapshot, p Policy) ([]Finding, error) {
	return cancellable.Do(ctx, func() ([]Finding, error) {
		snapshot, err := checkable(snapshot)
		if err != nil {
			return unreadable(err), nil
		}
		modes := snapshot.AllModes()
		p := p.remembering()
		return mergeFindings(modes, 0, parallel.Map(modes, func(mode contract.Mode) []Finding {
			s := newScanner(p)
			leaks := s.scan(mode.Snapshot)
			list := s.redact(mode.Snapshot)
			pastLimits := p.limitsOf(mode).exceededBy(&contract.Snapshot{}, list)
			return slices.Concat(leaks, withoutEchoes(allDefects(list, p), leaks), pastLimits)
		})), nil
	})
}

// Redacted returns a snapshot as [Step.Sides] would give it.
func Redacted(snapshot *contract.Snapshot, p Policy) *contract.Snapshot {
	snapshot = snapshot.Union()
	s := newScanner(p)
	s.scan(snapshot)
	return masked(s.redact(snapshot), p.Masks)
}

// checkable converts the snapshot that is to be judged. One that says nothing
// would pass with nothing compared, so that is an error too.
func checkable(snapshot *contract.Snapshot) (*contract.Snapshot, error) {
	snapshot, err := snapshot.Converted()
	if err != nil {
		return nil, err
	}
	isGiven := func(list contract.List) bool { return *list.Items != nil }
	if !slices.ContainsFunc(snapshot.Lists(), isGiven) && snapshot.Instructions == nil {
		return nil, errors.New("the snapshot is nil or has no lists")
	}
	return snapshot, nil
}

// unreadable returns the findings of a snapshot that could not be looked at.
func unreadable(err error) []Finding {
	f := itemInvalid.Finding("", "", "nothing was checked: "+secret.Mask(err.Error()))
	f.unexamined = true
	return []Finding{f}
}

// withoutEchoes drops the lesser findings at the place of a leak, such as the
// changed default that holds the secret: the leak's own finding says more.
func withoutEchoes(findings, leaks []Finding) []Finding {
	type location struct{ tool, path string }
	leaky := map[location]bool{}
	for _, f := range leaks {
		leaky[location{f.Tool, f.Path}] = true
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return leaky[location{f.Tool, f.Path}] && f.Severity != Breaking && !byID()[f.Rule].besideLeak
	})
}

// compareMasked returns the changes and new defects of a step, and what the masks hid.
func compareMasked(ctx context.Context, old, new *contract.Snapshot, p Policy) Step {
	step := compare(ctx, masked(old, p.Masks), masked(new, p.Masks), p)
	if len(p.Masks) == 0 {
		return step
	}
	reported := map[spot]bool{}
	for _, f := range step.Found {
		reported[spotOf(f.Tool, f.Path)] = true
	}
	isReported := func(f Finding) bool { return reported[spotOf(f.Tool, f.Path)] }
	step.Masked = slices.DeleteFunc(compare(ctx, old, new, p).Found, isReported)
	return step
}

func compare(ctx context.Context, old, new *contract.Snapshot, p Policy) Step {
	lists := tool.Lists(old, new)
	result := diff.CompareLists(lists[0], lists[1], diff.Options{Strict: p.Strict, Stop: ctx.Done()})

	var defects []Finding
	var inspecting sync.WaitGroup
	inspecting.Go(func() { defects = newDefects(lists[0], lists[1], result.Changes, p) })
	explained := explainAll(lists[0], lists[1], result.Changes)
	inspecting.Wait()

	// A lost description is both a change and a new defect, under one id.
	found := withoutMarkers(uniqueByID(append(explained, defects...)))
	step := Step{Found: found, Patches: result.Patches, changes: result.Changes, old: old, new: new}
	// The diff takes a null for an absent field, though clients may not: a defect that came or went is drift too.
	isRepaired := func() bool { return len(result.Patches) > 0 && len(newDefects(lists[1], lists[0], nil, p)) > 0 }
	if len(result.Changes) > 0 || len(defects) > 0 || isRepaired() {
		step.leastBump = max(patchBump, greatestBump(found))
	}
	if p.Vendor {
		step.Found = forVendor(found, lists[0], lists[1], result.Changes, p)
	}
	markDispatched(step.Found, lists[0], lists[1])
	return step
}

// uniqueByID keeps, in place, the first finding with each id.
func uniqueByID(findings []Finding) []Finding {
	seen := make(map[string]bool, len(findings))
	return slices.DeleteFunc(findings, func(f Finding) bool {
		repeated := seen[f.ID]
		seen[f.ID] = true
		return repeated
	})
}
