package diff

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// A guess at a merge scores up to 1. A tool that does several things has all their parameters
// and little of any one's description, so names count for more than in a rename.
const (
	mergeNameWeight        = 0.6
	mergeDescriptionWeight = 0.2
	mergePartsWeight       = 0.2
	likelyMerge            = 0.5
)

// An operation is one of the new list's, as a candidate for having taken a tool in.
type operation struct {
	profile
	Merge
	// ofTool holds the parameters of the whole tool, and values all those of its selector.
	ofTool, values wordSet
	isNew          bool
}

// findMerges guesses which operation each of the tools that are gone has become.
func findMerges(gone, added []*tool.Entry, kept []pair) map[*tool.Entry]*Merge {
	if len(gone) == 0 || gone[0].Tool == nil {
		return nil
	}
	var operations []operation
	for _, e := range added {
		operations = appendOperations(operations, nil, e.Tool)
	}
	isNamedAlike := sharesAWord(gone)
	for _, p := range kept {
		if isNamedAlike(p.new) {
			operations = appendOperations(operations, p.old.Tool, p.new.Tool)
		}
	}
	if len(gone)*len(operations) > maxGuesses {
		return nil
	}
	old := matcher[*tool.Entry]{describe: itemTraits}.candidates(gone)
	var guesses []guess
	for _, a := range freeProfiles(old) {
		_, own := selectorOf(gone[a.of.index].Tool)
		for _, b := range operations {
			// A tool that had some of these operations already is at most renamed.
			if slices.ContainsFunc(own, func(value string) bool { return b.values[value] }) {
				continue
			}
			if score := mergeLikeness(a, b); score >= likelyMerge {
				guesses = append(guesses, guess{a.of, b.of, score})
			}
		}
	}
	matchBest(guesses)
	merges := map[*tool.Entry]*Merge{}
	for _, c := range old {
		if c.match != nil {
			merges[gone[c.index]] = &operations[c.match.index].Merge
		}
	}
	return merges
}

// sharesAWord returns a test that spares most tools' schemas from being read: whether a word
// of a tool's name, or of a value that one of its parameters lists, is in the name of a tool that is gone.
func sharesAWord(gone []*tool.Entry) func(*tool.Entry) bool {
	words := wordSet{}
	for _, e := range gone {
		maps.Copy(words, setOf(text.Words(e.Name)))
	}
	isShared := func(name string) bool {
		return slices.ContainsFunc(text.Words(name), func(word string) bool { return words[word] })
	}
	return func(e *tool.Entry) bool {
		for _, property := range jsonv.At[map[string]any](e.Tool.Raw(tool.Input), "properties") {
			values := jsonv.At[[]any](property, "enum")
			if slices.ContainsFunc(values, func(v any) bool { return isShared(jsonv.At[string](v)) }) {
				return true
			}
		}
		return isShared(e.Name)
	}
}

// selectorOf returns the parameter by which a tool chooses what to do, and its values. The tool may be nil.
// Some servers have no enum for it, and list the values in its description.
func selectorOf(t *tool.Tool) (name string, values []string) {
	if name = t.Selector(); name != "" {
		for _, o := range t.Operations() {
			values = append(values, o.Value)
		}
		return name, values
	}
	for _, name := range []string{"action", "method", "operation"} {
		for _, match := range listedValue().FindAllStringSubmatch(parameterDescription(t, name), -1) {
			values = append(values, match[1])
		}
		if len(values) > 1 {
			return name, values
		}
	}
	return "", nil
}

// listedValue matches a line such as "2. get_diff - Get the diff" or "- 'add': adds one".
var listedValue = text.LazyRegexp(`(?m)^\s*(?:[-*]|\d+\.) +\W?([a-z]\w*)\W? *[-:(]`)

func parameterDescription(t *tool.Tool, name string) string {
	return jsonv.At[string](t.Raw(tool.Input), "properties", name, "description")
}

// appendOperations appends those of a tool, whose old form may be nil.
func appendOperations(operations []operation, old, new *tool.Tool) []operation {
	selector, all := selectorOf(new)
	if selector == "" {
		return operations
	}
	_, had := selectorOf(old)
	wasListed := setOf(had)
	values := setOf(all)
	clauses := clausesByValue(new.Description()+"\n"+parameterDescription(new, selector), values)
	parameters := setOf(new.Parameters())
	usedBy := map[string]wordSet{}
	for name := range parameters {
		usedBy[name] = valuesNamedIn(parameterDescription(new, name), values)
	}
	delete(usedBy, selector)
	// A tool that is split by effect says so in its name, which the tools that it took in did not.
	subject := slices.DeleteFunc(text.Words(new.Name), func(word string) bool { return word == "read" || word == "write" })
	for _, value := range all {
		o := operation{Merge: Merge{new.Name, selector, value}, ofTool: parameters, values: values, isNew: !wasListed[value]}
		o.profile = profile{
			of:          &candidate{index: len(operations)},
			name:        setOf(slices.Concat(subject, text.Words(value))),
			description: clauses[value],
			parts:       wordSet{},
		}
		for name, users := range usedBy {
			if len(users) == 0 || users[value] {
				o.parts[name] = true
			}
		}
		operations = append(operations, o)
	}
	return operations
}

