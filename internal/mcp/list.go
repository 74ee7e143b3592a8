package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/mcp/form"
)

// A Kind is one of a server's lists, named by its key in the result.
type Kind string

// The lists.
const (
	Tools             Kind = "tools"
	Prompts           Kind = "prompts"
	Resources         Kind = "resources"
	ResourceTemplates Kind = "resourceTemplates"
	Skills            Kind = "skills"
)

func (k Kind) method() string {
	if k == ResourceTemplates {
		return "resources/templates/list"
	}
	return string(k) + "/list"
}

func (s *Session) declares(k Kind) bool {
	capabilities := jsonrpc.Members(gjson.ParseBytes(s.Capabilities))
	switch k {
	case Skills:
		return jsonrpc.Members(capabilities["extensions"])[MetaPrefix+"skills"].IsObject()
	case ResourceTemplates:
		k = Resources
	}
	v := capabilities[string(k)]
	return v.Type != gjson.Null && v.Type != gjson.False
}

// maxRenewals bounds how often one list starts again in a new HTTP session.
const maxRenewals = 3

// List returns the bytes of each entry, from every page, or an *Error. A kind
// that the server did not declare is empty, except that tools are always asked
// for: some servers forget to declare them.
func (s *Session) List(ctx context.Context, kind Kind) ([]json.RawMessage, error) {
	if kind != Tools && !s.declares(kind) {
		return nil, nil
	}
	// Cursors belong to one session and one state of the list, so when either
	// changes the list is read again from its start.
	for try := 0; ; try++ {
		renewals := s.renewals.Load()
		changes := s.listChanges.Load()
		l := listing{kind: kind, limits: s.pipe.target.Limits, cursors: map[string]bool{}}
		err := s.readPages(ctx, &l)
		if sessionExpired(err) && try < maxRenewals && s.pipe.relay == nil {
			err = s.renew(ctx, renewals)
			if err == nil {
				continue
			}
		}
		if err != nil {
			return nil, s.pipe.explain(StepList, &listError{kind, l.page, s.pipe.diagnose(err)})
		}
		changedBetweenPages := l.page > 1 && s.listChanges.Load() != changes
		if !changedBetweenPages || try > 0 {
			return l.entries, nil
		}
	}
}

// A listing is one reading of a list, so far.
type listing struct {
	kind    Kind
	limits  Limits
	entries []json.RawMessage
	page    int
	size    int64
	cursors map[string]bool // those already followed
}

func (s *Session) readPages(ctx context.Context, l *listing) error {
	defer s.metered()()
	r := request{revision: s.Protocol, method: l.kind.method()}
	afterEmptyCursor := false
	for {
		l.page++
		a := s.ask(ctx, r)
		if l.page == 1 && s.hasNoList(l.kind, a) {
			if l.kind != Tools && l.kind != ResourceTemplates { // which nothing promised
				s.pipe.departures.note(r.method, contract.InReply, contract.FoundNoMethod)
			}
			return nil
		}
		if afterEmptyCursor && (declined(a.err) || a.err == nil && !l.gainsFrom(a)) {
			s.pipe.departures.note(r.method, "/result/nextCursor", contract.FoundEmptyAtEnd)
			return nil
		}
		if a.err != nil {
			return a.err
		}
		if afterEmptyCursor {
			s.pipe.departures.note(r.method, "/result/nextCursor", contract.FoundEmpty)
		}
		s.notePage(l.kind, a)
		s.noteLifetime(a.result["ttlMs"])
		if err := s.checkComplete(a.result); err != nil {
			return err
		}
		if err := l.addPage(a); err != nil {
			return err
		}
		// The modern revision counts "" as a cursor; legacy servers end lists with it, and so do some modern ones.
		cursor := a.result["nextCursor"]
		if cursor.Type == gjson.Null || cursor.String() == "" && s.Protocol != modern {
			return nil
		}
		if err := l.addCursor(cursor); err != nil {
			return err
		}
		afterEmptyCursor = cursor.String() == ""
		r.params = map[string]any{"cursor": jsonrpc.Raw(cursor)}
	}
}

// notePage notes the departures in what surrounds a page's entries.
func (s *Session) notePage(kind Kind, a answer) {
	log := s.pipe.departures
	log.noteResult(kind.method(), form.Page(s.era()), a.result, kind)
	if a.result[string(kind)].Raw == "null" {
		log.note(kind.method(), "/result/"+string(kind), "null")
	}
	if kind == Tools && !s.declares(Tools) {
		opening := MethodInitialize
		if s.era() == contract.Stateless {
			opening = MethodDiscover
		}
		log.note(opening, "/result/capabilities/tools", contract.FoundNothing)
	}
}

