package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Server is one entry of servers. Its text holds ${VAR} unexpanded.
type Server struct {
	Name string `yaml:"-"`

	// The program that serves MCP over stdio or, with url, at that address. No shell is involved.
	Command string `yaml:"command,omitempty"`
	// The command's arguments.
	Args []string `yaml:"args,omitempty,flow"`
	// The folder to start the command in; by default, this file's.
	Cwd string `yaml:"cwd,omitempty"`
	// Variables for the command, on top of a small base environment.
	Env map[string]string `yaml:"env,omitempty"`
	// A dotenv file. Its variables go to the command, and fill ${VAR} in this entry.
	EnvFile string `yaml:"env_file,omitempty"`
	// Give the command the whole environment, other secrets included.
	InheritEnv bool `yaml:"inherit_env,omitempty"`

	// A Streamable HTTP or HTTP+SSE endpoint; the transport is detected.
	URL string `yaml:"url,omitempty"`
	// Headers for every request, as in Authorization: "Bearer ${TOKEN}".
	Headers map[string]string `yaml:"headers,omitempty"`
	// A command that prints a bearer token: a list of words, or a line for the shell.
	TokenCommand CommandLine `yaml:"token_command,omitempty,flow"`
	// OAuth client credentials.
	OAuth *OAuth `yaml:"oauth,omitempty"`
	// A browser login, made with: mcpdrift login NAME. Most need no settings.
	Login *Login `yaml:"login,omitempty"`
	// A PEM file of certificate authorities to trust besides the system's.
	CAFile string `yaml:"ca_file,omitempty"`
	// A PEM file with the client certificate to present.
	ClientCert string `yaml:"client_cert,omitempty"`
	// A PEM file with that certificate's key; by default, client_cert holds both.
	ClientKey string `yaml:"client_key,omitempty"`

	// Further ways to start this server, by name. They share its version, tags and acceptances.
	Modes map[string]Mode `yaml:"modes,omitempty"`
	// Every tool must say that it only reads.
	ReadOnly bool `yaml:"read_only,omitempty"`
	// The most tokens that the list may cost.
	MaxTokens tokenCount `yaml:"max_tokens,omitempty"`

	// Someone else releases this server, and we depend on it.
	Vendor bool `yaml:"vendor,omitempty"`
	// Why this server is not checked. Commands reach it only if they are given its name.
	Skip string `yaml:"skip,omitempty"`
	// The client capabilities to declare, as in {sampling: {}}.
	Capabilities map[string]any `yaml:"capabilities,omitempty"`
	// How long the server may take from start to end, as in 30s.
	Timeout time.Duration `yaml:"timeout,omitempty"`
	// Pin resources too. They are often data, so they are left out by default.
	Resources bool `yaml:"resources,omitempty"`
	// Tools that the server does not list, but describes through one tool and runs through another.
	Catalog *Catalog `yaml:"catalog,omitempty"`
	// The tools depended on, with * as a wildcard. Drift in the others drops to info.
	Uses []string `yaml:"uses,omitempty,flow"`
	// Add the tools that the repository's files name to uses.
	UsesReferences bool `yaml:"uses_references,omitempty"`

	Judging `yaml:",inline"`

	// Where the server is published: npm:NAME or pypi:NAME. A command such as npx NAME implies it.
	Package PackageName `yaml:"package,omitempty"`
	// The file that holds the server's version: package.json, pyproject.toml, Cargo.toml, or one with only that.
	VersionFrom string `yaml:"version_from,omitempty"`
	// Instead of version_from, a command that prints the version: a list of words, or a line for the shell.
	VersionCommand CommandLine `yaml:"version_command,omitempty,flow"`
	// What the tags of this server's releases start with, as in notes/v. By default they are told by its name.
	TagPrefix string `yaml:"tag_prefix,omitempty"`

	// How smoke calls this server's tools.
	Smoke *Smoke `yaml:"smoke_test,omitempty"`
	// How replay finds this server's calls in traces.
	Replay Replay `yaml:"replay,omitempty"`

	doc      *yamlfile.Doc     // nil if the entry is from no file
	imported *clients.Server   // nil unless an imported file lists the server
	flags    map[string]string // the flag that set a value for this run, by its keys
	typed    bool              // the command was typed, so it runs in the working directory
	// isPrivate reports that the settings are new to git: they were typed, or copied from an untracked file.
	isPrivate bool
}

