package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/mcp/auth"
)

// LogIn does the browser login of a target that has a URL and a Login, and then
// checks that the server takes the token. An error is an *Error.
func LogIn(ctx context.Context, t Target, request auth.Authorization) (auth.Welcome, error) {
	t = t.withDefaults()
	p, server, err := dialForLogin(ctx, t)
	if err != nil {
		return auth.Welcome{}, err
	}
	defer p.Close()
	welcome, err := t.Login.LogIn(ctx, server, request)
	if err != nil {
		return auth.Welcome{}, p.explain(StepAuth, err)
	}

	t.Command = "" // it is running
	t.Headers = maps.Clone(t.Headers)
	if t.Headers == nil {
		t.Headers = map[string]string{}
	}
	t.Headers["Authorization"] = "Bearer " + welcome.AccessToken
	session, err := Connect(ctx, t)
	if failure, failed := errors.AsType[*Error](err); failed {
		failure.Message = "the login was stored, but the server could not be opened with it: " + failure.Message
		return auth.Welcome{}, failure
	}
	return welcome, session.Close()
}

// LogOut ends the login of a target that has a URL and a Login. An error is an *Error.
func LogOut(ctx context.Context, t Target) (auth.Farewell, error) {
	t = t.withDefaults()
	t.Command = ""
	p, server, err := dialForLogin(ctx, t)
	if err != nil {
		return auth.NotLoggedIn, err
	}
	defer p.Close()
	farewell, err := t.Login.LogOut(ctx, server)
	if err != nil {
		return farewell, p.explain(StepAuth, err)
	}
	return farewell, nil
}

func dialForLogin(ctx context.Context, t Target) (*Pipe, auth.Server, error) {
	required := *t.Login
	required.Required = true // so that plain http is refused
	t.Login = &required
	p, err := dial(ctx, t, nil)
	if err != nil {
		return nil, auth.Server{}, p.explain(StepConnect, err)
	}
	return p, p.transport.(*remote).asServer(), nil
}

// asServer returns the server as package auth sees it.
func (c *client) asServer() auth.Server {
	return auth.Server{URL: c.url, Transport: c.http.Transport, Header: c.header, Masker: c.target.Masker}
}

// HasOwnToken reports whether the target's settings give it a token, which leaves no place for a login's.
func (t Target) HasOwnToken() bool {
	for name := range t.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return t.OAuth != nil || len(t.TokenCommand) > 0
}

// usesLogin reports whether requests carry the tokens of a browser login.
func (t Target) usesLogin() bool {
	u, err := url.Parse(strings.TrimSpace(t.URL))
	return err == nil && t.Login != nil && !t.HasOwnToken() && t.Login.AppliesTo(u)
}

// ScopeAdvice says how to get further scopes, if the session's tokens are those of a browser login. Otherwise it is "".
func (s *Session) ScopeAdvice(needed []string) string {
	if !s.pipe.target.usesLogin() {
		return ""
	}
	return s.pipe.target.scopeAdvice(needed)
}

func (t Target) scopeAdvice(needed []string) string {
	u, _ := url.Parse(strings.TrimSpace(t.URL)) // as usesLogin has
	return t.Login.ScopeAdvice(u, needed)
}

// loginFix advises on a 401 or a 403 that a browser login bears on. It is "" for any other.
func loginFix(e *StatusError, t Target) string {
	refusesToken := e.Status == http.StatusUnauthorized
	switch {
	case t.usesLogin() && refusesToken:
		return "The server no longer accepts the login. Log in again, with: " + t.Login.Command()
	case t.usesLogin() && e.Scope != "":
		return t.scopeAdvice(strings.Fields(e.Scope))
	case t.Login != nil && refusesToken && !t.sendsCredentials():
		return fmt.Sprintf("The server needs credentials: set %s. If it has a browser login, run: %s",
			t.Advice.Credentials, t.Login.Command())
	}
	return ""
}
