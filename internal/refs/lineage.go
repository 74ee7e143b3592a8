package refs

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A lineage is the successive lists of one server. The last is the one that references must fit.
type lineage struct {
	name    string
	aliases []string // what clients call the server; name comes first
	lists   []*contract.Snapshot
	tools   []map[string]*tool.Tool // of each list, by name
	// fates holds every tool that any list has. Each is worked out when a file first names it.
	fates map[string]func() *fate
	// outlived holds the tools that the last list lacks or has a newer replacement for, sorted.
	outlived []string
	// renamesAfter gives, for each list but the last, the tools that the next one renames.
	renamesAfter []func() map[string]string
}

// A fate is what has become of a tool.
type fate struct {
	// current is the tool's name in the last list, or "" if it is gone.
	current string
	// sure says that a rename needs no more of a caller than the new name.
	sure bool
	// inputs is what the current tool takes, and losses what it took and takes no more.
	inputs inputs
	losses []loss
	// onceFree holds the parameters that took any string, and now list theirs.
	onceFree []string
}

func newLineage(aliases []string, lists []*contract.Snapshot) *lineage {
	l := &lineage{
		name:    aliases[0],
		aliases: aliases,
		lists:   lists,
		tools:   tool.Index(lists...),
		fates:   map[string]func() *fate{},
	}
	for i, tools := range l.tools {
		for name := range tools {
			if name != "" && l.fates[name] == nil {
				l.fates[name] = sync.OnceValue(func() *fate { return l.trace(name, i) })
			}
		}
	}
	for i := range len(lists) - 1 {
		renames := func() map[string]string { return renamedTools(l.tools[i], l.tools[i+1]) }
		l.renamesAfter = append(l.renamesAfter, sync.OnceValue(renames))
	}
	isCurrent := func(name string) bool { return l.has(name) && l.heir(name) == "" }
	l.outlived = slices.DeleteFunc(slices.Sorted(maps.Keys(l.fates)), isCurrent)
	return l
}

func (l *lineage) last() map[string]*tool.Tool { return l.tools[len(l.tools)-1] }

// has reports whether the last list has a tool.
func (l *lineage) has(name string) bool { return l.last()[name] != nil }

// knows reports whether any list has a tool.
func (l *lineage) knows(name string) bool { return l.fates[name] != nil }

func (l *lineage) hasPrompt(name string) bool {
	isNamed := func(prompt contract.Item) bool { return prompt.Name == name }
	return slices.ContainsFunc(l.lists[len(l.lists)-1].Prompts, isNamed)
}

// trace follows a tool from the first list that has it to the last list.
func (l *lineage) trace(name string, first int) *fate {
	versions := l.follow(name, first)
	latest := versions[len(versions)-1]
	if !l.has(latest.Name) {
		// A successor that came while the tool was still listed is new in no step that loses the tool.
		successor := cmp.Or(renamedTools(l.tools[first], l.last())[name], l.replacementOf(latest))
		if successor == "" {
			return &fate{}
		}
		latest = l.last()[successor]
		versions = append(versions, latest)
	}
	versions = slices.Concat(l.ancestors(name, first), versions)
	f := &fate{current: latest.Name, inputs: inputsOf(latest), losses: lossesOf(versions)}
	f.onceFree = f.inputs.onceFreeIn(versions)
	f.sure = text.Fold(name) == text.Fold(f.current) || takesAllOf(latest, l.latestNamed(name))
	return f
}

// follow returns the versions of a tool from one list on, through renames.
func (l *lineage) follow(name string, first int) []*tool.Tool {
	var versions []*tool.Tool
	for i := first; i < len(l.tools); i++ {
		if l.tools[i][name] == nil {
			continue
		}
		versions = append(versions, l.tools[i][name])
		hasIt := func(later map[string]*tool.Tool) bool { return later[name] != nil }
		listedAgain := slices.ContainsFunc(l.tools[i+1:], hasIt)
		if !listedAgain && i < len(l.renamesAfter) {
			name = l.renamesAfter[i]()[name]
		}
	}
	return versions
}

// ancestors returns the last version of each tool that became the one which a list is the first to have.
func (l *lineage) ancestors(name string, first int) []*tool.Tool {
	var versions []*tool.Tool
	for i := first - 1; i >= 0; i-- {
		for old, successor := range l.renamesAfter[i]() {
			if successor == name {
				name = old
				versions = slices.Insert(versions, 0, l.tools[i][old])
				break
			}
		}
	}
	return versions
}

func (l *lineage) latestNamed(name string) *tool.Tool {
	for _, tools := range slices.Backward(l.tools) {
		if tools[name] != nil {
			return tools[name]
		}
	}
	return nil
}

// takesAllOf reports whether a successor declares every parameter of the tool that it replaces.
func takesAllOf(successor, old *tool.Tool) bool {
	declared := successor.Schema(tool.Input).Top().Merged()
	isMissing := func(name string) bool { return !declared.Declares(name) }
	return !slices.ContainsFunc(old.Schema(tool.Input).Top().Merged().Declared(), isMissing)
}

// renamedTools returns the likely successors of the tools that only the old list has.
func renamedTools(old, new map[string]*tool.Tool) map[string]string {
	renames := map[string]string{}
	for _, change := range diff.Compare(onlyIn(old, new), onlyIn(new, old), diff.Options{}).Changes {
		if successor, ok := change.New.(string); ok && change.Kind == diff.ItemRenamed {
			renames[change.Item] = successor
		}
	}
	return renames
}

// onlyIn returns the tools that another list lacks. Leaving the rest out spares the proofs about them.
func onlyIn(tools, other map[string]*tool.Tool) *contract.Snapshot {
	only := &contract.Snapshot{Tools: []contract.Item{}}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		if other[name] == nil {
			only.Tools = append(only.Tools, tools[name].Item)
		}
	}
	return only
}
