package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/memory"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// ShadowedKey is the member under which an item keeps the values that repeated
// JSON keys replaced, as a list of {"path", "value"}. Clients disagree on which
// of the values counts, so none is dropped.
const ShadowedKey = "mcpdrift/shadowed"

// ErrNewerFormat reports a contract that only a later release can read.
var ErrNewerFormat = errors.New("was written by a newer mcpdrift")

const expectedForms = `expected a contract, {"tools": [...]}, an array of tools, or a tools/list reply`

// Parse reads a saved list and normalizes it. The data may be a contract,
// {"tools": [...]}, an array of tools, tools keyed by name, one tool, or JSON-RPC
// replies, bare or in an event stream; in UTF-8 or UTF-16. A list with a page
// missing is an error.
//
// Tools as Anthropic, OpenAI, FastMCP and Docker's registry write them are
// translated to MCP's terms. A contract never is, nor what a server itself sent:
// a reply, or a document that names its protocolVersion.
func Parse(data []byte) (*Snapshot, error) { return ParseWithin(data, math.MaxInt) }

// ParseWithin is [Parse] with a limit on the entries of each list. It returns a
// [*LimitError] before it decodes a huge list, so that is refused quickly.
func ParseWithin(data []byte, maxEntries int) (*Snapshot, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	memory.NoteInput(data)
	p := parser{Snapshot: &Snapshot{}, morePages: map[string]bool{}, maxEntries: maxEntries}
	if err := p.addFile(data); err != nil {
		return nil, err
	}
	return p.finish()
}

// finish returns the snapshot that the messages add up to.
func (p *parser) finish() (*Snapshot, error) {
	switch {
	case p.Tools == nil && p.errorReply != nil:
		return nil, p.errorReply
	case p.Tools == nil:
		return nil, errors.New("holds no tool list; " + expectedForms)
	}
	if p.Skills == nil && p.Capabilities != nil && !p.DeclaresSkills() {
		p.Skills = []Item{}
	}
	if !p.isContract {
		unmarkServed(p.Tools)
	}
	isAsServed := p.isContract || p.hasReplies || p.Protocol != ""
	needsTranslation := p.fromFastMCP || !isAsServed && isForeign(p.Tools)
	for _, list := range p.Lists() {
		if p.morePages[list.Key] {
			const advice = "append the replies for the other pages, or read the live server"
			return nil, fmt.Errorf("holds only part of the %s list (it ends with a nextCursor); %s", list.Key, advice)
		}
		if len(*list.Items) > p.maxEntries { // in a small message, or a layout that checkLimit does not know
			return nil, &LimitError{List: list.Key, Entries: len(*list.Items), Limit: p.maxEntries}
		}
		if needsTranslation {
			translate(list)
		}
		normalize(list)
	}
	return p.Snapshot, nil
}

// A parser gathers a snapshot from the messages of one file.
type parser struct {
	*Snapshot
	maxEntries  int
	morePages   map[string]bool // by list: its last page named a next one
	errorReply  error           // the last JSON-RPC error
	hasReplies  bool
	isContract  bool
	fromFastMCP bool
}

// addFile takes in a file of one JSON text, as most are, or else of several.
func (p *parser) addFile(data []byte) error {
	err := p.addMessage(data)
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) {
		return err
	}
	messages, err := splitMessages(data)
	if err != nil {
		return err
	}
	for _, message := range messages {
		if err := p.addMessage(message); err != nil {
			return err
		}
	}
	return nil
}

// storedDepth is how deep a contract may nest. It holds a mode's item four levels down,
// and a value that a repeated key replaced up to two levels below where it stood.
const storedDepth = jsonv.MaxDepth + 6

// decodeMessage allows a contract the levels that storing a list adds, so that whatever is pinned can be read.
func decodeMessage(message []byte) (any, []jsonv.Shadow, error) {
	value, shadows, err := jsonv.DecodeAll(message, jsonv.MaxDepth)
	if !errors.Is(err, jsonv.ErrDepth) {
		return value, shadows, err
	}
	value, shadows, err = jsonv.DecodeAll(message, storedDepth)
	if _, isContract := jsonv.Get(value, "formatVersion"); !isContract {
		return nil, nil, jsonv.ErrDepth
	}
	return value, shadows, err
}

func (p *parser) addMessage(message []byte) error {
	if err := p.checkLimit(message); err != nil {
		return err
	}
	value, shadows, err := decodeMessage(message)
	if err != nil {
		return err
	}
	if err := keepAllShadowed(value, shadows); err != nil {
		return err
	}
	batch, err := asBatch(value)
	if err != nil {
		return err
	}
	for _, entry := range batch {
		doc, _ := entry.(map[string]any)
		if result, ok := doc["result"].(map[string]any); ok && doc[ToolsKey] == nil {
			doc = result
			p.hasReplies = true
		}
		if said := jsonv.At[string](doc, "error", "message"); said != "" {
			p.errorReply = fmt.Errorf("holds an error reply (%q), not a tool list; save the list again", said)
		}
		if !p.hasReplies && doc["formatVersion"] == nil && doc["jsonrpc"] == nil {
			doc = p.rearranged(doc)
		}
		if err := p.addDocument(doc); err != nil {
			return err
		}
	}
	return nil
}

