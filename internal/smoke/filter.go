package smoke

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

const (
	// nonsense matches nothing, and has no character that a query language would read.
	nonsense   = "zqxjkvwmcpdrift"
	nameFilter = "give a case a value under filters that must change the result"
)

// rankedSearch matches the description of a search that returns its best guesses for any query.
var rankedSearch = text.LazyRegexp(`(?i)semantic|similar|embedding|vector|fuzzy|nearest`)

// checkFilters checks each filter, and that a search for nothing is no error.
func (p *probe) checkFilters() {
	var onEmpty judgement // the first that fails, or else the first
	for _, param := range p.action.Tool.Params() {
		if !p.looksLikeFilter(param.Name) {
			continue
		}
		var onThisEmpty judgement
		onFilter := p.confirmed(func() (j judgement) {
			j, onThisEmpty = p.checkFilter(param)
			return j
		})
		p.noteCheck("filter "+param.Name, p.softenIfShared(param, onFilter))
		if !onEmpty.made() || onEmpty.status == passed && onThisEmpty.status == failed {
			onEmpty = onThisEmpty
		}
	}
	for _, name := range jsonv.Keys(p.given.Filters) {
		p.noteCheck("filter "+name, p.checkGivenFilter(name))
	}
	p.noteCheck("empty result", onEmpty)
}

// looksLikeFilter reports whether a parameter that the case does not name is tried as a filter.
func (p *probe) looksLikeFilter(name string) bool {
	_, inCase := p.given.Filters[name]
	// An enum that is named after a field of the items filters by it, whatever that is called.
	_, withField := countValues(name, p.listing.items(p.plain))
	isByField := withField > 0 && p.action.Tool.Param(name).Choices() != nil && !text.HasWord(name, operationWords...)
	if inCase || !filterNames.Has(name) && !isByField || p.listsNothing() {
		return false
	}
	_, inPlainCall := p.args[name]
	return searchNames.Has(name) || p.listing.found && !inPlainCall
}

func (p *probe) checkGivenFilter(name string) judgement {
	args := with(p.args, name, p.given.Filters[name])
	if j := judgeArguments(p.action.Tool, args); j.made() {
		return j
	}
	return p.judgeFiltered(name, args, p.send(p.action, args), true)
}

// checkFilter sends a value that should narrow the list, and for free text one that matches
// nothing. onEmpty judges how the server said that nothing matched, if it was asked.
func (p *probe) checkFilter(param call.Param) (onFilter, onEmpty judgement) {
	onFilter = p.checkNarrowing(param)
	isFreeText := searchNames.Has(param.Name) || labelNames.Has(param.Name)
	args, fits := withFitting(p.action.Tool, p.args, param.Name, nonsense, []any{nonsense})
	switch {
	case onFilter.made() && (!fits || !isFreeText):
		return onFilter, judgement{}
	case !fits:
		return unsure(nameFilter, "no value is known that must change the result"), judgement{}
	}
	narrowingArgs := p.pending.args
	reply := p.send(p.action, args)
	onEmpty = p.judgeNoMatch(param.Name, reply)
	switch {
	case onFilter.made():
		p.pending.args = narrowingArgs // the step shows the call that it judged
	case reply.Fault != "" && reply.Fault != fault.Limited:
		onFilter = unsure(nameFilter, "a made-up value got %s", p.quote(reply.Text))
	default:
		ranked := rankedSearch().MatchString(jsonv.Compact(p.action.Tool.Live.Value))
		mustChange := isFreeText && !ranked && len(p.listing.items(p.plain)) > 1
		onFilter = p.judgeFiltered(param.Name, args, reply, mustChange)
	}
	return onFilter, onEmpty
}

// checkNarrowing sends a value that some of the plain call's items lack. If there is none, it makes no judgement.
func (p *probe) checkNarrowing(param call.Param) judgement {
	value, mustChange := narrowingValue(param, p.listing.items(p.plain))
	if value == "" {
		return judgement{}
	}
	args, fits := withFitting(p.action.Tool, p.args, param.Name, value, []any{value})
	if !fits {
		return judgement{}
	}
	return p.judgeFiltered(param.Name, args, p.send(p.action, args), mustChange)
}

