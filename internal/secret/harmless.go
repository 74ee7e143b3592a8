package secret

import (
	"math/bits"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// No list of credentials' names and forms is ever whole. So before a setting is written to a file
// that will be committed, the question is turned round: which parts of it are plainly harmless?
// A wrong "no" costs the user a variable to set, and a wrong "yes" would publish a secret.

// Blank stands for a variable in the value that is given to [Doubts].
const Blank = "\x00"

// A Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Doubts returns, in order, the parts of a setting's value that are not plainly harmless. Switches,
// quantities, flags, paths and hosts are harmless, unless the name hints at a credential. Any word
// could be a password, so it is harmless only if something vouches for it: the setting's name, a file
// that it names, [ordinaryWords], or the caller, who lists the words that it knows to be names.
// A URL, JSON, a connection string and a line for a shell are judged part by part.
func Doubts(name, value string, names ...string) []Span {
	j := judge{value: value, names: names}
	j.setting(name, Span{0, len(value)}, 0)
	return j.doubts
}

// A judge gathers the doubts about one value.
type judge struct {
	value  string
	names  []string
	doubts []Span
}

func (j *judge) text(at Span) string { return j.value[at.Start:at.End] }

func (j *judge) doubtUnless(isHarmless bool, at Span) {
	if !isHarmless && strings.ContainsFunc(j.text(at), isAlphanumeric) {
		j.doubts = append(j.doubts, at)
	}
}

// fields splits a part of the value at any of the separators.
func (j *judge) fields(at Span, separators string) []Span {
	var fields []Span
	next := at.Start
	for field := range strings.FieldsFuncSeq(j.text(at), func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		start := next + strings.Index(j.value[next:], field)
		next = start + len(field)
		fields = append(fields, Span{start, next})
	}
	return fields
}

const (
	deepestSetting = 8 // how far settings may nest in one another
	shortestSecret = 3
)

// setting judges a part of the value that goes by a name.
func (j *judge) setting(name string, at Span, depth int) {
	at.End = at.Start + len(strings.TrimRight(j.text(at), " \t\r\n"))
	at.Start = at.End - len(strings.TrimLeft(j.text(at), " \t\r\n"))
	s := j.text(at)
	role := roleOf(name)
	switch {
	case depth > deepestSetting:
		j.doubtUnless(false, at)
	case len(s) < shortestSecret || isSwitch(s) || isLoginMethod(name, s) || isPlainPath(s, role):
	case strings.ContainsAny(s[:1], "{[") && gjson.Valid(strings.ReplaceAll(s, Blank, "0")):
		j.json(name, gjson.Parse(s), at.Start, depth)
	case urlStart().MatchString(s) && !strings.Contains(s, " "):
		j.url(at, depth)
	case role == holdsSecret && !strings.HasPrefix(s, "$("):
		j.doubtUnless(isFrameOfVariables(s), at)
	case connectionString().MatchString(s):
		j.arguments(j.fields(at, ";"), depth)
	case strings.ContainsAny(s, " \t\n") && (shellFlag().MatchString(name) || optionInLine().MatchString(s)):
		j.arguments(j.fields(at, " \t\r\n\"';|&<>()[]`"), depth)
	case listOfPairs().MatchString(s):
		j.arguments(j.fields(at, ","), depth)
	default:
		j.atom(name, role, at)
	}
}

var (
	urlStart         = text.LazyRegexp(`^[\w+:.-]+://`)
	connectionString = text.LazyRegexp(`^[A-Za-z][\w ]*=[^;]*;`)
	listOfPairs      = text.LazyRegexp(`^(?:[\w.-]+=)?[\w./-]+(?:,[\w.-]+=[\w./-]+)+$`)
	shellFlag        = text.LazyRegexp(`^(?i:-l?c|-?command)$`)
	optionInLine     = text.LazyRegexp(`(?:^|\s)(?:--?[A-Za-z]|[A-Za-z_]+=|\$\()`)
	// frameOfVariables matches "Bearer ${TOKEN}" and "user:${PASSWORD}".
	frameOfVariables = text.LazyRegexp(`^(?:[A-Za-z-]+ )?(?:[A-Za-z_-]+[:=])?\x00[^\pL\pN]*$`)
	shellVariable    = text.LazyRegexp(`^\$(?:[A-Z_]+|\d|\{\w+\})(?:/|$)`, `^%[A-Z_]+%`)
)

func isFrameOfVariables(s string) bool {
	return frameOfVariables().MatchString(s) || shellVariable().FindString(s) == s
}

// arguments judges words that may name one another, as a command's do.
func (j *judge) arguments(words []Span, depth int) {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = j.text(word)
	}
	for i, word := range words {
		name, value := Argument(texts, i)
		if key, rest, isPair := strings.Cut(value, "="); isPair && spacedKey().MatchString(key) {
			name, value = key, rest
		}
		j.setting(name, Span{word.End - len(value), word.End}, depth+1)
	}
}

