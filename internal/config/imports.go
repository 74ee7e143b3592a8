package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

// A source is where the files that a config imports are read.
type source struct {
	files  clients.Files
	folder string // of the config, in the working tree
}

// onDisk returns the source of a config in the working tree.
func onDisk(doc *yamlfile.Doc) source {
	return source{files: clients.Disk{}, folder: filepath.Dir(doc.Path)}
}

// addImported reads the files that import names. A server of theirs that has no entry is given one.
func (f *File) addImported(doc *yamlfile.Doc, names []string, from source) error {
	importer := clients.Importer{Files: from.files, Folder: from.folder}
	for i, name := range names {
		path := resolvePath(from.folder, name)
		keys := []string{"import", strconv.Itoa(i)}
		if strings.TrimSpace(name) == "" {
			return doc.Errorf(keys, "import needs the path of a client's file, as in [.mcp.json]")
		}
		err := importer.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			return doc.Errorf(keys, "import: %s does not exist; commit it, or take it out of import", path)
		}
		if err != nil {
			return doc.Errorf(keys, "import: %v", err)
		}
		f.Imports = append(f.Imports, path)
	}
	for _, imported := range importer.Servers {
		s := f.Server(imported.Name)
		if s == nil && imported.Disabled {
			continue
		}
		if s == nil {
			s = &Server{Name: imported.Name, doc: doc}
			f.Servers = append(f.Servers, s)
		}
		if imported.IsWrapped && (s.Command == "") != (s.URL == "") {
			// To put a guard in front of a vendor must not make it one of our own, whose references go unchecked.
			imported.Role = importer.RoleOf(&clients.Server{Command: s.Command, Args: s.Args, URL: s.URL})
		}
		if err := s.inherit(imported); err != nil {
			return err
		}
	}
	return nil
}

// inherit gives an entry the settings that a client's file has for its server, under its own.
func (s *Server) inherit(imported *clients.Server) error {
	if key := s.rivalKey(imported); key != "" {
		// To let the entry win would hide every upgrade in the client's file.
		const message = "%s gets its address from %s; remove %s here, or give this entry another name"
		return s.errorf([]string{key}, message, s.Name, imported.File, key)
	}
	if imported.Disabled && (s.Command != "" || s.URL != "") {
		return nil
	}
	if imported.Disabled && s.Skip == "" {
		s.Skip = "it is disabled in " + imported.File
	}
	if !s.doc.Has("servers", s.Name, "vendor") {
		s.Vendor = imported.Role.Vendor && (s.Command == "" || imported.IsWrapped)
	}
	s.imported = imported
	s.fillFrom(imported)
	return nil
}

// rivalKey returns a key of the entry that would replace the imported address, or "".
// A command beside an imported url is none: it starts that server.
func (s *Server) rivalKey(imported *clients.Server) string {
	switch {
	case s.URL != "" && imported.HasAddress():
		return "url"
	case s.Command != "" && imported.Command != "":
		return "command"
	case s.Args != nil && imported.Command != "":
		return "args"
	}
	return ""
}

// fillFrom sets what the entry leaves unset. Its env and headers add to the client's.
func (s *Server) fillFrom(c *clients.Server) {
	s.Command = cmp.Or(s.Command, c.Command)
	s.Cwd = cmp.Or(s.Cwd, c.Cwd)
	s.EnvFile = cmp.Or(s.EnvFile, c.EnvFile)
	s.URL = cmp.Or(s.URL, c.URL)
	s.CAFile = cmp.Or(s.CAFile, c.CAFile)
	s.Timeout = cmp.Or(s.Timeout, c.Timeout)
	if s.Args == nil {
		s.Args = c.Args
	}
	if s.Uses == nil {
		s.Uses = c.Uses
	}
	for name, value := range c.Env {
		if _, isSet := s.Env[name]; !isSet {
			s.setEnv(name, value)
		}
	}
	s.fillLoginFrom(c)
}

// fillLoginFrom adds the client's headers and OAuth client, less what the entry's own way to log in replaces.
func (s *Server) fillLoginFrom(c *clients.Server) {
	taken := slices.Collect(maps.Keys(s.Headers))
	if s.TokenCommand != nil || s.OAuth != nil || s.Login != nil {
		taken = append(taken, "Authorization")
	}
	isTaken := func(name string) bool {
		return slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(name, other) })
	}
	for name, value := range c.Headers {
		if !isTaken(name) {
			s.setHeader(name, value)
		}
	}
	if o := c.OAuth; o != nil && !isTaken("Authorization") {
		s.OAuth = &OAuth{ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, TokenURL: o.TokenURL}
	}
}

// errNoAddress explains why an entry has neither a command nor a url.
func (s *Server) errNoAddress() error {
	switch {
	case s.imported != nil && s.imported.Disabled:
		return s.errorf(nil, "%s is disabled in %s", s.Name, s.imported.File)
	case s.imported != nil:
		const advice = "under servers, give it a command or url, or skip: REASON"
		return s.errorf(nil, "%s cannot be reached: %s; %s", s.Name, s.imported.Unreachable, advice)
	case s.doc != nil && s.doc.Has("import"):
		const advice = "correct its name, remove its entry, or add one"
		return s.errorf(nil, "no imported file lists %s, and it has no command or url; %s", s.Name, advice)
	}
	return s.errorf(nil, "%s has no command or url; add one to its entry, or give --url URL or -- COMMAND", s.Name)
}

// ClientNames returns what clients may call the server, starting with its own name.
func (s *Server) ClientNames() []string {
	names := append([]string{s.Name}, s.Replay.Names...)
	if s.imported != nil && s.imported.ClientName != "" && !slices.Contains(names, s.imported.ClientName) {
		names = append(names, s.imported.ClientName)
	}
	return names
}

// IsImported reports whether the server comes from a client's file.
func (s *Server) IsImported() bool { return s.imported != nil }

// RoleReason says why the server is a vendor, or is not.
func (s *Server) RoleReason() string {
	switch {
	case s.imported != nil && s.imported.Role.Reason != "" && s.imported.Role.Vendor == s.Vendor:
		return s.imported.Role.Reason
	case s.Vendor:
		return "its entry says so"
	}
	return "its entry does not call it a vendor"
}
