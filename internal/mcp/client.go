package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/mcp/auth"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

const (
	maxRetries   = 4
	maxRedirects = 10
	longestWait  = 2 * time.Minute // for a Retry-After, when there is no deadline
)

// firstBackoff doubles with each retry.
var firstBackoff = 200 * time.Millisecond

// A client makes HTTP requests to one origin, with its credentials.
type client struct {
	target       Target
	url          *url.URL
	http         *http.Client
	header       http.Header
	tokens       *auth.Source // nil without a token command, OAuth or a login
	refusedToken atomic.Value // the last token that got a 401

	askedForCertificate atomic.Bool // a TLS handshake did
	answered            atomic.Bool // a request has had a response
}

// An httpRequest is one HTTP request, before credentials.
type httpRequest struct {
	verb    string
	url     *url.URL
	header  http.Header
	body    []byte
	noRetry bool // it may have an effect, so it is never sent twice
}

func newClient(t Target) (*client, error) {
	u, err := checkURL(t)
	if err != nil {
		return nil, err
	}
	header, err := fixedHeaders(t)
	if err != nil {
		return nil, err
	}
	c := &client{target: t, url: u, header: header}
	tlsConfig, err := c.tlsConfig()
	if err != nil {
		return nil, err
	}
	c.http = &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			TLSClientConfig:     tlsConfig,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 8,
			IdleConnTimeout:     time.Minute,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	switch {
	case t.OAuth != nil:
		c.tokens = t.OAuth.Source(c.asServer())
	case len(t.TokenCommand) > 0:
		c.tokens = auth.Command(t.TokenCommand, t.Dir, t.Env, t.Masker)
	case t.usesLogin():
		c.tokens = t.Login.Source(c.asServer())
	}
	return c, nil
}

func checkURL(t Target) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(t.URL))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errorAt(StepConnect, "%q is not an http or https URL\n"+
			"Write it like https://example.com/mcp", secret.MaskURL(t.URL))
	}
	if !auth.SafeForCredentials(u) && t.sendsCredentials() {
		return nil, errorAt(StepAuth, "credentials are not sent to %s over plain http\n"+
			"Use https, or reach the server through localhost", u.Host)
	}
	return u, nil
}

// fixedHeaders returns the headers that never change between requests.
func fixedHeaders(t Target) (http.Header, error) {
	isControl := func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }
	header := http.Header{"User-Agent": {"mcpdrift/" + t.Version}}
	for name, value := range t.Headers {
		value = strings.TrimSpace(value)
		if !web.IsToken(name) || strings.ContainsFunc(value, isControl) {
			return nil, errorAt(StepConnect, "the header %q has a line break or another character that HTTP forbids\n"+
				"Check headers, and the variables in them", name)
		}
		header.Set(name, value)
	}
	header.Del("Accept-Encoding") // net/http unpacks a reply only if it asked itself
	return header, nil
}

