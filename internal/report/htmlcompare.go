package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report/webpage"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A comparer sets the two sides of one step beside each other. All that it shows comes from Server.Sides.
type comparer struct {
	from, to     string
	old, new     map[itemKey]any
	successors   map[string]string         // of renamed tools
	predecessors map[string]string         // the reverse
	renames      map[string][]rules.Rename // of fields, by tool
	paired       map[itemKey]*pairedItem
}

// An itemKey names an entry of a list. The zero value stands for the snapshot's head.
type itemKey struct{ list, name string }

func toolNamed(name string) itemKey { return itemKey{list: contract.ToolsKey, name: name} }

func newComparer(s Server) *comparer {
	c := &comparer{
		from:         clip(s.From, maxName),
		to:           clip(cmp.Or(s.To, "the live list"), maxName),
		old:          itemsOf(s.Sides.Old),
		new:          itemsOf(s.Sides.New),
		successors:   map[string]string{},
		predecessors: map[string]string{},
		renames:      map[string][]rules.Rename{},
		paired:       map[itemKey]*pairedItem{},
	}
	for _, rename := range s.Sides.Renames {
		if rename.Path == "" {
			c.successors[rename.Tool] = rename.To
			c.predecessors[rename.To] = rename.Tool
		} else {
			c.renames[rename.Tool] = append(c.renames[rename.Tool], rename)
		}
	}
	return c
}

// itemsOf returns the value of each item. Of two with one name the first counts.
func itemsOf(s *contract.Snapshot) map[itemKey]any {
	if s == nil {
		return nil
	}
	items := map[itemKey]any{{}: headOf(s)}
	for _, list := range s.Lists() {
		for _, item := range slices.Backward(*list.Items) {
			items[itemKey{list: list.Key, name: item.Name}] = item.Value
		}
	}
	return items
}

// at compares the place that a finding is about. It is empty if the sides agree there.
func (c *comparer) at(f rules.Finding) webpage.Comparison {
	keys := jsonv.Split(f.Path)
	switch {
	case f.Tool != "":
		return c.inTool(f)
	case len(keys) > 1 && itemNouns[keys[0]] != "":
		return c.compare(itemKey{list: keys[0], name: keys[1]}, keys[2:])
	case len(keys) > 0:
		return c.compare(itemKey{}, keys)
	}
	return webpage.Comparison{}
}

// inTool is at for a tool. A finding may go by the new name of its tool or field, and the pairs go by the old ones.
func (c *comparer) inTool(f rules.Finding) webpage.Comparison {
	name := cmp.Or(c.predecessors[f.Tool], f.Tool)
	keys := jsonv.Split(string(oldPathsOf(c.renames[name]).of(schema.Path(f.Path))))
	comparison := c.compare(toolNamed(name), keys)
	isSchemaChange := f.Kind != "" && f.Kind != diff.FieldChanged
	// In a union, a field can break though it reads as before: what changed is another field of its branch.
	for n := len(keys) - 1; len(comparison.Rows) == 0 && isSchemaChange && n > 0; n-- {
		comparison = c.compare(toolNamed(name), keys[:n])
	}
	return comparison
}

// compare returns what differs at the place that the keys lead to, in an item that goes by its old name.
func (c *comparer) compare(name itemKey, keys []string) webpage.Comparison {
	const mostRows = 60
	item := c.pair(name)
	var differing []partPair
	for _, path := range item.differences(keys) {
		differing = append(differing, partPair{old: item.old[path], new: item.new[path]})
	}
	if len(differing) == 0 {
		differing = item.rawDifferences(keys)
	}
	comparison := webpage.Comparison{
		From:   c.from,
		To:     c.to,
		HasOld: item.oldValue != nil,
		HasNew: item.newValue != nil,
		More:   max(len(differing)-mostRows, 0),
	}
	for _, pair := range first(differing, mostRows) {
		comparison.Rows = append(comparison.Rows, markedRow(pair.old, pair.new))
	}
	return comparison
}

// A partPair is one part on both sides. It is zero on a side that lacks it.
type partPair struct{ old, new part }

// A pairedItem is one item on both sides. The parts of a renamed field go by their old paths on both.
type pairedItem struct {
	oldValue, newValue any
	old, new           parts
	differing          []schema.Path // each before those within it
}

