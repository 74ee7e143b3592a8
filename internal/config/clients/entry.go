package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// An entry is one server in a client's file. Reading it gathers notes and errors.
type entry struct {
	file    *file
	name    string
	members map[string]any // nil if the entry is no object

	workspaceFolder string // what ${workspaceFolder} becomes, which depends on where the server runs
	notes           []string
	err             error
}

func (f *file) entry(name string, value any) *entry {
	members := f.inCommonTerms(jsonv.At[map[string]any](value))
	return &entry{file: f, name: name, members: members, workspaceFolder: f.workspace}
}

// notef adds a sentence whose subject is the server.
func (e *entry) notef(format string, args ...any) {
	note := quote(e.name) + " " + fmt.Sprintf(format, args...)
	if !slices.Contains(e.notes, note) {
		e.notes = append(e.notes, note)
	}
}

// server translates the entry.
func (e *entry) server() *Server {
	if e.members == nil {
		return e.unreachable("its entry is not an object")
	}
	if e.members["disabled"] == true || e.members["enabled"] == false || e.file.excludes(e.name) {
		e.notef("was left out: it is disabled.")
		return &Server{Name: e.name, Disabled: true}
	}
	if e.has("httpUrl", "includeTools") { // only Gemini has these keys
		e.file.dialect = gemini
	}
	url := strings.TrimSpace(cmp.Or(e.text("httpUrl"), e.text("url"), e.text("serverUrl")))
	s := &Server{Name: e.name, Uses: e.uses(), Timeout: e.timeout()}
	switch {
	case e.isWebSocket(url):
		return e.unreachable("mcpdrift does not speak WebSocket")
	case url != "" && e.members["type"] != "stdio":
		e.readRemote(s, url)
	case e.text("command") != "":
		e.readLocal(s)
	case e.file.dialect == zed:
		return e.unreachable("a Zed extension starts it")
	default:
		return e.unreachable("it has neither a command nor a url")
	}
	if leadsBackToEntry(s) {
		const why = "the client starts mcpdrift in its place, so only its entry can say where the real server is"
		return &Server{Name: e.name, Uses: s.Uses, Unreachable: why, IsWrapped: true}
	}
	if s.EnvFile != "" {
		e.notef("reads an env_file; in CI, write that file in a step, or move its variables to env.")
	}
	return s
}

func (e *entry) unreachable(why string) *Server {
	e.notef("cannot be checked: %s.", why)
	return &Server{Name: e.name, Unreachable: why}
}

func (e *entry) isWebSocket(url string) bool {
	return e.members["type"] == "ws" || strings.HasPrefix(url, "ws:") || strings.HasPrefix(url, "wss:")
}

// uses returns the tools that the client lets its model see, or nil for all.
func (e *entry) uses() []string {
	denied := slices.Concat(e.list("disabled_tools"), e.list("excludeTools"), e.list("disabledTools"))
	for _, key := range []string{"enabled_tools", "includeTools", "tools"} {
		if _, isTable := e.members[key].(map[string]any); isTable && key == "tools" {
			continue // Codex keeps each tool's approval there
		}
		allowed := e.list(key)
		for i, tool := range allowed {
			allowed[i], _, _ = strings.Cut(tool, "(") // Gemini takes search(query) for search
		}
		if slices.Contains(allowed, "*") {
			continue
		}
		allowed = slices.DeleteFunc(allowed, func(tool string) bool { return slices.Contains(denied, tool) })
		if len(allowed) > 0 {
			return allowed
		}
	}
	if len(denied) > 0 {
		e.notef("hides some tools from its client, but all will be checked; list those that matter under uses.")
	}
	return nil
}

// timeout keeps only a long limit. A short one suits a warm laptop, not a cold runner.
func (e *entry) timeout() time.Duration {
	const shortest, longest = 120, 3600 // seconds
	seconds, _ := strconv.ParseFloat(e.text("startup_timeout_sec"), 64)
	milliseconds, _ := strconv.ParseFloat(cmp.Or(e.text("startup_timeout_ms"), e.text("timeout")), 64)
	seconds = max(seconds, milliseconds/1000)
	if seconds > shortest {
		return time.Duration(min(seconds, longest)) * time.Second
	}
	return 0
}

