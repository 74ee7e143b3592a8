package refs

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// A claim is how strongly a repository gives a tool's name to something else.
// Only a name that a client has qualified is beyond every claim.
type claim int

const (
	// borrowed: a string, a link, a file or the like has the name. A bare name in prose is then not edited.
	borrowed claim = iota + 1
	// defined: a function, a skill or another server has it. Nor is a parameter in prose then edited.
	defined
	// registered: code offers a tool of its own under it. Nor is a call or a list then edited.
	registered
)

// claims holds the strongest claim on each name.
type claims map[string]claim

func (c claims) add(name string, strength claim) {
	if c[name] < strength {
		c[strings.Clone(name)] = strength
	}
}

// yieldsTo returns the weakest claim that stops an edit of a mention, or of an argument at an offset. It is 0 if none does.
func (e *evidence) yieldsTo(m mention, offset int) claim {
	switch isListed := e.isListedAsTool(m); {
	case m.form == qualified || isListed && blockAt(e.blocks, m.start).name != "":
		return 0
	case isListed || e.isSentByName(m):
		return registered
	case offset != m.start:
		return defined
	}
	return borrowed
}

// claim notes what the document claims, given its references.
func (e *evidence) claim(found []reference) {
	for name := range e.foreign {
		if e.vocabulary.spellings[name] != nil {
			e.claims.add(name, defined)
		}
	}
	for _, r := range found {
		if r.doubtful && r.yieldsTo != 0 && !r.shownAsTool && !e.isRecord {
			e.claims.add(r.tool, borrowed)
		}
	}
}

// hasStrangers reports whether prose sets off names that start as a mention's does, and that its server never had.
// Beside browser_scroll, browser_click may well belong to some other set of tools.
func (e *evidence) hasStrangers(m mention) bool {
	end := strings.IndexAny(m.tool, "_-")
	if end < 0 || !e.isProse() || vocab.IsEverydayVerb(m.tool[:end]) {
		return false
	}
	family := m.tool[:end+1]
	if _, isKnown := e.strangers[family]; !isKnown {
		e.strangers[family] = false
		for word := range e.words(e.whole()) {
			name := e.slice(word)
			isSetOff := e.quoteAround(word) == '`' || e.at(word.end) == '('
			if len(name) > len(family) && strings.HasPrefix(name, family) && isSetOff && e.vocabulary.spellings[name] == nil &&
				e.vocabulary.serverCalled(name) == nil {
				e.strangers[family] = true
			}
		}
	}
	return e.strangers[family]
}

// heedClaims takes the edits from the references whose names the repository gives to something else.
// A file or a folder is named for what it holds, so a name that one has is also doubtful, unless it is shown as a tool's.
func (v *vocabulary) heedClaims(references []reference, readings []reading, files []string) {
	all := claims{}
	isFile := map[string]bool{}
	for _, file := range files {
		for part := range strings.SplitSeq(file, "/") {
			if stem, _, _ := strings.Cut(part, "."); v.spellings[stem] != nil {
				isFile[stem] = true
				all.add(stem, borrowed)
			}
		}
	}
	for _, r := range readings {
		for name, strength := range r.claims {
			all.add(name, strength)
		}
	}
	for i, r := range references {
		if r.yieldsTo != 0 && all[r.tool] >= r.yieldsTo {
			references[i].edit = nil
			references[i].doubtful = r.doubtful || isFile[r.tool] && !r.shownAsTool
		}
	}
}
