// Package fault tells what kind of failure an error's code and words describe.
// It is the one classifier: live calls and recorded ones both go through it.
package fault

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Kind is a class of failed calls. It is empty for a call that succeeded.
// Its text goes into the ids of findings, so it must not be reworded.
type Kind string

// The kinds.
const (
	Limited         Kind = "rate limit"
	SessionExpired  Kind = "expired session" // the MCP session, and not a login
	Unauthenticated Kind = "credentials"     // missing, wrong or expired
	Denied          Kind = "permission"      // or a plan's limit
	NotFound        Kind = "not found"
	Invalid         Kind = "invalid arguments"
	Upstream        Kind = "upstream failure" // the service is down, overloaded or out of reach
	Crashed         Kind = "crash"
	Malformed       Kind = "invalid result" // the tool ran, and the server's SDK refused its result
	Interactive     Kind = "needs a person"
	TimedOut        Kind = "timeout"
	Closed          Kind = "lost connection"
	Other           Kind = "error"
)

// A Diagnosis is what an error says of itself.
type Diagnosis struct {
	Kind Kind
	// Rejected is set if the error says outright that the tool's name or its
	// arguments were refused. Kind is then Invalid or NotFound. Those two alone are
	// weaker evidence: a word such as "missing" is enough for them.
	Rejected bool
}

// readLimit is how many bytes of an error are read. What follows is a body or a stack trace.
const readLimit = 4000

// Diagnose classifies the failure of a call to a tool. code is a JSON-RPC code, an
// HTTP status or the name of an error's type. Any of the three may be empty.
func Diagnose(tool, code, message string) Diagnosis {
	said := readWording(tool, code, head(message))
	for _, c := range classes() {
		if !c.fits(said) {
			continue
		}
		refusal := c.kind == Invalid || c.kind == NotFound
		return Diagnosis{Kind: c.kind, Rejected: refusal && said.has(rejections())}
	}
	return Diagnosis{Kind: Other}
}

// IsOutOfReach reports whether an error says that the service behind a tool could not be reached at all.
func IsOutOfReach(message string) bool { return readWording("", "", head(message)).has(outOfReach()) }

func head(message string) string { return message[:min(len(message), readLimit)] }

var retryAfter = text.LazyRegexp(`(?i)(?:retry|try again)[ _-]?(?:after|in)\W{1,3}(\d+(?:\.\d+)?) ?(ms|milli|min)?`)

// RetryAfter returns the wait that an error's words ask for, or 0.
func RetryAfter(message string) time.Duration {
	match := retryAfter().FindStringSubmatch(head(message))
	if match == nil {
		return 0
	}
	unit := time.Second
	switch strings.ToLower(match[2]) {
	case "ms", "milli":
		unit = time.Millisecond
	case "min":
		unit = time.Minute
	}
	const most = 1e6 // units, so that the product cannot overflow
	n, _ := strconv.ParseFloat(match[1], 64)
	return time.Duration(min(n, most) * float64(unit))
}

const scopeName = `([a-z][\w-]*[:.][\w:./-]*\w)`

var namedScope = text.LazyRegexp(
	`(?i)scopes?(?: required| needed)?\W{1,4}`+scopeName,
	`(?i)`+scopeName+`\W{1,2}scope`,
)

// Scopes returns the OAuth scopes that an error's words ask for.
func Scopes(message string) []string {
	var scopes []string
	for _, match := range namedScope().FindAllStringSubmatch(head(message), 10) {
		scopes = append(scopes, match[1]+match[2])
	}
	return scopes
}

// Is reports whether k is one of the kinds.
func (k Kind) Is(kinds ...Kind) bool { return slices.Contains(kinds, k) }

// A wording is an error in the form that phrases are matched against.
type wording struct {
	// words are in lower case, each with a space on both sides, so that
	// RateLimitError, rate_limit_error and "Rate limit error" read the same.
	words string
	// statuses are the HTTP statuses that the error gives.
	statuses []string
}

// otherTokens rewords the uses of "token" that are not about a credential.
var otherTokens = strings.NewReplacer(
	" page token ", " cursor ",
	" next token ", " cursor ",
	" pagination token ", " cursor ",
	" continuation token ", " cursor ",
	" unexpected token ", " unexpected symbol ",
	" token at position ", " symbol ",
	" token at line ", " symbol ",
	" token address ", " address ",
)

func readWording(tool, code, message string) wording {
	words := spaced(message)
	w := wording{statuses: append(statusesIn(words), code)}
	// A tool's name says nothing of its failure, though it be get_permissions.
	name := spaced(tool)
	words = strings.Replace(words, " error executing tool"+name, " ", 1)
	words = strings.Replace(words, " tool"+name, " tool ", 1)
	words = strings.Replace(words, " method"+name+"not found ", " tool not found ", 1)
	w.words = strings.TrimSuffix(spaced(code), " ") + otherTokens.Replace(words)
	return w
}

// spaced returns the words of s in lower case, each with a space on both sides.
// Other scripts part words, since they may quote an English error without spaces.
func spaced(s string) string {
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return ' '
		}
		return r
	}, s)
	words := text.Words(ascii)
	if len(words) == 0 {
		return " "
	}
	return " " + strings.Join(words, " ") + " "
}

// statusLeads are the words after which a number is an HTTP status, and not an id or a count.
var statusLeads = []string{
	" http", " http 1 1", " status", " code", " statuscode", " error", " returned", " responded", " failed",
	" failed with", " responded with", " returned with", " rejected with",
}

// statusesIn returns the words of three characters that open an error, or follow a status lead.
func statusesIn(words string) []string {
	var statuses []string
	end := 0
	for word := range strings.FieldsSeq(words) {
		before := words[:end]
		end += len(" ") + len(word)
		if len(word) != 3 || word[0] != '4' && word[0] != '5' {
			continue
		}
		follows := func(lead string) bool { return strings.HasSuffix(before, lead) }
		if before == "" || slices.ContainsFunc(statusLeads, follows) {
			statuses = append(statuses, word)
		}
	}
	return statuses
}

// phrases compiles regular expressions that each match whole words of a wording.
// One that starts with plain text is much the quicker: see has.
func phrases(exprs ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(exprs))
	for i, expr := range exprs {
		compiled[i] = regexp.MustCompile(" " + expr + " ")
	}
	return compiled
}

// has reports whether the wording has one of the phrases. A trace may hold a
// million errors, so a phrase is run only if the text that it starts with is there.
func (w wording) has(phrases []*regexp.Regexp) bool {
	return slices.ContainsFunc(phrases, func(phrase *regexp.Regexp) bool {
		start, _ := phrase.LiteralPrefix()
		return strings.Contains(w.words, start) && phrase.MatchString(w.words)
	})
}
