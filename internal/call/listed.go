package call

import (
	"cmp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Selector is the parameter whose values are a tool's actions.
const Selector = "action"

// A Listed is a tool of the live list, with what the pin says of it.
type Listed struct {
	Name   string
	Live   *tool.Tool
	Pinned *tool.Tool // nil for a tool that is new
	// Input is the live input schema without its invalid keywords. It is never nil, but its Root may be.
	Input *schema.Schema
	// Values are those of its Selector's enum; nil if it has none.
	Values []string

	repeated bool // the list has two tools of this name
}

// listTools returns the live tools by name. pinned may be nil.
func listTools(pinned, live *contract.Snapshot) map[string]*Listed {
	indexes := tool.Index(pinned, live)
	tools := map[string]*Listed{}
	for _, item := range live.Tools {
		switch {
		case tools[item.Name] != nil:
			tools[item.Name].repeated = true
		case item.Name != "":
			t := &Listed{Name: item.Name, Pinned: indexes[0][item.Name], Live: indexes[1][item.Name]}
			t.Input = cmp.Or(t.Live.Schema(tool.Input), &schema.Schema{}).Partial()
			t.Values = t.Param(Selector).Choices()
			tools[item.Name] = t
		}
	}
	return tools
}

// markedReadOnly reports whether the tool is marked read-only, and was when it was pinned.
func (t *Listed) markedReadOnly() bool {
	wasMarked := t.Pinned == nil || t.Pinned.Claims(tool.ReadOnly)
	return t.Live.Claims(tool.ReadOnly) && wasMarked && !t.repeated
}

// markedWriting reports whether the tool's hints say that it writes. Of two tools
// with one name the server may run either, so they count as writing.
func (t *Listed) markedWriting() bool {
	if t.repeated || t.Live.Denies(tool.ReadOnly) {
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
		if name != Selector || t.Values == nil {
			params = append(params, t.Param(name))
		}
	}
	return params
}

// Choices returns the strings that the parameter's enums list, or nil.
func (p Param) Choices() []string {
	var choices []string
	for _, value := range p.Listed() {
		if s, _ := value.(string); s != "" {
			choices = append(choices, s)
		}
	}
	return choices
}
