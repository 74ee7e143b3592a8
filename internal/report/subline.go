package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// How much is listed under a cause before the rest is only counted.
const (
	maxSubjects   = 5
	maxDetails    = 5
	maxEdits      = 2   // of prose
	maxEditLength = 200 // in characters, of one edit among several
	maxParts      = 5
	maxBreakParts = 20
)

// A subline is a line under a cause: prose, then text to be shown verbatim.
type subline struct {
	prose, verbatim string
	isValue         bool // the verbatim text is JSON, which wrapping would spoil
	isCut           bool // it leaves out something that a verbose view shows
	depth           int  // 1 under one of the cause's parts
}

func (s subline) String() string { return strings.TrimSpace(s.prose + " " + s.verbatim) }

func andMore(n int) subline { return subline{prose: fmt.Sprintf("… and %d more", n), isCut: true} }

// sublines returns a cause's subjects, references, details, one witness and its waiver.
func (c cause) sublines(v View) []subline {
	var lines []subline
	switch {
	case c.parts != nil && v.Verbose:
		lines = c.unfoldedParts(v)
	case c.parts != nil && c.Rule == rules.PermissionWidened.ID:
		lines = c.referenceLines(v)
		for _, part := range c.parts {
			lines = append(lines, subline{prose: part.who() + ": " + part.message() + ". " + clip(part.Detail, maxMessage)})
		}
	case c.gist.Editorial && !c.gist.Partial && c.Detail != "":
		lines = slices.Concat(c.referenceLines(v), c.edits(v))
	case c.parts != nil && c.detailMatters():
		lines = slices.Concat(c.partLines(), c.details(v), c.witnessLines(v))
	case c.parts != nil:
		lines = c.partLines()
	default:
		lines = slices.Concat(c.subjectLines(v), c.referenceLines(v), c.details(v), c.witnessLines(v))
	}
	if c.Waived != nil {
		lines = append(lines, subline{prose: clip(waiverNote(c.Finding), maxMessage)})
	}
	if v.Verbose && c.parts == nil {
		lines = append(lines, c.groundLines()...)
	}
	return lines
}

// groundLines names the rows of the decision that had the last word on a cause's findings.
func (c cause) groundLines() []subline {
	var grounds []string
	for _, alike := range GroupBy(c.all, func(f rules.Finding) rules.Ground { return f.SettledBy }) {
		if alike.Key != "" {
			grounds = append(grounds, string(alike.Key))
		}
	}
	if grounds == nil {
		return nil
	}
	return []subline{{prose: "settled by " + text.List(grounds, len(grounds))}}
}

// subjectLines names the subjects, if there are several. Of tools that are gone it names every one.
func (c cause) subjectLines(v View) []subline {
	switch n := len(c.subjects); {
	case n == 1:
		return nil
	case n <= v.limit(maxSubjects) || c.Impact().Refusal == rules.ToolGone:
		return []subline{{prose: text.List(c.subjects, n)}}
	}
	return []subline{{prose: text.List(c.subjects, 3), isCut: true}}
}

// unfoldedParts sets out each part as a cause of its own.
func (c cause) unfoldedParts(v View) []subline {
	var lines []subline
	for _, part := range c.parts {
		part.Waived = nil // it is said once, of them all
		lines = append(lines, subline{prose: part.who() + ": " + part.message()})
		for _, line := range part.sublines(v) {
			line.depth++
			lines = append(lines, line)
		}
	}
	return lines
}

// partLines says in short what sets each part apart: names in one line, or messages with values in a line each.
func (c cause) partLines() []subline {
	most := maxParts
	if c.Impact().Refusal == rules.ToolGone {
		most = len(c.parts)
	} else if urgency(c.Finding) == rules.Breaking {
		most = maxBreakParts
	}
	widestFirst := slices.SortedStableFunc(slices.Values(c.parts), func(a, b cause) int {
		return cmp.Compare(len(b.subjects), len(a.subjects))
	})
	var labels []string
	for _, part := range widestFirst {
		labels = append(labels, part.shortly(len(c.subjects) > 1))
	}
	if !c.gist.Partial {
		return []subline{{prose: text.List(labels, most), isCut: true}}
	}
	var lines []subline
	for _, label := range first(labels, most) {
		lines = append(lines, subline{prose: label, isCut: true})
	}
	if len(labels) > most {
		lines = append(lines, andMore(len(labels)-most))
	}
	return lines
}

// shortly words a part without what its gist says, and with its subjects if the other parts have others.
func (c cause) shortly(namesSubjects bool) string {
	gist := c.gist
	who := c.who()
	if len(c.subjects) == 2 {
		who = text.List(c.subjects, 2)
	}
	what := gist.Field
	switch {
	case gist.Partial:
		what = c.message()
	case what == "":
		return joinNonEmpty(" → ", who, clip(c.Replacement(), maxMessage))
	}
	what = clip(joinNonEmpty(" ", joinNonEmpty(" → ", what, c.Successor), c.Caveat), maxMessage)
	if !namesSubjects {
		return what
	}
	return what + " (" + who + ")"
}