// has reports whether the entry has any of the keys.
func (e *entry) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return e.members[key] != nil })
}

func (e *entry) wrongType(keys []string, want string) {
	e.err = errors.Join(e.err, fmt.Errorf("%s must be %s", quote(strings.Join(keys, ".")), want))
}

// text returns the value at keys as a setting, with its variables translated.
func (e *entry) text(keys ...string) string {
	value, _ := jsonv.Get(e.members, keys...)
	switch value := value.(type) {
	case nil:
	case string:
		return e.translate(value)
	case json.Number, bool, int64, float64:
		return fmt.Sprint(value)
	default:
		e.wrongType(keys, "a string")
	}
	return ""
}

// list is text for each item of a list.
func (e *entry) list(keys ...string) []string {
	value, _ := jsonv.Get(e.members, keys...)
	items, ok := value.([]any)
	if !ok && value != nil {
		e.wrongType(keys, "a list")
	}
	var settings []string
	for i := range items {
		settings = append(settings, e.text(append(keys, strconv.Itoa(i))...))
	}
	return settings
}

// table is text for each member of an object, less those that are null.
func (e *entry) table(key string) map[string]string {
	members, ok := e.members[key].(map[string]any)
	if !ok && e.has(key) {
		e.wrongType([]string{key}, "an object")
	}
	settings := map[string]string{}
	for _, name := range jsonv.Keys(members) {
		if members[name] != nil {
			settings[name] = e.text(key, name)
		}
	}
	return settings
}

// readLocal fills in a server that the client starts.
func (e *entry) readLocal(s *Server) {
	cwd := e.cwd()
	if cwd != "." {
		s.Cwd = cwd
	}
	s.EnvFile = e.text("envFile")
	// The paths so far start at our config. Those that the server gets start at its cwd.
	e.workspaceFolder = e.file.workspaceFrom(cwd)
	words := e.commandLine()
	s.Command = words[0]
	s.Args = words[1:]
	for name, value := range e.table("env") {
		set(&s.Env, name, value)
	}
	// Codex and Goose list the variables to pass on, by name or as {name}.
	for _, item := range jsonv.At[[]any](e.members, "env_vars") {
		name := cmp.Or(jsonv.At[string](item), jsonv.At[string](item, "name"))
		if name != "" && s.Env[name] == "" {
			set(&s.Env, name, vars.Part{Variable: name, HasDefault: !secret.IsCredentialName(name)}.String())
		}
	}
	unwrapRecorder(s)
	e.replaceBridge(s)
}

// cwd returns the folder that the server runs in, as seen from our config.
func (e *entry) cwd() string {
	cwd := e.text("cwd")
	workspace := e.file.workspace
	hadVariable := strings.Contains(fmt.Sprint(e.members["cwd"]), "${")
	if cwd != "" && !hadVariable && !filepath.IsAbs(cwd) && workspace != "." {
		return path.Join(workspace, cwd)
	}
	return cmp.Or(cwd, workspace)
}

// workspaceFrom returns the way from cwd to the workspace, relative if that is known.
func (f *file) workspaceFrom(cwd string) string {
	relative, err := filepath.Rel(cwd, f.workspace)
	if err != nil || strings.Contains(cwd, "${") {
		return f.folder + "/" + f.workspace
	}
	return filepath.ToSlash(relative)
}

// commandLine returns the program, and then its arguments.
func (e *entry) commandLine() []string {
	words := append([]string{strings.TrimSpace(e.text("command"))}, e.list("args")...)
	isCmd := strings.EqualFold(strings.TrimSuffix(words[0], ".exe"), "cmd")
	if isCmd && len(words) > 2 && strings.EqualFold(words[1], "/c") {
		words = words[2:] // only Windows clients need the wrapper
	}
	// Cursor splits a command at its spaces. A path or a quoted name may hold its own.
	split := strings.Fields(words[0])
	if len(split) > 1 && !strings.ContainsAny(split[0], `/\`) && !strings.ContainsAny(words[0], `"'`) {
		return append(split, words[1:]...)
	}
	return words
}

