package smoke

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
)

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
