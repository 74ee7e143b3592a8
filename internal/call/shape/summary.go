package shape

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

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