// do returns a 2xx response, after any retries. Other answers are a *StatusError.
func (c *client) do(ctx context.Context, r httpRequest) (*http.Response, error) {
	tokenRenewed := false
	retries := 0
	for {
		resp, err := c.follow(ctx, r)
		if err != nil || resp.StatusCode/100 == 2 {
			return resp, err
		}
		refusal := readRefusal(resp)
		if r.noRetry {
			return nil, refusal
		}
		if refusal.Status == http.StatusUnauthorized && c.tokens != nil {
			if !tokenRenewed {
				tokenRenewed = true
				continue
			}
			c.refusedToken.Store("") // a third token would fare no better
		}
		pause := max(backoff(retries), refusal.RetryAfter)
		if !refusal.isTransient() || retries == maxRetries || pause >= timeLeft(ctx) {
			return nil, refusal
		}
		retries++
		if err := wait.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// backoff returns the pause after so many retries, with up to a quarter more at random.
func backoff(retries int) time.Duration {
	pause := firstBackoff << retries
	return pause + rand.N(pause/4+1)
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return longestWait
}

// follow sends r along redirects within the origin. net/http would turn a POST
// into a GET, and would pass on custom headers to any host.
func (c *client) follow(ctx context.Context, r httpRequest) (*http.Response, error) {
	for range maxRedirects {
		resp, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		}
		next, err := resp.Location()
		if resp.StatusCode/100 != 3 || err != nil {
			return resp, nil
		}
		discard(resp)
		if err := c.checkRedirect(next); err != nil {
			return nil, err
		}
		switch {
		case resp.StatusCode == http.StatusSeeOther:
			r.verb = http.MethodGet
			r.body = nil
		case resp.StatusCode == http.StatusFound && r.noRetry && r.verb == http.MethodPost:
			return nil, &StatusError{Status: resp.StatusCode} // it may already have been carried out
		}
		next.User = c.url.User
		r.url = next
	}
	return nil, errorAt(StepConnect, "redirected more than %d times\nCheck the url", maxRedirects)
}

func (c *client) checkRedirect(next *url.URL) error {
	shown := &url.URL{Scheme: next.Scheme, Host: next.Host, Path: next.Path}
	if mentionsLogin(shown.String()) && !mentionsLogin(c.url.String()) {
		return errorAt(StepAuth, "redirected to a login page, %s\nSet or renew %s", shown, c.target.Advice.Credentials)
	}
	if c.url.Scheme == "https" && next.Scheme == "http" {
		secure := &url.URL{Scheme: "https", Host: next.Host, Path: next.Path}
		return errorAt(StepConnect, "redirected from https to plain http, which is not followed\n"+
			"A proxy may be hiding https from the server: try %s as the url", secure)
	}
	if web.Origin(next) != web.Origin(c.url) {
		return errorAt(StepConnect, "redirected to another origin, %s, which is not followed\n"+
			"If the server has moved there, change url", shown)
	}
	return nil
}

// send makes one attempt, with credentials.
func (c *client) send(ctx context.Context, r httpRequest) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	traced := httptrace.WithClientTrace(ctx, trace)
	req, err := http.NewRequestWithContext(traced, r.verb, r.url.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header = c.header.Clone()
	maps.Copy(req.Header, r.header)
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	token := ""
	if c.tokens != nil {
		refused, _ := c.refusedToken.Swap("").(string)
		token, err = c.tokens.Token(ctx, refused)
		if err != nil {
			return nil, errorAt(StepAuth, "%w", err)
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.transitError(ctx, err, connected.Load())
	}
	c.answered.Store(true)
	if resp.StatusCode == http.StatusUnauthorized {
		c.refusedToken.Store(token)
	}
	return resp, nil
}

// transitError tells a server that was never reached from one that hung up.
func (c *client) transitError(ctx context.Context, err error, connected bool) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // without the URL, which may hold a key
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case c.askedForCertificate.Load() && !c.answered.Load() && ctx.Err() == nil && !errors.Is(err, io.EOF):
		return c.certificateError(err)
	case !connected || op != nil && op.Op == "dial":
		return errorAt(StepConnect, "cannot reach %s: %w", c.url.Host, err)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return closedError{err}
}

// tlsConfig trusts the target's CAs and presents its certificate.
func (c *client) tlsConfig() (*tls.Config, error) {
	t := c.target
	config := &tls.Config{}
	var err error
	if t.CAFile != "" {
		config.RootCAs, err = systemRootsAnd(t.CAFile)
		if err != nil {
			return nil, errorAt(StepConnect, "%s %q: %v\nIt must hold certificates in PEM form",
				t.Advice.CAFile, t.CAFile, err)
		}
	}
	var certificate tls.Certificate // the zero value presents none
	if t.CertFile != "" {
		certificate, err = loadCertificate(t.CertFile, cmp.Or(t.KeyFile, t.CertFile))
		if err != nil {
			return nil, errorAt(StepConnect, "the client certificate %q: %v\n"+
				"%s must hold a certificate and its key in PEM form, with no passphrase", t.CertFile, err, t.Advice.CertFiles)
		}
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		c.askedForCertificate.Store(true)
		return &certificate, nil
	}
	return config, nil
}

// certificateError explains a connection that the server ended after asking for a certificate.
func (c *client) certificateError(err error) error {
	what := "asks for a client certificate"
	fix := "Set " + c.target.Advice.CertFiles
	if c.target.CertFile != "" {
		what = "did not accept the client certificate"
		fix = fmt.Sprintf("Check that %q has not expired, and is from a CA that the server trusts", c.target.CertFile)
	}
	return errorAt(StepAuth, "%s %s (%v)\n%s", c.url.Host, what, err, fix)
}

// systemRootsAnd returns the system's certificates, if it has any, and those in a PEM file.
func systemRootsAnd(path string) (*x509.CertPool, error) {
	pem, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("no certificate found")
	}
	return roots, nil
}

func loadCertificate(certFile, keyFile string) (tls.Certificate, error) {
	certificate, certErr := readPEM(certFile)
	key, keyErr := readPEM(keyFile)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}

func readPEM(path string) ([]byte, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return text.Decode(saved)
}
