// Package tool reads an entry of a tools/list: its schemas, its hints and how it
// must be called. The entry may be faulty; what it lacks reads as absent.
package tool

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Side is one of a tool's two schemas.
type Side schema.Path

// The sides.
const (
	Input  = Side(schema.Input)
	Output = Side(schema.Output)
)

// Sides returns Input and Output.
func Sides() []Side { return []Side{Input, Output} }

// Key returns the member of the entry that holds the schema.
func (s Side) Key() string { return strings.TrimPrefix(string(s), "/") }

// Path returns the path from the entry to the schema.
func (s Side) Path() schema.Path { return schema.Path(s) }

// Pointer returns the JSON pointer from the entry to the schema, or to the part
// of it that the keys lead to.
func (s Side) Pointer(keys ...string) string { return string(s.Path().Join(keys...)) }

// A Tool is one entry of a list. Its schemas are read when first needed, and it
// is safe for concurrent use. A nil *Tool stands for one that is not listed: its
// methods answer as for an empty entry.
type Tool struct {
	contract.Item
	graphs        *graphCache // nil unless it is of a List
	input, output atomic.Pointer[schema.Schema]
}

// New returns the view of an entry.
func New(item contract.Item) *Tool { return &Tool{Item: item} }

// A graphCache gives equal schemas one graph, for as long as some tool holds that.
type graphCache struct {
	slots     sync.Map // of *graphSlot, by jsonv.Hash
	nodesRead atomic.Int64
}

type graphSlot struct {
	sync.Mutex
	raw   any
	graph weak.Pointer[schema.Schema]
}

func (c *graphCache) read(raw any) *schema.Schema {
	if c == nil {
		return schema.Read(raw)
	}
	stored, isShared := c.slots.LoadOrStore(jsonv.Hash(raw), &graphSlot{raw: raw})
	slot := stored.(*graphSlot)
	if isShared && !jsonv.Equal(slot.raw, raw) {
		return schema.Read(raw)
	}
	slot.Lock()
	defer slot.Unlock()
	s := slot.graph.Value()
	if s == nil {
		s = schema.Read(raw)
		slot.graph = weak.Make(s)
		c.nodesRead.Add(int64(len(s.Nodes)))
	}
	return s
}

// maxKeptNodes is how many subschemas the lists of one call keep from one stage for the next. Each takes 600 bytes.
const maxKeptNodes = 50_000

// Release says that a stage is done with the tool's schemas. In a very long list they are then
// let go, to be read again if they are needed, since all together would take several times its memory.
func (t *Tool) Release() {
	if t != nil && t.graphs != nil && t.graphs.nodesRead.Load() > maxKeptNodes {
		t.input.Store(nil)
		t.output.Store(nil)
	}
}

// A List is a snapshot with its tools read. Whatever compares or inspects it shares their schemas.
type List struct {
	*contract.Snapshot
	tools  []*Tool // one for each of Snapshot.Tools
	byName map[string]*Tool
}

// An Entry is an item of any of a snapshot's lists.
type Entry struct {
	contract.Item
	Tool *Tool // nil unless the item is a tool
}

// Lists returns each snapshot as a List; a nil snapshot is empty. Equal schemas are
// read once, and are the same *schema.Schema in every tool and list of one call.
func Lists(snapshots ...*contract.Snapshot) []*List {
	graphs := new(graphCache)
	lists := make([]*List, len(snapshots))
	for i, snapshot := range snapshots {
		l := &List{Snapshot: cmp.Or(snapshot, &contract.Snapshot{}), byName: map[string]*Tool{}}
		for _, item := range l.Tools {
			t := &Tool{Item: item, graphs: graphs}
			l.tools = append(l.tools, t)
			if item.Name != "" && l.byName[item.Name] == nil {
				l.byName[item.Name] = t
			}
		}
		lists[i] = l
	}
	return lists
}

// Index is [Lists] for callers that only look tools up by name.
func Index(snapshots ...*contract.Snapshot) []map[string]*Tool {
	indexes := make([]map[string]*Tool, len(snapshots))
	for i, l := range Lists(snapshots...) {
		indexes[i] = l.byName
	}
	return indexes
}

// All returns the tools, in the snapshot's order. The caller must not change them.
func (l *List) All() []*Tool { return l.tools }

// Named returns the first tool with a name, or nil.
func (l *List) Named(name string) *Tool { return l.byName[name] }

// Entries returns the items of the list with a key, such as contract.ToolsKey. It is nil if that list is not given.
func (l *List) Entries(key string) []Entry {
	for _, list := range l.Lists() {
		if list.Key != key || *list.Items == nil {
			continue
		}
		entries := make([]Entry, len(*list.Items))
		for i, item := range *list.Items {
			entries[i].Item = item
			if key == contract.ToolsKey {
				entries[i].Tool = l.tools[i]
			}
		}
		return entries
	}
	return nil
}

// field returns the part of the entry that the keys lead to, or nil.
func (t *Tool) field(keys ...string) any {
	if t == nil {
		return nil
	}
	return jsonv.At[any](t.Value, keys...)
}

// Raw returns a schema as the server wrote it, or nil if there is none.
func (t *Tool) Raw(side Side) any { return t.field(side.Key()) }

// Schema returns a schema as read, or nil if there is none. It may have problems;
// see schema.Schema.Partial.
func (t *Tool) Schema(side Side) *schema.Schema {
	if t == nil {
		return nil
	}
	held := &t.input
	if side == Output {
		held = &t.output
	}
	for {
		if s := held.Load(); s != nil || t.Raw(side) == nil {
			return s
		}
		if s := t.graphs.read(t.Raw(side)); held.CompareAndSwap(nil, s) {
			return s
		}
	}
}

// Sites lists the places of a schema, less any invalid keywords. It is nil if there is no schema.
func (t *Tool) Sites(side Side) []schema.Site {
	s := t.Schema(side)
	if s == nil {
		return nil
	}
	return s.Partial().Sites(side.Path())
}

// Description returns the tool's description, or "".
func (t *Tool) Description() string { return jsonv.At[string](t.field("description")) }

// TaskOnly reports whether the tool refuses a call that is not made as a task.
func (t *Tool) TaskOnly() bool { return t.field("execution", "taskSupport") == "required" }
