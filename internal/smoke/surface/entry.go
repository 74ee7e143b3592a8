package surface

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
)

const discrepanciesKey = "known_discrepancies"

// entriesOf returns the paths of the mappings in which the file describes an action.
func (e *editor) entriesOf(a call.Action) [][]string {
	if e.entries == nil {
		e.indexEntries()
	}
	candidates := slices.Clone(e.entries[call.Canonical(a.Name)])
	return slices.DeleteFunc(candidates, func(path []string) bool { return !e.describes(path, a) })
}

// indexEntries files each entry under every name by which describes could know it.
func (e *editor) indexEntries() {
	e.entries = map[string][][]string{}
	for _, path := range e.mappingsFrom(nil) {
		if !e.isEntry(path) {
			continue
		}
		names := slices.Concat(e.namesOf(path), e.namesInHalves(path), []string{e.toolAndAction(path)})
		for i, name := range names {
			names[i] = call.Canonical(name)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			e.entries[name] = append(e.entries[name], path)
		}
	}
}

// isEntry reports whether a mapping describes some operation: it has evidence, or is in a collection of them.
func (e *editor) isEntry(path []string) bool {
	ours := func(key string) bool {
		folded := text.Fold(key)
		return folded == text.Fold(call.BlockKey) || folded == text.Fold(discrepanciesKey)
	}
	if len(path) == 0 || slices.ContainsFunc(path, ours) {
		return false
	}
	if _, ok := member(e.mapping(path), "evidence"); ok {
		return true
	}
	return len(path) > 1 && text.HasWord(path[len(path)-2], "operations", "actions", "tools", "endpoints")
}

// describes reports whether an entry is that of an action.
func (e *editor) describes(path []string, a call.Action) bool {
	wanted := call.Canonical(a.Name)
	isWanted := func(name string) bool { return call.Canonical(name) == wanted }
	wholeNames := e.namesOf(path)
	// An entry for one action of a tool is not the entry of the whole tool.
	action := jsonv.At[string](e.mapping(path), "action")
	if a.Value == "" && action != "" && !isWanted(action) {
		wholeNames = []string{e.toolAndAction(path)}
	}
	return slices.ContainsFunc(wholeNames, isWanted) || slices.ContainsFunc(e.namesInHalves(path), isWanted)
}

// toolAndAction returns the name of an entry that gives the two under keys of their own.
func (e *editor) toolAndAction(path []string) string {
	entry := e.mapping(path)
	toolName := cmp.Or(jsonv.At[string](entry, "tool"), jsonv.At[string](entry, "mcp_tool"))
	return toolName + " " + jsonv.At[string](entry, "action")
}

// namesInHalves returns the names made of a tool's or resource's, here or further out, and the action's.
func (e *editor) namesInHalves(path []string) []string {
	var names []string
	for depth := len(path); depth > 0; depth-- {
		for _, outer := range e.namesOf(path[:depth]) {
			for _, name := range e.namesOf(path) {
				names = append(names, outer+" "+name)
			}
		}
	}
	return names
}

// namesOf returns what the value at a path may be called: its key, and the values of its naming keys.
func (e *editor) namesOf(path []string) []string {
	pointer := jsonv.Pointer(path...)
	if known := e.names[pointer]; known != nil {
		return known
	}
	names := []string{path[len(path)-1]}
	for _, key := range []string{"tool", "mcp_tool", "resource", "action", "operation", "operation_id", "name", "id"} {
		value, _ := member(e.mapping(path), key)
		if name, _ := value.(string); name != "" {
			names = append(names, name)
		}
	}
	e.names[pointer] = names
	return names
}
