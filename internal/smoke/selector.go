package smoke

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
)

// This file holds one rule: a scenario's write selects only by values that this run made.
// No schema says which arguments select and which are stored, so a write passes only in
// the few forms that leave no doubt. Any other needs its selects_by.

var (
	// criteriaNames are those of the parameters that hold a condition on records.
	criteriaNames = vocab.Names{
		"filter", "filters", "where", "query", "match", "selector", "criteria", "condition", "conditions", "sql",
	}
	// changeNames are those of the arguments that can only hold a record's new values.
	changeNames = vocab.Names{"update", "updates", "set", "changes", "patch", "replacement", "edits"}
	// storedNames are those of the arguments that are written into a record, or only comment on the call.
	storedNames = slices.Concat(changeNames, vocab.Names{
		"value", "values", "data", "fields", "properties", "content", "contents", "body", "text", "description",
		"status", "state", "priority", "reason", "comment", "message",
	})
	// addressNames are those of the arguments that say where a record is, and so are never only stored.
	addressNames = vocab.Names{"key", "path", "filepath", "uri", "source", "destination"}
	// savingWords are verbs that make a record unless there is one by that name.
	savingWords = strings.Fields("save store write put upsert upload publish register")
	// labelWords end the names of arguments that may pick a record, or be its new name.
	labelWords = strings.Fields("name title slug email")

	// widening matches what lets a text mean more than one record, such as "a|b", "a, b" or "a/../b".
	widening = text.LazyRegexp(`[^\w./\\:@ -]|\.\.|(?i) (?:or|not) `)
)

// An argument is one scalar in a step's arguments, as the user wrote it.
type argument struct {
	keys     []string
	template any
}

// flatten returns the scalars in a value, which lies at keys.
func flatten(value any, keys ...string) []argument {
	var all []argument
	switch value := value.(type) {
	case map[string]any:
		for _, key := range jsonv.Keys(value) {
			all = append(all, flatten(value[key], append(slices.Clip(keys), key)...)...)
		}
	case []any:
		for i, item := range value {
			all = append(all, flatten(item, append(slices.Clip(keys), strconv.Itoa(i))...)...)
		}
	default:
		all = []argument{{keys, value}}
	}
	return all
}

func (a argument) name() string { return fieldName(a.keys) }

// fieldName returns the last of the keys that is neither an index nor an operator such as $oid.
func fieldName(keys []string) string {
	for _, key := range slices.Backward(keys) {
		if _, err := strconv.Atoi(key); err != nil && !strings.HasPrefix(key, "$") {
			return key
		}
	}
	return ""
}

func (a argument) isMarked() bool { return slices.Contains(placeholders(a.template), fixtureName) }

// isStored reports whether the argument is, or lies within, one that a write stores.
func (a argument) isStored() bool { return slices.ContainsFunc(a.keys, storedNames.Has) }

// A write is a step that may change something, before its placeholders are filled.
type write struct {
	config.Step
	action   call.Action
	template map[string]any
}

// An inventory is what a scenario has made so far.
type inventory struct {
	creations []write
	// ours holds the placeholders that name one of those records, other than the fixture.
	ours map[string]ownValue
}

// An ownValue is a saved value that names a record of this run.
type ownValue struct {
	field    string // that it was saved from
	creation write  // the latest before it was saved
	// isID marks a value without the run's mark, such as 7, which a record of another kind may have too.
	isID bool
}

// whyUnsafe says how a write could reach a record that the run did not create; "" if it cannot.
func (inv *inventory) whyUnsafe(w write) string {
	if w.SelectsBy != "" {
		keys := jsonv.Split(w.SelectsBy)
		if slices.ContainsFunc(keys, changeNames.Has) {
			return "its selects_by, " + w.SelectsBy + ", leads to a value that it stores"
		}
		selector, found := jsonv.Get(w.template, keys...)
		if parts := flatten(selector); !found || parts == nil || slices.ContainsFunc(parts, inv.lacksOwnValue) {
			return "its selects_by, " + w.SelectsBy + ", does not lead to a value that this run made"
		}
		return ""
	}
	arguments := slices.DeleteFunc(flatten(w.template), argument.isStored)
	ownIDs := slices.DeleteFunc(slices.Clone(arguments), func(a argument) bool { return !isOwnID(w.action, a.name()) })
	if i := slices.IndexFunc(ownIDs, func(a argument) bool { return !inv.isOurs(w, a) }); i >= 0 {
		return selectsOthers(ownIDs[i])
	}
	hasCriteria := false
	for _, name := range jsonv.Keys(w.template) {
		if criteriaNames.Has(name) && !inv.narrowsToOurs(w, name) {
			return "its " + name + " may match records that this run did not create"
		}
		hasCriteria = hasCriteria || criteriaNames.Has(name)
	}
	isTopLevel := func(a argument) bool { return a.keys[0] == a.name() }
	changesTwo := text.HasWord(w.action.Name, "merge", "swap", "copy", "transfer")
	if w.onlyCreates() || !changesTwo && (hasCriteria || slices.ContainsFunc(ownIDs, isTopLevel)) {
		return ""
	}
	return inv.whyUnsafeByAny(w, arguments)
}