// spacedKey matches a key of a connection string that is no identifier, such as "User Id".
var spacedKey = text.LazyRegexp(`^ *[A-Za-z]+(?: [A-Za-z]+)* *$`)

// json judges each string and number by its member's name. The JSON starts at the given offset.
func (j *judge) json(name string, value gjson.Result, offset, depth int) {
	for key, member := range value.ForEach {
		at := Span{offset + member.Index, offset + member.Index + len(member.Raw)}
		memberName := name
		if value.IsObject() && roleOf(name) != holdsSecret {
			memberName = key.Str
		}
		switch member.Type {
		case gjson.Null:
		case gjson.String:
			j.setting(memberName, Span{at.Start + 1, at.End - 1}, depth+1)
		default:
			j.setting(memberName, at, depth+1)
		}
	}
}

// url takes the scheme and the host for harmless, and judges the user, each segment and each parameter.
func (j *judge) url(at Span, depth int) {
	scheme := urlStart().FindString(j.text(at))
	// On the web a path may be all that guards a server. Elsewhere it names a database, a file or a repository.
	pathIsName := !webScheme().MatchString(scheme) || forge().MatchString(j.text(at))
	at.Start += len(scheme)
	if login := urlLogin().FindString(j.text(at)); login != "" && !hostAndPort().MatchString(login) {
		user := Span{at.Start, at.Start + len(login) - len("@")}
		if pathIsName || strings.Contains(login, ":") {
			j.login(user, ":")
		} else {
			j.doubtUnless(false, user) // a user alone is how a token is sent
		}
		at.Start += len(login)
	}
	for i, part := range j.fields(at, "/?&;#") {
		name, value, isPair := strings.Cut(j.text(part), "=")
		switch {
		case isPair && isName(name):
			j.setting(name, Span{part.End - len(value), part.End}, depth+1)
		case i == 0 && part.Start == at.Start:
			j.doubtUnless(hosts().MatchString(name) && !hasLongToken(name), part)
		default:
			name = packageVersion().ReplaceAllString(strings.ReplaceAll(name, "%20", "-"), "")
			isExplained := pathIsName && j.value[part.Start-1] == '/'
			j.doubtUnless(!isPair && isPackage(name) && (isExplained || j.isVouchedFor(name)), part)
		}
	}
}

var (
	// urlLogin matches up to the @ before the host. People leave a / or a # in a password unescaped.
	urlLogin    = text.LazyRegexp(`^[^/?#:]*(?::.*)?@`)
	hostAndPort = text.LazyRegexp(`^[^:@]*:\d+[/?]`)
	hosts       = text.LazyRegexp(`^[\w.,:\[\]\x00-]+$`)
	webScheme   = text.LazyRegexp(`^(?i:http|ws)`)
	// forge matches the hosts whose paths name repositories.
	forge = text.LazyRegexp(`^https://(?:github\.com|raw\.githubusercontent\.com|gitlab\.com|gitmcp\.io|server\.smithery\.ai)/`)
)

// login judges a user's name, and doubts whatever follows the first of the separators.
func (j *judge) login(at Span, separators string) {
	user := at
	if end := strings.IndexAny(j.text(at), separators); end >= 0 {
		user.End = at.Start + end
	}
	j.doubtUnless(isName(j.text(user)), user)
	j.doubtUnless(false, Span{min(user.End+1, at.End), at.End})
}

var (
	// loginBeforeHost matches user:password@ and Oracle's user/password@, after any name of a driver.
	loginBeforeHost = text.LazyRegexp(`^((?:jdbc:\w+:(?:\w+:)?)?)[\w.-]+[:/].+@`)
	userAndGroup    = text.LazyRegexp(`^\d{1,5}:\d{1,5}$`) // as Docker takes them
	// packageVersion matches what follows a package's name.
	packageVersion = text.LazyRegexp(
		`@(?:[v^~]?\d+(?:\.[\dx]+){0,2}(?:[-+][\w.-]+)?|latest|next|alpha|beta|canary|main|master|sha256:[0-9a-f]{64}|[0-9a-f]{40}|\x00)$`)
)

