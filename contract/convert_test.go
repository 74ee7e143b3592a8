package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
)

func TestHandBuiltValuesAreConverted(t *testing.T) {
	type tool struct {
		Name  string `json:"name"`
		Input any    `json:"inputSchema"`
	}
	input := map[string]any{"maximum": 5.0, "required": []string{"a"}, "enum": []any{1, json.RawMessage(`{}`)}}
	built := &Snapshot{
		Server:  map[string]any{"build": 7},
		Tools:   []Item{{Value: tool{"a", input}}, {Value: map[string]any{"name": "b", "inputSchema": input}}},
		Prompts: []Item{{Name: "p", Value: "not an object"}},
	}
	got, err := built.Converted()
	if err != nil {
		t.Fatal(err)
	}
	const schema = `{"maximum":5,"required":["a"],"enum":[1,{}]}`
	want := parse(t, `{"serverInfo":{"build":7},"prompts":["not an object"],
		"tools":[{"name":"a","inputSchema":`+schema+`},{"name":"b","inputSchema":`+schema+`}]}`)
	if !reflect.DeepEqual(got, want) || !bytes.Equal(built.Bytes(), want.Bytes()) {
		t.Errorf("got %#v", got)
	}
	if input["maximum"] != 5.0 || built.Tools[0].Name != "" || built.Server["build"] != 7 {
		t.Errorf("the caller's snapshot was changed: %#v", built)
	}
}

func TestWhatIsNotJSONIsRefused(t *testing.T) {
	object := map[string]any{}
	object["a"] = object
	object["b"] = object
	array := []any{nil}
	array[0] = array
	type node struct{ Next *node }
	ring := &node{}
	ring.Next = ring

	store := Store{Dir: t.TempDir()}
	for name, value := range map[string]any{
		"an object in itself": object,
		"an array in itself":  array,
		"a ring of structs":   ring,
		"a channel":           make(chan int),
		"NaN":                 math.NaN(),
		"a bad number":        json.Number("1x"),
		"bad raw JSON":        json.RawMessage("{"),
	} {
		for place, s := range map[string]*Snapshot{
			"tools[0]":     {Tools: []Item{{Name: "a", Value: map[string]any{"default": value}}}},
			"capabilities": {Tools: []Item{}, Capabilities: map[string]any{"x": value}},
		} {
			_, err := store.Save("notes", "1", s)
			if err == nil || !strings.Contains(err.Error(), place+" is not JSON") || s.Bytes() != nil {
				t.Errorf("%s in %s: got %v", name, place, err)
			}
		}
	}
	if _, err := store.Versions("notes"); !errors.Is(err, ErrNotPinned) {
		t.Errorf("something was saved: %v", err)
	}
}

func TestNilSnapshotIsEmpty(t *testing.T) {
	var s *Snapshot
	if s.Version() != "" || len(s.Lists()) != 5 || !bytes.Equal(s.Bytes(), new(Snapshot).Bytes()) {
		t.Errorf("got %s", s.Bytes())
	}
	_, err := Store{Dir: t.TempDir()}.Save("notes", "1", s)
	if err == nil || !strings.Contains(err.Error(), "no tool list") {
		t.Errorf("a contract that cannot be loaded was saved: %v", err)
	}
}
