package report

import (
	"cmp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report/webpage"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A part is what one row of a comparison shows of an item: a field of a schema, or another member.
type part struct{ name, terms, prose string }

// parts holds the parts of one item, by their paths in it.
type parts map[schema.Path]part

// partsOf splits an item's value into its parts. A nil value has none.
func partsOf(value any) parts {
	all := parts{}
	entry, isObject := value.(map[string]any)
	if !isObject && value != nil {
		all.addMember("", "entry", value)
	}
	for key, member := range entry {
		path := schema.Path("").Join(key)
		switch key {
		case tool.Input.Key(), tool.Output.Key():
			all.addSchema(tool.New(contract.Item{Value: value}), tool.Side(path))
		case "annotations", "capabilities", "serverInfo":
			all.addEach(path, key, member)
		case "arguments":
			all.addArguments(path, member)
		default:
			all.addMember(path, key, member)
		}
	}
	return all
}

func (all parts) addMember(path schema.Path, name string, value any) {
	prose, isText := value.(string)
	if isText && (name == "description" || name == "instructions") {
		all[path] = part{name: name, prose: prose}
	} else {
		all[path] = part{name: name, terms: jsonv.Compact(value)}
	}
}

// addEach makes a part of each member of an object.
func (all parts) addEach(path schema.Path, name string, value any) {
	members, isObject := value.(map[string]any)
	if !isObject {
		all.addMember(path, name, value)
	}
	for key, member := range members {
		all.addMember(path.Join(key), key, member)
	}
}

// addArguments makes a part of each of a prompt's arguments, which findings know by name.
func (all parts) addArguments(path schema.Path, value any) {
	arguments, isList := value.([]any)
	if !isList {
		all.addMember(path, "arguments", value)
	}
	for _, argument := range arguments {
		p := part{name: jsonv.At[string](argument, "name"), prose: jsonv.At[string](argument, "description")}
		if jsonv.At[bool](argument, "required") {
			p.terms = "required"
		}
		all[path.Join(p.name)] = p
	}
}

// addSchema makes a part of each field. A schema that cannot be read is one part, as it is written.
func (all parts) addSchema(t *tool.Tool, side tool.Side) {
	fields := fieldsOf(t, side)
	if fields == nil {
		all.addMember(side.Path(), side.Key(), t.Raw(side))
	}
	for _, f := range fields {
		name := cmp.Or(f.path.Field(), side.Key())
		if side == tool.Output && f.path != side.Path() {
			name = f.path.Subject()
		}
		all[f.path] = part{name: name, terms: f.terms, prose: f.description}
	}
}

// headOf returns what a snapshot says besides its lists, as if it were an item.
func headOf(s *contract.Snapshot) map[string]any {
	head := map[string]any{}
	if s.Instructions != nil {
		head["instructions"] = *s.Instructions
	}
	if s.Server != nil {
		head["serverInfo"] = s.Server
	}
	if s.Capabilities != nil {
		head["capabilities"] = s.Capabilities
	}
	return head
}

// markedRow marks what differs between two parts. A zero part is an absent one.
func markedRow(old, new part) webpage.Row {
	const unchangedProse = 200 // characters; it is only context
	if old.prose == new.prose {
		old.prose = text.Clip(old.prose, unchangedProse)
		new.prose = old.prose
	}
	switch {
	case old == part{}:
		return webpage.Row{New: unmarked(new)}
	case new == part{}:
		return webpage.Row{Old: unmarked(old)}
	}
	row := webpage.Row{Old: &webpage.Part{}, New: &webpage.Part{}}
	row.Old.Name, row.New.Name = text.MarkEdits(quotable(old.name), quotable(new.name))
	row.Old.Terms, row.New.Terms = text.MarkEdits(quotable(old.terms), quotable(new.terms))
	if old.prose+new.prose != "" {
		row.Old.Prose, row.New.Prose = text.MarkEdits(quotable(old.prose), quotable(new.prose))
	}
	return row
}

// unmarked returns a part that only one side has. Its name alone is marked, so that the rest stays easy to read.
func unmarked(p part) *webpage.Part {
	shown := &webpage.Part{
		Name:  []text.Span{{Text: quotable(p.name), Edited: true}},
		Terms: []text.Span{{Text: quotable(p.terms)}},
	}
	if p.prose != "" {
		shown.Prose = []text.Span{{Text: quotable(p.prose)}}
	}
	return shown
}

func quotable(s string) string { return safeLines(text.Clip(s, maxQuotation)) }
