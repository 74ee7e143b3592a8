package trace

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

func TestUnwrap(t *testing.T) {
	const uncertain = "(uncertain)"
	const timing = "Wall time: 0.0014 seconds\nOutput:"
	block := func(text string) any { return map[string]any{"type": "input_text", "text": text} }
	for _, c := range []struct {
		recorded any
		want     string
	}{
		{`{'type': 'text', 'text': '{"id": 1}'}`, `{"id": 1}`},
		{`{'type': 'text', 'text': "it's None", 'meta': None}`, "it's None"},
		{`[{'type': 'text', 'text': 'a\'"\n\xa0é\\'}, {'type': 'text', 'text': 'b'}]`, "a'\"\n\u00a0é\\\nb"},
		{`{'type': 'text', 'text': 'cut sho`, uncertain},
		{`{'type': 'text', 'text': <object at 0x1>}`, uncertain},
		{`[TextContent(type='text', text='a')]`, uncertain},
		{`{'id': 1}`, `{'id': 1}`},
		{[]any{block(timing), block("Error: no")}, "Error: no"},
		{timing + "\n" + `[{"type":"text","text":"Error: no"}]`, "Error: no"},
		{timing + "\n" + `{"id":1}`, `{"id":1}`},
		{"Wall time: 1 s\nExit code: 0\nfine", uncertain},
	} {
		result, isCertain := unwrap(gjson.Parse(jsonv.Compact(c.recorded)))
		got := textOf(result)
		if !isCertain {
			got = uncertain
		}
		if got != c.want {
			t.Errorf("%v: got %q, want %q", c.recorded, got, c.want)
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(`[{'type': 'text', 'text': 'a\'\xa0', 'meta': None}]`)
	f.Add("Wall time: 1 seconds\nOutput:\n[]")
	f.Fuzz(func(t *testing.T, recorded string) {
		if result, isCertain := unwrap(gjson.Parse(jsonv.Compact(recorded))); isCertain && !gjson.Valid(result.Raw) {
			t.Errorf("%q gives %q", recorded, result.Raw)
		}
	})
}