func (s *Session) noteLifetime(ttlMs gjson.Result) {
	lifetime := int64(min(max(ttlMs.Num, 0), 1e9) * float64(time.Millisecond))
	if shortest := s.shortestLife.Load(); ttlMs.Exists() && (shortest < 0 || lifetime < shortest) {
		s.shortestLife.Store(lifetime)
	}
}

// gainsFrom reports whether a page has an entry that the list does not have yet.
func (l *listing) gainsFrom(a answer) bool {
	known := map[string]bool{}
	for _, entry := range l.entries {
		known[string(entry)] = true
	}
	isNew := func(entry gjson.Result) bool { return !known[entry.Raw] }
	return slices.ContainsFunc(a.result[string(l.kind)].Array(), isNew)
}

func (l *listing) addPage(a answer) error {
	l.size += int64(len(a.raw))
	if l.size > l.limits.Bytes {
		return tooLarge("the list", l.limits.Bytes)
	}
	page := a.result[string(l.kind)]
	if page.Raw == "null" { // as Go servers spell an empty list
		return nil
	}
	if !page.IsArray() {
		return fmt.Errorf("the result has no %q array", l.kind)
	}
	for _, entry := range page.ForEach {
		if len(l.entries) >= l.limits.Tools {
			return limitError{fmt.Sprintf("the list is over the limit of %d %s", l.limits.Tools, l.kind), "--max-tools"}
		}
		l.entries = append(l.entries, jsonrpc.Raw(entry))
	}
	return nil
}

// addCursor fails if the cursor must not be followed.
func (l *listing) addCursor(cursor gjson.Result) error {
	switch {
	case cursor.Type != gjson.String && cursor.Type != gjson.Number:
		return errors.New("nextCursor is not a string")
	case l.cursors[cursor.String()]:
		return fmt.Errorf("cursor loop: the server gave the cursor %q twice\n"+
			"Its paging needs a fix: the last page must have no nextCursor", cursor.String())
	case l.page >= l.limits.Pages:
		return limitError{fmt.Sprintf("the list is over the limit of %d pages", l.limits.Pages), "--max-pages"}
	}
	l.cursors[cursor.String()] = true
	return nil
}

// A listError names the request at which the reading of a list failed.
type listError struct {
	kind Kind
	page int
	err  error
}

func (e *listError) Error() string {
	if e.page > 1 {
		return fmt.Sprintf("%s, page %d: %v", e.kind.method(), e.page, e.err)
	}
	return fmt.Sprintf("%s: %v", e.kind.method(), e.err)
}

func (e *listError) Unwrap() error { return e.err }

// hasNoList reports whether a first answer means that the server has no such list.
// Many declare prompts or resources and implement only some of the methods.
// Declared tools get no such allowance: it would read as every tool removed.
func (s *Session) hasNoList(kind Kind, a answer) bool {
	if kind == Tools && s.declares(Tools) {
		return false
	}
	// These two are asked for without a declaration of their own, so a vaguer refusal counts too.
	undeclared := kind == Tools || kind == ResourceTemplates
	if e, ok := errors.AsType[*RPCError](a.err); ok {
		return e.Code == CodeNoMethod || undeclared && (e.Code == CodeInvalidRequest || e.Code == CodeInvalidParams)
	}
	return undeclared && a.err == nil && len(a.result) == 0
}

// AsPinned returns t set to ask the server as it was asked for pinned: in the
// same revision and, unless t has its own, with the same capabilities. A
// server may list other things otherwise. If pinned is nil it returns t.
func (t Target) AsPinned(pinned *contract.Snapshot) Target {
	if pinned == nil {
		return t
	}
	t.pinned = pinned
	t.Protocol = pinned.Protocol
	if t.Capabilities == nil && pinned.ClientCapabilities != nil {
		t.Capabilities = json.RawMessage(jsonv.Compact(pinned.ClientCapabilities))
	}
	return t
}

// Snapshot reads all of the server's lists, with its resources only on
// request: they are often data and not contract. An error is an *Error.
//
// Lists that may change are left to settle, unless they have all that was pinned.
func (s *Session) Snapshot(ctx context.Context, withResources bool) (*contract.Snapshot, error) {
	kinds := []Kind{Tools, Prompts, ResourceTemplates}
	if withResources {
		kinds = append(kinds, Resources)
	}
	if s.declares(Skills) {
		kinds = append(kinds, Skills)
	}
	first, err := s.readLists(ctx, kinds)
	if err != nil {
		return nil, err
	}
	return s.settle(ctx, first, s.pipe.target.pinned, kinds)
}

