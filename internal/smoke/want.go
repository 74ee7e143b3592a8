package smoke

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
)

var (
	folderWords = strings.Fields("dir dirs directory directories folder folders")
	pathWords   = strings.Fields("path file filepath filename")
	// identifierWords end the names of the fields by which a record is known.
	identifierWords = strings.Fields("id uuid guid name key slug number login username")
)

// isPathName reports whether a parameter or a field of this name holds paths.
func isPathName(name string) bool {
	words := text.Words(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return slices.Contains(folderWords, last) || slices.Contains(pathWords, singular(last))
}

// A want says which leads suit a parameter.
type want struct {
	exact string   // the parameter's own name, folded, if that says what it is of: noteid, but not id
	field string   // the kind of field, such as id; "" if the parameter is only a noun, such as table
	nouns []string // what it should be of
	// folder and baseName are for paths: it takes a folder, or only a path's last part.
	folder, baseName bool
}

func wantOf(a call.Action, param string) want {
	words := singularWords(param)
	switch {
	case len(words) == 0:
		return want{}
	case text.HasWord(param, "pattern", "glob"): // a file's name matches itself, in any syntax
		return want{field: pathField, baseName: true}
	case isPathName(param):
		return want{field: pathField, folder: lists(a) || text.HasWord(a.Name+" "+param, folderWords...)}
	}
	last := words[len(words)-1]
	switch {
	case !slices.Contains(identifierWords, last):
		return want{exact: strings.Join(words, ""), nouns: words}
	case len(words) == 1:
		return want{field: last, nouns: singularWords(a.Name)}
	}
	return want{exact: strings.Join(words, ""), field: last, nouns: words[:len(words)-1]}
}

func singularWords(name string) []string {
	words := text.Words(name)
	for i, word := range words {
		if stem, ok := strings.CutSuffix(word, "ies"); ok {
			word = stem + "y"
		}
		words[i] = singular(word)
	}
	return words
}

// A suitability says how well a lead suits a parameter. The greater is the better.
type suitability int

const (
	unsuited suitability = iota
	// possible is the right kind of field, in what may be another kind of thing.
	possible
	likely
	likeliest
)

// rank returns the leads that suit, the best first and otherwise as they were found.
func (w want) rank(leads []lead) []lead {
	var by [likeliest + 1][]lead
	for _, l := range leads {
		suits := w.suitabilityOf(l)
		by[suits] = append(by[suits], l)
	}
	return slices.Concat(by[likeliest], by[likely], by[possible])
}

func (w want) suitabilityOf(l lead) suitability {
	switch {
	case w.field == pathField && l.field == pathField:
		return w.suitabilityOfPath(l)
	case w.exact != "" && l.field == w.exact:
		return likeliest
	}
	isOfKind := l.field == w.field || w.field == "" && slices.Contains(identifierWords, l.field)
	isOwnField := slices.ContainsFunc(w.nouns, func(noun string) bool { return l.field == noun+w.field })
	isName := slices.Contains([]string{"name", "slug", "login", "username"}, l.field)
	switch {
	case w.field == "" && isName && w.isAbout(l): // a parameter such as repo takes a name sooner than an id
		return likeliest
	case isOwnField || (isOfKind || l.field == "") && w.isAbout(l):
		return likely
	case isOfKind && w.field != "":
		return possible
	}
	return unsuited
}

func (w want) isAbout(l lead) bool {
	return slices.ContainsFunc(singularWords(l.about), func(word string) bool { return slices.Contains(w.nouns, word) })
}

// plainFile matches the names of files that are likely to be small, and text.
var plainFile = text.LazyRegexp(`(?i)\.(?:txt|md|rst|html?)$`)

func (w want) suitabilityOfPath(l lead) suitability {
	isFolder := text.HasWord(l.about, folderWords...)
	isPlain := plainFile().MatchString(asText(l.value))
	isFile := isPlain || text.HasWord(l.about, "file")
	switch {
	case w.folder && isFolder, !w.folder && isPlain:
		return likeliest
	case w.folder && isFile, !w.folder && isFolder:
		return possible
	}
	return likely
}
