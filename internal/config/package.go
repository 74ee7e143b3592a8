package config

import (
	"fmt"

	"github.com/mcpdrift/mcpdrift/internal/config/launch"
)

// A PackageName is where a server is published: npm:NAME or pypi:NAME.
type PackageName string

// Validate refuses what names no package, or one version of it.
func (name PackageName) Validate() error {
	p, err := launch.ParsePackage(string(name))
	if err == nil && p.Version != "" {
		return fmt.Errorf("package stands for every release; write it as %s", p.At(""))
	}
	return err
}

// Launch returns what the entry's command runs. Its words hold ${VAR} unexpanded.
func (s *Server) Launch() launch.Launch { return launch.Parse(s.Command, s.Args) }

// Published returns the package that the server's releases are installed from: the entry's, or the one that its command runs.
func (s *Server) Published() (launch.Package, bool) {
	p := s.Launch().Package
	if s.Package != "" {
		p, _ = launch.ParsePackage(string(s.Package)) // it was validated
	}
	return p.At(""), p.IsInstallable()
}
