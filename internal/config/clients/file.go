package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

// A file is one client's config.
type file struct {
	root      any
	name      string // without its folder
	dialect   dialect
	folder    string // of our config, absolute
	workspace string // the client's project, relative to folder
}

func (im *Importer) open(path string) (*file, error) {
	root, err := parseFile(im.Files, path)
	if err != nil {
		return nil, err
	}
	path, _ = filepath.Abs(path)
	f := &file{root: root, name: filepath.Base(path), dialect: dialectOf(path, root)}
	f.folder, _ = filepath.Abs(im.Folder)
	f.workspace = "."
	project := projectOf(path, f.dialect)
	relative, err := filepath.Rel(f.folder, project)
	if project != "" && err == nil && (filepath.IsLocal(relative) || !im.Copying) {
		f.workspace = filepath.ToSlash(relative)
	}
	return f, nil
}

var (
	// projectFolders are the clients' folders in a project, and projectFiles their files at its top.
	projectFolders = []string{
		".vscode", ".cursor", ".codex", ".gemini", ".zed", ".continue", ".opencode", ".claude-plugin",
	}
	projectFiles = []string{".mcp.json", "opencode.json", "opencode.jsonc", "gemini-extension.json"}
)

// projectOf returns the folder of the project that a client's file belongs to, or "" for a user's own file.
func projectOf(path string, d dialect) string {
	project := filepath.Dir(path)
	if filepath.Base(project) == "mcpServers" { // in .continue
		project = filepath.Dir(project)
	}
	switch {
	case slices.Contains(projectFolders, filepath.Base(project)):
		project = filepath.Dir(project)
	case d != bundle && !slices.Contains(projectFiles, filepath.Base(path)):
		return ""
	}
	if home, _ := os.UserHomeDir(); project == home {
		return ""
	}
	return project
}

// entries returns the file's servers by name.
func (f *file) entries() (map[string]any, error) {
	switch f.dialect {
	case bundle:
		return map[string]any{jsonv.At[string](f.root, "name"): jsonv.At[any](f.root, "server", "mcp_config")}, nil
	case continueDev:
		if entries := byName(jsonv.At[any](f.root, "mcpServers")); entries != nil {
			return entries, nil
		}
	case goose:
		extensions := byName(jsonv.At[any](f.root, "extensions"))
		maps.DeleteFunc(extensions, func(_ string, extension any) bool { return isPartOfGoose(extension) })
		return extensions, nil
	}
	places := [][]string{
		{"servers"},                          // VS Code's mcp.json
		{"mcp", "servers"},                   // VS Code's settings.json, and opencode 2
		{"mcp_servers"},                      // Codex
		{"context_servers"},                  // Zed
		{"mcpServers"},                       // most others
		{"projects", f.folder, "mcpServers"}, // Claude Code's ~/.claude.json
	}
	if f.dialect == opencode && !f.has("mcp", "servers") {
		places = [][]string{{"mcp"}}
	}
	all := map[string]any{}
	hasPlace := false
	for _, keys := range places {
		entries := jsonv.At[map[string]any](f.root, keys...)
		hasPlace = hasPlace || entries != nil
		maps.Copy(all, entries)
	}
	if hasPlace {
		return all, nil
	}
	return f.bareEntries()
}

func (f *file) has(keys ...string) bool { return jsonv.At[any](f.root, keys...) != nil }

// byName returns a copy of an object of entries, or the objects of a list under
// their own names. It is nil if the value is neither.
func byName(entries any) map[string]any {
	list, isList := entries.([]any)
	if !isList {
		return maps.Clone(jsonv.At[map[string]any](entries))
	}
	named := map[string]any{}
	for _, entry := range list {
		if _, isObject := entry.(map[string]any); !isObject {
			return nil
		}
		stem := cmp.Or(jsonv.At[string](entry, "name"), jsonv.At[string](entry, "uses"), "server")
		name := stem
		for next := 2; named[name] != nil; next++ {
			name = fmt.Sprintf("%s-%d", stem, next)
		}
		named[name] = entry
	}
	return named
}

// bareEntries returns the servers of a file that has them at its top level, as a plugin's .mcp.json may.
func (f *file) bareEntries() (map[string]any, error) {
	entries := maps.Clone(jsonv.At[map[string]any](f.root))
	delete(entries, "$schema")
	located := 0
	for _, entry := range entries {
		if cmp.Or(jsonv.At[string](entry, "command"), jsonv.At[string](entry, "url")) != "" {
			located++
		}
	}
	// In a file of another name, one setting with a url does not make the others servers.
	isForServers := strings.HasSuffix(f.name, "mcp.json")
	areServers := located > 0 && (isForServers || located == len(entries))
	isEmptied := isForServers && entries != nil && len(entries) == 0
	if !areServers && !isEmptied {
		return nil, ErrNoServers
	}
	return entries, nil
}

// excludes reports whether the file's own lists turn a server off.
func (f *file) excludes(name string) bool {
	listed := func(keys ...string) bool { return slices.Contains(jsonv.At[[]any](f.root, keys...), any(name)) }
	hasAllowList := jsonv.At[[]any](f.root, "mcp", "allowed") != nil
	return listed("mcp", "excluded") || listed("excludeMCPServers") || hasAllowList && !listed("mcp", "allowed")
}

// maxCollections bounds how deep the parsers may recurse.
const maxCollections = 100_000

// parseFile reads YAML, TOML, or JSON with comments. Its errors name the file and a line,
// but hold none of the file's text, which is often a credential.
func parseFile(files Files, path string) (any, error) {
	data, err := files.ReadFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	var root any
	switch {
	case err != nil:
	case isYAML(path):
		return parseYAML(path, data)
	default:
		root, err = parseText(path, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return root, nil
}

func isYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

func parseYAML(path string, data []byte) (any, error) {
	doc, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	var root any
	err = doc.Decode(&root)
	return root, err
}

func parseText(path string, data []byte) (any, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	source := text.WithLineFeeds(string(data))
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	if strings.Count(source, "[")+strings.Count(source, "{") > maxCollections {
		return nil, errors.New("holds more than 100,000 lists and objects, too many for a client's config")
	}
	if strings.HasPrefix(strings.TrimSpace(source), "```") {
		return nil, errors.New("starts with a Markdown fence; keep only the text between the fences")
	}
	parse := parseJSON
	if strings.EqualFold(filepath.Ext(path), ".toml") || strings.Contains(source, "[mcp_servers") {
		parse = parseTOML
	}
	root, err := parse(source)
	if line := yamlfile.ConflictLine(source); err != nil && line > 0 {
		return nil, fmt.Errorf("line %d holds merge-conflict markers; finish the merge", line)
	}
	return root, err
}

func parseTOML(source string) (any, error) {
	var root map[string]any
	err := toml.Unmarshal([]byte(source), &root)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		const advice = "check the quotes there, and that no key is set twice"
		return nil, fmt.Errorf("not valid TOML at line %d, column %d; %s", line, column, advice)
	}
	return root, err
}

func parseJSON(source string) (any, error) {
	data, err := hujson.Standardize([]byte(source + "\n")) // a last comment must end in a line break
	if err != nil {
		position, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		const advice = "check the commas and backslashes there, and retype any pasted quote or space"
		return nil, fmt.Errorf("not valid JSON at %s; %s", position, advice)
	}
	return jsonv.Decode(data)
}
