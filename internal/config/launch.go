package config

import (
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// SameLaunch reports whether two entries start or reach their servers alike, and so should see the same
// list. It compares the settings as written, with no variable filled in. A nil other is never the same.
func (s *Server) SameLaunch(other *Server) bool {
	return other != nil && s.sameCommand(other) && s.sameRequests(other) &&
		s.EnvFile == other.EnvFile && s.Resources == other.Resources &&
		reflect.DeepEqual(s.Capabilities, other.Capabilities) && reflect.DeepEqual(s.Catalog, other.Catalog)
}

func (s *Server) sameCommand(other *Server) bool {
	return s.Command == other.Command && slices.Equal(s.Args, other.Args) && path.Clean(s.Cwd) == path.Clean(other.Cwd) &&
		maps.Equal(s.Env, other.Env) && s.InheritEnv == other.InheritEnv
}

// sameRequests includes the login, since other scopes may be shown other tools.
func (s *Server) sameRequests(other *Server) bool {
	return s.URL == other.URL && maps.Equal(s.Headers, other.Headers) &&
		slices.Equal(s.TokenCommand, other.TokenCommand) &&
		reflect.DeepEqual(s.OAuth, other.OAuth) && reflect.DeepEqual(s.Login, other.Login) &&
		s.CAFile == other.CAFile && s.ClientCert == other.ClientCert && s.ClientKey == other.ClientKey
}

// versionFiles match the names of the manifests, lock files and the like that choose the version of a program.
var versionFiles = strings.Fields(`package.json package-lock.json npm-shrinkwrap.json pnpm-*.yaml .npmrc .yarnrc* bun.lockb
	deno.json* pyproject.toml pylock*.toml uv.toml Pipfile setup.py setup.cfg *requirements*.txt constraints*.txt
	environment.y*ml pixi.toml go.mod go.sum go.work Cargo.toml Gemfile composer.json pom.xml *.gradle* *.csproj
	dotnet-tools.json *.lock *.nix Brewfile .tool-versions *mise.toml *Dockerfile* *compose*.y*ml`)

// DependsOn reports whether a file, given by its absolute path, could choose what the entry serves.
// That is its env_file, a file or folder that its launch names, or a manifest or lock file.
func (s *Server) DependsOn(file string) bool {
	if envFile, _ := filepath.Abs(s.Path(s.EnvFile)); file == envFile {
		return true
	}
	if s.Command == "" || s.Launch().Package.ExactVersion() != "" {
		return false
	}
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		named, _ := filepath.Abs(resolvePath(s.Path(s.Cwd), word))
		// A folder that the server itself is given holds its data, and not its code.
		mayHoldCode := i < len(words)-len(s.Launch().Args) && path.Clean(word) != "."
		if file == named || mayHoldCode && strings.HasPrefix(file, named+string(filepath.Separator)) {
			return true
		}
	}
	return slices.ContainsFunc(versionFiles, func(pattern string) bool { return text.Glob(pattern, filepath.Base(file)) })
}
