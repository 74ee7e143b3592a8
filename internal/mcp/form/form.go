// Package form says what the protocol allows in each field of an opening, of a
// page of a list, and of an entry, and finds the fields that do not fit.
package form

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Form is what may stand in one field. A null fits no form, even where the field may be left out.
type Form struct {
	Name string // completes "must be"
	Fits func(v any) bool

	narrowed func(v any) bool // of a form that takes only some values of a type: whether v has that type
	required bool
	members  Members // of an object, which may have others too
	each     *Form   // of every item of an array, or of every member of an object
}

// Members holds the forms of an object's members, by name.
type Members map[string]Form

// The plain forms.
var (
	String  = Form{Name: "a string", Fits: isA[string]}
	Boolean = Form{Name: "a boolean", Fits: isA[bool]}
	Number  = Form{Name: "a number", Fits: isA[json.Number]}
	Object  = Form{Name: "an object", Fits: isA[map[string]any]}
	Array   = Form{Name: "an array", Fits: isA[[]any]}
)

// integer is a number as a statically typed client reads a whole one: 1.0 is none.
var integer = Form{Name: "an integer", Fits: func(v any) bool {
	n, isNumber := v.(json.Number)
	return isNumber && !strings.ContainsAny(string(n), ".eE")
}}

func isA[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// ArrayOf returns the form of an array with such items.
func ArrayOf(items Form) Form {
	f := Array
	f.each = &items
	return f
}

func mapOf(values Form) Form {
	f := Object
	f.each = &values
	return f
}

func objectWith(m Members) Form {
	f := Object
	f.members = m
	return f
}

func required(f Form) Form {
	f.required = true
	return f
}

// only narrows a plain form to some of its values.
func (f Form) only(name string, fits func(v any) bool) Form {
	return Form{Name: name, Fits: func(v any) bool { return f.Fits(v) && fits(v) }, narrowed: f.Fits}
}

func among(values ...string) Form {
	name := `one of "` + strings.Join(values, `", "`) + `"`
	return String.only(name, func(v any) bool { return slices.Contains(values, jsonv.At[string](v)) })
}

// A Misfit is a field that does not fit its form.
type Misfit struct {
	Path    string // a JSON pointer
	Pattern string // Path with * for each index, and for each key that the sender chose
	Want    string // the name of the form
	Value   any
	Absent  bool // the field is required, and left out
	HasType bool // the value is of the right type
}

// Misfits returns the parts of v that do not fit, in the order of their paths' keys.
func (f Form) Misfits(v any) []Misfit { return f.appendMisfits(nil, "", "", v) }

func (f Form) appendMisfits(found []Misfit, path, pattern string, v any) []Misfit {
	if !f.Fits(v) {
		hasType := f.narrowed != nil && f.narrowed(v)
		return append(found, Misfit{Path: path, Pattern: pattern, Want: f.Name, Value: v, HasType: hasType})
	}
	object := jsonv.At[map[string]any](v)
	for _, name := range jsonv.Keys(f.members) {
		member := f.members[name]
		value, given := object[name]
		if !given && !member.required {
			continue
		}
		step := jsonv.Pointer(name)
		if given {
			found = member.appendMisfits(found, path+step, pattern+step, value)
		} else {
			found = append(found, Misfit{Path: path + step, Pattern: pattern + step, Want: member.Name, Absent: true})
		}
	}
	if f.each == nil {
		return found
	}
	for _, name := range jsonv.Keys(object) {
		found = f.each.appendMisfits(found, path+jsonv.Pointer(name), pattern+"/*", object[name])
	}
	for i, item := range jsonv.At[[]any](v) {
		found = f.each.appendMisfits(found, path+"/"+strconv.Itoa(i), pattern+"/*", item)
	}
	return found
}
