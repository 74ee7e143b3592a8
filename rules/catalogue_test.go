package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
)

func TestCatalogue(t *testing.T) {
	wellNamed := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	seen := map[string]bool{}
	for _, r := range All() {
		if seen[r.ID] || !wellNamed.MatchString(r.ID) {
			t.Errorf("%q is repeated or misnamed", r.ID)
		}
		seen[r.ID] = true
		if r.Severity == Off || r.Summary == "" || r.Example == "" || r.Fix == "" {
			t.Errorf("%s lacks a severity or some of its text", r.ID)
		}
		if (r.match != nil) != (r.message != nil) && r.ID != otherChange.ID {
			t.Errorf("%s has only one of match and message", r.ID)
		}
	}
}

// everyChange returns each kind of change at each sort of place, with the keywords
// and values that rules tell apart. The diff gives only some of them.
func everyChange() []diff.Change {
	kinds := []diff.Kind{
		diff.ItemAdded, diff.ItemRemoved, diff.ItemRenamed, diff.FieldChanged,
		diff.PropertyAdded, diff.PropertyRemoved, diff.PropertyRenamed,
		diff.Broken, diff.Relaxed, diff.Undecided, diff.Emptied, diff.Filled, diff.Reworded,
		diff.Absorbed, diff.Defaulted, diff.Untyped, diff.ItemMoved, diff.CatalogUnread,
	}
	places := []diff.Change{
		{List: headList, Path: "/instructions"},
		{List: contract.ToolsKey},
		{List: contract.ToolsKey, Path: "/inputSchema/properties/a"},
		{List: contract.ToolsKey, Path: "/outputSchema"},
		{List: contract.ToolsKey, Path: "/outputSchema/properties/a"},
		{List: contract.PromptsKey, Path: "/arguments/a"},
		{List: contract.ResourceTemplatesKey},
		{List: contract.ResourcesKey},
	}
	keywords := slices.Concat(keywordsWithARule, []string{
		"", "anyOf", "default", "description", "instructions", "outputSchema",
		"annotations.readOnlyHint", "execution.taskSupport", contract.ErasKey,
	})
	variations := []diff.Change{{Old: "a"}, {Old: "a", New: "required"}, {New: "a", Closed: true}, {Values: []any{"a"}}}

	changes := changesOfReach()
	for _, meta := range []object{{consentKey: true}, {consentKey: true, openAIVisibilityKey: "private"}} {
		gained := diff.Change{Kind: diff.FieldChanged, List: contract.ToolsKey, Path: "/_meta", Keyword: "_meta", New: meta}
		lost := gained
		lost.Old, lost.New = meta, nil
		changes = append(changes, gained, lost)
	}
	for _, kind := range kinds {
		for _, place := range places {
			for _, keyword := range keywords {
				for _, c := range variations {
					c.Kind = kind
					c.List = place.List
					c.Path = place.Path
					c.Keyword = keyword
					changes = append(changes, c)
				}
			}
		}
	}
	return changes
}

// So the order of the catalogue decides nothing.
func TestNoChangeMatchesTwoRules(t *testing.T) {
	matched := map[string]bool{}
	for _, fact := range everyChange() {
		c := &change{Change: fact}
		var matching []string
		for _, r := range listRules {
			if r.match != nil && r.match(c) {
				matching = append(matching, r.ID)
			}
		}
		f := explain(c)
		matched[f.Rule] = true
		if len(matching) > 1 || f.Message == "" {
			t.Fatalf("%+v matches %q, and reads %q", fact, matching, f.Message)
		}
	}
	for _, r := range All() {
		if r.aboutChanges() && !matched[r.ID] {
			t.Errorf("%s was not put to the test; add a change for it to everyChange", r.ID)
		}
	}
}

// Replay shares failed calls out by impact, so a rule without one would never be blamed.
func TestEveryInputBreakSaysHowCallsFail(t *testing.T) {
	for _, fact := range everyChange() {
		c := &change{Change: fact}
		f := explain(c)
		impact := f.Impact()
		if c.inInput() && f.Severity == Breaking && impact.Refusal == NoRefusal {
			t.Fatalf("%s breaks the input, and refuses no call", f.Rule)
		}
		if len(impact.Keywords) > 0 && !slices.Contains(impact.Keywords, c.Keyword) {
			t.Fatalf("%s takes %s, which its impact does not list", f.Rule, c.Keyword)
		}
	}
}

// A mistyped id would compile, so other packages name a rule by its variable.
func TestNoRuleIDIsSpelledElsewhere(t *testing.T) {
	const root = ".."
	files := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == filepath.Join(root, "rules"), entry.Name() == ".git", entry.Name() == "testdata":
			if entry.IsDir() {
				return fs.SkipDir
			}
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			files++
			reportSpelledIDs(t, path)
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Errorf("read %d files: %v", files, err)
	}
}

func reportSpelledIDs(t *testing.T, path string) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		literal, ok := node.(*ast.BasicLit)
		if !ok {
			continue
		}
		value, _ := strconv.Unquote(literal.Value)
		isKind := file.Name.Name == "diff" && value == string(diff.ItemAdded) // which is spelled as a rule is
		// This id is also plain English, and a keyword of JSON Schema.
		isWord := value == deprecated.ID
		if _, isID := Lookup(value); isID && !isKind && !isWord {
			t.Errorf("%s: %s is a rule's id; use the rule's variable", positions.Position(literal.Pos()), literal.Value)
		}
	}
}