// valuesNamedIn returns the values that a parameter's description names, as in "Required for get_content".
func valuesNamedIn(description string, values wordSet) wordSet {
	named := wordSet{}
	endsValue := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for word := range strings.FieldsFuncSeq(description, endsValue) {
		if values[word] {
			named[word] = true
		}
	}
	return named
}

// clausesByValue returns the words of the clauses that start with each value,
// as in "list (list the builds), get_status (get a build's status)".
func clausesByValue(description string, values wordSet) map[string]wordSet {
	clauses := map[string]wordSet{}
	for value := range values {
		clauses[value] = wordSet{}
	}
	for _, clause := range clauseEnd().Split(description, -1) {
		clause = strings.TrimLeft(clause, " \t-*.0123456789'\"`")
		value := clause[:strings.IndexAny(clause+" ", " '\"`:(")]
		if words := clauses[value]; words != nil {
			for _, word := range text.Words(clause[len(value):]) {
				words[word] = true
			}
		}
	}
	return clauses
}

var clauseEnd = text.LazyRegexp(`\n|[.;] |\), |[Oo]ptions: `)

// mergeLikeness scores the guess that a tool became an operation.
func mergeLikeness(old profile, new operation) float64 {
	if old.parts.shareIn(new.ofTool) < 0.5 || !isSameAction(old.of.name, new.Value) {
		return 0
	}
	names := nameLikeness(old.of.name, new)
	// Vendors often add the operation first, and remove the tool a release later. Only the name can show that.
	if !new.isNew && names < 1 {
		return 0
	}
	words := 0.0
	if len(new.description) > 0 {
		words = new.description.shareIn(old.description)
	}
	parts := (old.parts.shareIn(new.parts) + new.parts.shareIn(old.parts)) / 2
	return mergeNameWeight*names + mergeDescriptionWeight*words + mergePartsWeight*parts
}

// nameLikeness is the share of words that a tool's name has in common with an operation's tool and value.
func nameLikeness(name string, o operation) float64 {
	if text.Fold(name) == text.Fold(o.Value) {
		return 1
	}
	words := text.Words(name)
	old := setOf(words)
	// The end of a name such as get_branch_by_name only says what its parameters are.
	var qualifiers []string
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(joiningWords, word) }); i > 0 {
		qualifiers = words[i:]
	}
	onlyOld := slices.DeleteFunc(old.except(o.name), func(word string) bool {
		return slices.Contains(qualifiers, word) && (slices.Contains(joiningWords, word) || o.ofTool.mentions(word))
	})
	onlyNew := o.name.except(old)
	common := len(o.name) - len(onlyNew)
	different := len(onlyOld) + len(onlyNew)
	reads := func(word string) bool { return vocab.EffectOf(word) == vocab.Reads }
	if slices.ContainsFunc(onlyOld, reads) && slices.ContainsFunc(onlyNew, reads) {
		different-- // get_builds is much like builds with list
	}
	return float64(common) / float64(max(common+different, 1))
}

var joiningWords = []string{"by", "or", "for", "to", "of", "from", "in"}

// isSameAction reports whether nothing in the verbs of a name and a value speaks against them being one.
func isSameAction(name, value string) bool {
	for _, opposites := range [][2]vocab.Meaning{{vocab.Create, vocab.Update}, {vocab.Update, vocab.Create}} {
		only := func(s string, is, not vocab.Meaning) bool { return vocab.HasVerb(s, is) && !vocab.HasVerb(s, not) }
		if only(name, opposites[0], opposites[1]) && only(value, opposites[1], opposites[0]) {
			return false
		}
	}
	return !isOtherAction(name, value)
}

// gainsSelector reports whether a tool's successor chooses what to do by a parameter that the tool did not have.
func gainsSelector(old, new *tool.Tool) bool {
	selector, _ := selectorOf(new)
	return selector != "" && !slices.Contains(old.Parameters(), selector)
}

// withoutTargets returns the tools that took no other in.
func withoutTargets(added []*tool.Entry, merges map[*tool.Entry]*Merge) []*tool.Entry {
	isTarget := map[string]bool{}
	for _, m := range merges {
		isTarget[m.Tool] = true
	}
	return slices.DeleteFunc(slices.Clone(added), func(e *tool.Entry) bool { return isTarget[e.Name] })
}
