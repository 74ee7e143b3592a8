package secret

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A credential in no known format looks just like an id or a hash.
// What gives it away is its context: a name, a header, a URL or its own prefix.

// candidate matches a run of the characters that tokens are made of.
var candidate = text.LazyRegexp(`[A-Za-z0-9][\w+/.~%-]{8,}[A-Za-z0-9]={0,2}`)

// inContext returns the generated-looking values in a passage that their context calls credentials.
func inContext(passage string) []Match {
	var found []Match
	for _, at := range candidate().FindAllStringIndex(passage, -1) {
		start, end := at[0], at[1]
		if !looksRandom(passage[start:end]) || isExampleLogin(passage[start:end]) {
			continue
		}
		s := sighting{
			before: passage[max(start-margin, 0):start],
			value:  passage[start:end],
			after:  passage[end:min(end+margin, len(passage))],
		}
		if kind := s.kind(); kind != "" {
			found = append(found, Match{Kind: kind, Value: s.value})
		}
	}
	return found
}

// A sighting is a generated-looking value, with the text on either side.
type sighting struct{ before, value, after string }

// kind returns the kind of credential that the context makes of the value, or "".
func (s sighting) kind() string {
	if strings.HasSuffix(s.before, "://") {
		if strings.HasPrefix(s.after, "@") && isLongToken(s.value) {
			return "generic-credential-uri"
		}
		return "" // a host and a path
	}
	switch {
	case s.isInHeader():
		return "generic-header"
	case s.isSessionCookie():
		return "generic-cookie"
	case s.isURLSignature():
		return "generic-url-signature"
	case s.isNamedBefore(), s.isNamedAfter(), s.hasKeyPrefix():
		return "generic-api-key"
	}
	return ""
}

// shortestInProse is the least length of a value that only a sentence, and no = or :, ties to a name.
const shortestInProse = 16

// credentialHeader matches a header up to one of its values: past any scheme, and past earlier name=value pairs.
var credentialHeader = text.LazyRegexp(
	`(?i)(?:authorization|cookie)(?:\\?["']?[ \t]*[:=]|["'],)[ \t]*\\?["'\x60]?(?:[\w-]+ +)?(?:[\w.-]+=\S*[;,] *)*(?:[\w.-]+="?|\S+:)?$`)

func (s sighting) isInHeader() bool {
	mayBe := containsAny(strings.ToLower(s.before), []string{"authorization", "cookie"})
	return mayBe && len(s.value) >= shortestInProse && credentialHeader().MatchString(s.before)
}

// assignedName returns the NAME of NAME=value, or "".
func (s sighting) assignedName() string {
	upToName, isAssigned := strings.CutSuffix(s.before, "=")
	if !isAssigned {
		return ""
	}
	return nameEnding(upToName)
}

// nameEnding returns the identifier with which text ends.
func nameEnding(text string) string {
	return text[len(strings.TrimRight(text, nameCharacters+".")):]
}

// isSessionCookie takes the names that web frameworks give to a login's cookie.
// A session_id is not among them: tools use that name for a browser's tab or a chat.
func (s sighting) isSessionCookie() bool {
	name := s.assignedName()
	last, _ := lastTwo(text.Words(name))
	isCookie := name == "connect.sid" || slices.Contains([]string{"session", "sessionid", "jsessionid", "phpsessid"}, last)
	return isCookie && len(s.value) >= shortestInProse && !uuid().MatchString(s.value)
}

func (s sighting) isURLSignature() bool {
	name := s.assignedName()
	upToName := strings.TrimSuffix(s.before, name+"=")
	name, isEscaped := strings.CutPrefix(name, "u0026") // & as Go writes it in JSON
	inQuery := isEscaped || strings.HasSuffix(upToName, "&amp;") || strings.TrimRight(upToName, "?&") != upToName
	switch lastWord(name) {
	case "sig", "signature", "hmac":
		return inQuery && isLongToken(s.value)
	case "code": // the key of an Azure function
		return inQuery && len(s.value) >= 40
	}
	return false
}

// linkingWords may stand between a name and its value: "the key is", "token (e.g.", "secret: string =".
var linkingWords = []string{
	"is", "are", "was", "be", "to", "as", "with", "using", "use", "set", "value", "default", "defaults", "e", "g", "eg",
	"example", "like", "such", "here", "this", "the", "following", "below", "currently", "now", "always", "string", "str",
}

// identifierWords say that a value only names something.
var identifierWords = []string{
	"id", "ids", "uuid", "sha", "sha256", "rev", "ref", "commit", "version", "hash", "digest", "checksum",
}

// cutAssignment returns the text before the marks that precede a value, and whether those marks
// give the value to a name, as in NAME=, "NAME": ", | NAME |, <NAME> and "--NAME", ".
func cutAssignment(before string) (upToName string, isAssigned bool) {
	const enclosing = " \t\r\n\"'`\\*(["
	before = strings.TrimSuffix(before, " b'") // Python's bytes
	upToName = strings.TrimRight(before, enclosing+"=:>|?,")
	marks := before[len(upToName):]
	if strings.ContainsAny(marks, "=:>|") || containsAny(marks, []string{`",`, `',`}) {
		return upToName, true
	}
	return strings.TrimRight(before, enclosing), false
}

