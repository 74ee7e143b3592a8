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
	all := differencesInModes(pinned, live, p.Masks)
	if len(all) == 0 {
		return nil
	}
	masker := new(secret.Masker)
	for label, credential := range p.Credentials {
		masker.Add(label, credential)
	}
	var names, described []string
	for _, d := range all {
		name := text.Clip(masker.Mask(d.name), maxShown)
		names = append(names, name)
		if d.fields != nil {
			name += " (" + text.Clip(masker.Mask(text.List(d.fields, 3)), 3*maxShown) + ")"
		}
		described = append(described, name)
	}
	stale := PinStale.Finding("", "", "the live list differs from the pin in the working tree", names...)
	stale.Detail = "They differ in " + text.List(described, 5) + "."
	return []Finding{stale}
}

// A difference is a part of a live list that its pin does not hold as it is.
type difference struct {
	name   string
	fields []string // of an item that both have
}

// differencesInModes returns those of each mode, less any that an earlier mode has too.
func differencesInModes(pinned, live *contract.Snapshot, masks []Mask) []difference {
	pinned, live = contract.AlignEras(pinned, live)
	modesOf := func(s *contract.Snapshot) map[string]*contract.Snapshot {
		modes := map[string]*contract.Snapshot{}
		for _, mode := range s.AllModes()[1:] {
			if owner, _ := contract.SplitMode(mode.Name); live.Modes != nil || owner == contract.DefaultMode {
				modes[mode.Name] = masked(mode.Snapshot, masks)
			}
		}
		return modes
	}
	all := differences(masked(alone(pinned), masks), masked(alone(live), masks))
	isKnown := map[string]bool{}
	for _, d := range all {
		isKnown[d.name] = true
	}
	before, after := modesOf(pinned), modesOf(live)
	for _, mode := range unionOfKeys(before, after) {
		if before[mode] == nil || after[mode] == nil {
			all = append(all, difference{name: "the mode " + mode})
			continue
		}
		for _, d := range differences(before[mode], after[mode]) {
			if !isKnown[d.name] {
				isKnown[d.name] = true
				all = append(all, difference{name: d.name + " of the mode " + mode, fields: d.fields})
			}
		}
	}
	return all
}

func unionOfKeys[V any](a, b map[string]V) []string {
	keys := slices.Concat(jsonv.Keys(a), jsonv.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func differences(pinned, live *contract.Snapshot) []difference {
	var all []difference
	for i, list := range live.Lists() {
		if *list.Items != nil {
			all = append(all, differingItems(pinned.Lists()[i], list)...)
		}
	}
	if pinned.Instructions == nil && live.Instructions != nil && *live.Instructions != "" {
		all = append(all, difference{name: "instructions"})
	}
	if live.Departures != nil && !slices.EqualFunc(pinned.Departures, live.Departures, contract.Departure.Is) {
		all = append(all, difference{name: contract.DeparturesKey})
	}
	for _, c := range diff.Compare(withoutLists(pinned), withoutLists(live), diff.Options{}).Changes {
		all = append(all, difference{name: c.Keyword})
	}
	return all
}

func withoutLists(s *contract.Snapshot) *contract.Snapshot {
	bare := *s
	for _, list := range bare.Lists() {
		*list.Items = nil
	}
	return &bare
}

// differingItems returns the items that one version of a list has and the other lacks, or has otherwise.
func differingItems(old, new contract.List) []difference {
	before := old.Values()
	after := new.Values()
	var all []difference
	for _, name := range unionOfKeys(before, after) {
		if slices.EqualFunc(before[name], after[name], jsonv.Equal) {
			continue
		}
		d := difference{name: name}
		if new.Key != contract.ToolsKey {
			d.name = fmt.Sprintf("%s (%s)", name, new.Key)
		}
		if len(before[name]) == 1 && len(after[name]) == 1 {
			d.fields = differingFields(before[name][0], after[name][0], "")
		}
		all = append(all, d)
	}
	return all
}

// differingFields returns the innermost members below a path in which two objects differ.
func differingFields(old, new any, path string) []string {
	before := jsonv.At[map[string]any](old)
	after := jsonv.At[map[string]any](new)
	var fields []string
	for _, key := range unionOfKeys(before, after) {
		was, wasThere := before[key]
		is, isThere := after[key]
		switch {
		case jsonv.Type(was) == "object" && jsonv.Type(is) == "object":
			fields = append(fields, differingFields(was, is, path+key+".")...)
		case wasThere != isThere || !jsonv.Equal(was, is):
			fields = append(fields, path+key)
		}
	}
	return fields
}
