package shape

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A settler turns the tallies of one tool into shapes. Its work is to tell fields from
// keys. To take a key for a field would store private data and raise false alarms, so
// a name is a key unless something speaks for it.
type settler struct {
	tool *tool.Tool
	// words holds those of the tool's name and its parameters' names.
	words map[string]bool
}

// A site is what is known of a place apart from its tally.
type site struct {
	isTop    bool
	name     string // of the field that it is, if it is one
	pinned   *shape // nil if the pin has nothing there
	declared schema.Variant
}

func newSettler(t *tool.Tool) settler {
	s := settler{tool: t, words: map[string]bool{}}
	for _, name := range append(topOf(t, tool.Input).Merged().Declared(), t.Name) {
		for _, word := range text.Words(name) {
			s.words[word] = true
		}
	}
	return s
}

// settleTop returns the shape of whole results. What pinned, which may be nil, takes for a field or a map stays one.
func (s settler) settleTop(t *tally, pinned *shape) *shape {
	return s.settle(t, site{isTop: true, pinned: pinned, declared: topOf(s.tool, tool.Output).Merged()})
}

func (s settler) settle(t *tally, at site) *shape {
	if t == nil {
		return nil
	}
	settled := &shape{
		types:    t.types,
		samples:  t.present - t.nulls,
		fields:   map[string]*shape{},
		objects:  t.objects,
		crowded:  t.crowded,
		retyping: t.retyping(),
		latest:   t.lastType,
	}
	pinned := at.pinned
	if pinned == nil {
		pinned = &shape{}
	}
	settled.mayLack = declaredOptional(pinned, at.declared)
	object := s.survey(t, at)
	others := []*tally{t.keyed}
	for name, member := range t.named {
		storedAs := object.storedName(name, pinned)
		if storedAs == "" {
			others = append(others, member)
			continue
		}
		declared := at.declared.Property(name).Merged()
		field := s.settle(member, site{name: name, pinned: pinned.fields[storedAs], declared: declared})
		field.always = member.present == t.objects
		field.lapse = member.lapseIn(t)
		settled.fields[storedAs] = field
	}
	// No schema declares the empty name, so it leads to what is said of other members.
	settled.values = s.settle(pool(others), site{pinned: pinned.values, declared: at.declared.Member("").Merged()})
	settled.items = s.settle(t.items, site{pinned: pinned.items, declared: at.declared.Item(0).Merged()})
	return settled
}

// declaredOptional returns the pinned fields that an output schema lets an object lack.
func declaredOptional(pinned *shape, declared schema.Variant) map[string]bool {
	optional := map[string]bool{}
	for name := range pinned.fields {
		if declared.Declares(name) && !declared.Requires(name) {
			optional[name] = true
		}
	}
	return optional
}

// A survey is what the members of a place's objects show, taken together.
type survey struct {
	*tally
	declared schema.Variant
	familiar map[string]bool // the names made of programmers' words
	strange  map[string]bool // the names that have none of those words, and that the tool does not describe
	// strangers counts the other names, by their types.
	strangers map[typeSet]int
	// uniform is set if the members all have one type, as a map's do.
	uniform bool
	// identified is set if a member such as id or title marks the object as a record.
	identified bool
	isMap      bool
}

func (s settler) survey(t *tally, at site) survey {
	v := survey{tally: t, declared: at.declared, familiar: map[string]bool{}, strangers: map[typeSet]int{}}
	v.strange = map[string]bool{}
	var types typeSet
	if t.keyed != nil {
		types = t.keyed.types
	}
	for name, member := range t.named {
		types |= member.types
		if !s.isFamiliar(name) && !at.declared.Declares(name) {
			v.strangers[member.types.withoutNull()]++
			v.strange[name] = !slices.ContainsFunc(text.Words(name), s.isFamiliar) && !text.HasWord(s.tool.Description(), name)
			continue
		}
		v.familiar[name] = true
		v.identified = v.identified || identifies(name) && member.types.has(stringType|numberType)
	}
	v.uniform = !types.isMixed()
	isEnvironment := at.isTop && types == stringType && namesVariables(s.tool.Name)
	v.isMap = t.crowded || at.pinned.isMap() || at.declared.IsMap() || isEnvironment || v.looksLikeMap(at.name)
	return v
}

// looksLikeMap reports whether even the familiar names of an object, which is the field owner, may be keys.
func (v survey) looksLikeMap(owner string) bool {
	switch {
	case namesUsersKeys(owner):
		return true
	case v.identified || !v.uniform:
		return false
	}
	mostlyFamiliar := 2*len(v.familiar) > len(v.named)
	mostlyKeyed := v.keyed != nil && v.keyed.present >= v.objects*len(v.named)
	return !mostlyFamiliar || mostlyKeyed || namesCollection(owner)
}

// veil starts a name that is stored as its digest.
const veil = "#"

// storedName returns what a shape calls a member, or "" if it is a map's. A steady member of a
// record may be a field or a private key, so it is held like a field, under a digest of its name.
func (v survey) storedName(name string, pinned *shape) string {
	if pinned.fields[name] != nil {
		return name
	}
	veiled := veil + digestOf(name)
	switch {
	case pinned.fields[veiled] != nil:
		return veiled
	case v.hasField(name) && !v.strange[name]:
		return name
	case v.hasField(name), v.identified && !v.isMap && v.named[name].present == v.objects:
		return veiled
	}
	return ""
}

