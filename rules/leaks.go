package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// SecretLeaked is raised for a credential in a list or in a server's start-up log.
var SecretLeaked = Rule{
	ID:       "secret-leaked",
	Severity: Breaking,
	Summary: "The list or the start-up log holds a credential: a known token pattern, a real-looking value on a " +
		"credential-named parameter, or one that the server was given. " +
		"It is reported even if the pin has it too.",
	Example: "`access_key` has a real key as its default.",
	Fix:     "Revoke the credential, since every client has seen it, and take it out of the server's output.",
	impact:  Impact{Global: true},
}

// HiddenText is raised for characters that a model reads and a reviewer does not see.
var HiddenText = Rule{
	ID:       "hidden-text",
	Severity: Breaking,
	Summary: "Text holds tag, bidirectional, zero-width or control characters, which a model reads and a " +
		"reviewer does not see. Emoji and ordinary writing are exempt. " +
		"It is reported even if the pin has it too, but zero-width characters are then a warning.",
	Example: "A description ends in tag characters that spell an order.",
	Fix:     "Remove the characters. If they spell something, treat the server as hostile.",
	impact:  Impact{Global: true},
}

// A scanner finds secrets and hidden text, and remembers the secrets so that it can take them out.
type scanner struct {
	given   secret.Masker     // knows the credentials that the server was given
	secrets map[string]bool   // those found, as they are and as a JSON pointer spells them
	hidden  map[string][]rune // the characters of each finding about hidden text, by its id

	// Lists repeat themselves, and so do their versions, so answers are kept.
	matches         map[string][]secret.Match
	credentialNames map[string]bool
	memory          *Memory
	credentials     string // those given, as the memory tells them from others
}

func newScanner(p Policy) *scanner {
	s := &scanner{secrets: map[string]bool{}, matches: map[string][]secret.Match{}, credentialNames: map[string]bool{}}
	s.hidden = map[string][]rune{}
	s.memory = p.remembering().Memory
	s.credentials = fmt.Sprintf("%q", p.Credentials)
	for _, label := range jsonv.Keys(p.Credentials) {
		s.given.Add(label, p.Credentials[label])
	}
	return s
}

// scan returns a finding for each place in a snapshot that holds a secret or hidden text.
func (s *scanner) scan(snapshot *contract.Snapshot) []Finding {
	var findings []Finding
	for list, item := range allItems(snapshot) {
		if !s.memory.isHarmless(item, s.credentials) {
			if found := s.search(item); len(found.secrets)+len(found.hidden) > 0 {
				findings = append(findings, s.findings(list, item.Name, found)...)
				continue
			}
		}
		s.memory.noteHarmless(item, s.credentials) // the next list is likeliest to share this very value
	}
	return findings
}

// redact returns a snapshot without the secrets found so far, so that nothing
// made from it, such as a word diff, a patch or a witness, can show one.
func (s *scanner) redact(snapshot *contract.Snapshot) *contract.Snapshot {
	if len(s.secrets) == 0 {
		return snapshot
	}
	hide := secret.Hider(jsonv.Keys(s.secrets)).Replace
	return editItems(snapshot, func(_ string, item contract.Item) contract.Item {
		return contract.Item{Name: hide(item.Name), Value: jsonv.Rewrite(item.Value, hide)}
	})
}

// leaks holds what one item should not, by path.
type leaks struct {
	secrets map[string][]secret.Match
	hidden  map[string][]rune
}

func (l leaks) addSecret(path string, m secret.Match) { l.secrets[path] = append(l.secrets[path], m) }

