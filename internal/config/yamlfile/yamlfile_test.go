package yamlfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

func read(t *testing.T, src string) (*Doc, any) {
	t.Helper()
	d, err := Parse("f", []byte(src))
	if err != nil {
		t.Fatalf("%q: %v", src, err)
	}
	return d, JSON(d.root)
}

func TestValuesAreExact(t *testing.T) {
	const src = `[2025-11-25, 010, 1.10, 123456789012345678901234567890, 1e999, 0x1F, yes, True, ~, "7", !!str 8, .inf,
		{1: -0.5}]`
	const want = `["2025-11-25","010",1.10,123456789012345678901234567890,1e999,"0x1F","yes",true,null,"7","8",".inf",` +
		`{"1":-0.5}]`
	_, v := read(t, src)
	if got := jsonv.Compact(v); got != want {
		t.Errorf("got %s", got)
	}
	d, _ := read(t, "")
	if err := d.Set([]string{"a", "b"}, v); err != nil {
		t.Fatal(err)
	}
	var back any
	if err := d.Decode(&back, "a", "b"); err != nil || jsonv.Compact(back) != want {
		t.Errorf("%v, after writing\n%s", err, d.Bytes())
	}
}

type job struct {
	Kind    string            `yaml:"kind"`
	Count   int               `yaml:"count"`
	Quiet   bool              `yaml:"quiet"`
	Timeout time.Duration     `yaml:"timeout"`
	Args    []string          `yaml:"args"`
	Env     map[string]string `yaml:"env"`
	Next    *job              `yaml:"next"`
}

func TestDecodeAgreesWithTheLibrary(t *testing.T) {
	const src = `
a: &a {kind: read, count: -3, quiet: yes, timeout: 1m30s, args: [-y, 1.10, "", true], env: &env {A: 1, B: b}}
b:
  <<: [{count: 4}, *a]
  kind: |
    two
    lines
  env: {<<: *env, B: c}
  next: *a
c: {kind: null, args: [], env: }
`
	var got, want map[string]job
	d, _ := read(t, src)
	if err := d.Decode(&got); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(src), &want); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// These are the values that the library's own Decode changes or refuses.
func TestDecodeKeepsWhatWasTyped(t *testing.T) {
	d, _ := read(t, `{args: [--depth, null, ~], count: 010, quiet: "true", timeout: 1m 30s, x-note: 1}`)
	var got job
	err := d.Decode(&got)
	want := job{Args: []string{"--depth", "null", "~"}, Count: 10, Quiet: true, Timeout: 90 * time.Second}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ src, want string }{
		{bomb, "aliases expand to more than"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 256 deep"},
		{"a: &a [*a]", "f:1: alias *a holds itself"},
		{"a: {}\nb: {}\na: {}", `f:3: key "a" is already set on line 1`},
		{"a: {}\n---\nb: {}", "f:2: a second document"},
		{"a:\n\tkind: read", "f:2: not valid YAML: found character that cannot start any token; indent with spaces"},
		{"```yaml\na: {}\n```", "remove any Markdown fence"},
		{"a:\n  args: [“${A}”]", "put straight quotes"},
		{"a:\n  kind: ‘b: c’", "has straight quotes"},
		{"a:\n  kind: \"b”\n  count: 1", "close the quote with a straight one"},
		{"a:\n  kind: “b”\n count: 1", "f:3: not valid YAML: did not find expected key"},
		{"a: {}\nb: {args: [${A}]}", "f:2: not valid YAML: did not find expected ',' or ']'; inside [ ] or { }, put"},
		{"a: {}\nb:\n  count: 1\n kind: x", "f:4: not valid YAML: did not find expected key; check the indents"},
		{"a:\n<<<<<<< HEAD\nb: ", "f:2: holds merge-conflict markers"},
		{`a: "C:\Users"`, "'single quotes'"},
		{`a: "C:\work"`, "'single quotes'"},
		{"a:\u00a01\nb: 2", "f:2: not valid YAML: mapping values are not allowed in this context; check the indent"},
		{"a: {<<: 1}", "f:1: << needs a mapping"},
		{"a: {kind: !x y}", "f:1: kind starts with !"},
		{"a:\n  count: 1.9", `f:2: count: "1.9" is not a whole number`},
		{"a:\n  knd: read", `f:2: a: unknown key "knd"; did you mean "kind"?`},
		{"a:\n  kind: \xe9", "f: line 2: encoding: invalid UTF-8; save the file as UTF-8"},
	} {
		d, err := Parse("f", []byte(c.src))
		if err == nil {
			err = d.Decode(new(map[string]job))
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.src, err, c.want)
		}
	}
}