// atom judges a value that has no named parts.
func (j *judge) atom(name string, role role, at Span) {
	s := j.text(at)
	login := loginBeforeHost().FindStringSubmatch(packageVersion().ReplaceAllString(s, ""))
	switch {
	case login != nil && !strings.HasSuffix(login[0], ":@"):
		j.login(Span{at.Start + len(login[1]), at.Start + len(login[0]) - len("@")}, ":/")
		host := Span{at.Start + len(login[0]), at.End}
		j.doubtUnless(isName(j.text(host)), host)
	case role == holdsUser && !userAndGroup().MatchString(s):
		j.login(at, ":/%,;| ")
	case role == holdsID:
		j.doubtUnless(madeOf(s, nameCharacters+".,:/@ "+Blank), at)
	case role == holdsName:
		j.doubtUnless(isName(versionRange().ReplaceAllString(s, "")), at)
	case slices.Contains(j.names, s) && !strings.Contains(s, " "):
		j.doubtUnless(isName(versionRange().ReplaceAllString(packageVersion().ReplaceAllString(s, ""), "")), at)
	case mayBePIN(s):
		isPort := name == "argument" || strings.HasPrefix(name, "-") && isOrdinary(name)
		j.doubtUnless(isPort, at)
	default:
		isDoubtful := func(item Span) bool { return !j.isPlain(strings.TrimSpace(j.text(item)), role) }
		items := j.fields(Span{at.Start, at.End - len(packageVersion().FindString(s))}, ",:"+Blank)
		j.doubtUnless(!slices.ContainsFunc(items, isDoubtful), at)
	}
}

// A role is what the name of a setting says of its value.
type role int

const (
	holdsAnything role = iota
	holdsSecret
	mayHoldPassword // a flag such as -p, which may also give a port or a package
	holdsUser       // who may come with a password
	holdsName       // of a host, a model, a mode or the like, or a quantity
	holdsID         // of a place, so that it may look random
)

var (
	// secretHints are words that make any value doubtful, beside those that end a credential's name.
	secretHints = strings.Fields(`key keys pw psw pin code otp totp seed mnemonic phrase words salt pepper hash hmac sig
		signature session sid cred creds license licence cert private sas nsec`)
	userWords = strings.Fields(`u user username login uid account`)
	// nameWords end the name of a setting that holds a name or a quantity, as do propertyWords.
	nameWords = strings.Fields(`server hostname database db catalog schema table collection index bucket cluster namespace
		context profile warehouse role repo repository branch org organization workspace environment stage zone location
		level transport locale language timezone tz tools toolsets title agent description image package from with
		port size bytes ms seconds count tokens rows interval width height depth listen bind addr log accept folder
		directory browser device viewport engine driver dialect protocol network platform theme lang country
		currency dataset queue topic channel team owner site deployment preset caps features categories
		modules services groups tags labels include exclude allow deny origins hosts domains dirs paths files projects
		commands filter partition`)
	// vagueWords are propertyWords that may as well end the name of the credential itself, as in AUTH_HEADER.
	vagueWords = strings.Fields(`header field param var prompt`)
	// placeWords stand before an "id" or a "ref" that says where, and lets nobody in.
	placeWords = strings.Fields(`tenant project workspace account org organization team subscription client database page
		channel guild folder drive zone site space board base cloud user group customer property spreadsheet`)
)

func roleOf(name string) role {
	words := text.Words(name)
	last, qualifier := lastTwo(words)
	isID := last == "id" || last == "ids" || last == "ref"
	isHint := func(word string) bool { return slices.Contains(secretHints, word) || endsInCredential([]string{word}) }
	switch {
	case slices.Contains([]string{"-p", "-P", "-a", "-k", "-W"}, name):
		return mayHoldPassword
	case IsCredentialName(name):
		return holdsSecret
	case isID && slices.Contains(placeWords, qualifier), last == "arn", last == "address" && qualifier != "":
		return holdsID
	case slices.Contains(userWords, last):
		return holdsUser
	case last == "key" && slices.Contains(lookupWords, qualifier):
		return holdsName
	case slices.Contains(vagueWords, last):
		return holdsAnything
	case !isID && slices.Contains(propertyWords, last), name == "DEBUG":
		return holdsName
	case slices.Contains(nameWords, last) && slices.ContainsFunc(words, isHint):
		return holdsAnything // AUTH_SERVER holds a name, and SECRET_DB a secret
	case slices.Contains(nameWords, last):
		return holdsName
	case slices.ContainsFunc(words, isHint):
		return holdsSecret
	}
	return holdsAnything
}

// pathStart matches what only a path starts with.
var pathStart = text.LazyRegexp(`^(?:\.\.?|~|\x00|\$[A-Z_]+|%[A-Z_]+%|[A-Za-z]:)?[/\\]`, `^(?:\.\.?|~)$`)

