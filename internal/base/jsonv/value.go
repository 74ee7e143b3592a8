package jsonv

import (
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two values are the same JSON. Numbers compare by value.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (isSameMap(a, b) || maps.EqualFunc(a, b, Equal))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || canonical(a) == canonical(b))
	case nil, bool, string:
		return a == b
	}
	return Key(a) == Key(b)
}

// Identical is [Equal] for decoded values whose numbers must be spelt alike too.
func Identical(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Identical)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Identical)
	}
	return a == b
}

// isSameMap reports whether two maps are one, as those are that the versions or modes of a list share.
func isSameMap(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// MaxDigits bounds the length and the exponent of a number that Rat expands.
const MaxDigits = 1000

// Rat returns the exact value of n, or nil if n is past MaxDigits.
func Rat(n json.Number) *big.Rat {
	if len(n) > MaxDigits {
		return nil
	}
	if i := strings.IndexAny(string(n), "eE"); i >= 0 {
		if power, err := strconv.Atoi(string(n[i+1:])); err != nil || power > MaxDigits || power < -MaxDigits {
			return nil
		}
	}
	r, _ := new(big.Rat).SetString(string(n))
	return r
}

// Pointer joins keys into a JSON pointer (RFC 6901).
func Pointer(keys ...string) string {
	size := 0
	for _, k := range keys {
		size += len("/") + len(k)
	}
	var b strings.Builder
	b.Grow(size)
	for _, k := range keys {
		b.WriteByte('/')
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(k, "~", "~0"), "/", "~1"))
	}
	return b.String()
}

// Split is the inverse of Pointer.
func Split(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	for i, k := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(k, "~1", "/"), "~0", "~")
	}
	return keys
}

// Get returns the part of v that the keys lead to.
func Get(v any, keys ...string) (part any, ok bool) {
	for _, k := range keys {
		switch parent := v.(type) {
		case map[string]any:
			v, ok = parent[k]
			if !ok {
				return nil, false
			}
		case []any:
			i, err := strconv.Atoi(k)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, false
			}
			v = parent[i]
		default:
			return nil, false
		}
	}
	return v, true
}

// At returns the part of v that the keys lead to if it is a T, else T's zero.
func At[T any](v any, keys ...string) T {
	part, _ := Get(v, keys...)
	t, _ := part.(T)
	return t
}

// Strings calls visit for every string in v, object keys included, in no fixed
// order. The path is valid only during the call.
func Strings(v any, visit func(path []string, s string, isKey bool)) {
	var walk func(v any, path []string)
	walk = func(v any, path []string) {
		switch v := v.(type) {
		case string:
			visit(path, v, false)
		case []any:
			for i, item := range v {
				walk(item, append(path, strconv.Itoa(i)))
			}
		case map[string]any:
			for k, member := range v {
				path := append(path, k)
				visit(path, k, true)
				walk(member, path)
			}
		}
	}
	walk(v, make([]string, 0, 16))
}

// Rewrite returns a copy of v with edit applied to every string and key.
func Rewrite(v any, edit func(string) string) any {
	switch v := v.(type) {
	case string:
		return edit(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Rewrite(item, edit)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for _, k := range Keys(v) {
			members[edit(k)] = Rewrite(v[k], edit)
		}
		return members
	}
	return v
}

// Type returns the JSON type of v. All numbers are "number".
func Type(v any) string {
	switch v.(type) {
	case bool:
		return "boolean"
	case json.Number:
		return "number"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// Contains reports whether one of the values is [Equal] to v.
func Contains(values []any, v any) bool {
	return slices.ContainsFunc(values, func(member any) bool { return Equal(member, v) })
}

// Unique removes, in place, each value that is [Equal] to an earlier one.
func Unique(values []any) []any {
	seen := make(map[string]bool, len(values))
	return slices.DeleteFunc(values, func(v any) bool {
		key := Key(v)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
