package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// newDefects returns the defects of new that old did not have. One that moved
// with a renamed item or property is not new.
func newDefects(old, new *tool.List, changes []diff.Change, p Policy) []Finding {
	return setting{policy: p}.defectsSince(old, new, changes)
}

// allDefects returns every defect of a snapshot.
func allDefects(snapshot *contract.Snapshot, p Policy) []Finding {
	lists := tool.Lists(nil, snapshot)
	return setting{policy: p, linting: true}.defectsSince(lists[0], lists[1], nil)
}

func (s setting) defectsSince(old, new *tool.List, changes []diff.Change) []Finding {
	before := s
	after := s
	before.audience, after.audience = audiences(old.Snapshot, new.Snapshot)
	var surveyed []Finding
	var surveying sync.WaitGroup
	surveying.Go(func() {
		known := map[string]bool{}
		for _, f := range surveyAll(old, old, nil, before) {
			known[f.ID] = true
		}
		surveyed = slices.DeleteFunc(surveyAll(old, new, changes, after), func(f Finding) bool { return known[f.ID] })
	})
	inspectOne := func(r revision) []Finding { return r.newDefects(before, after) }
	inspected := parallel.Map(revisions(old, new, changes), inspectOne)
	surveying.Wait()
	return append(surveyed, slices.Concat(inspected...)...)
}

// A revision is an item of the new snapshot, with what it was in the old one.
type revision struct {
	list    string
	item    tool.Entry
	earlier []tool.Entry // several if the old list repeats the name
	moves   []move
}

// maxEarlier bounds the work on a list that repeats one name many times.
const maxEarlier = 8

// A move is the renaming of a property.
type move struct{ from, to schema.Path }

type itemKey struct{ list, name string }

// renames returns the former name of each renamed item, and the moves within each item.
func renames(changes []diff.Change) (formerNames map[itemKey]string, moves map[itemKey][]move) {
	formerNames = map[itemKey]string{}
	moves = map[itemKey][]move{}
	for _, c := range changes {
		successor := jsonv.At[string](c.New)
		switch c.Kind {
		case diff.ItemRenamed:
			formerNames[itemKey{c.List, successor}] = c.Item
		case diff.PropertyRenamed:
			key := itemKey{c.List, c.Item}
			from := schema.Path(c.Path)
			moves[key] = append(moves[key], move{from: from, to: from.Renamed(successor)})
		}
	}
	return formerNames, moves
}

func revisions(old, new *tool.List, changes []diff.Change) []revision {
	formerNames, moves := renames(changes)
	oldHead := tool.Entry{Item: head(old.Snapshot)}
	all := []revision{{list: headList, item: tool.Entry{Item: head(new.Snapshot)}, earlier: []tool.Entry{oldHead}}}
	for _, list := range new.Lists() {
		oldItems := old.Entries(list.Key)
		if oldItems == nil && old.Tools != nil {
			continue // the pin does not say what this list held
		}
		byName := map[string][]tool.Entry{}
		for _, item := range oldItems {
			if len(byName[item.Name]) < maxEarlier {
				byName[item.Name] = append(byName[item.Name], item)
			}
		}
		for _, item := range new.Entries(list.Key) {
			key := itemKey{list.Key, item.Name}
			oldName, renamed := formerNames[key]
			if !renamed {
				oldName = item.Name
			}
			all = append(all, revision{list: list.Key, item: item, earlier: byName[oldName], moves: moves[key]})
		}
	}
	return all
}

func (r revision) newDefects(before, after setting) []Finding {
	unchanged := func(earlier tool.Entry) bool { return jsonv.Equal(earlier.Value, r.item.Value) }
	if before.audience == after.audience && slices.ContainsFunc(r.earlier, unchanged) {
		return nil
	}
	defects := inspect(r.list, r.item, after, func(*Rule) bool { return true })
	if len(defects) == 0 {
		return nil
	}
	foundOne := func(r *Rule) bool {
		return slices.ContainsFunc(defects, func(d defect) bool { return d.Rule == r.ID })
	}
	known := map[defectKey]bool{}
	for _, earlier := range r.earlier {
		for _, d := range inspect(r.list, earlier, before, foundOne) {
			known[d.key] = true
		}
	}
	var findings []Finding
	for _, d := range defects {
		if !known[defectKey{cause: d.key.cause, path: r.formerPath(d.key.path)}] {
			findings = append(findings, d.Finding)
		}
	}
	return findings
}

// formerPath returns the path that a place in the item had before its properties were renamed.
func (r revision) formerPath(path string) string {
	for _, m := range slices.Backward(r.moves) {
		if schema.Path(path).Within(m.to) {
			return string(m.from) + strings.TrimPrefix(path, string(m.to))
		}
	}
	return path
}
