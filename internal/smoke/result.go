package smoke

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// replyHolds reports whether part is anywhere in a result.
func replyHolds(reply call.Reply, part string) bool {
	return strings.Contains(reply.Text, part) || holds(reply.Data(), part)
}

// saysAbsent reports whether a success says that there is no such record.
func saysAbsent(reply call.Reply) bool {
	data := reply.Data()
	if found, _ := envelopeMember(data, foundNames); found == false || strings.TrimSpace(reply.Text) == "null" {
		return true
	}
	if fields, _ := data.(map[string]any); len(fields) == 1 && fields[jsonv.Keys(fields)[0]] == nil {
		return true // as in {"note": null}
	}
	const longestMessage = 300 // a longer text is data, in which any word may stand
	return len(reply.Text) < longestMessage && reply.AsError().Fault == fault.NotFound
}

// walkEnvelope visits the envelope of a result: the members that lie outside its lists, outermost first.
func walkEnvelope(data any, visit func(path []string, member any)) {
	const depth = 4
	level := [][]string{nil}
	for range depth {
		var below [][]string
		for _, path := range level {
			members := jsonv.At[map[string]any](data, path...)
			for _, key := range jsonv.Keys(members) {
				here := append(slices.Clone(path), key)
				visit(here, members[key])
				below = append(below, here)
			}
		}
		level = below
	}
}

// envelopeMember returns the member of the envelope that has the likeliest of the names. Objects do not count.
func envelopeMember(data any, names vocab.Names) (value any, found bool) {
	outermost := map[string]any{}
	walkEnvelope(data, func(path []string, member any) {
		name := text.Fold(path[len(path)-1])
		_, seen := outermost[name]
		_, isObject := member.(map[string]any)
		if !seen && !isObject {
			outermost[name] = member
		}
	})
	for _, name := range names {
		if value, found := outermost[name]; found {
			return value, true
		}
	}
	return nil, false
}

// A listing says where a tool's results keep their items.
type listing struct {
	path  []string
	found bool
}

// findListing returns the list at the pointer or, without one, the likeliest list in a result.
func findListing(data any, pointer string) listing {
	if _, isList := data.([]any); isList || pointer != "" {
		return listing{path: jsonv.Split(pointer), found: true}
	}
	var best listing
	var bestRank []int
	walkEnvelope(data, func(path []string, member any) {
		items, isList := member.([]any)
		name := path[len(path)-1]
		// The lists inside a single record, such as its tags, do not count.
		_, inRecord := jsonv.At[map[string]any](data, path[:len(path)-1]...)["id"]
		if !isList || inRecord || text.HasWord(name, sideListWords...) {
			return
		}
		if rank := rankList(name, items); slices.Compare(rank, bestRank) > 0 {
			best = listing{path: path, found: true}
			bestRank = rank
		}
	})
	return best
}

var (
	itemListWords = strings.Fields("items results data records rows hits nodes edges")
	sideListWords = strings.Fields("errors warnings columns fields headers facets links suggestions filters")
)

// rankList orders lists by a usual name, then by holding objects, then by length.
func rankList(name string, items []any) []int {
	rank := []int{0, 0, len(items)}
	if text.HasWord(name, itemListWords...) {
		rank[0] = 1
	}
	if jsonv.At[map[string]any](items, "0") != nil {
		rank[1] = 1
	}
	return rank
}

func (l listing) items(reply call.Reply) []any { return l.in(reply.Data()) }

func (l listing) in(data any) []any {
	if !l.found {
		return nil
	}
	return jsonv.At[[]any](data, l.path...)
}

// itemsKey returns text that is the same for lists of the same items. Items with an id are known by it.
func itemsKey(items []any) string {
	ids := make([]any, len(items))
	for i, item := range items {
		ids[i] = firstOf(jsonv.At[any](item, "id"), item)
	}
	return jsonv.Key(ids)
}

// The usual names of parameters.
var (
	searchNames = vocab.Names{
		"query", "q", "search", "searchterm", "searchquery", "searchtext", "keyword", "keywords", "term",
	}
	labelNames  = vocab.Names{"tag", "tags", "label", "labels"}
	filterNames = slices.Concat(searchNames, labelNames, vocab.Names{
		"filter", "status", "state", "type", "kind", "category", "priority", "author", "owner", "assignee",
		"role", "name", "email",
	})
)

// foundNames are the usual names of the member by which a result says whether it has what was asked for.
var foundNames = vocab.Names{"found", "exists", "success", "ok"}

// findParam returns the parameter that a case names or, if named is empty, the first
// that has one of the usual names and one of the types.
func findParam(t *call.Listed, named string, usual vocab.Names, types ...string) (call.Param, bool) {
	if named != "" {
		return t.Param(named), true
	}
	params := t.Params()
	for _, name := range usual {
		for _, param := range params {
			if text.Fold(param.Name) == name && param.NamesType(types...) {
				return param, true
			}
		}
	}
	return call.Param{}, false
}

// isID reports whether a parameter of this name holds a record's id.
func isID(name string) bool {
	words := text.Words(name)
	if len(words) == 0 || text.HasWord(name, "request", "correlation", "idempotency", "session") {
		return false
	}
	return slices.Contains([]string{"id", "uuid", "guid"}, words[len(words)-1])
}

// picksRecord reports whether a parameter of this name may say which records a call is about.
func picksRecord(name string) bool {
	return isID(name) || text.HasWord(name, "ids", "number", "index", "pid")
}

func singular(noun string) string {
	if strings.HasSuffix(noun, "ss") || strings.HasSuffix(noun, "us") {
		return noun
	}
	return strings.TrimSuffix(noun, "s")
}
