package diff

import (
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

// An operation is one that the new list has, and the old one did not.
type operation struct {
	profile
	Merge
	// ofTool holds the parameters of the whole tool, and values all those of its selector.
	ofTool, values wordSet
}

// findMerges guesses which new operation each of the tools that are gone has become.
func findMerges(gone, added []*tool.Entry, kept []pair) map[*tool.Entry]*Merge {
	if len(gone) == 0 || gone[0].Tool == nil {
		return nil
	}
	var operations []operation
	for _, e := range added {
		operations = appendNewOperations(operations, nil, e)
	}
	for _, p := range kept {
		if !jsonv.Equal(p.old.Tool.Raw(tool.Input), p.new.Tool.Raw(tool.Input)) {
			operations = appendNewOperations(operations, p.old.Tool, p.new)
		}
	}
	if len(gone)*len(operations) > maxGuesses {
		return nil
	}
	old := matcher[*tool.Entry]{describe: itemTraits}.candidates(gone)
	var guesses []guess
	for _, a := range freeProfiles(old) {
		own := gone[a.of.index].Tool.Operations()
		for _, b := range operations {
			// A tool that had some of these operations already is at most renamed.
			if slices.ContainsFunc(own, func(o tool.Operation) bool { return b.values[o.Value] }) {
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

// appendNewOperations appends those of a tool that its old form, which may be nil, did not have.
func appendNewOperations(operations []operation, old *tool.Tool, new *tool.Entry) []operation {
	selector := new.Tool.Selector()
	if selector == "" {
		return operations
	}
	had := map[string]bool{}
	for _, o := range old.Operations() {
		had[o.Value] = true
	}
	all := new.Tool.Operations()
	values := wordSet{}
	for _, o := range all {
		values[o.Value] = true
	}
	descriptionOf := func(name string) string {
		return jsonv.At[string](new.Tool.Raw(tool.Input), "properties", name, "description")
	}
	clauses := clausesByValue(new.Tool.Description()+"\n"+descriptionOf(selector), values)
	parameters := setOf(new.Tool.Parameters())
	usedBy := map[string]wordSet{}
	for name := range parameters {
		usedBy[name] = valuesNamedIn(descriptionOf(name), values)
	}
	delete(usedBy, selector)
	// A tool that is split by effect says so in its name, which the tools that it took in did not.
	subject := slices.DeleteFunc(text.Words(new.Name), func(word string) bool { return word == "read" || word == "write" })
	for _, o := range all {
		if had[o.Value] {
			continue
		}
		p := profile{
			of:          &candidate{index: len(operations)},
			name:        setOf(slices.Concat(subject, text.Words(o.Value))),
			description: clauses[o.Value],
			parts:       wordSet{},
		}
		for name, users := range usedBy {
			if len(users) == 0 || users[o.Value] {
				p.parts[name] = true
			}
		}
		merge := Merge{Tool: new.Name, Parameter: selector, Value: o.Value}
		operations = append(operations, operation{profile: p, Merge: merge, ofTool: parameters, values: values})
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
	parts := (old.parts.shareIn(new.parts) + new.parts.shareIn(old.parts)) / 2
	isExplained := func(word string) bool { return slices.Contains(joiningWords, word) || new.ofTool.mentions(word) }
	onlyOld := slices.DeleteFunc(old.name.except(new.name), isExplained)
	onlyNew := new.name.except(old.name)
	common := len(new.name) - len(onlyNew)
	different := len(onlyOld) + len(onlyNew)
	reads := func(word string) bool { return vocab.EffectOf(word) == vocab.Reads }
	if slices.ContainsFunc(onlyOld, reads) && slices.ContainsFunc(onlyNew, reads) {
		different-- // get_builds is much like builds with list
	}
	names := float64(common) / float64(max(common+different, 1))
	words := 0.0
	if len(new.description) > 0 {
		words = new.description.shareIn(old.description)
	}
	return mergeNameWeight*names + mergeDescriptionWeight*words + mergePartsWeight*parts
}

// joiningWords say nothing in a name such as get_branch_by_name.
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
	return new.Selector() != "" && !slices.Contains(old.Parameters(), new.Selector())
}

// withoutTargets returns the tools that took no other in.
func withoutTargets(added []*tool.Entry, merges map[*tool.Entry]*Merge) []*tool.Entry {
	isTarget := map[string]bool{}
	for _, m := range merges {
		isTarget[m.Tool] = true
	}
	return slices.DeleteFunc(slices.Clone(added), func(e *tool.Entry) bool { return isTarget[e.Name] })
}