// asBatch returns the replies or documents in a message. An array of tools becomes {"tools": [...]}.
func asBatch(message any) ([]any, error) {
	entries, isArray := message.([]any)
	switch {
	case !isArray:
		return []any{message}, nil
	case jsonv.At[string](entries, "0", "jsonrpc") != "":
		return entries, nil
	case len(entries) == 0 || startsToolList(entries[0]):
		return []any{map[string]any{ToolsKey: entries}}, nil
	}
	return nil, errors.New("the array's first entry is not a tool; " + expectedForms)
}

// addDocument takes in a contract, or the result of a reply.
func (p *parser) addDocument(doc map[string]any) error {
	version, isContract := doc["formatVersion"]
	if isContract {
		p.isContract = true
		if err := checkFormat(version); err != nil {
			return err
		}
	}
	unknown, err := p.addMembers(doc)
	if err != nil || !isContract {
		return err
	}
	delete(unknown, "formatVersion")
	delete(unknown, modesKey)
	if len(unknown) > 0 {
		p.extra = unknown
	}
	return p.addModes(doc)
}

// addMembers takes in a document's lists and head, and returns the members that are neither.
func (p *parser) addMembers(doc map[string]any) (map[string]any, error) {
	unknown := maps.Clone(doc) // loses each member that is understood
	for _, list := range p.Lists() {
		if doc[list.Key] == nil {
			continue
		}
		if err := p.addPage(list, doc); err != nil {
			return nil, err
		}
		delete(unknown, list.Key)
	}
	for key, field := range p.objects() {
		take(unknown, key, field)
	}
	take(unknown, "protocolVersion", &p.Protocol)
	p.takeEras(unknown)
	p.takeDepartures(unknown)
	var instructions string
	if take(unknown, "instructions", &instructions) {
		p.Instructions = &instructions
	}
	return unknown, nil
}

// rearranged returns a document that another program may have laid out, with its parts where a contract has them.
func (p *parser) rearranged(doc map[string]any) map[string]any {
	if isFromFastMCP(doc) {
		p.fromFastMCP = true
		rearrangeFastMCP(doc)
	}
	if jsonv.At[[]any](doc, "functions") != nil { // OpenAI's older name
		rename(doc, "functions", ToolsKey)
	}
	tools := unlistedTools(doc)
	switch {
	case tools == nil:
	case doc[ToolsKey] == nil:
		return map[string]any{ToolsKey: tools}
	default:
		doc[ToolsKey] = tools
	}
	return doc
}

func checkFormat(version any) error {
	is := func(n int) bool { return jsonv.Equal(version, json.Number(strconv.Itoa(n))) }
	if is(FormatVersion) || is(formatWithModes) {
		return nil
	}
	spelled := jsonv.Compact(version)
	if n, _ := strconv.Atoi(spelled); n > formatWithModes {
		const format = "%w, in format version %d; this one reads up to %d, so upgrade it"
		return fmt.Errorf(format, ErrNewerFormat, n, formatWithModes)
	}
	return fmt.Errorf("has the unknown formatVersion %s; restore the file or pin again", text.Clip(spelled, 40))
}

// addPage appends the document's part of a list.
func (p *parser) addPage(list List, doc map[string]any) error {
	entries, ok := doc[list.Key].([]any)
	switch {
	case !ok:
		return fmt.Errorf("%q is not an array; %s", list.Key, expectedForms)
	case *list.Items == nil:
		*list.Items = make([]Item, 0, len(entries))
	case !p.morePages[list.Key]:
		return fmt.Errorf("holds more than one %s list; keep only one", list.Key)
	}
	for _, entry := range entries {
		*list.Items = append(*list.Items, Item{Name: jsonv.At[string](entry, list.NameKey), Value: entry})
	}
	p.morePages[list.Key] = jsonv.At[string](doc, "nextCursor") != ""
	return nil
}

// take moves a member of the right type from doc to field.
func take[T any](doc map[string]any, key string, field *T) bool {
	v, ok := doc[key].(T)
	if ok {
		*field = v
		delete(doc, key)
	}
	return ok
}

// keepAllShadowed records the values that repeated keys replaced. Only an entry of an array can keep them.
func keepAllShadowed(message any, shadows []jsonv.Shadow) error {
	doc := jsonv.At[map[string]any](message)
	if len(shadows) > 0 && unlistedTools(doc) != nil {
		return repeatedKey(shadows[0])
	}
	for _, shadow := range shadows {
		if err := keepShadowed(message, shadow); err != nil {
			return err
		}
	}
	return nil
}

// keepShadowed records a shadowed value in the list item that it belongs to: the
// outermost object on its path that is in an array, and is not a reply of a batch.
func keepShadowed(message any, shadow jsonv.Shadow) error {
	for depth := 1; depth < len(shadow.Path); depth++ {
		inArray := jsonv.At[[]any](message, shadow.Path[:depth-1]...) != nil
		item := jsonv.At[map[string]any](message, shadow.Path[:depth]...)
		if inArray && item != nil && item["jsonrpc"] == nil {
			record := map[string]any{"path": jsonv.Pointer(shadow.Path[depth:]...), "value": shadow.Value}
			item[ShadowedKey] = append(jsonv.At[[]any](item, ShadowedKey), record)
			return nil
		}
	}
	return repeatedKey(shadow)
}

func repeatedKey(shadow jsonv.Shadow) error {
	return fmt.Errorf("the key %q appears twice with different values; keep one", jsonv.Pointer(shadow.Path...))
}
