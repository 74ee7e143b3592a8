package jsonv

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNothingIsLost(t *testing.T) {
	const text = `{"a":[9007199254740993,1.10,1e9999999,-0],"b":"\ud800 \u202e 😀 \udb40\udc41 <&>"}`
	if v, err := Decode([]byte(text)); err != nil || Compact(v) != text {
		t.Errorf("got %s, %v", Compact(v), err)
	}
	v, shadows, _ := DecodeAll([]byte(`[{"a":1,"b":0,"a":2,"b":0.0}]`), MaxDepth)
	want := []Shadow{{[]string{"0", "a"}, json.Number("1")}}
	if !reflect.DeepEqual(shadows, want) || At[json.Number](v, "0", "a") != "2" {
		t.Errorf("got %v and %v", v, shadows)
	}
}

func TestNumbersCompareByValue(t *testing.T) {
	for pair, want := range map[[2]json.Number]bool{
		{"1", "1.0"}: true, {"100", "1E+2"}: true, {"0", "-0.0e5"}: true,
		{"0.05", "5e-2"}: true, {"10e9999998", "1e9999999"}: true,
		{"9007199254740993", "9007199254740992"}: false, {"1", "-1"}: false, {"10", "1"}: false,
	} {
		if Equal(pair[0], pair[1]) != want || (Key(pair[0]) == Key(pair[1])) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestHashesAgreeWithEqual(t *testing.T) {
	values, _ := DecodeString(`[1, 1.0, "1", 10, true, "true", false, null, "null", "", [], {}, [[]], [{}], [null],
		[1,2], [2,1], [[1],2], [1,[2]], {"a":1,"b":2}, {"b":2.0,"a":1}, {"a":2,"b":1}, {"a":"b"}, {"b":"a"}, ["a","b"]]`)
	for _, a := range values.([]any) {
		for _, b := range values.([]any) {
			if (Hash(a) == Hash(b)) != Equal(a, b) {
				t.Errorf("%s and %s", Compact(a), Compact(b))
			}
		}
	}
}

func TestOutline(t *testing.T) {
	for text, want := range map[string]string{
		` { "a\"": "x\"]", "b": [ -1.5e3, false, null, [], {} ] } `: `{"a\"":"","b":[0,true,null,[],{}]}`,
		`[{"id":1,"tags":["a","b"]},{"id":2,"tags":["c"]}]`:         `[{"id":0,"tags":[""]}]`,
		`[1,2,"a","b",3]`: `[0,"",0]`,
	} {
		if got, err := AppendOutline(nil, text); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestUniqueKeepsTheFirstOfEqualValues(t *testing.T) {
	v, _ := Decode([]byte(`[1.0,"1",1,{"a":[]},null,{"a":[]}]`))
	if got := Compact(Unique(v.([]any))); got != `[1.0,"1",{"a":[]},null]` {
		t.Errorf("got %s", got)
	}
}

func TestErrors(t *testing.T) {
	nested := func(n int) []byte { return []byte(strings.Repeat("[", n) + strings.Repeat("]", n)) }
	if _, err := Decode(nested(MaxDepth)); err != nil {
		t.Error(err)
	}
	for _, n := range []int{MaxDepth + 1, 1_000_000} {
		if _, err := Decode(nested(n)); !errors.Is(err, ErrDepth) {
			t.Errorf("depth %d: %v", n, err)
		}
		if _, err := AppendOutline(nil, string(nested(n))); !errors.Is(err, ErrDepth) {
			t.Errorf("outline of depth %d: %v", n, err)
		}
	}
	if _, err := Decode([]byte("{\n\"a\": 1,\n}")); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,true,false,null,{}],"b\u00e9":"\ud83d\ude00\n\/\ud800"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Decode(data)
		if errors.Is(err, ErrDepth) {
			return
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("%s: got %v, and encoding/json disagrees", data, err)
		}
		if err != nil {
			return
		}
		if outline, err := AppendOutline(nil, string(data)); err != nil || !json.Valid(outline) {
			t.Fatalf("%s has the outline %s (%v)", data, outline, err)
		}
		again, err := Decode(Indent(v))
		if err != nil || !reflect.DeepEqual(v, again) {
			t.Fatalf("%s does not survive writing: %v", data, err)
		}
		var want any
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		err = d.Decode(&want)
		// encoding/json replaces lone surrogates, and each byte of invalid UTF-8.
		exact := utf8.Valid(data) && !bytes.Contains(bytes.ToLower(data), []byte(`\ud`))
		if err != nil || exact && !reflect.DeepEqual(v, want) {
			t.Fatalf("%s: got %v, want %v (%v)", data, v, want, err)
		}
	})
}
