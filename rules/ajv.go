package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/mcp/form"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// reportUncompilable reports what keeps the TypeScript SDK from compiling a tool's
// output schema, which it does for every tool as it reads the list.
func (it *inspection) reportUncompilable() {
	root := jsonv.At[map[string]any](it.tool.Raw(tool.Output))
	if root == nil {
		return
	}
	c := compilation{root: root, seen: map[string]bool{}, faults: map[string]string{}}
	c.checkIdentifiers()
	c.compile("", root)
	for _, path := range jsonv.Keys(c.faults) {
		if it.hasProblemAt(tool.Output, path) {
			continue
		}
		fault := c.faults[path]
		fullPath := tool.Output.Pointer() + path
		message := subject(fullPath) + ": the TypeScript SDK cannot load the list: " + fault
		it.reportMovable(fullPath, message, "compile", fault)
	}
}

// reportSharedIDs reports where an output schema has the $id of another tool's, and is another schema. The SDK
// keeps all in one validator, by $id. So it holds one tool's results to the other's schema, or refuses the list.
func (s *survey) reportSharedIDs() {
	idOf := func(subschema any) string { return strings.TrimSuffix(jsonv.At[string](subschema, "$id"), "#") }
	listed := slices.DeleteFunc(slices.Clone(s.snapshot.All()), func(t *tool.Tool) bool { return t.Dispatcher() != "" })
	owners := map[string]*tool.Tool{} // the first tool with each $id at its root
	for _, t := range listed {
		if id := idOf(t.Raw(tool.Output)); id != "" && owners[id] == nil {
			owners[id] = t
		}
	}
	if len(owners) == 0 {
		return
	}
	for _, t := range listed {
		schema.Walk(t.Raw(tool.Output), func(keys []string, subschema map[string]any) {
			owner := owners[idOf(subschema)]
			if owner == nil || owner == t || jsonv.Equal(owner.Raw(tool.Output), subschema) {
				return
			}
			if len(keys) == 0 && meanTheSame(owner.Schema(tool.Output), t.Schema(tool.Output)) {
				return
			}
			const format = "the output schema of %s has the $id %s too, so the TypeScript SDK takes one for the other"
			message := fmt.Sprintf(format, shown(owner.Name), shown(idOf(subschema)))
			s.report(contract.ToolsKey, t.Name, tool.Output.Pointer(keys...)+"/$id", message, "shared $id")
		})
	}
}

func meanTheSame(a, b *schema.Schema) bool {
	return a.Root != nil && b.Root != nil && a.Root.Meaning() == b.Root.Meaning()
}

// A compilation follows Ajv 8, the SDK's validator, through a schema. Whatever
// the dialect, Ajv knows the keywords of draft-07 and reads the siblings of $ref.
// It skips definitions that nothing uses, and subschemas that cannot fail.
type compilation struct {
	root   map[string]any
	nodes  map[string]*schema.Node // by path; read for the first reference
	seen   map[string]bool         // paths
	faults map[string]string       // by path
}

