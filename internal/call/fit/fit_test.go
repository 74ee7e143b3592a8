package fit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
)

// historyOf returns a tool with a version for each list of its properties.
func historyOf(t *testing.T, properties ...string) History {
	t.Helper()
	var snapshots []*contract.Snapshot
	for _, list := range properties {
		snapshot, err := contract.Parse([]byte(`[{"name":"f","inputSchema":{"properties":{` + list + `}}}]`))
		if err != nil {
			t.Fatal(err)
		}
		snapshots = append(snapshots, snapshot)
	}
	return Lists(tool.Index(snapshots...)).History("f")
}

func decode(t *testing.T, text string) Value {
	t.Helper()
	v, err := Decode(text, 0)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestMisfitsHoldNothingOfTheCall(t *testing.T) {
	const common = `
		"tags":{"items":{"type":"string"}},
		"roles":{"properties":{"default":{}},"unevaluatedProperties":{"type":"string"}},
		"filter":{"properties":{"by":{}},"required":["by"],"additionalProperties":false},
		"key":{"pattern":"^k"},
		"either":{"anyOf":[{"items":{"pattern":"^a"}},{"items":{"pattern":"^b"}}]}`
	history := historyOf(t, common+`,"page":{}`, common)
	for arguments, want := range map[string]string{
		`{"tags":["a"]}`:                  "",
		`{"tags":["a",7]}`:                "tags[] must be string, not number at /tags/items",
		`{"roles":{"alice_smith":7}}`:     "roles.* must be string, not number at /roles/additionalProperties",
		`{"filter":{}}`:                   "filter.by is required at /filter/properties/by",
		`{"filter":{"by":1,"bye":1}}`:     "filter.bye is not allowed at /filter/properties/bye",
		`{"filter":{"by":1,"a@b.org":1}}`: "filter.* is not allowed at /filter/additionalProperties",
		`{"page":2}`:                      "page is no longer declared at /page",
		`{"key":"[masked]"}`:              "",
		`{"either":["[masked]"]}`:         "",
		`{"either":["c"]}`:                "either fits none of the alternatives at /either",
	} {
		misfits, err := decode(t, arguments).Misfits(history[1], history[0])
		var got string
		for _, m := range misfits {
			got += fmt.Sprint(m, " at ", strings.TrimPrefix(string(m.SchemaPath), "/inputSchema/properties"))
		}
		if got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", arguments, got, err, want)
		}
	}
}

func TestSkeleton(t *testing.T) {
	history := historyOf(t, `"q":{},"sort":{"enum":["a","b"]},"roles":{"additionalProperties":{"type":"string"}}`)
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"q":"Ada"}`, `{"q":"Bob"}`, true},
		{`{"q":[1,"a",2]}`, `{"q":["b",3]}`, true},
		{`{"roles":{"ada":"x"}}`, `{"roles":{"bob":"y","cy":"z"}}`, true},
		{`{"q":"1"}`, `{"q":1}`, false},
		{`{"q":true}`, `{"q":false}`, false},
		{`{"sort":"a"}`, `{"sort":"b"}`, false},
		{`{"q":"a"}`, `{"query":"a"}`, false},
	} {
		a := decode(t, c.a).Skeleton(history)
		b := decode(t, c.b).Skeleton(history)
		if (a == b) != c.same {
			t.Errorf("%s and %s: want the same skeleton: %v", c.a, c.b, c.same)
		}
	}
}
