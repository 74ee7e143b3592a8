package saved

import (
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
)

// Each case gives a tool's properties, those of its next version if it has one, a
// recorded call, and its stand-in if it can have one.
var scrubbings = []struct{ old, new, recorded, want string }{
	{
		old:      `"q":{},"sort":{"enum":["a","b"]},"all":{}`,
		recorded: `{"q":"Ada's diary","sort":"b","all":true}`,
		want:     `{"all":true,"q":"text","sort":"b"}`,
	},
	{
		old:      `"to":{"format":"email"},"at":{"format":"date"}`,
		recorded: `{"to":"ada@corp.org","at":"1815-12-10"}`,
		want:     `{"at":"2025-01-31","to":"a@example.com"}`,
	},
	{
		old:      `"phone":{"minimum":1000},"lat":{},"limit":{}`,
		recorded: `{"phone":5550123,"lat":51.5074,"limit":80}`,
		want:     `{"lat":0.5,"limit":80,"phone":1000}`,
	},
	{`"id":{"pattern":"^note_[0-9a-f]{4}$"}`, "", `{"id":"note_9f3e"}`, `{"id":"note_1a1a"}`},
	{`"id":{"pattern":"^[X-Z]{2}$"}`, "", `{"id":"ZY"}`, `{"id":"XX"}`},
	{`"q":{}`, `"q":{"maxLength":5}`, `{"q":"a longer question"}`, `{"q":"xxxxxx"}`},
	{`"n":{}`, `"n":{"maximum":50}`, `{"n":77}`, `{"n":51}`},
	{`"l":{}`, "", `{"l":["a","b",3,"c"]}`, `{"l":["text",1]}`},
	{`"l":{"minItems":2,"uniqueItems":true}`, "", `{"l":["a","b","c"]}`, `{"l":["text","text2"]}`},
	{`"l":{}`, `"l":{"maxItems":2}`, `{"l":[7,8,9,10,11]}`, `{"l":[1,1,1]}`},
	{`"m":{"additionalProperties":{"type":"string"}}`, "", `{"m":{"ada":"x","bob":"y"}}`, `{"m":{"key1":"text"}}`},
	{`"m":{"propertyNames":{"enum":["red","blue"]}}`, "", `{"m":{"red":"x"}}`, `{"m":{"red":"text"}}`},
	{`"q":{}`, "", `{"ada@corp.org":1,"typo":"z"}`, `{"key1":1,"typo":"text"}`},
	{`"sort":{"enum":["a"]}`, "", `{"sort":"Ada"}`, `{"sort":"text"}`},
	{`"key":{"minLength":10}`, "", `{"key":"[masked]"}`, `{"key":"xxxxxxxxxx"}`},
	{`"q":{}`, `"q":{"not":{"pattern":"^Q[0-9]z$"}}`, `{"q":"Q7z"}`, ""},
}

// historyOf returns a tool with a version for each list of properties that is not empty.
func historyOf(t testing.TB, properties ...string) fit.History {
	var snapshots []*contract.Snapshot
	for _, list := range properties {
		if list != "" {
			snapshots = append(snapshots, parse(t, `[{"name":"f","inputSchema":{"properties":{`+list+`}}}]`))
		}
	}
	return fit.Lists(tool.Index(snapshots...)).History("f")
}

func TestScrub(t *testing.T) {
	for _, c := range scrubbings {
		recorded, _ := fit.Decode(c.recorded, 0)
		standIn, ok := scrub(recorded, historyOf(t, c.old, c.new))
		got := jsonv.Compact(standIn.JSON)
		if ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %s, want %s", c.recorded, got, c.want)
		}
	}
}

func FuzzScrub(f *testing.F) {
	var histories []fit.History
	for i, c := range scrubbings {
		f.Add(uint(i), c.recorded)
		histories = append(histories, historyOf(f, c.old, c.new))
	}
	f.Fuzz(func(t *testing.T, which uint, text string) {
		history := histories[which%uint(len(histories))]
		recorded, err := fit.Decode(text, 0)
		if err != nil {
			return
		}
		want, _ := recorded.Judgement(history)
		standIn, ok := scrub(recorded, history)
		if !ok {
			return
		}
		line := jsonv.Compact(standIn.JSON)
		reread, _ := jsonv.Decode([]byte(line))
		if got, _ := (fit.Value{JSON: reread}).Judgement(history); got != want {
			t.Errorf("%s is judged %s, not %s", line, got, want)
		}
	})
}
