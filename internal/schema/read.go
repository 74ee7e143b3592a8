package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/ecma"
	"github.com/mcpdrift/mcpdrift/internal/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/text"
)

// Read builds the graph of a raw schema and lists its problems. A slip with one
// obvious meaning, such as a draft-07 tuple in a 2020-12 schema, is a problem
// that still leaves a Root.
//
// The validator's compiler is not used: one ECMA-only pattern fails a whole
// schema there, it ignores an empty enum, and huge numbers make it panic.
func Read(raw any) *Schema {
	r := &reader{Schema: &Schema{}, doc: raw, nodes: map[nodeKey]*Node{}, faults: map[string]bool{}}
	r.dialect = r.dialectOf(raw, "", 2020)
	root := r.node(raw, "", scope{dialect: r.dialect})
	if r.linked && !r.hopeless {
		r.checkLoops(root)
	}
	if !r.hopeless {
		r.partial = root
	}
	if !r.hopeless && len(r.faults) == 0 {
		r.Root, r.plain = root, !r.linked && len(r.Problems) == 0
	}
	slices.SortFunc(r.Problems, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message)) })
	r.Problems = slices.Compact(r.Problems)
	return r.Schema
}

type reader struct {
	*Schema
	doc      any
	nodes    map[nodeKey]*Node
	index    *index          // built for the first reference that needs it
	copies   int             // nodes read under a dynamic scope
	linked   bool            // the graph has a reference, so it may have a loop
	faults   map[string]bool // paths of the keywords that have no meaning
	hopeless bool            // not even a part can be used
}

type nodeKey struct{ path, dynamic string }

