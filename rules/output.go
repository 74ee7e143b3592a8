package rules

import (
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
)

// breaksResult reports whether the change lets through a result that the old
// schema refused. A removed field does that if it names a keyword: the one that it broke.
func (c *change) breaksResult() bool {
	return c.inOutput() && (c.is(diff.Broken) || c.removesProperty() && c.Keyword != "")
}

// OutputRequiredLost is raised for declared output schemas, and for the shapes of results.
var OutputRequiredLost = Rule{
	ID:       "output-required-lost",
	Severity: Breaking,
	Summary:  "A field that every result had is now optional, renamed or gone.",
	Example:  "`total` has left `required`.",
	Fix:      "Keep returning the field.",
	match:    func(c *change) bool { return c.breaksResult() && c.Keyword == "required" },
	message: func(c *change) string {
		if c.removesProperty() {
			return c.propertyRemoval()
		}
		return c.says("may now be missing")
	},
}

// OutputWidened mirrors all the input-*-narrowed rules: whoever reads a result
// has one thing to do about any of them.
var OutputWidened = Rule{
	ID:       "output-widened",
	Severity: Breaking,
	Summary:  "A result may hold something that the pinned output schema does not allow.",
	Example:  "`status` may now be \"late\", or null.",
	Fix:      "Put the new values in a new field, or update whatever reads the result and pin again.",
	match:    func(c *change) bool { return c.breaksResult() && c.Keyword != "required" },
	message: func(c *change) string {
		switch {
		case c.removesProperty():
			return c.propertyRemoval()
		case c.listsValues():
			return c.says("may now be " + shownValues(c.Values))
		}
		return c.constraint()
	},
}

var outputSchemaRemoved = Rule{
	ID:       "output-schema-removed",
	Severity: Breaking,
	Summary:  "A tool no longer promises structured results.",
	Example:  "`outputSchema` is gone.",
	Fix:      "Keep the schema, or make callers read the text content.",
	match: func(c *change) bool {
		return c.inTool() && c.edits(tool.Output.Key()) && c.Path == tool.Output.Pointer() && c.New == nil
	},
	message: func(*change) string { return "output schema removed" },
}

var outputFieldRemoved = Rule{
	ID:         "output-field-removed",
	Severity:   Warning,
	Summary:    "An optional field of the result is gone, or was renamed.",
	Example:    "`nextCursor` is no longer declared.",
	Fix:        "Check whatever reads the field.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.inOutput() && c.removesProperty() && !c.breaksResult() },
	message:    (*change).propertyRemoval,
}

var outputRequiredDefaulted = Rule{
	ID:       "output-required-defaulted",
	Severity: Warning,
	Summary: "A field that every result had is now optional, with a default. " +
		"Servers such as those on pydantic still always send it.",
	Example: "`status` has left `required`, and gained `default: \"open\"`.",
	Fix:     "Check that the server still sends the field, or have readers apply the default.",
	match:   func(c *change) bool { return c.is(diff.Defaulted) },
	message: func(c *change) string { return c.says("is no longer required, but has a default") },
}

var outputClosedGained = Rule{
	ID:       "output-closed-gained",
	Severity: Warning,
	Summary: "A closed output object has gained a field. " +
		"A client that still validates against the old list refuses such results.",
	Example: "A result with `additionalProperties: false` gains `receipt`.",
	Fix:     "Leave output objects open, or have clients list the tools again.",
	feature: true,
	match:   func(c *change) bool { return c.inOutput() && c.is(diff.PropertyAdded) && c.Closed },
	message: func(c *change) string { return c.says("added to a closed object") },
}

// OutputFieldAdded is raised for declared output schemas, and for the shapes of results.
var OutputFieldAdded = Rule{
	ID:         "output-field-added",
	Severity:   Info,
	Summary:    "The result has a new field.",
	Example:    "An open result gains `receipt`.",
	Fix:        "Pin again to accept it.",
	feature:    true,
	suitsUsers: true,
	match:      func(c *change) bool { return c.inOutput() && c.is(diff.PropertyAdded) && !c.Closed },
	message:    func(c *change) string { return c.says("added") },
}

var outputNarrowed = Rule{
	ID:         "output-narrowed",
	Severity:   Info,
	Summary:    "The output schema promises more than it did.",
	Example:    "`total` went from number to integer.",
	Fix:        "Pin again to accept it.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.inOutput() && c.is(diff.Relaxed) },
	message: func(c *change) string {
		switch {
		case c.Keyword == "required":
			return c.says("is now always there")
		case c.listsValues():
			return c.says("is no longer " + shownValues(c.Values))
		}
		return c.constraint()
	},
}
