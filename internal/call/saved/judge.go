package saved

import (
	"fmt"
	"path/filepath"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Findings reports the calls that live does not accept, of those that fit pinned
// or that fitted the pin of their day. No policy has been applied to them.
func (f *File) Findings(pinned, live *contract.Snapshot) []rules.Finding {
	var findings []rules.Finding
	for _, b := range f.Breaks(pinned, live) {
		findings = append(findings, b.Finding)
	}
	return findings
}

// A Break is the calls that fail alike. Its finding shows the first.
type Break struct {
	rules.Finding
	Calls []int // their lines in the file
}

// LinesOf returns the lines of the calls to a tool.
func (f *File) LinesOf(tool string) []int {
	var lines []int
	for _, e := range f.entries {
		if e.tool == tool {
			lines = append(lines, e.line)
		}
	}
	return lines
}

// Breaks is Findings, with all the calls that each is about.
func (f *File) Breaks(pinned, live *contract.Snapshot) []Break {
	if len(f.entries) == 0 || live.Tools == nil {
		return nil
	}
	lists := tool.Index(pinned.Listed(), live.Listed())
	earlier := f.pinsOfTheirDay()
	var breaks []Break
	places := map[string]int{} // in breaks, by the finding's id
	for _, e := range f.entries {
		arguments := fit.Value{JSON: e.arguments}
		old := lists[0][e.tool]
		new := lists[1][e.tool]
		if e.fits == "" && !arguments.Fits(old) {
			continue
		}
		misfits, err := arguments.Misfits(new, old, earlier[e.fits][e.tool])
		if err != nil {
			misfits = []fit.Misfit{fit.CannotJudge(err)}
		}
		if misfits == nil {
			continue
		}
		finding := f.finding(e, misfits[0])
		place, seen := places[finding.ID]
		if !seen {
			place = len(breaks)
			places[finding.ID] = place
			breaks = append(breaks, Break{Finding: finding})
		}
		breaks[place].Calls = append(breaks[place].Calls, e.line)
	}
	return breaks
}

// pinsOfTheirDay returns the tools of each pin that accepted a call, by its label.
// A pin that has been deleted since has none.
func (f *File) pinsOfTheirDay() map[string]map[string]*tool.Tool {
	pins := map[string]map[string]*tool.Tool{}
	for _, e := range f.entries {
		if _, loaded := pins[e.fits]; loaded || e.fits == "" {
			continue
		}
		pins[e.fits] = nil
		if snapshot, _, err := f.store.Load(f.server, e.fits); err == nil {
			pins[e.fits] = tool.Index(snapshot)[0]
		}
	}
	return pins
}

func (f *File) finding(e entry, m fit.Misfit) rules.Finding {
	message := "a saved call no longer fits: " + m.String()
	finding := rules.SavedCallBroken.Finding(e.tool, string(m.SchemaPath), message, m.Keyword)
	finding.Detail = fmt.Sprintf("%s:%d", filepath.ToSlash(f.Path), e.line)
	if secret.Find(e.text) == nil { // a line may be written by hand
		finding.Witness = &diff.Witness{Value: e.arguments}
	}
	return finding
}
