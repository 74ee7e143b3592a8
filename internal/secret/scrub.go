package secret

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Scrub is Mask for text that is kept, where hiding too much costs little. It also
// hides the credentials in URLs, and any value that the text gives a credential's
// name, as in DB_PASSWORD=x and {"password": "x"}.
func (m *Masker) Scrub(s string) string {
	return Mask(maskLabelled(maskURLs(m.hideKnown(s))))
}

// valueAfterName matches, where a name ends, the sign that gives it a value, and the
// value as the one group that takes part.
var valueAfterName = text.LazyRegexp(`^(?:` + quotedValue + `|` + numberValue + `|` + bareValue + `)`)

const (
	quotedValue = `\\?["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)+)"|\\"([^"\\\n]+)\\"|'([^'\n]+)'|“([^“”\n]+)”)`
	numberValue = `\\?["'][ \t]*:[ \t]*(\d+)`                  // as in JSON
	bareValue   = `=(?:\{([^{}\n]+)\}|([^\s;&"'=][^\s;&"']*))` // as in NAME=value
)

// valueOfLine matches, where a name ends, the rest of a line of YAML or of a header.
var valueOfLine = text.LazyRegexp(`^:[ \t]+(?:(?i:bearer|basic|token) +)?([^\s"'{\[|>]\S*)[ \t]*(?:[\r\n]|$)`)

// verdicts follow a field's name in an error, and stay so that the error can be classified.
var verdicts = []string{"required", "missing", "invalid", "expired", "revoked", "incorrect", "null", "string"}

// maskLabelled hides the values that follow credentials' names.
func maskLabelled(s string) string {
	var masked strings.Builder
	kept := 0 // s[:kept] is in masked
	for at := 0; strings.ContainsAny(s[at:], "=:"); {
		name, start, end := labelledValue(s, at+strings.IndexAny(s[at:], "=:"))
		if start < end && isHeldUnder(name, s[start:end]) {
			masked.WriteString(s[kept:start] + Hidden)
			kept = end
		}
		at = end
	}
	return masked.String() + s[kept:]
}

// labelledValue returns the name before the = or : at s[sign], and where its value lies.
// If the name is no credential's, or has no value, that is an empty range after the sign.
func labelledValue(s string, sign int) (name string, start, end int) {
	upToName := strings.TrimRight(s[:sign], " \t\"'\\")
	beforeName := strings.TrimRight(upToName, nameCharacters)
	name = upToName[len(beforeName):]
	if !IsCredentialName(name) {
		return name, sign + 1, sign + 1
	}
	rest := s[len(upToName):]
	groups := valueAfterName().FindStringSubmatchIndex(rest)
	if groups == nil && startsLine(beforeName) {
		groups = valueOfLine().FindStringSubmatchIndex(rest)
	}
	for pair := range slices.Chunk(groups[min(len(groups), 2):], 2) {
		if pair[0] >= 0 {
			return name, len(upToName) + pair[0], len(upToName) + pair[1]
		}
	}
	return name, sign + 1, sign + 1
}

func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// isHeldUnder reports whether a value under a credential's name may be the credential itself.
func isHeldUnder(name, value string) bool {
	isVerdict := slices.Contains(verdicts, strings.ToLower(strings.TrimRight(value, ".,")))
	return !isVerdict && !strings.HasPrefix(value, "${") && !isLoginMethod(name, value) && isCredential(name, value)
}

const (
	// maxEncodings is how many times over JSON may be held in a string of other JSON.
	maxEncodings = 3
	// maxEchoes bounds the members that are looked for elsewhere, since each takes a pass over all the text.
	maxEchoes = 100
)

// JSON hides the secrets in texts that belong together, such as the arguments and
// the result of one call, in place. It hides what Scrub does, and the values of
// credential-named members, wherever else in the texts they come back.
// JSON stays JSON, and any other text is masked as text.
func (m *Masker) JSON(texts ...*string) {
	var members []string
	for _, text := range texts {
		members = append(members, InJSON(*text)...)
	}
	var echoes Masker
	for _, member := range members[:min(len(members), maxEchoes)] {
		echoes.Add("argument", member)
	}
	hider := jsonRewriter{
		credential: func(string) string { return Hidden },
		other:      func(s string) string { return echoes.Scrub(m.hideKnown(s)) },
	}
	for _, text := range texts {
		*text = hider.text(*text, 0)
	}
}

// InJSON returns the strings under the credential-named members of a JSON value, in no set order.
func InJSON(value any) []string {
	var found []string
	finder := jsonRewriter{
		credential: func(s string) string {
			found = append(found, s)
			return s
		},
		other: func(s string) string { return s },
	}
	if text, ok := value.(string); ok {
		finder.text(text, 0)
	} else {
		finder.value(value, false, 0)
	}
	return found
}

// A jsonRewriter copies JSON with its strings replaced, and with the numbers under credential-named members hidden.
type jsonRewriter struct {
	credential func(string) string // for the strings under a credential-named member
	other      func(string) string // for all other strings, and members' names
}

// text rewrites s, as JSON if it is some. It lies within the given number of other JSON texts.
func (r jsonRewriter) text(s string, encodings int) string {
	trimmed := strings.TrimSpace(s)
	if encodings >= maxEncodings || trimmed == "" || !strings.ContainsAny(trimmed[:1], `{["`) {
		return r.other(s)
	}
	value, shadowed, err := jsonv.DecodeAll([]byte(s), jsonv.MaxDepth)
	if err != nil {
		return r.other(s)
	}
	rewritten := r.value(value, false, encodings)
	// The earlier values of a repeated key were not looked at, so they cannot stay.
	if shadowed == nil && jsonv.Equal(value, rewritten) {
		return s
	}
	return jsonv.Compact(rewritten)
}

func (r jsonRewriter) value(v any, isCredential bool, encodings int) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.value(item, isCredential, encodings)
		}
		return items
	case map[string]any:
		return r.object(v, isCredential, encodings)
	case json.Number:
		if isCredential {
			return Hidden
		}
	case string:
		if isCredential && v != "" {
			return r.credential(v)
		}
		return r.text(v, encodings+1)
	}
	return v
}

func (r jsonRewriter) object(members map[string]any, isCredential bool, encodings int) map[string]any {
	// Lists of headers and variables hold pairs, such as {"name": "Authorization", "value": "..."}.
	isCredentialPair := IsCredentialName(jsonv.At[string](members, "name")) ||
		IsCredentialName(jsonv.At[string](members, "key"))
	rewritten := make(map[string]any, len(members))
	for name, member := range members {
		holdsCredential := isCredential || IsCredentialName(name) || isCredentialPair && name == "value"
		rewritten[r.other(name)] = r.value(member, holdsCredential, encodings)
	}
	return rewritten
}
