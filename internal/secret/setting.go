package secret

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// InSetting returns the credentials in a variable, header or argument, as they
// are spelled there. The value may be one itself, or hold some: a URL, a JSON
// object, a connection string or a line for a shell. A log level or a path has none.
//
// It decides both what is kept out of a config, and what is masked once a server is given it.
func InSetting(name, value string) []string {
	value = strings.TrimSpace(value)
	found := recognisedIn(name, value)
	if len(found) == 0 && isOpaque(name, value) {
		return []string{value}
	}
	return found
}

// recognisedIn returns the credentials that a name or a known form gives away.
func recognisedIn(name, value string) []string {
	var found []string
	switch {
	case strings.HasPrefix(value, "{"):
		found = inObjectSetting(value)
		if IsCredentialName(name) {
			return append([]string{value}, found...)
		}
	case strings.Contains(value, "://") && !strings.Contains(value, " "):
		found = InURL(value)
	case strings.HasPrefix(value, "$("): // a shell runs it to get the value
		found = inWords(value)
	case isLoginMethod(name, value):
	case isCredential(name, value):
		return []string{CutScheme(value)}
	case strings.ContainsAny(value, "; "):
		found = inWords(value)
	}
	for _, match := range Find(value) {
		found = append(found, match.Value)
	}
	return found
}

// MayHoldCredential is the cautious form of InSetting, for deciding where a setting may be sent.
func MayHoldCredential(name, value string) bool {
	if len(InSetting(name, value)) > 0 {
		return true
	}
	return MayBeCredentialName(name) && !isSwitch(value) && !madeOf(value, digits)
}

// isCredential reports whether the whole value, less any scheme, is a credential.
func isCredential(name, value string) bool {
	token := CutScheme(value)
	if isSwitch(token) || isPath(token) {
		return false
	}
	if IsCredentialName(name) {
		return true
	}
	word := credentialWordIn(name)
	if word == "password" && !madeOf(token, digits) { // people choose these
		return true
	}
	hasScheme := token != value
	isKey := strings.EqualFold(strings.Trim(name, "-"), "key")
	return (hasScheme || isKey || word != "") && LooksGenerated(token)
}

// isLoginMethod reports whether a setting picks a way to log in, as DB_AUTH=kerberos does.
func isLoginMethod(name, value string) bool {
	isOther := func(word string) bool { return !slices.Contains(loginMethodWords, word) }
	return lastWord(name) == "auth" && madeOf(value, alphabet+"-_.") && !slices.ContainsFunc(text.Words(value), isOther)
}

var loginMethodWords = strings.Fields(`account ad adc anonymous api apikey auto aws az azcli azure basic bearer browser
	cert certificate cli client code cookie credentials device digest disabled enabled entra env external externalbrowser
	gcloud gh github google gssapi header iam id identity integrated interactive jwt kerberos key keypair ldap local
	managed mtls ntlm oauth oidc optional pair pat plain required saml scram service sql ssh sso tls token windows`)

func isSwitch(value string) bool {
	switches := []string{"", "true", "false", "0", "1", "yes", "no", "on", "off", "none", "oauth", "oauth2", "default"}
	return slices.Contains(switches, strings.ToLower(value))
}

// isPath reports whether value, which is not empty, names a file.
func isPath(value string) bool {
	if strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") {
		return true
	}
	absolute := value[0] == '/' || strings.HasPrefix(value[1:], `:\`)
	// Base64 may start with a slash too, but has no dot.
	return absolute && (strings.Contains(value, ".") || !LooksGenerated(value[1:]))
}

// inObjectSetting reads each member of a JSON object, such as a set of headers, as a setting.
func inObjectSetting(value string) []string {
	object, err := jsonv.Decode([]byte(value))
	if err != nil {
		return nil
	}
	var found []string
	jsonv.Strings(object, func(path []string, s string, isKey bool) {
		if !isKey {
			found = append(found, recognisedIn(path[len(path)-1], strings.TrimSpace(s))...)
		}
	})
	slices.Sort(found)
	return found
}

// inWords reads each word of a connection string, or of a line for a shell, as a setting.
func inWords(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(`; "'`, r) })
	var found []string
	for i := range words {
		name, value := Argument(words, i)
		if strings.HasPrefix(value, "$") {
			continue // a variable, which the shell fills in
		}
		if i > 0 && isScheme(words[i-1]) && LooksGenerated(value) {
			name = "token"
		}
		found = append(found, recognisedIn(name, value)...)
	}
	return found
}

