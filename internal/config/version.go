package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
)

// Tags returns what tells the tags of a server's releases from others. Entries that
// take their version from one source share their tags. The file may be nil.
func (f *File) Tags(s *Server) release.Server {
	tags := s.ownTags()
	if f == nil || s.Vendor {
		return tags
	}
	for _, other := range f.Servers {
		if other.Name != s.Name && s.SharesVersionWith(other) {
			tags.Peers = append(tags.Peers, other.ownTags())
		}
	}
	return tags
}

func (s *Server) ownTags() release.Server {
	return release.Server{Name: s.Name, TagPrefix: s.TagPrefix, Vendor: s.Vendor}
}

// SharesVersionWith reports whether two entries take their version from one source.
func (s *Server) SharesVersionWith(other *Server) bool {
	return s.DeclaresVersion() && filepath.Clean(s.VersionFrom) == filepath.Clean(other.VersionFrom) &&
		slices.Equal(s.VersionCommand, other.VersionCommand)
}

// DeclaresVersion reports whether the entry says where the server's version is to be found.
func (s *Server) DeclaresVersion() bool { return s.VersionFrom != "" || len(s.VersionCommand) > 0 }

// DeclaredVersion returns the exact version of the package that the command runs. Failing that, it is the one
// that version_from holds, or that run has version_command print in a folder. Failing those, it is empty.
func (s *Server) DeclaredVersion(run func(argv []string, dir string) (string, error)) (string, error) {
	var key, version string
	var err error
	switch launched := s.Launch().Package.ExactVersion(); {
	case launched != "":
		return launched, nil
	case !s.DeclaresVersion():
		return "", nil
	case s.VersionFrom != "" && len(s.VersionCommand) > 0:
		return "", s.errorf([]string{"version_from"}, "version_from and version_command both give the version; keep one")
	case s.VersionFrom != "":
		key = "version_from"
		version, err = versionInFile(os.ReadFile, s.Path(s.VersionFrom))
	default:
		key = "version_command"
		version, err = run(unescaped(s.VersionCommand), s.Path("."))
	}
	if err != nil {
		return "", s.errorf([]string{key}, "%s: %v", key, err)
	}
	version = strings.TrimSpace(version)
	if _, ok := release.Parse(version); !ok {
		return "", s.errorf([]string{key}, "%s gives %q, and not a version such as 1.4.0", key, text.Clip(version, 80))
	}
	return version, nil
}

// VersionAt returns the version that version_from held in a revision, or "" if it cannot tell.
func (s *Server) VersionAt(revision clients.Files) string {
	if s.VersionFrom == "" {
		return ""
	}
	version, _ := versionInFile(revision.ReadFile, s.Path(s.VersionFrom))
	return strings.TrimSpace(version)
}

// unescaped gives a line for the shell its variables back.
func unescaped(command CommandLine) []string {
	argv := make([]string, len(command))
	for i, word := range command {
		argv[i] = vars.Unescape(word)
	}
	return argv
}

// A manifest is the part of package.json, pyproject.toml or Cargo.toml that may hold a version.
type manifest struct {
	versioned
	Project versioned
	Package versioned
	Tool    struct{ Poetry versioned }
}

type versioned struct{ Version string }

func versionInFile(read func(path string) ([]byte, error), path string) (string, error) {
	data, err := read(path)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return "", err
	}
	var m manifest
	switch filepath.Ext(path) {
	case ".json":
		err = json.Unmarshal(data, &m.versioned)
	case ".toml":
		err = toml.Unmarshal(data, &m)
	default:
		return string(data), nil
	}
	version := cmp.Or(m.Project.Version, m.Tool.Poetry.Version, m.Package.Version, m.Version)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s cannot be parsed: %w", filepath.Base(path), err)
	case version == "":
		return "", errors.New("the file states no version; if a build tool works it out, use version_command")
	}
	return version, nil
}
