package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Live is a server's list as it is now.
type Live struct {
	Snapshot *contract.Snapshot
	Session  *mcp.Session
	Masker   *secret.Masker // knows the credentials that the server was given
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
func (p *Project) Open(ctx context.Context, s *config.Server, pinned *contract.Snapshot) (*Live, *report.Error) {
	return p.open(ctx, s, pinned, false)
}

func (p *Project) open(
	ctx context.Context, s *config.Server, pinned *contract.Snapshot, everyEra bool,
) (*Live, *report.Error) {
	masker := new(secret.Masker)
	target, err := s.Target(masker)
	if err != nil {
		return nil, Failure(err, masker)
	}
	target.Limits = p.Limits
	target.Version = p.Version
	target.EveryEra = everyEra
	if p.Waiting != nil {
		done := p.Waiting(s.Name)
		defer done()
	}
	session, err := mcp.Connect(ctx, target.AsPinned(pinned))
	if err != nil {
		return nil, Failure(err, masker)
	}
	snapshot, err := session.Snapshot(ctx, s.Resources)
	if err != nil {
		session.Close()
		return nil, Failure(err, masker)
	}
	return &Live{Snapshot: snapshot, Session: session, Masker: masker}, nil
}

// Fetch is Open under the server's timeout, with the session closed again. It
// also reads the server in the other protocol era, and notes its departures from the protocol.
//
// If pinned is nil or has no list of tools, the result is fit to be pinned: the
// list has settled.
func (p *Project) Fetch(ctx context.Context, s *config.Server, pinned *contract.Snapshot) (*Live, *report.Error) {
	ctx, cancel := p.Deadline(ctx, s)
	defer cancel()
	live, failure := p.open(ctx, s, pinned, true)
	if failure != nil {
		return nil, failure
	}
	defer live.Session.Close()
	if err := live.Session.AddEras(ctx, live.Snapshot); err != nil {
		return nil, Failure(err, live.Masker)
	}
	return live, nil
}

// LogLeaks reports each kind of secret in the start-up log. The session must be closed.
func (l *Live) LogLeaks() []rules.Finding {
	log := l.Session.Log()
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
