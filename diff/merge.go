package diff

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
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
	foldedValue    string
	isNew          bool
}

// findMerges guesses which operation each of the tools that are gone has become.
func findMerges(gone, added []*tool.Entry, kept []pair) map[*tool.Entry]*Merge {
	if len(gone) == 0 || gone[0].Tool == nil {
		return nil
	}
	isNamedAlike := sharesAWord(gone)
	ofAdded := parallel.Map(added, func(e *tool.Entry) []operation { return operationsOf(nil, e.Tool) })
	ofKept := parallel.Map(kept, func(p pair) []operation {
		if !isNamedAlike(p.new) {
			return nil
		}
		return operationsOf(p.old.Tool, p.new.Tool)
	})
	operations := slices.Concat(slices.Concat(ofAdded, ofKept)...)
	if len(operations) == 0 || len(gone)*len(operations) > maxGuesses {
		return nil
	}
	for i := range operations {
		operations[i].of = &candidate{index: i}
	}
	old := matcher[*tool.Entry]{describe: itemTraits}.candidates(gone)
	matchBest(slices.Concat(parallel.Map(freeProfiles(old), func(a profile) []guess {
		return likelyMerges(a, gone[a.of.index].Tool, operations)
	})...))
	merges := map[*tool.Entry]*Merge{}
	for _, c := range old {
		if c.match != nil {
			merges[gone[c.index]] = &operations[c.match.index].Merge
		}
	}
	return merges
}

// likelyMerges returns the guesses at what a tool became that are worth stating.
func likelyMerges(old profile, oldTool *tool.Tool, operations []operation) []guess {
	name := newOldName(old.of.name)
	var guesses []guess
	for _, o := range operations {
		score := mergeLikeness(old, name, o)
		if score < likelyMerge {
			continue
		}
		// A tool that had some of these operations already is at most renamed.
		if _, own := selectorOf(oldTool); !slices.ContainsFunc(own, o.values.has) {
			guesses = append(guesses, guess{old.of, o.of, score})
		}
	}
	return guesses
}

// sharesAWord returns a test that spares most tools' schemas from being read: whether a word
// of a tool's name, or of a value that one of its parameters lists, is in the name of a tool that is gone.
func sharesAWord(gone []*tool.Entry) func(*tool.Entry) bool {
	var all []string
	for _, e := range gone {
		all = append(all, text.Words(e.Name)...)
	}
	words := setOf(all)
	isShared := func(name string) bool { return slices.ContainsFunc(text.Words(name), words.has) }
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

// operationsOf returns those of a tool, whose old form may be nil.
func operationsOf(old, new *tool.Tool) []operation {
	selector, all := selectorOf(new)
	if selector == "" {
		return nil
	}
	_, had := selectorOf(old)
	wasListed := setOf(had)
	values := setOf(all)
	clauses := clausesByValue(new.Description()+"\n"+parameterDescription(new, selector), values)
	parameters := setOf(new.Parameters())
	usedBy := map[string][]string{}
	for _, name := range parameters {
		usedBy[name] = valuesNamedIn(parameterDescription(new, name), values)
	}
	// A tool that is split by effect says so in its name, which the tools that it took in did not.
	subject := slices.DeleteFunc(text.Words(new.Name), func(word string) bool { return word == "read" || word == "write" })
	var operations []operation
	for _, value := range all {
		isUnused := func(name string) bool {
			return name == selector || usedBy[name] != nil && !slices.Contains(usedBy[name], value)
		}
		operations = append(operations, operation{
			Merge: Merge{new.Name, selector, value},
			profile: profile{
				name:        setOf(slices.Concat(subject, text.Words(value))),
				description: setOf(clauses[value]),
				parts:       slices.DeleteFunc(slices.Clone(parameters), isUnused),
				action:      actionOf(value),
			},
			ofTool:      parameters,
			values:      values,
			foldedValue: text.Fold(value),
			isNew:       !wasListed.has(value),
		})
	}
	return operations
}

// valuesNamedIn returns the values that a parameter's description names, as in "Required for get_content".
func valuesNamedIn(description string, values wordSet) []string {
	var named []string
	endsValue := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for word := range strings.FieldsFuncSeq(description, endsValue) {
		if values.has(word) {
			named = append(named, word)
		}
	}
	return named
}

// clausesByValue returns the words of the clauses that start with each value,
// as in "list (list the builds), get_status (get a build's status)".
func clausesByValue(description string, values wordSet) map[string][]string {
	clauses := map[string][]string{}
	for _, clause := range clauseEnd().Split(description, -1) {
		clause = strings.TrimLeft(clause, " \t-*.0123456789'\"`")
		value := clause[:strings.IndexAny(clause+" ", " '\"`:(")]
		if values.has(value) {
			clauses[value] = append(clauses[value], text.Words(clause[len(value):])...)
		}
	}
	return clauses
}

var clauseEnd = text.LazyRegexp(`\n|[.;] |\), |[Oo]ptions: `)

// mergeLikeness scores the guess that a tool became an operation.
func mergeLikeness(old profile, name oldName, new operation) float64 {
	if old.action.differsFrom(new.action) || old.action.opposes(new.action) {
		return 0
	}
	// Vendors often add the operation first and remove the tool a release later, or drop its parameters in the merge.
	// A name that fits in full makes up for either, but not for both.
	keepsParts := old.parts.shareIn(new.ofTool) >= 0.5
	if !keepsParts && !new.isNew {
		return 0
	}
	names := name.likeness(new)
	if names < 1 && (!keepsParts || !new.isNew) {
		return 0
	}
	words := 0.0
	if len(new.description) > 0 {
		words = new.description.shareIn(old.description)
	}
	parts := (old.parts.shareIn(new.parts) + new.parts.shareIn(old.parts)) / 2
	return mergeNameWeight*names + mergeDescriptionWeight*words + mergePartsWeight*parts
}

// An oldName is that of a tool that is gone.
type oldName struct {
	folded string
	words  wordSet
	// qualifiers are the end of a name such as get_branch_by_name, which only says what its parameters are.
	qualifiers []string
}

func newOldName(name string) oldName {
	words := text.Words(name)
	n := oldName{folded: text.Fold(name), words: setOf(words)}
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(joiningWords, word) }); i > 0 {
		n.qualifiers = words[i:]
	}
	return n
}

// likeness is the share of words that the name has in common with an operation's tool and value.
func (n oldName) likeness(o operation) float64 {
	if n.folded == o.foldedValue {
		return 1
	}
	if !slices.ContainsFunc(o.name, n.words.mentions) { // as for most pairs
		return 0
	}
	onlyOld := slices.DeleteFunc(n.words.except(o.name), func(word string) bool {
		return slices.Contains(n.qualifiers, word) && (slices.Contains(joiningWords, word) || o.ofTool.mentions(word))
	})
	onlyNew := o.name.except(n.words)
	common := len(o.name) - len(onlyNew)
	different := len(onlyOld) + len(onlyNew)
	if slices.ContainsFunc(onlyOld, vocab.IsReadingVerb) && slices.ContainsFunc(onlyNew, vocab.IsReadingVerb) {
		different-- // get_builds is much like builds with list
	}
	return float64(common) / float64(max(common+different, 1))
}

var joiningWords = []string{"by", "or", "for", "to", "of", "from", "in"}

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
