package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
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
