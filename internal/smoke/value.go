package smoke

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
)

// with returns a copy of args with one value set.
func with(args map[string]any, name string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, args)
	changed[name] = value
	return changed
}

// withFitting returns args with the first of the values that the tool's schema accepts
// for a parameter. If it accepts none, args come back unchanged.
func withFitting(t *call.Listed, args map[string]any, name string, values ...any) (map[string]any, bool) {
	for _, value := range values {
		changed := with(args, name, value)
		if value != nil && t.Accepts(changed) {
			return changed, true
		}
	}
	return args, false
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// wholeNumber returns a JSON value that is a whole number of ordinary size.
func wholeNumber(value any) (int, bool) {
	written, _ := value.(json.Number)
	n, err := written.Float64()
	if err != nil || n <= -1e9 || n >= 1e9 || n != float64(int(n)) {
		return 0, false
	}
	return int(n), true
}

// asText returns a string as it is, and any other value as JSON.
func asText(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return jsonv.Compact(value)
}

// firstOf returns the first value that is not nil.
func firstOf(values ...any) any {
	for _, value := range values {
		if value != nil {
			return value
		}
	}
	return nil
}

// holds reports whether some string in a JSON value, or some key, contains part.
func holds(value any, part string) bool {
	found := false
	jsonv.Strings(value, func(_ []string, s string, _ bool) {
		found = found || strings.Contains(s, part)
	})
	return found
}

// mentions reports whether a text has the words of a name, in any case style.
func mentions(said, name string) bool {
	spaced := func(s string) string { return " " + strings.Join(text.Words(s), " ") + " " }
	return text.Words(name) != nil && strings.Contains(spaced(said), spaced(name))
}
