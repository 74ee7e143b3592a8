package smoke

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/config"
)

var day = time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "api-surface.yaml")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUpdateSurface(t *testing.T) {
	before, err := os.ReadFile("testdata/api-surface.yaml")
	if err != nil {
		t.Fatal(err)
	}
	path := write(t, string(before))
	block, ignored, err := ReadSurface(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, defect := range []string{"bad-date", "bad-date", "forbidden-list_by_page", "forbidden-list_by_page"} {
		r := tickets(t, defect, "")
		r.server.Smoke = block
		if err := r.allow().Update(path, "", day); err != nil || !strings.HasPrefix(r.Fixture, "zz-smoke-") {
			t.Fatal(r.Fixture, err)
		}
		r.equal("ignored keys", ignored, "owner")
	}
	want, _ := os.ReadFile("testdata/api-surface.updated.yaml")
	if got, _ := os.ReadFile(path); string(got) != string(want) {
		t.Errorf("got:\n%s", got)
	}
	if _, _, err := ReadSurface(path, nil); err != nil {
		t.Error(err)
	}
}

func TestUpdateConfig(t *testing.T) {
	for defect, want := range map[string]string{"bad-date": "layer: server", "forbidden-list_tickets": "- tickets:read # asked for by list_tickets"} {
		r := tickets(t, defect, "# mine\n"+realID).allow("create_ticket")
		path := filepath.Join(r.dir, "mcpdrift.yaml")
		for range 2 {
			if err := r.Update(path, "s", day); err != nil {
				t.Fatal(err)
			}
		}
		got := r.file("mcpdrift.yaml")
		for _, part := range []string{want, "# mine", "last_run: 2026-05-04", "get_ticket: {evidence: live, evidence_date: 2026-05-04}"} {
			if strings.Count(got, part) != 1 || strings.Contains(got, "create_ticket") {
				t.Errorf("want %q once, and no evidence of an unproven write:\n%s", part, got)
			}
		}
		if _, err := config.Load(path); err != nil {
			t.Error(err)
		}
	}
}

func TestSurfaceAddsToTheConfig(t *testing.T) {
	own := &config.Smoke{NeverAutomated: config.Actions{"a"}, FixturePrefix: "own-"}
	b, _, err := ReadSurface(write(t, "\ufeffSmokeTest:\r\n  never-automated: [b]\r\n"), own)
	if err != nil || strings.Join(b.NeverAutomated, " ") != "b a" || b.SafeActions != nil || b.FixturePrefix != "own-" {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestBadSurface(t *testing.T) {
	for content, want := range map[string]string{
		"":                      "has no smoke_test block",
		"api: {smoke_test: {}}": "has no smoke_test block",
		"smoke_test: [a]":       ":1: smoke_test must be a mapping",
		"smoke_test:\n  never_automated: {a: true}":                                            ":2: never_automated: a: true is not an action",
		"smoke_test:\n  safeActions: []\n  safe_actions: []":                                   "are one key",
		"smoke_test:\n  cases:\n    - {call: a, expect: {id: 1}}":                              `:3: item 1 of cases: "id" is not a JSON pointer`,
		"smoke_test:\n  scenarios:\n    - {name: a, steps: [{call: a, cleanup: [{call: b}]}]}": "must mark it",
	} {
		if _, _, err := ReadSurface(write(t, content), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}
