package refs

import (
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// heir returns the tool that a guard of another should cover too, or "". For a lost tool it is the
// successor. For a deprecated one it is the replacement, if a guard may be older than that.
func (l *lineage) heir(name string) string {
	if !l.has(name) {
		return l.fates[name]().current
	}
	replacement := l.replacementOf(l.last()[name])
	cameLater := func(tools map[string]*tool.Tool) bool { return tools[name] != nil && tools[replacement] == nil }
	if !slices.ContainsFunc(l.tools, cameLater) {
		return ""
	}
	return replacement
}

var (
	wordDeprecated   = text.LazyRegexp(`(?i)deprecat`)
	namedReplacement = text.LazyRegexp(
		`(?i)\b(?:use|prefer|(?:replaced|superseded) by|in favou?r of) (?:the )?\W?([\w./-]*\w)`,
	)
)

// replacementOf returns the tool of the last list that a deprecated one says to use instead, or "".
func (l *lineage) replacementOf(t *tool.Tool) string {
	if !tool.SaysDeprecated(jsonv.At[map[string]any](t.Value)) {
		return ""
	}
	notice := t.Description()
	if at := wordDeprecated().FindStringIndex(notice); at != nil {
		notice = notice[at[0]:]
	}
	for _, match := range namedReplacement().FindAllStringSubmatch(notice, -1) {
		if match[1] != t.Name && l.has(match[1]) {
			return match[1]
		}
	}
	return ""
}

// cameInPlaceOf returns the tools that were new in the first list without a lost one, and
// that are still listed. It leaves out those that are known to be other tools renamed.
func (l *lineage) cameInPlaceOf(name string) []string {
	for i, tools := range slices.Backward(l.tools[:len(l.tools)-1]) {
		if tools[name] == nil {
			continue
		}
		renamed := slices.Collect(maps.Values(l.renamesAfter[i]()))
		isUnrelated := func(other string) bool {
			return tools[other] != nil || !l.has(other) || slices.Contains(renamed, other)
		}
		return slices.DeleteFunc(slices.Sorted(maps.Keys(l.tools[i+1])), isUnrelated)
	}
	return nil
}
