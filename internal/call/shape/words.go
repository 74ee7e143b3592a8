package shape

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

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

// namesKind reports whether a field's name says that it tells kinds of record apart.
func namesKind(name string) bool {
	return slices.Contains([]string{"type", "kind", "object", "typename"}, text.Fold(name))
}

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
