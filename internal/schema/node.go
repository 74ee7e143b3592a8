// Package schema reads JSON Schemas of any dialect into one graph, and validates
// values against it. It never loads anything from a file or the network.
package schema

import (
	"math/big"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// A Schema is one document. It is safe for concurrent use.
type Schema struct {
	// Root is nil if a problem leaves the schema without a meaning.
	Root     *Node
	Problems []Problem
	// Size counts subschemas and enum members.
	Size int
	// Branches counts the branches of its unions.
	Branches int
	// Nodes holds the subschemas, in no fixed order.
	Nodes []*Node

	partial *Schema
	dialect int

	mu          sync.Mutex                    // guards what follows, and the nodes' validators
	steps       int                           // left for the value being validated
	verdictOnly bool                          // nobody will ask why that value fails
	validators  map[string]*jsonschema.Schema // those built so far, by location
}

// Partial returns s if it has a Root, and else s without its invalid keywords.
// That has no Root either if references loop or a limit was passed.
func (s *Schema) Partial() *Schema {
	if s.partial == nil {
		return s
	}
	return s.partial
}

// A Problem is a reason why a schema is not valid.
type Problem struct {
	Path     string // JSON pointer to the keyword
	Message  string
	Dangling bool // a reference leads nowhere
}

// A Node is a subschema, in the terms of 2020-12 whatever its dialect, with its
// references resolved. Absent keywords are zero, or -1 for the Max fields.
type Node struct {
	Path string         // JSON pointer from the document's root
	Raw  map[string]any // nil for true and false

	// Faulty marks a node of a Partial schema that has lost a keyword.
	Faulty bool

	Never   bool // the schema false, or one with {"not": {}}
	isAlias bool // see Target

	Types []string // nil allows all
	Enum  []any    // enum and const together; nil allows all
	// Meta is the URL of a dialect's metaschema that the value must fit.
	Meta string

	Refs, AllOf, AnyOf, OneOf []*Node
	Not, If, Then, Else       *Node

	Minimum, ExclusiveMinimum, Maximum, ExclusiveMaximum, MultipleOf *big.Rat

	MinLength, MaxLength int
	Pattern              *ecma.Pattern
	Format               string // only if known

	MinItems, MaxItems, MinContains, MaxContains int
	UniqueItems                                  bool
	PrefixItems                                  []*Node
	Items, Contains, UnevaluatedItems            *Node

	MinProperties, MaxProperties int
	Required                     []string
	Properties                   map[string]*Node
	PatternProperties            []PatternProperty
	// Dependents holds dependentSchemas, and dependentRequired as schemas.
	Dependents                                                 []Dependent
	AdditionalProperties, PropertyNames, UnevaluatedProperties *Node

	own, meaning, text Digest // own is that of what it asks without its parts

	validator *jsonschema.Schema // built when first needed
}

// A PatternProperty is one entry of patternProperties.
type PatternProperty struct {
	Pattern *ecma.Pattern
	Node    *Node
}

// A Dependent is a schema that applies when a member is present.
type Dependent struct {
	Name string
	Node *Node
}

// inPlace returns the subschemas that apply to the same value as n.
func (n *Node) inPlace() []*Node {
	var nodes []*Node
	for _, list := range [][]*Node{n.Refs, n.AllOf, n.AnyOf, n.OneOf} {
		nodes = append(nodes, list...)
	}
	for _, d := range n.Dependents {
		nodes = append(nodes, d.Node)
	}
	return appendPresent(nodes, n.Not, n.If, n.Then, n.Else)
}

// Children returns every subschema that n applies, in a fixed order.
func (n *Node) Children() []*Node {
	nodes := append(n.inPlace(), n.PrefixItems...)
	for _, name := range jsonv.Keys(n.Properties) {
		nodes = append(nodes, n.Properties[name])
	}
	for _, p := range n.PatternProperties {
		nodes = append(nodes, p.Node)
	}
	nodes = appendPresent(nodes, n.Items, n.Contains, n.UnevaluatedItems)
	return appendPresent(nodes, n.AdditionalProperties, n.PropertyNames, n.UnevaluatedProperties)
}

// appendPresent appends the nodes that are not nil.
func appendPresent(nodes []*Node, optional ...*Node) []*Node {
	for _, n := range optional {
		if n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// Member returns the subschemas that n itself applies to a member. It fails if a pattern times out.
func (n *Node) Member(name string) ([]*Node, error) {
	nodes := appendPresent(nil, n.Properties[name])
	for _, p := range n.PatternProperties {
		matches, err := p.Pattern.Match(name)
		if err != nil {
			return nil, err
		}
		if matches {
			nodes = append(nodes, p.Node)
		}
	}
	if len(nodes) == 0 {
		nodes = appendPresent(nil, n.AdditionalProperties)
	}
	return nodes, nil
}

// Reach returns the nodes that n applies at any depth, and n first, in a fixed order.
func (n *Node) Reach() []*Node {
	nodes := []*Node{n}
	seen := map[*Node]bool{n: true}
	for i := 0; i < len(nodes); i++ {
		for _, child := range nodes[i].Children() {
			if !seen[child] {
				seen[child] = true
				nodes = append(nodes, child)
			}
		}
	}
	return nodes
}

// Constants returns the values of n if it is an enum or a union of enums, else nil.
func (n *Node) Constants() []any {
	values := n.Enum
	for _, branches := range [][]*Node{n.AnyOf, n.OneOf} {
		if values == nil && allConstant(branches) {
			for _, b := range branches {
				values = append(values, b.Enum...)
			}
		}
	}
	return values
}

// Constrains reports whether n has a keyword that can refuse a value.
func (n *Node) Constrains() bool {
	for keyword := range n.Raw {
		if Asserts(keyword) {
			return true
		}
	}
	return n.Never
}

// Annotates reports whether a keyword of n tells a reader something, and validates nothing.
func (n *Node) Annotates(keyword string) bool {
	switch keyword {
	case "$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions":
		return false
	case "format":
		return n.Format == ""
	}
	return !Asserts(keyword)
}
