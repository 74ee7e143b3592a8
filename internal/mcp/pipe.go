package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/mcp/proc"
)

// A Pipe carries JSON-RPC messages to and from one server, unchanged, and
// makes no handshake of its own. Over HTTP it learns the session, the revision
// and tools' header parameters from the traffic, and replaces an expired
// session by repeating the client's initialize. It is safe for concurrent use.
type Pipe struct {
	target    Target
	relay     *Relay // nil under a Session
	transport transport
	launched  *launch // nil unless we started an HTTP server
	inbox     chan Incoming

	life    context.Context // its cause says why the pipe died
	die     context.CancelCauseFunc
	closing sync.Once

	replyMeter   meter
	stderrMeter  meter
	stderr       proc.Log
	stray        proc.Log      // what came in place of messages
	departures   *departureLog // nil unless the target has EveryEra
	copying      sync.Mutex    // held while writing to the relay's Stderr
	heardMessage atomic.Bool   // the server has sent one
	gaps         atomic.Int64  // counts the times that noteGap was called
	gapEnded     chan struct{} // holds a token after each
	calledTool   atomic.Bool   // so the server may have state to save
}

// A transport is a child or a remote. It hands what it receives to its pipe's deliver.
type transport interface {
	send(context.Context, outgoing) error
	close()
}

// Relay holds the options of a Pipe that stands between a client and a server.
type Relay struct {
	// Stderr, if set, gets a child's stderr and the lines of its stdout that
	// are not messages, unmasked.
	Stderr io.Writer
	// Listen opens the standalone GET stream of a Streamable HTTP session.
	Listen bool
}

// Incoming is a message, or a batch, from the server.
type Incoming struct {
	// Data is one line of JSON, without a line ending.
	Data json.RawMessage
	// Err is set if a request failed in transit or was refused over HTTP. Data
	// is then an error reply to it, made here.
	Err error
	// Messages are those in Data.
	Messages []jsonrpc.Message
}

// outgoing is a message, or a batch, for the server.
type outgoing struct {
	data        []byte
	messages    []jsonrpc.Message
	inputSchema gjson.Result // of a called tool, if known
}

// first is the zero message if data is not JSON-RPC.
func (o outgoing) first() jsonrpc.Message {
	if len(o.messages) == 0 {
		return jsonrpc.Message{}
	}
	return o.messages[0]
}

// Dial starts the target's command, or prepares to reach its URL. ctx bounds
// only that: the pipe lives until Close. An error is an *Error.
func Dial(ctx context.Context, t Target, r Relay) (*Pipe, error) {
	p, err := dial(ctx, t.withDefaults(), &r)
	if err != nil {
		return nil, p.explain(StepStart, err)
	}
	return p, nil
}

// dial returns a pipe even with an error, to explain it.
func dial(ctx context.Context, t Target, r *Relay) (p *Pipe, err error) {
	p = &Pipe{target: t, relay: r, inbox: make(chan Incoming), gapEnded: make(chan struct{}, 1)}
	p.replyMeter = meter{what: "the server's reply", limit: t.Limits.Bytes}
	p.stderrMeter = meter{what: "the server's output on stderr", limit: max(t.Limits.Bytes, DefaultBytes)}
	if t.EveryEra {
		p.departures = newDepartureLog()
	}
	p.life, p.die = context.WithCancelCause(context.Background())
	switch {
	case t.Command == "" && t.URL == "":
		err = errorAt(StepStart, "a server needs a command or a url")
	case t.URL != "":
		p.transport, err = dialHTTP(ctx, p)
	default:
		p.transport, err = startChild(p)
	}
	if err != nil {
		p.die(err)
	}
	return p, err
}

func (p *Pipe) alive() bool { return p.life.Err() == nil }

// noteGap marks the end of a span in which a relay could not hear the server's
// notifications: before a standalone stream was open, or an HTTP session replaced.
func (p *Pipe) noteGap() {
	p.gaps.Add(1)
	select {
	case p.gapEnded <- struct{}{}:
	default:
	}
}

// Send passes on one message or batch. It does not wait for a reply: that, or
// the request's failure, comes from Recv, which must be running meanwhile.
// Over HTTP, ctx bounds the wait for the reply too. An error is an *Error.
func (p *Pipe) Send(ctx context.Context, data json.RawMessage) error {
	if err := p.send(ctx, data, gjson.Result{}); err != nil {
		return p.explain(StepConnect, err)
	}
	return nil
}

func (p *Pipe) send(ctx context.Context, data []byte, inputSchema gjson.Result) error {
	if err := context.Cause(p.life); err != nil {
		return err
	}
	out := outgoing{data: OneLine(data), messages: jsonrpc.Parse(data), inputSchema: inputSchema}
	for _, m := range out.messages {
		if m.Method == "tools/call" {
			p.calledTool.Store(true)
		}
	}
	return p.transport.send(ctx, out)
}

// Recv waits for the next message. Once the connection has died or been
// closed, the error is ErrClosed, with the reason.
func (p *Pipe) Recv(ctx context.Context) (Incoming, error) {
	select {
	case in := <-p.inbox:
		return in, nil
	case <-p.life.Done():
		return Incoming{}, context.Cause(p.life)
	case <-ctx.Done():
		return Incoming{}, ctx.Err()
	}
}

// CloseSend closes a child's stdin, and goes on receiving. Over HTTP it does nothing.
func (p *Pipe) CloseSend() {
	if c, ok := p.transport.(*child); ok {
		_ = c.stdin.Close()
	}
}

// Close ends the HTTP session, and the whole process tree of any command.
func (p *Pipe) Close() error {
	p.closing.Do(func() {
		p.die(ErrClosed)
		p.transport.close()
		if p.launched != nil {
			p.launched.stop(p.calledTool.Load())
		}
	})
	return nil
}

// Log returns the start and end of a child's stderr, and of the lines on its
// stdout that were not messages. It is unmasked, and complete after Close.
func (p *Pipe) Log() string {
	stderr := p.stderr.String()
	stray := p.stray.String()
	if stderr != "" && stray != "" {
		return stderr + "\n" + stray
	}
	return stderr + stray
}

// keepOutput keeps a command's output in a log, and copies it to the relay's Stderr, if any.
func (p *Pipe) keepOutput(log *proc.Log, output []byte) {
	_, _ = log.Write(output)
	if p.relay == nil || p.relay.Stderr == nil {
		return
	}
	p.copying.Lock()
	defer p.copying.Unlock()
	_, _ = p.relay.Stderr.Write(output) // a broken log must not end the conversation
}

// deliver hands over data, which holds the given messages, and keeps no part of it.
func (p *Pipe) deliver(data []byte, messages []jsonrpc.Message, err error) {
	in := Incoming{Err: err, Messages: messages}
	if p.relay != nil {
		in.Data = OneLine(data)
	}
	if err == nil {
		p.heardMessage.Store(true)
	}
	for _, m := range messages {
		if !m.IsReply() || idOf(m) == "" {
			p.replyMeter.chargeOneOf(maxNotifications)
		}
	}
	select {
	case p.inbox <- in:
	case <-p.life.Done():
	}
}

// fail delivers an error reply to a request that the server will never answer.
func (p *Pipe) fail(request jsonrpc.Message, err error) {
	reply, ok := errors.AsType[*RPCError](err)
	if !ok {
		reply = &RPCError{Code: CodeInternal}
		if p.relay != nil {
			reply.Message = "mcpdrift: " + p.explain(StepConnect, err).Message
		}
	}
	data := jsonrpc.ErrorReply(request.ID, reply)
	p.deliver(data, jsonrpc.Parse(data), err)
}