func (c *comparer) pair(name itemKey) *pairedItem {
	if c.paired[name] != nil {
		return c.paired[name]
	}
	item := &pairedItem{oldValue: c.old[name], newValue: c.new[name]}
	var renames []rules.Rename
	if name.list == contract.ToolsKey {
		item.newValue = c.new[toolNamed(cmp.Or(c.successors[name.name], name.name))]
		renames = c.renames[name.name]
	}
	item.old = partsOf(item.oldValue)
	item.new = underOldPaths(partsOf(item.newValue), renames)
	for _, path := range keysOfEither(item.old, item.new) {
		if item.old[path] != item.new[path] {
			item.differing = append(item.differing, path)
		}
	}
	slices.SortFunc(item.differing, comparePaths)
	c.paired[name] = item
	return item
}

// oldPaths holds the path that each renamed field had, by the one that it has.
type oldPaths map[schema.Path]schema.Path

func oldPathsOf(renames []rules.Rename) oldPaths {
	paths := oldPaths{}
	for _, rename := range renames {
		paths[schema.Path(rename.Path).Renamed(rename.To)] = schema.Path(rename.Path)
	}
	return paths
}

// of returns where a place was, before it or the fields around it were renamed.
func (paths oldPaths) of(path schema.Path) schema.Path {
	var old schema.Path
	for _, key := range jsonv.Split(string(path)) {
		old = old.Join(key)
		old = cmp.Or(paths[old], old)
	}
	return old
}

// underOldPaths moves the parts of each renamed field back to where they were.
func underOldPaths(all parts, renames []rules.Rename) parts {
	paths := oldPathsOf(renames)
	moved := parts{}
	for path, p := range all {
		moved[paths.of(path)] = p
	}
	return moved
}

// leadingMembers are shown before an item's other members, in this order.
var leadingMembers = []string{"name", "title", "description", "inputSchema", "outputSchema"}

func comparePaths(a, b schema.Path) int {
	rank := func(path schema.Path) int {
		for i, member := range leadingMembers {
			if path.Within(schema.Path("/" + member)) {
				return i
			}
		}
		return len(leadingMembers)
	}
	return cmp.Or(rank(a)-rank(b), slices.Compare(jsonv.Split(string(a)), jsonv.Split(string(b))))
}

// differences returns the paths of the parts that differ at a place, or within it.
// If the place is a keyword of a part, that part stands for it.
func (item *pairedItem) differences(keys []string) []schema.Path {
	if len(keys) == 0 {
		return item.differing
	}
	place := schema.Path("").Join(keys...)
	start, _ := slices.BinarySearchFunc(item.differing, place, comparePaths)
	end := start
	for end < len(item.differing) && item.differing[end].Within(place) {
		end++
	}
	if end > start {
		return item.differing[start:end]
	}
	for n := len(keys); n > 0; n-- {
		outer := schema.Path("").Join(keys[:n]...)
		switch {
		case item.old[outer] != item.new[outer]:
			return []schema.Path{outer}
		case item.old[outer] != part{}:
			return nil
		}
	}
	return nil
}

// rawDifferences returns as JSON what differs at a place, for changes that the wording of parts leaves out.
func (item *pairedItem) rawDifferences(keys []string) []partPair {
	old, inOld := jsonv.Get(item.oldValue, keys...)
	new, inNew := jsonv.Get(item.newValue, keys...)
	oldMembers, wasObject := old.(map[string]any)
	newMembers, isObject := new.(map[string]any)
	if wasObject && isObject {
		var differing []partPair
		for _, key := range keysOfEither(oldMembers, newMembers) {
			differing = append(differing, item.rawDifferences(append(slices.Clip(keys), key))...)
		}
		return differing
	}
	if inOld == inNew && jsonv.Equal(old, new) {
		return nil
	}
	raw := func(value any, exists bool) part {
		if !exists {
			return part{}
		}
		return part{name: jsonv.Pointer(keys...), terms: jsonv.Compact(value)}
	}
	return []partPair{{old: raw(old, inOld), new: raw(new, inNew)}}
}

