package diff

import (
	"cmp"
	"maps"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A pair is one item on both sides; either may be nil.
type pair struct{ old, new *contract.Item }

func (p pair) name() string { return cmp.Or(p.old, p.new).Name }

func (p pair) renamed() bool { return p.old != nil && p.new != nil && p.old.Name != p.new.Name }

// underNewName returns the pair as if the old item had had the new one's name.
func (p pair) underNewName() pair {
	fields := maps.Clone(p.old.Value.(map[string]any))
	if fields["name"] == p.old.Name {
		fields["name"] = p.new.Name
	}
	return pair{&contract.Item{Name: p.new.Name, Value: fields}, p.new}
}

// pairUp pairs items by name, then by likeness. Items without a name are left
// out, and of several with one name, the first that changed stands for all.
func pairUp(old, new []contract.Item) []pair {
	before := byName(old)
	after := byName(new)
	var pairs []pair
	var gone, added []*contract.Item
	for _, name := range jsonv.Keys(before) {
		if after[name] == nil {
			gone = append(gone, before[name][0])
		} else {
			pairs = append(pairs, pair{
				old: firstChanged(before[name], after[name]),
				new: firstChanged(after[name], before[name]),
			})
		}
	}
	for _, name := range jsonv.Keys(after) {
		if before[name] == nil {
			added = append(added, after[name][0])
		}
	}
	renames := successors(gone, added, itemTraits)
	isSuccessor := map[*contract.Item]bool{}
	for _, item := range gone {
		pairs = append(pairs, pair{item, renames[item]})
		isSuccessor[renames[item]] = true
	}
	for _, item := range added {
		if !isSuccessor[item] {
			pairs = append(pairs, pair{nil, item})
		}
	}
	return pairs
}

func byName(items []contract.Item) map[string][]*contract.Item {
	named := make(map[string][]*contract.Item, len(items))
	for i, item := range items {
		if item.Name != "" {
			named[item.Name] = append(named[item.Name], &items[i])
		}
	}
	return named
}

func itemTraits(item *contract.Item) traits {
	return traits{
		name:        item.Name,
		description: jsonv.At[string](item.Value, "description"),
		parts:       jsonv.Keys(jsonv.At[map[string]any](item.Value, tool.Input.Key(), "properties")),
	}
}

// firstChanged returns the first of the items that is not among the others, or else the first.
func firstChanged(items, others []*contract.Item) *contract.Item {
	if len(items) == 1 {
		return items[0]
	}
	known := map[string]bool{}
	for _, other := range others {
		known[jsonv.Key(other.Value)] = true
	}
	for _, item := range items {
		if !known[jsonv.Key(item.Value)] {
			return item
		}
	}
	return items[0]
}
