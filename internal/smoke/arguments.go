package smoke

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/schema/subset"
)

func randomHex(size int) string {
	b := make([]byte, size)
	rand.Read(b)
	return hex.EncodeToString(b)
}

// unusedIDs returns ids that no record has, in the forms that schemas ask for.
func unusedIDs() []any {
	const nearMaxInt32 = 2147480000
	id := randomHex(16)
	uuid := fmt.Sprintf("%s-%s-4%s-8%s-%s", id[:8], id[8:12], id[13:16], id[17:20], id[20:])
	objectID := id[:24] // as MongoDB has them
	return []any{"mcpdrift-none-" + id[:8], uuid, number(nearMaxInt32), strconv.Itoa(nearMaxInt32), objectID, id}
}

// leastArguments returns the prover's arguments for an action: those given, those required, and those in also.
func leastArguments(a call.Action, given map[string]any, also ...string) (map[string]any, bool) {
	if a.Value != "" {
		given = with(given, a.Tool.Selector, a.Value)
	}
	return subset.Sample(a.Tool.Input, given, also...)
}

// freeNames returns the names of the arguments, less the one that selects the action.
func freeNames(a call.Action, args map[string]any) []string {
	return slices.DeleteFunc(jsonv.Keys(args), func(name string) bool { return name == a.Tool.Selector })
}

// readArguments makes up a read's arguments from smoke_test.arguments, the schema's examples and
// defaults, and else with the prover. guessed names those whose values the server may not know.
func (r *runner) readArguments(a call.Action) (args map[string]any, guessed []string, ok bool) {
	shared := r.withShared(a, map[string]any{})
	args, ok = leastArguments(a, shared)
	if !ok { // this tool means something else by one of the names
		shared = map[string]any{}
		args, ok = leastArguments(a, shared)
	}
	if !ok {
		return nil, nil, false
	}
	example := jsonv.At[map[string]any](a.Tool.Live.Raw(tool.Input), "examples", "0")
	sameAction := jsonv.At[string](example, a.Tool.Selector) == jsonv.At[string](args, a.Tool.Selector)
	if example != nil && len(shared) == 0 && sameAction && a.Tool.Accepts(example) {
		return example, jsonv.Keys(example), true
	}
	for _, name := range freeNames(a, args) {
		if shared[name] == nil {
			args, _ = withFitting(a.Tool, args, name, likelyValues(a.Tool.Param(name), args[name])...)
		}
	}
	return args, guessedIn(a, args, shared), true
}

// guessedIn returns the names of the arguments whose values neither the schema nor the user gave.
func guessedIn(a call.Action, args, shared map[string]any) []string {
	var guessed []string
	for _, name := range a.Tool.OpenArguments(args) {
		if shared[name] == nil {
			guessed = append(guessed, name)
		}
	}
	return guessed
}

// likelyValues returns values that a server is likelier to take than the least one, the best first. Some may be nil.
func likelyValues(param call.Param, least any) []any {
	values := []any{jsonv.At[any](param.Keyword("examples"), "0"), param.Keyword("example"), param.Keyword("default")}
	_, isText := least.(string)
	switch {
	case isID(param.Name):
		return append(values, unusedIDs()...)
	case !isText:
		return append(values, number(1))
	case param.Choices() == nil:
		return append(values, "a") // the least string is empty, which few servers expect
	}
	return values
}

// writeArguments makes up arguments that cannot name a real record: free text is
// the run's mark, and ids are unused ones. Examples are not used, as they may be real.
func writeArguments(a call.Action, fixture string) (map[string]any, bool) {
	args, ok := leastArguments(a, map[string]any{})
	if wider, fits := leastArguments(a, map[string]any{}, narrowingParams(a.Tool, args)...); fits {
		args = wider
	}
	m := &marker{tool: a.Tool, args: args, fixture: fixture}
	for _, name := range freeNames(a, args) {
		m.mark(name, args[name], func(value any) { args[name] = value })
	}
	connects := slices.ContainsFunc(a.Tool.OpenArguments(args), vocab.IsConnectionParameter)
	return args, ok && !connects && !m.mayHitRecord && selectsNothing(write{action: a, template: args}, fixture)
}

