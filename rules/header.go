package rules

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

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
