package auth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A fakeIssuer is an MCP server that is its own authorization server. It replaces
// the refresh token at each use, and takes none twice.
type fakeIssuer struct {
	Server
	metadata      map[string]any
	duringRefresh func()
	scope         string // that it grants

	mu     sync.Mutex
	issued int
}

func newFakeIssuer(t *testing.T) *fakeIssuer {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, home)
	}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f := &fakeIssuer{
		Server:        Server{URL: parseURL(t, server.URL+"/mcp"), Transport: http.DefaultTransport},
		duringRefresh: func() {},
		metadata: map[string]any{
			"issuer":                           server.URL,
			"authorization_endpoint":           server.URL + "/authorize",
			"token_endpoint":                   server.URL + "/token",
			"code_challenge_methods_supported": []string{"S256"},
		},
	}
	f.Masker = new(secret.Masker)
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(f.metadata)
	})
	mux.HandleFunc("POST /token", f.issue)
	return f
}

func (f *fakeIssuer) issue(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	spent := r.FormValue("refresh_token")
	if spent != "" {
		f.duringRefresh()
	}
	if spent != "" && spent != fmt.Sprint("refresh-", f.issued) || r.FormValue("resource") != f.URL.String() {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"%s is spent"}`, spent)
		return
	}
	f.issued++
	fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","scope":%q}`, f.issued, f.scope)
}

// logIn has the user paste an address with the given query, after one of another login.
func (f *fakeIssuer) logIn(t *testing.T, l Login, clientID, query string) (Welcome, error) {
	pasted, keyboard := io.Pipe()
	defer keyboard.Close()
	visit := func(address string) {
		state := parseURL(t, address).Query().Get("state")
		go fmt.Fprintf(keyboard, "/?state=other&error=stale\r\n '/callback?state=%s&%s' \r\n", state, query)
	}
	request := Authorization{ClientID: clientID, Visit: visit, Pasted: pasted, ForCI: l.SaveCommand != nil}
	return l.LogIn(t.Context(), f.Server, request)
}

// logInForCI returns a login whose secret is saved in a file, and what reads that file.
func (f *fakeIssuer) logInForCI(t *testing.T) (Login, func() string) {
	testenv.Need(t, "sh")
	l := Login{Name: "vendor", SaveCommand: []string{"sh", "-c", "cat >vault"}, Dir: t.TempDir()}
	saved := func() string {
		data, _ := os.ReadFile(filepath.Join(l.Dir, "vault"))
		return string(data)
	}
	if _, err := f.logIn(t, l, "app", "code=c"); err != nil {
		t.Fatal(err)
	}
	l.Secret = saved()
	return l, saved
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func TestLoginIsPrivateAndBoundToItsOrigin(t *testing.T) {
	f := newFakeIssuer(t)
	l := Login{Name: "vendor"}
	welcome, err := f.logIn(t, l, "app", "code=c")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]os.FileMode{welcome.File: 0o600, filepath.Dir(welcome.File): 0o700} {
		info, err := os.Stat(path)
		if err != nil || info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if !l.AppliesTo(f.URL) || l.AppliesTo(parseURL(t, "https://other.invalid/mcp")) {
		t.Error("the login is not bound to its origin")
	}
	if masked := f.Masker.Mask("access-1 refresh-1"); masked != secret.Hidden+" "+secret.Hidden {
		t.Errorf("the masker leaves %q", masked)
	}
}

func TestLoginsThatAreRefused(t *testing.T) {
	const namesItself = "authorization_response_iss_parameter_supported"
	for name, c := range map[string]struct {
		metadata              map[string]any
		clientID, query, want string
	}{
		"no PKCE":          {map[string]any{"code_challenge_methods_supported": nil}, "app", "", "PKCE"},
		"page is not http": {map[string]any{"authorization_endpoint": "file:///page"}, "app", "", "authorization endpoint"},
		"no registration":  {nil, "", "", "set login.client_id"},
		"another issuer":   {nil, "app", "code=c&iss=https://other.invalid", "was not used"},
		"its error":        {nil, "app", "error=no&iss=https://other.invalid", "was not used"},
		"issuer unnamed":   {map[string]any{namesItself: true}, "app", "code=c", "was not used"},
		"user says no":     {nil, "app", "error=access_denied", "refused: access_denied"},
		"no code":          {nil, "app", "", "without a code"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeIssuer(t)
			maps.Copy(f.metadata, c.metadata)
			l := Login{Name: "vendor"}
			_, err := f.logIn(t, l, c.clientID, c.query)
			wantError(t, err, c.want)
			if f.issued > 0 || l.AppliesTo(f.URL) {
				t.Error("a token was issued or stored")
			}
		})
	}
}

