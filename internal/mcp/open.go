package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/mcp/form"
)

// probeWait is how long a child may ignore the probe, server/discover, before
// it is also sent initialize.
var probeWait = 2 * time.Second

// errHeldToLegacy reports a modern child that was slow to start, was therefore
// sent initialize, and now refuses modern requests.
var errHeldToLegacy = errors.New("the server changed eras while starting")

// errIgnored stands for the answer to a request that a child passed over.
var errIgnored = errors.New("the server did not answer")

// A greeting is a server's answer to initialize or server/discover.
type greeting struct {
	revision   string
	serverInfo gjson.Result
	result     jsonrpc.Object
}

// An opener is one way to begin a conversation.
type opener func(*conn, context.Context) (greeting, error)

// Connect starts or reaches the server and agrees on a revision. ctx bounds
// only that: the session lives until Close. An error is an *Error.
func Connect(ctx context.Context, t Target) (*Session, error) {
	t = t.withDefaults()
	if !gjson.ValidBytes(t.Capabilities) || !gjson.ParseBytes(t.Capabilities).IsObject() {
		return nil, errorAt(StepInitialize, "capabilities must be a JSON object")
	}
	first, second := t.openers()
	s, err := openEitherWay(ctx, t, first, second)
	if err != nil {
		return nil, s.pipe.explain(StepInitialize, err)
	}
	return s, nil
}

// openers returns how to open, and how to open a second connection if the first will not do.
// The pinned era comes first, unless the server is known to answer in no other and every era is
// wanted: a refusal of the other then costs one request, and no second start.
func (t Target) openers() (first, second opener) {
	switch {
	case t.triesOtherEraFirst() && isLegacy(t.Protocol):
		return (*conn).modernFirst, (*conn).legacyFirst
	case t.triesOtherEraFirst():
		return (*conn).legacyBriefly, (*conn).modernFirst
	case isLegacy(t.Protocol):
		return (*conn).legacyFirst, (*conn).modernFirst
	}
	return (*conn).modernFirst, (*conn).legacyFirst
}

func (t Target) triesOtherEraFirst() bool {
	eras := t.pinned.KnownEras()
	return t.EveryEra && t.Protocol != "" && len(eras) == 1 && eras[0] == contract.EraOf(t.Protocol)
}

// openEitherWay opens in the first way, and if need be in the second, which may be nil.
// It returns a session even with an error, as open does.
func openEitherWay(ctx context.Context, t Target, first, second opener) (*Session, error) {
	s, err := open(ctx, t, first)
	wasOnlyTrying := t.triesOtherEraFirst()
	exited := errors.As(err, new(exitError)) // as a child may on an opening of the wrong era
	needsSecond := exited
	switch {
	case wasOnlyTrying && err == nil:
		needsSecond = s.era() != contract.EraOf(t.Protocol)
	case wasOnlyTrying:
		needsSecond = !errors.As(err, new(*Error)) // which says that the server was never reached
	case errors.Is(err, errHeldToLegacy):
		needsSecond = true
		second = (*conn).probePatiently
	}
	if !needsSecond || second == nil || ctx.Err() != nil {
		return s, err
	}
	if err == nil {
		_ = s.Close()
	}
	restarted, secondErr := open(ctx, t, second)
	restarted.earlierLog = s.Log()
	if secondErr != nil && isLegacy(t.Protocol) && !wasOnlyTrying {
		return s, err // the failure to report is that of the opening that once worked
	}
	if secondErr == nil && exited && s.probed.Load() && restarted.era() == contract.Handshake {
		restarted.giveUpProbe(err)
	}
	return restarted, secondErr
}

func isLegacy(revision string) bool {
	return revision != modern && slices.Contains(revisions, revision)
}

// open returns a session even with an error, closed, to explain it.
func open(ctx context.Context, t Target, greet opener) (*Session, error) {
	began := time.Now()
	p, err := dial(ctx, t, nil)
	s := &Session{conn: newConn(p)}
	if err != nil {
		return s, err
	}
	defer s.metered()()
	hello, err := greet(s.conn, ctx)
	if err != nil {
		err = p.diagnose(err)
		_ = s.Close()
		return s, err
	}
	s.openingTime = time.Since(began)
	s.Protocol = hello.revision
	s.ServerInfo = jsonrpc.Raw(hello.serverInfo)
	s.Capabilities = jsonrpc.Raw(hello.result["capabilities"])
	s.Instructions = hello.result["instructions"].Str
	return s, nil
}

