// Package record stands between a client and its server, and writes down each
// tool call that passes.
package record

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// Options says what to record, and where.
type Options struct {
	Server     *config.Server
	InheritEnv bool   // give the server our whole environment, whatever its entry says
	Path       string // of the recording; "" for none
	Version    string // of mcpdrift
	// Stdin and Stdout are the client's end. Stderr gets the server's log and our warnings.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Wrap, if set, returns what to put between the proxy and the server, until ctx ends.
	// The masker knows the server's credentials.
	Wrap func(ctx context.Context, pipe *mcp.Pipe, masker *secret.Masker) Upstream
}

// An Upstream is the server's end of a proxy, as an [mcp.Pipe] is.
type Upstream interface {
	Send(ctx context.Context, data json.RawMessage) error
	Recv(ctx context.Context) (mcp.Incoming, error)
	CloseSend()
}

// A client may close its end with requests pending. Most servers drop their
// replies when their own stdin closes, so that is put off for closeStdinAfter.
// The server is stopped after stopAfter.
const (
	closeStdinAfter = 2 * time.Second
	stopAfter       = 30 * time.Second
)

// codeConnectionClosed is the error code that the official SDKs give a closed connection.
const codeConnectionClosed = -32000

// A proxy is one conversation.
type proxy struct {
	Options
	pipe        Upstream
	log         *maskedLog
	journal     *journal // nil without a Path
	hangUp      context.CancelFunc
	stdinClosed atomic.Bool // the server's, so its exit is expected

	mu   sync.Mutex
	wire trace.Wire
	// pending holds the ids of the client's requests. 1 and "1" share a key, as some servers confuse them.
	pending jsonrpc.Pending[gjson.Result]
	// subscriptions holds those of requests that are never meant to end.
	subscriptions jsonrpc.Pending[gjson.Result]
	clientLeft    bool
}

// Run relays until the client leaves or ctx ends. If the server cannot be
// started or dies, the error is an *mcp.Error; any other is about the set-up.
func Run(ctx context.Context, o Options) error {
	target, err := o.target()
	if err != nil {
		return err
	}
	p := &proxy{Options: o, log: &maskedLog{to: o.Stderr, masker: target.Masker}}
	defer p.log.flush()
	if o.Path != "" {
		p.journal, err = openJournal(o, target, p.log.warn)
		if err != nil {
			return err
		}
		defer p.journal.close()
		p.wire.Done = p.journal.newSession()
	}
	starting, cancel := context.WithTimeout(ctx, cmp.Or(o.Server.Timeout, mcp.DefaultTimeout))
	defer cancel()
	pipe, err := mcp.Dial(starting, target, mcp.Relay{Stderr: p.log, Listen: true})
	if err != nil {
		return err
	}
	defer pipe.Close()

	ctx, p.hangUp = context.WithCancel(ctx)
	defer p.hangUp()
	p.pipe = pipe
	if o.Wrap != nil {
		p.pipe = o.Wrap(ctx, pipe, target.Masker)
	}
	go func() {
		p.relayFromClient(ctx)
		p.windDown(ctx)
	}()
	return p.finish(p.relayFromServer(ctx))
}

// target's Masker knows every credential that the server is given.
func (o Options) target() (mcp.Target, error) {
	masker := new(secret.Masker)
	target, err := o.Server.Target(masker)
	if err != nil {
		return mcp.Target{}, errors.New(masker.Mask(err.Error()))
	}
	target.Version = o.Version
	target.Advice = mcp.AdviceWithoutFlags()
	target.InheritEnv = target.InheritEnv || o.InheritEnv
	target.OfferCredentials(masker)
	return target, nil
}

// finish records the calls that got no reply. serverErr is why the server went
// away, if it did; unless that was expected, pending requests fail with it.
func (p *proxy) finish(serverErr error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// relayFromClient may be blocked in a read, and note a call after the journal has closed.
	defer func() { p.wire.Done = func(*trace.Call) {} }()
	nobodyWaits := p.clientLeft && p.pending.Len() == 0 && p.subscriptions.Len() == 0
	// Closing the server's stdin explains its exit, but not a reply that is over the limit.
	isExpected := p.stdinClosed.Load() && !errors.Is(serverErr, jsonrpc.ErrTooLarge)
	if serverErr == nil || isExpected || nobodyWaits {
		p.wire.Close("", time.Now().UnixNano())
		return nil
	}
	why := p.log.masker.Mask(serverErr.Error())
	p.wire.Close(why, time.Now().UnixNano())
	p.journal.awaitNewest()
	p.failPending(why)
	return &mcp.Error{Step: mcp.StepConnect, Message: why}
}

// relayFromClient passes on what the client sends, until it closes its end.
func (p *proxy) relayFromClient(ctx context.Context) {
	lines := jsonrpc.NewLineReader(p.Stdin, mcp.DefaultBytes)
	for {
		line, readErr := lines.Next()
		if ctx.Err() != nil {
			return
		}
		p.sendToServer(ctx, bytes.TrimSpace(line))
		if errors.Is(readErr, jsonrpc.ErrTooLarge) {
			p.log.warn("a message from the client is over the limit of %d MiB", mcp.DefaultBytes>>20)
		}
		if readErr != nil {
			return
		}
	}
}

