package call

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// plainSelector is the name of a Selector that leaves no doubt of what it is.
const plainSelector = "action"

// A Listed is a tool of the live list, with what the pin says of it.
type Listed struct {
	Name   string
	Live   *tool.Tool
	Pinned *tool.Tool // nil for a tool that is new
	// Input is the live input schema without its invalid keywords. It is never nil, but its Root may be.
	Input *schema.Schema
	// Selector is the parameter by which it chooses what to do, or "". Values are that one's.
	Selector string
	Values   []string

	// isInDoubt says that Live may not be what the server runs: the list has two
	// tools of this name, or it is in a catalogue and only the pin speaks of it.
	isInDoubt bool
}

// listTools returns by name the live tools, and those of a catalogue. pinned and live hold both kinds.
func listTools(pinned, live *tool.List) (listed, catalog map[string]*Listed) {
	listed = map[string]*Listed{}
	catalog = map[string]*Listed{}
	for _, t := range live.All() {
		switch {
		case t.Dispatcher() != "":
			catalog[t.Name] = newListed(t, pinned.Named(t.Name))
		case listed[t.Name] != nil:
			listed[t.Name].isInDoubt = true
		case t.Name != "":
			listed[t.Name] = newListed(t, pinned.Named(t.Name))
		}
	}
	for _, t := range pinned.All() {
		if t.Dispatcher() != "" && live.Named(t.Name) == nil {
			catalog[t.Name] = newListed(t, t)
			catalog[t.Name].isInDoubt = true
		}
	}
	return listed, catalog
}

func newListed(live, pinned *tool.Tool) *Listed {
	t := &Listed{Name: live.Name, Pinned: pinned, Live: live, Selector: live.Selector()}
	t.Input = cmp.Or(live.Schema(tool.Input), &schema.Schema{}).Partial()
	t.Values = t.Param(t.Selector).Choices()
	return t
}

// markedReadOnly reports whether the tool is marked read-only, and was when it was pinned.
func (t *Listed) markedReadOnly() bool {
	wasMarked := t.Pinned == nil || t.Pinned.Claims(tool.ReadOnly)
	return t.Live.Claims(tool.ReadOnly) && wasMarked && !t.isInDoubt
}

// markedWriting reports whether the tool's hints say that it writes. One that is in doubt counts as writing.
func (t *Listed) markedWriting() bool {
	if t.isInDoubt || t.Live.Denies(tool.ReadOnly) {
		return true
	}
	return t.Live.Claims(tool.Destructive) && !t.markedReadOnly()
}

// Accepts reports whether arguments fit the live input schema.
func (t *Listed) Accepts(args map[string]any) bool {
	if t.Input.Root == nil {
		return false
	}
	ok, _ := t.Input.Accepts(args)
	return ok
}

// A Param is what a tool's schema says of one top-level parameter, in all its forms at once.
type Param struct {
	Name string
	schema.Variant
}

// Param returns a parameter. One that is not declared has only its name.
func (t *Listed) Param(name string) Param {
	return Param{Name: name, Variant: t.Input.Top().Merged().Property(name).Merged()}
}

// Params returns the declared parameters, less the one that selects an action.
func (t *Listed) Params() []Param {
	var params []Param
	for _, name := range t.Input.Top().Merged().Declared() {
		if name != t.Selector {
			params = append(params, t.Param(name))
		}
	}
	return params
}

// Choices returns the strings that the parameter's enums list, or nil.
func (p Param) Choices() []string { return tool.Choices(p.Variant) }

// action returns the action that a value selects, yet to be classified.
func (t *Listed) action(value string) Action {
	a := Action{Name: t.Name, Tool: t, Value: value}
	if value != "" {
		a.Name += "." + value
	}
	return a
}

// possibleOperations returns those of the live tool and of the pinned one, since an enum
// may only have been dropped from the schema.
func (t *Listed) possibleOperations() []tool.Operation {
	all := slices.Concat(t.Live.PossibleOperations(), t.Pinned.PossibleOperations())
	return slices.DeleteFunc(all, func(o tool.Operation) bool { return o.Value == "" })
}

// isIndivisible reports whether the live tool has no enum that may choose what it does.
func (t *Listed) isIndivisible() bool { return t.Live.PossibleOperations()[0].Value == "" }

// mayBeAllowedWhole reports whether --allow takes the tool's own name although it has actions.
// That its Selector is one is a guess, which the user need not share. t may be nil.
func (t *Listed) mayBeAllowedWhole() bool {
	return t != nil && t.Selector != "" && t.Selector != plainSelector
}

// OpenArguments returns the names of the arguments whose values the schema leaves open: all but
// the values of enums, switches and defaults. Only those can be made up, and be unknown to the server.
func (t *Listed) OpenArguments(args map[string]any) []string {
	return slices.DeleteFunc(jsonv.Keys(args), func(name string) bool {
		param := t.Param(name)
		byDefault := param.Keyword("default")
		isDefault := byDefault != nil && jsonv.Equal(args[name], byDefault)
		return name == t.Selector || param.Choices() != nil || param.NamesType("boolean") || isDefault
	})
}
