package tool

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// SaysDeprecated reports whether an item or a subschema marks itself as deprecated.
func SaysDeprecated(fields map[string]any) bool {
	const metaDepth = 2 // a marker may stand in a vendor's namespace
	return givesNotice(jsonv.At[string](fields, "description")) ||
		hasMarker(fields, 1) ||
		hasMarker(jsonv.At[map[string]any](fields, "annotations"), 1) ||
		hasMarker(jsonv.At[map[string]any](fields, "_meta"), metaDepth)
}

// givesNotice looks for the word first, since the patterns are slow and few descriptions have it.
func givesNotice(description string) bool {
	return strings.Contains(strings.ToLower(description), "deprecated") && deprecationNotice().MatchString(description)
}

// deprecationNotice matches a description that starts by saying that its subject is deprecated, or
// that goes on to say what to use instead. "Deprecated packages to leave out" speaks of something else.
var deprecationNotice = text.LazyRegexp(
	`^\PL*(DEPRECATED|@deprecated)\b`,
	`(?i)^\PL*((warning|note)\PL+)?deprecated([ \t]*($|[^\pL \t-]|-\s)|\s+(alias|and|as of|in|please|since|use)\b)`,
	`(?i)^\PL*((warning|note)\PL+)?this \pL+ (is|is now|has been) deprecated\b`,
	`(?i)[.!]\s\PL*deprecated[^\pL\d]+(please )?use \S+ instead\b`,
)

// hasMarker reports whether an object, or one within the given depth, has a
// member such as "deprecated": true, "acme.com/deprecation": {...} or "tags": ["deprecated"].
func hasMarker(object map[string]any, depth int) bool {
	for key, value := range object {
		inner := jsonv.At[map[string]any](value)
		if isMarker(key, value) || depth > 1 && hasMarker(inner, depth-1) {
			return true
		}
	}
	return false
}

func isMarker(key string, value any) bool {
	switch {
	case NamesDeprecation(key):
		unset := []any{nil, false, "", "false"}
		return !jsonv.Contains(unset, value) && jsonv.At[any](value, "deprecated") != false
	case slices.Contains([]string{"tags", "status", "lifecycle"}, bareKey(key)):
		return value == "deprecated" || jsonv.Contains(jsonv.At[[]any](value), "deprecated")
	}
	return false
}

// NamesDeprecation reports whether a key, or the last of a path, is one that marks a deprecation.
func NamesDeprecation(key string) bool {
	names := []string{"deprecated", "deprecation", "deprecatedsince", "isdeprecated", "xdeprecated"}
	return slices.Contains(names, bareKey(key))
}

// bareKey returns a key without its namespace, case and separators.
func bareKey(key string) string { return text.Fold(key[strings.LastIndexAny(key, "/.")+1:]) }
