package config

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/mcp/auth"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

var update = flag.Bool("update", false, "rewrite generated files")

const (
	token = "k9Zq3Xv7" + "Lm2Rt8Wb4Nc6"
	other = "p4Hs8Jd2" + "Fg6Ty1Ub5Ek9"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func fromText(src string) (*File, error) {
	doc, err := yamlfile.Parse("m.yaml", []byte(src))
	if err != nil {
		return nil, err
	}
	return decode(doc, onDisk(doc))
}

func TestVersion1(t *testing.T) {
	t.Setenv("NOTES_KEY", token)
	t.Setenv("VENDOR_SECRET", other+"\n")
	f := testenv.Must(Load(filepath.Join("testdata", "v1.yaml")))
	var names []string
	for _, s := range f.Servers {
		names = append(names, s.Name)
	}
	equal(t, names, []string{"notes", "vendor", "internal", "saved"})
	equal(t, f.Variables(), []string{"NOTES_KEY", "VENDOR_SECRET"})
	notes := f.Server("notes")
	vendor := f.Server("vendor")
	m := new(secret.Masker)
	equal(t, []any{notes.Timeout, notes.Resources}, []any{90 * time.Second, true})
	equal(t, testenv.Must(notes.Target(m)), mcp.Target{
		Command: "go", Args: []string{"run", "./notes", "--port", "010", "fast"}, Dir: ".", InheritEnv: true, Masker: m,
		Env:          map[string]string{"NOTES_KEY": token, "RETRIES": "1.10", "NOTES_REGION": "eu west"},
		Capabilities: []byte(`{"experimental":{"n":12345678901234567890,"since":"2025-11-25"},"sampling":{}}`),
	})
	equal(t, testenv.Must(vendor.Target(m)), mcp.Target{
		URL: "https://mcp.example.com/mcp", Headers: map[string]string{"X-Team": "platform"}, Dir: "testdata", Masker: m,
		Login: &auth.Login{Name: "vendor", Dir: "testdata"},
		OAuth: &mcp.OAuth{
			ClientID: "ci", ClientSecret: other, Scopes: []string{"read"}, TokenURL: "https://id.example.com/token",
		},
		CAFile: filepath.Join("testdata", "ca.pem"),
	})
	equal(t, testenv.Must(f.Server("internal").Target(m)).TokenCommand, []string{"vault", "read", "mcp"})
	equal(t, m.Mask(token+" platform eu west "+other), "[masked] platform eu west [masked]")
	equal(t, f.Policy(vendor), rules.Policy{
		Name: "vendor", Uses: []string{"search", "get_*"}, Clients: []string{"openai-strict", "anthropic-strict"},
		Severities: map[string]rules.Severity{"description-missing": rules.Off, "tool-removed": rules.Breaking},
		Waivers: []rules.Waiver{
			{Rule: "description-missing", Reason: "tracked elsewhere"},
			{ID: "012345678901", Reason: "nobody sorts by relevance", Until: "2027-03-31"},
			{Rule: "input-enum-narrowed", Tool: "get_*", Reason: "agreed with the vendor"},
		},
		Masks:  []rules.Mask{{Path: "/instructions", Pattern: `\d{4}-\d\d-\d\d`}, {Tool: "search", Path: "/description"}},
		Limits: map[string]rules.Limits{"default": {}},
	})
	equal(t, f.Policy(notes).Severities["tool-removed"], rules.Warning)
	equal(t, (*File)(nil).Policy(nil), rules.Policy{})
}

// With no safe_actions, every tool marked read-only is safe, so an empty one must stay distinct.
func TestActions(t *testing.T) {
	for block, want := range map[string]Actions{
		"{}":                       nil,
		"{safe_actions: }":         {},
		"{safe_actions: [a, b.c]}": {"a", "b.c"},
		"{safe_actions: [{tool: t, actions: [a, b]}]}":                 {"t.a", "t.b"},
		"{safe_actions: [{resource: t, operation: a}]}":                {"t.a"},
		"{safe_actions: {t: [a], u: only reads, v: , w: {action: a}}}": {"t.a", "u", "v", "w.a"},
	} {
		file := testenv.Must(fromText("servers: {s: {smoke_test: " + block + "}}"))
		equal(t, file.Servers[0].Smoke.SafeActions, want)
	}
}

func TestMissingFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := Load("mcpdrift.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	testenv.Must(0, os.WriteFile("mcpdrift.yml", nil, 0o644))
	if _, err := Load("mcpdrift.yaml"); errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "rename") {
		t.Errorf("got %v", err)
	}
}

