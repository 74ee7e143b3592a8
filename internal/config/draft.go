package config

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

const exampleServers = `servers:
  # mine:
  #   command: node
  #   args: [dist/server.js]
  # vendor:
  #   url: https://mcp.example.com/mcp
  #   headers: {Authorization: "Bearer ${VENDOR_TOKEN}"}
`

// A Draft is a config that is not yet written.
type Draft struct {
	File  *File
	Text  []byte
	Notes []string // which variables the user must set
}

// A Plan says what a new config holds.
type Plan struct {
	Import  []string  // the clients' files to read on every run, from the config's folder
	Servers []*Server // theirs and any others, with inline credentials still in them
	Notes   []string  // what was read and left out, and what the user must now do
	// Reasons says why each server is a vendor or is not, by name.
	Reasons map[string]string
}

// NewPlan reads clients' files for a config in the working directory:
// some to import, and some whose servers become entries.
func NewPlan(toImport, toCopy []string) (*Plan, error) {
	importer := clients.Importer{Files: clients.Disk{}, Folder: "."}
	if err := readAll(&importer, toImport); err != nil {
		return nil, err
	}
	imported := slices.Clone(importer.Servers)
	importer.Copying = true
	if err := readAll(&importer, toCopy); err != nil {
		return nil, err
	}
	plan := &Plan{Import: toImport, Notes: slices.Concat(importer.Notes, inlineCredentials(imported))}
	plan.Reasons = map[string]string{}
	for _, c := range importer.Servers {
		plan.Reasons[c.Name] = c.Role.Reason
		s := copyOf(c)
		s.isPrivate = !slices.Contains(imported, c)
		if !s.isPrivate {
			s.imported = c
			s.Skip = c.Unreachable
		}
		if c.HasAddress() || s.Skip != "" {
			plan.Servers = append(plan.Servers, s)
		}
	}
	return plan, nil
}

// NewDraft makes the config to be written to path. Each credential in its
// entries becomes a variable. With no servers, it shows an example.
func NewDraft(path string, plan *Plan) (*Draft, error) {
	var entries []*Server
	for _, s := range plan.Servers {
		switch {
		case s.imported == nil:
			entries = append(entries, s)
		case s.Skip != "" || s.VersionFrom != "" || s.Package != "": // the client's file has the rest
			entries = append(entries, &Server{Name: s.Name, Skip: s.Skip, VersionFrom: s.VersionFrom, Package: s.Package})
		}
	}
	notes := protectAll(entries)
	doc, err := newDoc(path, plan.Import, entries)
	if err != nil {
		return nil, err
	}
	file, err := decode(doc, onDisk(doc))
	if err != nil {
		return nil, err
	}
	return &Draft{File: file, Text: doc.Bytes(), Notes: notes}, nil
}

func readAll(importer *clients.Importer, paths []string) error {
	for _, path := range paths {
		before := len(importer.Notes)
		if err := importer.Read(path); err != nil {
			return err
		}
		if len(importer.Notes) == before { // a folder with no file to read
			return fmt.Errorf("%s: %w", path, clients.ErrNoServers)
		}
	}
	return nil
}

func copyOf(c *clients.Server) *Server {
	s := &Server{Name: c.Name, Vendor: c.Role.Vendor}
	s.fillFrom(c)
	s.Args = slices.Clone(s.Args)
	if c.ClientName != "" {
		s.Replay.Names = []string{c.ClientName}
	}
	return s
}

// protectAll replaces the servers' credentials with variables, and returns notes that say which.
func protectAll(servers []*Server) []string {
	var taken []string
	for _, s := range servers {
		taken = append(taken, vars.Used(s.settings())...)
	}
	namer := newEnvNamer(taken)
	for _, s := range servers {
		namer.protect(s)
	}
	return slices.Compact(namer.notes)
}

// inlineCredentials returns a note for each imported server whose file holds a credential.
func inlineCredentials(imported []*clients.Server) []string {
	var notes []string
	for _, c := range imported {
		if len(protectAll([]*Server{copyOf(c)})) > 0 {
			const note = "%s holds a credential for %s; put a variable in its place before you commit that file."
			notes = append(notes, fmt.Sprintf(note, c.File, c.Name))
		}
	}
	return notes
}

func newDoc(path string, imports []string, servers []*Server) (*yamlfile.Doc, error) {
	if len(imports) == 0 && len(servers) == 0 {
		return yamlfile.Parse(path, []byte(header+exampleServers))
	}
	var changes []yamlfile.Change
	for _, file := range imports {
		changes = append(changes, yamlfile.Change{Keys: []string{"import", "-"}, Value: filepath.ToSlash(file)})
	}
	for _, s := range servers {
		changes = append(changes, yamlfile.Change{Keys: []string{"servers", s.Name}, Value: s})
	}
	doc, err := yamlfile.Parse(path, []byte(header))
	if err != nil {
		return nil, err
	}
	return doc, doc.SetAll(changes)
}
