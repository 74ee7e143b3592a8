package shape

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Mode says what a run's results may do to the pinned shapes.
type Mode int

// The modes. Each takes in all that the one before it does.
const (
	// Judge changes nothing.
	Judge Mode = iota
	// Save pins new shapes, and widens those that the results do not break.
	Save
	// Pin also makes a missing field optional, if the samples are too few to show that it is gone.
	Pin
	// Accept also replaces the shapes that the results break, and writes an acceptance.
	Accept
)

// A Request says what to do with a run's results.
type Request struct {
	Mode Mode
	// Reason says, for Accept, why the breaks are meant.
	Reason string
	// Rerun holds the words after "mcpdrift" that get these results again, for a report to build on.
	Rerun []string
	// WidenFlag is the flag with which Rerun widens shapes.
	WidenFlag string
	// Recorded says that the results come from traces, and so say nothing of the server as it is now.
	Recorded bool
}

// The flags that ask for Pin and Save.
const (
	PinFlag  = "--pin"
	SaveFlag = "--save"
)

// A Standing says how JSON results compare with the shape that is pinned for them.
type Standing struct {
	Subject
	// Break is the first finding that fails them, or nil if they fit.
	Break *rules.Finding
}

// A review is the work of one Request.
type review struct {
	Request
	file    *File
	samples *Samples
	policy  rules.Policy
	masker  *secret.Masker

	entries   []reviewed
	standings []Standing
	findings  []rules.Finding
	// open holds the breaks that still stand, and taken those that are accepted.
	open  []change
	taken []rules.Break
}

// Review judges a run's results against the pinned shapes, changes those as requested, and adds
// what it found and did to out. If out has an error, nothing is written. masker may be nil.
func (f *File) Review(
	samples *Samples, request Request, policy rules.Policy, masker *secret.Masker, out *report.Server,
) []Standing {
	if out.Error != nil {
		request.Mode = Judge
	}
	r := &review{Request: request, file: f, samples: samples, policy: policy, masker: masker}
	if err := r.run(out); err != nil && out.Error == nil {
		out.Error = report.Failure(err, masker)
	}
	return r.standings
}

func (r *review) run(out *report.Server) error {
	if r.Mode == Judge && r.file.Len() == 0 {
		return nil
	}
	if r.samples.isIncomplete() {
		return fmt.Errorf("the results have over %d places or %d forms, so their shapes were not examined; "+
			"take fewer tools or traces at a time", maxPlaces, maxSubjects)
	}
	if r.Mode != Judge {
		lock, err := atomicfile.LockFolder(filepath.Join(r.file.store.Dir, r.file.server))
		if err != nil {
			return err
		}
		defer lock.Close()
		r.file, err = Load(r.file.store, r.file.server) // another process may have pinned shapes
		if err != nil {
			return err
		}
	}
	r.judgeAll()
	notes, err := r.store()
	r.report(out, notes)
	return err
}

func (r *review) judgeAll() {
	all := map[Subject]bool{}
	for subject := range r.file.shapes {
		all[subject] = true
	}
	for subject := range r.samples.series {
		all[subject] = true
	}
	for _, subject := range subjectsOf(all) {
		old := r.file.shapes[subject]
		new := r.samples.shapeOf(subject, old)
		switch {
		case new != nil:
			r.examine(subject, old, new)
		case old != nil:
			r.entries = append(r.entries, reviewed{Subject: subject, Status: unexamined})
		}
	}
}

// examine judges a subject that has results, and notes how it fared.
func (r *review) examine(subject Subject, old, new *shape) {
	earlierFindings := len(r.findings)
	earlierBreaks := len(r.open)
	e := reviewed{Subject: subject, Samples: new.samples, Prose: new.isProse()}
	e.Status = r.judge(subject, old, new)
	for _, f := range r.findings[earlierFindings:] {
		e.Findings = append(e.Findings, f.ID)
	}
	r.entries = append(r.entries, e)
	r.noteStanding(subject, r.open[earlierBreaks:])
}

func (r *review) noteStanding(subject Subject, breaks []change) {
	if pinned := r.file.shapes[subject]; pinned == nil || pinned.isProse() {
		return
	}
	standing := Standing{Subject: subject}
	if len(breaks) > 0 {
		standing.Break = &breaks[0].Finding
	}
	r.standings = append(r.standings, standing)
}

