package shape

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Subject names the calls whose results share a shape. It holds only what the tool's schema spells out.
type Subject struct {
	Tool string `json:"tool"`
	// Action is the value of the tool's action enum, if it has one.
	Action string `json:"action,omitempty"`
	// With lists the arguments that choose a form of result, as in "format=json".
	With string `json:"with,omitempty"`
}

// String words the subject, as in "notes.list (format=json)".
func (s Subject) String() string {
	if s.With != "" {
		return s.ActionName() + " (" + s.With + ")"
	}
	return s.ActionName()
}

// ActionName returns TOOL or TOOL.ACTION.
func (s Subject) ActionName() string {
	if s.Action != "" {
		return s.Tool + "." + s.Action
	}
	return s.Tool
}

func (s Subject) compare(other Subject) int {
	return cmp.Or(cmp.Compare(s.Tool, other.Tool), cmp.Compare(s.Action, other.Action), cmp.Compare(s.With, other.With))
}

// shapingWords are those in the names of parameters by which a caller chooses what a result holds.
var shapingWords = strings.Fields(`format fields select columns projection properties include exclude expand
	verbose verbosity detail details detailed view mode output compact minimal raw full sql jq graphql`)

// A chooser tells the subjects of one tool apart.
type chooser struct {
	tool *tool.Tool
	// actions is nil unless the tool has an action enum.
	actions []any
	shaping []shapingParameter
}

type shapingParameter struct {
	name string
	schema.Variant
}

func newChooser(t *tool.Tool) *chooser {
	top := topOf(t, tool.Input).Merged()
	c := &chooser{tool: t, actions: top.Property("action").Merged().Listed()}
	for _, name := range slices.Sorted(slices.Values(top.Declared())) {
		if text.HasWord(name, shapingWords...) {
			c.shaping = append(c.shaping, shapingParameter{name, top.Property(name).Merged()})
		}
	}
	return c
}

// topOf returns the top of one of a tool's schemas, which may be missing or faulty.
func topOf(t *tool.Tool, side tool.Side) schema.Place {
	return cmp.Or(t.Schema(side), &schema.Schema{}).Partial().Top()
}

// subject returns the subject of a call, whose arguments are nil if they are unknown.
// There is none if the caller chose the result's form freely, as with a list of fields.
func (c *chooser) subject(args map[string]any) (Subject, bool) {
	if args == nil && (c.actions != nil || c.shaping != nil) {
		return Subject{}, false
	}
	s := Subject{Tool: c.tool.Name}
	if action, given := args["action"].(string); given && c.actions != nil {
		if !jsonv.Contains(c.actions, action) {
			return Subject{}, false
		}
		s.Action = strings.Clone(action)
	}
	var choices []string
	for _, p := range c.shaping {
		value := args[p.name]
		if value == nil || jsonv.Equal(value, p.Keyword("default")) {
			continue
		}
		if _, isSwitch := value.(bool); !isSwitch && !p.Lists(value) {
			return Subject{}, false
		}
		choices = append(choices, p.name+"="+strings.Trim(jsonv.Compact(value), `"`))
	}
	s.With = strings.Join(choices, ", ")
	return s, true
}
