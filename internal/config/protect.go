package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// An envNamer keeps credentials out of the file, by giving each the name of an environment variable.
type envNamer struct {
	values map[string]string // by variable; "" for those that the file already uses
	notes  []string          // which variables the user must set
}

// newEnvNamer returns a namer that gives the taken variables no other meaning.
func newEnvNamer(taken []string) *envNamer {
	n := &envNamer{values: map[string]string{}}
	for _, variable := range taken {
		n.values[variable] = ""
	}
	return n
}

// A slot is where a setting stands in a server's entry.
type slot struct {
	server      string
	description string // for notes, as in "header X-Api-Key"
	name        string // the setting's own name, which may say that it is a credential
	preferred   string // the best name for a variable in its place
}

// protect replaces every literal credential in s. If its settings are private, as those are that
// git does not hold yet, it also replaces whatever is not plainly harmless.
func (n *envNamer) protect(s *Server) {
	names := append(launch.Names(s.Command, s.Args), s.Name)
	if len(s.TokenCommand) > 0 {
		names = append(names, launch.Names(s.TokenCommand[0], s.TokenCommand[1:])...)
	}
	hide := func(at slot, setting string) string {
		setting = n.hide(at, setting)
		if s.isPrivate {
			setting = n.withhold(at, setting, names)
		}
		return setting
	}
	for _, name := range jsonv.Keys(s.Env) {
		s.Env[name] = hide(envSlot(s, name), s.Env[name])
	}
	for _, name := range jsonv.Keys(s.Headers) {
		s.Headers[name] = hide(serverSlot(s, "header "+name, name), s.Headers[name])
	}
	s.URL = hide(serverSlot(s, "the url", "url"), s.URL)
	s.Command = hide(serverSlot(s, "the command", "command"), s.Command)
	for _, args := range [][]string{s.Args, s.TokenCommand} {
		for i := range args {
			name, value := secret.Argument(args, i)
			prefix := strings.TrimSuffix(args[i], value)
			args[i] = prefix + hide(serverSlot(s, "the arguments", name), value)
		}
	}
	if s.OAuth != nil {
		s.OAuth.ClientSecret = hide(serverSlot(s, "oauth", "client_secret"), s.OAuth.ClientSecret)
	}
}

// envSlot prefers the name of the variable that the server reads.
func envSlot(s *Server, name string) slot {
	preferred := vars.Name(name)
	if !secret.IsCredentialName(name) && strings.ContainsAny(s.Env[name], " ;:") && !isDoubtedWhole(name, s.Env[name]) {
		preferred += "_SECRET" // only a part of the value is hidden
	}
	return slot{server: s.Name, description: "env " + name, name: name, preferred: preferred}
}

func isDoubtedWhole(name, value string) bool {
	return slices.Equal(secret.Doubts(name, value), []secret.Span{{Start: 0, End: len(value)}})
}

// serverSlot prefers a name such as VENDOR_API_KEY or VENDOR_TOKEN.
func serverSlot(s *Server, description, name string) slot {
	kind := strings.TrimPrefix(vars.Name(name), "X_")
	if kind == "AUTHORIZATION" || !secret.IsCredentialName(kind) {
		kind = "TOKEN"
	}
	return slot{server: s.Name, description: description, name: name, preferred: vars.Name(s.Name, kind)}
}

// hide returns a setting with a variable for each credential in it.
func (n *envNamer) hide(at slot, setting string) string {
	template, err := vars.Parse(setting)
	if err != nil || !template.HasVariables() {
		text := vars.Unescape(setting)
		return n.replace(at, text, secret.InSetting(at.name, text)).String()
	}
	var inURL []string // a URL's credentials are known by their position, which no single part shows
	if strings.Contains(setting, "://") {
		inURL = secret.InURL(setting)
	}
	var safe vars.Template
	for _, part := range template {
		credentials := slices.Concat(secret.InSetting(nameOfPart(part, at.name), part.Text), inURL)
		inPart := func(credential string) bool { return strings.Contains(part.Text, credential) }
		switch {
		case part.Variable == "":
			safe = append(safe, n.replace(at, part.Text, credentials)...)
		case slices.ContainsFunc(credentials, inPart):
			safe = append(safe, vars.Part{Variable: part.Variable})
			const note = "The default in %s of %s is a credential and was not written; set %s."
			n.notes = append(n.notes, fmt.Sprintf(note, at.description, at.server, part.Variable))
		default:
			safe = append(safe, part)
		}
	}
	return safe.String()
}

