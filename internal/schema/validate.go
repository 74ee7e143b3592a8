package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

var errSteps = errors.New("validating takes too many steps")

// Validate returns the ways in which v fails the schema, in a fixed order. An
// error means that v cannot be judged.
func (s *Schema) Validate(v any) ([]Violation, error) {
	var violations []Violation
	_, err := s.validate(v, func(failure *jsonschema.ValidationError) {
		violations = s.appendViolations(nil, failure, v)
	})
	slices.SortFunc(violations, func(a, b Violation) int {
		return cmp.Or(
			slices.Compare(a.Path, b.Path),
			cmp.Compare(a.Keyword, b.Keyword),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return violations, err
}

// Accepts reports whether v passes the schema.
func (s *Schema) Accepts(v any) (bool, error) {
	valid, err := s.validate(v, nil)
	s.dropValidatorsPast(maxKeptValidators)
	return valid, err
}

// validate runs the validator, and hands a failure to explain. If that is nil, only the verdict is worked out.
func (s *Schema) validate(v any, explain func(*jsonschema.ValidationError)) (valid bool, err error) {
	if s.Root == nil {
		return false, fmt.Errorf("the schema is invalid: %s", s.Problems[0].Message)
	}
	size, err := measure(v, 0)
	if err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The validator cannot be cancelled, so our extension panics to stop it.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	s.steps = 20_000 + 4*s.Size + size*min(s.Size, 200)
	s.verdictOnly = explain == nil
	err = s.build(s.Root).Validate(v)
	failure, failed := errors.AsType[*jsonschema.ValidationError](err)
	if !failed {
		return err == nil, err
	}
	if explain != nil {
		explain(failure)
	}
	return false, nil
}

// maxKeptValidators bounds what Accepts leaves behind. Each takes over a kilobyte.
const maxKeptValidators = 10_000

// DropValidators frees what validating has built. It is built again if it is needed.
func (s *Schema) DropValidators() { s.dropValidatorsPast(0) }

func (s *Schema) dropValidatorsPast(most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.validators) <= most {
		return
	}
	s.validators = nil
	for _, n := range s.Nodes {
		n.validator = nil
	}
}

// maxParts is reached only by values that share parts, or lists near the byte limit.
const maxParts = 5_000_000

// measure counts the parts of v, and refuses what the validator cannot bear.
func measure(v any, depth int) (int, error) {
	if depth > jsonv.MaxDepth {
		return 0, jsonv.ErrDepth
	}
	var parts []any
	switch v := v.(type) {
	case json.Number:
		if _, huge := hugeNumber(v); huge {
			return 0, fmt.Errorf("a number is past the limit of %d for digits and exponent", jsonv.MaxDigits)
		}
	case []any:
		parts = v
	case map[string]any:
		parts = slices.AppendSeq(make([]any, 0, len(v)), maps.Values(v))
	}
	size := 0
	for _, part := range parts {
		n, err := measure(part, depth+1)
		if err != nil {
			return 0, err
		}
		size += n
		if size > maxParts {
			return 0, errSteps
		}
	}
	return size + 1, nil
}

// hugeNumber finds a number in v that is too long to expand.
func hugeNumber(v any) (json.Number, bool) {
	switch v := v.(type) {
	case json.Number:
		return v, (len(v) > jsonv.MaxDigits || strings.ContainsAny(string(v), "eE")) && jsonv.Rat(v) == nil
	case []any:
		for _, item := range v {
			if n, found := hugeNumber(item); found {
				return n, true
			}
		}
	case map[string]any:
		for _, name := range jsonv.Keys(v) {
			if n, found := hugeNumber(v[name]); found {
				return n, true
			}
		}
	}
	return "", false
}

// build gives the validator a node, which may be nil, in its own structure.
// The keywords that are not set here are the extension's.
func (s *Schema) build(n *Node) *jsonschema.Schema {
	if n == nil {
		return nil
	}
	if n.validator != nil {
		return n.validator
	}
	v := new(jsonschema.Schema)
	n.validator = v // before its parts, which may lead back to it
	*v = jsonschema.Schema{
		Location:   "#" + n.Path,
		Extensions: map[string]jsonschema.ExtSchema{"": newExtension(s, n)},
		Types:      n.Types,

		AllOf: s.buildAll(n.always()),
		AnyOf: s.buildAll(n.AnyOf),
		OneOf: s.buildAll(n.OneOf),
		Not:   s.build(n.Not),
		If:    s.build(n.If),
		Then:  s.build(n.Then),
		Else:  s.build(n.Else),

		Minimum:          n.Minimum,
		ExclusiveMinimum: n.ExclusiveMinimum,
		Maximum:          n.Maximum,
		ExclusiveMaximum: n.ExclusiveMaximum,
		MultipleOf:       n.MultipleOf,
		MinLength:        n.MinLength,
		MaxLength:        n.MaxLength,

		MinItems:         n.MinItems,
		MaxItems:         n.MaxItems,
		UniqueItems:      n.UniqueItems,
		PrefixItems:      s.buildAll(n.PrefixItems),
		Items2020:        s.build(n.Items),
		Contains:         s.build(n.Contains),
		ContainsEval:     true,
		MinContains:      n.MinContains,
		MaxContains:      n.MaxContains,
		UnevaluatedItems: s.build(n.UnevaluatedItems),

		MinProperties:         n.MinProperties,
		MaxProperties:         n.MaxProperties,
		UnevaluatedProperties: s.build(n.UnevaluatedProperties),
	}
	if s.validators == nil {
		s.validators = map[string]*jsonschema.Schema{}
	}
	s.validators[v.Location] = v
	if n.Never {
		v.Always = new(bool)
	}
	if n.Meta != "" {
		v.AllOf = append(v.AllOf, metaschemas()[Dialect(n.Meta)])
	}
	return v
}

func (s *Schema) buildAll(nodes []*Node) []*jsonschema.Schema {
	var list []*jsonschema.Schema
	for _, n := range nodes {
		list = append(list, s.build(n))
	}
	return list
}

// metaschemas holds the metaschema of each dialect.
var metaschemas = sync.OnceValue(func() map[int]*jsonschema.Schema {
	all := map[int]*jsonschema.Schema{}
	for _, d := range []*jsonschema.Draft{
		jsonschema.Draft4, jsonschema.Draft6, jsonschema.Draft7, jsonschema.Draft2019, jsonschema.Draft2020,
	} {
		all[Dialect(d.URL())] = jsonschema.MustCompile(d.URL()) // built in; nothing is loaded
	}
	return all
})

// IsSchema reports whether v fits the metaschema at a Node's Meta.
func IsSchema(meta string, v any) bool { return metaschemas()[Dialect(meta)].Validate(v) == nil }

// An extension checks what the validator cannot: ECMA-262 patterns, formats in
// every dialect, and enums in constant time. Member names go through it too,
// because patternProperties decides what is additional.
type extension struct {
	schema *Schema
	node   *Node
	enum   map[string]bool
}

func newExtension(s *Schema, n *Node) *extension {
	x := &extension{schema: s, node: n}
	if n.Enum != nil {
		x.enum = make(map[string]bool, len(n.Enum))
		for _, member := range n.Enum {
			x.enum[jsonv.Key(member)] = true
		}
	}
	return x
}

func (x *extension) Validate(ctx jsonschema.ValidationContext, v any) error {
	x.schema.steps--
	if x.schema.steps < 0 {
		panic(errSteps)
	}
	var failures []error
	check := func(err error) {
		if err != nil {
			failures = append(failures, err)
		}
	}
	n := x.node
	if x.enum != nil && !x.enum[jsonv.Key(v)] {
		check(ctx.Error("enum", "is not one of the allowed values"))
	}
	switch v := v.(type) {
	case string:
		if n.Pattern != nil && !matches(n.Pattern, v) {
			check(ctx.Error("pattern", "does not match the pattern %s", shown(n.Pattern.Source)))
		}
		if n.Format != "" && !HasFormat(n.Format, v) {
			check(ctx.Error("format", "is not a valid %s", n.Format))
		}
	case map[string]any:
		// This settles all but one branch of a tagged union, without a validator for each of their members.
		if x.schema.verdictOnly && n.hasOtherTag(v) {
			return ctx.Error("properties", "has another tag")
		}
		x.object(ctx, v, check)
	}
	if len(failures) == 0 {
		return nil
	}
	return jsonschema.ValidationError{}.Group(ctx.Error("", ""), failures...)
}

func (x *extension) object(ctx jsonschema.ValidationContext, v map[string]any, check func(error)) {
	n := x.node
	for _, name := range n.Required {
		if _, ok := v[name]; !ok {
			check(ctx.Error("required", "%s", name))
		}
	}
	for _, d := range n.Dependents {
		if _, ok := v[d.Name]; ok {
			check(ctx.Validate(x.schema.build(d.Node), "dependentSchemas", v, ""))
		}
	}
	for name, member := range v {
		step := "." + url.PathEscape(name) // never empty, which would mean the object itself
		if n.PropertyNames != nil && ctx.Validate(x.schema.build(n.PropertyNames), "propertyNames", name, step) != nil {
			check(ctx.Error("propertyNames", "%s", name))
		}
		nodes, err := n.Member(name)
		if err != nil {
			panic(err)
		}
		for _, child := range nodes {
			ctx.EvaluatedProp(name)
			if child.Never {
				check(ctx.Error("additionalProperties", "%s", name))
			} else {
				check(ctx.Validate(x.schema.build(child), "properties", member, step))
			}
		}
	}
}

// matches stops the validation if the pattern times out.
func matches(p *ecma.Pattern, s string) bool {
	ok, err := p.Match(s)
	if err != nil {
		panic(err)
	}
	return ok
}