// legacyFirst sends initialize, and probes only if that is declined.
func (c *conn) legacyFirst(ctx context.Context) (greeting, error) {
	return c.afterInitialize(ctx, c.ask(ctx, c.initializeRequest(c.legacyRevision(""))))
}

// legacyBriefly is legacyFirst for a server that is not expected to answer initialize,
// and that may ignore it if it is a child.
func (c *conn) legacyBriefly(ctx context.Context) (greeting, error) {
	if !c.pipe.target.onStdio() {
		return c.legacyFirst(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	initialized := inBackground(func() answer { return c.ask(ctx, c.initializeRequest(NewestLegacy)) })
	select {
	case a := <-initialized:
		return c.afterInitialize(ctx, a)
	case <-time.After(min(probeWait, timeLeft(ctx)/3)):
	}
	var probed answer
	select {
	case a := <-initialized:
		return c.afterInitialize(ctx, a)
	case probed = <-inBackground(func() answer { return c.discover(ctx) }):
	}
	select {
	case a := <-initialized:
		return c.afterInitialize(ctx, a)
	case <-time.After(briefWait):
		c.triedOtherEra.Store(true)
		return c.afterProbe(ctx, probed)
	}
}

func inBackground(ask func() answer) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- ask() }()
	return answered
}

// afterInitialize goes on from the answer to an initialize that came first.
func (c *conn) afterInitialize(ctx context.Context, a answer) (greeting, error) {
	hello, err := c.finishInitialize(ctx, c.legacyRevision(""), a)
	if declined(err) {
		c.triedOtherEra.Store(true)
		return c.modernFirst(ctx)
	}
	return hello, err
}

// legacyRevision returns the revision to offer in initialize: the pinned one, or
// else the one that the server has named, if any.
func (c *conn) legacyRevision(named string) string {
	if pinned := c.pipe.target.Protocol; isLegacy(pinned) {
		return pinned
	}
	return cmp.Or(named, NewestLegacy)
}

// modernFirst probes. Only a child can ignore a request, so only a child's silence is timed.
func (c *conn) modernFirst(ctx context.Context) (greeting, error) {
	if !c.pipe.target.onStdio() {
		return c.probePatiently(ctx)
	}
	if c.pipe.target.pinnedIgnoringProbe() {
		return c.probeWithin(ctx, briefWait/10)
	}
	return c.probeWithin(ctx, min(probeWait, timeLeft(ctx)/3))
}

func (t Target) pinnedIgnoringProbe() bool {
	ignored := contract.Departure{
		Era: contract.Handshake, Method: MethodDiscover, Field: contract.InReply, Found: contract.FoundNothing,
	}
	return t.pinned != nil && slices.ContainsFunc(t.pinned.Departures, ignored.Is)
}

// probePatiently probes, and waits for the answer as long as ctx allows.
func (c *conn) probePatiently(ctx context.Context) (greeting, error) {
	return c.afterProbe(ctx, c.discover(ctx))
}

// probeWithin probes, and sends initialize too if no answer comes within limit.
func (c *conn) probeWithin(ctx context.Context, limit time.Duration) (greeting, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	probe := inBackground(func() answer { return c.discover(ctx) })
	select {
	case a := <-probe:
		return c.afterProbe(ctx, a)
	case <-time.After(limit):
	}

	// The child either ignores the probe or is still starting. In the second
	// case both answers come together.
	initialized := c.ask(ctx, c.initializeRequest(c.legacyRevision("")))
	select {
	case a := <-probe:
		return c.afterLateProbe(ctx, a, initialized)
	case <-time.After(briefWait):
		c.giveUpProbe(errIgnored)
		return c.finishInitialize(ctx, c.legacyRevision(""), initialized)
	}
}

// giveUpProbe notes that the opening goes on in the handshake era. err is the probe's failure, if any.
func (c *conn) giveUpProbe(err error) {
	c.triedOtherEra.Store(true)
	c.pipe.departures.noteFailedProbe(err)
}

