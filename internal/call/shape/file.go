package shape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/stored"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

const (
	// fileName is in a folder, since any JSON file beside the contracts would be taken for one.
	fileName = "results/shapes.json"
	// formatVersion 1 had no calls.
	formatVersion = 2
)

// A File holds the pinned shapes of one server's results.
type File struct {
	Path string

	store  contract.Store
	server string
	pins   map[Subject]*pin
}

// A document is a File as it is stored.
type document struct {
	FormatVersion int     `json:"formatVersion"`
	Results       []entry `json:"results"`
}

type entry struct {
	Subject
	Structured bool            `json:"structured,omitempty"`
	Schema     json.RawMessage `json:"schema"`
	// Calls holds the schemas of single calls, by their digests. true stands for Schema.
	Calls map[string]json.RawMessage `json:"calls,omitempty"`
}

// Load reads a server's pinned shapes. With no file, there are none.
func Load(store contract.Store, server string) (*File, error) {
	if err := contract.CheckName(server); err != nil {
		return nil, err
	}
	f := &File{
		Path:   filepath.Join(store.Dir, server, fileName),
		store:  store,
		server: server,
		pins:   map[Subject]*pin{},
	}
	data, err := stored.Read(store.FS, store.Dir, server, fileName)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err == nil {
		err = f.parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return f, nil
}

func (f *File) parse(data []byte) error {
	advice := fmt.Sprintf("correct it, or delete it and run: mcpdrift smoke %s --pin", f.server)
	data, err := text.Decode(data)
	if err != nil {
		return err
	}
	var doc document
	err = json.Unmarshal(data, &doc)
	switch {
	case doc.FormatVersion > formatVersion:
		return fmt.Errorf("it %w", stored.UnknownFormat(doc.FormatVersion, formatVersion))
	case err != nil && len(text.Conflicts(string(data))) > 0:
		return fmt.Errorf("it has merge-conflict markers; keep either side, and run: mcpdrift smoke %s --pin", f.server)
	case err != nil:
		_, withLine := jsonv.Decode(data)
		return fmt.Errorf("not a file of result shapes: %w; %s", cmp.Or(withLine, err), advice)
	case doc.FormatVersion < 1 || doc.Results == nil:
		return errors.New("it needs formatVersion and results; " + advice)
	}
	for i, e := range doc.Results {
		if err := f.addEntry(e); err != nil {
			return fmt.Errorf("result %d (%s): %w; %s", i+1, text.Clip(e.String(), 80), err, advice)
		}
	}
	return nil
}

func (f *File) addEntry(e entry) error {
	switch {
	case e.Tool == "" || e.Schema == nil:
		return errors.New("it needs a tool and a schema")
	case f.pins[e.Subject] != nil:
		return errors.New("it is listed twice")
	}
	all, err := e.read(e.Schema)
	if err != nil {
		return err
	}
	p := &pin{all: all, byCall: map[string]*shape{}}
	for _, digest := range jsonv.Keys(e.Calls) {
		p.byCall[digest] = all
		if string(e.Calls[digest]) == sameSchema {
			continue
		}
		if p.byCall[digest], err = e.read(e.Calls[digest]); err != nil {
			return fmt.Errorf("call %s: %w", text.Clip(digest, 20), err)
		}
	}
	f.pins[e.Subject] = p
	return nil
}

const sameSchema = "true"

func (e entry) read(schema json.RawMessage) (*shape, error) {
	raw, err := jsonv.Decode(schema)
	if err != nil {
		return nil, err
	}
	s, err := readSchema(raw)
	if err != nil {
		return nil, err
	}
	s.structured = e.Structured
	return s, nil
}

func newEntry(subject Subject, p *pin) entry {
	encode := func(s *shape) json.RawMessage { return json.RawMessage(jsonv.Compact(s.schema())) }
	e := entry{Subject: subject, Structured: p.all.structured, Schema: encode(p.all), Calls: map[string]json.RawMessage{}}
	for digest, own := range p.byCall {
		e.Calls[digest] = encode(own)
		if own.equals(p.all) {
			e.Calls[digest] = json.RawMessage(sameSchema)
		}
	}
	return e
}

// Len returns the number of shapes.
func (f *File) Len() int { return len(f.pins) }

// Schema returns the pinned shape of a call's result as a JSON Schema, or nil if there
// is none. At its top, the type string stands for prose.
func (f *File) Schema(t *tool.Tool, args map[string]any) map[string]any {
	if pinned := f.shapeOf(t, args); pinned != nil {
		return pinned.withoutVeiled().schema()
	}
	return nil
}

// withoutVeiled returns the shape less the fields whose names it does not have. s may be nil.
func (s *shape) withoutVeiled() *shape {
	if s == nil {
		return nil
	}
	named := *s
	named.fields = map[string]*shape{}
	for name, field := range s.fields {
		if !strings.HasPrefix(name, veil) {
			named.fields[name] = field.withoutVeiled()
		}
	}
	named.items = s.items.withoutVeiled()
	named.values = s.values.withoutVeiled()
	return &named
}

// IsStructured reports whether a call's result is pinned as structuredContent that is more than its text.
func (f *File) IsStructured(t *tool.Tool, args map[string]any) bool {
	pinned := f.shapeOf(t, args)
	return pinned != nil && pinned.structured
}

func (f *File) shapeOf(t *tool.Tool, args map[string]any) *shape {
	if t == nil {
		return nil
	}
	if args == nil {
		args = map[string]any{}
	}
	subject, ok := newChooser(t).subject(args)
	if !ok {
		return nil
	}
	return f.pinOf(f.asPinned(subject)).all
}

// pinOf returns a subject's pin, which is empty if there is none. f may be nil.
func (f *File) pinOf(subject Subject) *pin {
	if f == nil || f.pins[subject] == nil {
		return &pin{}
	}
	return f.pins[subject]
}

// asPinned returns the subject of the whole tool if only that is pinned, as when its enum is new. f may be nil.
func (f *File) asPinned(subject Subject) Subject {
	whole := Subject{Tool: subject.Tool, With: subject.With}
	if f.pinOf(subject).all == nil && f.pinOf(whole).all != nil {
		return whole
	}
	return subject
}

func subjectsOf[V any](m map[Subject]V) []Subject {
	return slices.SortedFunc(maps.Keys(m), Subject.compare)
}

// write replaces the file. The same shapes give the same bytes.
func (f *File) write() error {
	doc := document{FormatVersion: formatVersion, Results: []entry{}}
	for _, subject := range subjectsOf(f.pins) {
		doc.Results = append(doc.Results, newEntry(subject, f.pins[subject]))
	}
	value, err := jsonv.From(doc)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(f.Path, jsonv.Indent(value))
}

// A History says what the pinned shapes know of a call.
type History int

// What is known, the least first.
const (
	NeverWorked History = iota
	ToolWorked          // with some arguments
	CallWorked          // with these very ones
)

// HistoryOf says whether a call is known to have succeeded, since its result was pinned.
func (f *File) HistoryOf(t *tool.Tool, args map[string]any) History {
	choice := newChooser(t)
	subject, _ := choice.subject(args)
	pinned := f.pinOf(f.asPinned(subject))
	switch {
	case pinned.all == nil:
		return NeverWorked
	case pinned.byCall[choice.digest(args)] != nil, len(pinned.byCall) == 0 && !choice.mayNameData(args):
		return CallWorked
	}
	return ToolWorked
}

// samplesKeyword is the annotation that says how many values a subschema was inferred from.
const samplesKeyword = "x-samples"

// schema returns the shape as a JSON Schema.
func (s *shape) schema() map[string]any {
	out := map[string]any{"type": s.types.keyword(), samplesKeyword: json.Number(strconv.Itoa(s.samples))}
	properties := map[string]any{}
	var required []any
	for _, name := range jsonv.Keys(s.fields) {
		properties[name] = s.fields[name].schema()
		if s.fields[name].always {
			required = append(required, name)
		}
	}
	if len(properties) > 0 {
		out["properties"] = properties
	}
	if required != nil {
		out["required"] = required
	}
	if s.items != nil {
		out["items"] = s.items.schema()
	}
	if s.values != nil {
		out["additionalProperties"] = s.values.schema()
	}
	return out
}

func (s *shape) equals(other *shape) bool {
	return s.structured == other.structured && jsonv.Equal(s.schema(), other.schema())
}

// readSchema is the inverse of shape.schema. People edit these files, so it refuses a
// keyword that it would not enforce.
func readSchema(raw any) (*shape, error) {
	keywords, _ := raw.(map[string]any)
	s := &shape{samples: 1, fields: map[string]*shape{}}
	for _, keyword := range jsonv.Keys(keywords) {
		if err := s.readKeyword(keyword, keywords[keyword]); err != nil {
			return nil, fmt.Errorf("%s: %w", text.Clip(keyword, 40), err)
		}
	}
	if s.types == 0 {
		return nil, errors.New("a schema needs a type")
	}
	return s, nil
}

// readKeyword takes keywords in alphabetical order, so required comes after properties.
func (s *shape) readKeyword(keyword string, value any) (err error) {
	switch keyword {
	case "type":
		s.types, err = readTypes(value)
	case samplesKeyword:
		s.samples, err = strconv.Atoi(string(jsonv.At[json.Number](value)))
		if err != nil || s.samples < 0 {
			return errors.New("not a count")
		}
	case "items":
		s.items, err = readSchema(value)
	case "additionalProperties":
		s.values, err = readSchema(value)
	case "properties":
		err = s.readProperties(value)
	case "required":
		err = s.readRequired(value)
	default:
		err = errors.New("a shape has no such keyword")
	}
	return err
}

func (s *shape) readProperties(value any) error {
	properties, ok := value.(map[string]any)
	if !ok {
		return errors.New("not an object")
	}
	for _, name := range jsonv.Keys(properties) {
		field, err := readSchema(properties[name])
		if err != nil {
			return fmt.Errorf("%s: %w", text.Clip(name, 40), err)
		}
		s.fields[name] = field
	}
	return nil
}

func (s *shape) readRequired(value any) error {
	names, ok := value.([]any)
	if !ok {
		return errors.New("not a list")
	}
	for _, name := range names {
		field := s.fields[jsonv.At[string](name)]
		if field == nil {
			return fmt.Errorf("%s is not among the properties", text.Clip(jsonv.Compact(name), 40))
		}
		field.always = true
	}
	return nil
}

func readTypes(value any) (typeSet, error) {
	names, isList := value.([]any)
	if !isList {
		names = []any{value}
	}
	var types typeSet
	for _, name := range names {
		i := slices.Index(typeNames, jsonv.At[string](name))
		if i < 0 {
			return 0, errors.New("use " + text.List(typeNames, len(typeNames)))
		}
		types |= 1 << i
	}
	return types, nil
}