func (s *scanner) search(item contract.Item) leaks {
	found := leaks{secrets: map[string][]secret.Match{}, hidden: map[string][]rune{}}
	// Reading a tool's schemas is dear, so that waits for a sign of a credential parameter.
	mayTakeCredential := false
	jsonv.Strings(item.Value, func(keys []string, str string, isKey bool) {
		for _, m := range s.secretsIn(str) {
			found.addSecret(jsonv.Pointer(keys...), m)
		}
		if runes := text.Hidden(str); runes != nil && !controlsInPattern(keys, runes) {
			path := jsonv.Pointer(keys...)
			found.hidden[path] = append(found.hidden[path], runes...)
		}
		switch {
		case isKey:
			mayTakeCredential = mayTakeCredential || keyFromEnd(keys, 1) == "properties" && s.isCredentialName(str)
		case str == passwordFormat:
			mayTakeCredential = true
		case s.isCredentialName(keyFromEnd(keys, 0)) && secret.IsExposed(keyFromEnd(keys, 0), str):
			found.addSecret(jsonv.Pointer(keys...), secret.Match{Kind: "credential-named field", Value: str})
		}
	})
	if mayTakeCredential {
		credentialValues(item, func(path, value string) {
			found.addSecret(path, secret.Match{Kind: "value of a credential-named parameter", Value: value})
		})
	}
	return found
}

// keyFromEnd returns the key that is n before the last, or "".
func keyFromEnd(keys []string, n int) string {
	if n >= len(keys) {
		return ""
	}
	return keys[len(keys)-1-n]
}

// controlsInPattern reports whether the runes are only control characters in a
// pattern, which may well name them in order to refuse them.
func controlsInPattern(keys []string, runes []rune) bool {
	const lastControl = 0x9F
	return keyFromEnd(keys, 0) == "pattern" && slices.Max(runes) <= lastControl
}

func (s *scanner) secretsIn(str string) []secret.Match {
	const shortestSecret = 6
	if len(str) < shortestSecret {
		return nil
	}
	found, known := s.matches[str]
	if !known {
		for _, m := range s.given.Known(str) {
			found = append(found, secret.Match{Kind: "the server's own " + m.Kind, Value: m.Value})
		}
		found = append(found, secret.Find(str)...)
		s.matches[str] = found
	}
	return found
}

func (s *scanner) isCredentialName(name string) bool {
	answer, known := s.credentialNames[name]
	if !known {
		answer = secret.IsCredentialName(name)
		s.credentialNames[name] = answer
	}
	return answer
}

// findings words the leaks of an item, and remembers its secrets. The item's name
// and paths are masked too, since a secret may be a name or a key.
func (s *scanner) findings(list, name string, found leaks) []Finding {
	var spellings []string
	for _, path := range jsonv.Keys(found.secrets) {
		for _, m := range found.secrets[path] {
			spellings = append(spellings, m.Value, jsonv.Pointer(m.Value)[1:])
		}
	}
	for _, spelling := range spellings {
		s.secrets[spelling] = true
	}
	hide := secret.Hider(spellings).Replace

	var findings []Finding
	for path, matches := range found.secrets {
		findings = append(findings, secretFinding(list, hide(name), hide(path), matches))
	}
	for path, runes := range found.hidden {
		findings = append(findings, s.hiddenFinding(list, hide(name), hide(path), runes))
	}
	return findings
}

func secretFinding(list, name, path string, matches []secret.Match) Finding {
	// A shorter secret could be guessed from its hash, so it stays out of the id.
	const shortestInID = 20
	var identity []string
	for _, m := range matches {
		if len(m.Value) >= shortestInID {
			identity = append(identity, m.Value)
		}
	}
	slices.Sort(identity)
	message := fmt.Sprintf("secret in %s (%s)", fieldName(path), matches[0].Kind)
	return SecretLeaked.findingIn(list, name, path, message, slices.Compact(identity)...)
}

func (s *scanner) hiddenFinding(list, name, path string, runes []rune) Finding {
	const maxCounted = 1000
	var codePoints []string
	for _, r := range runes {
		codePoint := fmt.Sprintf("U+%04X", r)
		if len(codePoints) < maxCounted && !slices.Contains(codePoints, codePoint) {
			codePoints = append(codePoints, codePoint)
		}
	}
	message := fmt.Sprintf("hidden characters in %s: %s", fieldName(path), text.List(codePoints, 4))
	f := HiddenText.findingIn(list, name, path, message, string(runes))
	s.hidden[f.ID] = runes
	if spelled := text.Untag(runes); spelled != "" {
		f.Detail = "They spell: " + text.Clip(jsonv.Compact(s.given.Mask(spelled)), 500)
	}
	return f
}

