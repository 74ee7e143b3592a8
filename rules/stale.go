package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var proseStale = Rule{
	ID:       "prose-stale",
	Severity: Warning,
	Summary: "A description or the instructions still name a tool, parameter or value that was removed, so a " +
		"model will keep trying it. A name that lives on, as a tool does that became an enum value, does not count.",
	Example: "`sort` lost \"relevance\", and its description still recommends it.",
	Fix:     "Update the text.",
	survey: func(s *survey) {
		gone := removedNames(s.changes)
		if len(gone.tools) > 0 && s.snapshot.UnreadDispatchers() != nil {
			clear(gone.tools) // they may be behind it
		}
		survives := survivorsIn(s.snapshot, gone.tools)
		for list, item := range allItems(s.snapshot.Snapshot) {
			gone.mentionsIn(list, item, func(path, name string) {
				if !survives(name, item.Name, gone.tools[name]) {
					message := fmt.Sprintf("%s is gone, but still named in %s", shown(name), proseName(path))
					s.report(list, item.Name, path, message, name)
				}
			})
		}
	},
}

// removals holds the names that a step took away.
type removals struct {
	tools      map[string]bool
	inTool     map[string]map[string]bool // parameters and enum values, by tool
	keptValues map[string][]any           // what is left of the enums that lost a value, by tool
}

func removedNames(changes []diff.Change) removals {
	r := removals{tools: map[string]bool{}, inTool: map[string]map[string]bool{}, keptValues: map[string][]any{}}
	for _, fact := range changes {
		c := &change{Change: fact}
		switch {
		case c.inTool() && c.removesItem():
			r.tools[c.Item] = true
		case c.inInput() && c.removesProperty():
			if name := lastSegment(c.Path); text.IsCompound(name) {
				r.add(c.Item, name)
			}
		case c.narrows(enumKeywords...):
			for _, value := range c.Values {
				r.add(c.Item, jsonv.At[string](value))
			}
			r.keptValues[c.Item] = append(r.keptValues[c.Item], jsonv.At[[]any](c.New)...)
		}
	}
	return r
}

// commonWords are enum values that prose uses without meaning the value.
var commonWords = []string{"all", "and", "any", "default", "none", "not", "other", "true", "false", "null", "the"}

// add notes a name that is gone from a tool, unless prose would have it by chance.
func (r removals) add(toolName, name string) {
	if len(name) <= 2 || slices.Contains(commonWords, name) {
		return
	}
	if r.inTool[toolName] == nil {
		r.inTool[toolName] = map[string]bool{}
	}
	r.inTool[toolName][name] = true
}

// survivorsIn returns a test of whether prose about a tool can still rightly use a removed name.
// A removed tool's name may live on in any tool, or as a prompt; another name, in its own tool.
func survivorsIn(l *tool.List, removedTools map[string]bool) func(name, inTool string, wasTool bool) bool {
	anywhere := sync.OnceValue(func() map[string]bool {
		hasNone := func(t *tool.Tool) bool { return !holdsAny(t, removedTools) }
		names := offeredNames(slices.DeleteFunc(slices.Clone(l.All()), hasNone)...)
		for _, item := range slices.Concat(l.Tools, l.Prompts) {
			names[item.Name] = true
		}
		return names
	})
	byTool := map[string]map[string]bool{}
	return func(name, inTool string, wasTool bool) bool {
		if wasTool {
			return anywhere()[name]
		}
		if byTool[inTool] == nil {
			byTool[inTool] = offeredNames(l.Named(inTool))
		}
		return byTool[inTool][name]
	}
}

// holdsAny reports whether one of the names is a key or a whole string in a tool. It spares most schemas a closer look.
func holdsAny(t *tool.Tool, names map[string]bool) (holds bool) {
	jsonv.Strings(t.Value, func(_ []string, s string, _ bool) { holds = holds || names[s] })
	return holds
}

