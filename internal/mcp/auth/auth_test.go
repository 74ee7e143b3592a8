package auth

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/secret"
)

func parseURL(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestChallenge(t *testing.T) {
	scope := map[string]string{"scope": "a, b"}
	for _, c := range []struct {
		values []string
		want   map[string]string
	}{
		{[]string{`BEARER Scope="a, b"`}, scope},
		{[]string{`Basic realm="x", Bearer scope="a, b", DPoP scope="c"`}, scope},
		{[]string{`Basic realm="never closed`, `Bearer scope="a, b"`}, scope},
		{[]string{`Basic scope="a, b"`}, nil},
		{nil, nil},
	} {
		got := Challenge(http.Header{"Www-Authenticate": c.values})
		if !maps.Equal(got, c.want) {
			t.Errorf("%q: got %v", c.values, got)
		}
	}
}

func TestSourceKeepsATokenWhileItIsGood(t *testing.T) {
	for name, c := range map[string]struct {
		expiry        time.Time
		refused, want string
	}{
		"no expiry":           {want: "token-1"},
		"far from expiry":     {expiry: time.Now().Add(time.Hour), want: "token-1"},
		"near expiry":         {expiry: time.Now().Add(time.Second), want: "token-2"},
		"refused":             {refused: "token-1", want: "token-2"},
		"another was refused": {refused: "token-0", want: "token-1"},
	} {
		issued := 0
		masker := new(secret.Masker)
		source := newSource(func(context.Context) (token, error) {
			issued++
			return token{fmt.Sprint("token-", issued), c.expiry}, nil
		}, masker)
		if _, err := source.Token(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		got, err := source.Token(t.Context(), c.refused)
		if got != c.want || masker.Mask(got) != secret.Hidden {
			t.Errorf("%s: got %q, %v; want %q, masked", name, got, err, c.want)
		}
	}
}

func TestTokenIn(t *testing.T) {
	for _, output := range []string{"abc", "bearer  abc\r\n", "\ufeffBearer abc\n", "\xff\xfea\x00b\x00c\x00\n\x00"} {
		if got := tokenIn(output); got != "abc" {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

// checkAddress and isPartOf only read addresses: nothing is resolved or dialled.
func TestAddressesThatAServerSupplies(t *testing.T) {
	remote := Server{URL: parseURL(t, "https://notes.invalid/team/mcp")}
	for address, want := range map[string]bool{
		"https://login.invalid/token": true,
		"http://login.invalid/token":  false,
		"https://LOCALHOST/token":     false,
		"http://[::1]/token":          false,
		"file:///token":               false,
		"":                            false,
	} {
		if err := remote.checkAddress(address); (err == nil) != want {
			t.Errorf("the address %q: got %v", address, err)
		}
	}
	for resource, want := range map[string]bool{
		"https://notes.invalid/team/mcp": true,
		"https://NOTES.invalid:443/":     true,
		"https://notes.invalid/team":     true,
		"https://notes.invalid/te":       false,
		"https://notes.invalid:8443":     false,
		"https://other.invalid/team/mcp": false,
	} {
		if remote.isPartOf(resource) != want {
			t.Errorf("the resource %q: want %v", resource, want)
		}
	}
}

// The server has no resource metadata, as in 2025-03-26, takes the secret only
// in the form, and is busy at first.
func TestServerThatIssuesItsOwnTokens(t *testing.T) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"token_endpoint":%q,"token_endpoint_auth_methods_supported":["client_secret_post"]}`,
			server.URL, server.URL+"/token")
	})
	var asked atomic.Int32
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != "open-sesame" {
			t.Error("the secret is not in the form")
		}
		if asked.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"issued"}`)
	})
	client := OAuth{ClientID: "ci", ClientSecret: "open-sesame"}
	source := client.Source(Server{URL: parseURL(t, server.URL+"/mcp"), Transport: http.DefaultTransport})
	got, err := source.Token(t.Context(), "")
	if got != "issued" {
		t.Errorf("got %q, %v", got, err)
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSecretIsNotSentOverPlainHTTP(t *testing.T) {
	offline := roundTripFunc(func(r *http.Request) (*http.Response, error) {
		return nil, fmt.Errorf("a request was made to %s", r.URL)
	})
	client := OAuth{ClientID: "ci", ClientSecret: "open-sesame", TokenURL: "http://login.invalid/token"}
	_, err := client.Source(Server{URL: parseURL(t, "https://notes.invalid"), Transport: offline}).Token(t.Context(), "")
	if err == nil || !strings.Contains(err.Error(), "was not sent") {
		t.Errorf("got %v", err)
	}
}

func TestARemoteServerDoesNotChooseWhereTheSecretGoes(t *testing.T) {
	const origin = "https://notes.invalid"
	remote := roundTripFunc(func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		switch r.URL.Path {
		case "/.well-known/oauth-authorization-server":
			fmt.Fprintf(w, `{"issuer":%q,"token_endpoint":%q}`, origin, origin+"/token")
		case "/token":
			t.Error("the secret was sent")
		default:
			w.WriteHeader(http.StatusNotFound)
		}
		return w.Result(), nil
	})
	client := OAuth{ClientID: "ci", ClientSecret: "open-sesame"}
	_, err := client.Source(Server{URL: parseURL(t, origin+"/mcp"), Transport: remote}).Token(t.Context(), "")
	if !strings.Contains(fmt.Sprint(err), `token_url: "`+origin+`/token"`) {
		t.Errorf("the error is %v", err)
	}
}