func TestRunsAtOnceSpendARefreshTokenOnce(t *testing.T) {
	f := newFakeIssuer(t)
	l, _ := f.logInForCI(t)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if got, err := l.Source(f.Server).Token(t.Context(), ""); got != "access-2" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	runs.Wait()
}

func TestAnInterruptedRefreshIsStillSaved(t *testing.T) {
	f := newFakeIssuer(t)
	l, saved := f.logInForCI(t)
	ctx, interrupt := context.WithCancel(t.Context())
	f.duringRefresh = func() {
		interrupt()
		time.Sleep(20 * time.Millisecond)
	}
	_, _ = l.Source(f.Server).Token(ctx, "")
	if g, err := parseSecret(saved()); err != nil || g.RefreshToken != "refresh-2" || g.AccessToken != "" {
		t.Errorf("the secret holds %+v, %v", g, err)
	}
}

func TestASecretIsNotSpentInVain(t *testing.T) {
	f := newFakeIssuer(t)
	good, _ := f.logInForCI(t)
	elsewhere := f.Server
	elsewhere.URL = &url.URL{Scheme: "https", Host: "other.invalid"}
	_, err := good.Source(elsewhere).Token(t.Context(), "")
	wantError(t, err, "login.secret is for "+web.Origin(f.URL))

	for want, spoil := range map[string]func(*Login){
		"cannot be run":    func(l *Login) { l.SaveCommand = []string{"mcpdrift-no-such-program"} },
		"is not a value":   func(l *Login) { l.Secret = "refresh-1" },
		"is damaged":       func(l *Login) { l.Secret = l.Secret[:len(secretPrefix)+40] },
		"a newer mcpdrift": func(l *Login) { l.Secret = (&grant{FormatVersion: grantFormat + 1}).secret() },
	} {
		l := good
		spoil(&l)
		_, err := l.Source(f.Server).Token(t.Context(), "")
		wantError(t, err, want)
	}
	if f.issued != 1 {
		t.Errorf("%d tokens were issued", f.issued)
	}
}

func TestAnExpiredLoginSaysSoWithoutItsToken(t *testing.T) {
	f := newFakeIssuer(t)
	l, _ := f.logInForCI(t)
	f.issued++
	f.Masker = new(secret.Masker)
	_, err := l.Source(f.Server).Token(t.Context(), "")
	wantError(t, err, "invalid_grant [masked] is spent\nLog in again, with: mcpdrift login vendor --ci")
}

// The text is as version 1 wrote it, and must open in every later release.
func TestStoredLoginOfFormatOne(t *testing.T) {
	const stored = `{"formatVersion":1,"id":"I","generation":3,"origin":"https://notes.invalid:443",` +
		`"issuer":"https://id.invalid","tokenUrl":"https://id.invalid/t","revocationUrl":"https://id.invalid/r",` +
		`"resource":"https://notes.invalid/mcp","clientId":"c","clientSecret":"s","authMethod":"client_secret_post",` +
		`"refreshToken":"r","accessToken":"a","expiry":"2027-01-01T00:00:00Z","unsaved":true}`
	g, err := parseGrant([]byte(stored))
	if err != nil || string(g.bytes()) != stored {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestLoginWithoutMetadata(t *testing.T) {
	f := newFakeIssuer(t)
	wantsToken := true
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			f.issue(w, r)
		case r.URL.Path == "/mcp" && wantsToken:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.NotFound(w, r)
		}
	}))
	defer old.Close()
	f.URL = parseURL(t, old.URL+"/mcp")
	if _, err := f.logIn(t, Login{Name: "vendor"}, "app", "code=c"); err != nil {
		t.Error(err)
	}
	wantsToken = false
	_, err := f.logIn(t, Login{Name: "vendor"}, "app", "code=c")
	wantError(t, err, "no metadata")
}

func TestScopeAdviceKeepsThePresentScopes(t *testing.T) {
	f := newFakeIssuer(t)
	f.scope = "notes:read profile"
	l := Login{Name: "vendor"}
	testenv.Must(f.logIn(t, l, "app", "code=c"))
	const want = "Set login.scopes to [notes:read, notes:write, profile], and log in again with: mcpdrift login vendor"
	if got := l.ScopeAdvice(f.URL, []string{"notes:write", "profile"}); got != want {
		t.Errorf("got %q", got)
	}
}
