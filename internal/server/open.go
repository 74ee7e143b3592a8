package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Live is a server's list as it is now.
type Live struct {
	Snapshot *contract.Snapshot
	Session  *mcp.Session
	Masker   *secret.Masker // knows the credentials that the server was given

	modes []*Live
}

// TimeoutOf returns how long a server is given, from start to end.
func (p *Project) TimeoutOf(s *config.Server) time.Duration {
	return cmp.Or(p.Timeout, s.Timeout, mcp.DefaultTimeout)
}

// Deadline bounds ctx by the server's timeout.
func (p *Project) Deadline(ctx context.Context, s *config.Server) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, p.TimeoutOf(s))
}

// Open reads a server's lists and leaves the session open. If pinned is not
// nil, the server is asked as it was then: same revision, same capabilities.
func (p *Project) Open(ctx context.Context, s *config.Server, pinned *contract.Snapshot) (*Live, error) {
	return p.open(ctx, s, pinned, false)
}

func (p *Project) open(
	ctx context.Context, s *config.Server, pinned *contract.Snapshot, everyEra bool,
) (*Live, error) {
	masker := new(secret.Masker)
	target, err := s.Target(masker)
	if err != nil {
		return nil, masked(err, masker)
	}
	target.Limits = p.Limits
	target.Version = p.Version
	target.EveryEra = everyEra
	if p.Waiting != nil {
		done := p.Waiting(s.Name)
		defer done()
	}
	session, err := mcp.Connect(ctx, target.AsPinned(pinned.Listed()))
	if err != nil {
		return nil, masked(err, masker)
	}
	snapshot, err := session.Snapshot(ctx, s.Resources)
	if err != nil {
		session.Close()
		return nil, masked(err, masker)
	}
	return &Live{Snapshot: snapshot, Session: session, Masker: masker}, nil
}

// masked returns an error without the server's credentials. One from the server stays an [*mcp.Error].
func masked(err error, masker *secret.Masker) error {
	if fault, ok := errors.AsType[*mcp.Error](err); ok {
		hidden := *fault
		hidden.Message = masker.Mask(fault.Message)
		return &hidden
	}
	if errors.As(err, new(cancellable.StoppedError)) {
		return err
	}
	return errors.New(masker.Mask(err.Error()))
}

// modesAtOnce is how many of one server's modes are started at a time.
const modesAtOnce = 4

// Fetch reads a server in each of its modes, as fetchMode does.
func (p *Project) Fetch(ctx context.Context, s *config.Server, pinned *contract.Snapshot) (*Live, error) {
	live, err := p.fetchMode(ctx, s, pinned)
	if err != nil {
		return nil, err
	}
	atOnce := modesAtOnce
	if s.Command != "" && s.URL != "" { // they would listen on one port
		atOnce = 1
	}
	type result struct {
		*Live
		err error
	}
	names := jsonv.Keys(s.Modes)
	results := parallel.MapN(atOnce, names, func(name string) (r result) {
		r.Live, r.err = p.fetchMode(ctx, s.InMode(name), pinOfMode(pinned, name))
		return r
	})
	live.Snapshot.Modes = map[string]*contract.Snapshot{}
	for i, mode := range results {
		if mode.err != nil {
			return nil, inMode(names[i], mode.err)
		}
		live.Snapshot.Modes[names[i]] = mode.Snapshot
		live.modes = append(live.modes, mode.Live)
		for label, credential := range mode.Masker.Given() {
			if live.Masker.Known(credential) == nil {
				live.Masker.Add(label+" of "+names[i], credential)
			}
		}
	}
	return live, nil
}

// pinOfMode returns how to ask for a mode. One that is not pinned is asked for in the default one's revision.
func pinOfMode(pinned *contract.Snapshot, name string) *contract.Snapshot {
	if pinned == nil {
		return nil
	}
	return cmp.Or(pinned.Modes[name], &contract.Snapshot{Protocol: pinned.Protocol, Eras: pinned.Eras})
}

// inMode returns an error that names the mode which it is about.
func inMode(name string, err error) error {
	if fault, ok := errors.AsType[*mcp.Error](err); ok {
		fault.Message = "in the mode " + name + ": " + fault.Message
		return fault
	}
	return fmt.Errorf("in the mode %s: %w", name, err)
}

// fetchMode is Open under the server's timeout, with the session closed again. It also reads
// any catalogue and the other protocol era, and notes its departures from the protocol.
//
// If pinned is nil or has no list of tools, the result is fit to be pinned: the
// list has settled.
func (p *Project) fetchMode(ctx context.Context, s *config.Server, pinned *contract.Snapshot) (*Live, error) {
	ctx, cancel := p.Deadline(ctx, s)
	defer cancel()
	live, err := p.open(ctx, s, pinned, true)
	if err != nil {
		return nil, err
	}
	defer live.Session.Close()
	behind, err := p.readCatalog(ctx, s, live, pinned)
	if err == nil {
		err = live.Session.AddEras(ctx, live.Snapshot)
	}
	if err != nil {
		return nil, masked(err, live.Masker)
	}
	live.Snapshot.AddCatalog(behind)
	return live, nil
}

// LogLeaks reports each kind of secret in the start-up log. The session must be closed.
func (l *Live) LogLeaks() []rules.Finding {
	log := l.Session.Log()
	for _, mode := range l.modes {
		log += "\n" + mode.Session.Log()
	}
	var kinds []string
	for _, match := range l.Masker.Known(log) {
		kinds = append(kinds, "the server's own "+match.Kind)
	}
	for _, match := range secret.Find(log) {
		if l.Masker.Known(match.Value) == nil {
			kinds = append(kinds, match.Kind)
		}
	}
	slices.Sort(kinds)
	var findings []rules.Finding
	for _, kind := range slices.Compact(kinds) {
		message := "secret in the start-up log (" + kind + ")"
		findings = append(findings, rules.SecretLeaked.Finding("", "/log", message, kind))
	}
	return findings
}

// OfflineDeadline returns the context for work on saved lists. Only a timeout that the user gave applies to it.
func (p *Project) OfflineDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, p.Timeout)
}
