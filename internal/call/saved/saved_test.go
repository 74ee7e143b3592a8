package saved

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
)

func parse(t testing.TB, tools string) *contract.Snapshot {
	t.Helper()
	snapshot, err := contract.Parse([]byte(tools))
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// releases returns two lists. The second drops a sort order and the tag parameter.
func releases(t *testing.T) (old, new *contract.Snapshot) {
	const tools = `[
		{"name":"get","inputSchema":{"properties":{"id":{"type":"integer"}},"required":["id"]}},
		{"name":"search","inputSchema":{"properties":{"q":{},%s}}}]`
	old = parse(t, fmt.Sprintf(tools, `"sort":{"enum":["date","relevance"]},"tag":{}`))
	new = parse(t, fmt.Sprintf(tools, `"sort":{"enum":["date"]}`))
	return old, new
}

// Every release must open this file of format version 1.
func TestFormat1(t *testing.T) {
	file, err := Load(contract.Store{Dir: "testdata/contracts"}, "notes")
	if err != nil || file.Len() != 3 || !slices.Equal(jsonv.Keys(file.Lines(nil)), []string{"get", "search"}) {
		t.Fatalf("%+v, %v", file, err)
	}
	old, new := releases(t)
	if found := file.Findings(old, old); found != nil {
		t.Errorf("with no drift: %+v", found)
	}
	for _, pinned := range []*contract.Snapshot{old, new} { // pinning the break does not hide it
		found := file.Findings(pinned, new)
		if len(found) != 1 {
			t.Fatalf("got %+v", found)
		}
		got := fmt.Sprintln(found[0].Path, found[0].Detail, jsonv.Compact(found[0].Witness.Value))
		want := `/inputSchema/properties/sort testdata/contracts/notes/calls.jsonl:4 {"q":"text","sort":"relevance"}`
		if got != want+"\n" {
			t.Errorf("got %s", got)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff{\"formatVersion\":1}\r\n\r\n{\"tool\":\"a\",\"arguments\":{}}\r\n": "",

		`{"formatVersion":2}`:                   "calls.jsonl:1: has format version 2",
		"{\"formatVersion\":1}\n<<<<<<< HEAD\n": "calls.jsonl:2: has merge-conflict markers",
		`{"tool":"a"}`:                          "calls.jsonl:1: is not a saved call",
		`{"tool":"a","arguments":{`:             "calls.jsonl:1: is not a saved call",
	} {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, "notes"), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, "notes", fileName), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := Load(contract.Store{Dir: dir}, "notes")
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

// add saves calls, each given as "TOOL ARGUMENTS", and returns the file's content.
func add(t *testing.T, store contract.Store, contracts Contracts, calls ...string) string {
	t.Helper()
	file, err := Load(store, "notes")
	if err != nil {
		t.Fatal(err)
	}
	each := func(yield func(string, fit.Value) bool) {
		for _, call := range calls {
			name, text, _ := strings.Cut(call, " ")
			arguments, _ := fit.Decode(text, 0)
			if !yield(name, arguments) {
				return
			}
		}
	}
	if _, err := file.Add(each, contracts, nil); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file.Path)
	return string(data)
}

func TestAddKeepsOneCallOfAKind(t *testing.T) {
	store := contract.Store{Dir: t.TempDir()}
	old, new := releases(t)
	if _, err := store.Save("notes", "1.0", old); err != nil {
		t.Fatal(err)
	}
	contracts := Contracts{Lists: tool.Index(old, new), Label: "1.0"}
	want, _ := os.ReadFile("testdata/contracts/notes/calls.jsonl")
	for range 2 {
		got := add(t, store, contracts,
			`search {"q":"Ada","sort":"relevance"}`, `search {"q":"Bob","sort":"relevance"}`,
			`get {"id":41}`, `get {"id":"42"}`)
		if got != strings.ReplaceAll(string(want), "\r", "") {
			t.Fatalf("got\n%s", got)
		}
	}
	if got := add(t, store, contracts, `search {"tag":"x"}`); strings.Count(got, "\n") != 5 {
		t.Errorf("earlier calls were not kept:\n%s", got)
	}
	// Only the contract of its day shows that tag was once declared.
	file, _ := Load(store, "notes")
	found := file.Findings(new, new)
	if len(found) != 2 || !strings.HasSuffix(found[1].Message, "tag is no longer declared") {
		t.Errorf("%+v", found)
	}
}

func TestTheKeysOfEveryKindOfMapAreReplaced(t *testing.T) {
	for _, keyword := range []string{
		`"additionalProperties":{"type":"string"}`,
		`"unevaluatedProperties":{"type":"string"}`,
		`"patternProperties":{"^[a-z]":{"type":"string"}}`,
		`"allOf":[{"unevaluatedProperties":{"type":"string"}}]`,
	} {
		object := `{"type":"object","properties":{"default":{"type":"string"}},` + keyword + `}`
		list := parse(t, `[
			{"name":"top","inputSchema":`+object+`},
			{"name":"nested","inputSchema":{"properties":{"roles":`+object+`}}}]`)
		store := contract.Store{Dir: t.TempDir()}
		if _, err := store.Save("notes", "1.0", list); err != nil {
			t.Fatal(err)
		}
		got := add(t, store, Contracts{Lists: tool.Index(list), Label: "1.0"},
			`top {"alice_smith":"admin","default":"guest"}`,
			`nested {"roles":{"alice_smith":"admin","default":"guest"}}`)
		if strings.Count(got, `{"default":"text","key1":"text"}`) != 2 || strings.Contains(got, "alice") {
			t.Errorf("with %s:\n%s", keyword, got)
		}
	}
}
