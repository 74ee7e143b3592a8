package refs

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
	"github.com/mcpdrift/mcpdrift/internal/schema"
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
	// respelt holds the tools by each way in which a client may write them.
	respelt map[string][]string
	// folded holds the last version's tools by [text.Fold].
	folded      map[string]string
	dispatchers func() []string // see findDispatchers
	// namesakes are the other servers that some client calls by one of the aliases.
	namesakes []*pinned
	// since is the version from which permissions are compared: the base's, or the last if nothing is pending.
	since int
}

// A fate is what has become of a tool.
type fate struct {
	// current is the tool's name in the last version, or "" if it is gone.
	current string
	// merge is the operation that a tool which is gone has most likely become, or nil.
	merge *diff.Merge
	// sure says that a rename needs no more of a caller than the new name.
	sure bool
	// inputs is what the current tool takes, and losses what it took and takes no more.
	inputs inputs
	losses []loss
	// onceFree holds the parameters that took any string, and now list theirs.
	onceFree []string
	// sunk holds the names that were parameters, and are now only members of one.
	sunk  []string
	links []history.Link // its forms, oldest first
}

func newPinned(aliases []string, versions []history.Version) *pinned {
	p := &pinned{
		Lineage: history.NewLineage(versions),
		name:    aliases[0],
		aliases: aliases,
		fates:   map[string]func() *fate{},
		respelt: map[string][]string{},
		folded:  map[string]string{},
		since:   len(versions) - 1,
	}
	p.dispatchers = sync.OnceValue(p.findDispatchers)
	for _, tools := range p.Tools {
		for name := range tools {
			if p.fates[name] == nil {
				p.fates[name] = sync.OnceValue(func() *fate { return p.trace(name) })
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.fates)) {
		if p.has(name) {
			p.folded[text.Fold(name)] = name
		}
		for _, spelling := range permission.Spellings(name) {
			p.respelt[spelling] = append(p.respelt[spelling], name)
		}
	}
	return p
}

func (p *pinned) last() map[string]*tool.Tool { return p.Tools[len(p.Tools)-1] }

// has reports whether the last version has a tool, in its list or in a catalogue.
func (p *pinned) has(name string) bool { return p.last()[name] != nil }

// knows reports whether any version has a tool.
func (p *pinned) knows(name string) bool { return p.fates[name] != nil }

// speltLike returns the tool of the last version whose name differs from one only in case and separators, or "".
func (p *pinned) speltLike(name string) string { return p.folded[text.Fold(name)] }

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
			return &fate{merge: p.mergeOf(latest)}
		}
		latest = history.Link{Tool: p.last()[successor], Version: end}
		links = append(links, latest)
	}
	f := &fate{current: latest.Name, inputs: inputsOf(latest.Tool), losses: p.lossesOf(links), links: links}
	f.onceFree = f.inputs.onceFreeIn(links)
	f.sunk = f.inputs.sunkIn(links)
	f.sure = text.Fold(name) == text.Fold(f.current) || takesAllOf(latest.Tool, p.Tools[p.lastWith(name)][name])
	return f
}

// mergeOf returns the operation of the last version that a tool's last form became, or nil.
func (p *pinned) mergeOf(latest history.Link) *diff.Merge {
	end := len(p.Versions) - 1
	for _, to := range []int{latest.Version + 1, end} {
		if merge := p.Step(latest.Version, min(to, end)).Merge(latest.Name); merge != nil && p.operationOf(merge).Tool != nil {
			return merge
		}
	}
	return nil
}

// operationOf returns the operation of the last version that a merge names. It is zero if there is none.
func (p *pinned) operationOf(merge *diff.Merge) tool.Operation {
	if !p.has(merge.Tool) {
		return tool.Operation{}
	}
	for _, o := range p.last()[merge.Tool].PossibleOperations() {
		if o.Pointer == jsonv.Pointer(merge.Parameter) && o.Value == merge.Value {
			return o
		}
	}
	return tool.Operation{}
}