// keysOfEither returns the keys that either map has, in order.
func keysOfEither[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// A part is what one row of a comparison shows of an item: a field of a schema, or another member.
type part struct{ name, terms, prose string }

// parts holds the parts of one item, by their paths in it.
type parts map[schema.Path]part

// partsOf splits an item's value into its parts. A nil value has none.
func partsOf(value any) parts {
	all := parts{}
	entry, isObject := value.(map[string]any)
	if !isObject && value != nil {
		all.addMember("", "entry", value)
	}
	for key, member := range entry {
		path := schema.Path("").Join(key)
		switch key {
		case tool.Input.Key(), tool.Output.Key():
			all.addSchema(tool.New(contract.Item{Value: value}), tool.Side(path))
		case "annotations", "capabilities", "serverInfo":
			all.addEach(path, key, member)
		case "arguments":
			all.addArguments(path, member)
		default:
			all.addMember(path, key, member)
		}
	}
	return all
}

func (all parts) addMember(path schema.Path, name string, value any) {
	prose, isText := value.(string)
	if isText && (name == "description" || name == "instructions") {
		all[path] = part{name: name, prose: prose}
	} else {
		all[path] = part{name: name, terms: jsonv.Compact(value)}
	}
}

// addEach makes a part of each member of an object.
func (all parts) addEach(path schema.Path, name string, value any) {
	members, isObject := value.(map[string]any)
	if !isObject {
		all.addMember(path, name, value)
	}
	for key, member := range members {
		all.addMember(path.Join(key), key, member)
	}
}

// addArguments makes a part of each of a prompt's arguments, which findings know by name.
func (all parts) addArguments(path schema.Path, value any) {
	arguments, isList := value.([]any)
	if !isList {
		all.addMember(path, "arguments", value)
	}
	for _, argument := range arguments {
		p := part{name: jsonv.At[string](argument, "name"), prose: jsonv.At[string](argument, "description")}
		if jsonv.At[bool](argument, "required") {
			p.terms = "required"
		}
		all[path.Join(p.name)] = p
	}
}

// addSchema makes a part of each field. A schema that cannot be read is one part, as it is written.
func (all parts) addSchema(t *tool.Tool, side tool.Side) {
	fields := fieldsOf(t, side)
	if fields == nil {
		all.addMember(side.Path(), side.Key(), t.Raw(side))
	}
	for _, f := range fields {
		name := cmp.Or(f.path.Field(), side.Key())
		if side == tool.Output && f.path != side.Path() {
			name = f.path.Subject()
		}
		all[f.path] = part{name: name, terms: f.terms, prose: f.description}
	}
}

// headOf returns what a snapshot says besides its lists, as if it were an item.
func headOf(s *contract.Snapshot) map[string]any {
	head := map[string]any{}
	if s.Instructions != nil {
		head["instructions"] = *s.Instructions
	}
	if s.Server != nil {
		head["serverInfo"] = s.Server
	}
	if s.Capabilities != nil {
		head["capabilities"] = s.Capabilities
	}
	return head
}

// markedRow marks what differs between two parts. A zero part is an absent one.
func markedRow(old, new part) webpage.Row {
	const unchangedProse = 200 // characters; it is only context
	if old.prose == new.prose {
		old.prose = text.Clip(old.prose, unchangedProse)
		new.prose = old.prose
	}
	switch {
	case old == part{}:
		return webpage.Row{New: unmarked(new)}
	case new == part{}:
		return webpage.Row{Old: unmarked(old)}
	}
	row := webpage.Row{Old: &webpage.Part{}, New: &webpage.Part{}}
	row.Old.Name, row.New.Name = text.MarkEdits(quotable(old.name), quotable(new.name))
	row.Old.Terms, row.New.Terms = text.MarkEdits(quotable(old.terms), quotable(new.terms))
	if old.prose+new.prose != "" {
		row.Old.Prose, row.New.Prose = text.MarkEdits(quotable(old.prose), quotable(new.prose))
	}
	return row
}

// unmarked returns a part that only one side has. Its name alone is marked, so that the rest stays easy to read.
func unmarked(p part) *webpage.Part {
	shown := &webpage.Part{
		Name:  []text.Span{{Text: quotable(p.name), Edited: true}},
		Terms: []text.Span{{Text: quotable(p.terms)}},
	}
	if p.prose != "" {
		shown.Prose = []text.Span{{Text: quotable(p.prose)}}
	}
	return shown
}

func quotable(s string) string { return safeLines(text.Clip(s, maxQuotation)) }
