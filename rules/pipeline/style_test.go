package pipeline

import (
	"fmt"
	"maps"
)

// A style is the way in which one generator writes schemas.
type style struct {
	name        string
	dialect     string // "" leaves $schema out
	definitions string
	integer     object // what it says of every integer
	titles      bool   // models and fields have titles, from their names
	typeLists   bool   // null is added to the type, and not as a branch
	constEnums  bool   // an enum is a oneOf of constants
	oneOf       bool   // an exclusive union is a oneOf
	closes      bool   // every model is closed
	repeats     bool   // some types, and some branches, are written as a union of two equal ones
}

const (
	draft07   = "http://json-schema.org/draft-07/schema#"
	draft2020 = "https://json-schema.org/draft/2020-12/schema"
	safeLimit = int64(1<<53 - 1)
)

var styles = []style{
	{
		name: "zod", dialect: draft07, definitions: "definitions",
		integer: object{"minimum": -safeLimit, "maximum": safeLimit},
	},
	{name: "pydantic", definitions: "$defs", titles: true, oneOf: true},
	{
		name: "schemars", dialect: draft2020, definitions: "$defs", integer: object{"format": "uint32", "minimum": 0},
		typeLists: true, constEnums: true, oneOf: true,
	},
	{name: "Go", definitions: "$defs", typeLists: true, closes: true},
}

func (st style) repeating(repeats bool) style {
	st.repeats = repeats
	return st
}

// A writer spells shapes in a style. Its dice choose what is inlined, the order
// of every list, and the names of definitions.
type writer struct {
	style
	dice
	root  *shape
	names map[*shape]string
	defs  object
	stem  string // of the definitions' names
}

func (st style) write(root *shape, d dice) object {
	w := &writer{style: st, dice: d, root: root, names: map[*shape]string{}, defs: object{}}
	w.stem = pick(d, []string{"Model", "Type"}) // under one stem, definitions swap names
	document := w.inline(root)
	if len(w.defs) > 0 {
		document[w.definitions] = w.defs
	}
	if w.dialect != "" {
		document["$schema"] = w.dialect
	}
	return document
}

// schema returns s, written once or as a union with a copy of itself.
func (w *writer) schema(s *shape) object {
	branches := w.branches(s)
	if len(branches) == 1 {
		return branches[0].(object)
	}
	return object{"anyOf": branches}
}

// branches returns s, and now and then a copy of it in full.
func (w *writer) branches(s *shape) []any {
	original := w.once(s)
	if !w.repeats || !w.oneIn(4) {
		return []any{original}
	}
	w.repeats = false // or the copy of a recursive model would never end
	defer func() { w.repeats = true }()
	return w.shuffled(original, w.inline(s))
}

// once returns a reference to s, or s in full.
func (w *writer) once(s *shape) object {
	if s == w.root {
		return object{"$ref": "#"}
	}
	if w.names[s] == "" {
		canBeNamed := s.kind == model || s.kind == enum || s.kind == union
		isHoisted := canBeNamed && w.oneIn(2) || s.kind == model && s.isRecursive()
		if !isHoisted {
			return w.inline(s)
		}
		w.names[s] = fmt.Sprint(w.stem, len(w.names))
		definition := w.inline(s)
		if w.titles {
			definition["title"] = w.names[s]
		}
		w.defs[w.names[s]] = definition
	}
	return object{"$ref": "#/" + w.definitions + "/" + w.names[s]}
}

func (w *writer) inline(s *shape) object {
	schema := w.withoutNull(s)
	null := object{"type": "null"}
	switch {
	case !s.nullable:
	case schema["anyOf"] != nil:
		schema["anyOf"] = append(schema["anyOf"].([]any), null)
	case w.typeLists && schema["type"] != nil && s.kind != enum:
		schema["type"] = w.shuffled(schema["type"], "null")
	default:
		return object{"anyOf": w.shuffled(schema, null)}
	}
	return schema
}

func (w *writer) withoutNull(s *shape) object {
	switch s.kind {
	case text:
		schema := limited("string", "maxLength", s)
		if s.spelled == pattern {
			schema["pattern"] = pattern
		} else if s.spelled != "" {
			schema["format"] = s.spelled
		}
		return schema
	case integer:
		return merged(w.integer, limited("integer", "maximum", s))
	case number:
		return limited("number", "maximum", s)
	case boolean:
		return object{"type": "boolean"}
	case enum:
		return w.enum(s)
	case tag:
		return object{"type": "string", "const": s.values[0]}
	case list:
		return merged(limited("array", "maxItems", s), object{"items": w.schema(s.parts[0])})
	case dictionary:
		return object{"type": "object", "additionalProperties": w.schema(s.parts[0])}
	case union:
		return w.union(s)
	case model:
		return w.model(s)
	}
	return object{"type": "object", "additionalProperties": true}
}

func limited(jsonType, keyword string, s *shape) object {
	if s.limit == 0 {
		return object{"type": jsonType}
	}
	return object{"type": jsonType, keyword: s.limit}
}

func (w *writer) enum(s *shape) object {
	var values, constants []any
	for _, value := range s.values {
		values = append(values, value)
		constants = append(constants, object{"type": "string", "const": value})
	}
	if w.constEnums {
		return object{"oneOf": w.shuffled(constants...)}
	}
	return object{"type": "string", "enum": w.shuffled(values...)}
}

func (w *writer) union(s *shape) object {
	var branches []any
	if s.exclusive && w.oneOf {
		for _, i := range w.Perm(len(s.parts)) {
			branches = append(branches, w.schema(s.parts[i]))
		}
		return object{"oneOf": branches}
	}
	for _, part := range s.parts {
		branches = append(branches, w.branches(part)...)
	}
	return object{"anyOf": w.shuffled(branches...)}
}

func (w *writer) model(m *shape) object {
	schema := merged(w.fields(m.groups[0]), object{"type": "object"})
	for _, g := range m.groups[1:] {
		switch {
		case g.when == inModeX:
			schema["if"] = object{"properties": object{"mode": object{"const": "x"}}, "required": []any{"mode"}}
			schema["then"] = w.fields(g)
		case g.when == notInModeX:
			schema["else"] = w.fields(g)
		case w.dialect == draft07:
			schema["dependencies"] = object{"toggle": w.fields(g)}
		default:
			schema["dependentSchemas"] = object{"toggle": w.fields(g)}
		}
	}
	switch {
	case !m.closed && !w.closes:
	case len(m.groups) == 1:
		schema["additionalProperties"] = false
	case w.dialect != draft07: // which cannot close a model that has conditions
		schema["unevaluatedProperties"] = false
	}
	return schema
}

func (w *writer) fields(g *group) object {
	properties := object{}
	var required []any
	for _, f := range g.fields {
		properties[f.name] = w.field(f)
		if f.required {
			required = append(required, f.name)
		}
	}
	if required == nil {
		return object{"properties": properties}
	}
	return object{"properties": properties, "required": w.shuffled(required...)}
}

func (w *writer) field(f *field) object {
	schema := w.schema(f.shape)
	if w.titles && schema["$ref"] == nil {
		schema["title"] = f.name
	}
	if !f.defaulted {
		return schema
	}
	if w.dialect == draft07 && schema["$ref"] != nil { // which ignores the siblings of a reference
		schema = object{"allOf": []any{schema}}
	}
	schema["default"] = f.shape.scalars()[0]
	return schema
}

func (w *writer) shuffled(values ...any) []any {
	w.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

// merged returns the keywords of both; those of the second win.
func merged(first, second object) object {
	both := object{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	return both
}
