package contract

import (
	"bytes"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// inJSON turns single quotes into double ones, and SCHEMA into one input schema.
var inJSON = strings.NewReplacer("'", `"`, "SCHEMA", `{"type":"object","required":["a"],"properties":`+
	`{"a":{"type":"string","description":"A."},"b":{"type":"array","items":{}}}}`).Replace

func TestOtherProgramsLayoutsReadAlike(t *testing.T) {
	want := parse(t, inJSON(`[{'name':'t','inputSchema':SCHEMA}]`)).Bytes()
	for _, layout := range []string{
		`{'model':'m','tools':[{'name':'t','input_schema':SCHEMA}]}`,
		`[{'type':'custom','name':'t','input_schema':SCHEMA}]`,
		`[{'type':'function','function':{'name':'t','parameters':SCHEMA}}]`,
		`[{'type':'function','name':'t','parameters':SCHEMA,'strict':null}]`,
		`{'functions':[{'name':'t','parameters':SCHEMA}]}`,
		`[{'name':'t','arguments':[{'name':'a','type':'string','desc':'A.'},{'name':'b','type':'array','optional':true}]}]`,
		`[{'name':'t','parameters':[{'name':'a','type':'string','desc':'A.','required':true},{'name':'b','type':'array'}]}]`,
		`[{'name':'t','inputSchema':SCHEMA,'title':null,'outputSchema':null,'meta':null}]`,
		`{'environment':{'fastmcp':'3'},'capabilities':{},'tools':[{'name':'t','inputSchema':SCHEMA,'_meta':null}]}`,
		`[{'name':'t','input_schema':SCHEMA},{'name':'off','input_schema':{},'enabled':false}]`,
		`{'t':{'inputSchema':SCHEMA}}`,
		`{'t':SCHEMA}`,
		`{'tools':{'t':{'parameters':SCHEMA}}}`,
		`{'name':'t','inputSchema':SCHEMA}`,
		`{'type':'function','function':{'name':'t','parameters':SCHEMA}}`,
		// The first release pinned such lists as they were.
	} {
		if got := parse(t, inJSON(layout)).Bytes(); !bytes.Equal(got, want) {
			t.Errorf("%s gives %s", layout, got)
		}
	}
}

func TestWhichToolsGetASchema(t *testing.T) {
	const other = `{'name':'u','parameters':SCHEMA}`
	for list, want := range map[string]bool{
		`[{'name':'t','description':'Takes nothing.'},` + other + `]`: true,
		`[{'type':'t','filters':{}},` + other + `]`:                   true,

		`[{'name':'t'}]`: false,
		`[{'name':'t','schema':SCHEMA},` + other + `]`:                                     false,
		`[{'name':'t','parameters':'{}'},` + other + `]`:                                   false,
		`[{'name':'t','parameters':{'type':{'type':'string'}}},` + other + `]`:             false,
		`[{'name':'t','input_schema':SCHEMA},{'name':'u','inputSchema':SCHEMA}]`:           false,
		`{'jsonrpc':'2.0','id':1,'result':{'tools':[{'name':'t','input_schema':SCHEMA}]}}`: false,
		`{'protocolVersion':'2025-11-25','tools':[{'name':'t','input_schema':SCHEMA}]}`:    false,
	} {
		first := parse(t, inJSON(list)).Tools[0]
		if _, got := jsonv.Get(first.Value, inputKey); got != want || first.Name != "t" {
			t.Errorf("%s gives %s", list, jsonv.Compact(first.Value))
		}
	}
}

func TestNullsOnTheWireAreKept(t *testing.T) {
	list := parse(t, inJSON(`{'tools':[{'name':'t','inputSchema':SCHEMA,'title':null,'_meta':null}]}`))
	if _, kept := jsonv.Get(list.Tools[0].Value, "title"); !kept {
		t.Errorf("got %s", list.Bytes())
	}
}

func TestRepeatedKeyInASingleTool(t *testing.T) {
	_, err := Parse([]byte(inJSON(`{'name':'t','inputSchema':{'anyOf':[{'type':'null','type':'string'}]}}`)))
	if err == nil || !strings.Contains(err.Error(), "appears twice") {
		t.Errorf("got %v", err)
	}
}