// findDispatchers returns the tools of the last version that run others, or look as if they do.
func (p *pinned) findDispatchers() []string {
	var names []string
	for name, t := range p.last() {
		if t.LooksLikeDispatcher() && t.Dispatcher() == "" {
			names = append(names, name)
		}
		if p.has(t.Dispatcher()) {
			names = append(names, t.Dispatcher())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lastListing returns the last version that lists a tool itself, and not in a catalogue, or -1.
func (p *pinned) lastListing(name string) int {
	for i, tools := range slices.Backward(p.Tools) {
		if tools[name] != nil && tools[name].Dispatcher() == "" {
			return i
		}
	}
	return -1
}

// asCalled returns what a client sees of an operation of one version: the dispatcher, if it is behind one.
func (p *pinned) asCalled(version int, o tool.Operation) tool.Operation {
	if dispatcher := p.Tools[version][o.Tool.Dispatcher()]; dispatcher != nil {
		return tool.Operation{Tool: dispatcher}
	}
	return o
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
	if p.has(name) || p.fates[name]().merge != nil {
		return nil
	}
	before := p.lastWith(name)
	isUnrelated := func(other string) bool {
		return p.Tools[before][other] != nil || !p.has(other) || p.Step(before, before+1).Predecessor(other) != ""
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Tools[before+1])), isUnrelated)
}

// inputs holds a tool's parameters at any depth, by name alone, since text seldom says how they nest.
type inputs map[string]*parameter

type parameter struct {
	path   schema.Path            // of the outermost one with this name
	types  []string               // the JSON types that it allows
	values map[string]schema.Path // the strings that it lists, and where
	isTop  bool                   // one with this name is a parameter of the tool itself
	free   bool                   // it takes strings that it does not list
}

// A loss is a parameter that a tool took and takes no more, or one listed value of a parameter.
type loss struct {
	path      schema.Path
	parameter string
	value     string // "" if the parameter itself is lost
	successor string // of a parameter that was renamed
	sure      bool   // the successor takes the same types
}

func inputsOf(t *tool.Tool) inputs {
	all := inputs{}
	input := t.Schema(tool.Input)
	if input == nil {
		return all
	}
	for _, site := range input.Partial().Sites(schema.Input) {
		name := parameterAt(site.Path)
		if name == "" {
			continue
		}
		if all[name] == nil {
			all[name] = &parameter{path: site.Path, types: typesAt(site), values: map[string]schema.Path{}}
		}
		all[name].addValues(site)
		all[name].isTop = all[name].isTop || site.Path == schema.Input.Property(name)
	}
	return all
}

// parameterAt returns the name of the innermost parameter on a path.
func parameterAt(path schema.Path) string {
	for _, key := range slices.Backward(path.ValueKeys()) {
		if key != schema.AnyKey {
			return key
		}
	}
	return ""
}

func typesAt(site schema.Site) []string {
	isRefused := func(jsonType string) bool { return len(schema.Allowing(jsonType, site.Variants)) == 0 }
	return slices.DeleteFunc([]string{"array", "boolean", "number", "object", "string"}, isRefused)
}

func (p *parameter) addValues(site schema.Site) {
	for _, variant := range schema.Allowing("string", site.Variants) {
		listed := variant.Listed()
		p.free = p.free || len(listed) == 0
		for _, value := range listed {
			if s, ok := value.(string); ok && s != "" {
				p.values[s] = site.Path
			}
		}
	}
}

// lossesOf returns what the earlier versions of a tool took and the last does not.
func (p *pinned) lossesOf(links []history.Link) []loss {
	distinct := distinctInputs(links)
	current := inputsOf(distinct[len(distinct)-1].Tool)

	type identity struct{ parameter, value string }
	seen := map[identity]bool{}
	var losses []loss
	for _, link := range slices.Backward(distinct[:len(distinct)-1]) {
		old := inputsOf(link.Tool)
		for _, l := range old.lostIn(current) {
			if seen[identity{l.parameter, l.value}] {
				continue
			}
			seen[identity{l.parameter, l.value}] = true
			if l.value == "" {
				l.successor = p.successorOf(l.parameter, link.Version, links, current)
				l.sure = plainName().MatchString(l.successor) && slices.Equal(old[l.parameter].types, current[l.successor].types)
			}
			losses = append(losses, l)
		}
	}
	return losses
}

func (old inputs) lostIn(current inputs) []loss {
	var losses []loss
	for _, name := range slices.Sorted(maps.Keys(old)) {
		now := current[name]
		if now == nil {
			losses = append(losses, loss{path: old[name].path, parameter: name})
			continue
		}
		for _, value := range slices.Sorted(maps.Keys(old[name].values)) {
			if !now.free && now.values[value] == "" {
				losses = append(losses, loss{path: old[name].values[value], parameter: name, value: value})
			}
		}
	}
	return losses
}

// onceFreeIn returns the parameters that list their strings, and took any in one of the versions.
func (current inputs) onceFreeIn(links []history.Link) []string {
	names := map[string]bool{}
	for _, link := range distinctInputs(links) {
		for name, old := range inputsOf(link.Tool) {
			now := current[name]
			if old.free && now != nil && !now.free && len(now.values) > 0 {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// sunkIn returns the names that are only nested, and stood at the top in one of the versions.
func (current inputs) sunkIn(links []history.Link) []string {
	names := map[string]bool{}
	for _, link := range distinctInputs(links) {
		for name, old := range inputsOf(link.Tool) {
			if now := current[name]; now != nil && old.isTop && !now.isTop {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// distinctInputs leaves out each form of a tool that has the input schema of the one before it.
func distinctInputs(links []history.Link) []history.Link {
	sameInput := func(a, b history.Link) bool { return a.Schema(tool.Input) == b.Schema(tool.Input) }
	return slices.CompactFunc(slices.Clone(links), sameInput)
}

// successorOf follows a parameter through the renames after a version. It returns "" if that leads to no current one.
func (p *pinned) successorOf(name string, version int, links []history.Link, current inputs) string {
	for i := 1; i < len(links) && current[name] == nil; i++ {
		old := links[i-1]
		if old.Version < version || old.Schema(tool.Input) == links[i].Schema(tool.Input) {
			continue
		}
		for _, change := range p.Step(old.Version, links[i].Version)[old.Name] {
			path := schema.Path(change.Path)
			successor, _ := change.New.(string)
			if change.Kind == diff.PropertyRenamed && path.Within(schema.Input) && parameterAt(path) == name {
				name = successor
				break
			}
		}
	}
	if current[name] == nil {
		return ""
	}
	return name
}
