package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// AsPinned returns t set to ask the server as it was asked for pinned: in the
// same revision and, unless t has its own, with the same capabilities. A
// server may list other things otherwise. If pinned is nil it returns t.
func (t Target) AsPinned(pinned *contract.Snapshot) Target {
	if pinned == nil {
		return t
	}
	t.pinned = pinned
	t.Protocol = pinned.Protocol
	if t.Capabilities == nil && pinned.ClientCapabilities != nil {
		t.Capabilities = json.RawMessage(jsonv.Compact(pinned.ClientCapabilities))
	}
	return t
}

// Snapshot reads all of the server's lists, with its resources only on
// request: they are often data and not contract. An error is an *Error.
//
// Lists that may change are left to settle, unless they have all that was pinned.
func (s *Session) Snapshot(ctx context.Context, withResources bool) (*contract.Snapshot, error) {
	kinds := []Kind{Tools, Prompts, ResourceTemplates}
	if withResources {
		kinds = append(kinds, Resources)
	}
	if s.declares(Skills) {
		kinds = append(kinds, Skills)
	}
	first, err := s.readLists(ctx, kinds)
	if err != nil {
		return nil, err
	}
	return s.settle(ctx, first, s.pipe.target.pinned, kinds)
}

// readLists joins the server's own bytes into one document, so that a live list
// and a saved one go through the same parser.
func (s *Session) readLists(ctx context.Context, kinds []Kind) (*contract.Snapshot, error) {
	var doc bytes.Buffer
	fmt.Fprintf(&doc, `{"protocolVersion":%s`, jsonv.Compact(s.Protocol))
	fmt.Fprintf(&doc, `,"instructions":%s`, jsonv.Compact(s.Instructions))
	fmt.Fprintf(&doc, `,"serverInfo":%s`, orEmptyObject(s.ServerInfo))
	fmt.Fprintf(&doc, `,"capabilities":%s`, orEmptyObject(s.Capabilities))
	fmt.Fprintf(&doc, `,"clientCapabilities":%s`, s.capabilities)
	for _, kind := range kinds {
		entries, err := s.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&doc, `,%q:[`, kind)
		for i, entry := range entries {
			if i > 0 {
				doc.WriteByte(',')
			}
			doc.Write(entry)
		}
		doc.WriteByte(']')
	}
	doc.WriteByte('}')
	snapshot, err := cancellable.Do(ctx, func() (*contract.Snapshot, error) {
		return contract.Parse(bytes.ToValidUTF8(doc.Bytes(), []byte("\ufffd"))) // as clients read it
	})
	if err != nil {
		return nil, s.pipe.explain(StepList, fmt.Errorf("the list cannot be read: %w", err))
	}
	return snapshot, nil
}

func orEmptyObject(value json.RawMessage) json.RawMessage {
	if len(value) == 0 {
		return json.RawMessage("{}")
	}
	return value
}
