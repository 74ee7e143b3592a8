package yamlfile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// Decode fills what v points to from the value at keys, or from the whole
// document. What the file lacks keeps its value.
//
// It follows yaml.v3's tags, UnmarshalYAML and UnmarshalText, and adds these:
//   - An unknown key is an error, unless it starts with "x-", which makes room for anchors.
//   - A field tagged required:"true" must have a value.
//   - A string gets any scalar's exact text, and an any gets exact JSON.
//   - Once filled, a value with a method Validate() error is asked.
//
// The library's own Decode would misread these files in silence. It drops null
// from a command's arguments, reads 010 as 8 and 1.9 as 1, and does not call
// UnmarshalYAML for a key without a value, so that an empty safe_actions would
// allow every read. Its errors also quote values, which may be credentials, and
// its time grows with the square of a mapping's size.
func (d *Doc) Decode(v any, keys ...string) error {
	n, at := d.labelled(keys)
	if n == nil {
		return nil
	}
	return d.decode(n, reflect.ValueOf(v).Elem(), at)
}

// A label is what errors call a value, and the line that they point to.
type label struct {
	name string
	line int
}

// labelled returns the node at keys, or nil, and its label.
func (d *Doc) labelled(keys []string) (*yaml.Node, label) {
	if len(keys) == 0 {
		return d.root, label{"the file", d.root.Line}
	}
	n, line := d.find(keys)
	return n, label{keys[len(keys)-1], line}
}

// explain says where a value is that err, which may be nil, is about.
func (d *Doc) explain(err error, at label) error {
	if err == nil {
		return nil
	}
	return d.errorAt(at.line, "%s: %v", at.name, err)
}

const singleValue = "a single value"

// mismatch does not quote the value, which may be a credential.
func (d *Doc) mismatch(n *yaml.Node, at label, want string) error {
	got := singleValue
	switch n.Kind {
	case yaml.SequenceNode:
		got = "a list"
	case yaml.MappingNode:
		got = "a mapping"
	}
	if want == singleValue {
		got += "; if it is text, put quotes around it"
	}
	return d.errorAt(at.line, "%s must be %s, not %s", at.name, want, got)
}

func (d *Doc) decode(n *yaml.Node, v reflect.Value, at label) error {
	n = resolve(n)
	if n.Tag != "" && !strings.HasPrefix(n.Tag, "!!") {
		return d.errorAt(at.line, "%s starts with !, which YAML reads as a tag; put quotes around it", at.name)
	}
	if err := d.fill(n, v, at); err != nil {
		return err
	}
	if value, ok := v.Addr().Interface().(interface{ Validate() error }); ok {
		return d.explain(value.Validate(), at)
	}
	return nil
}

func (d *Doc) fill(n *yaml.Node, v reflect.Value, at label) error {
	switch target := v.Addr().Interface().(type) {
	case *any:
		*target = JSON(n)
		return nil
	case yaml.Unmarshaler:
		return d.explain(target.UnmarshalYAML(n), at)
	case encoding.TextUnmarshaler:
		if n.Kind == yaml.ScalarNode {
			return d.explain(target.UnmarshalText([]byte(n.Value)), at)
		}
	}
	kind := v.Kind()
	switch {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem(), at)
	case kind == reflect.Struct:
		return d.fillStruct(n, v, at)
	case isBlank(n), isNull(n) && kind != reflect.String:
		return nil
	case kind == reflect.Map:
		return d.fillMap(n, v, at)
	case kind == reflect.Slice:
		return d.fillSlice(n, v, at)
	case n.Kind != yaml.ScalarNode:
		return d.mismatch(n, at, singleValue)
	}
	return d.explain(fillScalar(n.Value, v), at)
}

func fillScalar(s string, v reflect.Value) error {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(strings.ReplaceAll(s, " ", ""))
		if err != nil || duration < 0 {
			return fmt.Errorf("%q is not a duration; give it a unit, as in 30s or 2m", s)
		}
		v.SetInt(int64(duration))
	case v.Kind() == reflect.String:
		v.SetString(s)
	case v.Kind() == reflect.Bool:
		spellings := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
		b, ok := spellings[strings.ToLower(s)]
		if !ok {
			return fmt.Errorf("%q is not true or false", s)
		}
		v.SetBool(b)
	case v.CanInt():
		i, err := strconv.ParseInt(s, 10, v.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number", s)
		}
		v.SetInt(i)
	default:
		return fmt.Errorf("cannot be read into a %s", v.Type())
	}
	return nil
}

