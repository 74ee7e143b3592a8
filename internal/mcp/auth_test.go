package mcp

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/secret"
)

func TestTokenCommand(t *testing.T) {
	url := listen(t, handler(func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
		return r.Header.Get("Authorization") != "Bearer "+key && status("", 401, "")(w, r, m)
	}))
	expect(deadline(t, time.Minute), t, Target{URL: url}, "auth: needs credentials")
	for quirk, want := range map[string]string{
		"token":  "2025-11-25 a b",
		"crash":  "auth: exit status 7|bad key",
		"none":   "auth: printed nothing",
		"banner": "auth: more than a token",
	} {
		command := quirky(quirk)
		masker := new(secret.Masker)
		target := Target{URL: url, TokenCommand: []string{command.Command}, Env: command.Env, Masker: masker}
		expect(deadline(t, time.Minute), t, target, want)
		if quirk == "token" && len(masker.Known(key)) == 0 {
			t.Error("the token was not registered")
		}
	}
}

func TestOAuth(t *testing.T) {
	const ok = "2025-11-25 a b"
	for mode, want := range map[string]string{
		"challenge": ok, "well-known": ok, "token URL": ok, "revoked": ok,
		"redirected metadata": ok, "gateway": ok, "no resource": ok, "other resource": ok,
		"wrong secret":   "auth: invalid_client|client_secret",
		"wrong issuer":   "auth: another issuer",
		"wrong resource": "auth: another resource",
	} {
		t.Run(mode, func(t *testing.T) {
			var issued atomic.Int32
			as := http.NewServeMux()
			issuer := strings.Replace(listen(t, as), "/mcp", "/tenant", 1)
			server := httptest.NewUnstartedServer(nil)
			url := "http://" + server.Listener.Addr().String() + "/mcp"
			unless := func(wrong, value string) string {
				if mode == wrong {
					return value + "-other"
				}
				return value
			}
			as.HandleFunc("/tenant/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"issuer":%q,"token_endpoint":%q}`, unless("wrong issuer", issuer), issuer+"/token")
			})
			resource := url
			as.HandleFunc("POST /tenant/token", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				id, password, _ := r.BasicAuth()
				got := []string{id, password, r.FormValue("resource"), r.FormValue("scope"), r.FormValue("grant_type")}
				if r.Header.Get("X-Gateway") != "" {
					t.Error("the server's headers reached another origin")
				}
				if !slices.Equal(got, []string{"ci", key, resource, "read", "client_credentials"}) {
					w.WriteHeader(http.StatusUnauthorized)
					fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, r.FormValue("client_secret"))
					return
				}
				fmt.Fprintf(w, `{"access_token":"issued-%d","token_type":"Bearer","expires_in":3600}`, issued.Add(1))
			})
			metadata := "/.well-known/oauth-protected-resource/mcp"
			challenge := "Bearer"
			valid := int32(1)
			client := &OAuth{ClientID: "ci", ClientSecret: unless("wrong secret", key)}
			switch mode {
			case "challenge":
				metadata = "/mcp/about"
				challenge = `Bearer resource_metadata="` + url + `/about"`
			case "token URL":
				metadata = ""
				client.TokenURL = issuer + "/token"
				client.Scopes = []string{"read"}
			case "revoked":
				valid = 2
			case "redirected metadata":
				metadata = "/moved"
			case "no resource":
				client.Resource = "none"
				resource = ""
			case "other resource":
				client.Resource = "api://notes"
				resource = client.Resource
			}
			server.Config.Handler = handler(func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
				if mode == "gateway" && r.Header.Get("X-Gateway") == "" {
					return status("", 403, "")(w, r, m)
				}
				if mode == "redirected metadata" && strings.HasPrefix(r.URL.Path, "/.well-known") {
					return status("", 301, "", "Location", metadata)(w, r, m)
				}
				if r.URL.Path == metadata {
					fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read"]}`,
						unless("wrong resource", url), issuer)
					return true
				}
				return r.Header.Get("Authorization") != fmt.Sprint("Bearer issued-", valid) &&
					status("", 401, "", "WWW-Authenticate", challenge)(w, r, m)
			})
			server.Start()
			defer server.Close()
			target := Target{URL: url, OAuth: client, Headers: map[string]string{"X-Gateway": "team"}}
			expect(deadline(t, time.Minute), t, target, want)
			if want == ok && issued.Load() != valid {
				t.Errorf("%d tokens were issued, want %d", issued.Load(), valid)
			}
		})
	}
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(handler(nil))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ctx := deadline(t, time.Minute)
	file := filepath.Join(t.TempDir(), "ca.pem")
	expect(ctx, t, Target{URL: server.URL}, "connect: certificate|ca_file")
	expect(ctx, t, Target{URL: server.URL, CAFile: file}, "connect: ca.pem|PEM")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(file, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(ctx, t, Target{URL: server.URL, CAFile: file}, "2025-11-25 a b")
}

// checkURL only reads the address: nothing is resolved or dialled.
func TestCredentialsNeedHTTPS(t *testing.T) {
	bearer := map[string]string{"Authorization": "Bearer " + key}
	for _, c := range []struct {
		target Target
		ok     bool
	}{
		{Target{URL: "http://notes.invalid", Headers: bearer}, false},
		{Target{URL: "http://localhost.invalid", OAuth: &OAuth{}}, false},
		{Target{URL: "http://notes.invalid?api_key=" + key}, false},
		{Target{URL: "http://notes.invalid", Headers: map[string]string{"X-Team": "docs"}}, true},
		{Target{URL: "https://notes.invalid", Headers: bearer}, true},
		{Target{URL: "http://[::1]", Headers: bearer}, true},
	} {
		_, err := checkURL(c.target)
		if (err == nil) != c.ok {
			t.Errorf("%s: got %v", c.target.URL, err)
		}
	}
}
