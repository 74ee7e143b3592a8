package secret

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// fillers mark a value as a stand-in that its reader is meant to replace.
var fillers = []string{
	"your", "example", "placeholder", "changeme", "change-me", "change_me", "redacted", "dummy", "replace", "insert",
	"xxxx", "****", "...", "…", "<", "${", "{{", "550e8400-e29b", "e89b-12d3-a456",
}

// countingFillers mark only a short value, since a real token may hold a run of the alphabet.
var countingFillers = []string{"abcdefg", "abc123", "1234567", "000000"}

// schemes are the words that stand before the token in an Authorization header.
var schemes = []string{"bearer", "basic", "token", "apikey", "bot"}

func isScheme(word string) bool {
	return slices.Contains(schemes, strings.ToLower(word))
}

// CutScheme returns the token of a value such as "Bearer TOKEN", and any other value as it is.
func CutScheme(value string) string {
	scheme, token, _ := strings.Cut(value, " ")
	if isScheme(scheme) {
		return strings.TrimSpace(token)
	}
	return value
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func isPlaceholder(value string) bool {
	if len(value) > 200 {
		return false // long random text holds a filler by chance
	}
	lower := strings.ToLower(value)
	return containsAny(lower, fillers) || len(value) < 24 && containsAny(lower, countingFillers)
}

// LooksGenerated reports whether value looks like a generated credential or a
// strong password, rather than a word, a number, a path or a placeholder.
func LooksGenerated(value string) bool {
	value = CutScheme(value)
	if len(value) < 8 || strings.ContainsAny(value, " \t\n") || strings.Contains(value, "://") {
		return false
	}
	if isPlaceholder(value) || isPublic(value) {
		return false
	}
	changes := classChanges(value)
	startsLikePath := strings.ContainsAny(value[:1], "/~.")
	switch {
	case startsLikePath && changes*3 < len(value):
		return false
	case !strings.ContainsFunc(value, unicode.IsDigit):
		return len(value) >= 16 && changes*5 >= len(value)
	case strings.ContainsAny(value, "!@#$%^&*?"):
		return changes >= 1
	}
	return changes >= fewestChanges
}

// fewestChanges is the least classChanges of a generated value that has no symbol such as ! or $.
const fewestChanges = 3

// looksRandom is the strict form of LooksGenerated, for a value that only its context accuses.
func looksRandom(value string) bool {
	const leastEntropy = 3
	return LooksGenerated(value) && !readsAsWords(value) && entropy(value) > leastEntropy
}

// entropy returns Shannon's entropy of the bytes of s, in bits a byte.
func entropy(s string) float64 {
	var counts [256]int
	for _, b := range []byte(s) {
		counts[b]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(s))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

var (
	// wordOrNumber matches one part of an identifier, in any case.
	wordOrNumber = text.LazyRegexp(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
	// unspeakable matches runs of letters that hardly any word has.
	unspeakable = text.LazyRegexp(`[^aeiouy]{5}|[aeiou]{4}|q[^ul]|[jv][^aeiouy]|[^aeiouyn][xz]|[^aeiouybdn]j`)
)

// readsAsWords reports whether a value is mostly words, as getUserByIdV2 and text-embedding-3-small are,
// or only a number.
func readsAsWords(value string) bool {
	inWords, all := 0, 0
	for _, part := range wordOrNumber().FindAllString(value, -1) {
		all += len(part)
		lower := strings.ToLower(part)
		isHex := madeOf(lower, "abcdef")
		if len(part) >= 3 && !isHex && strings.ContainsAny(lower, vowels) && !unspeakable().MatchString(lower) {
			inWords += len(part)
		}
	}
	return inWords*3 >= all*2 || madeOf(value, digits+"-_.")
}

type characterClass int

const (
	punctuation characterClass = iota
	digit
	capital
	smallLetter
)

func classOf(r rune) characterClass {
	switch {
	case unicode.IsDigit(r):
		return digit
	case unicode.IsUpper(r):
		return capital
	case unicode.IsLetter(r):
		return smallLetter
	}
	return punctuation
}

// classChanges counts how often value changes between digits, capitals and
// small letters. Random text does so all the time, and words do not.
func classChanges(value string) int {
	changes := 0
	previous := punctuation
	for _, r := range value {
		class := classOf(r)
		startsWord := previous == capital && class == smallLetter
		if class != previous && class != punctuation && previous != punctuation && !startsWord {
			changes++
		}
		previous = class
	}
	return changes
}

// isPublic reports whether value is a variable's name, a slug or a blockchain address.
func isPublic(value string) bool {
	const variableCharacters = "$%_" + capitals + digits
	variable := strings.ContainsAny(value[:1], "$%") && madeOf(value, variableCharacters)
	address := len(value) == 42 && strings.HasPrefix(value, "0x")
	return variable || address || isSlug(value)
}

// isSlug reports whether value is a short name such as k8s-tls-cert-v2.
func isSlug(value string) bool {
	words := 0
	for part := range strings.SplitSeq(value, "-") {
		if len(part) > 2 && madeOf(part, alphabet) && !madeOf(part, "abcdef") {
			words++
		}
	}
	return words >= 2 && len(value) < 24
}

const (
	alphabet = "abcdefghijklmnopqrstuvwxyz"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits   = "0123456789"
	vowels   = "aeiouy"

	nameCharacters = alphabet + capitals + digits + "_-"
)

// madeOf reports whether s holds nothing but the given characters.
func madeOf(s, characters string) bool {
	return strings.Trim(s, characters) == ""
}

// LooksLikePassword reports whether value could be a password that a person
// chose. It also takes plain phrases, so ask it only where a password belongs.
func LooksLikePassword(value string) bool {
	if LooksGenerated(value) {
		return true
	}
	describesPassword := strings.Contains(strings.ToLower(value), "pass")
	return len(value) >= 12 && !isPlaceholder(value) && !strings.ContainsAny(value, " /$%") && !describesPassword
}

// resourceWords stand before a "token" that names a thing, or that makes a request
// idempotent, as AWS's ClientToken does.
var resourceWords = []string{
	"folder", "file", "doc", "docx", "document", "sheet", "spreadsheet", "wiki", "node", "obj", "object", "parent",
	"block", "image", "media", "table", "whiteboard", "minute", "client", "request", "change", "lock",
}

var (
	uuid = text.LazyRegexp(`^(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// coinAddress matches the addresses and asset ids of the common blockchains.
	coinAddress = text.LazyRegexp(
		`^0x[0-9a-fA-F]{1,64}(?:::\w+::\w+)?$`,                         // Ethereum, Sui, Aptos
		`^[1-9A-HJ-NP-Za-km-z]{43,44}$`,                                // Solana
		`^[13DLMTr][1-9A-HJ-NP-Za-km-z]{32,33}$`,                       // Bitcoin, Tron, XRP
		`^[a-z]{2,10}1[02-9ac-hj-np-z]{38,100}$`,                       // Bech32
		`^[EU]Q[\w-]{46}$`, `^[CG][A-Z2-7]{55}$`, `^ibc/[0-9A-F]{64}$`, // TON, Stellar, Cosmos
	)
)

// IsExposed reports whether a value that a server shows under a name is a credential.
// That accuses the server, so it takes more than the name, which is enough for masking.
func IsExposed(name, value string) bool {
	return IsCredentialName(name) && LooksGenerated(value) && !isPublicID(text.Words(name), value)
}

// isPublicID reports whether a value only identifies something, though its name ends in "token", "secret" or "secrets".
func isPublicID(words []string, value string) bool {
	if len(words) == 0 || hasLoginWord(words) {
		return false
	}
	switch last, qualifier := lastTwo(words); last {
	case "token":
		return slices.Contains(resourceWords, qualifier) || uuid().MatchString(value) || coinAddress().MatchString(value)
	case "secret", "secrets":
		isAddress := coinAddress().MatchString(value) && len(value) < len("0x")+64 // or else it is a wallet's key
		return qualifier != "client" && qualifier != "app" && (uuid().MatchString(value) || isAddress)
	}
	return false
}
