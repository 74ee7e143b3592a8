// Package vocab is the one vocabulary of the words that APIs name things with: verbs, and words for paging.
// What it says of a name is a guess, so a caller must be safe if that is wrong.
package vocab

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Meaning is what a verb says that a call does.
type Meaning int

// The meanings. Verbs that share one between Get and Delete are synonyms.
const (
	NoVerb  Meaning = iota
	Get             // reads one thing
	List            // reads several
	Search          // reads those that match
	Create          // makes a record
	Update          // changes one
	Delete          // takes one away
	Destroy         // takes much, or something else, away
	Change          // has some other effect
)

var verbs = func() map[string]Meaning {
	meanings := map[string]Meaning{}
	for meaning, words := range map[Meaning]string{
		Get:     "get read fetch retrieve show view describe",
		List:    "list ls browse glob tree count",
		Search:  "search find lookup query",
		Create:  "create add new insert",
		Update:  "update edit modify patch",
		Delete:  "delete remove",
		Destroy: "destroy drop purge clear wipe erase truncate revoke cancel",
		Change: `upsert set put post write save send publish move rename archive merge reset restart stop start kill
			execute exec run deploy upload import submit pay refund transfer invite assign approve close toggle enable
			disable replace append mark`,
	} {
		for word := range strings.FieldsSeq(words) {
			meanings[word] = meaning
		}
	}
	return meanings
}()

// noSignOfEffect holds the verbs that say nothing sure: a query may be any SQL, and "new" is often an adjective.
var noSignOfEffect = []string{"query", "new", "browse", "tree", "ls", "glob"}

var everyday = strings.Fields(`add cancel close create delete download edit execute fetch fill find get list move new
	open read remove retry run search send set update upload wait write`)

// IsEverydayVerb reports whether a word in lower case is a verb that starts the names of many programs' functions.
func IsEverydayVerb(word string) bool { return slices.Contains(everyday, word) }

// IsVerb reports whether a word in lower case is a verb that has a Meaning.
func IsVerb(word string) bool { return verbs[word] != NoVerb }

// IsReadingVerb reports whether a word in lower case is a verb that surely only reads.
func IsReadingVerb(word string) bool {
	meaning := verbs[word]
	return meaning != NoVerb && meaning <= Search && !slices.Contains(noSignOfEffect, word)
}

// Synonyms reports whether two words in lower case are verbs that mean the same in a name.
func Synonyms(a, b string) bool {
	meaning := verbs[a]
	return meaning != NoVerb && meaning != List && meaning <= Delete && meaning == verbs[b]
}

// HasVerb reports whether one of a name's words has one of the meanings.
func HasVerb(name string, meanings ...Meaning) bool {
	return slices.ContainsFunc(text.Words(name), func(word string) bool { return slices.Contains(meanings, verbs[word]) })
}

// Removes reports whether a name says that something is taken away.
func Removes(name string) bool { return HasVerb(name, Delete, Destroy) }

// OnlyRuns reports whether a name's only sign of an effect is a verb such as execute, which leaves open what is run.
func OnlyRuns(name string) bool {
	runs := func(word string) bool { return word == "execute" || word == "exec" || word == "run" }
	rest := slices.DeleteFunc(text.Words(name), runs)
	return EffectOf(name) == Writes && EffectOf(strings.Join(rest, " ")) != Writes
}

// An Effect is what a whole name says of a call.
type Effect int

// The effects.
const (
	Unknown Effect = iota
	Reads
	Writes
)

// EffectOf reads the verbs in a name. After a reading verb, a changing one is taken
// for a noun, as in get_post, except in get_or_create and list_update.
func EffectOf(name string) Effect {
	if Removes(name) {
		return Writes
	}
	found := Unknown
	words := text.Words(name)
	for i, word := range words {
		meaning := verbs[word]
		switch {
		case meaning == NoVerb || slices.Contains(noSignOfEffect, word):
		case meaning <= Search:
			found = Reads
		case found != Reads, words[i-1] == "or", words[i-1] == "and":
			return Writes
		case words[i-1] == "list" && i == len(words)-1:
			return Writes // the list is what it changes
		}
	}
	return found
}
