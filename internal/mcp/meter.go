package mcp

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
)

// How many messages that are not replies, and how many stray lines, use up the
// byte limit, however small each is.
const (
	maxNotifications = 100_000
	maxStrayLines    = 1_000_000
)

// A meter bounds all that a server sends while it is being waited for, so that
// an endless stream of small messages is refused like one huge message.
type meter struct {
	what  string
	limit int64

	mu      sync.Mutex
	waiting int // how many allowances are open
	used    int64
}

// start opens an allowance of limit bytes, until the returned func is called.
func (m *meter) start() (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.waiting--
		m.used = max(0, m.used-m.limit)
	}
}

// count adds n bytes, and fails once the open allowances are used up.
func (m *meter) count(n int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiting == 0 {
		return nil
	}
	m.used += int64(n)
	if (m.used-1)/int64(m.waiting) >= m.limit { // divides, since the product could overflow
		return tooLarge(m.what, m.limit)
	}
	return nil
}

// chargeOneOf counts one nth of an allowance. If that uses it up, the next read fails.
func (m *meter) chargeOneOf(n int64) { _ = m.count(int(min(m.limit, DefaultBytes) / n)) }

// reader counts what is read from r.
func (m *meter) reader(r io.Reader) io.Reader {
	return readFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if over := m.count(n); over != nil {
			return 0, over
		}
		return n, err
	})
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

// A limitError says which limit was passed, and which flag raises it.
type limitError struct{ what, flag string }

func (e limitError) Error() string { return e.what }

// Unwrap makes a line reader drop its unfinished line.
func (e limitError) Unwrap() error { return jsonrpc.ErrTooLarge }

func tooLarge(what string, limit int64) error {
	size := fmt.Sprintf("%d bytes", limit)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return limitError{what + " is over the limit of " + size, "--max-bytes"}
}

// exceeded returns the limitError that a failed read stands for, or nil.
func (l Limits) exceeded(err error) error {
	switch {
	case errors.As(err, new(limitError)):
		return err
	case errors.Is(err, jsonrpc.ErrTooLarge):
		return tooLarge("one message", l.Bytes)
	}
	return nil
}
