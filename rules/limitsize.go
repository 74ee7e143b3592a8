package rules

import (
	"maps"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Counts for the totals of a list.

func countTool(*tool.Tool) int { return 1 }

// countInInput adds up a count over the subschemas of a tool's input.
func countInInput(t *tool.Tool, count func(subschema map[string]any) int) int {
	sum := 0
	schema.Walk(t.Raw(tool.Input), func(_ []string, subschema map[string]any) { sum += count(subschema) })
	return sum
}

func countOptional(t *tool.Tool) int {
	return countInInput(t, func(subschema map[string]any) int {
		optional := maps.Clone(jsonv.At[map[string]any](subschema, "properties"))
		for _, name := range jsonv.At[[]any](subschema, "required") {
			delete(optional, jsonv.At[string](name))
		}
		return len(optional)
	})
}

func countUnions(t *tool.Tool) int {
	return countInInput(t, func(subschema map[string]any) int {
		if subschema["anyOf"] != nil || len(typesOf(subschema)) > 1 {
			return 1
		}
		return 0
	})
}

// Tests of the input's size.

func recursiveInput(it *inspection) []schema.Path {
	return pathIf(measure(it.schema(tool.Input)).recursive, schema.Input)
}

func tooLargeForOpenAI(it *inspection) []schema.Path {
	m := measure(it.schema(tool.Input))
	return pathIf(m.properties > 5000 || m.levels > 10 || m.values > 1000 || m.characters > 120_000, schema.Input)
}

// A measurement is what strict modes count in a schema.
type measurement struct {
	properties int
	levels     int // of objects within objects
	values     int // of enums
	characters int // of property names and enum values
	recursive  bool

	levelsOf map[*schema.Node]int  // for each subschema seen
	entered  map[*schema.Node]bool // the subschemas whose children are being counted
}

// measure counts a schema, which may be nil.
func measure(s *schema.Schema) measurement {
	m := measurement{levelsOf: map[*schema.Node]int{}, entered: map[*schema.Node]bool{}}
	if s != nil && s.Root != nil {
		m.levels = m.count(s.Root)
	}
	return m
}

// count adds a subschema and those below it, each once, and returns its levels.
func (m *measurement) count(n *schema.Node) int {
	if levels, seen := m.levelsOf[n]; seen {
		m.recursive = m.recursive || m.entered[n]
		return levels
	}
	m.properties += len(n.Properties)
	m.values += len(n.Enum)
	for name := range n.Properties {
		m.characters += len(name)
	}
	for _, v := range n.Enum {
		m.characters += len(jsonv.At[string](v))
	}

	levels := 0
	m.levelsOf[n] = levels
	m.entered[n] = true
	for _, child := range n.Children() {
		levels = max(levels, m.count(child))
	}
	m.entered[n] = false
	if n.Properties != nil {
		levels++
	}
	m.levelsOf[n] = levels
	return levels
}
