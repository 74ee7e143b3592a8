package diff

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/wI2L/jsondiff"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A pair is one item on both sides; either may be nil.
type pair struct {
	old, new *tool.Entry
	merge    *Merge // what became of an old tool that has no pair
}

func (p pair) name() string { return cmp.Or(p.old, p.new).Name }

func (p pair) renamed() bool { return p.old != nil && p.new != nil && p.old.Name != p.new.Name }

// underNewName returns the pair as if the old item had had the new one's name.
func (p pair) underNewName() pair {
	fields := maps.Clone(p.old.Value.(map[string]any))
	if fields["name"] == p.old.Name {
		fields["name"] = p.new.Name
	}
	return pair{old: &tool.Entry{Item: contract.Item{Name: p.new.Name, Value: fields}, Tool: p.old.Tool}, new: p.new}
}

// pairUp pairs items by name, then by likeness. Items without a name are left
// out, and of several with one name, the first that changed stands for all.
func pairUp(old, new []tool.Entry, options Options) []pair {
	before := byName(old)
	after := byName(new)
	var pairs []pair
	var gone, added []*tool.Entry
	for _, name := range jsonv.Keys(before) {
		if after[name] == nil {
			gone = append(gone, before[name][0])
		} else {
			pairs = append(pairs, pair{
				old: firstChanged(before[name], after[name]),
				new: firstChanged(after[name], before[name]),
			})
		}
	}
	for _, name := range jsonv.Keys(after) {
		if before[name] == nil {
			added = append(added, after[name][0])
		}
	}
	return append(pairs, pairLeftovers(gone, added, pairs, options)...)
}

// pairLeftovers guesses what became of the items that are gone, and leaves the other new ones unpaired.
func pairLeftovers(gone, added []*tool.Entry, kept []pair, options Options) []pair {
	m := matcher[*tool.Entry]{describe: itemTraits, takesOldCalls: options.takesOldCalls}
	renames := m.successors(gone, added)
	isRenamed := func(e *tool.Entry) bool { return renames[e].sure && !gainsSelector(e.Tool, renames[e].to.Tool) }
	unexplained := slices.DeleteFunc(slices.Clone(gone), isRenamed)
	merges := findMerges(unexplained, added, kept)
	if len(merges) > 0 {
		isMerged := func(e *tool.Entry) bool { return merges[e] != nil }
		renames = m.successors(slices.DeleteFunc(slices.Clone(gone), isMerged), withoutTargets(added, merges))
	}
	var pairs []pair
	isSuccessor := map[*tool.Entry]bool{}
	for _, item := range gone {
		pairs = append(pairs, pair{old: item, new: renames[item].to, merge: merges[item]})
		isSuccessor[renames[item].to] = true
	}
	for _, item := range added {
		if !isSuccessor[item] {
			pairs = append(pairs, pair{new: item})
		}
	}
	return pairs
}

// takesOldCalls reports whether one tool is proven to take every call of another, and to declare all its parameters.
func (o Options) takesOldCalls(old, new *tool.Entry) bool {
	breaks := func(c Change) bool {
		return slices.Contains([]Kind{Broken, Undecided, Emptied, Filled, PropertyRemoved, PropertyRenamed}, c.Kind)
	}
	return old.Tool != nil && !slices.ContainsFunc(compareSchemas(tool.Input, old.Tool, new.Tool, o), breaks)
}

func byName(items []tool.Entry) map[string][]*tool.Entry {
	named := make(map[string][]*tool.Entry, len(items))
	for i, item := range items {
		if item.Name != "" {
			named[item.Name] = append(named[item.Name], &items[i])
		}
	}
	return named
}

func itemTraits(item *tool.Entry) traits {
	return traits{
		name:        item.Name,
		description: jsonv.At[string](item.Value, "description"),
		parts:       jsonv.Keys(jsonv.At[map[string]any](item.Value, tool.Input.Key(), "properties")),
	}
}

// firstChanged returns the first of the items that is not among the others, or else the first.
func firstChanged(items, others []*tool.Entry) *tool.Entry {
	if len(items) == 1 {
		return items[0]
	}
	known := map[string]bool{}
	for _, other := range others {
		known[jsonv.Key(other.Value)] = true
	}
	for _, item := range items {
		if !known[jsonv.Key(item.Value)] {
			return item
		}
	}
	return items[0]
}

// An itemDiff is what changed in one entry of a list.
type itemDiff struct {
	name    string // the old one, if there is one
	changes []Change
	patch   json.RawMessage // of a tool that is on both sides, and changed
}

