package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

func (s *Session) era() contract.Era { return contract.EraOf(s.Protocol) }

func otherEra(era contract.Era) contract.Era {
	if era == contract.Handshake {
		return contract.Stateless
	}
	return contract.Handshake
}

// AddEras reads the server in the other protocol era too, and sets the Eras, OtherEra and Departures of
// snapshot, which the session has read. The target must have EveryEra. It may have to stop a
// child to start another, so only Close may follow it. An error is an *Error.
func (s *Session) AddEras(ctx context.Context, snapshot *contract.Snapshot) error {
	departures := s.departures()
	eras := []contract.Era{s.era()}
	if !s.triedOtherEra.Load() {
		answers, more, err := s.readOtherEra(ctx, snapshot)
		if err != nil {
			err.Message = fmt.Sprintf("trying the %s era too: %s", otherEra(s.era()), err.Message)
			return err
		}
		if answers {
			eras = []contract.Era{contract.Handshake, contract.Stateless}
		}
		departures = append(departures, more...)
	}
	snapshot.Eras = eras
	snapshot.Departures = contract.SortedDepartures(departures)
	return nil
}

// readOtherEra holds a second conversation, and compares its lists with those of the first.
func (s *Session) readOtherEra(
	ctx context.Context, first *contract.Snapshot,
) (answers bool, departures []contract.Departure, failure *Error) {
	era := otherEra(s.era())
	t := s.pipe.target
	expected := slices.Contains(t.pinned.KnownEras(), era)
	if overHTTP, ok := s.pipe.transport.(*remote); ok {
		t.shared = overHTTP.client
	} else {
		// A server may hold a connection to one era, and two children at once could fight over a file or a port.
		_ = s.Close()
	}
	t.pinned = first // so that the lists get time to settle only if they fall short
	t.Protocol = ""
	second, err := s.openIn(ctx, t, era, expected)
	if err == nil {
		defer second.Close()
	}
	switch {
	case err != nil && ctx.Err() == nil && meansUnserved(err, expected):
		if era == contract.Stateless {
			s.pipe.departures.noteFailedProbe(err)
		}
		return false, s.departures(), nil
	case err != nil:
		return false, nil, second.pipe.explain(StepInitialize, err)
	case second.era() != era:
		return false, second.departures(), nil
	}
	lists, err := second.Snapshot(ctx, first.Resources != nil)
	if err == nil {
		first.SetOtherEra(lists)
		return true, append(second.departures(), second.differences(lists, first)...), nil
	}
	failure, _ = errors.AsType[*Error](err)
	broken, inList := errors.AsType[*listError](err)
	if !inList || ctx.Err() != nil || isOutage(err) {
		return false, nil, failure
	}
	unreadable := contract.Departure{
		Era: era, Method: broken.kind.method(), Field: contract.InReply, Found: contract.FoundError,
		Sample: text.Line(text.Clip(failure.Message, 300)),
	}
	return true, append(second.departures(), unreadable), nil
}

// openIn returns a session even with an error, as open does. It may turn out to be of the handshake era.
func (s *Session) openIn(ctx context.Context, t Target, era contract.Era, expected bool) (*Session, error) {
	if era == contract.Stateless {
		if expected {
			t.Protocol = modern
		}
		return openEitherWay(ctx, t, (*conn).modernFirst, nil)
	}
	if t.onStdio() && !expected {
		// A child may ignore what it does not know, and must not use up the whole timeout by that.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*(s.openingTime+probeWait))
		defer cancel()
	}
	return open(ctx, t, func(c *conn, ctx context.Context) (greeting, error) {
		return c.initialize(ctx, NewestLegacy)
	})
}

// meansUnserved reports whether an opening failed because the server does not
// serve its era. An era that is expected is given up only on a plain refusal.
func meansUnserved(err error, expected bool) bool {
	if declined(err) || unauthorized(err) || errors.As(err, new(exitError)) {
		return true
	}
	status, _ := errors.AsType[*StatusError](err)
	rateLimited := status != nil && status.Status == http.StatusTooManyRequests
	return !expected && !rateLimited
}

// isOutage reports whether a list failed for a cause that may pass, or that is ours, and so says nothing of the server.
func isOutage(err error) bool {
	status, _ := errors.AsType[*StatusError](err)
	if status != nil {
		return !status.isAboutRequest()
	}
	failure, _ := errors.AsType[*Error](err)
	brokeOff := errors.Is(err, ErrClosed) && !errors.As(err, new(exitError))
	return brokeOff || failure.Step != StepList || errors.As(err, new(limitError))
}
