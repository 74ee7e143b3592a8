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

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/stored"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

const (
	// fileName is in a folder, since any JSON file beside the contracts would be taken for one.
	fileName      = "results/shapes.json"
	formatVersion = 1
)

// A File holds the pinned shapes of one server's results.
type File struct {
	Path string

	store  contract.Store
	server string
	shapes map[Subject]*shape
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
		shapes: map[Subject]*shape{},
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
	case f.shapes[e.Subject] != nil:
		return errors.New("it is listed twice")
	}
	raw, err := jsonv.Decode(e.Schema)
	if err != nil {
		return err
	}
	s, err := readSchema(raw)
	if err != nil {
		return err
	}
	s.structured = e.Structured
	f.shapes[e.Subject] = s
	return nil
}

// Len returns the number of shapes.
func (f *File) Len() int { return len(f.shapes) }

// Schema returns the pinned shape of a call's result as a JSON Schema, or nil if there
// is none. At its top, the type string stands for prose.
func (f *File) Schema(t *tool.Tool, args map[string]any) map[string]any {
	if pinned := f.shapeOf(t, args); pinned != nil {
		return pinned.schema()
	}
	return nil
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
	return f.shapes[subject]
}

func subjectsOf[V any](m map[Subject]V) []Subject {
	return slices.SortedFunc(maps.Keys(m), Subject.compare)
}

// write replaces the file. The same shapes give the same bytes.
func (f *File) write() error {
	doc := document{FormatVersion: formatVersion, Results: []entry{}}
	for _, subject := range subjectsOf(f.shapes) {
		s := f.shapes[subject]
		doc.Results = append(doc.Results, entry{subject, s.structured, json.RawMessage(jsonv.Compact(s.schema()))})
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

// Pins reports whether a tool or action, named as TOOL or TOOL.ACTION, has a pinned shape.
func (f *File) Pins(action string) bool {
	for subject := range f.shapes {
		if subject.ActionName() == action {
			return true
		}
	}
	return false
}
