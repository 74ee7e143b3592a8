package smoke

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

const (
	maxPages   = 20
	namePaging = "name the parts of its paging in a case"
	addData    = "add data, so that there is a second page"
)

// A pager turns the pages of one read.
type pager struct {
	*probe
	pagingParam
	pageArgs map[string]any // of the first page, with its size
	known    int            // how many items are sure to exist: those of the plain call

	pages   []page
	total   int      // of their items
	cursors []string // that were sent
	// cursorIsSure is set if the last cursor sent was beyond doubt the one to send.
	cursorIsSure bool
}

// A page is one reply of a walk through a list.
type page struct {
	reply call.Reply
	items []any
	key   string // the same for pages with the same items
	// saysMore and saysNoMore are both false if the reply has no such flag.
	saysMore, saysNoMore bool
}

// checkPaging fetches small pages until the list ends.
func (p *probe) checkPaging() judgement {
	param, ok := p.findPagingParam()
	switch {
	case p.listsNothing():
		return judgement{}
	case !ok:
		return p.checkWholeList()
	case !p.listing.found:
		return unsure(namePaging, "the result has no list to page through")
	}
	pg := &pager{probe: p, pagingParam: param, pageArgs: p.args, known: len(p.listing.items(p.plain))}
	first := pg.firstPage()
	if !first.Succeeded() {
		return pg.judgeFailedPage(first, "a smaller page", false)
	}
	return p.softenIfShared(p.action.Tool.Param(param.name), pg.walk(first))
}

// checkWholeList judges a list that has no parameter for its next page.
func (p *probe) checkWholeList() judgement {
	items := p.listing.items(p.plain)
	total := statedTotal(p.plain, items)
	if total <= len(items) || len(items) == 0 {
		return judgement{}
	}
	// A larger page, or a parameter that is not recognised, may be the way to the rest.
	if size, isSized := p.sizeParam(); isSized && p.action.Tool.Accepts(with(p.args, size.Name, number(total))) {
		return judgement{}
	}
	if slices.ContainsFunc(p.action.Tool.Params(), func(param call.Param) bool {
		return slices.ContainsFunc(text.Words(param.Name), vocab.IsPagingWord) && !vocab.PageSize.Has(param.Name)
	}) {
		return unsure(namePaging, "it returns %d of %d items", len(items), total)
	}
	return fail(rules.SmokeListCut, layerServer,
		"it returns %d of %d items, and there is no way to ask for the rest", len(items), total)
}

// statedTotal returns how many items a result says that its whole list has, or 0.
func statedTotal(reply call.Reply, items []any) int {
	member, _ := envelopeMember(reply.Data(), vocab.Total)
	total, _ := wholeNumber(member)
	bare, _ := envelopeMember(reply.Data(), vocab.Names{"total"})
	for name := range jsonv.At[map[string]any](items, "0") {
		if bare == number(total) && text.HasWord(name, summedWords...) {
			return 0
		}
	}
	return total
}

// summedWords name the fields that a bare "total" may be the sum of.
var summedWords = strings.Fields("price amount cost quantity qty subtotal count size value hours")

// firstPage asks for half the known items, if it can, so that there must be a second page.
func (p *pager) firstPage() call.Reply {
	size, ok := p.sizeParam()
	if !ok || p.known <= 1 {
		return p.plain
	}
	p.pageArgs, ok = withFitting(p.action.Tool, p.args, size.Name, number((p.known+1)/2))
	if !ok {
		return p.plain
	}
	return p.send(p.action, p.pageArgs)
}

// sendPage asks for a later page, whose result counts as one of the plain call's.
func (p *pager) sendPage(args map[string]any) call.Reply {
	p.sampledAs = p.identity(p.args)
	defer func() { p.sampledAs = nil }()
	return p.send(p.action, args)
}

// walk follows the pages from the first.
func (p *pager) walk(reply call.Reply) judgement {
	for reply.Succeeded() {
		current := p.readPage(reply)
		if j := p.judgeRepeat(current); j.made() {
			return j
		}
		p.pages = append(p.pages, current)
		p.total += len(current.items)

		next := p.nextValue(current)
		if j := p.judgeStop(current, next); j.made() {
			return j
		}
		p.cursors = append(p.cursors, asText(next))
		_, surelyNamed := envelopeMember(reply.Data(), vocab.SureNext)
		p.cursorIsSure = p.style == byCursor && (surelyNamed || p.given.Paging.Next != "")
		reply = p.sendPage(with(p.pageArgs, p.name, next))
	}
	return p.judgeNoNextPage(reply)
}

func (p *pager) readPage(reply call.Reply) page {
	items := p.listing.items(reply)
	more, _ := envelopeMember(reply.Data(), vocab.HasMore)
	return page{reply: reply, items: items, key: itemsKey(items), saysMore: more == true, saysNoMore: more == false}
}

// judgeRepeat judges a page that has been seen before. For a new one it makes no judgement.
func (p *pager) judgeRepeat(current page) judgement {
	earlier := 1 + slices.IndexFunc(p.pages, func(seen page) bool { return seen.key == current.key })
	if earlier == 0 || len(current.items) == 0 {
		return judgement{}
	}
	n := len(p.pages) + 1
	// Some APIs answer a page past the end with the last one.
	mustDiffer := p.total < p.known || p.cursorIsSure || current.saysMore && p.style != byPageNumber
	switch {
	case mustDiffer || earlier < n-1:
		return fail(rules.SmokePagingBroken, layerServer, "page %d is page %d again", n, earlier)
	case n == 2:
		return unsure("add data, or give a case with a small page size", "page 2 is page 1 again, which may be the only one")
	}
	return unsure("look at how the API ends a list", "%d pages differ, and then the last one repeats", n-1)
}

