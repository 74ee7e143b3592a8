package report

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// wordedKeywords are those that valuesOf puts into words.
var wordedKeywords = []string{
	"type", "enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
	"minLength", "maxLength", "pattern", "format", "minItems", "maxItems",
}

// maxValues is how many values a sentence lists.
const maxValues = 8

// valuesOf says in Markdown what a place takes, as in "an integer from 1 to 100, or `null`".
func valuesOf(site schema.Site) string {
	var alternatives []string
	for _, variant := range site.Variants {
		if listed := variant.Listed(); len(listed) > 0 {
			alternatives = append(alternatives, asCode(listed)...)
			continue
		}
		for _, kind := range kindsOf(variant) {
			alternatives = append(alternatives, valuesOfType(kind, variant))
		}
	}
	return either(eachOnce(alternatives))
}

// defaultOf returns a place's default in Markdown, or "".
func defaultOf(site schema.Site) string {
	for _, variant := range site.Variants {
		if value := variant.Keyword("default"); value != nil {
			return code(shown(jsonv.Compact(value)))
		}
	}
	return ""
}

func asCode(values []any) []string {
	var codes []string
	for _, value := range values {
		codes = append(codes, code(shown(jsonv.Compact(value))))
	}
	return codes
}

// either joins alternatives, as in "a, b or c". Of many it counts the rest.
func either(alternatives []string) string {
	if len(alternatives) > maxValues {
		others := text.Count(len(alternatives)-maxValues+1, "other")
		alternatives = append(slices.Clip(alternatives[:maxValues-1]), "one of "+others)
	}
	last := len(alternatives) - 1
	if last < 1 {
		return strings.Join(alternatives, "")
	}
	return strings.Join(alternatives[:last], ", ") + " or " + alternatives[last]
}

func valuesOfType(kind string, v schema.Variant) string {
	switch kind {
	case "integer":
		return joinNonEmpty(" ", "an integer", rangeOf(v))
	case "number":
		return joinNonEmpty(" ", "a number", rangeOf(v))
	case "string":
		return joinNonEmpty(" ", sized("string", "characters", bound(v, "minLength"), bound(v, "maxLength")), formOf(v))
	case "array":
		return sized("list", "items", bound(v, "minItems"), bound(v, "maxItems"))
	case "object":
		return "an object"
	case "boolean":
		return "a boolean"
	case "null":
		return code("null")
	case "nothing":
		return "left out"
	}
	return "any value"
}

// bound returns a keyword's number, or "". One that only stands for the size of an integer tells a reader nothing.
func bound(v schema.Variant, keyword string) string {
	number, _ := v.Keyword(keyword).(json.Number)
	if value, err := number.Float64(); err != nil || math.Abs(value) >= math.MaxInt32 {
		return ""
	}
	return clip(number.String(), maxName)
}

// rangeOf words the bounds of a number.
func rangeOf(v schema.Variant) string {
	least, most := bound(v, "minimum"), bound(v, "maximum")
	if least != "" && most != "" {
		return "from " + least + " to " + most
	}
	return joinNonEmpty(" and ",
		after("of at least ", least), after("above ", bound(v, "exclusiveMinimum")),
		after("up to ", most), after("below ", bound(v, "exclusiveMaximum")))
}

// sized words a string or a list with the bounds of its length.
func sized(noun, units, least, most string) string {
	upTo := ""
	if most != "" {
		upTo = " of up to " + most + " " + units
	}
	switch {
	case least == "1":
		return "a non-empty " + noun + upTo
	case least == "" || least == "0":
		return "a " + noun + upTo
	case most == "":
		return "a " + noun + " of at least " + least + " " + units
	}
	return "a " + noun + " of " + least + " to " + most + " " + units
}

// formOf words the format and the pattern of a string.
func formOf(v schema.Variant) string {
	format, _ := v.Keyword("format").(string)
	pattern, _ := v.Keyword("pattern").(string)
	return joinNonEmpty(" ", after("in the format ", code(shown(format))), after("that matches ", code(shown(pattern))))
}

// after returns s after some words, or "" if s is empty.
func after(words, s string) string {
	if s == "" {
		return ""
	}
	return words + s
}
