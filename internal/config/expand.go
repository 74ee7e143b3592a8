package config

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// An expander fills in one entry's variables, and tells the masker of their
// credentials. It gathers errors, so that one run names every variable that is missing.
type expander struct {
	server  *Server
	masker  *secret.Masker
	envFile map[string]string
	err     error
}

func (s *Server) newExpander(m *secret.Masker) *expander {
	x := &expander{server: s, masker: m}
	path := x.path(s.EnvFile, "env_file")
	if path != "" && x.err == nil {
		x.loadEnvFile(path)
	}
	return x
}

func (x *expander) loadEnvFile(path string) {
	keys := []string{"env_file"}
	var err error
	x.envFile, err = readEnvFile(path)
	switch {
	case errors.Is(err, errEnvSyntax):
		x.fail(keys, "%s %v", path, err)
	case err != nil:
		x.fail(keys, "cannot read env_file: %v", err)
	}
}

func (x *expander) fail(keys []string, format string, args ...any) {
	x.err = errors.Join(x.err, x.server.errorf(keys, format, args...))
}

// expand fills in the setting at keys.
func (x *expander) expand(setting string, keys ...string) string {
	template, err := vars.Parse(setting)
	if err != nil {
		x.fail(keys, "%v", err)
	}
	var b strings.Builder
	for _, part := range template {
		if part.Variable == "" {
			b.WriteString(part.Text)
			continue
		}
		value := x.variable(part, keys)
		x.masker.Offer(part.Variable, value)
		b.WriteString(value)
	}
	return b.String()
}

// variable returns the value of a variable in the setting at keys.
func (x *expander) variable(part vars.Part, keys []string) string {
	name := part.Variable
	value, isSet := os.LookupEnv(name)
	fromFile, inFile := x.envFile[name]
	switch {
	case value != "":
		return value
	case fromFile != "":
		return fromFile
	case part.HasDefault:
		return part.Text
	case !isSet && !inFile && secret.IsCredentialName(name):
		// A default would be committed. And an MCP client passes few variables on to the record or serve that it starts.
		x.fail(keys, "the variable %s is not set; set it where mcpdrift starts, "+
			"which for an MCP client is the server's env, or put it in the entry's env_file", name)
	case !isSet && !inFile:
		x.fail(keys, "the variable %s is not set; set it, or write ${%[1]s:-default}", name)
	case secret.IsCredentialName(name) || secret.IsCredentialName(keys[len(keys)-1]):
		// This is how GitHub passes a secret that is missing, or withheld from a fork.
		x.fail(keys, "the variable %s is empty; "+
			"in CI, check that the job is given the secret, or write ${%[1]s:-} to allow this", name)
	}
	return ""
}

// trimmed is expand for a setting in which outer space means nothing. A secret
// pasted into a CI setting often ends in a line break.
func (x *expander) trimmed(setting string, keys ...string) string {
	return strings.TrimSpace(x.expand(setting, keys...))
}

func (x *expander) path(setting, key string) string {
	if setting == "" {
		return ""
	}
	return x.server.Path(x.expand(setting, key))
}

func (x *expander) words(settings []string, key string) []string {
	var words []string
	for i, setting := range settings {
		words = append(words, x.expand(setting, key, strconv.Itoa(i)))
	}
	x.masker.OfferArgs(words)
	return words
}
