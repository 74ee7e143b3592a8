package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// Read builds the graph of a raw schema and lists its problems. A slip with one
// obvious meaning, such as a draft-07 tuple in a 2020-12 schema, is a problem
// that still leaves a Root.
//
// The validator's compiler is not used: one ECMA-only pattern fails a whole
// schema there, it ignores an empty enum, and huge numbers make it panic.
func Read(raw any) *Schema {
	r := &reader{Schema: &Schema{}, doc: raw, nodes: map[nodeKey]*Node{}, faults: map[string]bool{}}
	r.unread = map[*Node]scope{}
	r.dialect = r.dialectOf(raw, "", 2020)
	root := r.node(raw, "", scope{dialect: r.dialect})
	r.followReferences()
	if r.hasReferences && !r.abandoned {
		r.checkLoops(root)
	}
	if !r.abandoned {
		digestAll(root)
	}
	if !r.abandoned && len(r.faults) == 0 {
		r.Root = root
	}
	slices.SortFunc(r.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	r.Problems = slices.Compact(r.Problems)
	if r.Root == nil {
		r.partial = &Schema{Problems: r.Problems, Size: r.Size, Branches: r.Branches, Nodes: r.Nodes}
		if !r.abandoned {
			r.partial.Root = root
		}
	}
	return r.Schema
}

type reader struct {
	*Schema
	doc           any
	nodes         map[nodeKey]*Node
	index         *index          // built for the first reference that needs it
	unread        map[*Node]scope // nodes whose keywords have not been read
	referred      []*Node         // those that the references read last lead to
	copies        int             // nodes read under a dynamic scope
	hasReferences bool            // so the graph may have a loop
	faults        map[string]bool // paths of the keywords that have no meaning
	abandoned     bool            // not even a part can be used
}

type nodeKey struct{ path, dynamic string }

// slip notes a problem with a keyword that still has one obvious meaning.
func (r *reader) slip(path, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

// fail notes a problem that leaves a keyword without a meaning.
func (r *reader) fail(path, format string, args ...any) {
	r.slip(path, format, args...)
	r.faults[path] = true
}

// abandon notes a problem that leaves no part of the schema usable.
func (r *reader) abandon(path, format string, args ...any) {
	r.slip(path, format, args...)
	r.abandoned = true
}

func shown(v any) string { return text.Clip(jsonv.Compact(v), 60) }

func newNode(path string) *Node {
	return &Node{Path: path, MaxLength: -1, MaxItems: -1, MaxProperties: -1, MinContains: 1, MaxContains: -1}
}

// node reads the subschema at a path, once for each dynamic scope.
func (r *reader) node(raw any, path string, in scope) *Node {
	n := r.nodeAt(raw, path, in)
	r.readKeywords(n)
	return n
}

// nodeAt returns the node of the subschema at a path. A new one has no keywords yet.
func (r *reader) nodeAt(raw any, path string, in scope) *Node {
	in = r.enter(raw, path, in)
	key := nodeKey{path, in.dynamic}
	if n := r.nodes[key]; n != nil {
		return n
	}
	n := newNode(path)
	r.nodes[key] = n
	r.Size++
	r.Nodes = append(r.Nodes, n)
	if in.dynamic != "" {
		r.copies++
		if r.copies > maxCopies {
			r.abandon("", "its dynamic references expand to more than %d subschemas, which is the limit", maxCopies)
			return n
		}
	}
	switch raw := raw.(type) {
	case bool:
		n.Never = !raw
	case map[string]any:
		n.Raw = raw
		r.unread[n] = in
	default:
		r.fail(path, "a schema must be an object or a boolean, not %s", shown(raw))
		n.Faulty = true
	}
	return n
}

// readKeywords reads those of n, unless that has begun.
func (r *reader) readKeywords(n *Node) {
	in, unread := r.unread[n]
	if !unread {
		return
	}
	delete(r.unread, n)
	if ref, ok := n.Raw["$ref"]; ok && in.dialect < 2019 {
		field{r, n, in, "$ref", ref}.take() // these dialects ignore its siblings
		return
	}
	for keyword, v := range n.Raw {
		field{r, n, in, keyword, v}.take()
	}
	n.combineKeywords()
	r.Size += len(n.Enum)
	r.Branches += len(n.AnyOf) + len(n.OneOf)
}

// combineKeywords combines the keywords that depend on each other, and fixes an order.
func (n *Node) combineKeywords() {
	if v, ok := n.Raw["const"]; ok && !n.Faulty {
		allowed := n.Enum == nil || jsonv.Contains(n.Enum, v)
		n.Enum = []any{}
		if allowed {
			n.Enum = []any{v}
		}
	}
	// In draft-04 these two are flags on minimum and maximum.
	if n.Raw["exclusiveMinimum"] == true {
		n.ExclusiveMinimum = n.Minimum
		n.Minimum = nil
	}
	if n.Raw["exclusiveMaximum"] == true {
		n.ExclusiveMaximum = n.Maximum
		n.Maximum = nil
	}
	// OpenAPI's keyword is not JSON Schema, but servers mean it, and the TypeScript SDK's validator honours it.
	if n.Raw["nullable"] == true && n.Types != nil && !slices.Contains(n.Types, "null") {
		n.Types = append(n.Types, "null")
	}
	// Go's generator and zod write the schema false in this way.
	if n.Not != nil && !n.Not.Faulty && !n.Not.Constrains() {
		n.Never = true
	}
	if n.If == nil {
		n.Then = nil
		n.Else = nil
	}
	slices.SortFunc(n.Refs, func(a, b *Node) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(n.Dependents, func(a, b Dependent) int { return cmp.Compare(a.Node.Path, b.Node.Path) })
}

// Asserts reports whether a keyword takes part in validation. All others are annotations.
func Asserts(keyword string) bool {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef", "type", "nullable", "enum", "const",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
		"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "pattern", "format",
		"minItems", "maxItems", "minContains", "maxContains", "uniqueItems",
		"prefixItems", "items", "additionalItems", "contains", "unevaluatedItems",
		"minProperties", "maxProperties", "required", "propertyNames",
		"properties", "patternProperties", "additionalProperties", "unevaluatedProperties",
		"dependencies", "dependentRequired", "dependentSchemas":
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

// mustBe notes that the keyword has no meaning, because its value is not of that kind.
func (f field) mustBe(kind string) {
	f.r.fail(f.path(), "%s must be %s, not %s", f.keyword, kind, shown(f.value))
}

// take reads the keyword into the node, or leaves it out if it has no meaning.
func (f field) take() {
	if !Asserts(f.keyword) {
		f.annotation()
		return
	}
	before := *f.n
	f.read()
	if len(f.r.faults) > 0 && f.r.faults[f.path()] {
		*f.n = before
		f.n.Faulty = true
	}
}

// read honours a keyword in every dialect, even one older than the keyword:
// servers that label a schema draft-07 still mean the prefixItems they write.
func (f field) read() {
	n := f.n
	switch f.keyword {
	case "$ref", "$dynamicRef", "$recursiveRef":
		f.r.resolve(f)
	case "type":
		n.Types = f.types()
	case "enum":
		n.Enum, _ = f.value.([]any)
		if n.Enum == nil {
			f.mustBe("an array")
		}
		f.refuseHugeNumbers()
	case "const":
		f.refuseHugeNumbers()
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
	default:
		f.readScalar()
		f.readArray()
		f.readObject()
	}
}

func (f field) readScalar() {
	n := f.n
	switch f.keyword {
	case "minimum":
		n.Minimum = f.number()
	case "maximum":
		n.Maximum = f.number()
	case "exclusiveMinimum":
		n.ExclusiveMinimum = f.exclusive()
	case "exclusiveMaximum":
		n.ExclusiveMaximum = f.exclusive()
	case "multipleOf":
		n.MultipleOf = f.number()
		if n.MultipleOf != nil && n.MultipleOf.Sign() <= 0 {
			f.mustBe("above 0")
		}
	case "minLength":
		n.MinLength = f.count()
	case "maxLength":
		n.MaxLength = f.most()
	case "pattern":
		if source, ok := f.value.(string); ok {
			n.Pattern = f.pattern(source)
		} else {
			f.mustBe("a string")
		}
	case "format":
		if name, ok := f.value.(string); !ok {
			f.r.slip(f.path(), "format must be a string, not %s", shown(f.value))
		} else if KnownFormat(name) {
			n.Format = name
		}
	}
}

// annotation checks the type of the annotations that the metaschema knows.
func (f field) annotation() {
	switch f.keyword {
	case "title", "description", "$comment", "$id", "$anchor", "$schema":
		if _, ok := f.value.(string); !ok {
			f.r.slip(f.path(), "%s must be a string, not %s", f.keyword, shown(f.value))
		}
	case "examples":
		if _, ok := f.value.([]any); !ok && f.in.dialect > 4 {
			f.r.slip(f.path(), "examples must be an array, not %s", shown(f.value))
		}
	}
}

func (f field) readArray() {
	n := f.n
	switch f.keyword {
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
		unique, ok := f.value.(bool)
		if !ok {
			f.mustBe("a boolean")
		}
		n.UniqueItems = unique
	case "prefixItems":
		n.PrefixItems = f.schemas()
	case "items":
		tuple, isTuple := f.value.([]any)
		switch {
		case !isTuple:
			n.Items = f.schema()
		case n.Raw["prefixItems"] != nil:
			f.mustBe("a schema when it stands beside prefixItems")
		default:
			if f.in.dialect == 2020 {
				f.r.slip(f.path(), "items is an array, which 2020-12 does not allow; "+
					"use prefixItems, or declare draft-07 in $schema")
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
	n := f.n
	switch f.keyword {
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
		table := f.table()
		n.Properties = make(map[string]*Node, len(table))
		for name := range table {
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
			need := newNode(f.path() + jsonv.Pointer(name))
			f.r.Nodes = append(f.r.Nodes, need)
			need.Raw = map[string]any{"required": v}
			need.Required = field{f.r, n, f.in, f.keyword, v}.names()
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
		f.mustBe("a non-empty array of schemas")
	}
	nodes := make([]*Node, len(list))
	for i, raw := range list {
		nodes[i] = f.r.node(raw, f.path()+"/"+strconv.Itoa(i), f.in)
	}
	return nodes
}

func (f field) table() map[string]any {
	table, ok := f.value.(map[string]any)
	list, isList := f.value.([]any)
	if f.value == nil || isList && len(list) == 0 { // how Go and PHP write an empty map
		f.r.slip(f.path(), "%s must be an object, not %s", f.keyword, shown(f.value))
	} else if !ok {
		f.mustBe("an object")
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
		f.mustBe("an array of strings")
		return nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) < len(list) {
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
		f.mustBe("one or more of string, number, integer, boolean, object, array and null")
	}
	return types
}

func (f field) number() *big.Rat {
	n, ok := f.value.(json.Number)
	if !ok {
		f.mustBe("a number")
		return nil
	}
	f.refuseHugeNumbers()
	return jsonv.Rat(n)
}

func (f field) refuseHugeNumbers() {
	if n, found := hugeNumber(f.value); found {
		f.r.fail(f.path(), "%s holds %s; the limit for a number's digits and exponent is %d",
			f.keyword, shown(n), jsonv.MaxDigits)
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

// most reads an upper limit on a size; -1 is none.
func (f field) most() int {
	if n := f.count(); n < unreachable {
		return n
	}
	return -1
}

func (f field) count() int {
	n := f.number()
	switch {
	case n == nil:
	case !n.IsInt() || n.Sign() < 0:
		f.mustBe("a whole number of 0 or more")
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
