package secret

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// Hidden stands in for a secret in every output.
const Hidden = "[masked]"

// Mask hides whatever Find finds in text. Call it before shortening text: half
// a secret is no longer recognised.
func Mask(text string) string {
	var values []string
	for _, match := range Find(text) {
		values = append(values, match.Value)
	}
	if values == nil {
		return text
	}
	return Hider(values).Replace(text)
}

// Hider returns a replacer that hides just the given values, the longest first.
func Hider(values []string) *strings.Replacer {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(values), longestFirst) {
		pairs = append(pairs, value, Hidden)
	}
	return strings.NewReplacer(pairs...)
}

// A Masker knows the credentials that one server was given. It is safe for
// concurrent use, and a nil Masker knows none.
type Masker struct {
	mu    sync.RWMutex
	given map[string]string // values by label
	known []Match           // every spelling of them; longest first, so that none is half hidden by another
	// short holds the credentials that may as well be words. They are hidden where they stand alone, and prove no leak.
	short []string
}

// commonValues are what people give where a credential is demanded but not used.
var commonValues = []string{
	"placeholder", "example", "default", "disabled", "enabled", "required", "optional", "unused", "testing",
	"test", "dummy", "fake", "mock", "demo", "local", "none", "null", "empty", "todo", "true", "false",
}

// opensNothing reports whether a value that was given as a credential only fills its place.
func opensNothing(value string) bool {
	lower := strings.ToLower(value)
	return len(value) < shortestSecret || slices.Contains(credentialWords, lower) || slices.Contains(commonValues, lower)
}

// shortestDistinct is the length from which a credential is unlikely to be in other text by chance.
const shortestDistinct = 6

// spellings returns value as it is, and as it stands in a URL and in JSON.
func spellings(value string) []string {
	quoted := jsonv.Compact(value)
	return []string{value, url.QueryEscape(value), url.PathEscape(value), quoted[1 : len(quoted)-1]}
}

// Add registers a credential, unless it is a placeholder.
func (m *Masker) Add(label, value string) {
	value = CutScheme(strings.TrimSpace(value))
	if m == nil || opensNothing(value) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(value) < shortestDistinct {
		m.short = append(m.short, value)
		return
	}
	if m.given == nil {
		m.given = map[string]string{}
	}
	key := label
	for n := 2; m.given[key] != "" && m.given[key] != value; n++ {
		key = fmt.Sprintf("%s (%d)", label, n)
	}
	m.given[key] = value
	for _, spelling := range spellings(value) {
		if !slices.ContainsFunc(m.known, func(k Match) bool { return k.Value == spelling }) {
			m.known = append(m.known, Match{Kind: label, Value: spelling})
		}
	}
	slices.SortStableFunc(m.known, func(a, b Match) int { return len(b.Value) - len(a.Value) })
}

// Offer registers the credentials in a setting.
func (m *Masker) Offer(name, value string) {
	for _, credential := range InSetting(name, value) {
		// The password of postgres://postgres:postgres@ is a word that the server will use.
		if strings.Count(value, credential) == 1 || LooksGenerated(credential) {
			m.Add(name, credential)
		}
	}
	// Under a name such as MNEMONIC or --user, a doubtful value is masked too, unless it may be a word.
	if role := roleOf(name); role == holdsSecret && !IsCredentialName(name) || role == holdsUser {
		for _, doubt := range Doubts(name, value) {
			if part := value[doubt.Start:doubt.End]; len(part) >= 8 && !mayBeWords(part) && Doubts("", part) != nil {
				m.Add(name, part)
			}
		}
	}
}

// OfferArgs offers each of a command's arguments.
func (m *Masker) OfferArgs(args []string) {
	for i := range args {
		m.Offer(Argument(args, i))
	}
}

// OfferEnviron offers each NAME=value of an environment.
func (m *Masker) OfferEnviron(environ []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if name != "PWD" { // the working directory, and no password
			m.Offer(name, value)
		}
	}
}

// Clone returns a Masker that knows what m does now. It is never nil.
func (m *Masker) Clone() *Masker {
	if m == nil {
		return new(Masker)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return &Masker{given: maps.Clone(m.given), known: slices.Clone(m.known), short: slices.Clone(m.short)}
}

// Given returns the registered credentials, by label.
func (m *Masker) Given() map[string]string {
	return m.Clone().given
}

// Known returns the registered credentials that appear in text.
func (m *Masker) Known(text string) []Match {
	if m == nil {
		return nil
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var found []Match
	for _, k := range m.known {
		if strings.Contains(text, k.Value) {
			found = append(found, k)
		}
	}
	return found
}

// Mask hides the registered credentials in text, and all that the function Mask does.
func (m *Masker) Mask(text string) string {
	return Mask(m.hideKnown(text))
}

func (m *Masker) hideKnown(text string) string {
	for _, match := range m.Known(text) {
		text = strings.ReplaceAll(text, match.Value, Hidden)
	}
	if m == nil {
		return text
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, value := range m.short {
		text = hideWord(text, value)
	}
	return text
}

// hideWord hides a value wherever no letter or digit touches it.
func hideWord(text, value string) string {
	if !strings.Contains(text, value) {
		return text
	}
	touches := func(r rune, size int) bool { return size > 0 && isAlphanumeric(r) }
	parts := strings.Split(text, value)
	var hidden strings.Builder
	for i, before := range parts[:len(parts)-1] {
		hidden.WriteString(before)
		if touches(utf8.DecodeLastRuneInString(before)) || touches(utf8.DecodeRuneInString(parts[i+1])) {
			hidden.WriteString(value)
		} else {
			hidden.WriteString(Hidden)
		}
	}
	return hidden.String() + parts[len(parts)-1]
}
