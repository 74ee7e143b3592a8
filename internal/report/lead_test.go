package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/rules"
)

// troubled returns a server with many findings of one rule. The last few have a line in the file.
func troubled(name, file string, severity rules.Severity, withLines int) Server {
	const findings = 40
	s := Server{Name: name}
	for i := range findings {
		f := rules.Finding{ID: fmt.Sprint(name, i), Rule: "some-rule", Severity: severity, Tool: fmt.Sprint("tool", i)}
		f.Message = "removed"
		if i >= findings-withLines {
			f.References = f.References.Merge(rules.References{{File: file, Line: i}})
		}
		s.Findings = append(s.Findings, f)
	}
	return s
}

func rendered(t *testing.T, format string, servers ...Server) string {
	var b strings.Builder
	r := &Report{Command: CommandNamed("check"), FailOn: rules.Breaking, Servers: servers}
	if err := Write(&b, format, r, false); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestLinesOfEveryServerLead(t *testing.T) {
	servers := []Server{
		troubled("idle", "", rules.Breaking, 0),
		troubled("first", "one.md", rules.Breaking, 1),
		troubled("second", "two.md", rules.Breaking, 1),
	}
	for _, format := range []string{"text", "markdown", "github", "sarif"} {
		head, _, found := strings.Cut(rendered(t, format, servers...), "tool0")
		if !found || !strings.Contains(head, "one.md") || !strings.Contains(head, "two.md") {
			t.Errorf("%s: a line comes after a finding that has none:\n%s", format, head)
		}
	}
}

func TestLeadingFindingsAreNeverFolded(t *testing.T) {
	for _, format := range []string{"text", "markdown", "github"} {
		out := rendered(t, format, troubled("notes", "skill.md", rules.Warning, 30))
		if n := strings.Count(out, "skill.md"); n != 30 {
			t.Errorf("%s shows %d of 30 lines:\n%s", format, n, out)
		}
	}
}
