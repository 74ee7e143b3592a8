package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/mcp/form"
)

func (c *conn) initializeRequest(revision string) request {
	return request{method: MethodInitialize, params: map[string]any{
		"protocolVersion": revision,
		"capabilities":    c.pipe.target.Capabilities,
		"clientInfo":      c.clientInfo(),
	}}
}

func (c *conn) initialize(ctx context.Context, revision string) (greeting, error) {
	return c.finishInitialize(ctx, revision, c.ask(ctx, c.initializeRequest(revision)))
}

// offerOthers goes on from a refusal of initialize. A server should answer with a
// revision of its own, but some refuse, and only some of those list theirs. If
// no other revision is accepted, the refusal stands.
func (c *conn) offerOthers(ctx context.Context, refused string, refusal answer) answer {
	if listed := newestShared(supportedIn(refusal.err)); isLegacy(listed) {
		return c.ask(ctx, c.initializeRequest(listed))
	}
	if !mayRefuseRevision(refusal.err) {
		return refusal
	}
	ctx, cancel := context.WithTimeout(ctx, 5*probeWait) // a child may have stopped listening
	defer cancel()
	for _, older := range revisions[slices.Index(revisions, refused)+1:] {
		a := c.ask(ctx, c.initializeRequest(older))
		if a.err == nil {
			return a
		}
		if !mayRefuseRevision(a.err) {
			break
		}
	}
	return refusal
}

// mayRefuseRevision reports whether initialize may have failed over the revision that it offered.
func mayRefuseRevision(err error) bool {
	if isUnknownMethod(err) || newestShared(supportedIn(err)) == modern {
		return false
	}
	status, _ := errors.AsType[*StatusError](err)
	return errors.As(err, new(*RPCError)) || status != nil && status.Status == http.StatusBadRequest
}

// finishInitialize goes on from the answer to an initialize that offered the given revision.
func (c *conn) finishInitialize(ctx context.Context, offered string, a answer) (greeting, error) {
	if a.err != nil {
		a = c.offerOthers(ctx, offered, a)
	}
	if a.err != nil {
		return greeting{}, fmt.Errorf("initialize: %w", a.err)
	}
	named := a.result["protocolVersion"]
	if !named.Exists() {
		return greeting{}, errors.New("the answer to initialize has no protocolVersion\nCheck that this is an MCP server")
	}
	if !slices.Contains(revisions, named.Str) {
		return greeting{}, unknownRevision(named.Raw)
	}
	c.pipe.departures.noteResult(MethodInitialize, form.Opening(contract.Handshake), a.result, "")
	// Some servers refuse the notification and work all the same; the next request will tell.
	err := c.notify(ctx, methodInitialized, nil)
	if err != nil && !declined(err) && !sessionExpired(err) {
		return greeting{}, fmt.Errorf("notifications/initialized: %w", err)
	}
	return greeting{named.Str, a.result["serverInfo"], a.result}, nil
}
