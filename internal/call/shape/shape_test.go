package shape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/rules"
)

func decode(text string) map[string]any {
	value, err := jsonv.Decode([]byte(text))
	if err != nil {
		panic(err)
	}
	return value.(map[string]any)
}

func toolOf(entry string) *tool.Tool {
	value := decode(entry)
	return tool.New(contract.Item{Name: value["name"].(string), Value: value})
}

var (
	lookUp    = toolOf(`{"name": "look_up", "inputSchema": {"type": "object"}}`)
	lookingUp = Subject{Tool: "look_up"}
)

func samplesOf(t *tool.Tool, texts []string) *Samples {
	samples := &Samples{}
	for _, text := range texts {
		samples.Add(t, map[string]any{}, TextResult(text))
	}
	return samples
}

// shapeOf returns the shape of all of a subject's results, or nil. guide may be nil.
func (s *Samples) shapeOf(subject Subject, guide *shape) *shape {
	return cmp.Or(s.pinOf(subject, &pin{all: guide}), &pin{}).all
}

// pinned returns the shape of some results, as it is read back from a file.
func pinned(texts ...string) *shape {
	return testenv.Must(readSchema(samplesOf(lookUp, texts).shapeOf(lookingUp, nil).schema()))
}

// changesIn holds results to the shape of the same call.
func changesIn(old *shape, inOrder bool, texts ...string) []change {
	new := samplesOf(lookUp, texts).shapeOf(lookingUp, old)
	if new == nil {
		return nil
	}
	return distinct(comparison{subject: lookingUp, sameCall: true, calls: 1, inOrder: inOrder}.compare(old, new))
}

func describe(changes []change) string {
	var lines []string
	for _, c := range changes {
		decided := rules.Decide([]rules.Finding{c.Finding}, rules.Policy{}, rules.Evidence{}).Findings[0]
		lines = append(lines, fmt.Sprintf("%s %s", decided.Severity, c.Message))
	}
	return strings.Join(lines, " | ")
}

func fileOf(all *shape) *File { return &File{pins: map[Subject]*pin{lookingUp: {all: all}}} }

