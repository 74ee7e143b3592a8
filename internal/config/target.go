package config

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// Target expands the entry's variables, and registers its credentials with m.
// Nothing is expanded earlier, so that one server's missing variable stops
// neither the others nor the commands that work offline.
func (s *Server) Target(m *secret.Masker) (mcp.Target, error) {
	if s.Command == "" && s.URL == "" {
		return mcp.Target{}, s.errNoAddress()
	}
	x := s.newExpander(m)
	t := mcp.Target{
		Command:      x.expand(s.Command, "command"),
		Args:         x.words(s.Args, "args"),
		Dir:          x.path(s.Cwd, "cwd"),
		InheritEnv:   s.InheritEnv,
		URL:          x.trimmed(s.URL, "url"),
		TokenCommand: x.words(s.TokenCommand, "token_command"),
		CAFile:       x.path(s.CAFile, "ca_file"),
		CertFile:     x.path(s.ClientCert, "client_cert"),
		KeyFile:      x.path(s.ClientKey, "client_key"),
		Env:          x.env(),
		Headers:      x.headers(),
		OAuth:        x.oauth(),
		Login:        x.login(),
		Masker:       m,
	}
	m.Offer("url", t.URL)
	if t.InheritEnv && t.Command != "" {
		m.OfferEnviron(os.Environ())
	}
	if t.Dir == "" && !s.typed {
		t.Dir = s.Path(".")
	}
	if s.Capabilities != nil {
		t.Capabilities = json.RawMessage(jsonv.Compact(s.Capabilities))
	}
	if x.err == nil {
		x.checkHeaders()
		x.checkAddress(t)
	}
	if x.err != nil {
		return mcp.Target{}, x.err
	}
	return t, nil
}

func (x *expander) env() map[string]string {
	var env map[string]string
	if x.server.Command != "" {
		env = maps.Clone(x.envFile)
	}
	for _, name := range jsonv.Keys(x.server.Env) {
		env = with(env, name, x.expand(x.server.Env[name], "env", name))
	}
	for _, name := range jsonv.Keys(env) {
		x.masker.Offer(name, env[name])
	}
	return env
}

func (x *expander) headers() map[string]string {
	var headers map[string]string
	for _, name := range jsonv.Keys(x.server.Headers) {
		value := x.trimmed(x.server.Headers[name], "headers", name)
		if value == "" && x.server.Headers[name] != "" {
			continue
		}
		x.masker.Offer(name, value)
		headers = with(headers, name, value)
	}
	return headers
}

func (x *expander) oauth() *mcp.OAuth {
	settings := x.server.OAuth
	if settings == nil {
		return nil
	}
	oauth := &mcp.OAuth{
		ClientID:     x.trimmed(settings.ClientID, "oauth", "client_id"),
		ClientSecret: x.trimmed(settings.ClientSecret, "oauth", "client_secret"),
		Scopes:       x.words(settings.Scopes, "oauth"),
		TokenURL:     x.expand(settings.TokenURL, "oauth", "token_url"),
		Resource:     x.trimmed(settings.Resource, "oauth", "resource"),
	}
	x.masker.Add("client_secret", oauth.ClientSecret)
	x.masker.Offer("token_url", oauth.TokenURL)
	return oauth
}

// checkHeaders refuses what a shell makes of Bearer $TOKEN: in double quotes the
// token may be missing, and in single quotes it is plain text.
func (x *expander) checkHeaders() {
	for _, name := range jsonv.Keys(x.server.Headers) {
		words := strings.Fields(x.server.Headers[name])
		if len(words) == 0 || !secret.IsCredentialName(name) {
			continue
		}
		keys := []string{"headers", name}
		last := words[len(words)-1]
		switch {
		case len(words) == 1 && strings.EqualFold(last, "bearer"):
			x.fail(keys, "no token follows Bearer; write 'Bearer ${VAR}', in single quotes in a shell")
		case isBareVariable(last):
			x.fail(keys, "a variable needs braces; write ${%s}", strings.TrimPrefix(last, "$"))
		}
	}
}

func isBareVariable(word string) bool {
	name, ok := strings.CutPrefix(word, "$")
	return ok && name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

// checkAddress refuses what shows only once variables and flags are filled in.
func (x *expander) checkAddress(t mcp.Target) {
	name := x.server.Name
	switch {
	case t.URL != "" && !strings.Contains(t.URL, "://"):
		x.fail([]string{"url"}, "a url starts with https:// or http://")
	case t.Command == "" && x.server.Command != "", t.URL == "" && x.server.URL != "":
		x.fail(nil, "the command or url of %s is empty once its variables are filled in", name)
	case t.URL == "" && len(t.Headers) > 0:
		x.fail([]string{"headers", jsonv.Keys(t.Headers)[0]}, "headers go to a url, and %s is a command; use env", name)
	case t.Command == "" && len(t.Env) > 0:
		x.fail([]string{"env", jsonv.Keys(t.Env)[0]}, "env goes to a command, and %s is a url; use a header", name)
	case !x.server.typed && holdsArguments(t.Command, t.Dir):
		program, _, _ := strings.Cut(strings.TrimSpace(x.server.Command), " ")
		const message = "command names one program, and no shell splits it; move what follows %q to args: [...]"
		x.fail([]string{"command"}, message, program)
	}
}

// holdsArguments reports whether command is a whole line, and not a program with a space in its path.
func holdsArguments(command, dir string) bool {
	if !strings.Contains(command, " ") || filepath.IsAbs(command) {
		return false
	}
	_, notOnPath := exec.LookPath(command)
	_, notInDir := os.Stat(filepath.Join(dir, command))
	return notOnPath != nil && notInDir != nil
}
