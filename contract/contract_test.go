package contract

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	toolA = `{"name":"a","inputSchema":{"type":"object"}}`
	toolB = `{"name":"é","inputSchema":{"type":"object"}}`
	both  = `{"tools":[` + toolA + `,` + toolB + `]}`
	reply = `{"jsonrpc":"2.0","id":1,"result":` + both + `}`
	page1 = `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + toolB + `],"nextCursor":"2"}}`
	page2 = `{"jsonrpc":"2.0","id":2,"result":{"tools":[` + toolA + `],"ttlMs":5}}`
)

func parse(t *testing.T, text string) *Snapshot {
	t.Helper()
	s, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return s
}

func savedForms() []string {
	utf16 := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(both)
		return s
	}
	return []string{
		`[` + toolB + `,` + toolA + `]`,
		reply,
		`[` + reply + `]`,
		"\ufeff" + both + "\r\n",
		utf16(unicode.LittleEndian),
		utf16(unicode.BigEndian),
		page1 + "\n" + page2,
		": hello\r\n\r\nevent: message\r\n" +
			"data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\"}\r\n\r\ndata: " + reply,
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" +
			"id: 1\ndata:\n\ndata: {\ndata: " + reply[1:] + "\n\n",
		"data: " + page1 + "\n \ndata: " + page2,
		"HTTP/2 200\r\nserver: x\r\n\r\n" + reply,
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	want := parse(t, both).Bytes()
	for _, form := range append(savedForms(), string(want)) {
		if got := parse(t, form).Bytes(); !bytes.Equal(got, want) {
			t.Errorf("%q gives %s", form, got)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "is empty",
		"<!DOCTYPE html>":                      "login",
		`{"servers":{}}`:                       "no tool list",
		`{"tools":{}}`:                         "not an array",
		`[1,2]`:                                "not a tool",
		page1:                                  "only part",
		reply + reply:                          "more than one",
		`{"error":{"message":"no session"}}`:   "no session",
		"\n\n{\"tools\": [\n{},\n]}\n":         "line 5",
		`{"tools":[],"tools":[` + toolA + `]}`: "appears twice",
		`{"formatVersion":3,"tools":{}}`:       "newer mcpdrift",
		"{\n<<<<<<< HEAD\n":                    "line 2 is a merge-conflict",
		"{\x00}\x00":                           `\x00`,
		"{\n\"caf\xe9\"":                       "invalid UTF-8",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "256",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestNormalizing(t *testing.T) {
	normal := func(schema string) string {
		text := string(parse(t, `[{"name":"t","inputSchema":`+strings.ReplaceAll(schema, "'", `"`)+`}]`).Bytes())
		_, text, _ = strings.Cut(strings.Join(strings.Fields(text), ""), `"inputSchema":`)
		return strings.ReplaceAll(strings.TrimSuffix(text, `,"name":"t"}]}`), `"`, "'")
	}
	got := normal(`{'required':['b','a'],'anyOf':[{'type':['string','null']},{'enum':[2,1]}]}`)
	if got != `{'anyOf':[{'enum':[1,2]},{'type':['null','string']}],'required':['a','b']}` {
		t.Errorf("got %s", got)
	}
	for _, kept := range []string{
		`{'default':{'enum':[2,1]},'prefixItems':[{'const':2},{'const':1}],'x-type':['b','a']}`,
		`{'properties':{'enum':{'const':[2,1],'maximum':9007199254740993.10}}}`,
		`{'anyOf':[{'const':2},{'const':1}],'not':{'$ref':'#/anyOf/0'}}`,
	} {
		if got := normal(kept); got != kept {
			t.Errorf("%s became %s", kept, got)
		}
	}
}

// Every release must read the files of every earlier one. Add a folder for each new format.
func TestStoredFormats(t *testing.T) {
	store := Store{Dir: "testdata/format1"}
	s, label, err := store.Load("notes", "")
	if err != nil {
		t.Fatal(err)
	}
	got := []string{label, s.Version(), s.Protocol, *s.Instructions}
	for _, list := range s.Lists() {
		for _, item := range *list.Items {
			got = append(got, item.Name)
		}
	}
	want := []string{"1.0.0", "1.0.0", "2025-11-25", "Search first.", "search", "sum", "note://{id}", "note://1"}
	if !slices.Equal(got, want) || s.ClientCapabilities["roots"] == nil {
		t.Errorf("got %s: %s", label, s.Bytes())
	}
	if stored, _ := os.ReadFile(store.Path("notes", label)); !bytes.Equal(stored, s.Bytes()) {
		t.Errorf("something was lost: %s", s.Bytes())
	}
	if s, _, err := store.Load("notes", "0.9"); err != nil || s.Prompts != nil || s.Instructions != nil {
		t.Errorf("a pinned saved list: %v, %v", s, err)
	}
}

func TestStore(t *testing.T) {
	store := Store{Dir: filepath.Join(t.TempDir(), "contracts")}
	if _, _, err := store.Load("notes", ""); !errors.Is(err, ErrNotPinned) {
		t.Errorf("got %v", err)
	}
	for _, label := range []string{"1.0-RC", "../../x", "1.0-rc", "", "nul"} {
		if _, err := store.Save("notes", label, parse(t, both)); err != nil {
			t.Fatal(err)
		}
	}
	if labels, _ := store.Versions("notes"); !slices.Equal(labels, []string{"x", "1.0-RC", "unversioned", "_nul"}) {
		t.Errorf("got %q", labels)
	}
	for _, name := range []string{"../../x", "..", "", "a/b", `a\b`} {
		if _, err := store.Save(name, "1", parse(t, both)); err == nil {
			t.Errorf("%q names a server", name)
		}
	}
	for index, want := range map[string]string{
		"\ufeff# mine\r\n x \r\n\r\n": "",
		"x\n<<<<<<< HEAD\n":           "merge-conflict",
		"../x\n":                      "not a version label",
		"gone\n":                      "is missing",
	} {
		if err := os.WriteFile(filepath.Join(store.Dir, "notes", indexFile), []byte(index), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, _, err := store.Load("notes", ""); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", index, err, want)
		}
	}
}

func TestSavesAtOnceAllLand(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := parse(t, both)
	var saves sync.WaitGroup
	for i := range 8 {
		saves.Go(func() {
			if _, err := store.Save("notes", fmt.Sprint(i), s); err != nil {
				t.Error(err)
			}
		})
	}
	saves.Wait()
	if labels, err := store.Versions("notes"); len(labels) != 8 {
		t.Errorf("got %q, %v", labels, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, form := range savedForms() {
		f.Add([]byte(form))
	}
	f.Add([]byte(`[{"name":"a","name":"b","inputSchema":{"anyOf":[{"enum":[2,1]},{"$ref":"#"}]}},null]`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a","inputSchema":{},"meta":null,"title":null}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if label := Label(string(data)); Label(label) != label || !filepath.IsLocal(label) {
			t.Fatalf("the label %q is not safe", label)
		}
		s, err := Parse(data)
		if err != nil {
			return
		}
		if again, err := Parse(s.Bytes()); err != nil || !bytes.Equal(again.Bytes(), s.Bytes()) {
			t.Fatalf("%s is not stable: %v", s.Bytes(), err)
		}
	})
}
