package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/mcp/form"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var schemaInvalid = Rule{
	ID:       "schema-invalid",
	Severity: Breaking,
	Summary:  "A schema is not valid JSON Schema. Model APIs refuse the whole request for one such tool.",
	Example:  "`\"type\": \"str\"`, or `\"required\": true` on a property.",
	Fix:      "Correct the keyword that the finding names.",
	impact:   Impact{Global: true, Refusal: ValueRefused},
	inspect:  func(it *inspection) { it.reportProblems(func(p schema.Problem) bool { return !p.Dangling }) },
}

var refDangling = Rule{
	ID:       "ref-dangling",
	Severity: Breaking,
	Summary:  "A `$ref` leads nowhere, or outside the schema.",
	Example:  "`#/$defs/Note` is used, but `$defs` was stripped.",
	Fix:      "Ship the definition inside the same schema, or inline it.",
	impact:   Impact{Global: true, Refusal: ValueRefused},
	inspect:  func(it *inspection) { it.reportProblems(func(p schema.Problem) bool { return p.Dangling }) },
}

// reportProblems reports the chosen problems of both of a tool's schemas.
func (it *inspection) reportProblems(chosen func(schema.Problem) bool) {
	for _, side := range tool.Sides() {
		s := it.schema(side)
		if s == nil {
			continue
		}
		for _, problem := range s.Problems {
			if chosen(problem) {
				path := side.Pointer() + problem.Path
				it.reportMovable(path, subject(path)+": "+problem.Message, side.Key(), problem.Message)
			}
		}
	}
}

var itemInvalid = Rule{
	ID:       "item-invalid",
	Severity: Breaking,
	Summary: "An entry lacks what the protocol requires, or has a field of the wrong type. " +
		"The official SDKs then fail the whole list.",
	Example: "A tool has no name, has `\"title\": null`, or has `true` as a parameter's schema.",
	Fix:     "Correct the entry. Leave a field out in place of `null`, and write `{}` in place of `true`.",
	impact:  Impact{Global: true},
	inspect: func(it *inspection) {
		if it.list == headList {
			return
		}
		if it.Name == "" {
			it.report("", "an entry has no name: "+shown(it.Value), jsonv.Key(it.Value))
			return
		}
		it.expect(form.Entry(it.list), "", it.Value)
		if it.tool != nil {
			it.reportMisshapenSchemas()
		}
	},
}

// expect reports each part of v, the item's field at path, that does not fit the form.
func (it *inspection) expect(f form.Form, path string, v any) {
	for _, misfit := range f.Misfits(v) {
		at := path + misfit.Path
		if misfit.Absent {
			it.report(at, "has no "+at[1:])
		} else {
			it.report(at, fmt.Sprintf("%s must be %s, not %s", at[1:], misfit.Want, shown(misfit.Value)))
		}
	}
}

// reportMisshapenSchemas reports what the protocol asks of a tool's schemas beyond JSON Schema.
func (it *inspection) reportMisshapenSchemas() {
	if it.tool.Raw(tool.Input) == nil {
		it.report(tool.Input.Pointer(), "has no "+tool.Input.Key())
	}
	if output, given := jsonv.Get(it.Value, tool.Output.Key()); given && output == nil {
		it.expect(form.Object, tool.Output.Pointer(), output)
	}
	if it.stateless {
		return // if the server also answers older clients, their list has departures of its own
	}
	for _, side := range tool.Sides() {
		root := it.tool.Raw(side)
		for keyword, want := range rootKeywords {
			value, given := jsonv.Get(root, keyword)
			if given && !it.hasProblemAt(side, "/"+keyword) {
				it.expect(want, side.Pointer(keyword), value)
			}
		}
		for name, property := range jsonv.At[map[string]any](root, "properties") {
			isReported := it.hasProblemAt(side, jsonv.Pointer("properties", name))
			if !isReported && !isA[map[string]any](property) && !isA[[]any](property) {
				path := side.Path().Property(name)
				const format = "%s: the TypeScript SDK cannot load the list: a top-level schema must be an object, not %s"
				it.report(string(path), fmt.Sprintf(format, path.Subject(), shown(property)))
			}
		}
	}
}

