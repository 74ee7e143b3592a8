// Package clients reads the files in which MCP clients keep their servers.
package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// usualFiles are where clients keep a project's servers.
var usualFiles = []string{
	".mcp.json",
	".vscode/mcp.json",
	".cursor/mcp.json",
	".codex/config.toml",
	".gemini/settings.json",
	".zed/settings.json",
	".continue/mcpServers",
	".claude-plugin/plugin.json",
	"opencode.json",
	"opencode.jsonc",
	"mcp-config.json",
	"claude_desktop_config.json",
	"gemini-extension.json",
}

// ErrNoServers is the error of a file that has no place for servers in any client's layout.
var ErrNoServers = errors.New("lists no MCP servers under mcpServers, servers or another client's key")

// Files are what clients' files are read from: the disk, or a commit.
type Files = manifest.Files

// Disk is the Files of the working tree.
type Disk struct{}

// ReadFile is os.ReadFile.
func (Disk) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

// ReadDir is os.ReadDir.
func (Disk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// Find returns those of the usual files in folder that list a server, or that cannot be read.
func Find(folder string) []string {
	var paths []string
	for _, name := range usualFiles {
		path := filepath.Join(folder, name)
		trial := Importer{Files: Disk{}, Folder: folder}
		err := trial.Read(path)
		isAbsent := errors.Is(err, ErrNoServers) || errors.Is(err, fs.ErrNotExist)
		if len(trial.Servers) > 0 || err != nil && !isAbsent {
			paths = append(paths, path)
		}
	}
	// Most files of this name are not a bundle's, and need not even be JSON.
	manifest := filepath.Join(folder, "manifest.json")
	if root, _ := parseFile(Disk{}, manifest); dialectOf(manifest, root) == bundle {
		paths = append(paths, manifest)
	}
	return paths
}

// An Importer gathers the servers of clients' files.
type Importer struct {
	Files  Files
	Folder string // of our config
	// Copying says that the servers will be copied into our config, so a file
	// outside Folder is taken to be about Folder, and not about its own project.
	Copying bool

	Servers []*Server
	Notes   []string // what was read and left out, and what the user must now do

	scanned *manifest.Repository // nil until a role depends on it
}

// Read adds the servers of a file, or of each JSON or YAML file in a folder. Its errors name the file.
func (im *Importer) Read(path string) error {
	listing, err := im.Files.ReadDir(path)
	if err != nil || len(listing) == 0 {
		return im.readFile(path)
	}
	for _, item := range listing {
		name := item.Name()
		if item.IsDir() || !isYAML(name) && !strings.EqualFold(filepath.Ext(name), ".json") {
			continue
		}
		if err := im.readFile(filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return nil
}

func (im *Importer) readFile(path string) error {
	f, err := im.open(path)
	if err != nil {
		return err
	}
	entries, err := f.entries()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	im.notef("%s lists %s.", path, text.Count(len(entries), "server"))
	var notes []string
	for _, name := range jsonv.Keys(entries) {
		e := f.entry(name, entries[name])
		s := e.server()
		if e.err != nil {
			return fmt.Errorf("%s: server %s: %w", path, quote(name), e.err)
		}
		s.File = path
		if s.HasAddress() {
			s.Role = im.RoleOf(s)
		}
		im.add(s)
		notes = append(notes, e.notes...)
	}
	im.Notes = append(im.Notes, notes...)
	return nil
}

func (im *Importer) notef(format string, args ...any) {
	im.Notes = append(im.Notes, fmt.Sprintf(format, args...))
}

// add keeps s under a name of its own, unless another client had the same server.
// A disabled server gives way to any other of its name.
func (im *Importer) add(s *Server) {
	given := s.Name
	stem := contract.Label(given)
	if stem == contract.Label("") { // nothing of the name can stand in a folder's
		stem = "server"
	}
	s.Name = stem
	sameName := func(other *Server) bool { return strings.EqualFold(other.Name, s.Name) }
	im.Servers = slices.DeleteFunc(im.Servers, func(other *Server) bool { return other.Disabled && sameName(other) })
	for next := 2; ; next++ {
		i := slices.IndexFunc(im.Servers, sameName)
		if i < 0 {
			break
		}
		if s.Disabled || isSame(*im.Servers[i], *s) {
			return
		}
		s.Name = contract.Label(fmt.Sprintf("%s-%d", stem, next))
	}
	if s.Name != given && !s.Disabled {
		s.ClientName = given
		im.notef("%s is called %s here, since each server needs a folder of its own.", quote(given), s.Name)
	}
	im.Servers = append(im.Servers, s)
}

func isSame(a, b Server) bool {
	a.File = b.File
	a.ClientName = b.ClientName
	return reflect.DeepEqual(a, b)
}

// quote makes a name from a client's file fit for a message.
func quote(name string) string {
	return fmt.Sprintf("%q", text.Clip(secret.Mask(name), 80))
}

// A Server is a client's entry in the terms of mcpdrift.yaml. Its text holds ${VAR}
// unexpanded, and any inline credentials. Its paths start at the config's folder.
type Server struct {
	Name string
	File string // that lists it
	// ClientName is what the file calls the server, if that could not be its Name.
	ClientName string

	Command string
	Args    []string
	Cwd     string
	Env     map[string]string
	EnvFile string

	URL     string
	Headers map[string]string
	OAuth   *OAuth
	CAFile  string

	Uses    []string
	Timeout time.Duration
	Role    Role
	// Disabled reports that the client does not use the server. It then has no settings.
	Disabled bool
	// Unreachable says why a server that the client uses has no settings here.
	Unreachable string
	// IsWrapped reports that the client starts mcpdrift serve or record, which reach the server by its entry.
	IsWrapped bool
}

// OAuth holds client credentials.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
	TokenURL     string
}

// HasAddress reports whether the server can be reached.
func (s *Server) HasAddress() bool { return s.Command != "" || s.URL != "" }

// set puts a value in a table of settings, which may be nil.
func set(table *map[string]string, name, value string) {
	if *table == nil {
		*table = map[string]string{}
	}
	(*table)[name] = value
}
