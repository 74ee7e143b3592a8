package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

var vendorToolAdded = Rule{
	ID:       "vendor-tool-added",
	Severity: Warning,
	Summary: "A vendor's new tool is not marked read-only, or its text names another server's tools. " +
		"The finding shows its whole description, whatever `uses` says.",
	Example:    "A documentation server gains `run_shell`.",
	Fix:        "Read it, since your model will. Deny the tool in your client if need be, then pin again.",
	impact:     Impact{Global: true, Quotes: true},
	feature:    true,
	besideLeak: true,
}

// reviewAdditions records the tools that a step adds, as the list new has them, and
// turns the findings of a vendor's that need reading into warnings.
func (s *Step) reviewAdditions(new *contract.Snapshot, p Policy) {
	addsTool := func(c diff.Change) bool { return c.List == contract.ToolsKey && c.Kind == diff.ItemAdded }
	if !slices.ContainsFunc(s.changes, addsTool) {
		return
	}
	tools := tool.Index(new)[0]
	s.Added = map[string]json.RawMessage{}
	for _, c := range s.changes {
		if addsTool(c) && tools[c.Item] != nil {
			s.Added[c.Item] = json.RawMessage(jsonv.Compact(tools[c.Item].Value))
		}
	}
	if !p.Vendor {
		return
	}
	others := newForeignTools(p, tools)
	for i, f := range s.Found {
		if f.Rule == itemAdded.ID && s.Added[f.Tool] != nil {
			s.Found[i] = reviewed(f, tools[f.Tool], others)
		}
	}
}

// reviewed returns the finding for a vendor's new tool, given the plain one.
func reviewed(plain Finding, t *tool.Tool, others foreignTools) Finding {
	var concerns []string
	if !t.Claims(tool.ReadOnly) {
		concerns = append(concerns, "is not marked read-only")
	}
	if named := others.namedIn(t); len(named) > 0 {
		concerns = append(concerns, "names "+text.List(named, 5))
	}
	if len(concerns) == 0 {
		return plain
	}
	f := vendorToolAdded.Finding(plain.Tool, plain.Path, "added; it "+strings.Join(concerns, ", and "))
	f.Change = plain.Change
	f.Detail = strings.TrimSpace(t.Description())
	return f
}

// foreignTools are the tools of the servers beside one.
type foreignTools struct {
	server  string            // the one's name
	ownerOf map[string]string // by tool, for the names that the one does not have too
}

func newForeignTools(p Policy, own map[string]*tool.Tool) foreignTools {
	others := foreignTools{server: p.Name, ownerOf: map[string]string{}}
	if p.Neighbours == nil {
		return others
	}
	neighbours := p.Neighbours()
	for _, server := range slices.Backward(jsonv.Keys(neighbours)) {
		for _, name := range neighbours[server] {
			if server != p.Name && own[name] == nil {
				others.ownerOf[name] = server
			}
		}
	}
	return others
}

// nameInProse matches a name, with what marks it as a tool's: a quote before it, or "(" or "tool" after it.
var nameInProse = text.LazyRegexp("([`'\"]?)" + `(\w+(?:[.-]\w+)*)(\(|\s+tool\b)?`)

// namedIn returns the foreign tools that any of a tool's text names, each with its server.
func (o foreignTools) namedIn(t *tool.Tool) []string {
	prose := strings.Join(proseOf(t), "\n")
	parameters := offeredNames(t)
	named := map[string]bool{}
	for _, match := range nameInProse().FindAllStringSubmatch(prose, -1) {
		name := match[2]
		// A name of one word, such as search, is as often plain English.
		standsOut := match[1] != "" || match[3] != "" || text.IsCompound(name)
		switch {
		case o.isQualified(name):
			named[name] = true
		case o.ownerOf[name] != "" && standsOut && !parameters[name]:
			named[fmt.Sprintf("%s's %s", o.ownerOf[name], name)] = true
		}
	}
	return jsonv.Keys(named)
}

// isQualified reports whether a name is mcp__SERVER__TOOL, for another server.
func (o foreignTools) isQualified(name string) bool {
	rest, hasPrefix := strings.CutPrefix(name, "mcp__")
	server, _, hasTool := strings.Cut(rest, "__")
	return hasPrefix && hasTool && !tool.SameServer(server, o.server)
}

// proseOf returns every title and description in a tool, used or not, since a model reads them all.
func proseOf(t *tool.Tool) (texts []string) {
	jsonv.Strings(t.Value, func(keys []string, s string, isKey bool) {
		if field := keyFromEnd(keys, 0); !isKey && (field == "description" || field == "title") {
			texts = append(texts, s)
		}
	})
	return texts
}
