// Package diff states what changed between two snapshots, as facts.
package diff

import "github.com/mcpdrift/mcpdrift/internal/jsonv"

// A Change is one difference.
type Change struct{}

// A Witness is a value that shows a break: arguments that only the old input
// schema accepts, or a result that only the new output schema allows.
type Witness struct {
	Output bool // Value is a result, not arguments
	Value  any
}

// MarshalJSON writes {"arguments": ...} or {"result": ...}.
func (w Witness) MarshalJSON() ([]byte, error) {
	key := "arguments"
	if w.Output {
		key = "result"
	}
	return []byte(jsonv.Compact(map[string]any{key: w.Value})), nil
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (w *Witness) UnmarshalJSON(data []byte) error {
	v, err := jsonv.Decode(data)
	if w.Value, w.Output = jsonv.Get(v, "result"); !w.Output {
		w.Value, _ = jsonv.Get(v, "arguments")
	}
	return err
}
