// Package config reads and edits mcpdrift.yaml.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// Version is the newest format that this release reads, and the one it writes.
const Version = 1

// DefaultName is what the config is called unless the user names another.
const DefaultName = "mcpdrift.yaml"

// A File is one mcpdrift.yaml.
type File struct {
	Path    string
	Servers []*Server // in the file's order, then the imported ones that have no entry; skipped ones last
	Imports []string  // the paths of the clients' files and folders that were read
	// References selects the files in which tools are looked for; by default, all tracked text.
	References []Glob
	Judging
}

// topLevel is the file as it is stored. The comments on its fields, and on those of
// the types within it, are also the descriptions in docs/mcpdrift.schema.json.
type topLevel struct {
	// The version of this file's format: 1.
	Version int `yaml:"version"`
	// Clients' config files, or folders of them, read on every run. An entry of servers adds to their server of that name.
	Import []string `yaml:"import"`
	// The servers, by name. A name is also the server's folder under contracts/.
	Servers map[string]*Server `yaml:"servers"`
	// The files that refs reads, as globs; a leading ! leaves files out. By default, all tracked text.
	References []Glob `yaml:"references"`
	Judging    `yaml:",inline"`
}

// A Glob selects files by their path, or leaves them out if it starts with !.
type Glob string

// Pattern returns the glob without its !, and whether it had one.
func (g Glob) Pattern() (pattern string, excludes bool) { return strings.CutPrefix(string(g), "!") }

// Validate refuses a glob that could match nothing.
func (g Glob) Validate() error {
	pattern, _ := g.Pattern()
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`%q is not a glob; write it as skills/**/*.md, or in quotes as "!docs/archive"`, string(g))
	}
	return nil
}

// Load reads and validates the file at path, and those that it imports. It looks
// at no variable. If the file at path is missing, the error is fs.ErrNotExist.
func Load(path string) (*File, error) {
	doc, err := yamlfile.Read(path)
	stem, isYAML := strings.CutSuffix(path, ".yaml")
	if errors.Is(err, fs.ErrNotExist) && isYAML {
		// The same file under its other common name must not read as "no config".
		if _, err := yamlfile.Read(stem + ".yml"); err == nil {
			return nil, fmt.Errorf("found %s.yml; rename it to %s, or name it with --config", stem, path)
		}
	}
	if err != nil {
		return nil, err
	}
	return decode(doc, onDisk(doc))
}

// LoadRevision is Load for the config at path, and the files that it imports, as another
// revision has them. Errors call the config name.
func LoadRevision(revision clients.Files, path, name string) (*File, error) {
	data, err := revision.ReadFile(path)
	if err != nil {
		return nil, err
	}
	doc, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return decode(doc, source{files: revision, folder: filepath.Dir(path)})
}

func decode(doc *yamlfile.Doc, from source) (*File, error) {
	if err := doc.CheckVersion(Version); err != nil {
		return nil, err
	}
	if doc.Has("mcpServers") {
		const advice = "write servers, or name the client's file under import"
		return nil, doc.Errorf([]string{"mcpServers"}, "mcpServers is a client's key; %s", advice)
	}
	var top topLevel
	if err := doc.Decode(&top); err != nil {
		return nil, err
	}
	names, err := doc.Keys("servers")
	if err != nil {
		return nil, err
	}
	f := &File{Path: doc.Path, References: top.References, Judging: top.Judging}
	for _, name := range names {
		s := top.Servers[name]
		s.Name = name
		s.doc = doc
		f.Servers = append(f.Servers, s)
	}
	if err := f.addImported(doc, top.Import, from); err != nil {
		return nil, err
	}
	if err := f.checkServers(); err != nil {
		return nil, err
	}
	f.Servers = slices.Concat(f.Active(), f.Skipped())
	return f, nil
}

// Active returns the servers that a command reaches when it is given no names.
func (f *File) Active() []*Server {
	return slices.DeleteFunc(slices.Clone(f.Servers), func(s *Server) bool { return s.Skip != "" })
}

// Skipped returns the other servers.
func (f *File) Skipped() []*Server {
	return slices.DeleteFunc(slices.Clone(f.Servers), func(s *Server) bool { return s.Skip == "" })
}

func (f *File) checkServers() error {
	byFolder := map[string]string{}
	for _, s := range f.Servers {
		if err := contract.CheckName(s.Name); err != nil {
			return s.errorf(nil, "%v", err)
		}
		folder := strings.ToLower(s.Name)
		if other, ok := byFolder[folder]; ok {
			return s.errorf(nil, "%q and %q would share a folder on macOS and Windows; rename one", other, s.Name)
		}
		byFolder[folder] = s.Name
		if err := cmp.Or(s.checkTransport(), s.checkModes()); err != nil {
			return err
		}
	}
	return nil
}

// Server returns the entry with the given name, or nil. f may be nil.
func (f *File) Server(name string) *Server {
	if f == nil {
		return nil
	}
	for _, s := range f.Servers {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// Variables returns the sorted names of the variables that a run must be given: those
// without a default, and the credentials.
func (f *File) Variables() []string {
	var names []string
	for _, s := range f.Active() {
		for _, part := range vars.Parts(s.settings()) {
			if !part.HasDefault || secret.IsCredentialName(part.Variable) {
				names = append(names, part.Variable)
			}
		}
		names = slices.Concat(names, s.TokenCommand.variables(), s.Login.variables())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// settings returns the text of the entry's address, in which to look for variables.
func (s *Server) settings() string {
	return fmt.Sprintln(s.Command, s.Args, s.Cwd, s.Env, s.EnvFile,
		s.URL, s.Headers, s.OAuth, s.CAFile, s.ClientCert, s.ClientKey, s.Modes)
}
