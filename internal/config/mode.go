package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Mode is a further way to start a server. Its text holds ${VAR} unexpanded.
type Mode struct {
	// Arguments to add after the entry's.
	Args []string `yaml:"args,omitempty,flow"`
	// Variables to add to the entry's.
	Env map[string]string `yaml:"env,omitempty"`
	// Headers to add to the entry's.
	Headers map[string]string `yaml:"headers,omitempty"`
	// An endpoint in place of the entry's.
	URL string `yaml:"url,omitempty"`
	// Every tool of this mode must say that it only reads; by default, as the entry says.
	ReadOnly *bool `yaml:"read_only,omitempty"`
	// The most tokens that this mode's list may cost; by default, as the entry says.
	MaxTokens tokenCount `yaml:"max_tokens,omitempty"`
}

type tokenCount int

func (n tokenCount) Validate() error {
	if n <= 0 {
		return errors.New("give a number above 0, as in 8000")
	}
	return nil
}

// InMode returns the entry that starts one of a server's modes.
func (s *Server) InMode(name string) *Server {
	mode := s.Modes[name]
	started := *s
	started.Modes = nil
	started.Args = slices.Concat(s.Args, mode.Args)
	started.URL = cmp.Or(mode.URL, s.URL)
	started.Env = maps.Clone(s.Env)
	for variable, value := range mode.Env {
		started.setEnv(variable, value)
	}
	started.Headers = maps.Clone(s.Headers)
	for header, value := range mode.Headers {
		maps.DeleteFunc(started.Headers, func(old, _ string) bool { return strings.EqualFold(old, header) })
		started.setHeader(header, value)
	}
	return &started
}

// SameModes reports whether two entries have the same modes, and start each alike.
func (s *Server) SameModes(other *Server) bool {
	for name := range s.Modes {
		if _, hasIt := other.Modes[name]; !hasIt || !s.InMode(name).SameLaunch(other.InMode(name)) {
			return false
		}
	}
	return len(s.Modes) == len(other.Modes)
}

// limits returns what the entry promises of each mode's list.
func (s *Server) limits() map[string]rules.Limits {
	limits := map[string]rules.Limits{contract.DefaultMode: {ReadOnly: s.ReadOnly, MaxTokens: int(s.MaxTokens)}}
	for name, mode := range s.Modes {
		readOnly := cmp.Or(mode.ReadOnly, &s.ReadOnly)
		limits[name] = rules.Limits{ReadOnly: *readOnly, MaxTokens: int(cmp.Or(mode.MaxTokens, s.MaxTokens))}
	}
	return limits
}

// checkModes refuses a mode whose name could not be stored, or whose settings could only be ignored.
func (s *Server) checkModes() error {
	for _, name := range jsonv.Keys(s.Modes) {
		mode := s.Modes[name]
		err := contract.CheckModeName(name)
		switch {
		case s.Command == "" && s.URL != "" && len(mode.Args)+len(mode.Env) > 0:
			err = errors.New("has args or env, but the entry has no command")
		case s.Command != "" && s.URL == "" && (mode.URL != "" || len(mode.Headers) > 0):
			err = errors.New("has a url or headers, but the entry has no url")
		}
		if err != nil {
			return s.errorf([]string{"modes", name}, "the mode %q %v", name, err)
		}
	}
	return nil
}