func isA[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

var (
	aSchema = form.Form{Name: "a schema", Fits: func(v any) bool { return isA[bool](v) || isA[map[string]any](v) }}
	anyJSON = form.Form{Fits: func(any) bool { return true }}
)

// ajvKeywords holds the keywords that Ajv acts on, each with the value that it insists on.
var ajvKeywords = map[string]form.Form{
	"type": anyJSON, "const": anyJSON, "$comment": anyJSON, "id": anyJSON, "nullable": form.Boolean,
	"$ref": form.String,
	"enum": form.Array, "allOf": form.Array, "anyOf": form.Array, "oneOf": form.Array,
	"not": aSchema, "if": aSchema, "then": aSchema, "else": aSchema,
	"minimum": form.Number, "maximum": form.Number,
	"exclusiveMinimum": form.Number, "exclusiveMaximum": form.Number,
	"multipleOf": form.Number, "minLength": form.Number, "maxLength": form.Number,
	"pattern": form.String, "format": form.String,
	"formatMinimum": form.String, "formatMaximum": form.String,
	"formatExclusiveMinimum": form.String, "formatExclusiveMaximum": form.String,
	"minItems": form.Number, "maxItems": form.Number, "uniqueItems": form.Boolean,
	"additionalItems": aSchema, "contains": aSchema,
	"items":         {Name: "a schema", Fits: func(v any) bool { return aSchema.Fits(v) || form.Array.Fits(v) }},
	"minProperties": form.Number, "maxProperties": form.Number, "required": form.Array,
	"properties": form.Object, "patternProperties": form.Object, "dependencies": form.Object,
	"additionalProperties": aSchema, "propertyNames": aSchema,
}

// canFail reports whether Ajv writes code for a subschema.
func canFail(subschema any) bool {
	for keyword := range jsonv.At[map[string]any](subschema) {
		if _, known := ajvKeywords[keyword]; known {
			return true
		}
	}
	return subschema == false
}

func (c *compilation) compile(path string, subschema any) {
	s, isObject := subschema.(map[string]any)
	if !isObject || c.seen[path] {
		return
	}
	c.seen[path] = true
	for keyword, value := range s {
		want, known := ajvKeywords[keyword]
		at := path + "/" + keyword
		switch {
		case !known:
		case !want.Fits(value):
			c.faults[at] = fmt.Sprintf("%s must be %s, not %s", keyword, want.Name, shown(value))
		case keyword == "$ref":
			c.follow(path)
		default:
			if fault := keywordFault(s, keyword); fault != "" {
				c.faults[at] = fault
			}
			c.compileBelow(at, s, keyword)
		}
	}
	if jsonv.At[bool](s, "$async") && c.root["$async"] != true && canFail(s) {
		c.faults[path+"/$async"] = "$async is set below the root"
	}
}

// compileBelow compiles the subschemas of one keyword of s, which is at path.
func (c *compilation) compileBelow(path string, s map[string]any, keyword string) {
	if isSkipped(s, keyword) {
		return
	}
	switch keyword {
	case "properties", "patternProperties", "dependencies":
		for name, member := range jsonv.At[map[string]any](s, keyword) {
			c.compile(path+jsonv.Pointer(name), member)
		}
	case "allOf", "anyOf", "oneOf", "items", "additionalItems", "contains",
		"not", "if", "then", "else", "additionalProperties", "propertyNames":
		c.compile(path, s[keyword])
		for i, branch := range jsonv.At[[]any](s, keyword) {
			c.compile(path+"/"+strconv.Itoa(i), branch)
		}
	}
}

// isSkipped reports whether Ajv sees that a keyword of s decides nothing, and does not look into it.
func isSkipped(s map[string]any, keyword string) bool {
	switch keyword {
	case "anyOf":
		return slices.ContainsFunc(jsonv.At[[]any](s, keyword), func(branch any) bool { return !canFail(branch) })
	case "if":
		return !canFail(s["then"]) && !canFail(s["else"])
	case "then", "else":
		return s["if"] == nil
	case "additionalItems":
		return !isA[[]any](s["items"])
	case "patternProperties":
		members := slices.Collect(maps.Values(jsonv.At[map[string]any](s, keyword)))
		return !slices.ContainsFunc(members, canFail) && !canFail(s["additionalProperties"])
	}
	return false
}

// follow compiles what the $ref of the subschema at path leads to.
func (c *compilation) follow(path string) {
	if c.nodes == nil {
		withoutDialect := maps.Clone(c.root) // so that the siblings of $ref are read
		delete(withoutDialect, "$schema")
		c.nodes = map[string]*schema.Node{}
		for _, n := range schema.Read(withoutDialect).Nodes {
			c.nodes[n.Path] = n
		}
	}
	n := c.nodes[path]
	if n == nil {
		return
	}
	if len(n.Refs) == 0 && schema.Dialect(n.Meta) != 7 { // the one metaschema that Ajv carries
		c.faults[path+"/$ref"] = fmt.Sprintf("$ref %s cannot be resolved", shown(n.Raw["$ref"]))
	}
	for _, target := range n.Refs {
		c.compile(target.Path, target.Raw)
	}
}

// keywordFault says why Ajv throws at a keyword of s whose value has the right type, or returns "".
func keywordFault(s map[string]any, keyword string) string {
	switch keyword {
	case "id":
		return "id is draft-04's name for $id"
	case "type":
		return typeFault(s)
	case "nullable":
		return nullableFault(s)
	case "enum":
		if len(jsonv.At[[]any](s, keyword)) == 0 {
			return "enum is empty"
		}
	case "pattern":
		return patternFault(jsonv.At[string](s, keyword))
	case "patternProperties":
		if !isSkipped(s, keyword) {
			return patternFault(jsonv.Keys(jsonv.At[map[string]any](s, keyword))...)
		}
	case "formatMinimum", "formatMaximum", "formatExclusiveMinimum", "formatExclusiveMaximum":
		format := jsonv.At[string](s, "format")
		isOrdered := slices.Contains([]string{"date", "time", "date-time"}, format)
		if format == "" || schema.KnownFormat(format) && !isOrdered {
			return keyword + " needs a format of dates or times"
		}
	}
	return ""
}

// typesOf returns the members of a subschema's type keyword.
func typesOf(subschema map[string]any) []any {
	switch types := subschema["type"].(type) {
	case nil:
		return nil
	case []any:
		return types
	default:
		return []any{types}
	}
}

func typeFault(s map[string]any) string {
	for _, name := range typesOf(s) {
		switch name {
		case "string", "number", "integer", "boolean", "object", "array", "null":
		default:
			return fmt.Sprintf("%s is no type", shown(name))
		}
	}
	return ""
}

func nullableFault(s map[string]any) string {
	types := typesOf(s)
	switch {
	case len(types) == 0:
		return "nullable has no type beside it"
	case s["nullable"] == false && jsonv.Contains(types, "null"):
		return "nullable is false, but type allows null"
	}
	return ""
}

// patternFault says why JavaScript's validators cannot compile one of the patterns, or returns "".
func patternFault(sources ...string) string {
	for _, source := range sources {
		if _, err := ecma.WithUnicodeFlag(source); err != nil {
			return fmt.Sprintf("JavaScript's u flag refuses the pattern %s (%v)", shown(source), err)
		}
	}
	return ""
}

var anchorSyntax = text.LazyRegexp(`^[A-Za-z_][-\w.]*$`)

// checkIdentifiers looks at every $id and anchor. Ajv gathers them before it compiles, used or not.
func (c *compilation) checkIdentifiers() {
	places := map[string][]string{} // by $id
	schema.Walk(c.root, func(keys []string, s map[string]any) {
		if slices.Contains(keys, "prefixItems") {
			return // Ajv enters no array that draft-07 does not have
		}
		if id := strings.TrimSuffix(jsonv.At[string](s, "$id"), "#"); id != "" {
			places[id] = append(places[id], jsonv.Pointer(keys...)+"/$id")
		}
		for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
			name, isNamed := s[keyword].(string)
			if isNamed && len(keys) > 0 && !anchorSyntax().MatchString(name) {
				c.faults[jsonv.Pointer(keys...)+"/"+keyword] = fmt.Sprintf("%s is no name for an anchor", shown(name))
			}
		}
	})
	for id, paths := range places {
		if len(paths) > 1 {
			c.faults[slices.Max(paths)] = fmt.Sprintf("two subschemas have the $id %s", shown(id))
		}
	}
}
