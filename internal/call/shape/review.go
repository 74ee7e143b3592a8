package shape

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/history"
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
	// Pin also makes a missing field optional, if nothing has taken its place.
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

// A Review is what a run's results showed, and what they did to the pinned shapes. The zero value is of no results.
type Review struct {
	// Findings are undecided, and masked.
	Findings []rules.Finding
	// Acceptances holds the one that was written, if any.
	Acceptances []rules.Acceptance

	request Request
	file    *File
	samples *Samples
	masker  *secret.Masker

	entries []reviewed
	changes map[string]change // by id
	taken   []rules.Break
	notes   []string
}

// Review judges a run's results against the pinned shapes, and changes those as requested. masker may be nil.
// Even with an error, the review holds what was found.
func (f *File) Review(ctx context.Context, samples *Samples, request Request, masker *secret.Masker) (*Review, error) {
	r := &Review{request: request, file: f, samples: samples, masker: masker, changes: map[string]change{}}
	switch {
	case request.Mode == Judge && f.Len() == 0:
		return r, nil
	case samples.isIncomplete():
		return r, fmt.Errorf("the results have over %d places, %d forms or %d levels, so their shapes were not examined; "+
			"take fewer tools or traces at a time", maxPlaces, maxSubjects, maxDepth)
	case request.Mode == Judge:
		r.judgeAll()
		return r, nil
	}
	lock, err := atomicfile.LockFolder(filepath.Join(f.store.Dir, f.server))
	if err != nil {
		return r, err
	}
	defer lock.Close()
	r.file, err = Load(f.store, f.server) // another process may have pinned shapes
	if err != nil {
		return r, err
	}
	r.judgeAll()
	return r, r.store(ctx)
}

func (r *Review) judgeAll() {
	all := map[Subject]bool{}
	for subject := range r.file.pins {
		all[subject] = true
	}
	for subject := range r.samples.series {
		all[subject] = true
	}
	optional := r.samples.optionalNames(r.file)
	for _, subject := range subjectsOf(all) {
		old := r.file.pins[subject]
		new := r.samples.pinOf(subject, old)
		switch {
		case new != nil:
			e := reviewed{Subject: subject, Samples: new.all.samples, Prose: new.all.isProse()}
			r.judge(&e, old, new, optional)
			r.entries = append(r.entries, e)
		case old != nil:
			r.entries = append(r.entries, reviewed{Subject: subject, Status: unexamined})
		}
	}
}

// judge compares a subject's new shapes with the old, which may be nil, and pins what the mode allows.
func (r *Review) judge(e *reviewed, old, new *pin, optional optionalFields) {
	mode := r.request.Mode
	if old == nil || old.all.isProse() && !new.all.isProse() {
		e.Status = unpinned
		if mode != Judge {
			e.Status = added
			r.file.pins[e.Subject] = new
		}
		return
	}
	changes := r.samples.changes(e.Subject, old, new, optional)
	breaks := slices.ContainsFunc(changes, change.isBreaking)
	cannotWiden := func(c change) bool { return c.isBreaking() && (mode < Pin || !c.mayBeOptional) }
	e.Status = fits
	switch {
	case breaks && mode == Accept:
		e.Status = replaced
		r.file.pins[e.Subject] = r.samples.pinOf(e.Subject, nil)
	case mode == Judge && changes != nil || slices.ContainsFunc(changes, cannotWiden):
		e.Status = changed
	case mode != Judge:
		changes = r.takeIn(changes)
		r.file.pins[e.Subject] = old.widened(new)
		if !r.file.pins[e.Subject].equals(old) {
			e.Status = widened
		}
	}
	for _, c := range changes {
		f := r.masked(c.Finding)
		r.Findings = append(r.Findings, f)
		r.changes[f.ID] = c
		e.Findings = append(e.Findings, f.ID)
		if e.Status == replaced && c.isLoss() {
			r.taken = append(r.taken, rules.Break{ID: f.ID, Rule: f.Rule, Tool: f.Tool, Path: f.Path, Message: f.Message})
		}
	}
}

