package smoke

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/smoke/surface"
)

var day = time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)

func writeFile(t *testing.T, content string) string {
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
	path := writeFile(t, string(before))
	block, ignored, err := call.ReadSurface(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, defect := range []string{"bad-date", "bad-date", "forbidden-list_by_page", "forbidden-list_by_page"} {
		r := tickets(t, defect, "")
		r.server.Smoke = block
		err := surface.Update(path, r.allow().runner.evidence(day))
		if err != nil || !strings.HasPrefix(r.Fixture, "zz-smoke-") {
			t.Fatal(r.Fixture, err)
		}
		r.equal("ignored keys", ignored, "owner")
	}
	want, _ := os.ReadFile("testdata/api-surface.updated.yaml")
	if got, _ := os.ReadFile(path); string(got) != string(want) {
		t.Errorf("got:\n%s", got)
	}
	if _, _, err := call.ReadSurface(path, nil); err != nil {
		t.Error(err)
	}
}

func TestUpdateConfig(t *testing.T) {
	for defect, want := range map[string]string{
		"bad-date":               "layer: server",
		"forbidden-list_tickets": "- tickets:read # asked for by list_tickets",
	} {
		r := tickets(t, defect, "# mine\n"+realID).allow("create_ticket")
		path := filepath.Join(r.dir, "mcpdrift.yaml")
		for range 2 {
			if err := surface.UpdateConfig(path, "s", r.runner.evidence(day)); err != nil {
				t.Fatal(err)
			}
		}
		got := r.file("mcpdrift.yaml")
		const evidence = "get_ticket: {evidence: live, evidence_date: 2026-05-04}"
		for _, part := range []string{want, "# mine", "last_run: 2026-05-04", evidence} {
			if strings.Count(got, part) != 1 || strings.Contains(got, "create_ticket") {
				t.Errorf("want %q once, and no evidence of an unproven write:\n%s", part, got)
			}
		}
		if _, err := config.Load(path); err != nil {
			t.Error(err)
		}
	}
}