func (p *proxy) sendToServer(ctx context.Context, line []byte) {
	if len(line) == 0 {
		return
	}
	p.noteFromClient(line)
	err := p.pipe.Send(ctx, line)
	if err != nil && !errors.Is(err, mcp.ErrClosed) && ctx.Err() == nil {
		p.log.warn("a message did not reach the server: %v", err)
	}
}

// windDown gives the server time to answer a client that has closed its end.
func (p *proxy) windDown(ctx context.Context) {
	p.mu.Lock()
	p.clientLeft = true
	p.mu.Unlock()
	p.hangUpIfDone()
	closing := time.AfterFunc(closeStdinAfter, func() {
		p.stdinClosed.Store(true)
		p.pipe.CloseSend()
	})
	defer closing.Stop()
	stopping := time.AfterFunc(stopAfter, p.hangUp)
	defer stopping.Stop()
	<-ctx.Done()
}

// relayFromServer passes on what the server sends, and returns why the server went away, if it did.
func (p *proxy) relayFromServer(ctx context.Context) error {
	for {
		in, err := p.pipe.Recv(ctx)
		if err != nil && ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		p.noteFromServer(in.Data)
		p.journal.awaitNewest()
		if !p.sendToClient(ctx, in.Data) {
			return nil
		}
		// A stdio client cannot open a new session, but it can start us again.
		if status, ok := errors.AsType[*mcp.StatusError](in.Err); ok && status.Expired {
			return fmt.Errorf("%w: the server ended the session", mcp.ErrClosed)
		}
		p.hangUpIfDone()
	}
}

// sendToClient reports whether the client took a message. One that has stopped
// reading must not keep a signal from ending us.
func (p *proxy) sendToClient(ctx context.Context, message []byte) bool {
	taken := make(chan bool, 1)
	go func() {
		_, err := p.Stdout.Write(append(message, '\n'))
		taken <- err == nil
	}()
	select {
	case ok := <-taken:
		return ok
	case <-ctx.Done():
	}
	select {
	case <-taken: // the last reply is written whole
	case <-time.After(time.Second):
	}
	return false
}

func (p *proxy) hangUpIfDone() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clientLeft && p.pending.Len() == 0 {
		p.hangUp()
	}
}

func (p *proxy) noteFromClient(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.journal != nil {
		p.wire.Sent(data, time.Now().UnixNano())
	}
	for _, m := range jsonrpc.Parse(data) {
		switch {
		case m.Method == "notifications/cancelled":
			p.forget(m.Param("requestId"))
		case m.IsRequest() && m.Method == "subscriptions/listen":
			p.subscriptions.Put(m.ID.String(), m.ID)
		case m.IsRequest():
			p.pending.Put(m.ID.String(), m.ID)
		}
	}
}

func (p *proxy) noteFromServer(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.journal != nil {
		p.wire.Received(data, time.Now().UnixNano())
	}
	for _, m := range jsonrpc.Parse(data) {
		if m.IsReply() {
			p.forget(m.ID)
		}
	}
}

// forget ends the wait for a request's reply. The caller holds mu.
func (p *proxy) forget(id gjson.Result) {
	p.pending.Take(id.String())
	p.subscriptions.Take(id.String())
}

// failPending answers every open request with an error. The caller holds mu.
func (p *proxy) failPending(why string) {
	var replies [][]byte
	for _, id := range append(p.pending.TakeAll(), p.subscriptions.TakeAll()...) {
		replies = append(replies, jsonrpc.ErrorReply(id, &jsonrpc.Error{Code: codeConnectionClosed, Message: why}))
	}
	if replies == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	p.sendToClient(ctx, bytes.Join(replies, []byte("\n")))
}

// maxHeld bounds the wait for the end of a line.
const maxHeld = 1 << 20

// A maskedLog passes the server's log on in whole lines, since half a secret could not be masked.
type maskedLog struct {
	to     io.Writer
	masker *secret.Masker

	mu   sync.Mutex
	held []byte
}

func (l *maskedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, p...)
	if end := bytes.LastIndexAny(p, "\r\n"); end >= 0 {
		l.pass(len(l.held) - len(p) + end + 1)
	} else if len(l.held) > maxHeld {
		l.pass(len(l.held))
	}
	return len(p), nil
}

// pass writes the first n bytes that are held. The caller holds mu.
func (l *maskedLog) pass(n int) {
	if n > 0 {
		_, _ = io.WriteString(l.to, l.masker.Scrub(string(l.held[:n])))
		l.held = append(l.held[:0], l.held[n:]...)
	}
}

func (l *maskedLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pass(len(l.held))
}

// warn writes a line of our own.
func (l *maskedLog) warn(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.to, "mcpdrift:", text.Line(l.masker.Mask(fmt.Sprintf(format, args...))))
}
