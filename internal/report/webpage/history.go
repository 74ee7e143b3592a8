package webpage

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A History is the page of a server's past: a row for each tool, and a column for each version.
type History struct {
	Name, Summary string
	Gaps          []string
	Versions      []Version // oldest first
	Lifelines     []*Lifeline
}

// Write renders the page.
func (h History) Write(w io.Writer) error { return write(w, "history", h.Name+": history", h) }

// A Version is one column.
type Version struct {
	Anchor          string
	Label, Headline string
	Date            string // if the label alone does not tell it from the others
	Tokens          int
	Breaks          bool
	Remarks         []string
	Causes          []Cause // without their evidence
}

// Title names the version in a sentence.
func (v Version) Title() string {
	if v.Date == "" {
		return v.Label
	}
	return v.Label + " (" + v.Date + ")"
}

// A Lifeline is one row: a tool under all the names that it has had.
type Lifeline struct {
	Name   string
	Former []string
	Cells  []Cell // one for each version
	// IsRest marks the row of all that is no tool.
	IsRest bool
}

// NameParts splits the name where a narrow screen may break it.
func (l Lifeline) NameParts() []string { return strings.SplitAfter(l.Name, "_") }

// Gone reports whether the last version lacks the tool.
func (l Lifeline) Gone() bool { return !l.Cells[len(l.Cells)-1].Listed }

// A Cell is one tool in one version.
type Cell struct {
	Listed bool
	Change *Change // nil if there is none
}

// A Change is what a click on a cell shows.
type Change struct {
	Anchor         string
	Mark           Mark
	Breaks         bool   // whatever its mark
	Subject, Label string // the tool and the version
	Remarks        []string
	Causes         []Cause
	Comparison     Comparison
}

// A Mark says what became of a tool in a version. Its sign tells it from the others without colour.
type Mark struct{ Name, Sign string }

// The marks.
var (
	Pinned     = Mark{Name: "pinned", Sign: "•"}
	Added      = Mark{Name: "added", Sign: "+"}
	Changed    = Mark{Name: "changed", Sign: "~"}
	Deprecated = Mark{Name: "deprecated", Sign: "↓"}
	Broken     = Mark{Name: "broken", Sign: "!"}
	Renamed    = Mark{Name: "renamed", Sign: "→"}
	Removed    = Mark{Name: "removed", Sign: "×"}
)

// Marks returns the legend.
func (History) Marks() []Mark {
	return []Mark{Pinned, Added, Changed, Deprecated, Broken, Renamed, Removed}
}

// Crowded reports whether the versions' labels must stand upright to fit.
func (h History) Crowded() bool {
	const mostColumns, longestLabel = 8, 10
	isLong := func(v Version) bool { return len(v.Label) > longestLabel }
	return len(h.Versions) > mostColumns || slices.ContainsFunc(h.Versions, isLong)
}

// A Bar plots one version's token cost.
type Bar struct {
	Tokens int
	Short  string // as in 12k
	Top    int    // its distance from the top of the plot, in percent
}

// Bars returns the plot of token costs, which starts at zero.
func (h History) Bars() []Bar {
	const headroom = 30 // percent, for the figure above the highest bar
	most := 1
	for _, v := range h.Versions {
		most = max(most, v.Tokens)
	}
	var bars []Bar
	for _, v := range h.Versions {
		height := (100 - headroom) * v.Tokens / most
		bars = append(bars, Bar{Tokens: v.Tokens, Short: abbreviated(v.Tokens), Top: 100 - height})
	}
	return bars
}

// abbreviated writes a count as in 950, 1.2k, 12k or 1.2M.
func abbreviated(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 9950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}
