package schema

import (
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

func rootOf(t *testing.T, text string) *Node {
	t.Helper()
	raw, err := jsonv.Decode([]byte(strings.ReplaceAll(text, "'", `"`)))
	if err != nil {
		t.Fatal(err)
	}
	s := Read(raw)
	if s.Root == nil {
		t.Fatalf("%s: %v", text, s.Problems)
	}
	return s.Root
}

// A proof is skipped where meanings are equal, so each keyword, and each of its values, must count.
func TestSchemasThatAskDifferentThingsDifferInMeaning(t *testing.T) {
	schemas := []string{
		`{}`, `false`, `{'type':'string'}`, `{'type':['string','null']}`, `{'uniqueItems':true}`,
		`{'enum':[]}`, `{'enum':[1]}`, `{'enum':['1']}`, `{'enum':[1,2]}`, `{'enum':[[1,2]]}`, `{'enum':[[2,1]]}`,
		`{'required':['a']}`, `{'required':['b']}`, `{'pattern':'a'}`, `{'pattern':'b'}`,
		`{'format':'date'}`, `{'format':'int8'}`, `{'format':'int16'}`,
		`{'$ref':'http://json-schema.org/draft-07/schema#'}`,
		`{'dependentRequired':{'a':['b']}}`, `{'dependentRequired':{'b':['a']}}`,
		`{'oneOf':[{'type':'null'},{'type':'null'}]}`,
		`{'items':{'$ref':'#'}}`, `{'items':{'$ref':'#'},'minItems':1}`, `{'items':{'items':{'$ref':'#'},'minItems':1}}`,
		`{'properties':{'a':{'$ref':'#'},'b':{'items':{'$ref':'#'}}}}`,
		`{'properties':{'a':{'$ref':'#'},'b':{'items':{'$ref':'#/properties/b'}}}}`,
		`{'properties':{'a':{'$ref':'#'},'b':{'items':{'$ref':'#'},'contains':{'$ref':'#/properties/b'}}}}`,
		`{'properties':{'a':{'$ref':'#'},'b':{'contains':{'$ref':'#'},'items':{'$ref':'#/properties/b'}}}}`,
	}
	for keyword := range strings.FieldsSeq(`minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength
		maxLength minItems maxItems minContains maxContains minProperties maxProperties`) {
		schemas = append(schemas, `{'`+keyword+`':2}`, `{'`+keyword+`':3}`)
	}
	for holder := range strings.FieldsSeq(`'not':@ 'if':@ 'if':{},'then':@ 'if':{},'else':@ 'items':@ 'contains':@
		'unevaluatedItems':@ 'additionalProperties':@ 'propertyNames':@ 'unevaluatedProperties':@ 'anyOf':[@] 'oneOf':[@]
		'allOf':[@,{}] 'prefixItems':[@] 'prefixItems':[{},@] 'prefixItems':[@,{}] 'properties':{'a':@} 'properties':{'b':@}
		'patternProperties':{'a':@} 'patternProperties':{'b':@} 'dependentSchemas':{'a':@} 'dependentSchemas':{'b':@}`) {
		for _, part := range []string{`{'type':'null'}`, `{'type':'array'}`} {
			schemas = append(schemas, "{"+strings.Replace(holder, "@", part, 1)+"}")
		}
	}
	seen := map[Digest]string{}
	for _, text := range schemas {
		meaning := rootOf(t, text).Meaning()
		if other := seen[meaning]; other != "" {
			t.Errorf("%s and %s have one meaning", other, text)
		}
		seen[meaning] = text
	}
}

func TestDigestsOfRespelledSchemas(t *testing.T) {
	tree := func(leaf, node, more string) string {
		const text = `{'$ref':'#/$defs/NODE','$defs':{'LEAF':{'properties':{'up':{'$ref':'#/$defs/NODE'}}MORE},` +
			`'NODE':{'items':{'anyOf':[{'$ref':'#/$defs/LEAF'},{'$ref':'#/$defs/NODE'}]}}}}`
		return strings.NewReplacer("LEAF", leaf, "NODE", node, "MORE", more).Replace(text)
	}
	for _, c := range []struct {
		a, b     string
		sameText bool
	}{
		{`{'enum':[1,2.0],'type':'number'}`, `{'enum':[2,1],'type':['number']}`, true},
		{`{'const':1}`, `{'enum':[1]}`, true},
		{`{'anyOf':[{'minimum':1},{'maximum':0}]}`, `{'anyOf':[{'maximum':0},{'minimum':1.0}]}`, true},
		{`{'$schema':'http://json-schema.org/draft-07/schema#','items':[{}]}`, `{'prefixItems':[{}]}`, true},
		{tree("a", "b", ""), tree("y", "x", ""), true},
		{tree("a", "b", ""), tree("a", "b", `,'title':'Leaf'`), false},
		{`{'items':{'description':'A'}}`, `{'items':{'description':'B'}}`, false},
		{`{'items':{'default':1}}`, `{'items':{'default':'1'}}`, false},
		{`{'items':{'type':'null'}}`, `{'items':{'$ref':'#/$defs/a','title':'A'},'$defs':{'a':{'type':'null'}}}`, false},
	} {
		a := rootOf(t, c.a)
		b := rootOf(t, c.b)
		if a.Meaning() != b.Meaning() || (a.Text() == b.Text()) != c.sameText {
			t.Errorf("%s and %s: want one meaning, and the same text to be %t", c.a, c.b, c.sameText)
		}
	}
}
