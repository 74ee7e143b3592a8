package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// A limitTest returns the path of each place where a tool is past a client's limit.
type limitTest func(it *inspection) []schema.Path

// pathIf returns the path if the tool is past the limit there.
func pathIf(past bool, path schema.Path) []schema.Path {
	if past {
		return []schema.Path{path}
	}
	return nil
}

// Tests of names.

func toolName(bad func(name string) bool) limitTest {
	return func(it *inspection) []schema.Path { return pathIf(bad(it.Name), "/name") }
}

// qualifiedNameOver tests the tool's name together with the server's, and the
// characters that a client adds to join them. A server without a name gets a short one.
func qualifiedNameOver(most int, added string) limitTest {
	return func(it *inspection) []schema.Path {
		server := cmp.Or(it.policy.Name, "server")
		return pathIf(len(server)+len(added)+len(it.Name) > most, "/name")
	}
}

// parameterName tests the names of top-level parameters.
func parameterName(bad func(name string) bool) limitTest {
	return func(it *inspection) []schema.Path {
		var paths []schema.Path
		for name := range jsonv.At[map[string]any](it.tool.Raw(tool.Input), "properties") {
			if bad(name) {
				paths = append(paths, schema.Input.Property(name))
			}
		}
		return paths
	}
}

// hasOddCharacter reports whether a name is empty, or has a character outside A-Za-z0-9_.-.
func hasOddCharacter(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return name == "" || strings.Trim(name, allowed) != ""
}

func hasDot(name string) bool { return strings.Contains(name, ".") }

func startsOddly(name string) bool { return strings.IndexAny(name, "0123456789.-") == 0 }

func longerThan(most int) func(name string) bool {
	return func(name string) bool { return len(name) > most }
}

// isNoIdentifier leaves out the names that hasOddCharacter takes, since a harder limit reports those.
func isNoIdentifier(name string) bool {
	return !hasOddCharacter(name) && (strings.ContainsAny(name, ".-") || startsOddly(name))
}

// Tests of a tool's own fields, and of its schemas' roots.

func longDescription(it *inspection) []schema.Path {
	return pathIf(utf8.RuneCountInString(it.tool.Description()) > 4096, "/description")
}

func rootNotObject(it *inspection) []schema.Path {
	var paths []schema.Path
	for _, side := range tool.Sides() {
		if side == tool.Output && it.stateless {
			continue // those revisions allow any result, and the SDKs wrap it for older clients
		}
		root := it.tool.Raw(side)
		if root != nil && jsonv.At[string](root, "type") != "object" {
			paths = append(paths, side.Path())
		}
	}
	return paths
}

func (it *inspection) inputRootHas(keywords ...string) bool {
	root := jsonv.At[map[string]any](it.tool.Raw(tool.Input))
	return slices.ContainsFunc(keywords, func(keyword string) bool { return root[keyword] != nil })
}

func rootHas(keywords ...string) limitTest {
	return func(it *inspection) []schema.Path { return pathIf(it.inputRootHas(keywords...), schema.Input) }
}

func withoutProperties(it *inspection) []schema.Path {
	isObject := jsonv.At[string](it.tool.Raw(tool.Input), "type") == "object"
	return pathIf(isObject && !it.inputRootHas("properties", "anyOf", "oneOf", "allOf"), schema.Input)
}

func draft7Output(it *inspection) []schema.Path {
	dialect := schema.Dialect(jsonv.At[string](it.tool.Raw(tool.Output), "$schema"))
	return pathIf(dialect == 7, schema.Output.Join("$schema"))
}

// Tests of the input's subschemas.

// sitesWhere returns the path of every site that passes the test.
func (it *inspection) sitesWhere(test func(schema.Site) bool) []schema.Path {
	var paths []schema.Path
	for _, site := range it.sites() {
		if test(site) {
			paths = append(paths, site.Path)
		}
	}
	return paths
}

// eachVariant gives every site that has a bad variant.
func eachVariant(bad func(schema.Variant) bool) limitTest {
	hasBad := func(site schema.Site) bool { return slices.ContainsFunc(site.Variants, bad) }
	return func(it *inspection) []schema.Path { return it.sitesWhere(hasBad) }
}

// eachSite gives every site that has a bad subschema. One that applies only under
// a condition does not count: clients leave those out when they convert a schema.
func eachSite(bad func(*schema.Node) bool) limitTest {
	return eachVariant(func(v schema.Variant) bool { return slices.ContainsFunc(v.Nodes, bad) })
}

