package vocab

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Names are what APIs call one thing, the likeliest first. Each is as text.Fold gives it.
type Names []string

// Has reports whether a name, in any case style, is among them.
func (names Names) Has(name string) bool { return slices.Contains(names, text.Fold(name)) }

// The usual names of the parameters that page through a list.
var (
	Cursor = Names{
		"cursor", "pagetoken", "nexttoken", "nextpagetoken", "nextcursor", "startcursor", "pagecursor",
		"continuationtoken", "paginationtoken", "startingafter", "after", "marker", "page", "offset",
	}
	Page     = Names{"page", "pagenumber", "pagenum", "pageindex", "pageno"}
	Offset   = Names{"offset", "skip", "startat", "startindex"}
	PageSize = Names{"limit", "pagesize", "perpage", "maxresults", "maxitems", "first", "take", "top", "count", "size"}
)

// The usual names of the members by which a result says where its list goes on.
var (
	// SureNext can only hold the next cursor. The other names in Next may hold something else.
	SureNext = Names{"nextcursor", "nextpagetoken", "nexttoken", "endcursor"}
	Next     = Names{
		"nextcursor", "nextpagetoken", "nexttoken", "nextpagecursor", "endcursor", "continuationtoken",
		"paginationtoken", "nextmarker", "after", "next", "nextpage", "nextlink", "nexturl",
	}
	// Total says how many items there are on all pages together.
	Total   = Names{"totalcount", "totalresults", "totalitems", "totalrecords", "totalhits", "totalmatches", "total"}
	HasMore = Names{"hasmore", "hasnext", "hasnextpage", "more", "moreresults"}
)

// IsPagingParameter reports whether a parameter has one of the usual names for paging.
func IsPagingParameter(name string) bool {
	return Cursor.Has(name) || Page.Has(name) || Offset.Has(name) || PageSize.Has(name)
}

var continuationWords = []string{"next", "prev", "previous", "continuation", "cursor"}

// IsContinuationWord reports whether a word in lower case names the way to another page, which a last page lacks.
func IsContinuationWord(word string) bool { return slices.Contains(continuationWords, word) }

// IsPagingWord reports whether a word in lower case marks a name as being about paging.
func IsPagingWord(word string) bool {
	return IsContinuationWord(word) || word == "page" || word == "pagination"
}
