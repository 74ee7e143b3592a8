package contract

import (
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// inputKey is the member in which MCP gives a tool's input schema.
const inputKey = "inputSchema"

// foreignInputKeys are those of Anthropic and FastMCP, of OpenAI, and of Docker's registry.
var foreignInputKeys = []string{"input_schema", "parameters", "arguments"}

// wireNames gives the protocol's name for each field that Python programs spell in another way.
var wireNames = map[string]string{
	"output_schema": "outputSchema",
	"uri_template":  "uriTemplate",
	"mime_type":     "mimeType",
	"meta":          "_meta",
}

// isForeign reports whether a list is written in another program's terms. In one
// that has an inputSchema, a tool spelt in another way is the server's fault, and stays as it is.
func isForeign(tools []Item) bool {
	inOwnSpelling := func(item Item) bool { return jsonv.At[any](item.Value, inputKey) != nil }
	if slices.ContainsFunc(tools, inOwnSpelling) {
		return isPythonDump(tools)
	}
	return slices.ContainsFunc(tools, func(item Item) bool { return isTool(item.Value) })
}

// isPythonDump reports whether tools come from the Python SDK's model_dump, which
// writes "meta" in each, and null for what is not set.
func isPythonDump(tools []Item) bool {
	hasNull := false
	for _, item := range tools {
		fields := jsonv.At[map[string]any](item.Value)
		if _, hasMeta := fields["meta"]; !hasMeta {
			return false
		}
		hasNull = hasNull || slices.Contains(slices.Collect(maps.Values(fields)), nil)
	}
	return hasNull
}

// translate rewrites a list's entries as a server would send them.
func translate(list List) {
	isDisabled := func(item Item) bool { return jsonv.At[any](item.Value, "enabled") == false } // FastMCP 2 lists those
	*list.Items = slices.DeleteFunc(*list.Items, isDisabled)
	for i, item := range *list.Items {
		fields := unwrapped(item.Value)
		if fields == nil {
			continue
		}
		for foreign, own := range wireNames {
			rename(fields, foreign, own)
		}
		// These programs write null for a field that is not set, and that a server leaves out.
		dropNulls(fields)
		dropNulls(fields["annotations"])
		for _, part := range slices.Concat(jsonv.At[[]any](fields, "icons"), jsonv.At[[]any](fields, "arguments")) {
			dropNulls(part)
		}
		if list.Key == ToolsKey {
			translateTool(fields)
		}
		(*list.Items)[i] = Item{Name: jsonv.At[string](fields, list.NameKey), Value: fields}
	}
}

func translateTool(fields map[string]any) {
	if isBuiltIn(fields) && fields["name"] == nil {
		fields["name"] = fields["type"]
	}
	if fields["type"] == "function" || fields["type"] == "custom" && isTool(fields) {
		delete(fields, "type")
	}
	if fields[inputKey] != nil {
		return
	}
	if input := foreignInput(fields); input != nil {
		delete(fields, foreignInputKey(fields))
		fields[inputKey] = input
	} else if isBuiltIn(fields) || holdsNoSchema(fields) {
		fields[inputKey] = schemaOfArguments(nil)
	}
}

// unwrapped returns the members of an entry, with those that OpenAI nests under "function" brought up.
func unwrapped(entry any) map[string]any {
	outer := jsonv.At[map[string]any](entry)
	inner, isNested := outer["function"].(map[string]any)
	if !isNested || inner["name"] == nil || outer["name"] != nil {
		return outer
	}
	fields := maps.Clone(outer)
	delete(fields, "function")
	maps.Copy(fields, inner)
	return fields
}

// isBuiltIn reports whether an entry turns on one of a provider's own tools, such as web search, which has no schema.
func isBuiltIn(fields map[string]any) bool {
	kind := jsonv.At[string](fields, "type")
	return kind != "" && kind != "function" && fields["description"] == nil && foreignInputKey(fields) == ""
}

// holdsNoSchema reports whether nothing in a tool could be a schema under a name that is not known here.
// Such a tool takes no arguments, as OpenAI and Docker write it.
func holdsNoSchema(fields map[string]any) bool {
	for key, value := range fields {
		kind := jsonv.Type(value)
		mayBeSchema := kind == "object" || kind == "array" || slices.Contains(foreignInputKeys, key)
		if mayBeSchema && key != "annotations" && key != ShadowedKey {
			return false
		}
	}
	return true
}

func foreignInputKey(fields map[string]any) string {
	for _, key := range foreignInputKeys {
		if fields[key] != nil {
			return key
		}
	}
	return ""
}

// foreignInput returns the input schema that a tool gives under another name, or nil if none can be read.
func foreignInput(fields map[string]any) map[string]any {
	key := foreignInputKey(fields)
	if key == "" {
		return nil
	}
	switch given := fields[key].(type) {
	case []any:
		return schemaOfArguments(given)
	case map[string]any:
		if len(given) == 0 {
			return schemaOfArguments(nil)
		}
		if isSchemaRoot(given) {
			return given
		}
	}
	return nil
}

// isSchemaRoot tells a JSON Schema from a table of parameters by name, which
// would read as a schema of unknown keywords, and so accept anything.
func isSchemaRoot(given map[string]any) bool {
	hasKeyword := func(keyword string) bool { return given[keyword] != nil }
	kind := jsonv.Type(given["type"])
	return kind == "string" || kind == "array" ||
		slices.ContainsFunc([]string{"properties", "$ref", "allOf", "anyOf", "oneOf"}, hasKeyword)
}

// schemaOfArguments returns the schema for a list of named arguments, or nil if it is no such list.
// In Docker's registry each is required unless it says "optional"; other lists mark those that are "required".
func schemaOfArguments(arguments []any) map[string]any {
	marksRequired := slices.ContainsFunc(arguments, func(a any) bool { return jsonv.At[any](a, "required") != nil })
	properties := map[string]any{}
	var required []any
	for _, argument := range arguments {
		name := jsonv.At[string](argument, "name")
		if name == "" || properties[name] != nil {
			return nil
		}
		properties[name] = schemaOfArgument(jsonv.At[map[string]any](argument))
		if jsonv.At[bool](argument, "required") || !marksRequired && !jsonv.At[bool](argument, "optional") {
			required = append(required, name)
		}
	}
	input := map[string]any{"type": "object", "properties": properties}
	if required != nil {
		input["required"] = required
	}
	return input
}

func schemaOfArgument(argument map[string]any) map[string]any {
	property := maps.Clone(argument)
	for _, key := range []string{"name", "optional", "required"} {
		delete(property, key)
	}
	rename(property, "desc", "description")
	if property["type"] == "" {
		delete(property, "type")
	}
	if property["type"] == "array" && property["items"] == nil {
		property["items"] = map[string]any{} // the layout leaves them out, not the server
	}
	return property
}

// rename moves a member to a name that is free.
func rename(fields map[string]any, from, to string) {
	if value, ok := fields[from]; ok && fields[to] == nil {
		fields[to] = value
		delete(fields, from)
	}
}

func dropNulls(object any) {
	maps.DeleteFunc(jsonv.At[map[string]any](object), func(_ string, value any) bool { return value == nil })
}

// isTool reports whether a value is one tool with a schema, in any program's spelling.
func isTool(value any) bool {
	fields := unwrapped(value)
	_, inOwnSpelling := fields[inputKey].(map[string]any)
	return inOwnSpelling || foreignInput(fields) != nil
}

// startsToolList reports whether an array's first entry is a tool, if only a faulty one.
func startsToolList(first any) bool {
	fields := unwrapped(first)
	_, hasName := fields["name"]
	return hasName || isBuiltIn(fields)
}

// isSingleTool reports whether a document is nothing but one tool.
func isSingleTool(doc map[string]any) bool {
	return doc[ToolsKey] == nil && jsonv.At[string](unwrapped(doc), "name") != "" && isTool(doc)
}

// keyedTools returns as a list an object whose keys name tools, or their input schemas. Else it returns nil.
func keyedTools(value any) []any {
	byName := jsonv.At[map[string]any](value)
	var tools []any
	for _, name := range jsonv.Keys(byName) {
		fields := maps.Clone(unwrapped(byName[name]))
		switch {
		case fields == nil:
			return nil
		case !isTool(fields) && fields["type"] == "object":
			fields = map[string]any{inputKey: fields}
		}
		if fields["name"] == nil {
			fields["name"] = name
		}
		tools = append(tools, fields)
	}
	if !slices.ContainsFunc(tools, isTool) {
		return nil
	}
	return tools
}

// unlistedTools returns the tools of a document that does not hold them in an array, or nil.
func unlistedTools(doc map[string]any) []any {
	switch {
	case doc[ToolsKey] != nil:
		return keyedTools(doc[ToolsKey])
	case isSingleTool(doc):
		return []any{doc}
	}
	return keyedTools(doc)
}

// isFromFastMCP reports whether a document is the output of `fastmcp inspect`, in either of its formats.
func isFromFastMCP(doc map[string]any) bool {
	return jsonv.At[string](doc, "environment", "fastmcp") != ""
}

// rearrangeFastMCP moves the parts of such a document to where a contract has them.
func rearrangeFastMCP(doc map[string]any) {
	delete(doc, "capabilities") // always empty, whatever the server declares
	dropNulls(doc["serverInfo"])
	if server, ok := doc["server"].(map[string]any); ok {
		doc["serverInfo"] = map[string]any{"name": server["name"], "version": server["version"]}
		doc["instructions"] = server["instructions"]
	}
	rename(doc, "templates", ResourceTemplatesKey)
}