// eachPattern gives every site that has a bad pattern, for its value or for its members' names.
// A pattern is compiled with the schema, so one under a condition counts.
func eachPattern(bad func(source string) bool) limitTest {
	isBad := func(p *ecma.Pattern) bool { return p != nil && bad(p.Source) }
	hasBad := func(n *schema.Node) bool {
		inName := slices.ContainsFunc(n.PatternProperties, func(p schema.PatternProperty) bool { return isBad(p.Pattern) })
		return inName || isBad(n.Pattern) ||
			n.PropertyNames != nil && isBad(n.PropertyNames.Pattern) || n.Not != nil && isBad(n.Not.Pattern)
	}
	return eachVariant(func(v schema.Variant) bool { return v.Any(hasBad) })
}

func failsUnicodeFlag(source string) bool { return patternFault(source) != "" }

func looksAround(source string) bool {
	features, _ := ecma.WithUnicodeFlag(source) // past a fault, failsUnicodeFlag speaks
	return features.Lookaround
}

func namesUnicodeProperty(source string) bool {
	features, _ := ecma.WithUnicodeFlag(source)
	return features.PropertyEscape
}

// arraysWithoutItems passes over a subschema that only restates the type of an array whose items another gives.
func arraysWithoutItems(it *inspection) []schema.Path {
	hasItems := func(n *schema.Node) bool { return n.Raw["items"] != nil }
	return it.sitesWhere(func(site schema.Site) bool {
		givesItems := site.Any(hasItems)
		isBare := func(n *schema.Node) bool {
			return slices.Contains(n.Types, "array") && (!givesItems || !isRefinement(n))
		}
		return slices.ContainsFunc(site.Variants, func(v schema.Variant) bool {
			return slices.ContainsFunc(v.Nodes, isBare) && !slices.ContainsFunc(v.Nodes, hasItems)
		})
	})
}

// isRefinement reports whether a subschema stands under a keyword that adds to its parent, and is no alternative.
func isRefinement(n *schema.Node) bool {
	refining := []string{"allOf", "if", "then", "else", "dependentSchemas", "dependencies"}
	return slices.ContainsFunc(jsonv.Split(n.Path), func(key string) bool { return slices.Contains(refining, key) })
}

func hasKeyword(keywords ...string) func(*schema.Node) bool {
	return func(n *schema.Node) bool {
		return slices.ContainsFunc(keywords, func(keyword string) bool { return n.Raw[keyword] != nil })
	}
}

func listsTypes(n *schema.Node) bool { return isA[[]any](n.Raw["type"]) }

func anyOfBesideType(n *schema.Node) bool { return n.AnyOf != nil && n.Types != nil }

func allowsEmptyChoice(n *schema.Node) bool {
	return jsonv.Contains(jsonv.At[[]any](n.Raw, "enum"), "")
}

func compoundEnum(n *schema.Node) bool {
	return slices.ContainsFunc(n.Enum, func(v any) bool { return isA[[]any](v) || isA[map[string]any](v) })
}

func requiresUndeclared(v schema.Variant) bool {
	isUndeclared := func(name string) bool { return !v.Declares(name) }
	return slices.ContainsFunc(v.Nodes, func(n *schema.Node) bool { return slices.ContainsFunc(n.Required, isUndeclared) })
}

func itemsAsArray(n *schema.Node) bool { return jsonv.At[[]any](n.Raw, "items") != nil }

func nonStringEnum(n *schema.Node) bool {
	return slices.ContainsFunc(jsonv.At[[]any](n.Raw, "enum"), func(v any) bool {
		_, isString := v.(string)
		return !isString && v != nil
	})
}

func openObject(n *schema.Node) bool {
	return slices.Contains(n.Types, "object") && n.Raw["additionalProperties"] != false
}

func hasReference(it *inspection) []schema.Path {
	input := it.schema(tool.Input)
	refers := func(n *schema.Node) bool { return n.Refs != nil }
	return pathIf(input != nil && slices.ContainsFunc(input.Nodes, refers), schema.Input)
}

func optionalFields(it *inspection) []schema.Path {
	var paths []schema.Path
	for _, site := range it.sites() {
		for _, variant := range site.Variants {
			for _, name := range variant.Declared() {
				if !variant.Requires(name) {
					paths = append(paths, site.Path.Property(name))
				}
			}
		}
	}
	return paths
}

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
