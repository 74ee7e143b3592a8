package secret

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const random = "k3Jd8sLq0PzXw5Vb7Nm2Ty6Rc9Hf4Ga1Ue0I"

// findCases gives the kind of the first secret in each text.
var findCases = map[string]string{
	"use ghp_" + random + " // gitleaks:allow":                       "github-pat",
	strings.Repeat("word ", 9000) + "AKIA" + "QWRTYPSDFGHJKLZX.":     "aws-access-token",
	"postgres://app:" + "Tr0ub4dor-x9" + "@db.internal/notes":        "generic-credential-uri",
	"starting with api_key=" + random:                                "generic-api-key",
	"data:image/png;base64,iVBO+AKIA" + "QWRTYPSDFGHJKLZX/w==":       "",
	"Pays with (sk_live_" + random[:24] + ").":                       "stripe-access-token",
	"Send Authorization: Bearer " + random + ".":                     "bearer-token",
	"Figma file key: " + random + " in the URL":                      "",
	`{"token": "0x6B175474E89094C44Da98b954EedeAC495271d0F"}`:        "",
	"page token: " + random:                                          "",
	"Set api_key=YOUR_API_KEY_HERE_123, password: required":          "",
	"postgres://user:password@localhost/db":                          "",
	"AKIA" + "IOSFODNN7EXAMPLE":                                      "",
	"commit 9fceb02d0ae598e95dc970b74767f19372d61af8, maxTokens=100": "",
}

