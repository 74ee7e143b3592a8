// Package serve stands in for an MCP server. It lists a pinned contract, refuses the calls that
// the contract refuses, and answers the others from recorded calls, or has the real server answer them.
package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/replay/record"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Pin is the contract that is served.
type Pin struct {
	Name, Label string
	Snapshot    *contract.Snapshot
	// Tools are those that are listed, and WithCatalog those that the Dispatchers can run.
	Tools, WithCatalog map[string]*tool.Tool
	Dispatchers        tool.Dispatchers
	Shapes             *shape.File
}

// Options says how to serve.
type Options struct {
	// HTTP is the loopback address to listen on. If it is empty, the client is on Stdin and Stdout.
	HTTP string
	// RecordedOnly answers a call that the traces lack with an error, and not with a made-up value.
	RecordedOnly bool
	Output       string // the file to record the calls in, if any
	Version      string // of mcpdrift

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A front is what a stand-in and a Live have in common: a pin, shown to clients.
type front struct {
	Options
	pin    Pin
	logged sync.Map // the lines on Stderr
}

func newFront(pin Pin, o Options) *front { return &front{Options: o, pin: pin} }

// A standIn is one server, with any number of conversations.
type standIn struct {
	*front
	tape      *Tape
	recording *record.Recording // nil without Options.Output

	// mu is held for the whole of each request, so that answers are given and recorded in one order.
	mu                        sync.Mutex
	stopped                   bool
	recorded, madeUp, refused int // calls, by how they were answered
}

// Run serves until the client closes Stdin, or ctx ends.
func Run(ctx context.Context, pin Pin, tape *Tape, o Options) error {
	s := &standIn{front: newFront(pin, o), tape: tape}
	var listener net.Listener
	var err error
	if o.HTTP != "" {
		listener, err = listen(ctx, o.HTTP)
		if err != nil {
			return err
		}
		defer listener.Close()
	}
	if err := s.startRecording(listener); err != nil {
		return err
	}
	defer s.stop()
	if listener != nil {
		return s.serveHTTP(ctx, listener, newHandler(s))
	}
	return s.serveStdio(ctx)
}

// startRecording opens the output, if there is one. The listener is nil on stdio.
func (s *standIn) startRecording(listener net.Listener) (err error) {
	if s.Output == "" {
		return nil
	}
	o := record.Options{Server: &config.Server{Name: s.pin.Name}, Path: s.Output, Version: s.Version, Stderr: s.Stderr}
	o.Stdout = s.Stdout
	url := ""
	if listener != nil {
		url = endpoint(listener)
	}
	s.recording, err = record.Open(o, url)
	return err
}

// stop ends the recording, and sums the calls up.
func (s *standIn) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	if s.recording != nil {
		s.recording.Close()
	}
	notRecorded := "made up"
	if s.RecordedOnly {
		notRecorded = "not recorded"
	}
	s.logOnce(fmt.Sprintf("%s %s answered %s: %d from the traces, %d %s, %d refused", s.pin.Name, s.pin.Label,
		text.Count(s.recorded+s.madeUp+s.refused, "call"), s.recorded, s.madeUp, notRecorded, s.refused))
}

// logOnce leaves repeats out, since a client may never read our stderr, and a full pipe would hold us up.
func (f *front) logOnce(line string) {
	if _, isRepeat := f.logged.LoadOrStore(line, true); !isRepeat {
		fmt.Fprintln(f.Stderr, "mcpdrift:", text.Line(secret.Mask(line)))
	}
}

var errTooLarge = fmt.Errorf("a message from the client is over the limit of %d MiB", mcp.DefaultBytes>>20)

// serveStdio holds one conversation, until the client leaves or ctx ends.
func (s *standIn) serveStdio(ctx context.Context) error {
	c := s.newConversation()
	lines := jsonrpc.NewLineReader(cancellable.Reader(ctx, s.Stdin), mcp.DefaultBytes)
	for {
		line, err := lines.Next()
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, jsonrpc.ErrTooLarge):
			return errTooLarge
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("reading from the client: %w", err)
		}
		clientListens := s.answerLine(ctx, c, bytes.TrimSpace(line))
		if err != nil || !clientListens {
			return nil
		}
	}
}

// answerLine reports whether the client took the reply, if one was due.
func (s *standIn) answerLine(ctx context.Context, c *conversation, line []byte) bool {
	if len(line) == 0 {
		return true
	}
	reply := c.exchange(line)
	if reply == nil {
		return true
	}
	// A client that has stopped reading must not keep a signal from ending us.
	_, err := cancellable.Do(ctx, func() (int, error) { return s.Stdout.Write(append(reply, '\n')) })
	return err == nil
}