// takeIn notes the losses that a wider pin allows, and returns the other changes.
func (r *Review) takeIn(changes []change) []change {
	for _, c := range changes {
		if c.isLoss() {
			r.note("%s: %s; the pinned shape now allows both.", c.Tool, c.Message)
		}
	}
	return slices.DeleteFunc(changes, change.isLoss)
}

func (r *Review) note(format string, args ...any) {
	r.notes = append(r.notes, r.masker.Mask(fmt.Sprintf(format, args...)))
}

func (r *Review) masked(f rules.Finding) rules.Finding {
	for _, part := range []*string{&f.Tool, &f.Path, &f.Message, &f.Detail} {
		*part = r.masker.Mask(*part)
	}
	return f
}

// store writes what has changed.
func (r *Review) store(ctx context.Context) error {
	if r.request.Mode >= Pin && r.count(unexamined) == len(r.entries) {
		return errors.New("there is no result whose shape could be pinned; docs/smoke.md says which count")
	}
	if changed := r.count(added, widened, replaced); changed > 0 {
		if err := r.file.write(); err != nil {
			return err
		}
		r.note("Pinned %s in %s, which holds %d.",
			text.Count(changed, "result shape"), server.Relative(r.file.Path), r.file.Len())
	}
	if r.count(added) > 0 && !slices.ContainsFunc(r.entries, r.guards) {
		r.note("None of the results is JSON, so their shapes guard nothing.")
	}
	written := []string{r.file.Path}
	switch {
	case r.taken != nil:
		file, err := r.storeAcceptance()
		if err != nil {
			return fmt.Errorf("the shapes are pinned, but their acceptance is not written: %w", err)
		}
		written = append(written, file)
	case r.request.Mode == Accept:
		r.note("There is no break of a result's shape to accept.")
	}
	return history.RefuseIgnored(ctx, written...)
}

func (r *Review) storeAcceptance() (file string, err error) {
	acceptance := rules.Acceptance{Reason: strings.TrimSpace(r.request.Reason), Breaks: r.taken}
	acceptance.Name, err = accepted.Save(r.file.store, r.file.server, acceptance)
	if err != nil {
		return "", err
	}
	r.Acceptances = []rules.Acceptance{acceptance}
	file = accepted.Path(r.file.store, r.file.server, acceptance.Name)
	r.note("Accepted %s in %s. Commit it with the shapes.", text.Count(len(r.taken), "break"), server.Relative(file))
	return file, nil
}

// guards reports whether a subject had results, and has a pinned shape that is more than prose.
func (r *Review) guards(e reviewed) bool {
	pinned := r.file.pins[e.Subject]
	return e.Status != unexamined && pinned != nil && !pinned.all.isProse()
}

// A status says how one subject's results fared. The JSON report holds it.
type status string

const (
	broken     status = "broken"
	changed    status = "changed" // in ways that fail nothing
	replaced   status = "replaced"
	widened    status = "widened"
	added      status = "added"
	fits       status = "unchanged"
	unpinned   status = "unpinned"
	unexamined status = "unexamined" // it is pinned, and no result came
)

// statuses is in the order of the report.
var statuses = []status{broken, changed, replaced, widened, added, fits, unpinned, unexamined}

// reviewed is one entry of "resultShapes" in the JSON report.
type reviewed struct {
	Subject
	Status status `json:"status"`
	// Samples counts the run's results that differ.
	Samples int `json:"samples"`
	// Prose is set if none of them was JSON.
	Prose bool `json:"prose,omitempty"`
	// Findings holds the ids of the findings about them.
	Findings []string `json:"findings,omitempty"`
}

func (e reviewed) String() string {
	switch {
	case e.Status == unexamined:
		return e.Subject.String()
	case e.Prose:
		return e.Subject.String() + " (prose)"
	}
	return fmt.Sprintf("%s (%s)", e.Subject, text.Count(e.Samples, "sample"))
}

// count returns how many subjects have one of the statuses.
func (r *Review) count(among ...status) int {
	n := 0
	for _, e := range r.entries {
		if slices.Contains(among, e.Status) {
			n++
		}
	}
	return n
}

