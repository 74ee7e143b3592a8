package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/mcp/proc"
)

// briefWait bounds the wait for something that is either on its way or will
// never come, such as a child's last output or the end of a response.
const briefWait = 200 * time.Millisecond

// A child is a server on stdio.
type child struct {
	pipe                   *Pipe
	cmd                    *exec.Cmd
	tree                   *proc.Tree
	stdin, stdout, stderr  *os.File
	writing                chan struct{} // a lock, held while a line is written
	sawFrame               chan struct{} // closed when stdout has shown Content-Length framing
	stdoutDone, stderrDone chan struct{} // closed when each has been read to its end
}

func startChild(p *Pipe) (*child, error) {
	t := p.target
	cmd, err := proc.Command(t.Command, t.Args, t.Dir, t.Env, t.InheritEnv)
	if err != nil {
		return nil, errorAt(StepStart, "%v\nCheck cwd", err)
	}
	c := &child{
		pipe:       p,
		cmd:        cmd,
		writing:    make(chan struct{}, 1),
		sawFrame:   make(chan struct{}),
		stdoutDone: make(chan struct{}),
		stderrDone: make(chan struct{}),
	}
	if err := c.start(); err != nil {
		closeAll(c.stdin, c.stdout, c.stderr)
		return nil, startError(t.Command, err)
	}
	go c.readStdout()
	go c.readStderr()
	go c.cleanUpAfterExit()
	return c, nil
}

// start uses pipes of our own: those of os/exec close when the child exits,
// which loses its last words.
func (c *child) start() error {
	var in, out, log *os.File // the child's ends
	var errs [3]error
	in, c.stdin, errs[0] = os.Pipe()
	c.stdout, out, errs[1] = os.Pipe()
	c.stderr, log, errs[2] = os.Pipe()
	defer closeAll(in, out, log)
	err := cmp.Or(errs[:]...)
	if err != nil {
		return err
	}
	c.cmd.Stdin = in
	c.cmd.Stdout = out
	c.cmd.Stderr = log
	c.tree, err = proc.Start(c.cmd)
	return err
}

// cleanUpAfterExit ends the reads under way, and what the child left running.
func (c *child) cleanUpAfterExit() {
	<-c.tree.Exited()
	_ = c.stdout.SetReadDeadline(time.Now().Add(briefWait))
	_ = c.stderr.SetReadDeadline(time.Now().Add(briefWait))
	c.tree.Stop(nil, 0, 0)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func startError(command string, err error) error {
	fix := "Check command and args"
	missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && strings.Contains(command, " "):
		fix = "No shell is used: give the program as command, and the rest as args"
	case missing:
		fix = "Install it, or give its path as command"
	case errors.Is(err, fs.ErrPermission):
		fix = "Make it executable, or give its interpreter as command"
	}
	return errorAt(StepStart, "cannot start %q: %w\n%s", command, cmp.Or(errors.Unwrap(err), err), fix)
}

// output reads f to its end, which after the child's exit is any silence: a
// daemon that it left behind can hold the pipe open for ever.
func (c *child) output(f *os.File) io.Reader {
	return readFunc(func(p []byte) (int, error) {
		select {
		case <-c.tree.Exited():
			_ = f.SetReadDeadline(time.Now().Add(briefWait))
		default:
		}
		return f.Read(p)
	})
}

// readStdout delivers lines until it cannot, and then ends the pipe with the reason.
func (c *child) readStdout() {
	defer close(c.stdoutDone)
	c.pipe.die(closedError{c.deliverLines()})
}

func (c *child) deliverLines() error {
	limits := c.pipe.target.Limits
	stdout := c.pipe.departures.watchEncoding("", contract.InStdout, c.watchFraming(c.output(c.stdout)))
	lines := jsonrpc.NewLineReader(c.pipe.replyMeter.reader(stdout), limits.Bytes)
	for {
		line, readErr := lines.Next()
		lineErr := c.deliverLine(bytes.TrimSuffix(line, []byte("\r")))
		if over := limits.exceeded(readErr); over != nil {
			return over
		}
		if readErr != nil {
			return c.whyOutputEnded()
		}
		if lineErr != nil {
			return lineErr
		}
	}
}