// judge compares a subject's new shape with the old, which may be nil, and pins what the mode allows.
func (r *review) judge(subject Subject, old, new *shape) status {
	if old == nil || old.isProse() && !new.isProse() {
		if r.Mode == Judge {
			return unpinned
		}
		r.file.shapes[subject] = new
		return added
	}
	changes := compare(subject, old, new, r.samples.InOrder)
	breaks := slices.DeleteFunc(slices.Clone(changes), r.passes)
	switch {
	case len(breaks) > 0 && r.Mode == Accept:
		r.raise(changes)
		r.take(breaks)
		r.file.shapes[subject] = r.samples.shapeOf(subject, nil)
		return replaced
	case len(breaks) > 0 && (r.Mode < Pin || !mayAllBeOptional(breaks)):
		r.raise(changes)
		r.open = append(r.open, breaks...)
		return broken
	case r.Mode == Judge:
		r.raise(changes)
		return fitsUnless(changes)
	}
	r.raise(asWidening(changes))
	r.file.shapes[subject] = widen(old, new)
	if r.file.shapes[subject].equals(old) {
		return fits
	}
	return widened
}

// passes reports whether a change fails nothing, as the policy has it.
func (r *review) passes(c change) bool {
	judged, _ := r.policy.Partition([]rules.Finding{c.Finding})
	return !slices.ContainsFunc(judged, rules.Finding.Acceptable)
}

func mayAllBeOptional(breaks []change) bool {
	return !slices.ContainsFunc(breaks, func(c change) bool { return c.evidence.certainty == certain })
}

// asWidening rewords the changes that the pin has taken in.
func asWidening(changes []change) []change {
	for i := range changes {
		if c := &changes[i]; c.Severity > rules.Info {
			c.Severity = rules.Info
			c.Detail = "the pinned shape now allows both"
		}
	}
	return changes
}

func (r *review) raise(changes []change) {
	for _, c := range changes {
		r.findings = append(r.findings, r.masked(c.Finding))
	}
}

func (r *review) take(breaks []change) {
	for _, c := range breaks {
		f := r.masked(c.Finding)
		r.taken = append(r.taken, rules.Break{ID: f.ID, Rule: f.Rule, Tool: f.Tool, Path: f.Path, Message: f.Message})
	}
}

func (r *review) masked(f rules.Finding) rules.Finding {
	for _, part := range []*string{&f.Tool, &f.Path, &f.Message, &f.Detail} {
		*part = r.masker.Mask(*part)
	}
	return f
}

// store writes what has changed, and returns sentences that say so.
func (r *review) store() (notes []string, err error) {
	if r.Mode == Judge {
		return nil, nil
	}
	if r.Mode >= Pin && r.count(unexamined) == len(r.entries) {
		return nil, errors.New("there is no result whose shape could be pinned; docs/results.md says which count")
	}
	if changed := r.count(added, widened, replaced); changed > 0 {
		if err := r.file.write(); err != nil {
			return nil, err
		}
		notes = append(notes, fmt.Sprintf("Pinned %s in %s, which holds %d.",
			text.Count(changed, "result shape"), server.Relative(r.file.Path), r.file.Len()))
	}
	if len(r.standings) == 0 && r.count(added) > 0 {
		notes = append(notes, "None of the results is JSON, so their shapes guard nothing.")
	}
	switch {
	case r.taken != nil:
		note, err := r.storeAcceptance()
		if err != nil {
			return notes, fmt.Errorf("the shapes are pinned, but their acceptance is not written: %w", err)
		}
		notes = append(notes, note)
	case r.Mode == Accept:
		notes = append(notes, "There is no break of a result's shape to accept.")
	}
	return notes, nil
}

func (r *review) storeAcceptance() (note string, err error) {
	acceptance := rules.Acceptance{Reason: strings.TrimSpace(r.Reason), Breaks: r.taken}
	acceptance.Name, err = accepted.Save(r.file.store, r.file.server, acceptance)
	if err != nil {
		return "", err
	}
	r.findings = rules.Decide(r.findings, r.policy, rules.Evidence{Acceptances: []rules.Acceptance{acceptance}}).Findings
	file := server.Relative(accepted.Path(r.file.store, r.file.server, acceptance.Name))
	return fmt.Sprintf("Accepted %s in %s. Commit it with the shapes.", text.Count(len(r.taken), "break"), file), nil
}
