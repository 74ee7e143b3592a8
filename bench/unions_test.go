//go:build unix

package bench

import (
	"fmt"
	"testing"
)

// BenchmarkUnions measures unions whose branches have no tag, and members that many conditions declare.
func BenchmarkUnions(b *testing.B) {
	breaking("recursive", 3, "parameter-removed", recursiveFilter).measure(b)
	breaking("conditions", 20, "parameter-removed", manyConditions).measure(b)
}

// recursiveFilter has n groups of one shape, each of which may hold any other. They all lose a field.
func recursiveFilter(n, side int) []any {
	anyGroup := object{"anyOf": several(n, func(i int) any { return object{"$ref": fmt.Sprint("#/$defs/Group", i)} })}
	groups := object{}
	for i := range n {
		fields := object{"terms": object{"type": "array", "items": anyGroup}}
		if side == 0 {
			fields["negate"] = object{"type": "boolean"}
		}
		groups[fmt.Sprint("Group", i)] = object{"type": "object", "properties": fields}
	}
	input := object{"type": "object", "properties": object{"filter": anyGroup}, "$defs": groups}
	return []any{object{"name": "search", "inputSchema": input}}
}

// manyConditions declares other settings for each of n modes. Those of the first lose a field.
func manyConditions(n, side int) []any {
	conditions := several(n, func(i int) any {
		settings := object{fmt.Sprint("option", i): object{"type": "string"}}
		if i > 0 || side == 0 {
			settings["retries"] = object{"type": "integer"}
		}
		return object{
			"if":   object{"properties": object{"mode": object{"const": fmt.Sprint(i)}}},
			"then": object{"properties": object{"settings": object{"type": "object", "properties": settings}}},
		}
	})
	mode := object{"enum": several(n, func(i int) any { return fmt.Sprint(i) })}
	job := object{"type": "object", "required": []any{"mode"}, "properties": object{"mode": mode}, "allOf": conditions}
	return []any{toolTaking("run", job)}
}
