package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
)

// Options adjusts Compare.
type Options struct {
	// Strict turns the three allowances off, leaving pure containment.
	Strict bool
	// Stop, once it is closed, ends the comparison early. The result is then incomplete.
	Stop <-chan struct{}

	known renameSet // of properties, that are sure elsewhere in the release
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
	old, oldErr := old.Converted()
	new, newErr := new.Converted()
	if err := cmp.Or(oldErr, newErr); err != nil {
		return Result{Changes: []Change{{Kind: Undecided, Reason: err.Error()}}, Patches: map[string]json.RawMessage{}}
	}
	lists := tool.Lists(old, new)
	return CompareLists(lists[0], lists[1], options)
}

// CompareContext is [Compare], and returns the context's error as soon as that ends.
// The snapshots may then still be read for a moment, so they must not be changed.
func CompareContext(ctx context.Context, old, new *contract.Snapshot, options Options) (Result, error) {
	options.Stop = ctx.Done()
	result, _ := cancellable.Do(ctx, func() (Result, error) { return Compare(old, new, options), nil })
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return result, nil
}

// CompareLists is [Compare] for snapshots that were parsed or converted, and whose tools the caller reads too.
func CompareLists(old, new *tool.List, options Options) Result {
	r := Result{Patches: map[string]json.RawMessage{}}
	changes := [][]Change{compareHeads(old.Snapshot, new.Snapshot)} // joined at the end, since they are large to copy
	for _, list := range old.Lists() {
		before := old.Entries(list.Key)
		after := offered(new, list.Key)
		if before == nil || after == nil {
			continue
		}
		if list.Key == contract.ToolsKey {
			var unread []Change
			before, unread = withoutUnreadCatalogs(before, new)
			changes = append(changes, unread)
		}
		for _, d := range compareAll(list.Key, pairUp(before, after, options), options) {
			changes = append(changes, d.changes)
			if d.patch != nil {
				r.Patches[d.name] = d.patch
			}
		}
	}
	r.Changes = slices.Concat(changes...)
	return r
}

// withoutUnreadCatalogs returns the old tools less those behind a dispatcher that the new list has with nothing
// behind it, as a saved reply does. They are not known to be gone, so one change for each dispatcher names them.
func withoutUnreadCatalogs(old []tool.Entry, new *tool.List) (compared []tool.Entry, changes []Change) {
	wasRead := map[string]bool{}
	for _, t := range new.All() {
		wasRead[t.Dispatcher()] = true
	}
	unread := map[string][]any{}
	for _, e := range old {
		dispatcher := e.Tool.Dispatcher()
		if new.Named(dispatcher) != nil && !wasRead[dispatcher] && new.Named(e.Name) == nil {
			unread[dispatcher] = append(unread[dispatcher], e.Name)
		} else {
			compared = append(compared, e)
		}
	}
	for _, dispatcher := range jsonv.Keys(unread) {
		change := Change{Kind: CatalogUnread, List: contract.ToolsKey, Item: dispatcher, Values: unread[dispatcher]}
		changes = append(changes, change)
	}
	return compared, changes
}

// compareAll compares the pairs of one list. A rename that is sure in one of them is evidence for
// the same two names in the others, so those that have lost such a name are compared again.
func compareAll(list string, pairs []pair, options Options) []itemDiff {
	compare := func(p pair) itemDiff {
		if options.stopped() {
			return itemDiff{}
		}
		return compareItems(list, p, options)
	}
	diffs := parallel.Map(pairs, compare)
	options.known = sureRenames(diffs)
	var again []int
	for i, d := range diffs {
		if slices.ContainsFunc(d.changes, options.known.mayExplain) {
			again = append(again, i)
		}
	}
	for n, d := range parallel.Map(again, func(i int) itemDiff { return compare(pairs[i]) }) {
		diffs[again[n]] = d
	}
	return diffs
}

func (o Options) stopped() bool {
	select {
	case <-o.Stop:
		return true
	default:
		return false
	}
}

// capabilityFor names what a server declares to offer a list. Tools are always
// asked for, and resources only on request, so their absence says nothing.
var capabilityFor = map[string]string{contract.PromptsKey: "prompts", contract.ResourceTemplatesKey: "resources"}

// offered returns the items of a list. One that is not given is empty, rather
// than nil, if the server is known to lack its capability.
func offered(l *tool.List, key string) []tool.Entry {
	entries := l.Entries(key)
	capability, needsOne := capabilityFor[key]
	if entries == nil && needsOne && l.Capabilities != nil && l.Capabilities[capability] == nil {
		return []tool.Entry{}
	}
	return entries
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
