package refs

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// A pinned server is one whose tools are looked for. References must fit its last version.
type pinned struct {
	*history.Lineage
	name     string
	aliases  []string // what clients call the server; name comes first
	baseline string   // the label of the working tree's pin
	gaps     []string // see [history.Past]
	// fates holds every tool that any version has. Each is worked out when a file first names it.
	fates map[string]func() *fate
	// outlived holds the tools that the last version lacks or has a newer replacement for, sorted.
	outlived []string
}

// A fate is what has become of a tool.
type fate struct {
	// current is the tool's name in the last version, or "" if it is gone.
	current string
	// sure says that a rename needs no more of a caller than the new name.
	sure bool
	// inputs is what the current tool takes, and losses what it took and takes no more.
	inputs inputs
	losses []loss
	// onceFree holds the parameters that took any string, and now list theirs.
	onceFree []string
}

func newPinned(aliases []string, versions []history.Version) *pinned {
	p := &pinned{
		Lineage: history.NewLineage(versions),
		name:    aliases[0],
		aliases: aliases,
		fates:   map[string]func() *fate{},
	}
	for _, tools := range p.Tools {
		for name := range tools {
			if p.fates[name] == nil {
				p.fates[name] = sync.OnceValue(func() *fate { return p.trace(name) })
			}
		}
	}
	isCurrent := func(name string) bool { return p.has(name) && p.heir(name) == "" }
	p.outlived = slices.DeleteFunc(slices.Sorted(maps.Keys(p.fates)), isCurrent)
	return p
}

func (p *pinned) last() map[string]*tool.Tool { return p.Tools[len(p.Tools)-1] }

// has reports whether the last version has a tool.
func (p *pinned) has(name string) bool { return p.last()[name] != nil }

// knows reports whether any version has a tool.
func (p *pinned) knows(name string) bool { return p.fates[name] != nil }

func (p *pinned) hasPrompt(name string) bool {
	isNamed := func(prompt contract.Item) bool { return prompt.Name == name }
	return slices.ContainsFunc(p.Versions[len(p.Versions)-1].Snapshot.Prompts, isNamed)
}

// trace follows a tool to the last version.
func (p *pinned) trace(name string) *fate {
	links := p.Follow(name)
	latest := links[len(links)-1]
	if !p.has(latest.Name) {
		// A successor that came while the tool was still listed is new in no step that loses the tool.
		first := links[slices.IndexFunc(links, func(l history.Link) bool { return l.Name == name })]
		end := len(p.Versions) - 1
		successor := cmp.Or(p.Step(first.Version, end).Successor(name), p.replacementOf(latest.Tool))
		if successor == "" {
			return &fate{}
		}
		latest = history.Link{Tool: p.last()[successor], Version: end}
		links = append(links, latest)
	}
	f := &fate{current: latest.Name, inputs: inputsOf(latest.Tool), losses: p.lossesOf(links)}
	f.onceFree = f.inputs.onceFreeIn(links)
	f.sure = text.Fold(name) == text.Fold(f.current) || takesAllOf(latest.Tool, p.Tools[p.lastWith(name)][name])
	return f
}

// lastWith returns the last version that has a known tool.
func (p *pinned) lastWith(name string) int {
	last := len(p.Tools) - 1
	for p.Tools[last][name] == nil {
		last--
	}
	return last
}

// takesAllOf reports whether a successor declares every parameter of the tool that it replaces.
func takesAllOf(successor, old *tool.Tool) bool {
	declared := successor.Schema(tool.Input).Top().Merged()
	isMissing := func(name string) bool { return !declared.Declares(name) }
	return !slices.ContainsFunc(old.Schema(tool.Input).Top().Merged().Declared(), isMissing)
}

// heir returns the tool that a guard of another should cover too, or "". For a lost tool it is the
// successor. For a deprecated one it is the replacement, if a guard may be older than that.
func (p *pinned) heir(name string) string {
	if !p.has(name) {
		return p.fates[name]().current
	}
	replacement := p.replacementOf(p.last()[name])
	cameLater := func(tools map[string]*tool.Tool) bool { return tools[name] != nil && tools[replacement] == nil }
	if !slices.ContainsFunc(p.Tools, cameLater) {
		return ""
	}
	return replacement
}

var (
	wordDeprecated   = text.LazyRegexp(`(?i)deprecat`)
	namedReplacement = text.LazyRegexp(
		`(?i)\b(?:use|prefer|(?:replaced|superseded) by|in favou?r of) (?:the )?\W?([\w./-]*\w)`,
	)
)

// replacementOf returns the tool of the last list that a deprecated one says to use instead, or "".
func (p *pinned) replacementOf(t *tool.Tool) string {
	if !tool.SaysDeprecated(jsonv.At[map[string]any](t.Value)) {
		return ""
	}
	notice := t.Description()
	if at := wordDeprecated().FindStringIndex(notice); at != nil {
		notice = notice[at[0]:]
	}
	for _, match := range namedReplacement().FindAllStringSubmatch(notice, -1) {
		if match[1] != t.Name && p.has(match[1]) {
			return match[1]
		}
	}
	return ""
}

// cameInPlaceOf returns the tools that were new in the first list without a lost one, and
// that are still listed. It leaves out those that are known to be other tools renamed.
func (p *pinned) cameInPlaceOf(name string) []string {
	if p.has(name) {
		return nil
	}
	before := p.lastWith(name)
	isUnrelated := func(other string) bool {
		return p.Tools[before][other] != nil || !p.has(other) || p.Step(before, before+1).Predecessor(other) != ""
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Tools[before+1])), isUnrelated)
}