var faults = []struct{ src, want string }{
	{"version: 2\nlater: 1", `m.yaml:1: has format version 2, and this mcpdrift reads up to 1; upgrade`},
	{"version: 1.4.0", `m.yaml:1: version is that of the file's format`},
	{"mcpServers: {}", `under import`},
	{"servers:\n  a:\n    comand: x", `m.yaml:3: a: unknown key "comand"; did you mean "command"?`},
	{"servers:\n  a:\n    envFile: x", `did you mean "env_file"?`},
	{"servers:\n  a:\n    type: http", `unknown key "type"; there are command, args,`},
	{"servers:\n  - a", `m.yaml:1: servers must be a mapping`},
	{"servers:\n  a:\n    args: -y x", `m.yaml:3: args must be a list`},
	{"servers:\n  a:\n    timeout: 30", `m.yaml:3: timeout: "30" is not a duration`},
	{"servers:\n  a:\n    env:\n      K:", `m.yaml:4: K has no value`},
	{"servers:\n  a:\n    env: {K: ${K}}", `m.yaml:3: not valid YAML`},
	{"servers:\n  a:\n    headers: Bearer " + token, `m.yaml:3: headers must be a mapping`},
	{"servers:\n  a:\n    url: u\n    cwd: c", `m.yaml:4: cwd does not go with url alone; it needs a command`},
	{"servers:\n  a:\n    oauth: {client_id: i}", `m.yaml:3: oauth needs the key "client_secret"`},
	{"servers:\n  ../a: {}", `m.yaml:2: "../a" cannot name a server`},
	{"servers:\n  a: {}\n  A: {}", `m.yaml:3: "a" and "A" would share a folder`},
	{"rules:\n  tool-remved: off", `m.yaml:2: rules: unknown rule "tool-remved"; did you mean "tool-removed"?`},
	{"rules:\n  tool-removed: error", `m.yaml:2: tool-removed: unknown severity "error"`},
	{"clients: [chatgpt]", `unknown client "chatgpt"; there are anthropic-strict`},
	{"waivers:\n  - id: a", `m.yaml:2: item 1 of waivers needs the key "reason"`},
	{"waivers:\n  - reason: r", `either an id, or a rule`},
	{"waivers:\n  - {id: tool-removed, reason: r}", `write rule: tool-removed`},
	{"waivers:\n  - {id: a, reason: r, until: 01/02/2027}", `m.yaml:2: until: "01/02/2027" is not a date`},
	{"waivers:\n  - {id: a, reason: r, until: ''}", `m.yaml:2: until: "" is not a date`},
	{"masks:\n  - path: /a\n    pattern: (", `m.yaml:3: pattern: error parsing regexp`},
	{"masks:\n  - path: inputSchema.title", `as in "/inputSchema/title"`},
	{"servers:\n  a:\n    token_command: {a: b}", `m.yaml:3: token_command must be a list`},
	{"rules:\n  tool-removed: [off]", `m.yaml:2: tool-removed must be a single value`},
}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		_, err := fromText(c.src)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), token) {
			t.Errorf("%q: got %v, want %s", c.src, err, c.want)
		}
	}
}

func TestTargetFaults(t *testing.T) {
	t.Setenv("EMPTY_TOKEN", "")
	t.Chdir(t.TempDir())
	testenv.Must(0, os.WriteFile("bad.env", []byte("A='"+token), 0o644))
	for entry, want := range map[string]string{
		"uses: [a]": "m.yaml:2: a has no command or url",
		"command: c\n    args:\n      - ${NO_A}\n      - ${NO_B}": "m.yaml:5: the variable NO_A is not set; " +
			"set it, or write ${NO_A:-default}\n" +
			"m.yaml:6: the variable NO_B",
		"url: u\n    headers: {Authorization: 'Bearer ${EMPTY_TOKEN}'}": "m.yaml:4: the variable EMPTY_TOKEN is empty",
		"url: localhost:80": "starts with https://",
		"url: https://a\n    headers: {Authorization: Bearer $TOKEN}": "write ${TOKEN}",
		"url: https://a\n    headers: {Authorization: 'Bearer '}":     "no token follows Bearer",
		"url: ${env:URL}":                   "m.yaml:3: a variable is written ${NAME}",
		"url: ${NO_A:-}":                    "is empty once its variables are filled in",
		"command: npx -y server":            `move what follows "npx" to args`,
		"command: c\n    env_file: no.env":  "m.yaml:4: cannot read env_file",
		"command: c\n    env_file: bad.env": "m.yaml:4: bad.env must hold lines of NAME=value",
	} {
		_, err := testenv.Must(fromText("servers:\n  a:\n    " + entry)).Servers[0].Target(nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("%q: got %v, want %s", entry, err, want)
		}
	}
}

