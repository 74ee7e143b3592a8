package check

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// place chooses the pin's label, and its place among the others.
//
// What a release served is never overwritten. While the version is one that has been released, the
// label is "unreleased", unless it was given by name and has no file yet.
func (p *pinner) place(isGiven bool) error {
	version := cmp.Or(p.As, server.Label(p.list, p.masker))
	p.label = contract.Label(version)
	stored := slices.IndexFunc(p.labels, func(known string) bool { return strings.EqualFold(known, p.label) })
	mayCreate := stored < 0 && (isGiven || p.KeepBaseline)
	isStoredAlike := func() bool {
		pin, _, err := p.resolver.store().Load(p.entry.Name, p.label)
		return err == nil && bytes.Equal(pin.Bytes(), p.list.Bytes())
	}
	isReleased := !mayCreate && !p.entry.Vendor && p.isReleased(version)
	switch {
	case p.KeepBaseline && isReleased && !isStoredAlike():
		return fmt.Errorf("not pinned: %s has been released, and %s holds another list. If that file is wrong, "+
			"delete it and its line in versions.txt", version, p.project.ContractFile(p.entry.Name, p.label))
	case p.KeepBaseline:
		return p.placeAsOlder()
	case isReleased:
		p.released = p.label
		p.label = contract.Unreleased
	}
	return nil
}

// placeAsOlder finds the two versions that an older release goes between. A known label
// keeps its place. A new one goes before the first higher version, or else before the baseline.
func (p *pinner) placeAsOlder() error {
	if len(p.labels) == 0 {
		return nil
	}
	label := p.label
	last := len(p.labels) - 1
	place := slices.IndexFunc(p.labels, func(known string) bool { return strings.EqualFold(known, label) })
	switch {
	case place == last:
		return fmt.Errorf("not pinned: %s is the baseline, which --keep-baseline leaves alone. "+
			"Name the older release with --as", label)
	case place >= 0:
		p.next = p.labels[place+1]
	default:
		place = slices.IndexFunc(p.labels, func(known string) bool { return isLower(label, known) })
		if place < 0 {
			place = last
		}
		p.next = p.labels[place]
	}
	p.previous = baseline{}
	if place == 0 {
		return nil
	}
	var err error
	p.previous.snapshot, p.previous.label, err = p.resolver.store().Load(p.entry.Name, p.labels[place-1])
	return err
}

// write mends the server's folder, saves the contract unless it is up to date, and refreshes the page.
func (p *pinner) write(ctx context.Context, outcome *report.Server, policy rules.Policy) error {
	if err := p.checkNotUnlisted(); err != nil {
		return err
	}
	mended, err := p.resolver.apply()
	if err != nil {
		return err
	}
	if len(mended) > 0 {
		p.note("Mended the merge conflicts in %s; mark them resolved with git add.", text.List(mended, 20))
	}
	if p.isUpToDate(*outcome, policy) {
		outcome.To = p.previous.label
		outcome.File = p.project.ContractFile(p.entry.Name, p.previous.label)
		p.note("%s is up to date.", outcome.File)
	} else if err := p.save(outcome); err != nil {
		return err
	}
	page, err := refreshPage(p.project.Store, p.entry.Name)
	if err != nil {
		return err
	}
	if !page.current {
		p.note("Wrote %s, whose diff is the review.", server.Relative(page.path))
	}
	return history.RefuseIgnored(ctx, outcome.File, server.Relative(p.project.Store.IndexPath(p.entry.Name)))
}

// checkNotUnlisted refuses to overwrite a contract that versions.txt omits, since no
// report would show what it held. An interrupted pin of the same list may leave one.
func (p *pinner) checkNotUnlisted() error {
	isLabel := func(label string) bool { return strings.EqualFold(label, p.label) }
	if slices.ContainsFunc(p.labels, isLabel) {
		return nil
	}
	stored, err := os.ReadFile(p.project.Store.Path(p.entry.Name, p.label))
	if err != nil || bytes.Equal(stored, p.list.Bytes()) {
		return nil
	}
	return fmt.Errorf("not pinned: %s holds another list, and versions.txt does not name it. "+
		"Add the line %s to versions.txt, or delete the file", p.project.ContractFile(p.entry.Name, p.label), p.label)
}