// readLists joins the server's own bytes into one document, so that a live list
// and a saved one go through the same parser.
func (s *Session) readLists(ctx context.Context, kinds []Kind) (*contract.Snapshot, error) {
	var doc bytes.Buffer
	fmt.Fprintf(&doc, `{"protocolVersion":%s`, jsonv.Compact(s.Protocol))
	fmt.Fprintf(&doc, `,"instructions":%s`, jsonv.Compact(s.Instructions))
	fmt.Fprintf(&doc, `,"serverInfo":%s`, orEmptyObject(s.ServerInfo))
	fmt.Fprintf(&doc, `,"capabilities":%s`, orEmptyObject(s.Capabilities))
	fmt.Fprintf(&doc, `,"clientCapabilities":%s`, s.capabilities)
	for _, kind := range kinds {
		entries, err := s.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&doc, `,%q:[`, kind)
		for i, entry := range entries {
			if i > 0 {
				doc.WriteByte(',')
			}
			doc.Write(entry)
		}
		doc.WriteByte(']')
	}
	doc.WriteByte('}')
	snapshot, err := cancellable.Do(ctx, func() (*contract.Snapshot, error) {
		return contract.Parse(bytes.ToValidUTF8(doc.Bytes(), []byte("\ufffd"))) // as clients read it
	})
	if err != nil {
		return nil, s.pipe.explain(StepList, fmt.Errorf("the list cannot be read: %w", err))
	}
	return snapshot, nil
}

func orEmptyObject(value json.RawMessage) json.RawMessage {
	if len(value) == 0 {
		return json.RawMessage("{}")
	}
	return value
}

var (
	// settleWait is how long a list must keep its names to count as complete.
	settleWait = time.Second
	// longestSettling bounds the wait for a list that keeps changing.
	longestSettling = 30 * time.Second
)

// noticePause gathers a burst of notices into one more reading.
const noticePause = 50 * time.Millisecond

// A listedName is the name of a tool, prompt or resource template.
type listedName struct{ list, name string }

// settle waits out a server that registers its tools after the handshake, and
// returns its lists as they then are. current is their first reading. It does
// not wait once everything that was pinned is listed.
func (s *Session) settle(
	ctx context.Context, current, pinned *contract.Snapshot, kinds []Kind,
) (*contract.Snapshot, error) {
	if !declaresChanges(current) {
		return current, nil
	}
	quiet := min(settleWait, timeLeft(ctx)/4)
	began := time.Now()
	settled := began.Add(quiet)
	for !hasAllOf(pinned, current) {
		noticed, err := s.awaitNotice(ctx, time.Until(settled))
		if err != nil {
			return nil, s.pipe.explain(StepList, fmt.Errorf("waiting for the list to settle: %w", err))
		}
		if !noticed && s.hearsNotices() {
			break
		}
		quietIsOver := !time.Now().Before(settled)
		previous := current
		current, err = s.readLists(ctx, kinds)
		if err != nil {
			return nil, err
		}
		changed := !maps.Equal(namesIn(previous), namesIn(current))
		switch {
		case changed && time.Since(began) > longestSettling:
			return nil, s.pipe.explain(StepList, fmt.Errorf("the list was still gaining or losing entries after %s\n"+
				"A contract needs a list that settles", longestSettling))
		case changed:
			settled = time.Now().Add(quiet)
		case quietIsOver:
			return current, nil
		}
	}
	return current, nil
}

// awaitNotice reports whether the server says, within limit, that a list has changed.
func (s *Session) awaitNotice(ctx context.Context, limit time.Duration) (bool, error) {
	select {
	case <-s.listChanged:
		return true, wait.Sleep(ctx, noticePause)
	case <-time.After(limit):
		return len(s.listChanged) > 0, nil
	case <-s.drained:
		return false, context.Cause(s.pipe.life)
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// hearsNotices reports whether silence shows that no list has changed. Over HTTP,
// and in the modern revision, notices go only to a client that subscribes.
func (s *Session) hearsNotices() bool { return s.pipe.target.onStdio() && s.Protocol != modern }

// declaresChanges reports whether a server says that any of its lists may change.
func declaresChanges(snapshot *contract.Snapshot) bool {
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if jsonv.At[bool](snapshot.Capabilities, capability, "listChanged") {
			return true
		}
	}
	return false
}

// hasAllOf reports whether there is a pinned list, and current has all of its names.
func hasAllOf(pinned, current *contract.Snapshot) bool {
	if pinned == nil || pinned.Tools == nil {
		return false
	}
	listed := namesIn(current)
	for name := range namesIn(pinned) {
		if !listed[name] {
			return false
		}
	}
	return true
}

// namesIn leaves out resources, which may come and go as data does.
func namesIn(snapshot *contract.Snapshot) map[listedName]bool {
	names := map[listedName]bool{}
	for _, list := range snapshot.Lists() {
		if list.Key == contract.ResourcesKey {
			continue
		}
		for _, item := range *list.Items {
			names[listedName{list.Key, item.Name}] = true
		}
	}
	return names
}