// offeredNames returns the names of the tools' parameters and result fields, and the strings that they list.
func offeredNames(tools ...*tool.Tool) map[string]bool {
	names := map[string]bool{}
	for _, t := range tools {
		for _, site := range slices.Concat(t.Sites(tool.Input), t.Sites(tool.Output)) {
			for _, v := range site.Variants {
				for _, name := range slices.Concat(v.Declared(), tool.Choices(v)) {
					names[name] = true
				}
			}
		}
	}
	return names
}

// mentionsIn yields each removed name that an item's descriptions or instructions still use.
func (r removals) mentionsIn(list string, item contract.Item, yield func(path, name string)) {
	toolName := ""
	if list == contract.ToolsKey {
		toolName = item.Name
	}
	if len(r.tools)+len(r.inTool[toolName]) == 0 {
		return
	}
	jsonv.Strings(item.Value, func(keys []string, prose string, isKey bool) {
		field := keyFromEnd(keys, 0)
		if isKey || field != "description" && field != "instructions" {
			return
		}
		if !r.hasWordIn(prose, toolName) { // as for most texts, which are spared the patterns
			return
		}
		for _, sentence := range sentenceEnd().Split(webAddress().ReplaceAllString(prose, ""), -1) {
			if tellsOfRemoval().MatchString(sentence) {
				continue
			}
			for _, name := range r.namedIn(sentence, toolName) {
				yield(jsonv.Pointer(keys...), name)
			}
		}
	})
}

var (
	sentenceEnd = text.LazyRegexp(`[.!?]\s`, `\n\n`)
	webAddress  = text.LazyRegexp(`\w+://\S*\w`)
	// tellsOfRemoval matches a sentence that names the old in order to lead away from it.
	tellsOfRemoval = text.LazyRegexp(`(?i)\b(formerly|previously (called|named|known)|no longer|renamed (from|to)|`+
		`(was|were|been) (removed|renamed|replaced)|supersedes|(replaces|replacement for) (the )?(old|former|legacy))\b`,
		"(?i)\\b(replaces|replacement for) (the )?[`'\"]?[a-z]+_")
)

// hasWordIn reports whether any word of a text is a removed name. Unlike namedIn, it allocates nothing.
func (r removals) hasWordIn(prose, toolName string) bool {
	inTool := r.inTool[toolName]
	for word := range strings.FieldsFuncSeq(prose, endsName) {
		word = strings.Trim(word, ".")
		if r.tools[word] || inTool[word] {
			return true
		}
	}
	return false
}

// namedIn returns the removed names that a text about the tool uses. An ordinary
// word counts only where it is set off, or listed beside values that remain.
func (r removals) namedIn(prose, toolName string) []string {
	words := strings.FieldsFunc(prose, endsName)
	for i, word := range words {
		words[i] = strings.Trim(word, ".")
	}
	var names []string
	for i, word := range words {
		switch {
		case !r.tools[word] && !r.inTool[toolName][word], slices.Contains(names, word):
		case text.IsCompound(word),
			isQuoted(word, prose),
			r.tools[word] && i+1 < len(words) && words[i+1] == "tool",
			r.inTool[toolName][word] && hasNear(words, i, r.keptValues[toolName]):
			names = append(names, word)
		}
	}
	return names
}

// endsName reports whether a character cannot be part of a name in prose.
func endsName(r rune) bool {
	isDigit := '0' <= r && r <= '9'
	return !unicode.IsLetter(r) && !isDigit && r != '_' && r != '-' && r != '.'
}

func isQuoted(word, prose string) bool {
	encloses := func(mark string) bool { return strings.Contains(prose, mark+word+mark) }
	return slices.ContainsFunc([]string{"`", "'", `"`}, encloses)
}

// hasNear reports whether one of the values stands within three words of that at index i.
func hasNear(words []string, i int, values []any) bool {
	const reach = 3
	near := words[max(0, i-reach):min(len(words), i+reach+1)]
	return slices.ContainsFunc(near, func(word string) bool { return word != words[i] && jsonv.Contains(values, word) })
}

// proseName names the text that a path leads to: "the instructions", "the description of limit".
func proseName(path string) string {
	if schema.Path(path).Within(schema.Input) || schema.Path(path).Within(schema.Output) {
		return "the description of " + subject(path)
	}
	return "the " + lastSegment(path)
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
