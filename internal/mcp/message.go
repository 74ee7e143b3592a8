package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// modern is the stateless revision. Those before it, the legacy ones, open with initialize.
const modern = "2026-07-28"

// NewestLegacy is the last revision that opens with initialize.
const NewestLegacy = "2025-11-25"

// revisions lists those that we speak, the newest first.
var revisions = []string{modern, NewestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// Revisions returns those that we speak, the newest first.
func Revisions() []string { return slices.Clone(revisions) }

// The methods that open a conversation.
const (
	MethodDiscover    = "server/discover"
	MethodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
)

// MetaPrefix starts the keys of _meta that the specification defines.
const MetaPrefix = "io.modelcontextprotocol/"

// JSON-RPC's error codes.
const (
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
)

// The error codes that only modern servers use.
const (
	CodeHeaderMismatch    = -32020
	CodeMissingCapability = -32021
	CodeBadRevision       = -32022
)

// idOf is "" for a message without an id. 1 and "1" are alike, as some servers confuse them.
func idOf(m jsonrpc.Message) string { return m.ID.String() }

// RevisionOf returns the revision that a modern request names, or "".
func RevisionOf(m jsonrpc.Message) string {
	return jsonrpc.Members(m.Param("_meta"))[MetaPrefix+"protocolVersion"].Str
}

// malformedReply is not nil for what is meant as a reply and is not valid JSON.
// Passing over it would mean waiting for that reply until the deadline.
func malformedReply(data []byte) error {
	if !looksLikeReply(data) || json.Valid(data) {
		return nil
	}
	_, err := jsonv.Decode(data)
	if errors.Is(err, jsonv.ErrDepth) {
		return err
	}
	return fmt.Errorf("the server's reply is not valid JSON: %w", err)
}

func looksLikeReply(data []byte) bool {
	if bytes.HasPrefix(data, []byte(`{"result"`)) {
		return true
	}
	return bytes.HasPrefix(data, []byte("{")) &&
		bytes.Contains(data, []byte(`"result"`)) &&
		bytes.Contains(data, []byte(`"jsonrpc"`))
}

// OneLine copies JSON with its line breaks, which are only spacing, made spaces.
func OneLine(data []byte) []byte {
	line := bytes.Clone(bytes.TrimSpace(data))
	for i, c := range line {
		if c == '\n' || c == '\r' {
			line[i] = ' '
		}
	}
	return line
}
