package rules

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var update = flag.Bool("update", false, "rewrite expected findings and generated docs")

type object = map[string]any

// joinTokens puts together the made-up tokens that no file may hold whole.
func joinTokens(text string) string {
	return regexp.MustCompile(`\{\{join:([^|}]*)\|([^}]*)\}\}`).ReplaceAllString(text, "$1$2")
}

// snapshot reads a list, or else the fields in which one tool differs from a
// plain one. There, "v" is the schema of a required parameter, "in" those of
// optional ones, and "out" that of a required field of the result.
func snapshot(t testing.TB, text string) *contract.Snapshot {
	t.Helper()
	text = joinTokens(text)
	v, err := jsonv.Decode([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if fields := v.(object); fields["tools"] == nil {
		input := object{"type": "object", "properties": object{}}
		tool := object{"name": "run", "description": "Runs the job.", "inputSchema": input}
		if s, ok := fields["v"]; ok {
			input["properties"] = object{"v": s}
			input["required"] = []any{"v"}
		}
		maps.Copy(input["properties"].(object), jsonv.At[object](fields, "in"))
		if s, ok := fields["out"]; ok {
			tool["outputSchema"] = object{"type": "object", "properties": object{"v": s}, "required": []any{"v"}}
		}
		schema.Walk(input, func(path []string, s object) {
			if _, has := s["description"]; !has && len(path) > 1 && path[len(path)-2] == "properties" {
				s["description"] = "About " + path[len(path)-1] + "."
			}
		})
		maps.Copy(tool, fields)
		maps.DeleteFunc(tool, func(key string, _ any) bool { return key == "v" || key == "in" || key == "out" })
		text = jsonv.Compact([]any{tool})
	}
	s, err := contract.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func lines(findings []Finding) string {
	var b strings.Builder
	for _, f := range findings {
		words := strings.Fields(fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Tool, " ", f.Path))
		fmt.Fprintln(&b, strings.Join(words, " ")+": "+f.Message)
		if f.Detail != "" {
			fmt.Fprintln(&b, "  "+f.Detail)
		}
		if f.Witness != nil {
			fmt.Fprintln(&b, "  "+jsonv.Compact(f.Witness.Value))
		}
	}
	return b.String()
}

func ruleIDs(findings []Finding) (rules []string) {
	for _, f := range findings {
		rules = append(rules, f.Rule)
	}
	return rules
}

// TestFixtures runs testdata/RULE.txtar. The step from "old" to "new" must raise
// the rule and give exactly "want"; the one to "near" must not raise it, and
// give "near-want". "policy" and "near-policy" are optional, and a version in the
// old list makes the step a release. With "base-policy" the policy is compared with
// that one, and with "locked" the side must equal old.
func TestFixtures(t *testing.T) {
	for _, r := range All() {
		if !aboutLists(r.ID) {
			continue // cmd/mcpdrift raises these, in TestEveryRuleIsRaised
		}
		t.Run(r.ID, func(t *testing.T) {
			file := filepath.Join("testdata", r.ID+".txtar")
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			f := fixture{archive}
			for side, want := range map[string]*txtar.File{"new": f.part("want"), "near": f.part("near-want")} {
				found := f.findings(t, side)
				if slices.Contains(ruleIDs(found), r.ID) != (side == "new") {
					t.Errorf("%s gives:\n%s", side, lines(found))
				}
				if *update {
					want.Data = []byte(lines(found))
				} else if lines(found) != string(want.Data) {
					t.Errorf("%s gives (-update accepts this):\n%s", side, lines(found))
				}
				f.checkAgainstItself(t, side)
			}
			if *update {
				if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

type fixture struct{ *txtar.Archive }

// part returns the named file, or an empty object if there is none.
func (f fixture) part(name string) *txtar.File {
	i := slices.IndexFunc(f.Files, func(file txtar.File) bool { return file.Name == name })
	if i < 0 {
		return &txtar.File{Data: []byte("{}")}
	}
	return &f.Files[i]
}

func (f fixture) has(name string) bool { return f.part(name).Name == name }

func (f fixture) policy(t *testing.T, side string) Policy {
	var p Policy
	for _, name := range []string{"policy", side + "-policy"} {
		if err := json.Unmarshal(f.part(name).Data, &p); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// findings returns those of the step from old to a side.
func (f fixture) findings(t *testing.T, side string) []Finding {
	old := snapshot(t, string(f.part("old").Data))
	new := snapshot(t, string(f.part(side).Data))
	p := f.policy(t, side)
	v := Check(old, new, p)
	if old.Version() != "" {
		v = released(t, v, p, old.Version(), new.Version())
	}
	if f.has("base-policy") {
		v.Findings = append(v.Findings, testenv.Must(p.WeakerThan(t.Context(), f.policy(t, "base"), old, new))...)
	}
	if f.has("locked") {
		v.Findings = append(v.Findings, Stale(old, new, p)...)
	}
	return append(v.Findings, p.Audit(v.Findings)...)
}

// checkAgainstItself expects no drift, and only the findings that a pin does not excuse.
func (f fixture) checkAgainstItself(t *testing.T, side string) {
	list := snapshot(t, string(f.part(side).Data))
	v := Check(list, list, f.policy(t, side))
	for _, found := range v.Findings {
		if !slices.Contains([]string{SecretLeaked.ID, HiddenText.ID, usesUnmatched.ID, notReadOnly.ID, tokenBudget.ID}, found.Rule) {
			t.Errorf("%s differs from itself: %s", side, found.Message)
		}
	}
	if v.Drifted() {
		t.Errorf("%s has drifted from itself", side)
	}
}

func TestLabelledCases(t *testing.T) {
	for _, suite := range []string{"schemas", "reports"} {
		data, err := os.ReadFile("testdata/" + suite + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var c struct {
				ID, Expect        string
				Clients           []string
				Old, New, Witness json.RawMessage
			}
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			found := Check(snapshot(t, string(c.Old)), snapshot(t, string(c.New)), Policy{Clients: c.Clients}).Findings
			got := "compatible"
			if len(found) > 0 && (found[0].Severity == Breaking || found[0].Severity == Warning && suite == "reports") {
				got = found[0].Severity.String()
			}
			witnessed := slices.ContainsFunc(found, func(f Finding) bool { return f.Witness != nil })
			if got != c.Expect || c.Witness != nil && !witnessed {
				t.Errorf("%s: want %s, with a witness if one is known; got:\n%s", c.ID, c.Expect, lines(found))
			}
		}
	}
}
