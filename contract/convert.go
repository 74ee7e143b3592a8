package contract

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// Converted returns a snapshot that was built by hand in the form that Parse
// gives its values: structs, float64 and other Go values become the JSON values
// that encoding/json writes for them. An item with no Name gets the one in its
// Value, and an item that is not an object has none. A nil snapshot is empty.
//
// The error names a value that JSON cannot hold, such as a channel or a cycle.
// The receiver is left as it is, and may share values with the result.
func (s *Snapshot) Converted() (*Snapshot, error) {
	if s == nil {
		return &Snapshot{}, nil
	}
	converted := *s
	objects := converted.objects()
	for _, key := range jsonv.Keys(objects) {
		if *objects[key] == nil {
			continue
		}
		value, err := jsonv.From(*objects[key])
		if err != nil {
			return nil, fmt.Errorf("%s is not JSON: %w", key, err)
		}
		*objects[key] = jsonv.At[map[string]any](value)
	}
	for _, list := range converted.Lists() {
		items := slices.Clone(*list.Items)
		for i, item := range items {
			value, err := jsonv.From(item.Value)
			if err != nil {
				return nil, fmt.Errorf("%s[%d] is not JSON: %w", list.Key, i, err)
			}
			fields, isObject := value.(map[string]any)
			if item.Name == "" || !isObject {
				item.Name = jsonv.At[string](fields, list.NameKey)
			}
			items[i] = Item{Name: item.Name, Value: value}
		}
		*list.Items = items
	}
	converted.Modes = maps.Clone(s.Modes)
	for name, mode := range s.Modes {
		var err error
		if converted.Modes[name], err = mode.Converted(); err != nil {
			return nil, fmt.Errorf("in the mode %s, %w", name, err)
		}
	}
	if s.OtherEra != nil {
		var err error
		if converted.OtherEra, err = s.OtherEra.Converted(); err != nil {
			return nil, fmt.Errorf("in the other era, %w", err)
		}
	}
	return &converted, nil
}
