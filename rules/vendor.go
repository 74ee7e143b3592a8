package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var vendorToolAdded = Rule{
	ID:       "vendor-tool-added",
	Severity: Warning,
	Summary: "A vendor has a new tool. The finding shows all its text, whatever `uses` says, and tells " +
		"if it is not marked read-only or names another server's tools.",
	Example:    "A documentation server gains `run_shell`.",
	Fix:        "Read it, since your model will. Deny the tool in your client if need be, then pin again.",
	impact:     Impact{Global: true, Quotes: true},
	feature:    true,
	besideLeak: true,
}

// recordAdditions notes the definition of each tool that a step adds, as the list new has it.
func (s *Step) recordAdditions(new *contract.Snapshot) {
	var tools *tool.List
	for i := range s.changes {
		c := &s.changes[i]
		if c.List != contract.ToolsKey || c.Kind != diff.ItemAdded {
			continue
		}
		if tools == nil {
			tools = tool.Lists(new)[0]
			s.Added = map[string]json.RawMessage{}
		}
		if t := tools.Named(c.Item); t != nil {
			s.Added[c.Item] = json.RawMessage(jsonv.Compact(t.Value))
		}
	}
}

// forVendor returns the findings of a step of someone else's server. Nobody here has reviewed
// its text, so all that is new to a model is a warning at least, and is shown whole.
func forVendor(found []Finding, old, new *tool.List, changes []diff.Change, p Policy) []Finding {
	others := sync.OnceValue(func() foreignTools { return newForeignTools(p, new) })
	shown := map[string]bool{}
	found = slices.DeleteFunc(found, func(f Finding) bool {
		neverHadOne := f.Rule == descriptionMissing.ID && f.Change == nil // only the maintainer can act on that
		return neverHadOne || f.Rule == otherChange.ID && addsProse(f.Change)
	})
	for i, f := range found {
		switch {
		case f.Rule == itemAdded.ID && f.Tool != "":
			found[i] = newVendorTool(f, new.Named(f.Tool), others())
		case f.Rule == proseSuspicious.ID:
			found[i].Doubtful = false
		case f.Rule == descriptionChanged.ID || f.Rule == instructionsChanged.ID:
			found[i].Quoted = true
			shown[jsonv.At[string](f.Change.New)] = true
		}
	}
	for _, r := range revisions(old, new, changes) {
		if isNewTool := r.item.Tool != nil && r.earlier == nil; !isNewTool && r.list != headList {
			found = append(found, r.newProse(shown)...)
		}
	}
	return found
}

// addsProse reports whether a change only gives a place a text that [revision.newProse] reports.
func addsProse(c *diff.Change) bool {
	return c.Kind == diff.FieldChanged && c.List != headList && c.Keyword == "description" && !hasText(c.Old) && hasText(c.New)
}

// newProse returns a finding for each text that an item did not have, and that is not among those shown.
func (r revision) newProse(shown map[string]bool) []Finding {
	name := r.item.Name
	known := map[string]bool{}
	for _, earlier := range r.earlier {
		name = earlier.Name // as for all findings of a renamed item
		for _, p := range proseIn(earlier.Value) {
			known[p.text] = true
			known[strings.ReplaceAll(p.text, earlier.Name, r.item.Name)] = true
		}
	}
	var findings []Finding
	for _, p := range proseIn(r.item.Value) {
		if known[p.text] || shown[p.text] {
			continue
		}
		known[p.text] = true
		f := descriptionChanged.findingIn(r.list, name, p.path, "new text in "+fieldName(p.path), p.text)
		f.Edits = text.WordDiff("", p.text)
		f.Detail = text.Line(f.Edits.Marked())
		f.Quoted = true
		findings = append(findings, f)
	}
	return findings
}

// A passage is a text in an item, with its path there.
type passage struct{ path, text string }

// proseIn returns, by path, the descriptions in an item, used or not, and any other string long enough to hold an order.
func proseIn(item any) []passage {
	const fewestWords, fewestCharacters = 4, 30
	notProse := []string{"name", "pattern", "$ref", "$schema", "$id", "src", "uri", "uriTemplate", contract.DispatcherKey}
	var found []passage
	jsonv.Strings(item, func(keys []string, s string, isKey bool) {
		field := keyFromEnd(keys, 0)
		isSentence := len(strings.Fields(s)) >= fewestWords
		// Some languages have no spaces, and an order can be written without them.
		isLong := utf8.RuneCountInString(s) >= fewestCharacters && !isKey && !slices.Contains(notProse, field) &&
			keyFromEnd(keys, 1) != "required"
		if isSentence || isLong || !isKey && field == "description" && hasText(s) {
			found = append(found, passage{jsonv.Pointer(keys...), s})
		}
	})
	slices.SortStableFunc(found, func(a, b passage) int { return cmp.Compare(a.path, b.path) })
	return found
}

// newVendorTool returns the finding for a vendor's new tool, given the plain one.
func newVendorTool(plain Finding, t *tool.Tool, others foreignTools) Finding {
	var concerns []string
	if !t.Claims(tool.ReadOnly) {
		concerns = append(concerns, "is not marked read-only")
	}
	if named := others.namedIn(t); len(named) > 0 {
		concerns = append(concerns, "names "+text.List(named, 5))
	}
	f := vendorToolAdded.Finding(plain.Tool, plain.Path, plain.Message)
	if concerns != nil {
		f.Message += "; it " + strings.Join(concerns, ", and ")
	}
	texts := []string{t.Description()}
	for _, p := range proseIn(t.Value) {
		if p.path != "/description" {
			texts = append(texts, "["+cmp.Or(schema.Path(p.path).Field(), lastSegment(p.path))+"] "+p.text)
		}
	}
	f.Detail = strings.TrimSpace(strings.Join(texts, " "))
	return f
}

// foreignTools are the tools of the servers beside one.
type foreignTools struct {
	server  string            // the one's name
	ownerOf map[string]string // by tool, for the names that the one does not have too
}

func newForeignTools(p Policy, own *tool.List) foreignTools {
	others := foreignTools{server: p.Name, ownerOf: map[string]string{}}
	if p.Neighbours == nil {
		return others
	}
	neighbours := p.Neighbours()
	for _, server := range slices.Backward(jsonv.Keys(neighbours)) {
		for _, name := range neighbours[server] {
			if server != p.Name && own.Named(name) == nil {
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
	texts := []string{jsonv.At[string](t.Value, "title"), jsonv.At[string](t.Value, "annotations", "title")}
	for _, p := range proseIn(t.Value) {
		texts = append(texts, p.text)
	}
	prose := strings.Join(texts, "\n")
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
