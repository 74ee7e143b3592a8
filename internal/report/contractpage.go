package report

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// pageNotice opens a contract's page. Projects commit their pages and check --locked
// verifies them, so a change to the layout needs a new format.
const pageNotice = "<!-- Written by mcpdrift pin, in page format %d. Do not edit. -->"

// The formats of a page.
const (
	pageWithIconData = 1
	pageFormat       = 2 // an inline icon is given by its size and digest
)

// listHeadings titles each list on a contract's page.
var listHeadings = map[string]string{
	contract.ToolsKey:             "Tools",
	contract.PromptsKey:           "Prompts",
	contract.ResourceTemplatesKey: "Resource templates",
	contract.ResourcesKey:         "Resources",
	contract.SkillsKey:            "Skills",
}

// ContractPage renders a contract as Markdown whose diff is the review of a change.
//
// The server's text stands whole in code blocks, where it needs no escapes. Only an
// item's name starts a line there, so git shows it at the head of each hunk.
func ContractPage(name, label string, snapshot *contract.Snapshot) []byte {
	return contractPage(name, label, snapshot, pageFormat)
}

// IsContractPage reports whether a file shows a contract, in any format, encoding and line ends.
func IsContractPage(content []byte, name, label string, snapshot *contract.Snapshot) bool {
	content, err := text.Decode(content)
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	format := pageFormat
	if bytes.HasPrefix(content, fmt.Appendf(nil, pageNotice, pageWithIconData)) {
		format = pageWithIconData
	}
	return err == nil && bytes.Equal(content, contractPage(name, label, snapshot, format))
}

func contractPage(name, label string, snapshot *contract.Snapshot, format int) []byte {
	p := &page{}
	p.paragraph(pageNotice, format)
	p.paragraph("# %s %s", code(name), code(label))
	if snapshot.Instructions != nil && *snapshot.Instructions != "" {
		p.paragraph("## Instructions")
		p.fenced("text", quoted("", *snapshot.Instructions))
	}
	for _, list := range snapshot.Lists() {
		var lines []string
		for _, item := range *list.Items {
			if format != pageWithIconData {
				item = withoutIconData(item)
			}
			lines = append(lines, "")
			lines = append(lines, itemLines(list, item)...)
		}
		if len(lines) > 0 {
			p.paragraph("## %s", listHeadings[list.Key])
			p.fenced("text", lines[1:])
		}
	}
	origins := snapshot.Origins()
	for _, mode := range snapshot.AllModes()[1:] {
		p.paragraph("## Mode %s", code(mode.Name))
		p.fenced("text", modeLines(mode, snapshot, origins))
	}
	return []byte(p.String())
}

// modeLines sets out how a mode differs from the default one. An item that an earlier mode has is only named.
func modeLines(mode contract.Mode, defaults *contract.Snapshot, origins map[contract.Place]string) []string {
	lines := []string{"(the default mode, but for what follows)"}
	if instructions := mode.Instructions; instructions != nil && !reflect.DeepEqual(instructions, defaults.Instructions) {
		lines = slices.Concat(lines, []string{"(instructions)"}, quoted(pageIndent, *instructions))
	}
	var definitions []string
	for i, list := range mode.Lists() {
		label := ""
		if list.Key != contract.ToolsKey {
			label = " (" + list.Key + ")"
		}
		for _, item := range *defaults.Lists()[i].Items {
			if origins[contract.Place{Mode: mode.Name, List: list.Key, Name: item.Name}] == "" {
				lines = append(lines, "(without) "+pageName(item.Name)+label)
			}
		}
		for _, item := range *list.Items {
			switch origin := origins[contract.Place{Mode: mode.Name, List: list.Key, Name: item.Name}]; origin {
			case contract.DefaultMode:
			case mode.Name:
				definition := itemLines(list, withoutIconData(item))
				definition[0] += label
				definitions = append(append(definitions, ""), definition...)
			default:
				lines = append(lines, fmt.Sprintf("(as in %s) %s%s", origin, pageName(item.Name), label))
			}
		}
	}
	return append(lines, definitions...)
}

// withoutIconData returns an item in which each inline icon has its size and digest in place of its data.
func withoutIconData(item contract.Item) contract.Item {
	entry := maps.Clone(jsonv.At[map[string]any](item.Value))
	if entry["icons"] == nil {
		return item
	}
	entry["icons"] = jsonv.Rewrite(entry["icons"], func(s string) string {
		mediaType, data, _ := strings.Cut(s, ",")
		if !strings.HasPrefix(s, "data:") || data == "" {
			return s
		}
		return fmt.Sprintf("%s,(%d characters, sha256 %.8x)", mediaType, len(data), sha256.Sum256([]byte(data)))
	})
	item.Value = entry
	return item
}

const pageIndent = "  "

// itemLines sets out a tool, prompt or resource: its name and hints, its description,
// a line for each parameter and result field, and one for each other member.
func itemLines(list contract.List, item contract.Item) []string {
	entry, isObject := item.Value.(map[string]any)
	if !isObject {
		return []string{"(not an object) " + pageValue(item.Value)}
	}
	lines := []string{joinNonEmpty("  ", pageName(item.Name), hintsOf(entry))}
	lines = append(lines, quoted(pageIndent, jsonv.At[string](entry, "description"))...)
	others := maps.Clone(entry)
	delete(others, list.NameKey)
	for _, key := range jsonv.Keys(others) {
		lines = append(lines, memberLines(item, key, entry[key])...)
	}
	return lines
}

// memberLines sets out one member of an item, unless the item's first lines show it.
func memberLines(item contract.Item, key string, value any) []string {
	_, isText := value.(string)
	_, isObject := value.(map[string]any)
	arguments, isList := value.([]any)
	switch {
	case key == "description" && isText, key == "annotations" && isObject:
		return nil
	case key == tool.Input.Key():
		return schemaLines(tool.New(item), tool.Input)
	case key == tool.Output.Key():
		return schemaLines(tool.New(item), tool.Output)
	case key == "arguments" && isList:
		var lines []string
		for _, argument := range arguments {
			lines = append(lines, pageIndent+"(argument) "+pageValue(argument))
		}
		return lines
	}
	return []string{fmt.Sprintf("%s(%s) %s", pageIndent, pageName(key), pageValue(value))}
}

// hintsOf returns an item's annotations, as in [readOnly, not openWorld].
func hintsOf(entry map[string]any) string {
	annotations := jsonv.At[map[string]any](entry, "annotations")
	var hints []string
	for _, key := range jsonv.Keys(annotations) {
		claimed, isBool := annotations[key].(bool)
		switch {
		case !isBool || !slices.Contains(tool.Hints(), tool.Hint(key)):
			hints = append(hints, pageName(key)+" "+pageValue(annotations[key]))
		case claimed:
			hints = append(hints, strings.TrimSuffix(key, "Hint"))
		default:
			hints = append(hints, "not "+strings.TrimSuffix(key, "Hint"))
		}
	}
	if len(hints) == 0 {
		return ""
	}
	return "[" + strings.Join(hints, ", ") + "]"
}

// quoted returns a server's text line by line, each behind a mark that no other line has.
func quoted(indent, s string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(s)) {
		lines = append(lines, strings.TrimRight(indent+"| "+text.Line(line), " "))
	}
	return lines
}

var plainName = text.LazyRegexp(`^[\w$][\w$.\-/:{}\[\]*]*$`)

// pageName returns a name as it is, or in quotes if it could be read as anything else.
func pageName(name string) string {
	if plainName().MatchString(name) {
		return name
	}
	return pageValue(name)
}

func pageValue(value any) string { return text.Line(jsonv.Compact(value)) }