// withhold returns a setting with a variable for each part that is not plainly harmless.
// The names are words that are known to be none of the server's secrets.
func (n *envNamer) withhold(at slot, setting string, names []string) string {
	template, err := vars.Parse(setting)
	if err != nil {
		return setting // it is refused when the config is read back
	}
	var flat strings.Builder
	for _, part := range template {
		if part.Variable == "" {
			flat.WriteString(part.Text)
		} else {
			flat.WriteString(secret.Blank)
		}
	}
	doubts := secret.Doubts(at.name, flat.String(), names...)
	var safe vars.Template
	offset := 0 // of the part, in flat
	for _, part := range template {
		if part.Variable != "" {
			safe = append(safe, n.withHarmlessDefault(at, part))
			offset += len(secret.Blank)
			continue
		}
		copied := 0
		for _, doubt := range doubts {
			start := max(doubt.Start-offset, 0)
			end := min(doubt.End-offset, len(part.Text))
			if start < end {
				safe = append(safe, vars.Part{Text: part.Text[copied:start]}, n.withheld(at, part.Text[start:end]))
				copied = end
			}
		}
		safe = append(safe, vars.Part{Text: part.Text[copied:]})
		offset += len(part.Text)
	}
	return safe.String()
}

// withheld returns the variable that takes the place of a doubtful value.
func (n *envNamer) withheld(at slot, value string) vars.Part {
	variable := n.variableFor(at, value)
	const note = "A value in %s of %s may be a credential, so it was written as ${%s}; " +
		"set %[3]s wherever mcpdrift runs, or put the value back if it is no secret."
	n.notes = append(n.notes, fmt.Sprintf(note, at.description, at.server, variable))
	return vars.Part{Variable: variable}
}

// withHarmlessDefault drops a variable's default, unless that is plainly harmless.
func (n *envNamer) withHarmlessDefault(at slot, part vars.Part) vars.Part {
	if secret.Doubts(part.Variable, part.Text) == nil {
		return part
	}
	const note = "The default in %s of %s may be a credential and was not written; set %s."
	n.notes = append(n.notes, fmt.Sprintf(note, at.description, at.server, part.Variable))
	return vars.Part{Variable: part.Variable}
}

// nameOfPart returns the name to judge a part by, in a setting that has variables.
func nameOfPart(part vars.Part, settingName string) string {
	switch {
	case secret.IsCredentialName(part.Variable):
		return part.Variable
	case part.Variable == "" && !secret.LooksGenerated(secret.CutScheme(strings.Trim(part.Text, " :;="))):
		return "" // the text around a variable, as in "Bearer ${TOKEN}"
	}
	return settingName
}

// replace splits literal text at the given credentials, and puts a variable in place of each.
func (n *envNamer) replace(at slot, text string, credentials []string) vars.Template {
	for i, credential := range credentials {
		start := credentialIndex(text, credential)
		if start < 0 || credential == "" {
			continue
		}
		variable := n.variableFor(at, credential)
		const note = "The credential in %s of %s was written as ${%s}; set %[3]s wherever mcpdrift runs."
		n.notes = append(n.notes, fmt.Sprintf(note, at.description, at.server, variable))
		remaining := slices.Clone(credentials[i:])
		if len(credential) < 12 { // elsewhere in the text it may be a plain word
			remaining = slices.DeleteFunc(remaining, func(other string) bool { return other == credential })
		}
		before := n.replace(at, text[:start], remaining)
		after := n.replace(at, text[start+len(credential):], remaining)
		return slices.Concat(before, vars.Template{{Variable: variable}}, after)
	}
	return vars.Template{{Text: text}}
}

// credentialIndex returns where text uses a credential as one, or -1. In a URL the
// password may also be the scheme or the user's name, as in postgres://postgres:postgres@.
func credentialIndex(text, credential string) int {
	if strings.Contains(text, "://") {
		for _, marked := range []string{":" + credential + "@", "=" + credential} {
			if i := strings.Index(text, marked); i >= 0 {
				return i + 1
			}
		}
	}
	return strings.Index(text, credential)
}

// variableFor returns the name under which to keep value.
func (n *envNamer) variableFor(at slot, value string) string {
	name := shellVariable(at.preferred, value)
	if name == "" {
		name = n.freeVariable(at, value)
	}
	n.values[name] = value
	return name
}

// shellVariable returns the variable that a shell filled in to give value, or "".
func shellVariable(preferred, value string) string {
	if os.Getenv(preferred) == value {
		return preferred
	}
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		name, held, _ := strings.Cut(pair, "=")
		if held == value && len(value) >= 8 && name == vars.Name(name) && secret.IsCredentialName(name) {
			return name
		}
	}
	return ""
}

// freeVariable returns the first of API_KEY, SERVER_API_KEY, API_KEY_3 and so on that holds no other value.
func (n *envNamer) freeVariable(at slot, value string) string {
	name := at.preferred
	for next := 2; ; next++ {
		held, taken := n.values[name]
		if !taken || held == value {
			return name
		}
		name = fmt.Sprintf("%s_%d", at.preferred, next)
		if next == 2 && !strings.HasPrefix(at.preferred, vars.Name(at.server)+"_") {
			name = vars.Name(at.server, at.preferred)
		}
	}
}