// A Summary is a review in words, once its findings have been decided.
type Summary struct {
	Drifted bool
	Notes   []string
	// Title and Lines are a section of a report's text, and JSON is its "resultShapes". All are zero without results.
	Title string
	Lines []string
	JSON  json.RawMessage
	// Standings has one for each subject whose JSON results were held to a pinned shape.
	Standings []Standing
}

// A Standing says how a subject's results compare with their pinned shape.
type Standing struct {
	Subject
	// Break is the first finding that fails them, or nil if they fit.
	Break *rules.Finding
}

// Summarize words the review. decided holds what became of its findings, and may hold others.
func (r *Review) Summarize(decided []rules.Finding) Summary {
	if r.entries == nil {
		return Summary{Notes: r.notes}
	}
	var s Summary
	decided = slices.DeleteFunc(slices.Clone(decided), func(f rules.Finding) bool { return r.changes[f.ID].ID == "" })
	for i := range r.entries {
		e := &r.entries[i]
		standing := Standing{Subject: e.Subject}
		failsIt := func(f rules.Finding) bool { return f.Fails() && slices.Contains(e.Findings, f.ID) }
		if first := slices.IndexFunc(decided, failsIt); first >= 0 {
			e.Status = broken
			standing.Break = &decided[first]
		}
		if r.guards(*e) {
			s.Standings = append(s.Standings, standing)
		}
		e.Subject = Subject{r.masker.Mask(e.Tool), r.masker.Mask(e.Action), r.masker.Mask(e.With)}
	}
	s.Drifted = r.count(broken, changed) > 0
	s.Notes = slices.Concat(r.notes, r.advice(decided))
	s.Title, s.Lines = r.section()
	s.JSON, _ = json.Marshal(r.entries) // of strings and numbers
	return s
}

// maxShown bounds the subjects of one status that a report's text names.
const maxShown = 10

func (r *Review) section() (title string, lines []string) {
	var counts []string
	addLine := func(label string, names []string) {
		lines = append(lines, r.masker.Mask(fmt.Sprintf("%-10s %s", label, text.List(names, maxShown))))
	}
	for _, s := range statuses {
		var names []string
		for _, e := range r.entries {
			if e.Status == s {
				names = append(names, e.String())
			}
		}
		if names != nil {
			counts = append(counts, fmt.Sprintf("%d %s", len(names), s))
			addLine(string(s), names)
		}
	}
	var leftOut []string
	for _, name := range jsonv.Keys(r.samples.freeform) {
		leftOut = append(leftOut, fmt.Sprintf("%s to %s", text.Count(r.samples.freeform[name], "call"), name))
	}
	if leftOut != nil {
		addLine("left out", leftOut)
		lines[len(lines)-1] += ", whose arguments are unknown or choose the form of the result"
	}
	title = "Result shapes: "
	if r.request.Recorded {
		title = "Result shapes, as recorded: "
	}
	return title + strings.Join(counts, ", "), lines
}

// advice gives the commands that take in the open breaks, and what may be other data.
func (r *Review) advice(decided []rules.Finding) []string {
	request := r.request
	command := func(flags ...string) string {
		return r.masker.Mask("mcpdrift " + text.ShellLine(slices.Concat(request.Rerun, flags)))
	}
	if !slices.ContainsFunc(decided, rules.Finding.Fails) {
		isDoubtful := func(f rules.Finding) bool { return f.Doubtful && f.Waived == nil }
		if request.Mode == Judge && slices.ContainsFunc(decided, isDoubtful) {
			return []string{"If that is only other data, widen the shapes: " + command(request.WidenFlag)}
		}
		return nil
	}
	const meant = "If the results are meant to change, run this and commit what it writes: "
	notes := []string{meant + command("--accept", accepted.ReasonPlaceholder)}
	cannotWiden := func(f rules.Finding) bool { return f.Fails() && !r.changes[f.ID].mayBeOptional }
	if request.WidenFlag == PinFlag && request.Mode < Pin && !slices.ContainsFunc(decided, cannotWiden) {
		notes = append(notes, "If a missing field is only optional, widen its shape: "+command(PinFlag))
	}
	return notes
}