func compareItems(list string, p pair, options Options) itemDiff {
	d := itemDiff{name: p.name()}
	switch {
	case p.old == nil:
		d.changes = []Change{{Kind: ItemAdded}}
	case p.new == nil:
		d.changes = []Change{{Kind: ItemRemoved, Merge: p.merge}}
	case p.renamed():
		d.changes = []Change{{Kind: ItemRenamed, Old: p.old.Name, New: p.new.Name}}
		d.changes = append(d.changes, withoutNameChange(compareContents(list, p.underNewName(), options), p)...)
	case jsonv.Equal(p.old.Value, p.new.Value):
		return d
	default:
		d.changes = compareContents(list, p, options)
	}
	if list == contract.ToolsKey && p.old != nil && p.new != nil {
		d.patch = patch(p.old.Value, p.new.Value)
	}
	for i := range d.changes {
		d.changes[i].List = list
		d.changes[i].Item = d.name
	}
	return d
}

func compareContents(list string, p pair, options Options) []Change {
	switch list {
	case contract.ToolsKey:
		return withTitlesOnce(compareTools(p, options))
	case contract.PromptsKey:
		return comparePrompts(p, options)
	}
	return compareFields("", fieldsOf(p.old), fieldsOf(p.new))
}

// withoutNameChange drops the changes that only repeat the rename of an item.
func withoutNameChange(changes []Change, p pair) []Change {
	return slices.DeleteFunc(changes, func(c Change) bool { return repeatsRename(c, p.old.Name, p.new.Name) })
}

// fieldsOf returns a copy of an item's members, apart from the given ones. Only objects have names.
func fieldsOf(item *tool.Entry, except ...string) map[string]any {
	fields := maps.Clone(item.Value.(map[string]any))
	delete(fields, contract.ShadowedKey) // a defect, not something the server changed
	for _, key := range except {
		delete(fields, key)
	}
	return fields
}

func compareTools(p pair, options Options) []Change {
	old := p.old.Tool
	new := p.new.Tool
	defer old.Release()
	defer new.Release()
	changes := compareSchemas(tool.Input, old, new, options)
	compared := []string{tool.Input.Key(), contract.DispatcherKey}
	if old.Dispatcher() != new.Dispatcher() {
		dispatcherOf := func(e *tool.Entry) any { return jsonv.At[any](e.Value, contract.DispatcherKey) }
		changes = append(changes, Change{Kind: ItemMoved, Old: dispatcherOf(p.old), New: dispatcherOf(p.new)})
	}
	// An output schema that comes or goes is a changed field, with nothing to prove.
	if old.Raw(tool.Output) != nil && new.Raw(tool.Output) != nil {
		changes = append(changes, compareSchemas(tool.Output, old, new, options)...)
		compared = append(compared, tool.Output.Key())
	}
	before := fieldsOf(p.old, compared...)
	after := fieldsOf(p.new, compared...)
	readOnly := old.Claims(tool.ReadOnly) || new.Claims(tool.ReadOnly)
	spellOutHints(before, readOnly)
	spellOutHints(after, readOnly)
	for _, c := range compareFields("", before, after) {
		c.Reason = noteDefault(p, c)
		if old.Raw(tool.Input) == nil && new.Raw(tool.Input) == nil && mayBeSchema(c.Path) {
			c = Change{Kind: Undecided, Path: tool.Input.Pointer(), Old: c.Old, New: c.New, Keyword: c.Keyword}
			c.Reason = "the tool has no inputSchema, and another of its fields changed"
		}
		changes = append(changes, c)
	}
	return changes
}

// mayBeSchema reports whether a path leads into a tool's field that the protocol does not define.
func mayBeSchema(path string) bool {
	defined := []string{"title", "description", "icons", "annotations", "execution", "_meta", tool.Output.Key()}
	return !slices.Contains(defined, jsonv.Split(path)[0])
}

// spellOutHints fills in the defaults that the specification gives, so that
// writing one out is no change. It drops the hints that mean nothing for a read-only tool.
func spellOutHints(fields map[string]any, readOnly bool) {
	hints := map[string]any{}
	for _, h := range tool.Hints() {
		hints[string(h)] = h.Default()
	}
	fillIn(fields, "annotations", hints)
	fillIn(fields, "execution", map[string]any{"taskSupport": "forbidden"})
	if filled, ok := fields["annotations"].(map[string]any); ok && readOnly {
		delete(filled, string(tool.Destructive))
		delete(filled, string(tool.Idempotent))
	}
}

// fillIn replaces an object among the fields with the defaults, overwritten by
// its own members. A field that is neither an object nor absent stays as it is.
func fillIn(fields map[string]any, key string, defaults map[string]any) {
	given, isObject := fields[key].(map[string]any)
	for name, v := range given {
		if v != nil {
			defaults[name] = v
		}
	}
	if isObject || fields[key] == nil {
		fields[key] = defaults
	}
}