// judgeStop judges the walk if it ends at the latest page. If it goes on to next, it makes no judgement.
func (p *pager) judgeStop(last page, next any) judgement {
	n := len(p.pages)
	sentBefore := slices.Contains(p.cursors, asText(next))
	switch {
	case next == nil && last.saysMore:
		return p.judgeStoppedShort(last, fmt.Sprintf("page %d says that there is more, and gives no cursor", n))
	case sentBefore && last.saysMore && len(last.items) > 0:
		return fail(rules.SmokePagingBroken, layerServer, "paging never ends: page %d gives an earlier cursor again", n)
	case next == nil || sentBefore || p.looksLast(last):
		return p.judgeEnd(last)
	case n == maxPages:
		return unsure("give a case whose arguments select fewer items", "%d pages differ, and the end was not reached", n)
	}
	return judgement{}
}

// looksLast reports whether the latest page ends the list, by its flag or its size.
func (p *pager) looksLast(last page) bool {
	empty := len(last.items) == 0
	switch {
	case last.saysNoMore:
		return true
	case p.style != byCursor:
		return empty || !last.saysMore && len(last.items) < len(p.pages[0].items)
	}
	// With a cursor, one empty page may be followed by more, so it takes two.
	n := len(p.pages)
	return empty && !last.saysMore && n > 1 && len(p.pages[n-2].items) == 0
}

// judgeEnd judges a list that has come to its end.
func (p *pager) judgeEnd(last page) judgement {
	n := len(p.pages)
	// Without a default there is no telling whether pages count from 0, and page 1 was passed over.
	mayHaveSkipped := p.style == byPageNumber && p.action.Tool.Param(p.name).Keyword("default") == nil
	p.known = max(p.known, p.countLargerPage())
	stated := statedTotal(p.pages[0].reply, p.pages[0].items)
	switch {
	case p.total < p.known && !mayHaveSkipped:
		reason := fmt.Sprintf("paging stops at page %d with %d items, though one larger page has %d", n, p.total, p.known)
		return p.judgeStoppedShort(last, reason)
	case p.total < stated && stated == statedTotal(last.reply, last.items) && !mayHaveSkipped:
		reason := fmt.Sprintf("paging stops at page %d with %d items, though it reports %d", n, p.total, stated)
		j := p.judgeStoppedShort(last, reason)
		j.isDoubtful = true // some services count records that they do not show
		return j
	case len(last.items) == p.total || n == 2 && len(last.items) == 0:
		return unsure(addData, "there is only one page")
	}
	return p.passWalk()
}

// countLargerPage counts the items of one page that has room for more than the walk found; 0 if there is no such page.
func (p *pager) countLargerPage() int {
	size, isSized := p.sizeParam()
	if !isSized || len(p.pages) < 2 {
		return 0
	}
	most, _ := wholeNumber(size.Keyword("maximum"))
	args, fits := withFitting(p.action.Tool, p.args, size.Name, number(2*p.total+2), number(most))
	if !fits {
		return 0
	}
	p.asksForMost = true
	defer func() { p.asksForMost = false }()
	return len(p.listing.items(p.send(p.action, args)))
}

func (p *pager) passWalk() judgement {
	return pass("%s differ, and the last one ends the list", text.Count(len(p.pages), "page"))
}

// judgeStoppedShort fails a list that stops early, unless its cursor may be under a name that is not known.
func (p *pager) judgeStoppedShort(last page, reason string) judgement {
	if p.style == byCursor && p.given.Paging.Next == "" && p.mayHideCursor(last.reply) {
		return unsure(namePaging, "%s", reason)
	}
	return fail(rules.SmokePagingBroken, layerServer, "%s", reason)
}

// judgeNoNextPage judges the failure to fetch the page after the latest.
func (p *pager) judgeNoNextPage(reply call.Reply) judgement {
	// Some APIs refuse a page past the end.
	refused := reply.Fault.Is(fault.NotFound, fault.Invalid, fault.Other) && isClear(reply)
	pastEnd := p.style != byCursor && p.total >= p.known && !p.pages[len(p.pages)-1].saysMore
	switch {
	case !refused || !pastEnd:
		return p.judgeFailedPage(reply, "the next page", p.cursorIsSure || p.style != byCursor)
	case len(p.pages) == 1:
		return unsure(addData, "there may be only one page; the second got %s", p.quote(reply.Text))
	}
	return p.passWalk()
}

// judgeFailedPage judges a failed call. Unless its arguments are sure to be right, a refusal of them proves nothing.
func (p *pager) judgeFailedPage(reply call.Reply, what string, argsAreSure bool) judgement {
	if j := p.untestable(p.action, reply); j.made() {
		return j
	}
	if reply.Fault == fault.Upstream || !argsAreSure && isClear(reply) {
		return unsure(namePaging, "%s got %s", what, p.quote(reply.Text))
	}
	return fail(rules.SmokePagingBroken, layerServer, "%s cannot be fetched: %s", what, p.quote(reply.Text))
}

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
