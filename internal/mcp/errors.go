package mcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// The steps at which reaching a server can fail.
const (
	StepStart      = "start"
	StepConnect    = "connect"
	StepAuth       = "auth"
	StepInitialize = "initialize"
	StepList       = "list"
)

// An Error says why a server could not be reached or listed. Message gives what
// happened, what the server said and the likely fix. It may span lines, and is
// masked and safe to show.
type Error struct {
	Step    string
	Message string
	cause   error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// errorAt is fmt.Errorf for a failure whose step is known. The result must
// pass through explain, which masks it, before it leaves the package.
func errorAt(step, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Step: step, Message: err.Error(), cause: errors.Unwrap(err)}
}

// ErrClosed is the failure of every request whose connection has died.
var ErrClosed = errors.New("connection closed")

// A closedError is ErrClosed with its reason.
type closedError struct{ why error }

func (e closedError) Error() string   { return ErrClosed.Error() + ": " + e.why.Error() }
func (e closedError) Unwrap() []error { return []error{ErrClosed, e.why} }

// An exitError says how a child left.
type exitError string

func (e exitError) Error() string { return string(e) }

// exitOf says how a program that has ended left.
func exitOf(cmd *exec.Cmd) exitError {
	return exitError("the server exited (" + cmd.ProcessState.String() + ")")
}

// An RPCError is a JSON-RPC error as the server sent it, unmasked.
type RPCError = jsonrpc.Error

// sessionExpired reports whether err says that the server no longer knows the HTTP session.
func sessionExpired(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.Expired
}

// mayBeMisrouted reports whether err is a 404 that blames neither a session nor
// the method, as a load balancer gives during a deployment.
func mayBeMisrouted(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.Status == http.StatusNotFound && !e.Expired && !isUnknownMethod(err)
}

func isUnknownMethod(err error) bool {
	e, ok := errors.AsType[*RPCError](err)
	return ok && e.Code == CodeNoMethod
}

// unauthorized reports whether err is a 401 or a 403.
func unauthorized(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.isAboutCredentials()
}

// declined reports whether the server turned down the request itself, as
// opposed to being unreachable, busy or short of credentials.
func declined(err error) bool {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.isAboutRequest()
	}
	return errors.As(err, new(*RPCError)) || errors.Is(err, errNoResult)
}

// isModernError reports whether err has a code that only a modern server would send.
func isModernError(err error) bool {
	e, ok := errors.AsType[*RPCError](err)
	return ok && (e.Code == CodeHeaderMismatch || e.Code == CodeMissingCapability || e.Code == CodeBadRevision)
}

// Advice holds the words in which an error tells its reader to change a setting.
type Advice struct {
	MoreTime    string // follows "If it is only slow, "
	PassEnv     string // follows "It gets only basic variables: "
	Credentials string // names the settings that hold them
	CAFile      string // names the setting
	CertFiles   string // names the settings of a client certificate
	FixedLimits bool   // no flag raises the limits
}

// commandAdvice names the flags and the keys of mcpdrift.yaml.
var commandAdvice = Advice{
	MoreTime:    "raise --timeout",
	PassEnv:     "pass others under env, or set inherit_env: true",
	Credentials: "headers, token_command or oauth",
	CAFile:      "ca_file",
	CertFiles:   "client_cert and client_key",
}

// AdviceWithoutFlags is for a command that reads mcpdrift.yaml, and has no flags for time or size.
func AdviceWithoutFlags() *Advice {
	advice := commandAdvice
	advice.MoreTime = "try again"
	advice.FixedLimits = true
	return &advice
}

// An explanation is an Error in the making.
type explanation struct {
	step, what, fix string
}

// explain turns a failure during step into what the user reads: what happened,
// the end of the server's log, and the likely fix, unless err has given its own.
func (p *Pipe) explain(step string, err error) *Error {
	masker := p.target.fullMasker()
	x := explanation{step: step, what: err.Error()}
	if e, ok := errors.AsType[*Error](err); ok {
		x.step = e.Step
		x.what = e.Message
	}
	if e, ok := errors.AsType[*StatusError](err); ok {
		x.what += e.quote(masker)
		x.adviseOnStatus(e, p.target)
	}
	x.adviseOnCause(err, p)

	safe := func(words string) string {
		var lines []string
		for line := range strings.SplitSeq(masker.Mask(words), "\n") {
			lines = append(lines, text.Line(text.Clip(line, 600)))
		}
		return strings.Join(lines, "\n")
	}
	logs := p.stray.Tail("not understood", masker) + p.stderr.Tail(p.logTitle(), masker)
	message := safe(x.what) + logs + "\n" + safe(x.fix)
	return &Error{Step: x.step, Message: strings.TrimSpace(message), cause: err}
}

func (p *Pipe) logTitle() string {
	if p.launched != nil {
		return "its log"
	}
	return "stderr"
}

// diagnose returns the cause behind a failed request, where the process that was
// started shows one. It must come before Close.
func (p *Pipe) diagnose(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if c, ok := p.transport.(*child); ok && c.usesFrames() {
		return errFramed
	}
	// A request to a server that is dying fails before its exit is known.
	if p.launched != nil && wait.For(p.launched.tree.Exited(), briefWait) {
		return closedError{p.launched.exit()}
	}
	return err
}

