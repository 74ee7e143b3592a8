package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestOverHTTP runs testdata/http, where $ORIGIN is that of [teamServer], and $LOGIN a login to it with the scope read.
func TestOverHTTP(t *testing.T) {
	server := httptest.NewServer(teamServer())
	t.Cleanup(server.Close)
	login := fmt.Sprintf(`{"formatVersion":1,"id":"1","origin":%q,"tokenUrl":"%[1]s/token","clientId":"ci",`+
		`"scopes":["read"],"refreshToken":"to-renew"}`, server.URL)
	params := scriptParams(t, "testdata/http")
	setPath := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("ORIGIN", server.URL)
		env.Setenv("LOGIN", "mcpdrift-login."+base64.RawURLEncoding.EncodeToString([]byte(login)))
		return setPath(env)
	}
	testscript.Run(t, params)
}

// teamServer serves /mcp. It names itself after the X-Team header, if one is sent at all,
// and refuses calls of list_audits for want of a scope.
func teamServer() http.Handler {
	serve := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		name := "no team"
		if teams := r.Header.Values("X-Team"); teams != nil {
			name = "team " + strings.Join(teams, ",")
		}
		server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1.0.0"}, nil)
		for _, name := range []string{"list_audits", "list_notes"} {
			tool := &mcp.Tool{
				Name: name, Description: "Lists them.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
				InputSchema: json.RawMessage(`{"type": "object", "properties": {}}`),
			}
			server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "One."}}}, nil
			})
		}
		return server
	}, &mcp.StreamableHTTPOptions{Stateless: true})

	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Name") == "list_audits" {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="audit"`)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		serve.ServeHTTP(w, r)
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "issued-to-ci", "token_type": "Bearer", "expires_in": 3600}`)
	})
	return mux
}
