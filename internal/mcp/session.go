package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
)

// A Session is an open conversation with one server. It is safe for concurrent use.
type Session struct {
	Protocol     string // the revision agreed on
	ServerInfo   json.RawMessage
	Capabilities json.RawMessage
	Instructions string

	*conn
	earlierLog   string // of a child that had to be restarted
	openingTime  time.Duration
	shortestLife atomic.Int64 // the least lifetime that a page has given, in nanoseconds, if it starts out negative
	renewing     sync.Mutex
	renewals     atomic.Int64 // counts the HTTP sessions opened in place of expired ones
}

// Log returns the start and end of a child's stderr, and of the lines on its
// stdout that were not messages. It is unmasked, and complete after Close.
func (s *Session) Log() string { return s.earlierLog + s.pipe.Log() }

// Close ends the HTTP session, or the child and its whole process tree.
func (s *Session) Close() error { return s.pipe.Close() }

// ErrInputRequired is the failure of a call that needs a person or a model to answer.
var ErrInputRequired = errors.New("the tool asks for input that only an interactive client can give")

// maxRounds bounds a call that keeps asking to be continued.
const maxRounds = 10

// CallTool calls a tool and returns the raw result. inputSchema, which may be
// nil, says which arguments go in headers too.
//
// A call is never sent twice. It is continued if the server hands back only a
// state to continue with; if it asks for input, the error is ErrInputRequired.
// Other errors are an *RPCError, a *StatusError, ErrClosed or the context's.
// After a StatusError that is Expired, a new session is ready for the next call.
func (s *Session) CallTool(
	ctx context.Context, name string, args, inputSchema json.RawMessage,
) (json.RawMessage, error) {
	defer s.metered()()
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	if !json.Valid(args) {
		return nil, fmt.Errorf("the arguments for %q are not valid JSON", name)
	}
	r := request{
		revision:    s.Protocol,
		method:      "tools/call",
		params:      map[string]any{"name": name, "arguments": args},
		inputSchema: gjson.ParseBytes(inputSchema),
	}
	for range maxRounds {
		a := s.callOnce(ctx, r)
		if a.err != nil {
			return nil, a.err
		}
		if s.Protocol != modern || a.result["resultType"].Str != "input_required" {
			if err := s.checkComplete(a.result); err != nil {
				return nil, err
			}
			return json.RawMessage(a.raw), nil
		}
		state := a.result["requestState"]
		if len(jsonrpc.Members(a.result["inputRequests"])) > 0 || state.Type != gjson.String {
			return nil, ErrInputRequired
		}
		r.params["requestState"] = jsonrpc.Raw(state)
	}
	return nil, fmt.Errorf("the call was still unfinished after %d rounds", maxRounds)
}

// callOnce sends one round of a call.
func (s *Session) callOnce(ctx context.Context, r request) answer {
	renewals := s.renewals.Load()
	a := s.roundTrip(ctx, r)
	if sessionExpired(a.err) && s.pipe.relay == nil {
		_ = s.renew(ctx, renewals) // if this fails, so does the next call
	}
	if e, ok := errors.AsType[*RPCError](a.err); ok {
		return answer{err: e}
	}
	if e, ok := errors.AsType[*Error](a.err); ok {
		return answer{err: s.pipe.explain(e.Step, e)}
	}
	return a
}

// checkComplete fails for a modern result that says that it is not the final one.
func (s *Session) checkComplete(result jsonrpc.Object) error {
	kind := result["resultType"]
	if s.Protocol == modern && kind.Type != gjson.Null && kind.Str != "complete" {
		return fmt.Errorf("the result has the unexpected resultType %q", kind.String())
	}
	return nil
}

// renew opens a new HTTP session, unless that was done since renewals was read.
func (s *Session) renew(ctx context.Context, renewals int64) error {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	if s.renewals.Load() != renewals {
		return nil
	}
	defer s.renewals.Add(1)
	hello, err := s.initialize(ctx, s.Protocol)
	if err == nil && hello.revision != s.Protocol {
		err = fmt.Errorf("the server changed from revision %s to %s in mid-run\nTry again", s.Protocol, hello.revision)
	}
	return err
}