func (x *explanation) adviseOnCause(err error, p *Pipe) {
	advice := p.target.Advice
	limit, overLimit := errors.AsType[limitError](err)
	refusal, _ := errors.AsType[*RPCError](err)
	switch {
	case refusal != nil && refusal.Code == CodeMissingCapability:
		x.fix = "Declare what it needs under capabilities: " + string(refusal.Data)
	case overLimit && !advice.FixedLimits:
		x.what += "; if that is expected, raise " + limit.flag
	case overLimit:
	case errors.Is(err, context.DeadlineExceeded):
		x.what = strings.Replace(x.what, context.DeadlineExceeded.Error(), "timed out", 1)
		x.fix = "If it is only slow, " + advice.MoreTime
		if p.target.onStdio() && !p.heardMessage.Load() {
			x.fix = "Check that the command serves MCP on stdio, one JSON message per line. " + x.fix
		} else if x.step == StepStart {
			x.fix = "Check that the command listens on the url's host and port. " + x.fix
		}
	case errors.Is(err, context.Canceled):
		x.what = strings.Replace(x.what, context.Canceled.Error(), "interrupted", 1)
	case errors.As(err, new(exitError)):
		x.adviseOnExit(p)
	default:
		x.adviseOnNetwork(err, advice)
	}
}

func (x *explanation) adviseOnExit(p *Pipe) {
	x.fix = exitFix
	if !p.heardMessage.Load() {
		x.step = StepStart
		x.fix = startFix(p.target)
	}
}

const exitFix = "Run the command by hand to see why"

// startFix advises on a command that exited before it had said anything.
func startFix(t Target) string {
	if t.InheritEnv {
		return exitFix
	}
	return exitFix + ". It gets only basic variables: " + t.Advice.PassEnv
}

func (x *explanation) adviseOnNetwork(err error, advice *Advice) {
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		x.fix = "If the server uses a private CA, set " + advice.CAFile
	case errors.Is(err, http.ErrSchemeMismatch):
		x.fix = "Start the url with http://"
	case errors.As(err, new(*net.DNSError)):
		x.fix = "Check the host name in url"
	case op != nil && op.Op != "read" && op.Op != "write":
		x.fix = "Check the url, and that the server is running"
	}
}

func (x *explanation) adviseOnStatus(e *StatusError, t Target) {
	succeeded := e.Status < 300
	noEndpoint := e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed
	switch {
	case e.isAboutCredentials():
		x.step = StepAuth
		x.fix = cmp.Or(loginFix(e, t), credentialsFix(e, t))
	case e.Status == http.StatusTooManyRequests || e.Status >= 500:
		x.fix = "The server is busy or down: try again later"
		if e.RetryAfter > 0 {
			x.fix += fmt.Sprintf(" (it asks for %s)", e.RetryAfter.Round(time.Second))
		}
	case e.Expired:
		x.fix = "The server lost the session; if it keeps doing so behind a load balancer, it needs sticky sessions"
	case succeeded && e.isPage && mentionsLogin(e.Body):
		x.step = StepAuth
		x.fix = "This looks like a login page: set " + t.Advice.Credentials + ", and check the url"
	case x.step == StepInitialize && (succeeded || noEndpoint || e.isPage):
		x.step = StepConnect
		x.fix = "Check the path in url: most servers use /mcp, older ones /sse"
	}
}

// credentialsFix advises on a 401 or a 403.
func credentialsFix(e *StatusError, t Target) string {
	switch {
	case e.Status == http.StatusUnauthorized && !t.sendsCredentials():
		return "The server needs credentials: set " + t.Advice.Credentials
	case e.Status == http.StatusUnauthorized:
		return "The token is wrong or has expired: renew it"
	case e.Scope != "":
		return fmt.Sprintf("Use credentials with the scope %q", e.Scope)
	}
	return "Check the credentials' permissions, and any allow-list in front of the server"
}

// quote returns what the server said, to follow the status in a message.
func (e *StatusError) quote(masker *secret.Masker) string {
	body := strings.TrimSpace(e.Body)
	said := ""
	switch {
	case e.reply != nil:
		said = ": " + e.reply.Error()
	case e.isPage:
		said = ": a web page, not an MCP reply"
		if _, rest, ok := strings.Cut(body, "<title>"); ok {
			title, _, _ := strings.Cut(rest, "<")
			said += fmt.Sprintf(" (%q)", strings.TrimSpace(title))
		}
	case body != "":
		// Masked first, since a secret that spans lines is not recognised once they are joined.
		said = ": " + strings.Join(strings.Fields(masker.Mask(body)), " ")
	}
	if e.challengeError != "" {
		said += " (" + e.challengeError + ")"
	}
	return said
}

var loginWords = []string{"login", "log in", "signin", "sign in", "sign-in", "sign_in", "password", "authorize", "/sso"}

// mentionsLogin reports whether a URL or a page seems to be for logging in.
func mentionsLogin(s string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(loginWords, func(word string) bool { return strings.Contains(s, word) })
}
