package rules

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var deprecated = Rule{
	ID:       "deprecated",
	Severity: Warning,
	Summary: "A tool, prompt, parameter or result field is newly deprecated: by `deprecated: true`, " +
		"a marker in `_meta`, or a description that says so.",
	Example:    "The description of `find_notes` now starts with \"Deprecated: use search_notes\".",
	Fix:        "Move its callers before it is removed, then pin again.",
	feature:    true,
	meansDrift: true,
	suitsUsers: true,
	survey: func(s *survey) {
		for _, item := range mayBeDeprecated(s.changes) {
			before := deprecations(itemNamed(s.old, item))
			after := deprecations(itemNamed(s.snapshot, item))
			for _, path := range jsonv.Keys(after) {
				if was, existed := before[path]; existed && !was && after[path] {
					s.report(item.list, item.name, path, deprecationMessage(path))
				}
			}
		}
	},
}

func deprecationMessage(path string) string {
	if path == "" {
		return "deprecated"
	}
	return subject(path) + " is deprecated"
}

// mayBeDeprecated returns the items with a changed field that speaks of deprecation. The rest need no closer look.
func mayBeDeprecated(changes []diff.Change) []itemKey {
	var items []itemKey
	for _, c := range changes {
		if c.Kind != diff.FieldChanged || c.List == headList {
			continue
		}
		if strings.Contains(strings.ToLower(c.Keyword+jsonv.Compact(c.New)), "deprecat") {
			items = append(items, itemKey{c.List, c.Item})
		}
	}
	return slices.Compact(items) // an item's changes stand together
}

// itemNamed returns an item of a list. Its Value is nil if there is none.
func itemNamed(l *tool.List, key itemKey) tool.Entry {
	if t := l.Named(key.name); t != nil && key.list == contract.ToolsKey {
		return tool.Entry{Item: t.Item, Tool: t}
	}
	for _, entry := range l.Entries(key.list) {
		if entry.Name == key.name {
			return entry
		}
	}
	return tool.Entry{}
}

// deprecations says of an item, at the path "", and of each property or argument in it, whether it is deprecated.
func deprecations(item tool.Entry) map[string]bool {
	fields := jsonv.At[map[string]any](item.Value)
	if fields == nil {
		return nil
	}
	all := map[string]bool{"": tool.SaysDeprecated(fields)}
	for _, argument := range jsonv.At[[]any](fields, "arguments") {
		path := jsonv.Pointer("arguments", jsonv.At[string](argument, "name"))
		all[path] = tool.SaysDeprecated(jsonv.At[map[string]any](argument))
	}
	for _, side := range tool.Sides() {
		for _, site := range item.Tool.Sites(side) {
			if site.IsProperty {
				all[string(site.Path)] = isDeprecatedThroughout(site)
			}
		}
	}
	return all
}

// isDeprecatedThroughout reports whether a property is deprecated as a whole, and not only in one of its forms.
func isDeprecatedThroughout(site schema.Site) bool {
	marks := func(n *schema.Node) bool { return tool.SaysDeprecated(n.Raw) }
	isNull := func(n *schema.Node) bool { return slices.Equal(n.Types, []string{"null"}) }
	marked := false
	for _, v := range site.Variants {
		switch {
		case slices.ContainsFunc(v.Nodes, marks):
			marked = true
		case !slices.ContainsFunc(v.Nodes, isNull):
			return false
		}
	}
	return marked
}

// withoutMarkers drops the findings that only tell of the marker of a deprecation that is reported itself.
func withoutMarkers(findings []Finding) []Finding {
	reported := map[spot]bool{}
	for _, f := range findings {
		if f.Rule == deprecated.ID {
			reported[spotOf(f.Tool, f.Path)] = true
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		isFlag := f.Rule == otherChange.ID && tool.NamesDeprecation(f.Path)
		return isFlag && reported[parentOf(spotOf(f.Tool, f.Path))]
	})
}
