package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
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
	return slices.ContainsFunc(a.result[string(l.kind)].Array(), func(entry gjson.Result) bool { return !known[entry.Raw] })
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