// edits shows how the first few texts changed, and says where the others are.
func (c cause) edits(v View) []subline {
	longest := maxMessage
	if len(c.all) > 1 {
		longest = maxEditLength
	}
	most := v.limit(maxEdits)
	if c.Impact().Quotes {
		longest = maxQuotation
		most = len(c.all)
	}
	alike := GroupBy(c.all, func(f rules.Finding) string { return f.Detail })
	var lines []subline
	var rest []rules.Finding
	for i, g := range alike {
		if i >= most {
			rest = append(rest, g.Items...)
			continue
		}
		line := editLine(g.Items[0], longest, v)
		if len(c.all) > 1 {
			places := c.placesOf(g.Items)
			line.prose = joinNonEmpty(" ", text.List(places, v.limit(2))+":", line.prose)
			line.isCut = line.isCut || len(places) > v.limit(2)
		}
		lines = append(lines, line)
	}
	if len(rest) > 0 {
		more := andMore(len(rest))
		if len(c.subjects) > 1 {
			more.prose += ", in " + text.List(newCause(rest).subjects, 3)
		}
		lines = append(lines, more)
	}
	return lines
}

// placesOf names some of a cause's findings, by as much as tells them from its others.
func (c cause) placesOf(findings []rules.Finding) []string {
	var places []string
	for _, f := range findings {
		gist, _ := f.Gist()
		switch {
		case c.parts == nil || gist.Field == "":
			places = append(places, subject(f))
		case len(c.subjects) == 1:
			places = append(places, clip(gist.Field, maxName))
		default:
			places = append(places, subject(f)+"."+clip(gist.Field, maxName))
		}
	}
	return places
}

// editLine shows a word diff or, if nothing of the old text is left, the new text.
func editLine(f rules.Finding, longest int, v View) subline {
	replacement, isRewrite := f.Edits.Replacement()
	if !isRewrite || v.Verbose || f.Kind == "" || len(f.Detail) <= maxEditLength/2 {
		return verbatimLine(f.Detail, v.limit(longest))
	}
	line := verbatimLine(replacement, longest)
	line.prose = "now reads:"
	line.isCut = true
	return line
}

func verbatimLine(s string, longest int) subline {
	return subline{verbatim: clip(s, longest), isCut: text.Clip(s, longest) != s}
}

// details returns the first few different details. If subjects differ in them, each says whose it is.
func (c cause) details(v View) []subline {
	most := v.limit(maxDetails)
	longest := v.limit(maxMessage)
	if c.Impact().Quotes {
		most = len(c.all)
		longest = v.limit(maxQuotation)
	}
	groups := GroupBy(c.all, func(f rules.Finding) string { return f.Detail })
	named := len(groups) > 1 && len(c.subjects) > 1
	groups = slices.DeleteFunc(groups, func(g Group[string, rules.Finding]) bool { return g.Key == "" })
	var lines []subline
	for _, g := range first(groups, most) {
		line := verbatimLine(g.Key, longest)
		if named {
			line.prose = subject(g.Items[0]) + ":"
		}
		lines = append(lines, line)
	}
	if len(groups) > most {
		lines = append(lines, andMore(len(groups)-most))
	}
	return lines
}

// witnessLines returns one witness, which stands for the rest, or in a verbose view each.
func (c cause) witnessLines(v View) []subline {
	witnessed := slices.DeleteFunc(slices.Clone(c.all), func(f rules.Finding) bool { return f.Witness == nil })
	var lines []subline
	for _, f := range first(witnessed, v.limit(1)) {
		line := clippedWitness(f.Witness, v.limit(maxWitness))
		if len(c.subjects) > 1 {
			line.prose = subject(f) + " " + line.prose
		}
		lines = append(lines, line)
	}
	return lines
}

func witnessLine(w *diff.Witness) subline { return clippedWitness(w, maxWitness) }

func clippedWitness(w *diff.Witness, longest int) subline {
	value := breakMarkers(jsonv.Compact(w.Value), hashesInJSON)
	line := subline{prose: "was valid, now refused:", verbatim: value, isValue: true}
	if short := text.Clip(value, longest); short != value {
		line.verbatim = fmt.Sprintf("%s (%d bytes in all)", short, len(value))
		line.isCut = true
	}
	if w.Output {
		line.prose = "now allowed, was refused:"
	}
	return line
}

// plain returns a cause as lines of text, for the formats that have no layout.
func (c cause) plain() []string {
	lines := []string{c.who() + ": " + c.message()}
	isCut := false
	for _, sub := range c.sublines(View{}) {
		lines = append(lines, sub.String())
		isCut = isCut || sub.isCut
	}
	if isCut {
		lines = append(lines, "--format json has the rest.")
	}
	return lines
}

// How many lines of the repository are listed under a cause before the rest are only counted.
const (
	maxLinesBroken  = 25
	maxLinesTouched = 5
)

// lines returns the lines of the repository that a cause bears on.
func (c cause) lines() rules.References {
	var all rules.References
	for _, f := range c.all {
		all = append(all, f.References...)
	}
	return all.Merge(nil)
}

// referenceLines sets a cause's lines out.
func (c cause) referenceLines(v View) []subline {
	most := maxLinesTouched
	if urgency(c.Finding) == rules.Breaking {
		most = maxLinesBroken
	}
	all := c.lines()
	most = v.limit(most)
	var lines []subline
	for _, reference := range first(all, most) {
		lines = append(lines, subline{verbatim: text.Line(reference.String())})
	}
	if len(all) > most {
		lines = append(lines, andMore(len(all)-most))
	}
	return lines
}

// plainAtLine returns a finding as text to show at one of its references, which need not list the others.
func plainAtLine(f rules.Finding) []string {
	f.References = nil
	return groupCauses([]rules.Finding{f})[0].plain()
}
