// Package live fetches what a running MCP server offers, exactly as the
// mcpdrift command does, so that a Go test can check it against its contract.
package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// A Server says how to reach a server: by Command, by URL, or by a Command that
// serves the URL. Values are used as they are, with no shell and no ${VARIABLE} expansion.
type Server struct {
	// Command is a program that serves MCP on stdio or, if URL is set, at that URL.
	Command string
	// Args are the program's arguments.
	Args []string
	// Dir is where the program runs; by default, the current directory.
	Dir string
	// Env is added to the basic variables, such as PATH and HOME, that the program gets.
	Env map[string]string
	// InheritEnv gives the program this process's whole environment, under Env.
	InheritEnv bool

	// URL is the address of a server on Streamable HTTP or HTTP+SSE.
	URL string
	// Headers go with every request. Credentials are sent only over https, or to this machine.
	Headers map[string]string
	// CAFile names a file of PEM certificates to trust beside the system's.
	CAFile string
	// CertFile and KeyFile name the PEM files of a client certificate. Without
	// KeyFile, the key is in CertFile.
	CertFile, KeyFile string

	// Resources asks for the list of resources too, which is often data and not contract.
	Resources bool
	// Pinned, if not nil, is the contract that the result will be compared with.
	// The server is then asked as it was for that contract: in the same protocol
	// revision, with the same client capabilities, and for resources if the
	// contract has them. Without it, a difference in asking can look like drift.
	Pinned *contract.Snapshot
}

// advice makes errors name the fields of Server, and not the command's flags.
var advice = mcp.Advice{
	MoreTime:    "give the context a later deadline",
	PassEnv:     "pass others in Env, or set InheritEnv",
	Credentials: "Headers",
	CAFile:      "CAFile",
	CertFiles:   "CertFile and KeyFile",
	FixedLimits: true,
}

// Fetch starts or reaches the server, reads every page of its lists, and ends
// the session and all the processes that it started. It calls no tool. It also
// reads the server in the other protocol era, which may start the command a second time, and
// gives lists that may change a second to settle, unless they have all that was Pinned.
//
// If ctx has no deadline, Fetch gives up after three minutes. An error says what
// failed and the likely fix, with credentials masked. If ctx ended the fetch,
// errors.Is finds ctx's error in it.
func Fetch(ctx context.Context, s Server) (*contract.Snapshot, error) {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, mcp.DefaultTimeout)
		defer cancel()
	}
	target, err := s.target()
	if err != nil {
		return nil, err
	}
	session, err := mcp.Connect(ctx, target)
	if err != nil {
		return nil, withoutCauses(err)
	}
	defer session.Close()
	pinsResources := s.Pinned != nil && s.Pinned.Resources != nil
	snapshot, err := session.Snapshot(ctx, s.Resources || pinsResources)
	if err != nil {
		return nil, withoutCauses(err)
	}
	if err := session.AddEras(ctx, snapshot); err != nil {
		return nil, withoutCauses(err)
	}
	return snapshot, nil
}

func (s Server) target() (mcp.Target, error) {
	if s.Command == "" && s.URL == "" {
		return mcp.Target{}, errors.New("live: set either Command or URL")
	}
	if s.Pinned != nil {
		if _, err := json.Marshal(s.Pinned.ClientCapabilities); err != nil {
			return mcp.Target{}, fmt.Errorf("live: Pinned.ClientCapabilities is not JSON: %w", err)
		}
	}
	target := mcp.Target{
		Command:    s.Command,
		Args:       s.Args,
		Dir:        s.Dir,
		Env:        s.Env,
		InheritEnv: s.InheritEnv,
		URL:        s.URL,
		Headers:    s.Headers,
		CAFile:     s.CAFile,
		CertFile:   s.CertFile,
		KeyFile:    s.KeyFile,
		Advice:     &advice,
		EveryEra:   true,
	}
	return target.AsPinned(s.Pinned), nil
}

// A fetchError holds a masked message, and the context's error if that was the cause.
type fetchError struct {
	message string
	ctxErr  error
}

func (e *fetchError) Error() string { return e.message }
func (e *fetchError) Unwrap() error { return e.ctxErr }

// withoutCauses keeps the message of an *mcp.Error, which is masked, and drops
// the errors that it wraps, which are not.
func withoutCauses(err error) error {
	e := &fetchError{message: "live: " + err.Error()}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		e.ctxErr = context.DeadlineExceeded
	case errors.Is(err, context.Canceled):
		e.ctxErr = context.Canceled
	}
	return e
}
