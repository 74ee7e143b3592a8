package rules

import (
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// The keywords whose narrowing has a rule of its own. Any other is inputNarrowed's.
var (
	requiredKeywords = []string{"required"}
	typeKeywords     = []string{"type"}
	enumKeywords     = []string{"enum"}
	patternKeywords  = []string{"pattern", "format"}
	boundKeywords    = []string{
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains",
	}

	keywordsWithARule = slices.Concat(requiredKeywords, typeKeywords, enumKeywords, patternKeywords, boundKeywords)
)

// parameter names the change's parameter, as in `parameter "limit"`.
func (c *change) parameter() string { return "parameter " + shown(c.subject()) }

var parameterRemoved = Rule{
	ID:       "parameter-removed",
	Severity: Breaking,
	Summary: "A parameter is no longer declared. " +
		"An open object lets it through, but the server has stopped acting on it.",
	Example: "`search_notes` no longer has `tag`.",
	Fix:     "Keep the parameter, or stop sending it and pin again.",
	impact:  Impact{Refusal: ArgumentGone},
	match:   func(c *change) bool { return c.inInput() && c.is(diff.PropertyRemoved) },
	message: func(c *change) string { return c.parameter() + " " + c.removal() },
}

var parameterRenamed = Rule{
	ID:       "parameter-renamed",
	Severity: Breaking,
	Summary:  "A parameter is gone, and a new one looks like its successor.",
	Example:  "`workspaceId` became `workspace_id`.",
	Fix:      "Accept both names for a release.",
	impact:   Impact{Refusal: ArgumentRenamed},
	match:    func(c *change) bool { return c.inInput() && c.is(diff.PropertyRenamed) },
	message:  func(c *change) string { return c.parameter() + " " + c.removal() },
}

var schemaEmptied = Rule{
	ID:       "schema-emptied",
	Severity: Breaking,
	Summary:  "A schema has lost all its properties, so a model no longer knows what to send or expect.",
	Example:  "After an upgrade of zod, `inputSchema` is only `{\"$schema\": ...}`.",
	Fix:      "Check that the server's schema library is a version that its SDK supports.",
	impact:   refusesValues(),
	match:    func(c *change) bool { return c.is(diff.Emptied) },
	message:  func(c *change) string { return c.subject() + " schema has lost all its properties" },
	detail: func(*change) string {
		return "An upgrade of the server's schema library often does this, " +
			"as when it gets a zod version that its SDK cannot read."
	},
}

var inputRequiredAdded = Rule{
	ID:       "input-required-added",
	Severity: Breaking,
	Summary:  "A field is newly required. A default does not help: validators do not apply it.",
	Example:  "`required` gains `workspace`.",
	Fix:      "Make it optional, and apply the default in the server.",
	impact:   refusesValues(requiredKeywords...),
	match:    func(c *change) bool { return c.narrows(requiredKeywords...) },
	message: func(c *change) string {
		if c.Old == nil {
			return "new required " + c.parameter() + c.caveat()
		}
		return c.parameter() + " is now required" + c.caveat()
	},
}

var inputTypeNarrowed = Rule{
	ID:       "input-type-narrowed",
	Severity: Breaking,
	Summary:  "A parameter refuses a type that it accepted.",
	Example:  "`limit` went from number to integer.",
	Fix:      "Accept both types, and convert in the server.",
	impact:   refusesValues(slices.Concat(typeKeywords, enumKeywords)...),
	match:    func(c *change) bool { return c.narrows(typeKeywords...) || c.narrows(enumKeywords...) && c.OtherType },
	message:  (*change).constraint,
}

var inputEnumNarrowed = Rule{
	ID:       "input-enum-narrowed",
	Severity: Breaking,
	Summary:  "An enum has lost a value, or a free value has become an enum.",
	Example:  "`sort` no longer accepts \"relevance\".",
	Fix:      "Keep the value, and map it to its replacement in the server.",
	impact:   refusesValues(enumKeywords...),
	match:    func(c *change) bool { return c.narrows(enumKeywords...) && !c.OtherType },
	message: func(c *change) string {
		if c.listsValues() {
			return c.says("no longer accepts " + shownValues(c.Values))
		}
		if c.Alternative {
			return c.constraint()
		}
		return c.says("now accepts only " + c.newValues())
	},
}

// newValues words the new enum, and the alternatives of other types that stand beside it.
func (c *change) newValues() string {
	values := jsonv.At[[]any](c.New)
	words := shownValues(values)
	for _, name := range c.NewTypes {
		isOfType := func(v any) bool { return jsonv.Type(v) == name || name == "integer" && jsonv.Type(v) == "number" }
		switch {
		case slices.ContainsFunc(values, isOfType) || len(values) == 0:
		case name == "null":
			words += ", or null"
		default:
			words += ", or a value of type " + name
		}
	}
	return words
}

var inputBoundNarrowed = Rule{
	ID:       "input-bound-narrowed",
	Severity: Breaking,
	Summary:  "A limit on a number, a length or a count is tighter.",
	Example:  "`limit` has `maximum: 50` where it had 100.",
	Fix:      "Keep the old limit, and clamp in the server.",
	impact:   refusesValues(boundKeywords...),
	match:    func(c *change) bool { return c.narrows(boundKeywords...) },
	message:  (*change).constraint,
}

var inputPatternNarrowed = Rule{
	ID:       "input-pattern-narrowed",
	Severity: Breaking,
	Summary:  "A pattern or format refuses a string that was accepted.",
	Example:  "`id` gains `format: uuid`.",
	Fix:      "Keep the old pattern. If the server never took such strings, waive the finding or pin again.",
	impact:   refusesValues(patternKeywords...),
	match:    func(c *change) bool { return c.narrows(patternKeywords...) },
	message:  (*change).constraint,
}

var inputNarrowed = Rule{
	ID:       "input-narrowed",
	Severity: Breaking,
	Summary:  "The input schema refuses a call that it accepted, in a way that no other rule is about.",
	Example:  "`tags` gains `uniqueItems`, or a union loses an alternative.",
	Fix:      "Change the schema so that it accepts the call shown.",
	impact:   refusesValues(),
	match:    func(c *change) bool { return c.inInput() && c.is(diff.Broken) && !c.narrows(keywordsWithARule...) },
	message: func(c *change) string {
		switch c.Keyword {
		case "false":
			return c.says("is no longer allowed")
		case "overlap":
			return c.subject() + " can now fit two alternatives, which oneOf refuses"
		case "not":
			if c.New == true || jsonv.Equal(c.New, map[string]any{}) { // another way to write false
				return c.says("is no longer allowed")
			}
			return c.says("now excludes " + shown(c.New))
		case "additionalProperties", "unevaluatedProperties":
			return c.says("no longer accepts some member names")
		}
		return c.constraint()
	},
}

var schemaUndecided = Rule{
	ID:       "schema-undecided",
	Severity: Breaking,
	Summary: "A schema changed, and neither a proof of safety nor a failing value was found. " +
		"The gate fails closed.",
	Example:    "One pattern with a back-reference is replaced by another.",
	Fix:        "Judge the change yourself, then waive the finding or pin again.",
	impact:     refusesValues(),
	suitsUsers: true,
	match:      func(c *change) bool { return c.is(diff.Undecided) },
	message: func(c *change) string {
		return fmt.Sprintf("cannot tell whether the change to %s is safe: %s", c.subject(), c.Reason)
	},
}

var schemaFilled = Rule{
	ID:       "schema-filled",
	Severity: Warning,
	Summary: "A schema that was empty or invalid has become a real one. " +
		"The old one said nothing to compare with.",
	Example:    "`inputSchema` was only `{\"$schema\": ...}`, and now lists parameters.",
	Fix:        "Check your calls against the new schema, with `mcpdrift replay` if you have traces.",
	impact:     refusesValues(),
	suitsUsers: true,
	match:      func(c *change) bool { return c.is(diff.Filled) },
	message:    func(c *change) string { return c.subject() + " had no usable schema, and now has one" },
}

var defaultChanged = Rule{
	ID:         "default-changed",
	Severity:   Warning,
	Summary:    "A parameter's default changed, so calls that leave it out may behave differently.",
	Example:    "`limit` defaults to 10 where it defaulted to 50.",
	Fix:        "Send the value that you rely on.",
	impact:     Impact{WhenOmitted: true},
	suitsUsers: true,
	match:      func(c *change) bool { return c.inInput() && c.edits("default") },
	message:    func(c *change) string { return c.prefix() + c.plainTransition() },
}

var parameterUntyped = Rule{
	ID:       "parameter-untyped",
	Severity: Warning,
	Summary:  "A parameter no longer says what type it has. Clients then send numbers and objects as strings.",
	Example:  "`limit` went from `{\"type\": \"integer\"}` to `{}`.",
	Fix:      "Declare the type, or each of the types that the server takes.",
	feature:  true,
	match:    func(c *change) bool { return c.is(diff.Untyped) },
	message:  func(c *change) string { return c.parameter() + " has lost its type" + c.caveat() },
}

var unionCatchAll = Rule{
	ID:       "union-catch-all",
	Severity: Warning,
	Summary: "Some values no longer fit their own branch of a union. " +
		"They are still valid, but only under a branch that declares no properties.",
	Example: "`filter` is a `Range` or any object, and `Range.unit` has lost a value.",
	Fix:     "Check what is done with such values when they are taken as a plain object.",
	match:   func(c *change) bool { return c.is(diff.Absorbed) },
	message: func(c *change) string {
		values := c.someValues()
		switch c.Keyword {
		case "":
			values = "the values of a removed alternative"
		case "required":
			values = "values without it"
		}
		return c.subject() + ": only a catch-all alternative takes " + values + c.caveat()
	},
}

var parameterAdded = Rule{
	ID:         "parameter-added",
	Severity:   Info,
	Summary:    "A tool or prompt has a new optional parameter.",
	Example:    "`search_notes` gains `tag`.",
	Fix:        "Pin again to accept it.",
	feature:    true,
	suitsUsers: true,
	match:      func(c *change) bool { return (c.inInput() || c.inPrompt()) && c.is(diff.PropertyAdded) },
	message: func(c *change) string {
		if c.inPrompt() {
			return "new optional " + c.subject()
		}
		return "new optional " + c.parameter() + c.caveat()
	},
}

var inputWidened = Rule{
	ID:         "input-widened",
	Severity:   Info,
	Summary:    "The input accepts something that it did not.",
	Example:    "`sort` now accepts \"title\".",
	Fix:        "Pin again to accept it.",
	feature:    true,
	suitsUsers: true,
	match:      func(c *change) bool { return (c.inInput() || c.inPrompt()) && c.is(diff.Relaxed) },
	message: func(c *change) string {
		switch {
		case c.Keyword == "required":
			return c.says("is no longer required")
		case c.listsValues():
			return c.says("now accepts " + shownValues(c.Values))
		}
		return c.constraint()
	},
}

var integerSizeChanged = Rule{
	ID:       "integer-size-changed",
	Severity: Warning,
	Summary: "An integer's format names a size that loses values: a smaller one in a call, or a larger one in a result. " +
		"Validators let such a value through, and the program that reads it overflows or fails.",
	Example: "`id` has `format: int32` where it had `int64`.",
	Fix:     "Keep the old size, or check that real values fit both.",
	match:   func(c *change) bool { return c.edits("format") && c.Values != nil },
	message: func(c *change) string {
		if c.inOutput() {
			return c.prefix() + c.plainTransition() + ", so it may now be " + shownValues(c.Values)
		}
		return c.prefix() + c.plainTransition() + ", which cannot hold " + shownValues(c.Values)
	},
}
