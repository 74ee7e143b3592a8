package tool

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// An Operation is what an agent can have done: a tool, or one value of the enum or tag
// by which a tool chooses what to do.
type Operation struct {
	Tool *Tool
	// Pointer leads from a call's arguments to the member that chooses, and Value is what that holds.
	// Both are "" if the operation is the whole tool.
	Pointer, Value string
}

// Name returns TOOL or TOOL.VALUE.
func (o Operation) Name() string {
	if o.Value == "" {
		return o.Tool.Name
	}
	return o.Tool.Name + "." + o.Value
}

// Writes reports whether the operation may change something, as any may unless its tool says that it only reads.
func (o Operation) Writes() bool { return !o.Tool.Claims(ReadOnly) }

// Operations returns one operation for each value of the tool's Selector, or else the whole tool.
// It rests on a guess; where safety depends on the answer, use PossibleOperations.
func (t *Tool) Operations() []Operation {
	if name := t.Selector(); name != "" {
		return t.operationsOf(jsonv.Pointer(name), t.arguments().Merged().Property(name).Merged())
	}
	return []Operation{{Tool: t}}
}

// PossibleOperations returns one operation for each value of every enum that may choose what the tool does:
// the Selector, and every required enum or tag, also inside a required object. With none, it returns the whole tool.
func (t *Tool) PossibleOperations() []Operation {
	found := t.operationsIn("", t.arguments().Merged(), t.Selector())
	if found == nil {
		return []Operation{{Tool: t}}
	}
	return found
}

// SelectedBy reports whether a call with these arguments may run the operation. If they give
// its member a value that is not listed, or none, the server may fall back to any.
func (o Operation) SelectedBy(args map[string]any) bool {
	if o.Pointer == "" {
		return true
	}
	keys := jsonv.Split(o.Pointer)
	given := jsonv.At[any](args, keys...)
	member := o.Tool.arguments().Merged()
	for _, key := range keys {
		member = member.Property(key).Merged()
	}
	return given == o.Value || given == nil || !member.Lists(given)
}

// selectorNames are the usual names of a Selector.
var selectorNames = vocab.Names{"action", "operation", "op", "method", "command", "cmd", "subcommand", "verb"}

// Selector returns the parameter by which the tool most likely chooses what to do, or "".
// That is an enum with a usual name, the tag of a union, or a required enum of verbs.
func (t *Tool) Selector() string {
	top := t.arguments().Merged()
	values := func(name string) []string { return Choices(top.Property(name).Merged()) }
	enums := slices.DeleteFunc(top.Declared(), func(name string) bool { return values(name) == nil })
	if len(enums) == 0 {
		return ""
	}
	for _, usual := range selectorNames {
		if i := slices.IndexFunc(enums, vocab.Names{usual}.Has); i >= 0 {
			return enums[i]
		}
	}
	if variants := t.arguments().Variants(); len(variants) > 1 {
		if tag := schema.Tag(variants); slices.Contains(enums, tag) {
			return tag
		}
	}
	for _, name := range enums {
		if top.MayRequire(name) && mostlyVerbs(values(name)) {
			return name
		}
	}
	return ""
}

func mostlyVerbs(values []string) bool {
	verbs := 0
	for _, value := range values {
		if vocab.EffectOf(value) != vocab.Unknown {
			verbs++
		}
	}
	return 2*verbs > len(values)
}

// Choices returns the strings that the enums and consts of a place list, or nil.
func Choices(v schema.Variant) []string {
	var choices []string
	for _, value := range v.Listed() {
		if s, _ := value.(string); s != "" {
			choices = append(choices, s)
		}
	}
	return choices
}

// Parameters returns the names that the input declares in any of its branches, sorted.
func (t *Tool) Parameters() []string { return t.arguments().Merged().Declared() }

// arguments returns the place of a call's arguments. It is empty if the input schema has no meaning.
func (t *Tool) arguments() schema.Place {
	input := t.Schema(Input)
	if input == nil {
		return schema.Place{}
	}
	return input.Partial().Top()
}

// deepestSelector bounds the search through required objects, which a recursive schema makes endless.
const deepestSelector = 3

// operationsIn returns the operations that the required members of an object choose, and its member also.
func (t *Tool) operationsIn(pointer string, object schema.Variant, also string) []Operation {
	var found []Operation
	for _, name := range object.Declared() {
		if name != also && !object.MayRequire(name) {
			continue
		}
		below := pointer + jsonv.Pointer(name)
		member := object.Property(name).Merged()
		found = append(found, t.operationsOf(below, member)...)
		if len(jsonv.Split(below)) < deepestSelector {
			found = append(found, t.operationsIn(below, member, "")...)
		}
	}
	return found
}

func (t *Tool) operationsOf(pointer string, member schema.Variant) []Operation {
	var found []Operation
	for _, value := range Choices(member) {
		found = append(found, Operation{Tool: t, Pointer: pointer, Value: value})
	}
	return found
}
