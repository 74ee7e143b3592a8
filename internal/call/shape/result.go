package shape

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// A Result is what a call that succeeded gave back.
type Result struct {
	// JSON is its structuredContent if Structured is set, and else its text read as JSON, or nil.
	JSON       any
	Structured bool
	Text       string
	// MayLackStructure marks a record whose writer may have kept the text alone.
	MayLackStructure bool
}

// TextResult returns the result that has only a text.
func TextResult(text string) Result {
	value, _ := jsonv.Decode([]byte(text)) // what cannot be decoded is prose
	return Result{JSON: value, Text: text}
}

// sample returns the value whose shape counts, which for prose is a string. There is
// none if the result is an error in disguise, or says only that it has nothing to give.
// isOwnText is as passesDataOn reports.
func (r Result) sample(isOwnText bool) (value any, ok bool) {
	if wrapped, isWrapper := r.wrappedText(); isWrapper {
		r = TextResult(wrapped)
	}
	if !r.Structured && !typeOf(r.JSON).has(objectType|arrayType) {
		r.JSON = nil // a lone number or word is prose
	}
	switch {
	case fault.ReadsAsError(r.Text, nil): // an error in structuredContent has failed its call already
		return nil, false
	case !r.Structured && isOwnText:
		return r.Text, r.Text != ""
	case r.JSON == nil:
		return r.Text, !saysNothingFound(r.Text)
	}
	found, _ := jsonv.Get(r.JSON, "found")
	return r.JSON, found != false
}

// asText returns the result as a reader of its text sees it. A server that gains structuredContent
// often wraps a list there, since that must be an object, and leaves the text as it was.
func (r Result) asText() Result {
	if !r.Structured {
		return r
	}
	if plain := TextResult(r.Text); typeOf(plain.JSON).has(objectType | arrayType) {
		return plain
	}
	return r
}

// isStructured reports whether the result has structuredContent that is more than its text.
func (r Result) isStructured() bool {
	_, isWrapper := r.wrappedText()
	return r.Structured && !isWrapper
}

// wrappedText returns the text that some SDKs give once more, as {"result": TEXT} or {"content": TEXT}.
func (r Result) wrappedText() (string, bool) {
	key, isWrapper := TextWrapper(r.JSON)
	if !r.Structured || !isWrapper {
		return "", false
	}
	wrapped := jsonv.At[string](r.JSON, key)
	return wrapped, r.Text == wrapped || r.Text == ""
}

// TextWrapper reports whether structuredContent has the form in which SDKs repeat a result's text, and under which key.
func TextWrapper(structured any) (key string, ok bool) {
	wrapper, _ := structured.(map[string]any)
	for _, key := range []string{"result", "content"} {
		if _, isText := wrapper[key].(string); isText && len(wrapper) == 1 {
			return key, true
		}
	}
	return "", false
}

var nothingFound = text.LazyRegexp(
	`(?i)^\W*(?:null|none)?\W*$`,
	`(?i)^\W*(?:no|nothing|there (?:are|is|were) no|found (?:no|0)|0|(?:could|did) ?n[o']t find)\b`,
	`(?i)\b(?:not found|does not exist|is empty|no (?:results?|match\w*))\b`,
)

// withdrawn matches a notice that may open as nothingFound does, and is about the tool itself.
var withdrawn = text.LazyRegexp(`(?i)\b(?:no longer|deprecated|discontinued)\b`)

// saysNothingFound reports whether prose is the one line that many tools give in place of an empty list.
func saysNothingFound(prose string) bool {
	const longest = 200
	prose = strings.TrimSpace(prose)
	isOneLine := len(prose) <= longest && !strings.Contains(prose, "\n")
	return isOneLine && nothingFound().MatchString(prose) && !withdrawn().MatchString(prose)
}
