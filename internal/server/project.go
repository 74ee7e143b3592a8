// Package server reaches a project's servers, for every command: it chooses them,
// opens them or reads their saved lists, and gives each one's policy and errors.
package server

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// DefaultJobs is how many servers are reached at once.
const DefaultJobs = 16

// A Project is a config and its contracts, with the settings that all the servers of one command share.
type Project struct {
	Config     *config.File // nil if there is none
	ConfigPath string       // where the config is, or would be
	Store      contract.Store
	Strict     bool
	Timeout    time.Duration // if not 0, overrides each server's
	Jobs       int
	Limits     mcp.Limits
	Version    string // of mcpdrift
	Installing Installing
	// Waiting, if set, is told when a server is first waited for; done is called afterwards.
	Waiting func(name string) (done func())

	listening     sync.Mutex // is held while a published release serves its entry's URL
	readingTools  sync.Once
	toolsByServer map[string][]string
}

// Entry returns a server's config entry, or a bare one if the config has none.
func (p *Project) Entry(name string) *config.Server {
	if s := p.Config.Server(name); s != nil {
		return s
	}
	return &config.Server{Name: name}
}

// Policy returns how a server is judged. With a nil s it is the top-level policy.
// The masker, which may be nil, tells it the credentials that the server was given.
func (p *Project) Policy(s *config.Server, masker *secret.Masker) rules.Policy {
	policy := p.Config.Policy(s)
	policy.Strict = p.Strict
	policy.Credentials = masker.Given()
	if policy.Vendor {
		policy.Neighbours = p.pinnedTools
	}
	return policy
}

// ContractFile returns the path of a pinned version, as reports give it.
func (p *Project) ContractFile(name, label string) string {
	return Relative(p.Store.Path(name, label))
}

// Relative returns a path as reports give it: from the working directory, with slashes.
func Relative(path string) string {
	here, err := os.Getwd()
	if err != nil || !filepath.IsAbs(path) {
		return filepath.ToSlash(path)
	}
	relative, err := filepath.Rel(here, path)
	if err != nil {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(relative)
}

// Label returns a server's own version as a label, or "" if it gave none. The masker may be nil.
func Label(s *contract.Snapshot, masker *secret.Masker) string {
	if s.Version() == "" {
		return ""
	}
	return contract.Label(masker.Mask(s.Version()))
}

// pinnedTools returns the names of the tools in each configured server's baseline.
// The pins are read once, and one that cannot be read is left to its own server's check.
func (p *Project) pinnedTools() map[string][]string {
	p.readingTools.Do(func() {
		p.toolsByServer = map[string][]string{}
		for _, name := range p.configured() {
			pin, _, err := p.Store.Load(name, "")
			if err != nil {
				continue
			}
			for _, tool := range pin.Tools {
				p.toolsByServer[name] = append(p.toolsByServer[name], tool.Name)
			}
		}
	})
	return p.toolsByServer
}