// readRemote fills in a server that the client reaches at url.
func (e *entry) readRemote(s *Server, url string) {
	s.URL = url
	for _, key := range []string{"headers", "http_headers"} {
		for name, value := range e.table(key) {
			set(&s.Headers, name, value)
		}
	}
	for name, variable := range e.table("env_http_headers") {
		set(&s.Headers, name, "${"+variable+":-}") // Codex leaves the header out if that is empty
	}
	if variable := e.text("bearer_token_env_var"); variable != "" {
		set(&s.Headers, "Authorization", "Bearer ${"+variable+"}")
	}
	if e.has("headersHelper", "http_headers_helper") {
		e.notef("gets headers from a helper, which was not imported; " +
			"add headers, or a token_command that prints the token alone.")
	}
	if e.has("authProviderType") && e.members["authProviderType"] != "dynamic_discovery" {
		e.notef("logs in with Google's credentials; add a token_command, such as gcloud auth print-access-token.")
	}
	s.OAuth = e.oauth()
	switch e.file.dialect {
	case continueDev:
		s.CAFile = jsonv.At[string](e.members, "requestOptions", "caBundlePath")
		if key := e.text("apiKey"); key != "" {
			set(&s.Headers, "Authorization", "Bearer "+key)
		}
	case goose: // its env is for the url and headers
		env := e.table("env")
		s.URL = fillFrom(env, s.URL)
		for name, value := range s.Headers {
			s.Headers[name] = fillFrom(env, value)
		}
	}
}

// oauth returns the entry's client credentials, or nil.
func (e *entry) oauth() *OAuth {
	id := cmp.Or(e.text("auth", "CLIENT_ID"), e.text("oauth", "clientId"), e.text("oauth", "client_id"))
	secret := cmp.Or(e.text("auth", "CLIENT_SECRET"), e.text("oauth", "clientSecret"), e.text("oauth", "client_secret"))
	if id == "" || secret == "" {
		if e.has("auth", "oauth") {
			e.notef("logs in through a browser; use mcpdrift login, or add headers, token_command or oauth.")
		}
		return nil
	}
	e.notef("will log in with the client credentials grant; check that its OAuth client may use it, and that oauth has a token_url.")
	scopes := slices.Concat(e.list("auth", "scopes"), e.list("oauth", "scopes"), strings.Fields(e.text("oauth", "scope")))
	return &OAuth{
		ClientID:     id,
		ClientSecret: secret,
		Scopes:       scopes,
		TokenURL:     e.text("oauth", "tokenUrl"),
	}
}

// replaceBridge replaces mcp-remote, a bridge that would open a browser, with the URL behind it.
func (e *entry) replaceBridge(s *Server) {
	words := append([]string{s.Command}, s.Args...)
	bridge := slices.IndexFunc(words, isBridge)
	if bridge < 0 {
		return
	}
	remote := Server{
		Name:    s.Name,
		Uses:    s.Uses,
		Timeout: s.Timeout,
		EnvFile: s.EnvFile,
		CAFile:  s.Env["NODE_EXTRA_CA_CERTS"],
	}
	for i := bridge + 1; i < len(words); i++ {
		word := fillFrom(s.Env, words[i]) // as the bridge does
		previous := words[i-1]
		switch {
		case previous == "--header":
			name, value, _ := strings.Cut(word, ":")
			set(&remote.Headers, strings.TrimSpace(name), strings.TrimSpace(value))
		case remote.URL != "" || previous == "--resource":
		case strings.HasPrefix(word, "http") && strings.Contains(word, "://"):
			remote.URL = word
		case i == bridge+1 && strings.HasPrefix(word, "${"):
			remote.URL = word
		}
	}
	if remote.URL == "" {
		return
	}
	*s = remote
	if len(s.Headers) == 0 {
		e.notef("is now reached without mcp-remote. " +
			"If that logged in through a browser, use mcpdrift login, or add headers, token_command or oauth.")
	}
}

func isBridge(word string) bool {
	return path.Base(word) == "mcp-remote" || strings.HasPrefix(word, "mcp-remote@")
}
