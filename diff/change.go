// Package diff states what changed between two snapshots, as facts.
package diff

import "github.com/mcpdrift/mcpdrift/internal/base/jsonv"

// A Kind says what sort of fact a Change states.
type Kind string

// Kinds of change to an item, or to the snapshot itself.
const (
	ItemAdded   Kind = "item-added"
	ItemRemoved Kind = "item-removed"
	// ItemRenamed has the likely successor's name in New.
	ItemRenamed Kind = "item-renamed"
	// ItemMoved has a tool's dispatcher in Old and New. That is nil on a side where the tool is listed.
	ItemMoved Kind = "item-moved"
	// CatalogUnread means that the new snapshot has a dispatcher, which is the Item, and does not say what is
	// behind it. Values names the tools that the old one had there, which were not compared.
	CatalogUnread Kind = "unread"
	// FieldChanged is about a value that validates nothing, such as a description,
	// a default or a hint. Keyword is its name; hints have their defaults filled in.
	FieldChanged Kind = "field-changed"
)

// Kinds of change to a schema, or to a prompt's arguments.
const (
	PropertyAdded   Kind = "property-added"
	PropertyRemoved Kind = "property-removed"
	// PropertyRenamed has the likely successor's name in New.
	PropertyRenamed Kind = "property-renamed"
	// Broken means that Keyword now refuses a call, or allows a result, that it did not.
	Broken Kind = "broken"
	// Relaxed is the reverse: more calls are accepted, or fewer results allowed.
	Relaxed Kind = "relaxed"
	// Absorbed means that a branch of a union no longer takes some values, and only one without
	// properties does. Keyword is the one that they fail, or "" if the branch is gone.
	Absorbed Kind = "absorbed"
	// Defaulted means that a required field of the result has become optional, with a default.
	Defaulted Kind = "defaulted"
	// Untyped means that a parameter no longer says what type it has.
	Untyped Kind = "untyped"
	// Undecided means that no proof was found either way, for the given Reason.
	Undecided Kind = "undecided"
	// Emptied means that the schema has lost all its properties.
	Emptied Kind = "emptied"
	// Filled means that a schema that was empty or invalid has become a real one.
	Filled Kind = "filled"
	// Reworded means that the schema differs only in what the allowances overlook.
	// With a Reason, nothing broke, and the search for what was relaxed did not finish.
	Reworded Kind = "reworded"
)

// A Change is one difference, with one cause.
type Change struct {
	Kind Kind
	// List is tools, prompts, resourceTemplates or resources, and Item a name in
	// it. Both are empty for a change to the snapshot itself.
	List, Item string
	// Path is a JSON pointer into the item, as if every $ref and union were inlined.
	Path    string
	Keyword string
	// Old and New are the keyword's values; nil if it is absent.
	Old, New any
	// Values lists the enum members that are affected, if the wider side lists its values.
	// For a format that names an integer's size, it holds an integer that no longer fits.
	Values []any
	// Closed marks a property added to an object that allowed no other.
	Closed bool
	// Conditional marks a keyword that applies only under a condition.
	Conditional bool
	// Branch names the branches of unions that the change is in, if it is in some and not in others.
	Branch string
	// Origin points to the subschema that the change is about, in the old or the new document.
	// It tells apart changes that have the same Path.
	Origin string
	// Examples holds values at the place that only one side allows, if any were found.
	Examples []any
	// OldTypes and NewTypes name the types that the whole place allows; nil if it allows any.
	OldTypes, NewTypes []string
	// Alternative means that Old and New describe one of the place's alternatives, and not the place.
	Alternative bool
	// OtherType means that an enum refuses values because none of its members has their type.
	OtherType bool
	// Fingerprint stands for the whole new schema, if an undecided change may hide any edit to it.
	Fingerprint string
	// Witness shows the break, if validation can. A removal or rename that breaks has the break's Keyword too.
	Witness *Witness
	// Reason says why a change is undecided, or which of its values is a default.
	Reason string
	// Merge names the operation that a removed tool most likely became, if it became one.
	Merge *Merge

	sure bool // a rename keeps the spelling or the description, so it is more than likely
}

// A Merge is one operation of a tool that does several: a call of Tool, whose Parameter has the Value.
type Merge struct {
	Tool      string `json:"tool"`
	Parameter string `json:"parameter"`
	Value     string `json:"value"`
}

// String words the operation, as in: card_write with action: "update".
func (m Merge) String() string {
	return m.Tool + " with " + m.Parameter + ": " + jsonv.Compact(m.Value)
}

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
	value, err := jsonv.From(w.Value)
	if err != nil {
		return nil, err
	}
	return []byte(jsonv.Compact(map[string]any{key: value})), nil
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (w *Witness) UnmarshalJSON(data []byte) error {
	v, err := jsonv.Decode(data)
	w.Value, w.Output = jsonv.Get(v, "result")
	if !w.Output {
		w.Value, _ = jsonv.Get(v, "arguments")
	}
	return err
}
