package secret

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// credentialWords end the name of a credential.
var credentialWords = []string{
	"password", "passwords", "passwd", "pwd", "pass", "passphrase", "secret", "secrets", "token", "credential",
	"credentials", "authorization", "auth", "bearer", "cookie", "apikey", "apitoken", "accesstoken", "accesskey",
	"secretkey", "privatekey", "authtoken", "pat", "jwt",
}

// credentialStems has a part of every credential word, and "key".
var credentialStems = []string{
	"pass", "pwd", "secret", "token", "credential", "auth", "bearer", "cookie", "key", "pat", "jwt",
}

// loginWords say that a token or key lets its holder in, whatever else its name says.
var loginWords = []string{
	"api", "access", "auth", "oauth", "bearer", "refresh", "session", "bot", "admin", "personal", "private", "server",
	"signing", "webhook", "jwt",
}

// progressWords, like the words for paging, mark a token or key that only says where to go on.
var progressWords = []string{"sync", "resume", "idempotency", "progress"}

// lookupWords stand before a "key" that finds something, and lets nobody in.
var lookupWords = []string{
	"issue", "project", "file", "sort", "partition", "primary", "foreign", "cache", "object", "public", "row", "group",
	"space", "field", "flag", "item", "parent", "node", "component", "storage", "s3", "record", "lookup", "unique",
	"routing",
}

// tradingWords stand before a "token" that is a cryptocurrency.
var tradingWords = []string{
	"from", "to", "base", "quote", "buy", "sell", "input", "output", "source", "target", "src", "dst",
}

// instanceWords follow a credential's name to say which of several it is, as in API_KEY_PROD.
var instanceWords = []string{
	"prod", "production", "dev", "development", "staging", "stage", "test", "sandbox", "live", "local", "qa", "ro", "rw",
	"readonly", "admin", "base", "old", "new", "primary", "secondary", "backup", "fallback", "b64", "base64", "v",
}

// propertyWords follow a credential's name to name something about it, as in TOKEN_URL.
var propertyWords = []string{
	"id", "ids", "name", "names", "url", "uri", "endpoint", "host", "domain", "file", "path", "dir", "arn", "ref",
	"type", "kind", "mode", "method", "provider", "backend", "store", "source", "strategy", "policy", "format",
	"encoding", "algorithm", "hasher", "header", "field", "param", "prefix", "pattern", "regex", "env", "var", "command",
	"cmd", "user", "username", "email", "scope", "scopes", "audience", "issuer", "tenant", "region", "project", "version",
	"ttl", "timeout", "expiry", "expires", "expiration", "lifetime", "length", "limit", "enabled", "required", "prompt",
	"address", "mint", "contract", "symbol", "model", "fingerprint", "public",
}

// IsCredentialName reports whether a parameter, variable, flag or header of this name holds a
// credential: "apiKey", "GITHUB_TOKEN" and "DB_PASSWORD_RO" do; "maxTokens" and "pageToken" do not.
func IsCredentialName(name string) bool {
	if !hasCredentialStem(name) {
		return false
	}
	words := text.Words(name)
	if endsInCredential(words) {
		return true
	}
	// "token0" is a coin of a pair, and "pass_2" a second round.
	stem := withoutInstance(words)
	last, _ := lastTwo(stem)
	isAmbiguous := last == "pass" || last == "auth" || last == "token" && len(stem) == 1
	return !isAmbiguous && endsInCredential(stem)
}

// hasCredentialStem is a quick test that most names fail, and no credential's does.
func hasCredentialStem(name string) bool { return containsAny(strings.ToLower(name), credentialStems) }

// withoutInstance drops the numbers and instance words that end a name.
func withoutInstance(words []string) []string {
	for i, word := range slices.Backward(words) {
		stem := strings.TrimRight(word, digits)
		if stem != "" && !slices.Contains(instanceWords, stem) && !slices.Contains(instanceWords, word) {
			return append(words[:i:i], stem)
		}
	}
	return nil
}

func endsInCredential(words []string) bool {
	last, qualifier := lastTwo(words)
	onlyPages := aboutPaging(words) && !hasLoginWord(words)
	switch last {
	case "key", "keys":
		return qualifier != "" && !slices.Contains(lookupWords, qualifier) && !onlyPages
	case "token":
		return !slices.Contains(tradingWords, qualifier) && !onlyPages
	case "pass", "cookie":
		return !onlyPages
	}
	return slices.Contains(credentialWords, last) || strings.HasSuffix(last, "password")
}

// credentialWordIn returns the word for a credential that a name such as API_KEY_ACME holds
// before its end, or "". Only the value can tell whether such a setting is one.
func credentialWordIn(name string) string {
	words := text.Words(name)
	for end := len(words); end > 0 && !slices.Contains(propertyWords, words[end-1]); end-- {
		if endsInCredential(withoutInstance(words[:end])) {
			return words[end-1]
		}
	}
	return ""
}

// MayBeCredentialName is the cautious form of IsCredentialName, and also takes
// names such as NPM_CONFIG_OTP and X-Auth-User. That is reason enough to
// withhold a value, but not to mask it or to report it.
func MayBeCredentialName(name string) bool {
	hints := []string{"auth", "token", "pass", "secret", "_key", "-key", "_otp"}
	return IsCredentialName(name) || containsAny(strings.ToLower(name), hints)
}

// lastTwo returns a name's last word, and the one before it. Either may be "".
func lastTwo(words []string) (last, qualifier string) {
	if len(words) > 0 {
		last = words[len(words)-1]
	}
	if len(words) > 1 {
		qualifier = words[len(words)-2]
	}
	return last, qualifier
}

func aboutPaging(words []string) bool {
	return slices.ContainsFunc(words, vocab.IsPagingWord) || hasAny(words, progressWords)
}

func hasLoginWord(words []string) bool { return hasAny(words, loginWords) }

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
