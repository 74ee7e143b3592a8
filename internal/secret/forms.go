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

// passwordValue matches one in quotes or braces, or else up to the next separator.
const passwordValue = `(?:\\?"([^"\\\n]+)|'([^'\n]+)'|\x60([^\x60\n]+)\x60|\{([^{}\n]+)\}|([^\s;,&"'\x60\\|<>()\[\]{}]+))`

// passwordName matches the name of a password, and what ties a value to it.
const passwordName = `(?i)(?:(?:passw(?:or)?[dt]|pwd|psw|passphrase|[_.-]pw|\w_pass)` +
	`(?:\\?["']?[ \t]*(?:=>|:=|[=:>])|["'],| is:? | )[ \t]*|\bpass[:=])`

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
		kind: "generic-url-key", keywords: []string{"://"},
		regexp: text.LazyRegexp(`://[\w.-]+/v\d+/([\w-]{24,})(?:[^\w/-]|$)`), // where a collection's name belongs
		isReal: func(value, _ string) bool { return looksRandom(value) },
	},
	{
		kind: "telegram-bot-token", keywords: []string{":aa"},
		regexp: text.LazyRegexp(`\d{8,10}:(AA[\w-]{33})`),
		isReal: func(value, _ string) bool { return LooksGenerated(value) },
	},
	{ // after a user's name
		kind: "generic-password", keywords: []string{"-u ", "-user", "login", "log in", "sign in", "auth", "credential"},
		regexp: text.LazyRegexp(
			`(?:\B-u|-user)[ =]["']?[\w.@-]+:([^\s"'\x60]+)`,
			`(?i:login|authenticate|auth|credentials?) ?=? ?\([^,()\n]+, *["']([^"'\n]+)["']\)`,
			`(?i:log ?in|sign in|credentials)[^.\n]{0,40}? [\w.@-]+ / (\S*[^\s.,])`,
		),
		isReal: func(value, _ string) bool { return isStrongPassword(value) },
	},
	{ // where a program or a statement takes one without naming it
		kind: "generic-password", keywords: []string{" -p", " -a ", " -w ", "identified ", "securestring"},
		regexp: text.LazyRegexp(
			`(?:\b|_)(?:mysql\w*|mariadb|mongo\w*|sshpass|sqlcmd|login)\b[^\n|]*? -[pP] ?`+passwordValue,
			`\b(?:redis-cli\b[^\n|]*? -a|ldap\w+[^\n|]*? -w) `+passwordValue,
			`(?i:identified (?:with \w+ )?by|-SecureString(?: -String)?) `+passwordValue,
		),
		isReal: func(value, _ string) bool { return isStrongPassword(value) },
	},
	{
		kind: "generic-password", keywords: []string{"pass", "pw", "psw"},
		regexp: text.LazyRegexp(passwordName + passwordValue),
		isReal: isPassword,
	},
	{
		kind: "generic-passphrase", keywords: []string{"phrase", "mnemonic"},
		regexp: text.LazyRegexp(
			`(?i:phrase|mnemonic)["']?(?: is|:| ?=)+ ?["']?((?:[a-z]{3,8} ){11}[a-z]{3,8}(?:(?: [a-z]{3,8}){3}){0,4})`, // 12 to 24 words
			`(?i:passphrase)(?: is|:| ?=)* ?["']((?:[a-z]{3,}[ -]){3,}[a-z]{3,})["']`,
		),
		isReal: func(value, _ string) bool { return isChosenPassword(value) && !isExamplePhrase(value) },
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
	describesPassword := containsAny(lower, []string{"pass", "p@ss", "secret", "token", "apikey", "masked"}) ||
		slices.Contains(text.Words(value), "key")
	isVariable := strings.IndexAny(value, "$%#{[*") == 0
	isExample := isPlaceholder(lower) || slices.Contains(examplePasswords, lower)
	return len(value) >= 4 && !describesPassword && !isVariable && !isExample
}

// strongPassword matches what people choose where a password must mix letters with digits or symbols.
var strongPassword = text.LazyRegexp(`^[^\s(/\\]*(?:\pL[\d!@#$%&*]|[\d!@#$%&*]\pL)[^\s(/\\]*$`)

// isStrongPassword reports whether a value cannot be a word of the sentence around it.
func isStrongPassword(value string) bool {
	word := strings.TrimRight(value, ".:!?*")
	if technicalTerm().MatchString(word) && !looksRandom(word) || strings.HasPrefix(strings.ToLower(word), "p@ss") {
		return false
	}
	isMixed := len(word) >= 8 && strongPassword().MatchString(word)
	return isMixed && isChosenPassword(value) || LooksGenerated(value) && (word == value || classChanges(word) > 0)
}

// technicalTerm matches the words with digits or symbols that manuals use of passwords, and an e-mail address.
var technicalTerm = text.LazyRegexp(`(?i)base64|sha-?\d|md5|argon2|pbkdf2|utf-?8|aes-?\d|oauth|x509|pkcs|char|@[\w-]+\.\w`)

// isExamplePhrase reports whether a phrase is one from manuals: those repeat a word, or are xkcd's.
func isExamplePhrase(phrase string) bool {
	words := text.Words(phrase)
	return words[0] == words[1] || slices.Contains(words, "staple") || slices.Contains(words, "the")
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
// must be a strong one. In a connection string, any that a person chose will do.
func isPassword(value, passage string) bool {
	isSetting := strings.Contains(passage, "="+value) || !strings.Contains(passage, " "+value)
	return isStrongPassword(value) || isSetting && isChosenPassword(value) && connectionKey().MatchString(passage)
}