func TestExpansionHappensOnce(t *testing.T) {
	t.Setenv("A", "${B}")
	s := testenv.Must(fromText(`servers: {a: {command: c, args: ["${A}", "$${A}", $A, "${NO_B:-x y}"]}}`)).Servers[0]
	equal(t, testenv.Must(s.Target(nil)).Args, []string{"${B}", "${A}", "$A", "x y"})
}

func TestAtWithACommandThatServesAURL(t *testing.T) {
	f := testenv.Must(fromText(`servers:
  both: {command: c, env: {A: b}, url: "http://localhost:1/mcp", headers: {X-Team: docs}, client_cert: c.pem}
  local: {command: c, env: {A: b}}`))
	describe := func(name string, a Address) string {
		target := testenv.Must(f.Server(name).At(a).Target(nil))
		return fmt.Sprint([]any{target.Command, target.Env, target.URL, target.Headers, target.CertFile})
	}
	const sameOrigin = "http://localhost:1/v2"
	const otherOrigin = "http://localhost:2/mcp"
	equal(t, describe("both", Address{Command: "d"}), "[d map[A:b] http://localhost:1/mcp map[X-Team:docs] c.pem]")
	equal(t, describe("both", Address{URL: sameOrigin}), "[ map[] "+sameOrigin+" map[X-Team:docs] c.pem]")
	for _, name := range []string{"both", "local"} {
		equal(t, describe(name, Address{Command: "d", URL: otherOrigin}), "[d map[A:b] "+otherOrigin+" map[] ]")
	}
}

func TestLoginVariablesAreThoseOfAnUnattendedRun(t *testing.T) {
	f := testenv.Must(fromText(`servers:
  a:
    url: https://a.example
    login:
      client_id: c
      client_secret: ${ONLY_AT_LOGIN}
      secret: ${A_LOGIN}
      save_command: GH_TOKEN=${SECRETS_TOKEN} gh secret set A_LOGIN
  b: {url: "https://b.example", login: {}}`))
	equal(t, f.Variables(), []string{"A_LOGIN", "SECRETS_TOKEN"})
	for _, s := range f.Servers {
		equal(t, testenv.Must(s.Target(nil)).Login.Required, true)
	}
}

func TestAt(t *testing.T) {
	t.Setenv("T", token)
	f := testenv.Must(fromText(`servers:
  web: {url: "https://a.example/mcp", headers: {authorization: "${T}"}, token_command: "echo ${T}"}
  local: {command: c, args: [x], cwd: sub, env: {KEY: "${T}"}}
  open: {headers: {X-Key: "${T}"}}`))
	for url, follow := range map[string]bool{
		"https://A.example:443/v2": true, "https://b.example/mcp": false, "http://a.example/mcp": false,
		"https://a.example:8443/mcp": false, "https://a.example@b.example/mcp": false,
	} {
		target := testenv.Must(f.Server("web").At(Address{URL: url}).Target(nil))
		equal(t, []any{url, target.Headers != nil, target.TokenCommand != nil}, []any{url, follow, follow})
	}
	withHeader := Address{Headers: map[string]string{"Authorization": "Bearer ${T}"}}
	target := testenv.Must(f.Server("web").At(withHeader).Target(nil))
	want := mcp.Target{
		URL: "https://a.example/mcp", Dir: ".", Login: &auth.Login{Name: "web", Dir: "."},
		Headers: map[string]string{"Authorization": "Bearer " + token},
	}
	equal(t, target, want)
	equal(t, f.Server("web").Headers, map[string]string{"authorization": "${T}"})

	shell := Address{Command: "sh", Args: []string{"${1}"}, Env: map[string]string{"B": "${T}"}}
	target = testenv.Must(f.Server("local").At(shell).Target(nil))
	equal(t, target, mcp.Target{Command: "sh", Args: []string{"${1}"}, Env: map[string]string{"KEY": token, "B": token}})
	target = testenv.Must(f.Server("local").At(Address{URL: "https://b.example"}).Target(nil))
	equal(t, target, mcp.Target{URL: "https://b.example", Dir: ".", Login: &auth.Login{Name: "local", Dir: "."}})
	equal(t, testenv.Must(f.Server("open").At(Address{URL: "https://b.example"}).Target(nil)).Headers["X-Key"], token)

	_, err := f.Server("web").At(Address{Headers: map[string]string{"X": "${NO_A}"}}).Target(nil)
	equal(t, strings.HasPrefix(err.Error(), "--header X: the variable NO_A"), true)
}

func FuzzLoad(f *testing.F) {
	f.Add(string(testenv.Must(os.ReadFile("testdata/v1.yaml"))))
	for _, c := range faults {
		f.Add(c.src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		file, err := fromText(src)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "m.yaml:") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		for _, s := range file.Servers {
			s.EnvFile = ""
			file.Policy(s)
			_, _ = s.Target(new(secret.Masker))
		}
	})
}