// isNamedBefore reports whether the nearest credential's name before the value is the value's own.
func (s sighting) isNamedBefore() bool {
	upToName, isAssigned := cutAssignment(s.before)
	if !isAssigned && (len(s.value) < shortestInProse || strings.HasSuffix(upToName, ",")) {
		return false
	}
	words := text.Words(upToName)
	if isAssigned {
		name := text.Words(nameEnding(upToName))
		if len(name) == 1 && !strings.HasPrefix(nameEnding(upToName), "-") { // it may end a name such as "page token"
			name = words[max(len(words)-2, 0):]
		}
		if isLookupKey(words, name) {
			return false
		}
		if hintsAtCredential(name) && !isPublicID(name, s.value) {
			return true
		}
	}
	const longestGap = 8 // words
	for end := len(words); end > max(len(words)-longestGap-1, 0); end-- {
		if name := words[max(end-2, 0):end]; hasCredentialStem(words[end-1]) && isCredentialNoun(words[end-1]) {
			return callsCredential(name, s.value) && linksToName(name, words[end:], isAssigned)
		}
	}
	return false
}

// isLookupKey reports whether a plain "key" follows closely on a word such as "cache".
func isLookupKey(words, name []string) bool {
	last, _ := lastTwo(name)
	recent := words[max(len(words)-4, 0):]
	return last == "key" && !hasLoginWord(name) && !slices.Contains(name, "secret") &&
		hasAny(recent, []string{"cache", "bucket", "redis", "object", "s3"})
}

// hintWords make a credential of a generated value that is assigned to a name that has one, such as ACME_API or keyData.
var hintWords = []string{"api", "appid", "access", "auth", "creds", "credential", "credentials", "key", "secret", "token"}

// hintsAtCredential reports whether a name has such a word, and no other that explains the value.
func hintsAtCredential(name []string) bool {
	at := slices.IndexFunc(name, func(word string) bool { return slices.Contains(hintWords, word) })
	if at < 0 || hasAny(name, identifierWords) || aboutPaging(name) {
		return false
	}
	isProperty := hasAny(name[at:], propertyWords) && !slices.Contains(name, "header")
	return !isProperty && !hasAny(name[:at], lookupWords) && !hasAny(name[:at], tradingWords)
}

// isCredentialNoun reports whether a word can end a credential's name in a sentence.
func isCredentialNoun(word string) bool {
	return word != "pass" && endsInCredential([]string{"api", word}) || word == "authenticate"
}

// callsCredential reports whether a name of one or two words, which ends in such a noun, makes a value one.
func callsCredential(name []string, value string) bool {
	last, qualifier := lastTwo(name)
	standsAlone := qualifier == "" && last != "keys" || last == "authenticate"
	return (standsAlone || endsInCredential(name)) && !isPublicID(name, value)
}

// linksToName reports whether the words between a name and a value leave the value the name's own,
// as in "the key for the demo account is", and not in "key id" or "the key of the file is".
func linksToName(name, gap []string, isAssigned bool) bool {
	isOther := func(word string) bool { return !slices.Contains(linkingWords, word) }
	if !slices.ContainsFunc(gap, isOther) {
		return true
	}
	isPhrase := slices.Contains([]string{"for", "of", "to", "in", "on"}, gap[0]) && (isAssigned || gap[len(gap)-1] == "is")
	namesAThing := aboutPaging(gap) || hasAny(gap, lookupWords) || hasAny(gap, resourceWords)
	return isPhrase && !hasAny(gap, identifierWords) && (hasLoginWord(name) || !namesAThing)
}

// laterName matches what follows a value in "X is the API key" and "send X as your token".
var laterName = text.LazyRegexp(`^["'\x60*)]* (?:is|as) (?:the|an?|your|our|my) ((?:[\w-]+ ){0,3}[\w-]+)`)

func (s sighting) isNamedAfter() bool {
	groups := laterName().FindStringSubmatch(s.after)
	if groups == nil || len(s.value) < shortestInProse {
		return false
	}
	words := text.Words(groups[1])
	end := slices.IndexFunc(words, isCredentialNoun) + 1
	if end == 0 || hasAny(words, identifierWords) || hasAny(words[:end], []string{"of", "for", "to", "in"}) {
		return false
	}
	return callsCredential(words[max(end-2, 0):end], s.value)
}

// keyWithPrefix matches a vendor's short mark, and the random part after it.
var keyWithPrefix = text.LazyRegexp(`^((?:[a-z][a-z0-9]{0,11}[_-]){1,3})([\w.+/=-]{20,})$`)

// publicPrefixes mark publishable keys, checkout sessions, and digests.
var publicPrefixes = []string{"pk", "pub", "public", "publishable", "phc", "cs", "sha1", "sha256", "sha384", "sha512"}

// hasKeyPrefix reports whether a value is made as vendors make their keys: its prefix says so,
// as acme_secret_ does, or what follows the prefix is longer than an id needs to be.
func (s sighting) hasKeyPrefix() bool {
	groups := keyWithPrefix().FindStringSubmatch(s.value)
	if groups == nil || !looksRandom(groups[2]) {
		return false
	}
	prefix, body := text.Words(groups[1]), groups[2]
	earlier := text.Words(s.before)
	label := slices.Concat(earlier[max(len(earlier)-2, 0):], prefix)
	if hasAny(prefix, publicPrefixes) || aboutPaging(label) || hasAny(label, identifierWords) {
		return false
	}
	for end := 1; end <= len(prefix); end++ {
		if isKeyMark(prefix[end-1]) || endsInCredential(prefix[:end]) && !isPublicID(prefix[:end], body) {
			return true
		}
	}
	const longestID = 31
	isMixedCase := strings.ContainsAny(body, capitals) && strings.ContainsAny(body, alphabet)
	return len(body) > longestID && isMixedCase && madeOf(body, alphabet+capitals+digits) && !coinAddress().MatchString(body)
}

// isKeyMark reports whether a word ends in the "sk" of "secret key", as gsk does, and task does not.
func isKeyMark(word string) bool {
	vendor, ok := strings.CutSuffix(word, "sk")
	return ok && strings.TrimRight(vendor, vowels) == vendor
}
