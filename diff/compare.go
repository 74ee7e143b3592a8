package diff

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
)

// Options adjusts Compare.
type Options struct {
	// Strict turns the three allowances off, leaving pure containment.
	Strict bool
	// Stop, once it is closed, ends the comparison early. The result is then incomplete.
	Stop <-chan struct{}
}

// A Result is what changed. It holds the snapshots' own text, secrets included.
type Result struct {
	Changes []Change
	// Patches holds the RFC 6902 patch of each changed tool, by its old name.
	Patches map[string]json.RawMessage
}

// Compare returns the changes from old to new, in an order that depends only on
// them. A list that either snapshot does not give is not compared.
//
// Snapshots that were built by hand are taken as [contract.Snapshot.Converted]
// gives them. If that fails, the one change is Undecided, with the cause as its Reason.
func Compare(old, new *contract.Snapshot, options Options) Result {
	r := Result{Patches: map[string]json.RawMessage{}}
	old, oldErr := old.Converted()
	new, newErr := new.Converted()
	if err := cmp.Or(oldErr, newErr); err != nil {
		r.Changes = []Change{{Kind: Undecided, Reason: err.Error()}}
		return r
	}
	changes := [][]Change{compareHeads(old, new)} // joined at the end, since they are large to copy
	newLists := new.Lists()
	for i, list := range old.Lists() {
		newItems := offered(new, newLists[i])
		if *list.Items == nil || newItems == nil {
			continue
		}
		compare := func(p pair) itemDiff {
			if options.stopped() {
				return itemDiff{}
			}
			return compareItems(list.Key, p, options)
		}
		for _, d := range parallel.Map(pairUp(*list.Items, newItems), compare) {
			changes = append(changes, d.changes)
			if d.patch != nil {
				r.Patches[d.name] = d.patch
			}
		}
	}
	r.Changes = slices.Concat(changes...)
	return r
}

// capabilityFor names what a server declares to offer a list. Tools are always
// asked for, and resources only on request, so their absence says nothing.
var capabilityFor = map[string]string{contract.PromptsKey: "prompts", contract.ResourceTemplatesKey: "resources"}

// offered returns the items of a list. One that is not given is empty, rather
// than nil, if the server is known to lack its capability.
func offered(s *contract.Snapshot, list contract.List) []contract.Item {
	capability, needsOne := capabilityFor[list.Key]
	if *list.Items == nil && needsOne && s.Capabilities != nil && s.Capabilities[capability] == nil {
		return []contract.Item{}
	}
	return *list.Items
}

// compareHeads compares what both snapshots say outside their lists.
func compareHeads(old, new *contract.Snapshot) []Change {
	before := head(old)
	after := head(new)
	maps.DeleteFunc(before, func(key string, _ any) bool { return after[key] == nil })
	maps.DeleteFunc(after, func(key string, _ any) bool { return before[key] == nil })
	return append(compareFields("", before, after), compareEras(old, new)...)
}

// head returns what a snapshot says outside its lists. The server's version is
// left out: it is a label, not a change.
func head(s *contract.Snapshot) map[string]any {
	fields := map[string]any{}
	if s.Server != nil {
		info := maps.Clone(s.Server)
		delete(info, "version")
		fields["serverInfo"] = info
	}
	if s.Protocol != "" {
		fields["protocolVersion"] = s.Protocol
	}
	if s.Capabilities != nil {
		fields["capabilities"] = s.Capabilities
	}
	if s.ClientCapabilities != nil {
		fields["clientCapabilities"] = s.ClientCapabilities
	}
	if s.Instructions != nil {
		fields["instructions"] = *s.Instructions
	}
	return fields
}

// compareEras returns a change for each protocol era that was lost, with the era
// as Old, and for each that was gained, with it as New. A snapshot without Eras
// shows only that the era of its own revision answered, so it can lose that one
// and gain none.
func compareEras(old, new *contract.Snapshot) []Change {
	if new.Eras == nil {
		return nil
	}
	const path = "/" + contract.ErasKey
	var changes []Change
	for _, era := range old.KnownEras() {
		if !slices.Contains(new.Eras, era) {
			changes = append(changes, Change{Kind: FieldChanged, Path: path, Keyword: contract.ErasKey, Old: string(era)})
		}
	}
	for _, era := range new.Eras {
		if old.Eras != nil && !slices.Contains(old.Eras, era) {
			changes = append(changes, Change{Kind: FieldChanged, Path: path, Keyword: contract.ErasKey, New: string(era)})
		}
	}
	return changes
}