// noteDefault says which value of a changed field the server did not write itself, if either.
func noteDefault(p pair, c Change) string {
	keys := jsonv.Split(c.Path)
	switch {
	case c.Old == nil || c.New == nil:
		return ""
	case jsonv.At[any](p.old.Value, keys...) == nil:
		return "The old value is the specification's default."
	case jsonv.At[any](p.new.Value, keys...) == nil:
		return "The new value is the specification's default."
	}
	return ""
}

func comparePrompts(p pair, options Options) []Change {
	var changes []Change
	for _, argument := range pairUp(argumentsOf(p.old), argumentsOf(p.new), options) {
		changes = append(changes, compareArguments(argument)...)
	}
	return append(changes, compareFields("", fieldsOf(p.old, "arguments"), fieldsOf(p.new, "arguments"))...)
}

// argumentsOf returns a prompt's arguments, which are a flat list of named objects.
func argumentsOf(prompt *tool.Entry) []tool.Entry {
	var arguments []tool.Entry
	for _, argument := range jsonv.At[[]any](prompt.Value, "arguments") {
		item := contract.Item{Name: jsonv.At[string](argument, "name"), Value: argument}
		arguments = append(arguments, tool.Entry{Item: item})
	}
	return arguments
}

func compareArguments(p pair) []Change {
	path := jsonv.Pointer("arguments", p.name())
	wasRequired := p.old != nil && jsonv.At[bool](p.old.Value, "required")
	isRequired := p.new != nil && jsonv.At[bool](p.new.Value, "required")
	var changes []Change
	switch {
	case p.new == nil:
		return []Change{{Kind: PropertyRemoved, Path: path}}
	case p.renamed():
		successor := p.underNewName()
		changes = []Change{{Kind: PropertyRenamed, Path: path, Old: p.old.Name, New: p.new.Name}}
		return append(changes, withoutNameChange(compareArguments(successor), p)...)
	case isRequired && !wasRequired:
		changes = []Change{{Kind: Broken, Path: path, Keyword: "required"}}
	case p.old == nil:
		changes = []Change{{Kind: PropertyAdded, Path: path}}
	case wasRequired && !isRequired:
		changes = []Change{{Kind: Relaxed, Path: path, Keyword: "required"}}
	}
	if p.old == nil {
		return changes
	}
	return append(changes, compareFields(path, fieldsOf(p.old, "required"), fieldsOf(p.new, "required"))...)
}

// operations returns the steps from old to new. jsondiff compares numbers as
// text, so respellings such as 1.0 for 1 are dropped here.
func operations(old, new any) jsondiff.Patch {
	ops, err := jsondiff.CompareWithoutMarshal(old, new)
	if err != nil { // not expected of converted values, but a difference must not be lost
		return jsondiff.Patch{{Type: jsondiff.OperationReplace, OldValue: old, Value: new}}
	}
	return slices.DeleteFunc(ops, func(op jsondiff.Operation) bool {
		return op.Type == jsondiff.OperationReplace && jsonv.Equal(op.OldValue, op.Value)
	})
}

// patch returns the RFC 6902 patch from old to new.
func patch(old, new any) json.RawMessage {
	steps := []any{}
	for _, op := range operations(old, new) {
		step := map[string]any{"op": op.Type, "path": op.Path}
		if op.Type != jsondiff.OperationRemove {
			step["value"] = op.Value
		}
		steps = append(steps, step)
	}
	return json.RawMessage(jsonv.Compact(steps))
}

// compareFields returns a FieldChanged for each value or whole array that
// differs between two objects, whose own path is at.
func compareFields(at string, old, new map[string]any) []Change {
	var changes []Change
	seen := map[string]bool{}
	for _, op := range operations(old, new) {
		keys := upToArray(old, jsonv.Split(op.Path))
		path := at + jsonv.Pointer(keys...)
		before := jsonv.At[any](old, keys...)
		after := jsonv.At[any](new, keys...)
		if seen[path] || before == nil && after == nil { // null is the same as absent
			continue
		}
		seen[path] = true
		keyword := strings.Join(keys, ".")
		changes = append(changes, Change{Kind: FieldChanged, Path: path, Keyword: keyword, Old: before, New: after})
	}
	return changes
}

// upToArray cuts the keys short where they lead into an array of v.
func upToArray(v any, keys []string) []string {
	for i := range keys {
		if jsonv.At[[]any](v, keys[:i]...) != nil {
			return keys[:i]
		}
	}
	return keys
}