func selectsOthers(a argument) string {
	return jsonv.Pointer(a.keys...) + " may select a record that this run did not create"
}

// whyUnsafeByAny judges a write with no id or criteria of its own, of which any argument might be the selector.
func (inv *inventory) whyUnsafeByAny(w write, arguments []argument) string {
	selects := false
	for _, a := range arguments {
		_, isSwitch := a.template.(bool)
		switch {
		case inv.isOurs(w, a):
			selects = selects || w.mustSelectBy(a)
		case isSwitch || a.keys[0] == w.action.Tool.Selector || inv.isScope(a):
		default:
			return selectsOthers(a)
		}
	}
	if !selects {
		return "nothing shows that it selects by a value that this run made, and does not only store one"
	}
	return ""
}

// mustSelectBy reports whether the write can have no other use for an argument than to select by it.
func (w write) mustSelectBy(a argument) bool {
	name := a.name()
	words := singularWords(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	isAddress := picksRecord(name) || addressNames.Has(name) || isPathName(name)
	isLabel := slices.Contains(labelWords, last) || slices.Contains(nounsOf(w.action), last)
	isRequired := w.action.Tool.Input.Top().For(w.template).MayRequire(a.keys[0])
	switch {
	case w.action.Removes(): // which stores nothing
		return isAddress || isLabel || len(w.action.Tool.Params()) == 1
	case len(words) == 2 && isLabel && vocab.HasVerb(w.action.Name, vocab.Create) && words[0] != "new":
		return isRequired // it names the parent, as entityName does in add_observations
	case isBulk(w.action):
		return false
	case w.creates() && text.HasWord(w.action.Name, savingWords...) && len(flatten(w.template)) == 1+w.countStored():
		return isAddress || isLabel // as in save_note, which makes a record of that name
	}
	return isAddress && isRequired
}

// countStored counts the arguments that are stored, and the one that selects the action.
func (w write) countStored() int {
	mayPick := func(a argument) bool { return !a.isStored() && a.keys[0] != w.action.Tool.Selector }
	return len(slices.DeleteFunc(flatten(w.template), mayPick))
}

// onlyCreates reports whether a step makes a record of its own, and changes no other.
func (w write) onlyCreates() bool {
	name := w.action.Name
	if !w.creates() || !isNamedToCreate(w.action) {
		return false
	}
	// add_label {issue: 7, label: ...} attaches a value to another record.
	attaches := func(a argument) bool {
		return a.isMarked() && text.HasWord(name, "add") && slices.Contains(nounsOf(w.action), singular(text.Fold(a.name())))
	}
	return !slices.ContainsFunc(flatten(w.template), attaches)
}

// isNamedToCreate reports whether an action's name says that it makes something, and nothing else.
func isNamedToCreate(a call.Action) bool {
	creates := vocab.HasVerb(a.Name, vocab.Create) || text.HasWord(a.Name, "post", "send", "submit", "remember")
	changes := vocab.HasVerb(a.Name, vocab.Update) || a.Removes() || text.HasWord(a.Name, "or", "to", "upsert")
	return creates && !changes
}

// narrowsToOurs reports whether criteria demand that some field equals the run's own value for that field.
func (inv *inventory) narrowsToOurs(w write, param string) bool {
	criteria, _ := w.template[param].(map[string]any)
	for field, wanted := range criteria {
		parts := flatten(wanted, param, field)
		isEquality := func(a argument) bool {
			operator := strings.Join(a.keys[2:min(len(a.keys), 3)], "")
			return slices.Contains([]string{"", "$eq", "$in", "$oid", "eq", "equals"}, operator)
		}
		isLoose := func(a argument) bool { return !isEquality(a) || !inv.isOurs(w, a) || !inv.isOwnField(field, a) }
		if parts != nil && !slices.ContainsFunc(parts, isLoose) {
			return true
		}
	}
	return false
}

// isOwnField reports whether the run's records are known to have an argument's value in a field.
// A server may ignore a field that it does not know, and one such as name_not turns the sense round.
func (inv *inventory) isOwnField(field string, a argument) bool {
	field = fieldName(strings.Split(field, "."))
	for _, name := range placeholders(a.template) {
		if own, isSaved := inv.ours[name]; isSaved && (own.field == field || text.Fold(field) == "id") {
			return true
		}
	}
	return inv.wasCreatedWith(func(stored argument) bool { return stored.isMarked() && stored.name() == field })
}

// isScope reports whether an argument only says where the run's records are, as a workspace does.
func (inv *inventory) isScope(a argument) bool {
	return inv.wasCreatedWith(func(given argument) bool {
		return slices.Equal(given.keys, a.keys) && jsonv.Equal(given.template, a.template)
	})
}

func (inv *inventory) wasCreatedWith(matches func(argument) bool) bool {
	return slices.ContainsFunc(inv.creations, func(c write) bool {
		return slices.ContainsFunc(flatten(c.template), matches)
	})
}

// lacksOwnValue reports whether an argument is a literal, or has a placeholder that may name another's record.
func (inv *inventory) lacksOwnValue(a argument) bool {
	names := placeholders(a.template)
	return names == nil || slices.ContainsFunc(names, func(name string) bool {
		_, isSaved := inv.ours[name]
		return name != fixtureName && !isSaved
	})
}

// isOurs reports whether an argument of a write can name only records of this run.
func (inv *inventory) isOurs(w write, a argument) bool {
	if inv.lacksOwnValue(a) || widening().MatchString(placeholder().ReplaceAllString(asText(a.template), "x")) {
		return false
	}
	return !slices.ContainsFunc(placeholders(a.template), func(name string) bool {
		own := inv.ours[name]
		return own.isID && !own.creation.isOfSameKind(w, a)
	})
}

// isOfSameKind reports whether a later write, by one of its arguments, is about the kind of record that w created.
func (w write) isOfSameKind(later write, by argument) bool {
	for name, value := range later.template {
		_, isText := w.template[name].(string)
		isRequired := later.action.Tool.Input.Top().Merged().MayRequire(name)
		isPlace := isText && isRequired && name != w.action.Tool.Selector && !storedNames.Has(name)
		if isPlace && placeholders(w.template[name]) == nil && !jsonv.Equal(value, w.template[name]) {
			return false // as another table is
		}
	}
	created := nounsOf(w.action)
	named := nounsOf(later.action)
	if words := singularWords(by.name()); len(words) > 1 && picksRecord(by.name()) {
		named = words[:len(words)-1]
	}
	if created == nil {
		return true
	}
	// What both names start with, such as the service's own, says nothing.
	isOther := func(noun string) bool { return !slices.Contains(created, noun) }
	return slices.Contains(named, created[len(created)-1]) || !slices.ContainsFunc(named, isOther)
}

// nounsOf returns the words of an action's name that say what it is about, in the singular.
func nounsOf(a call.Action) []string {
	var nouns []string
	for _, word := range singularWords(a.Name) {
		if !vocab.IsVerb(word) && !slices.Contains(bulkWords, word) && !slices.Contains(fillerWords, word) {
			nouns = append(nouns, word)
		}
	}
	return nouns
}

var (
	bulkWords   = strings.Fields("all many bulk batch every matching")
	fillerWords = strings.Fields("one by id detail info")
)

// isBulk reports whether an action's name says that it is about several records, as update_many and close_tickets do.
func isBulk(a call.Action) bool {
	words := text.Words(a.Tool.Name)
	isPlural := a.Value == "" && len(words) > 0 && singular(words[len(words)-1]) != words[len(words)-1]
	return isPlural || text.HasWord(a.Name, bulkWords...)
}

// isOwnID reports whether a parameter or field holds the id of the record that an action
// is about, and not of its parent: id, or note_id in delete_note.
func isOwnID(a call.Action, name string) bool {
	words := singularWords(name)
	if len(words) == 0 || !slices.Contains([]string{"id", "uuid", "guid", "number", "key"}, words[len(words)-1]) {
		return false
	}
	if len(words) == 1 {
		return !addressNames.Has(name) && words[0] != "number"
	}
	nouns := nounsOf(a)
	return len(nouns) > 0 && words[len(words)-2] == nouns[len(nouns)-1] && !text.HasWord(name, "parent", "new", "target")
}
