//go:build interop

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// startProvider starts oidc-provider, and returns its URL. It replaces the refresh
// token of a public client at each use, and revokes the whole login if one is used twice.
func startProvider(t *testing.T) string {
	address := testenv.FreeAddress(t)
	cmd := exec.CommandContext(t.Context(), "node", "testdata/provider.cjs", address)
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(testenv.NPM(t, "oidc-provider@9.16.1"), "node_modules"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		if lines.Text() == "ready" {
			go io.Copy(io.Discard, stdout) //nolint:errcheck // it ends with the provider
			return "http://" + address
		}
	}
	_ = cmd.Wait()
	t.Fatalf("the provider did not start:\n%s", &stderr)
	return ""
}

// A guardedServer is an MCP server that takes only the provider's tokens.
type guardedServer struct {
	url, provider string

	mu      sync.Mutex
	expired map[string]bool // by each token seen
}

func startGuardedServer(t *testing.T, provider string) *guardedServer {
	fixedList := &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	server := mcp.NewServer(&mcp.Implementation{Name: "vendor", Version: "1.0.0"}, fixedList)
	server.AddTool(&mcp.Tool{Name: "read", Description: "Reads.", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	g := &guardedServer{provider: provider, expired: map[string]bool{}}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/.well-known/oauth-protected-resource/mcp":
			fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q]}`, g.url, provider)
		case g.accepts(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
			tools.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer scope="notes:read"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(web.Close)
	g.url = web.URL + "/mcp"
	return g
}

func (g *guardedServer) accepts(token string) bool {
	introspection := strings.Replace(g.provider, "//", "//notes:notes@", 1) + "/token/introspection"
	resp, err := http.PostForm(introspection, url.Values{"token": {token}})
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	var about struct {
		Active     bool
		Aud, Scope string
	}
	if json.NewDecoder(resp.Body).Decode(&about) != nil || !about.Active || about.Aud != g.url {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.expired[token] {
		return false
	}
	g.expired[token] = false
	return about.Scope == "notes:read"
}

// expireTokens refuses the access tokens seen so far, and returns how many those are.
func (g *guardedServer) expireTokens() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	for token := range g.expired {
		g.expired[token] = true
	}
	return len(g.expired)
}

// A machine runs mcpdrift in a project, as a user with a home folder of their own.
type machine struct {
	t             *testing.T
	project, home string
	env           []string
}

func newMachine(t *testing.T, project string, env ...string) machine {
	home := t.TempDir()
	env = append(env, "HOME="+home, "XDG_CONFIG_HOME="+home, "AppData="+home)
	return machine{t: t, project: project, home: home, env: env}
}

func (m machine) command(line string) *exec.Cmd {
	cmd := exec.Command(testenv.Build(m.t, program), strings.Fields(line)...)
	cmd.Dir = m.project
	cmd.Env = append(os.Environ(), m.env...)
	return cmd
}

// run checks a command's exit code, and a part of its output.
func (m machine) run(line string, code int, says string) {
	m.t.Helper()
	cmd := m.command(line)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), says) {
		m.t.Errorf("%s: exit %d, want %d and %q:\n%s", line, cmd.ProcessState.ExitCode(), code, says, output)
	}
}

// logIn runs a login command, and takes the user's part in it.
func (m machine) logIn(line string) {
	m.t.Helper()
	cmd := m.command(line + " --no-browser --timeout 1m")
	stdout, _ := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	var output strings.Builder
	lines := bufio.NewScanner(io.TeeReader(stdout, &output))
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "  http://") {
			consent(m.t, strings.TrimSpace(lines.Text()))
		}
	}
	if err := cmd.Wait(); err != nil || !strings.Contains(output.String(), "Logged in to vendor") {
		m.t.Fatalf("%s: %v\n%s", line, err, &output)
	}
}

// consent fills in the provider's pages, as a user in a browser would.
func consent(t *testing.T, address string) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	form := regexp.MustCompile(`(?s)action="([^"]+)".*name="prompt" value="(\w+)"`)
	resp, err := browser.Get(address)
	for err == nil {
		page, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		found := form.FindStringSubmatch(string(page))
		if found == nil {
			if !strings.Contains(string(page), "You can close this page") {
				t.Errorf("the browser ended at:\n%s", page)
			}
			return
		}
		action, _ := resp.Request.URL.Parse(found[1])
		resp, err = browser.PostForm(action.String(), url.Values{"prompt": {found[2]}, "login": {"ada"}, "password": {"x"}})
	}
	t.Error(err)
}

