package smoke

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
)

// A pagingStyle is how a call asks for a page.
type pagingStyle int

const (
	byCursor pagingStyle = iota
	byPageNumber
	byOffset
)

// A pagingParam is the parameter that picks a page.
type pagingParam struct {
	name  string
	style pagingStyle
}

// findPagingParam returns the parameter that the case names, or else one with a usual name.
func (p *probe) findPagingParam() (pagingParam, bool) {
	t := p.action.Tool
	cursor, _ := findParam(t, "", vocab.Cursor, "string")
	pageNumber, _ := findParam(t, "", vocab.Page, "integer", "number")
	offset, _ := findParam(t, "", vocab.Offset, "integer", "number")
	// "after" is as often a date, and a "page" of text as often a title, so the result must speak of paging too.
	vague := slices.Contains([]string{"after", "page", "offset", "marker"}, cursor.Name)
	_, resultPages := envelopeMember(p.plain.Data(), slices.Concat(vocab.Next, vocab.HasMore, vocab.Names{"offset"}))
	if vague && !resultPages {
		cursor.Name = ""
	}
	for _, candidate := range []pagingParam{
		{p.given.Paging.Cursor, byCursor},
		{p.given.Paging.Page, byPageNumber},
		{p.given.Paging.Offset, byOffset},
		{cursor.Name, byCursor},
		{pageNumber.Name, byPageNumber},
		{offset.Name, byOffset},
	} {
		if candidate.name != "" {
			return candidate, true
		}
	}
	return pagingParam{}, false
}

// sizeParam returns the parameter that takes the page size.
func (p *probe) sizeParam() (call.Param, bool) {
	return findParam(p.action.Tool, p.given.Paging.Size, vocab.PageSize, "integer", "number")
}

// nextValue returns the paging parameter's value for the page after the latest; nil if there is no cursor.
func (p *pager) nextValue(last page) any {
	param := p.action.Tool.Param(p.name)
	start, startKnown := wholeNumber(firstOf(p.pageArgs[p.name], param.Keyword("default")))
	switch p.style {
	case byOffset:
		return number(start + p.total)
	case byPageNumber:
		if !startKnown {
			start = 1 // page 2 is a later page whether they count from 0 or from 1
		}
		return number(start + len(p.pages))
	}
	cursor := p.cursorIn(last)
	if _, isFlag := cursor.(bool); isFlag || cursor == nil || cursor == "" {
		return nil
	}
	if param.NamesType("string") {
		return asText(cursor)
	}
	return cursor
}

// cursorIn returns what a page gives as the next cursor, or nil.
func (p *pager) cursorIn(last page) any {
	var cursor any
	if pointer := p.given.Paging.Next; pointer != "" {
		cursor, _ = jsonv.Get(last.reply.Data(), jsonv.Split(pointer)...)
	} else {
		inData, _ := envelopeMember(last.reply.Data(), slices.Concat(vocab.Next, vocab.Names{"cursor", text.Fold(p.name)}))
		inMeta, _ := envelopeMember(last.reply.Result["_meta"], vocab.Next)
		cursor = firstOf(inData, inMeta)
	}
	if link, _ := cursor.(string); strings.Contains(link, "://") {
		if address, err := url.Parse(link); err == nil {
			return cmp.Or(address.Query().Get(p.name), link)
		}
	}
	// In Stripe's style the cursor is the last item's id.
	if cursor == nil && text.Fold(p.name) == "startingafter" && len(last.items) > 0 {
		return jsonv.At[any](last.items[len(last.items)-1], "id")
	}
	return cursor
}

// mayHideCursor reports whether a reply has no member with a cursor's usual name, but
// has text that could be one: a second content block, or an unexplained string beside the list.
func (p *pager) mayHideCursor(reply call.Reply) bool {
	if _, named := envelopeMember(reply.Data(), vocab.Next); named {
		return false
	}
	hides := len(jsonv.At[[]any](reply.Result, "content")) > 1
	walkEnvelope(reply.Data(), func(_ []string, member any) {
		s, _ := member.(string)
		explained := slices.Contains([]string{"", "ok", "list", "success", reply.Text}, s) || holds(p.args, s)
		hides = hides || !explained
	})
	return hides
}
