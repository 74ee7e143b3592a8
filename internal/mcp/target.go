// Package mcp speaks the Model Context Protocol as a client, over stdio,
// Streamable HTTP and HTTP+SSE, and keeps what servers send as raw JSON.
//
// A Pipe carries messages. A Session, on top of one, opens the conversation,
// lists and calls.
package mcp

import (
	"cmp"
	"encoding/json"
	"os"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/mcp/auth"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Target says how to reach one server: by Command, on stdio, or by URL.
// With both, the command is started to serve the URL.
type Target struct {
	Command    string
	Args       []string
	Dir        string
	Env        map[string]string
	InheritEnv bool // pass on our whole environment, not just the base variables

	URL          string
	Headers      map[string]string
	TokenCommand []string // prints a bearer token; run in Dir, without a shell
	OAuth        *OAuth
	Login        *auth.Login // where a browser login would be; nil if none is looked for
	CAFile       string      // PEM certificates to trust beside the system's
	CertFile     string      // a client certificate, in PEM
	KeyFile      string      // its key; "" if that is in CertFile

	Capabilities json.RawMessage // client capabilities to declare; nil means {}
	Protocol     string          // revision to try first; "" if unknown
	EveryEra     bool            // open so that Session.AddEras can follow
	Limits       Limits
	Version      string         // mcpdrift's version, for clientInfo and User-Agent
	Masker       *secret.Masker // is told of every token obtained; may be nil
	Advice       *Advice        // nil for users of the command

	pinned *contract.Snapshot // see AsPinned
	shared *client            // if set, the server is running and is reached through this
}

func (t Target) onStdio() bool { return t.URL == "" }

// OAuth holds client credentials: see auth.OAuth.
type OAuth = auth.OAuth

// Limits bound one list. A zero field means its default.
type Limits struct {
	Bytes        int64
	Tools, Pages int
}

// The default limits.
const (
	DefaultBytes = 64 << 20
	DefaultTools = 50_000
	DefaultPages = 10_000
)

// DefaultTimeout is a deadline for one server that leaves room for a cold npx or go run.
const DefaultTimeout = 3 * time.Minute

func (t Target) withDefaults() Target {
	t.Limits.Bytes = cmp.Or(t.Limits.Bytes, DefaultBytes)
	t.Limits.Tools = cmp.Or(t.Limits.Tools, DefaultTools)
	t.Limits.Pages = cmp.Or(t.Limits.Pages, DefaultPages)
	t.Version = cmp.Or(t.Version, "dev")
	t.Advice = cmp.Or(t.Advice, &commandAdvice)
	if len(t.Capabilities) == 0 || string(t.Capabilities) == "null" {
		t.Capabilities = json.RawMessage("{}")
	}
	if t.Masker == nil {
		t.Masker = new(secret.Masker)
	}
	return t
}

// OfferCredentials tells m of the credentials in all that the server is given,
// an inherited environment included.
func (t Target) OfferCredentials(m *secret.Masker) {
	m.Offer("url", t.URL)
	m.OfferArgs(t.Args)
	for name, value := range t.Env {
		m.Offer(name, value)
	}
	for name, value := range t.Headers {
		m.Offer(name, value)
	}
	if t.InheritEnv {
		m.OfferEnviron(os.Environ())
	}
}

// fullMasker knows the target's credentials, whether or not the caller has
// registered them. It is only for failures, since making it can be slow.
func (t Target) fullMasker() *secret.Masker {
	m := t.Masker.Clone()
	t.OfferCredentials(m)
	return m
}

// sendsCredentials reports whether requests to the URL may carry any.
func (t Target) sendsCredentials() bool {
	for name, value := range t.Headers {
		if secret.MayHoldCredential(name, value) || len(t.Masker.Known(value)) > 0 {
			return true
		}
	}
	return t.OAuth != nil || len(t.TokenCommand) > 0 || t.usesLogin() || len(secret.InURL(t.URL)) > 0
}
