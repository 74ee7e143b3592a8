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

// Breaks is Findings, with all the calls that each is about.
func (f *File) Breaks(pinned, live *contract.Snapshot) []Break {
	if len(f.entries) == 0 || live.Tools == nil {
		return nil
	}
	j := newJudge(pinned, live, f.pinsOfTheirDay())
	var breaks []Break
	places := map[string]int{} // in breaks, by the finding's id
	for _, e := range f.entries {
		name, misfits := j.misfits(e)
		if misfits == nil {
			continue
		}
		finding := f.finding(e, name, misfits[0])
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

// A judge holds saved calls to a live list. Its lists have their catalogues.
type judge struct {
	pinned, live map[string]*tool.Tool
	earlier      map[string]map[string]*tool.Tool // by label

	dispatchers, liveDispatchers tool.Dispatchers
}

func newJudge(pinned, live *contract.Snapshot, earlier map[string]map[string]*tool.Tool) judge {
	lists := tool.Index(pinned, live)
	return judge{
		pinned:          lists[0],
		live:            lists[1],
		earlier:         earlier,
		dispatchers:     tool.DispatchersOf(lists...),
		liveDispatchers: tool.DispatchersOf(lists[1]),
	}
}

// misfits returns what the live list holds against a call that once fitted, and in which
// tool: the call's own, or else the one that it has a dispatcher run.
func (j judge) misfits(e entry) (name string, misfits []fit.Misfit) {
	then := j.earlier[e.fits]
	against := func(arguments any, old, new, ofItsDay *tool.Tool) []fit.Misfit {
		value := fit.Value{JSON: arguments}
		if e.fits == "" && !value.Fits(old) {
			return nil
		}
		misfits, err := value.Misfits(new, old, ofItsDay)
		if err != nil {
			return []fit.Misfit{fit.CannotJudge(err)}
		}
		return misfits
	}
	misfits = against(e.arguments, ifListed(j.pinned[e.tool]), ifListed(j.live[e.tool]), then[e.tool])
	inner, _ := j.dispatchers.Open(e.tool, e.arguments)
	if misfits != nil || inner == nil || j.liveDispatchers.LeaveUnread(j.pinned[inner.Name], j.live) {
		return e.tool, misfits
	}
	return inner.Name, against(inner.Arguments, j.pinned[inner.Name], j.live[inner.Name], then[inner.Name])
}

// ifListed returns t if it can be called directly, and else nil.
func ifListed(t *tool.Tool) *tool.Tool {
	if t.Dispatcher() != "" {
		return nil
	}
	return t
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

func (f *File) finding(e entry, name string, m fit.Misfit) rules.Finding {
	message := "a saved call no longer fits: " + m.String()
	finding := rules.SavedCallBroken.Finding(name, string(m.SchemaPath), message, m.Keyword)
	finding.Detail = fmt.Sprintf("%s:%d", filepath.ToSlash(f.Path), e.line)
	if secret.Find(e.text) == nil { // a line may be written by hand
		finding.Witness = &diff.Witness{Value: e.arguments}
	}
	return finding
}
