package mcp

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
)

// A Tap reads a server's lists over a conversation that a relay passes on, so that it sees what
// the relay's client would: the same process, session and credentials.
type Tap struct{ conn *conn }

// tapPrefix starts the ids of a tap's requests, to keep them apart from the client's.
const tapPrefix = "mcpdrift-tap-"

// Tap returns a tap on the pipe. It must be shown all that Recv returns.
func (p *Pipe) Tap() *Tap {
	return &Tap{&conn{pipe: p, idPrefix: tapPrefix, listChanged: make(chan struct{}, 1), drained: p.life.Done()}}
}

// Takes reports whether m is a reply to the tap, and so not for the client. err is that of the Incoming.
func (t *Tap) Takes(m jsonrpc.Message, err error) bool {
	if strings.HasSuffix(m.Method, "/list_changed") {
		t.conn.noteListChange()
	}
	isOurs := m.IsReply() && strings.HasPrefix(m.ID.Str, tapPrefix)
	if isOurs {
		t.conn.receiveReply(m, err)
	}
	return isOurs
}

// Changes counts the times that the lists may have changed: the server has said so, or
// it could have done while a session or a stream was being opened.
func (t *Tap) Changes() int64 { return t.conn.listChanges.Load() + t.conn.pipe.gaps.Load() }

// GapEnded signals that Changes has grown with no message from the server to say so.
func (t *Tap) GapEnded() <-chan struct{} { return t.conn.pipe.gapEnded }

// An Asker is the client on whose behalf a tap asks.
type Asker struct {
	Revision     string
	Capabilities string // as JSON; only the stateless era needs them
}

// Read returns the server's tools, and its prompts if pinned has any. With settle it waits for those
// that pinned has, as Session.Snapshot does. lifetime is the least that a page gave, or negative if none
// did. An error is an *Error. Only one call may be under way.
func (t *Tap) Read(
	ctx context.Context, as Asker, pinned *contract.Snapshot, settle bool,
) (lists *contract.Snapshot, lifetime time.Duration, err error) {
	s := t.session(as)
	s.Capabilities = jsonrpc.Encode(pinned.Capabilities)
	s.shortestLife.Store(-1)
	kinds := []Kind{Tools}
	if len(pinned.Prompts) > 0 {
		kinds = append(kinds, Prompts)
	}
	lists, err = s.readLists(ctx, kinds)
	if err == nil && settle {
		lists, err = s.settle(ctx, lists, &contract.Snapshot{Tools: pinned.Tools, Prompts: pinned.Prompts}, kinds)
	}
	return lists, time.Duration(s.shortestLife.Load()), err
}

// CallTool is [Session.CallTool] over the relay's conversation.
func (t *Tap) CallTool(
	ctx context.Context, as Asker, name string, args, inputSchema json.RawMessage,
) (json.RawMessage, error) {
	return t.session(as).CallTool(ctx, name, args, inputSchema)
}

func (t *Tap) session(as Asker) *Session {
	s := &Session{conn: t.conn, Protocol: as.Revision}
	s.capabilities = orEmptyObject(json.RawMessage(as.Capabilities))
	return s
}
