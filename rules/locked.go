package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// PinStale is raised by check --locked.
var PinStale = Rule{
	ID:       "pin-stale",
	Severity: Breaking,
	Summary: "Under `check --locked`, the live list differs from the pin in the working tree. " +
		"What is never pinned is not guarded.",
	Example: "A tool was added, and `mcpdrift pin` was not run.",
	Fix:     "Run `mcpdrift pin`, or `mcpdrift accept` if a break is meant, and commit the result.",
	impact:  Impact{Global: true},
}

// Stale returns a PinStale finding if a live list differs from its pin at all, even in a way that changes
// no call. Masked text, the server's version and the parts that live does not give are left out.
func Stale(pinned, live *contract.Snapshot, p Policy) []Finding {
	pinned, pinnedErr := checkable(pinned)
	live, liveErr := checkable(live)
	if err := cmp.Or(pinnedErr, liveErr); err != nil {
		return unreadable(err)
	}
	names := differences(masked(pinned, p.Masks), masked(live, p.Masks))
	if len(names) == 0 {
		return nil
	}
	masker := new(secret.Masker)
	for label, credential := range p.Credentials {
		masker.Add(label, credential)
	}
	for i, name := range names {
		names[i] = text.Clip(masker.Mask(name), maxShown)
	}
	stale := PinStale.Finding("", "", "the live list differs from the pin in the working tree", names...)
	stale.Detail = "They differ in " + text.List(names, 5) + "."
	return []Finding{stale}
}

// differences names each part of a live list that its pin does not hold as it is.
func differences(pinned, live *contract.Snapshot) []string {
	var names []string
	for i, list := range live.Lists() {
		if *list.Items != nil {
			names = append(names, differingItems(list.Key, *pinned.Lists()[i].Items, *list.Items)...)
		}
	}
	if pinned.Instructions == nil && live.Instructions != nil && *live.Instructions != "" {
		names = append(names, "instructions")
	}
	if live.Departures != nil && !slices.EqualFunc(pinned.Departures, live.Departures, contract.Departure.Is) {
		names = append(names, contract.DeparturesKey)
	}
	for _, c := range diff.Compare(withoutLists(pinned), withoutLists(live), diff.Options{}).Changes {
		names = append(names, c.Keyword)
	}
	return names
}

func withoutLists(s *contract.Snapshot) *contract.Snapshot {
	bare := *s
	for _, list := range bare.Lists() {
		*list.Items = nil
	}
	return &bare
}

// differingItems names the items that one version of a list has and the other lacks, or has otherwise.
func differingItems(list string, old, new []contract.Item) []string {
	before := valuesByName(old)
	after := valuesByName(new)
	all := slices.Concat(jsonv.Keys(before), jsonv.Keys(after))
	slices.Sort(all)
	var names []string
	for _, name := range slices.Compact(all) {
		if slices.EqualFunc(before[name], after[name], jsonv.Equal) {
			continue
		}
		if list != contract.ToolsKey {
			name = fmt.Sprintf("%s (%s)", name, list)
		}
		names = append(names, name)
	}
	return names
}

func valuesByName(items []contract.Item) map[string][]any {
	values := map[string][]any{}
	for _, item := range items {
		values[item.Name] = append(values[item.Name], item.Value)
	}
	return values
}