// projectWith returns a new project whose server, vendor, has the given login settings.
func projectWith(t *testing.T, vendor *guardedServer, login string) string {
	dir := t.TempDir()
	config := fmt.Sprintf("servers: {vendor: {url: %q, login: %s}}", vendor.url, login)
	if err := os.WriteFile(filepath.Join(dir, "mcpdrift.yaml"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLoginAgainstOIDCProvider(t *testing.T) {
	testenv.Need(t, "sh")
	provider := startProvider(t)
	for name, story := range map[string]func(*testing.T, *guardedServer){
		"on a laptop":         loginOnALaptop,
		"in CI":               loginInCI,
		"a registered client": loginAsRegisteredClient,
	} {
		t.Run(name, func(t *testing.T) { story(t, startGuardedServer(t, provider)) })
	}
}

func loginOnALaptop(t *testing.T, vendor *guardedServer) {
	laptop := newMachine(t, t.TempDir())
	laptop.run("pin vendor --url "+vendor.url, 3, "mcpdrift login vendor")
	laptop.logIn("login vendor --url " + vendor.url)
	laptop.run("pin vendor --url "+vendor.url, 0, "Pinned 1 tool")
	if used := vendor.expireTokens(); used != 1 {
		t.Errorf("%d access tokens were used while the first was good", used)
	}

	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { laptop.run("check", 0, "no drift") })
	}
	runs.Wait()
	if used := vendor.expireTokens(); used != 2 {
		t.Errorf("four runs at once refreshed %d times", used-1)
	}
	laptop.run("check", 0, "no drift")

	// A copy of the login shows that logout ends it at the provider too.
	copied := newMachine(t, laptop.project)
	if err := os.CopyFS(copied.home, os.DirFS(laptop.home)); err != nil {
		t.Fatal(err)
	}
	laptop.run("logout vendor", 0, "revoked")
	laptop.run("logout vendor", 0, "no login")
	laptop.run("check", 3, "mcpdrift login vendor")
	copied.run("check", 3, "Log in again, with: mcpdrift login vendor")
}

func loginInCI(t *testing.T, vendor *guardedServer) {
	project := projectWith(t, vendor, `{secret: "${VENDOR_LOGIN}", save_command: "test ! -e broken && cat >vault"}`)
	saved := func() string {
		secret, _ := os.ReadFile(filepath.Join(project, "vault"))
		return "VENDOR_LOGIN=" + string(secret)
	}
	laptop := newMachine(t, project)
	laptop.logIn("login vendor --ci")
	laptop.run("pin", 3, "not logged in")

	// Each job has a new machine, and the secret as the last one saved it.
	first := saved()
	job := newMachine(t, project, first)
	job.run("pin", 0, "Pinned 1 tool")
	vendor.expireTokens()
	job.run("check", 0, "no drift") // though its variable is now two tokens behind
	if saved() == first {
		t.Error("the new refresh token was not saved")
	}
	newMachine(t, project, saved()).run("check", 0, "no drift")

	broken := filepath.Join(project, "broken")
	if err := os.WriteFile(broken, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	job = newMachine(t, project, saved())
	job.run("check", 3, "the new refresh token was not saved")
	os.Remove(broken)
	job.run("check", 0, "no drift")
	newMachine(t, project, saved()).run("check", 0, "no drift")

	newMachine(t, project, saved()).run("logout vendor --ci", 0, "revoked")
	newMachine(t, project, saved()).run("check", 3, "Log in again, with: mcpdrift login vendor --ci")
}

func loginAsRegisteredClient(t *testing.T, vendor *guardedServer) {
	const settings = `{client_id: registered, client_secret: "${CLIENT_SECRET}", redirect_url: "http://%s/back"}`
	project := projectWith(t, vendor, fmt.Sprintf(settings, testenv.FreeAddress(t)))
	laptop := newMachine(t, project, "CLIENT_SECRET=open+sesame/42")
	laptop.logIn("login vendor")
	vendor.expireTokens()
	laptop.run("pin", 0, "Pinned 1 tool")
	laptop.run("logout vendor", 0, "revoked")
}

func TestLoginAgainstThePythonSDK(t *testing.T) {
	address := testenv.FreeAddress(t)
	redirect := "http://" + testenv.FreeAddress(t) + "/callback"
	cmd := exec.CommandContext(t.Context(), testenv.Python(t, testenv.PythonSDK), "testdata/authority.py", address, redirect)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
	}
	vendor := &guardedServer{url: "http://" + address + "/mcp"}
	registered := func(id string) string {
		return fmt.Sprintf(`{client_id: %s, client_secret: "${SECRET}", redirect_url: %q}`, id, redirect)
	}
	for _, login := range []string{"{}", registered("client_secret_basic"), registered("client_secret_post")} {
		laptop := newMachine(t, projectWith(t, vendor, login), "SECRET=s3cret")
		laptop.logIn("login vendor")
		laptop.run("pin vendor", 0, "Pinned 1 tool")
		laptop.run("check vendor", 0, "no drift")
		laptop.run("logout vendor", 0, "evoked")
	}
}