// judgeNoMatch judges the reply to a filter that nothing matches, if it shows how the server says so.
func (p *probe) judgeNoMatch(name string, reply call.Reply) judgement {
	if reply.Succeeded() && len(p.listing.items(reply)) == 0 && !reply.ReadsAsError() {
		return pass("%s with no match is not an error", name)
	}
	if reply.Fault == "" || reply.Fault.Is(fault.Upstream, fault.Limited) {
		return judgement{}
	}
	said := p.quote(reply.Text)
	if !isClear(reply) {
		return fail(rules.SmokeErrorUnclear, layerServer, "%s with no match gets %s: %s", name, whyUnclear(reply), said)
	}
	searches := searchNames.Has(name)
	saysNoResults := noResults().MatchString(reply.Text) && (searches || p.listing.found)
	// For any other filter, "not found" may rightly mean the tag or the user that it names.
	searchNotFound := reply.Fault == fault.NotFound && searches && p.listing.found
	if saysNoResults || searchNotFound {
		return fail(rules.SmokeEmptyIsError, layerServer, "an empty result is an error: %s", said)
	}
	return judgement{}
}

// narrowingValue returns a value of a filter that some of the items lack, or "". It must
// change the result if the items show that the filter is about a field of theirs.
func narrowingValue(param call.Param, items []any) (value string, mustChange bool) {
	choices := param.Choices()
	counts, withField := countValues(param.Name, items)
	seen := jsonv.Keys(counts)
	meansAll := func(s string) bool { return text.HasWord(s, "all", "any", "both", "none", "auto", "default") }
	unlisted := func(s string) bool { return choices != nil && !slices.Contains(choices, s) }
	for _, s := range seen {
		if counts[s] < withField && !meansAll(s) && !unlisted(s) {
			return s, !searchNames.Has(param.Name)
		}
	}
	for _, s := range choices {
		if counts[s] == 0 && s != param.Keyword("default") && !meansAll(s) {
			return s, len(seen) > 0 && !slices.ContainsFunc(seen, unlisted)
		}
	}
	return "", false
}

// countValues counts the strings in the field that a filter is named after, such as
// tags for tag, and the items that have that field.
func countValues(filter string, items []any) (counts map[string]int, withField int) {
	counts = map[string]int{}
	wanted := singular(text.Fold(filter))
	for _, item := range items {
		fields, _ := item.(map[string]any)
		for key, field := range fields {
			if singular(text.Fold(key)) != wanted {
				continue
			}
			withField++
			values, isList := field.([]any)
			if !isList {
				values = []any{field}
			}
			for _, value := range values {
				if s, _ := value.(string); s != "" {
					counts[s]++
				}
			}
		}
	}
	return counts, withField
}

// differs reports whether a filter has changed a list. Records may come and go between two calls,
// so it has not if all but one of several that it should have taken out are still there.
func differs(before, after []any, value any) bool {
	kept := map[string]bool{}
	for _, item := range after {
		kept[itemsKey([]any{item})] = true
	}
	wanted := strings.ToLower(asText(firstOf(jsonv.At[any](value, "0"), value)))
	unwanted, remaining := 0, 0
	for _, item := range before {
		if !strings.Contains(strings.ToLower(jsonv.Compact(item)), wanted) {
			unwanted++
			remaining += oneIf(kept[itemsKey([]any{item})])
		}
	}
	isSameButForChurn := remaining >= 2 && remaining >= unwanted-1 && len(after) >= len(before)-1
	return itemsKey(before) != itemsKey(after) && !isSameButForChurn
}

// judgeFiltered compares a filtered result with the plain one.
func (p *probe) judgeFiltered(name string, args map[string]any, reply call.Reply, mustChange bool) judgement {
	if j := p.untestable(p.action, reply); j.made() {
		return j
	}
	_, inCase := p.given.Filters[name]
	sent := name + ": " + p.show(args[name])
	switch {
	case !reply.Succeeded() && (inCase || !isClear(reply)):
		return p.judgeFailure(p.action, reply, inCase)
	case !reply.Succeeded():
		return unsure(nameFilter, "%s got %s", sent, p.quote(reply.Text))
	}
	before := p.listing.items(p.plain)
	changed := differs(before, p.listing.items(reply), args[name])
	// Without a list, any result may differ by a time stamp, so only a case's word makes it count.
	comparesWhole := inCase && !p.listing.found
	if comparesWhole {
		changed = !jsonv.Equal(p.plain.Data(), reply.Data())
	}
	switch {
	case changed:
		return pass("%s changes the result", sent)
	case len(before) == 0 && !comparesWhole:
		return unsure("give a case whose result lists some items", "there are no items to filter")
	case mustChange:
		return fail(rules.SmokeFilterIgnored, layerServer, "%s is ignored: the result stays the same", name)
	}
	return unsure(nameFilter, "%s leaves the result the same, which may be right", sent)
}