// Argument reads args[i] as a setting: "--name value", "--name=value", docker's
// "NAME=value" or a header's "Name: value". The value is always the end of args[i].
func Argument(args []string, i int) (name, value string) {
	name = "argument"
	value = args[i]
	if i > 0 && takesValue(args[i-1]) && !strings.HasPrefix(value, "-") {
		name = args[i-1]
	}
	// Names nest, as in --env=TOKEN=value.
	for !IsCredentialName(name) {
		inner, rest, ok := cutName(value)
		if !ok {
			break
		}
		name = inner
		value = rest
	}
	return name, value
}

// takesValue reports whether arg is a flag to which the next argument may belong.
func takesValue(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--no-") && !strings.Contains(arg, "=")
}

// cutName splits "name=value" or "Name: value".
func cutName(arg string) (name, value string, ok bool) {
	end := strings.IndexFunc(arg, func(r rune) bool {
		return isPunctuation(r) && !strings.ContainsRune("-_.", r)
	})
	if end < 1 {
		return "", "", false
	}
	name = arg[:end]
	rest := arg[end:]
	switch rest[0] {
	case '=':
		ok = !madeOf(rest, "=") && versionRange().FindString(rest) != rest // as in base64's padding, and notes==1.2
	case ':':
		// A colon also comes before a port, an image's tag or the rest of a URL.
		ok = strings.HasPrefix(rest, ": ") || IsCredentialName(name) && !strings.HasPrefix(rest, "://")
	}
	return name, strings.TrimLeft(rest[1:], " "), ok
}

// isOpaque reports whether a value looks random, under a name that does not explain why.
func isOpaque(name, value string) bool {
	if slices.Contains(identifierWords, lastWord(name)) || strings.ContainsAny(value, `/\@:. `) {
		return false
	}
	return slices.ContainsFunc(strings.FieldsFunc(value, isPunctuation), isLongToken)
}

func isPunctuation(r rune) bool { return classOf(r) == punctuation }

// lastWord returns what follows the last punctuation in a name, in small letters.
func lastWord(name string) string {
	words := strings.FieldsFunc(name, isPunctuation)
	if len(words) == 0 {
		return ""
	}
	return strings.ToLower(words[len(words)-1])
}

// InURL returns the credentials in a URL, as they are spelled there: its
// password, the values of credential-named parameters, and token-like segments.
// The URL need not be valid, and may hold ${VAR}, which net/url would refuse.
func InURL(raw string) []string {
	address, query, _ := strings.Cut(raw, "?")
	_, address, _ = strings.Cut(address, "://")
	authority, path, _ := strings.Cut(address, "/")
	found := []string{passwordOf(authority)}
	for segment := range strings.SplitSeq(path, "/") {
		if isLongToken(packageVersion().ReplaceAllString(segment, "")) { // a commit, in git+https://HOST/NAME@COMMIT
			found = append(found, segment)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if IsCredentialName(name) || name == "key" || name == "sig" || isLongToken(value) {
			found = append(found, value)
		}
	}
	return slices.DeleteFunc(found, func(s string) bool { return s == "" || strings.Contains(s, "${") })
}

// passwordOf returns the password of user:password@host, or the token of token@host.
func passwordOf(authority string) string {
	at := strings.LastIndex(authority, "@")
	if at < 0 {
		return ""
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	if password == "" && LooksGenerated(user) {
		return user
	}
	return password
}

// isLongToken reports whether value is a credential by its look alone, whatever its name.
func isLongToken(value string) bool {
	return len(value) >= 20 && LooksGenerated(value)
}

// MaskURL hides the credentials in a URL.
func MaskURL(raw string) string {
	for _, credential := range InURL(raw) {
		for _, mark := range []string{":", "/", "="} {
			raw = strings.ReplaceAll(raw, mark+credential, mark+Hidden)
		}
	}
	return Mask(raw)
}

// maskURLs hides the credentials of every URL in text.
func maskURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	var masked strings.Builder
	for text != "" {
		end := strings.IndexAny(text, " \t\r\n\"'<>")
		if end < 0 {
			end = len(text)
		}
		word := text[:max(end, 1)] // a separator is a word of its own
		text = text[len(word):]
		if strings.Contains(word, "://") && len(InURL(word)) > 0 {
			word = MaskURL(word)
		}
		masked.WriteString(word)
	}
	return masked.String()
}