// deliverLine delivers a message, and logs any other line. It fails for a reply that cannot be read.
func (c *child) deliverLine(line []byte) error {
	line, isMarked := bytes.CutPrefix(line, []byte(byteOrderMark))
	if isMarked {
		c.pipe.departures.note("", contract.InStdout, contract.FoundMark)
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	messages := jsonrpc.Parse(line)
	c.pipe.departures.noteText("", contract.InStdout, line, messages)
	line = bytes.TrimSpace(line)
	if messages != nil {
		c.pipe.deliver(line, messages, nil)
		return nil
	}
	if c.pipe.relay != nil {
		c.logStray(line)
		return nil
	}
	// A banner with no line ending runs into the first reply.
	if i := bytes.Index(line, []byte(`{"`)); i > 0 && !c.pipe.heardMessage.Load() {
		messages := jsonrpc.Parse(line[i:])
		if len(messages) == 1 && messages[0].IsReply() {
			c.logStray(line[:i])
			c.pipe.departures.note("", contract.InStdout, contract.FoundPrefix)
			c.pipe.deliver(line[i:], messages, nil)
			return nil
		}
	}
	c.logStray(line)
	c.pipe.replyMeter.chargeOneOf(maxStrayLines)
	return malformedReply(line)
}

func (c *child) whyOutputEnded() error {
	if !wait.For(c.tree.Exited(), briefWait) {
		return exitError("the server closed its stdout")
	}
	wait.For(c.stderrDone, briefWait)
	return exitOf(c.cmd)
}

func (c *child) readStderr() {
	defer close(c.stderrDone)
	r := c.pipe.stderrMeter.reader(c.output(c.stderr))
	buf := make([]byte, 64<<10)
	for {
		n, err := r.Read(buf)
		c.pipe.keepOutput(&c.pipe.stderr, buf[:n])
		if errors.As(err, new(limitError)) {
			c.pipe.die(closedError{err})
		}
		if err != nil {
			return
		}
	}
}

func (c *child) logStray(line []byte) {
	c.pipe.keepOutput(&c.pipe.stray, slices.Concat(line, []byte("\n")))
}

// send writes in a goroutine of its own, so that a child that does not read cannot block its caller.
func (c *child) send(ctx context.Context, out outgoing) error {
	written := make(chan struct{})
	lock := c.writing
	for {
		select {
		case lock <- struct{}{}:
			lock = nil // never ready again
			go c.writeAndUnlock(out.data, written)
		case <-written:
			return nil
		case <-c.pipe.life.Done():
			return context.Cause(c.pipe.life)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// writeAndUnlock closes written if the line is, and otherwise ends the pipe.
func (c *child) writeAndUnlock(line []byte, written chan<- struct{}) {
	defer func() { <-c.writing }()
	if _, err := c.stdin.Write(append(line, '\n')); err != nil {
		wait.For(c.stdoutDone, 3*briefWait) // an exit explains it better
		c.pipe.die(closedError{exitError("the server closed its stdin")})
		return
	}
	close(written)
}

func (c *child) close() {
	// A server that has only been read from has nothing to save.
	afterEOF := 20 * time.Millisecond
	afterSignal := 30 * time.Millisecond
	if c.pipe.calledTool.Load() {
		afterEOF = time.Second
		afterSignal = time.Second
	} else if !c.pipe.heardMessage.Load() {
		afterSignal = 500 * time.Millisecond // an installer may have files to clean up
	}
	c.tree.Stop(func() { _ = c.stdin.Close() }, afterEOF, afterSignal)
	wait.For(c.stderrDone, briefWait)
	wait.For(c.stdoutDone, briefWait)
	closeAll(c.stdin, c.stdout, c.stderr)
}

// Some servers put a Content-Length header before each message, as the Language
// Server Protocol does. No MCP client can talk to them, and without what follows
// they would only seem slow.

var errFramed = errors.New("the server frames its messages with Content-Length headers, which MCP does not use\n" +
	"It must read and write one JSON message per line")

var frameStart = text.LazyRegexp(
	`(?i)content-length: *\d+\r?\n(content-type:.*\n)?\r?\n\{\s*"(jsonrpc|id|result|error)"`,
)

// watchFraming passes r on, and ends the pipe if it brings a frame before any
// message. A frame that ends in a line break is a message too, and is let be.
func (c *child) watchFraming(r io.Reader) io.Reader {
	const longestFrameStart = 256
	var recent []byte
	found := false
	return readFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if found || c.pipe.heardMessage.Load() {
			return n, err
		}
		recent = append(recent[max(0, len(recent)-longestFrameStart):], p[:n]...)
		found = bytes.Contains(bytes.ToLower(recent), []byte("content-length")) && frameStart().Match(recent)
		if found {
			close(c.sawFrame)
			time.AfterFunc(probeWait/2, c.failUnlessHeard)
		}
		return n, err
	})
}

func (c *child) failUnlessHeard() {
	if !c.pipe.heardMessage.Load() {
		c.pipe.die(errFramed)
	}
}

// usesFrames reports whether a child that has sent no message speaks in frames.
// One that is still running is sent a frame, since it may be waiting for one.
// That would upset a sound server, so it is only for an opening that has failed.
func (c *child) usesFrames() bool {
	if c.pipe.heardMessage.Load() {
		return false
	}
	const ping = `{"jsonrpc":"2.0","id":0,"method":"ping"}`
	const answerWait = 2 * briefWait
	limit := time.Duration(0)
	if c.pipe.alive() {
		ctx, cancel := context.WithTimeout(context.Background(), answerWait)
		defer cancel()
		_ = c.send(ctx, outgoing{data: fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(ping), ping)})
		limit = answerWait
	}
	wait.For(c.sawFrame, limit)
	select {
	case <-c.sawFrame:
		return true
	default:
		return false
	}
}
