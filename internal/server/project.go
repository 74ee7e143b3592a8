// Package server reaches a project's servers, for every command: it chooses them,
// opens them or reads their saved lists, and gives each one's policy and errors.
package server

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/report"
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
	// Waiting, if set, is told when a server is first waited for; done is called afterwards.
	Waiting func(name string) (done func())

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

// Each judges the servers a few at a time, and returns their outcomes in order, named and timed.
func (p *Project) Each(servers []*config.Server, judge func(*config.Server) report.Server) []report.Server {
	return parallel.MapN(cmp.Or(p.Jobs, DefaultJobs), servers, func(s *config.Server) report.Server {
		start := time.Now()
		outcome := judge(s)
		outcome.Name = s.Name
		outcome.Duration = time.Since(start)
		return outcome
	})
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

// Failure returns an error as a report gives it. One that did not come from the
// server is a fault in our set-up. The masker may be nil.
func Failure(err error, masker *secret.Masker) *report.Error {
	var fault *mcp.Error
	if errors.As(err, &fault) {
		return &report.Error{Step: fault.Step, Message: masker.Mask(fault.Message)}
	}
	if errors.As(err, new(StoppedError)) {
		return &report.Error{Step: report.Compare, Message: masker.Mask(err.Error())}
	}
	return &report.Error{Step: report.Setup, Message: masker.Mask(err.Error())}
}
