// Package manifest finds the packages that a repository defines.
package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
)

// The names of manifests.
const (
	Node   = "package.json"
	Python = "pyproject.toml"
	Go     = "go.mod"
	Rust   = "Cargo.toml"
)

// A Manifest is a file that defines a package.
type Manifest struct {
	Path     string // with slashes
	Package  launch.Package
	Programs []string // the commands that it installs, sorted
}

var readers = map[string]func([]byte) (Manifest, error){Node: readNode, Python: readPython, Go: readGo, Rust: readRust}

// Parse reads a file that has one of the names of manifests.
func Parse(file string, data []byte) (Manifest, error) {
	data, err := text.Decode(data)
	if err != nil {
		return Manifest{}, err
	}
	m, err := readers[path.Base(file)](data)
	m.Path = file
	slices.Sort(m.Programs)
	return m, err
}

func readNode(data []byte) (Manifest, error) {
	var pkg struct {
		Name, Version string
		Bin           any // a path, or paths by command
	}
	err := json.Unmarshal(data, &pkg)
	m := Manifest{Package: launch.Package{Registry: launch.NPM, Name: pkg.Name, Version: pkg.Version}}
	switch bin := pkg.Bin.(type) {
	case string:
		m.Programs = []string{path.Base(pkg.Name)}
	case map[string]any:
		m.Programs = jsonv.Keys(bin)
	}
	return m, err
}

func readPython(data []byte) (Manifest, error) {
	type table struct {
		Name, Version string
		Scripts       map[string]any
	}
	var file struct {
		Project table
		Tool    struct{ Poetry table }
	}
	err := toml.Unmarshal(data, &file)
	project, poetry := file.Project, file.Tool.Poetry
	pkg := launch.Package{
		Registry: launch.PyPI, Name: cmp.Or(project.Name, poetry.Name), Version: cmp.Or(project.Version, poetry.Version),
	}
	return Manifest{Package: pkg, Programs: append(jsonv.Keys(project.Scripts), jsonv.Keys(poetry.Scripts)...)}, err
}

// goModule matches the module's path, without a major version at its end.
var goModule = text.LazyRegexp(`(?m)^module\s+"?([^\s"]+?)(?:/v\d+)?"?(?:\s|$)`)

func readGo(data []byte) (Manifest, error) {
	module := goModule().FindSubmatch(data)
	if module == nil {
		return Manifest{}, errors.New("it names no module")
	}
	return Manifest{Package: launch.Package{Registry: launch.Go, Name: string(module[1])}}, nil
}

func readRust(data []byte) (Manifest, error) {
	var file struct {
		Package struct {
			Name    string
			Version any // a table if it is the workspace's
		}
		Bin []struct{ Name string }
	}
	err := toml.Unmarshal(data, &file)
	version, _ := file.Package.Version.(string)
	m := Manifest{Package: launch.Package{Registry: launch.Crates, Name: file.Package.Name, Version: version}}
	for _, bin := range file.Bin {
		m.Programs = append(m.Programs, bin.Name)
	}
	return m, err
}

// Defines reports whether a launch's name for a package is this one's, or that of one of its commands.
func (m Manifest) Defines(p launch.Package) bool {
	isWithinModule := p.Registry == launch.Go && strings.HasPrefix(p.Name, m.Package.Name+"/")
	return p.Registry == m.Package.Registry &&
		(p.HasName(m.Package.Name) || slices.ContainsFunc(m.Programs, p.HasName) || isWithinModule)
}

// Files are what a repository is read from: the disk, or a commit.
type Files interface {
	ReadFile(path string) ([]byte, error)
	ReadDir(path string) ([]fs.DirEntry, error)
}

// A Repository is what a folder and those below it define. Paths start at that folder, shallowest first.
type Repository struct {
	Manifests   []Manifest
	Dockerfiles []string
	Listings    []string // the files called server.json, in which the MCP Registry describes a server
}

// deepest is how many folders down a manifest is looked for, as in packages/mcp/server.
const deepest = 3

// notSource matches the folders that hold other people's code, or build output.
var notSource = text.LazyRegexp(`^(node_modules|vendor|venv|site-packages|dist|target)$`, `^\.`)

// Scan looks through a folder. What cannot be read defines nothing.
func Scan(files Files, root string) Repository {
	var r Repository
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		entries, _ := files.ReadDir(filepath.Join(root, folders[0]))
		for _, entry := range entries {
			name := entry.Name()
			file := path.Join(folders[0], name)
			switch {
			case entry.IsDir():
				if strings.Count(file, "/") < deepest && !notSource().MatchString(name) {
					folders = append(folders, file)
				}
			case text.HasWord(name, "dockerfile", "containerfile"):
				r.Dockerfiles = append(r.Dockerfiles, file)
			case name == "server.json":
				r.Listings = append(r.Listings, file)
			case readers[name] != nil:
				data, _ := files.ReadFile(filepath.Join(root, file))
				if m, err := Parse(file, data); err == nil {
					r.Manifests = append(r.Manifests, m)
				}
			}
		}
	}
	return r
}

// Defining returns the manifest that defines a package.
func (r Repository) Defining(p launch.Package) (Manifest, bool) {
	for _, m := range r.Manifests {
		if m.Defines(p) {
			return m, true
		}
	}
	return Manifest{}, false
}