// Results are separated by " ; ".
func TestChanges(t *testing.T) {
	for _, c := range []struct{ name, old, new, want string }{
		{"empty list", `{"items":[{"id":1}]}`, `{"items":[]}`, ""},
		{"first items", `{"items":[]}`, `{"items":[{"id":1}]}`, ""},
		{"null", `{"id":1,"owner":{"id":1}}`, `{"id":1,"owner":null}`, ""},
		{"first value", `{"id":1,"due":null}`, `{"id":1,"due":"May"}`, ""},
		{"fraction", `{"total":1}`, `{"total":1.5}`, ""},
		{"optional", `{"id":1,"due":2} ; {"id":2}`, `{"id":3}`, ""},
		{"newly optional", `[{"id":1,"due":2}]`, `[{"id":2,"due":2},{"id":3}]`, ""},
		{"last page", `{"items":[],"next_cursor":"a"}`, `{"items":[]}`, ""},
		{"map by id", `{"u1":{"id":1}}`, `{"u2":{"id":2},"u3":{"id":3}}`, ""},
		{"map by name", `{"alice":{"id":1}}`, `{"admin":{"id":2}}`, ""},
		{"counts by word", `{"total":1,"by_status":{"open":1}}`, `{"total":1,"by_status":{"closed":1}}`, ""},
		{"mixed list", `[1,"a"]`, `[true]`, ""},
		{"further kind", `[1,2]`, `[1,"a"]`, ""},
		{"mixed records", `[{"type":"a","size":1},{"type":"b","items":[]}]`, `[{"type":"b","items":[]}]`, ""},
		{"nothing found", `{"items":[1]}`, `No results found.`, ""},
		{"no such record", `{"id":1}`, `{"found":false} ; {} ; null ; {"id":2}`, ""},
		{"prose", `A lamp`, `{"id":1}`, ""},

		{"added", `{"id":1}`, `{"id":1,"due":2}`, "info result.due added"},
		{"items of another type", `[1]`, `["a"]`, "breaking result[]: type number → string"},
		{"omitted null", `{"id":1,"due":null}`, `{"id":1}`, "breaking result.due removed"},
		{"a detail of one record", `{"id":1,"owner":{"id":1,"role":"a"}}`, `{"id":2,"owner":{"id":2}}`,
			"breaking result.owner.role removed"},
		{"the payload", `{"success":true,"data":{"count":2,"results":[1,2]}}`, `{"success":true,"data":{"count":2}}`,
			"breaking result.data.results removed"},
		{"a detail of several records", `{"total":2,"items":[{"id":1,"role":"a"},{"id":2,"role":"a"}]}`,
			`{"total":2,"items":[{"id":1},{"id":2}]}`, "breaking result.items[].role removed"},
		{"a detail's id", `{"total":1,"owner":{"id":1,"role":"a"}}`, `{"total":1,"owner":{"role":"a"}}`,
			"breaking result.owner.id removed"},
		{"a renamed detail", `{"id":1,"owner":{"id":1,"role":"a"}}`, `{"id":1,"owner":{"id":1,"status":"a"}}`,
			"breaking result.owner.role removed | info result.owner.status added"},
		{"a retyped detail", `{"id":1,"owner":{"id":1,"role":"a"}}`, `{"id":1,"owner":{"id":1,"role":1}}`,
			"breaking result.owner.role: type string → number"},
		{"gone from a wrapped record", `{"user":{"id":1,"role":"a"}}`, `{"user":{"id":1}}`,
			"breaking result.user.role removed"},
		{"gone", `{"items":[],"total":0}`, `{"items":[]}`, "breaking result.total removed"},
		{"all gone", `{"total":0}`, `{}`, "breaking result.total removed"},
		{"gone from items", `[{"id":1,"body":"a","due":1},{"id":2,"body":"b"}]`, `[{"id":1,"due":1},{"id":2}]`,
			"breaking result[].body removed"},
		{"gone from a map's values", `{"u1":{"id":1,"role":"a"}}`, `{"u2":{"id":2}}`, "breaking result.*.role removed"},
		{"partly familiar and gone", `{"id":1,"flavour_name":"a"}`, `{"id":1}`, "breaking result.flavour_name removed"},
		{"unfamiliar and gone", `{"id":1,"flavour":"a"}`, `{"id":1}`, "breaking result.#" + digestOf("flavour") + " removed"},
		{"perhaps a key, and gone", `{"id":1,"mc":1,"ln":2}`, `{"id":1,"mc":1}`,
			"breaking result.#" + digestOf("ln") + " removed"},
		{"respelt", `{"items":[],"next_cursor":"a"}`, `{"items":[],"nextCursor":"a"}`,
			`breaking result.next_cursor removed; probably renamed to "nextCursor"`},
		{"retyped", `{"id":1}`, `{"id":"1"}`, "breaking result.id: type number → string"},
		{"retyped items", `[1,2]`, `["1","2"]`, "breaking result[]: type number → string"},
		{"list wrapped", `[{"id":1}]`, `{"items":[{"id":1}]}`, "breaking the result: type array → object"},
		{"list became a map", `{"items":[{"id":1}]}`, `{"items":{"a1":{"id":1}}}`,
			"breaking result.items: type array → object"},
		{"became prose", `{"id":1}`, `The id is 1.`, "breaking the result: type object → string"},
		{"became a notice", `{"id":1}`, `No longer supported.`, "breaking the result: type object → string"},
		{"became a Python literal", `{"id":1}`, `{'id': 1}`, "breaking the result: type object → string"},
	} {
		got := describe(changesIn(pinned(strings.Split(c.old, " ; ")...), false, strings.Split(c.new, " ; ")...))
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// Each result follows the collection that its call names, and " ; " parts calls.
func TestOtherArgumentsMayGiveOtherData(t *testing.T) {
	samples := func(file *File, calls string) *Samples {
		all := &Samples{Pinned: file}
		for call := range strings.SplitSeq(calls, " ; ") {
			collection, result, _ := strings.Cut(call, " ")
			all.Add(lookUp, map[string]any{"collection": collection}, TextResult(result))
		}
		return all
	}
	const settings = `private {"total":1,"items":[{"id":1,"version":"8"}]}`
	five := func(result string) string { return strings.ReplaceAll("a1 @ ; a2 @ ; a3 @ ; a4 @ ; a5 @", "@", result) }
	numbered := func(calls string) string {
		for n := range 5 {
			calls = strings.Replace(calls, "#", fmt.Sprint(n), 1)
		}
		return calls
	}
	for _, c := range []struct{ name, old, new, want string }{
		{"another collection", settings, `b {"total":1,"items":[{"id":2}]}`, "warning result.items[].version removed"},
		{"the same one", settings, `private {"total":1,"items":[{"id":2}]}`, "breaking result.items[].version removed"},
		{"the envelope", settings, `b {"items":[]}`, "breaking result.total removed"},
		{"another document", `a {"id":1,"size":1}`, `b {"id":2}`, "warning result.size removed"},
		{
			"one of two calls", settings + ` ; b {"total":1,"items":[{"id":2,"amount":5}]}`,
			settings + ` ; b {"total":1,"items":[{"id":2}]}`, "breaking result.items[].amount removed",
		},
		{
			"what many calls had", numbered(five(`{"id":#,"size":1}`)), `x {"id":7} ; y {"id":8} ; z {"id":9}`,
			"breaking result.size removed",
		},
		{"what comes and goes in a list", `a {"id":1,"due":1} ; all [{"id":1,"due":1},{"id":2}]`, `a {"id":1}`, ""},
		{
			"or in one of other records", `a {"id":1,"due":1,"size":1} ; all [{"id":1,"due":1},{"id":2}]`, `a {"id":1,"size":1}`,
			"warning result.due removed",
		},
	} {
		store := contract.Store{Dir: t.TempDir()}
		if err := os.Mkdir(filepath.Join(store.Dir, "s"), 0o755); err != nil {
			t.Fatal(err)
		}
		testenv.Must(testenv.Must(Load(store, "s")).Review(t.Context(), samples(nil, c.old), Request{Mode: Pin}, nil))
		file := testenv.Must(Load(store, "s"))
		if strings.Contains(string(testenv.Must(os.ReadFile(file.Path))), "private") {
			t.Errorf("%s: the file holds an argument", c.name)
		}
		var changes []change
		for _, f := range testenv.Must(file.Review(t.Context(), samples(file, c.new), Request{}, nil)).Findings {
			changes = append(changes, change{Finding: f})
		}
		if got := describe(changes); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestARenameIsNeverTakenForAnOptionalField(t *testing.T) {
	old := pinned(`[{"type":"a","name":"x","group":"g"},{"type":"b","name":"y","group":"h"}]`)
	for _, new := range []string{
		`[{"kind":"a","name":"x","group":"g"},{"kind":"b","name":"y","group":"h"}]`,
		`[{"type":"a","title":"x","group":"g"},{"type":"b","title":"y","group":"h"}]`,
		`[{"type":"a","name":"x","groupName":"g"},{"type":"b","name":"y","groupName":"h"}]`,
	} {
		breaks := changesIn(old, false, new)[:1]
		if !breaks[0].isBreaking() || breaks[0].mayBeOptional {
			t.Errorf("%s: --pin would take in %s", new, describe(breaks))
		}
	}
}

func TestAChangePartOfTheWayThrough(t *testing.T) {
	const was = `{"id":1,"total":2}`
	times := func(n int, text string) []string { return slices.Repeat([]string{text}, n) }
	for _, c := range []struct {
		results []string
		want    string
	}{
		{append(times(4, was), times(3, `{"id":1}`)...), "breaking result.total removed"},
		{append(times(4, was), times(3, `{"id":1,"total":"2"}`)...), "breaking result.total: type number → string"},
		{append(times(4, was), times(3, `It is 2.`)...), "breaking the result: type object → string"},
		{append(times(4, was), `{"id":1}`), ""},
		{slices.Concat(times(4, was), times(9, `{"id":1}`), times(1, was)), ""},
	} {
		if got := describe(changesIn(pinned(was), true, c.results...)); got != c.want {
			t.Errorf("%v: got %q, want %q", c.results, got, c.want)
		}
	}
}

func TestWhatTheOutputSchemaMakesOptional(t *testing.T) {
	media := toolOf(`{"name":"look_up","outputSchema":{"properties":{"block":{"anyOf":[
		{"required":["data","mimeType"],"properties":{"data":{},"mimeType":{}}},
		{"required":["resource"],"properties":{"resource":{"properties":{"mimeType":{}}}}}]}}}}`)
	const image, file = `{"block":{"data":"%d","mimeType":"a"}}`, `{"block":{"resource":{"mimeType":"%d"}}}`
	for _, c := range []struct {
		old, new string
		samples  int
		breaks   bool
	}{{image, file, 1, false}, {file, image, 1, false}, {image, file, 5, true}} {
		shapeOf := func(format string, guide *shape) *shape {
			var texts []string
			for n := range c.samples {
				texts = append(texts, fmt.Sprintf(format, n))
			}
			return samplesOf(media, texts).shapeOf(lookingUp, guide)
		}
		old := shapeOf(c.old, nil)
		changes := comparison{sameCall: true}.compare(old, shapeOf(c.new, old))
		if len(changes) == 0 || slices.ContainsFunc(changes, change.isBreaking) != c.breaks {
			t.Errorf("%+v: %s", c, describe(changes))
		}
	}
}

func TestTextIsComparedWithText(t *testing.T) {
	const list = `[{"id":1}]`
	then := TextResult(list)
	for name, c := range map[string]struct {
		structured, text string
		breaks           bool
	}{
		"only structuredContent is wrapped": {`{"items":` + list + `}`, list, false},
		"both are wrapped":                  {`{"items":` + list + `}`, `{"items":` + list + `}`, true},
		"the text is prose":                 {`{"items":` + list + `}`, "One item.", true},
	} {
		now := Result{JSON: decode(c.structured), Structured: true, Text: c.text}
		for file, recorded := range map[*File]Result{{}: then, fileOf(pinned(list)): {}} {
			if got := file.Break(Resent{Tool: lookUp, Then: recorded, Now: now}, &Samples{}); (got != "") != c.breaks {
				t.Errorf("%s, with %d pinned: got %q", name, file.Len(), got)
			}
		}
	}
}

func TestAnEnvironmentIsAMap(t *testing.T) {
	samples := samplesOf(toolOf(`{"name":"get-env"}`), []string{`{"HOME":"/a","PATH":"/b","TERM":"c"}`})
	if got := samples.shapeOf(Subject{Tool: "get-env"}, nil); !got.isMap() {
		t.Errorf("got %s", jsonv.Compact(got.schema()))
	}
}

func TestNoKeyIsKept(t *testing.T) {
	private := []string{"alice", "bob", "smith", "u_17", "zqxwv", "example", "max", "josé"}
	for _, result := range []string{
		`{"alice":1}`,
		`{"id":1,"alice":true}`,
		`{"id":1,"alice":"admin","alice_smith":"guest"}`,
		`{"alice":{"id":1}}`,
		`{"alice":"x","bob":2}`,
		`{"Alice Smith":[1],"u_17":[2],"bob@example.com":[3],"José":[]}`,
		`{"alice_smith":{"id":1},"max":{"id":2},"count":2}`,
		`{"alice":3,"bob":5,"total":8}`,
		`{"alice":3,"admin":1,"test":2}`,
		`{"name":"round 1","alice":3,"bob":4}`,
		`{"id":1,"Alice":"here"}`,
		`{"id":1,"scores":{"alice":1},"owners":{"bob":"x"},"labels":{"name":"x","smith":"y"}}`,
		`[{"id":1,"alice":true},{"id":2,"bob":true}]`,
		`[{"alice":1,"bob":2},{"alice":3,"bob":4}]`,
		`{"u_17":{"zqxwv":{"alice":{"id":1}}}}`,
	} {
		kept := jsonv.Compact(pinned(result).schema()) + describe(changesIn(pinned(`{"total":1,"ok":true}`), false, result))
		for _, name := range private {
			if strings.Contains(strings.ToLower(kept), name) {
				t.Errorf("%s leaves %s in %s", result, name, kept)
			}
		}
	}
}

func TestAFilesContentHasNoShape(t *testing.T) {
	const content = `{"name":"app"}`
	wrapped := Result{JSON: map[string]any{"content": content}, Structured: true, Text: content}
	for name, isProse := range map[string]bool{"read_text_file": true, "get_file_contents": true, "get_file_info": false} {
		var samples Samples
		samples.Add(toolOf(`{"name":"`+name+`"}`), nil, wrapped)
		if got := samples.shapeOf(Subject{Tool: name}, nil).isProse(); got != isProse {
			t.Errorf("%s is prose: %v", name, got)
		}
	}
}

func TestSubjects(t *testing.T) {
	c := newChooser(toolOf(`{"name": "notes", "inputSchema": {"properties": {"action": {"enum": ["list", "get"]},
		"format": {"enum": ["json", "markdown"], "default": "json"}, "fields": {"type": "array"}, "query": {}}}}`))
	for args, want := range map[string]string{
		`{"action":"list","query":"private"}`:    "notes.list",
		`{"action":"get","format":"json"}`:       "notes.get",
		`{"action":"get","format":"markdown"}`:   "notes.get (format=markdown)",
		`{"action":"get","format":"private"}`:    "",
		`{"action":"get","fields":["id","due"]}`: "",
		`{"action":"private"}`:                   "",
	} {
		if subject, _ := c.subject(decode(args)); subject.String() != want {
			t.Errorf("%s: got %q, want %q", args, subject, want)
		}
	}
}

func TestARepeatIsNoFurtherSample(t *testing.T) {
	if got := pinned(`{"id":1}`, `{"id":2}`, `{"id":1}`).samples; got != 2 {
		t.Errorf("%d samples", got)
	}
}

// word returns a name of letters that is different for each n.
func word(n int) string {
	return "k" + strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(n))
}

func TestEndlessKeysTakeBoundedRoom(t *testing.T) {
	var samples Samples
	for n := range 5000 {
		record := map[string]any{word(n): map[string]any{"id": json.Number("1")}}
		samples.Add(lookUp, nil, Result{JSON: record, Structured: true})
	}
	if s := samples.shapeOf(lookingUp, nil); samples.counter.places > 3*maxNested || s.values.field("id") == nil {
		t.Errorf("%d places, for %s", samples.counter.places, jsonv.Compact(s.schema()))
	}
}

func TestResultsPastTheBoundsFailTheRun(t *testing.T) {
	samples := samplesOf(lookUp, []string{`{"id":1}`})
	samples.counter.places = maxPlaces
	if _, err := fileOf(pinned(`{"id":1}`)).Review(t.Context(), samples, Request{}, nil); err == nil {
		t.Error("no error")
	}
}

func TestFilesAsPeopleLeaveThem(t *testing.T) {
	withSchema := func(schema string) string {
		return `{"formatVersion":1,"results":[{"tool":"a","schema":` + schema + `}]}`
	}
	for content, want := range map[string]string{
		"\ufeff" + withSchema(`{"type":"object"}`) + "\r\n": "",
		``:                                 "not a file of result shapes",
		"{\n\"results\": [],\n}":           "line 3",
		`{}`:                               "needs formatVersion",
		`{"formatVersion":3,"results":{}}`: "upgrade mcpdrift",
		"<<<<<<< a\n{}\n=======\n{}\n>>>>>>> b\n":         "merge-conflict",
		withSchema(`null`):                                "needs a type",
		withSchema(`{"type":"text"}`):                     "type: use array",
		withSchema(`{"type":"object","required":["id"]}`): `"id" is not among the properties`,
		withSchema(`{"type":"string","enum":["a"]}`):      "enum: a shape has no such keyword",
	} {
		store := contract.Store{Dir: "contracts", FS: fstest.MapFS{"a/" + fileName: {Data: []byte(content)}}}
		_, err := Load(store, "a")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func FuzzStoredSchema(f *testing.F) {
	f.Add(jsonv.Compact(pinned(`{"total":1,"items":[{"id":1,"due":null},"a"],"owners":{"u1":true}}`).schema()))
	f.Fuzz(func(t *testing.T, text string) {
		raw, _ := jsonv.Decode([]byte(text))
		stored, err := readSchema(raw)
		if err != nil {
			return
		}
		if again, err := readSchema(stored.schema()); err != nil || !again.equals(stored) {
			t.Errorf("it does not read back: %v", err)
		}
		changesIn(stored, true, `{"total":"1","items":[{"id":1}]}`)
	})
}