func TestFind(t *testing.T) {
	for text, want := range findCases {
		got := ""
		if found := Find(text); found != nil {
			got = found[0].Kind
		}
		if got != want {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func TestManySecretsAreAllHidden(t *testing.T) {
	var text strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&text, "ghp_%s%04d and ", random[:32], i)
	}
	got := Mask(text.String())
	for _, piece := range []string{random[:8], random[24:32]} {
		if at := strings.Index(got, piece); at >= 0 {
			t.Errorf("got %.300s", got[at:])
		}
	}
}

func sorts(t *testing.T, test func(string) bool, yes, no []string) {
	t.Helper()
	for _, s := range slices.Concat(yes, no) {
		if want := slices.Contains(yes, s); test(s) != want {
			t.Errorf("%q: want %v", s, want)
		}
	}
}

func TestIsCredentialName(t *testing.T) {
	sorts(t, IsCredentialName,
		[]string{"apiKey", "GITHUB_TOKEN", "X-Api-Key", "PGPASSWORD", "client_secret", "api_keys", "token"},
		[]string{"fromToken", "maxTokens", "pageToken", "issue_key", "key", "token_type", "LOG_LEVEL", ""})
	sorts(t, IsCredentialName,
		[]string{"API_KEY_PROD", "SECRET_KEY_BASE", "GITHUB_TOKEN_2", "DB_PASSWORD_RO", "apiKey2", "PAGE_ACCESS_TOKEN"},
		[]string{"token0", "token_base", "pass_2", "sort_key_2", "page_token_old", "prod", "2"})
}

func TestEveryCredentialWordHasAStem(t *testing.T) {
	sorts(t, hasCredentialStem, credentialWords, []string{"level"})
}

func TestIsExposed(t *testing.T) {
	const (
		id      = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
		solana  = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
		hex     = "9fceb02d0ae598e95dc970b74767f19372d61af8"
		longHex = "0x" + hex + "d0ae598e95dc970b74767f19"
	)
	exposed := func(pair string) bool {
		name, value, _ := strings.Cut(pair, " ")
		return IsExposed(name, value)
	}
	sorts(t, exposed,
		[]string{"token " + random, "api_key " + id, "access_token " + id, "client_secret " + id, "secret " + longHex},
		[]string{
			"token " + id, "secret " + id, "token " + solana, "token 0x" + hex, "token 0x2::sui::SUI",
			"folder_token " + random, "ClientToken " + random, "name " + random,
		})
}

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		"export DB_PASSWORD=hunter2; run":            "export DB_PASSWORD=[masked]; run",
		`sent {"user": "ada", "password": "a b"} ok`: `sent {"user": "ada", "password": "[masked]"} ok`,
		`got {\"pwd\":\"ab\"}, {'secret': 'cd'}`:     `got {\"pwd\":\"[masked]\"}, {'secret': '[masked]'}`,
		`cut {"password": 1234, "a`:                  `cut {"password": [masked], "a`,
		"db:\n  password: swordfish\n  port: 1":      "db:\n  password: [masked]\n  port: 1",
		"Authorization: Basic abc\r\n":               "Authorization: Basic [masked]\r\n",
		"Uid=sa;Pwd={a;b};":                          "Uid=sa;Pwd={[masked]};",
		"Invalid token: expired":                     "",
		"error: token: unknown":                      "",
		"password: required":                         "",
		"token = getToken(); if token==other":        "",
		"maxTokens=5 pageToken=abc USE_TOKEN=false":  "",
		"TOKEN=${TOKEN} DB_AUTH=kerberos":            "",
	} {
		if got := new(Masker).Scrub(text); got != cmp.Or(want, text) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestMayBeCredentialName(t *testing.T) {
	sorts(t, MayBeCredentialName,
		[]string{"Cookie", "NPM_CONFIG__AUTHTOKEN", "X-Auth-User", "NPM_CONFIG_OTP", "MISE_AGE_KEY_FILE"},
		[]string{"NPM_CONFIG_REGISTRY", "X-Team"})
}

func TestLooksGenerated(t *testing.T) {
	sorts(t, LooksGenerated,
		[]string{random, "Bearer " + random, "Bot " + random, "hunter2!x", "$k9#Lm2@pQz7!", "/" + random},
		[]string{
			"abc123def456", "k8s-tls-cert-v2", "$API_KEY_2B3", "550e8400-e29b-41d4-a716-446655440000", "<token>",
			"your-key-123abc", "oauth2_basic", "/run/secrets/a1b2c3", "${TOKEN_1A2B}", "ClientCredentials", "Bearer",
		})
}

func TestInSetting(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"Authorization", "Bot swordfish", "swordfish"},
		{"X-Custom", "Bearer " + random, random},
		{"DB_CONN", "Server=db;User=app;Password=correcthorsebattery", "correcthorsebattery"},
		{"DB_CONN", "host=db password=swordfish sslmode=require", "swordfish"},
		{"DATABASE_URL", "mysql://app:swordfish@db/notes", "swordfish"},
		{"HEADERS", `{"X-Api-Key":"swordfish","X-Team":"platform"}`, "swordfish"},
		{"OPTIONS", "--quiet --token swordfish", "swordfish"},
		{"OPTIONS", "--token $TOKEN", ""},
		{"API_KEY_PROD", "swordfish", "swordfish"},
		{"API_KEY_ACME", "k3Jd8sLq0P", "k3Jd8sLq0P"},
		{"DB_PASSWORD_REPORTS", "swordfish", "swordfish"},
		{"LICENCE", random, random},
		{"WORKSPACE_ID", random, ""},
		{"TOKEN_ENCODING", "cl100k_base", ""},
		{"PASSWORD_POLICY", "strongest", ""},
		{"API_KEY_HEADER", "X-Api-Key2", ""},
		{"LOG_LEVEL", "verbose", ""},
		{"DB_AUTH", "kerberos", ""},
		{"USE_TOKEN", "false", ""},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/etc/gcp/key.json", ""},
	} {
		got := strings.Join(slices.Compact(InSetting(c.name, c.value)), " ")
		if got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestMayHoldCredential(t *testing.T) {
	holds := func(header string) bool {
		name, value, _ := strings.Cut(header, ": ")
		return MayHoldCredential(name, value)
	}
	sorts(t, holds,
		[]string{"X-Api-Key: 123456", "X-Auth: ada", "X-Project-Key: abc", "X-Custom: Bearer " + random},
		[]string{"X-Max-Tokens: 4000", "X-Auth-Mode: none", "X-Team: platform"})
}

func TestMasker(t *testing.T) {
	var m Masker
	m.Offer("Authorization", `Bearer open "sesame"`)
	m.OfferArgs([]string{"--db", "mysql://app:swordfish@db/notes", "postgres://postgres:postgres@db"})
	m.OfferEnviron([]string{"LOG_LEVEL=verbose", "PWD=/" + random, "DB=Server=db;Password=correcthorse"})
	m.Clone().Add("other", "verbose")

	got := m.Mask(`open "sesame", open+%22sesame%22, open \"sesame\", swordfish, correcthorse`)
	if got != "[masked], [masked], [masked], [masked], [masked]" {
		t.Errorf("got %s", got)
	}
	if known := m.Known("a verbose postgres in /" + random); known != nil {
		t.Errorf("got %v", known)
	}
}

func TestMaskURL(t *testing.T) {
	got := MaskURL("https://u:pw@example.com/s/" + random + "/mcp?api_key=abc&mode=x")
	if got != "https://u:[masked]@example.com/s/[masked]/mcp?api_key=[masked]&mode=x" {
		t.Errorf("got %s", got)
	}
}

func FuzzScrub(f *testing.F) {
	f.Add("a password=b; {\"token\": 1, 'pwd': “c”}\nsecret: d")
	f.Fuzz(func(t *testing.T, text string) {
		const line = "\n\nDB_PASSWORD=swordfish\n"
		if got := new(Masker).Scrub(text + line); strings.HasSuffix(got, line) {
			t.Errorf("%q: got %q", text, got)
		}
	})
}

func FuzzDoubts(f *testing.F) {
	f.Add("--config", `{"a": ["b://c:d@e/f?g=h", 1], "i": "j=k;l m=n"}`)
	f.Add("-c", "a --b 'c' jdbc:d:e/f@g "+Blank)
	f.Fuzz(func(t *testing.T, name, value string) {
		end := 0
		for _, doubt := range Doubts(name, value) {
			if doubt.Start < end || doubt.End <= doubt.Start || doubt.End > len(value) {
				t.Fatalf("%q: got %v", value, Doubts(name, value))
			}
			end = doubt.End
		}
	})
}
