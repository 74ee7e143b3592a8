package schema

import (
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

func TestLostInteger(t *testing.T) {
	variants := func(keywords string) []Variant {
		raw, err := jsonv.Decode([]byte(strings.ReplaceAll(`{'type':'integer'`+keywords+`}`, "'", `"`)))
		if err != nil {
			t.Fatal(err)
		}
		return Read(raw).Top().Variants()
	}
	for _, c := range [][3]string{
		{`,'format':'int64'`, `,'format':'int32'`, "2147483648"},
		{`,'format':'int32'`, `,'format':'uint32'`, "-1"},
		{`,'format':'uint64'`, `,'format':'int64'`, "9223372036854775808"},
		{`,'format':'int64','minimum':1,'maximum':100`, `,'format':'uint8'`, ""},
		{`,'format':'int64','minimum':1000`, `,'format':'uint8'`, "1000"},
		{`,'format':'int64','enum':[1,300]`, `,'format':'uint8'`, "300"},
		{`,'format':'int64','enum':[1,300]`, `,'format':'int16'`, ""},
		{``, `,'format':'int32'`, ""},
		{`,'format':'int64'`, ``, ""},
		{`,'format':'int64'`, `,'anyOf':[{'format':'int8'},{'format':'int64'}]`, ""},
	} {
		if got, _ := LostInteger(variants(c[0]), variants(c[1])); string(got) != c[2] {
			t.Errorf("from %s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
