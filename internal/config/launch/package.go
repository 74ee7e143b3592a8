package launch

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Registry is a place where packages are published.
type Registry string

// The registries. Only the packages of the first two can be installed.
const (
	NPM    Registry = "npm"
	PyPI   Registry = "pypi"
	JSR    Registry = "jsr"
	Go     Registry = "go"
	Crates Registry = "crates"
)

// A Package is a name in a registry. The zero Package is none.
type Package struct {
	Registry Registry
	Name     string
	Extras   string // of a Python package, with their brackets
	Version  string // as it was written: exact, a range, a tag such as latest, or empty
}

// Each pattern has the name, the extras and the version as its groups. None matches a flag, a path or a URL.
var (
	npmSpec    = text.LazyRegexp(`^((?:@\w[\w.-]*/)?\w[\w.-]*)()(?:@([^/:]+))?$`)
	pythonSpec = text.LazyRegexp(`^(\w[\w.-]*)(\[[\w.,-]+\])?(?:(?:@|==)([^/:]+)|([<>~!][^/:]+))?$`)
	goSpec     = text.LazyRegexp(`^(\w[\w-]*\.[\w./~-]+)()@(.+)$`)

	exactVersion = text.LazyRegexp(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	// To pip, ==1.2 is exact, where to npm @1.2 is a range.
	exactPythonVersion = text.LazyRegexp(`^v?\d[\w.+!]*$`)
	pythonSeparators   = text.LazyRegexp(`[-_.]+`)
)

// parseSpec reads a package as its registry's programs are given it. The result is zero if spec is none.
func parseSpec(registry Registry, spec string) Package {
	pattern := npmSpec
	switch registry {
	case PyPI:
		pattern = pythonSpec
	case Go:
		pattern = goSpec
	}
	parts := pattern().FindStringSubmatch(spec)
	if parts == nil || isScript(spec) && parts[3] == "" && !strings.HasPrefix(spec, "@") {
		return Package{}
	}
	return Package{Registry: registry, Name: parts[1], Extras: parts[2], Version: strings.Join(parts[3:], "")}
}

// NamesPackage reports whether ref starts with npm: or pypi:.
func NamesPackage(ref string) bool {
	registry, _, found := strings.Cut(ref, ":")
	return found && Package{Registry: Registry(registry)}.IsInstallable()
}

// ParsePackage reads npm:NAME or pypi:NAME, with or without @VERSION.
func ParsePackage(ref string) (Package, error) {
	registry, spec, _ := strings.Cut(ref, ":")
	p := parseSpec(Registry(registry), spec)
	if !p.IsInstallable() {
		return Package{}, fmt.Errorf("%q is not a package; write it as npm:@acme/notes or pypi:acme-notes", text.Clip(ref, 80))
	}
	return p, nil
}

// String is the inverse of ParsePackage.
func (p Package) String() string {
	ref := string(p.Registry) + ":" + p.Name + p.Extras
	if p.Version != "" {
		ref += "@" + p.Version
	}
	return ref
}

// At returns the package at another version, or at none.
func (p Package) At(version string) Package {
	p.Version = version
	return p
}

// ShortName returns the last part of the name, with the one before it if that part says nothing.
func (p Package) ShortName() string {
	name := path.Base(p.Name)
	if slices.Contains([]string{"mcp", "server", "mcp-server"}, name) && name != p.Name {
		return strings.TrimPrefix(path.Base(path.Dir(p.Name)), "@") + "-" + name
	}
	return name
}

// IsInstallable reports whether p is in npm or PyPI.
func (p Package) IsInstallable() bool { return p.Registry == NPM || p.Registry == PyPI }

// ExactVersion returns the one version that p names, without a "v", or "" if its version is open.
func (p Package) ExactVersion() string {
	if exactVersion().MatchString(p.Version) || p.Registry == PyPI && exactPythonVersion().MatchString(p.Version) {
		return strings.TrimPrefix(p.Version, "v")
	}
	return ""
}

// HasName reports whether p's registry takes name for p's.
func (p Package) HasName(name string) bool {
	if p.Registry != PyPI {
		return p.Name == name
	}
	separators := pythonSeparators()
	return strings.EqualFold(separators.ReplaceAllString(p.Name, "-"), separators.ReplaceAllString(name, "-"))
}
