package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// A page is one answer of the tool that returns definitions.
type page struct {
	tools   []contract.Item // in the server's order
	next    string          // a cursor
	hasMore bool
}

// readPage finds the definitions in a call's result. One without JSON, as of a search that found nothing, has none.
func readPage(raw json.RawMessage) (page, error) {
	result, err := jsonv.Decode(raw)
	if err != nil {
		return page{}, err
	}
	blocks := jsonv.At[[]any](result, "content")
	if jsonv.At[bool](result, "isError") {
		if len(blocks) == 0 {
			return page{}, errors.New("it answered with an error")
		}
		said := text.Clip(jsonv.At[string](blocks[0], "text"), 300)
		return page{}, fmt.Errorf("it answered with an error: %s", text.Line(said))
	}
	var p page
	if structured := jsonv.At[any](result, "structuredContent"); structured != nil {
		err = p.add(structured)
	}
	if p.tools != nil || err != nil {
		return p, err
	}
	for _, block := range blocks {
		if value, notJSON := jsonv.Decode([]byte(jsonv.At[string](block, "text"))); notJSON == nil {
			if err := p.add(value); err != nil {
				return p, err
			}
		}
	}
	return p, nil
}

// add takes in the definitions that a value is or holds, and what it says of further pages.
func (p *page) add(value any) error {
	if isDefinition(value) {
		// As a saved list of one tool, it is normalized, and put in MCP's terms if need be.
		list, err := contract.Parse([]byte(jsonv.Compact([]any{value})))
		if err == nil {
			p.tools = append(p.tools, list.Tools...)
		}
		return err
	}
	parts := jsonv.At[[]any](value)
	object := jsonv.At[map[string]any](value)
	for _, key := range jsonv.Keys(object) {
		switch member := object[key]; {
		case vocab.SureNext.Has(key):
			p.next = jsonv.At[string](member)
		case vocab.Names{"hasmore", "truncated"}.Has(key):
			p.hasMore = p.hasMore || member == true
		default:
			parts = append(parts, member)
		}
	}
	for _, part := range parts {
		if err := p.add(part); err != nil {
			return err
		}
	}
	return nil
}

func isDefinition(value any) bool {
	hasSchema := func(key string) bool { return jsonv.At[map[string]any](value, key) != nil }
	return jsonv.At[string](value, "name") != "" &&
		slices.ContainsFunc([]string{"inputSchema", "input_schema", "parameters"}, hasSchema)
}
