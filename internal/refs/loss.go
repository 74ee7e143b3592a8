package refs

import (
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// inputs holds a tool's parameters at any depth, by name alone, since text seldom says how they nest.
type inputs map[string]*parameter

type parameter struct {
	path   schema.Path            // of the outermost one with this name
	types  []string               // the JSON types that it allows
	values map[string]schema.Path // the strings that it lists, and where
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
