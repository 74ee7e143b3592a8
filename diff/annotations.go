package diff

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// branchSeparator stands between the descriptions of a union's branches.
const branchSeparator = "\n\n"

// A valueSet holds the values that a union's branches give one keyword.
type valueSet map[string]any

func (s valueSet) add(v any) {
	key, isText := v.(string) // most are long descriptions, which need no encoding
	if !isText {
		key = "\x00" + jsonv.Key(v)
	}
	s[key] = v
}

// without returns, in a fixed order, the values that others lacks.
func (s valueSet) without(others valueSet) (rest []any) {
	for _, key := range jsonv.Keys(s) {
		if _, ok := others[key]; !ok {
			rest = append(rest, s[key])
		}
	}
	return rest
}

// annotations compares the keywords that validate nothing, such as description and default.
func (d *declarationDiffer) annotations(path schema.Path, old, new []schema.Variant) {
	if len(old) == 0 || len(new) == 0 {
		return
	}
	before := annotationsOf(old)
	after := annotationsOf(new)
	keywords := slices.Concat(jsonv.Keys(before), jsonv.Keys(after))
	slices.Sort(keywords)
	for _, keyword := range slices.Compact(keywords) {
		gone := before[keyword].without(after[keyword])
		added := after[keyword].without(before[keyword])
		// A branch that comes or goes takes its annotations along, which is no edit.
		cameWithBranch := gone == nil && len(new) > len(old) && before[keyword] != nil
		wentWithBranch := added == nil && after[keyword] != nil
		if gone == nil && added == nil || cameWithBranch || wentWithBranch {
			continue
		}
		change := Change{Kind: FieldChanged, Keyword: keyword, Old: joined(gone), New: joined(added)}
		if keyword == "default" && (gone == nil || added == nil) && slices.Concat(gone, added)[0] == nil {
			change.Keyword = "default: null" // Old and New cannot tell it from no default
		}
		if keyword == "format" {
			change.Values = lostToSize(path, old, new)
		}
		if renamesClass(change, new) {
			change.Keyword = generatedTitles
		}
		d.add(position{path: path.Join(keyword)}, change)
	}
}

// lostToSize returns an integer that is sent and that the receiver's size, such as int32, does not hold.
func lostToSize(path schema.Path, old, new []schema.Variant) []any {
	senders, receivers := old, new
	if path.Within(schema.Output) {
		senders, receivers = new, old
	}
	if lost, ok := schema.LostInteger(senders, receivers); ok {
		return []any{lost}
	}
	return nil
}

// annotationsOf returns, by keyword, each variant's outermost value for each annotation.
func annotationsOf(variants []schema.Variant) map[string]valueSet {
	all := map[string]valueSet{}
	for _, v := range variants {
		nodes := v.Nodes
		if len(nodes) == 0 {
			nodes = v.Maybe
		}
		for i, n := range nodes {
			for keyword, value := range n.Raw {
				if !n.Annotates(keyword) || anyHas(nodes[:i], keyword) {
					continue
				}
				if all[keyword] == nil {
					all[keyword] = valueSet{}
				}
				all[keyword].add(withoutReferences(keyword, value))
			}
		}
	}
	return all
}

// withoutReferences drops a discriminator's mapping, which only repeats the tags and the names of definitions.
func withoutReferences(keyword string, value any) any {
	object, isObject := value.(map[string]any)
	if keyword != "discriminator" || !isObject {
		return value
	}
	object = maps.Clone(object)
	delete(object, "mapping")
	return object
}

func anyHas(nodes []*schema.Node, keyword string) bool {
	return slices.ContainsFunc(nodes, func(n *schema.Node) bool {
		_, ok := n.Raw[keyword]
		return ok
	})
}

// joined makes one value of those of several branches: one text of texts, and else a list.
func joined(values []any) any {
	var texts []string
	for _, v := range values {
		if s, ok := v.(string); ok {
			texts = append(texts, s)
		}
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	case len(texts):
		return strings.Join(texts, branchSeparator)
	}
	return values
}

// strayDescriptions reports the new descriptions that no reported change shows,
// as in a definition that nothing uses. A model still reads them.
func (c comparison) strayDescriptions(reported []Change) []Change {
	known := c.knownDescriptions(reported)
	kept := make(map[string]bool, c.new.Size)
	pathOf := map[string]string{} // of each new text, the least
	schema.Walk(c.new.Root.Raw, func(keys []string, n map[string]any) {
		text := jsonv.At[string](n["description"])
		kept[text] = true
		if text == "" || known[text] {
			return
		}
		path := jsonv.Pointer(keys...) + "/description"
		if pathOf[text] == "" || path < pathOf[text] {
			pathOf[text] = path
		}
	})
	var changes []Change
	for _, text := range jsonv.Keys(pathOf) {
		path := pathOf[text]
		was := jsonv.At[string](c.old.Root.Raw, jsonv.Split(path)...)
		// Beside other changes a new text may just have come with a new property, so only an edit counts.
		edited := was != "" && !kept[was] && !mayHaveShifted(path, reported)
		if len(reported) == 0 || edited {
			change := Change{Kind: FieldChanged, Path: string(c.root) + path, Keyword: "description", Old: was, New: text}
			changes = append(changes, change)
		}
	}
	return changes
}

// knownDescriptions returns those of the old schema, and those that the changes show.
func (c comparison) knownDescriptions(reported []Change) map[string]bool {
	known := make(map[string]bool, c.old.Size)
	schema.Walk(c.old.Root.Raw, func(_ []string, n map[string]any) { known[jsonv.At[string](n["description"])] = true })
	for _, r := range reported {
		text, isText := r.New.(string)
		if !isText || r.Keyword != "description" {
			continue
		}
		known[text] = true
		for part := range strings.SplitSeq(text, branchSeparator) {
			known[part] = true
		}
	}
	return known
}

// mayHaveShifted reports whether path goes through an allOf, anyOf or oneOf
// whose branches the reported changes may have moved.
func mayHaveShifted(path string, reported []Change) bool {
	return strings.Contains(path, "Of/") &&
		slices.ContainsFunc(reported, func(c Change) bool { return c.Kind != FieldChanged })
}

// generatedTitles is the keyword of the one change that stands for all the titles
// that a generator took from the names of classes.
const generatedTitles = "generated titles"

// renamesClass reports whether a changed title is that of a model or an enum, and a name from code on both sides.
func renamesClass(c Change, variants []schema.Variant) bool {
	isClass := func(v schema.Variant) bool { return v.HasProperties() || v.Listed() != nil }
	return c.Keyword == "title" && namesClasses(c.Old) && namesClasses(c.New) && slices.ContainsFunc(variants, isClass)
}

// namesClasses reports whether a title, or that of each branch, is an identifier such as Page[Invoice].
func namesClasses(title any) bool {
	names, isText := title.(string)
	isProse := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_[],", r)
	}
	return isText && !strings.ContainsFunc(strings.ReplaceAll(names, branchSeparator, ""), isProse)
}

// withTitlesOnce leaves one change for the generated titles of a tool's two schemas.
func withTitlesOnce(changes []Change) []Change {
	isTitles := func(c Change) bool { return c.Kind == FieldChanged && c.Keyword == generatedTitles }
	if !slices.ContainsFunc(changes, isTitles) {
		return changes
	}
	return append(slices.DeleteFunc(changes, isTitles), Change{Kind: FieldChanged, Keyword: generatedTitles})
}
