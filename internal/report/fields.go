package report

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A field is one place in a tool's schema, worded for people.
type field struct {
	path        schema.Path
	terms       string // what it takes, as in: string, required, maxLength 80
	description string
	site        schema.Site
}

// fieldsOf returns the places of one of a tool's schemas, each parent before what it holds.
func fieldsOf(t *tool.Tool, side tool.Side) []field {
	read := t.Schema(side)
	if read == nil || read.Root == nil {
		return nil
	}
	sites := read.Sites(side.Path())
	presence := presences(sites)
	var fields []field
	for _, site := range sites {
		fields = append(fields, field{
			path:        site.Path,
			terms:       joinNonEmpty(", ", typesOf(site), presence[site.Path], keywordsOf(site)),
			description: descriptionOf(site),
			site:        site,
		})
	}
	slices.SortStableFunc(fields, func(a, b field) int {
		return slices.Compare(jsonv.Split(string(a.path)), jsonv.Split(string(b.path)))
	})
	return fields
}

// schemaLines sets out a schema with a line for each field. One that cannot be read is given as it is.
func schemaLines(t *tool.Tool, side tool.Side) []string {
	fields := fieldsOf(t, side)
	if fields == nil {
		return []string{pageIndent + "(" + side.Key() + ") " + pageValue(t.Raw(side))}
	}
	lead := pageIndent
	if side == tool.Output {
		lead += "→ "
	}
	var lines []string
	for _, f := range fields {
		name := "(" + side.Key() + ")"
		if f.path != side.Path() {
			name = pageName(f.path.Field())
		} else if side == tool.Input && f.terms == "object" && f.description == "" {
			continue // it says no more than the protocol does
		}
		description := strings.Join(strings.Fields(text.Line(f.description)), " ")
		lines = append(lines, joinNonEmpty("  | ", lead+name+": "+f.terms, description))
	}
	return lines
}

// presences says of each member that must be sent whether that is always so.
func presences(sites []schema.Site) map[schema.Path]string {
	presence := map[schema.Path]string{}
	for _, site := range sites {
		objects := schema.Allowing("object", site.Variants)
		isAlwaysRequired := map[string]bool{} // worked out once for each name, since a union may be large
		for _, variant := range objects {
			for _, name := range variant.Declared() {
				if _, known := isAlwaysRequired[name]; !known {
					spares := func(v schema.Variant) bool { return !v.Requires(name) }
					isAlwaysRequired[name] = !slices.ContainsFunc(objects, spares)
				}
				switch {
				case isAlwaysRequired[name]:
					presence[site.Path.Property(name)] = "required"
				case variant.Requires(name):
					presence[site.Path.Property(name)] = "required in some forms"
				}
			}
		}
	}
	return presence
}

// typesOf returns what each variant of a place allows: its listed values, or else its types.
func typesOf(site schema.Site) string {
	var kinds []string
	for _, variant := range site.Variants {
		kinds = append(kinds, kindsOf(variant)...)
	}
	return strings.Join(eachOnce(kinds), " or ")
}

// eachOnce removes, in place, the texts that repeat an earlier one.
func eachOnce(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}

func kindsOf(variant schema.Variant) []string {
	var kinds []string
	for _, value := range variant.Listed() {
		kinds = append(kinds, pageValue(value))
	}
	if len(kinds) > 0 {
		return kinds
	}
	for _, node := range variant.Nodes {
		switch {
		case node.Never:
			return []string{"nothing"}
		case node.Types != nil:
			return node.Types
		}
	}
	return []string{"any"}
}

// shownOtherwise lists the keywords that a field's type, its presence or the fields below it stand for.
// Titles are left out, since generators make one up for every field.
var shownOtherwise = []string{
	"type", "enum", "const", "required", "description", "title", "properties", "items", "prefixItems",
	"allOf", "anyOf", "oneOf", "$defs", "definitions", "$schema",
}

// keywordsOf returns the other keywords of a place, as in: default 10, maximum 50.
func keywordsOf(site schema.Site) string {
	var terms []string
	for _, variant := range site.Variants {
		for _, node := range variant.Nodes {
			for _, key := range jsonv.Keys(node.Raw) {
				terms = append(terms, keywordTerm(key, node.Raw[key]))
			}
		}
	}
	slices.Sort(terms)
	return joinNonEmpty(", ", slices.Compact(terms)...)
}

func keywordTerm(key string, value any) string {
	_, isSchema := value.(map[string]any)
	switch {
	case slices.Contains(shownOtherwise, key), key == "additionalProperties" && isSchema:
		return ""
	case key == "additionalProperties" && value == false:
		return "closed"
	}
	return pageName(key) + " " + pageValue(value)
}

// descriptionOf joins the different descriptions that the variants of a place have.
func descriptionOf(site schema.Site) string {
	var descriptions []string
	for _, variant := range site.Variants {
		description, _ := variant.Keyword("description").(string)
		descriptions = append(descriptions, description)
	}
	return joinNonEmpty(" / ", eachOnce(descriptions)...)
}