// rootKeywords are checked in a schema's root even where JSON Schema ignores them, as beside draft-07's $ref.
var rootKeywords = form.Members{"properties": form.Object, "required": form.ArrayOf(form.String)}

var duplicateName = Rule{
	ID:       "duplicate-name",
	Severity: Breaking,
	Summary:  "Two tools or prompts have one name. Clients pick either, or refuse the list.",
	Example:  "`search` is registered twice.",
	Fix:      "Give each its own name.",
	impact:   Impact{Global: true},
	survey: func(s *survey) {
		s.reportDuplicates(contract.ToolsKey, s.snapshot.Tools)
		s.reportDuplicates(contract.PromptsKey, s.snapshot.Prompts)
	},
}

func (s *survey) reportDuplicates(list string, items []contract.Item) {
	counts := map[string]int{}
	for _, item := range items {
		counts[item.Name]++
		if counts[item.Name] == 2 && item.Name != "" {
			s.report(list, item.Name, "/name", "is listed more than once")
		}
	}
}

var duplicateKey = Rule{
	ID:       "duplicate-key",
	Severity: Warning,
	Summary: "A JSON key appears twice with different values. " +
		"Most clients take the last; the contract keeps both.",
	Example: "A tool has two `description` keys.",
	Fix:     "Send each key once.",
	inspect: func(it *inspection) {
		for _, shadowed := range jsonv.At[[]any](it.Value, contract.ShadowedKey) {
			path := jsonv.At[string](shadowed, "path")
			first := jsonv.At[any](shadowed, "value")
			message := fmt.Sprintf("%s appears twice; the first value is %s", shown(path), shown(first))
			it.report(path, message, jsonv.Key(shadowed))
		}
	},
}

// headerKeyword asks HTTP clients to repeat an argument in a header of the given name.
const headerKeyword = "x-mcp-header"

var headerInvalid = Rule{
	ID:       "header-invalid",
	Severity: Breaking,
	Summary:  "An `x-mcp-header` breaks the specification's rules, so HTTP clients must drop the tool.",
	Example:  "It is on a number, inside an array, or used twice.",
	Fix: "Use a unique HTTP token, on a string, boolean or integer that is reached through `properties` " +
		"alone.",
	inspect: func(it *inspection) {
		faults := map[string]string{}  // by path
		users := map[string][]string{} // paths, by the header's name in lower case
		schema.Walk(it.tool.Raw(tool.Input), func(keys []string, subschema map[string]any) {
			if _, ok := subschema[headerKeyword]; !ok {
				return
			}
			path := tool.Input.Pointer(keys...)
			if fault := headerFault(keys, subschema); fault != "" {
				faults[path] = fault
			}
			name := strings.ToLower(jsonv.At[string](subschema, headerKeyword))
			users[name] = append(users[name], path)
		})
		for _, paths := range users {
			if len(paths) > 1 {
				faults[slices.Max(paths)] = "is used twice"
			}
		}
		for _, path := range jsonv.Keys(faults) {
			it.report(path+"/"+headerKeyword, subject(path)+": "+headerKeyword+" "+faults[path])
		}
	},
}

// headerFault says what is wrong with the header of the subschema that the keys lead to, or returns "".
func headerFault(keys []string, subschema map[string]any) string {
	switch {
	case !web.IsToken(jsonv.At[string](subschema, headerKeyword)):
		return "is not an HTTP token"
	case !throughPropertiesAlone(keys):
		return "is not reached through properties alone"
	case !fitsInHeader(subschema):
		return "is not on a string, boolean or integer"
	}
	return ""
}

func throughPropertiesAlone(keys []string) bool {
	for i := 0; i < len(keys); i += 2 {
		if keys[i] != "properties" {
			return false
		}
	}
	return len(keys) > 0
}

// fitsInHeader reports whether a subschema names a type, and only ones that a header can carry, or null.
func fitsInHeader(subschema map[string]any) bool {
	fits := false
	for _, name := range typesOf(subschema) {
		switch name {
		case "string", "boolean", "integer":
			fits = true
		case "null":
		default:
			return false
		}
	}
	return fits
}
