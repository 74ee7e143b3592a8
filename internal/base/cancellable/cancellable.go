// Package cancellable waits for pipes, terminals and long computations so that Ctrl-C ends the wait.
//
// A blocked read cannot be stopped on every platform. It is left behind in a
// goroutine, which suits a program that is about to exit.
package cancellable

import (
	"context"
	"errors"
	"io"
	"os"
)

// A StoppedError says that a signal or a timeout ended a wait.
type StoppedError struct{ cause error }

func (e StoppedError) Error() string {
	if errors.Is(e.cause, context.DeadlineExceeded) {
		return "the time ran out while comparing; raise it with --timeout"
	}
	return "interrupted"
}

func (e StoppedError) Unwrap() error { return e.cause }

// Err returns a StoppedError if ctx has ended, and otherwise nil.
func Err(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return StoppedError{ctx.Err()}
}

// Do returns what job returns, unless ctx ends first. The job is then left
// running, so it must change nothing that the caller goes on to use.
func Do[T any](ctx context.Context, job func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	var none T
	if ctx.Err() != nil {
		return none, Err(ctx)
	}
	if ctx.Done() == nil {
		return job()
	}
	done := make(chan result, 1)
	go func() {
		value, err := job()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return none, Err(ctx)
	}
}

// Reader returns a reader of source whose reads fail once ctx has ended, even one that is waiting.
func Reader(ctx context.Context, source io.Reader) io.Reader {
	if ctx.Done() == nil {
		return source
	}
	return &reader{ctx: ctx, source: source, buffer: make([]byte, 64<<10)}
}

type reader struct {
	ctx    context.Context
	source io.Reader
	buffer []byte // an abandoned read must not write to the caller's
}

func (r *reader) Read(p []byte) (int, error) {
	buffer := r.buffer[:min(len(p), len(r.buffer))]
	n, err := Do(r.ctx, func() (int, error) { return r.source.Read(buffer) })
	return copy(p, buffer[:n]), err
}

// Open is os.Open, which for a named pipe waits for a writer, until ctx ends.
// Read the file through [Reader].
func Open(ctx context.Context, path string) (*os.File, error) {
	return Do(ctx, func() (*os.File, error) { return os.Open(path) })
}
