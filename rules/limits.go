package rules

var (
	vendorDocs  = source{kind: "docs", date: "2026-12-25"}
	sdkRun      = source{kind: "run", date: "2026-12-25"}
	userReports = source{kind: "reports", date: "2026-12-25"}
	sdkSource   = source{kind: "SDK", date: "2027-01-02"}
)

const mostInstructions = 2048

// instructionsLimit is about no tool, so clientLimit tests it itself.
var instructionsLimit = limit{
	id:     "instructions",
	who:    "Claude Code",
	what:   "a server's instructions past 2,048 characters",
	source: vendorDocs,
	cuts:   true,
}

// hardLimits make a major client refuse the whole list or request; clientRefused reports them.
var hardLimits = []limit{
	{
		id:     "root",
		who:    "The TypeScript SDK",
		what:   "a list in which a schema's root is not type: object",
		source: sdkRun,
		test:   rootNotObject,
	},
	{
		id:     "combinator",
		who:    "The Anthropic and OpenAI APIs",
		what:   "anyOf, oneOf or allOf at the root of the input",
		source: vendorDocs,
		test:   rootHas("anyOf", "oneOf", "allOf"),
	},
	{
		id:     "items",
		who:    "VS Code and OpenAI",
		what:   "an array without items",
		source: vendorDocs,
		test:   arraysWithoutItems,
	},
	{
		id:     "name",
		who:    "The Anthropic and OpenAI APIs",
		what:   "a tool name with characters outside A-Za-z0-9_.-",
		source: vendorDocs,
		test:   toolName(hasOddCharacter),
	},
	{
		id:     "parameter",
		who:    "The Anthropic API",
		what:   "a top-level parameter name with characters outside A-Za-z0-9_.-",
		source: vendorDocs,
		test:   parameterName(hasOddCharacter),
	},
}

// softLimits trouble only some clients. clientLimit reports them or, for a chosen provider, clientRefused.
var softLimits = []limit{
	{
		id:     "name-dot",
		who:    "The OpenAI and Anthropic APIs",
		what:   "a dot in a tool name",
		client: openAI,
		source: vendorDocs,
		test:   toolName(hasDot),
	},
	{
		id:     "name-start",
		who:    "Gemini",
		what:   "a tool name that starts with a digit, dot or dash",
		client: gemini,
		source: vendorDocs,
		test:   toolName(startsOddly),
	},
	{
		id:     "name-60",
		who:    "Cursor",
		what:   "a tool name that reaches 60 characters with the server's",
		source: userReports,
		test:   qualifiedNameOver(59, ":"),
	},
	{
		id:     "name-64",
		who:    "The OpenAI API",
		what:   "a tool name over 64 characters",
		client: openAI,
		source: vendorDocs,
		test:   toolName(longerThan(64)),
	},
	{
		id:     "name-128",
		who:    "The Anthropic API",
		what:   "a tool name over 128 characters with its mcp__SERVER__ prefix",
		source: vendorDocs,
		test:   qualifiedNameOver(128, "mcp____"),
	},
	{
		id:     "parameter-64",
		who:    "The Anthropic API",
		what:   "a top-level parameter name over 64 characters",
		source: vendorDocs,
		test:   parameterName(longerThan(64)),
	},
	{
		id:     "parameter-vertex",
		who:    "Vertex AI",
		what:   "a parameter name with a dot, a dash or a leading digit",
		client: gemini,
		source: vendorDocs,
		test:   parameterName(isNoIdentifier),
	},
	{
		id:     "description",
		who:    "Claude Code",
		what:   "description text past 4,096 characters",
		source: vendorDocs,
		test:   longDescription,
		cuts:   true,
	},
	instructionsLimit,
	{
		id:     "properties",
		who:    "The OpenAI API",
		what:   "an input without properties",
		client: openAI,
		source: userReports,
		test:   withoutProperties,
	},
	{
		id:     "root-not",
		who:    "The OpenAI API",
		what:   "enum or not at the root of the input",
		client: openAI,
		source: userReports,
		test:   rootHas("enum", "not"),
	},
	{
		id:     "enum",
		who:    "Gemini",
		what:   "an enum of other than strings",
		client: gemini,
		source: userReports,
		test:   eachSite(nonStringEnum),
	},
	{
		id:     "tuple",
		who:    "The Anthropic API",
		what:   "items as an array, which is not valid 2020-12",
		source: vendorDocs,
		test:   eachSite(itemsAsArray),
	},
	{
		id:     "ref",
		who:    "Bedrock AgentCore and several other clients",
		what:   "$ref in the input",
		source: userReports,
		test:   hasReference,
	},
	{
		id:     "dialect",
		who:    "Claude Desktop and betas of the TypeScript SDK v2",
		what:   "a draft-07 output schema",
		source: userReports,
		test:   draft7Output,
	},
	{
		id:     "pattern-flag",
		who:    "Ajv and other JavaScript validators",
		what:   "a pattern that is invalid under the u flag",
		source: userReports,
		test:   eachPattern(failsUnicodeFlag),
	},
	{
		id:     "tools-128",
		who:    "VS Code and OpenAI",
		what:   "more than 128 tools",
		client: openAI,
		source: vendorDocs,
		total:  &total{of: "tools", most: 128, count: countTool},
	},
	{
		id:     "tools-512",
		who:    "Gemini",
		what:   "more than 512 tools",
		client: gemini,
		source: vendorDocs,
		total:  &total{of: "tools", most: 512, count: countTool},
	},
}

// providerLimits are passed by much ordinary output of zod, pydantic and Go, which many
// clients rewrite before they send it. So they show only for a chosen provider, or in a lint.
var providerLimits = []limit{
	{
		id:     "lookaround",
		who:    "The OpenAI API",
		what:   "a pattern with a lookahead or lookbehind",
		client: openAI,
		source: userReports,
		test:   eachPattern(looksAround),
	},
	{
		id:     "property-escape",
		who:    "The OpenAI API",
		what:   "a pattern with a Unicode property escape",
		client: openAI,
		source: userReports,
		test:   eachPattern(namesUnicodeProperty),
	},
	{
		id:     "type-list",
		who:    "Gemini",
		what:   "a list of types",
		client: gemini,
		source: userReports,
		test:   eachSite(listsTypes),
	},
	{
		id:     "enum-empty-string",
		who:    "Gemini",
		what:   "the empty string in an enum",
		client: gemini,
		source: userReports,
		test:   eachSite(allowsEmptyChoice),
	},
	{
		id:     "required-undeclared",
		who:    "Gemini",
		what:   "a required name that is not under properties",
		client: gemini,
		source: userReports,
		test:   eachVariant(requiresUndeclared),
	},
}
