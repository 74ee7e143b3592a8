package tool

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Dispatchers says which tool, and which arguments, a call to a server really reaches.
// It holds the tools that a catalogue is behind, by name.
type Dispatchers map[string]dispatchParameters

// dispatchParameters names those by which a dispatcher is told what to run, and with what.
// One that its schema leaves in doubt is "".
type dispatchParameters struct{ target, arguments string }

// DispatchersOf returns the dispatchers of some lists, as [Index] gives them with their
// catalogues. The first list that has a dispatcher says how that is called.
func DispatchersOf(lists ...map[string]*Tool) Dispatchers {
	found := Dispatchers{}
	for _, list := range lists {
		for _, t := range list {
			found.Add(t.Dispatcher(), lists...)
		}
	}
	return found
}

// Add takes a tool for a dispatcher, if one of the lists has it, even with nothing behind it.
func (d Dispatchers) Add(name string, lists ...map[string]*Tool) {
	for _, list := range lists {
		if !d.Has(name) && list[name] != nil {
			d[name] = list[name].dispatchParameters()
		}
	}
}

// Has reports whether a tool is a dispatcher.
func (d Dispatchers) Has(name string) bool {
	_, isKnown := d[name]
	return isKnown
}

// LeaveUnread reports whether a list, whose dispatchers are d, has a pinned tool's dispatcher
// with nothing behind it, as a saved reply does. The tool is then not known to be gone.
func (d Dispatchers) LeaveUnread(pinned *Tool, list map[string]*Tool) bool {
	dispatcher := pinned.Dispatcher()
	return list[dispatcher] != nil && !d.Has(dispatcher) && list[pinned.Name] == nil
}

// A Dispatched is a call that a dispatcher is asked to make.
type Dispatched struct {
	Name string
	// Arguments is what it passes on, which is an object unless the caller got it wrong.
	Arguments any

	parameters dispatchParameters
	wasText    bool // the arguments were given as JSON in a string
}

// Open returns the call inside a call to a dispatcher, or nil for a call to any other tool.
// An error means that the call may reach any tool, and holds nothing of the arguments.
func (d Dispatchers) Open(name string, arguments any) (*Dispatched, error) {
	parameters, isDispatcher := d[name]
	if !isDispatcher {
		return nil, nil
	}
	if parameters.target == "" || parameters.arguments == "" {
		return nil, errors.New("the dispatcher's schema does not show which parameters name a tool and hold its arguments")
	}
	inner := &Dispatched{
		Name:       jsonv.At[string](arguments, parameters.target),
		Arguments:  jsonv.At[any](arguments, parameters.arguments),
		parameters: parameters,
	}
	switch {
	case inner.Name == "":
		return nil, fmt.Errorf("%s names no tool", parameters.target)
	case d.Has(inner.Name):
		return nil, errors.New("the dispatcher is asked to run a dispatcher")
	}
	if written, isText := inner.Arguments.(string); isText {
		inner.wasText = true
		if decoded, err := jsonv.DecodeString(written); err == nil || strings.TrimSpace(written) == "" {
			inner.Arguments = decoded
		}
	}
	if inner.Arguments == nil {
		inner.Arguments = map[string]any{}
	}
	return inner, nil
}

// PutIn is the inverse of Open: it makes the arguments of a call to the dispatcher hold c.
func (c *Dispatched) PutIn(outer map[string]any) {
	outer[c.parameters.target] = c.Name
	switch {
	case outer[c.parameters.arguments] == nil && jsonv.Equal(c.Arguments, map[string]any{}):
	case c.wasText:
		outer[c.parameters.arguments] = jsonv.Compact(c.Arguments)
	default:
		outer[c.parameters.arguments] = c.Arguments
	}
}

// dispatchParameters reads the schema of a tool that is known to be a dispatcher.
func (t *Tool) dispatchParameters() dispatchParameters {
	top := t.arguments().Merged()
	isObject := func(name string) bool { return top.Property(name).Merged().NamesType("object") }
	mayHoldArguments := func(name string) bool { return isArgumentsName(name) || isObject(name) }
	mayNameTool := func(name string) bool { return top.Property(name).Merged().Allows("string") && !mayHoldArguments(name) }
	speaksOfTools := func(name string) bool { return slices.ContainsFunc(text.Words(name), subjectWords.Has) }
	return dispatchParameters{
		arguments: theOne(thoseThat(mayHoldArguments, top.Declared()), isArgumentsName, isObject),
		target:    theOne(thoseThat(mayNameTool, top.Declared()), isTargetName, speaksOfTools, top.Requires),
	}
}

// theOne returns the name that is left when each test in turn has dropped those that fail it,
// unless all do. It is "" if several are left.
func theOne(names []string, tests ...func(string) bool) string {
	for _, passes := range tests {
		if passing := thoseThat(passes, names); len(passing) > 0 {
			names = passing
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

func thoseThat(passes func(string) bool, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !passes(name) })
}