var edits = []struct {
	before, keys string
	value        any
	after        string
}{
	{"", "a.b", "x", "a:\n  b: x\n"},
	{"# only\n", "a", "x", "# only\na: x\n"},
	{"a:   1 # one", "b", json.Number("1.10"), "a:   1 # one\nb: 1.10\n"},
	{"\uFEFFa: 1\r\n\r\n# end\r\n", "b", true, "\uFEFFa: 1\r\nb: true\r\n\r\n# end\r\n"},
	{"# top\n\na: {}\n\n# b\nb:  2\n", "a.k", "x", "# top\n\na:\n  k: x\n\n# b\nb:  2\n"},
	{"a: # none yet\nb:  2\n", "a.k", "x", "a: # none yet\n  k: x\nb:  2\n"},
	{"a:\n  # k: example\n", "a.k", "x", "a:\n  k: x\n  # k: example\n"},
	{"a: {j: 1} # flow\n\nb:  2\n", "a.k", "x", "a: {j: 1, k: x} # flow\n\nb:  2\n"},
	{"# a\na: 1 # why\n\nb:  2\n", "a", "x", "# a\na: x # why\n\nb:  2\n"},
	{"a:\n  t: |\n    text\n    # kept\n\nb:  2\n", "a.k", "x", "a:\n  t: |\n    text\n    # kept\n  k: x\n\nb:  2\n"},
	{"a:\n- n: 1\n  m:  2\n\n- n: 3\n", "a.0.n", "x", "a:\n- n: x\n  m:  2\n\n- n: 3\n"},
	{"a:\n- n:  1\nb:  2\n", "a.-", Mapping{{"z", "1"}, {"y", "x"}}, "a:\n- n:  1\n- z: \"1\"\n  \"y\": x\nb:  2\n"},
	{"a: &s {j: 1}\nb: *s\n", "b.k", "x", "a: &s {j: 1}\nb: {j: 1, k: x}\n"},
	{"---\na:  1\n...\n", "b", "x", "---\na:  1\nb: x\n...\n"},
	{"# json\n{\"a\": 1}\n", "b", "x", "# json\n{\"a\": 1, b: x}\n"},
}

func TestEdits(t *testing.T) {
	for _, c := range edits {
		d, _ := read(t, c.before)
		err := d.Set(strings.Split(c.keys, "."), c.value)
		if got := string(d.Bytes()); err != nil || got != c.after {
			t.Errorf("%s in %q: got %q, %v; want %q", c.keys, c.before, got, err, c.after)
		}
	}
}

// Changes made together give the text that they give one by one.
func TestSetAllAgreesWithSet(t *testing.T) {
	const src = "# top\n\na:\n  b:  1 # one\n\n  c:\n    d:  2\n\n# list\nl:\n- b:  1\n  c:  2\n\n- b: 3\n" +
		"s: &s {b: 1}\nt: *s\ne:\n\nz:\n  y:\n    b:  1\n"
	paths := []string{
		"a.b", "a.c.d", "a.c.new", "a.new", "a.more.b", "a.more.c", "l.0.b", "l.0.new", "l.1.new", "l.-", "t.new", "e.b",
		"e.c", "z.y.new", "z.new", "new", "more.-",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		together, _ := read(t, src)
		singly, _ := read(t, src)
		var changes []Change
		for i := range 6 {
			change := Change{Keys: strings.Split(paths[random.IntN(len(paths))], "."), Value: fmt.Sprint("v", i)}
			changes = append(changes, change)
			if err := singly.Set(change.Keys, change.Value); err != nil {
				t.Fatal(err)
			}
		}
		if err := together.SetAll(changes); err != nil || together.src != singly.src {
			t.Fatalf("%v: %v; got\n%s\nwant\n%s", changes, err, together.src, singly.src)
		}
	}
}

func TestSetAllWritesAnOuterChangeOnce(t *testing.T) {
	d, _ := read(t, "a:\n  b: 1\n\nz:  1\n")
	err := d.SetAll([]Change{
		{Keys: []string{"a", "c"}, Value: "x"},
		{Keys: []string{"a"}, Value: Mapping{{"d", "x"}}},
		{Keys: []string{"a", "b"}, Value: "x"},
	})
	if want := "a:\n  d: x\n  b: x\n\nz:  1\n"; err != nil || d.src != want {
		t.Errorf("got %q, %v", d.src, err)
	}
}

// An edit sets what it was asked to, or fails and changes nothing.
func FuzzSet(f *testing.F) {
	for _, c := range edits {
		f.Add(c.before, c.keys, " x\n")
	}
	f.Fuzz(func(t *testing.T, src, path, value string) {
		d, err := Parse("f", []byte(src))
		if err != nil {
			return
		}
		before := string(d.Bytes())
		keys := strings.Split(strings.ReplaceAll(path, "-", ""), ".")
		if err := d.Set(keys, value); err != nil {
			if string(d.Bytes()) != before {
				t.Errorf("a failed edit left %q", d.Bytes())
			}
			return
		}
		_, v := read(t, string(d.Bytes()))
		if got, _ := jsonv.Get(v, keys...); got != value {
			t.Errorf("got %q from %q", got, d.Bytes())
		}
	})
}
