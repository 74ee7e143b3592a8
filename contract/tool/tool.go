// Package tool reads an entry of a tools/list: its schemas, its hints and how it
// must be called. The entry may be faulty; what it lacks reads as absent.
package tool

import (
	"strings"
	"sync"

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
	read          func(raw any) *schema.Schema
	input, output lazySchema
}

type lazySchema struct {
	once   sync.Once
	schema *schema.Schema
}

// New returns the view of an entry.
func New(item contract.Item) *Tool { return newTool(item, schema.Read) }

func newTool(item contract.Item, read func(raw any) *schema.Schema) *Tool {
	return &Tool{Item: item, read: read}
}

// Index returns the tools of each snapshot by name; a nil snapshot has none. Of
// two entries with one name the first counts. Equal schemas are read once, and
// are the same *schema.Schema in every tool and snapshot of one call.
func Index(snapshots ...*contract.Snapshot) []map[string]*Tool {
	var readers sync.Map // of func() *schema.Schema, by jsonv.Key
	readOnce := func(raw any) *schema.Schema {
		fresh := sync.OnceValue(func() *schema.Schema { return schema.Read(raw) })
		reader, _ := readers.LoadOrStore(jsonv.Key(raw), fresh)
		return reader.(func() *schema.Schema)()
	}
	indexes := make([]map[string]*Tool, len(snapshots))
	for i, snapshot := range snapshots {
		indexes[i] = map[string]*Tool{}
		if snapshot == nil {
			continue
		}
		for _, item := range snapshot.Tools {
			if item.Name != "" && indexes[i][item.Name] == nil {
				indexes[i][item.Name] = newTool(item, readOnce)
			}
		}
	}
	return indexes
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
	lazy := &t.input
	if side == Output {
		lazy = &t.output
	}
	lazy.once.Do(func() {
		if raw := t.Raw(side); raw != nil {
			lazy.schema = t.read(raw)
		}
	})
	return lazy.schema
}

// Description returns the tool's description, or "".
func (t *Tool) Description() string { return jsonv.At[string](t.field("description")) }

// TaskOnly reports whether the tool refuses a call that is not made as a task.
func (t *Tool) TaskOnly() bool { return t.field("execution", "taskSupport") == "required" }
