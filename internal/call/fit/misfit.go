package fit

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Misfit is one way in which a value does not fit a tool.
type Misfit struct {
	// Keyword is the schema keyword that fails, or one of the constants below.
	Keyword string
	// Keys lead to the part of the value at fault, which may be missing.
	Keys []string

	// The rest holds nothing of the call: no index, and no key of a map.
	Field      string // as in filter.tags[]
	SchemaPath schema.Path
	Problem    string // goes on from Field
}

func (m Misfit) String() string { return m.Field + " " + m.Problem }

// The keywords of the misfits that no validator reports. Findings' ids are made from them.
const (
	NoTool     = "tool"
	Undeclared = "undeclared"
	NeedsTask  = "task"
	Unjudged   = "unjudged"
	notJSON    = "json"
)

// maxMisfits bounds the misfits taken from one value.
const maxMisfits = 100

// NotJSON returns the misfit of arguments for which Decode gave ErrNotJSON.
func NotJSON() Misfit {
	return Misfit{Keyword: notJSON, Field: schema.Input.Subject(), SchemaPath: schema.Input, Problem: "is not JSON"}
}

// CannotJudge returns a misfit that stands for an error of Misfits.
func CannotJudge(err error) Misfit {
	problem := "cannot be judged: " + err.Error()
	return Misfit{Keyword: Unjudged, Field: "it", SchemaPath: schema.Input, Problem: problem}
}

// Misfits returns the ways in which v, as arguments, does not fit t, which is nil
// if the tool is not listed. An argument that an earlier version declared and t
// does not is one, even if t's schema lets it through. An error means that v
// cannot be judged.
func (v Value) Misfits(t *tool.Tool, earlier ...*tool.Tool) ([]Misfit, error) {
	if t == nil {
		return []Misfit{{Keyword: NoTool, Field: "the tool", Problem: "is not listed"}}, nil
	}
	found, err := v.validate(t.Schema(tool.Input), schema.Input)
	if err != nil {
		return nil, err
	}
	tookPlainCalls := func(old *tool.Tool) bool { return old != nil && !old.TaskOnly() }
	if t.TaskOnly() && slices.ContainsFunc(earlier, tookPlainCalls) {
		found = append(found, Misfit{Keyword: NeedsTask, Field: "the tool", Problem: "must now be called as a task"})
	}
	for _, old := range earlier {
		if old != nil && !Same(tool.Input, old, t) {
			found = v.addUndeclared(found, old.Schema(tool.Input), t.Schema(tool.Input))
		}
	}
	slices.SortStableFunc(found, func(a, b Misfit) int { return slices.Compare(a.Keys, b.Keys) })
	return found, nil
}

// Fits reports whether v can be judged, and has no Misfits.
func (v Value) Fits(t *tool.Tool, earlier ...*tool.Tool) bool {
	misfits, err := v.Misfits(t, earlier...)
	return err == nil && misfits == nil
}

// ResultMisfits returns the ways in which v, as a structured result, does not fit
// t's output schema, if it has one. An error means that v cannot be judged.
func (v Value) ResultMisfits(t *tool.Tool) ([]Misfit, error) {
	return v.validate(t.Schema(tool.Output), schema.Output)
}

func (v Value) validate(s *schema.Schema, root schema.Path) ([]Misfit, error) {
	if s == nil || s.PlainlyValid(v.JSON) {
		return nil, nil
	}
	violations, err := s.Validate(v.JSON)
	var found []Misfit
	for _, violation := range violations {
		if len(found) < maxMisfits && !v.excuses(violation) {
			m := Misfit{Keyword: violation.Keyword, Keys: violation.Field(), Problem: violation.Problem()}
			found = append(found, v.locate(m, s, root))
		}
	}
	return found, err
}

// addUndeclared adds a misfit for each member of v that old declares and new does not.
func (v Value) addUndeclared(found []Misfit, old, new *schema.Schema) []Misfit {
	eachUndeclared(old.Top(), new.Top(), v.JSON, nil, func(keys []string) {
		// A closed object refuses the member too. This is the better account of that.
		found = slices.DeleteFunc(found, func(other Misfit) bool { return slices.Equal(other.Keys, keys) })
		if len(found) < maxMisfits {
			m := Misfit{Keyword: Undeclared, Keys: slices.Clone(keys), Problem: "is no longer declared"}
			found = append(found, v.locate(m, old, schema.Input))
		}
	})
	return found
}

func eachUndeclared(oldPlace, newPlace schema.Place, v any, keys []string, visit func(keys []string)) {
	old := oldPlace.For(v)
	new := newPlace.For(v)
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			if old.Declares(name) && !new.Declares(name) {
				visit(append(keys, name))
			} else if isContainer(member) {
				eachUndeclared(old.Member(name), new.Member(name), member, append(keys, name), visit)
			}
		}
	case []any:
		for i, item := range v {
			if isContainer(item) {
				eachUndeclared(old.Item(i), new.Item(i), item, append(keys, strconv.Itoa(i)), visit)
			}
		}
	}
}

func isContainer(v any) bool {
	switch v.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// locate fills in the Field and SchemaPath of m, by following its Keys through v and s.
func (v Value) locate(m Misfit, s *schema.Schema, root schema.Path) Misfit {
	m.SchemaPath = root
	part := v.JSON
	place := s.Top()
	for i, key := range m.Keys {
		here := place.For(part)
		_, inList := part.([]any)
		part, _ = jsonv.Get(part, key)
		if inList {
			index, _ := strconv.Atoi(key)
			m.SchemaPath = m.SchemaPath.Items()
			place = here.Item(index)
			continue
		}
		missing := m.Keyword == "required" && i == len(m.Keys)-1
		if missing || here.Declares(key) || passesForField(key, here, i == 0) {
			m.SchemaPath = m.SchemaPath.Property(key)
		} else {
			m.SchemaPath = m.SchemaPath.OtherMembers()
		}
		place = here.Member(key)
	}
	m.Field = cmp.Or(m.SchemaPath.Field(), root.Subject())
	return m
}