// OAuth holds client credentials.
type OAuth struct {
	// The client's id.
	ClientID string `yaml:"client_id" required:"true"`
	// The client's secret, as "${VAR}".
	ClientSecret string `yaml:"client_secret" required:"true"`
	// The scopes to ask for.
	Scopes []string `yaml:"scopes,omitempty,flow"`
	// The token endpoint. Without it the secret is not sent, and the error gives the one that the server names.
	TokenURL string `yaml:"token_url,omitempty"`
	// The resource to ask for in place of the server's URL, or none to leave it out.
	Resource string `yaml:"resource,omitempty"`
}

// A CommandLine is a program and its arguments. The file may give it as one line for the shell.
type CommandLine []string

// UnmarshalText leaves the line's variables to the shell, so that no value is run as code.
func (c *CommandLine) UnmarshalText(line []byte) error {
	switch {
	case len(line) == 0:
		*c = nil
	case runtime.GOOS == "windows":
		*c = CommandLine{"cmd", "/c", vars.Escape(string(line))}
	default:
		*c = CommandLine{"sh", "-c", vars.Escape(string(line))}
	}
	return nil
}

// variables returns the names of those that the command uses. A line for the shell
// has its variables escaped, but needs them all the same.
func (c CommandLine) variables() []string { return vars.Used(vars.Unescape(fmt.Sprint(c))) }

// checkTransport refuses settings that could only be ignored.
func (s *Server) checkTransport() error {
	var transport, lacking string
	var misplaced map[string]bool // by key
	switch {
	case s.URL != "" && s.Command == "":
		transport = "url"
		lacking = "command"
		misplaced = map[string]bool{
			"args":        len(s.Args) > 0,
			"cwd":         s.Cwd != "",
			"env":         len(s.Env) > 0,
			"inherit_env": s.InheritEnv,
		}
	case s.Command != "" && s.URL == "":
		transport = "command"
		lacking = "url"
		misplaced = map[string]bool{
			"headers":       len(s.Headers) > 0,
			"token_command": s.TokenCommand != nil,
			"oauth":         s.OAuth != nil,
			"login":         s.Login != nil,
			"ca_file":       s.CAFile != "",
			"client_cert":   s.ClientCert != "",
		}
	}
	for _, key := range jsonv.Keys(misplaced) {
		if misplaced[key] {
			const message = "%s does not go with %s alone; it needs a %s"
			return s.errorf([]string{key}, message, key, transport, lacking)
		}
	}
	if s.ClientKey != "" && s.ClientCert == "" {
		return s.errorf([]string{"client_key"}, "client_key needs its certificate; set client_cert")
	}
	if s.OAuth != nil && s.TokenCommand != nil {
		return s.errorf([]string{"oauth"}, "oauth and token_command both give the token; keep one")
	}
	return s.checkLogin()
}

// errorf returns an error that says where the setting at keys came from.
func (s *Server) errorf(keys []string, format string, args ...any) error {
	if flag, ok := s.flags[strings.Join(keys, ".")]; ok {
		return fmt.Errorf("%s: %w", flag, fmt.Errorf(format, args...))
	}
	if s.doc == nil {
		return fmt.Errorf(format, args...)
	}
	inConfig := slices.Concat([]string{"servers", s.Name}, keys)
	if s.imported != nil && !s.doc.Has(inConfig...) {
		return fmt.Errorf("%s: %s", s.imported.File, text.Line(secret.Mask(fmt.Sprintf(format, args...))))
	}
	return s.doc.Errorf(inConfig, format, args...)
}

// Path resolves a path in this entry against the config file's folder.
func (s *Server) Path(path string) string {
	if s.doc == nil {
		return resolvePath("", path)
	}
	return resolvePath(filepath.Dir(s.doc.Path), path)
}

func resolvePath(folder, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if folder == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
