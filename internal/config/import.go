package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
	"github.com/mcpdrift/mcpdrift/internal/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/text"
)

// ClientFiles are where clients keep a project's servers.
func ClientFiles() []string {
	return []string{".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json", ".codex/config.toml", ".gemini/settings.json", "mcp-config.json", "claude_desktop_config.json"}
}

// ErrNoServers means that a client's file is sound but lists no server.
var ErrNoServers = errors.New("lists no MCP servers under mcpServers, servers or mcp_servers")

// A Draft is a new config file, to be filled from clients' files.
type Draft struct {
	// Notes say what was left out, and what the user must now do.
	Notes []string

	doc   *yamlfile.Doc
	vault vault
	added []*Server
}

// NewDraft starts the file that will be written to path.
func NewDraft(path string) *Draft {
	doc, _ := yamlfile.Parse(path, []byte(header)) // a constant
	return &Draft{doc: doc}
}

// Import adds the servers of a client's config file, and returns their names.
func (d *Draft) Import(path string) (names []string, err error) {
	root, err := readClientFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := newClientFile(path, filepath.Dir(d.doc.Path), root)
	entries := c.entries()
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: %w", path, ErrNoServers)
	}
	var servers []*Server
	for _, name := range jsonv.Keys(entries) {
		s, err := c.server(name, entries[name])
		if err != nil {
			return nil, fmt.Errorf("%s: server %s: %w", path, show(name), err)
		}
		if s != nil {
			servers = append(servers, s)
			d.vault.reserve(fmt.Sprint(*s))
		}
	}
	d.Notes = append(d.Notes, c.notes...)
	for _, s := range servers {
		if d.name(s) {
			d.added, names = append(d.added, s), append(names, s.Name)
		}
	}
	return names, nil
}

// name gives s a name of its own, and reports false if another client had the same server.
func (d *Draft) name(s *Server) bool {
	given := s.Name
	s.Name = contract.Label(given)
	for n, stem := 2, s.Name; ; n++ {
		i := slices.IndexFunc(d.added, func(other *Server) bool { return strings.EqualFold(other.Name, s.Name) })
		if i < 0 {
			break
		} else if reflect.DeepEqual(d.added[i], s) {
			return false
		}
		s.Name = contract.Label(fmt.Sprintf("%s-%d", stem, n))
	}
	if s.Name != given {
		d.Notes = append(d.Notes, fmt.Sprintf("%s is called %s here, since each server needs a folder of its own.", show(given), s.Name))
	}
	return true
}

// Finish returns the file, in which each credential has become a variable.
func (d *Draft) Finish() (*File, []byte, error) {
	var servers yamlfile.Mapping
	for _, s := range d.added {
		d.vault.protect(s)
		servers = append(servers, yamlfile.Entry{Key: s.Name, Value: s})
	}
	d.Notes = append(d.Notes, slices.Compact(d.vault.notes)...)
	var err error
	if len(d.added) == 0 {
		d.doc, err = yamlfile.Parse(d.doc.Path, []byte(header+example))
	} else {
		err = d.doc.Set([]string{"servers"}, servers)
	}
	if err != nil {
		return nil, nil, err
	}
	f, err := decode(d.doc)
	return f, d.doc.Bytes(), err
}

const example = `servers:
  # mine:
  #   command: node
  #   args: [dist/server.js]
  # vendor:
  #   url: https://mcp.example.com/mcp
  #   headers: {Authorization: "Bearer ${VENDOR_TOKEN}"}
`

// Variables returns the names of the variables that the entries' addresses use.
func (f *File) Variables() []string {
	var v vault
	for _, s := range f.Servers {
		v.reserve(fmt.Sprint(s.Command, s.Args, s.Cwd, s.Env, s.EnvFile, s.URL, s.Headers, s.OAuth, s.CAFile))
		v.reserve(strings.ReplaceAll(fmt.Sprint(s.TokenCommand), "$${", "${"))
	}
	delete(v.values, "")
	return jsonv.Keys(v.values)
}

func show(name string) string {
	return fmt.Sprintf("%q", text.Clip((*secret.Masker)(nil).Mask(name), 80))
}

// readClientFile reads TOML, or JSON with comments. Its errors give a line but
// none of the file's text, which is often a credential.
func readClientFile(path string) (any, error) {
	data, err := os.ReadFile(path)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, pathErr.Err
	}
	if data, err = text.Decode(data); err != nil {
		return nil, err
	}
	switch source := string(data); {
	case strings.TrimSpace(source) == "":
		return nil, nil
	case strings.Contains("\n"+source, "\n<<<<<<< "):
		return nil, errors.New("holds merge-conflict markers; finish the merge")
	case strings.Count(source, "[")+strings.Count(source, "{") > 1_000_000:
		return nil, errors.New("holds more than 1,000,000 lists and objects, too many for a client's config")
	case strings.EqualFold(filepath.Ext(path), ".toml") || strings.Contains(source, "[mcp_servers"):
		var root map[string]any
		if err := toml.Unmarshal(data, &root); err != nil {
			if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, column := bad.Position()
				return nil, fmt.Errorf("not valid TOML at line %d, column %d; check the quotes there, and that no key is set twice", line, column)
			}
			return nil, err
		}
		return root, nil
	}
	if data, err = hujson.Standardize(append(data, '\n')); err != nil {
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("not valid JSON at %s; check the commas, quotes and backslashes there", place)
	}
	return jsonv.Decode(data)
}
