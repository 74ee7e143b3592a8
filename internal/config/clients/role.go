package clients

import (
	"net/url"

	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
)

// A Role says whose a server is, and why.
type Role struct {
	Vendor bool
	Reason string // a clause, as in "it runs npm:acme, which no manifest here defines"
}

// RoleOf makes a server a vendor only by a fact. A pull request does not always start a
// vendor, so one of our own that was taken for one would break unseen.
func (im *Importer) RoleOf(s *Server) Role {
	if s.URL != "" {
		if isRemote(s.URL) {
			return Role{true, "its URL is another machine's"}
		}
		return Role{false, "its URL may be this machine's"}
	}
	l := launch.Parse(s.Command, s.Args)
	switch {
	case l.Package.Name == "" && !l.IsImage:
		return Role{false, "its command names no published package or image"}
	case launch.MayRunScript(l.Args), l.IsImage && launch.MayRunScript(s.Args):
		return Role{false, "its command names a script"}
	case l.IsImage && len(im.repository().Dockerfiles) > 0:
		return Role{false, "it runs an image, which " + im.repository().Dockerfiles[0] + " may build"}
	case l.IsImage:
		return Role{true, "it runs an image, and there is no Dockerfile here"}
	}
	runs := "it runs " + l.Package.At("").String()
	if m, isDefined := im.repository().Defining(l.Package); isDefined {
		return Role{false, runs + ", which " + m.Path + " defines"}
	}
	return Role{true, runs + ", which no manifest here defines"}
}

func (im *Importer) repository() *manifest.Repository {
	if im.scanned == nil {
		im.scanned = new(manifest.Scan(im.Files, im.Folder))
	}
	return im.scanned
}

// isRemote reports whether a URL leads to another machine, whatever its variables without a default hold.
func isRemote(setting string) bool {
	template, _ := vars.Parse(setting)
	address := ""
	for _, part := range template {
		if part.Variable != "" && part.Text == "" {
			part.Text = "localhost"
		}
		address += part.Text
	}
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && !web.IsLoopback(u) && u.Hostname() != "0.0.0.0"
}
