// Package secret finds credentials and hides them: in any text (Find, Mask), in
// a setting (InSetting), and those that a server was given (Masker).
package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Match is a credential found in text.
type Match struct {
	Kind  string // the pattern's name, or the label of a credential that we were given
	Value string
}

// genericPrefix starts the name of a catch-all, which knows no vendor's format.
const genericPrefix = "generic-"

// vagueness is 1 for what a catch-all found, and 0 for a known format.
func (m Match) vagueness() int {
	if strings.HasPrefix(m.Kind, genericPrefix) {
		return 1
	}
	return 0
}

// maxMatches bounds the time spent on one text: past it, whatever could be a secret counts as one.
const maxMatches = 200

// Find returns the matches of betterleaks' patterns and of our own forms in text,
// and the values that their context gives away. It works offline.
func Find(text string) []Match {
	var found []Match
	seen := map[string]bool{}
	for _, passage := range suspectPassages(withoutImageData(text)) {
		if len(found) > maxMatches {
			found = append(found, tokenLikeWords(found[0].Kind, passage)...)
			continue
		}
		first := len(found)
		for _, m := range scan(passage) {
			holdsIt := func(earlier Match) bool { return strings.Contains(earlier.Value, m.Value) }
			if !seen[m.Value] && !slices.ContainsFunc(found[first:], holdsIt) {
				seen[m.Value] = true
				found = append(found, m)
			}
		}
	}
	return found
}

// tokenLikeWords takes every word that could be a secret for one of the given kind.
func tokenLikeWords(kind, passage string) []Match {
	var found []Match
	for word := range strings.FieldsSeq(passage) {
		if tokenLike(word) {
			found = append(found, Match{Kind: kind, Value: word})
		}
	}
	return found
}

// scan returns what a passage holds, with repeats, and the better names first.
func scan(passage string) []Match {
	typed := asTyped(passage)
	found := match(typed)
	if typed == passage {
		return found
	}
	// A password may itself be in another script.
	if containsAny(strings.ToLower(passage), []string{"@", "pass", "pwd"}) {
		for _, m := range match(passage) {
			isWithin := func(inner Match) bool { return strings.Contains(m.Value, inner.Value) }
			if !slices.ContainsFunc(found, isWithin) {
				found = append(found, m)
			}
		}
	}
	return slices.DeleteFunc(found, func(m Match) bool { return !strings.Contains(passage, m.Value) })
}

// match returns what the patterns, the forms and the context find in a passage.
func match(passage string) []Match {
	lower := strings.ToLower(passage)
	var found []Match
	for _, p := range patterns().triggeredBy(lower) {
		found = append(found, p.find(passage)...)
	}
	found = slices.Concat(found, inForms(passage, lower), inContext(passage))
	slices.SortStableFunc(found, func(a, b Match) int { return a.vagueness() - b.vagueness() })
	return found
}

// withoutImageData drops the data of an inline icon, which is long and random enough to match by chance.
func withoutImageData(text string) string {
	const base64Characters = alphabet + capitals + digits + "+/"
	if !strings.HasPrefix(text, "data:image/") {
		return text
	}
	head, data, encoded := strings.Cut(text, ";base64,")
	if !encoded {
		return text
	}
	return head + " " + strings.TrimLeft(data, base64Characters)
}

const (
	// margin is how many bytes a pattern sees on each side of a token-like word.
	margin = 200
	// longestPassage is the size past which neighbouring passages are no longer joined.
	longestPassage = 1 << 14
)

// suspectPassages returns the stretches of text around words that could be part
// of a credential. The patterns are slow, and most text is prose with no such word.
func suspectPassages(text string) []string {
	if strings.Contains(text, "PRIVATE KEY") {
		return []string{text}
	}
	var passages []string
	var from, to int // the passage being gathered
	wordEnd := 0
	for word := range strings.FieldsSeq(text) {
		wordStart := wordEnd + strings.Index(text[wordEnd:], word)
		wordEnd = wordStart + len(word)
		if !tokenLike(word) {
			continue
		}
		if wordStart-margin > to || to-from > longestPassage {
			if to > from {
				passages = append(passages, text[from:to])
			}
			from = max(wordStart-margin, 0)
		}
		to = nextBreak(text, wordEnd+margin)
	}
	if to > from {
		passages = append(passages, text[from:to])
	}
	return passages
}

// nextBreak returns the first offset from start on at which text can be cut without splitting a word.
func nextBreak(text string, start int) int {
	start = min(start, len(text))
	if i := strings.IndexAny(text[start:], " \n"); i >= 0 {
		return start + i
	}
	return len(text)
}

// tokenLike reports whether a word is unlike prose: it mixes digits with other
// characters, has a long unbroken run, or could hold user:password@, password= or a passphrase.
func tokenLike(word string) bool {
	if len(word) < 8 {
		return false
	}
	var numerals, upperCase, run, longestRun int
	for _, c := range []byte(word) {
		run++
		switch {
		case c >= '0' && c <= '9':
			numerals++
		case c >= 'A' && c <= 'Z':
			upperCase++
		case c < 'a' || c > 'z':
			run = 0
		}
		longestRun = max(longestRun, run)
	}
	mixed := numerals > 0 && numerals < len(word)
	long := longestRun >= 20 || longestRun >= 12 && upperCase >= 5
	return mixed || long || hasUserInfo(word) || setsPassword(word)
}

func setsPassword(word string) bool {
	if strings.Contains(word, "=") {
		return containsAny(strings.ToLower(word), []string{"password=", "pwd=", "phrase=", "mnemonic="})
	}
	return containsAny(word, []string{"assphrase", "nemonic", "phrase:"})
}

func hasUserInfo(word string) bool {
	return strings.Contains(word, ":") && strings.Contains(word, "@")
}

// emphasis matches a word between Markdown's underscores, with what stands on either side.
var emphasis = text.LazyRegexp(`(^|\s)_+(\S+?)_+([.,]?(?:\s|$))`)

// colour matches a terminal's code for one.
var colour = text.LazyRegexp(`\x1b\[[\d;]*m`)

// escapedParameter matches the name of a parameter in a URL that lies within another.
var escapedParameter = text.LazyRegexp(`%(?:3F|26)(\w+)%3D`)

// translations put the names of credentials into English.
var translations = strings.NewReplacer(
	"密钥", " api key ", "令牌", " token ", "密码", " password ", "パスワード", " password ", "비밀번호", " password ",
	"пароль", " password ", "Пароль", " password ", "ontraseña", " password", "ot de passe", " password",
)

// asTyped returns a passage as a programmer would have typed it: with straight quotes
// and plain colons, and with a space for each other mark, and each letter of another script.
func asTyped(passage string) string {
	passage = translations.Replace(passage)
	if strings.Contains(passage, "%3D") {
		passage = escapedParameter().ReplaceAllString(passage, "&$1=")
	}
	if strings.Contains(passage, "\x1b") {
		passage = colour().ReplaceAllString(passage, "")
	}
	if strings.HasPrefix(passage, "_") || strings.Contains(passage, " _") {
		passage = emphasis().ReplaceAllString(passage, "$1 $2 $3")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII || unicode.Is(unicode.Latin, r):
			return r
		case unicode.Is(unicode.Quotation_Mark, r):
			return '"'
		case r == '：':
			return ':'
		case r == '＝':
			return '='
		}
		return ' '
	}, passage)
}
