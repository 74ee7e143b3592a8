package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Mask hides volatile text from comparison. Secrets and hidden text are
// still looked for behind it.
type Mask struct {
	// Tool names the tool, with * as a wildcard. If it is empty, Path starts at
	// the snapshot, as in /instructions or /prompts/NAME/description.
	Tool string
	// Path is a JSON pointer to the field; * in a key is a wildcard.
	Path string
	// Pattern is a Go regular expression for the text to hide; empty hides it all.
	Pattern string
}

// Validate returns an error unless Path is a JSON pointer to a field and Pattern compiles.
func (m Mask) Validate() error {
	if !strings.HasPrefix(m.Path, "/") {
		return fmt.Errorf("path is a JSON pointer, as in %q", "/"+strings.ReplaceAll(m.Path, ".", "/"))
	}
	_, err := regexp.Compile(m.Pattern)
	return err
}

// volatile stands in for masked text.
const volatile = "(volatile)"

// masked returns the snapshot with the masks applied, in their order.
func masked(s *contract.Snapshot, masks []Mask) *contract.Snapshot {
	if len(masks) == 0 {
		return s
	}
	compiled := compileMasks(masks)
	return editItems(s, func(list string, item contract.Item) contract.Item {
		var found []itemMask
		for _, m := range compiled {
			if m.list == list && text.Glob(m.name, item.Name) {
				found = append(found, m)
			}
		}
		if len(found) == 0 {
			return item
		}
		item.Value = jsonv.Rewrite(item.Value, func(s string) string { return s }) // a copy, to edit in place
		for _, m := range found {
			edited := replace(item.Value, m.keys, m.hide)
			if item.Name == "" || jsonv.At[map[string]any](edited) != nil {
				item.Value = edited
			}
		}
		return item
	})
}

// An itemMask is a Mask made ready for the items of one list.
type itemMask struct {
	list string
	name string   // of the items, with * as a wildcard
	keys []string // that lead from an item to the field
	hide func(any) any
}

// compileMasks leaves out the masks that are not valid.
func compileMasks(masks []Mask) []itemMask {
	var compiled []itemMask
	for _, m := range masks {
		hide := hideAll
		if m.Pattern != "" {
			hide = hideMatches(m.Pattern)
		}
		isPointer := m.Path == "" || m.Path[0] == '/'
		if hide == nil || !isPointer {
			continue
		}
		keys := jsonv.Split(m.Path)
		if m.Tool != "" {
			compiled = append(compiled, itemMask{list: contract.ToolsKey, name: m.Tool, keys: keys, hide: hide})
			continue
		}
		compiled = append(compiled, itemMask{list: headList, name: "*", keys: keys, hide: hide})
		if len(keys) > 2 && keys[0] != headList {
			compiled = append(compiled, itemMask{list: keys[0], name: keys[1], keys: keys[2:], hide: hide})
		}
	}
	return compiled
}

// hideMatches returns an edit that hides what a pattern matches, or nil if the pattern is not valid.
func hideMatches(pattern string) func(any) any {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil
	}
	hide := func(s string) string { return compiled.ReplaceAllLiteralString(s, volatile) }
	return func(v any) any { return jsonv.Rewrite(v, hide) }
}

// hideAll returns the stand-in for a text, and nil for any other value.
func hideAll(v any) any {
	if _, isText := v.(string); isText {
		return volatile
	}
	return nil
}

// replace applies edit to the parts of v that the keys match, in place, and returns
// the result. A member edited to nil is dropped.
func replace(v any, keys []string, edit func(any) any) any {
	if len(keys) == 0 {
		return edit(v)
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range matchingKeys(v, keys[0]) {
			v[name] = replace(v[name], keys[1:], edit)
			if v[name] == nil {
				delete(v, name)
			}
		}
	case []any:
		for i, item := range v {
			// Findings name a prompt's argument, so a mask may too.
			if text.Glob(keys[0], strconv.Itoa(i)) || keys[0] == jsonv.At[string](item, "name") {
				v[i] = replace(item, keys[1:], edit)
			}
		}
	}
	return v
}

// matchingKeys returns the keys of an object that a key with wildcards matches.
func matchingKeys(object map[string]any, key string) []string {
	if strings.Contains(key, "*") {
		return slices.DeleteFunc(slices.Collect(maps.Keys(object)), func(name string) bool { return !text.Glob(key, name) })
	}
	if _, has := object[key]; has {
		return []string{key}
	}
	return nil
}