func (r *reader) slip(path, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (r *reader) fail(path, format string, args ...any) {
	r.slip(path, format, args...)
	r.faults[path] = true
}

func (r *reader) abandon(path, format string, args ...any) {
	r.slip(path, format, args...)
	r.hopeless = true
}

func shown(v any) string { return text.Clip(jsonv.Compact(v), 60) }

func blank(path string) *Node {
	return &Node{Path: path, MaxLength: -1, MaxItems: -1, MaxProperties: -1, MinContains: 1, MaxContains: -1}
}

func (r *reader) node(raw any, path string, in scope) *Node {
	in = r.enter(raw, path, in)
	key := nodeKey{path, in.dynamic}
	if n := r.nodes[key]; n != nil {
		return n
	}
	n := blank(path)
	r.nodes[key] = n
	r.Size, r.Nodes = r.Size+1, append(r.Nodes, n)
	if in.dynamic != "" {
		if r.copies++; r.copies > maxCopies {
			r.abandon("", "its dynamic references expand to more than %d subschemas, which is the limit", maxCopies)
			return n
		}
	}
	switch raw := raw.(type) {
	case bool:
		n.Never = !raw
	case map[string]any:
		n.Raw = raw
		if ref, ok := raw["$ref"]; ok && in.dialect < 2019 {
			field{r, n, in, "$ref", ref}.take() // these dialects ignore its siblings
			break
		}
		for keyword, v := range raw {
			field{r, n, in, keyword, v}.take()
		}
		n.settle()
		r.Size, r.Branches = r.Size+len(n.Enum), r.Branches+len(n.AnyOf)+len(n.OneOf)
	default:
		r.fail(path, "a schema must be an object or a boolean, not %s", shown(raw))
		n.Faulty = true
	}
	return n
}

// settle combines the keywords that depend on each other, and fixes an order.
func (n *Node) settle() {
	if v, ok := n.Raw["const"]; ok && !n.Faulty {
		allowed := n.Enum == nil || slices.ContainsFunc(n.Enum, func(member any) bool { return jsonv.Equal(member, v) })
		if n.Enum = []any{}; allowed {
			n.Enum = []any{v}
		}
	}
	if n.Raw["exclusiveMinimum"] == true {
		n.Minimum, n.ExclusiveMinimum = nil, n.Minimum
	}
	if n.Raw["exclusiveMaximum"] == true {
		n.Maximum, n.ExclusiveMaximum = nil, n.Maximum
	}
	if n.If == nil {
		n.Then, n.Else = nil, nil
	}
	slices.SortFunc(n.Refs, func(a, b *Node) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(n.Dependents, func(a, b Dependent) int { return cmp.Compare(a.Node.Path, b.Node.Path) })
}

// Asserts reports whether a keyword takes part in validation. All others are annotations.
func Asserts(keyword string) bool {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef", "type", "enum", "const", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
		"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern", "format",
		"minItems", "maxItems", "minContains", "maxContains", "prefixItems", "items", "additionalItems", "contains", "uniqueItems",
		"unevaluatedItems", "minProperties", "maxProperties", "required", "properties", "patternProperties", "additionalProperties",
		"propertyNames", "unevaluatedProperties", "dependencies", "dependentRequired", "dependentSchemas":
		return true
	}
	return false
}

// A field is one keyword of a node.
type field struct {
	r       *reader
	n       *Node
	in      scope
	keyword string
	value   any
}

func (f field) path() string { return f.n.Path + "/" + f.keyword }

func (f field) want(kind string) {
	f.r.fail(f.path(), "%s must be %s, not %s", f.keyword, kind, shown(f.value))
}

// take reads the keyword into the node, or leaves it out if it has no meaning.
func (f field) take() {
	before := *f.n
	if f.read(); len(f.r.faults) > 0 && f.r.faults[f.path()] {
		*f.n = before
		f.n.Faulty = true
	}
}

// read honours a keyword in every dialect, even one older than the keyword:
// servers that label a schema draft-07 still mean the prefixItems they write.
func (f field) read() {
	switch n := f.n; f.keyword {
	case "$ref", "$dynamicRef", "$recursiveRef":
		f.r.link(f)
	case "type":
		n.Types = f.types()
	case "enum":
		if n.Enum, _ = f.value.([]any); n.Enum == nil {
			f.want("an array")
		}
		f.bounded()
	case "const":
		f.bounded()
	case "allOf":
		n.AllOf = f.schemas()
	case "anyOf":
		n.AnyOf = f.schemas()
	case "oneOf":
		n.OneOf = f.schemas()
	case "not":
		n.Not = f.schema()
	case "if":
		n.If = f.schema()
	case "then":
		n.Then = f.schema()
	case "else":
		n.Else = f.schema()
	case "minimum":
		n.Minimum = f.number()
	case "maximum":
		n.Maximum = f.number()
	case "exclusiveMinimum":
		n.ExclusiveMinimum = f.exclusive()
	case "exclusiveMaximum":
		n.ExclusiveMaximum = f.exclusive()
	case "multipleOf":
		if n.MultipleOf = f.number(); n.MultipleOf != nil && n.MultipleOf.Sign() <= 0 {
			f.want("above 0")
		}
	case "minLength":
		n.MinLength = f.count()
	case "maxLength":
		n.MaxLength = f.most()
	case "pattern":
		if source, ok := f.value.(string); ok {
			n.Pattern = f.pattern(source)
		} else {
			f.want("a string")
		}
	case "format":
		if name, ok := f.value.(string); !ok {
			f.r.slip(f.path(), "format must be a string, not %s", shown(f.value))
		} else if KnownFormat(name) {
			n.Format = name
		}
	case "title", "description", "$comment", "$id", "$anchor", "$schema":
		if _, ok := f.value.(string); !ok {
			f.r.slip(f.path(), "%s must be a string, not %s", f.keyword, shown(f.value))
		}
	case "examples":
		if _, ok := f.value.([]any); !ok && f.in.dialect > 4 {
			f.r.slip(f.path(), "examples must be an array, not %s", shown(f.value))
		}
	default:
		f.readArray()
		f.readObject()
	}
}

func (f field) readArray() {
	switch n := f.n; f.keyword {
	case "minItems":
		n.MinItems = f.count()
	case "maxItems":
		n.MaxItems = f.most()
	case "minContains":
		n.MinContains = f.count()
	case "maxContains":
		n.MaxContains = f.most()
	case "contains":
		n.Contains = f.schema()
	case "unevaluatedItems":
		n.UnevaluatedItems = f.schema()
	case "uniqueItems":
		var ok bool
		if n.UniqueItems, ok = f.value.(bool); !ok {
			f.want("a boolean")
		}
	case "prefixItems":
		n.PrefixItems = f.schemas()
	case "items":
		tuple, isTuple := f.value.([]any)
		switch {
		case !isTuple:
			n.Items = f.schema()
		case n.Raw["prefixItems"] != nil:
			f.want("a schema when it stands beside prefixItems")
		default:
			if f.in.dialect == 2020 {
				f.r.slip(f.path(), "items is an array, which 2020-12 does not allow; use prefixItems, or declare draft-07 in $schema")
			}
			if len(tuple) > 0 {
				n.PrefixItems = f.schemas()
			}
		}
	case "additionalItems":
		if _, isTuple := n.Raw["items"].([]any); isTuple {
			n.Items = f.schema()
		}
	}
}

func (f field) readObject() {
	switch n := f.n; f.keyword {
	case "minProperties":
		n.MinProperties = f.count()
	case "maxProperties":
		n.MaxProperties = f.most()
	case "additionalProperties":
		n.AdditionalProperties = f.schema()
	case "propertyNames":
		n.PropertyNames = f.schema()
	case "unevaluatedProperties":
		n.UnevaluatedProperties = f.schema()
	case "required":
		if _, draft3 := f.value.(bool); draft3 || f.value == nil {
			f.r.slip(f.path(), "required must be an array of names in the parent object, not %s", shown(f.value))
		} else {
			n.Required = f.names()
		}
	case "properties":
		n.Properties = map[string]*Node{}
		for name := range f.table() {
			n.Properties[name] = f.member(name)
		}
	case "patternProperties":
		for _, source := range jsonv.Keys(f.table()) {
			n.PatternProperties = append(n.PatternProperties, PatternProperty{f.pattern(source), f.member(source)})
		}
	case "dependencies", "dependentRequired", "dependentSchemas":
		for name, v := range f.table() {
			if _, isList := v.([]any); f.keyword == "dependentSchemas" || f.keyword == "dependencies" && !isList {
				n.Dependents = append(n.Dependents, Dependent{name, f.member(name)})
				continue
			}
			need := blank(f.path() + jsonv.Pointer(name))
			need.Raw, need.Required = map[string]any{"required": v}, field{f.r, n, f.in, f.keyword, v}.names()
			n.Dependents = append(n.Dependents, Dependent{name, need})
		}
	}
}

func (f field) schema() *Node { return f.r.node(f.value, f.path(), f.in) }

func (f field) member(name string) *Node {
	return f.r.node(jsonv.At[any](f.value, name), f.path()+jsonv.Pointer(name), f.in)
}

func (f field) schemas() []*Node {
	list, _ := f.value.([]any)
	if len(list) == 0 {
		f.want("a non-empty array of schemas")
	}
	nodes := make([]*Node, len(list))
	for i, raw := range list {
		nodes[i] = f.r.node(raw, f.path()+"/"+strconv.Itoa(i), f.in)
	}
	return nodes
}

func (f field) table() map[string]any {
	table, ok := f.value.(map[string]any)
	if list, isList := f.value.([]any); f.value == nil || isList && len(list) == 0 { // how Go and PHP write an empty map
		f.r.slip(f.path(), "%s must be an object, not %s", f.keyword, shown(f.value))
	} else if !ok {
		f.want("an object")
	}
	return table
}

func (f field) names() []string {
	list, ok := f.value.([]any)
	names := make([]string, len(list))
	for i := 0; ok && i < len(list); i++ {
		names[i], ok = list[i].(string)
	}
	if !ok {
		f.want("an array of strings")
		return nil
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) < len(list) {
		f.r.slip(f.path(), "%s lists a name twice", f.keyword)
	}
	return names
}

func (f field) types() []string {
	var types []string
	if name, ok := f.value.(string); ok {
		types = []string{name}
	} else {
		types = f.names()
	}
	if len(types) == 0 || slices.ContainsFunc(types, func(name string) bool {
		return !slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array", "null"}, name)
	}) {
		f.want("one or more of string, number, integer, boolean, object, array and null")
	}
	return types
}

func (f field) number() *big.Rat {
	n, ok := f.value.(json.Number)
	if !ok {
		f.want("a number")
		return nil
	}
	f.bounded()
	return jsonv.Rat(n)
}

func (f field) bounded() {
	if n, found := hugeNumber(f.value); found {
		f.r.fail(f.path(), "%s holds %s; the limit for a number's digits and exponent is %d", f.keyword, shown(n), jsonv.MaxDigits)
	}
}

func (f field) exclusive() *big.Rat {
	if _, draft4 := f.value.(bool); !draft4 {
		return f.number()
	}
	if f.in.dialect > 4 {
		f.r.slip(f.path(), "%s must be a number; only draft-04 has the boolean form", f.keyword)
	}
	return nil
}

// unreachable is a size that no value has; larger ones are read as this.
const unreachable = math.MaxInt32 - 1

func (f field) most() int {
	if n := f.count(); n < unreachable {
		return n
	}
	return -1
}

func (f field) count() int {
	switch n := f.number(); {
	case n == nil:
	case !n.IsInt() || n.Sign() < 0:
		f.want("a whole number of 0 or more")
	case n.Num().IsInt64() && n.Num().Int64() < unreachable:
		return int(n.Num().Int64())
	default:
		return unreachable
	}
	return 0
}

func (f field) pattern(source string) *ecma.Pattern {
	p, err := ecma.Compile(source)
	if err != nil {
		f.r.fail(f.path(), "%s is not a regular expression: %v", shown(source), err)
	}
	return p
}
