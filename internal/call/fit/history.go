package fit

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Lists holds the tools of several versions of a server, oldest first, as tool.Index gives them.
type Lists []map[string]*tool.Tool

// A History is one tool as each version has it, oldest first, with nil where a version lacks it.
type History []*tool.Tool

// History returns the versions of the tool of a given name.
func (lists Lists) History(name string) History {
	history := make(History, len(lists))
	for i, list := range lists {
		history[i] = list[name]
	}
	return history
}

// Listed reports whether any version has the tool.
func (h History) Listed() bool {
	return slices.ContainsFunc(h, func(t *tool.Tool) bool { return t != nil })
}

// For returns what the input schemas of all versions together say of a call's arguments.
func (h History) For(arguments any) schema.Variant {
	inputs := make([]*schema.Schema, len(h))
	for i, t := range h {
		inputs[i] = t.Schema(tool.Input)
	}
	return schema.Tops(inputs...).For(arguments)
}

// Same reports whether two versions of a tool, from one Lists, have the same schema on a side.
func Same(side tool.Side, a, b *tool.Tool) bool { return a.Schema(side) == b.Schema(side) }
