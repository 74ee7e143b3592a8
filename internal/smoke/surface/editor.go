package surface

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

// An editor changes one file. A path is the keys that lead from its top to a value.
type editor struct {
	doc      *yamlfile.Doc
	original any      // the file as it was before any edit
	within   []string // the path of the part that is about this server
	date     string
	changes  []yamlfile.Change
	err      error

	// These are filled as they are needed, so that the file is searched once.
	entries   map[string][][]string      // paths, by the canonical name of the action that they describe
	names     map[string][]string        // what the value at a pointer may be called
	lists     map[string][]string        // the path of the server's list, by its key
	mentioned map[string]map[string]bool // the ids in the list at a pointer
}

func newEditor(doc *yamlfile.Doc, within []string, date string) (*editor, error) {
	e := &editor{
		doc: doc, within: within, date: date,
		names: map[string][]string{}, lists: map[string][]string{}, mentioned: map[string]map[string]bool{},
	}
	return e, doc.Decode(&e.original)
}

func (e *editor) set(path []string, value any) {
	e.changes = append(e.changes, yamlfile.Change{Keys: path, Value: value})
}

// finish makes the changes in the document.
func (e *editor) finish() error {
	if e.err != nil {
		return e.err
	}
	return e.doc.SetAll(e.changes)
}

// unquoted returns a scalar that is written as it is, as people write a date.
func unquoted(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func below(path []string, key string) []string { return append(slices.Clone(path), key) }

// mapping returns the mapping at a path, or nil.
func (e *editor) mapping(path []string) map[string]any {
	return jsonv.At[map[string]any](e.original, path...)
}

// member returns the value of a key in any case style, and whether the mapping has it.
func member(mapping map[string]any, key string) (any, bool) {
	value, ok := mapping[text.KeyAsSpelt(mapping, key)]
	return value, ok
}

// child returns the path of the first of the keys that a mapping has, as the file
// spells it. If it has none, that is the path of the first key.
func (e *editor) child(parent []string, keys ...string) []string {
	mapping := e.mapping(parent)
	for _, key := range keys {
		if _, ok := member(mapping, key); ok {
			return below(parent, text.KeyAsSpelt(mapping, key))
		}
	}
	return below(parent, keys[0])
}

// mappingsFrom returns the paths of the mappings at and below a path, outermost first.
func (e *editor) mappingsFrom(start []string) [][]string {
	var paths [][]string
	for queue := [][]string{start}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		switch value := jsonv.At[any](e.original, path...).(type) {
		case map[string]any:
			paths = append(paths, path)
			for _, key := range jsonv.Keys(value) {
				queue = append(queue, below(path, key))
			}
		case []any:
			for i := range value {
				queue = append(queue, below(path, strconv.Itoa(i)))
			}
		}
	}
	return paths
}

// findList returns the path of the server's list under a key, or of a new one. A list
// that lies more than one mapping deep is not the server's, but a single entry's.
func (e *editor) findList(key string) []string {
	if e.lists[key] == nil {
		e.lists[key] = e.searchForList(key)
	}
	return e.lists[key]
}

func (e *editor) searchForList(key string) []string {
	for _, path := range e.mappingsFrom(e.within) {
		if _, ok := member(e.mapping(path), key); ok && len(path) <= len(e.within)+1 {
			return e.child(path, key)
		}
	}
	return below(e.within, key)
}

// addOnce adds to a collection that does not mention id yet. A list gets the item,
// and a mapping gets the value under id.
func (e *editor) addOnce(path []string, id string, item, value any) {
	switch old := jsonv.At[any](e.original, path...).(type) {
	case map[string]any:
		if _, has := old[id]; !has {
			e.set(below(path, id), value)
		}
	case []any, nil:
		if !e.idsIn(path)[id] {
			e.set(below(path, "-"), item)
		}
	default:
		err := e.doc.Errorf(path, "%s is not a list, so it cannot be added to; make it one", path[len(path)-1])
		e.err = errors.Join(e.err, err)
	}
}

// idsIn returns the ids that a list has, by themselves or in brackets at the end of a sentence.
func (e *editor) idsIn(path []string) map[string]bool {
	pointer := jsonv.Pointer(path...)
	if ids := e.mentioned[pointer]; ids != nil {
		return ids
	}
	ids := map[string]bool{}
	jsonv.Strings(jsonv.At[any](e.original, path...), func(_ []string, s string, _ bool) {
		ids[s] = true
		// An id may itself hold brackets, so it may start at any of them.
		rest, closed := strings.CutSuffix(s, "]")
		for closed && strings.Contains(rest, "[") {
			_, rest, _ = strings.Cut(rest, "[")
			ids[rest] = true
		}
	})
	e.mentioned[pointer] = ids
	return ids
}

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
