package secret

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A form is a way to write a credential that betterleaks' patterns miss.
type form struct {
	kind     string
	keywords []string              // in lower case; a passage with none of them is not searched
	regexp   func() *regexp.Regexp // the credential is the one group that takes part in a match
	// isReal tells a credential from an example of one.
	isReal func(value, passage string) bool
}

// passwordAfterName matches a password in quotes or braces, or else up to the next separator.
const passwordAfterName = `(?i)(?:(?:passw(?:or)?d|pwd|psw|passphrase|[_.-]pw)(?:\\?["']?[ \t]*(?:=>|:=|[=:])| is:? )|--password )[ \t]*` +
	`(?:\\?"([^"\\\n]+)|'([^'\n]+)'|\x60([^\x60\n]+)\x60|\{([^{}\n]+)\}|([^\s;,&"'\x60\\|<>()\[\]{}]+))`

// LoginPrefix starts the secret in which mcpdrift itself hands a login to CI.
const LoginPrefix = "mcpdrift-login."

var forms = []form{
	prefixed("webhook-signing-secret", "whsec_", `[A-Za-z0-9+/]{24,}={0,2}`),
	prefixed("google-oauth-client-secret", "GOCSPX-", `[\w-]{24,}`),
	prefixed("google-oauth-access-token", "ya29.", `(?:\w\.)?[\w-]{30,}(?:\.[\w-]{20,})*`),
	prefixed("anthropic-oauth-token", "sk-ant-o", `[ar]t\d\d-[\w-]{30,}`),
	prefixed("mcpdrift-login", LoginPrefix, `[\w-]{24,}`),
	{
		kind: "bearer-token", keywords: []string{"bearer"},
		regexp: text.LazyRegexp(`(?i:bearer)[ \t]+["'\x60]?([\w~+/-]+(?:[.|:%][\w~+/-]+)*=*)`),
		isReal: func(value, _ string) bool { return isLongToken(value) },
	},
	{
		kind: "basic-credentials", keywords: []string{"basic "},
		regexp: text.LazyRegexp(`(?i:basic) +["'\x60]?([A-Za-z0-9+/]{8,}={0,2})`),
		isReal: isBasicLogin,
	},
	{
		kind: "generic-webhook-url", keywords: []string{"hook"},
		regexp: text.LazyRegexp(`://[\w./-]*hook[\w./@-]*/([\w-]{20,})`),
		isReal: func(value, _ string) bool { return looksRandom(value) },
	},
	{
		kind: "generic-credential-uri", keywords: []string{"@"},
		regexp: text.LazyRegexp(`://[^\s:/@"']*:([^\s/@"']+)@[\w\[]`),
		isReal: isURLPassword,
	},
	{
		kind: "generic-connection-password", keywords: []string{"@tcp", "@unix(", "@/"},
		regexp: text.LazyRegexp(`\w:([^\s:"']+)@(?:tcp[46]?\(|unix\(|/\w)`), // as Go's MySQL driver writes it
		isReal: func(value, _ string) bool { return LooksLikePassword(value) },
	},
	{
		kind: "generic-password", keywords: []string{"-u ", "-user", "login(", "authenticate("},
		regexp: text.LazyRegexp(
			`(?:\B-u|-user)[ =]["']?[\w.@-]+:([^\s"'\x60]+)`,
			`(?:login|authenticate)\([^,()\n]+, *["']([^"'\n]+)["']\)`,
		),
		isReal: func(value, _ string) bool { return LooksGenerated(value) },
	},
	{
		kind: "generic-password", keywords: []string{"passw", "pw", "psw", "passphrase"},
		regexp: text.LazyRegexp(passwordAfterName),
		isReal: isPassword,
	},
}

// prefixed returns the form of a token that starts with its vendor's mark.
func prefixed(kind, prefix, rest string) form {
	return form{
		kind:     kind,
		keywords: []string{strings.ToLower(prefix)},
		regexp:   text.LazyRegexp(`(?:\b|_)(` + regexp.QuoteMeta(prefix) + rest + `)`),
		isReal:   func(value, _ string) bool { return LooksGenerated(value[len(prefix):]) },
	}
}

// inForms returns what the forms find in a passage. lower is the passage in lower case.
func inForms(passage, lower string) []Match {
	var found []Match
	for _, f := range forms {
		if !containsAny(lower, f.keywords) {
			continue
		}
		for _, groups := range f.regexp().FindAllStringSubmatch(passage, -1) {
			value := strings.Join(groups[1:], "")
			if f.isReal(value, passage) {
				found = append(found, Match{Kind: f.kind, Value: value})
			}
		}
	}
	return found
}

// examplePasswords are those that manuals use. The first is RFC 7617's.
var examplePasswords = []string{"open sesame", "opensesame", "pwd", "pw", "test", "bar", "demo", "x", "string"}

// isChosenPassword reports whether what stands where only a password can is one, however weak,
// and no example, description or variable.
func isChosenPassword(value string) bool {
	lower := strings.ToLower(value)
	describesPassword := containsAny(lower, []string{"pass", "secret", "token", "key", "masked"})
	isVariable := strings.IndexAny(value, "$%#{[*") == 0
	isExample := isPlaceholder(lower) || slices.Contains(examplePasswords, lower)
	return len(value) >= 4 && !describesPassword && !isVariable && !isExample
}

// exampleHost matches the start of a host that is nobody's, or everybody's own.
var exampleHost = text.LazyRegexp(`^(?:[\w-]+\.)*(?:example(?:\.\w+)?|invalid|test|localhost|host|hostname)(?:[^\w.-]|\.?$|\.\s)`)

func isURLPassword(value, passage string) bool {
	_, host, _ := strings.Cut(passage, ":"+value+"@")
	return LooksGenerated(value) || isChosenPassword(value) && !exampleHost().MatchString(host)
}

// decodeLogin reads a user and a password in base64, as the Basic scheme writes them.
func decodeLogin(value string) (user, password string, ok bool) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	login := string(decoded)
	user, password, ok = strings.Cut(login, ":")
	return user, password, ok && err == nil && utf8.ValidString(login) && !strings.ContainsFunc(login, unicode.IsControl)
}

// isBasicLogin reports whether value is such a login, and no example.
func isBasicLogin(value, _ string) bool {
	user, password, ok := decodeLogin(value)
	if !ok {
		return false
	}
	if LooksGenerated(password) || isLongToken(user) { // some services take a key in place of the user
		return true
	}
	return len(password) >= 6 && isChosenPassword(password)
}

func isExampleLogin(value string) bool {
	_, _, isLogin := decodeLogin(value)
	return isLogin && !isBasicLogin(value, "")
}

// connectionKey matches a key that only the settings of a connection have.
var connectionKey = text.LazyRegexp(
	`(?i)\b(?:server|host|data source|dbname|database|dsn|uid|user id|user)=\S`,
	`(?i)"(?:server|host|database)": *"`,
)

// isPassword reports whether a value that is called a password is one. In prose it
// must look generated. In a connection string, one that a person chose will do.
func isPassword(value, passage string) bool {
	sentence := strings.TrimRight(value, ".:!?")
	if LooksGenerated(value) && (sentence == value || classChanges(sentence) > 0) {
		return true
	}
	return isChosenPassword(value) && connectionKey().MatchString(passage)
}
