package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// maxShown bounds each name or value in a message, in characters.
const maxShown = 80

// shown returns a value as JSON, short enough for a message.
func shown(v any) string { return text.Clip(jsonv.Compact(v), maxShown) }

// shownValues lists the first few values, and counts the rest.
func shownValues(values []any) string {
	const most = 5
	texts := make([]string, len(values))
	for i, v := range values[:min(most, len(values))] {
		texts[i] = shown(v)
	}
	return text.List(texts, most)
}

// shownTypes words a list of type names, as in "string or null".
func shownTypes(names []string) string {
	if names == nil {
		return "any"
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, " or ")
}

// inArguments reports whether a path leads to one of a prompt's arguments.
func inArguments(path string) bool { return strings.HasPrefix(path, "/arguments/") }

// subject names the place that a path leads to, for the start of a message.
func subject(path string) string {
	if inArguments(path) && schema.Path(path).Field() == "" {
		return "argument " + shown(jsonv.Split(path)[1])
	}
	return schema.Path(path).Subject()
}

func (c *change) subject() string { return subject(c.Path) }

// prefix starts a message about an annotation, as in "limit: ". It is empty for the item's own.
func (c *change) prefix() string {
	if c.inInput() || c.inOutput() || inArguments(c.Path) {
		return c.subject() + ": "
	}
	return ""
}

// caveat ends a message about what holds only under a condition, or in one branch of a union.
func (c *change) caveat() string {
	var words string
	if c.Conditional {
		words = " in some cases"
	}
	if c.Branch != "" {
		words += " (in " + c.Branch + ")"
	}
	return words
}

// tagLabel matches the label of a branch that one tag selects, such as {type: "page"}.
var tagLabel = text.LazyRegexp(`^\{([\w$.-]+): ("[^"]*"|[\w.-]+)\}$`)

// caveatForUsers is caveat for those who call the server. They know a branch by its tag, and not by the name
// of its definition or the fields that we tell it by.
func (c *change) caveatForUsers() string {
	switch tag := tagLabel().FindStringSubmatch(c.Branch); {
	case tag != nil && !c.Conditional:
		return " when " + tag[1] + " is " + tag[2]
	case c.caveat() != "":
		return " in some cases"
	}
	return ""
}

// says words the change as its subject, then the predicate, then any caveat.
func (c *change) says(predicate string) string { return c.subject() + " " + predicate + c.caveat() }

// removal words a removal or a rename, without its subject.
func (c *change) removal() string {
	if c.Merge != nil {
		return "is now " + text.Clip(c.Merge.String(), 2*maxShown)
	}
	if c.is(diff.ItemRenamed, diff.PropertyRenamed) {
		return "removed; probably renamed to " + shown(c.New) + c.caveat()
	}
	return "removed" + c.caveat()
}

// propertyRemoval is removal with its subject.
func (c *change) propertyRemoval() string { return c.subject() + " " + c.removal() }

// transition words a keyword's move from one value to another, as in "title: "A" → "B"".
func (c *change) transition() string {
	name := strings.TrimPrefix(c.Keyword, "annotations.")
	switch {
	case c.Old == nil && c.New == nil:
		return name + " changed"
	case c.Old == nil:
		return fmt.Sprintf("%s %s added", name, shown(c.New))
	case c.New == nil:
		return fmt.Sprintf("%s %s removed", name, shown(c.Old))
	}
	old, new := text.ClipApart(jsonv.Compact(c.Old), jsonv.Compact(c.New), maxShown)
	return fmt.Sprintf("%s: %s → %s", name, old, new)
}

// plainTransition is transition without its colon, to follow a subject that ends in one.
func (c *change) plainTransition() string { return strings.Replace(c.transition(), ": ", " ", 1) }

// constraint words a change of what a schema allows, in either direction.
func (c *change) constraint() string {
	if c.changesTypes() {
		return fmt.Sprintf("%s: type %s → %s%s", c.subject(), shownTypes(c.OldTypes), shownTypes(c.NewTypes), c.caveat())
	}
	switch c.Keyword {
	case "type", "false", "overlap", "anyOf", "oneOf", "", "not", "contains", "propertyNames",
		"additionalProperties", "patternProperties", "unevaluatedProperties", "unevaluatedItems", "$ref":
		return c.byExample()
	}
	if c.Alternative || c.OtherType || jsonv.Equal(c.Old, c.New) {
		return c.byExample()
	}
	return c.subject() + ": " + c.plainTransition() + c.caveat()
}

// changesTypes reports whether the types of the place as a whole tell the change.
func (c *change) changesTypes() bool {
	aboutTypes := c.Keyword == "type" || c.Keyword == "enum" && (c.Alternative || c.OtherType) && !c.isAboutNull()
	return aboutTypes && !slices.Equal(slices.Sorted(slices.Values(c.OldTypes)), slices.Sorted(slices.Values(c.NewTypes)))
}

// isAboutNull reports whether the alternative that came or went is null.
func (c *change) isAboutNull() bool {
	return (c.Alternative || c.OtherType) && len(c.Examples) > 0 && c.Examples[0] == nil
}

// byExample words a change that no keyword's values describe, by a value that only one side allows.
func (c *change) byExample() string {
	var verb string
	switch relaxed := c.is(diff.Relaxed); {
	case c.inOutput() && relaxed:
		verb = "no longer has"
	case c.inOutput():
		verb = "may now have"
	case relaxed:
		verb = "now accepts"
	default:
		verb = "no longer accepts"
	}
	if c.isAboutNull() && c.inOutput() {
		return c.says(verb + " the value null")
	}
	if c.isAboutNull() {
		return c.says(verb + " null")
	}
	return c.says(verb + " " + c.someValues())
}

// someValues words the values that a change is about, as far as they are known.
func (c *change) someValues() string {
	if len(c.Examples) == 0 {
		return "some values"
	}
	return "values such as " + shown(c.Examples[0])
}

// reason is the diff's own remark, such as that a value is the specification's default.
func (c *change) reason() string { return c.Reason }
