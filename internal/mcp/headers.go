package mcp

import (
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
)

// mirror sets the headers that repeat parts of a modern request for proxies.
func mirror(h http.Header, m message, schema gjson.Result) {
	if m.isReply() {
		return
	}
	h.Set("Mcp-Method", m.method())
	switch params := m.params(); m.method() {
	case "tools/call":
		mirrorParams(h, schema, params["arguments"])
		fallthrough
	case "prompts/get":
		h.Set("Mcp-Name", headerValue(params["name"].Str))
	case "resources/read":
		h.Set("Mcp-Name", headerValue(params["uri"].Str))
	}
}

// mirrorParams sets a header for each argument whose schema has x-mcp-header.
func mirrorParams(h http.Header, schema, arguments gjson.Result) {
	properties := members(members(schema)["properties"])
	for name, value := range members(arguments) {
		property, ok := properties[name]
		if !ok {
			continue
		}
		mirrorParams(h, property, value)
		header := members(property)["x-mcp-header"].Str
		if !isToken(header) {
			continue
		}
		switch header = "Mcp-Param-" + header; {
		case value.Type == gjson.String || value.IsBool():
			h.Set(header, headerValue(value.String()))
		case value.Type == gjson.Number && value.Num == math.Trunc(value.Num) && math.Abs(value.Num) < 1<<53:
			h.Set(header, strconv.FormatInt(int64(value.Num), 10))
		}
	}
}

// headerValue wraps in base64 what a header could not carry as it is.
func headerValue(s string) string {
	const prefix, suffix = "=?base64?", "?="
	if s != strings.TrimSpace(s) || strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) ||
		strings.HasPrefix(s, prefix) && strings.HasSuffix(s, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(s)) + suffix
	}
	return s
}

// isToken reports whether s can be a header's name.
func isToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