// selectsNothing reports whether made-up arguments keep a write from every record. One that
// changes records must select by a value that none has: to select by nothing may mean all.
func selectsNothing(w write, fixture string) bool {
	params := w.action.Tool.Params()
	takesCriteria := slices.ContainsFunc(params, func(param call.Param) bool {
		return criteriaNames.Has(param.Name) && !param.NamesType("string")
	})
	if takesCriteria {
		return false
	}
	if len(params) == 0 || isNamedToCreate(w.action) || vocab.EffectOf(w.action.Name) != vocab.Writes {
		return true
	}
	return slices.ContainsFunc(flatten(w.template), func(a argument) bool {
		return picksRecord(a.name()) || a.template == fixture && w.mustSelectBy(a)
	})
}

// narrowingParams returns the parameters that a write must have even if they are optional,
// since one that names no record may mean all of them: its ids, or else one text.
func narrowingParams(t *call.Listed, least map[string]any) []string {
	var ids, texts []string
	for _, param := range t.Params() {
		if picksRecord(param.Name) {
			ids = append(ids, param.Name)
		} else if param.NamesType("string") && param.Choices() == nil {
			texts = append(texts, param.Name)
		}
	}
	hasText := slices.ContainsFunc(texts, func(name string) bool { return least[name] != nil })
	if ids != nil || texts == nil || hasText {
		return ids
	}
	return texts[:1]
}

// A marker replaces the values in a write's arguments, as far as the schema lets it.
type marker struct {
	tool    *call.Listed
	args    map[string]any
	fixture string
	// mayHitRecord is set if the schema takes no unused id where a record is picked.
	mayHitRecord bool
}

// mark replaces a value of the member name, or the values inside it. set stores a replacement in m.args.
func (m *marker) mark(name string, value any, set func(any)) {
	if object, ok := value.(map[string]any); ok {
		for _, key := range jsonv.Keys(object) {
			m.mark(key, object[key], func(member any) { object[key] = member })
		}
		return
	}
	if items, _ := value.([]any); len(items) > 0 {
		for i := range items {
			m.mark(name, items[i], func(item any) { items[i] = item })
		}
		return
	}
	for _, replacement := range m.replacements(name, value) {
		set(replacement)
		if m.tool.Accepts(m.args) {
			return
		}
	}
	set(value)
	if picksRecord(name) {
		m.mayHitRecord = true
	}
}

// replacements returns what may stand for a scalar or an empty list, the best first.
func (m *marker) replacements(name string, value any) []any {
	var values []any
	if _, isText := value.(string); isText {
		values = append(values, m.fixture)
	}
	if !picksRecord(name) {
		return values
	}
	if _, isList := value.([]any); isList {
		for _, id := range unusedIDs() {
			values = append(values, []any{id})
		}
	}
	return append(values, unusedIDs()...)
}

// fixtureName is the placeholder for the mark of a run's records.
const fixtureName = "fixture"

var placeholder = text.LazyRegexp(`\{\{ *([\w-]+) *\}\}`)

// fixtureValues returns the placeholders that are known before anything is saved.
func (r *runner) fixtureValues() map[string]any { return map[string]any{fixtureName: r.fixture} }

// placeholders returns the NAME of each {{NAME}} in a JSON value, sorted.
func placeholders(template any) []string {
	var names []string
	jsonv.Strings(template, func(_ []string, s string, isKey bool) {
		if isKey {
			return
		}
		for _, match := range placeholder().FindAllStringSubmatch(s, -1) {
			names = append(names, match[1])
		}
	})
	slices.Sort(names)
	return names
}

// fill returns a JSON value with each {{NAME}} replaced that values has.
func fill(template any, values map[string]any) any {
	switch template := template.(type) {
	case map[string]any:
		return fillArguments(template, values)
	case []any:
		items := make([]any, len(template))
		for i, item := range template {
			items[i] = fill(item, values)
		}
		return items
	case string:
		return fillString(template, values)
	}
	return template
}

// fillArguments is fill for an object. It never returns nil.
func fillArguments(template, values map[string]any) map[string]any {
	members := map[string]any{}
	for key, member := range template {
		members[key] = fill(member, values)
	}
	return members
}

// fillString gives a string that is just one placeholder the value itself, whatever its type.
func fillString(template string, values map[string]any) any {
	valueOf := func(match string) any { return values[strings.Trim(match, "{} ")] }
	if placeholder().FindString(template) == template {
		return firstOf(valueOf(template), template)
	}
	return placeholder().ReplaceAllStringFunc(template, func(match string) string {
		return asText(firstOf(valueOf(match), match))
	})
}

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
