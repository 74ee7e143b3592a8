package shape

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Subject names the calls whose results share a shape. It holds only what the tool's schema spells out.
type Subject struct {
	Tool string `json:"tool"`
	// Action is the value of the enum by which the tool chooses what to do, if it has one.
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
	// selector and actions are zero unless the tool has an enum that chooses what it does.
	selector string
	actions  []any
	// closed holds the parameters that can name no data of the user's: switches and enums.
	closed map[string]bool
	// paging holds those that only pick a page.
	paging  map[string]bool
	shaping []shapingParameter
}

type shapingParameter struct {
	name string
	schema.Variant
}

func newChooser(t *tool.Tool) *chooser {
	top := topOf(t, tool.Input).Merged()
	c := &chooser{tool: t, selector: t.Selector(), closed: map[string]bool{}, paging: map[string]bool{}}
	if c.selector != "" {
		c.actions = top.Property(c.selector).Merged().Listed()
	}
	for _, name := range slices.Sorted(slices.Values(top.Declared())) {
		declared := top.Property(name).Merged()
		c.closed[name] = declared.NamesType("boolean") || declared.Listed() != nil
		c.paging[name] = vocab.IsPagingParameter(name)
		if text.HasWord(name, shapingWords...) && name != c.selector {
			c.shaping = append(c.shaping, shapingParameter{name, declared})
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
	if action, given := args[c.selector].(string); given && c.actions != nil {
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

// digest identifies a call by its arguments, and holds none of them. The pages of one list are the same call.
func (c *chooser) digest(args map[string]any) string {
	essential := maps.Clone(args)
	maps.DeleteFunc(essential, func(name string, _ any) bool { return c.paging[name] })
	return digestOf(c.tool.Name + " " + jsonv.Key(essential))
}

func digestOf(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:digestSize])
}

// digestSize is small, so that a digest tells calls apart and does not pin down their arguments.
const digestSize = 4

// mayNameData reports whether a call's arguments could choose which of the user's data comes back.
func (c *chooser) mayNameData(args map[string]any) bool {
	for name := range args {
		if !c.closed[name] && !c.paging[name] {
			return true
		}
	}
	return args == nil
}
