package contract

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// DispatcherKey is the member that marks a tool as one of a catalogue, and not of the list.
// It holds the name of the listed tool that runs it. Only a contract can have it.
const DispatcherKey = "mcpdrift/dispatcher"

func isInCatalog(item Item) bool { return jsonv.At[string](item.Value, DispatcherKey) != "" }

// Listed returns the snapshot as a client sees it, without the tools of a catalogue. That of nil is nil.
func (s *Snapshot) Listed() *Snapshot {
	if s == nil || !slices.ContainsFunc(s.Tools, isInCatalog) {
		return s
	}
	listed := *s
	listed.Tools = slices.DeleteFunc(slices.Clone(s.Tools), isInCatalog)
	return &listed
}

// Catalog returns the tools that Listed leaves out.
func (s *Snapshot) Catalog() []Item {
	return slices.DeleteFunc(slices.Clone(s.Tools), func(item Item) bool { return !isInCatalog(item) })
}

// AddCatalog adds tools that have a DispatcherKey.
func (s *Snapshot) AddCatalog(tools []Item) {
	s.Tools = append(s.Tools, tools...)
	slices.SortStableFunc(s.Tools, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
	if s.OtherEra != nil {
		s.OtherEra.AddCatalog(tools)
	}
}

// unmarkServed keeps a server from passing a listed tool off as one that no client sees.
// The member keeps its value under another key, so that no text goes unread.
func unmarkServed(tools []Item) {
	for _, item := range tools {
		entry := jsonv.At[map[string]any](item.Value)
		if value, isMarked := entry[DispatcherKey]; isMarked {
			delete(entry, DispatcherKey)
			entry[DispatcherKey+" (as served)"] = value
		}
	}
}