// afterLateProbe reaches the revision that a prompt answer to the probe would have given.
func (c *conn) afterLateProbe(ctx context.Context, probed, initialized answer) (greeting, error) {
	isModern := newestShared(probed.result["supportedVersions"]) == modern
	if isModern && initialized.err == nil {
		// Having accepted initialize, the child may now refuse modern requests.
		brief, cancel := context.WithTimeout(ctx, probeWait)
		defer cancel()
		probed = c.discover(brief)
		if probed.err != nil {
			return greeting{}, errHeldToLegacy
		}
	}
	sharesNoRevision := isModernError(probed.err) && newestShared(supportedIn(probed.err)) == ""
	if isModern || sharesNoRevision {
		return c.afterProbe(ctx, probed)
	}
	c.giveUpProbe(probed.err)
	return c.finishInitialize(ctx, c.legacyRevision(""), initialized)
}

func (c *conn) discover(ctx context.Context) answer {
	c.probed.Store(true)
	return c.ask(ctx, request{revision: modern, method: MethodDiscover})
}

// afterProbe goes on from the answer to server/discover.
func (c *conn) afterProbe(ctx context.Context, a answer) (greeting, error) {
	if unauthorized(a.err) {
		return c.afterForbiddenProbe(ctx, a.err)
	}
	offered := a.result["supportedVersions"]
	refusal, _ := errors.AsType[*RPCError](a.err)
	if refusal != nil && refusal.Code == CodeBadRevision {
		offered = supportedIn(refusal)
		if newestShared(offered) == modern || !offered.IsArray() {
			return greeting{}, fmt.Errorf("server/discover: %w", a.err)
		}
	} else if a.err != nil && !c.suggestsLegacy(a.err) {
		return greeting{}, fmt.Errorf("opening the session: %w", a.err)
	}
	revision := newestShared(offered)
	if revision == modern {
		c.pipe.departures.noteResult(MethodDiscover, form.Opening(contract.Stateless), a.result, "")
		serverInfo := jsonrpc.Members(a.result["_meta"])[MetaPrefix+"serverInfo"]
		return greeting{modern, serverInfo, a.result}, nil
	}
	if revision == "" && len(offered.Array()) > 0 {
		return greeting{}, unknownRevision(offered.Raw)
	}
	if a.err == nil {
		c.pipe.departures.noteResult(MethodDiscover, form.Offer, a.result, "")
	}
	c.giveUpProbe(a.err)
	return c.initialize(ctx, c.legacyRevision(revision))
}

// afterForbiddenProbe tries initialize before the credentials are blamed: some
// gateways answer 401 or 403 to any method that they do not know.
func (c *conn) afterForbiddenProbe(ctx context.Context, refusal error) (greeting, error) {
	c.giveUpProbe(refusal)
	hello, err := c.initialize(ctx, c.legacyRevision(""))
	if declined(err) {
		return greeting{}, fmt.Errorf("opening the session: %w", refusal)
	}
	return hello, err
}

// suggestsLegacy reports whether the probe failed as it would on a legacy server.
func (c *conn) suggestsLegacy(err error) bool {
	if declined(err) && !isModernError(err) {
		return true
	}
	// Some legacy servers crash or hang up on an unknown method. One that was
	// pinned as modern is more likely to be down.
	status, _ := errors.AsType[*StatusError](err)
	crashed := status != nil && status.Status == http.StatusInternalServerError
	hungUp := errors.Is(err, ErrClosed) && c.pipe.alive()
	return (crashed || hungUp) && c.pipe.target.Protocol != modern
}

// supportedIn returns the revisions that a refusal lists, if err is one that does.
func supportedIn(err error) gjson.Result {
	refusal, ok := errors.AsType[*RPCError](err)
	if !ok {
		return gjson.Result{}
	}
	return jsonrpc.Members(gjson.ParseBytes(refusal.Data))["supported"]
}

// newestShared returns the newest revision on offer that we speak, or "".
func newestShared(offered gjson.Result) string {
	for _, revision := range revisions {
		if slices.ContainsFunc(offered.Array(), func(v gjson.Result) bool { return v.Str == revision }) {
			return revision
		}
	}
	return ""
}

func unknownRevision(offered string) error {
	return fmt.Errorf("the server speaks protocol revision %s, and mcpdrift speaks %s\nUpgrade mcpdrift",
		OneLine([]byte(offered)), strings.Join(revisions, ", "))
}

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
