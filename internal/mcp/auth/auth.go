// Package auth obtains bearer tokens: from a command, by OAuth client
// credentials, or from a browser login that it makes once and then keeps alive.
package auth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/mcp/proc"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// expiryMargin is how long before its expiry a token is replaced.
const expiryMargin = 10 * time.Second

type token struct {
	value  string
	expiry time.Time // zero if unknown
}

func (t token) expiresSoon() bool { return !t.expiry.IsZero() && time.Until(t.expiry) < expiryMargin }

// A Source hands out one token until it expires or is refused. It is safe for
// concurrent use. Its errors may quote other programs, and are not masked.
type Source struct {
	fetch   func(context.Context) (token, error)
	masker  *secret.Masker
	lock    chan struct{} // not a mutex, so that a context can end the wait
	current token
}

func newSource(fetch func(context.Context) (token, error), masker *secret.Masker) *Source {
	return &Source{fetch: fetch, masker: masker, lock: make(chan struct{}, 1)}
}

// Token returns the current token, or a new one if that is the refused one.
func (s *Source) Token(ctx context.Context, refused string) (string, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if s.current.value == "" || s.current.value == refused || s.current.expiresSoon() {
		fresh, err := s.fetch(ctx)
		if err != nil {
			return "", err
		}
		s.masker.Add("bearer token", fresh.value)
		s.current = fresh
	}
	return s.current.value, nil
}

// Wait returns once no token is being fetched. A program must not exit before,
// since a refresh token that was just replaced would be lost. s may be nil.
func (s *Source) Wait() {
	if s != nil {
		s.lock <- struct{}{}
		<-s.lock
	}
}

// SafeForCredentials reports whether u is reached over https, or over plain
// http on this machine.
func SafeForCredentials(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && web.IsLoopback(u)
}

// Command returns a Source that runs argv in dir and takes what it prints as
// the token. The command gets our whole environment, where its own login lives.
func Command(argv []string, dir string, env map[string]string, masker *secret.Masker) *Source {
	return newSource(func(ctx context.Context) (token, error) {
		value, err := run(ctx, argv, dir, env, masker)
		if err != nil {
			return token{}, fmt.Errorf("token_command %q: %w", argv[0], err)
		}
		return token{value: value}, nil
	}, masker)
}

func run(ctx context.Context, argv []string, dir string, env map[string]string, masker *secret.Masker) (string, error) {
	result, err := proc.Run(ctx, argv, dir, env)
	if err != nil {
		return "", err
	}
	value := tokenIn(result.Stdout.String())
	switch {
	case result.Failure != "":
		masker.Add("bearer token", value)
		return "", fmt.Errorf("%s%s\nRun it by hand; it must work without a prompt",
			result.Failure, result.Stderr.Tail("its stderr", masker))
	case value == "":
		return "", errors.New("printed nothing; it must print the token on stdout")
	case value[0] == '{' || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("printed more than a token; it must print the token alone, on one line")
	}
	return value, nil
}

// tokenIn returns a command's output as text, less any "Bearer" before it.
func tokenIn(output string) string {
	decoded, _ := io.ReadAll(text.NewReader(strings.NewReader(output))) // a string always reads
	value := strings.TrimSpace(string(decoded))
	scheme, rest, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "bearer") {
		return strings.TrimSpace(rest)
	}
	return value
}