// hasField reports whether a name is a field's.
func (v survey) hasField(name string) bool {
	switch {
	case v.declared.Declares(name):
		return true
	case v.isMap:
		return false
	case v.familiar[name]:
		return true
	}
	// An unfamiliar name passes only as a steady part of what is evidently a record.
	member := v.named[name]
	steady := member.present == v.objects || member.lapseIn(v.tally) != turn{} && v.objects > 2
	if !steady || len(v.familiar) == 0 || !isSpeltAsCode(name) {
		return false
	}
	if v.identified && member.types.withoutNull() == stringType {
		return true
	}
	return !v.uniform && v.strangers[member.types.withoutNull()] == 1
}

// isFamiliar reports whether each word of a name is a usual one, or one of the tool's own.
func (s settler) isFamiliar(name string) bool {
	words := text.Words(name)
	isStrange := func(word string) bool {
		known := func(form string) bool { return s.words[form] || s.words[form+"s"] || usualWords()[form] }
		isPrefix := len(words) > 1 && slices.Contains(wordsOfCompounds, word)
		return !isPrefix && !slices.ContainsFunc(singulars(word), known)
	}
	return len(words) > 0 && !slices.ContainsFunc(words, isStrange)
}

// singulars returns a word, and what it may be the plural of.
func singulars(word string) []string {
	forms := []string{word}
	for ending, singular := range map[string]string{"s": "", "es": "", "ies": "y"} {
		if stem, ok := strings.CutSuffix(word, ending); ok {
			forms = append(forms, stem+singular)
		}
	}
	return forms
}

// isSpeltAsCode reports whether a name is in ASCII and starts small, as few names of people and places do.
func isSpeltAsCode(name string) bool {
	isBeyondASCII := func(r rune) bool { return r > unicode.MaxASCII }
	return !unicode.IsUpper(rune(name[0])) && !strings.ContainsFunc(name, isBeyondASCII)
}

// usualWordList has the words that fields are commonly named with, in the singular.
// It leaves out those that are also common given names, such as bill, grace and mark.
//
//go:embed words.txt
var usualWordList string

var usualWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(usualWordList) {
		words[word] = true
	}
	return words
})

// wordsOfCompounds are usual only beside another word.
var wordsOfCompounds = strings.Fields("a an as at be by can has in is max min mark no num of on or per")

// identifies reports whether a field's name is one that records have, and maps do not.
func identifies(name string) bool {
	words := text.Words(name)
	isID := len(words) > 0 && words[len(words)-1] == "id"
	return isID || slices.Contains(identifyingNames, text.Fold(name))
}

var identifyingNames = strings.Fields("name title uuid key slug url uri path type")

// namesOccasional reports whether a field is one that results have only now and then, such as the next page's cursor.
func namesOccasional(name string) bool {
	return slices.ContainsFunc(text.Words(name), vocab.IsContinuationWord) ||
		text.HasWord(name, "warning", "warnings", "truncated")
}

// namesUsersKeys reports whether a field's name says that its object's names are chosen by users.
func namesUsersKeys(name string) bool {
	words := text.Words(name)
	if len(words) == 0 {
		return false
	}
	groups := slices.Contains(words[:len(words)-1], "by") || slices.Contains(words[:len(words)-1], "per")
	return groups || slices.Contains(mapWords, words[len(words)-1]) || text.Fold(name) == "customfields"
}

var mapWords = strings.Fields("map dict lookup labels tags annotations headers env variables vars dependencies")

// namesVariables reports whether a tool's name says that it gives an environment's variables, or the like.
func namesVariables(tool string) bool {
	return text.HasWord(tool, "env", "printenv", "environ", "variables", "vars", "headers")
}

// namesCollection reports whether a field's name is a plural that is no record's.
func namesCollection(name string) bool {
	words := text.Words(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	isPlural := strings.HasSuffix(last, "s") && !strings.HasSuffix(last, "ss") && !strings.HasSuffix(last, "us")
	return (isPlural || last == "people" || last == "children") && !slices.Contains(pluralRecords, last)
}

var pluralRecords = strings.Fields("stats statistics details settings options coordinates dimensions bounds links")

// passesDataOn reports whether an action's name says that its text is someone's own, as a file's is.
// Whether that is JSON, and of what shape, is not the server's doing.
func passesDataOn(subject Subject) bool {
	words := text.Words(subject.Tool + " " + subject.Action)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	fetches := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(fetchingWords, word) })
	readsFiles := last == "files" && slices.Contains(words, "read")
	return readsFiles || fetches && slices.Contains(fetchedWords, last) || slices.Contains(runningWords, last)
}

var (
	fetchingWords = strings.Fields("read get fetch download open")
	fetchedWords  = strings.Fields("file content contents blob object url resource")
	runningWords  = strings.Fields("fetch download cat curl sql eval evaluate exec command script shell bash")
)
