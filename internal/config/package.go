package config

import (
	"cmp"
	"fmt"

	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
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

// Published returns the package that the server's releases are installed from:
// the entry's, or the one that its command runs.
func (s *Server) Published() (launch.Package, bool) {
	p := s.Launch().Package
	if s.Package != "" {
		p, _ = launch.ParsePackage(string(s.Package)) // it was validated
	}
	return p.At(""), p.IsInstallable()
}

// IsOwnPackage reports whether the server is ours, and published.
func (s *Server) IsOwnPackage() bool {
	_, isPublished := s.Published()
	return isPublished && !s.Vendor
}

// AsInstalled returns the entry for a published release of the server. It keeps the variables, and the arguments that
// follow the program or script, unless args gives others. [Server.StartedBy] then gives it its program.
func (s *Server) AsInstalled(args []string) *Server {
	installed := s.At(Address{Command: s.Name, Args: args})
	installed.Cwd = s.Cwd
	installed.typed = s.typed
	if args == nil {
		installed.Args = s.Launch().Args
	}
	return installed
}

// StartedBy returns a copy of the entry with another program. It runs in dir, unless that is "".
func (s *Server) StartedBy(program, dir string) *Server {
	started := *s
	started.Command = vars.Escape(program)
	started.Cwd = cmp.Or(vars.Escape(dir), s.Cwd)
	return &started
}
