package server

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// IsSiblingsTag reports whether the repository's manifests show a tag to be another package's than a server's.
// The entry must say which is its own, by package, version_from or its command: it need not be named as that is.
func (p *Project) IsSiblingsTag(s *config.Server, tag release.Version) bool {
	home := filepath.Dir(p.ConfigPath)
	root := cmp.Or(history.Root(home), home)
	published, _ := s.Published()
	versionFile, _ := filepath.Abs(s.Path(s.VersionFrom))
	knowsOwn := s.Package != ""
	namesOther := false
	for _, m := range manifest.Scan(clients.Disk{}, root).Manifests {
		if m.Package.Name == "" {
			continue
		}
		isNamed := release.Server{Name: m.Package.Name}.Claim(tag) == release.Own
		isOwn := m.Defines(published) || filepath.Join(root, m.Path) == versionFile
		if isOwn && isNamed {
			return false
		}
		knowsOwn = knowsOwn || isOwn
		namesOther = namesOther || isNamed
	}
	return knowsOwn && namesOther
}

// UnderFormerPrefix returns those of some releases that were a server's by the config of their
// own day, before the entry got the tag_prefix that it has now.
func (g *Git) UnderFormerPrefix(s *config.Server, releases history.Releases) history.Releases {
	if len(releases) == 0 {
		return nil
	}
	gives := func(file *config.File, r history.Release) bool {
		then := file.Server(s.Name)
		return then != nil && then.TagPrefix != s.TagPrefix && file.Tags(then).Claim(r.Version) != release.Foreign
	}
	return releases.Where(func(r history.Release) bool {
		// Few tags get past this, which spares reading the config at each.
		if !slices.ContainsFunc(g.configs(), func(file *config.File) bool { return gives(file, r) }) {
			return false
		}
		base, err := g.AtRelease(r)
		if err != nil {
			return false
		}
		file, _ := base.Config() // one that cannot be read has no servers
		return gives(file, r)
	})
}