// decodeItem decodes an item of a list or a map, where no text at all is a slip.
func (d *Doc) decodeItem(n *yaml.Node, v reflect.Value, at label) error {
	if v.Kind() == reflect.String && isBlank(resolve(n)) {
		return d.errorAt(at.line, `%s has no value; write "" for empty text`, at.name)
	}
	return d.decode(n, v, at)
}

func (d *Doc) fillSlice(n *yaml.Node, v reflect.Value, at label) error {
	if n.Kind != yaml.SequenceNode {
		return d.mismatch(n, at, "a list, as in [a, b]")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		name := fmt.Sprintf("item %d of %s", i+1, at.name)
		if err := d.decodeItem(item, v.Index(i), label{name, item.Line}); err != nil {
			return err
		}
	}
	return nil
}

func (d *Doc) fillMap(n *yaml.Node, v reflect.Value, at label) error {
	if n.Kind != yaml.MappingNode {
		return d.mismatch(n, at, "a mapping (name: value)")
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range entries(n) {
		item := reflect.New(v.Type().Elem()).Elem()
		if err := d.decodeItem(e.value, item, label{e.key.Value, e.key.Line}); err != nil {
			return err
		}
		key := reflect.New(v.Type().Key()).Elem()
		if err := d.decode(e.key, key, label{at.name, e.key.Line}); err != nil {
			return err
		}
		v.SetMapIndex(key, item)
	}
	return nil
}

func (d *Doc) fillStruct(n *yaml.Node, v reflect.Value, at label) error {
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return d.mismatch(n, at, "a mapping (key: value)")
	}
	all := fields(v.Type())
	known := keysOf(all)
	given := map[string]bool{}
	for _, e := range entries(n) {
		key := e.key.Value
		if strings.HasPrefix(key, "x-") {
			continue
		}
		i := slices.Index(known, key)
		if i < 0 {
			return d.explain(Unknown("key", key, known), label{at.name, e.key.Line})
		}
		target := v.FieldByIndex(all[i].index)
		given[key] = !isNull(resolve(e.value))
		if !given[key] && target.Kind() == reflect.String {
			continue // here null means unset, and is not the text "null"
		}
		if err := d.decode(e.value, target, label{key, e.key.Line}); err != nil {
			return err
		}
	}
	for _, f := range all {
		if f.required && !given[f.key] {
			return d.errorAt(at.line, "%s needs the key %q", at.name, f.key)
		}
	}
	return nil
}

// A field is a struct's field that has a key in the file.
type field struct {
	key       string
	index     []int // for FieldByIndex
	required  bool
	omitEmpty bool
	flow      bool
}

// fields returns the fields of t that have a yaml tag, and those of its inline structs.
func fields(t reflect.Type) []field {
	var all []field
	for f := range t.Fields() {
		key, rest, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		options := strings.Split(rest, ",")
		switch {
		case slices.Contains(options, "inline"):
			for _, inner := range fields(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				all = append(all, inner)
			}
		case key != "" && key != "-":
			all = append(all, field{
				key:       key,
				index:     f.Index,
				required:  f.Tag.Get("required") == "true",
				omitEmpty: slices.Contains(options, "omitempty"),
				flow:      slices.Contains(options, "flow"),
			})
		}
	}
	return all
}

func keysOf(all []field) []string {
	keys := make([]string, len(all))
	for i, f := range all {
		keys[i] = f.key
	}
	return keys
}

// Unknown returns the error for a name that is not among the valid ones. It
// offers the nearest, if one is near, and otherwise lists them.
func Unknown(what, name string, valid []string) error {
	name = text.Clip(secret.Mask(name), 80)
	nearest := text.Nearest(name, valid)
	switch {
	case nearest != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
	case len(valid) == 0:
		return fmt.Errorf("unknown %s %q; there are none", what, name)
	}
	return fmt.Errorf("unknown %s %q; there are %s", what, name, text.List(valid, 25))
}