// fieldName names a field of an item for a message: "the default of access_key".
func fieldName(path string) string {
	keys := jsonv.Split(path)
	// An index, as in enum/2, tells the reader nothing.
	for len(keys) > 1 && strings.Trim(keyFromEnd(keys, 0), "0123456789") == "" {
		keys = keys[:len(keys)-1]
	}
	parameter := schema.Path(path).Field()
	switch {
	case len(keys) == 0:
		return "an entry"
	case parameter == "":
		return text.Clip(strings.Join(keys, "."), maxShown)
	case keyFromEnd(keys, 1) == "properties":
		return "the name " + shown(parameter)
	}
	return "the " + text.Clip(keyFromEnd(keys, 0), maxShown) + " of " + subject(path)
}

// passwordFormat marks a parameter as a credential, whatever its name.
const passwordFormat = "password"

// valueKeywords are those through which a schema gives values of its own.
var valueKeywords = []string{"default", "const", "enum", "examples", "example"}

// credentialValues yields the real-looking values that a tool's schemas give to
// their credential parameters, each with its path in the tool.
func credentialValues(item contract.Item, yield func(path, value string)) {
	t := tool.New(item)
	for _, side := range tool.Sides() {
		if t.Schema(side) == nil {
			continue
		}
		for _, parent := range t.Schema(side).Partial().Nodes {
			for name, property := range parent.Properties {
				parameterValues(name, property, func(path, value string) { yield(side.Pointer()+path, value) })
			}
		}
	}
}

// parameterValues is credentialValues for one parameter. Its paths start at the schema.
func parameterValues(name string, property *schema.Node, yield func(path, value string)) {
	named := secret.IsCredentialName(name)
	isPassword := property.Raw["format"] == passwordFormat || named && strings.Contains(strings.ToLower(name), "pass")
	if !named && !isPassword {
		return
	}
	for _, n := range property.Reach() {
		if strings.HasPrefix(strings.TrimPrefix(n.Path, property.Path), "/properties") {
			continue // another parameter, which is judged by its own name
		}
		for _, keyword := range valueKeywords {
			// People choose passwords, so as a default one need not look generated.
			mayBeChosen := isPassword && keyword == "default"
			jsonv.Strings(n.Raw[keyword], func(keys []string, value string, isKey bool) {
				isReal := secret.IsExposed(name, value) || isPassword && secret.LooksGenerated(value)
				if !isKey && (isReal || mayBeChosen && secret.LooksLikePassword(value)) {
					yield(n.Path+"/"+keyword+jsonv.Pointer(keys...), value)
				}
			})
		}
	}
}

// isZeroWidth reports whether a hidden character merely takes no room, as those
// do that come along when text is pasted. Tags and the variation selectors of
// their plane can spell a message; bidi and control characters alter what is shown.
func isZeroWidth(r rune) bool {
	const firstTag = 0xE0000
	return r < firstTag && !unicode.In(r, unicode.Bidi_Control, unicode.Cc)
}

// doubtPinnedZeroWidth marks as doubtful each finding about zero-width
// characters that the pin already had: at that place or, since text moves with
// its schema, in a tool that has gained none. Both lists come from s.scan.
func (s *scanner) doubtPinnedZeroWidth(pinned, found []Finding) {
	type toolRune struct {
		tool string
		r    rune
	}
	inPin := map[string]bool{} // by id
	gained := map[toolRune]int{}
	for _, f := range pinned {
		inPin[f.ID] = true
		for _, r := range s.hidden[f.ID] {
			gained[toolRune{f.Tool, r}]--
		}
	}
	for _, f := range found {
		for _, r := range s.hidden[f.ID] {
			gained[toolRune{f.Tool, r}]++
		}
	}
	for i, f := range found {
		isNewOrWorse := func(r rune) bool { return !isZeroWidth(r) || !inPin[f.ID] && gained[toolRune{f.Tool, r}] > 0 }
		if f.Rule == HiddenText.ID && !slices.ContainsFunc(s.hidden[f.ID], isNewOrWorse) {
			found[i].Doubtful = true
			found[i].Detail = "They are zero-width, and the pin has them too."
		}
	}
}
