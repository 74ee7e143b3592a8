package history

import (
	"bytes"
	"slices"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
)

// A Version is one list that a server has had, or may come to have.
type Version struct {
	Label    string
	Snapshot *contract.Snapshot
}

// Versions returns the pins as versions, in the same order. Of pins that share
// a label the last keeps it, and the others go by their commits.
func (p *Past) Versions() []Version {
	versions := make([]Version, len(p.Pins))
	taken := map[string]bool{}
	for i, pin := range slices.Backward(p.Pins) {
		versions[i] = Version{Label: pin.Label, Snapshot: pin.Snapshot}
		if taken[pin.Label] {
			versions[i].Label = pin.Ref()
		}
		taken[pin.Label] = true
	}
	return versions
}

// IndexOf returns the last pin that has a list's content, or -1.
func (p *Past) IndexOf(list *contract.Snapshot) int {
	content := list.Bytes()
	return p.last(func(pin Pin) bool { return bytes.Equal(pin.Snapshot.Bytes(), content) })
}

// A Lineage is the successive versions of one server, with what changed between them.
// It is safe for concurrent use.
type Lineage struct {
	Versions []Version // oldest first
	// Tools holds each version's tools by name, as [tool.Index] gives them.
	Tools []map[string]*tool.Tool

	steps sync.Map // of func() Step, by the indexes of the two versions
}

// NewLineage returns the lineage of some versions, oldest first. Nothing is compared until it is asked for.
func NewLineage(versions []Version) *Lineage {
	lists := make([]*contract.Snapshot, len(versions))
	for i, version := range versions {
		lists[i] = version.Snapshot.Union()
	}
	return &Lineage{Versions: versions, Tools: tool.Index(lists...)}
}

// A Step holds the changes to tools between two versions, by the tool's name in the earlier one.
// A tool that was added is under its own name.
type Step map[string][]diff.Change

// Step returns what changed from one version to another, given their indexes.
func (l *Lineage) Step(from, to int) Step {
	compare := sync.OnceValue(func() Step {
		step := Step{}
		old := l.Versions[from].Snapshot.Union()
		new := l.Versions[to].Snapshot.Union()
		for _, change := range diff.Compare(old, new, diff.Options{}).Changes {
			if change.List == contract.ToolsKey {
				step[change.Item] = append(step[change.Item], change)
			}
		}
		return step
	})
	step, _ := l.steps.LoadOrStore([2]int{from, to}, compare)
	return step.(func() Step)()
}

// Successor returns the likely new name of a tool that the step renames, or "".
func (s Step) Successor(name string) string {
	for _, change := range s[name] {
		if successor, ok := change.New.(string); ok && change.Kind == diff.ItemRenamed {
			return successor
		}
	}
	return ""
}

// Merge returns the operation that the step most likely makes of a tool that it removes, or nil.
func (s Step) Merge(name string) *diff.Merge {
	for _, change := range s[name] {
		if change.Merge != nil {
			return change.Merge
		}
	}
	return nil
}

// Predecessor returns the former name of a tool that the step renames, or "".
func (s Step) Predecessor(name string) string {
	for former := range s {
		if s.Successor(former) == name {
			return former
		}
	}
	return ""
}

// A Link is a tool as one version has it.
type Link struct {
	*tool.Tool
	Version int // an index of [Lineage.Versions]
}

// Follow returns a tool as each version has it, through renames, from its earliest form to its latest.
// A name that is listed again later was not renamed. The result is empty if no version has the name.
func (l *Lineage) Follow(name string) []Link {
	first := slices.IndexFunc(l.Tools, lists(name))
	if first < 0 {
		return nil
	}
	links := l.ancestors(name, first)
	for i := first; i < len(l.Tools) && name != ""; i++ {
		if l.Tools[i][name] == nil {
			continue
		}
		links = append(links, Link{Tool: l.Tools[i][name], Version: i})
		if later := l.Tools[i+1:]; len(later) > 0 && !slices.ContainsFunc(later, lists(name)) {
			name = l.Step(i, i+1).Successor(name)
		}
	}
	return links
}

func lists(name string) func(map[string]*tool.Tool) bool {
	return func(tools map[string]*tool.Tool) bool { return tools[name] != nil }
}

// ancestors returns the earlier forms of a tool that a version is the first to have by its name.
func (l *Lineage) ancestors(name string, first int) []Link {
	var links []Link
	for i := first - 1; i >= 0; i-- {
		if l.Tools[i][name] == nil {
			name = l.Step(i, i+1).Predecessor(name)
		}
		if name == "" {
			break
		}
		links = append(links, Link{Tool: l.Tools[i][name], Version: i})
	}
	slices.Reverse(links)
	return links
}