// isUpToDate reports whether the previous pin already says all that the list does.
// One that differs only behind masks does: rewriting it would be noise in its history.
func (p *pinner) isUpToDate(outcome report.Server, policy rules.Policy) bool {
	old := p.previous.snapshot
	switch {
	case old == nil || p.previous.label != p.label && p.previous.label != p.released:
		return false
	case bytes.Equal(old.Bytes(), p.list.Bytes()):
		return true
	case policy.Masks == nil || len(outcome.Patches) > 0:
		return false
	case old.Version() != p.list.Version() || !haveSameParts(old, p.list):
		return false
	}
	return !outcome.Drifted && len(rules.Stale(old, p.list, policy)) == 0
}

// haveSameParts reports whether two snapshots leave out the same parts. A part
// that only one has is not compared, so no finding would tell of it.
func haveSameParts(a, b *contract.Snapshot) bool {
	parts := func(s *contract.Snapshot) [5]bool {
		return [5]bool{
			s.Eras != nil, s.Instructions != nil, s.Prompts != nil, s.ResourceTemplates != nil, s.Resources != nil,
		}
	}
	return parts(a) == parts(b)
}

// contents counts what the list holds.
func (p *pinner) contents() string {
	tools := text.Count(len(p.list.Union().Tools), "tool")
	if len(p.list.Modes) == 0 {
		return tools
	}
	return tools + " of " + text.Count(1+len(p.list.Modes), "mode")
}

// save writes the contract, and tells the outcome where it went.
func (p *pinner) save(outcome *report.Server) error {
	label, err := p.project.Store.SaveBefore(p.entry.Name, outcome.To, p.next, p.list)
	if err != nil {
		return err
	}
	outcome.To = label
	outcome.File = p.project.ContractFile(p.entry.Name, label)
	p.note("Pinned %s in %s.", p.contents(), outcome.File)
	switch {
	case p.next != "":
		p.note("The baseline is still %s.", p.labels[len(p.labels)-1])
	case label == contract.Unreleased && p.previous.label != label:
		p.note("%s has been released, so the label is %s until the version moves on.", cmp.Or(p.released, "Its version"), label)
	case label == contract.Unreleased:
	case outcome.Drifted && slices.Contains(p.labels, label) && !p.entry.DeclaresVersion():
		p.note("That replaces the earlier %s. To keep each version, name it with --as.", label)
	}
	// Once the pin is committed, only a pull request's check still shows a widened permission.
	if p.entry.Vendor && outcome.Drifted && p.next == "" {
		p.note("To see what this breaks or newly allows here, run this before you commit: mcpdrift refs %s --fix", p.entry.Name)
	}
	return nil
}

// pageName is the file in a server's folder that shows its baseline to reviewers.
const pageName = "pinned.md"

// A contractPage is the state of a server's page.
type contractPage struct {
	path    string
	exists  bool
	current bool // the file shows the baseline
}

func readPage(store contract.Store, name string, pin baseline) (contractPage, error) {
	page := contractPage{path: filepath.Join(store.Dir, name, pageName)}
	content, err := os.ReadFile(page.path)
	if errors.Is(err, fs.ErrNotExist) {
		return page, nil
	}
	page.exists = true
	page.current = report.IsContractPage(content, name, pin.label, pin.snapshot)
	return page, err
}

// refreshPage makes a server's page show its baseline, and returns the page as it was.
func refreshPage(store contract.Store, name string) (contractPage, error) {
	lock, err := atomicfile.LockFolder(filepath.Join(store.Dir, name))
	if err != nil {
		return contractPage{}, err
	}
	defer lock.Close()
	pin, err := loadBaseline(store, name)
	if err != nil {
		return contractPage{}, err
	}
	page, err := readPage(store, name, pin)
	if err != nil || page.current {
		return page, err
	}
	return page, atomicfile.Write(page.path, report.ContractPage(name, pin.label, pin.snapshot))
}