// isPlainPath reports whether s names a file. Base64 and passwords may start with a slash too.
func isPlainPath(s string, role role) bool {
	start := pathStart().FindString(s)
	if start == "" {
		return false
	}
	if _, err := os.Stat(s); err == nil {
		return true
	}
	segments := strings.FieldsFunc(s[len(start):], func(r rune) bool { return r == '/' || r == '\\' })
	if start == "/" && len(segments) < 2 {
		return role != holdsSecret && mayBeWords(s[1:])
	}
	isOdd := func(segment string) bool {
		isDigest := segment == strings.ToLower(segment) && role != holdsSecret // as in a package manager's store
		return !nameText().MatchString(segment) || hasLongToken(segment) && !isDigest
	}
	return len(segments) == 0 || isName(segments[0]) && !slices.ContainsFunc(segments, isOdd)
}

var (
	nameText = text.LazyRegexp(`^[\pL\pM\pN _.,;:/\\@+*~(){}\[\]\x00-]*$`)
	// chosenWord matches the ways in which people make a password of a word.
	chosenWord = text.LazyRegexp(`\pL{4}\d{3}`, `\p{Lu}\p{Ll}{3,}\d\d`, `\p{Lu}.*\p{Ll}\d+\p{Ll}`, `\p{Lu}\d\p{Ll}{2}`)
	// quantity matches a small number, a round one, a version or an address, with any unit.
	quantity = text.LazyRegexp(`^-?(?:\d{1,5}|\d{1,7}000|v?\d{1,4}(?:[.-]\d{1,4})+)(?:[A-Za-z%]{0,2}|[KMG]iB|sec|min)$`)
	// toolWord matches the words with digits that are known from command lines.
	toolWord = text.LazyRegexp(`^(?:python|sqlite|oauth)\d$`, `^-Xm[sx]\d+[kmgKMG]$`)
	// versionRange matches the end of a requirement such as mcp>=1.2.
	versionRange = text.LazyRegexp(`(?:[=<>~]=|[<>])[\d.*]+$`)
)

func isAlphanumeric(r rune) bool { return !isPunctuation(r) }

func hasLongToken(s string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(s, isPunctuation), isLongToken)
}

// isName reports whether s is made of words and numbers, with nothing random in it.
func isName(s string) bool {
	isRandom := func(part string) bool {
		const accountDigits = 12 // as AWS numbers its accounts
		if len(part) == accountDigits && madeOf(part, digits) && part != s {
			return false
		}
		isLongHex := len(part) >= 12 && madeOf(strings.ToLower(part), digits+"abcdef")
		isMixed := len(part) >= 8 && classChanges(part) >= fewestChanges
		return isLongHex || (isMixed || len(part) >= 16) && !isWords(part)
	}
	return nameText().MatchString(s) && !slices.ContainsFunc(strings.FieldsFunc(s, isPunctuation), isRandom)
}

// isWords is the strict form of readsAsWords, which about one random text in a hundred passes.
func isWords(s string) bool { return readsAsWords(s) && classChanges(s)*4 <= len(s) }

// isPackage reports whether s could name a package, a file or a route: it is a name, and no word with digits added.
func isPackage(s string) bool {
	return isName(s) && !slices.ContainsFunc(strings.FieldsFunc(s, isPunctuation), chosenWord().MatchString)
}

// isPlain reports whether a value is harmless although no name explains it.
func (j *judge) isPlain(s string, role role) bool {
	switch {
	case quantity().MatchString(s) || toolWord().MatchString(s) || len(s) > 1 && isPlainPath(s, role):
		return true
	case shellVariable().MatchString(s):
		return isName(strings.Trim(s, "$%{}"))
	}
	return isPackage(s) && j.isVouchedFor(s) && (role != mayHoldPassword || strings.ContainsFunc(s, isPunctuation))
}

// isVouchedFor reports whether more than its shape says that a word is no password.
func (j *judge) isVouchedFor(word string) bool {
	if slices.Contains(j.names, word) || isOrdinary(word) || selfEvident().MatchString(word) {
		return true
	}
	_, err := os.Stat(word)
	return err == nil
}

// mayBePIN reports whether s is a number of four or five digits, and not a round one in base ten or two.
func mayBePIN(s string) bool {
	n, err := strconv.ParseUint(s, 10, 64)
	return err == nil && (len(s) == 4 || len(s) == 5) && (n == 0 || n%100 != 0 && bits.OnesCount64(n) > 1)
}

// mayBeWords reports whether s reads as up to three words, such as "k8s" or "read-only", but not "hunter2".
func mayBeWords(s string) bool {
	const mostWords, longestWithDigit = 3, 5
	parts := strings.FieldsFunc(s, isPunctuation)
	if len(parts) == 1 && len(s) > longestWithDigit && strings.ContainsAny(s, digits) {
		return false
	}
	return isPackage(s) && len(parts) <= mostWords
}
