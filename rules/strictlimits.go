package rules

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var anthropicBounds = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems",
}

// What each mode takes. Of the keywords, only those that validate are listed.
var (
	anthropicKeywords = strings.Fields(`type enum const $ref anyOf allOf pattern format
		items minItems properties required additionalProperties`)
	anthropicFormats = strings.Fields("date-time time date duration email hostname uri ipv4 ipv6 uuid")

	openAIKeywords = strings.Fields(`type enum const $ref anyOf pattern format minLength maxLength
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		items minItems maxItems properties patternProperties required additionalProperties`)
	openAIFormats = strings.Fields("date-time time date duration email hostname ipv4 ipv6 uuid")
)

// keywordsBeyond returns the keywords of a subschema that validate, and are not among those taken.
func keywordsBeyond(taken []string, n *schema.Node) (others []string) {
	for keyword := range n.Raw {
		if schema.Asserts(keyword) && !slices.Contains(taken, keyword) {
			others = append(others, keyword)
		}
	}
	return others
}

func beyondOpenAIStrict(n *schema.Node) []string { return keywordsBeyond(openAIKeywords, n) }

// beyondAnthropicStrict leaves out the bounds, which have a limit of their own.
func beyondAnthropicStrict(n *schema.Node) []string {
	others := keywordsBeyond(slices.Concat(anthropicKeywords, anthropicBounds), n)
	if n.MinItems > 1 {
		others = append(others, "minItems above 1")
	}
	return others
}

// formatBeyond returns the format of a string, if it is not among those taken.
func formatBeyond(taken []string) func(*schema.Node) []string {
	return func(n *schema.Node) []string {
		format := jsonv.At[string](n.Raw, "format")
		mayBeString := n.Types == nil || slices.Contains(n.Types, "string")
		if format == "" || !mayBeString || slices.Contains(taken, format) {
			return nil
		}
		return []string{format}
	}
}

func siblingsOfReference(n *schema.Node) (siblings []string) {
	if n.Raw["$ref"] == nil {
		return nil
	}
	for keyword := range n.Raw {
		if keyword != "$ref" && (schema.Asserts(keyword) || n.Annotates(keyword)) {
			siblings = append(siblings, keyword)
		}
	}
	return siblings
}

func isUntyped(v schema.Variant) bool {
	return !v.Any(func(n *schema.Node) bool { return n.Types != nil || n.Enum != nil })
}

// strictLimits are those of strict modes; clientStrict reports them for a chosen one.
var strictLimits = []limit{
	{
		id:     "anthropic-open",
		who:    "Anthropic's strict mode",
		what:   "an object without additionalProperties: false",
		client: anthropicStrict,
		source: vendorDocs,
		test:   eachSite(openObject),
	},
	{
		id:      "anthropic-keywords",
		who:     "Anthropic's strict mode",
		what:    "a keyword that it does not take",
		client:  anthropicStrict,
		source:  vendorDocs,
		refused: beyondAnthropicStrict,
	},
	{
		id:      "anthropic-format",
		who:     "Anthropic's strict mode",
		what:    "a format that it does not take",
		client:  anthropicStrict,
		source:  sdkSource,
		refused: formatBeyond(anthropicFormats),
	},
	{
		id:     "anthropic-untyped",
		who:    "Anthropic's strict mode",
		what:   "a schema with no type",
		client: anthropicStrict,
		source: sdkSource,
		test:   eachVariant(isUntyped),
	},
	{
		id:     "anthropic-recursion",
		who:    "Anthropic's strict mode",
		what:   "a recursive schema",
		client: anthropicStrict,
		source: vendorDocs,
		test:   recursiveInput,
	},
	{
		id:     "anthropic-bounds",
		who:    "Anthropic's strict mode",
		what:   "bounds on numbers, multipleOf, minLength, maxLength and maxItems",
		client: anthropicStrict,
		source: vendorDocs,
		test:   eachSite(hasKeyword(anthropicBounds...)),
	},
	{
		id:     "anthropic-typed-union",
		who:    "Anthropic's strict mode",
		what:   "anyOf beside type",
		client: anthropicStrict,
		source: vendorDocs,
		test:   eachSite(anyOfBesideType),
	},
	{
		id:     "anthropic-enum",
		who:    "Anthropic's strict mode",
		what:   "an object or array in an enum",
		client: anthropicStrict,
		source: vendorDocs,
		test:   eachSite(compoundEnum),
	},
	{
		id:     "anthropic-tools",
		who:    "Anthropic's strict mode",
		what:   "more than 20 tools in a request",
		client: anthropicStrict,
		source: vendorDocs,
		total:  &total{of: "tools", most: 20, count: countTool},
	},
	{
		id:     "anthropic-optional",
		who:    "Anthropic's strict mode",
		what:   "more than 24 optional parameters in a request",
		client: anthropicStrict,
		source: vendorDocs,
		total:  &total{of: "optional parameters", most: 24, count: countOptional},
	},
	{
		id:     "anthropic-unions",
		who:    "Anthropic's strict mode",
		what:   "more than 16 parameters with anyOf or a list of types in a request",
		client: anthropicStrict,
		source: vendorDocs,
		total:  &total{of: "unions", most: 16, count: countUnions},
	},
	{
		id:     "openai-open",
		who:    "OpenAI's strict mode",
		what:   "an object without additionalProperties: false",
		client: openAIStrict,
		source: vendorDocs,
		test:   eachSite(openObject),
	},
	{
		id:     "openai-optional",
		who:    "OpenAI's strict mode",
		what:   "an optional field",
		client: openAIStrict,
		source: vendorDocs,
		test:   optionalFields,
	},
	{
		id:      "openai-uri",
		who:     "OpenAI's strict mode",
		what:    "a format that it does not take",
		client:  openAIStrict,
		source:  userReports,
		refused: formatBeyond(openAIFormats),
	},
	{
		id:     "openai-size",
		who:    "OpenAI's strict mode",
		what:   "over 5,000 properties, 10 levels, 1,000 enum values or 120,000 characters of names and values",
		client: openAIStrict,
		source: vendorDocs,
		test:   tooLargeForOpenAI,
	},
	{
		id:      "openai-keywords",
		who:     "OpenAI's strict mode",
		what:    "a keyword that it does not take",
		client:  openAIStrict,
		source:  vendorDocs,
		refused: beyondOpenAIStrict,
	},
	{
		id:      "openai-ref",
		who:     "OpenAI's strict mode",
		what:    "a keyword beside $ref",
		client:  openAIStrict,
		source:  userReports,
		refused: siblingsOfReference,
	},
}
